// TFLite Micro's audio front end, from the energy in each band to features:
// SignalFilterBankSquareRoot, SignalFilterBankSpectralSubtraction, SignalPCAN and
// SignalFilterBankLog. All arithmetic on uint32 values wraps.

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "lissom/ops/resources.h"
#include "ops/common/indexing.h"
#include "ops/signal/front_end.h"

namespace lissom::ops {
namespace {

using enum DataType;

// value * factor / 2^shift, rounded down.
uint32_t Scaled(uint32_t value, uint32_t factor, int32_t shift) {
  return static_cast<uint32_t>(uint64_t{value} * factor >> shift);
}

// The nearest whole root, kept to 16 bits for a value of 32 and to 32 bits otherwise.
uint32_t RoundedRoot(uint64_t value) {
  uint32_t root = 0;
  for (int bit = (63 - std::countl_zero(value | 1)) / 2; bit >= 0; --bit) {
    const uint32_t trial = root | uint32_t{1} << bit;
    if (uint64_t{trial} * trial <= value) root = trial;
  }
  const bool is_at_limit = root == UINT16_MAX || root == UINT32_MAX;
  return !is_at_limit && value - uint64_t{root} * root > root ? root + 1 : root;
}

// The second input undoes SignalFftAutoScale.
struct SignalSquareRoot {
  static constexpr TypeSet kTypes = {kUInt64};
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(CheckScalar(context, 1, kInt32));
    return context.SetOutput(0, kUInt32, context.input(0).shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const int32_t shift = *context.input(1).as<int32_t>();
    LISSOM_ENSURE(shift >= 0 && shift < 32, "the shift is {}, not 0 to 31", shift);
    std::ranges::transform(context.input(0).values<uint64_t>(), context.output(0).as<uint32_t>(),
                           [&](uint64_t energy) { return RoundedRoot(energy) >> shift; });
    return OkStatus();
  }
};

// Takes a running mean of each band away from it. The means are the second output; they have
// `extra_bits` more bits, and live in a resource variable so that a reset clears them.
struct SignalSpectralSubtraction {
  static constexpr TypeSet kTypes = {kUInt32};
  static constexpr uint8_t kFlags = kStateful;
  // The means are a resource so that a reset reaches them, of a kind that models cannot write.
  static constexpr Resource::Kind kKind = Resource::Kind::kInitialization;

  struct Params {
    int32_t extra_bits;
    int32_t weight_bits;      // Of the three kinds of weight below.
    uint32_t new_weights[2];  // For even and odd bands.
    uint32_t old_weights[2];
    uint32_t least_left;
    bool caps_mean;  // At the current value.
    LISSOM_FIELDS(extra_bits, weight_bits, new_weights, old_weights, least_left, caps_mean)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_ASSIGN(const FlexOptions options, CheckVectors(context, {kUInt32}, 2));
    const Tensor& input = context.input(0);
    LISSOM_ENSURE(options.Int("num_channels") == input.elements(), "input {} is not {} channels",
                  input.shape, options.Int("num_channels"));
    const auto weight = [&](const char* key) { return static_cast<uint32_t>(options.Int(key)); };
    params = {
        .new_weights = {weight("smoothing"), weight("alternate_smoothing")},
        .old_weights = {weight("one_minus_smoothing"), weight("alternate_one_minus_smoothing")},
        .least_left = weight("min_signal_remaining"),
        .caps_mean = options.Bool("clamping")};
    LISSOM_ASSIGN(params.extra_bits, ShiftOption(options, "smoothing_bits"));
    LISSOM_ASSIGN(params.weight_bits, ShiftOption(options, "spectral_subtraction_bits"));

    OpServices& services = context.services();
    const int32_t node = services.subgraph_index() * kMaxOperators + services.node_index();
    LISSOM_ASSIGN(const int32_t id, services.resources().FindOrAdd({kKind, node, {}, "noise"}));
    LISSOM_ASSIGN(Resource * state, services.resources().Get(id, kKind));
    LISSOM_TRY(state->values.Allocate(services.allocator(), kUInt32, input.shape, input.bytes));
    std::ranges::fill(state->values.view.values<uint32_t>(), 0);
    services.node_state() = state->values.view.data;
    LISSOM_TRY(context.SetOutput(1, kUInt32, input.shape));
    return context.SetOutput(0, kUInt32, input.shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    auto* means = static_cast<uint32_t*>(context.services().node_state());
    const auto values = context.input(0).values<uint32_t>();
    for (size_t band = 0; band < values.size(); ++band) {
      const uint32_t fine = values[band] << params.extra_bits;
      uint32_t& mean = means[band];
      mean = static_cast<uint32_t>((uint64_t{fine} * params.new_weights[band % 2] +
                                    uint64_t{mean} * params.old_weights[band % 2]) >>
                                   params.weight_bits);
      if (params.caps_mean) mean = std::min(mean, fine);
      context.output(0).as<uint32_t>()[band] =
          std::max((fine - std::min(mean, fine)) >> params.extra_bits,
                   Scaled(values[band], params.least_left, params.weight_bits));
    }
    CopyBytes(context.output(1).data, means, values.size_bytes());
    return OkStatus();
  }
};

// Per-channel energy normalisation. Inputs: the bands, their noise, and a table from noise to gain.
struct SignalPcan {
  static constexpr TypeSet kTypes = {kUInt32};
  static constexpr int32_t kTableSize = 125;

  struct Params {
    int32_t shift;
    LISSOM_FIELDS(shift)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_ASSIGN(const FlexOptions options, CheckVectors(context, {kUInt32, kUInt32, kInt16}));
    const Shape& shape = context.input(0).shape;
    LISSOM_ENSURE(context.input(1).shape == shape && context.input(2).elements() >= kTableSize,
                  "needs noise of shape {} and a table of {} values", shape, kTableSize);
    LISSOM_ASSIGN(params.shift, ShiftOption(options, "snr_shift"));
    return context.SetOutput(0, kUInt32, shape);
  }

  // After the gains for 0 and 1, the table has a quadratic for each octave, in four values of which
  // the last is unused.
  static int16_t Gain(const int16_t* table, uint32_t noise) {
    if (noise < 2) return table[noise];
    const int zeros = std::countl_zero(noise);
    const int16_t* terms = table + 2 + 4 * (30 - zeros);
    const int64_t place = noise << zeros >> 21 & 0x3FF;  // Within the octave, in 10 bits.
    const int64_t slope = (terms[2] * place >> 5) + int64_t{terms[1]} * 32;
    return static_cast<int16_t>(terms[0] + ((slope * place + (1 << 14)) >> 15));
  }

  static Status Run(const Params& params, RunContext& context) {
    const auto values = context.input(0).values<uint32_t>();
    for (size_t band = 0; band < values.size(); ++band) {
      const int32_t gain =
          Gain(context.input(2).as<int16_t>(), context.input(1).as<uint32_t>()[band]);
      // x^2 / 4 below 2 and x - 1 from there, taking 12 bits of fraction and giving 6.
      const uint32_t x = Scaled(values[band], static_cast<uint32_t>(gain), params.shift);
      context.output(0).as<uint32_t>()[band] = x < (2 << 12) ? x * x >> 20 : (x >> 6) - (1 << 6);
    }
    return OkStatus();
  }
};

// log2(1 + x) - x with 16 bits of fraction, at 128 steps of x from 0 to 1.
constexpr auto kLogBulge = [] {
  std::array<int16_t, 129> table = {};
  for (size_t step = 0; step < table.size(); ++step) {
    const double x = static_cast<double>(step) / 128;
    const double z = x / (2 + x);
    double log = 0;
    double power = z;
    for (int odd = 1; odd < 30; odd += 2, power *= z * z) log += 2 * power / odd;
    table[step] = static_cast<int16_t>(((log / std::numbers::ln2 - x) * 131072 + 1) / 2);
  }
  return table;
}();

// scale * ln(value * 2^shift).
struct SignalLog {
  static constexpr TypeSet kTypes = {kUInt32};

  struct Params {
    uint32_t scale;
    int32_t shift;
    LISSOM_FIELDS(scale, shift)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_ASSIGN(const FlexOptions options, CheckVectors(context, {kUInt32}));
    params.scale = static_cast<uint32_t>(options.Int("output_scale"));
    LISSOM_ASSIGN(params.shift, ShiftOption(options, "input_correction_bits"));
    return context.SetOutput(0, kInt16, context.input(0).shape);
  }

  // With 16 bits of fraction. Between steps the op weights the slope by 1/128 of what it might.
  static uint32_t NaturalLog(uint32_t value) {
    constexpr uint64_t kLn2 = 45426;
    const int zeros = std::countl_zero(value);
    const auto x = static_cast<int32_t>(value << zeros >> 15 & 0xFFFF);
    const int16_t* bulge = &kLogBulge[x / 512];
    const int32_t log2 =
        ((31 - zeros) << 16) + x + bulge[0] + ((bulge[1] - bulge[0]) * (x % 512) >> 16);
    return static_cast<uint32_t>((kLn2 * log2 + 0x8000) >> 16);
  }

  static Status Run(const Params& params, RunContext& context) {
    auto* output = context.output(0).as<int16_t>();
    for (const uint32_t value : context.input(0).values<uint32_t>()) {
      const uint32_t log = NaturalLog(std::max<uint32_t>(value << params.shift, 1));
      *output++ =
          static_cast<int16_t>(std::min<uint32_t>((params.scale * log + 0x8000) >> 16, INT16_MAX));
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kSignalFilterBankSquareRoot, SignalSquareRoot, "SignalFilterBankSquareRoot");
LISSOM_CUSTOM_OP(kSignalFilterBankSpectralSubtraction, SignalSpectralSubtraction,
                 "SignalFilterBankSpectralSubtraction");
LISSOM_CUSTOM_OP(kSignalPcan, SignalPcan, "SignalPCAN");
LISSOM_CUSTOM_OP(kSignalFilterBankLog, SignalLog, "SignalFilterBankLog");

}  // namespace lissom::ops
