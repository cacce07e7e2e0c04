endpoints:
  - name: billing
    tenant: acme
    team: payments
    profile: partner
    contacts: [ops@acme.example]
    description: Invoices
    url: https://billing.example.com/hooks?key=in-query
    events: [order.paid, invoice.*]
    secret_env: TEST_SECRET
    previous_secret_file: some.secret
    overlap_until: 2030-01-02T15:04:05+02:00
    headers:
      x-team: 0123
      X-ENV: {env: TEST_SECRET}
      X-File: {file: some.secret}
    basic_auth: {username: hooks, password: hunter2}
    tls: {cert_file: cert.pem, key_file: key.pem, ca_file: cert.pem}
    verify_response: true
    success_statuses: [409, 302]
    auto_redeliver: true
    workflow: On_Failure
    filter: >
      payload.amount > 100
    body: Payload
    transform: v1
    svix_headers: true
    max_in_flight: 4
    rate_limit: 2.5
    attempts: {low: 3}
    max_tier: 1
  - name: crm
    url: https://crm.example.com/
    secret_env: TEST_SECRET
    oauth2: {token_url: "https://login.example.com/?key=in-query", client_id: us, client_secret_file: some.secret, scope: a b, audience: crm, resource: "urn:crm"}
retry: {schedule: [500ms, 1h30m], jitter: 0.1, all_failures: true}
priorities:
  critical: {deadline: 1s, attempts: 9}
  high: {deadline: 2s, attempts: 8}
  normal: {deadline: 3s, attempts: 7}
  low: {deadline: 4s, attempts: 6}
timeouts: {connect: 1s, first_byte: 2s, read: 3s, overall: 4s}
circuit: {failure_threshold: 7, recovery_timeout: 8s, half_open_requests: 9, max_hold: 10h, max_recovery_timeout: 11m}
escalation:
  tier2_after: 1m
  tier3_after: 2m
  resolve_after: 3m
  reopen_within: 4m
  postmortem_within: 5h
  alert_channel: "#hooks"
  infra_channel: C012AB3CD
  incident_channel_prefix: inc-
  responders: [U012AB3CD, oncall@example.com]
  storm_threshold: 6
  storm_window: 7m
  storm_share: 0.5
  digest_only: true
  digest_every: 8h
teams:
  payments:
    alert_channel: "#pay"
    responders: [U0PAYMENTS]
    runbook_url: https://wiki.example.com/pay
    pagerduty: {oncall_key_env: TEST_SECRET, lead_key_file: some.secret}
profiles:
  partner: {extends: customer, auto_redeliver: false, workflow: always, notify_after: 1h, disable_after: 2d, body: cloudevents, svix_headers: false}
tenant_defaults: {profile: customer}
workflow: on_failure
retention: 7d
payload_retention: 1d
keep_unsubscribed: true
audit_retention: 90d
access:
  groups:
    Payments On-Call: {role: Responder, teams: [payments], payloads: no}
  slack_users: [U0PAYMENTS]
  rate_limits: {tenant_calls: 5, staff_calls: 6, tests: 7, sign_ins: 8}
portal: {origins: ["https://App.Example.com/"], return_url: "https://app.example.com/webhooks"}
body: standard
svix_headers: true
transform: teams
signatures: [Standard, {scheme: stripe, header: Acme-Signature, until: 2030-01-02T15:04:05+02:00}]
user_agent: Acme/2
headers: {x-region: eu}
id_header: Acme-Delivery
event_header: Acme-Event
transforms:
  v1:
    description: The first
    body: |
      {"id": payload.id}
    events: {order.*: payload}
    content_type: Form
    method: put
    headers: {x-format: 1}
max_backlog: 50_000
tenant_limits:
  tenants:
    Acme-EU: {max_backlog: 0, max_priority: critical}
  max_backlog: 1000
  max_endpoints: 5
  max_priority: HIGH
  rate_limit: 0.5
branding: {name: Example Corp, logo_file: Logo.SVG, color: "#FF8800"}
event_types:
  - name: invoice.paid
    description: |
      An invoice
      was paid.
    summary: string(payload.total)
    example: {id: 7, total: 1.10, due: 2026-01-02, zip: 01234, note: "<a>", paid: True, lines: [~]}
    schema: {type: object, required: [id]}
  - {name: order.paid, example: '{ "id": 1 }', schema_file: order.json, hidden: true, team: payments, expect_every: 15m}
