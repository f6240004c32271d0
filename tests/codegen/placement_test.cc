#include "codegen/placement.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace lissom::codegen {
namespace {

constexpr size_t kAlignment = 4;

// One block is born at each step. Most die at the next, whose block may then overwrite them.
std::vector<Block> RandomBlocks(std::mt19937& random) {
  std::vector<Block> blocks(1 + random() % 24);
  for (int32_t step = 0; step < std::ssize(blocks); ++step) {
    const auto life = static_cast<int32_t>(random() % 4 == 0 ? random() % 8 : 1);
    Block& block = blocks[step] = {kAlignment * (random() % 100), step, step + life};
    if (step > 0 && blocks[step - 1].last == step && blocks[step - 1].bytes != 0) {
      block.overwrites = step - 1;
      block.lead = kAlignment * (random() % (block.bytes / kAlignment + 1));
    }
  }
  return blocks;
}

TEST(Placement, BlocksInUseTogetherOverlapOnlyAsAllowed) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::vector<Block> blocks = RandomBlocks(random);
    const Result<size_t> size = Place(blocks, kAlignment, 0);
    ASSERT_TRUE(size.ok());
    for (int32_t later = 0; later < std::ssize(blocks); ++later) {
      const Block& b = blocks[later];
      ASSERT_EQ(b.offset % kAlignment, 0U) << seed;
      ASSERT_LE(b.offset + b.bytes, *size) << seed;
      for (int32_t earlier = 0; earlier < later; ++earlier) {
        const Block& a = blocks[earlier];
        if (a.last < b.first || a.bytes == 0 || b.bytes == 0) continue;
        const size_t lead = b.overwrites == earlier ? b.lead : b.bytes;
        ASSERT_TRUE(b.offset + lead <= a.offset || a.offset + a.bytes <= b.offset) << seed;
      }
    }
  }
}

// Each output has to start below its input, until a small one can go back to the top.
TEST(Placement, AChainOfOverlapsDoesNotDrift) {
  std::vector<Block> blocks;
  for (const size_t bytes : {100, 100, 100, 8, 100, 100, 100}) {
    const auto step = static_cast<int32_t>(blocks.size());
    blocks.push_back({bytes, step, step + 1, step - 1, 8});
  }
  EXPECT_EQ(*Place(blocks, kAlignment, 0), 100U + 2 * 8);
}

TEST(Placement, NothingOverlapsWhenThereIsRoom) {
  std::vector<Block> blocks = {{100, 0, 1}, {100, 1, 2, 0, 8}};
  EXPECT_EQ(*Place(blocks, kAlignment, 200), 200U);
  EXPECT_EQ(*Place(blocks, kAlignment, 0), 108U);
}

}  // namespace
}  // namespace lissom::codegen
