#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace lissom::graph {

// A FIFO queue that, unlike std::deque, allocates only to grow past its largest size so far.
template <typename T>
class RingQueue {
 public:
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }
  // Counted from the oldest.
  const T& operator[](size_t index) const { return slots_[(head_ + index) & mask_]; }

  void Push(T&& item) {
    if (size_ == mask_ + 1) Grow();
    slots_[(head_ + size_++) & mask_] = std::move(item);
  }
  T Pop() {
    --size_;
    return std::move(slots_[head_++ & mask_]);
  }

 private:
  void Grow() {
    std::vector<T> larger(2 * size_);
    for (size_t i = 0; i < size_; ++i) larger[i] = std::move(slots_[(head_ + i) & mask_]);
    slots_ = std::move(larger);
    head_ = 0;
    mask_ = slots_.size() - 1;
  }

  std::vector<T> slots_ = std::vector<T>(1);  // A power of two of them.
  size_t mask_ = 0;
  size_t head_ = 0;
  size_t size_ = 0;
};

}  // namespace lissom::graph
