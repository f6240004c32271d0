// Float functions that image models lack, and that so need no place among the layers.

#include "backends/cpu/builder.h"
#include "backends/cpu/kernels/node_kernels.h"
#include "backends/cpu/nodes/node_backend.h"

namespace lissom::cpu {
namespace {

Curve CurveOf(const Subgraph& graph, int node) {
  switch (graph.node(node).op->code) {
    case BuiltinOp::kAbs:
      return Curve::kAbs;
    case BuiltinOp::kComplexAbs:
      return Curve::kComplexAbs;
    case BuiltinOp::kElu:
      return Curve::kElu;
    case BuiltinOp::kExp:
      return Curve::kExp;
    case BuiltinOp::kLog:
      return Curve::kLog;
    case BuiltinOp::kGelu:
      return OptionsOf<schema::GeluOptions>(graph.def().op(node)).approximate() ? Curve::kTanhGelu
                                                                                : Curve::kGelu;
    default:
      return Curve::kL2Normalization;
  }
}

// How many values the kernel must see together: a row to normalise, or else at least a vector.
int32_t UnitOf(Curve curve, const Tensor& output) {
  return curve == Curve::kL2Normalization ? output.shape.back() : ActiveVectorInfo().lanes;
}

bool Supports(const Subgraph& graph, int node) {
  const Tensor& output = graph.tensor(graph.node(node).outputs[0]);
  return output.type == DataType::kFloat32 &&
         std::min(output.elements(), UnitOf(CurveOf(graph, node), output)) >=
             ActiveVectorInfo().lanes;
}

Result<NodeKernel> Make(Builder& builder, int node) {
  constexpr int64_t kWorkPerValue = 24;
  LISSOM_TRY(builder.KeepInputs(node));
  const Curve curve = CurveOf(builder.graph(), node);
  const Tensor* input = &builder.tensor(builder.graph().node(node).inputs[0]);
  const Tensor* output = &builder.tensor(builder.graph().node(node).outputs[0]);
  const int32_t count = output->elements();
  const int32_t unit = UnitOf(curve, *output);
  const auto run = [=, kernel = SelectCurveKernel(curve),
                    inputs_per_value = input->bytes / output->bytes](std::byte* /*scratch*/,
                                                                     Share share) {
    const IndexRange units = share.Of(count / unit);
    const ptrdiff_t end = share.index + 1 == share.count ? count : ptrdiff_t{units.end} * unit;
    ptrdiff_t at = ptrdiff_t{units.begin} * unit;
    for (const ptrdiff_t length = curve == Curve::kL2Normalization ? unit : end - at; at < end;
         at += length) {
      kernel(static_cast<const float*>(input->data) + at * inputs_per_value,
             static_cast<float*>(output->data) + at, length);
    }
    return true;
  };
  return NodeKernel{run, 0, count * kWorkPerValue, count / unit};
}

}  // namespace

constinit const NodeFamily kCurveFamily = {Supports, Make};

}  // namespace lissom::cpu
