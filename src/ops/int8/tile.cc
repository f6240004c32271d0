#include "ops/int8/tile.h"

#if LISSOM_DSP
namespace lissom::ops::int8 {
namespace {

constexpr int32_t kStepWords = kTileStepBytes / sizeof(Word);

using Half [[gnu::may_alias]] = int16_t;

void FinishSlowly(const TileJob& job, int32_t channel, const int32_t* sums) {
  for (int32_t pixel = 0; pixel < kTilePixels; ++pixel) {
    job.output[pixel * job.channels + channel] =
        Requantize(sums[pixel], job.significands[channel], job.shifts[channel], job.rounding >> 1);
  }
}

}  // namespace

Tile::Tile(const ConvLayer& layer, int32_t depth, void* storage)
    : job_{.lead = (depth - 1) % kTileStepTerms + 1,
           .bias = layer.output.bias.empty() ? nullptr : layer.output.bias.data(),
           .words = static_cast<Word*>(storage),
           .significands = layer.output.significands.data(),
           .shifts = layer.output.shifts.data(),
           .output = nullptr,
           .channels = layer.output_channels,
           .rounding = RoundingOf(layer.output.zero_point),
           .end = static_cast<Word*>(storage) + ((depth - 1) / kTileStepTerms + 1) * kStepWords,
           .weights = layer.weights.data(),
           .finish_slowly = FinishSlowly},
      zero_point_(layer.input_zero_point),
      offset_(OffsetPair(zero_point_)) {}

LISSOM_HOT void Tile::Fill(const int8_t* first, int32_t pixel_step, int32_t line,
                           int32_t line_step) {
  if (line % kTileStepTerms != 0) return FillBytes(first, pixel_step, line, line_step);
  const int32_t offset = offset_;
  for (Word* step = job_.words;; first += line_step) {
    const int8_t* next = first;
    do {
      const int32_t a = Load(next);
      const int32_t b = Load(next + pixel_step);
      const int32_t c = Load(next + 2 * pixel_step);
      const int32_t d = Load(next + 3 * pixel_step);
      next += kTileStepTerms;
      step[0] = Even(a, offset);
      step[1] = Even(b, offset);
      step[2] = Even(c, offset);
      step[3] = Even(d, offset);
      step[4] = Odd(a, offset);
      step[5] = Odd(b, offset);
      step[6] = Odd(c, offset);
      step[7] = Odd(d, offset);
      step += kStepWords;
    } while (next != first + line);
    if (step == job_.end) return;
  }
}

LISSOM_HOT void Tile::FillBytes(const int8_t* first, int32_t pixel_step, int32_t line,
                                int32_t line_step) {
  Word* step = job_.words;
  const auto fill = [&](int32_t term, int32_t a, int32_t b, int32_t c, int32_t d) {
    // Terms 0 and 2 are the even pair.
    Half* const half = reinterpret_cast<Half*>(step + (term & 1) * kTilePixels) + (term >> 1);
    half[0] = static_cast<int16_t>(a);
    half[2] = static_cast<int16_t>(b);
    half[4] = static_cast<int16_t>(c);
    half[6] = static_cast<int16_t>(d);
  };
  for (int32_t i = 0; i < kStepWords; ++i) static_cast<volatile Word*>(step)[i] = 0;
  const int32_t zero_point = zero_point_;
  int32_t term = 0;
  int32_t terms = job_.lead;
  for (;; first += line_step) {
    const int8_t* next = first;
    do {
      fill(term, next[0] - zero_point, next[pixel_step] - zero_point,
           next[2 * pixel_step] - zero_point, next[3 * pixel_step] - zero_point);
      if (++term == terms) {
        if ((step += kStepWords) == job_.end) return;
        term = 0;
        terms = kTileStepTerms;
      }
    } while (++next != first + line);
  }
}

LISSOM_HOT void Tile::FillPixel(int32_t pixel, const int8_t* run) {
  const int32_t offset = offset_;
  const Word* const end = job_.end;
  // The terms that the first step lacks are the zero point.
  const uint32_t kept = ~uint32_t{0} >> (8 * (kTileStepTerms - job_.lead));
  const uint32_t zeros = static_cast<uint8_t>(zero_point_) * 0x01010101U;
  auto word = static_cast<int32_t>((Load(run) & kept) | (zeros & ~kept));
  run += job_.lead;
  for (Word* step = job_.words;; word = Load(run), run += kTileStepTerms) {
    step[pixel] = Even(word, offset);
    step[kTilePixels + pixel] = Odd(word, offset);
    if ((step += kStepWords) == end) return;
  }
}

}  // namespace lissom::ops::int8
#endif
