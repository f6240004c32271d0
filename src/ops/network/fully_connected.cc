// FULLY_CONNECTED. Inputs: values [..., depth], weights [units, depth], optional bias.

#include "ops/common/activation.h"
#include "ops/common/define.h"

namespace lissom::ops {
namespace {

struct FullyConnected {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = Clamp<float>;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 3, 1));
    LISSOM_TRY(context.CheckInput(1, DataType::kFloat32, 2));
    const auto& options = OptionsOf<schema::FullyConnectedOptions>(context.def());
    const Shape& input = context.input(0).shape;
    const Shape& weights = context.input(1).shape;
    LISSOM_ENSURE(weights[1] > 0 && input.elements() % weights[1] == 0,
                  "weights {} do not fit input {}", weights, input);
    if (context.has_input(2)) {
      LISSOM_TRY(context.CheckInput(2, DataType::kFloat32));
      LISSOM_ENSURE(context.input(2).elements() == weights[0], "bias does not fit");
    }
    LISSOM_ASSIGN(params, FloatClamp(options.fused_activation_function()));
    Shape output = {input.elements() / weights[1], weights[0]};
    if (options.keep_num_dims()) {
      LISSOM_ENSURE(input.rank() > 0 && input.back() == weights[1],
                    "weights {} do not fit input {}", weights, input);
      output = input;
      output.Set(input.rank() - 1, weights[0]);
    }
    return context.SetOutput(0, DataType::kFloat32, output);
  }

  static Status Run(const Params& clamp, RunContext& context) {
    const Tensor& weights = context.input(1);
    const int32_t depth = weights.shape[1];
    const float* bias = context.optional_data<float>(2);
    float* output = context.output(0).as<float>();
    for (int32_t first = 0; first < context.input(0).elements(); first += depth) {
      const float* input = context.input(0).as<float>() + first;
      for (int32_t unit = 0; unit < weights.shape[0]; ++unit) {
        float sum = 0;
        for (int32_t i = 0; i < depth; ++i) sum += input[i] * weights.as<float>()[unit * depth + i];
        *output++ = clamp(bias != nullptr ? sum + bias[unit] : sum);
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kFullyConnected, FullyConnected);

}  // namespace lissom::ops
