# To use another build, set CHROMIUM to its name or path.
export CHROMIUM ?= chromium

.PHONY: chromium test-browser ui-picture

chromium:
	@command -v '$(CHROMIUM)' >/dev/null || { \
		echo 'Install Chromium, or name yours, as in: make test-browser CHROMIUM=google-chrome' >&2; exit 1; }

# SLICELANE_SCREENSHOTS=/some/folder keeps pictures of each view: wide and narrow, light and dark.
test-browser: chromium $(LANGUAGES)/.installed ## Run the web page's tests in Chromium
	$(with_languages) go test -count=1 -parallel 4 -tags browser -run TestBrowser ./internal/ui ./cli

ui-picture: chromium ## Make docs/ui.png, of a made-up batch
	SLICELANE_PICTURE='$(CURDIR)/docs/ui.png' go test -count=1 -tags browser -run TestPicture ./internal/ui
