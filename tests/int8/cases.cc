#include "cases.h"

#include <algorithm>
#include <bit>
#include <span>

#include "ops/int8/add.h"
#include "ops/int8/conv.h"
#include "ops/int8/dense.h"
#include "ops/int8/depthwise.h"
#include "ops/int8/pool.h"
#include "ops/math/quantized_arithmetic.h"
#include "ops/network/conv.h"
#include "ops/network/fully_connected.h"
#include "ops/network/pool.h"

namespace lissom::ops::int8 {
namespace {

// The portable arithmetic, without the tuned dot products that it has on a board.
struct Reference : IntegerArithmetic<int8_t, int8_t> {
  using IntegerArithmetic::IntegerArithmetic;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): kernels are templates over this.
  void AddDots(const int8_t* inputs, const int8_t* weights, int32_t step, int32_t depth,
               int32_t rows, Sum* sums) const {
    for (int32_t row = 0; row < rows; ++row) {
      for (int32_t i = 0; i < depth; ++i) sums[row] += Multiply(inputs[i], weights[row * step + i]);
    }
  }
};

constexpr int32_t kMaxChannels = 40;
constexpr int32_t kGuardBytes = 8;
constexpr int8_t kGuard = 0x5A;

class Case {
 public:
  explicit Case(uint32_t seed) : state_(seed * 2654435761U + 1) {}

  Outcome Run(Kernel kernel) {
    if (kernel == Kernel::kDense) CheckDense();
    if (kernel == Kernel::kConv || kernel == Kernel::kDepthwise)
      CheckConv(kernel == Kernel::kDepthwise);
    if (kernel == Kernel::kAveragePool) CheckPool<AverageReduction<int8_t>>(AveragePoolRows);
    if (kernel == Kernel::kMaxPool) CheckPool<MaxReduction<int8_t>>(MaxPoolRows);
    if (kernel == Kernel::kAdd) CheckAdd();
    for (const int8_t* guard : std::span(guards_, guard_count_)) {
      outcome_.wrong +=
          kGuardBytes - static_cast<int32_t>(std::count(guard, guard + kGuardBytes, kGuard));
    }
    return outcome_;
  }

 private:
  uint32_t Next() {
    state_ ^= state_ << 13;
    state_ ^= state_ >> 17;
    return state_ ^= state_ << 5;
  }
  int32_t Between(int32_t low, int32_t high) {
    return low + static_cast<int32_t>((Next() >> 4) % static_cast<uint32_t>(high - low + 1));
  }
  bool OneIn(int32_t count) { return Between(1, count) == 1; }
  int8_t Byte() { return static_cast<int8_t>(Next() >> 8); }

  // Random bytes between guards, at any alignment unless `aligned`.
  std::span<int8_t> Bytes(int32_t count, bool aligned = false) {
    alignas(4) static int8_t pool[1 << 18];
    used_ = RoundUp(used_, 4) + (aligned ? 0 : Between(0, 3));
    const std::span bytes(pool + used_ + kGuardBytes, static_cast<size_t>(count));
    used_ += count + 2 * kGuardBytes;
    if (used_ > std::ssize(pool)) __builtin_trap();
    for (int8_t& byte : bytes) byte = Byte();
    for (int8_t* guard : {bytes.data() - kGuardBytes, bytes.data() + count}) {
      std::fill_n(guards_[guard_count_++] = guard, kGuardBytes, kGuard);
    }
    return bytes;
  }

  Limits DrawLimits() {
    if (!OneIn(4)) return {INT8_MIN, INT8_MAX};
    return {static_cast<int8_t>(Between(-128, -20)), static_cast<int8_t>(Between(20, 127))};
  }

  // Mostly near 2^shift, but also zero, of any size, and the powers of two that make ties.
  Multiplier DrawMultiplier(int32_t shift) {
    if (OneIn(40)) return {};
    const auto significand = static_cast<int32_t>(OneIn(4) ? 1 << 30 : Next() >> 1 | 1 << 30);
    return {significand, OneIn(12) ? Between(-31, 6) : shift + Between(-1, 1)};
  }

  // Also sets quantization_ to the same, as the portable kernels take it.
  OutputStage DrawStage(int32_t channels, int32_t depth, bool per_channel) {
    const size_t count = per_channel ? channels : 1;
    for (int32_t i = 0; i < channels; ++i) {
      multipliers_[i] =
          DrawMultiplier(-7 - static_cast<int32_t>(std::bit_width<uint32_t>(depth)) / 2);
      significands_[i] = multipliers_[i].significand;
      shifts_[i] = static_cast<int8_t>(multipliers_[i].shift);
      bias_[i] = OneIn(12) ? static_cast<int32_t>(Next()) : Between(-5000, 5000);
    }
    const OutputStage stage{std::span(bias_, OneIn(5) ? 0 : channels),
                            std::span(significands_, count), std::span(shifts_, count), Byte(),
                            DrawLimits()};
    quantization_ = {.input_zero_point = OneIn(3) ? INT8_MIN : Byte(),
                     .output_zero_point = stage.zero_point,
                     .clamp = {stage.limits.min, stage.limits.max},
                     .multipliers = std::span(multipliers_, count)};
    return stage;
  }

  Reference ReferenceFor(const OutputStage& stage) const {
    return {quantization_, {.narrow = stage.bias.empty() ? nullptr : stage.bias.data()}};
  }

  // Padded as SAME or as VALID.
  WindowAxis DrawAxis(int32_t taps, int32_t dilation, int32_t max_input) {
    WindowAxis axis{.input = Between(1, max_input),
                    .taps = taps,
                    .stride = OneIn(2) ? 1 : Between(1, 3),
                    .dilation = dilation};
    const int32_t extent = (taps - 1) * dilation + 1;
    const bool is_valid = extent <= axis.input && OneIn(3);
    axis.output = DivideRoundingUp(is_valid ? axis.input - extent + 1 : axis.input, axis.stride);
    axis.padding = std::max<int32_t>((axis.output - 1) * axis.stride + extent - axis.input, 0) / 2;
    return axis;
  }

  void Compare(std::span<const int8_t> expected, std::span<const int8_t> actual, Limits limits) {
    for (size_t i = 0; i < expected.size(); ++i) {
      ++outcome_.outputs;
      outcome_.unsaturated += expected[i] > limits.min && expected[i] < limits.max;
      outcome_.wrong += expected[i] != actual[i];
    }
  }

  // Calls `kernel(input, first_input_row, rows, output)` for bands of rows, each with a copy of
  // only the input rows that it may read.
  template <typename RowKernel>
  void RunInBands(const WindowAxis& axis, std::span<const int8_t> input, std::span<int8_t> output,
                  RowKernel kernel) {
    const auto input_row = static_cast<int32_t>(input.size()) / axis.input;
    const auto output_row = static_cast<int32_t>(output.size()) / axis.output;
    const std::span band = Bytes(static_cast<int32_t>(input.size()));
    for (IndexRange rows; rows.end < axis.output;) {
      rows = {rows.end, Between(rows.end + 1, axis.output)};
      const int32_t first = std::max<int32_t>(axis.Origin(rows.begin), 0);
      const int32_t end =
          std::min(axis.Origin(rows.end - 1) + (axis.taps - 1) * axis.dilation + 1, axis.input);
      const std::span place = band.last((end - first) * input_row);
      std::ranges::fill(band, Byte());
      std::copy_n(input.begin() + first * input_row, place.size(), place.begin());
      kernel(place.data(), first, rows, output.data() + rows.begin * output_row);
    }
  }

  void CheckDense() {
    const int32_t units = Between(1, kMaxChannels);
    const int32_t depth = Between(1, OneIn(2) ? 12 : 150);
    const OutputStage stage = DrawStage(units, depth, OneIn(2));
    const DenseLayer layer{units, depth, quantization_.input_zero_point, Bytes(units * depth),
                           stage};
    const std::span input = Bytes(depth);
    const std::span expected = Bytes(units);
    FullyConnectedRows(ReferenceFor(stage), layer.weights.data(), depth, input.data(), {0, units},
                       expected.data());
    const std::span whole = Bytes(units);
    Dense(layer, input.data(), whole.data());
    Compare(expected, whole, stage.limits);

    int32_t sums[kMaxChannels] = {};
    for (IndexRange part; part.end < depth;) {
      part = {part.end, Between(part.end, depth)};
      DenseAccumulate(layer, input.data() + part.begin, part, sums);
    }
    const std::span joined = Bytes(units);
    DenseFinish(layer, sums, joined.data());
    Compare(expected, joined, stage.limits);
  }

  void CheckConv(bool is_depthwise) {
    const bool is_pointwise = !is_depthwise && OneIn(3);
    const bool is_3x3 = OneIn(3);
    const auto draw_axis = [&](int32_t max_input) {
      if (is_3x3 && !is_pointwise) return DrawAxis(3, 1, max_input);
      return DrawAxis(is_pointwise ? 1
                      : OneIn(2)   ? 3
                                   : Between(1, 5),
                      OneIn(5) ? Between(2, 4) : 1, max_input);
    };
    const Window window{draw_axis(6), draw_axis(OneIn(3) ? 30 : 8)};
    const int32_t multiplier = !is_depthwise || OneIn(2) ? 1
                               : OneIn(2)                ? 4 * Between(1, 2)
                                                         : Between(2, 6);
    const int32_t inputs = multiplier == 1 && OneIn(3) ? 4 * Between(1, 3)
                                                       : Between(1, is_pointwise     ? 80
                                                                    : multiplier > 1 ? 4
                                                                                     : 13);
    const int32_t outputs = is_depthwise ? inputs * multiplier : Between(1, 20);
    const int32_t depth = window.y.taps * window.x.taps * (is_depthwise ? 1 : inputs);
    const OutputStage stage = DrawStage(outputs, depth, true);
    const ConvLayer layer{
        window, inputs, outputs, quantization_.input_zero_point, Bytes(outputs * depth), stage};
    const ConvGeometry geometry =
        is_depthwise ? ConvGeometry{window, inputs, outputs, 1, multiplier, 1, outputs}
                     : ConvGeometry{window, inputs, outputs, inputs, outputs, depth, inputs};
    const std::span input = Bytes(window.y.input * window.x.input * inputs);
    const std::span expected = Bytes(window.y.output * window.x.output * outputs);
    ops::ConvRows(geometry, ReferenceFor(stage), layer.weights.data(), input.data(), 0,
                  {0, window.y.output}, expected.data());

    const auto check = [&](auto kernel) {
      const std::span actual = Bytes(static_cast<int32_t>(expected.size()));
      RunInBands(window.y, input, actual, kernel);
      Compare(expected, actual, stage.limits);
    };
    if (is_depthwise) check([&](auto... arguments) { DepthwiseRows(layer, arguments...); });
    if (is_depthwise && inputs > 1) return;
    const ConvLayer conv = is_depthwise ? ArrangeAsConv(layer, Bytes(outputs * depth)) : layer;
    int8_t* scratch = Bytes(static_cast<int32_t>(ConvScratchBytes(conv)), true).data();
    check([&](auto... arguments) { ConvRows(conv, arguments..., scratch); });
  }

  template <typename Reduction, typename RowKernel>
  void CheckPool(RowKernel kernel) {
    // Large windows of extreme values reach the limit of sums that are kept in 16 bits.
    const bool is_large = OneIn(8);
    const auto draw_axis = [&] {
      const int32_t taps = Between(16, 17);
      return is_large ? WindowAxis{.input = taps, .output = 1, .taps = taps}
                      : DrawAxis(Between(1, 4), 1, 7);
    };
    const PoolLayer layer{{draw_axis(), draw_axis()}, Between(1, 13), DrawLimits()};
    const Window& window = layer.window;
    const std::span input = Bytes(window.y.input * window.x.input * layer.channels);
    if (is_large) std::ranges::fill(input, OneIn(2) ? INT8_MIN : INT8_MAX);
    const std::span expected = Bytes(window.y.output * window.x.output * layer.channels);
    PoolRows<Reduction>(window, layer.channels, Clamp<int8_t>{layer.limits.min, layer.limits.max},
                        input.data(), 0, {0, window.y.output}, expected.data());
    const std::span actual = Bytes(static_cast<int32_t>(expected.size()));
    RunInBands(window.y, input, actual, [&](auto... arguments) { kernel(layer, arguments...); });
    Compare(expected, actual, layer.limits);
  }

  void CheckAdd() {
    const Addend larger{Byte(), {1 << 30, 0}};
    Addend smaller{Byte(), OneIn(4) ? larger.multiplier : DrawMultiplier(-2)};
    if (smaller.multiplier.shift > 0 || smaller.multiplier.significand > 1 << 30) {
      smaller.multiplier.shift = std::min<int32_t>(smaller.multiplier.shift, -1);
    }
    const bool swaps = OneIn(2);
    const AddLayer layer{swaps ? smaller : larger, swaps ? larger : smaller, DrawMultiplier(-19),
                         Byte(), DrawLimits()};
    const QuantizedSum sum{
        {layer.a.zero_point, Addend::kFractionBits, layer.a.multiplier},
        {layer.b.zero_point, Addend::kFractionBits, layer.b.multiplier},
        {layer.multiplier, layer.zero_point, {layer.limits.min, layer.limits.max}}};
    const int32_t count = Between(0, 300);
    const int32_t b_step = OneIn(5) ? 0 : 1;
    const std::span a = Bytes(count);
    const std::span b = Bytes(count);
    const std::span expected = Bytes(count);
    for (int32_t i = 0; i < count; ++i) {
      expected[i] = static_cast<int8_t>(sum.output(sum.a(a[i]) + sum.b(b[i * b_step])));
    }
    Add(layer, a.data(), b.data(), a.data(), count, 1, b_step);
    Compare(expected, a, layer.limits);
  }

  uint32_t state_;
  Outcome outcome_;
  int32_t used_ = 0;
  int8_t* guards_[24];
  size_t guard_count_ = 0;
  LayerQuantization quantization_;
  Multiplier multipliers_[kMaxChannels];
  int32_t significands_[kMaxChannels];
  int8_t shifts_[kMaxChannels];
  int32_t bias_[kMaxChannels];
};

}  // namespace

Outcome RunCase(Kernel kernel, uint32_t seed) { return Case(seed).Run(kernel); }

}  // namespace lissom::ops::int8
