#include <filesystem>
#include <map>
#include <utility>

#include "session.h"
#include "tensorflow/lite/delegates/external/external_delegate.h"
#include "tensorflow/lite/delegates/gpu/delegate.h"
#include "tensorflow/lite/delegates/gpu/gl_delegate.h"
#include "tensorflow/lite/delegates/nnapi/nnapi_delegate_c_api.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

namespace lissom::testing {
namespace {

// NEG, NEG, ABS, NEG: -|x| on the CPU.
GraphSpec ChainGraph() {
  GraphSpec graph;
  int32_t tensor = graph.AddInput({2});
  for (const BuiltinOp op : {BuiltinOp::kNeg, BuiltinOp::kNeg, BuiltinOp::kAbs, BuiltinOp::kNeg}) {
    tensor = graph.AddNode(op, {tensor});
  }
  graph.outputs = {tensor};
  return graph;
}

// Claims one kind of op. Each partition computes 10 times its input, so that results show who ran.
// For ChainGraph that gives 100 |x|.
struct TimesTen {
  TfLiteDelegate delegate = {this, Prepare, CopyFromBuffer, nullptr, FreeBuffer};
  int32_t code = kTfLiteBuiltinNeg;
  bool uses_buffers = false;
  bool fails_to_apply = false;
  bool fails_to_run = false;

  std::vector<Ints> previews;
  std::vector<Ints> partitions;
  std::map<int, Floats> buffers;
  int live_kernels = 0;
  int copies = 0;

  static TimesTen& Of(const TfLiteDelegate* delegate) {
    return *static_cast<TimesTen*>(delegate->data_);
  }

  Configure Added() {
    return [this](TfLiteInterpreterOptions* options) {
      TfLiteInterpreterOptionsAddDelegate(options, &delegate);
    };
  }

  static TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
    TimesTen& self = Of(delegate);
    TfLiteIntArray* plan = nullptr;
    TF_LITE_ENSURE_STATUS(context->GetExecutionPlan(context, &plan));
    Ints claimed;
    for (const int index : IntsOf(plan)) {
      TfLiteNode* node = nullptr;
      TfLiteRegistration* op = nullptr;
      TF_LITE_ENSURE_STATUS(context->GetNodeAndRegistration(context, index, &node, &op));
      if (op->builtin_code == self.code) claimed.push_back(index);
    }
    TfLiteIntArray* nodes = NewIntArray(claimed);
    TfLiteDelegateParams* preview = nullptr;
    int count = 0;
    EXPECT_EQ(context->PreviewDelegatePartitioning(context, nodes, &preview, &count), kTfLiteOk);
    for (int i = 0; i < count; ++i) self.previews.push_back(IntsOf(preview[i].nodes_to_replace));
    const TfLiteStatus status = context->ReplaceNodeSubsetsWithDelegateKernels(
        context, {Init, Free, Resize, Invoke, nullptr, kTfLiteBuiltinDelegate, "TimesTen"}, nodes,
        delegate);
    TfLiteIntArrayFree(nodes);
    return self.fails_to_apply ? kTfLiteError : status;
  }
  static void* Init(TfLiteContext*, const char* buffer, size_t) {
    const auto& params = *reinterpret_cast<const TfLiteDelegateParams*>(buffer);
    TimesTen& self = Of(params.delegate);
    self.partitions.push_back(IntsOf(params.nodes_to_replace));
    ++self.live_kernels;
    return &self;
  }
  static void Free(TfLiteContext*, void* self) { --static_cast<TimesTen*>(self)->live_kernels; }
  // Without the flag, the shapes must already be there.
  static TfLiteStatus Resize(TfLiteContext* context, TfLiteNode* node) {
    if (node->delegate->flags == kTfLiteDelegateFlagsNone) return kTfLiteOk;
    return context->ResizeTensor(context, &context->tensors[node->outputs->data[0]],
                                 TfLiteIntArrayCopy(context->tensors[node->inputs->data[0]].dims));
  }
  static TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
    TimesTen& self = Of(node->delegate);
    TF_LITE_ENSURE_MSG(context, !self.fails_to_run, "the device is lost");
    const TfLiteTensor& input = context->tensors[node->inputs->data[0]];
    Floats values = input.data_is_stale ? self.buffers[input.buffer_handle] : FloatsOf(&input);
    for (float& value : values) value *= 10;
    TfLiteTensor& output = context->tensors[node->outputs->data[0]];
    if (!self.uses_buffers) return Write(&output, values);
    output.delegate = node->delegate;
    output.buffer_handle = node->outputs->data[0];
    output.data_is_stale = true;
    self.buffers[output.buffer_handle] = values;
    return kTfLiteOk;
  }
  static TfLiteStatus CopyFromBuffer(TfLiteContext*, TfLiteDelegate* delegate,
                                     TfLiteBufferHandle handle, TfLiteTensor* tensor) {
    ++Of(delegate).copies;
    return Write(tensor, Of(delegate).buffers.at(handle));
  }
  static void FreeBuffer(TfLiteContext*, TfLiteDelegate* delegate, TfLiteBufferHandle* handle) {
    Of(delegate).buffers.erase(std::exchange(*handle, kTfLiteNullBufferHandle));
  }
};

TEST(Delegate, TakesOverItsPartitions) {
  TimesTen ten;
  {
    const Session session(ChainGraph(), ten.Added());
    EXPECT_EQ(ten.partitions, (std::vector<Ints>{{0, 1}, {3}}));
    EXPECT_EQ(ten.previews, ten.partitions);
    EXPECT_EQ(session.Run({1, -2}), (Floats{100, 200}));
  }
  EXPECT_EQ(ten.live_kernels, 0);
}

TEST(Delegate, IsAppliedAgainAfterAResizeUnlessItHandlesThat) {
  for (const int flags : {kTfLiteDelegateFlagsNone, kTfLiteDelegateFlagsAllowDynamicTensors}) {
    TimesTen ten;
    ten.delegate.flags = flags;
    const Session session(ChainGraph(), ten.Added());
    EXPECT_EQ(session.Run({1, -2, 3}), (Floats{100, 200, 300}));
    EXPECT_EQ(ten.partitions.size(), flags == kTfLiteDelegateFlagsNone ? 4U : 2U);
    EXPECT_EQ(ten.live_kernels, 2);
  }
}

TEST(Delegate, SharesAGraphWithAnother) {
  TimesTen negations;
  TimesTen magnitudes{.code = kTfLiteBuiltinAbs, .uses_buffers = true};
  const Session session(ChainGraph(), [&](TfLiteInterpreterOptions* options) {
    negations.Added()(options);
    magnitudes.Added()(options);
  });
  EXPECT_EQ(session.Run({1, -2, 3}), (Floats{1000, -2000, 3000}));
}

TEST(Delegate, MayClaimAnOpThatNobodyRegistered) {
  GraphSpec graph;
  graph.outputs = {graph.AddCustomNode("accelerator-op", {graph.AddInput({2})})};
  TimesTen ten{.code = kTfLiteBuiltinCustom};
  ten.delegate.flags = kTfLiteDelegateFlagsAllowDynamicTensors;
  EXPECT_EQ(Session(graph, ten.Added()).Run({1, 2}), (Floats{10, 20}));
}

TEST(Delegate, IsOfferedCalledGraphs) {
  GraphSpec main;
  const Ints inputs = {main.AddInput({2}), main.AddInput({}, DataType::kBool)};
  main.outputs = {
      main.AddNode(BuiltinOp::kIf, {inputs[1], inputs[0]}, Options(schema::CreateIfOptions, 1, 2))};
  TimesTen ten;
  const Session session(BuildModel({main, ChainGraph(), NegatingGraph()}), ten.Added());
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  session.input(1)->data.b[0] = false;
  EXPECT_EQ(session.Run({1, -2}), (Floats{10, -20}));
}

TEST(Delegate, ThatFailsToApplyIsRemoved) {
  TimesTen ten{.fails_to_apply = true};
  EXPECT_EQ(Session(ChainGraph(), ten.Added()).get(), nullptr);
  const Session session(ChainGraph());
  session.Run({1, -2});
  EXPECT_EQ(TfLiteInterpreterModifyGraphWithDelegate(session.get(), &ten.delegate),
            kTfLiteDelegateError);
  EXPECT_EQ(ten.live_kernels, 0);
  ASSERT_EQ(session.Invoke(), kTfLiteOk);
  EXPECT_EQ(FloatsOf(session.output()), (Floats{-1, -2}));
}

TEST(Delegate, ThatNeedsFixedShapesIsRefusedForDynamicOnes) {
  GraphSpec graph = NegatingGraph();
  graph.outputs = {graph.AddNode(BuiltinOp::kWhere, graph.outputs, {}, DataType::kInt64)};
  const Session session(graph);
  TimesTen ten;
  EXPECT_EQ(TfLiteInterpreterModifyGraphWithDelegate(session.get(), &ten.delegate),
            kTfLiteApplicationError);
  EXPECT_EQ(session.Allocate(), kTfLiteOk);
  EXPECT_EQ(session.Invoke(), kTfLiteOk);
}

TEST(Delegate, FallsBackToTheCpuOnlyWhenAsked) {
  TimesTen ten{.fails_to_run = true};
  EXPECT_EQ(Session(ChainGraph(), ten.Added()).Run({1, -2}), Floats());
  const Session session(ChainGraph(), [&](TfLiteInterpreterOptions* options) {
    ten.Added()(options);
    TfLiteInterpreterOptionsSetEnableDelegateFallback(options, true);
  });
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  Write(session.input(), Floats{1, -2});
  EXPECT_EQ(session.Invoke(), kTfLiteDelegateError);
  EXPECT_TRUE(session.Reported("the device is lost"));
  EXPECT_EQ(FloatsOf(session.output()), (Floats{-1, -2}));
  EXPECT_EQ(session.Run({3}), Floats{-3});
}

TEST(BufferHandle, IsCopiedBackForCpuReadersAndThenFreed) {
  TimesTen ten{.uses_buffers = true};
  EXPECT_EQ(Session(ChainGraph(), ten.Added()).Run({1, -2}), (Floats{100, 200}));
  EXPECT_EQ(ten.copies, 2);
  EXPECT_TRUE(ten.buffers.empty());
}

TEST(BufferHandle, LetsInputsAndOutputsStayOnTheDevice) {
  TimesTen ten{.uses_buffers = true, .buffers = {{77, {1, 2}}}};
  const Session session(NegatingGraph(), ten.Added());
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  TfLiteSetAllowBufferHandleOutput(session.get(), true);
  ASSERT_EQ(TfLiteInterpreterSetBufferHandle(session.get(), session.input(), 77, &ten.delegate),
            kTfLiteOk);
  session.input()->data_is_stale = true;
  ASSERT_EQ(session.Invoke(), kTfLiteOk);
  EXPECT_EQ(ten.copies, 0);

  const int output = TfLiteInterpreterGetOutputTensorIndex(session.get(), 0);
  TfLiteBufferHandle handle = kTfLiteNullBufferHandle;
  TfLiteDelegate* owner = nullptr;
  TfLiteInterpreterGetBufferHandle(session.get(), output, &handle, &owner);
  EXPECT_EQ(owner, &ten.delegate);
  EXPECT_EQ(ten.buffers[handle], (Floats{10, 20}));
  ASSERT_EQ(TfLiteInterpreterEnsureTensorDataIsReadable(session.get(), output), kTfLiteOk);
  EXPECT_EQ(FloatsOf(session.output()), (Floats{10, 20}));
}

// Runs a graph on {1, -2} with a delegate, and then deletes that.
Floats RunWith(const GraphSpec& graph, TfLiteDelegate* delegate, void (*destroy)(TfLiteDelegate*)) {
  EXPECT_NE(delegate, nullptr);
  const auto add = [&](TfLiteInterpreterOptions* options) {
    TfLiteInterpreterOptionsAddDelegate(options, delegate);
  };
  const Floats result = Session(graph, add).Run({1, -2});
  destroy(delegate);
  return result;
}

TEST(OpaqueDelegate, TakesOverTheGraph) {
  Floats answer = {4, 2};
  const auto prepare = [](TfLiteOpaqueContext* context, TfLiteDelegate* delegate, void*) {
    TfLiteIntArray* plan = nullptr;
    TF_LITE_ENSURE_STATUS(TfLiteOpaqueContextGetExecutionPlan(context, &plan));
    TfLiteOpaqueNode* third = nullptr;
    TfLiteOperator* op = nullptr;
    TF_LITE_ENSURE_STATUS(TfLiteOpaqueContextGetNodeAndRegistration(context, 2, &third, &op));
    EXPECT_EQ(TfLiteOperatorGetBuiltInCode(op), kTfLiteBuiltinAbs);

    TfLiteOperator* kernel = TfLiteOperatorCreate(kTfLiteBuiltinDelegate, "Answer", 1, nullptr);
    TfLiteOperatorSetInit(kernel, [](TfLiteOpaqueContext*, const char* params, size_t) {
      return reinterpret_cast<const TfLiteOpaqueDelegateParams*>(params)->delegate_data;
    });
    TfLiteOperatorSetInvoke(kernel, [](TfLiteOpaqueContext* inner, TfLiteOpaqueNode* node) {
      const auto& values = *static_cast<Floats*>(TfLiteOpaqueNodeGetUserData(node));
      return TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueNodeGetOutput(inner, node, 0),
                                              values.data(), values.size() * sizeof(float));
    });
    return TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(context, kernel, plan,
                                                                    delegate);
  };
  const TfLiteOpaqueDelegateBuilder builder = {&answer, prepare};
  TfLiteDelegate* delegate = TfLiteOpaqueDelegateCreate(&builder);
  EXPECT_EQ(TfLiteOpaqueDelegateGetData(delegate), &answer);
  EXPECT_EQ(RunWith(ChainGraph(), delegate, TfLiteOpaqueDelegateDelete), answer);
}

TEST(ExternalDelegate, LoadsALibraryWithOptions) {
  GraphSpec graph = NegatingGraph();
  graph.outputs = {
      graph.AddNode(BuiltinOp::kAdd, {graph.outputs[0], graph.AddConstant<float>({2}, {10, 20})})};
  TfLiteExternalDelegateOptions options = TfLiteExternalDelegateOptionsDefault(LISSOM_TEST_PLUGIN);
  EXPECT_EQ(TfLiteExternalDelegateCreate(&options), nullptr);
  EXPECT_TRUE(std::string(LissomLastError()).ends_with("the option bias is required"));
  options.insert(&options, "bias", "100");
  EXPECT_EQ(RunWith(graph, TfLiteExternalDelegateCreate(&options), TfLiteExternalDelegateDelete),
            (Floats{109, 122}));
}

TEST(ExternalDelegate, RefusesOtherFiles) {
  for (const std::string path : {"./no_such_library.so", "libm.so.6"}) {
    const TfLiteExternalDelegateOptions options =
        TfLiteExternalDelegateOptionsDefault(path.c_str());
    EXPECT_EQ(TfLiteExternalDelegateCreate(&options), nullptr);
    EXPECT_TRUE(std::string(LissomLastError()).starts_with(path));
  }
}

TEST(PlatformDelegates, LeaveTheModelToTheCpu) {
  const Floats expected = {-1, -2};
  const TfLiteGpuDelegateOptionsV2 gpu = TfLiteGpuDelegateOptionsV2Default();
  EXPECT_EQ(RunWith(ChainGraph(), TfLiteGpuDelegateV2Create(&gpu), TfLiteGpuDelegateV2Delete),
            expected);
  EXPECT_EQ(RunWith(ChainGraph(), TfLiteGpuDelegateCreate(nullptr), TfLiteGpuDelegateDelete),
            expected);
  EXPECT_EQ(RunWith(ChainGraph(), TfLiteNnapiDelegateCreate(nullptr), TfLiteNnapiDelegateDelete),
            expected);
  EXPECT_EQ(
      RunWith(ChainGraph(), TfLiteXNNPackDelegateCreate(nullptr), TfLiteXNNPackDelegateDelete),
      expected);
}

TEST(XnnpackDelegate, SetsTheThreadCount) {
  const TfLiteRegistration report = {.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    *context->tensors[node->outputs->data[0]].data.f = context->recommended_num_threads;
    return kTfLiteOk;
  }};
  for (const auto& [asked, used] : {std::pair(3, 3.0F), {1, 1}, {0, 2}, {100'000, 256}}) {
    TfLiteXNNPackDelegateOptions settings = TfLiteXNNPackDelegateOptionsDefault();
    settings.num_threads = asked;
    TfLiteDelegate* delegate = TfLiteXNNPackDelegateCreate(&settings);
    const auto configure = [&](TfLiteInterpreterOptions* options) {
      TfLiteInterpreterOptionsSetNumThreads(options, 2);
      TfLiteInterpreterOptionsAddDelegate(options, delegate);
      TfLiteInterpreterOptionsAddBuiltinOp(options, kTfLiteBuiltinNeg, &report, 1, 1);
    };
    EXPECT_EQ(Session(NegatingGraph(), configure).Run({0}), Floats{used});
    TfLiteXNNPackDelegateDelete(delegate);
  }
}

TEST(XnnpackDelegate, StartsThreadsEvenWhenAppliedLate) {
  const auto thread_count = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const Session session(FaceModel());
  ASSERT_EQ(session.Allocate(), kTfLiteOk);
  const TfLiteXNNPackDelegateOptions settings = {.num_threads = 2};
  TfLiteDelegate* delegate = TfLiteXNNPackDelegateCreate(&settings);
  const auto before = thread_count();
  EXPECT_EQ(TfLiteInterpreterModifyGraphWithDelegate(session.get(), delegate), kTfLiteOk);
  TfLiteXNNPackDelegateDelete(delegate);
  EXPECT_EQ(session.Invoke(), kTfLiteOk);
  EXPECT_EQ(thread_count(), before + 1);
}

}  // namespace
}  // namespace lissom::testing
