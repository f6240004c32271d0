#!/bin/sh
# Builds the interpreter and every op for Cortex-M33, and fails if the linked program has a heap,
# exceptions, RTTI or static constructors. build/cortex-m33/every_op.map shows who needs a symbol.
# Then measures compiled and interpreted models under QEMU, and fails if one misses a bar of
# docs/firmware.md or gives other outputs. That part needs the host build and the corpus.
# Usage: check_firmware.sh [CMAKE_OPTION...]
set -eu
cd "$(dirname "$0")/.."
program=build/cortex-m33/bin/every_op

cmake --preset cortex-m33 "$@"
cmake --build build/cortex-m33 --target every_op
arm-none-eabi-size $program
symbols=$(arm-none-eabi-nm --demangle $program && arm-none-eabi-size -A $program)

status=0
forbid() {
  if printf '%s\n' "$symbols" | grep -E "$2" >&2; then
    echo "error: the firmware has $1" >&2
    status=1
  fi
}
forbid "a heap" ' _*(malloc|calloc|realloc|free|sbrk)(_r)?$| operator (new|delete)'
forbid "exceptions" '__cxa_(throw|allocate_exception|begin_catch)|__gxx_personality|_Unwind_|__throw_'
forbid "RTTI" ' typeinfo |__dynamic_cast'
forbid "static constructors" '_GLOBAL__sub_I|^\.(preinit|init|fini)_array|__cxa_guard|atexit'

if [ -d "${LISSOM_CORPUS:-../shared/corpus}/models" ]; then
  build/venv/bin/python -m bench.firmware || status=1
else
  echo "There is no corpus, so no model is measured; set LISSOM_CORPUS." >&2
fi
build/venv/bin/python -m pytest -q tests/python/firmware || status=1
exit $status
