// Changes of stride, and PAD.

#include <cstring>

#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

// Sizes are in bytes.
struct PixelCopy {
  size_t size;
  size_t from_step;
  size_t to_step;
  decltype(QuantizedKernels::flip_bytes) copy = SelectQuantizedKernels().flip_bytes;

  template <size_t kSize>
  void Fixed(const std::byte* from, std::byte* to, int32_t pixels) const {
    for (ptrdiff_t x = 0; x < pixels; ++x)
      std::memcpy(to + x * to_step, from + x * from_step, kSize);
  }

  void operator()(const std::byte* from, std::byte* to, int32_t pixels) const {
    const auto bytes = [&](ptrdiff_t x, size_t count) {
      copy(reinterpret_cast<const uint8_t*>(from + x * from_step), 0,
           reinterpret_cast<uint8_t*>(to + x * to_step), count);
    };
    if (from_step == size && to_step == size) return bytes(0, size * pixels);
    // Masks and colour images have pixels too small for a call each.
    if (size == 1) return Fixed<1>(from, to, pixels);
    if (size == 4) return Fixed<4>(from, to, pixels);
    if (size == 8) return Fixed<8>(from, to, pixels);
    if (size == 12) return Fixed<12>(from, to, pixels);
    for (ptrdiff_t x = 0; x < pixels; ++x) bytes(x, size);
  }
};

// Places an image inside a larger one at `corner`, with `fill` in every other byte.
Layer PlaceLayer(const Buffer& from, const Buffer& to, const ImageShape& corner, int fill) {
  const size_t element = BytesPerElement(from.type);
  const PixelCopy copy = {from.shape.channels * element, from.stride * element,
                          to.stride * element};
  const size_t offset = corner.width * copy.to_step + corner.channels * element;
  const ops::WindowAxis rows = {.input = from.shape.height, .padding = corner.height};
  const bool has_gaps = copy.size != copy.to_step || from.shape.width != to.shape.width;

  Layer layer;
  layer.work = ElementCount(to.shape) * kWorkPerElement;
  layer.input_rows = [rows](IndexRange range) { return WindowRows(rows, range); };
  layer.run = [=, width = from.shape.width](const Job& job) {
    for (int32_t y = job.rows.begin; y < job.rows.end; ++y) {
      auto* output = job.output.Row<std::byte>(y);
      const bool has_input = rows.Origin(y) >= 0 && rows.Origin(y) < rows.input;
      if (has_gaps || !has_input) std::memset(output, fill, job.output.row_bytes);
      if (has_input) copy(job.input.Row<std::byte>(rows.Origin(y)), output + offset, width);
    }
  };
  return layer;
}

}  // namespace

Layer CopyLayer(const Buffer& from, const Buffer& to) {
  return PlaceLayer(from, to, {0, 0, 0, 0}, 0);
}

Status AddPad(Builder& builder, const Operation& operation) {
  LISSOM_ASSIGN(const int input, builder.Input(operation.input, operation.input_shape));
  const Buffer from = builder.buffer(input);
  const int32_t channels = operation.output_shape.channels;
  const Buffer to = {from.type, operation.output_shape,
                     from.stride == from.shape.channels ? channels : builder.Padded(channels)};
  const bool is_float = from.type == DataType::kFloat32;
  Layer layer = PlaceLayer(
      from, to,
      {0, operation.window.y.padding, operation.window.x.padding, operation.channel_padding},
      is_float ? 0 : builder.tensor(operation.output).quantization.zero_point());
  layer.inputs[0] = input;
  return builder.Finish(operation, to.stride, std::move(layer));
}

}  // namespace lissom::cpu
