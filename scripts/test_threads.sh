#!/bin/sh
# Builds the tests of everything that uses threads with ThreadSanitizer, and runs them.
# Arguments go to CMake.
set -eu
cd "$(dirname "$0")/.."
cmake --preset tsan --log-level=WARNING "$@" >/dev/null
cmake --build build/tsan --target graph_test cpu_test capi_test tasks_test \
  --parallel "${JOBS:-$(getconf _NPROCESSORS_ONLN)}"
export TSAN_OPTIONS=halt_on_error=1
build/tsan/bin/graph_test --gtest_brief=1 --gtest_repeat="${REPEAT:-3}"
build/tsan/bin/capi_test --gtest_brief=1 --gtest_filter='*ThreadsShare*:*Cancels*'
build/tsan/bin/cpu_test --gtest_brief=1 --gtest_filter='*ChainsOfLayers/int8:CpuNodes.Gather'
build/tsan/bin/tasks_test --gtest_brief=1 --gtest_filter='LiveTest*'
