# To use another build, set CHROMIUM to its name or path.
CHROMIUM ?= chromium

.PHONY: test-browser

test-browser: ## Run the web page's tests in Chromium
	@command -v '$(CHROMIUM)' >/dev/null || { \
		echo 'Install Chromium, or name yours: make test-browser CHROMIUM=google-chrome' >&2; exit 1; }
	CHROMIUM='$(CHROMIUM)' go test -count=1 -tags browser ./internal/ui
