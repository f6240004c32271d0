// The string layout and the strided copy.

#include <gtest/gtest.h>

#include <vector>

#include "lissom/base/string_tensor.h"
#include "ops/common/strided_copy.h"
#include "support/status_checks.h"

namespace lissom::testing {
namespace {

Tensor StringsIn(std::vector<int32_t>& words, int32_t count) {
  Tensor tensor;
  tensor.type = DataType::kString;
  tensor.shape = {count};
  tensor.data = words.data();
  tensor.bytes = words.size() * sizeof(int32_t);
  return tensor;
}

TEST(StringTensor, WritesTheLayoutAndReadsItBack) {
  ASSERT_EQ(*StringTensorBytes(3, 4), 24U);
  std::vector<int32_t> words(6);
  StringWriter writer(words.data(), 3);
  writer.Add("a");
  writer.Add({});
  writer.Add("bc");
  writer.Extend("d");
  EXPECT_EQ(words, (std::vector<int32_t>{3, 20, 21, 21, 24, 0x64636261}));
  const Tensor tensor = StringsIn(words, 3);
  ASSERT_OK(CheckStrings(tensor));
  EXPECT_EQ(StringAt(tensor, 1), "");
  EXPECT_EQ(StringAt(tensor, 2), "bcd");
}

TEST(StringTensor, RefusesBrokenLayouts) {
  const auto check = [](std::vector<int32_t> words) { return CheckStrings(StringsIn(words, 1)); };
  EXPECT_ERROR(check({}), "does not hold 1 strings");
  EXPECT_ERROR(check({2, 12, 12}), "does not hold 1 strings");
  EXPECT_ERROR(check({1, 8, 12}), "out of range");
  EXPECT_ERROR(check({1, 12, 13}), "out of range");
  EXPECT_ERROR(check({1, 14, 13, 0}), "out of range");
  EXPECT_ERROR(StringTensorBytes(1, kMaxTensorBytes), "overflow");
}

TEST(StridedCopy, JoinsAxesIntoTheLongestRuns) {
  const Shape block = {1, 4, 5, 3};
  EXPECT_EQ(ops::StridedCopy(block, block, {2, 9, 5, 3}).axes().size(), 1U);
  const ops::StridedCopy rows(block, block, {1, 4, 7, 3});
  ASSERT_EQ(rows.axes().size(), 2U);
  EXPECT_EQ(rows.axes().back().count, 15);
}

}  // namespace
}  // namespace lissom::testing
