// Each function adds the layers for one kind of operation.
#pragma once

#include "backends/cpu/builder.h"
#include "ops/network/arithmetic.h"

namespace lissom::cpu {

Status AddConv(Builder& builder, const Operation& operation);
Status AddTransposeConv(Builder& builder, const Operation& operation);
Status AddDepthwise(Builder& builder, const Operation& operation);
Status AddPool(Builder& builder, const Operation& operation);
Status AddResize(Builder& builder, const Operation& operation);
Status AddPad(Builder& builder, const Operation& operation);
Status AddElementwise(Builder& builder, const Operation& operation);
Status AddMatMul(Builder& builder, const Operation& operation);
Status AddChannelFunction(Builder& builder, const Operation& operation);
Status AddConvert(Builder& builder, const Operation& operation);
// Any function from one 8-bit value to another.
Status AddByteTable(Builder& builder, const Operation& operation);

// The number of a convolution's non-zero weights, if skipping the others would be faster, and the
// layer that does.
Result<std::optional<int32_t>> CountIfSparse(Builder& builder, const Operation& operation);
Result<Layer> SparseConvLayer(Builder& builder, const Operation& operation, int32_t non_zero,
                              int32_t residual_channels);

// These add steps on the way to an operation's result, and return the buffer that they write.

// Any layer that writes floats with its first input's stride.
int AddFloatHelper(Builder& builder, const Operation& operation, const ImageShape& shape,
                   Layer layer);
// The input's 8-bit values, as floats.
int AddWidening(Builder& builder, const Operation& operation, int input, ByteReading reading);
// Each input image's ops::RangeFit, for a second input.
int AddRangeFit(Builder& builder, const Operation& operation, int input);
// The input's floats, rounded to the values that quantising with its RangeFit would give.
int AddRoundingToFit(Builder& builder, const Operation& operation, int input);

inline const ops::RangeFit& ImageFit(const Job& job) { return *job.second.Row<ops::RangeFit>(0); }

// Gives the quantised values less their zero point.
inline QuantizeArgs QuantizeArgsOf(const ops::RangeFit& fit) {
  return {.factor = fit.inverse,
          .before = static_cast<float>(fit.affine.zero_point),
          .clamp = {INT8_MIN, INT8_MAX},
          .after = -fit.affine.zero_point,
          .scale = fit.affine.scale};
}

Layer QuantizeLayer(const Builder& builder, int input, const QuantizeArgs& args);

// Copies pixels from one stride to another. The caller sets the layer's buffers.
Layer CopyLayer(const Buffer& from, const Buffer& to);

// Calls `function(rows)` for each run of the job's rows that is contiguous in all of its planes.
template <typename Function>
void ForEachContiguousRun(const Job& job, Function function) {
  for (int32_t y = job.rows.begin; y < job.rows.end;) {
    int32_t count = job.rows.end - y;
    if (count > 1) {
      count = std::min({count, job.input.ContiguousRows(y), job.output.ContiguousRows(y)});
      if (job.second.data != nullptr) count = std::min(count, job.second.ContiguousRows(y));
    }
    function(IndexRange{y, y + count});
    y += count;
  }
}

// The elements of one image.
inline int64_t ElementCount(const ImageShape& shape) {
  return int64_t{shape.height} * shape.width * shape.channels;
}

// What moving one element through a layer costs, in multiply-adds.
inline constexpr int64_t kWorkPerElement = 3;

}  // namespace lissom::cpu
