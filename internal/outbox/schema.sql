-- hookgov's outbox, for PostgreSQL 13 or later. Insert a row in the transaction that causes the event:
--   INSERT INTO hookgov_outbox (event, payload) VALUES ('invoice.paid', '{"id": 7}');
-- hookgov deletes a row once it has the event, so its role needs SELECT, UPDATE and DELETE.
CREATE TABLE IF NOT EXISTS hookgov_outbox (
    event           text NOT NULL,
    payload         json NOT NULL, -- not jsonb, which would reorder the keys
    priority        text,
    tenant          text,
    endpoint        text,
    idempotency_key text,
    ordering_key    text,
    refs            json,

    -- Leave these out.
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    row_key    uuid NOT NULL DEFAULT gen_random_uuid(),
    created_at timestamptz NOT NULL DEFAULT now(),
    error      text -- why hookgov has set the row aside; set it to NULL to have it tried again
);
CREATE INDEX IF NOT EXISTS hookgov_outbox_waiting ON hookgov_outbox (id) WHERE error IS NULL;

-- Without this trigger, a row waits up to a second.
CREATE OR REPLACE FUNCTION hookgov_outbox_notify() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY hookgov_outbox;
    RETURN NULL;
END $$;
DROP TRIGGER IF EXISTS hookgov_outbox_notify ON hookgov_outbox;
CREATE TRIGGER hookgov_outbox_notify AFTER INSERT ON hookgov_outbox FOR EACH STATEMENT EXECUTE FUNCTION hookgov_outbox_notify();
