-- narrowing is JSON: the teams that a role is limited to, and the rights that it does without.
ALTER TABLE tokens ADD COLUMN narrowing TEXT   NOT NULL DEFAULT '{}';
ALTER TABLE tokens ADD COLUMN used_at   BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN used_from TEXT   NOT NULL DEFAULT '';

-- A session of single sign-on has the person's groups, as JSON, and no role of its own.
-- parent_hash is of the session that a portal link stands on, where no token made it.
ALTER TABLE sessions ADD COLUMN narrowing   TEXT NOT NULL DEFAULT '{}';
ALTER TABLE sessions ADD COLUMN member_of   TEXT NOT NULL DEFAULT 'null';
ALTER TABLE sessions ADD COLUMN parent_hash TEXT NOT NULL DEFAULT '';

ALTER TABLE tenants ADD COLUMN return_url TEXT NOT NULL DEFAULT ''; -- that of its latest portal link

-- concerns_tenant says that the tenant is shown the entry.
ALTER TABLE audit ADD COLUMN address         TEXT    NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN kind            TEXT    NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN subject         TEXT    NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN endpoint        {KEY}   NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN tenant          {KEY}   NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN by_tenant       BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE audit ADD COLUMN concerns_tenant BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE audit ADD COLUMN changes         TEXT    NOT NULL DEFAULT 'null';

-- An earlier entry names its endpoint only in its words. The file may since have given one of its own to another tenant.
UPDATE audit SET kind = 'endpoint', endpoint = substr(action, length(verb) + 2), subject = substr(action, length(verb) + 2)
    FROM (SELECT 'created endpoint' AS verb UNION ALL SELECT 'updated endpoint' UNION ALL SELECT 'deleted endpoint'
        UNION ALL SELECT 'enabled endpoint' UNION ALL SELECT 'disabled endpoint' UNION ALL SELECT 'paused' UNION ALL SELECT 'resumed'
        UNION ALL SELECT 'rotated the secret of' UNION ALL SELECT 'finished the rotation of' UNION ALL SELECT 'sent a test event to'
        UNION ALL SELECT 'forced open the circuit of' UNION ALL SELECT 'released the circuit of'
        UNION ALL SELECT 'set a maintenance window for' UNION ALL SELECT 'ended the maintenance of') verbs
    WHERE action LIKE verb || ' %' AND substr(action, length(verb) + 2) IN (SELECT name FROM endpoints);
UPDATE audit SET tenant = endpoints.tenant, concerns_tenant = TRUE,
        by_tenant = actor LIKE '% (portal of %)' OR actor IN (SELECT name FROM tokens WHERE tokens.tenant <> '')
    FROM endpoints WHERE endpoints.name = audit.endpoint AND endpoints.tenant <> '' AND endpoints.owner = 'api';

CREATE INDEX audit_by_endpoint ON audit (endpoint, id) WHERE endpoint <> '';
CREATE INDEX audit_by_tenant   ON audit (tenant, id) WHERE tenant <> '';
