// The CPU backend's unit of work. Every tensor is seen as images, and every layer computes a
// range of one image's rows. That lets layers run interleaved, handing each other a few rows at
// a time through the cache, and lets threads take bands of rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "ops/common/window.h"
#include "passes/operation.h"

namespace lissom::cpu {

using ops::IndexRange;
using passes::ImageShape;

inline constexpr int kNoBuffer = -1;
inline constexpr size_t kCacheLine = 64;

// A tensor as the backend stores it.
struct Buffer {
  DataType type = DataType::kFloat32;
  ImageShape shape;
  // Elements from one pixel to the next. Elements past the channels are written, but meaningless.
  int32_t stride = 0;
  // Where the data is, unless it is in the kernel's scratch memory.
  int32_t tensor = kNoTensor;
  const void* constant = nullptr;
  int alias_of = kNoBuffer;  // The same bytes in another shape.

  size_t row_bytes() const { return BytesPerElement(type) * stride * shape.width; }
  size_t image_bytes() const { return row_bytes() * shape.height; }
  size_t bytes() const { return image_bytes() * shape.images; }
};

// The rows of one image: all of them, or the latest few in a ring.
struct Plane {
  std::byte* data = nullptr;
  size_t row_bytes = 0;
  int32_t first_row = 0;  // Stored at `data`.
  int32_t ring_rows = 1;
  int32_t stride = 0;

  int32_t Slot(int32_t y) const {
    const int32_t row = y - first_row;
    return row < ring_rows ? row : row % ring_rows;
  }
  template <typename T>
  T* Row(int32_t y) const {
    return reinterpret_cast<T*>(data + Slot(y) * row_bytes);
  }
  // How many rows from `y` on follow each other in memory.
  int32_t ContiguousRows(int32_t y) const { return ring_rows - Slot(y); }
};

// One thread's part of some work.
struct Share {
  int32_t index = 0;
  int32_t count = 1;

  IndexRange Of(int32_t total) const {
    if (count == 1) return {0, total};
    return {static_cast<int32_t>(int64_t{total} * index / count),
            static_cast<int32_t>(int64_t{total} * (index + 1) / count)};
  }
};

// Below this many multiply-adds, handing work to another thread costs more than it saves.
inline constexpr int64_t kMinWorkPerShare = 60'000;

inline int32_t ShareCount(int64_t work, int32_t most) {
  return static_cast<int32_t>(std::clamp<int64_t>(work / kMinWorkPerShare, 1, most));
}

// One call of a layer.
struct Job {
  Plane input;
  Plane second;
  Plane output;
  IndexRange rows;
  std::byte* scratch = nullptr;
  Share share;  // Of the output channels; see Layer::channel_shares.
};

struct Layer {
  std::string name;  // Empty for helpers that stand for no node.
  int32_t node = 0;
  std::array<int, 2> inputs = {kNoBuffer, kNoBuffer};
  int output = kNoBuffer;

  // Runs at most BandRows(output) rows. Must be safe to call from several threads at once.
  std::function<void(const Job&)> run;
  // The rows of the first input that output rows need; never decreasing. When empty, and always
  // for the second input, it is the same rows, or the only row of a broadcast input.
  std::function<IndexRange(IndexRange)> input_rows;

  size_t scratch_bytes = 0;
  size_t weight_bytes = 0;
  int64_t work = 0;            // For one image, in multiply-adds or their equivalent.
  int32_t channel_shares = 1;  // Into how many shares threads may divide the output channels.
  bool feeds_next = false;     // Its output is best used at once, even when it is small.
};

inline constexpr int32_t kTilePixels = 24;  // A multiple of every tile height.

// Rows per call: enough pixels to fill whole register tiles and to reuse the weights.
inline int32_t BandRows(const ImageShape& shape) {
  constexpr int32_t kPixels = 64;
  const int32_t least = DivideRoundingUp(kPixels, shape.width);
  for (int32_t rows = least; rows < 2 * least; ++rows) {
    if (int64_t{rows} * shape.width % kTilePixels == 0) return std::min(rows, shape.height);
  }
  return std::min(least, shape.height);
}

// The rows that a window reads for a range of output rows.
inline IndexRange WindowRows(const ops::WindowAxis& axis, IndexRange rows) {
  const int32_t end = axis.Origin(rows.end - 1) + (axis.taps - 1) * axis.dilation + 1;
  return {std::clamp(axis.Origin(rows.begin), 0, axis.input), std::clamp(end, 0, axis.input)};
}

}  // namespace lissom::cpu
