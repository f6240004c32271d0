#include "ops/network/fixed_point.h"

#include <bit>

namespace lissom::ops {
namespace {

// Qm times Qn is Q(m + n).
constexpr auto& Times = DoublingHighMultiply;

// From Qm to Q(m - bits).
int32_t Raise(int32_t value, int bits) { return Saturate<int32_t>(int64_t{value} << bits); }

}  // namespace

int32_t ExpOfNegative(int32_t x) {
  constexpr int32_t kQuarter = 1 << 24;
  constexpr int32_t kThird = 715827883;
  constexpr int32_t kExpOfMinusEighth = 1895147668;
  // exp(-2^k / 4).
  constexpr int32_t kFactors[] = {1672461947, 1302514674, 790015084, 290630308,
                                  39332535,   720401,     242};
  if (x >= 0) return INT32_MAX;
  // x = d - 1/8 - quarters / 4, with d in [-1/8, 1/8) small enough for a series of degree 4.
  const int32_t quarters = ~x / kQuarter;
  const int32_t d = ((x & (kQuarter - 1)) - kQuarter / 2) * 32;
  const int32_t square = Times(d, d);
  const int32_t high_terms =
      Times(RoundingShiftRight(Times(square, square), 2) + Times(square, d), kThird);
  const int32_t series = d + RoundingShiftRight(high_terms + square, 1);
  int32_t result = WrappingAdd(kExpOfMinusEighth, Times(kExpOfMinusEighth, series));
  for (int bit = 0; bit < 7; ++bit) {
    if ((quarters >> bit & 1) != 0) result = Times(result, kFactors[bit]);
  }
  return result;
}

int32_t Reciprocal(uint32_t x) {
  constexpr int32_t kOne = 1 << 29;
  const auto half = static_cast<int32_t>(x / 2);
  // Newton's method for 1 / half in Q2, from the line 48/17 - 32/17 * half.
  int32_t estimate = 1515870810 + Times(half, -1010580540);
  for (int step = 0; step < 3; ++step) {
    estimate += Raise(Times(estimate, kOne - Times(half, estimate)), 2);
  }
  return Raise(estimate, 1);
}

Multiplier InverseSqrt(int32_t value) {
  constexpr int32_t kOne = 1 << 28;
  constexpr int32_t kSqrtOfHalf = 1518500250;
  if (value <= 1) return {INT32_MAX, 0};
  // Scaling by a power of 4 brings the value into [2^27, 2^29).
  const int doublings = (std::countl_zero(static_cast<uint32_t>(value)) - 1) / 2 - 1;
  const int32_t scaled = doublings >= 0 ? value << (2 * doublings) : value / 4;
  // Newton's method for 1 / sqrt(scaled / 2) in Q3.
  const int32_t half = RoundingShiftRight(scaled / 2, 1);
  int32_t estimate = kOne;
  for (int step = 0; step < 5; ++step) {
    const int32_t cube = Raise(Times(Times(estimate, estimate), estimate), 6);
    estimate = Raise(Times(kOne + kOne / 2, estimate) - Times(half, cube), 3);
  }
  const int32_t significand = Times(estimate, kSqrtOfHalf);
  const int32_t shift = doublings - 11;
  return shift > 0 ? Multiplier{significand << shift, 0} : Multiplier{significand, shift};
}

}  // namespace lissom::ops
