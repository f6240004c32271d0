// The int8 kernels' plain C++ paths. tests/python/firmware runs the same cases on Cortex-M.

#include <gtest/gtest.h>

#include "cases.h"

namespace lissom::ops::int8 {
namespace {

TEST(Int8KernelsTest, MatchThePortableOnes) {
  for (uint32_t kernel = 0; kernel < static_cast<uint32_t>(Kernel::kCount); ++kernel) {
    Outcome total;
    for (uint32_t seed = 0; seed < 200; ++seed) {
      const Outcome outcome = RunCase(static_cast<Kernel>(kernel), seed);
      ASSERT_EQ(outcome.wrong, 0) << "kernel " << kernel << ", seed " << seed;
      total.outputs += outcome.outputs;
      total.unsaturated += outcome.unsaturated;
    }
    EXPECT_GT(total.unsaturated, total.outputs / 3) << "kernel " << kernel;
  }
}

}  // namespace
}  // namespace lissom::ops::int8
