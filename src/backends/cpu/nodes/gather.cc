// GATHER of whole rows by int32 indices, as in an embedding table.

#include "backends/cpu/builder.h"
#include "backends/cpu/kernels/node_kernels.h"
#include "backends/cpu/nodes/node_backend.h"

namespace lissom::cpu {
namespace {

// The gathered axis, or -1 where an axis before it has several entries.
int LeadingAxis(const Subgraph& graph, int node) {
  const Shape& shape = graph.tensor(graph.node(node).inputs[0]).shape;
  const int axis = OptionsOf<schema::GatherOptions>(graph.def().op(node)).axis();
  const int positive = axis < 0 ? axis + shape.rank() : axis;
  return shape.Product(0, positive) == 1 ? positive : -1;
}

bool Supports(const Subgraph& graph, int node) {
  const Indices inputs = graph.node(node).inputs;
  const Tensor& table = graph.tensor(inputs[0]);
  const int axis = LeadingAxis(graph, node);
  return axis >= 0 && graph.tensor(inputs[1]).type == DataType::kInt32 &&
         BytesPerElement(table.type) != 0 &&
         table.bytes / table.shape[axis] >= GatherArgs::kLeastRowBytes;
}

Result<NodeKernel> Make(Builder& builder, int index) {
  LISSOM_TRY(builder.KeepInputs(index));
  const Node& node = builder.graph().node(index);
  const Tensor* table = &builder.tensor(node.inputs[0]);
  const Tensor* indices = &builder.tensor(node.inputs[1]);
  const Tensor* output = &builder.tensor(node.outputs[0]);
  const int32_t rows = table->shape[LeadingAxis(builder.graph(), index)];
  const size_t row_bytes = table->bytes / rows;
  const int32_t count = indices->elements();
  const auto run = [=, gather = SelectGatherKernel(row_bytes)](std::byte* /*scratch*/,
                                                               Share share) {
    const IndexRange own = share.Of(count);
    return gather({table->as<uint8_t>(), rows, row_bytes, indices->as<int32_t>() + own.begin,
                   own.size(), static_cast<uint8_t*>(output->data) + own.begin * row_bytes});
  };
  return NodeKernel{run, 0, static_cast<int64_t>(output->bytes), count};
}

}  // namespace

constinit const NodeFamily kGatherFamily = {Supports, Make};

}  // namespace lissom::cpu
