#!/bin/sh
# Installs the Python package into a new environment, and checks it there.
# Usage: check_wheel.sh WHEEL, or anything else that pip installs: an sdist, a folder or a git URL.
set -eu
check=$(cd "$(dirname "$0")" && pwd)/check_package.py
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT

"${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$1"
env -u LISSOM_MODEL_DIR "$venv/bin/python" -I "$check"
