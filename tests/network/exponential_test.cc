#include "ops/common/exponential.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

namespace lissom::ops {
namespace {

// The largest error over floats of every sign and size, in units in the last place.
double WorstError(float (*fast)(float), double (*exact)(double)) {
  constexpr double kSmallest = std::numeric_limits<float>::min();
  double worst = 0;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 4099) {
    const auto x = std::bit_cast<float>(static_cast<uint32_t>(bits));
    const auto wanted = static_cast<float>(exact(x));
    const float actual = fast(x);
    if (actual == wanted || (std::isnan(actual) && std::isnan(wanted))) continue;
    if (std::abs(wanted) < kSmallest && std::abs(actual) < kSmallest) continue;
    const double error = std::abs(actual - exact(x)) / std::ldexp(1.0, std::ilogb(wanted) - 23);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

TEST(ExponentialTest, IsWithinAFewUnitsInTheLastPlace) {
  EXPECT_LT(WorstError(FastExp, [](double x) { return std::exp(x); }), 2);
  EXPECT_LT(WorstError(FastLogistic, [](double x) { return 1 / (1 + std::exp(-x)); }), 4);
  EXPECT_LT(WorstError(FastTanh, [](double x) { return std::tanh(x); }), 4);
}

TEST(ExponentialTest, ReachesItsLimits) {
  EXPECT_EQ(FastExp(0), 1);
  EXPECT_EQ(FastExp(-INFINITY), 0);
  EXPECT_EQ(FastExp(INFINITY), INFINITY);
  EXPECT_EQ(FastLogistic(INFINITY), 1);
  EXPECT_EQ(FastTanh(-INFINITY), -1);
}

}  // namespace
}  // namespace lissom::ops
