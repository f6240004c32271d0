#include "lissom/vision/resize.h"

#include <algorithm>
#include <vector>

namespace lissom::vision {
namespace {

ptrdiff_t StrideOf(const MutableImage& image) {
  return image.row_stride != 0 ? image.row_stride
                               : ptrdiff_t{1} * image.width * BytesPerPixel(image.format);
}

uint8_t* RowOf(const MutableImage& image, int y) { return image.data + y * StrideOf(image); }

// Input pixel `from` makes up this share of output pixel `to`.
struct Tap {
  int32_t to;
  int32_t from;
  float share;
};

// Ordered by `to`. Edges are compared in units of 1 / (inputs * outputs) of the axis.
std::vector<Tap> TapsAlong(int64_t inputs, int64_t outputs, Resampling resampling) {
  std::vector<Tap> taps;
  for (int32_t to = 0; to < outputs; ++to) {
    const int64_t begin = to * inputs;
    const int64_t end = begin + inputs;
    if (resampling == Resampling::kNearest) {
      taps.push_back({to, static_cast<int32_t>((begin + end) / (2 * outputs)), 1});
      continue;
    }
    for (auto from = static_cast<int32_t>(begin / outputs); from * outputs < end; ++from) {
      const int64_t shared = std::min(end, (from + 1) * outputs) - std::max(begin, from * outputs);
      taps.push_back({to, from, static_cast<float>(shared) / static_cast<float>(inputs)});
    }
  }
  return taps;
}

}  // namespace

Status Resize(const MutableImage& input, Resampling resampling, const MutableImage& output) {
  LISSOM_TRY(Validate(input));
  LISSOM_TRY(Validate(output));
  LISSOM_ENSURE(input.format == output.format, "cannot resize {} pixels into {}",
                PixelFormatName(input.format), PixelFormatName(output.format));
  const size_t channels = BytesPerPixel(input.format);
  const std::vector<Tap> columns = TapsAlong(input.width, output.width, resampling);
  const std::vector<Tap> rows = TapsAlong(input.height, output.height, resampling);
  std::vector<float> wide(input.width * channels);
  std::vector<float> narrow(output.width * channels);
  for (auto row = rows.begin(); row != rows.end();) {
    const int32_t y = row->to;
    std::ranges::fill(wide, 0);
    for (; row != rows.end() && row->to == y; ++row) {
      std::transform(
          wide.begin(), wide.end(), RowOf(input, row->from), wide.begin(),
          [share = row->share](float sum, uint8_t value) { return sum + share * value; });
    }
    std::ranges::fill(narrow, 0.5F);  // Rounds.
    for (const Tap& column : columns) {
      for (size_t c = 0; c < channels; ++c) {
        narrow[column.to * channels + c] += column.share * wide[column.from * channels + c];
      }
    }
    std::ranges::transform(narrow, RowOf(output, y),
                           [](float sum) { return static_cast<uint8_t>(std::min(sum, 255.0F)); });
  }
  return OkStatus();
}

MutableImage PartOf(const MutableImage& image, const Window& window) {
  return {image.format, window.size.width, window.size.height,
          RowOf(image, window.top) + window.left * BytesPerPixel(image.format), StrideOf(image)};
}

void PadAround(const MutableImage& image, const Window& window, std::optional<Color> color) {
  const size_t pixel_bytes = BytesPerPixel(image.format);
  uint8_t fill[4] = {0, 0, 0, 255};
  if (color) DrawPoint({image.format, 1, 1, fill}, {0.5F, 0.5F}, 2, *color);
  const int right = window.left + window.size.width - 1;
  const int bottom = window.top + window.size.height - 1;
  for (int y = 0; y < image.height; ++y) {
    uint8_t* row = RowOf(image, y);
    const uint8_t* nearest_row = RowOf(image, std::clamp(y, window.top, bottom));
    for (int x = 0; x < image.width; ++x) {
      if (row == nearest_row && x == window.left) {
        x = right;
        continue;
      }
      const uint8_t* nearest = nearest_row + std::clamp(x, window.left, right) * pixel_bytes;
      std::copy_n(color ? fill : nearest, pixel_bytes, row + x * pixel_bytes);
    }
  }
}

}  // namespace lissom::vision
