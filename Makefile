# make, with no target, lists the targets.

TOOLS := .tools
GOLANGCI_LINT_VERSION := 2.12.2
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
FUZZTIME ?= 10m

PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
# The processors that the Lambda functions are built for. By default they are those of PLATFORMS.
ARCHITECTURES ?= $(if $(filter %-arm64,$(PLATFORMS)),arm64) $(if $(filter %-amd64,$(PLATFORMS)),x86_64)
SHA256 = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: help demo build generate test test-slow test-race fuzz test-realdata lint dist dist-here stack-files stack-template clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-zA-Z0-9_-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# The sample has a few bad rows, so the batch is partial and the command exits 3.
demo: build ## Run the example job on its sample, and show the result
	@rm -rf bin/demo && mkdir bin/demo
	bin/slicelane run invoices jobs/testdata/orders.csv --state bin/demo/state \
		--out bin/demo/invoices.csv --rejects bin/demo/rejects.csv || test $$? = 3
	@printf '\nThe first invoices:\n'
	@head -6 bin/demo/invoices.csv

build: ## Build the command as bin/slicelane
	go build -o bin/ ./cmd/slicelane

generate: ## Write the lists of options from the table of settings, and the reference pages
	go generate ./internal/state/settings
	go test -count=1 ./internal/testing/manual -run Reference -update

test: ## Run the tests that need only Go
	go test ./...

# Before a release, run .ci/run, these, and then make soak, make scale and make bench.
SLOW_TESTS := test-race test-readers test-deployed test-project test-arm64 test-pgbouncer test-mysql test-libreoffice test-spark test-localstack-host mutants

test-slow: ## Run the slow, broad checks that .ci/run leaves out; needs qemu-user, LibreOffice and Java
	$(MAKE) --keep-going $(SLOW_TESTS)
	$(if $(SLICELANE_REAL_DATA),$(MAKE) test-realdata,@echo 'Not run: the tests on real files, as SLICELANE_REAL_DATA names no folder')

# Every package is taken to be concurrent unless it is named here, so a new one needs no entry. These are left out
# for their time: their tests parse much data or build programs. The simulation gets a run of its own, with few seeds.
NOT_RACED := examples|internal/(codec|source|project/scaffold|testing/sim)
# So are these tests, which take the paths of their neighbours through hundreds of processes or thousands of records.
NOT_RACED_TESTS := TestScripts|TestFollowingTheAdviceWorks|IsTheOnlyReject|TestAnOutageIsWaitedOutGently|OnceTheWaitIsOver|TestAWait

# The detector would wait a second at each exit, and the tests of cli start hundreds of processes.
# With more than one processor, the timers of testing/synctest can crash it (golang/go#78156). It finds races on one all the same.
test-race: export CGO_ENABLED := 1
test-race: export GORACE := atexit_sleep_ms=0
test-race: ## Run the tests of the concurrent packages under the race detector
	set -e; packages=$$(go list ./...); go test -race -cpu 1 -vet=off -skip '$(NOT_RACED_TESTS)' $$(echo "$$packages" | grep -Ev '/($(NOT_RACED))(/|$$)')
	go test -race -cpu 1 -vet=off ./internal/testing/sim -run 'TestSeeds$$' -seeds 30

fuzz: ## Run each fuzz target in turn for FUZZTIME
	set -e; for package in $$(go list ./internal/codec/... ./internal/source/... ./internal/outcome); do \
		targets=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$targets" | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s $$package; \
		done; \
	done

test-realdata: ## Run the tests on the real files in the folder SLICELANE_REAL_DATA
	SLICELANE_REAL_DATA='$(abspath $(SLICELANE_REAL_DATA))' go test -tags realdata -run Real \
		$(sort $(dir $(shell grep -rl --include='*_test.go' --exclude-dir=.tools '^//go:build .*realdata' .)))

# Cached findings name files by full path, so a cache shared with another checkout reports that one's files.
lint: export GOLANGCI_LINT_CACHE := $(abspath $(TOOLS))/golangci-lint-cache
lint: $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint ## Lint the Go code
	$< run ./...
	cd bench && $(abspath $<) run ./...

$(TOOLS)/golangci-lint-%/bin/golangci-lint:
	if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p $(abspath $(TOOLS))/golangci-lint-$* --override-channels -c conda-forge golangci-lint=$*; \
	else \
		GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*; \
	fi

# A new project then deploys the functions that it has.
only_x86_64 = $(if $(filter arm64,$(ARCHITECTURES)),,$(filter x86_64,$(ARCHITECTURES)))

dist: export STAMP = -X github.com/slicelane/slicelane/internal/engine/host.version=$(VERSION)
dist: ## Build the command for each platform, the wheels, the npm packages and the Lambda zips in dist/
	rm -rf dist && mkdir dist
	set -e; for platform in $(PLATFORMS); do \
		export GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
		CGO_ENABLED=0 go build $(TRIMPATH) -ldflags '-s -w $(STAMP)' \
			-o dist/slicelane-$$platform$$(go env GOEXE) ./cmd/slicelane; \
	done
	$(MAKE) --no-print-directory stack-template DIST=dist
	set -e; for each in $(ARCHITECTURES); do \
		$(MAKE) --no-print-directory stack-files DIST=dist ARCHITECTURE=$$each; \
	done
	$(if $(only_x86_64),sed 's/^ARCHITECTURE ?= .*/ARCHITECTURE ?= x86_64/' infra/sam.mk >dist/infra/sam.mk)
	go run ./infra/pack '$(VERSION)' $(PLATFORMS)
	cd dist && $(SHA256) slicelane-* $(if $(strip $(ARCHITECTURES)),*.zip) template.yaml infra/* >SHA256SUMS

# pip and npm call this when they install from the repository.
dist-here:
	@command -v go >/dev/null || { echo 'Building slicelane needs Go on the PATH: install it, or a package that make dist has built elsewhere' >&2; exit 1; }
	$(MAKE) --no-print-directory dist PLATFORMS=$$(go env GOHOSTOS)-$$(go env GOHOSTARCH)

stack-template:
	mkdir -p $(DIST)/infra && cp template.yaml $(DIST)/ && cp infra/sam.mk infra/local.py $(DIST)/infra/

stack-files: stack-template
	set -e; for function in Slicer Worker Finalizer; do \
		$(MAKE) --no-print-directory build-$$function ARTIFACTS_DIR=$(DIST); \
		go run github.com/aws/aws-lambda-go/cmd/build-lambda-zip \
			-o $(DIST)/$$(echo $$function | tr A-Z a-z)$(filter-out -arm64,-$(architecture)).zip $(DIST)/bootstrap; \
	done
	rm $(DIST)/bootstrap

clean: ## Remove what was built
	rm -rf bin dist

include infra/languages.mk infra/postgres.mk infra/aws.mk infra/sam.mk infra/release.mk infra/deployed.mk infra/browser.mk infra/bench.mk infra/spark.mk

.PHONY: tools

tools: $(EMULATOR_ENV)/.installed $(LANGUAGES)/.installed $(POSTGRES)/bin/initdb $(RIE) ## Install what the tests of .ci/run need
