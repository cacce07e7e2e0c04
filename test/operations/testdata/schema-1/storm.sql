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
    redelivery_id bigint DEFAULT 0 NOT NULL
);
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
    spec bytea NOT NULL
);
CREATE TABLE public.events (
    id text NOT NULL COLLATE pg_catalog."C",
    last_delivery text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    trace_parent text NOT NULL,
    trace_state text NOT NULL,
    payload bytea NOT NULL
);
CREATE TABLE public.incidents (
    id bigint NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    storm_id bigint NOT NULL,
    opened_at bigint NOT NULL,
    resolved_at bigint NOT NULL,
    serious boolean NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.installation (
    id text NOT NULL,
    key_check bytea NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    file_revision bigint DEFAULT 0 NOT NULL,
    one integer NOT NULL,
    CONSTRAINT installation_one_check CHECK ((one = 1))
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
    latency_max_ms bigint NOT NULL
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
CREATE TABLE public.subscriptions (
    tenant text NOT NULL COLLATE pg_catalog."C",
    pattern text NOT NULL COLLATE pg_catalog."C",
    endpoint text NOT NULL COLLATE pg_catalog."C"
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
    revoked_at bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.wakeups (
    workflow text NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    due_at bigint NOT NULL
);
INSERT INTO public.attempts VALUES ('01a2bf26-272c-7ae5-9f6a-bc4429d99f4c', 1, 'acme.given', 1, 1, false, 1798503278397228, 251962, 'success', 200, '', '', false);
INSERT INTO public.attempts VALUES ('01a2bf26-272c-7ae5-ac31-6ae3faa2daa0', 1, 'acme.own', 1, 1, false, 1798503278394891, 706955, 'success', 200, '', '', false);
INSERT INTO public.attempts VALUES ('01a2bf26-28ca-793b-ba8e-d6350674ec5c', 1, 'shop0', 1, 1, false, 1798503278803278, 407985, 'client_error', 404, '', '', false);
INSERT INTO public.attempts VALUES ('01a2bf26-2936-799d-9b42-84ae1195f053', 1, 'shop1', 1, 1, false, 1798503278913443, 416842, 'client_error', 404, '', '', false);
INSERT INTO public.attempts VALUES ('01a2bf26-2997-76d4-9a9f-6b26febfee33', 1, 'shop2', 1, 1, false, 1798503279011386, 537138, 'client_error', 404, '', '', false);
INSERT INTO public.attempts VALUES ('01a2bf26-29ed-7a76-8567-730f59c52082', 1, 'shop3', 1, 1, false, 1798503279093274, 397014, 'client_error', 404, '', '', false);
INSERT INTO public.attempts VALUES ('01a2bf26-2a41-7e72-8aab-ae13597f4de2', 1, 'shop4', 1, 1, false, 1798503279177646, 330450, 'client_error', 404, '', '', false);
INSERT INTO public.attempts VALUES ('01a2bf26-2aab-7df3-9d98-91bd87780a51', 1, 'shop5', 1, 1, false, 1798503279285211, 318798, 'client_error', 404, '', '', false);
INSERT INTO public.attempts VALUES ('01a2bf26-2af9-7cd0-9dea-08d43972d1fc', 1, 'shop6', 1, 1, false, 1798503279358632, 276519, 'client_error', 404, '', '', false);
INSERT INTO public.audit VALUES ('01a2bf26-258e-7964-b01a-9ad17c63ca61', 1798503277966587, 'root (serve)', 'applied revision 1');
INSERT INTO public.audit VALUES ('01a2bf26-260c-7391-b313-fe3225dffd51', 1798503278092223, 'root', 'created the operator token admin');
INSERT INTO public.audit VALUES ('01a2bf26-2659-7210-8d88-8112e6dccb7d', 1798503278169129, 'admin', 'created the operator token acme-admin');
INSERT INTO public.audit VALUES ('01a2bf26-26a0-7645-ba11-86936354c303', 1798503278240392, 'admin', 'created endpoint acme.given');
INSERT INTO public.audit VALUES ('01a2bf26-26e8-7199-b9b5-642dc33ceb9c', 1798503278312100, 'acme-admin', 'created endpoint acme.own');
INSERT INTO public.audit VALUES ('01a2bf26-2799-746e-a43a-d38e28126ebd', 1798503278489277, 'admin', 'paused acme.given');
INSERT INTO public.audit VALUES ('01a2bf26-27e0-73a5-bedf-e85f70cba69c', 1798503278560228, 'admin', 'forced open the circuit of acme.given');
INSERT INTO public.audit VALUES ('01a2bf26-2830-7e39-bf82-1e3029f44b17', 1798503278640889, 'acme-admin', 'paused acme.own');
INSERT INTO public.audit VALUES ('01a2bf26-2882-71a5-9d05-43ffcf46c30a', 1798503278722103, 'acme-admin', 'forced open the circuit of acme.own');
INSERT INTO public.counters VALUES (8, 0, 1);
INSERT INTO public.deliveries VALUES ('01a2bf26-272c-7ae5-9f6a-bc4429d99f4c', '01a2bf26-272c-7ae5-9f6a-bc4429d99f4c', 'acme.given', 'acme', 'invoice.paid', 3, 1798503278380681, 1798506878380681, 1798503278380681, 1798503278380681, 'delivered', 'ended', 'met', '', 1, 1, 1, 1798503278397228, false, 0, true, 1798503278399519, 0, 0);
INSERT INTO public.deliveries VALUES ('01a2bf26-272c-7ae5-ac31-6ae3faa2daa0', '01a2bf26-272c-7ae5-9f6a-bc4429d99f4c', 'acme.own', 'acme', 'invoice.paid', 3, 1798503278380681, 1798506878380681, 1798503278380681, 1798503278380681, 'delivered', 'ended', 'met', '', 1, 1, 1, 1798503278394891, false, 0, true, 1798503278398189, 0, 0);
INSERT INTO public.deliveries VALUES ('01a2bf26-28ca-793b-ba8e-d6350674ec5c', '01a2bf26-28ca-793b-ba8e-d6350674ec5c', 'shop0', '', 'price.changed', 1, 1798503278794577, 1798503308794577, 1798503278794577, 1798503278794577, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798503278803278, false, 0, true, 1798503278804465, 1, 0);
INSERT INTO public.deliveries VALUES ('01a2bf26-2936-799d-9b42-84ae1195f053', '01a2bf26-2936-799d-9b42-84ae1195f053', 'shop1', '', 'price.changed', 1, 1798503278902601, 1798503308902601, 1798503278902601, 1798503278902601, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798503278913443, false, 0, true, 1798503278917048, 2, 0);
INSERT INTO public.deliveries VALUES ('01a2bf26-2997-76d4-9a9f-6b26febfee33', '01a2bf26-2997-76d4-9a9f-6b26febfee33', 'shop2', '', 'price.changed', 1, 1798503278999427, 1798503308999427, 1798503278999427, 1798503278999427, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798503279011386, false, 0, true, 1798503279013838, 3, 0);
INSERT INTO public.deliveries VALUES ('01a2bf26-29ed-7a76-8567-730f59c52082', '01a2bf26-29ed-7a76-8567-730f59c52082', 'shop3', '', 'price.changed', 1, 1798503279085654, 1798503309085654, 1798503279085654, 1798503279085654, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798503279093274, false, 0, true, 1798503279095251, 4, 0);
INSERT INTO public.deliveries VALUES ('01a2bf26-2a41-7e72-8aab-ae13597f4de2', '01a2bf26-2a41-7e72-8aab-ae13597f4de2', 'shop4', '', 'price.changed', 1, 1798503279169903, 1798503309169903, 1798503279169903, 1798503279169903, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798503279177646, false, 0, true, 1798503279180143, 6, 0);
INSERT INTO public.deliveries VALUES ('01a2bf26-2aab-7df3-9d98-91bd87780a51', '01a2bf26-2aab-7df3-9d98-91bd87780a51', 'shop5', '', 'price.changed', 1, 1798503279275872, 1798503309275872, 1798503279275872, 1798503279275872, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798503279285211, false, 0, true, 1798503279286160, 7, 0);
INSERT INTO public.deliveries VALUES ('01a2bf26-2af9-7cd0-9dea-08d43972d1fc', '01a2bf26-2af9-7cd0-9dea-08d43972d1fc', 'shop6', '', 'price.changed', 1, 1798503279353801, 1798503309353801, 1798503279353801, 1798503279353801, 'delivery_failed', 'ended', 'breached', 'client_error (HTTP 404), which is not retried', 1, 1, 1, 1798503279358632, false, 0, true, 1798503279359519, 8, 0);
INSERT INTO public.endpoints VALUES ('shop0', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798503278803278, 1, '\xdcd6f9165cca7283c90422f7406ca5138a9c0ab53baa09626b3d7ed5863d7885b5ca5b86e2ec3604dfa079c40a1b736d2702e156fe53c1ebf1a2a193a1f82617716a01d0e44900c5f86383c6f17c7c678738e18ef0a9714d39fa8aa40148140543282d3924f17954c4ac1b55400030c6b12179570ddfb3939c1b6a684bfdd6cc8bf3760e42671350ff262443869ef17ab646e61576e676ca13f7e48a7c08f833f181ba');
INSERT INTO public.endpoints VALUES ('shop1', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798503278913443, 2, '\xad8398427f63055ef8ebd3e9ceeb0e8af095f9a3347e42804ec1f6b1aced081c892daf7fa70aaa1460edbcabc79d3f7a742d29cb78ea900d5d4467718d440c9fc65b8db99a6d1cf997681a0ea8141a795ec98e1f48e105a385de50ff939d22aa632b45896774c3f2e5a8cb863c4867f442d2e491390536ec843a4fc6d684508e95e2b47262f896f762895d5c3d4324a056ce3186a868a2ba84a5649edae8e51738c648');
INSERT INTO public.endpoints VALUES ('shop2', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798503279011386, 3, '\xb8e6b707587ce817c7504e7efb5a7cbbfed1fea833c6ee5e16154304d5caae09db3a0b098a508a21a105f9af80c1ac9210d7fee433c18d30ea58369a7646166f1d0b0b2de95d826aaf44ec83aa0436c453e7b1a71bafb7ea312e5af23fe47d01667f48ba27f87fd3b42fdca6b37abec78ae8e01d35bf02f99b1d2092d64e18b2ec6a8d3ae674a93e07b087ae3d501bc0c8ce10e2961ee1dcc6b20073a79094d8f728d8');
INSERT INTO public.endpoints VALUES ('shop3', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798503279093274, 4, '\xaa0214fc98a54c25cd481787ab118825a3c3d0a3a89818f73d285fd91c88aa278945d4aab697eb5dc9218aaa45392af27ed5ce8ff5c0763ed4f3b19457d7908db8e4bd9c02ffdb6e19bd176c5104d4f14322c6f4c15caf3f7eb2fcc60078896b3b4dd4c79cdede3dbc1401bf7d648e114072038fe62712dacd0ac934776e758af8e6b9c59cbae0a1e8945aaf0484b7ba50fb131c73dfbfa68cbf0cd085cc4942f7c1cd');
INSERT INTO public.endpoints VALUES ('shop4', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798503279177646, 6, '\x0ca4872fb1814e0aed3b416fb9548290cb93bf2129a403739937a658f91aae9d56b804b50c5d4a421a78144bc85247f812266138e315c07a9c950ea718f9b992d20287c9b0e13896efb2e88c8e7fca7457fdc2bc16454ed9a0396221c306063c27b0e29bb1144dd7212f4dbd5ce634c6897900e0f1133e97759d26e043e0f72de02f8c5b85cdbdfc79c79f68b91b8a107a4864e3b1c8dfa0c08f381fea286586c723da');
INSERT INTO public.endpoints VALUES ('shop5', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798503279285211, 7, '\x67bbb30997b60b77ece85e46ad9ee69ba48af56616103b29ab51fa6002606e59f812570608de3fdebb1d215c619b522d887c51ef388f085df1c4d1f72de28877f7748b2a829310920d1ab648309d14f8c996f8378c4c6dd4727c93eb045c1b77199b27e63eb4d6204e3bc5145598fc7e79b8b44495a69529e02cee156fbb7f6a78e5d3015eb52d13be476dc021d607e601dc902d4e60ac5d88495f68057d885885b278');
INSERT INTO public.endpoints VALUES ('shop6', '', 'file', false, 20, '', 1, 0, 0, false, 0, 0, 0, 1798503279358632, 8, '\x710cb934899625a023bfc78176e79552d6c5f2890d5c42dc3624c5c6d43842aedea9c100c1c456efb9bbcc73c2241dfdb62dc7df5fa695746580b2b7488957a9da8c795140af8b4125c905c6ddf704676bf9ffa29f89bfaaa32c967663547d05e42986a7abe37637beecce98d044b1e734e456d09597d6820f418cbd182c4607783f793a38511dcfc0135483ba6998f1d621bb32bc5b03524c6384ce465d8c1bf1443d');
INSERT INTO public.endpoints VALUES ('acme.given', 'acme', 'api', false, 20, 'paused by admin: private', 0, 0, 0, true, 1, 1798503278597228, 1798503278399519, 0, 0, '\x67c4661954383a71f616b68653c2ff74ada8a7fb257d57556d87a65ed5953c1d23c5d173a03375812199c6de8ee2b8437802c01caa67411e6a853b9d6d0da69446797aa9eb0b149c8aa36dd65ef29b98e25b2668bfe230d784ec5f88d3466a33b28380018bad34a2c63dbf1970a098ffe0af26e3cc6fea1c4c498e6e58327b9f80d1f075ecad3e39d05b63d7e1fa6f9a29f98ddf5a990271e2d673dc85111837656b06ada9eabf979993fabb4b54c85d2eee46ed7878277e8b2a896d2a0133b0c56bfa5fc6723e8a9b58c45f0614acdeada6e528aecef6a430c336c3');
INSERT INTO public.endpoints VALUES ('acme.own', 'acme', 'api', false, 20, 'paused by acme-admin: private', 0, 0, 0, true, 1, 1798503278594891, 1798503278398189, 0, 0, '\xa8c3d74978549a4b2382e62dd2a2ef9dc3025ef0d1788f8f63b31df589a21cc905bb8a32f8c92c74ee517810a00543fb102971c16a8de2bb1e00c5a9b01bfc6705ebb9defa218139a16517d447bf62ddc451d9c728d3abf00a1720825e2831207ebf4fa1bd9fe78e0494ca37f3808851d26250ac826aab2b11d2b0fdadd0c727e46b9b609d022f80737a73895dfe475e7a695afe1473a8810e29372d4d7129b58c19005ef6805ca0c0a00ce70b21213ae5f5aae1af6b27eeba9871270b599fe92745d30e3a91311191f2ed2960d2cbe6b836500229a2e4838e2c');
INSERT INTO public.events VALUES ('01a2bf26-272c-7ae5-9f6a-bc4429d99f4c', '01a2bf26-272c-7ae5-ac31-6ae3faa2daa0', 'acme', '', '', '', '', '\x7b7d');
INSERT INTO public.events VALUES ('01a2bf26-28ca-793b-ba8e-d6350674ec5c', '01a2bf26-28ca-793b-ba8e-d6350674ec5c', '', '', '', '', '', '\x7b7d');
INSERT INTO public.events VALUES ('01a2bf26-2936-799d-9b42-84ae1195f053', '01a2bf26-2936-799d-9b42-84ae1195f053', '', '', '', '', '', '\x7b7d');
INSERT INTO public.events VALUES ('01a2bf26-2997-76d4-9a9f-6b26febfee33', '01a2bf26-2997-76d4-9a9f-6b26febfee33', '', '', '', '', '', '\x7b7d');
INSERT INTO public.events VALUES ('01a2bf26-29ed-7a76-8567-730f59c52082', '01a2bf26-29ed-7a76-8567-730f59c52082', '', '', '', '', '', '\x7b7d');
INSERT INTO public.events VALUES ('01a2bf26-2a41-7e72-8aab-ae13597f4de2', '01a2bf26-2a41-7e72-8aab-ae13597f4de2', '', '', '', '', '', '\x7b7d');
INSERT INTO public.events VALUES ('01a2bf26-2aab-7df3-9d98-91bd87780a51', '01a2bf26-2aab-7df3-9d98-91bd87780a51', '', '', '', '', '', '\x7b7d');
INSERT INTO public.events VALUES ('01a2bf26-2af9-7cd0-9dea-08d43972d1fc', '01a2bf26-2af9-7cd0-9dea-08d43972d1fc', '', '', '', '', '', '\x7b7d');
INSERT INTO public.incidents VALUES (1, 'shop0', 0, 1798503278804465, 0, true, '{"id":1,"endpoint":"shop0","cause":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried","hit":1,"critical":1,"failed":1,"opened_at":"2026-12-29T00:14:38.804465Z","failing_since":"2026-12-29T00:14:38.803278Z","last_trouble_at":"2026-12-29T00:14:38.804465Z","serious":true,"tier":1,"max_tier":3,"clock_start":"2026-12-29T00:14:38.804465Z","alert":{"channel":"#alerts-webhooks","ts":"68595bae-1-1"},"shown":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried{1 1 1} true 1 1798503298 truefalse 0 0"}');
INSERT INTO public.incidents VALUES (2, 'shop1', 0, 1798503278917048, 0, true, '{"id":2,"endpoint":"shop1","cause":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried","hit":1,"critical":1,"failed":1,"opened_at":"2026-12-29T00:14:38.917048Z","failing_since":"2026-12-29T00:14:38.913443Z","last_trouble_at":"2026-12-29T00:14:38.917048Z","serious":true,"tier":1,"max_tier":3,"clock_start":"2026-12-29T00:14:38.917048Z","alert":{"channel":"#alerts-webhooks","ts":"68595bae-2-1"},"shown":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried{1 1 1} true 1 1798503298 truefalse 0 0"}');
INSERT INTO public.incidents VALUES (3, 'shop2', 0, 1798503279013838, 0, true, '{"id":3,"endpoint":"shop2","cause":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried","hit":1,"critical":1,"failed":1,"opened_at":"2026-12-29T00:14:39.013838Z","failing_since":"2026-12-29T00:14:39.011386Z","last_trouble_at":"2026-12-29T00:14:39.013838Z","serious":true,"tier":1,"max_tier":3,"clock_start":"2026-12-29T00:14:39.013838Z","alert":{"channel":"#alerts-webhooks","ts":"68595bae-3-1"},"shown":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried{1 1 1} true 1 1798503299 truefalse 0 0"}');
INSERT INTO public.incidents VALUES (4, 'shop3', 0, 1798503279095251, 0, true, '{"id":4,"endpoint":"shop3","cause":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried","hit":1,"critical":1,"failed":1,"opened_at":"2026-12-29T00:14:39.095251Z","failing_since":"2026-12-29T00:14:39.093274Z","last_trouble_at":"2026-12-29T00:14:39.095251Z","serious":true,"tier":1,"max_tier":3,"clock_start":"2026-12-29T00:14:39.095251Z","alert":{"channel":"#alerts-webhooks","ts":"68595bae-4-1"},"shown":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried{1 1 1} true 1 1798503299 truefalse 0 0"}');
INSERT INTO public.incidents VALUES (5, 'storm:5', 0, 1798503279180143, 0, true, '{"id":5,"endpoint":"storm:5","cause":"many endpoints are in trouble at once","hit":3,"critical":3,"failed":3,"opened_at":"2026-12-29T00:14:39.180143Z","last_trouble_at":"2026-12-29T00:14:39.180143Z","serious":true,"tier":1,"max_tier":3,"clock_start":"2026-12-29T00:14:39.180143Z","alert":{"channel":"#alerts-webhooks","ts":"68595bae-5-1"},"shown":"many endpoints are in trouble at once{3 3 3} true 1 1798503299 truefalse 3 0","members":3,"listed":3}');
INSERT INTO public.incidents VALUES (6, 'shop4', 5, 1798503279180143, 0, true, '{"id":6,"endpoint":"shop4","storm":5,"cause":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried","hit":1,"critical":1,"failed":1,"opened_at":"2026-12-29T00:14:39.180143Z","failing_since":"2026-12-29T00:14:39.177646Z","last_trouble_at":"2026-12-29T00:14:39.180143Z","serious":true,"tier":1,"max_tier":3,"clock_start":"2026-12-29T00:14:39.180143Z"}');
INSERT INTO public.incidents VALUES (7, 'shop5', 5, 1798503279286160, 0, true, '{"id":7,"endpoint":"shop5","storm":5,"cause":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried","hit":1,"critical":1,"failed":1,"opened_at":"2026-12-29T00:14:39.28616Z","failing_since":"2026-12-29T00:14:39.285211Z","last_trouble_at":"2026-12-29T00:14:39.28616Z","serious":true,"tier":1,"max_tier":3,"clock_start":"2026-12-29T00:14:39.28616Z"}');
INSERT INTO public.incidents VALUES (8, 'shop6', 5, 1798503279359519, 0, true, '{"id":8,"endpoint":"shop6","storm":5,"cause":"a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried","hit":1,"critical":1,"failed":1,"opened_at":"2026-12-29T00:14:39.359519Z","failing_since":"2026-12-29T00:14:39.358632Z","last_trouble_at":"2026-12-29T00:14:39.359519Z","serious":true,"tier":1,"max_tier":3,"clock_start":"2026-12-29T00:14:39.359519Z"}');
INSERT INTO public.installation VALUES ('68595bae', '\xcee7795ccbbd80f1d64b19f97ffab95b8551d8345fc00157c667a423', 1, 1, 1);
INSERT INTO public.notices VALUES (1, 1, 'shop0', '{"kind":"post alert"}', 1798503278804465, 1798503278835564, true);
INSERT INTO public.notices VALUES (1, 2, 'shop0', '{"kind":"annotate dashboard"}', 1798503278804465, 1798503278834485, true);
INSERT INTO public.notices VALUES (1, 3, 'shop0', '{"kind":"reply in thread","text":"A critical delivery breached its SLA, so incident 1 (shop0) needs a post-mortem, due 2026-12-31 00:14:38 UTC.\nStart from: hookgov postmortem draft 1\nThen: hookgov postmortem submit 1 \u003clink\u003e"}', 1798503278872638, 1798503278904253, true);
INSERT INTO public.notices VALUES (2, 1, 'shop1', '{"kind":"post alert"}', 1798503278917048, 1798503278942131, true);
INSERT INTO public.notices VALUES (2, 2, 'shop1', '{"kind":"annotate dashboard"}', 1798503278917048, 1798503278939467, true);
INSERT INTO public.notices VALUES (2, 3, 'shop1', '{"kind":"reply in thread","text":"A critical delivery breached its SLA, so incident 2 (shop1) needs a post-mortem, due 2026-12-31 00:14:38 UTC.\nStart from: hookgov postmortem draft 2\nThen: hookgov postmortem submit 2 \u003clink\u003e"}', 1798503278972100, 1798503278998346, true);
INSERT INTO public.notices VALUES (3, 1, 'shop2', '{"kind":"post alert"}', 1798503279013838, 1798503279041896, true);
INSERT INTO public.notices VALUES (3, 2, 'shop2', '{"kind":"annotate dashboard"}', 1798503279013838, 1798503279036808, true);
INSERT INTO public.notices VALUES (3, 3, 'shop2', '{"kind":"reply in thread","text":"A critical delivery breached its SLA, so incident 3 (shop2) needs a post-mortem, due 2026-12-31 00:14:39 UTC.\nStart from: hookgov postmortem draft 3\nThen: hookgov postmortem submit 3 \u003clink\u003e"}', 1798503279063238, 1798503279082116, true);
INSERT INTO public.notices VALUES (4, 1, 'shop3', '{"kind":"post alert"}', 1798503279095251, 1798503279120941, true);
INSERT INTO public.notices VALUES (4, 2, 'shop3', '{"kind":"annotate dashboard"}', 1798503279095251, 1798503279118966, true);
INSERT INTO public.notices VALUES (4, 3, 'shop3', '{"kind":"reply in thread","text":"A critical delivery breached its SLA, so incident 4 (shop3) needs a post-mortem, due 2026-12-31 00:14:39 UTC.\nStart from: hookgov postmortem draft 4\nThen: hookgov postmortem submit 4 \u003clink\u003e"}', 1798503279179383, 1798503279230573, true);
INSERT INTO public.notices VALUES (5, 1, 'storm:5', '{"kind":"post alert"}', 1798503279180143, 1798503279242105, true);
INSERT INTO public.notices VALUES (5, 2, 'storm:5', '{"kind":"annotate dashboard"}', 1798503279180143, 1798503279241463, true);
INSERT INTO public.notices VALUES (5, 3, 'storm:5', '{"kind":"reply in thread","text":"In this storm (1 to 1): shop4"}', 1798503279283912, 1798503279289308, true);
INSERT INTO public.notices VALUES (5, 4, 'storm:5', '{"kind":"refresh alert"}', 1798503279329532, 1798503279342521, true);
INSERT INTO public.notices VALUES (5, 5, 'storm:5', '{"kind":"reply in thread","text":"In this storm (2 to 2): shop5"}', 1798503279329532, 1798503279341277, true);
INSERT INTO public.notices VALUES (5, 6, 'storm:5', '{"kind":"reply in thread","text":"A critical delivery breached its SLA, so incident 5 (storm:5) needs a post-mortem, due 2026-12-31 00:14:39 UTC.\nStart from: hookgov postmortem draft 5\nThen: hookgov postmortem submit 5 \u003clink\u003e"}', 1798503279336214, 1798503279377634, true);
INSERT INTO public.notices VALUES (5, 7, 'storm:5', '{"kind":"refresh alert"}', 1798503279369167, 1798503279377189, true);
INSERT INTO public.notices VALUES (5, 8, 'storm:5', '{"kind":"reply in thread","text":"In this storm (3 to 3): shop6"}', 1798503279419059, 1798503279423657, true);
INSERT INTO public.outcomes VALUES ('*', 1798503240000000, 1, 0, 0, 7, 0, 7, 0, 0, 0);
INSERT INTO public.outcomes VALUES ('*', 1798503240000000, 3, 0, 2, 0, 2, 0, 0, 35, 18);
INSERT INTO public.outcomes VALUES ('acme.given', 1798503240000000, 3, 0, 1, 0, 1, 0, 0, 18, 18);
INSERT INTO public.outcomes VALUES ('acme.own', 1798503240000000, 3, 0, 1, 0, 1, 0, 0, 17, 17);
INSERT INTO public.outcomes VALUES ('shop0', 1798503240000000, 1, 0, 0, 1, 0, 1, 0, 0, 0);
INSERT INTO public.outcomes VALUES ('shop1', 1798503240000000, 1, 0, 0, 1, 0, 1, 0, 0, 0);
INSERT INTO public.outcomes VALUES ('shop2', 1798503240000000, 1, 0, 0, 1, 0, 1, 0, 0, 0);
INSERT INTO public.outcomes VALUES ('shop3', 1798503240000000, 1, 0, 0, 1, 0, 1, 0, 0, 0);
INSERT INTO public.outcomes VALUES ('shop4', 1798503240000000, 1, 0, 0, 1, 0, 1, 0, 0, 0);
INSERT INTO public.outcomes VALUES ('shop5', 1798503240000000, 1, 0, 0, 1, 0, 1, 0, 0, 0);
INSERT INTO public.outcomes VALUES ('shop6', 1798503240000000, 1, 0, 0, 1, 0, 1, 0, 0, 0);
INSERT INTO public.postmortems VALUES (1, 'shop0', 1798503278804465, 1798676078804465, 1, '', '', 0);
INSERT INTO public.postmortems VALUES (2, 'shop1', 1798503278917048, 1798676078917048, 1, '', '', 0);
INSERT INTO public.postmortems VALUES (3, 'shop2', 1798503279013838, 1798676079013838, 1, '', '', 0);
INSERT INTO public.postmortems VALUES (4, 'shop3', 1798503279095251, 1798676079095251, 1, '', '', 0);
INSERT INTO public.postmortems VALUES (5, 'storm:5', 1798503279180143, 1798676079180143, 1, '', '', 0);
INSERT INTO public.revisions VALUES (1, 'root (serve)', 1798503277966587, 0, 0, 'escalation.tier2_after: 5m → 20s
escalation.tier3_after: 15m → 21s
escalation.resolve_after: 1m → 1s
retention: 30d → 3650d
endpoints.shop0: added (http://127.0.0.1:9000/shop)
endpoints.shop1: added (http://127.0.0.1:9000/shop)
endpoints.shop2: added (http://127.0.0.1:9000/shop)
endpoints.shop3: added (http://127.0.0.1:9000/shop)
endpoints.shop4: added (http://127.0.0.1:9000/shop)
endpoints.shop5: added (http://127.0.0.1:9000/shop)
endpoints.shop6: added (http://127.0.0.1:9000/shop)', '{"retry":{"schedule":[1000000000,5000000000,30000000000,120000000000,600000000000],"jitter":0.25},"priorities":{"critical":{"deadline":30000000000,"attempts":5},"high":{"deadline":300000000000,"attempts":3},"low":{"deadline":86400000000000,"attempts":1},"normal":{"deadline":3600000000000,"attempts":2}},"timeouts":{"connect":5000000000,"first_byte":10000000000,"read":25000000000,"overall":30000000000},"circuit":{"failure_threshold":5,"recovery_timeout":60000000000,"half_open_requests":3,"max_hold":259200000000000},"escalation":{"tier2_after":20000000000,"tier3_after":21000000000,"resolve_after":1000000000,"reopen_within":900000000000,"postmortem_within":172800000000000,"alert_channel":"#alerts-webhooks","infra_channel":"#infrastructure","incident_channel_prefix":"incidents-webhook-","storm_threshold":5,"storm_window":300000000000},"retention":315360000000000000,"max_backlog":2000000}', '\x761010a9e546ce89822dd89cabf0e219dd59465256d52d9d22b532c98222e9bae6494ae6e759b80056ccc6b4c8e7642bf3970c9b0a74e4d105ff168f724a5415d1b13f2708917a368a21d5ac749b5d7d76e4ca5f2b2f6d33459bbb89ff9c819ccc3c81a985d82c7153750842a02e1e38c91a014d1b3e64df47921f0193d5ff1fc0df795a05c0325d5841f67495ba1457c4b4507e2a5f0603cd3ad7ad3f0f7bf1d772f5daf1d3f9983374ed96c1fafd61ca5ae54322dc15148546b50e5aad6755033b90b3f449e39f04a4375a5d1c9e83406216b888acd14b620af1ac632884053253c1e300a7f1e2ceb3a9eea51fbc46fa13a83f02fbc57ad72d30065ab7477d324d30fa42851456263d797a76c4eda20dc65a350dc1d3067b40c5531765642bbad99b602e38b75481435ebffbad3d3e9cb04ffaab3918b6eca12c79f0cc534bd883e70a53fcdd1663a561b464d1156ee7c1d299fa3e45b11c439b6192506beccb8907ec2f9e17fa7b94371a258db9bc78c3ffcf0630cb3e8f2bb61cf210680351cb30ffa9c114252dddc0227da8a605ca044a4b62f39431d4241b8bb27e651b5cc7aae0ca8865847af8cd311d2b04919d4fe853513d9712d5b1416ae602d48b9d8b4c5ba078505d115cf68faf1fab4600de47d569aa62ed8b645d1d055051fb569564e67e7a68f1775cdfa8c4602d6d860c7be1acbe71a0967a0d0d04aef2adefcbc4b832e3b8a53a66654f940f2dd6d813869a9e70c3c19f9e5d0f4518f5e6aa2b7178d4b11baba77a9bd8e70da77c4ff62cd7e5a34ee5a409f45eaedc75288f08ecba8e1ac4dac5e9cfe4fb82d547c3621c948b5d5e4692620b20ebfead2e74d58cb41021bd9e3c7260b07f4a32739912d87657d82c880f4a9995d6a89f83a1da5705a87d03a6ac3ac95ebbb1572e37a30a8d1a4ffa99822eadeca2697ab60df474204ad4cd8f447c9a2767a13a6da76af34199df879f0d17849465dc9d7bcd7cddc3f7b31d12c99b15fca8b5dba1eaae237bc1bbcdd3a932588398731a491a482490cf399a540ab8051b6a62f704f20aa11b7ee0698be2036f2c905a2600c07ca7b27996e8e72330a07845b9c8b92c308ebe4367dc15b4a7df64a51ff98a189ed8353574d2a176c2933f733e7cc22f64427325ab0df210529533fb6b4acc6c307eb1537bb0dfec4ecc8da151a7e165fa3318a6ba7e388ebed6ca118e8648252ec7c03e806976388671cc7e261bde6b2c0c8c73cdd7c7d278989dd7b71f3e99137b898ab76ba630cecd0a2920618799b759b900eadf5b09f5e0630e9be7af7bae90f6aa3521742ab67f7f167fcb38b23f7a1dd8bd4dc13c0729ba3d6b3c3c410ee1afa2ae0265ee71665b0dbbee3c8b7930c8539408686ec8b59118e4468e64636f22d4145b9e06a964a7e92b686e6e8af9f9e86f6173f431931bb960bd2fcd731ce8b06e898a55c7fcc82896bee6d8b64b68ee325f0bce442061dd1bf57663f8ac3681be160ef50006df5e8a9c985b462cc798f2b5b3308f545058fb15be1a3fb2357b6d6b9c6ec90031e8df82c25acb47c118b3681602b8a0f3b3f87d9813b5d4fb7b70a3a1707a2f968f367f580060bca6a592416c0b3b88e01712345bfe802c9035c9d53cc1db7e5e029b89d0cec2438490f95072b713b36a4828d5fcbdcc22bd8d93376a491f05f5bdcf46131d14e978daf81ec5789d4886b01b1aa740f76feeb70cc65c3826b1927719885e3aa3dd11be28194db12794bde078750c23d54291d83ab87225b14a99da0db0cbce1052b6a4a5ff6926343c049ef40cb634da2aace70064fc54e7c5222a2e7a556a1cdcd2cd01ecdbc4a35e200ae02184d2dca72744c5371602c2a1b9f735c0a3995afb48b1702b19e5cfaa1634d488476334ec96c498f9e9e71e29b3cf27a555d61bd482fc4b5451a2f10d3dad455bf7a08e11640aed22b1e9eb3d825eed72b55a3f1b03fb12ab0e0d64b40750dfb8853c288237a47678fd8d4ea0997e73816379014aae0e5dab19e28692d17276eed44b880bbdbdf10f005b867cd9e316088e45633e3aadf5e2ab223bb755f5b2a5620c2f56e04bf930710fd3888b49fa9173471a3cd3cfbfd544fcf8aeb0b35f425f466f4111ca34ec2d60ce9a99090113f488c9cbd3a34604209db7b020062dfbc6d34433db7f41b57d38a8abfc2a32e21bf3b77889d92a14420e1afd2b02ec0e780aec5de12c09f185f76db7778b52938505fbd9edffaf75face16feb2b5ac13b42a002c2d3f8b588436e1b0fd03ec598dc6ad647dcb77c5bb3f820ed5925d9da18a2b1576a228d879079c5d82c9c8e7471c804a4d79bfa74596710b67cb10dd92ca1be0036b03e75c5d730ccf079f9a84d914ade90aa84c2bae0735aec2a47f0aa012cfaf815f460bf252e84114adf7b3384e7d5fa3976cabdc92f1ff0465be5e252ae410a939ff0619d2e07bd9c1b0e0f7b1ba0771a1f7930a6cf281706cf4ca0aeb0cb0b14b06745c19d3d8f86ecfc40a7eba4fa0171a5a43e705dd93a077e7b55314545b2903c51a725732f09811501301bcbd2698c2e7b36a036fb143ab7f60b47c967a2d087c759bcebfd95707d2aa3d92241458273bc6c636a071f5e9bfe03824bf0b3e53f121289d3118b002725bce39b5b1bec089621b3980183af18226');
INSERT INTO public.schema_versions VALUES (1, 0, true, '2026-12-29 00:14:41.931028');
INSERT INTO public.schema_versions VALUES (2, 1, true, '2026-12-29 00:14:41.935391');
INSERT INTO public.subscriptions VALUES ('acme', '*', 'acme.given');
INSERT INTO public.subscriptions VALUES ('acme', '*', 'acme.own');
INSERT INTO public.subscriptions VALUES ('', '*', 'shop0');
INSERT INTO public.subscriptions VALUES ('', '*', 'shop1');
INSERT INTO public.subscriptions VALUES ('', '*', 'shop2');
INSERT INTO public.subscriptions VALUES ('', '*', 'shop3');
INSERT INTO public.subscriptions VALUES ('', '*', 'shop4');
INSERT INTO public.subscriptions VALUES ('', '*', 'shop5');
INSERT INTO public.subscriptions VALUES ('', '*', 'shop6');
INSERT INTO public.timeline VALUES (1, 1, 1798503278804465, '', 'Opened at Tier 1: a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (1, 2, 1798503278837980, '', 'Printed the alert, since Slack is not set up.', '');
INSERT INTO public.timeline VALUES (1, 3, 1798503278872638, '', 'A critical delivery breached its SLA, so incident 1 (shop0) needs a post-mortem, due 2026-12-31 00:14:38 UTC.', '');
INSERT INTO public.timeline VALUES (2, 1, 1798503278917048, '', 'Opened at Tier 1: a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (2, 2, 1798503278944160, '', 'Printed the alert, since Slack is not set up.', '');
INSERT INTO public.timeline VALUES (2, 3, 1798503278972100, '', 'A critical delivery breached its SLA, so incident 2 (shop1) needs a post-mortem, due 2026-12-31 00:14:38 UTC.', '');
INSERT INTO public.timeline VALUES (3, 1, 1798503279013838, '', 'Opened at Tier 1: a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (3, 2, 1798503279044026, '', 'Printed the alert, since Slack is not set up.', '');
INSERT INTO public.timeline VALUES (3, 3, 1798503279063238, '', 'A critical delivery breached its SLA, so incident 3 (shop2) needs a post-mortem, due 2026-12-31 00:14:39 UTC.', '');
INSERT INTO public.timeline VALUES (4, 1, 1798503279095251, '', 'Opened at Tier 1: a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (4, 2, 1798503279122405, '', 'Printed the alert, since Slack is not set up.', '');
INSERT INTO public.timeline VALUES (4, 3, 1798503279179383, '', 'A critical delivery breached its SLA, so incident 4 (shop3) needs a post-mortem, due 2026-12-31 00:14:39 UTC.', '');
INSERT INTO public.timeline VALUES (5, 1, 1798503279180143, '', 'Opened at Tier 1: many endpoints are in trouble at once.', '');
INSERT INTO public.timeline VALUES (5, 2, 1798503279251028, '', 'Printed the alert, since Slack is not set up.', '');
INSERT INTO public.timeline VALUES (5, 3, 1798503279336214, '', 'A critical delivery breached its SLA, so incident 5 (storm:5) needs a post-mortem, due 2026-12-31 00:14:39 UTC.', '');
INSERT INTO public.timeline VALUES (6, 1, 1798503279180143, '', 'Opened at Tier 1: a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (6, 2, 1798503279180143, '', 'Grouped into storm 5.', '');
INSERT INTO public.timeline VALUES (7, 1, 1798503279286160, '', 'Opened at Tier 1: a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (7, 2, 1798503279286160, '', 'Grouped into storm 5.', '');
INSERT INTO public.timeline VALUES (8, 1, 1798503279359519, '', 'Opened at Tier 1: a critical delivery of price.changed failed: client_error (HTTP 404), which is not retried.', '');
INSERT INTO public.timeline VALUES (8, 2, 1798503279359519, '', 'Grouped into storm 5.', '');
INSERT INTO public.tokens VALUES ('admin', '3611b179ffb2b899bd274345d379a2c4716a5e50b428d34d038f969873496ed5', 'operator', '', 1798503278092223, 0);
INSERT INTO public.tokens VALUES ('acme-admin', '19db44f509ed7539e98e09e1ef17579613f6db930affb515c26aa42d970a3fe6', 'operator', 'acme', 1798503278169129, 0);
INSERT INTO public.wakeups VALUES ('escalation', 'storm:5', 1798503279359519, 1798503281359519);
SELECT pg_catalog.setval('public.schema_versions_id_seq', 2, true);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (delivery_id, request);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.channel_claims
    ADD CONSTRAINT channel_claims_pkey PRIMARY KEY (name);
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
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (incident_id, number);
ALTER TABLE ONLY public.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (endpoint, minute, priority, shard);
ALTER TABLE ONLY public.postmortems
    ADD CONSTRAINT postmortems_pkey PRIMARY KEY (incident_id);
ALTER TABLE ONLY public.redeliveries
    ADD CONSTRAINT redeliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (tenant, pattern, endpoint);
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
CREATE INDEX deliveries_breached ON public.deliveries USING btree (id, endpoint, tenant, event, priority, status) WHERE (sla = 'breached'::text);
CREATE INDEX deliveries_busy ON public.deliveries USING btree (endpoint) WHERE (stage = ANY (ARRAY['starting'::text, 'sending'::text]));
CREATE INDEX deliveries_by_endpoint ON public.deliveries USING btree (endpoint, id, priority, event, tenant);
CREATE INDEX deliveries_by_event ON public.deliveries USING btree (event, id, priority, tenant);
CREATE INDEX deliveries_by_incident ON public.deliveries USING btree (id, incident_id) WHERE (incident_id <> 0);
CREATE INDEX deliveries_by_priority ON public.deliveries USING btree (priority, id) WHERE (priority <> 3);
CREATE INDEX deliveries_by_tenant ON public.deliveries USING btree (tenant, id, priority) WHERE (tenant <> ''::text);
CREATE INDEX deliveries_on_the_clock ON public.deliveries USING btree (deadline_at) WHERE (sla = 'open'::text);
CREATE INDEX deliveries_overdue ON public.deliveries USING btree (endpoint) WHERE ((status = 'pending'::text) AND (sla = 'breached'::text));
CREATE INDEX deliveries_queued ON public.deliveries USING btree (priority, endpoint, turn_at, id) WHERE (stage = 'queued'::text);
CREATE INDEX deliveries_redelivering ON public.deliveries USING btree (redelivery_id, endpoint) WHERE ((redelivery_id <> 0) AND (status = 'pending'::text));
CREATE INDEX deliveries_undelivered ON public.deliveries USING btree (status, id, endpoint, tenant, event, priority, round_started_at) WHERE (status <> 'delivered'::text);
CREATE INDEX endpoints_by_tenant ON public.endpoints USING btree (tenant, name);
CREATE UNIQUE INDEX events_by_key ON public.events USING btree (tenant, idempotency_key) WHERE (idempotency_key <> ''::text);
CREATE INDEX incidents_by_endpoint ON public.incidents USING btree (endpoint, id);
CREATE INDEX incidents_by_storm ON public.incidents USING btree (storm_id, id);
CREATE INDEX incidents_by_time ON public.incidents USING btree (opened_at);
CREATE UNIQUE INDEX incidents_open ON public.incidents USING btree (endpoint) WHERE (resolved_at = 0);
CREATE INDEX notices_owed ON public.notices USING btree (endpoint, incident_id, number) WHERE (NOT done);
CREATE INDEX redeliveries_running ON public.redeliveries USING btree (incident_id) WHERE (state = 'running'::text);
CREATE INDEX subscriptions_by_endpoint ON public.subscriptions USING btree (endpoint);
CREATE INDEX wakeups_by_time ON public.wakeups USING btree (due_at);
