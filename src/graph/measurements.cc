#include "graph/measurements.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lissom::graph {

// Bucket 8 * s + m, for m from 8 to 15, starts at m << s. Those below 16 hold one value each.
void Histogram::Add(int64_t ns) {
  const auto value = static_cast<uint64_t>(std::max<int64_t>(ns, 0));
  const int shift = std::max(0, static_cast<int>(std::bit_width(value)) - 4);
  ++buckets_[std::min<size_t>(8 * shift + (value >> shift), buckets_.size() - 1)];
  ++interval_counts[std::min<size_t>(value / 1000 / interval_usec, interval_counts.size() - 1)];
  ++samples;
  total_ns += static_cast<int64_t>(value);
  max_ns = std::max(max_ns, ns);
}

double Histogram::PercentileNs(double fraction) const {
  int64_t remaining = std::llround(std::ceil(fraction * static_cast<double>(samples)));
  int bucket = 0;
  while ((remaining -= buckets_[bucket]) > 0) ++bucket;
  const int shift = std::max(0, bucket / 8 - 1);
  const double middle = std::ldexp(bucket - 8 * shift + (shift > 0 ? 0.5 : 0.0), shift);
  return std::min(middle, static_cast<double>(max_ns));
}

}  // namespace lissom::graph
