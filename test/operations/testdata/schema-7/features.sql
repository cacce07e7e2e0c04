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
INSERT INTO public.attempts VALUES ('01a2cf14-fdca-72d0-be9c-02653e75c268', 1, 'chat', 1, 1, false, 1798770589222827, 1381000, 'client_error', 404, '', 'Cannot POST /services/T0/B0/Xq7pathSecret0123456789z
', false);
INSERT INTO public.attempts VALUES ('01a2cf15-0231-7b78-b7da-bc8e0fc6fbc3', 1, 'reused', 1, 1, false, 1798770590310085, 2773732, 'client_error', 404, '', 'Cannot POST /reused
', false);
INSERT INTO public.attempts VALUES ('01a2cf15-0802-730e-9811-14f07802b3aa', 1, 'acme.crm', 1, 1, false, 1798770591803662, 7156830, 'success', 200, '', '', false);
INSERT INTO public.attempts VALUES ('01a2cf15-0802-730e-9811-14f07802b3aa', 2, 'acme.crm', 2, 1, false, 1798770592274205, 545824, 'success', 200, '', '', false);
INSERT INTO public.audit VALUES ('01a2cf14-f1ed-7f53-9094-ec1cc0c8ecf3', 1798770586093958, 'root (serve)', 'applied revision 1');
INSERT INTO public.audit VALUES ('01a2cf14-f5d6-7102-9455-c28aefe2c54e', 1798770587094063, 'root', 'applied revision 2');
INSERT INTO public.audit VALUES ('01a2cf14-f810-799d-9d2e-549eba6c96ee', 1798770587664601, 'root', 'rolled back to revision 1, as revision 3');
INSERT INTO public.audit VALUES ('01a2cf14-f9b4-7ec4-9347-77b271ccb1d8', 1798770588084923, 'root', 'applied revision 4');
INSERT INTO public.audit VALUES ('01a2cf14-fb2e-7d74-966b-67cf8d248de1', 1798770588462841, 'root', 'created endpoint acme.api');
INSERT INTO public.audit VALUES ('01a2cf14-fc7f-7a76-b768-26ad3be652f3', 1798770588799654, 'root', 'rotated the secret of acme.api');
INSERT INTO public.audit VALUES ('01a2cf15-0112-783d-9648-f57e153834c0', 1798770589970515, 'root', 'created endpoint reused');
INSERT INTO public.audit VALUES ('01a2cf15-0467-7ae5-a9a7-d6115c994dda', 1798770590823681, 'root', 'deleted endpoint reused');
INSERT INTO public.audit VALUES ('01a2cf15-0632-7ac8-8b45-7e4b142056a8', 1798770591282674, 'root', 'created endpoint reused');
INSERT INTO public.audit VALUES ('01a2cf15-0964-7716-82ba-923dbbd7f2c2', 1798770592100443, 'root', 'began redelivery 1, of 1 delivery');
INSERT INTO public.audit VALUES ('01a2cf15-0ca4-78c4-aa3c-b6d992eaae4f', 1798770592932548, 'root', 'paused acme.crm');
INSERT INTO public.audit VALUES ('01a2cf15-1028-7f58-a1b4-900abb36a6f8', 1798770593832959, 'root', 'canceled 1 delivery by the filter {"status":"pending","refs":{"email":"erased-person@example.com"},"until":"2027-01-01T02:29:53.821290561Z"}');
INSERT INTO public.audit VALUES ('01a2cf15-11a9-73be-805a-8fca95ae132c', 1798770594217234, 'root', 'erased the payloads and answers of the ref email=erased-person@example.com');
INSERT INTO public.changes VALUES ('chat', 1798770587094063, 2, 'root', 'endpoints.chat.url: http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z → http://127.0.0.1:9000/services/T0/B1/Xq7pathSecret0123456789z');
INSERT INTO public.changes VALUES ('chat', 1798770587664601, 3, 'root', 'endpoints.chat.url: http://127.0.0.1:9000/services/T0/B1/Xq7pathSecret0123456789z → http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z');
INSERT INTO public.changes VALUES ('', 1798770588084923, 4, 'root', 'max_backlog: 2000000 → 1234567');
INSERT INTO public.changes VALUES ('acme.api', 1798770588799654, 0, 'root', 'endpoints.acme.api.secret: ******** → ******** (changed)');
INSERT INTO public.changes VALUES ('reused', 1798770590823681, 0, 'root', 'endpoints.reused: removed (http://127.0.0.1:9000/reused)');
INSERT INTO public.clocks VALUES (1798707600000000, 1798770591169588, 0, 1, '');
INSERT INTO public.counters VALUES (2, 1, 1);
INSERT INTO public.deliveries VALUES ('01a2cf14-fdca-72d0-be9c-02653e75c268', '01a2cf14-fdca-72d0-be9c-02653e75c268', 'chat', '', 'chat.posted', 3, 1798770589130176, 1798774189130176, 1798770589130176, 1798770589130176, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798770589222827, false, 0, true, 1798770589238079, 1, 0, false, 0, '', 0);
INSERT INTO public.deliveries VALUES ('01a2cf15-0231-7b78-b7da-bc8e0fc6fbc3', '01a2cf15-0231-7b78-b7da-bc8e0fc6fbc3', 'reused', '', 'reused.sent', 3, 1798770590257717, 1798774190257717, 1798770590257717, 1798770590257717, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798770590310085, false, 0, true, 1798770590321775, 2, 0, false, 0, '', 0);
INSERT INTO public.deliveries VALUES ('01a2cf15-0802-730e-9811-14f07802b3aa', '01a2cf15-0802-730e-9811-14f07802b3aa', 'acme.crm', 'acme', 'order.paid', 3, 1798770591746191, 1798774191746191, 1798770592139283, 1798770592139283, 'delivered', 'ended', 'met', '', 2, 1, 2, 1798770592274205, false, 0, true, 1798770592281199, 0, 1, false, 0, 'erased-person@example.com', 1);
INSERT INTO public.deliveries VALUES ('01a2cf15-0e76-7968-b70c-4c46fcf5e6f5', '01a2cf15-0e76-7968-b70c-4c46fcf5e6f5', 'acme.crm', 'acme', 'order.paid', 3, 1798770593398588, 1798774193398588, 1798770593398588, 1798770593398588, 'canceled', 'ended', 'void', 'canceled by root', 1, 0, 0, 0, false, 0, false, 1798770593822833, 0, 0, false, 0, '', 0);
INSERT INTO public.deliveries VALUES ('01a2cf15-1309-7262-9af2-23a37826ac38', '01a2cf15-1309-7262-9af2-23a37826ac38', 'acme.crm', 'acme', 'order.paid', 3, 1798770594569149, 1798774194569149, 1798770594569149, 1798770594569149, 'pending', 'queued', 'open', '', 1, 0, 0, 0, false, 0, false, 0, 0, 0, false, 0, 'order-8', 1);
INSERT INTO public.deliveries VALUES ('01a2cf15-14d3-7358-95ff-83e3fbab2c26', '01a2cf15-14d3-7358-95ff-83e3fbab2c26', 'acme.crm', 'acme', 'order.paid', 3, 1798770595027209, 1798774195027209, 1798770595027209, 1798770595027209, 'pending', 'behind', 'open', '', 1, 0, 0, 0, false, 0, false, 0, 0, 0, false, 0, 'order-8', 2);
INSERT INTO public.deliveries VALUES ('01a2cf15-15e7-7262-b680-cd768612b7e7', '01a2cf15-15e7-7262-b680-cd768612b7e7', 'acme.crm', 'acme', 'order.paid', 3, 1798770595303149, 1798774195303149, 1798770595303149, 1798770595303149, 'pending', 'behind', 'open', '', 1, 0, 0, 0, false, 0, false, 0, 0, 0, false, 0, 'order-8', 3);
INSERT INTO public.deliveries VALUES ('01a2cf15-17b2-7147-b30c-4b97db37401b', '01a2cf15-17b2-7147-b30c-4b97db37401b', 'picky', '', 'picky.sent', 3, 1798770595762080, 1798774195762080, 1798770595762080, 1798770595762080, 'canceled', 'ended', 'void', 'its endpoint''s filter failed: the payload has no "amount" there; test for it first, with has()', 1, 0, 0, 0, false, 0, false, 1798770595762080, 0, 0, false, 0, '', 0);
INSERT INTO public.endpoints VALUES ('acme.crm', 'acme', 'file', false, 20, 'paused by root', 0, 0, 0, false, 0, 0, 1798770592281199, 0, 0, '\xb01fa69cae577b6103aee230ad4f9811aab73c4a052b4e77708f7c5c3347f194d43a490f5d7aea698435b8778b7f9c80664f46b8a25a4ade6b472720480ea22c1352789866ecde2a339b2983e41266c8e4410f07e780c5db9b33c2947f43463ae703cd9800dcc93cee42fd5c9e195ff6974e45078313c2888332c3002f2673467a8631f144affdcc93fb805e55725270d126ce99aed5af79fdf9f9d36384331862a344b71f5d527b8c42ab45913e51775d99efb60cda17e458b3cd', '', '', '', '{}', 0, '', '', 0, 0, '', 0, 0, false, 0, 0, 0, '', '', '', '');
INSERT INTO public.endpoints VALUES ('chat', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798770589222827, 1, '\xcf0dd6234b005bf2493735b7f63d05f81368aa0244f67d8ef94cd861c8b1cfc2237bd35f9ce7e423202b41c899eef209b23652b64414d14e8f51ce57853268d3c43406b1ef7913d1f7756847cfb4064d283b5ae7044300d670ba1ffef030303da85e70946d95b3d5357e84d3cb900f2dddd6805973651d886a4a3ebaefdd89041344b8eebb42caddcab63f3a8d31e7cf3709a502ff899f9a5f47f92981b1ef1622467b3e336fd6122e9bf7e214dd1dfd23a3bf017bbf705b012539f712dcb45052f673ca029564b56db4', '', '', '', '{}', 0, '', '', 1798770589238079, 0, '', 0, 0, false, 1798771489222827, 0, 0, '', '', '', '');
INSERT INTO public.endpoints VALUES ('ledger', '', 'file', false, 20, '', 0, 0, 0, false, 0, 0, 0, 0, 0, '\x05e216bb205cc47cea1a3c8ad500caf0cae41e69d9b793aadbc975e723e48d1a745b93fb27faad88191232eb1ad834e42724cd799f65f83e385777c79d0717fc7963dccfdaeb7460a5d59daf23c914f75e0b8222acdd801ce54b3079944d8bf6456a23f594f8aae787287450ca4e8e309c4b99aec8a6c2685490d241d98ec907e77a35122c5e5ed5204ed58c32f1f541a421acaac07c1cf8046d2a014747191fa435e39ea7c3d110bf59acffda7a00a5d336aab5e8efc14adb0349c88e6a99', '', '', '', '{}', 0, '', 'again', 0, 0, '', 0, 0, false, 0, 0, 0, '', '', '', '');
INSERT INTO public.endpoints VALUES ('picky', '', 'file', false, 20, '', 0, 0, 0, false, 0, 0, 0, 0, 0, '\x119d429a6ebab2536ee58c129a2455051696deffa9f1ed61ee9887ce5c42ebf60cd8cb4c2bbb08c367fe4dfe8fb795dd50a0e4cd287faa7c00c1268a678c849ddf9b3331b53879b421816af8a6527e36335fa31f381b3b3f5c9d6a0f2171cf3a84b8260634a93d2cd24b2c183b15806f37d96c7c0b9d3302ec3bfbe80db23d2531c54fcdad6bfecc52e3b5821f8f5ef362985763ca839fe28ecfafb797ceb3993a60b2dfe166348c713d45cf0ae58400126f5b2e4dd30009b165753d739dd2ee41b2a5e7743aec849bbef9e35c', '', '', '', '{}', 0, '', '', 0, 0, '', 0, 0, false, 0, 0, 0, '', '', 'payload.amount > 1', '');
INSERT INTO public.endpoints VALUES ('acme.api', 'acme', 'api', false, 20, '', 0, 0, 0, false, 0, 0, 0, 0, 0, '\x17c47849d3e56b743656b59b9a2f1934756dccb0b52d5222ad5bcc031e389bd49134a8255d2fd429b4d4e8456d375b220e271cf05ecc8302427685bbfdf481c18ed7c1bc02984252dc8fa6a6bf162342fdad227502ea2d6c6cc9d9e9c02d9636e905908de5e41081c31e952b4b496df7d6754b0a4ce046d3d751a59e99db550b08bebf17c39ec894df32ebdbf13def624f4cca33a21cb5f8522fe91840e48271395c09b3e5511be05e151a00ca24a294d3b0f604c0ebb667302911', '', '', '', '{}', 0, '', '', 0, 0, '', 0, 0, false, 0, 0, 0, '', '', '', '');
INSERT INTO public.endpoints VALUES ('reused', '', 'api', false, 20, '', 0, 0, 0, false, 1, 0, 0, 0, 0, '\x55297e37dbc8af75c1e985f7cd31321d7112ee3b452ca0bbb65433ba59251a9ab2b69abe14dbf584c0da8fc5651fc86934315e6627e2b2bdf60152e7385da9ca58fff8296c3298be20472601491c75737c4760797c6cb674655aab07d0beeeb6a4b919d4c8333b47767f1ab9bd3dee7a42140833ef6fcb1715047877883439f3d3c1643858211aad6bf6bb05615aefc9fa4f6cfe5a9963bf12b6e4d9f5f7661ced48215ba5f49ffcbdf1e52196', '', '', '', '{}', 0, '', '', 0, 1798770591282674, '', 0, 0, false, 0, 0, 0, '', '', '', '');
INSERT INTO public.events VALUES ('01a2cf14-fdca-72d0-be9c-02653e75c268', '01a2cf14-fdca-72d0-be9c-02653e75c268', '', '', '', '', '', '\x7b7d', 'chat.posted', '');
INSERT INTO public.events VALUES ('01a2cf15-0231-7b78-b7da-bc8e0fc6fbc3', '01a2cf15-0231-7b78-b7da-bc8e0fc6fbc3', '', '', '', '', '', '\x7b7d', 'reused.sent', '');
INSERT INTO public.events VALUES ('01a2cf15-0802-730e-9811-14f07802b3aa', '01a2cf15-0802-730e-9811-14f07802b3aa', 'acme', 'paid-erased-person@example.com', '', '', '', '\x', 'order.paid', 'erased-person@example.com');
INSERT INTO public.events VALUES ('01a2cf15-0e76-7968-b70c-4c46fcf5e6f5', '01a2cf15-0e76-7968-b70c-4c46fcf5e6f5', 'acme', '', '', '', '', '\x', 'order.paid', '');
INSERT INTO public.events VALUES ('01a2cf15-1309-7262-9af2-23a37826ac38', '01a2cf15-1309-7262-9af2-23a37826ac38', 'acme', '', '', '', '', '\x7b7d', 'order.paid', 'order-8');
INSERT INTO public.events VALUES ('01a2cf15-14d3-7358-95ff-83e3fbab2c26', '01a2cf15-14d3-7358-95ff-83e3fbab2c26', 'acme', '', '', '', '', '\x7b7d', 'order.paid', 'order-8');
INSERT INTO public.events VALUES ('01a2cf15-15e7-7262-b680-cd768612b7e7', '01a2cf15-15e7-7262-b680-cd768612b7e7', 'acme', '', '', '', '', '\x7b7d', 'order.paid', 'order-8');
INSERT INTO public.events VALUES ('01a2cf15-17b2-7147-b30c-4b97db37401b', '01a2cf15-17b2-7147-b30c-4b97db37401b', '', '', '', '', '', '\x7b7d', 'picky.sent', '');
INSERT INTO public.incidents VALUES (1, 'chat', 0, 1798770589238079, 0, true, '{"id":1,"endpoint":"chat","cause":"a normal delivery of chat.posted failed: client_error (HTTP 404), which is not retried","symptom":"HTTP 404","hit":1,"critical":0,"failed":1,"profile":"default","host":"127.0.0.1:9000","opened_at":"2027-01-01T02:29:49.238079Z","failing_since":"2027-01-01T02:29:49.222827Z","last_trouble_at":"2027-01-01T02:29:49.238079Z","then":{"url":"http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z"},"serious":true,"failing":true,"tier":1,"max_tier":3,"clock_start":"2027-01-01T02:29:49.238079Z","alert":{"channel":"#alerts-webhooks","ts":"7d6a0c7b-1-1"},"shown":"a normal delivery of chat.posted failed: client_error (HTTP 404), which is not retried{1 0 1} true 1 1798770889 truefalse 0 000960188-01ff-4c3d-8c18-cdac0ef774b6","run_id":"00960188-01ff-4c3d-8c18-cdac0ef774b6","published_tier":1}', 1, 0, 1, 3, 1798770589238079, 0, 1798770589238079, '', '127.0.0.1:9000', 'HTTP 404', 1798770889238079, 0, '', 'default', false);
INSERT INTO public.incidents VALUES (2, 'reused', 0, 1798770590321775, 1798770591282674, true, '{"id":2,"endpoint":"reused","cause":"a normal delivery of reused.sent failed: client_error (HTTP 404), which is not retried","symptom":"HTTP 404","hit":1,"critical":0,"failed":1,"profile":"default","host":"127.0.0.1:9000","opened_at":"2027-01-01T02:29:50.321775Z","resolved_at":"2027-01-01T02:29:51.282674Z","resolved_by":"deleting its endpoint","failing_since":"2027-01-01T02:29:50.310085Z","last_trouble_at":"2027-01-01T02:29:50.321775Z","then":{"url":"http://127.0.0.1:9000/reused"},"serious":true,"failing":true,"quiet_since":"2027-01-01T02:29:50.823681Z","tier":1,"max_tier":3,"clock_start":"2027-01-01T02:29:50.321775Z","alert":{"channel":"#alerts-webhooks","ts":"7d6a0c7b-2-1"},"shown":"a normal delivery of reused.sent failed: client_error (HTTP 404), which is not retried{1 0 1} false 1 -62135596800 falsefalse 0 0a1309e63-fd4c-4024-80c2-9dda6ab2a904","run_id":"a1309e63-fd4c-4024-80c2-9dda6ab2a904"}', 1, 0, 1, 3, 1798770590321775, 1798770590823681, 1798770590321775, '', '127.0.0.1:9000', 'HTTP 404', 0, 0, '', 'default', false);
INSERT INTO public.installation VALUES ('7d6a0c7b', 4, 4, 1, 1);
INSERT INTO public.notices VALUES (1, 1, 'chat', '{"kind":"post alert"}', 1798770589238079, 1798770589608981, true);
INSERT INTO public.notices VALUES (1, 2, 'chat', '{"kind":"annotate dashboard"}', 1798770589238079, 1798770589561879, true);
INSERT INTO public.notices VALUES (2, 1, 'reused', '{"kind":"post alert"}', 1798770590321775, 1798770590456297, true);
INSERT INTO public.notices VALUES (2, 2, 'reused', '{"kind":"annotate dashboard"}', 1798770590321775, 1798770590449526, true);
INSERT INTO public.notices VALUES (2, 3, 'reused', '{"kind":"refresh alert"}', 1798770590901759, 1798770590949099, true);
INSERT INTO public.notices VALUES (2, 4, 'reused', '{"kind":"reply in thread","text":"Resolved by deleting its endpoint after 1s. 1 delivery still stands failed. To send them again, press Redeliver or run: hookgov incident redeliver 2"}', 1798770591282674, 1798770591416972, true);
INSERT INTO public.notices VALUES (2, 5, 'reused', '{"kind":"annotate dashboard"}', 1798770591282674, 1798770591417112, true);
INSERT INTO public.notices VALUES (2, 6, 'reused', '{"kind":"refresh alert"}', 1798770591365925, 1798770591410772, true);
INSERT INTO public.outcomes VALUES ('*', 1798770540000000, 3, 0, 1, 2, 2, 2, 1, 607, 535, '');
INSERT INTO public.outcomes VALUES ('acme.crm', 1798770540000000, 3, 48389407, 1, 0, 2, 0, 1, 607, 535, 'acme');
INSERT INTO public.outcomes VALUES ('chat', 1798770540000000, 3, 0, 0, 1, 0, 1, 0, 0, 0, '');
INSERT INTO public.outcomes VALUES ('reused', 1798770540000000, 3, 0, 0, 1, 0, 1, 0, 0, 0, '');
INSERT INTO public.redeliveries VALUES (1, 'done', '{"status":"delivered","refs":{"email":"erased-person@example.com"}}', 0, '', false, 'root', 1798770592095731, 1, '01a2cf15-0802-730e-9811-14f07802b3aa', 1, 1, 0);
INSERT INTO public.refs VALUES ('email=erased-person@example.com', '01a2cf15-0802-730e-9811-14f07802b3aa');
INSERT INTO public.refs VALUES ('order=7', '01a2cf15-0802-730e-9811-14f07802b3aa');
INSERT INTO public.refs VALUES ('email=erased-person@example.com', '01a2cf15-0e76-7968-b70c-4c46fcf5e6f5');
INSERT INTO public.revisions VALUES (1, 'root (serve)', 1798770586093958, 0, 0, 'escalation.resolve_after: 1m → 1s
retention: 30d → 3650d
profiles.again: added
profiles.again.escalation.resolve_after: 1m → 1s
profiles.again.auto_redeliver: false → true
endpoints.acme.crm: added (http://127.0.0.1:9000/crm)
endpoints.chat: added (http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z)
endpoints.ledger: added (http://127.0.0.1:9000/ledger)
endpoints.picky: added (http://127.0.0.1:9000/picky)', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"retention":315360000000000000,"max_backlog":2000000,"profiles":{"again":{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":[{"deadline":0,"attempts":0},{"deadline":30000000000,"attempts":5},{"deadline":300000000000,"attempts":3},{"deadline":3600000000000,"attempts":2},{"deadline":86400000000000,"attempts":1}],"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"auto_redeliver":true,"notify_after":900000000000}}}', '\xd1282715f814370be31f2c3a860a2821d254b3f8db697de9f53f8e9235a85c2d80638aea1a4edf892b94b3ab0c839971d90a9b550e86eb4285f9e2a3f6dd88ab374bfd07d7f5bab863e61fc23cef8af1d07964a11349083eb30cd9bb767b803ae8d662e0e46c42d22728ebaa4a706ed648ce7ac3c257bca098ee8b852a386df84227a80a9859e912b4db727c23935cb59b80d57485513a880413c9f2e23d50a1516846f517eda19e68cce83421c8888c0d481abb59136d45d4ccf386071161b3f34b80f4899fc740e75d8130e59badf4e3e08573f4afdd963f11df54c5e61a6d24655da61753f5da8bf73a877371c59ffa971b7f4bad455c200ff5c1221ac49f6dc633fe58b2758968f401653e2d640f2d90d9bccc81420ce6663ccb9702492d66d6f0f9ab5894da8cfa2b1deaaa4e0d70f718910c374dc777837c4cc0f3f4887404b05bf55645ad8c1ef47814719b3c4d004361b44fd2cd681c5b5d33e99448723a8c46b1e80fb79ccb75c545fd22789c0ab77f0d40744da83836149d0415c87b5160f96077b47f0eab307dcece067adaf5f95c572bca598be521b28beb1d1889d4a158e7081a1557fd881c982c5e0b2b4bbdb3b74e14d5cb13e464354aaf884b439139826602a07f5be1793efc4eadcf899a7089cf07d78ffccbb81814dc7fe88584b1f2653216b357962f3558c4264e208b77caab739205816373757aedbacc66f601dc7eb2462e2c163da855f62612e8e875ac2840b7207277632ed43fcf599016094e4e186b8e5da549c437fa55d490458063e34d909c4c8e9c7d86bf977aff879d71168c7efc658183397c52f8ba913b87ab77cbe81220be376a86335288daab3b6214398f79e431ef7350565d27494a49fbba59e1361e17a7169ef8e303e2485653d86db3d6f6b794341ce57f1acd57d0d4dc88a7ca0d98861c1ae655bec9a20229b4e77c1ec3905b53dd13039eaf6a66298ef85998e1bd03ed6548bc7baa5709a5664042fbcdcef1bfb833b6070c59b1f8192a34168f2805b1d80fec082ca200c5abc0482bd55a5fece113a3e382cdf102c23ccbc3525cc999d280eac11768437b875e226906f0f3ee055b5b2d2a1330f6b216072ddd2ec29d0db12ac10139dc435235b9b459e46aacc6d00c1eea35421a78c7edb3bb34b193f59cf5a4cd8c9c0fa92d3c819cd714126affbd9772612059ddc455294366873d9e81562691f999b49f917777498eb3f52ba7513ae688cd0375e4993acc2ca9395f2001cfed915fe76c18f52ca509ace47b6d843ccedbfcccbdfed8083bc3bf22f91394afa0f47173ad7ab45c302c44ffc0eedc8309e3791f7260300a95c2cbabe9b8e4b79f23abd05df6350deb9194a92be1cf762d3dfb22579d6d590457c02f3b6eaf344738e30c5cbb7221de0b44affcb3d9a68caeb0dd4e3c0874a879bed1ca2010fab7a32d6bc5423fad29d5ed546fedf803f92ac58a2db5c14202128c088579046b21fb47c117d8da50f640ccae7c0f3153ab2f978a003a1fe8e8c7b2fa702231dbe23b8e2b556546d76e8f1c5d8738638bd88d36cb58912431392e2565d138dbad99f1847e81e949b60ace86d50c4ff96990ccf217467345aa3dcd742752f4fba7e74cb7ba810529327d5db5ec6a29eb8958664d3329131c3520100e8c7a0e2824e2f2ec9ee0f5c378ffe22379f563ab56ede66ed0fef926d90ae89b7d92d7d380df5ad8989f6a063d30ec277a02e0b26a774facef12dac4d99d73352f9020a35120d3131c5837d33b105f16624aafd2d3549848269821338a3a6064ba7f440b4c8bdd92877cbdf1fefa0cf6003a61a7554475b860bfa9d46d300d0edc2009f1288fa62488ff96f01a85f09bf3d7bcdacbf1329aef4abb5557fa2336da029679dfb820853f5f23e619854ce49cc3b1da3e4b286cdcad629e8d5dce43c20e50a27ab2bf8d70c4856afb5af0780123ba1eec27b3d589c39d937771474cf001235419bd72b76e954efc1bfb4bb0ab130a3738163cb27ec6f7eda0420fe4fc7451f6e3403500f21dc424c103b5e96e82931ff52f12dd7a513b5de3a6458e1b0421c0a4f696843bc4b900443fd8ce4a891201c51a3e4c86fc8a78aeef30652f27065a634f8375fa75aa25d327b9c1c12c081e863539cfe8952236e84e84985da437e4ea6b3bf1b898d79370f704601a803f9ad0cecb909f54a628dfedfefa5129ed680ad7498e16c89bb0c36d55b374a3cf1021cfbdfb51beeaa92c250dc052d1390e8ce29bf922a17e90c8ae6685a8bdfa26e6cc006813e403ef759963c8a3ab64befa1ed8d9e9d56f92ac16819abf40a4199b9029326623181865262e98bcc3f889e8b2c0a6ccb5412dc8f046c4a8c57de27da088cfb6360e33f0b98d74f066dd9cf3885b11a82223d26466bf90bd66ba018746b9f50009ce75a17694cae0ec4d1df803b165889b9c47922184958da20b4da39cdbaf2bfc2189b7c215243ae5ae678b90d6e55b91cbac21bb8d1e5a8ba7bda71c1850e2967147d3566a9f4dc2e2cb4b3717967103a9e76f42899b71c13ad27e96a0aaca0eabb77946f5d94608eef10264d0a81638dce44185c950ac971d0402c9a3b917f6d334248ab58aae208c2fe97800a5d1ed049fe78123a1298838f48268d7c5e2ffbaa982d941399ddb2e605556dcdedc576540ce397dbae3e055f2e200ce33c36778201c51d7177d7a022ea7fb13a659f827dd494b5e5a9c0c716a1a503a7a3d7a91060d029554664f62987b9231e26d383700e219da224ed097271f15c587be2dda345e482084d2722309e9cd2a8632e8757e5a432b6c2ff6cee4746b2158094df4ea32ad32c3b870adf2d2036214c7bc7a473723accd8094c21d668c289b9e1d0940ff604c8eb090534bd321212c01395c672b988f6971e64f8ccb0a27cd99c0c0ea2e79a933095e27361ce9e92c7addf3146e7462dbf54ffca3cfac89e709873e33a989e40eeddaf5692f5f3852955355c1b92806d2f0a30e96cca871f0d50d98e3066d254d2543bf0a2900b35c371c72f023b7595bb6b094a5a1de32d3c92f92ae2a0a21c8ec02cc3796861f2c6d1ee2c0ce8e727385f9b20c2e8b48c97794cd36581905be75857d250ae9ae5453c9f8611a292470a23bd747f1b1f5759bbaeda088323da79823491451bc6aed6dcc072ba770bcde1698de11f09ecc1eaedf3d8aa4202662bcc7e9de94bc7f5e399d1da6ba43ff16427c2cf04323d0970407e486d8989063c43c55514e8824ff3c04191bc75ce8c8d7fd9a5d25ec77fb43c39c28e84578e01bf3802467ba4bcbd4b7558822c1a801cd498b10d2f529d9c9e42f879b75e52605ff5b74277b58f2546801da69dca990d6a48cf39286253fb12f6ed9793ef91e3b4ffc2faa49a221c33de43d7fe84caeb155e595850c81fc1d7bcd9d30ff4a51f399bc712d21a2e97db178448836d264f0277b216cc94b7f618b8fc53d8309086946f1b0726ddd46cb27c9ef0632ec094402269f0abfba908c7b6f54df75cbfe64b6f5596bf2b57af38fbf71dae18ef60746025611a4edd2138ce676af97e88c882ea7523c4e264b067301dabcf4c1824ea88ff81011fe443095bca13a69951203e188e372695492017ee4580eed22c4b65651dac2bf21ecede37429b4a97a4299cf95066f35d98c7686a7115b58c66ef249cf8170b43cb7d633d04ed7a2fd12829053');
INSERT INTO public.revisions VALUES (2, 'root', 1798770587094063, 1, 0, 'endpoints.chat.url: http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z → http://127.0.0.1:9000/services/T0/B1/Xq7pathSecret0123456789z', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"retention":315360000000000000,"max_backlog":2000000,"profiles":{"again":{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":[{"deadline":0,"attempts":0},{"deadline":30000000000,"attempts":5},{"deadline":300000000000,"attempts":3},{"deadline":3600000000000,"attempts":2},{"deadline":86400000000000,"attempts":1}],"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"auto_redeliver":true,"notify_after":900000000000}}}', '\x2ad89140262767b9d1504982114623afd0e8f998878fb883d538d084553828d1f9345844be108f42160f6567deec465725c53eae4da137f5eeae26dbaedacc391d3cd27dac1e2af0e145dd1f823b8e5169342a37201619e380f9d6f26048c37f972e9aed91df92627536845d35b4be3c8750e46e941e0588948f65e71458029d9fedf338a5c8346c0468879279e2c0c19a0a7fa0b3ac048ad2d20c564dd1d61fe8a49accb167794f90075ebc55d75cbb37b898ac612f3e9addb0f997457b4b0b135f21f3aee967077721f88c49194194db9da8bf6af7bc9e10511583cb8770300b65b5ae5f541e79e32bdc9ff16d00d94429a6e1fdd812980815b76f44d0c3ebacb9dacc996fd9a20607156d9e3b8302a824214ecd9a688e8d0c70eb63ba13615b5902839d25307a084bfd210507f1894a15b225aa6dc0967bbbec6b8310e0873b429af6a58e1a43957a52783b3e5439ec18ed2adb96bd0464c3e43a5ff5d727fa5bcff3edf8268c3cb74ac141fdd365910b8c68c6c15488b03796a4f48299634359868a498ef83e5b0ccddc100f00bb860e09ce41f4647843d37b36fd40986fa97a3f3e15114be203e81f4a9d9cd884a8ecbdc7187a9b67cfa978c01fc2107617c9645150ed265f5fad397c65b5ffe83d26dd75fb8e27073c3ddecc0c7801ecd8708ed3863177e2bfbd1023f9417110e5ec58cf5505e860d5e478b5db9164ce09f518576596fd7247b48f782250af4fd31504eec1a60492d86a207ebc3a14a23ecf319113ee4c2634f1bdbe286c14f6dbe5f5d9d84a06ccddf03192a46b23081ccab4fbaed85864142f4124d432a666724cfd4493afffdc95df866113a738f04b5754ce91b564e02c89cf26c113c048ad758a5c753294fbb51e1e8d8cfa3be826850e8ba6ca0cc6865b13fb1e73982d23e3fc048b497bd15233e638d034dabed4ee1d03d43125015fc13b9d48074f795199db362f2f2d432a910f67f216a1522f1dd66358abd39bec3b174c63faf994b3d91a4a6e2527f9b053d7eb9585040368b045ae1d95bd547d7b2876c474e06fca7d0f20eb7981f9869f70f7e553cda9e0faa8251bf2300870c50e61318bb2b0738122a259210c1f82d38dac5d351c1e6f614b11570a853cff020736d2d2c2039d5d7d3ca54db980bc4852df6d91bf3998c616ea35092add35d4e4457230386e37afcc0514e10da276be7a132c49cd8f6b93dee7a32e8b8fae235ac0fcc37e068e6cf8a54812da8692bf9d75b97f549c41a6e6dcc56a1ef03098dfe63b37e14a28fceefd28e80a6e7dc2cbde4dbde77980f529f0aebb3107cdecce413f84973ec299fed86013a05cf480ef73fbd468ff88de94420f78934384a078926134681c9223535e4f784dae5edc4bd586904770e9746341b1ae97b0940472a338d40283b4676f6b4427c9ce7393d9ae17e2d8ee03ef053c412edfea31e76bb280858d8d898d08d2779913589dc4d507efc6d91c2c4177bcb8a66d733b5f5496becb084863d6a66c1d75abc286c1d7f43da56e314ef82b8ef66abf412a152729fe5d729fd5990bd6ca40bef5cc35d7385bd073417d1ba7bb274104f6f8836e233696b6a871d8b02d07d28fd5fa47df0053adce23ca84950610aeaa8d3fbda80171af70467564f4fbe7e9adf62949959d9032a66f45ffda823a9dea540b8fce5d3921c31216c56a172c303fe248e01715e29c78fc3802010fc4a0093e0d92d7530624ec13cdfc02833696deee5e1482303f4902bcbed7b56bff4f5af3ae0890f89d149f51f7d567f1e9819a70467c689eee49afe3d590a60052069abfb909c317cd19e466903b02dd6632eb28db022f53cc1745d4c2f3348cc247e7cb9cd9d913a612fce9066b10a3400b26470c0b18ac0ccd7c64cd64730424d5df6ebd0579f8ac53541d45d8b136e511a9379f6760fd5c1a276b3f24403f2a4991027d26521c50c58a761457dd4dcaaa24d35101fec279906c7d0813dae8ac90657e03dbadb32f85f0a9c79d59d88b87ae2910fc4ebde9b06f3c5e2a7719e359c3ac81f7e2954b8ac87d52d351926769d9625174d7a8e4d8945d6643d06a8ee1ce0c16ddc058b16c0bc6ec8510225f7e3d81276361653f0cf5e43e67dd171cf49a2aa5844c00bb5b4980e78ecfa06b3a90d672e69b94738d62a11b778d2a6d5b1ec28eb633606f4167b89d2c10c7f710798f1692defafd2dea7ec1ef6ed0cac7219c8687400b9e33fa6a9c496aeec1e61a5342103c6db7755d3f3d4692944c9a8b0267aeb95a426c83ac438fdfc88a775c9be4bb07cada44f205bcefd07d6ca90e072491a5c7c361481f8cb6d73f6923dcc67e41bdd505224172ab5c787f007f5a617a943b2807f71a6ea86a862b8dbd2262bcfa5caadc74aa88df9b831c1990aabf5ce564622f31b7a9977bb57eba7550f869761661ba8b5bce5ad28d148c39d07a4596da51da6b5c1659a2b32bcf97c3f203f418cd3ff39cce5625f2c73182169e3e94b38ce2e860c9a53524cc2789b855f1bfc7e58765c4e4d111783c71f985796ce583f91e0cc685b463d6afcd98fbda6b170025b9c785dfccdc6c561380f72ccd0152e55f3735b80d8a19cd2cbf770436c2fd42dc5ae2e75feefe02670d21b3737425de814be36a770b80818da0fdef2b532ddeaead273a4eafd2d6f1c53b2853cda3b71f23dc4ee68cbd6e68aa71afbf9e6127135d6ded27741598146c7d5e37e3ee1cbdd2d66812b6146be3fc51bfa618b0dd4dd6ba76a8e8e73fb60dfaeffaa72d707f69237116a0012e08a3de9eab94a8126aa503d8d66b37cf5519a9fc97fe03c56b9dcd0a9a3a6ada66052d724b5ae5062ee865c30151736f49d34c0c557836733a4246c35c98dfe42f11980790282b2f9e079b9ae6a4445c090f61be759bd9620af87c403b3416e1a765142340feb1881205eae750f58182e07b8d70793f5aff04d58c0d67eeaca7a2c71766d22337684e42652c686ae8936908041472c15a8fe7047e67be66f098dae7830e7c2d444a3fcbb2869d6678b2c88de3f1ff4f48d06a5e68e6a7053c3df958f350a8af00f3af8a33c507ddbf4df65f40c020c723bb0b111bae7e0a63af1b64fbe3eeb60101e744e87f1633a424496799cf247f06b1be0a8c4bd5075119a38a810097cd28b3c757552f4debb99e28cd7ab4f56783ab1627cd1283bc6a478c80771c307eb423aa2ed59ef3ad549affb4aae7a018d5241edc3b23e8d19b60be0408d7c8e548d526b168a81694c14073896d7b43b53dadbc7178d0758545348ceca2ee03dfa16e971950959122dba722d408ead45e487aa53d947d6988b4009c9d258ad83db143230659afe7209d7f44075fce9cc038ea2e4b2bec201b4feee469d26881264f3d40f994c89340956970c2e4642c281dc34edfc0b2f46bac980222a925e504d43f57cc153a457ef5ab5e53d1f49601449b926346ba46f433ff691d95b7e5ae1b7d25870668fd803b8d4ad92659c34d60921c1c58c714819eaffebfc0bd655b9f9e00cf9708c08fd7216268aeff73a9b243461f067e7269322218ea35f543a6a3ebcc6d3530f278aed32a113599ace2ea705eff1c85d6707721a9bdcc63f1358c1af20c9ec8d3233a169e6955520b83da5ce1106af42b8ea2d81b4fc275d617a82f86e29ce8f85a3bcbdaf16339d85b99d621d237e8a93d02d12befc3394e83379b38feac');
INSERT INTO public.revisions VALUES (3, 'root', 1798770587664601, 0, 1, 'endpoints.chat.url: http://127.0.0.1:9000/services/T0/B1/Xq7pathSecret0123456789z → http://127.0.0.1:9000/services/T0/B0/Xq7pathSecret0123456789z', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"retention":315360000000000000,"max_backlog":2000000,"profiles":{"again":{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":[{"deadline":0,"attempts":0},{"deadline":30000000000,"attempts":5},{"deadline":300000000000,"attempts":3},{"deadline":3600000000000,"attempts":2},{"deadline":86400000000000,"attempts":1}],"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"auto_redeliver":true,"notify_after":900000000000}}}', '\x03dc90575774a854e32986b2841f17ec95a94a713f8023705c82657f684a56c91163d5a0b3b3377d32ca409ee875463199fe58e2bf077115423805034646b99566601dc0f98047d5a5ec5f230064d64990e7b89efbf833b0a50a4295ade93f7b76c7a8bfcad552e4dc1b549aa54d9fa52fd1ca7b40fb4739b6326594c32f7bbf531864163785652a5d845908842a3e8eae3804317829699289021abe1a4d36f927d318e5a8e82729909914a9c07277e2b32d8ec6c135860cebcc46f404e17e37b965c0330e4dbb0cd90135c989620ae875c2f4d4c4559cfc209b769b5fc03c0570d4c52b4151c292deeaa66867f88077ae1221b1e3040299afd296919b9f3657177cf1e73dd91805b42d87a8c6e112d05d42e0beb1fd06f79cdda9420cfab8ff140cfcfd75ab509308e51cfb4b7df200118f0738a90d3eb2ddbdf9390c4fc1b90ec243af14260932053852f79d44d5e48a992a256d93754e21c2596a0383e1a66badf19f6163f9ce70d3bf9f9b3441bf474155549c354377ace4daa9019135d0d1c299f09653b0b96bc3cb78b1d6b970989a6a0d10836b53b5434d322ba0738ad5accb5405d42442cb85d1908ed956c0bd16f0885681f072f4646af44d2234fcdfaa111bed0f3c3cf67b32fe607461c4d8764d9fc387727c6160b0dcc19abe8b9a7099f68b79113f62441d1f01842c0c0add1699469a762f5900031cdf452b53804fa63bc6864683273ff10eb5f742c490d4adbf15744d68bfc2fc5eb6d513ba0283d5f5c76cabf05c893073751e9f4cb282b8cace9d1cac94e6b9cd00670a278a131c5684e97e2ddc402b00e62f3c1602de1d21a7d1478d18ac269f889bf7e1e3b79cf154637684210d26bba4b8391662a6ef3a4d15006c6da440502ec2eab5dc18501285a0eafac3a5f90308befa97af2096b238e67e532b9321e08180be3a1abcffdc0d36367b2d16368331c3d9f08310f66d59669342cec76acbac68e76be3427404692ca4806a5118e91b2cde2efc2f508c4a2708642a7b6166fe276d854e99f067d7784edf99c46212d548599421552aa2dfe6e09b811d48b3033f96074bcabc9340632a8bbde7d802460872dfc6f82b9b1b429d98bfa4419d5c6dddab3d79efd2ffc3e343cfcd301115930d7efb2f6bdca60cea3e05e07489ad8bf8c3173d1a2607e8fa9c621e530eab207b7cc3d5c77aa68ff5e9cbd5e770f5956ea3f114aab2a044e15aee7476f0b285510c9eab2a0521f37a1aec623287a7c17d6185156e3b1a683840649c3045b72cfdfdedf36a0947b98282211786a2307e3c56f4742caace07153e3130a443f767bd5928fa122f23645b580af2e2592d4510a7922cf387d3d78491cac93778a43006487625a325bb658edfdc72ece520ad02d6ba8783e651ad5a51a83635c1b2ea8869e3d3d26e165ac3a3ee44eae61b67ec6b1fa97adf530d966b88c48c62af931b8faec64e6693b05d843f7c7bd77504bb358f18223566886399f1b2791b319b8f294e98fe62129fb325b5d92c41532b3e368818c0288a80d957fd94028a778164c6ada13fb1987fc24d73c0f1802189edbb0d64bef2ddb574636116e84104a4f80407f260a8b4cd24f3ce66ca1df1bbc4c62ddba74ea4ae7e2770a9cbb3943ea7998cd2a771a3f748d99ae09bae14f4b1b12d793d9e8d8a592c095fe46e0634bfb7cbef5a176a6c235fbed79f202b36e9db625591a3f5b9e851d022333d36151413375747e0179c0cf5a0697f805271750fa343c755f14363c3c9d47c643e40743b87547b97595e3337b78b5d7953a81f68f68ab8b96d17568d08042e8ca6198d57cca25cb048b2a9780a9657d90c135e27af9e20049a8f2ccd581ee2bc283dd56ffff91f9541c2a08e82a5ef81b73514f364bc8f28bbff17de61a4827b150b525dea54cf3feffd08562557ef8f3125e5fc8abfbf67f82a0b90bd548d5eae59e810a9684132e19d519fc7eb4b1f1f3bbd8c72a804bd7a373e72f52d3a9b8697ba362e888ab14b2d19fbbd50381007132539a176bd60f0862554ae863650dd967d2b2eabbfe6b5830c254375400ac08e8d1a9debf4bb1f3e57ccaf85390075f464164e93595197f3122dbf5f37ffb71f702af9e10dbc0a68b933c47249f4fa38afea00fa8f737aff334f93705073a936b0a48fe6012d87dada1baab956642eae4f2aa2f5b8e4fee0ec43efe2df0c145e0ef48b5c2d144f374f307c68001ea4df129705e7a0c7022397be13a1db0dfe5385f61bfc16d77db0f9114bb9405ab53973d7603197f5660b2ef5becc0a3b97358ac596a329219cf68febf101a1af208be19d062850d990d466533ba7e6eb8cef7cab7faa86f8fb4747e69fc1b15f445e6ba9788ce29ba30de4d1613113504381d4f44d20dd4eda12e2ae84d6ec425d932fe04a1071ad583b2ac2e55ebbcdb44f0945e7586cffa5e834a8d06d45e5cd38f8a3cd2efe1aab84c9edcb8ff87667525fa227b3ce908dcae5a0c6b4b31e57050222d17507d4317dbb16bea90b8b2de02d6462292b0a0c02ceb2824df511100015ed2d0b1a0556f8c390a2e7c3b8e8d6a2c2b2cb7bf6e81d39e70b13321573ffcbf3fbf776a3346ca5fa55d02b5c385a90a05c83262f1f3b721684914471cb56268430a3efc3a5653a51b9195b855db550bad33cf5fb757d895cc0e02b8509a33ac6965ad32b11c064a1bc7fde25cf50becf89dab09dd99a90cf73811c76cb02ec3e199672717043b3424c9fb6ea65632252851c7fc8187a7337f6409b8551011b5eb2f360624086a7b9e738b9f3df210fe58a05395cec8fc67cdedee74ce387e91c9a5e6b4a61144006087c1d3ded81bdd135708a8a4d59b3098c227759e1f550d942244624ab1cfd3f708a35f3e4447bcd44a6e0f33bc6cd25c23ff5793f43ba4148b1c23e2d16a29e053d4568a576128fe4ed47164a2a092f6b8acd0553ba58451c6e8637f83a5f8deb104f442a3cf34c84ec65acdacb548909d9f414e37ce1b664397c1b97c752568c4e002718af7d36ef8929c89119b464586e8a1fb1610f9052c78ead2685021f56f2228366d43633162d57132e65df034379f90900d1abf03078d007f20a2c29f2bcdc6c62fa4b5bd9e7dc6d305e312fa456d9f58601cb277f8232390b07d582a849647a9b6b9539aa2abf1367fae9894fcafd5eb10913188ae25c3a16e24da607493d9b0a42330cbddc71dd3abb4b5fec9f6b89e372a166b390f5b7da40c5d7ab1a77c586daeb7cece75640a498a5fdf294a0227f900c3635f51513df73b727cb5bc140600bffe8cc320680a17417f62ad65d78ad82aa2e3dab557302ecb8b592e67ae30d904431e5fc692cfa74b9f74f57e5fdc3f3a33a6cead03b084120e04bd46b3a700af5152784327808eff61ca996e0ffa776f857b622c65b11c5e7b7668e6472a054da6990926ffaf6c004b1afe414303a2b1eaef66eec033b8bd3122b01d4f1b070d63ebd031c74cfdb1f9a27af07ef193c35925487ec93fffa6ed56a0bf10a1de64fa9070978f01ec0d215924585653896f4e04fb5071c21fedad02ccb95ce52eb8eb2803d64f636f4a54a7a5fdba1d1ad6efc985141de3fa8024834b16b864c9160e3a6462998dbfefd8e8d5fa8488737914c390d8419a4374c12e4ec60869d2a149bbc51feefea53e9f4ea145be49f80ed046a3a7328ed4ba6bbd828716e73f9a2');
INSERT INTO public.revisions VALUES (4, 'root', 1798770588084923, 3, 0, 'max_backlog: 2000000 → 1234567', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"retention":315360000000000000,"max_backlog":1234567,"profiles":{"again":{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":[{"deadline":0,"attempts":0},{"deadline":30000000000,"attempts":5},{"deadline":300000000000,"attempts":3},{"deadline":3600000000000,"attempts":2},{"deadline":86400000000000,"attempts":1}],"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":300000000000,"tier3_after":900000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000,"digest_every":86400000000000,"storm_share":0.3},"auto_redeliver":true,"notify_after":900000000000}}}', '\xc7282b04ad10731953c70bff2b79442433c8a68335a60f05943587fa793e7b35220bf6da495dab2eda0ae3ca3c88a08e17d2f4aca0a188edc6e6c8a82582048610c7d61d8eacff7e67bee03af5f84d3512ccebdde0a15f47d08bf0eb5d8deee9c5dc6eef14048656cc3f6bac39ea226688831c314b3bf23aaac4d0e454120094f4b51bc957165c2d9798a9b1062d94adc85f10b39ee70f1b6fae9437844f3447a24c5348d8a7c630d143a96010249595696a0ba886e066849fd7c1bd6e6b38cc084defa034bfa8e4baef8110e865ab1f6b9c4f31283e09b31611924b4333874a3cdb8379e9bd916191507d856fefea563abbf4beb358718e6160d198e40cb1321379d528552ab91e0c70adaf9930ed11566be5dae2114fe7a56a840a50f3d38a1d2ec06a0ccaa2e77994e7d9aa261e73a48c24ce91fa707233b3f118e0c50868a0533330a5220de15bc2342d31a8d6c953e2df8e75efed6222c4de3d8a152411db065b96ca6827e23d89ececbdd79e61cab54f19f1a8ba3802c60fe8d1e2c82216af2841d8cd6afa3229b018847c784379de5f79c40b60222e3debbcbf18d085cc851090bff849e5b136971936806d57ff5da934f44a82b23d156fe914882f4c4d3cf036653f5dd1f5b9edd2808a3d07b2192c43df9856831c975e22a30726f6fe1801be636b985926a68938f16e11948f1477cad020cf60d4ffe71714d9f8bf79c688ec194374ee97c7b146731760bcacee951f5d681d73a57ba18eddb736c132c78f0f3bbae3332ebee3be9c357953d80311d0a445450ed54a9c4afff2fc214a17484a0a812d24492218d1276e6eb8ef01afebbf60ffcb7075c08c9d4cf32b342f3942d787220f18c175b7c20bdbe51837076807beaf0b61e62e6152fbde9578aa3072bfaec6fe9bb63416aeaee7a90d3ae4b2c8c24f019c06bfaac09f47ceef5b298a863d7bc1340dddbdeb239a2e70e55204eee525c92c3aea3ced3e623038cdcac21dc1b5894440a8ce99254f74895274be43b0fd1fc7fec1b09d28c727700b5bf63e3e0e824e27e851c219a25f5ec3ba00e30de9ec9be14d8c126fdaf232c3fa2d54b3468f2b94f77ba4c7b77a300bec7d95233250c354c35c3ef02a9840a96db4051030a51e66bec6317dcbe5b2322dc5488ce56933302b1f478c7a3f5a9112944e33f0e2ed39cd3de59e9acb5af787c213cf72b76bf4f3e65ccc47610e2b6e942fae0a1b2628e899fd5c33212058e84b04e28c183b789a1c10e55f49e3415a17b693b23afe301a402d494730392f3b706836bf26f3bdc110f276ab992972dbe6531c4f5ef3c3e1a3935483ab7288d1e721f5319bca60892d533f72baa55368f4ecc78faea931698717e05beca749b86826322dad8b60fd48f27ca27f533642fd6000d034f7aaaa87bcccfb5bf15dc4770dbc7900868a4724a78814848ecd6e888cb76907fba8907739a516dbc9a0d260103f5cb847baf36a559905d80ab57d96394e264da983e538bf6b00b68571da55c8c1bf843fd2dbe75cf5dd32e163cacb8f6771a39cfa7919d9c581ab6ec043382d11a6440e0f4551a337947fba044bd9e8bd4e0c4fde84585f85a08656da647f3966b62f1dabd767aea819b98a8f947a87257bbe2fc53beca814846255547cba9dc517d72e7cd824507a3fede3f5d464e5eaa7df868dab42cecf02184c8758df36f42ea36e57afa9be896c68c562523927d34c7ebae29848e290dd42f65f689204c99f08c991d0c330855ea458b9b1e7585d591f8f1b62fe4458d49fe0b79e7f8c9fb8827717ec044e71cb0393f3afb712056c514a9e8e6609704dd7b19f0e7d3afc14d8cbfc583b026391ab92eb3f2570f94aa5dba5987e754af190ea0d3aa3b4a179cd80496fb75521526a80bf21bc0e7082fc58484d496a7bed2dafb6d504e85d16800e240722ca207d7f3f20c24f211c14fb6e85ef9a0c1781309e7ee149cac04ddb9b92c5f2a25193bad500e8de1975f1b35e45f63508cf7d8150ca947a9d9e2e0a619b5f41c13d7bb4f383f0cac3d0e112c1118620141c9404026e29ceac3724dd72898a05c1ce30e300ebfbc5ebf6a289fc3561676b0fd095682eafb6e98e9642396cd7081812ea1d3c4663874823f1ac10bf1e2d1c783b4ce14509c9c2cce1148b250d47446596f0419afa796d305b64c0308e53a735d445f8298b233e2464f7b73e4f7d48a62a1d292fa3aafd60f52271d6561531eed01802961e363170252235350d007fe2552831807dc2bd240c42ad2fec66f409290077124f9532c785a298d4d962ccbfed12961d4c616b793c10de56b7f91cc996c6aa96ce1fdf3a92fb3ca4efb4361d90323f3cde2c93973116bdacb89d113f31dd5d37cd1f90f50b85c204596a1d310d0b6322dc4ae816e7a5caa44334f28d7f3055742e95dd3479375e69d60c3e549947726e41fdc6d502c86ff2168942d5d5e640e00c9776fc3e0f40686659e83bd2d6a54453b5863bd337a65cf8f1a2048d76bb01ef6cd27c1915d6d82a1399ce1b9b56065ff14e3419a31573df8cfb28613a80cf3534d6bb520327657d06a2fa4cb493fa6b5a35a878fa32245c90dd7fbe19f1fdc201daac206ce86fd838adb99edc54c4efd3216f86855447bdf7d6357932956b451342b0b8e1c1b9d808114f7c4e338c6fb6ca50b8d6a92e67885a040b0206361dc7a95c8f351c9bb09b1229c6576063e1377f7260b8788f918c1d8e5b2aef06f550c6b0b0c6d961c49f66338c5ebebba534fd432add34c1d0c48bb09383fbdae31e9c36d89e6d646e9b7691fa0f15bcf543c7fabf8f7009c378e119f9225ee848e8551da3eb844a99bdeee30ea68e3a740ecbd646d60f09f4d592beeae324d76052fda4f6af482063680085756c8439fa2ebc6d5b6d39235ec482501870bb6f7979edffbd368f5193636f49761b6e1114f08bba958a29b5dc7c94326a6fc0f6a9dbcc4ce246e88734101f0afdbf097448d6008dd92390cfbb1f0aaf7eae4c92963bb5ac270aeb0848e3cabca10b0b8715612bf7b00183c317ebb9b14c074f11b7aae8459399f42607d79f06fdc6384b80d30753e6046c4f17abd4eb0ebff8a019975aa43555107656972d096540b508eb301697e821058d1ffbd3b1d6440291ebd44f4f3c9be66d5d45670fc4a429ef161d6f0181b2d0f64adf2fa5ca827aba54cb8238227422c160f32d3c810f1f6a5f4694a4a86354917bbe84cdb02ba9dd64e6ed55b899519c3a2b7db74f8edde31420eac0deb1e27243d35fcd91bd4e9c5c1b76bd419260381cc41ec256f2e7d20a1395d24b636ed5bc0113b484ea14d00c551974ed5aa22b94a23f0bed771cb381be8007c5206ec57a221af2c16f3cf60971e42eeefe21868da52f9ca985b070a0eeedb41213b18ec4810c38fec0136668e8e7127280cd7631feae2f49c61ea8fa682433909d5af47b4175516e19ec6f903df0c85343164481628bab956d1505cc4df53f55a0c41abca658e2fa334973d022edaa70c39aed05dd30fc7ae28b56cb2b36e1216d3838e7716203c0e4ad33d90051073af6dafade26925ebf06e78ab43cfd1963956df910394d887b032b87ed7653fae9027ce4839f019636af1f71d27674aa7c468f3370c5c4c64643c3a3de148d2c977a7fb8c4c3b63aa160f9848a104c3ce4a8cdffbddd1ff98518d6011ff91e7ae3d2ddcbe54b5de126');
INSERT INTO public.schema_versions VALUES (1, 0, true, '2027-01-02 04:29:59.88034');
INSERT INTO public.schema_versions VALUES (2, 1, true, '2027-01-02 04:29:59.884833');
INSERT INTO public.schema_versions VALUES (3, 2, true, '2027-01-02 04:29:59.939168');
INSERT INTO public.schema_versions VALUES (4, 3, true, '2027-01-02 04:29:59.953722');
INSERT INTO public.schema_versions VALUES (5, 4, true, '2027-01-02 04:29:59.955391');
INSERT INTO public.schema_versions VALUES (6, 5, true, '2027-01-02 04:29:59.970272');
INSERT INTO public.schema_versions VALUES (7, 6, true, '2027-01-02 04:29:59.976636');
INSERT INTO public.schema_versions VALUES (8, 7, true, '2027-01-02 04:29:59.984773');
INSERT INTO public.sealing VALUES ('\x7851b61949d2454dc3990dae6d78c7e7c3dd1523033cc1ee6121b073', NULL, NULL, 0, 1);
INSERT INTO public.subscriptions VALUES ('acme', 'api.*', 'acme.api');
INSERT INTO public.subscriptions VALUES ('acme', 'order.*', 'acme.crm');
INSERT INTO public.subscriptions VALUES ('', 'chat.*', 'chat');
INSERT INTO public.subscriptions VALUES ('', 'ledger.*', 'ledger');
INSERT INTO public.subscriptions VALUES ('', 'picky.*', 'picky');
INSERT INTO public.subscriptions VALUES ('', 'reused.*', 'reused');
INSERT INTO public.timeline VALUES (1, 1, 1798770589238079, '', 'Opened at Tier 1: a normal delivery of chat.posted failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (1, 2, 1798770589637216, '', 'Printed the alert, since Slack is not set up.', '');
INSERT INTO public.timeline VALUES (2, 1, 1798770590321775, '', 'Opened at Tier 1: a normal delivery of reused.sent failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (2, 2, 1798770590470249, '', 'Printed the alert, since Slack is not set up.', '');
INSERT INTO public.timeline VALUES (2, 3, 1798770590823681, 'root', 'Has deleted endpoint reused.', '');
INSERT INTO public.timeline VALUES (2, 4, 1798770591282674, '', 'Resolved by deleting its endpoint. 1 delivery still stands failed.', '');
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
