// The int8 forms of the pools, SOFTMAX and ADD. Their parameters are the kernels' own structs.

#include "ops/common/broadcast.h"
#include "ops/common/define.h"
#include "ops/int8/add.h"
#include "ops/int8/bands.h"
#include "ops/int8/ops.h"
#include "ops/int8/pool.h"
#include "ops/int8/prepare.h"
#include "ops/int8/softmax.h"
#include "ops/math/lanes.h"
#include "ops/math/quantized_arithmetic.h"
#include "ops/network/shapes.h"
#include "ops/network/softmax.h"

namespace lissom::ops::int8 {
namespace {

template <auto& kRows>
struct PoolOp {
  static constexpr TypeSet kTypes = {DataType::kInt8};
  using Params = PoolLayer;

  static Status Prepare(PrepareContext& context, Params& layer) {
    LISSOM_ASSIGN(const PoolShape shape, PreparePoolShape(context));
    LISSOM_TRY(CheckFits(FitsPool2d(context)));
    LISSOM_ASSIGN(const Clamp<int32_t> clamp, QuantizedClamp(shape.activation, context.output(0)));
    layer = {shape.window, context.input(0).shape[3], LimitsOf(clamp)};
    AllowRowOverlap(context, layer.window.y);
    return OkStatus();
  }

  static Status Run(const Params& layer, RunContext& context) {
    ForEachBand(context, layer.window.y, [&](const int8_t* input, IndexRange rows, int8_t* output) {
      kRows(layer, input, 0, rows, output);
    });
    return OkStatus();
  }
};

struct SoftmaxOp {
  static constexpr TypeSet kTypes = {DataType::kInt8};
  using Params = SoftmaxLayer;

  static Status Prepare(PrepareContext& context, Params& layer) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const Tensor& input = context.input(0);
    const Tensor& output = context.output(0);
    LISSOM_ENSURE(input.rank() > 0, "the input is a scalar");
    LISSOM_TRY(CheckFits(FitsSoftmax(context)));
    LISSOM_TRY(CheckFixedQuantization(output, {0x1p-8F, INT8_MIN}));
    LISSOM_ASSIGN(
        const ByteExponential exp,
        ByteExponentialOf(input, OptionsOf<schema::SoftmaxOptions>(context.def()).beta()));
    layer = {input.elements(), input.shape.back(), exp};
    return context.SetOutput(0, DataType::kInt8, input.shape);
  }

  static Status Run(const Params& layer, RunContext& context) {
    Softmax(layer, context.input(0).as<int8_t>(), context.output(0).as<int8_t>());
    return OkStatus();
  }
};

struct AddOp {
  static constexpr TypeSet kTypes = {DataType::kInt8};
  using Params = AddLayer;

  static Status Prepare(PrepareContext& context, Params& layer) {
    LISSOM_TRY(PrepareBinary(context));
    LISSOM_TRY(CheckFits(FitsAdd(context)));
    const auto activation =
        OptionsOf<schema::AddOptions>(context.def()).fused_activation_function();
    LISSOM_ASSIGN(const QuantizedSum sum, MakeQuantizedSum(context.input(0), context.input(1),
                                                           context.output(0), activation));
    layer = {{sum.a.zero_point, sum.a.multiplier},
             {sum.b.zero_point, sum.b.multiplier},
             sum.output.multiplier,
             static_cast<int8_t>(sum.output.zero_point),
             LimitsOf(sum.output.clamp)};
    return OkStatus();
  }

  static Status Run(const Params& layer, RunContext& context) {
    const Tensor& a = context.input(0);
    const Tensor& b = context.input(1);
    Tensor& output = context.output(0);
    for (BroadcastWalk run(output.shape, {&a.shape, &b.shape}); !run.done(); run.Next()) {
      Add(layer, a.as<int8_t>() + run.offset(0), b.as<int8_t>() + run.offset(1),
          output.as<int8_t>() + run.position(), run.length(), run.step(0), run.step(1));
    }
    return OkStatus();
  }
};

}  // namespace

bool FitsAdd(const NodeTensors& node) { return IsInt8Node(node) && IsQuantized(node.input(0)); }

bool FitsPool2d(const NodeTensors& node) {
  return IsInt8Node(node) && node.input(0).rank() == 4 &&
         int64_t{node.input(0).shape[1]} * node.input(0).shape[2] <= kMaxPoolPixels;
}

bool FitsSoftmax(const NodeTensors& node) { return IsInt8Node(node); }

}  // namespace lissom::ops::int8

namespace lissom::ops {

LISSOM_VARIANT_OP(kAdd, Int8, int8::AddOp);
LISSOM_VARIANT_OP(kAveragePool2d, Int8, int8::PoolOp<int8::AveragePoolRows>);
LISSOM_VARIANT_OP(kMaxPool2d, Int8, int8::PoolOp<int8::MaxPoolRows>);
LISSOM_VARIANT_OP(kSoftmax, Int8, int8::SoftmaxOp);

}  // namespace lissom::ops
