#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <string>

#include "lissom/base/checked_math.h"
#include "lissom/base/tensor.h"
#include "support/status_checks.h"

namespace lissom::testing {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <typename... Args>
std::string Text(const char* format, const Args&... args) {
  return InvalidArgument(format, args...).c_str();
}

TEST(Status, FormatsEachKindOfArgument) {
  EXPECT_EQ(Text("{} {} {}", 0, INT64_MIN, UINT64_MAX),
            "0 -9223372036854775808 18446744073709551615");
  EXPECT_EQ(Text("{} {} {}", DataType::kInt8, Shape{2, 3}, Shape{}), "int8 [2, 3] []");
  EXPECT_EQ(Text("{} {} {} {} {}", 0.0, -1.5, 0.05, 2.5e-7, 3e12), "0 -1.5 0.05 2.5e-7 3e12");
  EXPECT_EQ(Text("{} {}", std::nan(""), -kInfinity), "NaN -infinity");
}

TEST(Status, KeepsBracesThatAreNotPlaceholders) {
  EXPECT_EQ(Text("{} and {}", std::string("{}"), 1), "{} and 1");
  EXPECT_EQ(Text("{x} {}"), "{x} {}");
}

TEST(Status, CutsLongMessages) {
  const std::string text = Text("{} more", std::string(2 * Status::kCapacity, 'x'));
  EXPECT_EQ(text, std::string(Status::kCapacity - 3, 'x') + "...");
}

TEST(Status, ContextKeepsTheCode) {
  const Status error = NotFound("gone").WithContext("file {}", 7);
  EXPECT_EQ(error.code(), StatusCode::kNotFound);
  EXPECT_EQ(error.message(), "file 7: gone");
  EXPECT_EQ(OkStatus().WithContext("file").message(), "");
}

TEST(Result, PassesOnValuesAndErrors) {
  const auto half = [](int value) -> Result<int> {
    LISSOM_ENSURE(value % 2 == 0, "{} is odd", value);
    return value / 2;
  };
  const auto quarter = [&](int value) -> Result<int> {
    LISSOM_TRY(half(value).status());
    LISSOM_ASSIGN(const int result, half(value / 2));
    return result;
  };
  EXPECT_EQ(*quarter(12), 3);
  EXPECT_ERROR(quarter(7), "7 is odd");
  EXPECT_ERROR(quarter(10), "5 is odd");
}

// The bits are those of numpy.float16.
TEST(Half, RoundsAsNumPyDoes) {
  const std::pair<float, uint16_t> cases[] = {
      {0.0F, 0x0000},         {-0.0F, 0x8000},        {1.0F, 0x3C00},     {0.1F, 0x2E66},
      {-2.5F, 0xC100},        {65504.0F, 0x7BFF},     {65519.0F, 0x7BFF}, {65520.0F, 0x7C00},
      {-kInfinity, 0xFC00},   {0x1p-24F, 0x0001},     {0x1p-25F, 0x0000}, {0x1.8p-24F, 0x0002},
      {1 + 0x1p-11F, 0x3C00}, {1 + 0x3p-11F, 0x3C02}, {0x1p-14F, 0x0400}};
  for (const auto& [value, bits] : cases) EXPECT_EQ(ToHalf(value).bits, bits) << value;
  EXPECT_TRUE(std::isnan(ToFloat(ToHalf(std::nanf("")))));
}

TEST(Half, EveryValueFollowsTheStandard) {
  for (uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const int exponent = bits >> 10;
    const int significand = (bits & 0x3FF) + (exponent > 0 ? 0x400 : 0);
    const float value = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 25);
    ASSERT_EQ(ToFloat({bits}), value);
    ASSERT_EQ(ToFloat({static_cast<uint16_t>(bits | 0x8000)}), -value);
    ASSERT_EQ(ToHalf(value).bits, bits);
  }
  EXPECT_EQ(ToFloat({0x7C00}), kInfinity);
}

TEST(Shape, RemembersWhatDoesNotFit) {
  EXPECT_OK(Shape{INT32_MAX}.Check());
  EXPECT_ERROR(Shape{int64_t{1} << 32}.Check(), "overflows");
  EXPECT_ERROR(Shape({65536, 32768}).Check(), "overflows");
  EXPECT_ERROR(Shape({0, 65536, 65536}).Check(), "overflows");
  EXPECT_ERROR(Shape({2, -1}).Check(), "negative");
  EXPECT_ERROR(Shape({1, 1, 1, 1, 1, 1, 1, 1, 1}).Check(), "more than 8 axes");
  EXPECT_NE(Shape{int64_t{1} << 32}, Shape{0});
}

TEST(Shape, Broadcasts) {
  EXPECT_EQ(*BroadcastShapes({4, 1, 3}, {5, 1}), Shape({4, 5, 3}));
  EXPECT_EQ(*BroadcastShapes({}, {0, 2}), Shape({0, 2}));
  EXPECT_ERROR(BroadcastShapes({0}, {2}), "[0] and [2] do not broadcast");
  EXPECT_ERROR(BroadcastShapes({65536, 1}, {65536}), "overflows");
}

TEST(TensorBytes, RoundsPackedTypesUpAndHasALimit) {
  EXPECT_EQ(*TensorBytes(DataType::kFloat32, {}), 4U);
  EXPECT_EQ(*TensorBytes(DataType::kInt4, {3, 3}), 5U);
  EXPECT_EQ(*TensorBytes(DataType::kString, {9}), 0U);
  EXPECT_ERROR(TensorBytes(DataType::kFloat32, {1 << 29}), "overflows");
}

TEST(CheckedMath, ReportsOverflow) {
  EXPECT_EQ(CheckedAdd<int8_t>(200U, -73), 127);
  EXPECT_FALSE(CheckedAdd<int32_t>(INT32_MAX, 1));
  EXPECT_FALSE(CheckedMultiply<size_t>(-1, 1));
  EXPECT_EQ(DivideRoundingUp(INT32_MAX, 2), 1 << 30);
  EXPECT_EQ(RoundUp(17, 8), 24);
}

}  // namespace
}  // namespace lissom::testing
