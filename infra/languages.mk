# Tests and lints the Python and JavaScript libraries. Tools install into .tools/ on first use.

LANGUAGES := $(TOOLS)/languages
with_languages = env -u VIRTUAL_ENV PATH="$(abspath $(LANGUAGES))/bin:$$PATH" PYTHONDONTWRITEBYTECODE=1
NODE_TOOLS := eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0 typescript@5.9.3 @types/node@20.19.25

.PHONY: test-languages lint-languages

test-languages: $(LANGUAGES)/.installed ## Run one suite against both libraries, and the Python and JavaScript examples
	$(with_languages) go test -tags languages -count=1 ./internal/testing/libraries ./examples/enrich ./examples/tickets ./examples/tutorial
	$(with_languages) go test -tags languages -count=1 -parallel 8 -run 'Crash|Repeats|DailyFile' ./cli

lint-languages: $(LANGUAGES)/.installed ## Check all Python with ruff and mypy, and all JavaScript with eslint and tsc
	$(with_languages) ruff check --no-cache .
	$(with_languages) mypy
	$(with_languages) NODE_PATH="$(abspath $(LANGUAGES))/node_modules" $(LANGUAGES)/node_modules/.bin/eslint .
	$(with_languages) $(LANGUAGES)/node_modules/.bin/tsc --project sdk/tsconfig.json

# Without micromamba it takes the machine's Python and Node. The suite needs a Node that runs TypeScript.
$(LANGUAGES)/.installed: infra/languages.mk
	rm -rf $(LANGUAGES)
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(abspath $(LANGUAGES))" --override-channels --channel conda-forge \
			python=3.13 pip pytest nodejs=24 ruff=0.16.9 mypy=1.20.0; \
	else \
		python3 -m venv $(LANGUAGES) && $(LANGUAGES)/bin/pip install --quiet pytest ruff==0.16.9 mypy==1.20.0; \
	fi
	$(with_languages) npm install --silent --no-audit --no-fund --prefix $(LANGUAGES) $(NODE_TOOLS)
	touch $@
