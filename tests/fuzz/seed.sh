#!/usr/bin/env bash
# Makes the first inputs of each fuzzer. Usage: seed.sh PROGRAMS CORPUS, both absolute folders.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$1:$PATH
corpus=$2
mkdir -p "$corpus"/{source,bundle,pack}

find examples flows stdlib tests -name node_modules -prune -o -name '*.flow' -print | while read -r file; do
  cp "$file" "$corpus/source/${file//\//_}"
  # Some of these files are there for their errors.
  flowc compile "$file" -o "$corpus/bundle/${file//\//_}b" &>/dev/null || (($? == 1))
done

# The simulator's runs have models, retries, undo and writes in doubt, and need no network.
flow_simulate --histories 60 --sample 2 --packs "$corpus/pack" >/dev/null

# What it does not do: a run that waits, a new key, a cancellation and an erasure.
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp flows/release_review/{release_review.flow,candidate.yaml} "$work"
cd "$work"
unset FLOW_TOKEN
flowvm run release_review.flow --input @candidate.yaml --json >/dev/null || (($? == 3))
flowvm export last -o "$corpus/pack/waiting"
flowvm key rotate
flowvm cancel last || (($? == 1))
flowvm export last -o "$corpus/pack/cancelled"
flowvm erase "$(flowvm runs --roots --json | grep -o 'run_[0-9a-z]*' | head -n 1)" --reason seed
flowvm export last -o "$corpus/pack/erased"
