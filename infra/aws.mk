# Tests the AWS side without an account, together with sam.mk. Tools install into .tools/ on first use.

EMULATOR_ENV := .tools/emulator
EMULATOR_PYTHON := $(EMULATOR_ENV)/bin/python
CFN_LINT := '$(CURDIR)/$(EMULATOR_PYTHON)' -W ignore::UserWarning -c 'import sys; from cfnlint.runner import main; sys.exit(main())'
RIE := .tools/bin/aws-lambda-rie
ACTIONLINT := .tools/actionlint/bin/actionlint
COMPOSE := docker compose --file infra/compose.yaml

# Arguments for go test, as in AWS_TESTS="-run Upload -v ./internal/testing/e2e".
AWS_TESTS ?= $(sort $(dir $(shell grep -rl --include='*_test.go' --exclude-dir=.tools '^//go:build emulator' .)))
# One LocalStack serves all the tests' stacks, and more slowly than moto. With too many, their functions run out of time.
stacks_at_once = 24
test-localstack-host test-localstack: stacks_at_once = 6
emulator_tests = $(with_languages) SLICELANE_TOOLS="$(CURDIR)/.tools" SLICELANE_REAL_DATA="$(abspath $(SLICELANE_REAL_DATA))" \
	infra/with-postgres $(POSTGRES) go test -tags emulator -count=1 -parallel $(stacks_at_once) -timeout 25m $(AWS_TESTS)

.PHONY: test-aws test-arm64 test-localstack-host test-localstack test-project lint-template lint-workflows localstack-up localstack-down localstack-deploy localstack-invoke

test-aws: chromium $(EMULATOR_ENV)/.installed $(LANGUAGES)/.installed $(POSTGRES)/bin/initdb $(RIE) ## Test the AWS backend and the whole stack on emulators
	$(EMULATOR_PYTHON) infra/emulator.py $(emulator_tests)

QEMU ?= $(shell command -v qemu-aarch64-static || command -v qemu-aarch64)

test-arm64: $(EMULATOR_ENV)/.installed $(RIE) ## Run batches on the arm64 functions, under qemu-user
	@test -n '$(QEMU)' || { echo 'Install qemu-user, as in: apt-get install qemu-user-static' >&2; exit 1; }
	$(EMULATOR_PYTHON) infra/emulator.py env SLICELANE_TOOLS="$(abspath $(TOOLS))" SLICELANE_QEMU='$(QEMU)' go test -tags emulator,qemu -count=1 -run TestArm64 ./internal/testing/e2e

LOCALSTACK := $(TOOLS)/localstack-4.14.0

test-localstack-host: chromium $(EMULATOR_ENV)/.installed $(LANGUAGES)/.installed $(POSTGRES)/bin/initdb $(RIE) $(LOCALSTACK)/.installed ## Run the tests of test-aws on LocalStack, without Docker
	$(EMULATOR_PYTHON) infra/emulator.py --localstack $(LOCALSTACK)/bin/python $(emulator_tests)

# It uses parts of cbor2 and pyOpenSSL that their later versions have dropped, and does not ask for service-identity.
$(TOOLS)/localstack-%/.installed: $(LANGUAGES)/.installed
	$(with_languages) python3 -m venv --clear $(@D) && $(@D)/bin/pip install --quiet --no-compile 'localstack-core[runtime]==$*' 'cbor2<6' 'pyopenssl<26' service-identity && touch $@

lint-template: $(EMULATOR_ENV)/.installed ## Check the templates with cfn-lint
	$(CFN_LINT) --template template.yaml examples/statemachine/template.yaml

test-project: $(EMULATOR_ENV)/.installed $(LANGUAGES)/.installed ## Try make dist, go install, pip, npm and slicelane init as a new user would
	$(with_languages) CFN_LINT="$(CFN_LINT)" go test -tags project -count=1 -timeout 15m -run NewUser ./internal/project/scaffold
	$(with_languages) go test -tags languages,project -count=1 -run InstallingFromGit ./internal/testing/libraries

lint-workflows: $(ACTIONLINT) ## Check the GitHub workflows with actionlint
	$(ACTIONLINT)

on_localstack = env -u AWS_PROFILE -u AWS_SESSION_TOKEN AWS_ENDPOINT_URL=http://127.0.0.1:4566 AWS_REGION=us-east-1 \
	AWS_DEFAULT_REGION=us-east-1 AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_EC2_METADATA_DISABLED=true

test-localstack: chromium $(EMULATOR_ENV)/.installed $(LANGUAGES)/.installed $(POSTGRES)/bin/initdb $(RIE) localstack-up ## Run the same tests on LocalStack, in Docker
	$(on_localstack) $(emulator_tests)

localstack-up:
	$(COMPOSE) up --detach --wait

localstack-down: ## Stop LocalStack
	$(COMPOSE) down

localstack-deploy: localstack-up ## Deploy the stack to LocalStack
	$(on_localstack) $(MAKE) sam-deploy

# sam local cannot look resources up, so it is given the variables of the deployed function.
localstack-invoke: $(EMULATOR_ENV)/.installed localstack-deploy ## Run FUNCTION on EVENT with sam local, against LocalStack
	$(on_localstack) $(EMULATOR_PYTHON) infra/variables.py $(STACK) $(FUNCTION) > .tools/variables.json
	$(on_localstack) $(MAKE) sam-invoke \
		SAM_FLAGS="--env-vars .tools/variables.json --docker-network slicelane --parameter-overrides Endpoint=http://localstack:4566"

$(EMULATOR_ENV)/.installed: infra/requirements.txt
	rm -rf $(EMULATOR_ENV)
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(CURDIR)/$(EMULATOR_ENV)" --override-channels --channel conda-forge $$(grep -v '^#' $<); \
	else \
		python3 -m venv $(EMULATOR_ENV) && $(EMULATOR_PYTHON) -m pip install --quiet --requirement $< 'moto[server]'; \
	fi
	touch $@

$(RIE):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@v0.0.0-20261030222936-bef5c4ba774d

$(ACTIONLINT):
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.tools/actionlint" --override-channels --channel conda-forge actionlint==1.7.12; \
	else \
		GOBIN="$(CURDIR)/$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12; \
	fi
