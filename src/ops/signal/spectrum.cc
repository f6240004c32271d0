// TFLite Micro's audio front end, from int16 samples to the energy in each band: SignalWindow,
// SignalFftAutoScale, SignalEnergy and SignalFilterBank. SignalRfft is in fixed_fft.cc.

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "ops/common/quantization.h"
#include "ops/signal/front_end.h"

namespace lissom::ops {
namespace {

using enum DataType;

// Multiplies each run along the last axis by the weights.
struct SignalWindow {
  static constexpr TypeSet kTypes = {kInt16};

  struct Params {
    int32_t shift;
    LISSOM_FIELDS(shift)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(context.CheckInput(1, kInt16, 1));
    const Shape& shape = context.input(0).shape;
    LISSOM_ENSURE(shape.back() == context.input(1).elements(), "weights {} do not fit input {}",
                  context.input(1).shape, shape);
    LISSOM_ASSIGN(const FlexOptions options, FlexOptions::Parse(context.def().custom_options()));
    LISSOM_ASSIGN(params.shift, ShiftOption(options, "shift"));
    return context.SetOutput(0, kInt16, shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const auto weights = context.input(1).values<int16_t>();
    auto* output = context.output(0).as<int16_t>();
    size_t tap = 0;
    for (const int32_t sample : context.input(0).values<int16_t>()) {
      *output++ = Saturate<int16_t>(sample * weights[tap] >> params.shift);
      if (++tap == weights.size()) tap = 0;
    }
    return OkStatus();
  }
};

// Doubles the samples as often as they fit. The second output says how often.
struct SignalFftAutoScale {
  static constexpr TypeSet kTypes = {kInt16};
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(CheckVectors(context, {kInt16}, 2).status());
    LISSOM_TRY(context.SetOutput(1, kInt32, {}));
    return context.SetOutput(0, kInt16, context.input(0).shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const auto samples = context.input(0).values<int16_t>();
    uint32_t used_bits = 0;
    for (const int32_t sample : samples) used_bits |= static_cast<uint32_t>(std::abs(sample));
    const int32_t shift = std::max(std::countl_zero(used_bits) - 17, 0);
    std::ranges::transform(samples, context.output(0).as<int16_t>(),
                           [&](int32_t sample) { return static_cast<int16_t>(sample << shift); });
    *context.output(1).as<int32_t>() = shift;
    return OkStatus();
  }
};

// The squared magnitudes of (real, imaginary) pairs [begin, end), and 0 for the others.
struct SignalEnergy {
  static constexpr TypeSet kTypes = {kInt16};

  struct Params {
    int32_t begin;
    int32_t end;
    LISSOM_FIELDS(begin, end)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_ASSIGN(const FlexOptions options, CheckVectors(context, {kInt16}));
    params = {options.Int("start_index"), options.Int("end_index")};
    return context.SetOutput(0, kUInt32, {context.input(0).elements() / 2});
  }

  static Status Run(const Params& params, RunContext& context) {
    const auto* parts = context.input(0).as<int16_t>();
    const auto square = [&](int32_t at) { return static_cast<uint32_t>(parts[at] * parts[at]); };
    Tensor& output = context.output(0);
    for (int32_t bin = 0; bin < output.elements(); ++bin) {
      const bool is_used = bin >= params.begin && bin < params.end;
      output.as<uint32_t>()[bin] = is_used ? square(2 * bin) + square(2 * bin + 1) : 0;
    }
    return OkStatus();
  }
};

// Triangular filters. Band c rises over stretch c of the bins and falls over stretch c + 1.
struct SignalFilterBank {
  static constexpr TypeSet kTypes = {kUInt32};
  using Params = NoParams;
  enum Input : uint8_t { kEnergies, kFalling, kRising, kFirstBins, kFirstWeights, kWidths };

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_ASSIGN(const FlexOptions options,
                  CheckVectors(context, {kUInt32, kInt16, kInt16, kInt16, kInt16, kInt16}));
    const int32_t bands = options.Int("num_channels");
    for (const int input : {kFirstBins, kFirstWeights, kWidths}) {
      LISSOM_ENSURE(context.input(input).elements() > bands,
                    "input {} is too short for {} channels", input, bands);
    }
    return context.SetOutput(0, kUInt64, {bands});
  }

  static Result<uint64_t> Stretch(const RunContext& context, Input side, int32_t stretch) {
    const auto of = [&](Input input) -> int32_t {
      return context.input(input).as<int16_t>()[stretch];
    };
    const Tensor& energies = context.input(kEnergies);
    const Tensor& weights = context.input(side);
    const int32_t bin = of(kFirstBins);
    const int32_t weight = of(kFirstWeights);
    const int32_t width = of(kWidths);
    LISSOM_ENSURE(bin >= 0 && bin + width <= energies.elements() && weight >= 0 &&
                      weight + width <= weights.elements(),
                  "channel {} reaches outside the energies or the weights", stretch);
    uint64_t sum = 0;
    for (int32_t i = 0; i < width; ++i) {
      sum += static_cast<uint64_t>(int64_t{weights.as<int16_t>()[weight + i]} *
                                   energies.as<uint32_t>()[bin + i]);
    }
    return sum;
  }

  static Status Run(const Params&, RunContext& context) {
    Tensor& output = context.output(0);
    for (int32_t band = 0; band < output.elements(); ++band) {
      LISSOM_ASSIGN(const uint64_t rising, Stretch(context, kRising, band));
      LISSOM_ASSIGN(const uint64_t falling, Stretch(context, kFalling, band + 1));
      output.as<uint64_t>()[band] = rising + falling;
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kSignalWindow, SignalWindow, "SignalWindow");
LISSOM_CUSTOM_OP(kSignalFftAutoScale, SignalFftAutoScale, "SignalFftAutoScale");
LISSOM_CUSTOM_OP(kSignalEnergy, SignalEnergy, "SignalEnergy");
LISSOM_CUSTOM_OP(kSignalFilterBank, SignalFilterBank, "SignalFilterBank");

}  // namespace lissom::ops
