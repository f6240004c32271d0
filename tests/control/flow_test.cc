// What the differential tests cannot see: cancellation, limits, fixed shapes and allocation.

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "lissom/host/host_interpreter.h"
#include "support/model_builder.h"
#include "support/paths.h"
#include "support/status_checks.h"

namespace lissom::testing {
namespace {

class CountingAllocator final : public Allocator {
 public:
  void* Allocate(size_t bytes, size_t alignment) override {
    ++allocations;
    return heap.Allocate(bytes, alignment);
  }
  void Free(void* block, size_t bytes) override { heap.Free(block, bytes); }
  size_t tensor_alignment() const override { return heap.tensor_alignment(); }

  HeapAllocator heap;
  int allocations = 0;
};

// Every node has fixed shapes, runs after the first allocate nothing, and nothing leaks.
void ExpectStatic(const ModelFile& file) {
  CountingAllocator allocator;
  {
    const DynamicResolver resolver = DynamicResolver::WithAllOps();
    Interpreter interpreter(allocator);
    ASSERT_OK(interpreter.Load(file.model(), resolver));
    ASSERT_OK(interpreter.Prepare());
    ASSERT_OK(interpreter.Invoke());
    const int allocations = allocator.allocations;
    ASSERT_OK(interpreter.Invoke());
    EXPECT_EQ(allocator.allocations, allocations);
    for (int index = 0; index < interpreter.subgraph_count(); ++index) {
      const Subgraph& graph = interpreter.subgraph(index);
      for (int tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        EXPECT_NE(graph.role(tensor), TensorRole::kDynamic) << index << ": " << tensor;
      }
    }
  }
  EXPECT_EQ(allocator.heap.bytes_in_use(), 0U);
}

// Loops over one int32, starting from the main graph's input.
GraphSpec LoopGraph() {
  GraphSpec graph;
  graph.outputs = {graph.AddNode(BuiltinOp::kWhile, {graph.AddInput({1}, DataType::kInt32)},
                                 Options(schema::CreateWhileOptions, 1, 2), DataType::kInt32)};
  return graph;
}

TEST(While, AnEndlessLoopCanBeCancelled) {
  GraphSpec condition;
  condition.AddInput({1}, DataType::kInt32);
  condition.outputs = {condition.AddConstant<uint8_t>({}, {1})};
  condition.tensors.back().type = DataType::kBool;
  GraphSpec body;
  body.outputs = {body.AddInput({1}, DataType::kInt32)};
  auto interpreter =
      HostInterpreter::Create(*ModelFile::Copy(BuildModel({LoopGraph(), condition, body})));
  ASSERT_OK(interpreter);

  // Repeated, because a cancellation applies only to a call in progress.
  std::atomic<bool> finished = false;
  std::thread canceller([&] {
    for (; !finished; std::this_thread::yield()) (*interpreter)->Cancel();
  });
  EXPECT_EQ((*interpreter)->Invoke().code(), StatusCode::kCancelled);
  finished = true;
  canceller.join();
}

TEST(While, FollowingIndicesKeepsShapesFixed) {
  GraphSpec condition;
  const int32_t position = condition.AddInput({1}, DataType::kInt32);
  condition.outputs = {condition.AddNode(
      BuiltinOp::kLess, {position, condition.AddConstant<int32_t>({}, {4})}, {}, DataType::kBool)};
  GraphSpec body;
  const int32_t next = body.AddConstant<int32_t>({4}, {2, 4, 3, 1});
  const int32_t one = body.AddConstant<int32_t>({1}, {1});
  const int32_t sliced = body.AddNode(
      BuiltinOp::kSlice, {next, body.AddInput({1}, DataType::kInt32), one}, {}, DataType::kInt32);
  const int32_t indexed = body.AddNode(
      BuiltinOp::kStridedSlice, {next, sliced, sliced, one},
      Options(schema::CreateStridedSliceOptions, 0, 0, 0, 0, 1, false), DataType::kInt32);
  body.outputs = {body.AddNode(BuiltinOp::kPack, {indexed}, {}, DataType::kInt32)};
  ExpectStatic(*ModelFile::Copy(BuildModel({LoopGraph(), condition, body})));
}

TEST(CallOnce, NestingIsLimited) {
  std::vector<GraphSpec> graphs(Interpreter::kMaxCallDepth + 1);
  for (int index = 0; index < Interpreter::kMaxCallDepth; ++index) {
    graphs[index].nodes = {
        {BuiltinOp::kCallOnce, {}, {}, Options(schema::CreateCallOnceOptions, index + 1)}};
  }
  EXPECT_ERROR(HostInterpreter::Create(*ModelFile::Copy(BuildModel(graphs))), "nest deeper");
}

TEST(Variables, StreamingModelsStayStatic) {
  LISSOM_SKIP_WITHOUT_CORPUS();
  for (const std::string name : {"mww_v2_okay_nabu", "mww_v2_vad", "lyra_lyragan"}) {
    const Result<ModelFile> file = ModelFile::Open(CorpusPath("models/" + name + ".tflite"));
    ASSERT_OK(file);
    ExpectStatic(*file);
  }
}

}  // namespace
}  // namespace lissom::testing
