#include <malloc.h>

#include <thread>

#include "session.h"

namespace lissom::testing {
namespace {

TEST(Interpreter, RunsAndResizes) {
  const Session session(NegatingGraph());
  EXPECT_EQ(session.Run({1, -2}), (Floats{-1, 2}));
  EXPECT_EQ(session.Run({1, 2, 3}), (Floats{-1, -2, -3}));
  EXPECT_EQ(IntsOf(session.output()->dims), Ints{3});
}

TEST(Interpreter, KeepsPointersWhenNothingChanges) {
  const Session session(NegatingGraph());
  const TfLiteTensor* input = session.input();
  session.Run({1, 2});
  const void* data = TfLiteTensorData(input);
  session.Run({3, 4});
  EXPECT_EQ(session.input(), input);
  EXPECT_EQ(TfLiteTensorData(input), data);
}

TEST(Interpreter, DescribesTensors) {
  GraphSpec graph;
  graph.outputs = {graph.AddInput({1, 2}, DataType::kInt8), graph.AddInput({2}, DataType::kInt8)};
  graph.tensors[0] = {DataType::kInt8, {1, 2}, {}, {0.5F}, {-3}, 0, false, "image"};
  graph.tensors[1] = {DataType::kInt8, {2}, {}, {0.25F, 4}, {1, 2}};
  const Session session(graph);
  const TfLiteTensor* image = session.input();
  EXPECT_STREQ(TfLiteTensorName(image), "image");
  EXPECT_EQ(TfLiteTensorType(image), kTfLiteInt8);
  EXPECT_EQ(IntsOf(image->dims), (Ints{1, 2}));
  EXPECT_EQ(TfLiteTensorQuantizationParams(image).scale, 0.5F);
  EXPECT_EQ(TfLiteTensorQuantizationParams(image).zero_point, -3);

  TfLiteTensor clone = TfLiteTensorClone(*session.input(1));
  const auto* affine = static_cast<TfLiteAffineQuantization*>(clone.quantization.params);
  EXPECT_NE(affine, session.input(1)->quantization.params);
  EXPECT_EQ(clone.params.scale, 0);
  EXPECT_EQ(affine->scale->data[1], 4);
  EXPECT_EQ(IntsOf(affine->zero_point), (Ints{1, 2}));
  TfLiteTensorFree(&clone);
}

TEST(Interpreter, BadArgumentsLeaveItUsable) {
  const Session session(NegatingGraph());
  float values[3] = {};
  EXPECT_EQ(session.Invoke(), kTfLiteError);
  EXPECT_TRUE(session.Reported("allocate tensors"));
  EXPECT_EQ(TfLiteTensorCopyFromBuffer(session.input(), values, 8), kTfLiteError);
  ASSERT_EQ(session.Allocate(), kTfLiteOk);

  EXPECT_EQ(TfLiteTensorCopyFromBuffer(session.input(), values, 12), kTfLiteError);
  EXPECT_STREQ(LissomLastError(), "tensor '' holds 8 bytes, not 12");
  EXPECT_EQ(TfLiteTensorCopyFromBuffer(session.input(), nullptr, 8), kTfLiteError);
  EXPECT_EQ(TfLiteTensorCopyToBuffer(session.output(), values, 4), kTfLiteError);
  EXPECT_EQ(TfLiteTensorCopyToBuffer(session.output(), nullptr, 8), kTfLiteError);
  for (const int index : {-1, 1}) {
    EXPECT_EQ(session.input(index), nullptr);
    EXPECT_EQ(session.output(index), nullptr);
    EXPECT_EQ(TfLiteTensorDim(session.input(), index), -1);
    EXPECT_EQ(session.Resize({2}, index), kTfLiteError);
  }
  EXPECT_EQ(TfLiteInterpreterGetTensor(session.get(), 2), nullptr);
  for (const Ints& shape : {Ints{-1}, Ints{1 << 20, 1 << 20}, Ints(9, 1)}) {
    EXPECT_EQ(session.Resize(shape), kTfLiteError);
  }
  EXPECT_EQ(TfLiteInterpreterResizeInputTensor(session.get(), 0, nullptr, 1), kTfLiteError);
  EXPECT_EQ(TfLiteInterpreterGetSignatureRunner(session.get(), "missing"), nullptr);
  EXPECT_EQ(TfLiteInterpreterModifyGraphWithDelegate(session.get(), nullptr), kTfLiteError);
  EXPECT_EQ(session.Run({1, 2}), (Floats{-1, -2}));
}

TEST(Interpreter, RefusesWhatIsNotAModel) {
  const std::string text(64, 'x');
  EXPECT_EQ(TfLiteModelCreate(text.data(), text.size()), nullptr);
  EXPECT_EQ(TfLiteModelCreateFromFile("no such 100%s file"), nullptr);
  EXPECT_STREQ(LissomLastError(), "no such 100%s file: No such file or directory");
}

TEST(Interpreter, SurvivesAResizeThatAReshapeForbids) {
  GraphSpec graph;
  const Ints inputs = {graph.AddInput({4}), graph.AddConstant<int32_t>({2}, {2, 2})};
  graph.outputs = {graph.AddNode(BuiltinOp::kReshape, inputs)};
  const Session session(graph);
  EXPECT_EQ(session.Run({1, 2, 3, 4}), (Floats{1, 2, 3, 4}));
  ASSERT_EQ(session.Resize({3}), kTfLiteOk);
  EXPECT_EQ(session.Allocate(), kTfLiteError);
  EXPECT_TRUE(session.Reported("RESHAPE"));
  EXPECT_EQ(TfLiteTensorData(session.output()), nullptr);
  EXPECT_EQ(session.Invoke(), kTfLiteError);
  EXPECT_EQ(session.Run({4, 3, 2, 1}), (Floats{4, 3, 2, 1}));
}

TEST(Interpreter, SurvivesAGatherOutOfRange) {
  GraphSpec graph;
  const Ints inputs = {graph.AddConstant<float>({2}, {5, 6}),
                       graph.AddInput({1}, DataType::kInt32)};
  graph.outputs = {graph.AddNode(BuiltinOp::kGather, inputs)};
  const Session session(graph);
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  Write(session.input(), Ints{2});
  EXPECT_EQ(session.Invoke(), kTfLiteError);
  EXPECT_TRUE(session.Reported("out of range"));
  Write(session.input(), Ints{1});
  ASSERT_EQ(session.Invoke(), kTfLiteOk);
  EXPECT_EQ(FloatsOf(session.output()), Floats{6});
}

TEST(Interpreter, ListsEveryUnknownOpAtOnce) {
  GraphSpec graph;
  const int32_t first = graph.AddCustomNode("FlexErf", {graph.AddInput({1})});
  graph.outputs = {graph.AddCustomNode("100%sMine", {first})};
  const Session session(graph);
  EXPECT_EQ(session.Allocate(), kTfLiteUnresolvedOps);
  EXPECT_TRUE(session.Reported("FlexErf (TensorFlow op), 100%sMine (custom"));

  graph.outputs = {graph.AddNode(BuiltinOp::kStablehloSort, graph.outputs)};
  const Session refused(graph);
  EXPECT_EQ(refused.get(), nullptr);
  EXPECT_TRUE(refused.Reported("100%sMine (custom, version 1), STABLEHLO_SORT"));
}

// Loops for as long as its one input is true.
std::vector<uint8_t> LoopingModel() {
  GraphSpec main;
  main.outputs = {main.AddNode(BuiltinOp::kWhile, {main.AddInput({}, DataType::kBool)},
                               Options(schema::CreateWhileOptions, 1, 2), DataType::kBool)};
  GraphSpec identity;
  identity.outputs = {identity.AddInput({}, DataType::kBool)};
  return BuildModel({main, identity, identity});
}

TEST(Interpreter, CancelsAnEndlessLoop) {
  EXPECT_EQ(TfLiteInterpreterCancel(Session(LoopingModel()).get()), kTfLiteError);
  const Session session(LoopingModel(), [](TfLiteInterpreterOptions* options) {
    TfLiteInterpreterOptionsEnableCancellation(options, true);
  });
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  session.input()->data.b[0] = true;
  {
    const std::jthread canceller([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::yield()) {
        TfLiteInterpreterCancel(session.get());
      }
    });
    EXPECT_EQ(session.Invoke(), kTfLiteCancelled);
  }
  session.input()->data.b[0] = false;
  EXPECT_EQ(session.Invoke(), kTfLiteOk);
}

// Picks the strings at the positions in input 1.
GraphSpec StringGraph() {
  GraphSpec graph;
  const Ints inputs = {graph.AddInput({1}, DataType::kString),
                       graph.AddInput({1}, DataType::kInt32)};
  graph.outputs = {graph.AddNode(BuiltinOp::kGather, inputs, {}, DataType::kString)};
  return graph;
}

std::string FirstString(const TfLiteTensor* tensor) {
  const char* text = "";
  int length = 0;
  EXPECT_EQ(TfLiteOpaqueTensorGetString(reinterpret_cast<const TfLiteOpaqueTensor*>(tensor), 0,
                                        &text, &length),
            kTfLiteOk);
  return {text, static_cast<size_t>(length)};
}

TEST(Strings, WritingThemResizesTheInputAndKeepsTheOthers) {
  const Session session(StringGraph());
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  Write(session.input(1), Ints{2});
  const char* const texts[] = {"a", "", "third"};
  const int lengths[] = {1, 0, 5};
  auto* input = reinterpret_cast<TfLiteOpaqueTensor*>(session.input());
  ASSERT_EQ(TfLiteOpaqueTensorWriteStrings(input, texts, 3, lengths), kTfLiteOk);
  ASSERT_EQ(session.Invoke(), kTfLiteOk);
  EXPECT_EQ(FirstString(session.output()), "third");
}

// Go's binding frees the tensor's members and puts in its own.
TEST(Strings, TheCallerMayReplaceAnInputsMemory) {
  const Session session(StringGraph());
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  Write(session.input(1), Ints{0});
  for (const char letter : {'a', 'b'}) {
    const int32_t packed[] = {1, 12, 13, letter};
    TfLiteTensor* input = session.input();
    ASSERT_EQ(input->allocation_type, kTfLiteDynamic);
    std::free(input->dims);
    std::free(input->data.data);
    input->dims = NewIntArray({1});
    input->bytes = 13;
    input->data.data = std::memcpy(std::malloc(sizeof(packed)), packed, sizeof(packed));
    ASSERT_EQ(session.Invoke(), kTfLiteOk);
    EXPECT_EQ(FirstString(session.output()), std::string(1, letter));
  }
}

TEST(Strings, MalformedOnesAreAnError) {
  const Session session(StringGraph());
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  EXPECT_EQ(session.Invoke(), kTfLiteError);
  Write(session.input(), Ints{1, 12, 4000});
  EXPECT_EQ(session.Invoke(), kTfLiteError);
}

TEST(Interpreter, ExposesAndResetsVariables) {
  GraphSpec graph = NegatingGraph();
  graph.inputs.clear();
  graph.tensors[0].is_variable = true;
  const Session session(graph);
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  ASSERT_EQ(TfLiteInterpreterGetVariableTensorCount(session.get()), 1);
  TfLiteTensor* state = TfLiteInterpreterGetVariableTensor(session.get(), 0);
  Write(state, Floats{1, 2});
  ASSERT_EQ(session.Invoke(), kTfLiteOk);
  EXPECT_EQ(FloatsOf(session.output()), (Floats{-1, -2}));
  TfLiteInterpreterResetVariableTensors(session.get());
  EXPECT_EQ(FloatsOf(state), (Floats{0, 0}));
}

TEST(Interpreter, WritesToTheCallersMemory) {
  const Session session(NegatingGraph());
  alignas(64) float memory[3] = {};
  const auto bind = [&](float* data) {
    const TfLiteCustomAllocation allocation = {data, 2 * sizeof(float)};
    return TfLiteInterpreterSetCustomAllocationForTensor(
        session.get(), TfLiteInterpreterGetOutputTensorIndex(session.get(), 0), &allocation, 0);
  };
  EXPECT_EQ(bind(memory + 1), kTfLiteError);
  ASSERT_EQ(bind(memory), kTfLiteOk);
  EXPECT_EQ(session.Run({1, 2, 3}), Floats());
  EXPECT_EQ(TfLiteTensorData(session.output()), nullptr);
  session.Run({1, 2});
  EXPECT_EQ(Floats(memory, memory + 3), (Floats{-1, -2, 0}));
}

TEST(Interpreter, FastPrecisionStaysWithinHalfAPixel) {
  const auto landmarks = [](int precision) {
    const Session session(FaceModel(), [&](TfLiteInterpreterOptions* options) {
      EXPECT_EQ(LissomInterpreterOptionsSetPrecision(options, 2), kTfLiteError);
      EXPECT_EQ(LissomInterpreterOptionsSetPrecision(options, precision), kTfLiteOk);
    });
    session.Allocate();
    Write(session.input(), Floats(192 * 192 * 3, 0.3F));
    EXPECT_EQ(session.Invoke(), kTfLiteOk);
    return FloatsOf(session.output());
  };
  const Floats full = landmarks(kLissomPrecisionFull);
  const Floats fast = landmarks(kLissomPrecisionFast);
  ASSERT_EQ(fast.size(), 1404U);
  for (size_t index = 0; index < fast.size(); ++index) EXPECT_NEAR(fast[index], full[index], 0.5);
}

GraphSpec ConvolutionGraph() {
  GraphSpec graph;
  const Ints inputs = {graph.AddInput({1, 8, 8, 4}),
                       graph.AddConstant({4, 1, 1, 4}, Floats(16, 1))};
  graph.outputs = {graph.AddNode(BuiltinOp::kConv2d, inputs,
                                 Options(schema::CreateConv2DOptions, {}, 1, 1, {}, 1, 1, {}))};
  return graph;
}

TEST(Interpreter, ThreadsShareAModel) {
  const std::vector<uint8_t> file = BuildModel({ConvolutionGraph()});
  TfLiteModel* model = TfLiteModelCreate(file.data(), file.size());
  std::vector<std::jthread> threads;
  for (const float value : {1.0F, 2.0F, 3.0F, 4.0F}) {
    threads.emplace_back([=] {
      for (int round = 0; round < 50; ++round) {
        TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, nullptr);
        TfLiteInterpreterAllocateTensors(interpreter);
        Write(TfLiteInterpreterGetInputTensor(interpreter, 0), Floats(256, value));
        TfLiteInterpreterInvoke(interpreter);
        for (const float sum : FloatsOf(TfLiteInterpreterGetOutputTensor(interpreter, 0))) {
          EXPECT_NEAR(sum, 4 * value, 0.01);
        }
        TfLiteInterpreterDelete(interpreter);
      }
    });
  }
  threads.clear();
  TfLiteModelDelete(model);
}

// Under AddressSanitizer the counts stay zero, and its own leak check takes over.
TEST(Interpreter, AThousandLifetimesLeakNothing) {
  const std::vector<uint8_t> file = BuildModel({ConvolutionGraph()});
  const auto bytes_after = [&](int cycles) {
    for (int cycle = 0; cycle < cycles; ++cycle) {
      const Session session(file, [](TfLiteInterpreterOptions* options) {
        TfLiteInterpreterOptionsSetNumThreads(options, 2);
      });
      EXPECT_EQ(session.Allocate(), kTfLiteOk);
      EXPECT_EQ(session.Invoke(), kTfLiteOk);
    }
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const size_t warm = bytes_after(200);
  // The allocator's caches count as in use. One smallest block a cycle would be 32,000 bytes.
  EXPECT_LT(bytes_after(1000), warm + 16'000);
}

}  // namespace
}  // namespace lissom::testing
