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
            - "**/internal/attempt/**"
            - "**/internal/cli/**"
            - "**/internal/engine/**"
          deny:
            - {pkg: go.temporal.io, desc: this package stays free of Temporal}
        pure-rules:
          files:
            - "**/escalation/tiers/*.go"
            - "**/internal/{breaker,delivery,incident,policy,tenancy}/*.go"
            - "!$test"
          list-mode: strict
          allow:
            - $gostd
            - github.com/hookgov/hookgov/escalation/tiers
            - github.com/hookgov/hookgov/internal/breaker
            - github.com/hookgov/hookgov/internal/incident
            - github.com/hookgov/hookgov/internal/notify
            - github.com/hookgov/hookgov/internal/policy
            - github.com/hookgov/hookgov/internal/tenancy
            - github.com/hookgov/hookgov/internal/webhook
            - github.com/hookgov/hookgov/internal/weburl
          deny:
            - {pkg: database/sql, desc: rules are given their facts}
            - {pkg: math/rand, desc: rules are given their randomness}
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
        - pattern: ^policy\.(Policy|Document)\.(Common|Inherited|Retry|Priorities|Timeouts|Circuit|Escalation|Workflow|Body|SvixHeaders)$
          msg: ask Policy.For(endpoint)
  exclusions:
    generated: strict
    rules:
      - {linters: [forbidigo], path: "internal/(config|policy)/|_test\\.go"}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
