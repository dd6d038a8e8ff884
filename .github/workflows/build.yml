name: Test and build

on:
  push:
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  everything:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: "3.11" }
      - uses: actions/setup-node@v5
        with: { node-version: 20 }
      - run: sudo apt-get update && sudo apt-get install cppcheck
      - run: .ci/run

  rust:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: cargo test --locked

  packages:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: "3.11" }
      - uses: actions/setup-node@v5
        with: { node-version: 20 }
      - name: Build the command and the C libraries
        run: |
          cargo build --locked --release --workspace
          mkdir dist
          cp src/c/include/lexmap.h src/c/lexmap.pc LICENSE dist
          python src/python/notices.py dist/THIRD-PARTY-NOTICES.txt
          cp dist/THIRD-PARTY-NOTICES.txt src/node
          for file in lexmap.exe lexmap.dll lexmap.dll.lib lexmap.lib lexmap liblexmap.{a,so,dylib}; do
            if [ -f "target/release/$file" ]; then cp "target/release/$file" dist; fi
          done
      - name: Build the wheel
        run: pip wheel --no-deps --wheel-dir dist .
        env:
          MATURIN_PEP517_ARGS: --compatibility pypi
      - name: Build the Node.js package
        run: npm pack --pack-destination ../../dist
        working-directory: src/node
      - uses: actions/upload-artifact@v4
        with:
          name: lexmap-${{ matrix.os }}
          path: dist
