#!/bin/sh
# Installs skosalign into .venv, and runs the main job on the made-up example. Results go to out/.
set -eu
cd "$(dirname "$0")/.."
[ -d .venv ] || python3 -m venv .venv
.venv/bin/python -m pip install --quiet --editable .
PATH="$PWD/.venv/bin:$PATH"
mkdir -p out

step() {
    printf '\n$ %s\n' "$*"
    "$@"
}

step skosalign learn vocabularies/records.tsv -o out/rules.tsv \
    --source vocabularies/source.ttl --target vocabularies/target.ttl
step skosalign publish out/rules.tsv --records vocabularies/records.tsv -o out/published.rdf
step skosalign translate out/rules.tsv vocabularies/records.tsv -o out/translated.tsv \
    --explain out/why.tsv --untranslated out/untranslated.tsv
step skosalign evaluate out/rules.tsv --records vocabularies/test.tsv
