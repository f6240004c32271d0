// Joining, splitting and slicing, as copies of whole runs that are worked out once. Streaming
// models have dozens of tiny ones, and large ones can use threads.

#include <cstring>

#include "backends/cpu/builder.h"
#include "backends/cpu/nodes/node_backend.h"
#include "ops/tensor/parts.h"
#include "ops/tensor/slice.h"
#include "ops/tensor/strided_slice.h"

namespace lissom::cpu {
namespace {

// Offsets, steps and sizes are in bytes.
struct Move {
  const Tensor* from;
  const Tensor* to;
  ptrdiff_t from_offset;
  ptrdiff_t to_offset;
  size_t size;
  int32_t rows = 1;
  ptrdiff_t from_step = 0;
  ptrdiff_t to_step = 0;

  void Run(Share share) const {
    const auto* source = static_cast<const std::byte*>(from->data) + from_offset;
    auto* target = static_cast<std::byte*>(to->data) + to_offset;
    if (rows == 1) {
      const size_t begin = share.count == 1 ? 0 : size * share.index / share.count;
      const size_t end = share.count == 1 ? size : size * (share.index + 1) / share.count;
      std::memcpy(target + begin, source + begin, end - begin);
      return;
    }
    const IndexRange own = share.Of(rows);
    for (ptrdiff_t row = own.begin; row < own.end; ++row) {
      std::memcpy(target + row * to_step, source + row * from_step, size);
    }
  }
};

// Collects a node's moves. Each function returns whether the node is made of plain runs.
class Planner {
 public:
  Planner(const Subgraph& graph, int node) : graph_(graph), index_(node), node_(graph.node(node)) {}

  bool Plan() {
    switch (node_.op->code) {
      case BuiltinOp::kStridedSlice:
        return StridedSlice();
      case BuiltinOp::kSlice:
        return Slice();
      case BuiltinOp::kSplit:
        return Parts(Input(1), node_.outputs, false);
      case BuiltinOp::kSplitV:
      case BuiltinOp::kUnpack:
        return Parts(Input(0), node_.outputs, false);
      default:
        return Parts(Output(), node_.inputs, true);
    }
  }

  std::vector<Move> moves;

 private:
  const Tensor& Input(int port) const { return graph_.tensor(node_.inputs[port]); }
  const Tensor& Output() const { return graph_.tensor(node_.outputs[0]); }
  bool IsKnown(int port) const {
    return graph_.is_constant(node_.inputs[port]) && Input(port).data != nullptr;
  }

  bool Add(const Tensor& from, const Tensor& to, const ops::StridedCopy& copy) {
    // The portable op has loops for many runs shorter than this.
    constexpr size_t kShortRun = 32;
    const auto element = static_cast<ptrdiff_t>(BytesPerElement(from.type));
    Move move = {&from, &to, static_cast<ptrdiff_t>(copy.from_offset * element),
                 static_cast<ptrdiff_t>(copy.to_offset * element), static_cast<size_t>(element)};
    std::span<const ops::StridedCopy::Axis> axes = copy.axes();
    if (!axes.empty() && axes.back().from_step == 1 && axes.back().to_step == 1) {
      move.size *= axes.back().count;
      axes = axes.first(axes.size() - 1);
    }
    if (element == 0 || axes.size() > (move.size < kShortRun ? 0 : 1)) return false;
    if (!axes.empty()) {
      move.rows = axes[0].count;
      move.from_step = axes[0].from_step * element;
      move.to_step = axes[0].to_step * element;
    }
    moves.push_back(move);
    return true;
  }

  bool Parts(const Tensor& whole, Indices parts, bool joins) {
    ops::PartCursor cursor(whole.shape, ParamsOf<ops::AxisParams>(graph_, index_).axis);
    for (const int32_t index : parts) {
      const Tensor& part = graph_.tensor(index);
      ops::StridedCopy copy = cursor.Next(part.shape);
      if (!joins) copy.Invert();
      // The portable op rescales those.
      if (part.type == DataType::kUInt8 && !ops::SameQuantization(part, whole)) return false;
      if (!Add(joins ? part : whole, joins ? whole : part, copy)) return false;
    }
    return true;
  }

  bool StridedSlice() {
    ops::StridedCopy copy;
    return IsKnown(1) && IsKnown(2) && IsKnown(3) &&
           ParamsOf<ops::StridedSliceParams>(graph_, index_)
               .Plan({&Input(0), &Input(1), &Input(2), &Input(3)}, Output().elements(), copy)
               .ok() &&
           Add(Input(0), Output(), copy);
  }

  bool Slice() {
    ops::StridedCopy copy;
    return IsKnown(1) && ops::PlanSlice(Input(0).shape, Input(1), Output().shape, copy).ok() &&
           Add(Input(0), Output(), copy);
  }

  const Subgraph& graph_;
  int index_;
  const Node& node_;
};

bool Supports(const Subgraph& graph, int node) { return Planner(graph, node).Plan(); }

Result<NodeKernel> Make(Builder& builder, int node) {
  LISSOM_TRY(builder.KeepInputs(node));
  Planner planner(builder.graph(), node);
  planner.Plan();
  NodeKernel kernel = {.most_shares = INT32_MAX};
  for (const Move& move : planner.moves) kernel.work += static_cast<int64_t>(move.size) * move.rows;
  kernel.run = [moves = std::move(planner.moves)](std::byte* /*scratch*/, Share share) {
    for (const Move& move : moves) move.Run(share);
    return true;
  };
  return kernel;
}

}  // namespace

constinit const NodeFamily kMoveFamily = {Supports, Make};

}  // namespace lissom::cpu
