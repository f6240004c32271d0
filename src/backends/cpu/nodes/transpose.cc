// TRANSPOSE of 32-bit values, where the last axis moves. Otherwise it only copies whole runs,
// which the portable op does as fast.

#include "backends/cpu/builder.h"
#include "backends/cpu/kernels/node_kernels.h"
#include "backends/cpu/nodes/node_backend.h"
#include "ops/common/strided_copy.h"

namespace lissom::cpu {
namespace {

using Axis = ops::StridedCopy::Axis;

// A matrix to transpose at each position of the other axes.
struct Plan {
  TransposeArgs matrix;
  std::vector<Axis> others;
};

std::optional<Plan> MakePlan(const Subgraph& graph, int node) {
  const Tensor& input = graph.tensor(graph.node(node).inputs[0]);
  const Tensor& order = graph.tensor(graph.node(node).inputs[1]);
  const Shape& shape = graph.tensor(graph.node(node).outputs[0]).shape;
  if (BytesPerElement(input.type) != sizeof(float) || order.type != DataType::kInt32) return {};
  ops::StridedCopy copy;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int source = (order.as<int32_t>()[axis] + shape.rank()) % shape.rank();
    copy.AddAxis(shape[axis], input.shape.Product(source + 1, shape.rank()),
                 shape.Product(axis + 1, shape.rank()));
  }
  Plan plan = {};
  for (const Axis& axis : copy.axes()) {
    if (axis.to_step == 1) {
      plan.matrix.rows = axis.count;
      plan.matrix.from_stride = axis.from_step;
    } else if (axis.from_step == 1) {
      plan.matrix.columns = axis.count;
      plan.matrix.to_stride = axis.to_step;
    } else {
      plan.others.push_back(axis);
    }
  }
  if (copy.empty() || plan.matrix.rows < 4 || plan.matrix.columns < 4) return {};
  return plan;
}

// Does a share of the outermost axis, or of the matrix's columns when there is no other.
void TransposeEach(TransposeKernel kernel, TransposeArgs matrix, std::span<const Axis> others,
                   Share share) {
  const IndexRange own = share.Of(others.empty() ? matrix.columns : others[0].count);
  const Axis axis = others.empty() ? Axis{0, 1, matrix.to_stride} : others[0];
  matrix.from += ptrdiff_t{own.begin} * axis.from_step;
  matrix.to += ptrdiff_t{own.begin} * axis.to_step;
  if (others.empty()) {
    matrix.columns = own.size();
    return kernel(matrix);
  }
  for (int32_t index = own.begin; index < own.end; ++index) {
    TransposeEach(kernel, matrix, others.subspan(1), {});
    matrix.from += axis.from_step;
    matrix.to += axis.to_step;
  }
}

bool Supports(const Subgraph& graph, int node) { return MakePlan(graph, node).has_value(); }

Result<NodeKernel> Make(Builder& builder, int node) {
  LISSOM_TRY(builder.KeepInputs(node));
  Plan plan = *MakePlan(builder.graph(), node);
  const TransposeKernel kernel = SelectTransposeKernel(plan.matrix.rows);
  const Tensor* input = &builder.tensor(builder.graph().node(node).inputs[0]);
  const Tensor* output = &builder.tensor(builder.graph().node(node).outputs[0]);
  const int32_t most_shares = plan.others.empty() ? plan.matrix.columns / 4 : plan.others[0].count;
  auto run = [=, plan = std::move(plan)](std::byte* /*scratch*/, Share share) {
    TransposeArgs matrix = plan.matrix;
    matrix.from = static_cast<const float*>(input->data);
    matrix.to = static_cast<float*>(output->data);
    TransposeEach(kernel, matrix, plan.others, share);
    return true;
  };
  return NodeKernel{std::move(run), 0, static_cast<int64_t>(output->bytes), most_shares};
}

}  // namespace

constinit const NodeFamily kTransposeFamily = {Supports, Make};

}  // namespace lissom::cpu
