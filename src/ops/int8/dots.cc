#include "ops/int8/dots.h"

#include "ops/int8/dsp.h"

namespace lissom::ops::int8 {
namespace {

// How many of `depth` terms are added a word at a time.
LISSOM_INLINE int32_t InWords(int32_t depth) { return LISSOM_DSP ? depth & ~3 : 0; }

#if LISSOM_DSP
LISSOM_INLINE void AddWord(int32_t& sum, int32_t even, int32_t odd, int32_t weights) {
  AddBoth(sum, even, Even(weights));
  AddBoth(sum, odd, Odd(weights));
}

// Four rows share the unpacking of each word of inputs. This takes every register.
[[gnu::noinline]] void AddWordsOfFourRows(const int8_t* inputs, int32_t offset, const int8_t* upper,
                                          int32_t step, const int8_t* end, Word* sums) {
  int32_t a = sums[0];
  int32_t b = sums[1];
  int32_t c = sums[2];
  int32_t d = sums[3];
  const int8_t* lower = upper + 2 * step;
  do {
    const int32_t word = LoadNext(inputs);
    const int32_t even = Even(word, offset);
    const int32_t odd = Odd(word, offset);
    AddWord(b, even, odd, LoadAt(upper, step));
    AddWord(a, even, odd, LoadNext(upper));
    AddWord(d, even, odd, LoadAt(lower, step));
    AddWord(c, even, odd, LoadNext(lower));
  } while (inputs != end);
  sums[0] = a;
  sums[1] = b;
  sums[2] = c;
  sums[3] = d;
}
#endif

LISSOM_INLINE void AddBytesOfFourRows(const int8_t* inputs, int32_t zero_point,
                                      const int8_t* weights, int32_t step, const int8_t* end,
                                      uint32_t* sums) {
  uint32_t a = sums[0];
  uint32_t b = sums[1];
  uint32_t c = sums[2];
  uint32_t d = sums[3];
  do {
    const int32_t input = *inputs++ - zero_point;
    a += input * weights[0];
    b += input * weights[step];
    c += input * weights[2 * step];
    d += input * weights[3 * step];
    ++weights;
  } while (inputs != end);
  sums[0] = a;
  sums[1] = b;
  sums[2] = c;
  sums[3] = d;
}

}  // namespace

uint32_t Dot(const int8_t* inputs, int32_t zero_point, const int8_t* weights, int32_t depth) {
  const int8_t* const end = inputs + depth;
  int32_t words = 0;
#if LISSOM_DSP
  if (const int8_t* const words_end = inputs + InWords(depth); inputs != words_end) {
    const int32_t offset = OffsetPair(zero_point);
    do {
      const int32_t word = LoadNext(inputs);
      AddWord(words, Even(word, offset), Odd(word, offset), LoadNext(weights));
    } while (inputs != words_end);
  }
#endif
  auto sum = static_cast<uint32_t>(words);
  while (inputs != end) sum += (*inputs++ - zero_point) * *weights++;
  return sum;
}

void AddDots(const int8_t* inputs, int32_t zero_point, const int8_t* weights, int32_t step,
             int32_t depth, int32_t rows, uint32_t* sums) {
  const int32_t words = InWords(depth);
  int32_t row = 0;
  for (; row <= rows - 4; row += 4) {
    const int8_t* const first = weights + row * step;
#if LISSOM_DSP
    if (words != 0) {
      AddWordsOfFourRows(inputs, OffsetPair(zero_point), first, step, inputs + words,
                         reinterpret_cast<Word*>(sums + row));
    }
#endif
    if (words != depth) {
      AddBytesOfFourRows(inputs + words, zero_point, first + words, step, inputs + depth,
                         sums + row);
    }
  }
  for (; row < rows; ++row) sums[row] += Dot(inputs, zero_point, weights + row * step, depth);
}

}  // namespace lissom::ops::int8
