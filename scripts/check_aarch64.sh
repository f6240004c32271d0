#!/bin/sh
# Cross-compiles for 64-bit Arm, verifies libtensorflowlite_c.so, and runs the op, backend
# and C API tests under qemu-user. Needs the models, build/venv and packages/aarch64.txt.
# Usage: check_aarch64.sh [CMAKE_OPTION...]
set -eu
cd "$(dirname "$0")/.."
build=build/aarch64
emulate="qemu-aarch64 -L /usr/aarch64-linux-gnu"

# Prints the stripped library's size. Arguments go to the verifier.
verify() {
  mkdir -p $build/stripped
  aarch64-linux-gnu-strip -o $build/stripped/libtensorflowlite_c.so $build/lib/libtensorflowlite_c.so
  build/venv/bin/python packaging/verify.py --must-run $build/stripped "$@"
}

face_models=
for name in face_detection_short_range face_detection_full_range_sparse face_landmark \
  face_landmark_with_attention; do
  face_models="$face_models;build/models/$name.tflite"
done
# Nothing here reads a bundle, and the zip library would have to be fetched.
cmake --preset aarch64 -DLISSOM_BUNDLES=OFF -DLISSOM_BUILD_TESTS=ON -DLISSOM_BUILD_GPU=OFF \
  -DLISSOM_SELECTED_MODELS="${face_models#;}" "$@"
cmake --build $build --target capi_example
verify --selected-ops --max-bytes 600000
for model in $(echo "$face_models" | tr ';' ' '); do
  $emulate $build/bin/capi_example "$model"
done
$emulate $build/bin/capi_example build/models/selfie_segmentation.tflite 2>&1 |
  grep "ops that are not registered"

cmake --preset aarch64 -DLISSOM_BUILD_GPU=ON -DLISSOM_SELECTED_MODELS=
cmake --build $build --target capi_model_server capi_test cpu_test
verify

# test_catalog.py is left out because it runs programs from the host build.
ctest --test-dir $build --output-on-failure --no-tests=error -R '^(capi|cpu)$' &
LISSOM_SERVER="$emulate $build/bin/capi_model_server" \
  build/venv/bin/python -m pytest -q -p support.emulated tests/python/ops \
  --ignore tests/python/ops/test_catalog.py || failed=1
wait $!
exit "${failed:-0}"
