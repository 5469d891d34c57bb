#!/usr/bin/env bash
# Keeps the virtual environment build/env/NAME in step with a requirements file:
# python-env.sh NAME REQUIREMENTS
set -euo pipefail
cd "$(dirname "$0")/.."

env=build/env/$1
cmp -s "$2" "$env/requirements.txt" && exit 0
scripts/install-packages.sh python3-venv
/usr/bin/python3 -m venv "$env"
"$env/bin/pip" install --quiet --disable-pip-version-check -r "$2"
cp "$2" "$env/requirements.txt"
