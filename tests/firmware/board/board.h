// What a program for the emulated board can call. It defines `int main(void)`; bench/board.py
// builds and runs it. Input and output go through semihosting.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef BOARD_TIMER
#define BOARD_TIMER 0x50000000  // On mps2-an505.
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Reads the next bytes of the run's input. Returns how many there were.
size_t BoardRead(void* bytes, size_t count);
// Appends to the run's output.
void BoardWrite(const void* bytes, size_t count);
// Appends to the run's log, which is shown when the program fails.
void BoardPrint(const char* text);

// A timer that falls by a fixed amount for each instruction.
static inline __attribute__((always_inline)) uint32_t BoardTimer(void) {
  uint32_t ticks;
  __asm volatile("ldr %0, [%1, #4]" : "=l"(ticks) : "l"(BOARD_TIMER) : "memory");
  return ticks;
}
// Appends to the run's instruction counts.
void BoardRecord(uint32_t ticks);

// Runs a statement and records how many instructions it took, up to a thousand million.
#define BOARD_COUNT(...)                       \
  do {                                         \
    const uint32_t board_start = BoardTimer(); \
    __VA_ARGS__;                               \
    BoardRecord(board_start - BoardTimer());   \
  } while (0)

#ifdef __cplusplus
}
#endif
