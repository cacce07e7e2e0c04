-- edition is that of the defaults until a policy is applied. unmasked says that rows of earlier schemas may still hold
-- what only the encryption key lets hookgov mask, which it does as it opens the store.
ALTER TABLE installation ADD COLUMN edition  INTEGER NOT NULL DEFAULT 1;
ALTER TABLE installation ADD COLUMN unmasked BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE installation SET unmasked = TRUE;
UPDATE installation SET edition = 0 WHERE EXISTS (SELECT 1 FROM endpoints WHERE tenant <> '' AND NOT removed);

-- The key of the digests that stand in for what was erased. It is sealed, and outlasts each rotation.
ALTER TABLE sealing ADD COLUMN digest_key {BYTES};

-- The latest stretch in which only failures held its deliveries, and when its owner was last told of deliveries.
ALTER TABLE endpoints ADD COLUMN holding_since  BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN holding_until  BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN warned_at      BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN undelivered_at BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN rotated        BOOLEAN NOT NULL DEFAULT FALSE;

-- What was a pause's time and what a failure's was not recorded, so the count starts again.
UPDATE endpoints SET holding_since = probe_at WHERE pause_reason = '';
UPDATE endpoints SET rotated = TRUE
    WHERE 'rotated the secret of ' || name IN (SELECT action FROM audit WHERE action LIKE 'rotated the secret of %');

ALTER TABLE deliveries ADD COLUMN ready_at     BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD COLUMN own_priority INTEGER NOT NULL DEFAULT 0;
ALTER TABLE deliveries ADD COLUMN by_hand_only BOOLEAN NOT NULL DEFAULT FALSE;
-- Set on a failed delivery of which no alert speaks, until its owner has been told.
ALTER TABLE deliveries ADD COLUMN tell_at      BIGINT  NOT NULL DEFAULT 0;
CREATE INDEX deliveries_untold ON deliveries (tell_at) WHERE tell_at <> 0;

-- One that is sent again takes the place of the next in its line, and its ID puts it first of the two.
DROP INDEX deliveries_in_order;
CREATE INDEX deliveries_in_order ON deliveries (endpoint, ordering_key, place, id) WHERE ordering_key <> '' AND status = 'pending';

CREATE TABLE arrivals (
    endpoint     {KEY} NOT NULL,
    ordering_key {KEY} NOT NULL,
    latest       {KEY} NOT NULL,
    PRIMARY KEY (endpoint, ordering_key)
);
INSERT INTO arrivals (endpoint, ordering_key, latest)
    SELECT endpoint, ordering_key, max(id) FROM deliveries WHERE ordering_key <> '' AND status = 'delivered' GROUP BY endpoint, ordering_key;
UPDATE deliveries SET by_hand_only = TRUE WHERE status <> 'delivered' AND ordering_key <> ''
    AND id < (SELECT latest FROM arrivals WHERE arrivals.endpoint = deliveries.endpoint AND arrivals.ordering_key = deliveries.ordering_key);
DROP TABLE arrivals;

-- The failed ones that no later one with their ordering key has passed.
CREATE INDEX deliveries_unpassed ON deliveries (endpoint, ordering_key, id)
    WHERE ordering_key <> '' AND status = 'delivery_failed' AND NOT by_hand_only;

-- An event that is kept though it went nowhere, until keep_unsubscribed runs out or a backfill takes it.
ALTER TABLE events ADD COLUMN unsubscribed BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX events_unsubscribed ON events (id) WHERE unsubscribed;

-- Letters keep their order, and their daily limit, within a topic. '' is an endpoint's failing and recovering, or the digest.
ALTER TABLE letters ADD COLUMN topic TEXT NOT NULL DEFAULT '';
UPDATE letters SET topic = news WHERE endpoint = '';

ALTER TABLE incidents ADD COLUMN repeat_at BIGINT NOT NULL DEFAULT 0; -- when its pages are next sent again
CREATE INDEX incidents_by_repeat ON incidents (repeat_at) WHERE repeat_at <> 0;
