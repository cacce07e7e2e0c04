# Without cgo, every target shares one build cache and the binary runs anywhere.
export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
HOOKGOV ?= bin/hookgov
POLICY  ?= deployments/hookgov.yaml
# The secret of the local endpoint in deployments/hookgov.yaml. It is public, so no real server may be given it.
ifeq ($(HOOKGOV_SERVER)$(HOOKGOV_TOKEN),)
export HOOKGOV_SECRET ?= local-development-secret
endif

TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)
# Its cache holds files' paths, so one that two checkouts share gives false findings.
export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache

.PHONY: help build run demo test test-on-failure test-unbatched test-integration test-race fuzz lint generate check-generated \
	deploy deploy-rollback simulate diagnose chaos bench soak soak-postgres dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-18s %s\n", $$1, $$2}' Makefile

build: ## Build bin/hookgov
	@test -x bin/hookgov || echo "The first build compiles a Temporal server, and takes several minutes."
	go build -o bin/hookgov ./cmd/hookgov

run: build ## Serve deployments/hookgov.yaml, with receivers on loopback allowed
	bin/hookgov serve --config $(POLICY) --allow-own-network 127.0.0.0/8

demo: build ## Tell the whole story in two minutes, on the real service
	@go build -o bin/demo ./examples/demo
	@bin/demo bin/hookgov

# The outside tests mostly wait, so more run at once than there are cores, and they go first. Hundreds of
# short-lived processes spend less on collecting garbage with GOGC raised. make lint runs vet.
GOTEST := GOGC=400 HOOKGOV_TEST_BINARY=$(or $(HOOKGOV_TEST_BINARY),$(CURDIR)/bin/hookgov) go test -vet=off -timeout 20m -p 3 -parallel 4
test: build ## Run the tests that need only Go
	$(GOTEST) ./test/... ./...

test-on-failure: build ## Run the outside tests again, with workflow: on_failure
	HOOKGOV_TEST_DIRECT=1 $(GOTEST) ./test/...

# Backups and upgrades take retries, incidents and redeliveries through a restart, on files that batching wrote.
test-unbatched: build ## Run a short pass with --no-batching
	HOOKGOV_TEST_NO_BATCHING=1 $(GOTEST) ./test/operations

# Only the tests in files with the build tag: make test has run the others.
INTEGRATION = $(shell grep -rl --include '*_test.go' '^//go:build integration' .)
test-integration: build ## Run the tests that need PostgreSQL, Prometheus, Chromium and other tools
	go test -tags integration -p 1 -timeout 30m $(sort $(dir $(INTEGRATION))) \
		-run "^($$(sed -n 's/^func \(Test[A-Za-z0-9_]*\)(t .*/\1/p' $(INTEGRATION) | paste -sd '|' -))$$"

# A package counts as concurrent if it or its tests start a goroutine, or use a channel, a lock or an atomic.
# The outside tests are left out, since the detector cannot see into the binary that they run.
folders     = $(sort $(dir $(shell grep -rlE --exclude-dir test --exclude-dir '.?*' $(1) .)))
CONCURRENT  = $(call folders,--include '*.go' '^[[:space:]]*go [[:alpha:]]|chan |["/]sync["/]')
TESTED      = $(call folders,--include '*_test.go' '^func Test')
# SQLite is translated C, whose memory is not Go's, and watching it would take most of the time. Leave out no
# package that uses generics: its unwatched copies of shared code, such as sync.Map's, cause false reports.
test-race: ## Run the race detector over every concurrent package that has tests (needs a C compiler)
	CGO_ENABLED=1 go test -race -gcflags modernc.org/sqlite/lib=-race=false -vet=off -short -timeout 20m \
		$(filter $(TESTED),$(CONCURRENT))

FUZZTIME ?= 10s
fuzz: ## Run each fuzzer for FUZZTIME
	@set -e; grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")"; done

lint: $(TOOLS)/bin/golangci-lint $(TOOLS)/bin/workflowcheck $(TOOLS)/bin/buf ## Check format, types, style, determinism and the API
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "Run gofmt -w on: $$unformatted"; exit 1; }
	go vet -tags integration,record ./...
	golangci-lint run
	workflowcheck -test=false ./workflows
	buf lint
	buf format --diff --exit-code

generate: $(addprefix $(TOOLS)/bin/,buf protoc-gen-go protoc-gen-go-grpc protoc-gen-connect-go protoc-gen-openapi) ## Regenerate the code in api/, and the OpenAPI file
	buf generate

GENERATED := api internal/apiserver/openapi
check-generated: generate ## Fail if what is committed of that is stale
	@test -z "$$(git status --porcelain $(GENERATED))" || { git status --short $(GENERATED); echo "Run make generate, and commit the result."; exit 1; }

# These two run in an emergency, so they build only if there is no binary.
deploy: | $(HOOKGOV) ## Apply deployments/hookgov.yaml to the running service (HOOKGOV_SERVER)
	$(HOOKGOV) config apply $(POLICY)

deploy-rollback: | $(HOOKGOV) ## Restore the revision before the live one
	$(HOOKGOV) config rollback

bin/hookgov:
	$(MAKE) build

SEED ?= 1
SEEDS ?= 200
DAYS ?= 0
SIMULATE := go test -vet=off -c -o bin/simulate ./test/sim && bin/simulate -seed $(SEED)
simulate: ## Check every promise over made-up companies' weeks (SEED=n, SEEDS=m; DAYS=d for longer ones)
	@$(SIMULATE) -seeds $(SEEDS) -days $(DAYS)

diagnose: ## Score the diagnoses and the warnings on simulated outages (SEED=n)
	@$(SIMULATE) -test.run '^TestDiagnoses$$' -trials 380
	@$(SIMULATE) -test.run '^TestWarningsComeInTime$$' -trials 100
	@$(SIMULATE) -test.run '^TestFewWarningsAreFalse$$' -trials 70

# The release that the chaos run upgrades from.
PREVIOUS := 2ee5df2
chaos: build bin/hookgov-$(PREVIOUS) ## Check that no event is lost under faults or an upgrade (SEED=n, FORM=name; needs root, PostgreSQL and nftables)
	go build -o bin/temporalpg ./internal/embedded/temporalpg
	HOOKGOV_TEST_BINARY=$(CURDIR)/bin/hookgov HOOKGOV_TEST_TEMPORALPG=$(CURDIR)/bin/temporalpg HOOKGOV_TEST_PREVIOUS=$(CURDIR)/bin/hookgov-$(PREVIOUS) \
		go test -tags integration -count 1 -timeout 60m -v -run '^TestChaos$$/$(FORM)' ./test/chaos -full -seed $(SEED)

bin/hookgov-$(PREVIOUS):
	@set -e; source=$$(mktemp -d); trap 'rm -rf "$$source"' EXIT; \
		git archive -o "$$source/source.tar" $(PREVIOUS); tar -C "$$source" -xf "$$source/source.tar"; \
		go build -C "$$source" -o $(CURDIR)/$@ ./cmd/hookgov

bench: build ## Measure against a bare relay, and the engine's ceiling (needs PostgreSQL)
	go test -tags integration -timeout 180m -run '^$$' -bench '^BenchmarkTable$$' -benchtime 1x ./test/bench $(BENCHFLAGS)

soak: build ## Watch memory through 15 minutes of deliveries
	go test -tags integration -timeout 30m -run '^$$' -bench '^BenchmarkSoak$$' -benchtime 1x ./test/bench

soak-postgres: build ## Watch the rate through an hour of full intake and pruning (needs PostgreSQL)
	go test -tags integration -timeout 90m -run '^$$' -bench '^BenchmarkPostgresSoak$$' -benchtime 1x ./test/bench -soak 1h

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist: ## Build release archives and their checksums in dist/
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		name=hookgov_$(VERSION)_$${platform%/*}_$${platform#*/}; echo "dist/$$name.tar.gz"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -ldflags '-s -w -X main.version=$(VERSION)' -o dist/$$name/hookgov ./cmd/hookgov; \
		cp -R README.md CHANGELOG.md docs deployments dist/$$name; find dist/$$name -name '*.go' -delete; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

# Tools are pinned here, where they can raise no version in go.mod.
golangci-lint         := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
workflowcheck         := go.temporal.io/sdk/contrib/tools/workflowcheck@v0.6.0
buf                   := github.com/bufbuild/buf/cmd/buf@v1.66.0
protoc-gen-go         := google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
protoc-gen-go-grpc    := google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
protoc-gen-connect-go := connectrpc.com/connect/cmd/protoc-gen-connect-go@v1.21.1
protoc-gen-openapi    := github.com/google/gnostic/cmd/protoc-gen-openapi@v0.7.1

$(TOOLS)/bin/%:
	GOBIN=$(TOOLS)/bin go install $($*)
