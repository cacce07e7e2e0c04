-- watch is JSON, or empty: the types that fail there, and its warnings. suspect_since is when one began that may be our payloads' fault.
ALTER TABLE endpoints ADD COLUMN watch         TEXT   NOT NULL DEFAULT '';
ALTER TABLE endpoints ADD COLUMN suspect_since BIGINT NOT NULL DEFAULT 0;
CREATE INDEX endpoints_suspect ON endpoints (suspect_since) WHERE suspect_since <> 0;

ALTER TABLE incidents ADD COLUMN event   {KEY}   NOT NULL DEFAULT '';
ALTER TABLE incidents ADD COLUMN highest INTEGER NOT NULL DEFAULT 0;

ALTER TABLE attempts ADD COLUMN process TEXT NOT NULL DEFAULT '';

-- alters has a bit for each aspect of the endpoint's requests. An earlier change may have altered any.
ALTER TABLE changes ADD COLUMN alters BIGINT NOT NULL DEFAULT -1;

-- The event types that have an expect_every.
CREATE TABLE expectations (
    event       {KEY}  NOT NULL PRIMARY KEY,
    heard_at    BIGINT NOT NULL,
    incident_id BIGINT NOT NULL DEFAULT 0
);

-- timed counts the deliveries that the latencies are of.
ALTER TABLE outcomes ADD COLUMN timed BIGINT NOT NULL DEFAULT 0;

-- failed has counted each round, and now counts the deliveries that stand failed.
UPDATE outcomes SET timed = delivered, failed = 0;
INSERT INTO outcomes (endpoint, tenant, shard, minute, priority, met, breached, delivered, failed, canceled, latency_sum_ms, latency_max_ms)
    SELECT endpoint, tenant, -row_number() OVER (PARTITION BY endpoint, minute, priority ORDER BY tenant), minute, priority, 0, 0, 0, failed, 0, 0, 0
    FROM (SELECT endpoint, tenant, finished_at - finished_at % 60000000 AS minute, priority, count(*) AS failed FROM deliveries
        WHERE status <> 'delivered' AND status = 'delivery_failed' GROUP BY 1, 2, 3, 4) standing;
INSERT INTO outcomes (endpoint, tenant, shard, minute, priority, met, breached, delivered, failed, canceled, latency_sum_ms, latency_max_ms)
    SELECT '*', '', -1, minute, priority, 0, 0, 0, sum(failed), 0, 0, 0 FROM outcomes WHERE shard < 0 GROUP BY minute, priority;
