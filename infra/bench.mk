# Measures speed, and runs the simulation at length. docs/performance.md has the figures.

# Arguments for the benchmark, as in BENCH="-rounds 1 convert typed".
BENCH ?=
SEEDS ?= 100000
# DuckDB and pyarrow, which are peers in the benchmark and read our files in a test.
READERS := $(TOOLS)/readers
# CocoIndex and DBOS, which only the benchmark needs. CocoIndex needs Python 3.11.
PEERS := $(TOOLS)/peers

.PHONY: test-readers test-libreoffice bench soak scale mutants

test-readers: $(READERS)/.installed $(READERS)/.notebook $(READERS)/.workbooks ## Read each output format back with DuckDB and pyarrow, read what others write, and run a notebook
	$(with_languages) sh -c 'PATH="$(abspath $(READERS))/bin:$$PATH" exec "$$@"' sh go test -tags readers -count=1 -run OtherPrograms ./cli
	PATH="$(abspath $(READERS))/bin:$$PATH" go test -tags languages,readers -count=1 -run Notebook ./internal/testing/libraries
	PATH="$(abspath $(READERS))/bin:$$PATH" go test -tags readers -count=1 -run WorkbooksOfPython ./internal/codec/xlsx

test-libreoffice: $(READERS)/.workbooks ## Read random workbooks that LibreOffice has written; needs soffice
	@command -v soffice >/dev/null || { echo 'Install LibreOffice, as in: apt-get install libreoffice-calc-nogui' >&2; exit 1; }
	PATH="$(abspath $(READERS))/bin:$$PATH" go test -tags readers -count=1 -run WorkbooksOfLibreOffice ./internal/codec/xlsx

bench: $(POSTGRES)/bin/initdb $(LANGUAGES)/.installed $(READERS)/.installed $(PEERS)/.installed ## Run slicelane side by side with its peers; needs GNU parallel
	@command -v parallel >/dev/null || { echo 'Install GNU parallel, as in: apt-get install parallel' >&2; exit 1; }
	go build -o bin/bench/ ./cmd/slicelane
	go build -C bench -o ../bin/bench/ . ./jobs ./loop ./river ./boundaries
	cp $(READERS)/lib/python*/site-packages/duckdb_cli/duckdb bin/bench/
	cp bench/python/jobs.py bin/bench/contestants.py
	rm -rf bin/bench/reuse bin/bench/peers
	cp -R bench/python/reuse bin/bench/ && ln -s "$(abspath $(PEERS))" bin/bench/peers
	$(with_languages) infra/with-postgres $(POSTGRES) bin/bench/bench $(BENCH)

# A run has one goroutine awake at a time, so each processor gets a process of its own, with a thousand seeds at a time.
soak: ## Simulate SEEDS runs with faults, on all processors
	go test -c -o bin/soak ./internal/testing/sim
	seq 1 1000 $(SEEDS) | xargs -t -n 1 -P "$$(getconf _NPROCESSORS_ONLN)" bin/soak -test.cpu 1 -test.run 'Seeds$$' -seeds 1000 -from

scale: ## Simulate a million slices on 1,000 lanes, a terabyte, a busy pool, a throttled table and long waits
	go test ./internal/testing/sim -run 'TestScale|HugeFile|BusyPool|CancelClears|AnyNumber' -slices 1000000 -lanes 1000 -gigabytes 1000 -busy 100 -timeout 0 -count 1 -v
	go test ./internal/testing/sim -run ThrottlingOnly -crush 1000 -timeout 0 -count 1 -v
	go test ./internal/testing/sim -run 'WaitUseNoWorker|LotOverlap' -waiting 10000 -timeout 0 -count 1 -v

mutants: ## Put faults into the engine, and see that the simulation catches each
	go test -tags mutants ./internal/testing/sim -run TestMutants -timeout 0 -count 1 -v

$(READERS)/.installed: | $(LANGUAGES)/.installed
	$(with_languages) python3 -m venv $(READERS) && $(READERS)/bin/pip install --quiet duckdb-cli==2.0.1 duckdb==2.0.1 pyarrow==27.0.0 numpy==2.6.0 pandas==3.1.2 polars==2.2.0 pydantic==2.14.4
	touch $@

$(READERS)/.notebook: $(READERS)/.installed
	$(READERS)/bin/pip install --quiet nbclient==0.11.0 ipykernel==7.4.0 pandas==3.1.2 polars==2.2.0
	touch $@

$(READERS)/.workbooks: $(READERS)/.installed
	$(READERS)/bin/pip install --quiet openpyxl==3.1.5 XlsxWriter==3.3.7
	touch $@

$(PEERS)/.installed: | $(LANGUAGES)/.installed
	$(with_languages) python3 -m venv $(PEERS) && $(PEERS)/bin/pip install --quiet cocoindex==1.0.26 dbos==3.9.0
	touch $@
