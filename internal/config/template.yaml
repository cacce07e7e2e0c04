# hookgov's policy file. Only `endpoints` is needed. Every other value here is the default,
# and a section that sets some keys keeps the defaults of the rest.
# Check it with `hookgov config check`.

endpoints:
  - name: example                      # also the `service` label of its metrics
    url: http://127.0.0.1:9000/hooks   # loopback needs --allow-own-network 127.0.0.0/8
    secret_file: example.secret        # beside this file; or secret_env, or secret
    events: ["*"]                      # exact names, prefix.* or "*"
    # filter: has(payload.amount) && payload.amount > 100   # CEL, over event and payload
    # transform: slack                 # or discord, teams, or one from `transforms`
    # body: payload                    # overrides its profile's
    # svix_headers: true
    # description: Who owns it, and what it is for
    # tenant: acme                     # the customer whose events it gets
    # team: payments                   # who is alerted and paged for it
    # profile: customer                # its rules: default, customer, or one from `profiles`
    # contacts: [ops@acme.example]     # mailed when it fails, is disabled or recovers
    # previous_secret_env: OLD_SECRET  # signs too, during a rotation
    # overlap_until: 2030-01-02T15:04:05Z
    # headers:
    #   X-Team: payments
    #   X-Api-Key: {env: API_KEY}      # or {file: api.key}
    # basic_auth: {username: hookgov, password_env: PASSWORD}
    # oauth2: {token_url: "https://login.example.com/token", client_id: hookgov, client_secret_env: CLIENT_SECRET}
    # tls: {cert_file: client.pem, key_file: client.key, ca_file: ca.pem}
    # success_statuses: [302]          # these count as a 2xx does
    # verify_response: true            # a 2xx must be signed by the receiver
    # auto_redeliver: true             # send what failed once more, on recovery
    # workflow: on_failure             # overrides its profile's
    # max_in_flight: 20
    # rate_limit: 50                   # requests a second
    # attempts: {low: 3}               # overrides the priorities' budgets
    # max_tier: 1                      # alert in Slack, and page no one

# A customer's endpoint is retried for three days, pages no one, and is disabled after five.
tenant_defaults:
  profile: customer                    # for endpoints with a tenant that name none

# teams:                               # what a team leaves out comes from the global values
#   payments:
#     alert_channel: "#payments-alerts"
#     responders: [U012AB3CD]
#     runbook_url: https://wiki.example.com/payments/webhooks
#     pagerduty: {oncall_key_env: PAYMENTS_ONCALL, lead_key_env: PAYMENTS_LEAD}

# profiles:                            # each takes the five sections below, and these keys
#   partner:
#     extends: customer
#     notify_after: 15m                # of failing, before its contacts are mailed
#     disable_after: 2d
#     auto_redeliver: true
#     workflow: always
#     body: standard
#     svix_headers: true
#     user_agent: Example-Webhooks/2.0
#     signatures: [{scheme: stripe, header: Example-Signature}]   # in place of mutx and standard
#     id_header: Example-Delivery
#     event_header: Example-Event
#     headers: {X-Region: eu}

# transforms:                          # an endpoint or a profile chooses one, as a customer can in the portal
#   v1: {description: The 2024 format, body: '{"kind": event, "invoice_id": payload.id}'}

# branding:                            # of the web app, and so of the customers' portal
#   name: Example Corp
#   logo_file: logo.svg
#   color: "#2456d6"

# portal:
#   origins: ["https://app.example.com"]   # may frame it, and be a link's return_url
#   return_url: https://app.example.com/settings/webhooks

access:
  # groups:                            # of the sign-on provider; someone in none of them gets nothing
  #   sre: {role: operator}
  #   payments-oncall: {role: responder, teams: [payments]}
  #   support: {role: viewer, payloads: false}
  slack_users: []                      # if any are listed, only they may press Slack's buttons
  rate_limits:                         # for each token or session, in each process; 0 is none
    tenant_calls: 50                   # a second
    staff_calls: 1000
    tests: 30                          # a minute
    sign_ins: 60                       # a minute, from one address

# event_types:                         # the portal lists them, and its test sends the example
#   - name: invoice.paid
#     description: An invoice was paid in full.
#     example: {id: 7}
#     summary: '"Invoice " + string(payload.id) + " was paid."'   # CEL, for chat messages
#     team: payments                   # is paged if many customers begin to refuse it
#     expect_every: 15m                # ...or if none comes for this long
#     hidden: true                     # customers are not shown it
#     schema: {type: object, required: [id]}   # or schema_file; a payload that breaks it is refused

retry:
  schedule: [1s, 5s, 30s, 2m, 10m]     # the wait after each failure; the last repeats
  jitter: 0.25                         # each wait is up to this much longer or shorter
  all_failures: false                  # true also retries a 4xx but 410, a redirect or a bad certificate

# Passing a deadline raises an alert and cancels nothing. Attempts count the first.
priorities:
  critical: {deadline: 30s, attempts: 5}
  high: {deadline: 5m, attempts: 3}
  normal: {deadline: 1h, attempts: 2}
  low: {deadline: 24h, attempts: 1}

timeouts:
  connect: 5s                          # DNS, TCP and TLS
  first_byte: 10s                      # from when the request is written
  read: 25s                            # the rest of the response
  overall: 30s

circuit:
  failure_threshold: 5                 # failures in a row that open it
  recovery_timeout: 60s                # until it probes
  max_recovery_timeout: 0s             # if longer, each failed probe doubles that wait up to this
  half_open_requests: 3                # successful probes that close it
  max_hold: 72h                        # a delivery that failures hold behind it this long fails

escalation:
  tier2_after: 5m                      # on-call
  tier3_after: 15m                     # engineering
  resolve_after: 60s                   # of health, before an incident resolves itself
  reopen_within: 15m                   # trouble this soon after that reopens it
  postmortem_within: 48h               # of a critical breach
  alert_channel: "#alerts-webhooks"    # keep the quotes: # begins a comment
  infra_channel: "#infrastructure"
  incident_channel_prefix: incidents-webhook-
  responders: []                       # Slack member IDs or e-mail addresses to invite
  storm_threshold: 5                   # this many incidents within
  storm_window: 5m                     # this time are told as one
  digest_only: false                   # true is for customers' endpoints, which page no one
  digest_every: 24h                    # how often Slack hears of those
  storm_share: 0.3                     # this share of them failing together is our fault, and pages

# workflow: on_failure                 # only lasting trouble gets one, which is far faster than `always`
# body: envelope                       # or payload (the producer's JSON alone), standard or cloudevents
svix_headers: false                    # true also sends svix-id, svix-timestamp and svix-signature
retention: 30d                         # of the delivery log
# payload_retention: 7d                # a shorter one, for payloads and receivers' answers
audit_retention: 400d
keep_unsubscribed: 3d                  # how long an event that goes nowhere is kept for a backfill; or false
max_backlog: 2000000                   # pending deliveries; low priority is refused first

# Each tenant's own limits; 0 is none. What has no tenant has none.
tenant_limits:
  # max_backlog: 50000                 # pending deliveries; left out, 100000 for its own tokens
  # max_endpoints: 20                  # that the API will create; left out, 100 for its own tokens and portal
  rate_limit: 0                        # events accepted a second
  # max_priority: high                 # refuse its critical events
  # tenants:
  #   acme: {max_backlog: 500000, max_priority: critical}
