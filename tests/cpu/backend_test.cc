// What the backend takes and fuses, and how it uses threads.

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "cpu/random_graph.h"
#include "lissom/backends/cpu_backend.h"
#include "lissom/host/host_interpreter.h"
#include "support/paths.h"
#include "support/status_checks.h"

namespace lissom::testing {
namespace {

using Names = std::vector<std::string>;

Names StepsOf(RandomGraph& g, int32_t output) {
  struct Recorder final : StepObserver {
    void BeginStep() override {}
    void EndStep(std::string_view name, int /*node*/) override { names.emplace_back(name); }
    Names names;
  } recorder;
  g.graph.outputs = {output};
  auto interpreter = HostInterpreter::Create(*ModelFile::Copy(BuildModel({g.graph})));
  EXPECT_OK(interpreter);
  (*interpreter)->set_observer(&recorder);
  EXPECT_OK((*interpreter)->Invoke());
  return recorder.names;
}

TEST(CpuBackend, RunsAResidualBlockAsOneStep) {
  RandomGraph g(1, DataType::kFloat32);
  const int32_t image = g.Input({1, 8, 8, 16});
  const int32_t padded = g.Pad(image, {0, 0, 0, 1, 0, 1, 0, 0});
  const int32_t filtered =
      g.Conv(padded, {.taps = {3, 3}, .stride = {2, 2}, .padding = schema::Padding::VALID});
  const int32_t main = g.Conv(filtered, {.outputs = 32});
  const int32_t pooled = g.Pool(image, BuiltinOp::kMaxPool2d, {.taps = {2, 2}, .stride = {2, 2}});
  const int32_t sum =
      g.Node(BuiltinOp::kAdd, {g.Pad(pooled, {0, 0, 0, 0, 0, 0, 0, 16}), main}, g.shape(main));
  EXPECT_EQ(StepsOf(g, g.Node(BuiltinOp::kPrelu, {sum, g.Constant({32})}, {})),
            Names{"PAD+DEPTHWISE_CONV_2D > MAX_POOL_2D > CONV_2D+ADD+PRELU"});
}

TEST(CpuBackend, ChainsQuantisedLayers) {
  RandomGraph g(1, DataType::kInt8);
  const int32_t expanded = g.Conv(g.Input({1, 40, 40, 8}), {.outputs = 48});
  EXPECT_EQ(StepsOf(g, g.Conv(g.Conv(expanded, {.taps = {3, 3}}), {.outputs = 8})),
            Names{"CONV_2D > DEPTHWISE_CONV_2D > CONV_2D"});
}

TEST(CpuBackend, LeavesOtherOpsToTheirPortableForm) {
  RandomGraph g(1, DataType::kFloat32);
  const int32_t first = g.Conv(g.Input({1, 4, 4, 8}), {.outputs = 8});
  const int32_t floored = g.Node(BuiltinOp::kFloor, {first}, g.shape(first));
  const int32_t second = g.Conv(floored, {.outputs = 8});
  EXPECT_EQ(StepsOf(g, g.Node(BuiltinOp::kRelu, {second}, {})),
            (Names{"CONV_2D", "FLOOR", "CONV_2D+RELU"}));
}

TEST(CpuBackend, DeclinesAnImageTooTallToSchedule) {
  RandomGraph g(1, DataType::kInt8);
  const int32_t image = g.Input({1, 2'000'000'000, 1, 1});
  g.graph.outputs = {g.Pool(image, BuiltinOp::kMaxPool2d, {})};
  auto interpreter = HostInterpreter::CreateUnprepared(*ModelFile::Copy(BuildModel({g.graph})),
                                                       {.memory_limit_bytes = 1 << 20});
  ASSERT_OK(interpreter);
  EXPECT_ERROR((*interpreter)->Prepare(), "out of memory");
  EXPECT_FALSE(CpuBackend().Supports((*interpreter)->main_graph(), 0));
}

#if defined(__linux__)
TEST(CpuBackend, StartsNoMoreThreadsThanAllowed) {
  const auto count_threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = count_threads();
  auto interpreter = HostInterpreter::Open(ModelPath("face_landmark.tflite"), {.threads = 3});
  ASSERT_OK(interpreter);
  ASSERT_OK((*interpreter)->Invoke());
  EXPECT_EQ(count_threads(), before + 2);
}
#endif

}  // namespace
}  // namespace lissom::testing
