// READ_VARIABLE and ASSIGN_VARIABLE, once the variable has the tensor's type and shape.

#include <cstring>

#include "backends/cpu/builder.h"
#include "backends/cpu/nodes/node_backend.h"
#include "lissom/ops/resources.h"

namespace lissom::cpu {
namespace {

const Tensor& ValueOf(const Subgraph& graph, const Node& node) {
  return graph.tensor(node.outputs.empty() ? node.inputs[1] : node.outputs[0]);
}

bool Supports(const Subgraph& graph, int index) {
  const Node& node = graph.node(index);
  return graph.tensor(node.inputs[0]).type == DataType::kResource &&
         BytesPerElement(ValueOf(graph, node).type) != 0;
}

Result<NodeKernel> Make(Builder& builder, int index) {
  LISSOM_TRY(builder.KeepInputs(index));
  const Node& node = builder.graph().node(index);
  return NodeKernel{[resources = &builder.graph().resources(),
                     handle = &builder.tensor(node.inputs[0]),
                     value = &ValueOf(builder.graph(), node),
                     assigns = node.outputs.empty()](std::byte* /*scratch*/, Share /*share*/) {
    const Result<Resource*> found =
        resources->Get(*handle->as<int32_t>(), Resource::Kind::kVariable);
    if (!found.ok() || !(*found)->initialized) return false;
    const Tensor& stored = (*found)->values.view;
    if (stored.type != value->type || stored.shape != value->shape) return false;
    std::memcpy(assigns ? stored.data : value->data, assigns ? value->data : stored.data,
                value->bytes);
    return true;
  }};
}

}  // namespace

constinit const NodeFamily kVariableFamily = {Supports, Make};

}  // namespace lissom::cpu
