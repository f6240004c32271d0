// RESHAPE, SQUEEZE, EXPAND_DIMS and BITCAST: the same bytes under another shape.

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

struct SameBytes {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    if (input.type == DataType::kString) {
      LISSOM_TRY(context.services().AllocateOutput(0, output.shape, input.bytes));
    }
    CopyBytes(output.data, input.data, input.bytes);
    return OkStatus();
  }
};

// The second input if it is a vector, else the options, else what the file declares.
Result<Shape> RequestedShape(PrepareContext& context) {
  if (context.has_input(1) && context.input(1).rank() == 1) {
    LISSOM_ASSIGN(const IndexValues sizes, RequireIndices(context, 1));
    Shape shape;
    for (int32_t axis = 0; axis < sizes.size(); ++axis) shape.Append(sizes[axis]);
    return shape;
  }
  const auto sizes = AsSpan(OptionsOf<schema::ReshapeOptions>(context.def()).new_shape());
  if (sizes.empty()) return context.graph_def().tensor(context.def().outputs()[0]).shape();
  // Old converters wrote a scalar's shape as [0].
  return sizes.size() == 1 && sizes[0] == 0 ? Shape() : Shape(sizes);
}

int32_t NonZeroProduct(const Shape& shape) {
  int32_t product = 1;
  for (const int32_t size : shape) product *= size == 0 ? 1 : size;
  return product;
}

struct Reshape : SameBytes {
  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 2, 1));
    const Tensor& input = context.input(0);
    LISSOM_ASSIGN(const Shape requested, RequestedShape(context));
    Shape shape = requested;
    int inferred = -1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] != -1) continue;
      LISSOM_ENSURE(inferred == -1, "shape {} has more than one -1", requested);
      inferred = axis;
      shape.Set(axis, 1);
    }
    LISSOM_TRY(shape.Check());
    if (inferred != -1) {
      shape.Set(inferred, shape.elements() != 0
                              ? input.elements() / shape.elements()
                              : NonZeroProduct(input.shape) / NonZeroProduct(shape));
    }
    LISSOM_ENSURE(shape.elements() == input.elements(), "cannot reshape {} to {}", input.shape,
                  requested);
    return context.SetOutput(0, input.type, shape);
  }
};

struct Squeeze : SameBytes {
  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const Tensor& input = context.input(0);
    const auto axes = AsSpan(OptionsOf<schema::SqueezeOptions>(context.def()).squeeze_dims());
    bool listed[kMaxRank] = {};
    for (const int32_t stored : axes) {
      LISSOM_ASSIGN(const int axis, NormalizeAxis(stored, input.rank()));
      LISSOM_ENSURE(input.shape[axis] == 1, "axis {} of shape {} is not 1", axis, input.shape);
      listed[axis] = true;
    }
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (axes.empty() ? input.shape[axis] != 1 : !listed[axis]) shape.Append(input.shape[axis]);
    }
    return context.SetOutput(0, input.type, shape);
  }
};

struct ExpandDims : SameBytes {
  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const Tensor& input = context.input(0);
    LISSOM_ASSIGN(const int axis, RequireAxis(context, 1, input.rank() + 1));
    return context.SetOutput(0, input.type, InsertAxis(input.shape, axis, 1));
  }
};

// A wider element becomes a last axis of narrower ones, and the reverse.
struct Bitcast : SameBytes {
  static constexpr TypeSet kTypes = kWholeByteTypes;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const Tensor& input = context.input(0);
    const DataType type = context.output(0).type;
    if (!kTypes.Contains(type)) return Unsupported("{} output is not supported", type);
    const int from_bits = BitsPerElement(input.type);
    const int to_bits = BitsPerElement(type);
    Shape shape = input.shape;
    if (from_bits > to_bits) shape.Append(from_bits / to_bits);
    if (from_bits < to_bits) {
      LISSOM_ENSURE(shape.back() == to_bits / from_bits,
                    "the last axis of {} {} does not make one {}", input.type, shape, type);
      shape = RemoveAxis(shape, shape.rank() - 1);
    }
    return context.SetOutput(0, type, shape);
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kReshape, Reshape);
LISSOM_BUILTIN_OP(kSqueeze, Squeeze);
LISSOM_BUILTIN_OP(kExpandDims, ExpandDims);
LISSOM_BUILTIN_OP(kBitcast, Bitcast);

}  // namespace lissom::ops
