#include "lissom/graph/timestamp.h"

#include <cmath>
#include <ostream>
#include <utility>

namespace lissom {

Timestamp Timestamp::FromSeconds(double seconds) {
  const double microseconds = seconds * kTimestampUnitsPerSecond;
  if (std::isnan(microseconds)) return Unset();
  if (std::abs(microseconds) >= 0x1p63) return microseconds > 0 ? Max() : Min();
  return Timestamp(std::llround(microseconds));
}

std::string Timestamp::DebugString() const {
  static constexpr std::pair<Timestamp, const char*> kNames[] = {
      {Unset(), "Unset"},
      {Unstarted(), "Unstarted"},
      {PreStream(), "PreStream"},
      {Min(), "Min"},
      {Max(), "Max"},
      {PostStream(), "PostStream"},
      {OneOverPostStream(), "OneOverPostStream"},
      {Done(), "Done"}};
  for (const auto& [timestamp, name] : kNames) {
    if (timestamp == *this) return std::string("Timestamp::") + name + "()";
  }
  return std::to_string(value_);
}

std::ostream& operator<<(std::ostream& out, Timestamp timestamp) {
  return out << timestamp.DebugString();
}

std::ostream& operator<<(std::ostream& out, TimestampDiff difference) {
  return out << difference.Value();
}

}  // namespace lissom
