#include "ops/math/ranking.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lissom::ops {

int64_t RankKey(float score) {
  if (std::isnan(score)) return INT64_MIN;
  const int64_t magnitude = std::bit_cast<int32_t>(std::fabs(score));
  return score < 0 ? -magnitude : magnitude;
}

int32_t Ranking::Pop() {
  const auto comes_later = [](const Entry& a, const Entry& b) {
    return a.key != b.key ? a.key < b.key : a.index > b.index;
  };
  if (ordered_ == 0) {
    std::make_heap(entries_, entries_ + size_, comes_later);
  } else {
    while (ordered_ < size_) std::push_heap(entries_, entries_ + ++ordered_, comes_later);
  }
  std::pop_heap(entries_, entries_ + size_, comes_later);
  ordered_ = --size_;
  return entries_[size_].index;
}

}  // namespace lissom::ops
