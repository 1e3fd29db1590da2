# A tag such as v0.1.0 makes a draft release, with an archive and a VS Code package for each platform.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest glibc on offer, since the binary needs at least the one that built it.
          - { runner: ubuntu-22.04, platform: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, platform: aarch64-unknown-linux-gnu }
          - { runner: macos-15, platform: aarch64-apple-darwin }
          - { runner: macos-15-intel, platform: x86_64-apple-darwin }
          - { runner: windows-2025, platform: x86_64-pc-windows-gnu }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: 1.95.0-${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Build the archive
        run: scripts/release
      - name: Check that the tag is the version
        run: test "$(target/release/deepcode --version)" = "deepcode ${GITHUB_REF_NAME#v}"
      - name: Build the VS Code package
        env:
          NAME: deepcode-${{ github.ref_name }}-${{ matrix.platform }}.vsix
        run: |
          editors/vscode/package
          cp editors/vscode/deepcode.vsix "target/dist/${NAME/-v/-}"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: target/dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - name: Check and complete the checksums
        run: |
          sha256sum --check -- *.sha256
          for package in *.vsix; do sha256sum "$package" >"$package.sha256"; done
      - name: Draft the release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." -- *
