// SVDF. Each filter projects the input to one feature, remembers its latest values and weighs them
// over time; a unit adds up `rank` filters.
//
// Inputs: values [B, depth], feature weights [filters, depth], time weights [filters, memory],
// optional bias, state [B, filters * memory] with the newest value of each filter last.

#include <algorithm>

#include "ops/common/define.h"
#include "ops/network/arithmetic.h"
#include "ops/network/recurrent.h"

namespace lissom::ops {
namespace {

enum Input : uint8_t { kValues, kFeatureWeights, kTimeWeights, kBias, kState };

struct Sizes {
  int32_t batches;
  int32_t depth;
  int32_t filters;
  int32_t memory;
  int32_t units;
  LISSOM_FIELDS(batches, depth, filters, memory, units)

  // State and time weights of one unit.
  int32_t per_unit() const { return filters / units * memory; }
  int32_t newest(int32_t filter) const { return (filter + 1) * memory - 1; }
};

// Drops each filter's oldest value. Returns the entry's state, whose newest values are to be set.
template <typename T>
T* Advance(RunContext& context, const Sizes& sizes, int32_t batch) {
  const int32_t count = sizes.filters * sizes.memory;
  T* state = context.variable(kState).as<T>() + batch * count;
  std::copy(state + 1, state + count, state);
  return state;
}

struct RealSvdf {
  Activation activation;
  RealProducts products;
  int32_t features;  // Scratch.
  LISSOM_FIELDS(activation, products, features)

  Status Prepare(PrepareContext& context, const Sizes& sizes, const schema::SVDFOptions& options) {
    LISSOM_TRY(CheckRealWeights(context, kFeatureWeights, {sizes.filters, sizes.depth}));
    LISSOM_TRY(CheckRealWeights(context, kTimeWeights, {sizes.filters, sizes.memory}));
    LISSOM_ASSIGN(activation, Activation::Make(options.fused_activation_function()));
    LISSOM_ASSIGN(products,
                  RealProducts::Make(context, options.asymmetric_quantize_inputs(), sizes.depth));
    LISSOM_ASSIGN(features, context.ReserveScratch<float>(sizes.filters));
    return OkStatus();
  }

  void Step(RunContext& context, const Sizes& sizes, int32_t batch) const {
    auto* fresh = context.scratch<float>(features);
    std::fill_n(fresh, sizes.filters, 0.0F);
    products.Add(context, context.input(kFeatureWeights),
                 context.input(kValues).as<float>() + batch * sizes.depth, fresh);
    float* state = Advance<float>(context, sizes, batch);
    for (int32_t i = 0; i < sizes.filters; ++i) state[sizes.newest(i)] = fresh[i];
    const Tensor& weights = context.input(kTimeWeights);
    const auto* bias = context.optional_data<float>(kBias);
    float* output = context.output(0).as<float>() + batch * sizes.units;
    for (int32_t unit = 0, i = 0; unit < sizes.units; ++unit) {
      float sum = bias != nullptr ? bias[unit] : 0;
      for (const int32_t end = i + sizes.per_unit(); i < end; ++i)
        sum += RealWeight(weights, i) * state[i];
      output[unit] = sum;
    }
    activation.Apply(output, sizes.units);
  }
};

// The state and the time weights are both int16 or both int8. As in TFLite, the activation is left
// to the output's range.
struct IntegerSvdf {
  Multiplier to_state;
  Multiplier to_output;
  int32_t input_zero_point;
  int32_t state_zero_point;
  int32_t output_zero_point;
  LISSOM_FIELDS(to_state, to_output, input_zero_point, state_zero_point, output_zero_point)

  Status Prepare(PrepareContext& context, const Sizes& sizes, DataType state_type) {
    LISSOM_TRY(
        CheckTensor(context, kFeatureWeights, DataType::kInt8, {sizes.filters, sizes.depth}));
    LISSOM_TRY(CheckTensor(context, kTimeWeights, state_type, {sizes.filters, sizes.memory}));
    LISSOM_ASSIGN(const Affine input, AffineOf(context.input(kValues)));
    LISSOM_ASSIGN(const Affine feature, AffineOf(context.input(kFeatureWeights)));
    LISSOM_ASSIGN(const Affine time, AffineOf(context.input(kTimeWeights)));
    LISSOM_ASSIGN(const Affine state, AffineOf(context.input(kState)));
    LISSOM_ASSIGN(const Affine output, AffineOf(context.output(0)));
    *this = {MakeMultiplier(input.scale * feature.scale / state.scale),
             MakeMultiplier(state.scale * time.scale / output.scale), input.zero_point,
             state.zero_point, output.zero_point};
    return OkStatus();
  }

  template <typename T>
  void Step(RunContext& context, const Sizes& sizes, int32_t batch) const {
    const int8_t* input = context.input(kValues).as<int8_t>() + batch * sizes.depth;
    T* state = Advance<T>(context, sizes, batch);
    IntegerProducts<int8_t, int8_t>{input_zero_point}.ForEachDot(
        input, context.input(kFeatureWeights).as<int8_t>(), sizes.depth, sizes.filters,
        [&](int32_t filter, uint32_t sum) {
          state[sizes.newest(filter)] =
              Saturate<T>(int64_t{to_state.Apply(static_cast<int32_t>(sum))} + state_zero_point);
        });
    const auto* bias = context.optional_data<int32_t>(kBias);
    int8_t* output = context.output(0).as<int8_t>() + batch * sizes.units;
    for (int32_t unit = 0; unit < sizes.units; ++unit) {
      const int32_t first = unit * sizes.per_unit();
      const auto sum = IntegerProducts<T, T>{state_zero_point}.Dot(
          state + first, context.input(kTimeWeights).as<T>() + first, sizes.per_unit());
      const int32_t total =
          WrappingAdd(static_cast<int32_t>(sum), bias != nullptr ? bias[unit] : 0);
      output[unit] = Saturate<int8_t>(int64_t{to_output.Apply(total)} + output_zero_point);
    }
  }
};

struct Svdf {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int8_t>();
  static constexpr uint8_t kFlags = kStateful;

  struct Params {
    Sizes sizes;
    RealSvdf real;
    IntegerSvdf integer;
    LISSOM_FIELDS(sizes, real, integer)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(3, 5, 1));
    const auto& options = OptionsOf<schema::SVDFOptions>(context.def());
    const Tensor& input = context.input(kValues);
    const Tensor& time = context.input(kTimeWeights);
    LISSOM_TRY(context.CheckInput(kValues, input.type, 2));
    LISSOM_ENSURE(time.rank() == 2 && time.elements() > 0 && options.rank() > 0 &&
                      time.shape[0] % options.rank() == 0,
                  "time weights {} do not fit rank {}", time.shape, options.rank());
    const Sizes& sizes = params.sizes = {input.shape[0], input.shape[1], time.shape[0],
                                         time.shape[1], time.shape[0] / options.rank()};
    const bool is_real = input.type == DataType::kFloat32;
    const DataType state_type =
        is_real || time.type == DataType::kInt8 ? input.type : DataType::kInt16;
    LISSOM_TRY(CheckState(context, kState, state_type, sizes.batches, time.elements()));
    if (context.has_input(kBias)) {
      LISSOM_TRY(
          CheckTensor(context, kBias, is_real ? input.type : DataType::kInt32, {sizes.units}));
    }
    LISSOM_TRY(context.SetOutput(0, input.type, {sizes.batches, sizes.units}));
    return is_real ? params.real.Prepare(context, sizes, options)
                   : params.integer.Prepare(context, sizes, state_type);
  }

  static Status Run(const Params& params, RunContext& context) {
    for (int32_t batch = 0; batch < params.sizes.batches; ++batch) {
      const bool is_integer = WithType<int8_t, int16_t>(
          context.input(kState).type,
          [&]<typename T>(T) { params.integer.Step<T>(context, params.sizes, batch); });
      if (!is_integer) params.real.Step(context, params.sizes, batch);
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kSvdf, Svdf);

}  // namespace lissom::ops
