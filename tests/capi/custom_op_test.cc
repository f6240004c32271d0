#include <cstring>
#include <stdexcept>

#include "session.h"

namespace lissom::testing {
namespace {

TfLiteTensor& At(TfLiteContext* context, const TfLiteIntArray* list, int position = 0) {
  return context->tensors[list->data[position]];
}

TfLiteStatus KeepShape(TfLiteContext* context, TfLiteNode* node) {
  return context->ResizeTensor(context, &At(context, node->outputs),
                               TfLiteIntArrayCopy(At(context, node->inputs).dims));
}

// Multiplies by the first byte of its options, by way of a temporary.
struct Scale {
  static inline int live = 0;
  float factor;
  int temporary = -1;

  static void* Init(TfLiteContext* context, const char* options, size_t length) {
    auto* scale = new Scale{length != 0 ? static_cast<float>(options[0]) : 1};
    context->AddTensors(context, 1, &scale->temporary);
    ++live;
    return scale;
  }
  static void Free(TfLiteContext*, void* scale) {
    delete static_cast<Scale*>(scale);
    --live;
  }
  static TfLiteStatus Prepare(TfLiteContext* context, TfLiteNode* node) {
    TF_LITE_ENSURE_EQ(context, At(context, node->inputs).dims->size, 1);
    TfLiteIntArrayFree(node->temporaries);
    node->temporaries = NewIntArray({static_cast<Scale*>(node->user_data)->temporary});
    TfLiteTensor& temporary = At(context, node->temporaries);
    temporary.type = kTfLiteFloat32;
    temporary.allocation_type = kTfLiteArenaRw;
    context->ResizeTensor(context, &temporary, TfLiteIntArrayCopy(At(context, node->inputs).dims));
    return KeepShape(context, node);
  }
  static TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
    TfLiteTensor& temporary = At(context, node->temporaries);
    Floats values = FloatsOf(&At(context, node->inputs));
    for (float& value : values) value *= static_cast<Scale*>(node->user_data)->factor;
    TF_LITE_ENSURE_STATUS(Write(&temporary, values));
    return TfLiteTensorCopy(&temporary, &At(context, node->outputs));
  }
};
constexpr TfLiteRegistration kScale = {Scale::Init, Scale::Free, Scale::Prepare, Scale::Invoke};

// Keeps the positive values, so its output is sized during inference.
constexpr TfLiteRegistration kPositives = {
    .prepare =
        [](TfLiteContext* context, TfLiteNode* node) {
          TfLiteOpaqueTensorSetAllocationTypeToDynamic(
              reinterpret_cast<TfLiteOpaqueTensor*>(&At(context, node->outputs)));
          return kTfLiteOk;
        },
    .invoke =
        [](TfLiteContext* context, TfLiteNode* node) {
          Floats values = FloatsOf(&At(context, node->inputs));
          std::erase_if(values, [](float value) { return value <= 0; });
          TfLiteTensor* output = &At(context, node->outputs);
          TF_LITE_ENSURE_STATUS(context->ResizeTensor(
              context, output, NewIntArray({static_cast<int>(values.size())})));
          return Write(output, values);
        }};

// A custom op called "Mine" with the option byte 3, then NEG.
GraphSpec CustomGraph() {
  GraphSpec graph;
  const int32_t result = graph.AddCustomNode("Mine", {graph.AddInput({2})});
  graph.nodes[0].custom_options = {3};
  graph.outputs = {graph.AddNode(BuiltinOp::kNeg, {result})};
  return graph;
}

Configure WithOp(const TfLiteRegistration& op) {
  return [op](TfLiteInterpreterOptions* options) {
    TfLiteInterpreterOptionsAddCustomOp(options, "Mine", &op, 1, 1);
  };
}

TEST(CustomOp, HasOptionsTemporariesAndALifetime) {
  {
    const Session session(CustomGraph(), WithOp(kScale));
    EXPECT_EQ(Scale::live, 1);
    EXPECT_EQ(session.Run({1, 2}), (Floats{-3, -6}));
    EXPECT_EQ(session.Run(Floats(1000, 2)), Floats(1000, -6));
  }
  EXPECT_EQ(Scale::live, 0);
}

TEST(CustomOp, ReportsItsErrors) {
  const Session session(CustomGraph(), WithOp(kScale));
  session.Resize({1, 2});
  EXPECT_EQ(session.Allocate(), kTfLiteError);
  EXPECT_TRUE(session.Reported("not 2 and 1"));
  EXPECT_EQ(session.Run({1}), Floats{-3});
}

TEST(CustomOp, IsOnlyForItsVersions) {
  GraphSpec graph = CustomGraph();
  graph.nodes[0].version = 2;
  EXPECT_EQ(Session(graph, WithOp(kScale)).Allocate(), kTfLiteUnresolvedOps);
}

// Go's binding sets only the first five fields of memory from malloc.
TEST(CustomOp, MayLeaveTheRestOfItsRegistrationUnset) {
  TfLiteRegistration registration;
  std::memset(&registration, 0xA5, sizeof(registration));
  std::memcpy(&registration, &kScale, offsetof(TfLiteRegistration, builtin_code));
  EXPECT_EQ(Session(CustomGraph(), WithOp(registration)).Run({1}), Floats{-3});
}

TEST(CustomOp, SizesItsOutputDuringInference) {
  GraphSpec graph = CustomGraph();
  graph.outputs = {graph.AddCustomNode("Scale", graph.outputs)};
  const Session session(graph, [](TfLiteInterpreterOptions* options) {
    WithOp(kPositives)(options);
    TfLiteInterpreterOptionsAddCustomOp(options, "Scale", &kScale, 1, 1);
  });
  EXPECT_EQ(session.Run({1, -2, 3}), (Floats{-1, -3}));
  EXPECT_EQ(session.Run({1, 2, 3}), (Floats{-1, -2, -3}));
  EXPECT_EQ(session.Run({0, 2, 0}), Floats{-2});
}

TEST(CustomOp, CannotGrowAFixedOutputDuringInference) {
  const Session session(CustomGraph(), WithOp({.invoke = kPositives.invoke}));
  EXPECT_EQ(session.Run({1, 2}), Floats());
  EXPECT_TRUE(session.Reported("only a dynamic one can change"));
}

TEST(CustomOp, ReadsFoldedConstantsWhilePreparing) {
  GraphSpec graph;
  const int32_t folded = graph.AddNode(BuiltinOp::kNeg, {graph.AddConstant<float>({1}, {-5})});
  graph.outputs = {graph.AddCustomNode("Mine", {folded})};
  const auto prepare = [](TfLiteContext* context, TfLiteNode* node) {
    const int size = static_cast<int>(At(context, node->inputs).data.f[0]);
    return context->ResizeTensor(context, &At(context, node->outputs), NewIntArray({size}));
  };
  const Session session(graph, WithOp({.prepare = prepare}));
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  EXPECT_EQ(IntsOf(session.output()->dims), Ints{5});
}

TEST(CustomOp, ItsExceptionsBecomeErrors) {
  const auto invoke = [](TfLiteContext*, TfLiteNode*) -> TfLiteStatus {
    throw std::runtime_error("thrown by the op");
  };
  const Session session(CustomGraph(), WithOp({.prepare = KeepShape, .invoke = invoke}));
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  EXPECT_EQ(session.Invoke(), kTfLiteError);
  EXPECT_TRUE(session.Reported("thrown by the op"));
  EXPECT_EQ(session.Resize({3}), kTfLiteOk);
}

TEST(CustomOp, AFailedInitRefusesTheModel) {
  const auto init = [](TfLiteContext*, const char*, size_t) { return TfLiteKernelInitFailed(); };
  const Session session(CustomGraph(), WithOp({init, Scale::Free}));
  EXPECT_EQ(session.get(), nullptr);
  EXPECT_TRUE(session.Reported("node 0 (Mine): init failed"));
}

TEST(CustomOp, RunsInsideACalledGraph) {
  GraphSpec main;
  const Ints inputs = {main.AddConstant<uint8_t>({}, {1}), main.AddInput({2})};
  main.tensors[0].type = DataType::kBool;
  main.outputs = {main.AddNode(BuiltinOp::kIf, inputs, Options(schema::CreateIfOptions, 1, 2))};
  const Session session(BuildModel({main, CustomGraph(), NegatingGraph()}), WithOp(kScale));
  EXPECT_EQ(session.Run({1, 2, 3}), (Floats{-3, -6, -9}));
}

TEST(BuiltinOverride, SeesTheOptionsStruct) {
  GraphSpec graph;
  const auto options = Options(schema::CreateConv2DOptions, schema::Padding::VALID, 2, 3,
                               schema::FusedActivation::RELU6, 4, 5, schema::ElementType::INT64);
  graph.outputs = {graph.AddNode(BuiltinOp::kConv2d, {graph.AddInput({7})}, options)};
  const auto invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const auto& conv = *static_cast<TfLiteConvParams*>(node->builtin_data);
    const Ints fields = {conv.padding,
                         conv.stride_width,
                         conv.stride_height,
                         conv.activation,
                         conv.dilation_width_factor,
                         conv.dilation_height_factor,
                         conv.quantized_bias_type};
    return Write(&At(context, node->outputs), Floats(fields.begin(), fields.end()));
  };
  const TfLiteRegistration conv = {.prepare = KeepShape, .invoke = invoke};
  const Session session(graph, [&](TfLiteInterpreterOptions* settings) {
    TfLiteInterpreterOptionsAddBuiltinOp(settings, kTfLiteBuiltinConv2d, &conv, 1, 9);
  });
  EXPECT_EQ(session.Run(Floats(7)),
            (Floats{kTfLitePaddingValid, 2, 3, kTfLiteActRelu6, 4, 5, kTfLiteInt64}));
}

TEST(Resolver, SuppliesOpsOnRequest) {
  const Session session(CustomGraph(), [](TfLiteInterpreterOptions* options) {
    static constexpr TfLiteRegistration_V1 kOld = {Scale::Init, Scale::Free, Scale::Prepare,
                                                   Scale::Invoke};
    TfLiteInterpreterOptionsSetOpResolverV1(
        options, [](void*, TfLiteBuiltinOperator, int) { return &kOld; },
        [](void*, const char*, int) { return &kOld; }, nullptr);
  });
  EXPECT_EQ(session.Run({1, 2}), (Floats{3, 6}));
}

TEST(Resolver, SelectedOpsLeavesOutTheBuiltins) {
  const std::vector<uint8_t> file = BuildModel({NegatingGraph()});
  TfLiteModel* model = TfLiteModelCreate(file.data(), file.size());
  EXPECT_EQ(TfLiteInterpreterCreateWithSelectedOps(model, nullptr), nullptr);
  EXPECT_STREQ(LissomLastError(), "the model needs ops that are not registered: NEG");
  TfLiteModelDelete(model);
}

TEST(Operator, WorksThroughOpaqueHandles) {
  float offset = 10;
  TfLiteOperator* op = TfLiteOperatorCreate(kTfLiteBuiltinCustom, "Mine", 1, &offset);
  TfLiteOperatorSetInit(op, [](TfLiteOpaqueContext*, const char* options, size_t) -> void* {
    return new float(options[0]);
  });
  TfLiteOperatorSetFree(
      op, [](TfLiteOpaqueContext*, void* factor) { delete static_cast<float*>(factor); });
  TfLiteOperatorSetPrepare(op, [](TfLiteOpaqueContext* context, TfLiteOpaqueNode* node) {
    TF_LITE_OPAQUE_ENSURE_EQ(context, TfLiteOpaqueNodeNumberOfInputs(node), 1);
    const int size = TfLiteOpaqueTensorDim(TfLiteOpaqueNodeGetInput(context, node, 0), 0);
    return TfLiteOpaqueContextResizeTensor(context, TfLiteOpaqueNodeGetOutput(context, node, 0),
                                           NewIntArray({size}));
  });
  TfLiteOperatorSetInvokeWithData(
      op, [](void* data, TfLiteOpaqueContext* context, TfLiteOpaqueNode* node) {
        const TfLiteOpaqueTensor* input = TfLiteOpaqueNodeGetInput(context, node, 0);
        const float factor = *static_cast<float*>(TfLiteOpaqueNodeGetUserData(node));
        Floats values(TfLiteOpaqueTensorDim(input, 0));
        const size_t bytes = TfLiteOpaqueTensorByteSize(input);
        TF_LITE_ENSURE_STATUS(TfLiteOpaqueTensorCopyToBuffer(input, values.data(), bytes));
        for (float& value : values) value = value * factor + *static_cast<float*>(data);
        return TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueNodeGetOutput(context, node, 0),
                                                values.data(), bytes);
      });
  {
    const Session session(CustomGraph(), [&](TfLiteInterpreterOptions* options) {
      TfLiteInterpreterOptionsAddOperator(options, op);
    });
    EXPECT_EQ(session.Run({1, 2, 3}), (Floats{-13, -16, -19}));
  }
  TfLiteOperatorDelete(op);
}

}  // namespace
}  // namespace lissom::testing
