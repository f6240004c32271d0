#include <algorithm>

#include "backends/gles/layers/layers.h"
#include "ops/tensor/parts.h"
#include "ops/tensor/space_depth.h"
#include "ops/tensor/strided_slice.h"

namespace lissom::gles {
namespace {

using ops::StridedCopy;

constexpr std::string_view kCopyShader =
#include "shaders/copy.glsl.inc"
    ;

int32_t Count(const StridedCopy& copy) {
  int32_t count = 1;
  for (const StridedCopy::Axis& axis : copy.axes()) count *= axis.count;
  return count;
}

bool IsRun(const StridedCopy::Axis& axis) { return axis.from_step == 1 && axis.to_step == 1; }

bool IsContiguous(const StridedCopy& copy) {
  return copy.axes().size() <= 1 && std::ranges::all_of(copy.axes(), IsRun);
}

bool MovesWholeVectors(const StridedCopy& copy) {
  const auto axes = copy.axes();
  const auto is_aligned = [](const StridedCopy::Axis& axis) {
    return axis.from_step % 4 == 0 && axis.to_step % 4 == 0;
  };
  return !axes.empty() && IsRun(axes.back()) && axes.back().count % 4 == 0 &&
         copy.from_offset % 4 == 0 && copy.to_offset % 4 == 0 &&
         std::ranges::all_of(axes.first(axes.size() - 1), is_aligned);
}

std::vector<Move> ConcatenationMoves(const Subgraph& graph, const Node& node) {
  const Shape& whole = graph.tensor(node.outputs[0]).shape;
  ops::PartCursor cursor(whole, static_cast<const ops::AxisParams*>(node.params)->axis);
  std::vector<Move> moves;
  for (const int32_t part : node.inputs) {
    moves.push_back({part, cursor.Next(graph.tensor(part).shape)});
  }
  return moves;
}

// For ops with one input of values, and others of indices.
std::optional<StridedCopy> SingleCopy(const Subgraph& graph, const Node& node) {
  for (const int32_t indices : node.inputs.subspan(1)) {
    if (!graph.is_constant(indices) || graph.tensor(indices).data == nullptr) return std::nullopt;
  }
  const Shape& from = graph.tensor(node.inputs[0]).shape;
  const Shape& to = graph.tensor(node.outputs[0]).shape;
  StridedCopy copy;
  switch (node.op->code) {
    case BuiltinOp::kTranspose:
      for (int axis = 0; axis < to.rank(); ++axis) {
        const int64_t source = ops::IndexValues(graph.tensor(node.inputs[1]))[axis];
        copy.AddAxis(to[axis], ops::StepOf(from, static_cast<int>(source + to.rank()) % to.rank()),
                     ops::StepOf(to, axis));
      }
      return copy;
    case BuiltinOp::kSlice:
      copy = StridedCopy(to, from, to);
      for (int axis = 0; axis < to.rank(); ++axis) {
        copy.from_offset +=
            ops::IndexValues(graph.tensor(node.inputs[1]))[axis] * ops::StepOf(from, axis);
      }
      return copy;
    case BuiltinOp::kStridedSlice: {
      const auto& params = *static_cast<const ops::StridedSliceParams*>(node.params);
      ops::SliceInputs inputs;
      for (size_t port = 0; port < inputs.size(); ++port)
        inputs[port] = &graph.tensor(node.inputs[port]);
      if (!params.Plan(inputs, to.elements(), copy).ok()) return std::nullopt;
      return copy;
    }
    case BuiltinOp::kDepthToSpace:
      return ops::DepthToSpaceCopy(from, to, to[1] / from[1]);
    case BuiltinOp::kSpaceToDepth:
      copy = ops::DepthToSpaceCopy(to, from, from[1] / to[1]);
      copy.Invert();
      return copy;
    default:
      return std::nullopt;
  }
}

}  // namespace

StridedCopy WholeCopy(int32_t elements) {
  StridedCopy copy;
  copy.AddAxis(elements, 1, 1);
  return copy;
}

std::vector<Move> MovesOf(const Subgraph& graph, int node) {
  const Node& mover = graph.node(node);
  if (mover.op->code == BuiltinOp::kConcatenation) return ConcatenationMoves(graph, mover);
  const std::optional<StridedCopy> copy = SingleCopy(graph, mover);
  if (!copy) return {};
  return {{mover.inputs[0], *copy}};
}

void AddMoves(Builder& builder, int node, const std::vector<Move>& moves) {
  const Node& mover = builder.graph().node(node);
  const int32_t target = mover.outputs[0];
  const bool exact = !IsFeatureMap(passes::ImageShape::Of(builder.tensor(target).shape));
  for (const auto& [source, copy] : moves) {
    if (IsContiguous(copy)) {
      if (moves.size() == 1) {
        return builder.Alias(target, source, static_cast<int32_t>(copy.from_offset));
      }
      if (builder.Place(source, target, static_cast<int32_t>(copy.to_offset))) continue;
    }
    AddCopy(builder.AddLayer(std::string(mover.op->name()), node), source, target, copy, exact);
  }
}

void AddCopy(Layer& layer, int32_t source, int32_t target, const StridedCopy& copy, bool exact) {
  const int32_t unit = MovesWholeVectors(copy) ? 4 : 1;
  std::string axes;
  for (size_t index = copy.axes().size(); index-- > 0;) {
    const auto [count, from_step, to_step] = copy.axes()[index];
    const int32_t run = index + 1 == copy.axes().size() ? unit : 1;
    axes += "places += ";
    axes += CallText("Axis", {count / run, from_step * run / unit, to_step * run / unit});
    axes.insert(axes.size() - 1, ", rest").append("; ");
  }
  layer.Read("In", source, unit);
  layer.Write("Out", target, unit, exact);
  layer.Define("COUNT", Count(copy) / unit);
  layer.Define("FIRST_PLACES", CallText("ivec2", {copy.from_offset / unit, copy.to_offset / unit}));
  layer.Define("AXES", axes);
  layer.Include(kCopyShader);
  layer.SetGroups(DivideRoundingUp(Count(copy) / unit, kGroupSize));
}

}  // namespace lissom::gles
