// The core of CONV_2D on the DSP extension. A pixel's window is a row of a matrix product, and a
// tile is four such rows, widened to int16. A word of weights is then unpacked once for 16
// products, and the weights are read in the order in which a file stores them.
#pragma once

#include <cstdint>

#include "ops/int8/conv.h"
#include "ops/int8/loops.h"

namespace lissom::ops::int8 {

inline constexpr int32_t kTilePixels = 4;
// A step is four terms: each pixel's even pair, then each pixel's odd pair. A depth that is no
// multiple of four has its short step first, so that the word of weights lies inside their row.
inline constexpr int32_t kTileStepTerms = 4;
inline constexpr int32_t kTileStepBytes = kTilePixels * kTileStepTerms * sizeof(int16_t);

#if LISSOM_DSP
class Tile {
 public:
  // For a depth of at least one whole step.
  Tile(const ConvLayer& layer, int32_t depth, void* storage);

  // From windows that start `pixel_step` apart, whose lines have `line` terms and start `line_step`
  // apart.
  void Fill(const int8_t* first, int32_t pixel_step, int32_t line, int32_t line_step);
  // From one window as a run.
  void FillPixel(int32_t pixel, const int8_t* run);

  // Computes every channel of the four pixels, all but their limits.
  LISSOM_INLINE void Multiply(int8_t* output) {
    job_.output = output;
    MultiplyTile(job_);
  }

 private:
  void FillBytes(const int8_t* first, int32_t pixel_step, int32_t line, int32_t line_step);

  TileJob job_;
  int32_t zero_point_;
  int32_t offset_;
};
#endif

}  // namespace lissom::ops::int8
