name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  test-and-package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - name: Allow user namespaces, as the sandbox is tested with and without them
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # On macOS and Windows, the black-box tests are the command line's main story.
      - run: npm test
      - run: npm run package
      - name: Check that the command line needs no VC++ runtime
        if: runner.os == 'Windows'
        run: test "$(grep --count --ignore-case vcruntime140 target/release/agent-firewall.exe)" = 0
      - name: Test the installed package
        if: runner.os == 'Linux'
        run: node tests/install/deb.mjs target/release/bundle/deb/*.deb
      - uses: actions/upload-artifact@v4
        with:
          name: agent-firewall-${{ runner.os }}
          if-no-files-found: error
          path: |
            target/release/bundle/deb/*.deb
            target/release/bundle/dmg/*.dmg
            target/release/bundle/nsis/*.exe
