// MAX_POOL_2D, AVERAGE_POOL_2D and L2_POOL_2D of an image [B, H, W, C]. Integers are pooled as
// stored: the output's quantisation is taken to be the input's.

#include "ops/network/pool.h"

#include "ops/common/define.h"
#include "ops/common/quantization.h"
#include "ops/network/shapes.h"

namespace lissom::ops {
namespace {

struct PoolParams {
  Window window;
  Clamp<float> clamp;  // Of stored values, which a float holds exactly.
  LISSOM_FIELDS(window, clamp)
};

Status PreparePool(PrepareContext& context, PoolParams& params) {
  LISSOM_ASSIGN(const PoolShape shape, PreparePoolShape(context));
  params.window = shape.window;
  if (context.input(0).type == DataType::kFloat32) {
    LISSOM_ASSIGN(params.clamp, FloatClamp(shape.activation));
  } else {
    LISSOM_ASSIGN(const Clamp<int32_t> clamp, QuantizedClamp(shape.activation, context.output(0)));
    params.clamp = {static_cast<float>(clamp.min), static_cast<float>(clamp.max)};
  }
  return OkStatus();
}

template <typename... Reductions>
struct Pool {
  static constexpr TypeSet kTypes = TypeSet::Of<typename Reductions::Value...>();
  using Params = PoolParams;
  static constexpr auto& Prepare = PreparePool;

  static Status Run(const Params& params, RunContext& context) {
    (RunIfTypeMatches<Reductions>(params, context.input(0), context.output(0)), ...);
    return OkStatus();
  }

  template <typename Reduction, typename T = typename Reduction::Value>
  static void RunIfTypeMatches(const Params& params, const Tensor& input, Tensor& output) {
    if (input.type != kDataTypeOf<T> || output.elements() == 0) return;
    const Clamp<T> clamp{static_cast<T>(params.clamp.min), static_cast<T>(params.clamp.max)};
    for (int32_t image = 0; image < input.shape[0]; ++image) {
      PoolRows<Reduction>(
          params.window, input.shape[3], clamp, input.as<T>() + image * input.shape.Product(1, 4),
          0, {0, output.shape[1]}, output.as<T>() + image * output.shape.Product(1, 4));
    }
  }
};

template <template <typename> typename Reduction>
using PoolOfAnyType =
    Pool<Reduction<float>, Reduction<int8_t>, Reduction<uint8_t>, Reduction<int16_t>>;

}  // namespace

LISSOM_BUILTIN_OP(kMaxPool2d, PoolOfAnyType<MaxReduction>);
LISSOM_BUILTIN_OP(kAveragePool2d, PoolOfAnyType<AverageReduction>);
LISSOM_BUILTIN_OP(kL2Pool2d, Pool<L2Reduction>);

}  // namespace lissom::ops
