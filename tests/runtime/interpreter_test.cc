#include <string>

#include "lissom/host/host_interpreter.h"
#include "lissom/ops/catalog.h"
#include "runtime/rig.h"

namespace lissom::testing {
namespace {

using enum BuiltinOp;

// A user's own op.
struct Scale {
  struct Params {
    float factor;
    LISSOM_FIELDS(factor)
  };
  static Status Prepare(PrepareContext& context, Params& params) {
    params.factor = 10;
    return context.SetOutput(0, DataType::kFloat32, context.input(0).shape);
  }
  static Status Run(const Params& params, RunContext& context) {
    float* output = context.output(0).as<float>();
    for (const float value : context.input(0).values<float>()) *output++ = value * params.factor;
    return OkStatus();
  }
};

GraphSpec ScaledNegation() {
  GraphSpec graph = Chain({kNeg});
  graph.outputs = {graph.AddCustomNode("Scale", graph.outputs)};
  return graph;
}

TEST(Resolver, TakesAUsersOp) {
  HostOptions options;
  options.resolver.AddCustom<Scale>(std::string("Scale"));
  const auto interpreter =
      HostInterpreter::Create(*ModelFile::Copy(BuildModel({ScaledNegation()})), options);
  ASSERT_OK(interpreter);
  EXPECT_EQ(*Evaluate(**interpreter, {1, 2}), (Floats{-10, -20}));
}

TEST(Resolver, OfFixedCapacity) {
  static constexpr Op kScale = MakeOp<Scale>("Scale");
  OpResolver<2> resolver;
  ASSERT_OK(resolver.Add(ops::kNeg));
  ASSERT_OK(resolver.Add(kScale));
  EXPECT_ERROR(resolver.Add(ops::kAdd), "holds 2 ops");
  Rig rig(ScaledNegation());
  ASSERT_OK(rig.interpreter.Load(rig.file.model(), resolver));
  EXPECT_EQ(rig.Run({1, 2}), (Floats{-10, -20}));
}

TEST(Resolver, LaterOpsOverrideAndVersionsMatter) {
  Rig rig(ScaledNegation());
  rig.resolver.Add(MakeOp<Scale>(kNeg));
  rig.resolver.Add(MakeOp<Scale>("Scale", 2));
  EXPECT_ERROR(rig.Load(), "Scale (custom, version 1)");
  rig.resolver.Add(MakeOp<Scale>("Scale", 1));
  ASSERT_OK(rig.Load());
  EXPECT_EQ(rig.Run({1, 2}), (Floats{100, 200}));
}

TEST(Resolver, ListsEachMissingOpOnce) {
  GraphSpec graph = Chain({kLogicalNot, kLog, kLog, BuiltinOp{999}});
  graph.AddCustomNode("FlexErf", {0});
  graph.AddCustomNode("Mine", {0});
  EXPECT_EQ(CheckOpsAvailable(Rig(graph).file.model(), OpResolver<0>()).message(),
            "the model needs ops that are not registered: LOGICAL_NOT, LOG, UNKNOWN (builtin 999), "
            "FlexErf (TensorFlow op), Mine (custom, version 1)");
}

TEST(Interpreter, RefusesBrokenDataFlow) {
  GraphSpec cycle = Chain({kNeg, kNeg});
  cycle.nodes[0].inputs = {2};
  EXPECT_ERROR(Rig(cycle).Load(), "node 0 (NEG): tensor 2 '' is read before anything writes it");
  GraphSpec overwrite = Chain({kNeg});
  overwrite.nodes[0].outputs = {0};
  EXPECT_ERROR(Rig(overwrite).Load(), "node 0 writes tensor 0, which already has a source");
}

TEST(Interpreter, RefusesCallsOutOfOrder) {
  Rig rig(Chain({kNeg}));
  ASSERT_OK(rig.Load());
  EXPECT_ERROR(rig.Load(), "already has a model");
  EXPECT_ERROR(rig.interpreter.Invoke(), "call Prepare first");
  ASSERT_OK(rig.interpreter.Prepare());
  ASSERT_OK(rig.interpreter.ResizeInput(0, {3}));
  EXPECT_ERROR(rig.interpreter.Invoke(), "call Prepare first");
}

TEST(Interpreter, FoldsConstantsIfAsked) {
  GraphSpec graph;
  const int32_t input = graph.AddInput({2});
  const int32_t halves = graph.AddConstant<Half>({2}, {ToHalf(1), ToHalf(2)});
  const int32_t widened = graph.AddNode(kDequantize, {halves});
  graph.outputs = {graph.AddNode(kAdd, {input, graph.AddNode(kNeg, {widened})})};
  for (const bool fold : {false, true}) {
    Rig rig(graph);
    rig.fold_constants = fold;
    ASSERT_OK(rig.Load());
    EXPECT_EQ(rig.Run({10, 20}), (Floats{9, 18}));
    EXPECT_EQ(rig.graph().node(1).timing, fold ? NodeTiming::kFolded : NodeTiming::kStatic);
    EXPECT_EQ(rig.graph().tensor(widened).data == nullptr, fold);
    ASSERT_OK(rig.interpreter.ResizeInput(0, {1}));
    EXPECT_EQ(rig.Run({10}), (Floats{9, 8}));
  }
}

TEST(Interpreter, FoldsShapesAgainAfterAResize) {
  GraphSpec graph;
  const int32_t shape = graph.AddNode(kShape, {graph.AddInput({2})}, {}, DataType::kInt32);
  graph.nodes[0].options = Options(schema::CreateShapeOptions, schema::ElementType::INT32);
  graph.outputs = {graph.AddNode(kFill, {shape, graph.AddConstant<float>({}, {7})})};
  Rig rig(graph);
  ASSERT_OK(rig.Load());
  EXPECT_EQ(rig.Run({0, 0}), (Floats{7, 7}));
  EXPECT_EQ(rig.graph().node(1).timing, NodeTiming::kFolded);
  ASSERT_OK(rig.interpreter.ResizeInput(0, {3}));
  EXPECT_EQ(rig.Run({0, 0, 0}), (Floats{7, 7, 7}));
}

TEST(Interpreter, DefersShapesThatDependOnData) {
  GraphSpec graph;
  const int32_t size = graph.AddNode(kCast, {graph.AddInput({1})}, {}, DataType::kInt32);
  const int32_t filled = graph.AddNode(kFill, {size, graph.AddConstant<float>({}, {7})});
  graph.outputs = {graph.AddNode(kNeg, {filled})};
  Rig rig(graph);
  ASSERT_OK(rig.Load());
  EXPECT_EQ(rig.Run({1}), Floats{-7});
  EXPECT_TRUE(rig.graph().output_is_dynamic(0));
  EXPECT_ERROR(Evaluate(rig.interpreter, {-1}), "node 1 (FILL)");
  for (const size_t count : {300, 0, 2, 2}) {
    EXPECT_EQ(rig.Run({static_cast<float>(count)}), Floats(count, -7));
  }
}

TEST(Interpreter, RecoversFromAFailedResize) {
  GraphSpec graph = Chain({kNeg});
  graph.outputs = {graph.AddNode(kReshape, {1, graph.AddConstant<int32_t>({2}, {2, 1})})};
  Rig rig(graph);
  ASSERT_OK(rig.Load());
  EXPECT_ERROR(rig.interpreter.ResizeInput(1, {2}), "input 1 is out of range");
  EXPECT_ERROR(rig.interpreter.ResizeInput(0, {-2}), "negative");
  EXPECT_EQ(rig.Run({1, 2}), (Floats{-1, -2}));
  ASSERT_OK(rig.interpreter.ResizeInput(0, {3}));
  EXPECT_ERROR(rig.interpreter.Prepare(), "node 1 (RESHAPE)");
  EXPECT_ERROR(rig.interpreter.Invoke(), "call Prepare first");
  ASSERT_OK(rig.interpreter.ResizeInput(0, {1, 2}));
  EXPECT_EQ(rig.Run({3, 4}), (Floats{-3, -4}));
}

TEST(Interpreter, KeepsInputsBetweenInferences) {
  Rig rig(Chain({kSquare, kSquare, kNeg}));
  ASSERT_OK(rig.Load());
  EXPECT_EQ(rig.Run({2, 3}), (Floats{-16, -81}));
  ASSERT_OK(rig.interpreter.Invoke());
  EXPECT_EQ(rig.interpreter.output(0).as<float>()[1], -81);
}

TEST(Interpreter, UsesBoundHostBuffers) {
  Rig rig(Chain({kNeg, kSquare}));
  ASSERT_OK(rig.Load());
  Subgraph& graph = rig.graph();
  Floats first = {1, 2};
  Floats second = {3, 4};
  Floats output(2);
  EXPECT_ERROR(graph.BindHostBuffer(1, output.data(), 8), "not an input or output");
  EXPECT_ERROR(graph.BindHostBuffer(0, reinterpret_cast<char*>(first.data()) + 1, 8), "misaligned");
  ASSERT_OK(graph.BindHostBuffer(0, first.data(), 8));
  ASSERT_OK(graph.BindHostBuffer(2, output.data(), 8));
  ASSERT_OK(graph.Prepare());
  ASSERT_OK(graph.Invoke());
  EXPECT_EQ(output, (Floats{1, 4}));

  EXPECT_ERROR(graph.BindHostBuffer(0, second.data(), 4), "needs 8 bytes");
  ASSERT_OK(graph.BindHostBuffer(0, second.data(), 8));
  ASSERT_OK(graph.Invoke());
  EXPECT_EQ(output, (Floats{9, 16}));
  ASSERT_OK(graph.ResizeInput(0, {3}));
  EXPECT_ERROR(graph.Prepare(), "the buffer bound to it has 8");
}

TEST(Interpreter, ReportsStepsAndCancelsBetweenThem) {
  struct Canceller final : StepObserver {
    void BeginStep() override {}
    void EndStep(std::string_view name, int) override {
      (names += name) += ' ';
      if (name == "ABS") interpreter->Cancel();
    }
    Interpreter* interpreter = nullptr;
    std::string names;
  } observer;
  Rig rig(Chain({kNeg, kAbs, kSquare}));
  ASSERT_OK(rig.Load());
  observer.interpreter = &rig.interpreter;
  rig.interpreter.set_observer(&observer);
  EXPECT_EQ(Evaluate(rig.interpreter, {1, 2}).status().code(), StatusCode::kCancelled);
  EXPECT_EQ(observer.names, "NEG ABS ");
  rig.interpreter.set_observer(nullptr);
  EXPECT_EQ(rig.Run({1, 2}), (Floats{1, 4}));
}

class Printer final : public FieldVisitor {
 public:
  void Integer(std::string_view name, int64_t value) override { Add(name, std::to_string(value)); }
  void Real(std::string_view name, double value) override {
    Add(name, InvalidArgument("{}", value).c_str());
  }
  void Begin(std::string_view name, Group group) override {
    Add(name, group == Group::kStruct ? "struct(" : group == Group::kArray ? "array(" : "span(");
  }
  void End() override { text += ") "; }

  std::string text;

 private:
  void Add(std::string_view name, const std::string& value) {
    text += std::string(name) + (name.empty() ? "" : "=") + value + " ";
  }
};

struct Nested {
  Scale::Params scale;
  bool flag;
  Shape shape;
  std::span<const int32_t> list;
  LISSOM_FIELDS(scale, flag, shape, list)
};

TEST(Fields, WalkNestedParameters) {
  const Ints list = {5};
  Printer printer;
  WalkField("all", Nested{{0.5F}, true, {2, 3}, list}, printer);
  EXPECT_EQ(printer.text,
            "all=struct( scale=struct( factor=0.5 ) flag=1 shape=array( 2 3 ) list=span( 5 ) ) ");
}

TEST(Fields, WalkAPreparedNode) {
  Rig rig(Chain({kRelu6}));
  ASSERT_OK(rig.Load());
  ASSERT_OK(rig.interpreter.Prepare());
  Printer printer;
  const Node& node = rig.graph().node(0);
  node.op->walk_params(node.params, printer);
  EXPECT_NE(printer.text.find("limits=struct( min=0 max=6 )"), std::string::npos) << printer.text;
}

// Long enough that the planner takes its near-linear path, with few or with all tensors alive.
TEST(Interpreter, RunsAVeryLongChain) {
  constexpr int32_t kNodes = 50'000;
  for (const bool all_outputs : {false, true}) {
    GraphSpec graph = Chain(std::vector(kNodes, kNeg));
    for (int32_t node = 1; all_outputs && node < kNodes; ++node) graph.outputs.push_back(node);
    const auto created = HostInterpreter::Create(*ModelFile::Copy(BuildModel({graph})));
    ASSERT_OK(created);
    HostInterpreter& interpreter = **created;
    *interpreter.input(0).as<float>() = 3;
    ASSERT_OK(interpreter.Invoke());
    EXPECT_EQ(*interpreter.output(0).as<float>(), 3);
    EXPECT_LT(interpreter.bytes_in_use(), kNodes * size_t{1000});
  }
}

}  // namespace
}  // namespace lissom::testing
