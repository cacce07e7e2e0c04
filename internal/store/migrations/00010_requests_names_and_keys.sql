-- A shape is one version of the settings that show in an endpoint's requests. Once the endpoint has another, only
-- the deliveries before before_id can have used it.
CREATE TABLE shapes (
    id        BIGINT  PRIMARY KEY,
    endpoint  {KEY}   NOT NULL,
    before_id {KEY}   NOT NULL,
    shape     {BYTES} NOT NULL -- sealed
);
ALTER TABLE endpoints ADD COLUMN shape_id  BIGINT NOT NULL DEFAULT 0; -- that of its latest request
ALTER TABLE attempts  ADD COLUMN shape_id  BIGINT NOT NULL DEFAULT 0;
ALTER TABLE attempts  ADD COLUMN signed_at BIGINT NOT NULL DEFAULT 0;

-- named_at is when an endpoint took the name of a deleted one, whose deliveries had all ended by then.
ALTER TABLE endpoints ADD COLUMN named_at BIGINT NOT NULL DEFAULT 0;
UPDATE endpoints SET named_at = created.at
    FROM (SELECT action, max(at) AS at FROM audit WHERE action LIKE 'created endpoint %' GROUP BY action) created
    WHERE created.action = 'created endpoint ' || name
        AND 'deleted endpoint ' || name IN (SELECT action FROM audit WHERE action LIKE 'deleted endpoint %');

-- Without the characters that a name may have, name=value is =value.
CREATE INDEX refs_by_value ON refs (ltrim(ref, 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-'), id);

-- A call of the API that came with an Idempotency-Key and has changed something. id and request are keyed digests.
-- try names the one request that may act under the key. reply is sealed, and NULL until that request has ended.
CREATE TABLE keyed_calls (
    id       {KEY}  PRIMARY KEY,
    request  TEXT   NOT NULL,
    try      TEXT   NOT NULL,
    began_at BIGINT NOT NULL,
    reply    {BYTES}
);
