// Start-up, semihosting and the stack meter for QEMU's MPS2 boards. Static constructors are not
// run, and there is no heap: a program that needs one does not link.

#include "board.h"

extern uint32_t data_image[], data_begin[], data_end[], bss_end[], stack_limit[], stack_top[];
int main(void);

enum { kOpen = 1, kPrint = 4, kWrite = 5, kRead = 6, kExit = 0x20 };
enum { kReadMode = 1, kWriteMode = 5 };
enum { kNormalExit = 0x20026, kFaultStatus = 99 };
// The files "0", "1" and "2". The last holds the timer's ticks, then the stack's size.
// Without the first, the others are not made.
enum { kInput, kOutput, kMeters, kFileCount };

static const uint32_t kUnusedStack = 0xA55AC33C;
static uint8_t handles[kFileCount];

static uintptr_t Semihost(uintptr_t request, const void* arguments) {
  register uintptr_t r0 __asm("r0") = request;
  register const void* r1 __asm("r1") = arguments;
  __asm volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static __attribute__((noinline)) uintptr_t Request(uintptr_t request, uintptr_t a, uintptr_t b,
                                                   uintptr_t c) {
  const uintptr_t arguments[] = {a, b, c};
  return Semihost(request, arguments);
}

size_t BoardRead(void* bytes, size_t count) {
  return count - Request(kRead, handles[kInput], (uintptr_t)bytes, count);
}

void BoardWrite(const void* bytes, size_t count) {
  Request(kWrite, handles[kOutput], (uintptr_t)bytes, count);
}

void BoardPrint(const char* text) { Semihost(kPrint, text); }

void BoardRecord(uint32_t ticks) {
  Request(kWrite, handles[kMeters], (uintptr_t)&ticks, sizeof(ticks));
}

static void Fault(void) { Request(kExit, kNormalExit, kFaultStatus, 0); }

void Reset(void) {
#ifdef __ARM_FP
  *(volatile uint32_t*)0xE000ED88 = 0xF << 20;  // CPACR: allows the FPU.
  __asm volatile("dsb; isb");
#endif
#ifndef __ARM_FEATURE_UNALIGNED
  *(volatile uint32_t*)0xE000ED14 |= 1 << 3;  // CCR: traps unaligned access, as Cortex-M0+ does.
#endif
  // Volatile, so that the loops do not link memcpy and memset into a program that has neither.
  volatile uint32_t* word = data_begin;
  for (const uint32_t* from = data_image; word < data_end;) *word++ = *from++;
  while (word < bss_end) *word++ = 0;
  uint32_t* stack;
  __asm volatile("mov %0, sp" : "=r"(stack));
  for (word = stack_limit; word < stack;) *word++ = kUnusedStack;

  for (uint32_t file = 0; file < kFileCount; ++file) {
    const uint32_t name = '0' + file;
    handles[file] = Request(kOpen, (uintptr_t)&name, file == kInput ? kReadMode : kWriteMode, 1);
    if (handles[file] == UINT8_MAX) break;
  }
  volatile uint32_t* timer = (volatile uint32_t*)BOARD_TIMER;
  timer[2] = UINT32_MAX;
  timer[0] = 1;

  const int status = main();
  for (word = stack_limit; *word == kUnusedStack;) ++word;
  BoardRecord((uintptr_t)stack_top - (uintptr_t)word);
  Request(kExit, kNormalExit, status, 0);
}

// Other faults are disabled, and so become hard faults.
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void);
} kVectors = {stack_top, {Reset, Fault, Fault}};
