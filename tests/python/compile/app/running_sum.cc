// A custom op for a compiled model: it adds each input, times the factor in its options, to a sum
// that it keeps between inferences.

#include <algorithm>
#include <cstring>

#include "sums_custom_ops.h"

namespace {

struct RunningSum {
  static constexpr lissom::TypeSet kTypes = {lissom::DataType::kFloat32};
  static constexpr uint8_t kFlags = lissom::kStateful;

  struct Params {
    float factor;
    std::span<float> sums;
    LISSOM_FIELDS(factor, sums)
  };

  static lissom::Status Prepare(lissom::PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const lissom::Bytes options = context.def().custom_options();
    LISSOM_ENSURE(options.size() == sizeof(float), "the options are not one float");
    std::memcpy(&params.factor, options.data(), sizeof(float));
    LISSOM_ASSIGN(params.sums, context.AllocateArray<float>(context.input(0).elements()));
    return context.SetOutput(0, lissom::DataType::kFloat32, context.input(0).shape);
  }

  static lissom::Status Run(const Params& params, lissom::RunContext& context) {
    const float* input = context.input(0).as<float>();
    for (float& sum : params.sums) sum += params.factor * *input++;
    std::ranges::copy(params.sums, context.output(0).as<float>());
    return lissom::OkStatus();
  }
};

}  // namespace

const lissom::Op lissom::custom::kRunningSum = lissom::MakeOp<RunningSum>("RunningSum");
