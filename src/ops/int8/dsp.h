// The instructions of the Cortex-M DSP extension that the int8 kernels use.
//
// A word holds four int8 values, or a pair of int16. ACLE has no names for the forms that rotate or
// shift an operand, and GCC does not find them by itself, so those are one line of assembly each.
#pragma once

#include <cstdint>

#if defined(__ARM_FEATURE_SIMD32) && __ARM_ARCH_PROFILE == 'M' && \
    defined(__ARM_FEATURE_UNALIGNED) && !defined(__ARM_BIG_ENDIAN) && defined(__GNUC__)
#define LISSOM_DSP 1
#else
#define LISSOM_DSP 0
#endif

// Firmware is built for size, which would otherwise leave calls inside the inner loops.
#define LISSOM_INLINE [[gnu::always_inline]] inline

// Marks a function that holds an inner loop. When GCC builds for size it does not give registers to
// inner loops first, which costs a fifth of their speed.
#if defined(__arm__) && !defined(__clang__) && defined(__OPTIMIZE_SIZE__)
#define LISSOM_HOT [[gnu::noinline, gnu::optimize("O2")]]
#else
#define LISSOM_HOT [[gnu::noinline]]
#endif

#if LISSOM_DSP
#include <arm_acle.h>

namespace lissom::ops::int8 {

using Word [[gnu::may_alias]] = int32_t;
using UnalignedWord [[gnu::may_alias, gnu::aligned(1)]] = int32_t;

LISSOM_INLINE int32_t Load(const int8_t* values) {
  return *reinterpret_cast<const UnalignedWord*>(values);
}
LISSOM_INLINE void Store(int32_t word, int8_t* values) {
  *reinterpret_cast<UnalignedWord*>(values) = word;
}

// The pair that removes a zero point when it is added.
LISSOM_INLINE int32_t OffsetPair(int32_t zero_point) {
  return static_cast<int32_t>(static_cast<uint16_t>(-zero_point) * 0x10001U);
}

// Values 0 and 2 of a word as a pair, or values 1 and 3, with or without a pair added.
LISSOM_INLINE int32_t Even(int32_t word) { return __sxtb16(word); }
LISSOM_INLINE int32_t Even(int32_t word, int32_t offset) { return __sxtab16(offset, word); }
LISSOM_INLINE int32_t Odd(int32_t word) {
  int32_t pair;
  asm("sxtb16 %0, %1, ror #8" : "=r"(pair) : "r"(word));
  return pair;
}
LISSOM_INLINE int32_t Odd(int32_t word, int32_t offset) {
  int32_t pair;
  asm("sxtab16 %0, %1, %2, ror #8" : "=r"(pair) : "r"(offset), "r"(word));
  return pair;
}

// The larger of each of the four values. One statement, so that nothing changes the flags between.
LISSOM_INLINE int32_t Larger(int32_t a, int32_t b) {
  int32_t larger;
  asm("ssub8 %0, %1, %2\nsel %0, %1, %2" : "=&r"(larger) : "r"(a), "r"(b) : "cc");
  return larger;
}

// These add products of halves to a sum, which wraps. They are volatile to keep their order: a
// compiler that moves loads ahead of them runs out of registers.
#define LISSOM_MULTIPLY_ADD(name, instruction)                                \
  LISSOM_INLINE void name(int32_t& sum, int32_t a, int32_t b) {               \
    asm volatile(instruction " %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b)); \
  }
LISSOM_MULTIPLY_ADD(AddLowLow, "smlabb")
LISSOM_MULTIPLY_ADD(AddLowHigh, "smlabt")
LISSOM_MULTIPLY_ADD(AddHighHigh, "smlatt")
#undef LISSOM_MULTIPLY_ADD

LISSOM_INLINE int32_t Doubled(int32_t significand) {
  return static_cast<int32_t>(static_cast<uint32_t>(significand) << 1);
}

// DoublingHighMultiply, for a significand of at least 2^30. Doubled, it reads as 2^32 too low, and
// adding the value back makes up for that.
LISSOM_INLINE int32_t MultiplyHigh(int32_t value, int32_t doubled_significand) {
  int32_t product;
  asm("smmlar %0, %1, %2, %1" : "=r"(product) : "r"(value), "r"(doubled_significand));
  return product;
}

// Saturate<int8_t>((a + b) >> 1), where the sum saturates too.
LISSOM_INLINE int32_t SaturatedHalfSum(int32_t a, int32_t b) {
  int32_t result;
  asm("ssat %0, #8, %1, asr #1" : "=r"(result) : "r"(__qadd(a, b)));
  if (result < INT8_MIN || result > INT8_MAX) __builtin_unreachable();
  return result;
}

}  // namespace lissom::ops::int8
#endif
