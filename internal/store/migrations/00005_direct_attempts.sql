-- A copy from an endpoint's settings: '' leaves it to the profile.
ALTER TABLE endpoints ADD COLUMN workflow TEXT NOT NULL DEFAULT '';

-- direct says that its next request is made without a workflow. hand_over_at is set from when that
-- request has failed until its workflow has begun, and is when a starter may next try to start that.
ALTER TABLE deliveries ADD COLUMN direct       BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE deliveries ADD COLUMN hand_over_at BIGINT  NOT NULL DEFAULT 0;
CREATE INDEX deliveries_to_hand_over ON deliveries (priority, tenant, hand_over_at) WHERE hand_over_at <> 0;
CREATE INDEX deliveries_to_hand_over_at ON deliveries (endpoint, hand_over_at) WHERE hand_over_at <> 0;

-- The two kinds wait apart, so that neither holds up the other.
DROP INDEX deliveries_queued;
CREATE INDEX deliveries_queued ON deliveries (priority, direct, tenant, endpoint, turn_at, id) WHERE stage = 'queued';

-- These answer the gate without a visit to each row.
DROP INDEX deliveries_busy;
CREATE INDEX deliveries_busy ON deliveries (endpoint, stage, probing, direct, request_at) WHERE stage IN ('starting', 'sending');
DROP INDEX deliveries_backing_off_at;
CREATE INDEX deliveries_backing_off_at ON deliveries (priority, endpoint, due_at) WHERE stage = 'backoff';

-- A look at a queue steps over all that has left it since the last vacuum, which by default waits for a fifth of the log.
{POSTGRESQL} ALTER TABLE deliveries SET (autovacuum_vacuum_scale_factor = 0.005, autovacuum_vacuum_threshold = 20000, vacuum_index_cleanup = TRUE);
