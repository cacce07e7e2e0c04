-- A call of the API that came with an Idempotency-Key and has changed something. id and request are keyed digests.
-- try names the one request that may act under the key. reply is sealed, and NULL until that request has ended.
CREATE TABLE keyed_calls (
    id       {KEY}  PRIMARY KEY,
    request  TEXT   NOT NULL,
    try      TEXT   NOT NULL,
    began_at BIGINT NOT NULL,
    reply    {BYTES}
);
