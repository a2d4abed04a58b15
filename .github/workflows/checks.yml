name: Checks

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      # bubblewrap is built from Debian's source, and the sandbox needs user namespaces.
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    env:
      CODEX_REQUIRE_GIT_BASH: "1"
      # For the Bun that runs the tests.
      DO_NOT_TRACK: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm run build
      - run: npm test -- windows
