#include "ops/int8/dots.h"

#include "ops/int8/dsp.h"
#include "ops/int8/loops.h"

namespace lissom::ops::int8 {
namespace {

// With the eight registers of Cortex-M0, one row at a time is faster than four.
#if defined(__thumb__) && !defined(__thumb2__)
constexpr bool kHasFewRegisters = true;
#else
constexpr bool kHasFewRegisters = false;
#endif

// How many of `depth` terms are added a word at a time.
LISSOM_INLINE int32_t InWords(int32_t depth) { return LISSOM_DSP ? depth & ~3 : 0; }

LISSOM_HOT void AddBytesByFourRows(const int8_t* inputs, int32_t zero_point, const int8_t* weights,
                                   int32_t step, int32_t depth, uint32_t* sums,
                                   const uint32_t* sums_end) {
  for (;; weights += 4 * step) {
    uint32_t a = sums[0];
    uint32_t b = sums[1];
    uint32_t c = sums[2];
    uint32_t d = sums[3];
    int32_t i = 0;
    do {
      const int32_t input = inputs[i] - zero_point;
      a += input * weights[i];
      b += input * weights[i + step];
      c += input * weights[i + 2 * step];
      d += input * weights[i + 3 * step];
    } while (++i != depth);
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
    sums += 4;
    if (sums == sums_end) return;
  }
}

}  // namespace

LISSOM_HOT uint32_t Dot(const int8_t* inputs, int32_t zero_point, const int8_t* weights,
                        int32_t depth) {
#if LISSOM_DSP
  const int8_t* const end = inputs + depth;
  int32_t words = 0;
  if (const int8_t* const words_end = inputs + InWords(depth); inputs != words_end) {
    const int32_t offset = OffsetPair(zero_point);
    do {
      const int32_t word = Load(inputs);
      const int32_t factors = Load(weights);
      words = __smlad(Even(word, offset), Even(factors), words);
      words = __smlad(Odd(word, offset), Odd(factors), words);
      inputs += 4;
      weights += 4;
    } while (inputs != words_end);
  }
  auto sum = static_cast<uint32_t>(words);
  while (inputs != end) sum += (*inputs++ - zero_point) * *weights++;
#else
  uint32_t sum = 0;
  // Counting down to zero needs no comparison.
  for (int32_t i = depth - 1; i >= 0; --i) sum += (inputs[i] - zero_point) * weights[i];
#endif
  return sum;
}

void AddDots(const int8_t* inputs, int32_t zero_point, const int8_t* weights, int32_t step,
             int32_t depth, int32_t rows, uint32_t* sums) {
  const int32_t words = InWords(depth);
  int32_t row = kHasFewRegisters ? 0 : rows & -4;
#if LISSOM_DSP
  if (row != 0 && words != 0) {
    Word* const first = reinterpret_cast<Word*>(sums);
    AddRowProducts(
        {first, first + row, inputs, weights, step, OffsetPair(zero_point), inputs + words});
  }
#endif
  if (row != 0 && words != depth) {
    AddBytesByFourRows(inputs + words, zero_point, weights + words, step, depth - words, sums,
                       sums + row);
  }
  for (; row < rows; ++row) sums[row] += Dot(inputs, zero_point, weights + row * step, depth);
}

}  // namespace lissom::ops::int8
