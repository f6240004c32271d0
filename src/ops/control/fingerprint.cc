#include "ops/control/fingerprint.h"

#include <bit>
#include <cstddef>
#include <cstring>

namespace lissom::ops {
namespace {

using std::rotr;

constexpr uint64_t kPrimes[] = {0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F};
constexpr size_t kBlockBytes = 64;

// The `index`th little-endian T from `at`; negative indices read backwards.
template <typename T = uint64_t>
uint64_t Load(const char* at, ptrdiff_t index) {
  T value = 0;
  std::memcpy(&value, at + index * ptrdiff_t{sizeof(T)}, sizeof(T));
  return value;
}

uint64_t Fold(uint64_t value) { return value ^ (value >> 47); }

uint64_t Combine(uint64_t first, uint64_t second, uint64_t factor) {
  return Fold((second ^ Fold((first ^ second) * factor)) * factor) * factor;
}

struct Pair {
  uint64_t first = 0;
  uint64_t second = 0;
};

// Up to one block, read as words from both ends that may overlap.
uint64_t HashShort(std::span<const char> key) {
  const size_t size = key.size();
  const char* head = key.data();
  const char* tail = head + size;
  const uint64_t factor = kPrimes[2] + 2 * uint64_t{size};
  if (size < 8) {
    return Combine(size + 8 * Load<uint32_t>(head, 0), Load<uint32_t>(tail, -1), factor);
  }
  if (size <= 16) {
    const uint64_t front = Load(head, 0) + kPrimes[2];
    const uint64_t back = Load(tail, -1);
    return Combine(rotr(back, 37) * factor + front, (rotr(front, 25) + back) * factor, factor);
  }
  const auto mix = [](uint64_t front, uint64_t next, uint64_t back, uint64_t inner, uint64_t salt) {
    return Pair{rotr(front + next, 43) + rotr(back, 30) + inner,
                front + rotr(next + salt, 18) + back};
  };
  const uint64_t front = Load(head, 0) * kPrimes[size <= 32 ? 1 : 2];
  const Pair outer =
      mix(front, Load(head, 1), Load(tail, -1) * factor, Load(tail, -2) * kPrimes[2], kPrimes[2]);
  const uint64_t hash = Combine(outer.first, outer.second, factor);
  if (size <= 32) return hash;
  const Pair inner =
      mix(Load(head, 2) * factor, Load(head, 3), (outer.first + Load(tail, -4)) * factor,
          (hash + Load(tail, -3)) * factor, front);
  return Combine(inner.first, inner.second, factor);
}

Pair HashHalfBlock(const char* at, Pair seed) {
  const uint64_t start = seed.first + Load(at, 0);
  const uint64_t sum = start + Load(at, 1) + Load(at, 2);
  return {sum + Load(at, 3), rotr(seed.second + start + Load(at, 3), 21) + rotr(sum, 44) + start};
}

// The state between the blocks of a longer key.
struct BlockHasher {
  uint64_t lanes[3];
  Pair low;
  Pair high;

  void Absorb(const char* block, uint64_t factor, uint64_t weight) {
    const uint64_t first = (rotr(lanes[0] + lanes[1] + low.first + Load(block, 1), 37) * factor) ^
                           (high.second * weight);
    lanes[1] = rotr(lanes[1] + low.second + Load(block, 6), 42) * factor + low.first * weight +
               Load(block, 5);
    lanes[0] = rotr(lanes[2] + high.first, 33) * factor;
    lanes[2] = first;
    low = HashHalfBlock(block, {low.second * factor, first + high.first});
    high =
        HashHalfBlock(block + kBlockBytes / 2, {lanes[0] + high.second, lanes[1] + Load(block, 2)});
  }
};

}  // namespace

uint64_t Fingerprint64(std::span<const char> key) {
  if (key.size() <= kBlockBytes) return HashShort(key);
  constexpr uint64_t kSeed = 81;
  constexpr uint64_t kSalt = 113;
  constexpr uint64_t kSecondLane = kSeed * kPrimes[1] + kSalt;
  BlockHasher hasher = {{kSeed * kPrimes[2] + Load(key.data(), 0), kSecondLane,
                         Fold(kSecondLane * kPrimes[2] + kSalt) * kPrimes[2]},
                        {},
                        {}};
  auto& [lanes, low, high] = hasher;
  for (size_t done = 0; done + kBlockBytes < key.size(); done += kBlockBytes) {
    hasher.Absorb(key.data() + done, kPrimes[1], 1);
  }
  // The last block ends with the key, so it may overlap the one before.
  const uint64_t factor = kPrimes[1] + 2 * (lanes[2] & 0xFF);
  high.first += (key.size() - 1) % kBlockBytes;
  low.first += high.first;
  high.first += low.first;
  hasher.Absorb(key.last(kBlockBytes).data(), factor, 9);
  return Combine(Combine(low.first, high.first, factor) + Fold(lanes[1]) * kPrimes[0] + lanes[2],
                 Combine(low.second, high.second, factor) + lanes[0], factor);
}

}  // namespace lissom::ops
