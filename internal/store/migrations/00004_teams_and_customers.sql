-- Copies from an endpoint's settings, as it names them: '' is none.
ALTER TABLE endpoints ADD COLUMN team    {KEY} NOT NULL DEFAULT '';
ALTER TABLE endpoints ADD COLUMN profile {KEY} NOT NULL DEFAULT '';
CREATE INDEX endpoints_by_team ON endpoints (team, name) WHERE team <> '';

-- A spell of failing, and what has been told of it.
ALTER TABLE endpoints ADD COLUMN last_failure_at BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN cleared_at      BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN told            TEXT    NOT NULL DEFAULT '';
ALTER TABLE endpoints ADD COLUMN told_at         BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN disabled_at     BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN echo            BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE endpoints ADD COLUMN review_at       BIGINT  NOT NULL DEFAULT 0; -- when time alone next changes it
CREATE INDEX endpoints_failing ON endpoints (failing_since) WHERE failing_since <> 0;
CREATE INDEX endpoints_by_review ON endpoints (review_at) WHERE review_at <> 0;

-- Its latest maintenance window. The table has the earlier ones too, for the SLA report.
ALTER TABLE endpoints ADD COLUMN window_from  BIGINT NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN window_until BIGINT NOT NULL DEFAULT 0;
ALTER TABLE endpoints ADD COLUMN window_by    TEXT   NOT NULL DEFAULT '';
CREATE TABLE windows (
    endpoint {KEY}  NOT NULL,
    tenant   {KEY}  NOT NULL,
    from_at  BIGINT NOT NULL,
    until_at BIGINT NOT NULL
);
CREATE INDEX windows_by_endpoint ON windows (endpoint, until_at);

CREATE INDEX deliveries_backing_off_at ON deliveries (endpoint) WHERE stage = 'backoff';

-- A customer's incident has -1 as its storm_id, unless it is in a storm. profile is the one in force.
ALTER TABLE incidents ADD COLUMN team     {KEY}   NOT NULL DEFAULT '';
ALTER TABLE incidents ADD COLUMN profile  {KEY}   NOT NULL DEFAULT '';
ALTER TABLE incidents ADD COLUMN customer BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX incidents_of_customers ON incidents (storm_id, opened_at) WHERE customer AND resolved_at = 0 AND quiet_since = 0;

-- The outbox of mail and digests. What was sent stays, since the daily limits count it.
CREATE TABLE letters (
    id             {KEY}   PRIMARY KEY,
    endpoint       {KEY}   NOT NULL, -- '' for a digest
    tenant         {KEY}   NOT NULL, -- whose limits it counts against, if anyone's
    news           TEXT    NOT NULL,
    recipient      TEXT    NOT NULL,
    letter         TEXT    NOT NULL,
    due_at         BIGINT  NOT NULL, -- once it is done, when that was
    first_tried_at BIGINT  NOT NULL DEFAULT 0,
    done           BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX letters_owed ON letters (due_at) WHERE NOT done;
CREATE INDEX letters_by_endpoint ON letters (endpoint, id);
CREATE INDEX letters_by_tenant ON letters (tenant, id) WHERE tenant <> '';

-- One row, apart from the counters so that its writers wait for no incident.
CREATE TABLE clocks (
    digest_at BIGINT  NOT NULL DEFAULT 0, -- the end of the last digest's period
    well_at   BIGINT  NOT NULL DEFAULT 0, -- when a process last found all well
    outages   BIGINT  NOT NULL DEFAULT 0, -- how many of hookgov's own have ended
    one       INTEGER PRIMARY KEY CHECK (one = 1)
);
INSERT INTO clocks (one) VALUES (1);
