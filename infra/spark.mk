# Reads the Parquet that we write with Spark. Spark takes half a gigabyte and needs Java 17 or later.

SPARK := $(TOOLS)/pyspark-4.1.4

.PHONY: test-spark

test-spark: $(SPARK)/.installed ## Read each kind of Parquet output with Spark; needs Java
	@command -v java >/dev/null || { echo 'Install Java 17 or later, as in: apt-get install default-jre-headless' >&2; exit 1; }
	PATH="$(abspath $(SPARK))/bin:$(abspath $(LANGUAGES))/bin:$$PATH" go test -tags readers -count=1 -run Spark ./cli

$(TOOLS)/pyspark-%/.installed: | $(LANGUAGES)/.installed
	$(with_languages) python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --no-cache-dir pyspark==$*
	touch $@
