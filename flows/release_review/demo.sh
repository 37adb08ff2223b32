#!/usr/bin/env bash
# Runs the release review from start to audit. Usage: demo.sh FOLDER, which gets the store.
set -euo pipefail
mkdir -p "${1:?name a folder for the demo to work in}"
config='store: demo.db'
if [[ -e $1/flow.yaml && $(<"$1/flow.yaml") != "$config" ]]; then
  echo "$1 has a flow.yaml of its own; name another folder." >&2
  exit 2
fi
cp "$(dirname "$0")"/{release_review.flow,candidate.yaml} "$1"
cd "$1"
echo "$config" >flow.yaml
rm -f demo.db demo.db-*
unset FLOW_TOKEN

say() { printf '\n# %s\n' "$*"; }
typed() {
  echo "\$ $*"
  "$@"
}
first_id() { grep -o "\"$1\":\"[^\"]*\"" | head -n 1 | cut -d '"' -f 4; }

say 'The compiler proves that the one write is gated, and seals the flow in a bundle.'
typed flowc compile release_review.flow -o release_review.flowb

say 'Four reviewers read candidate.yaml and vote. Then a person must decide.'
status=0
typed flowvm run release_review.flowb --input @candidate.yaml || status=$?
((status == 0 || status == 3)) || exit "$status"

if ((status == 3)) && [[ -t 0 && -t 1 ]]; then
  say "The run waits on disk. Go on in $PWD with one of the commands above."
  exit
elif ((status == 3)); then
  say 'There is no terminal to ask at, so the demo runs the approve command itself.'
  typed flowvm approve "$(flowvm approvals --json | first_id id)" --reason demo
fi

say 'What happened, what was written, and whether the ledger holds.'
typed flowvm show "$(flowvm runs --roots --json | first_id run)"
echo
typed flowvm records releases
echo
typed flowvm verify
