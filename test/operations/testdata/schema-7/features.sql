SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.attempts (
    delivery_id text NOT NULL COLLATE pg_catalog."C",
    request integer NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    round integer NOT NULL,
    number integer NOT NULL,
    probe boolean NOT NULL,
    started_at bigint NOT NULL,
    duration_ns bigint NOT NULL,
    kind text NOT NULL,
    status_code integer NOT NULL,
    detail text NOT NULL,
    response text NOT NULL,
    truncated boolean NOT NULL
);
CREATE TABLE public.audit (
    id text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    actor text NOT NULL,
    action text NOT NULL
);
CREATE TABLE public.changes (
    endpoint text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    revision bigint NOT NULL,
    author text NOT NULL,
    diff text NOT NULL
);
CREATE TABLE public.channel_claims (
    name text NOT NULL COLLATE pg_catalog."C",
    incident_id bigint NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.clocks (
    digest_at bigint DEFAULT 0 NOT NULL,
    well_at bigint DEFAULT 0 NOT NULL,
    outages bigint DEFAULT 0 NOT NULL,
    one integer NOT NULL,
    payloads_from text DEFAULT ''::text NOT NULL,
    CONSTRAINT clocks_one_check CHECK ((one = 1))
);
CREATE TABLE public.counters (
    last_incident bigint DEFAULT 0 NOT NULL,
    last_redelivery bigint DEFAULT 0 NOT NULL,
    one integer NOT NULL,
    CONSTRAINT counters_one_check CHECK ((one = 1))
);
CREATE TABLE public.deliveries (
    id text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL COLLATE pg_catalog."C",
    endpoint text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL COLLATE pg_catalog."C",
    priority integer NOT NULL,
    accepted_at bigint NOT NULL,
    deadline_at bigint NOT NULL,
    round_started_at bigint NOT NULL,
    turn_at bigint NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    stage text DEFAULT 'queued'::text NOT NULL,
    sla text DEFAULT 'open'::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    round integer DEFAULT 1 NOT NULL,
    spent integer DEFAULT 0 NOT NULL,
    requests integer DEFAULT 0 NOT NULL,
    request_at bigint DEFAULT 0 NOT NULL,
    probing boolean DEFAULT false NOT NULL,
    due_at bigint DEFAULT 0 NOT NULL,
    has_workflow boolean DEFAULT false NOT NULL,
    finished_at bigint DEFAULT 0 NOT NULL,
    incident_id bigint DEFAULT 0 NOT NULL,
    redelivery_id bigint DEFAULT 0 NOT NULL,
    direct boolean DEFAULT false NOT NULL,
    hand_over_at bigint DEFAULT 0 NOT NULL,
    ordering_key text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    place bigint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.005', autovacuum_vacuum_threshold='20000', vacuum_index_cleanup='true');
CREATE TABLE public.endpoints (
    name text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL,
    removed boolean NOT NULL,
    max_in_flight integer NOT NULL,
    pause_reason text DEFAULT ''::text NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    probe_at bigint DEFAULT 0 NOT NULL,
    probe_successes integer DEFAULT 0 NOT NULL,
    forced boolean DEFAULT false NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    next_slot_at bigint DEFAULT 0 NOT NULL,
    last_success_at bigint DEFAULT 0 NOT NULL,
    failing_since bigint DEFAULT 0 NOT NULL,
    incident_id bigint DEFAULT 0 NOT NULL,
    spec bytea NOT NULL,
    paused_by text DEFAULT ''::text NOT NULL,
    forced_by text DEFAULT ''::text NOT NULL,
    url_by text DEFAULT ''::text NOT NULL,
    ceilings text DEFAULT 'null'::text NOT NULL,
    excused_until bigint DEFAULT 0 NOT NULL,
    team text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    profile text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    last_failure_at bigint DEFAULT 0 NOT NULL,
    cleared_at bigint DEFAULT 0 NOT NULL,
    told text DEFAULT ''::text NOT NULL,
    told_at bigint DEFAULT 0 NOT NULL,
    disabled_at bigint DEFAULT 0 NOT NULL,
    echo boolean DEFAULT false NOT NULL,
    review_at bigint DEFAULT 0 NOT NULL,
    window_from bigint DEFAULT 0 NOT NULL,
    window_until bigint DEFAULT 0 NOT NULL,
    window_by text DEFAULT ''::text NOT NULL,
    workflow text DEFAULT ''::text NOT NULL,
    filter_text text DEFAULT ''::text NOT NULL,
    token_url_by text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.events (
    id text NOT NULL COLLATE pg_catalog."C",
    last_delivery text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    trace_parent text NOT NULL,
    trace_state text NOT NULL,
    payload bytea NOT NULL,
    event text DEFAULT ''::text NOT NULL,
    ordering_key text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.incidents (
    id bigint NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    storm_id bigint NOT NULL,
    opened_at bigint NOT NULL,
    resolved_at bigint NOT NULL,
    serious boolean NOT NULL,
    state text NOT NULL,
    hit integer DEFAULT 0 NOT NULL,
    critical integer DEFAULT 0 NOT NULL,
    failed integer DEFAULT 0 NOT NULL,
    max_tier integer DEFAULT 0 NOT NULL,
    clock_start bigint DEFAULT 0 NOT NULL,
    quiet_since bigint DEFAULT 0 NOT NULL,
    joined_at bigint DEFAULT 0 NOT NULL,
    tenant text DEFAULT ''::text NOT NULL,
    host text DEFAULT ''::text NOT NULL,
    symptom text DEFAULT ''::text NOT NULL,
    step_at bigint DEFAULT 0 NOT NULL,
    trial_at bigint DEFAULT 0 NOT NULL,
    team text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    profile text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    customer boolean DEFAULT false NOT NULL
);
CREATE TABLE public.installation (
    id text NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    file_revision bigint DEFAULT 0 NOT NULL,
    one integer NOT NULL,
    start_revision bigint DEFAULT 0 NOT NULL,
    CONSTRAINT installation_one_check CHECK ((one = 1))
);
CREATE TABLE public.letters (
    id text NOT NULL COLLATE pg_catalog."C",
    endpoint text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    news text NOT NULL,
    recipient text NOT NULL,
    letter text NOT NULL,
    due_at bigint NOT NULL,
    first_tried_at bigint DEFAULT 0 NOT NULL,
    done boolean DEFAULT false NOT NULL
);
CREATE TABLE public.notices (
    incident_id bigint NOT NULL,
    number integer NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    notice text NOT NULL,
    created_at bigint NOT NULL,
    first_tried_at bigint DEFAULT 0 NOT NULL,
    done boolean DEFAULT false NOT NULL
);
CREATE TABLE public.outcomes (
    endpoint text NOT NULL COLLATE pg_catalog."C",
    minute bigint NOT NULL,
    priority integer NOT NULL,
    shard integer NOT NULL,
    met bigint NOT NULL,
    breached bigint NOT NULL,
    delivered bigint NOT NULL,
    failed bigint NOT NULL,
    canceled bigint NOT NULL,
    latency_sum_ms bigint NOT NULL,
    latency_max_ms bigint NOT NULL,
    tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.postmortems (
    incident_id bigint NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    breached_at bigint NOT NULL,
    due_at bigint NOT NULL,
    told integer DEFAULT 0 NOT NULL,
    link text DEFAULT ''::text NOT NULL,
    submitted_by text DEFAULT ''::text NOT NULL,
    submitted_at bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.redeliveries (
    id bigint NOT NULL,
    state text NOT NULL,
    selection text NOT NULL,
    incident_id bigint NOT NULL,
    parent text NOT NULL COLLATE pg_catalog."C",
    automatic boolean NOT NULL,
    requested_by text NOT NULL,
    requested_at bigint NOT NULL,
    total integer NOT NULL,
    "position" text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    started integer DEFAULT 0 NOT NULL,
    delivered integer DEFAULT 0 NOT NULL,
    failed integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.refs (
    ref text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.revisions (
    number bigint NOT NULL,
    author text NOT NULL,
    created_at bigint NOT NULL,
    previous bigint NOT NULL,
    restores bigint NOT NULL,
    diff text NOT NULL,
    policy text NOT NULL,
    document bytea NOT NULL
);
CREATE TABLE public.schema_versions (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.schema_versions ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.schema_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sealing (
    key_check bytea NOT NULL,
    next_key bytea,
    previous_key bytea,
    rotated_at bigint DEFAULT 0 NOT NULL,
    one integer NOT NULL,
    CONSTRAINT sealing_one_check CHECK ((one = 1))
);
CREATE TABLE public.sessions (
    hash text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    role text NOT NULL,
    tenant text NOT NULL,
    token_hash text NOT NULL,
    link_until bigint NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.subscriptions (
    tenant text NOT NULL COLLATE pg_catalog."C",
    pattern text NOT NULL COLLATE pg_catalog."C",
    endpoint text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.tenants (
    name text NOT NULL COLLATE pg_catalog."C",
    owed double precision NOT NULL,
    owed_at bigint NOT NULL
);
CREATE TABLE public.timeline (
    incident_id bigint NOT NULL,
    number integer NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL,
    text text NOT NULL,
    action_key text NOT NULL
);
CREATE TABLE public.tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    tenant text NOT NULL,
    created_at bigint NOT NULL,
    revoked_at bigint DEFAULT 0 NOT NULL,
    expires_at bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.wakeups (
    workflow text NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    due_at bigint NOT NULL
);
CREATE TABLE public.windows (
    endpoint text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    from_at bigint NOT NULL,
    until_at bigint NOT NULL
);
INSERT INTO public.attempts VALUES ('01a2cafa-d151-7143-8b6c-51eaf50905ef', 1, 'chat', 1, 1, false, 1798701764956380, 1615834, 'client_error', 404, '', 'Cannot POST /services/T0/B0/Xq7pathSecret0123456789z
', false);
INSERT INTO public.attempts VALUES ('01a2cafa-d1db-758d-bffc-f75a49c6bbda', 1, 'acme.crm', 1, 1, false, 1798701765092875, 1096225, 'success', 200, '', '', false);
INSERT INTO public.attempts VALUES ('01a2cafa-d1db-758d-bffc-f75a49c6bbda', 2, 'acme.crm', 2, 1, false, 1798701765272707, 587411, 'success', 200, '', '', false);
INSERT INTO public.audit VALUES ('01a2cafa-cf5d-79f7-883e-7791c63a9142', 1798701764445623, 'root (serve)', 'applied revision 1');
INSERT INTO public.audit VALUES ('01a2cafa-cfe9-7cb0-8dff-96a67b17e96d', 1798701764585793, 'root', 'applied revision 2');
INSERT INTO public.audit VALUES ('01a2cafa-d02b-727e-8e2c-22d48b6c3dea', 1798701764651156, 'root', 'rolled back to revision 1, as revision 3');
INSERT INTO public.audit VALUES ('01a2cafa-d072-78ed-b363-37488b5c6264', 1798701764722558, 'root', 'applied revision 4');
INSERT INTO public.audit VALUES ('01a2cafa-d0b9-735c-beb7-2505aa7c9377', 1798701764793210, 'root', 'created endpoint acme.api');
INSERT INTO public.audit VALUES ('01a2cafa-d104-74dd-9e7a-1bcc020282e6', 1798701764868304, 'root', 'rotated the secret of acme.api');
INSERT INTO public.audit VALUES ('01a2cafa-d25e-7fa5-87bf-3dfec43a5eff', 1798701765214978, 'root', 'began redelivery 1, of 1 delivery');
INSERT INTO public.audit VALUES ('01a2cafa-d4a6-7b2b-b7d0-4cdec15b79ca', 1798701765798698, 'root', 'paused acme.crm');
INSERT INTO public.audit VALUES ('01a2cafa-d581-74e5-9a1e-ce51e9accb61', 1798701766017306, 'root', 'canceled 1 delivery by the filter {"status":"pending","refs":{"email":"erased-person@example.com"},"until":"2026-12-31T07:22:46.015702782Z"}');
INSERT INTO public.audit VALUES ('01a2cafa-d5c8-7d43-8433-bad898efa60e', 1798701766088829, 'root', 'erased the payloads and answers of the ref email=erased-person@example.com');
INSERT INTO public.changes VALUES ('chat', 1798701764585793, 2, 'root', 'endpoints.chat.url: http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z → http://127.0.0.1:9000/services/T0/B1/Xq7pathSecret0123456789z');
INSERT INTO public.changes VALUES ('chat', 1798701764651156, 3, 'root', 'endpoints.chat.url: http://127.0.0.1:9000/services/T0/B1/Xq7pathSecret0123456789z → http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z');
INSERT INTO public.changes VALUES ('', 1798701764722558, 4, 'root', 'max_backlog: 2000000 → 1234567');
INSERT INTO public.changes VALUES ('acme.api', 1798701764868304, 0, 'root', 'endpoints.acme.api.secret: ******** → ******** (changed)');
INSERT INTO public.clocks VALUES (1798621200000000, 0, 0, 1, '');
INSERT INTO public.counters VALUES (1, 1, 1);
INSERT INTO public.deliveries VALUES ('01a2cafa-d151-7143-8b6c-51eaf50905ef', '01a2cafa-d151-7143-8b6c-51eaf50905ef', 'chat', '', 'chat.posted', 3, 1798701764945079, 1798705364945079, 1798701764945079, 1798701764945079, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798701764956380, false, 0, true, 1798701764960186, 1, 0, false, 0, '', 0);
INSERT INTO public.deliveries VALUES ('01a2cafa-d1db-758d-bffc-f75a49c6bbda', '01a2cafa-d1db-758d-bffc-f75a49c6bbda', 'acme.crm', 'acme', 'order.paid', 3, 1798701765083347, 1798705365083347, 1798701765247580, 1798701765247580, 'delivered', 'ended', 'met', '', 2, 1, 2, 1798701765272707, false, 0, true, 1798701765274084, 0, 1, false, 0, 'erased-person@example.com', 1);
INSERT INTO public.deliveries VALUES ('01a2cafa-d507-7d02-a727-6e3a57b6a730', '01a2cafa-d507-7d02-a727-6e3a57b6a730', 'acme.crm', 'acme', 'order.paid', 3, 1798701765895813, 1798705365895813, 1798701765895813, 1798701765895813, 'canceled', 'ended', 'void', 'canceled by root', 1, 0, 0, 0, false, 0, false, 1798701766016173, 0, 0, false, 0, '', 0);
INSERT INTO public.deliveries VALUES ('01a2cafa-d60f-7fd2-8dce-94f12d65bfe5', '01a2cafa-d60f-7fd2-8dce-94f12d65bfe5', 'acme.crm', 'acme', 'order.paid', 3, 1798701766159989, 1798705366159989, 1798701768000000, 1798701766159989, 'pending', 'queued', 'open', '', 1, 0, 0, 0, false, 0, false, 0, 0, 0, false, 0, 'order-8', 1);
INSERT INTO public.deliveries VALUES ('01a2cafa-d672-7fb2-adec-67d59452013f', '01a2cafa-d672-7fb2-adec-67d59452013f', 'acme.crm', 'acme', 'order.paid', 3, 1798701766258981, 1798705366258981, 1798701768000000, 1798701766258981, 'pending', 'behind', 'open', '', 1, 0, 0, 0, false, 0, false, 0, 0, 0, false, 0, 'order-8', 2);
INSERT INTO public.deliveries VALUES ('01a2cafa-d6c2-7185-9d36-ef2d92f4bc9e', '01a2cafa-d6c2-7185-9d36-ef2d92f4bc9e', 'acme.crm', 'acme', 'order.paid', 3, 1798701766338095, 1798705366338095, 1798701768000000, 1798701766338095, 'pending', 'behind', 'open', '', 1, 0, 0, 0, false, 0, false, 0, 0, 0, false, 0, 'order-8', 3);
INSERT INTO public.deliveries VALUES ('01a2cafa-d711-7d64-9ea5-2f6a11535ed5', '01a2cafa-d711-7d64-9ea5-2f6a11535ed5', 'picky', '', 'picky.sent', 3, 1798701766417837, 1798705366417837, 1798701766417837, 1798701766417837, 'canceled', 'ended', 'void', 'its endpoint''s filter failed: the payload has no "amount" there; test for it first, with has()', 1, 0, 0, 0, false, 0, false, 1798701766417837, 0, 0, false, 0, '', 0);
INSERT INTO public.endpoints VALUES ('acme.crm', 'acme', 'file', false, 20, 'paused by root', 0, 0, 0, false, 0, 0, 1798701765274084, 0, 0, '\x8d3a30184afcb00948e56c465ae6f7ae651c8cdd0e12738881a2f23f3f5e8de755915ae78b1fa79dfcaaaed5caefb136f46e71de5ec93ff489eae455bc53453f033fe2f61b95308b09e2c3d9c107470d5cfa319b2221c16bf4a50edd84568600b1da06f8bddb9f5f0464045a52b451d4ddb10857e6cba51b12bf9c1dbfb5fbe85f27ffbeda75cd9a0d8e03f0e9ad5dd94b25cc61aebcb4d8e33fea9203b364bb233499713c0c9ff1b7d471a84b48f38f826b1d01405dc2a5b0a803', '', '', '', '{}', 0, '', '', 0, 0, '', 0, 0, false, 0, 0, 0, '', '', '', '');
INSERT INTO public.endpoints VALUES ('chat', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798701764956380, 1, '\x7988ae4287de3ede5195ee3840f2582f68a60cc74679f7613ec1fcfc50ee332ff32539a84f548924aad0fcbcfb0b7cc3773218c953ae0773786df2d229b53673bbf58eba1fb91ed3d3638be13751dfd3dcd752d9e53f872af698172d7fee2cf47081ecb186a83fe87bfe810cac8745341b2dad571220aa2630b1dcaa7769c9c8457193828281b4d0ffdf634f62aa3a93144df7ae432800c4a2b0a0e0b3507d208b2b635d45b0c5408061b37338a760de7d920a109246b8e4824eb23c18945e361b043d62b528c366f9a5', '', '', '', '{}', 0, '', '', 1798701764960186, 0, '', 0, 0, false, 1798702664956380, 0, 0, '', '', '', '');
INSERT INTO public.endpoints VALUES ('ledger', '', 'file', false, 20, '', 0, 0, 0, false, 0, 0, 0, 0, 0, '\x95d648ff712087836866916bd022053b84c1773c21937e7d628396f7a7daed7f79b774deb207289913946d959ef09ac486178d535e0d91fb4e762ac4988d58c00a513f6fac898ed5ff34c0877cb17b22a1311a943e173d88811943d3d9e7882476824ab3a0faf6f8beac729024571cc4ce2d501cf5e3a4d9973e427c7dbd9edcc56ec7cd9758ae1e7ce42e2b46e41632a09a3e8afe64611f2273e00e77a18baf8bcf559992f4d5dcc604915cf592a51adf090a0a10e949e4b492c0cddf0b72', '', '', '', '{}', 0, '', 'again', 0, 0, '', 0, 0, false, 0, 0, 0, '', '', '', '');
INSERT INTO public.endpoints VALUES ('picky', '', 'file', false, 20, '', 0, 0, 0, false, 0, 0, 0, 0, 0, '\x9958d1e2c6c210a205dcfd747fdf17bcad4d6e59c0226fb14f0577f057ace2e3e5c3c3e8f362f0621fc2e5fc1e7e489a1ccb12c2e78162af4aacdeaec44f60cc72014b32bebe0caf20cb6437c9a5e8b45925ad7690efe29a5c6c9c3d3861e4e3a156cf62a28e777006c7f9b19c8e3be3f95720408b27003867e208d9b2e210502530dddeae360850d1beafe3fd4144650b4495cb7615dd3d95c7a27238d3fd56ae7a040008cd0d162d8b3b4d890918a783395e1de77064296a3a8aea505098414ec41f9e8e7cfbd950e4f60f75', '', '', '', '{}', 0, '', '', 0, 0, '', 0, 0, false, 0, 0, 0, '', '', 'payload.amount > 1', '');
INSERT INTO public.endpoints VALUES ('acme.api', 'acme', 'api', false, 20, '', 0, 0, 0, false, 0, 0, 0, 0, 0, '\x582e51ec2b09a64502b4b4728afd871f3edfdc5ab2d8a72918545976a74f50ef35eea9718a7d570218dd1a17a5e8dff722ded55d5613244148aadf3b71e4bb3b7f23cbf094c6d6620e834e94c25ccbdca09ac618816826a00e28cec1be2593ece05978df4f792ed04a55e4b5b04afac8631ea12e18a2c70cf7107e55069e6994840c7ac940a6cd93a4120539c79f9afc5540d5816837cdd592b564a84c47aace15469c63833cf0af7c3e74c801dadde8026b89af80807ccc9419a0', '', '', '', '{}', 0, '', '', 0, 0, '', 0, 0, false, 0, 0, 0, '', '', '', '');
INSERT INTO public.events VALUES ('01a2cafa-d151-7143-8b6c-51eaf50905ef', '01a2cafa-d151-7143-8b6c-51eaf50905ef', '', '', '', '', '', '\x7b7d', 'chat.posted', '');
INSERT INTO public.events VALUES ('01a2cafa-d1db-758d-bffc-f75a49c6bbda', '01a2cafa-d1db-758d-bffc-f75a49c6bbda', 'acme', 'paid-erased-person@example.com', '', '', '', '\x', 'order.paid', 'erased-person@example.com');
INSERT INTO public.events VALUES ('01a2cafa-d507-7d02-a727-6e3a57b6a730', '01a2cafa-d507-7d02-a727-6e3a57b6a730', 'acme', '', '', '', '', '\x', 'order.paid', '');
INSERT INTO public.events VALUES ('01a2cafa-d60f-7fd2-8dce-94f12d65bfe5', '01a2cafa-d60f-7fd2-8dce-94f12d65bfe5', 'acme', '', '', '', '', '\x7b7d', 'order.paid', 'order-8');
INSERT INTO public.events VALUES ('01a2cafa-d672-7fb2-adec-67d59452013f', '01a2cafa-d672-7fb2-adec-67d59452013f', 'acme', '', '', '', '', '\x7b7d', 'order.paid', 'order-8');
INSERT INTO public.events VALUES ('01a2cafa-d6c2-7185-9d36-ef2d92f4bc9e', '01a2cafa-d6c2-7185-9d36-ef2d92f4bc9e', 'acme', '', '', '', '', '\x7b7d', 'order.paid', 'order-8');
INSERT INTO public.events VALUES ('01a2cafa-d711-7d64-9ea5-2f6a11535ed5', '01a2cafa-d711-7d64-9ea5-2f6a11535ed5', '', '', '', '', '', '\x7b7d', 'picky.sent', '');
INSERT INTO public.incidents VALUES (1, 'chat', 0, 1798701764960186, 0, true, '{"id":1,"endpoint":"chat","cause":"a normal delivery of chat.posted failed: client_error (HTTP 404), which is not retried","symptom":"HTTP 404","hit":1,"critical":0,"failed":1,"profile":"default","host":"127.0.0.1:9000","opened_at":"2026-12-31T07:22:44.960186Z","failing_since":"2026-12-31T07:22:44.95638Z","last_trouble_at":"2026-12-31T07:22:44.960186Z","then":{"url":"http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z"},"serious":true,"failing":true,"tier":1,"max_tier":3,"clock_start":"2026-12-31T07:22:44.960186Z","alert":{"channel":"#alerts-webhooks","ts":"c092e618-1-1"},"shown":"a normal delivery of chat.posted failed: client_error (HTTP 404), which is not retried{1 0 1} true 1 1798702064 truefalse 0 0b0970b81-47e5-4558-a61a-48fbb90b8bb0","run_id":"b0970b81-47e5-4558-a61a-48fbb90b8bb0","published_tier":1}', 1, 0, 1, 3, 1798701764960186, 0, 1798701764960186, '', '127.0.0.1:9000', 'HTTP 404', 1798702064960186, 0, '', 'default', false);
INSERT INTO public.installation VALUES ('c092e618', 4, 4, 1, 1);
INSERT INTO public.notices VALUES (1, 1, 'chat', '{"kind":"post alert"}', 1798701764960186, 1798701764988462, true);
INSERT INTO public.notices VALUES (1, 2, 'chat', '{"kind":"annotate dashboard"}', 1798701764960186, 1798701764987313, true);
INSERT INTO public.outcomes VALUES ('*', 1798701720000000, 3, 0, 1, 1, 2, 1, 1, 201, 190, '');
INSERT INTO public.outcomes VALUES ('acme.crm', 1798701720000000, 3, 48389407, 1, 0, 2, 0, 1, 201, 190, 'acme');
INSERT INTO public.outcomes VALUES ('chat', 1798701720000000, 3, 0, 0, 1, 0, 1, 0, 0, 0, '');
INSERT INTO public.redeliveries VALUES (1, 'done', '{"status":"delivered","refs":{"email":"erased-person@example.com"}}', 0, '', false, 'root', 1798701765214078, 1, '01a2cafa-d1db-758d-bffc-f75a49c6bbda', 1, 1, 0);
INSERT INTO public.refs VALUES ('email=erased-person@example.com', '01a2cafa-d1db-758d-bffc-f75a49c6bbda');
INSERT INTO public.refs VALUES ('order=7', '01a2cafa-d1db-758d-bffc-f75a49c6bbda');
INSERT INTO public.refs VALUES ('email=erased-person@example.com', '01a2cafa-d507-7d02-a727-6e3a57b6a730');
INSERT INTO public.revisions VALUES (1, 'root (serve)', 1798701764445623, 0, 0, 'escalation.resolve_after: 1m → 1s
retention: 30d → 3650d
profiles.again: added
profiles.again.escalation.resolve_after: 1m → 1s
profiles.again.auto_redeliver: false → true
endpoints.acme.crm: added (http://127.0.0.1:9000/crm)
endpoints.chat: added (http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z)
endpoints.ledger: added (http://127.0.0.1:9000/ledger)
endpoints.picky: added (http://127.0.0.1:9000/picky)', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"retention":315360000000000000,"max_backlog":2000000,"profiles":{"again":{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":[{"deadline":0,"attempts":0},{"deadline":30000000000,"attempts":5},{"deadline":300000000000,"attempts":3},{"deadline":3600000000000,"attempts":2},{"deadline":86400000000000,"attempts":1}],"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"auto_redeliver":true,"notify_after":900000000000}}}', '\xba684433eed6dddaf16676623aa7fc3f14bd469810f308c1f92bdb5839a349146e40c2035953a3986762cceefb1c97f5b7563c6a0c0f6a395624bd4a55e9b12cee0e4816f385e2a72ac6c71bd50de8cb0fe384e37bf7b70d65346662fd1d8397992e98a037dc2e0b055128c3db329a01dad9f1696d0400eedcf6abbabce0ea1023770725656048d4af8ecd579b6821a96d845e4bf6c579387d072e60e05f011edb706f82bfd34e8a53ce8e78f3d34835782f623a7e173752def008cdcfcb48b045193b5df16dfe2496b7c791ddabcaeb215ecd1e34e5617ae9fba2187ca418dc99aca31aa046fbf93087ad9b3cb36d3d8f5d7cde3dff278f394c7ef157d4776535f122cada6ea2a9048d94d789d0b951c7fedeb746ad4c1249c91980920d09954895428a47c6612f393f19af6c33a65c4e390eb550b0c2f1f634689e6aa8d79fe3427af8f7954142a772e8b2d806c04ceaca4bef70b3e5da6d7388df3e40b8a03ae536713eeb1c841b674f5b0516df6c437a9f6e551cf93a7b60786104015af7236dd39d014656ef868c9e874fd0b701fe59e0560db1b8b9a425af14f507e153d61076431e39602ee573cbdc8b849bb2d372082098e44e1cc4ea74affb1836e4dec624f919ac77a8ba69f6d08ce54291284c0c7aa5d8958275ce22f5d150896f7e0bfad8b798d490c66cbad198f3ca45cab43715b6b3ac30b09f1ac5dcbb10ebafd0dd7887d0f40a4033cd974ac8cbc832fb73117607545d2534dd37255fcaf3c69c966d671460fa61f108f6ff68a4d39ca9ec68f494d874d211101899cb5bc0f753c44d8f2087197d693660f404bec7d3d1ff10f07a82e0bcdb1e9b3764b0554dc9c29a15bd8d469681406307bf110adeccb10949884efa973df40bedc5530bc87390f80b03ea0e2ec6108507f505c9c1c6f3d356169225aecad78dc09d238f72f2df40aa249ac4311d378f2327d575869c5617997002e905d4fca84ce2e409394afa0cbd8c9425a0b08ca3411add4eead656ba505b5da304b53059c755d3fec245c57114434ef0c7f0c672341efa8bd56a0837e52b899420f94dd71eb00abc1d79f81d051d0646d11b004ed09f98ece3b184ead06b31f69b2244660700daf9ea82b503c7aac8d0c884910c4c4d0e3131177ed60b48accd2db521b6c28555a64b6bf306a533a2ec11acfe4e8b919a62ae18808e31c3d064712fa6cb723edabd57aca6648034fbdc12e0e05cd1316edafbc57069716dc7b470269d1afb1f8b1c10390aeb0ebf21cdcd557b8294c3a5243e6ef7e99ed9430c7f11a3647c9631bfdd00666cc6f6a9d124c6da8964359b105ed26e5fe1cd7e9ba4919aa6d8feea475d3c1ce5944627baa43b6a7c423092a5d9f3eb8badc520e3446073ee661dcfce22da393416c75a7710edb4c4a4427f9f39d6454c76eb3d29e6b81e915c5f5caaae1606f2f68e83303820ba9b492233034d933ce5182e5450104bfbf47011bbe775358481567fefae940d061a5891ab08000fdcf91f6084419347c092965557c0c3f519631e9bb5acc775901c7f00839627420da89ab27fc889e16cbe51c681e6dab7bb6ddcd73ddb0dcfb131e9d2c9f6e1caa7670bc7b0da2fd7677e2014eaec1c481355ded341254e8f954103f13e50683270eabfbf7ddcd1f6e553f59f21615c36bb8766b367504e459e5e1dd1e5d720ab45cd067e2811a84edd030fface4d17e96c6f00adec48628ebe01fbd5e0a811576b94d2f2cea192e3ea1a03265c0ce31914ab240d3d2ec461a66fdd9ccc23166147dcd4405a16f3bf2cfc86435e4f2a569998d305e567b00b4040188699ef158c9e3bcbd3a36aff9fc6c5ef99f20e6ec4741819c2a8f36bdeb359c6f76fb4c7da24681a655bbb2897dbb985beabde9dd741d4db2ae9ad7a701f4b8f9b002cc9ff69ac57d50d67df218b3292f960acf65584cdba5c9c5f5295e1f2936cacc8b853ab0910fb1ca029f37db8ff67e30fb842b71e42a27afb737db5f2b7195267eb7fe362d137023ab87049c3b2fb845cba194a140bd09e552f44ebd32a4aeccb779ea1210ed4d9db79a2a1798382a4deedbbb7b9848ba6f5beac9073302f9a295a5bcbbcf8efa814a6b3f027c5db6d3e3f7adcc1622365f0519e1741c4103d0eddf81d3f08e3fca63cea1ebfe282c00121e3dc62cb7bb080a3cc893f6ebd9d49d51d17e8e01863ea78605261a37a15820bad81889fc9b07c08ebf868d0bb3ea076a6060b54272f990651c183fbe69c6d23259a90448283e070ae53fb3c801a8f1798d3608ca1ff5b149d3b1d180fbcdd30206619782bd166effe76c6252f7720123a4e66b6daeb00ba7fcc902fbd004cd96b0feff0f5290592c893fb010b0331c81010c6a97c3444332c4ec8c261fdf50c55a93f862bdf1538d8fc7d58a880fd18e03046741376a03a788b9b8a89dfaf3af8cc870fb0ab19cde2a447b77f616a62ca0ca098ded00b5e4c66e268edd7a5df1ea1264d1fa5af897954da3e3c5ea34d0fb934598025d97a460bcc1558842e503d64779bf505840b9ad6aa3acfff50ba741aa8a917acfd4a07d88e5401700226d0691112302b75400ef96a6c765afca0eab02995031e659108ab1bdc881ca017478117ce4d4a41f610515ed03963880ac17965d2b56aaf8d0363aed80385df077904a9ce3d978c0cc04bc84ca0cd881f104cf263d961d85f9848c261a2f7eca975a43f6a4084027dcc3c6f9e4fd7bdb5be4616e7292c936c9baba6dbc4ad2d65d9bc02825d6e7650625b137f0e40152b1e25392ebf2c4de5b359591086f8e493290879ac34903b5d6ee636dd74736ec7d497c2b1e2ca515a822c9a5f48aafc9833de27531b90ea929037af547bd67aca5aa965929558612d74c2c9f358d8507127b9bc3778d0214c7e664095fe0e85e9b3e76cb98ff23655edff386ca3f97ee2a1c697c3df044dae3a00e6cefb5463b3d4395de06d8d8e77b384b68bd05cf8a4e6efb85c599d8373b66d58f2d3ecb9a04761e3281eb8076c8685a5ab0e90e03eaae9f1af692a5afbf068e2ff2b6f6aaa90207ec7bec2a1b6c11f41e3e164435005019c59b5d8ef25c7b9e79bbaf49339bf0da7fd326672c5512ebc1f998bf3facd7d1f9478260ce1bc625f64a7f56cd93cdb795b1a623cdd09929802ddd6c8ad4205c293bc00af75b22c78c49bdc6add558cde0df0c56756fb37a0c89ffca54a9b00a430c4326442e3dbaa7d103e7a106072cbce4e084c3107ce5758b530814cec71d2b13cf7e098b8d495147f72790b7c8c92acbd4e518ef14e19f17cf2bdd76d62549dc7a992cdf5fb9656a4a1a42101004d78121decf9274585a4f002f078fe2b9097b223e00543852960577e8f986d310688ecdb5cadbe350e3a97c8dc275c380c00c67fccaa114638b90bdb0b3a08e9059c7604990bb62e4f51b769d2d329388d1b115a25ef7cba25d2b27c8c3b0f1ac68ab884599f5fe297adf89bfd9e0eb38600f92145eef1c3a771d09087818f4951cd25ac622ffc716beceeb639e9628c657f13c91535ab45338fd8136c84fe3e47170e81f19ac6fb6185cc03616010abc206f14987e8d027a1bb95a0709ffb110334eb5f02278a0767e15bcf899bc85e88717d21b9537f38d71856518174506051b284a383718fb461f07c929059fac61f0841eef4549537108f85d8a80f895b08999a7bbec5a232dff51cac');
INSERT INTO public.revisions VALUES (2, 'root', 1798701764585793, 1, 0, 'endpoints.chat.url: http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z → http://127.0.0.1:9000/services/T0/B1/Xq7pathSecret0123456789z', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"retention":315360000000000000,"max_backlog":2000000,"profiles":{"again":{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":[{"deadline":0,"attempts":0},{"deadline":30000000000,"attempts":5},{"deadline":300000000000,"attempts":3},{"deadline":3600000000000,"attempts":2},{"deadline":86400000000000,"attempts":1}],"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"auto_redeliver":true,"notify_after":900000000000}}}', '\x3ce551ea2a3d5173bfd245d02672397d86bf46535b9d7f48b6b315d67566eecd7c2192d4e678e3af2419cc5a863a51fa3d6816a3213ceaf5f7280150376e19d5cd10da933dac364b013299c5da958ef27c31f4dc3946e85f6d915c589121bcf5c8e8f1847c486bdc63ab7949262ffdef144e6f9204b61c2b0d7acb82056ad35a20984f5184d17d359bbafe037f30bd629be8e46479e0f1c66b8d608e8375e1a130fd715fd8f117a55c7ac73ff96c61c95e64e9d0a98ebc7b3deaf7c038593526529083684870307563b35dbc2ce3e0b2e85a6483b9d0d53c57909a1a09e8fbae5379f7989e8b23e9bf0e69a5c2cd1ed2cbab5f2e6e6840f2de38ea8af2376142786e552496d1832d499b68ab4068f5efdf31709ba4dc389a281acd6452b491b30a481219378127071fe72a2bbfc6035e4c739cb94b64f4408ab1359d3f8d9e6e64f0b8b9b0caea02492b8c0bc3acbbcd7be4ed3588be34dbbe9290946d408e777c254ef81d78e3fbe7ddd7dcdbcd3ab37a10427d2af86bbade6664c983ba32bd0c0b97245ed3deb448c9ff6aff48f66bf8d9e72d2195a6bc3793a74f141374f656e55ba2948f91a2e4e85d6a6253fb0b695a9742637c03644168fee28052d249a05348510454df7b00d4eba9198acb834bf60b9cc2e5352a747abea39f808c49cf21d6800da096f75bcde9f0b57ee560c3c1b6137b4597e4a78b2dfccbc55825fd3e95d23b0ba7fa50dd6e718febe607481d541d10916f8df02bf55819d4bf84866b5e008a91051d89706fe1ee323321ae8c8e2d6c5a2b18d813062bad5dbb43dde705e177d696dca9501ef91e4a145b29a5f90fcedbfadcf95f687047503ea572c92e2ec679f5f59891f92b2b551928117811b4d24d8aa60eb146d6c4d9966fec8c57b3b159742979bfce87570707016c1e9c6ea752a797c85691190a57c99fbdab99520e5b12d0e6b418320c0a15b636a97c62c4730020441c58125e471322045ee4d09134f7c04df71b3f7940b903ded54c393dbf9c228926137b09ee49fb2b008924e91b5f7aae07e580e473eb147e1f1bac662b731f41e045777681169f07450161fcb4e2bbcbeb0910d0e0397572febfa6d2c38bf33f8ca2cc334b915de88ae1442623e1a0f27ce9d69512be99cfd2386de90f8854ba52a9181445a1c0ce8463228ff40d0472ef1f7f1bb9eb49ee5d5e84f3ffd306415ebdf6478dd0b6fba27902693306711a9bd40f2d80fcb4b4269232d3eb0dc7865c08629788bcde731b21c64b29029604a8b62fec3341cea4c1b7c1bb26e3ada132fb9c7ba0771c9391dc9bcf3891e4d6be3241dd457f6e9960a9d83f210d4391a7d63156826d7b3554d9e8cc629f93a9268fa565a080bded2a3cc6d20507df5ce0502d5f4df3f4237ddd36d2ad73226ca25bf9c2e6161ce0c64a6be6ea8db6949981bfa513feb9b04ebb9c1f1067eba9794885b667373df6d8bfe0372f10215df83e45bacb7d347e7205daa6f32cc57904abe994a2265462bfd78df1d9adda07f751aca9c8376c6a8e16361a296a52c224e81fed65e051b34c358c26c9aaf2680b0f99f0dc938fa21e0dd7f9c97469d5294d4689e90d26da1549b27d5ebaaf395b05ab3a8a101fb3052aecf436189bde2b1eaacc7527728730226d6c61d56a8678dd665c73ecf7cee23921b440180eb48b2b627ce09d79203c0ea7d887e7bcbaa97da7c65e761863712a3be0bbc88d696ff77cac52b6c6540b8e0cf0756d5d9fd7171c3c023aee324d83ea048aa5c9dcf17f3d913da0e36365600cb8f7159c4850207ae8ac0a9f6e2022b4d855984b6554db271933d3748122381902c322369de0900ff39eaaa31791ffc1fa7ff059319f98d980d8a67903427475c90a91f247880e1743f47c8713baa5ed8c9f8591f03d6c91408de3b748080061f2963150c20659cdcab116b80590c27fb169d9160adeaccdaccd3097e9fa7b266820ca56f8556f379d779e6a86a9932f53744631fa6c06a8750a9ffff00fb0002b57af54d1bd578ba76ead8bf4dcf38989948f69eb48f7e4d99748ba5cb3c3cef31b4a480f53d4cc2a10d9ba48649e91b11f4bf2dbed8e02cf7c117fc63e119d3ac5314a9ec7ca088d2062b4f2ce348196543c445ac1641aec0ea69ef3a3b346118daafb59111a7f67ddf1a739afbf61935c2ebd18513dba40be647a235eede73b679f6957250c89ed69beb533310d108090b169344e55dffc62f9bd720aa972a22b0069c06f9c97972fa49a1a5ccae46be4a2962393ae04d1a7c56231b98673f3d1ac2bf0b3e5046efcbbb5ce738ba7362232ec86353485a751dd752c4c33dce6ad8996361d28610e7e702eda2bf349204028d0443db20bbbaf23320b102e5301811df7613b49583a67fad93b98ad98e2ea78dfa9a0a340385b1169ccc942bd2264adb862d88d3ed1c84a6aebc8eeb3d4956b0557b5e63d3a60222394d90b6ab2a05103a8208327ab014fe4074a2450746d6f5a998bbb93024a578737493c28a3d2c4f4ef154205cbe6b2799807b6fe1b513be54fcf5b533f0f9599ef709b9ba09786ace58228d006096dcc056bd9edebdb82518e50da84c75c3dde1f70d0ce777abc38406ab2473259cc0248293c590194bfd0388ad3a2bad6106f178cfb7694828f233bca36df115aa92af84b974541d0a0b13df1cb79444741be143c2b8b3e70f0d2c5895fbe09eb0ce6337daffef0da46d3807feb0dec1f35624b1d7d228a587c8f4a295a5425d4c9b9ece79392fe16d04142ecb314115adf3db44a83e1f90f2b4ad11e67ada0add49030de6a727f878adb018756cf56e2b53d17addf67de8f2a591a81af9d45f830d151185dd0db77611df0037deb246c037d2606886d4f8dd708b5e420a79d9ebc79f3b65804228741ae727b4e2ce72fa90574b00e4167230cd259085cf0a063d65078c3e159b266de4e9da4aa5ba0af270cb15f42329ab22e058428fed79f576043c409736722725ecb723310391955f2d06247d3e60bc2770d48a10f171c9b9b7607312db84811f418410b33d9fc710c545262357118a3ebb95b28915afb83edfbe6d627b14b92219837226c0d077f443b90e5c0ccee228a8fd5fcbca0bade32359e30affde4138ff1b5c8669ff3f3457c9fb77177cc775c9857616699bfb00600bfe13e7d4d70cfed07e1741b5fdb72224103d9b348d8e974e0a790155ad54184448b4dbcf4b243facad57595427bc744ce1837bda52c22707de913f1ba8e2807bbbe9be15adeed2a3df484e7b815c71ba4764d4d7aefe7b4dd9d829c708c28aa87e9259709e4fac8302319a5f0a686d9eb89c7ac1c6373a2e2e4805fe36a83657a57aa5d426e8b2bc695ec14f6c449ad50bda5a6136cd8c8fea4c403f5869e81d9ce85bb8fd6643216a3e8370574552725c1d79d5b80b46b93b1ed2787301314387bd33464e8c7531487c2de819c3db64d6d608a4c6ba8a29329fcc425851361a1776efdd3c781857b127039695236a917e573a372d85680dccad15344c3ec195ca2ea3f6e66364829715fdea000b7d58d5435571cb6882077f80b79eb0b1edce1abd59c05da576405d4368566c9a93012a9bc9583ea8e7bf19c33d7f3a9527b0bc9673823498bceef86eea43daf4bb9dcd24aa0acf8d8157eab71177c108f46ee18ec1867fdb379eb57e8e86f624df0ee1299eb3b95bf47586e6044d7b097');
INSERT INTO public.revisions VALUES (3, 'root', 1798701764651156, 0, 1, 'endpoints.chat.url: http://127.0.0.1:9000/services/T0/B1/Xq7pathSecret0123456789z → http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"retention":315360000000000000,"max_backlog":2000000,"profiles":{"again":{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":[{"deadline":0,"attempts":0},{"deadline":30000000000,"attempts":5},{"deadline":300000000000,"attempts":3},{"deadline":3600000000000,"attempts":2},{"deadline":86400000000000,"attempts":1}],"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"auto_redeliver":true,"notify_after":900000000000}}}', '\xed2f99a07eeaead86428f5e773c7fde6784b377c5ee82fd0a669c004deb39c389631e23fdc1522bcf2d2e9478c84cea92acd6b4be1b2023f23a394f0baa42ba43522d88888d4e88e724919e4b4f49d5a985d8d04e1e54fb76428f88f057b648310465a75b7cec98db35e5cb95ac53d7b89e4f27acdf3893cc0f451bc2d6778bf7652bf5ef8dd77dd98c268fc98b903afca21a206784e78133931270b1c800462c197a1493920a114bd079fb94aced12f3b2b72c1cc2ae074802b62332ab586ec576d9507fd35c0ee292391d2c413abc2868ba755fd99a80152a122621e252cf975b74855014978a2e28d82c33806510945ffafcc5758e248f14b74af7de16c263d449b5c6349466b031f41b496f559cc5ad96bad2f8801fb7d00f39a02b8be946514f8918e3ecd1e6376348f357f560eb4678a670e213470c0748cb6ae0760bf9ccdbfc04d63b5bb68a2d878bafc541121e20ad31aaa4a8e4854869ce47a397fd55f79860a20896a1bc47a1b17d0fbb4b9cd4a099933cd5fa5a61ea45c4b0942d8216e4e36fac9f205340770a4e3523151ee7ce1e4462fcd734ca8a3050feee341ec0d44c0ac654ef004a96e513ed0356b09fefa08ffa93a6aae9a5205df0f7115111877f7716f789a81719c5682f05cc23f1aa4754be5349081e1dbab495a34667063002f03e5015fd33606423f1077b28da8c92e08089a410c2d3a7731712b854e56f102ea1dd5118e01a3021f5e7b190fa080774d384de1e167b85e06f0d925c056a2ca6146b25220815b3c9072daa49259153875c6e45d99b42ee333272b8d65874dbe5d77091732f36d31fe990931909b3ca3f80c8971853a5a8e3fb05f265c59dcf75c69853a5830df0009a7caba5854ea0722903b9211487bd53c12ab3a1b6e2aa882a3585c233223d1d708a8bd65f79d818c65cbcb30a5ceb9a57dba4febffb679544e3edabf4682e1a8b0a00ac7110881c5be24a5d82442b45aa744d74fec57aae600df7cdfddb91503808db0a796c7d85d8e32911a651da7f71faf1b977e49aa931f8800443a95639fd09c6a882e94e7cb397b29a38d394f8d19efe89069d299412d8194c0f1bf1bce5f160d9cd1c0d75fd5ca35d0740525d9edeec357a0454829f58cc33623b065cd22ff002171b3babd6b8cc9e48b50323607c3c30d6dea33167f8f5656fa19afb5890fab044e51de1d725aa0c57e18eb896cb31a3e7769623a47bf3023f75c07b4ada16450891886a21131b1f7c8cd209143c0b8afe68411b8f9f402827974945356411129aae012ae136733a93efd745de14af81b5509804b2fce45b50e852b6c96ab09a10ab002155431b41f3558ad720cc8ebf72b7c4df05b3af5b63b92be2e1cb92286e52d8ed07b5b90c3298185718f9747ac71edf73290421321d3c9f72c01a3891b76e8c664d39b0d6988526cb8deddca5d70f60c38856c54212bd98d489777753ed178ed5d7a78baf3d10514b0236ee8edca746b8858969749f001b56f4d04a6b51e7a1da46a717cc1c80b129cf5a2e5b53a53615163dcf1b3941b84ecd7c6a103c5392d0b5beae55ef2015ab062536b09ddbb340942c90a52eb240ddcf25ba3d7c99b7f44a727ee81afe18d177bd6c705d98973dd4f5c6ee6f6f1beb1030ad33b100ebd6f6749e118a984f74f13630ed9be64cd382442838d6be298b7d1be15e712946c91abf57e1378f7f8c2a08cb01465d7a234b771be3dfcca930f6b183ca60e3a2b68ff39e0c1378a264c941610be7ffbc0febebe8bdcecb9393c0a45d08c28d0930ea6cf6d8c292abf9b66328fca2ca4b142cc6be4eeddc11d28465f3b53ce52207f1feaa416b77db63c04f34380b7eb18dc5bbe128ca49253cdeda9bd72db12fe739cf88a004b3373d97322dcd9e94f2b3b70ffd0f9f41cd4d0ed96cad593c740bc1a90fd1706c5083d3b391f615af3abd1c1f9d5193d0e6df89c4e9be52ad7e88f0f3f22546b8f8c188cab95245c737d3c91de3b75a284f81f1a54a027ce16e24da59c461f41de5ee36e20db663c65070d171da71960ddb216d511d0805fa92d508221e961dfc1a5c7264b776a5075d71e7bf56fcf65d01c727ffb2be96d806edfdb867da6146cde13c20d238011d7d1bc3458a07b0ece54c0a6fe550d733a83a107048736f00b0d269e4deac7a08a9c0fa34c163010cb40d7a64735ac9d134cc1ecd47d965d4509cf7d30adb44e0fa3f2638d3655cddea321782b44c286f7ac43a80cad6b6e2b2e8cb6a3a5bf047de9dbdf91d06f089a572e603a65daf05a9362715512c704d4d80459f199b2626952dfbd2e10963c0d846a2aa9eb1da2d66b81d1f999f3c40f012d9e1a991c453239b31bc013b524eb312ee6c8841ee15256630eba3f8abad9fccb21d2dbb56f9046ed497988381822388963a3189baad5d3220a666305d95e7fbd7487549b3d3a695a5166eb95fcd8c3d5515fd60cda62802e34f87cb930b6c4d74fe68e3ed18f0ecb686f328c02454296c831bd9fe2e528a8f1efa27fba2998f82f13b27371931da74ce70c92633b092c55dddb45d4a70ec4f5b00900929d6978fc1617ff02423d1032ad17998707df5c710248ad003c107c4798c20f4c8480edee42fa7a399567946022d80a3005933e067182678b7ccdbd5a7c5911316a35ad536d06b1333b002587003f4175a76bb39bd350b0b1a200fcf2bce9273400df973481ac7778dee5f63ab20aa34eb78d98c24101f8c8450d2fb684a1555b4d36e114c7c6919f1ebb3ca86f389200c5821b49e5cf53fc8b11be9d72215ae541d8cece696acbb212f5f8ec870550557a8866fc4f77051bc28f8a8e5f47582e41008a7847d390763d862513074cc90e1f606e136c1ce7f5fd78d5b80cad59274fc8222e7e4e90757086694a09ea82d15abad4c05cd4fcaa14ea58c96eb71661052c7e5b93fe1a496a992c7349af5958c5155882bc1e67ef5a7cffa9943ffb7b6d57876adec92a6e60e7b34f51821334b3a9fff77b1749bd15966545862786826e19516675881905dc3f615e7dec8810d0877ecb1211f26dca52d53b21ab5d2ab7e9fc36ad35cec665f499b2e080a4a4cdae696281076550483b29eb6630174655be5ac6dfe9f8db32292bb93c2c95e959a894c271d2ea71d9c3be917024ef106fe501d8ea6092689d6a7e6d855e941510c8c34fdfffc8d8da7b38b02079a437fc88c6e14b79a7aa4606d74eeeb514d08571bc4e8bd5fffd7115fe635fe6ba4b51326ef44b7c8d89e874b6eae832df7925cc43e7fe017cca03c24af24c9db9fcfc4d809f050b8f00ea955bdfbfc8d38aafdbf8db00164821818c4f454c5a9ed9545cfbd54444211c21f44f9e34261087e4469b0f92ddb6b29ce72b5a763e236c560a96dc8cc1385d01675cce544bda5f16b07271bb87c15c016c7e9c125a40bcc9acc0ace661f20ba25c77b5703e8dfde588f7c46c26e6e208ca294aaa083eaf2b95865d45b362dcd61e63e417e8d514052c45fb09b91225bdc6c8da9779072fd2800dcc82712227eff1770b7457f5da73ac03e9d0711c82b71344e3e9a4d2c81037e7cc8d24b9fe3d4effbbcfac46990fe3810b351953494190a41d892acca6fb1e5d4935e1b9be843238d735635fd1140fb8eee9ae962944e8be7069b55a0d12e19465e43ca9b97cbc387f0f5825af3d992733f1bf6304e6aa5322817b1655bd0b7077');
INSERT INTO public.revisions VALUES (4, 'root', 1798701764722558, 3, 0, 'max_backlog: 2000000 → 1234567', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"retention":315360000000000000,"max_backlog":1234567,"profiles":{"again":{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":[{"deadline":0,"attempts":0},{"deadline":30000000000,"attempts":5},{"deadline":300000000000,"attempts":3},{"deadline":3600000000000,"attempts":2},{"deadline":86400000000000,"attempts":1}],"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"auto_redeliver":true,"notify_after":900000000000}}}', '\xac7547b9a9ee7855f657902f45500e66f75be2843f87f6eedc28ad49a66a0874f90a3eecd8dc647c18390fa5cc4a8b6d5ca86e4b2a085f1e6ba77be8e6aad917ff1b9baa5789c56b9e7d8fb8e4ee8b16373fc89620b23eb76690d9a444d1bbcf8d09e798b2b69a4bf7c699a7533dda85020e31a83b8734d09f423cbd56ff52d8c3025b47c54348fd688bab845a79158954329e59523458ea23a9d547c967c854e55e2977617f62a4b634f99b74e0b3d829cd6578a4a67be87629a344d496d921d12b55d146669013dddc4c0a363df0fc16eccb9354d15928fdde8eacd15c7f927662a4aa2ec705244f94d6cccf3f74b740f462b56e66e852f0602fdf872545b0837935848a1a974ea7aad85a96fb31d96876b07c6c1413a40f11324b9bce4fe75cda759809dfda1d61c46d8ea4264258fca719006923753f5ca899ba635ad803c9279494ea38fd256b6c647d15a32c4774731fa53413e99ab5e063e449c0f85351b6cdbbf6779e0d77ff350aa37721e5b34cd8d97564dd081ebeb3ed968705908914ad341cfef7f51e4a6eb94c6b5abd05faf517f663925c76f7857944859f89adab8b3c99445192f4d64b46b8b57572c44761fe42f765cedd0bb1a691003d252ab46c45aa24bd1025f80edb3c46830dafa51a5089ac5c270fbe2163a7051e5be922350e1df00ae318e183c4a9e83cf8f790f4f93f177dd9327c57375096e82351f54b8f23683110058b466b9765aa474bf9ba9569f5a52b065295b5935fdd872831c73e455fab27c16bb04e900d365f16c00e0c7c1bfeed6963fbf8e29123da53f9b073f27fa410400ad47eead7f492ef438f6bc13e8737c7968e90b9bf72275737c412ca9d92a63fc6241595cf05278d09420226dc9c11fbabd61c690592160c1e67208793b7c7d559b6ad9fc5dedf7caa4be347cc8c242e560816da4cc4070df797cb2e57e80ca2b432c1f971f965f7c6e99aeaddc7ca352c07e35c35f3844a34bf8c7b58d866193ae7280d3e942d01a1d6cea4037b26bd555d275be26c55f1c69713e4922fb917e8f81069372a7ba9d31e2996e4ef60385f312e1ae944b8be511a285e88418e5da4806d1e6947cde2658ccbc74a870459b737e685c9b1a8ed20af5578d04a4705df367d6abb0992a86d30f7bb4c58d6ba9ed73a1746cf12c2b74aede247b43dd7af851151908e961984eb9c73c220ccec52febd9be8570714b4b5277b74f457a013ec1494027b58f965355f0642bb944ea5d8bcdbe50408d65dd88b9a73d641e0379249f9a85a98ab2759fdb9fbd56ab03cbd44f2eb99cbe4e22f6b257b88bc4e0892d2d0a34b0ed6ccf8c4edeb17b58e09409073eda315423b44a2d622a95641343360af3fb1b0096e7ac97acc7248aa7018187ee7849a81386fdeb2f4d465cba9cde155eba4222856dec65eea177100594914f828f0d510a8fd1f0ed90ef92eb4cedb0b2b702be35820968e664ef6950e8c91046fc0850de850d4c34367ae3dba6d97c164c9c317d0a2ee6d5a2fbd96072e889dcf697c4b34517ccdca8d25fc7b6ca2cbdc32d8f9a1a77b6532754a7e5000601d77a4911825c480794e77e5b992979c19a51cc1b079cb95163884be4d1a1a9726da89b9191ef97dcfe0c8d7cef1b4eb681e204b63a94927b3b6f14d13dc3982d4b6eefe551d47c0b45335043ddc8dfcce7b4d4afc87173a6779022ca2b519dccd50ef858c3b8330a8f670c2a03d3897ebb0961091a10a599893e002305758c1e360f2cfd2711e9b993b7bb11a64df058ac7f155f6987fd57632a020ee4b50a591340933149a3ebdc374aa41b46fa288126d7d7d8364d13a3500b40f0fd5a269c9a045dcc844e3536e23462bf028c82198cda205c85e1f0d29c195ca8e8305c84785fbe38b4a7127d389265981790321bef9ac890aa4b7fc08ba4a65a3ce125a63ae1d437bebd96fc3e995709edcb634b0d5e6ffa38e7f32c9bf239577bbad862b05bc27af9ab4e4198ab40531c2d2ca74b8a8b9f0316f8bb48646ad95a5d01d55ea819fb398601451067813805ffbef07a13d412873a5ae6392657bcab4dba2ba9db5df65617912b0f607f4519231afd773c66c3c5378a7b305c8c6ed358bbb8b8b060a894b72b9706083d9989824ff140cc63789bece83a1cadcebd0119511576d7f00ee4a3ab703d3a4a14adada5225ec01bcd53541f657917af68daf31b7978545b1a13854420c9dc4d70e9e7c74ee611f3dbccb72f269455e11429545edbfab2a150bf222a07218c33d73c73edfebc8d1856ea26e6a4e94de40b0820335b48dd87e44a5789df3148ba722be0b426d39ed92d3fbaeeaceafe4c914e6a44ed467e05dec31107c7c203e5556e0c08c112d29c593c60f34f85d67638c9b3c7dbafad6cff6dd1bf98e190f3ffeb22883ea741befa01d872d2ea43fc10c6c98927dcd875ba1ce6c104a9c0faf922f15023fa7831e1214cea714bae2a6b9ad0b4fd6bdfca2fc61c658aeb2bcd3df0a282c8f7b98aa1c5bf24d0a694d57f95b077ca1297e28cfe4e567a244e3d6524438ced33e0a10adc8face9f1b8a753b2fd027ba6f4070deaf55f5fa4d36ae43609b683c2db0e95f431a3ea15c4a7a35927d8f42b2d94d307af9088cb18f71ec79bb184c5bc85b34604788da257cbd31c7d672c606c670aca752ae8c27dc2833bf7619316bc12fad063b4a4962d47b4a7b4a925e4e45e9184231017abb91ee58dea9860d983a9fd827509c5078adca28c03f15718215cf56c0c5ba050d691912ed2bf3791b980d3a67d1099dc78caa50eb409f34e6cfd20d7519badf22ed107594025a7044876846b88f40da4590d1ca19d72a66b70917dfda6496421788fe0bb381feb760629b286526d70b95be80aca8f488b56336cd3f150b5ff499a7c6cd9396975cc66bb68f7495af63a62d67ccd7be41cbf705ca283341d28c8c8372f49656193def9b9426dedc079eb5409037ab3558e78e59cec5bf4ecca7e3fa1e9a2d897d2d938eaf6e3f4ccf16724edb6a82bcac0cd5c9216b8332d197f53cdfb06758f88952b50d41b3a66e04c911af358ee53cff42cb41c757cba89c070128452b885c304dd32d4ce3d8ac27967839e4063bcbbdd9147fc9d28a76e7602af1a791b548ca17e5b0faa2f92f33afaab9d04f25a023eee9c6916c714bd8b8ca7f670d8115bdb452bc7adf454abdc12bb750950ac4867e3f039e50b5b244119e37b6998d572a080fd39d425b012b8a501f8109d91033fa76827e87909115528f11238b5ca14eceb0369ed62a626d9664c2bfb767848dece39f016da5cc859a8c51fc90f7be3ccf41ea1c368b84cf7121464a1aa482eb716dd4553f2842b3eb3ee4de6639b20cf885acb00eed7116167984ff2d14548fbd1375bf807937c1df619bc352e6b6aec6d1716740ac42529bf5abdf1792c59470741d086464c62ea52e26cddce798e70e5fd4a45529f8c0b43709d5662a15ba5d21742bd9ca9bb720ddb3fbf71a2f0aa1850457c3b6372301deaa6a3f483358ed6c067baabb8ab05bf26906c46558d993951ec6a536eab170feb70c6082a7323053e7ebcb6125170010a7ce0e46cbb5d540814ce1fde0a4cf0ade8e409974a8d5785897653a428a5704b8e9b0f2dcb21a788dbd187220d303e6041defa24cc015eec41ec6130f83c174fa5160e4d0342d1b6d5c90ad84d81932db4e8a421b847743');
INSERT INTO public.schema_versions VALUES (1, 0, true, '2026-12-31 07:22:48.67188');
INSERT INTO public.schema_versions VALUES (2, 1, true, '2026-12-31 07:22:48.680506');
INSERT INTO public.schema_versions VALUES (3, 2, true, '2026-12-31 07:22:48.828349');
INSERT INTO public.schema_versions VALUES (4, 3, true, '2026-12-31 07:22:48.8591');
INSERT INTO public.schema_versions VALUES (5, 4, true, '2026-12-31 07:22:48.864132');
INSERT INTO public.schema_versions VALUES (6, 5, true, '2026-12-31 07:22:48.90543');
INSERT INTO public.schema_versions VALUES (7, 6, true, '2026-12-31 07:22:48.923482');
INSERT INTO public.schema_versions VALUES (8, 7, true, '2026-12-31 07:22:48.952525');
INSERT INTO public.sealing VALUES ('\x3a92623825bd46acebc759c36c4832025f4d1fa820254dfdb5dd9f7d', NULL, NULL, 0, 1);
INSERT INTO public.subscriptions VALUES ('acme', 'api.*', 'acme.api');
INSERT INTO public.subscriptions VALUES ('acme', 'order.*', 'acme.crm');
INSERT INTO public.subscriptions VALUES ('', 'chat.*', 'chat');
INSERT INTO public.subscriptions VALUES ('', 'ledger.*', 'ledger');
INSERT INTO public.subscriptions VALUES ('', 'picky.*', 'picky');
INSERT INTO public.timeline VALUES (1, 1, 1798701764960186, '', 'Opened at Tier 1: a normal delivery of chat.posted failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (1, 2, 1798701764992426, '', 'Printed the alert, since Slack is not set up.', '');
SELECT pg_catalog.setval('public.schema_versions_id_seq', 8, true);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (delivery_id, request);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.channel_claims
    ADD CONSTRAINT channel_claims_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.clocks
    ADD CONSTRAINT clocks_pkey PRIMARY KEY (one);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (one);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (one);
ALTER TABLE ONLY public.letters
    ADD CONSTRAINT letters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (incident_id, number);
ALTER TABLE ONLY public.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (endpoint, minute, priority, shard);
ALTER TABLE ONLY public.postmortems
    ADD CONSTRAINT postmortems_pkey PRIMARY KEY (incident_id);
ALTER TABLE ONLY public.redeliveries
    ADD CONSTRAINT redeliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.refs
    ADD CONSTRAINT refs_pkey PRIMARY KEY (ref, id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sealing
    ADD CONSTRAINT sealing_pkey PRIMARY KEY (one);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (tenant, pattern, endpoint);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.timeline
    ADD CONSTRAINT timeline_pkey PRIMARY KEY (incident_id, number);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.wakeups
    ADD CONSTRAINT wakeups_pkey PRIMARY KEY (workflow, subject);
CREATE INDEX attempts_failed ON public.attempts USING btree (endpoint, started_at) WHERE (kind <> 'success'::text);
CREATE INDEX changes_by_endpoint ON public.changes USING btree (endpoint, at);
CREATE INDEX deliveries_backing_off ON public.deliveries USING btree (due_at) WHERE (stage = 'backoff'::text);
CREATE INDEX deliveries_backing_off_at ON public.deliveries USING btree (priority, endpoint, due_at) WHERE (stage = 'backoff'::text);
CREATE INDEX deliveries_breached ON public.deliveries USING btree (id, endpoint, tenant, event, priority, status) WHERE (sla = 'breached'::text);
CREATE INDEX deliveries_busy ON public.deliveries USING btree (endpoint, stage, probing, direct, request_at) WHERE (stage = ANY (ARRAY['starting'::text, 'sending'::text]));
CREATE INDEX deliveries_by_endpoint ON public.deliveries USING btree (endpoint, id, priority, event, tenant);
CREATE INDEX deliveries_by_event ON public.deliveries USING btree (event, id, priority, tenant);
CREATE INDEX deliveries_by_incident ON public.deliveries USING btree (id, incident_id) WHERE (incident_id <> 0);
CREATE INDEX deliveries_by_priority ON public.deliveries USING btree (priority, id) WHERE (priority <> 3);
CREATE INDEX deliveries_by_tenant ON public.deliveries USING btree (tenant, id, priority) WHERE (tenant <> ''::text);
CREATE INDEX deliveries_in_order ON public.deliveries USING btree (endpoint, ordering_key, place) WHERE ((ordering_key <> ''::text) AND (status = 'pending'::text));
CREATE INDEX deliveries_on_the_clock ON public.deliveries USING btree (deadline_at) WHERE (sla = 'open'::text);
CREATE INDEX deliveries_overdue ON public.deliveries USING btree (endpoint) WHERE ((status = 'pending'::text) AND (sla = 'breached'::text));
CREATE INDEX deliveries_queued ON public.deliveries USING btree (priority, direct, tenant, endpoint, turn_at, id) WHERE (stage = 'queued'::text);
CREATE INDEX deliveries_redelivering ON public.deliveries USING btree (redelivery_id, endpoint) WHERE ((redelivery_id <> 0) AND (status = 'pending'::text));
CREATE INDEX deliveries_retrying ON public.deliveries USING btree (id, endpoint) WHERE ((status = 'pending'::text) AND ((spent > 0) OR (turn_at > round_started_at)));
CREATE INDEX deliveries_to_hand_over ON public.deliveries USING btree (priority, tenant, hand_over_at) WHERE (hand_over_at <> 0);
CREATE INDEX deliveries_to_hand_over_at ON public.deliveries USING btree (endpoint, hand_over_at) WHERE (hand_over_at <> 0);
CREATE INDEX deliveries_undelivered ON public.deliveries USING btree (status, id, endpoint, tenant, event, priority, round_started_at) WHERE (status <> 'delivered'::text);
CREATE INDEX endpoints_by_review ON public.endpoints USING btree (review_at) WHERE (review_at <> 0);
CREATE INDEX endpoints_by_team ON public.endpoints USING btree (team, name) WHERE (team <> ''::text);
CREATE INDEX endpoints_by_tenant ON public.endpoints USING btree (tenant, name);
CREATE INDEX endpoints_failing ON public.endpoints USING btree (failing_since) WHERE (failing_since <> 0);
CREATE UNIQUE INDEX events_by_key ON public.events USING btree (tenant, idempotency_key) WHERE (idempotency_key <> ''::text);
CREATE INDEX incidents_by_endpoint ON public.incidents USING btree (endpoint, id);
CREATE INDEX incidents_by_step ON public.incidents USING btree (step_at) WHERE (step_at <> 0);
CREATE INDEX incidents_by_storm ON public.incidents USING btree (storm_id, joined_at);
CREATE INDEX incidents_by_time ON public.incidents USING btree (opened_at);
CREATE INDEX incidents_by_trial ON public.incidents USING btree (trial_at) WHERE (trial_at <> 0);
CREATE INDEX incidents_of_customers ON public.incidents USING btree (storm_id, opened_at) WHERE (customer AND (resolved_at = 0) AND (quiet_since = 0));
CREATE UNIQUE INDEX incidents_open ON public.incidents USING btree (endpoint) WHERE (resolved_at = 0);
CREATE INDEX incidents_recovering ON public.incidents USING btree (quiet_since) WHERE ((storm_id <> 0) AND (resolved_at = 0) AND (quiet_since <> 0));
CREATE INDEX letters_by_endpoint ON public.letters USING btree (endpoint, id);
CREATE INDEX letters_by_tenant ON public.letters USING btree (tenant, id) WHERE (tenant <> ''::text);
CREATE INDEX letters_owed ON public.letters USING btree (due_at) WHERE (NOT done);
CREATE INDEX notices_owed ON public.notices USING btree (endpoint, incident_id, number) WHERE (NOT done);
CREATE INDEX redeliveries_running ON public.redeliveries USING btree (incident_id) WHERE (state = 'running'::text);
CREATE INDEX refs_by_id ON public.refs USING btree (id);
CREATE INDEX subscriptions_by_endpoint ON public.subscriptions USING btree (endpoint);
CREATE INDEX wakeups_by_time ON public.wakeups USING btree (due_at);
CREATE INDEX windows_by_endpoint ON public.windows USING btree (endpoint, until_at);
