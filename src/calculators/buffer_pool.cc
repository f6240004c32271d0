#include "lissom/calculators/buffer_pool.h"

#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace lissom::calculators {
namespace {

constexpr std::align_val_t kAlignment{64};

struct Free {
  void operator()(uint8_t* data) const { ::operator delete(data, kAlignment); }
};

struct Block {
  std::unique_ptr<uint8_t, Free> data;
  size_t bytes = 0;
};

Block Allocate(size_t bytes) {
  return {{static_cast<uint8_t*>(::operator new(bytes, kAlignment)), Free()}, bytes};
}

}  // namespace

class BufferPool::Shelf {
 public:
  Shelf() { spare_.reserve(kMaxSpare); }

  // A spare that is too small is freed, so the pool follows a stream whose sizes grow.
  Block Take(size_t bytes) {
    Block block;
    if (const std::lock_guard lock(mutex_); !spare_.empty()) {
      block = std::move(spare_.back());
      spare_.pop_back();
    }
    return block.data != nullptr && block.bytes >= bytes ? std::move(block) : Allocate(bytes);
  }

  void Put(Block block) {
    const std::lock_guard lock(mutex_);
    if (spare_.size() < kMaxSpare) spare_.push_back(std::move(block));
  }

 private:
  static constexpr size_t kMaxSpare = 4;

  std::mutex mutex_;
  std::vector<Block> spare_;
};

Buffer AllocateBuffer(size_t bytes) { return Allocate(bytes).data; }

BufferPool::BufferPool() : shelf_(std::make_shared<Shelf>()) {}

Buffer BufferPool::Acquire(size_t bytes) {
  Block block = shelf_->Take(bytes);
  return {block.data.release(), [shelf = shelf_, size = block.bytes](uint8_t* data) {
            shelf->Put({{data, Free()}, size});
          }};
}

}  // namespace lissom::calculators
