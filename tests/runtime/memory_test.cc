#include "lissom/host/host_interpreter.h"
#include "lissom/micro/arena_allocator.h"
#include "lissom/runtime/memory_planner.h"
#include "runtime/rig.h"

namespace lissom::testing {
namespace {

using enum BuiltinOp;

// Checks a plan step by step, and returns the most bytes that are in use at once.
size_t CheckPlan(const std::vector<BufferUse>& buffers, int steps, size_t total) {
  size_t most = 0;
  for (int step = 0; step < steps; ++step) {
    std::vector<std::pair<size_t, size_t>> live;
    for (const BufferUse& buffer : buffers) {
      if (buffer.first > step || buffer.last < step || buffer.bytes == 0) continue;
      live.emplace_back(buffer.offset, buffer.bytes);
    }
    std::ranges::sort(live);
    size_t end = 0;
    size_t used = 0;
    for (const auto& [offset, bytes] : live) {
      EXPECT_TRUE(offset >= end && offset % 16 == 0 && offset + bytes <= total) << step;
      end = offset + bytes;
      used += RoundUp(bytes, 16);
    }
    most = std::max(most, used);
  }
  return most;
}

TEST(MemoryPlanner, ReusesMemoryAlongAChain) {
  std::vector<BufferUse> buffers = {{64, 0, 1}, {32, 1, 2}, {64, 2, 3}, {0, 0, 3}, {16, 3, 4}};
  CountingAllocator allocator;
  EXPECT_EQ(*PlanMemory(buffers, 16, allocator), 96U);
}

// The largest counts take the planner's quicker way, with few and with many buffers alive.
TEST(MemoryPlanner, SeparatesLiveBuffersAndWastesLittle) {
  std::mt19937 random(1);
  CountingAllocator allocator;
  constexpr int kSteps = 100;
  const std::pair<int, int> cases[] = {{1, 1},    {20, 50},  {300, 10},
                                       {300, 99}, {5000, 3}, {5000, 60}};
  for (const auto& [count, longest] : cases) {
    std::vector<BufferUse> buffers;
    for (int index = 0; index < count; ++index) {
      const auto first = static_cast<int32_t>(random() % kSteps);
      buffers.push_back({random() % 1000, first, first + static_cast<int32_t>(random() % longest)});
    }
    const size_t total = *PlanMemory(buffers, 16, allocator);
    const size_t least = CheckPlan(buffers, kSteps, total);
    EXPECT_LE(total, (count * longest > 100'000 ? 4 : 2) * least) << count << " " << longest;
  }
}

TEST(MemoryPlanner, KeepsRandomGraphsCorrect) {
  std::mt19937 random(2);
  for (int round = 0; round < 50; ++round) {
    const RandomGraph graph(random, 40);
    Rig rig(graph.spec);
    ASSERT_OK(rig.Load());
    graph.ExpectOutputs(rig);
  }
}

TEST(ArenaAllocator, MergesFreedBlocksInAnyOrder) {
  alignas(16) uint8_t buffer[4096];
  ArenaAllocator arena(buffer);
  std::mt19937 random(3);
  std::vector<std::span<uint8_t>> blocks;
  for (size_t bytes = 1; void* block = arena.Allocate(bytes, 8); bytes = 1 + random() % 99) {
    std::ranges::fill(blocks.emplace_back(static_cast<uint8_t*>(block), bytes), bytes);
  }
  EXPECT_GT(arena.needed_bytes(), sizeof(buffer) - 112);
  std::ranges::shuffle(blocks, random);
  for (const std::span<uint8_t> block : blocks) {
    EXPECT_EQ(std::ranges::count(block, block.size()), std::ssize(block));
    arena.Free(block.data(), block.size());
  }
  EXPECT_EQ(arena.Allocate(SIZE_MAX, 8), nullptr);
  EXPECT_EQ(arena.Allocate(sizeof(buffer), 8), buffer);
}

// Has a lazy constant, a folded one, working memory and, optionally, a shape known only when run.
// The output is input - [1, 2].
GraphSpec VariedGraph(bool is_dynamic) {
  GraphSpec graph;
  const int32_t input = graph.AddInput({2});
  const int32_t halves = graph.AddConstant<Half>({2}, {ToHalf(1), ToHalf(2)});
  const int32_t offsets = graph.AddNode(kNeg, {graph.AddNode(kDequantize, {halves})});
  const int32_t narrow = graph.AddNode(kCast, {input}, {}, DataType::kFloat16);
  int32_t wide = graph.AddNode(kCast, {graph.AddNode(kAddN, {narrow}, {}, DataType::kFloat16)});
  if (is_dynamic) {
    const int32_t unique = graph.AddNode(kUnique, {wide});
    graph.nodes.back().outputs.push_back(graph.AddTensor({}, DataType::kInt32));
    wide = unique;
  }
  graph.outputs = {graph.AddNode(kAdd, {wide, offsets})};
  return graph;
}

TEST(ArenaAllocator, ServesAnInterpreterOrFailsCleanly) {
  const Rig rig(VariedGraph(true));
  std::vector<uint8_t> buffer(1 << 16);
  size_t peak = 0;
  const auto run = [&](size_t bytes) -> Result<Floats> {
    ArenaAllocator arena({buffer.data(), bytes});
    Interpreter interpreter(arena);
    LISSOM_TRY(interpreter.Load(rig.file.model(), rig.resolver));
    Result<Floats> output = Evaluate(interpreter, {10, 20});
    peak = arena.needed_bytes();
    return output;
  };
  ASSERT_OK(run(buffer.size()));
  const size_t needed = peak;
  const Result<Floats> output = run(needed);
  ASSERT_OK(output);
  EXPECT_EQ(*output, (Floats{9, 18}));
  for (size_t bytes = 0; bytes < needed; ++bytes) {
    ASSERT_EQ(run(bytes).status().code(), StatusCode::kResourceExhausted) << bytes;
  }
}

TEST(Interpreter, RecoversFromAnyOneFailedAllocation) {
  for (int failure = 1;; ++failure) {
    Rig rig(VariedGraph(true));
    rig.allocator.fail_at = failure;
    if (!rig.Load().ok()) continue;
    const Result<Floats> first = Evaluate(rig.interpreter, {10, 20});
    if (rig.allocator.allocations < failure) break;
    EXPECT_ERROR(first, "out of memory") << failure;
    EXPECT_EQ(rig.Run({10, 20}), (Floats{9, 18})) << failure;
  }
}

TEST(Interpreter, AllocatesNothingInAStaticInference) {
  Rig rig(VariedGraph(false));
  ASSERT_OK(rig.Load());
  ASSERT_OK(rig.interpreter.Prepare());
  const int before = rig.allocator.allocations;
  EXPECT_EQ(rig.Run({10, 20}), (Floats{9, 18}));
  EXPECT_EQ(rig.allocator.allocations, before);
}

TEST(Interpreter, DoesNotGrowWithResizes) {
  Rig rig(VariedGraph(false));
  ASSERT_OK(rig.Load());
  ASSERT_OK(rig.interpreter.Prepare());
  const size_t before = rig.allocator.bytes_in_use();
  for (const Shape& shape : {Shape{500, 2}, Shape{1}, Shape{2}}) {
    ASSERT_OK(rig.interpreter.ResizeInput(0, shape));
    ASSERT_OK(rig.interpreter.Prepare());
  }
  EXPECT_EQ(rig.allocator.bytes_in_use(), before);
}

TEST(HostInterpreter, RefusesAModelPastItsMemoryLimit) {
  GraphSpec graph = Chain({kNeg});
  graph.tensors[0].shape = {1 << 20};
  EXPECT_ERROR(HostInterpreter::Create(Rig(graph).file, {.memory_limit_bytes = 1 << 20}),
               "out of memory");
}

}  // namespace
}  // namespace lissom::testing
