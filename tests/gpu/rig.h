// Runs models on whichever OpenGL ES driver the machine has, and compares them with the CPU.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "cpu/random_graph.h"
#include "lissom/backends/gles/objects.h"
#include "lissom/host/host_interpreter.h"
#include "support/status_checks.h"

namespace lissom::testing {

using Outputs = std::vector<std::vector<float>>;

ModelFile FileOf(GraphSpec graph, Tensors outputs);
// A convolution block with one input and two outputs, which runs in three dispatches.
ModelFile SmallModel();

// Of seeded inputs, which are the same on every call.
struct Range {
  float least = -2;
  float most = 2;
};
void FillInputs(Interpreter& interpreter, Range range = {});
Outputs OutputsOf(Interpreter& interpreter);
Outputs RunOnCpu(const ModelFile& file, bool portable = true, Range range = {});
// `tolerance` is a share of each output's largest value.
void ExpectClose(const Outputs& actual, const Outputs& expected, float tolerance = 1e-5F);

// Gives each test a headless context and a folder, in which the context caches its programs.
class Gpu : public ::testing::Test {
 protected:
  void SetUp() override;
  // Has Khronos's reference compiler check the cached shaders, since Mesa accepts much that is not
  // GLSL ES 3.10.
  void TearDown() override;

  HostOptions OnGpu(Precision precision = Precision::kFull) const {
    return {.precision = precision, .gpu = {.use = GpuUse::kRequired, .context = context}};
  }
  std::vector<std::string> CacheFiles() const;

  // Also checks that the GPU took all but `cpu_nodes` nodes.
  GpuPlan ExpectAgrees(const ModelFile& file, const Outputs& expected, Precision precision,
                       float tolerance, int cpu_nodes = 0, Range range = {}) const;
  GpuPlan ExpectAgrees(const RandomGraph& g, Tensors outputs, int cpu_nodes = 0) const;

  // Every third graph is run at fast precision.
  template <typename Build>
  void ForGraphs(uint32_t count, Build build) {
    for (uint32_t seed = 0; seed < SeedCount(count) && !HasFailure(); ++seed) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed);
      RandomGraph g(seed, DataType::kFloat32);
      if (seed % 3 == 2) g.precision = Precision::kFast;
      ExpectAgrees(g, build(g));
    }
  }

  std::shared_ptr<gles::Context> context;
  std::string folder;
};

std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, const std::string& bytes);

}  // namespace lissom::testing
