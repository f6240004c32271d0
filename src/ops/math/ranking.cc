#include "ops/math/ranking.h"

#include <algorithm>

namespace lissom::ops {
namespace {

using Entry = Ranking::Entry;

// Has no branches, which would be unpredictable.
constexpr auto kComesLater = [](const Entry& a, const Entry& b) -> bool {
  return (a.key < b.key) | ((a.key == b.key) & (a.index > b.index));
};

}  // namespace

int32_t Ranking::Pop() {
  if (ordered_ == 0) {
    std::make_heap(entries_, entries_ + size_, kComesLater);
  } else {
    while (ordered_ < size_) std::push_heap(entries_, entries_ + ++ordered_, kComesLater);
  }
  std::pop_heap(entries_, entries_ + size_, kComesLater);
  ordered_ = --size_;
  return entries_[size_].index;
}

int64_t Ranking::Keep(int32_t count) {
  std::nth_element(entries_, entries_ + count - 1, entries_ + size_,
                   [](const Entry& a, const Entry& b) { return kComesLater(b, a); });
  size_ = count;
  ordered_ = 0;
  return entries_[count - 1].key;
}

}  // namespace lissom::ops
