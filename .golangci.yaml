version: "2"
run:
  build-tags: [integration, record]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, noctx, nolintlint, revive, rowserrcheck, unconvert]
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
            - "**/internal/breaker/**"
            - "**/internal/cli/**"
            - "**/internal/incident/**"
            - "**/internal/policy/**"
            - "**/internal/store/**"
          deny:
            - {pkg: go.temporal.io, desc: this package stays free of Temporal}
        one-embedder:
          files: ["!**/internal/embedded/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: only internal/embedded may compile the server}
  exclusions:
    generated: strict
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
