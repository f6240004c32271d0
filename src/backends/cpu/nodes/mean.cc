// MEAN of 8-bit values over inner axes, as in global pooling and squeeze-and-excitation blocks.

#include "backends/cpu/builder.h"
#include "backends/cpu/kernels/node_kernels.h"
#include "backends/cpu/nodes/node_backend.h"
#include "ops/math/reduce.h"

namespace lissom::cpu {
namespace {

bool Supports(const Subgraph& graph, int node) {
  constexpr int32_t kMaxCount = 1 << 23;  // So that sums fit 32 bits.
  const Tensor& input = graph.tensor(graph.node(node).inputs[0]);
  if (BytesPerElement(input.type) != 1 || !ops::IsQuantized(input)) return false;
  const std::optional<Operation> mean = passes::Describe(graph, node);
  return mean && mean->kind == passes::Kind::kAveragePool &&
         mean->input_shape.channels >= ActiveVectorInfo().lanes &&
         ParamsOf<ops::ReduceParams>(graph, node).count <= kMaxCount;
}

Result<NodeKernel> Make(Builder& builder, int node) {
  LISSOM_TRY(builder.KeepInputs(node));
  const Operation mean = *passes::Describe(builder.graph(), node);
  const auto& params = ParamsOf<ops::ReduceParams>(builder.graph(), node);
  const Tensor* input = &builder.tensor(mean.input);
  const Tensor* output = &builder.tensor(mean.output);
  const ptrdiff_t channels = mean.input_shape.channels;
  const int32_t images = mean.input_shape.images;
  const auto run = [=, sum = SelectColumnSumKernel(), rows = params.count, finish = params.output,
                    reading = ByteReading::Of(input->type, params.input_zero_point)](
                       std::byte* scratch, Share share) {
    auto* sums = reinterpret_cast<int32_t*>(scratch);
    const IndexRange own = share.Of(images);
    for (ptrdiff_t image = own.begin; image < own.end; ++image) {
      sum(input->as<uint8_t>() + image * rows * channels, reading, rows, channels, sums);
      std::transform(sums, sums + channels, static_cast<uint8_t*>(output->data) + image * channels,
                     [&](int32_t total) { return static_cast<uint8_t>(finish(total)); });
    }
    return true;
  };
  return NodeKernel{run, sizeof(int32_t) * channels, input->elements(), images};
}

}  // namespace

constinit const NodeFamily kMeanFamily = {Supports, Make};

}  // namespace lissom::cpu
