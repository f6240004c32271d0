// RFFT2D of single rows, as short-time Fourier transforms convert to. Each lane takes one frame.

#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "backends/cpu/builder.h"
#include "backends/cpu/kernels/node_kernels.h"
#include "backends/cpu/nodes/node_backend.h"

namespace lissom::cpu {
namespace {

constexpr int32_t kLeastSide = 4;  // Of a matrix that the transposing kernel takes.
constexpr int32_t kMaxBins = (1 << 15) + 1;

bool Supports(const Subgraph& graph, int node) {
  constexpr int32_t kMaxSamples = 1 << 24;  // The transposing kernel has 32-bit offsets.
  const Shape& input = graph.tensor(graph.node(node).inputs[0]).shape;
  const Shape& output = graph.tensor(graph.node(node).outputs[0]).shape;
  return input.back(1) == 1 && output.back(1) == 1 && input.back() >= kLeastSide &&
         input.back() <= kMaxSamples && output.back() > kLeastSide && output.back() <= kMaxBins &&
         output.elements() / output.back() >= kLeastSide;
}

class Frames {
 public:
  Status Compile(Builder& builder, int node) {
    LISSOM_TRY(builder.KeepInputs(node));
    input_ = &builder.tensor(builder.graph().node(node).inputs[0]);
    output_ = &builder.tensor(builder.graph().node(node).outputs[0]);
    lanes_ = builder.vectors().lanes;
    pairs_ = output_->shape.back() - 1;
    LISSOM_ASSIGN(const auto twiddles, builder.Allocate<double>(size_t{4} * pairs_));
    LISSOM_ASSIGN(const auto places, builder.Allocate<int32_t>(pairs_));
    for (ptrdiff_t k = 0; k < pairs_; ++k) {
      const double angle = -std::numbers::pi * static_cast<double>(k) / pairs_;
      twiddles[2 * k] = std::cos(angle);
      twiddles[2 * k + 1] = std::sin(angle);
      twiddles[2 * (k + pairs_)] = -twiddles[2 * k];
      twiddles[2 * (k + pairs_) + 1] = -twiddles[2 * k + 1];
      places[k] = places[k / 2] / 2 + static_cast<int32_t>(k % 2) * (pairs_ / 2);
    }
    twiddles_ = twiddles.data();
    places_ = places.data();
    return OkStatus();
  }

  int32_t count() const { return output_->elements() / (pairs_ + 1); }
  int64_t work() const { return int64_t{16} * output_->elements() * std::bit_width(1U * pairs_); }
  size_t scratch_bytes() const { return 2 * ColumnBytes(); }

  bool operator()(std::byte* scratch, Share share) const {
    const IndexRange own = share.Of(count());
    const int32_t together = std::min(own.size(), lanes_);
    const int32_t stride = input_->shape.back();
    const int32_t samples = std::min(stride, 2 * pairs_);
    const int32_t results = 2 * (pairs_ + 1);
    auto* columns = reinterpret_cast<float*>(scratch);
    const TransposeKernel to_columns = SelectTransposeKernel(together);
    const TransposeKernel to_rows = SelectTransposeKernel(results);
    for (ptrdiff_t next = own.begin; next < own.end; next += together) {
      const ptrdiff_t first = std::min<ptrdiff_t>(next, own.end - together);
      const ptrdiff_t filled = together == lanes_ ? ptrdiff_t{samples} * lanes_ : 0;
      std::fill(columns + filled, columns + ptrdiff_t{results} * lanes_, 0.0F);
      to_columns(
          {input_->as<float>() + first * stride, stride, together, samples, columns, lanes_});
      transform_({columns, together, pairs_, twiddles_, places_,
                  reinterpret_cast<double*>(scratch + ColumnBytes())});
      to_rows({columns, lanes_, results, together,
               static_cast<float*>(output_->data) + first * results, results});
    }
    return true;
  }

 private:
  size_t ColumnBytes() const { return sizeof(float) * lanes_ * 2 * (pairs_ + 1); }

  const Tensor* input_ = nullptr;
  const Tensor* output_ = nullptr;
  int32_t lanes_ = 0;
  int32_t pairs_ = 0;
  const double* twiddles_ = nullptr;
  const int32_t* places_ = nullptr;
  FftKernel transform_ = SelectFftKernel();
};

Result<NodeKernel> Make(Builder& builder, int node) {
  Frames frames;
  LISSOM_TRY(frames.Compile(builder, node));
  return NodeKernel{frames, frames.scratch_bytes(), frames.work(), frames.count() / kLeastSide};
}

}  // namespace

constinit const NodeFamily kFftFamily = {Supports, Make};

}  // namespace lissom::cpu
