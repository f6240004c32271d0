#include "lissom/micro/tflite/platform.h"

#include <cstdio>
#include <ctime>

#include "lissom/base/footprint.h"

namespace {

void Print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  DebugLog(format, arguments);
  va_end(arguments);
}

}  // namespace

[[gnu::weak]] void DebugLog(const char* format, va_list arguments) {
  if constexpr (!lissom::kIsFirmware) std::vfprintf(stderr, format, arguments);
}

[[gnu::weak]] void tflite::InitializeTarget() {}

[[gnu::weak]] uint32_t tflite::GetCurrentTimeTicks() {
  if constexpr (lissom::kIsFirmware) return 0;
  return static_cast<uint32_t>(std::clock());
}

[[gnu::weak]] uint32_t tflite::ticks_per_second() {
  return lissom::kIsFirmware ? 0 : CLOCKS_PER_SEC;
}

void VMicroPrintf(const char* format, va_list arguments) {
  DebugLog(format, arguments);
  Print(lissom::kIsFirmware ? "\r\n" : "\n");
}

void MicroPrintf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  VMicroPrintf(format, arguments);
  va_end(arguments);
}
