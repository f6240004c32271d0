// Whole models against the CPU backend, which the corpus tests compare with LiteRT.

#include <cstdlib>

#include "backends/gles/plan.h"
#include "gpu/rig.h"
#include "support/paths.h"

namespace lissom::testing {
namespace {

constexpr const char* kAttention = "face_landmark_with_attention.tflite";

constexpr Range kPixels = {0, 1};

std::vector<std::string> ModelPaths() {
  std::vector<std::string> paths;
  for (const char* name :
       {"face_detection_full_range_sparse", "face_detection_short_range", "face_landmark",
        "face_landmark_with_attention", "hand_landmark_full", "hand_landmark_lite", "hand_recrop",
        "iris_landmark", "palm_detection_full", "palm_detection_lite", "pose_detection",
        "pose_landmark_full", "selfie_segmentation", "selfie_segmentation_landscape"}) {
    paths.push_back(ModelPath(name + std::string(".tflite")));
  }
  if (HasCorpus()) {
    paths.push_back(CorpusPath("models/mp_hair_segmentation.tflite"));
    paths.push_back(CorpusPath("models/deeplabv3_257_float.tflite"));
  }
  return paths;
}

// Lowers partitions with no driver, and leaves running them to others.
struct Planner final : Backend {
  bool Supports(const Subgraph& graph, int node) override {
    const bool supported = gles::CanLower(graph, node);
    EXPECT_TRUE(supported) << "node " << node << " is " << graph.node(node).op->name();
    return supported;
  }
  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override {
    plans.push_back(gles::Lower(graph, partition, Precision::kFull));
    return Unsupported("only planning");
  }

  std::vector<Result<gles::Plan>> plans;
};

TEST(GpuPlans, EveryModelIsOnePartitionWithinTheGuaranteedLimits) {
  for (const std::string& path : ModelPaths()) {
    SCOPED_TRACE(path);
    Planner planner;
    ASSERT_OK(HostInterpreter::Open(path, {.backends = {&planner}}));
    ASSERT_EQ(planner.plans.size(), 1U);
    ASSERT_OK(planner.plans[0]);
    for (const gles::Dispatch& dispatch : planner.plans[0]->dispatches) {
      const std::string& text = dispatch.shader.text();
      const auto defined = [&](const std::string& name) {
        const size_t at = text.find("#define " + name + " ");
        return at == std::string::npos ? 1 : std::stoi(text.substr(at + name.size() + 9, 9));
      };
      EXPECT_LE(std::ranges::max(dispatch.groups), 65535U);
      EXPECT_LE(defined("LANES") * defined("ROWS") * defined("PARTS"), 128) << dispatch.name;
      if (text.find("#define DEPTHWISE_WEIGHTS") == std::string::npos) continue;
      const int staged = defined("ROWS") * defined("TILE_PIXELS") * defined("In_SLICES");
      EXPECT_LE((staged + 128) * 16, 16384) << dispatch.name;
    }
  }
}

TEST_F(Gpu, AttentionModelIsOneSequenceWithOneSmallReadBack) {
  const Result<ModelFile> file = ModelFile::Open(ModelPath(kAttention));
  ASSERT_OK(file);
  const GpuPlan plan = ExpectAgrees(*file, RunOnCpu(*file, false), Precision::kFull, 1e-4F);
  EXPECT_EQ(plan.partitions, 1);
  const gles::Counters counters = context->counters();
  EXPECT_EQ(counters.dispatches, static_cast<uint64_t>(plan.dispatches));
  EXPECT_LE(counters.dispatches, 100U);
  EXPECT_EQ(counters.downloads, 1U);
  EXPECT_LE(counters.downloaded_bytes, 8000U);  // Its outputs are 1,869 floats.
}

TEST_F(Gpu, ModelsAgreeWithTheCpu) {
  const bool all = std::getenv("LISSOM_TEST_ALL") != nullptr;
  for (const std::string& path : ModelPaths()) {
    if (!all && !path.ends_with("short_range.tflite") && !path.ends_with("recrop.tflite")) continue;
    if (path.ends_with("pose_landmark_full.tflite")) continue;  // See tests/python/gpu.
    SCOPED_TRACE(path);
    const Result<ModelFile> file = ModelFile::Open(path);
    ASSERT_OK(file);
    ExpectAgrees(*file, RunOnCpu(*file, false, kPixels), Precision::kFull, 1e-4F, 0, kPixels);
  }
}

}  // namespace
}  // namespace lissom::testing
