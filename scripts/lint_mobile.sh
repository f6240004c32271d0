#!/bin/sh
# Checks the Kotlin sources with ktlint and the workflows with actionlint. If actionlint is not on
# the PATH, micromamba installs it in build/tools.
# Usage: lint_mobile.sh [format]
set -eu
cd "$(dirname "$0")/.."
mvn --batch-mode --quiet --file bindings/kotlin "ktlint:${1:-check}"

PATH=$PATH:$PWD/build/tools/bin
if ! command -v actionlint >/dev/null; then
  command -v micromamba >/dev/null ||
    { echo "error: install actionlint, or micromamba, which can fetch it" >&2; exit 1; }
  micromamba create --yes --quiet --prefix "$PWD/build/tools" --channel conda-forge actionlint=1.7.12
fi
actionlint
