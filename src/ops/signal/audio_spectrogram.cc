// AudioSpectrogram: samples [N, channels] to magnitudes [channels, frames, bins], through a
// periodic Hann window that is padded with zeros to a power of two.

#include <bit>
#include <cmath>
#include <numbers>

#include "ops/common/define.h"
#include "ops/common/flex_options.h"
#include "ops/signal/fft.h"

namespace lissom::ops {
namespace {

struct AudioSpectrogram {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  static constexpr int32_t kMaxWindow = 1 << 24;

  struct Params {
    Fft fft;
    std::span<double> window;
    int32_t stride;
    bool squared;
    LISSOM_FIELDS(fft, window, stride, squared)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 2));
    LISSOM_ASSIGN(const FlexOptions options, FlexOptions::Parse(context.def().custom_options()));
    const int32_t size = options.Int("window_size");
    params.stride = options.Int("stride");
    params.squared = options.Bool("magnitude_squared");
    LISSOM_ENSURE(size >= 2 && size <= kMaxWindow && params.stride >= 1,
                  "window size {} or stride {} is out of range", size, params.stride);
    const Shape& shape = context.input(0).shape;
    const auto length = static_cast<int32_t>(std::bit_ceil(static_cast<uint32_t>(size)));
    const int32_t frames = shape[0] < size ? 0 : (shape[0] - size) / params.stride + 1;
    LISSOM_TRY(context.SetOutput(0, DataType::kFloat32, {shape[1], frames, length / 2 + 1}));
    LISSOM_TRY(context.ReserveScratch<Fft::Value>(length / 2 + 1).status());
    LISSOM_ASSIGN(params.fft, Fft::Plan(context, length));
    LISSOM_ASSIGN(params.window, context.AllocateArray<double>(size));
    for (int32_t i = 0; i < size; ++i) {
      params.window[i] = (1 - std::cos(2 * std::numbers::pi * i / size)) / 2;
    }
    return OkStatus();
  }

  static Status Run(const Params& params, RunContext& context) {
    const Shape& shape = context.output(0).shape;
    const int32_t channels = shape[0];
    const int32_t frames = shape[1];
    const std::span bins(context.scratch<Fft::Value>(0), shape[2]);
    float* output = context.output(0).as<float>();
    for (int32_t row = 0; row < channels * frames; ++row) {
      const float* samples =
          context.input(0).as<float>() + row % frames * params.stride * channels + row / frames;
      const auto sample = [&](int32_t i) {
        return i < std::ssize(params.window) ? params.window[i] * samples[i * channels] : 0;
      };
      params.fft.TransformReal(2 * (shape[2] - 1), sample, bins.data());
      for (const auto [real, imag] : bins) {
        const auto power = static_cast<float>(real * real + imag * imag);
        *output++ = params.squared ? power : std::sqrt(power);
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kAudioSpectrogram, AudioSpectrogram, "AudioSpectrogram");

}  // namespace lissom::ops
