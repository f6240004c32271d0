// Logging, time and assertions, under TFLite Micro's names.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <cstdlib>

// A program defines these four to suit its board. The defaults do nothing in firmware; elsewhere
// they use standard error and the process's clock.
extern "C" void DebugLog(const char* format, va_list arguments);
namespace tflite {
void InitializeTarget();
uint32_t GetCurrentTimeTicks();
uint32_t ticks_per_second();
}  // namespace tflite

// Write a line through DebugLog.
void MicroPrintf(const char* format, ...);
void VMicroPrintf(const char* format, va_list arguments);

#define TFLITE_ABORT abort()
#define TFLITE_CHECK(condition) ((condition) ? static_cast<void>(0) : TFLITE_ABORT)
#define TFLITE_CHECK_EQ(a, b) TFLITE_CHECK((a) == (b))
#define TFLITE_CHECK_NE(a, b) TFLITE_CHECK((a) != (b))
#define TFLITE_CHECK_GE(a, b) TFLITE_CHECK((a) >= (b))
#define TFLITE_CHECK_GT(a, b) TFLITE_CHECK((a) > (b))
#define TFLITE_CHECK_LE(a, b) TFLITE_CHECK((a) <= (b))
#define TFLITE_CHECK_LT(a, b) TFLITE_CHECK((a) < (b))

#ifdef NDEBUG
#define TFLITE_DCHECK(condition) static_cast<void>(sizeof(!(condition)))
#else
#define TFLITE_DCHECK(condition) TFLITE_CHECK(condition)
#endif
#define TFLITE_DCHECK_EQ(a, b) TFLITE_DCHECK((a) == (b))
#define TFLITE_DCHECK_NE(a, b) TFLITE_DCHECK((a) != (b))
#define TFLITE_DCHECK_GE(a, b) TFLITE_DCHECK((a) >= (b))
#define TFLITE_DCHECK_GT(a, b) TFLITE_DCHECK((a) > (b))
#define TFLITE_DCHECK_LE(a, b) TFLITE_DCHECK((a) <= (b))
#define TFLITE_DCHECK_LT(a, b) TFLITE_DCHECK((a) < (b))

// Keeps a virtual destructor from linking the heap.
#ifdef LISSOM_FIRMWARE
#define TF_LITE_REMOVE_VIRTUAL_DELETE \
  static void operator delete(void*) {}
#else
#define TF_LITE_REMOVE_VIRTUAL_DELETE
#endif
