// The innermost loops of the DSP kernels. Each needs all 14 registers, which compilers do not
// manage without spills and copies, so they are in assembly and the same at every optimisation
// level. They read their structs with LDM: the order of the members is fixed.
#pragma once

#include <cstdint>

#include "ops/int8/dsp.h"

#if LISSOM_DSP
namespace lissom::ops::int8 {

struct RowsJob {
  Word* sums;
  const Word* sums_end;  // A positive multiple of four later.
  const int8_t* inputs;
  const int8_t* weights;
  int32_t step;              // From one row of weights to the next.
  int32_t offset;            // The inputs' OffsetPair.
  const int8_t* inputs_end;  // A positive multiple of four later.
};

// Adds each row's dot product to its sum, four rows at a time.
void AddRowProducts(const RowsJob& job);

struct TileJob {
  int32_t lead;         // Terms in the first step.
  const int32_t* bias;  // May be null.
  Word* words;          // The tile.
  const int32_t* significands;
  const int8_t* shifts;
  int8_t* output;
  int32_t channels;
  int32_t rounding;
  Word* end;
  const int8_t* weights;
  // Stores the outputs of a channel that RequantizeSmall does not serve.
  void (*finish_slowly)(const TileJob& job, int32_t channel, const int32_t* sums);
};

// Computes every channel of a tile's four pixels, all but their limits.
void MultiplyTile(const TileJob& job);

// Three rows of channels a to d as pairs.
struct Column {
  int32_t a;  // Rows 0 and 1.
  int32_t c;
  int32_t ac;  // Row 2.
  int32_t b;
  int32_t d;
  int32_t bd;
};

struct ColumnSource {
  const int8_t* rows[3];
  int32_t steps[3];  // From one column to the next.
  int32_t offset;    // An OffsetPair.
};

// Fills at least one column, from column `first` of the source on.
void WidenColumns(const ColumnSource& source, int32_t first, Column* begin, const Column* end);

// Everything constant about four channels of a 3x3 depthwise convolution.
struct ChannelGroup {
  struct Scale {
    int32_t doubled_significand;
    int32_t flipped_shift;
  };

  int32_t bias[4];
  Column weights[3];
  Scale first_scales[2];
  int32_t rounding;
  int32_t rewind;  // Bytes from the end of a window's columns back to the start of the next's.
  Scale last_scales[2];
  int32_t output_step;
};

// Computes at least one pixel, all but the limits, for channels that RequantizeSmall serves.
void MultiplyColumns(const ChannelGroup& group, const Column* columns, int8_t* output,
                     const int8_t* end);

}  // namespace lissom::ops::int8
#endif
