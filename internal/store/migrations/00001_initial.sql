-- One script serves SQLite and PostgreSQL. In braces are the words that differ:
-- {KEY} is text that sorts by its bytes, {BYTES} is binary, and {CLUSTERED} keeps
-- a table in its primary key's order. Times are microseconds since 1970, and 0
-- means none.

-- One row. Its lock orders revisions, and is taken before any endpoint's.
CREATE TABLE installation (
    id            TEXT    NOT NULL,
    key_check     {BYTES} NOT NULL,
    revision      BIGINT  NOT NULL DEFAULT 0,
    file_revision BIGINT  NOT NULL DEFAULT 0, -- the last that a file was applied as
    one           INTEGER PRIMARY KEY CHECK (one = 1)
);

-- One row. Its lock orders new incidents, and is taken after their endpoints'.
CREATE TABLE counters (
    last_incident   BIGINT  NOT NULL DEFAULT 0,
    last_redelivery BIGINT  NOT NULL DEFAULT 0,
    one             INTEGER PRIMARY KEY CHECK (one = 1)
);
INSERT INTO counters (one) VALUES (1);

CREATE TABLE revisions (
    number     BIGINT  PRIMARY KEY,
    author     TEXT    NOT NULL,
    created_at BIGINT  NOT NULL,
    previous   BIGINT  NOT NULL, -- where a rollback goes from here
    restores   BIGINT  NOT NULL,
    diff       TEXT    NOT NULL,
    policy     TEXT    NOT NULL,
    document   {BYTES} NOT NULL  -- sealed
);

-- The lock on an endpoint's row guards its deliveries and its incidents too.
-- A removed endpoint keeps its row, so that its name passes to no other tenant.
CREATE TABLE endpoints (
    name            {KEY}   PRIMARY KEY,
    tenant          {KEY}   NOT NULL,
    owner           TEXT    NOT NULL,
    removed         BOOLEAN NOT NULL,
    max_in_flight   INTEGER NOT NULL,
    pause_reason    TEXT    NOT NULL DEFAULT '',
    failures        INTEGER NOT NULL DEFAULT 0,
    probe_at        BIGINT  NOT NULL DEFAULT 0,
    probe_successes INTEGER NOT NULL DEFAULT 0,
    forced          BOOLEAN NOT NULL DEFAULT FALSE,
    generation      BIGINT  NOT NULL DEFAULT 0,
    next_slot_at    BIGINT  NOT NULL DEFAULT 0, -- the rate limit's next free moment
    last_success_at BIGINT  NOT NULL DEFAULT 0,
    failing_since   BIGINT  NOT NULL DEFAULT 0,
    incident_id     BIGINT  NOT NULL DEFAULT 0, -- the open one
    spec            {BYTES} NOT NULL            -- sealed
);
CREATE INDEX endpoints_by_tenant ON endpoints (tenant, name);

CREATE TABLE subscriptions (
    tenant   {KEY} NOT NULL,
    pattern  {KEY} NOT NULL,
    endpoint {KEY} NOT NULL,
    PRIMARY KEY (tenant, pattern, endpoint)
) {CLUSTERED};
CREATE INDEX subscriptions_by_endpoint ON subscriptions (endpoint);

-- What each revision or API call changed, for the diagnosis. An empty endpoint
-- stands for the settings that all share.
CREATE TABLE changes (
    endpoint {KEY}  NOT NULL,
    at       BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    author   TEXT   NOT NULL,
    diff     TEXT   NOT NULL
);
CREATE INDEX changes_by_endpoint ON changes (endpoint, at);

-- IDs are version 7 UUIDs, so they sort by the time of acceptance. An event's
-- deliveries have IDs from its own up to last_delivery, which spares an index.
CREATE TABLE events (
    id              {KEY}   PRIMARY KEY,
    last_delivery   {KEY}   NOT NULL,
    tenant          {KEY}   NOT NULL,
    idempotency_key {KEY}   NOT NULL,
    fingerprint     TEXT    NOT NULL,
    trace_parent    TEXT    NOT NULL,
    trace_state     TEXT    NOT NULL,
    payload         {BYTES} NOT NULL
);
CREATE UNIQUE INDEX events_by_key ON events (tenant, idempotency_key) WHERE idempotency_key <> '';

CREATE TABLE deliveries (
    id               {KEY}   PRIMARY KEY,
    event_id         {KEY}   NOT NULL,
    endpoint         {KEY}   NOT NULL,
    tenant           {KEY}   NOT NULL,
    event            {KEY}   NOT NULL,
    priority         INTEGER NOT NULL,
    accepted_at      BIGINT  NOT NULL,
    deadline_at      BIGINT  NOT NULL,
    round_started_at BIGINT  NOT NULL,
    turn_at          BIGINT  NOT NULL, -- its place in the queue
    status           TEXT    NOT NULL DEFAULT 'pending',
    stage            TEXT    NOT NULL DEFAULT 'queued',
    sla              TEXT    NOT NULL DEFAULT 'open',
    reason           TEXT    NOT NULL DEFAULT '',
    round            INTEGER NOT NULL DEFAULT 1,
    spent            INTEGER NOT NULL DEFAULT 0,
    requests         INTEGER NOT NULL DEFAULT 0, -- begun, in all rounds
    request_at       BIGINT  NOT NULL DEFAULT 0,
    probing          BOOLEAN NOT NULL DEFAULT FALSE,
    due_at           BIGINT  NOT NULL DEFAULT 0, -- when the stage should be over
    has_workflow     BOOLEAN NOT NULL DEFAULT FALSE,
    finished_at      BIGINT  NOT NULL DEFAULT 0,
    incident_id      BIGINT  NOT NULL DEFAULT 0,
    redelivery_id    BIGINT  NOT NULL DEFAULT 0
) {CLUSTERED};
-- For the work at hand. Each holds only pending deliveries, however long the log.
CREATE INDEX deliveries_queued ON deliveries (priority, endpoint, turn_at, id) WHERE stage = 'queued';
CREATE INDEX deliveries_busy ON deliveries (endpoint) WHERE stage IN ('starting', 'sending');
CREATE INDEX deliveries_backing_off ON deliveries (due_at) WHERE stage = 'backoff';
CREATE INDEX deliveries_on_the_clock ON deliveries (deadline_at) WHERE sla = 'open';
CREATE INDEX deliveries_overdue ON deliveries (endpoint) WHERE status = 'pending' AND sla = 'breached';
CREATE INDEX deliveries_redelivering ON deliveries (redelivery_id, endpoint) WHERE redelivery_id <> 0 AND status = 'pending';
-- For the log's filters. The columns after the ID spare a visit to each row that another filter rejects.
CREATE INDEX deliveries_undelivered ON deliveries (status, id, endpoint, tenant, event, priority, round_started_at) WHERE status <> 'delivered';
CREATE INDEX deliveries_by_endpoint ON deliveries (endpoint, id, priority, event, tenant);
CREATE INDEX deliveries_by_event ON deliveries (event, id, priority, tenant);
CREATE INDEX deliveries_by_tenant ON deliveries (tenant, id, priority) WHERE tenant <> '';
CREATE INDEX deliveries_by_priority ON deliveries (priority, id) WHERE priority <> 3;
CREATE INDEX deliveries_breached ON deliveries (id, endpoint, tenant, event, priority, status) WHERE sla = 'breached';
CREATE INDEX deliveries_by_incident ON deliveries (id, incident_id) WHERE incident_id <> 0;

CREATE TABLE attempts (
    delivery_id {KEY}   NOT NULL,
    request     INTEGER NOT NULL,
    endpoint    {KEY}   NOT NULL,
    round       INTEGER NOT NULL,
    number      INTEGER NOT NULL,
    probe       BOOLEAN NOT NULL,
    started_at  BIGINT  NOT NULL,
    duration_ns BIGINT  NOT NULL,
    kind        TEXT    NOT NULL,
    status_code INTEGER NOT NULL,
    detail      TEXT    NOT NULL,
    response    TEXT    NOT NULL,
    truncated   BOOLEAN NOT NULL,
    PRIMARY KEY (delivery_id, request)
) {CLUSTERED};
CREATE INDEX attempts_failed ON attempts (endpoint, started_at) WHERE kind <> 'success';

-- Counts by the minute, so that reports and charts never scan the log. The
-- endpoint '*' is the total, split into shards where writers would contend for it.
CREATE TABLE outcomes (
    endpoint       {KEY}   NOT NULL,
    minute         BIGINT  NOT NULL,
    priority       INTEGER NOT NULL,
    shard          INTEGER NOT NULL,
    met            BIGINT  NOT NULL,
    breached       BIGINT  NOT NULL,
    delivered      BIGINT  NOT NULL,
    failed         BIGINT  NOT NULL,
    canceled       BIGINT  NOT NULL,
    latency_sum_ms BIGINT  NOT NULL,
    latency_max_ms BIGINT  NOT NULL,
    PRIMARY KEY (endpoint, minute, priority, shard)
) {CLUSTERED};

CREATE TABLE incidents (
    id          BIGINT  PRIMARY KEY,
    endpoint    {KEY}   NOT NULL,
    storm_id    BIGINT  NOT NULL,
    opened_at   BIGINT  NOT NULL,
    resolved_at BIGINT  NOT NULL,
    serious     BOOLEAN NOT NULL,
    state       TEXT    NOT NULL
);
CREATE INDEX incidents_by_endpoint ON incidents (endpoint, id);
CREATE INDEX incidents_by_storm ON incidents (storm_id, id);
CREATE INDEX incidents_by_time ON incidents (opened_at);
CREATE UNIQUE INDEX incidents_open ON incidents (endpoint) WHERE resolved_at = 0;

CREATE TABLE timeline (
    incident_id BIGINT  NOT NULL,
    number      INTEGER NOT NULL,
    at          BIGINT  NOT NULL,
    actor       TEXT    NOT NULL,
    text        TEXT    NOT NULL,
    action_key  TEXT    NOT NULL,
    PRIMARY KEY (incident_id, number)
) {CLUSTERED};

-- The outbox of notifications.
CREATE TABLE notices (
    incident_id    BIGINT  NOT NULL,
    number         INTEGER NOT NULL,
    endpoint       {KEY}   NOT NULL,
    notice         TEXT    NOT NULL,
    created_at     BIGINT  NOT NULL,
    first_tried_at BIGINT  NOT NULL DEFAULT 0,
    done           BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (incident_id, number)
) {CLUSTERED};
CREATE INDEX notices_owed ON notices (endpoint, incident_id, number) WHERE NOT done;

-- Slack can make two channels of one name if asked twice at once, so one
-- incident at a time holds the right to ask.
CREATE TABLE channel_claims (
    name        {KEY}  PRIMARY KEY,
    incident_id BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL
);

CREATE TABLE postmortems (
    incident_id  BIGINT  PRIMARY KEY,
    endpoint     {KEY}   NOT NULL,
    breached_at  BIGINT  NOT NULL,
    due_at       BIGINT  NOT NULL,
    told         INTEGER NOT NULL DEFAULT 0,
    link         TEXT    NOT NULL DEFAULT '',
    submitted_by TEXT    NOT NULL DEFAULT '',
    submitted_at BIGINT  NOT NULL DEFAULT 0
);

CREATE TABLE redeliveries (
    id           BIGINT  PRIMARY KEY,
    state        TEXT    NOT NULL,
    selection    TEXT    NOT NULL,
    incident_id  BIGINT  NOT NULL,
    parent       {KEY}   NOT NULL, -- the escalation that has yet to start it
    automatic    BOOLEAN NOT NULL,
    requested_by TEXT    NOT NULL,
    requested_at BIGINT  NOT NULL,
    total        INTEGER NOT NULL,
    position     {KEY}   NOT NULL DEFAULT '', -- the last delivery taken
    started      INTEGER NOT NULL DEFAULT 0,
    delivered    INTEGER NOT NULL DEFAULT 0,
    failed       INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX redeliveries_running ON redeliveries (incident_id) WHERE state = 'running';

-- The outbox of signals: one row for each workflow that should read the store again.
CREATE TABLE wakeups (
    workflow TEXT   NOT NULL,
    subject  {KEY}  NOT NULL,
    version  BIGINT NOT NULL,
    due_at   BIGINT NOT NULL,
    PRIMARY KEY (workflow, subject)
) {CLUSTERED};
CREATE INDEX wakeups_by_time ON wakeups (due_at);

CREATE TABLE tokens (
    name       {KEY}  PRIMARY KEY,
    hash       {KEY}  NOT NULL UNIQUE,
    role       TEXT   NOT NULL,
    tenant     TEXT   NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE audit (
    id     {KEY}  PRIMARY KEY,
    at     BIGINT NOT NULL,
    actor  TEXT   NOT NULL,
    action TEXT   NOT NULL
) {CLUSTERED};
