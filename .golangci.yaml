version: "2"
run:
  build-tags: [integration, record]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, misspell, noctx, nolintlint, revive, rowserrcheck, unconvert]
  settings:
    depguard:
      rules:
        standard-library-only:
          files: ["**/signature/*.go", "**/internal/webhook/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        free-of-temporal:
          files:
            - "**/api/**"
            - "**/escalation/**"
            - "**/internal/{dispatch,relay,store}/**"
            - "**/internal/cli/**"
            - "**/internal/engine/**"
          deny:
            - {pkg: go.temporal.io, desc: this package stays free of Temporal}
        pure-rules:
          files:
            - "**/escalation/tiers/*.go"
            - "**/internal/{audit,breaker,delivery,incident,policy,signing,tenancy}/*.go"
            - "!$test"
          list-mode: strict
          allow:
            - $gostd
            - github.com/hookgov/hookgov/escalation/tiers
            - github.com/hookgov/hookgov/internal/audit
            - github.com/hookgov/hookgov/internal/breaker
            - github.com/hookgov/hookgov/internal/incident
            - github.com/hookgov/hookgov/internal/notify
            - github.com/hookgov/hookgov/internal/policy
            - github.com/hookgov/hookgov/internal/signing
            - github.com/hookgov/hookgov/internal/tenancy
            - github.com/hookgov/hookgov/internal/webhook
            - github.com/hookgov/hookgov/internal/weburl
          deny:
            - {pkg: database/sql, desc: rules are given their facts}
            - {pkg: math/rand, desc: rules are given their randomness}
        the-store-only-stores:
          files: ["**/internal/store/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/google/uuid
            - github.com/hashicorp/golang-lru/v2
            - github.com/jackc/pgx/v5
            - github.com/klauspost/compress/zstd
            - github.com/pressly/goose/v3
            - golang.org/x/sync/errgroup
            - modernc.org/sqlite
            - github.com/hookgov/hookgov/internal/periodic
            - github.com/hookgov/hookgov/internal/sqlitefile
            # For the types of its rows. forbidigo keeps it from their rules.
            - github.com/hookgov/hookgov/internal/audit
            - github.com/hookgov/hookgov/internal/delivery
            - github.com/hookgov/hookgov/internal/incident
            - github.com/hookgov/hookgov/internal/webhook
        only-the-engine-has-the-store:
          files: ["!**/internal/engine/*.go", "!**/internal/service/{backup,datadir,migrate_store}.go", "!$test"]
          deny:
            - {pkg: github.com/hookgov/hookgov/internal/store, desc: ask the engine}
        the-engine-sequences:
          files: ["**/internal/engine/*.go", "!$test"]
          deny:
            - {pkg: database/sql, desc: SQL goes in the store}
            - {pkg: github.com/jackc/pgx, desc: SQL goes in the store}
            - {pkg: net/http, desc: nothing in a transaction waits for the network}
            - {pkg: github.com/hookgov/hookgov/internal/dispatch, desc: imports run downwards}
            - {pkg: github.com/hookgov/hookgov/internal/relay, desc: imports run downwards}
        pages-go-through-the-api:
          files: ["**/internal/web/*.go", "!$test"]
          deny:
            - {pkg: github.com/hookgov/hookgov/internal/engine, desc: call the API}
        vendors-are-wired-once:
          files: ["!**/internal/service/integrations.go", "!$test"]
          deny:
            - {pkg: github.com/hookgov/hookgov/escalation/slack, desc: go through notify.Integration}
            - {pkg: github.com/hookgov/hookgov/escalation/pagerduty, desc: go through notify.Integration}
            - {pkg: github.com/hookgov/hookgov/escalation/grafana, desc: go through notify.Integration}
            - {pkg: github.com/hookgov/hookgov/escalation/alertmanager, desc: go through notify.Integration}
            - {pkg: github.com/hookgov/hookgov/escalation/smtp, desc: go through notify.Integration}
        vendors-know-only-notify:
          files: ["**/escalation/*/*.go", "!$test"]
          deny:
            - {pkg: github.com/hookgov/hookgov/internal/incident, desc: a notifier sees only a notify.Notification}
            - {pkg: github.com/hookgov/hookgov/internal/engine, desc: a notifier gets what it needs from notify.Host}
        one-embedder:
          files: ["!**/internal/embedded/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: only internal/embedded may compile the server}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^policy\.(Policy|Document)\.(Common|Inherited|Retry|Priorities|Timeouts|Circuit|Escalation|Workflow|Body|SvixHeaders|Transform|Contract|Signatures)$
          msg: ask Policy.For(endpoint)
        - pattern: ^(webhook\.(Reject|Rejected|Rejection|StaffMend|Blame)|delivery\.(Verdict|Lesson|Editor|Told|Cancel|New\w*)|incident\.(Trouble|Group|New\w*))$
          msg: the store refuses nothing and decides nothing
        - pattern: ^(delivery\.Endpoint|incident\.Incident|store\.LockedIncident)\.Rules$
          msg: the store knows no policy
        - pattern: ^store\.Tx\.SaveEnd$
          msg: a delivery ends only in engine/end.go, which says who is told
        - pattern: ^store\.Tx\.SaveRound$
          msg: a delivery is sent again only in engine/resend.go
        - pattern: ^store\.Tx\.ReadText$
          msg: SQL goes in the store
  exclusions:
    generated: strict
    rules:
      - {linters: [forbidigo], path: "_test\\.go"}
      - {linters: [forbidigo], path: "internal/(config|policy)/", text: "ask Policy"}
      - {linters: [forbidigo], path-except: "internal/store/", text: "the store (refuses|knows)"}
      - {linters: [forbidigo], path: "internal/engine/end\\.go", text: "ends only in"}
      - {linters: [forbidigo], path: "internal/engine/resend\\.go", text: "sent again only in"}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
