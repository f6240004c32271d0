// The GPU delegates of libtensorflowlite_c. tests/python/texture has the fall back to the CPU.
#include "tensorflow/lite/delegates/gpu/delegate.h"

#include <cmath>
#include <string>
#include <thread>

#include "app.h"
#include "support/model_builder.h"
#include "support/paths.h"
#include "tensorflow/lite/c/c_api_experimental.h"
#include "tensorflow/lite/delegates/gpu/gl_delegate.h"

namespace lissom::testing {
namespace {

using Delegate = std::unique_ptr<TfLiteDelegate, decltype(&TfLiteGpuDelegateV2Delete)>;
using Runner = std::unique_ptr<TfLiteInterpreter, decltype(&TfLiteInterpreterDelete)>;

Runner Create(TfLiteModel* model, TfLiteDelegate* delegate) {
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  if (delegate != nullptr) TfLiteInterpreterOptionsAddDelegate(options, delegate);
  Runner runner(TfLiteInterpreterCreate(model, options), TfLiteInterpreterDelete);
  TfLiteInterpreterOptionsDelete(options);
  TfLiteModelDelete(model);
  return runner;
}

// Output 0. An empty `input` is not written.
Floats Infer(const Runner& runner, const Floats& input) {
  EXPECT_EQ(TfLiteInterpreterAllocateTensors(runner.get()), kTfLiteOk) << LissomLastError();
  if (!input.empty()) {
    TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(runner.get(), 0), input.data(),
                               input.size() * 4);
  }
  EXPECT_EQ(TfLiteInterpreterInvoke(runner.get()), kTfLiteOk) << LissomLastError();
  const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(runner.get(), 0);
  return output->data.f ? Floats(output->data.f, output->data.f + output->bytes / 4) : Floats();
}

::testing::AssertionResult FailedWith(TfLiteStatus status, const char* text) {
  return FailsWith(status == kTfLiteOk ? OkStatus() : InvalidArgument("{}", LissomLastError()),
                   text);
}

class GpuDelegate : public ::testing::Test {
 protected:
  // Tensor 0 in, and `code` of it plus {10, 20, 30} out.
  Runner Adder(BuiltinOp code = BuiltinOp::kRelu) {
    GraphSpec graph;
    const int32_t first = graph.AddNode(code, {graph.AddInput({1, 1, 2, 3})});
    output_ = graph.AddNode(BuiltinOp::kAdd, {first, graph.AddConstant<float>({3}, {10, 20, 30})});
    graph.outputs = {output_};
    file_ = BuildModel({graph});
    return Create(TfLiteModelCreate(file_.data(), file_.size()), delegate_.get());
  }

  App app_;
  Delegate delegate_{TfLiteGpuDelegateV2Create(nullptr), TfLiteGpuDelegateV2Delete};
  std::vector<uint8_t> file_;
  int32_t output_ = 0;
  const Floats input_ = {1, 2, 3, -4, 5, 6};
  const Floats sums_ = {11, 22, 33, 10, 25, 36};
};

TEST_F(GpuDelegate, RunsAFaceModelAsTheCpuDoes) {
  app_.Leave();
  const std::string path = ModelPath("face_detection_short_range.tflite");
  Floats pixels(128 * 128 * 3);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = std::sin(static_cast<float>(i) / 99);
  const Runner on_cpu = Create(TfLiteModelCreateFromFile(path.c_str()), nullptr);
  const Runner on_gpu = Create(TfLiteModelCreateFromFile(path.c_str()), delegate_.get());
  delegate_.reset();  // As some clients do.
  // The boxes are in pixels of 128.
  EXPECT_LE(MaxDifference(Infer(on_gpu, pixels), Infer(on_cpu, pixels)), 0.01);
  EXPECT_GT(LissomInterpreterGetGpuNodeCount(on_gpu.get()), 50);
  EXPECT_EQ(LissomInterpreterGetGpuNodeCount(on_cpu.get()), 0);
  EXPECT_EQ(LissomInterpreterGetGpuFallback(on_gpu.get()), nullptr);
}

TEST_F(GpuDelegate, SurvivesAResizeAndAChangeOfThread) {
  const Runner runner = Adder();
  EXPECT_EQ(Infer(runner, input_), sums_);
  const int shape[] = {1, 1, 1, 3};
  TfLiteInterpreterResizeInputTensor(runner.get(), 0, shape, 4);
  std::thread([&] { EXPECT_EQ(Infer(runner, {1, 1, 1}), (Floats{11, 21, 31})); }).join();
  EXPECT_EQ(LissomInterpreterGetGpuNodeCount(runner.get()), 2);
}

TEST_F(GpuDelegate, UsesBuffersThatWereBoundBeforeItWasApplied) {
  Adder();
  delegate_.reset(TfLiteGpuDelegateCreate(nullptr));
  const GLuint output = app_.Buffer(Floats(6));
  ASSERT_EQ(TfLiteGpuDelegateBindBufferToTensor(delegate_.get(), app_.Buffer(input_), 0),
            kTfLiteOk);
  ASSERT_EQ(TfLiteGpuDelegateBindBufferToTensor(delegate_.get(), output, output_), kTfLiteOk);
  app_.SetUnusualState();
  const std::vector<int64_t> state = app_.State();
  EXPECT_EQ(Infer(Adder(), {}), Floats());
  EXPECT_EQ(app_.State(), state);
  EXPECT_EQ(app_.Read(output), sums_);
}

TEST_F(GpuDelegate, TakesUpBuffersThatAreBoundLater) {
  app_.Leave();
  const Runner runner = Adder();
  EXPECT_EQ(Infer(runner, Floats(6)), (Floats{10, 20, 30, 10, 20, 30}));
  app_.MakeCurrent();
  ASSERT_EQ(TfLiteGpuDelegateV2BindInputBuffer(delegate_.get(), 0, app_.Buffer(input_)), kTfLiteOk);
  EXPECT_EQ(Infer(runner, {}), sums_);
  for (int frame = 0; frame < 2; ++frame) {
    const GLuint output = app_.Buffer(Floats(6));
    ASSERT_EQ(TfLiteGpuDelegateV2BindOutputBuffer(delegate_.get(), 0, output), kTfLiteOk);
    ASSERT_EQ(TfLiteInterpreterInvoke(runner.get()), kTfLiteOk);
    EXPECT_EQ(app_.Read(output), sums_);
  }
}

TEST_F(GpuDelegate, NamesWhatIsWrongWithABinding) {
  const auto bind = [&](GLuint buffer, int tensor) {
    delegate_.reset(TfLiteGpuDelegateCreate(nullptr));
    return TfLiteGpuDelegateBindBufferToTensor(delegate_.get(), buffer, tensor);
  };
  const auto run = [&](BuiltinOp code) {
    const Runner runner = Adder(code);
    if (runner == nullptr || TfLiteInterpreterAllocateTensors(runner.get()) != kTfLiteOk) {
      return kTfLiteError;
    }
    return TfLiteInterpreterInvoke(runner.get());
  };
  EXPECT_TRUE(FailedWith(bind(77, 0), "buffer 77"));
  bind(app_.Buffer(input_), 1);
  EXPECT_TRUE(FailedWith(run(BuiltinOp::kRelu), "tensor 1 is not an input or output"));
  bind(app_.Buffer({1, 2}), 0);
  EXPECT_TRUE(FailedWith(run(BuiltinOp::kRelu), "bytes"));
  bind(app_.Buffer(input_), 0);
  EXPECT_TRUE(FailedWith(run(BuiltinOp::kLogSoftmax), "an op on the CPU uses it"));
  app_.Leave();
  EXPECT_TRUE(FailedWith(bind(1, 0), "no EGL context is current"));
}

TEST_F(GpuDelegate, LeavesTheModelToTheCpuIfOnlyOpenClIsAllowed) {
  TfLiteGpuDelegateOptionsV2 options = TfLiteGpuDelegateOptionsV2Default();
  options.experimental_flags |= TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY;
  delegate_.reset(TfLiteGpuDelegateV2Create(&options));
  const Runner runner = Adder();
  EXPECT_EQ(Infer(runner, input_), sums_);
  EXPECT_EQ(LissomInterpreterGetGpuNodeCount(runner.get()), 0);
  EXPECT_STREQ(LissomInterpreterGetGpuFallback(runner.get()),
               "the options allow only OpenCL, and Lissom uses OpenGL ES");
}

}  // namespace
}  // namespace lissom::testing
