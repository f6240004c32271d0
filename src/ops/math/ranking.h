// Takes items in order of score, without sorting those that are never taken.
#pragma once

#include <cstdint>

namespace lissom::ops {

// A key that orders floats as `<` does, with NaN below every number.
int64_t RankKey(float score);

// A heap in the caller's memory. Of equal keys, the lower index comes first.
class Ranking {
 public:
  struct Entry {
    int64_t key;
    int32_t index;
  };

  // `storage` must have room for every entry that is held at once.
  explicit Ranking(Entry* storage) : entries_(storage) {}

  bool empty() const { return size_ == 0; }
  void Push(int64_t key, int32_t index) { entries_[size_++] = {key, index}; }
  // Removes the entry with the highest key, and returns its index.
  int32_t Pop();

 private:
  Entry* entries_;
  int32_t size_ = 0;
  int32_t ordered_ = 0;  // How many entries form the heap; the rest were pushed since.
};

}  // namespace lissom::ops
