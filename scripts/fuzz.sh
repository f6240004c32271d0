#!/bin/sh
# Fuzzes the runtime with models, starting from those that the op tests build.
# Usage: fuzz.sh SECONDS [LIBFUZZER_OPTION...]
# Needs the release build of tensorflowlite_c, and build/venv. Inputs that fail are saved in
# build/fuzz; give one to build/sanitize/bin/model_fuzzer to see the report again.
set -eu
seconds=${1:?usage: fuzz.sh SECONDS [LIBFUZZER_OPTION...]}
shift
cd "$(dirname "$0")/.."

[ -f build/sanitize/build.ninja ] || cmake --preset sanitize
cmake --build build/sanitize --target model_fuzzer

if [ ! -d build/fuzz/seeds ]; then
  mkdir -p build/fuzz/new_seeds build/fuzz/corpus
  LISSOM_SEED_DIR=build/fuzz/new_seeds PYTHONPATH=tests/fuzz:tests/python \
    build/venv/bin/python -m pytest --quiet -p save_seeds tests/python/ops \
    --ignore=tests/python/ops/test_catalog.py
  mv build/fuzz/new_seeds build/fuzz/seeds
fi

exec build/sanitize/bin/model_fuzzer -max_total_time="$seconds" -max_len=8192 -timeout=20 \
  -artifact_prefix=build/fuzz/ "$@" build/fuzz/corpus build/fuzz/seeds
