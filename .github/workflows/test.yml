name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    name: .ci/run
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # make test-release builds the last release from the history
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # The Makefile installs PostgreSQL, the emulator and the linters with micromamba.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The tests' Lambda needs user namespaces, which Ubuntu keeps from mounting.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          # The runner comes with Chrome, and Ubuntu's AppArmor rules let that build start its sandbox.
          CHROMIUM: google-chrome

  # Those of make test-slow, side by side, and LocalStack in Docker.
  slow:
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target:
          - test-race test-readers test-libreoffice test-spark
          - test-deployed test-arm64
          - test-project
          - test-pgbouncer test-mysql
          - test-localstack-host
          - test-localstack
          - mutants
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends pgbouncer qemu-user-static libreoffice-calc-nogui
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make ${{ matrix.target }}
        env:
          CHROMIUM: google-chrome
