#!/bin/sh
# Runs the C++ tests, the op tests and the command's tests under AddressSanitizer and UBSan.
# Needs the models, build/venv and packages/checks.txt. Arguments go to CMake.
set -eu
cd "$(dirname "$0")/.."
build=build/sanitize

cmake --preset sanitize --log-level=WARNING "$@" >/dev/null
cmake --build $build
ctest --test-dir $build --output-on-failure --parallel "$(getconf _NPROCESSORS_ONLN)"
# Python itself is not instrumented, so Lissom's side of these runs in other processes.
LISSOM_SERVER=$build/bin/capi_model_server \
  build/venv/bin/python -m pytest -q -p support.emulated tests/python/ops
LISSOM_BUILD=$build build/venv/bin/python -m pytest -q tests/python/cli
