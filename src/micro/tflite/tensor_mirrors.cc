#include "lissom/micro/tflite/tensor_mirrors.h"

#include <algorithm>

#include "capi/type_table.h"
#include "lissom/format/options.h"

namespace lissom::micro {
namespace {

// FlatBuffers stores a vector as TFLite does an array: a 32-bit count, then the values.
template <typename TfLiteArray>
TfLiteArray* ArrayAround(const void* values) {
  return reinterpret_cast<TfLiteArray*>(const_cast<int*>(static_cast<const int*>(values) - 1));
}

}  // namespace

Status TensorMirrors::Show(const Subgraph& graph, Indices inputs, Indices outputs, bool own_dims) {
  LISSOM_TRY(mirrors_.Resize(inputs.size() + outputs.size()));
  // The first pass counts the integers, and the second writes them.
  for (const bool counting : {true, false}) {
    size_t used = 0;
    const auto make_array = [&](int count, int room, auto value_at) -> TfLiteIntArray* {
      const size_t start = std::exchange(used, used + 1 + room);
      if (counting) return nullptr;
      integers_[start] = count;
      for (int i = 0; i < count; ++i) integers_[start + 1 + i] = value_at(i);
      return reinterpret_cast<TfLiteIntArray*>(&integers_[start]);
    };
    for (size_t place = 0; place < size(); ++place) {
      const int32_t index = place < inputs.size() ? inputs[place] : outputs[place - inputs.size()];
      if (index == kNoTensor) continue;
      const Tensor& source = graph.tensor(index);
      const TensorDef def = graph.def().tensor(index);
      auto& [tensor, affine] = mirrors_[place].parts;
      tensor.type = capi::kTfLiteTypes[static_cast<int>(source.type)];
      tensor.data.data = source.data;
      tensor.bytes = source.bytes;
      tensor.name = def.name().data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
      tensor.is_variable = graph.role(index) == TensorRole::kVariable;
      tensor.allocation_type = graph.is_constant(index) ? kTfLiteMmapRo : kTfLiteArenaRw;
      tensor.dims = !own_dims && def.raw().shape() != nullptr && def.shape() == source.shape
                        ? ArrayAround<TfLiteIntArray>(def.raw().shape()->Data())
                        : make_array(source.rank(), own_dims ? kMaxRank : source.rank(),
                                     [&](int axis) { return source.shape[axis]; });

      const Quantization& stored = source.quantization;
      if (stored.scale_count == 0) continue;
      tensor.params = {stored.scale(), stored.zero_point()};
      tensor.quantization = {kTfLiteAffineQuantization, &affine};
      affine.scale = ArrayAround<TfLiteFloatArray>(stored.scales);
      affine.quantized_dimension = stored.axis;
      // One little-endian int64 reads as an int too.
      affine.zero_point = !stored.per_channel() && stored.zero_points != nullptr
                              ? ArrayAround<TfLiteIntArray>(stored.zero_points)
                              : make_array(stored.scale_count, stored.scale_count,
                                           [&](int channel) { return stored.zero_point(channel); });
    }
    if (counting) LISSOM_TRY(integers_.Resize(used));
  }
  return OkStatus();
}

}  // namespace lissom::micro
