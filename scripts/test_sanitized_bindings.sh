#!/bin/sh
# Runs the Python package's and the Kotlin library's tests under AddressSanitizer and UBSan.
# Needs `make setup` and packages/checks.txt. Arguments go to CMake.
set -eu
cd "$(dirname "$0")/.."
build=build/sanitize

cmake --preset sanitize --log-level=WARNING -DLISSOM_BUILD_PYTHON=ON -DLISSOM_BUILD_JNI=ON "$@" \
  >/dev/null
cmake --build $build --target capi_test_plugin lissom_face lissom_python lissom_jni
# Neither Python nor the JVM is instrumented, or frees everything as it exits. The sanitizer must
# find libstdc++ as it starts, to follow exceptions. The JVM handles its own faults.
# Left out are the tests that run the command, which has its own copy of the sanitizer, or that need
# RTLD_DEEPBIND, which the sanitizer refuses.
runtime=$(clang-19 -print-file-name="libclang_rt.asan-$(uname -m).so")
LD_PRELOAD="$runtime libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0:handle_segv=0 LISSOM_BUILD=$build \
  build/venv/bin/python -m pytest -q --capture=sys tests/python/package tests/python/kotlin \
  --ignore tests/python/package/test_distribution.py \
  -k "not what_the_command_gives and not loaded_globally"
