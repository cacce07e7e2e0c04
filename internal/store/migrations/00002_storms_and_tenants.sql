-- More words that differ: {JSON} is what ->> reads, and {SECONDS} and {/SECONDS}
-- turn the RFC 3339 time between them into seconds since 1970.

-- Copies from an incident's state, by which a storm sums up its members and the
-- sweep finds what is due, with no need to read each.
ALTER TABLE incidents ADD COLUMN hit         INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN critical    INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN failed      INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN max_tier    INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN clock_start BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN quiet_since BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN joined_at   BIGINT  NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN tenant      TEXT    NOT NULL DEFAULT '';
ALTER TABLE incidents ADD COLUMN host        TEXT    NOT NULL DEFAULT '';
ALTER TABLE incidents ADD COLUMN symptom     TEXT    NOT NULL DEFAULT '';
ALTER TABLE incidents ADD COLUMN step_at     BIGINT  NOT NULL DEFAULT 0; -- when its workflow should next act
ALTER TABLE incidents ADD COLUMN trial_at    BIGINT  NOT NULL DEFAULT 0;
UPDATE incidents SET
    hit         = CAST(CAST(state AS {JSON}) ->> 'hit' AS INTEGER),
    critical    = CAST(CAST(state AS {JSON}) ->> 'critical' AS INTEGER),
    failed      = CAST(CAST(state AS {JSON}) ->> 'failed' AS INTEGER),
    max_tier    = CAST(CAST(state AS {JSON}) ->> 'max_tier' AS INTEGER),
    clock_start = CAST({SECONDS} CAST(state AS {JSON}) ->> 'clock_start' {/SECONDS} * 1000000 AS BIGINT),
    quiet_since = coalesce(CAST({SECONDS} CAST(state AS {JSON}) ->> 'quiet_since' {/SECONDS} * 1000000 AS BIGINT), 0),
    joined_at   = opened_at,
    tenant      = coalesce((SELECT tenant FROM endpoints WHERE name = incidents.endpoint), '');
DROP INDEX incidents_by_storm;
CREATE INDEX incidents_by_storm ON incidents (storm_id, joined_at);
CREATE INDEX incidents_by_step ON incidents (step_at) WHERE step_at <> 0;
CREATE INDEX incidents_by_trial ON incidents (trial_at) WHERE trial_at <> 0;
CREATE INDEX incidents_recovering ON incidents (quiet_since) WHERE storm_id <> 0 AND resolved_at = 0 AND quiet_since <> 0;

-- A storm's members need no workflows. Woken, those that they have complete.
INSERT INTO wakeups (workflow, subject, version, due_at)
    SELECT 'escalation', endpoint, 1, 1 FROM incidents WHERE storm_id <> 0 AND resolved_at = 0
    ON CONFLICT DO NOTHING;

-- Who set what on an endpoint: '' is an operator without a tenant, or the policy file.
ALTER TABLE endpoints ADD COLUMN paused_by     TEXT   NOT NULL DEFAULT '';
ALTER TABLE endpoints ADD COLUMN forced_by     TEXT   NOT NULL DEFAULT '';
ALTER TABLE endpoints ADD COLUMN url_by        TEXT   NOT NULL DEFAULT '';
-- With 'null', every setting that is not the default is taken for an operator's.
ALTER TABLE endpoints ADD COLUMN ceilings      TEXT   NOT NULL DEFAULT 'null';
-- What was waiting at this time has been held back by its own tenant.
ALTER TABLE endpoints ADD COLUMN excused_until BIGINT NOT NULL DEFAULT 0;

-- The audit log says who did what, as far back as it goes. Where it cannot, the
-- answer is the one that gives a tenant less.
CREATE TABLE deeds (
    action    {KEY}   PRIMARY KEY,
    tenants   INTEGER NOT NULL,
    operators INTEGER NOT NULL
);
INSERT INTO deeds (action, tenants, operators)
    SELECT action, count(tokens.name), count(*) - count(tokens.name)
    FROM audit LEFT JOIN tokens ON tokens.name = audit.actor AND tokens.tenant <> ''
    WHERE action LIKE 'created endpoint %' OR action LIKE 'updated endpoint %' OR action LIKE 'forced open %'
    GROUP BY action;
UPDATE endpoints SET paused_by = 'receiver' WHERE pause_reason = 'it answered 410 Gone';
UPDATE endpoints SET paused_by = 'tenant' WHERE tenant <> '' AND pause_reason <> '' AND EXISTS (
    SELECT 1 FROM tokens WHERE tokens.tenant = endpoints.tenant
        AND substr(pause_reason || ':', 1, length(tokens.name) + 11) = 'paused by ' || tokens.name || ':');
UPDATE endpoints SET forced_by = 'tenant' WHERE forced
    AND EXISTS (SELECT 1 FROM deeds WHERE action = 'forced open the circuit of ' || name AND operators = 0);
UPDATE endpoints SET ceilings = '{}'
    WHERE EXISTS (SELECT 1 FROM deeds WHERE action = 'created endpoint ' || name AND operators = 0)
    AND NOT EXISTS (SELECT 1 FROM deeds WHERE action = 'updated endpoint ' || name AND operators > 0);
UPDATE endpoints SET url_by = 'tenant'
    WHERE owner = 'api' AND tenant IN (SELECT tenant FROM tokens WHERE tenant <> '' AND role = 'operator')
    AND (NOT EXISTS (SELECT 1 FROM deeds WHERE action = 'created endpoint ' || name AND tenants = 0)
        OR EXISTS (SELECT 1 FROM deeds WHERE action = 'updated endpoint ' || name AND tenants > 0));
DROP TABLE deeds;

-- Turns go by tenant, and then by endpoint.
DROP INDEX deliveries_queued;
CREATE INDEX deliveries_queued ON deliveries (priority, tenant, endpoint, turn_at, id) WHERE stage = 'queued';

-- An endpoint may pass to another tenant, but its counts do not. Its rows have a shard for each tenant.
ALTER TABLE outcomes ADD COLUMN tenant {KEY} NOT NULL DEFAULT '';
UPDATE outcomes SET tenant = (SELECT tenant FROM endpoints WHERE name = outcomes.endpoint)
    WHERE endpoint IN (SELECT name FROM endpoints WHERE tenant <> '');

-- A row for each tenant that has met a limit. Its lock makes the limits exact.
CREATE TABLE tenants (
    name    {KEY}            PRIMARY KEY,
    owed    DOUBLE PRECISION NOT NULL, -- the events that its rate limit had yet to pay for,
    owed_at BIGINT           NOT NULL  -- at this time
);

ALTER TABLE tokens ADD COLUMN expires_at BIGINT NOT NULL DEFAULT 0;
