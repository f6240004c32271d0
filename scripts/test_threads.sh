#!/bin/sh
# Builds the calculator graph and its tests with ThreadSanitizer, and runs them. Arguments go to CMake.
set -eu
cd "$(dirname "$0")/.."
cmake --preset tsan --log-level=WARNING "$@" >/dev/null
cmake --build build/tsan --target graph_test --parallel "${JOBS:-$(getconf _NPROCESSORS_ONLN)}"
TSAN_OPTIONS=halt_on_error=1 build/tsan/bin/graph_test --gtest_brief=1 --gtest_repeat="${REPEAT:-3}"
