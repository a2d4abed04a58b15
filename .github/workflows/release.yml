name: Release

on:
  push:
    tags: ["rust-v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    uses: ./.github/workflows/checks.yml

  build:
    runs-on: ubuntu-latest
    container: node:20-bookworm
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "rust-v$(node -p 'require("./package.json").version')"
      - run: apt-get update && apt-get install -y --no-install-recommends libcap-dev
      - run: npm run build -- --all --repository "https://github.com/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: |
            dist/codex-*
            dist/install.sh

  start:
    needs: build
    strategy:
      matrix:
        include:
          - target: x86_64-unknown-linux-gnu
            os: ubuntu-latest
            start: bin/codex --version && codex-path/rg --version && codex-resources/bwrap --version
          - target: x86_64-unknown-linux-musl
            os: ubuntu-latest
            start: >-
              docker run --rm -v "$PWD:/codex" -w /codex alpine:3 sh -c
              'apk add -q libstdc++ && bin/codex --version && codex-path/rg --version && codex-resources/bwrap --version'
          - target: x86_64-pc-windows-msvc
            os: windows-latest
            start: ./codex-gitbash.sh --version && codex-path/rg.exe --version
    runs-on: ${{ matrix.os }}
    env:
      ARCHIVE: codex-${{ matrix.target }}.tar.gz
      START: ${{ matrix.start }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: sha256sum -c "$ARCHIVE.sha256"
      - run: tar -xzf "$ARCHIVE"
      - run: |
          bash -c "$START" | tee started
          grep -F "codEx ${GITHUB_REF_NAME#rust-v} " started

  publish:
    needs: [checks, start]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      # Every install and update takes the latest release, so neither a prerelease nor a fix to an older line becomes it.
      - run: |
          version=${GITHUB_REF_NAME#rust-v}
          if [[ ${version%%+*} == *-* ]]; then
            kind=(--prerelease --latest=false)
          else
            published=$(gh release list --exclude-drafts --exclude-pre-releases --limit 1000 --json tagName --jq '.[].tagName')
            highest=$(printf '%s\n' "$published" "$GITHUB_REF_NAME" | grep '^rust-v' | sort -V | tail -n 1)
            if [ "$highest" = "$GITHUB_REF_NAME" ]; then kind=(--latest); else kind=(--latest=false); fi
          fi
          gh release create "$GITHUB_REF_NAME" ./* "${kind[@]}" --verify-tag --title "codEx $version" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
