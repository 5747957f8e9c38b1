#!/bin/sh
# Installs skosalign and its test tools into .venv, and runs the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
[ -d .venv ] || python3 -m venv .venv
.venv/bin/python -m pip install --quiet --editable '.[dev]'
exec .venv/bin/python -m pytest "$@"
