// Takes items in order of score, without sorting those that are never taken.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace lissom::ops {

// A key that orders floats as `<` does, with NaN below every number.
inline int64_t RankKey(float score) {
  const int64_t magnitude = std::bit_cast<int32_t>(std::fabs(score));
  if (std::isnan(score)) return INT64_MIN;
  return score < 0 ? -magnitude : magnitude;
}

// A heap in the caller's memory. Of equal keys, the lower index comes first.
class Ranking {
 public:
  struct Entry {
    int64_t key;
    int32_t index;
  };

  // `storage` must have room for every entry that is held at once.
  explicit Ranking(Entry* storage) : entries_(storage) {}

  int32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  void Push(int64_t key, int32_t index) { entries_[size_++] = {key, index}; }
  // Removes the entry with the highest key, and returns its index.
  int32_t Pop();
  // Drops all but the first `count` entries, of which there must be some. Returns the last's key.
  int64_t Keep(int32_t count);

 private:
  Entry* entries_;
  int32_t size_ = 0;
  int32_t ordered_ = 0;  // How many entries form the heap; the rest were pushed since.
};

}  // namespace lissom::ops
