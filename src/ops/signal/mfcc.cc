// Mfcc: a power spectrogram [channels, frames, bins] and its sample rate in hertz, to mel-frequency
// cepstral coefficients [channels, frames, coefficients].

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/common/define.h"
#include "ops/common/flex_options.h"
#include "ops/common/indexing.h"
#include "ops/common/window.h"

namespace lissom::ops {
namespace {

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// Triangular bands overlap by half, so a bin lies between two peaks and feeds both. Peaks are
// numbered from 1; 0 and the one past the last stand for the frequency limits.
struct BinShare {
  int32_t lower_peak;
  double upper_share;
};

struct Mfcc {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  static constexpr int32_t kMaxBands = 1 << 12;

  struct Params {
    std::span<double> cosines;  // [coefficients, bands], a type II DCT.
    int32_t lowest_hertz;
    int32_t highest_hertz;
    int32_t bands;
    int32_t shares_scratch;
    int32_t levels_scratch;
    LISSOM_FIELDS(cosines, lowest_hertz, highest_hertz, bands, shares_scratch, levels_scratch)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 3));
    LISSOM_TRY(CheckScalar(context, 1, DataType::kInt32));
    LISSOM_ASSIGN(const FlexOptions options, FlexOptions::Parse(context.def().custom_options()));
    params.lowest_hertz = options.Int("lower_frequency_limit");
    params.highest_hertz = options.Int("upper_frequency_limit");
    const int32_t bands = params.bands = options.Int("filterbank_channel_count");
    const int32_t coefficients = options.Int("dct_coefficient_count");
    const Shape& shape = context.input(0).shape;
    LISSOM_ENSURE(params.lowest_hertz >= 0 && params.lowest_hertz < params.highest_hertz,
                  "frequency limits {} and {} are not a range", params.lowest_hertz,
                  params.highest_hertz);
    LISSOM_ENSURE(coefficients >= 1 && coefficients <= bands && bands <= kMaxBands && shape[2] >= 2,
                  "cannot take {} coefficients from {} bands of {} bins", coefficients, bands,
                  shape[2]);
    LISSOM_ASSIGN(params.shares_scratch, context.ReserveScratch<BinShare>(shape[2]));
    LISSOM_ASSIGN(params.levels_scratch, context.ReserveScratch<double>(bands + 2));
    LISSOM_ASSIGN(params.cosines, context.AllocateArray<double>(coefficients * bands));
    for (int32_t i = 0; i < coefficients * bands; ++i) {
      const int32_t coefficient = i / bands;
      const double angle = std::numbers::pi * coefficient * (i % bands + 0.5) / bands;
      params.cosines[i] = std::sqrt(2.0 / bands) * std::cos(angle);
    }
    return context.SetOutput(0, DataType::kFloat32, {shape[0], shape[1], coefficients});
  }

  // Fills in the shares of the bins that lie within the limits, and returns those bins.
  static Result<IndexRange> ShareBins(const Params& params, int32_t rate, int32_t bins,
                                      BinShare* shares) {
    const double bin_hertz = 0.5 * rate / (bins - 1);
    LISSOM_ENSURE(rate > 0 && params.highest_hertz / bin_hertz < bins,
                  "a sample rate of {} Hz cannot carry {} Hz", rate, params.highest_hertz);
    const double base = Mel(params.lowest_hertz);
    const double spacing = (Mel(params.highest_hertz) - base) / (params.bands + 1);
    const IndexRange used = {
        static_cast<int32_t>(std::min<double>(1.5 + params.lowest_hertz / bin_hertz, bins)),
        static_cast<int32_t>(params.highest_hertz / bin_hertz) + 1};
    for (int32_t bin = used.begin; bin < used.end; ++bin) {
      const double position = (Mel(bin * bin_hertz) - base) / spacing;
      const auto peak = static_cast<int32_t>(std::clamp<double>(position, 0, params.bands));
      shares[bin] = {peak, position - peak};
    }
    return used;
  }

  static Status Run(const Params& params, RunContext& context) {
    constexpr double kSilence = 1e-12;
    const Tensor& input = context.input(0);
    const int32_t bins = input.shape[2];
    auto* shares = context.scratch<BinShare>(params.shares_scratch);
    const std::span levels(context.scratch<double>(params.levels_scratch), params.bands + 2);
    LISSOM_ASSIGN(const IndexRange used,
                  ShareBins(params, *context.input(1).as<int32_t>(), bins, shares));
    float* output = context.output(0).as<float>();
    for (int32_t first = 0; first < input.elements(); first += bins) {
      std::ranges::fill(levels, 0);
      for (int32_t bin = used.begin; bin < used.end; ++bin) {
        const double magnitude = std::sqrt(double{input.as<float>()[first + bin]});
        const auto [peak, share] = shares[bin];
        levels[peak] += magnitude * (1 - share);
        levels[peak + 1] += magnitude * share;
      }
      for (double& level : levels) level = std::log(std::max(level, kSilence));
      for (auto cosine = params.cosines.begin(); cosine != params.cosines.end();) {
        double sum = 0;
        for (const double level : levels.subspan(1, params.bands)) sum += *cosine++ * level;
        *output++ = static_cast<float>(sum);
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kMfcc, Mfcc, "Mfcc");

}  // namespace lissom::ops
