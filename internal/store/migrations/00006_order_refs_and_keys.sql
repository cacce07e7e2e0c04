-- A copy from an endpoint's settings, and who set the URL of its OAuth 2 tokens.
ALTER TABLE endpoints ADD COLUMN filter_text  TEXT NOT NULL DEFAULT '';
ALTER TABLE endpoints ADD COLUMN token_url_by TEXT NOT NULL DEFAULT '';

-- What a backfill needs. event is '' for one that was not for whoever subscribes. An empty payload is one that is gone.
ALTER TABLE events ADD COLUMN event        TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN ordering_key TEXT NOT NULL DEFAULT '';

-- Of an endpoint's pending deliveries with one key, all but that with the first place are at the stage 'behind'.
ALTER TABLE deliveries ADD COLUMN ordering_key {KEY}  NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD COLUMN place        BIGINT NOT NULL DEFAULT 0;
CREATE INDEX deliveries_in_order ON deliveries (endpoint, ordering_key, place) WHERE ordering_key <> '' AND status = 'pending';

-- A ref, as name=value, has a row for each delivery of its event. The first of those IDs is the event's too.
CREATE TABLE refs (
    ref {KEY} NOT NULL,
    id  {KEY} NOT NULL,
    PRIMARY KEY (ref, id)
) {CLUSTERED};
CREATE INDEX refs_by_id ON refs (id);

-- No event before this one has a payload that payload_retention has yet to remove.
ALTER TABLE clocks ADD COLUMN payloads_from TEXT NOT NULL DEFAULT '';

-- One row, which whoever seals holds in share mode. During a rotation each of the two keys is here, sealed by the other.
CREATE TABLE sealing (
    key_check    {BYTES} NOT NULL,
    next_key     {BYTES},
    previous_key {BYTES},
    rotated_at   BIGINT  NOT NULL DEFAULT 0,
    one          INTEGER PRIMARY KEY CHECK (one = 1)
);
INSERT INTO sealing (one, key_check) SELECT 1, key_check FROM installation;
ALTER TABLE installation DROP COLUMN key_check;
