// Partitioning, as backends and delegates see it.

#include <map>
#include <set>

#include "runtime/rig.h"

namespace lissom::testing {
namespace {

using enum BuiltinOp;

// Runs ADD, SUB and NEG on the first value of each tensor, touching only those that the partition
// lists. A device handle stands for a value in `device_memory`.
struct MockPart {
  MockPart(Subgraph& subgraph, const Partition& partition)
      : graph(subgraph),
        nodes(ToVector(partition.nodes)),
        inputs(ToVector(partition.inputs)),
        outputs(ToVector(partition.outputs)) {}

  void Evaluate(Floats& device_memory) const {
    const auto storage = [&](int32_t index) -> float& {
      Tensor& tensor = graph.tensor(index);
      return tensor.device ? device_memory[tensor.device.handle] : *tensor.as<float>();
    };
    std::map<int32_t, float> values;
    for (const int32_t tensor : inputs) values[tensor] = storage(tensor);
    for (const int32_t index : nodes) {
      const Node& node = graph.node(index);
      const float last = values.at(node.inputs.back());
      const float first = node.op->code == kNeg ? 0 : values.at(node.inputs[0]);
      values[node.outputs[0]] = node.op->code == kAdd ? first + last : first - last;
    }
    for (const int32_t tensor : outputs) storage(tensor) = values.at(tensor);
  }

  Subgraph& graph;
  Ints nodes;
  Ints inputs;
  Ints outputs;
};

class MockBackend final : public Backend {
 public:
  explicit MockBackend(std::set<BuiltinOp> codes) : codes_(std::move(codes)) {}
  ~MockBackend() { EXPECT_EQ(live_kernels, 0); }

  bool Supports(const Subgraph& graph, int node) override {
    return codes_.contains(graph.node(node).op->code);
  }
  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override {
    offered.push_back(ToVector(partition.nodes));
    if (refuses) return Unsupported("cannot compile");
    for (const int32_t tensor : partition.inputs) {
      if (graph.is_constant(tensor)) LISSOM_TRY(graph.LoadConstant(tensor, /*keep=*/true));
    }
    ++live_kernels;
    return new Kernel(*this, {graph, partition});
  }

  bool refuses = false;
  std::vector<Ints> offered;
  int live_kernels = 0;
  int runs = 0;
  Floats device_memory;

 private:
  struct Kernel final : BackendKernel {
    Kernel(MockBackend& owner, MockPart nodes) : backend(owner), part(std::move(nodes)) {}
    size_t scratch_bytes() const override { return 100; }
    Status Run(void* scratch, StepObserver*) override {
      std::memset(scratch, 0xFF, scratch_bytes());
      part.Evaluate(backend.device_memory);
      ++backend.runs;
      return OkStatus();
    }
    void Destroy() override {
      --backend.live_kernels;
      delete this;
    }
    MockBackend& backend;
    MockPart part;
  };

  std::set<BuiltinOp> codes_;
};

// -|-x| + -x, of one value. The two first negations can run together.
GraphSpec Branches() {
  GraphSpec graph = Chain({kNeg, kAbs, kNeg});
  graph.tensors[0].shape = {1};
  graph.outputs = {graph.AddNode(kAdd, {3, graph.AddNode(kNeg, {0})})};
  return graph;
}

TEST(Backend, GetsTheLargestPartitionsAgainAfterAResize) {
  MockBackend backend({kNeg, kAdd});
  Rig rig(Branches());
  rig.backends = {&backend};
  ASSERT_OK(rig.Load());
  EXPECT_EQ(rig.Run({2}), Floats{-4});
  EXPECT_EQ(backend.offered, (std::vector<Ints>{{0, 3}, {2, 4}}));
  EXPECT_EQ(backend.runs, 2);
  ASSERT_OK(rig.interpreter.ResizeInput(0, {1, 1}));
  EXPECT_EQ(rig.Run({3}), Floats{-6});
  EXPECT_EQ(backend.offered.size(), 4U);
  EXPECT_EQ(backend.live_kernels, 2);
}

TEST(Backend, LeavesWhatItDeclinesOrCannotCompileToThePortableOps) {
  MockBackend declining({});
  MockBackend failing({kNeg});
  failing.refuses = true;
  Rig rig(Branches());
  rig.backends = {&declining, &failing};
  ASSERT_OK(rig.Load());
  EXPECT_EQ(rig.Run({2}), Floats{-4});
  EXPECT_TRUE(declining.offered.empty());
  EXPECT_EQ(failing.offered.size(), 2U);
}

TEST(Backend, IsNotOfferedOpsThatAUserReplaced) {
  MockBackend backend({kNeg});
  Rig rig(Branches());
  Op own = *rig.resolver.Find({kNeg});
  own.flags = 0;
  rig.resolver.Add(own);
  rig.backends = {&backend};
  ASSERT_OK(rig.Load());
  EXPECT_EQ(rig.Run({2}), Floats{-4});
  EXPECT_TRUE(backend.offered.empty());
}

TEST(Backend, SharesRandomGraphsWithAnother) {
  std::mt19937 random(4);
  for (int round = 0; round < 60; ++round) {
    const RandomGraph graph(random, 30);
    MockBackend adder({kAdd});
    MockBackend subtracter({round % 2 == 0 ? kSub : kAdd});
    adder.refuses = round % 3 == 0;
    Rig rig(graph.spec);
    rig.backends = {&adder, &subtracter};
    ASSERT_OK(rig.Load());
    graph.ExpectOutputs(rig);
  }
}

TEST(Backend, AloneMayUseDeviceBuffers) {
  for (const bool refuses : {false, true}) {
    MockBackend backend({kNeg, kAdd});
    backend.refuses = refuses;
    backend.device_memory = {5, 0};
    Rig rig(Branches());
    rig.backends = {&backend};
    ASSERT_OK(rig.Load());
    Subgraph& graph = rig.graph();
    EXPECT_ERROR(graph.BindDeviceBuffer(99, {DeviceKind::kGlBuffer, 0}), "not an input or output");
    ASSERT_OK(graph.BindDeviceBuffer(graph.inputs()[0], {DeviceKind::kGlBuffer, 0}));
    ASSERT_OK(graph.BindDeviceBuffer(graph.outputs()[0], {DeviceKind::kGlBuffer, 1}));
    ASSERT_OK(graph.Prepare());
    if (refuses) {
      EXPECT_ERROR(graph.Invoke(), "tensor 0 is in a device buffer");
    } else {
      ASSERT_OK(graph.Invoke());
      EXPECT_EQ(backend.device_memory[1], -10);
    }
  }
}

// The node that a delegate puts in place of a partition.
struct DelegatedPart {
  using Params = NoParams;
  static Status Prepare(PrepareContext& context, Params&) {
    for (int index = 0; index < context.output_count(); ++index) {
      LISSOM_TRY(context.SetOutput(index, DataType::kFloat32, {1}));
    }
    return OkStatus();
  }
  static Status Run(const Params&, RunContext& context) {
    Floats no_device;
    static_cast<MockPart*>(context.services().node_state())->Evaluate(no_device);
    return OkStatus();
  }
  static void Release(OpServices& services) {
    delete static_cast<MockPart*>(services.node_state());
  }
};

struct MockDelegate final : PartitionHandler {
  explicit MockDelegate(Subgraph& subgraph) : graph(subgraph) {}

  Status CreateNode(const Partition& partition, int, Node& node) override {
    static constexpr Op kOp = MakeOp<DelegatedPart>("Delegate");
    LISSOM_ENSURE(parts_allowed-- > 0, "too many parts");
    node.op = &kOp;
    node.state = new MockPart(graph, partition);
    return OkStatus();
  }

  Subgraph& graph;
  int parts_allowed = 1000;
};

TEST(ReplaceNodes, AddsNodesThatCanBeTakenBack) {
  Rig rig(Branches());
  ASSERT_OK(rig.Load());
  Subgraph& graph = rig.graph();
  MockDelegate delegate(graph);
  ASSERT_OK(graph.ReplaceNodes(Ints{0, 2, 3, 4}, delegate));
  EXPECT_EQ(ToVector(graph.execution_order()), (Ints{5, 1, 6}));
  EXPECT_EQ(rig.Run({2}), Floats{-4});
  EXPECT_ERROR(graph.ReplaceNodes(Ints{0}, delegate), "node 0 is not in the execution order");
  graph.RestoreNodes();
  EXPECT_EQ(ToVector(graph.execution_order()), (Ints{0, 1, 2, 3, 4}));
  EXPECT_EQ(rig.Run({3}), Floats{-6});
}

TEST(ReplaceNodes, ChangesNothingWhenItFails) {
  Rig rig(Branches());
  ASSERT_OK(rig.Load());
  MockDelegate delegate(rig.graph());
  delegate.parts_allowed = 1;
  EXPECT_ERROR(rig.graph().ReplaceNodes(Ints{0, 2}, delegate), "too many parts");
  EXPECT_EQ(ToVector(rig.graph().execution_order()), (Ints{0, 1, 2, 3, 4}));
  EXPECT_EQ(rig.Run({2}), Floats{-4});
}

TEST(ReplaceNodes, KeepsRandomGraphsCorrectBesideABackend) {
  std::mt19937 random(5);
  for (int round = 0; round < 60; ++round) {
    const RandomGraph graph(random, 30);
    MockBackend backend({kAdd});
    Rig rig(graph.spec);
    rig.backends = {&backend};
    ASSERT_OK(rig.Load());
    if (round % 2 == 0) graph.ExpectOutputs(rig);
    Ints nodes = ToVector(rig.graph().execution_order());
    std::erase_if(nodes, [&](int32_t) { return random() % 2 == 0; });
    MockDelegate delegate(rig.graph());
    ASSERT_OK(rig.graph().ReplaceNodes(nodes, delegate));
    graph.ExpectOutputs(rig);
  }
}

}  // namespace
}  // namespace lissom::testing
