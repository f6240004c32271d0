#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace lissom::calculators {

// Bytes aligned to a cache line, and freed with their last owner.
using Buffer = std::shared_ptr<uint8_t>;

// The bytes are not cleared.
Buffer AllocateBuffer(size_t bytes);

// Hands out again the buffers that packets have let go of, most recent first, so that a stream of
// images or tensors stays in the cache and causes no page faults. Buffers may outlive the pool, and
// be released on any thread.
class BufferPool {
 public:
  BufferPool();

  // The bytes are not cleared.
  Buffer Acquire(size_t bytes);

 private:
  class Shelf;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace lissom::calculators
