// Stream time, in microseconds.
#pragma once

#include <compare>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <string>

namespace lissom {

class TimestampDiff {
 public:
  constexpr TimestampDiff(int64_t microseconds = 0) : value_(microseconds) {}

  constexpr int64_t Value() const { return value_; }
  constexpr int64_t Microseconds() const { return value_; }
  constexpr double Seconds() const { return static_cast<double>(value_) / 1e6; }

  constexpr auto operator<=>(const TimestampDiff&) const = default;
  constexpr TimestampDiff operator-() const { return -value_; }
  constexpr TimestampDiff operator+(TimestampDiff other) const { return value_ + other.value_; }
  constexpr TimestampDiff operator-(TimestampDiff other) const { return value_ - other.value_; }

 private:
  int64_t value_;
};

// The four lowest and four highest values are special, in the order in which they are listed.
class Timestamp {
 public:
  static constexpr double kTimestampUnitsPerSecond = 1e6;

  constexpr Timestamp() = default;
  constexpr explicit Timestamp(int64_t microseconds) : value_(microseconds) {}
  // Rounds to the nearest microsecond and saturates at Min and Max. NaN gives Unset.
  static Timestamp FromSeconds(double seconds);

  static constexpr Timestamp Unset() { return Timestamp(kLowest); }
  // The input timestamp during Open.
  static constexpr Timestamp Unstarted() { return Timestamp(kLowest + 1); }
  // A packet at PreStream or PostStream is the only one in its stream.
  static constexpr Timestamp PreStream() { return Timestamp(kLowest + 2); }
  static constexpr Timestamp Min() { return Timestamp(kLowest + 3); }
  static constexpr Timestamp Max() { return Timestamp(kHighest - 3); }
  static constexpr Timestamp PostStream() { return Timestamp(kHighest - 2); }
  static constexpr Timestamp OneOverPostStream() { return Timestamp(kHighest - 1); }
  // The bound of a closed stream, and the input timestamp during Close.
  static constexpr Timestamp Done() { return Timestamp(kHighest); }

  constexpr int64_t Value() const { return value_; }
  constexpr int64_t Microseconds() const { return value_; }
  constexpr double Seconds() const { return static_cast<double>(value_) / 1e6; }
  // The number, or the name of a special value.
  std::string DebugString() const;

  constexpr auto operator<=>(const Timestamp&) const = default;
  constexpr bool IsSpecialValue() const { return *this <= Min() || *this >= Max(); }
  constexpr bool IsRangeValue() const { return *this >= Min() && *this <= Max(); }
  constexpr bool IsAllowedInStream() const { return *this >= PreStream() && *this <= PostStream(); }

  // The bound that a packet at this time leaves behind.
  constexpr Timestamp NextAllowedInStream() const {
    if (*this >= Max() || *this == PreStream()) return OneOverPostStream();
    return *this < Min() ? Min() : Timestamp(value_ + 1);
  }
  constexpr bool HasNextAllowedInStream() const { return *this < Max() && *this != PreStream(); }
  // The latest time that this bound settles.
  constexpr Timestamp PreviousAllowedInStream() const {
    if (*this <= Min() || *this == PostStream()) return Unstarted();
    return *this > Max() ? Max() : Timestamp(value_ - 1);
  }

  // Saturates at Min and Max. Values outside that range stay as they are.
  constexpr Timestamp operator+(TimestampDiff offset) const {
    if (!IsRangeValue()) return *this;
    const int64_t step = offset.Value();
    if (step >= 0 && value_ >= Max().value_ - step) return Max();
    if (step < 0 && value_ <= Min().value_ - step) return Min();
    return Timestamp(value_ + step);
  }
  constexpr Timestamp operator-(TimestampDiff offset) const { return *this + -offset; }
  // Saturates too.
  constexpr TimestampDiff operator-(Timestamp other) const {
    int64_t difference = 0;
    if (!__builtin_sub_overflow(value_, other.value_, &difference)) return difference;
    return value_ > other.value_ ? kHighest : -kHighest;
  }
  constexpr Timestamp& operator+=(TimestampDiff offset) { return *this = *this + offset; }
  constexpr Timestamp& operator-=(TimestampDiff offset) { return *this = *this - offset; }
  constexpr Timestamp& operator++() { return *this += 1; }
  constexpr Timestamp& operator--() { return *this -= 1; }
  constexpr Timestamp operator++(int) {
    const Timestamp before = *this;
    ++*this;
    return before;
  }

 private:
  static constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
  static constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();

  int64_t value_ = kLowest;
};

std::ostream& operator<<(std::ostream& out, Timestamp timestamp);
std::ostream& operator<<(std::ostream& out, TimestampDiff difference);

}  // namespace lissom
