// What the runtime's tests share.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "lissom/host/dynamic_resolver.h"
#include "lissom/host/heap_allocator.h"
#include "lissom/host/model_file.h"
#include "lissom/runtime/interpreter.h"
#include "support/model_builder.h"
#include "support/status_checks.h"

namespace lissom::testing {

using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

inline Ints ToVector(Indices indices) { return {indices.begin(), indices.end()}; }

// The heap, with a count of calls. Expects everything back when it is destroyed.
class CountingAllocator final : public Allocator {
 public:
  ~CountingAllocator() { EXPECT_EQ(bytes_in_use(), 0U); }

  void* Allocate(size_t bytes, size_t alignment) override {
    return ++allocations == fail_at ? nullptr : heap_.Allocate(bytes, alignment);
  }
  void Free(void* block, size_t bytes) override { heap_.Free(block, bytes); }
  size_t tensor_alignment() const override { return heap_.tensor_alignment(); }
  size_t bytes_in_use() const { return heap_.bytes_in_use(); }

  int allocations = 0;
  int fail_at = 0;  // This one allocation is refused.

 private:
  HeapAllocator heap_;
};

// Writes input 0, invokes, and reads output 0.
inline Result<Floats> Evaluate(Interpreter& interpreter, const Floats& input) {
  LISSOM_TRY(interpreter.Prepare());
  LISSOM_ENSURE(interpreter.input(0).elements() == std::ssize(input), "wrong input size");
  std::ranges::copy(input, interpreter.input(0).as<float>());
  LISSOM_TRY(interpreter.Invoke());
  const std::span<const float> output = interpreter.output(0).values<float>();
  return Floats(output.begin(), output.end());
}

// An interpreter for one graph, with everything that it borrows.
struct Rig {
  explicit Rig(const GraphSpec& spec) : file(*ModelFile::Copy(BuildModel({spec}))) {}

  Status Load() { return interpreter.Load(file.model(), resolver, {backends, fold_constants}); }
  Subgraph& graph() { return interpreter.main_graph(); }
  // Empty, with a test failure, if it cannot run.
  Floats Run(const Floats& input) {
    const Result<Floats> output = Evaluate(interpreter, input);
    EXPECT_OK(output);
    return output.ok() ? *output : Floats();
  }

  ModelFile file;
  DynamicResolver resolver = DynamicResolver::WithAllOps();
  std::vector<Backend*> backends;
  bool fold_constants = true;
  CountingAllocator allocator;
  Interpreter interpreter{allocator};
};

// Applies `codes` in turn to an input of two values. Node n writes tensor n + 1.
inline GraphSpec Chain(const std::vector<BuiltinOp>& codes) {
  GraphSpec graph;
  int32_t tensor = graph.AddInput({2});
  for (const BuiltinOp code : codes) tensor = graph.AddNode(code, {tensor});
  graph.outputs = {tensor};
  return graph;
}

// Sums and differences of earlier tensors, with what each tensor holds when the input is 1.
struct RandomGraph {
  RandomGraph(std::mt19937& random, int nodes) {
    spec.AddInput({1});
    spec.AddConstant<float>({1}, {3});
    for (int node = 0; node < nodes; ++node) {
      const auto a = static_cast<int32_t>(random() % values.size());
      const auto b = static_cast<int32_t>(random() % values.size());
      const bool adds = random() % 2 == 0;
      const int32_t result = spec.AddNode(adds ? BuiltinOp::kAdd : BuiltinOp::kSub, {a, b});
      values.push_back(adds ? values[a] + values[b] : values[a] - values[b]);
      if (random() % 4 == 0 || node == nodes - 1) spec.outputs.push_back(result);
    }
  }

  void ExpectOutputs(Rig& rig) const {
    ASSERT_FALSE(rig.Run({1}).empty());
    for (int index = 0; index < rig.interpreter.output_count(); ++index) {
      EXPECT_EQ(*rig.interpreter.output(index).as<float>(), values[spec.outputs[index]]);
    }
  }

  GraphSpec spec;
  Floats values = {1, 3};
};

}  // namespace lissom::testing
