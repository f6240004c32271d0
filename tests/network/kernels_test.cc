// The kernels' row ranges and partial sums, which whole-op tests never use, and the rounding rule.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "lissom/format/options.h"
#include "ops/network/conv.h"
#include "ops/network/fully_connected.h"
#include "ops/network/pool.h"
#include "ops/network/transpose_conv.h"

namespace lissom::ops {
namespace {

using Values = std::vector<int8_t>;

constexpr int32_t kInputs = 3;
constexpr int32_t kOutputs = 18;
constexpr int32_t kTaps = 3;
constexpr Multiplier kMultiplier[] = {{1 << 30, -8}};

class KernelsTest : public testing::Test {
 protected:
  Values Random(int32_t count) {
    Values values(count);
    std::ranges::generate(values, [&] { return static_cast<int8_t>(random_()); });
    return values;
  }

  static Window MakeWindow(int32_t dilation) {
    return {*MakeWindowAxis(schema::Padding::SAME, 11, kTaps, 2, dilation),
            *MakeWindowAxis(schema::Padding::SAME, 7, kTaps, 1, dilation)};
  }

  // `kernel(input, first_input_row, rows, output)` must give each output row from only the input
  // rows that `reads(row)` names.
  template <typename Reads, typename Kernel>
  void ExpectRowsMatchWhole(int32_t input_rows, int32_t input_step, int32_t output_rows,
                            int32_t output_step, Reads reads, Kernel kernel) {
    const Values image = Random(input_rows * input_step);
    Values whole(output_rows * output_step);
    kernel(image.data(), 0, IndexRange{0, output_rows}, whole.data());
    ASSERT_NE(std::ranges::min(whole), std::ranges::max(whole));
    Values joined(whole.size());
    for (int32_t row = 0; row < output_rows; ++row) {
      const IndexRange rows = reads(row);
      const Values band(image.begin() + rows.begin * input_step,
                        image.begin() + rows.end * input_step);
      kernel(band.data(), rows.begin, IndexRange{row, row + 1}, &joined[row * output_step]);
    }
    EXPECT_EQ(joined, whole);
  }

  static auto RowsUnder(const WindowAxis& axis) {
    return [axis](int32_t row) {
      const IndexRange taps = axis.ValidTaps(row);
      return IndexRange{axis.Origin(row) + taps.begin * axis.dilation,
                        axis.Origin(row) + (taps.end - 1) * axis.dilation + 1};
    };
  }

  std::mt19937 random_;
  const Values weights_ = Random(kOutputs * kTaps * kTaps * kInputs);
  const IntegerArithmetic<int8_t, int8_t> arithmetic_{
      {.input_zero_point = 5, .clamp = {-128, 127}, .multipliers = kMultiplier}, {}};
};

TEST_F(KernelsTest, ConvolutionRunsRowByRow) {
  const Window window = MakeWindow(2);
  const ConvGeometry geometry{window, kInputs, kOutputs, kInputs, kOutputs, kTaps * kTaps * kInputs,
                              kInputs};
  ExpectRowsMatchWhole(window.y.input, window.x.input * kInputs, window.y.output,
                       window.x.output * kOutputs, RowsUnder(window.y), [&](auto... rest) {
                         ConvRows(geometry, arithmetic_, weights_.data(), rest...);
                       });
}

TEST_F(KernelsTest, PoolingRunsRowByRow) {
  const Window window = MakeWindow(1);
  ExpectRowsMatchWhole(window.y.input, window.x.input * kInputs, window.y.output,
                       window.x.output * kInputs, RowsUnder(window.y), [&](auto... rest) {
                         PoolRows<AverageReduction<int8_t>>(window, kInputs,
                                                            Clamp<int8_t>{-128, 127}, rest...);
                       });
}

TEST_F(KernelsTest, TransposedConvolutionRunsRowByRow) {
  const Window window = MakeWindow(1);
  const auto reads = [&](int32_t row) {
    IndexRange rows{window.y.output, 0};
    ForEachCoveringWindow(window.y, row, [&](int32_t input_row, int32_t) {
      rows = {std::min(rows.begin, input_row), std::max(rows.end, input_row + 1)};
    });
    return rows;
  };
  ExpectRowsMatchWhole(window.y.output, window.x.output * kInputs, window.y.input,
                       window.x.input * kOutputs, reads, [&](auto... rest) {
                         TransposeConvRows({window, kInputs, kOutputs}, arithmetic_,
                                           weights_.data(), rest...);
                       });
}

TEST_F(KernelsTest, FullyConnectedAccumulatesOverParts) {
  constexpr int32_t kDepth = kTaps * kTaps * kInputs;
  constexpr IndexRange kUnits{4, 13};
  const Values input = Random(kDepth);
  Values whole(kOutputs);
  FullyConnectedRows(arithmetic_, weights_.data(), kDepth, input.data(), {0, kOutputs},
                     whole.data());
  uint32_t sums[kOutputs] = {};
  for (const IndexRange part : {IndexRange{0, 1}, IndexRange{1, 20}, IndexRange{20, kDepth}}) {
    FullyConnectedAccumulate(arithmetic_, weights_.data(), kDepth, &input[part.begin], part, kUnits,
                             sums);
  }
  for (int32_t unit = kUnits.begin; unit < kUnits.end; ++unit) {
    EXPECT_EQ(arithmetic_.Finish(sums[unit - kUnits.begin], unit), whole[unit]);
  }
}

TEST(MultiplierTest, RoundsTwice) {
  // 5 / 2 rounds to 3, and 3 / 2 to 2, though 5 / 4 is nearer to 1.
  const Multiplier quarter = MakeMultiplier(0.25);
  EXPECT_EQ(quarter.Apply(5), 2);
  EXPECT_EQ(quarter.ApplyWide(5), 1);
  // The first rounding takes ties up, the second away from zero.
  EXPECT_EQ(quarter.Apply(-5), -1);
  EXPECT_EQ(quarter.Apply(-6), -2);
}

TEST(MultiplierTest, TakesAnyRealNumber) {
  EXPECT_EQ(MakeMultiplier(1e-30).Apply(INT32_MAX), 0);
  EXPECT_EQ(MakeMultiplier(NAN).Apply(INT32_MAX), 0);
  EXPECT_EQ(MakeMultiplier(INFINITY).shift, 31);
  EXPECT_EQ(MakeMultiplier(1 - 1e-12).Apply(1000), 1000);
}

}  // namespace
}  // namespace lissom::ops
