#!/bin/sh
# Creates the Python environment for tests, benchmarks and lint, or brings it up to date.
# Usage: make_venv.sh FOLDER [REQUIREMENTS]
set -eu
venv=$1
requirements=${2:-$(dirname "$0")/requirements.txt}

# The list, with those that it includes.
wanted=$(cat "$requirements" && sed -n 's/^-r //p' "$requirements" |
  (cd "$(dirname "$requirements")" && xargs cat))
[ "$wanted" = "$(cat "$venv/requirements.txt" 2>/dev/null)" ] && exit 0
echo "Installing Python packages into $venv" >&2
[ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile -r "$requirements"
printf '%s\n' "$wanted" >"$venv/requirements.txt"
