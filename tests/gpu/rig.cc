#include "gpu/rig.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace lissom::testing {
namespace {

bool Succeeds(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

ModelFile FileOf(GraphSpec graph, Tensors outputs) {
  graph.outputs = std::move(outputs);
  return *ModelFile::Copy(BuildModel({graph}));
}

ModelFile SmallModel() {
  RandomGraph g(1, DataType::kFloat32);
  const int32_t first = g.Conv(g.Input({1, 5, 6, 3}), {.outputs = 8, .taps = {2, 2}});
  const int32_t second = g.Conv(first, {.outputs = 3});
  const int32_t third = g.Node(BuiltinOp::kTanh, {first}, {});
  return FileOf(g.graph, {second, third});
}

void FillInputs(Interpreter& interpreter, Range range) {
  std::minstd_rand random(1);
  for (int index = 0; index < interpreter.input_count(); ++index) {
    for (float& value : interpreter.input(index).values<float>()) {
      value =
          static_cast<float>(random() % 4001) / (4000 / (range.most - range.least)) + range.least;
    }
  }
}

Outputs OutputsOf(Interpreter& interpreter) {
  Outputs outputs;
  for (int index = 0; index < interpreter.output_count(); ++index) {
    const std::span<const float> values = interpreter.output(index).values<float>();
    outputs.emplace_back(values.begin(), values.end());
  }
  return outputs;
}

Outputs RunOnCpu(const ModelFile& file, bool portable, Range range) {
  const auto interpreter = HostInterpreter::Create(file, {.use_cpu_backend = !portable});
  EXPECT_OK(interpreter);
  if (!interpreter.ok()) return {};
  FillInputs(**interpreter, range);
  EXPECT_OK((*interpreter)->Invoke());
  return OutputsOf(**interpreter);
}

void ExpectClose(const Outputs& actual, const Outputs& expected, float tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t index = 0; index < expected.size(); ++index) {
    ASSERT_EQ(actual[index].size(), expected[index].size());
    float largest = 1;
    for (const float value : expected[index]) {
      if (std::isfinite(value)) largest = std::max(largest, std::fabs(value));
    }
    for (size_t at = 0; at < expected[index].size(); ++at) {
      // GLSL ES leaves division by zero and roots of negative numbers undefined.
      if (!std::isfinite(expected[index][at])) continue;
      if (std::fabs(actual[index][at] - expected[index][at]) <= tolerance * largest) continue;
      FAIL() << "element " << at << " of output " << index << " is " << actual[index][at]
             << ", not " << expected[index][at] << "; the largest is " << largest;
    }
  }
}

std::string ReadFile(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

void WriteFile(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

void Gpu::SetUp() {
  const auto headless = gles::Context::CreateHeadless();
  ASSERT_OK(headless) << "; scripts/packages/gpu.txt lists a software driver";
  context = *headless;
  folder = ::testing::TempDir() + "lissom-gpu-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  context->SetCacheDirectory(folder + "/cache");
}

void Gpu::TearDown() {
  if (folder.empty()) return;
  std::vector<std::string> command = {"glslangValidator"};
  for (const std::string& path : CacheFiles()) {
    const std::string entry = ReadFile(path);
    const size_t first = entry.find("#version");
    if (first == std::string::npos) continue;
    WriteFile(command.emplace_back(path + ".comp"), &entry[first]);
  }
  if (command.size() > 1) {
    EXPECT_TRUE(Succeeds(command, folder + "/log"))
        << "glslangValidator: " << ReadFile(folder + "/log");
  }
  if (!HasFailure()) std::filesystem::remove_all(folder);
}

std::vector<std::string> Gpu::CacheFiles() const {
  std::vector<std::string> paths;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder + "/cache", missing)) {
    if (entry.is_regular_file()) paths.push_back(entry.path());
  }
  return paths;
}

GpuPlan Gpu::ExpectAgrees(const ModelFile& file, const Outputs& expected, Precision precision,
                          float tolerance, int cpu_nodes, Range range) const {
  const auto created = HostInterpreter::Create(file, OnGpu(precision));
  EXPECT_OK(created);
  if (!created.ok()) return {};
  HostInterpreter& interpreter = **created;
  EXPECT_OK(interpreter.gpu()->compile_status());
  const Subgraph& graph = interpreter.main_graph();
  const GpuPlan plan = interpreter.gpu()->plan(graph);
  const auto runs = [&](int node) { return graph.node(node).timing != NodeTiming::kFolded; };
  EXPECT_EQ(std::ranges::count_if(graph.execution_order(), runs) - plan.nodes, cpu_nodes);

  FillInputs(interpreter, range);
  EXPECT_OK(interpreter.Invoke());
  ExpectClose(OutputsOf(interpreter), expected, tolerance);
  EXPECT_EQ(gles::Scope::Enter(*context)->gl().GetError(), 0U);
  return plan;
}

GpuPlan Gpu::ExpectAgrees(const RandomGraph& g, Tensors outputs, int cpu_nodes) const {
  const ModelFile file = FileOf(g.graph, std::move(outputs));
  // A half has 11 bits, and a value is rounded to one several times in each layer.
  const float tolerance = g.precision == Precision::kFull ? 1e-5F : 5e-3F;
  return ExpectAgrees(file, RunOnCpu(file), g.precision, tolerance, cpu_nodes);
}

}  // namespace lissom::testing
