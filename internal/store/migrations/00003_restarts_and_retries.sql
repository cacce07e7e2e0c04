-- The revision that matches the --config file as a process last started with it.
ALTER TABLE installation ADD COLUMN start_revision BIGINT NOT NULL DEFAULT 0;

-- The pending deliveries that have had a request fail: an attempt, or a probe, which moves their turn.
CREATE INDEX deliveries_retrying ON deliveries (id, endpoint) WHERE status = 'pending' AND (spent > 0 OR turn_at > round_started_at);
