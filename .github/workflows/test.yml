name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: scripts/lint

  hardening:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: sudo apt-get update -qq && sudo apt-get install -qq ripgrep gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
      - run: scripts/sanitize
      - run: scripts/check-neon

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-14]
        python: ["3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - name: Install the programs that tests compare with
        run: |
          if [ "$RUNNER_OS" = Linux ]; then
            sudo apt-get update -qq && sudo apt-get install -qq ripgrep
          else
            brew install ripgrep
          fi
          npm install --global @modelcontextprotocol/server-filesystem@2026.8.31
      - run: scripts/test
        env:
          PYTHON: python${{ matrix.python }}

  installs:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: scripts/build
      - run: scripts/check-installs

  windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: pip install .
      - run: filelens call read_files_grep search_string=filelens-mcp glob=pyproject.toml --root . | findstr /b pyproject.toml
        shell: cmd
