# Checks the .flow files under flows/. Copy it to .github/workflows/.
#
# flowc has no release yet, so this builds it from a checkout. Set two repository variables:
#   FLOWVM_REPOSITORY  OWNER/NAME of the GitHub repository with your copy of flowvm's source
#   FLOWVM_COMMIT      the full hash of the commit to build
# If that repository is private, add a secret FLOWVM_TOKEN that can read it.
name: Flows

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  flows:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      FLOWS: flows
      FLOWVM_REPOSITORY: ${{ vars.FLOWVM_REPOSITORY }}
      FLOWVM_COMMIT: ${{ vars.FLOWVM_COMMIT }}
    steps:
      - name: Prepare
        run: |
          : "${FLOWVM_REPOSITORY:?set this repository variable}"
          : "${FLOWVM_COMMIT:?set this repository variable}"
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends git ca-certificates

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # Folders that begin with a dot are not searched for .flow files.
      - uses: actions/checkout@v5
        with:
          repository: ${{ env.FLOWVM_REPOSITORY }}
          ref: ${{ env.FLOWVM_COMMIT }}
          token: ${{ secrets.FLOWVM_TOKEN || github.token }}
          path: .flowvm
          persist-credentials: false

      - uses: actions/cache@v4
        with:
          path: .flowvm-ccache
          key: flowvm-${{ env.FLOWVM_COMMIT }}

      # The demo installs the packages, builds both programs and tries them, without the tests.
      - name: Build flowc
        run: |
          CCACHE_DIR="$PWD/.flowvm-ccache" .flowvm/dev demo
          echo "$PWD/.flowvm/build/bin" >> "$GITHUB_PATH"

      - name: Format
        run: flowc fmt --check "$FLOWS"

      - name: Check
        run: flowc check --format github "$FLOWS"

      - name: Test
        run: flowc test "$FLOWS"

      - if: github.event_name == 'pull_request'
        uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
          persist-credentials: false

      # A new file is compared with an empty program, so all its authority counts as new.
      - name: Authority
        if: github.event_name == 'pull_request'
        run: |
          empty=$(mktemp --suffix .flow)
          status=0
          while IFS= read -r -d '' new; do
            old=.base/$new
            [[ -f $old ]] || old=$empty
            echo "$new"
            flowc diff "$old" "$new" --deny-widening || status=1
          done < <(find "$FLOWS" \( -name '*.flow' -o -name '*.flowb' \) ! -type d -print0)
          exit "$status"
