#!/usr/bin/env bash
# Runs the council twice, with a memory promoted in between. Usage: demo.sh FOLDER, which gets the store.
# With FLOW_MODEL=PROVIDER/MODEL, and that provider's key, the members are agents.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?name a folder for the demo to work in}"
cd "$1"
if [[ -n $(ls -A) && ! -e .flow-demo ]]; then
  echo "$1 has files of its own; name another folder." >&2
  exit 2
fi
rm -rf .flow main.flow council.flow
touch .flow-demo
cp "$here"/{handbook.md,input.yaml} .
unset FLOW_TOKEN

say() { printf '\n# %s\n' "$*"; }
typed() {
  echo "\$ $*"
  "$@"
}
first() { grep -o "\"$1\":\"[^\"]*\"" | head -n 1 | cut -d '"' -f 4; }

run_council() {
  local status=0
  typed flowvm run council.flowb --input @input.yaml || status=$?
  ((status == 0 || status == 3)) || exit "$status"
  if ((status == 3)) && [[ -t 0 && -t 1 ]]; then
    say "The run waits on disk. Go on in $PWD with one of the commands above."
    exit
  elif ((status == 3)); then
    say 'There is no terminal to ask at, so the demo runs the approve command itself.'
    typed flowvm approve "$(flowvm approvals --json | first id)" --reason demo
  fi
}

if [[ -n ${FLOW_MODEL:-} ]]; then
  say "The members are agents, on $FLOW_MODEL."
else
  say 'No model is configured, so the members are rules. FLOW_MODEL=PROVIDER/MODEL makes them agents.'
fi
flowc init --source handbook.md ${FLOW_MODEL:+--model "$FLOW_MODEL"} >/dev/null

say 'The source becomes a version that never changes. The compiler proves that the one write is gated.'
typed flowvm knowledge add handbook.md
typed flowc compile main.flow -o council.flowb

say 'The council reads cited passages, and has nothing to recall yet. Then a person must decide.'
run_council

say 'A lesson from that run starts in quarantine. Code qualifies it, and a person promotes those exact words.'
typed flowvm memory propose last --cite minutes --tag warning --title 'A database migration overran' \
  --content 'The last database migration took four hours, so start one before nine.'
memory=$(flowvm memory list --json | first id)
typed flowvm memory qualify "$memory"
typed flowvm memory promote "$memory" --fingerprint "$(flowvm memory list --json | first fingerprint)" \
  --reason 'The demo stands in for a person'

say 'The same bundle, unchanged, now carries the memory to the council.'
run_council

say 'What happened, what was written, and whether the ledger holds.'
typed flowvm show last
echo
typed flowvm records decisions
echo
typed flowvm verify
