// Choosing the GPU, falling back from it, and the cache of programs.

#include <filesystem>

#include "backends/gles/gl/disk_cache.h"
#include "gpu/rig.h"

namespace lissom::testing {
namespace {

namespace fs = std::filesystem;

struct StepNames final : StepObserver {
  void BeginStep() override {}
  void EndStep(std::string_view name, int /*node*/) override { names.emplace_back(name); }
  std::vector<std::string> names;
};

std::vector<std::string> StepsOf(HostInterpreter& interpreter) {
  StepNames observer;
  interpreter.set_observer(&observer);
  EXPECT_OK(interpreter.Invoke());
  interpreter.set_observer(nullptr);
  return observer.names;
}

TEST_F(Gpu, PreferringTheGpuDeclinesASoftwareDriver) {
  if (!context->driver().is_software) GTEST_SKIP() << "the driver has a GPU";
  const auto plain = HostInterpreter::Create(SmallModel());
  const auto preferred = HostInterpreter::Create(SmallModel(), {.gpu = {GpuUse::kPreferred}});
  ASSERT_OK(preferred);
  EXPECT_EQ((*preferred)->gpu(), nullptr);
  EXPECT_ERROR((*preferred)->gpu_status(), "is a software driver");
  EXPECT_EQ(StepsOf(**preferred), StepsOf(**plain));
  EXPECT_OK(OpenGpu({.use = GpuUse::kPreferred, .allow_software = true}));
}

TEST_F(Gpu, PreferringTheGpuLeavesSmallPartsToTheCpu) {
  RandomGraph g(0, DataType::kFloat32);
  int32_t image = g.Input({1, 4, 4, 8});
  for (const int32_t channels : {8, 64, 8}) {
    image = g.Conv(g.Node(BuiltinOp::kSin, {image}, g.shape(image)), {.outputs = channels});
    image = g.Conv(image, {.outputs = 8});
  }
  const auto created = HostInterpreter::Create(
      FileOf(g.graph, {image}),
      {.gpu = {.use = GpuUse::kPreferred, .context = context, .allow_software = true}});
  ASSERT_OK(created);
  HostInterpreter& interpreter = **created;
  EXPECT_EQ(interpreter.gpu()->plan(interpreter.main_graph()).partitions, 1);
  FillInputs(interpreter);
  ASSERT_OK(interpreter.Invoke());
  ExpectClose(OutputsOf(interpreter), RunOnCpu(FileOf(g.graph, {image})));

  // Each part now has more than ten million multiply-adds.
  ASSERT_OK(interpreter.ResizeInput(0, {1, 300, 300, 8}));
  ASSERT_OK(interpreter.Prepare());
  EXPECT_EQ(interpreter.gpu()->plan(interpreter.main_graph()).partitions, 3);
}

TEST_F(Gpu, CanBeChosenAfterLoadingAndFollowsResizes) {
  const auto created = HostInterpreter::Create(SmallModel());
  HostInterpreter& interpreter = **created;
  ASSERT_OK(interpreter.ResizeInput(0, {2, 3, 7, 3}));
  const auto run = [&] {
    EXPECT_OK(interpreter.Prepare());
    FillInputs(interpreter);
    EXPECT_OK(interpreter.Invoke());
    return OutputsOf(interpreter);
  };
  const Outputs expected = run();
  ASSERT_OK(interpreter.SetGpu(OnGpu().gpu, Precision::kFull));
  ExpectClose(run(), expected);
  EXPECT_EQ(StepsOf(interpreter),
            (std::vector<std::string>{"GPU upload", "GPU CONV_2D", "GPU CONV_2D", "GPU TANH",
                                      "GPU download"}));
  ASSERT_OK(interpreter.ResizeInput(0, {1, 5, 6, 3}));
  ExpectClose(run(), RunOnCpu(SmallModel()));
  EXPECT_EQ(interpreter.gpu()->plan(interpreter.main_graph()).partitions, 1);

  ASSERT_OK(interpreter.SetGpu({}, Precision::kFull));
  const uint64_t dispatches = context->counters().dispatches;
  run();
  EXPECT_EQ(context->counters().dispatches, dispatches);
}

TEST_F(Gpu, AModelTooLargeForTheDriverRunsOnTheCpuBackend) {
  const size_t limit = context->driver().max_buffer_bytes;
  if (limit > size_t{1} << 28) GTEST_SKIP() << "the driver's limit takes too long to pass";
  // Each of two outputs fits in a buffer, and together they do not.
  RandomGraph g(0, DataType::kFloat32);
  const int32_t image = g.Input({1, static_cast<int32_t>(limit * 3 / 5 / 4096 / 4), 64, 1});
  Tensors outputs = {g.Conv(image, {.outputs = 64}), g.Conv(image, {.outputs = 64})};
  // Only a backend fuses these, so the steps show who runs them.
  for (int32_t& output : outputs) output = g.Node(BuiltinOp::kRelu, {output}, {});
  const ModelFile file = FileOf(g.graph, outputs);
  EXPECT_ERROR(HostInterpreter::Create(file, OnGpu()), "past the GPU's limit");

  const auto preferred = HostInterpreter::Create(
      file, {.gpu = {.use = GpuUse::kPreferred, .context = context, .allow_software = true}});
  ASSERT_OK(preferred);
  EXPECT_ERROR((*preferred)->gpu_status(), "past the GPU's limit");
  const std::vector<std::string> steps = StepsOf(**preferred);
  ASSERT_FALSE(steps.empty());
  EXPECT_TRUE(steps[0].starts_with("CONV_2D+RELU")) << steps[0];
}

TEST_F(Gpu, ARefusedShaderGivesTheDriversMessage) {
  const auto scope = gles::Scope::Enter(*context);
  EXPECT_ERROR(gles::Program::Build(*scope, gles::ShaderText().Append("void main() { lost(); }")),
               "lost");
  EXPECT_EQ(scope->gl().GetError(), 0U);
}

TEST_F(Gpu, RebuildsDamagedAndStalePrograms) {
  const ModelFile model = SmallModel();
  const Outputs expected = RunOnCpu(model);
  const auto programs_compiled = [&] {
    const uint64_t before = context->counters().programs_compiled;
    ExpectAgrees(model, expected, Precision::kFull, 1e-5F);
    return context->counters().programs_compiled - before;
  };
  EXPECT_EQ(programs_compiled(), 3U);
  const std::vector<std::string> files = CacheFiles();
  if (files.empty()) GTEST_SKIP() << "the driver gives no binaries";
  ASSERT_EQ(files.size(), 3U);
  EXPECT_EQ(programs_compiled(), 0U);
  EXPECT_EQ(context->counters().programs_from_disk, 3U);

  const std::string sound = ReadFile(files[0]);
  std::string flipped = sound;
  flipped[sound.size() - 40] ^= 1;
  for (const std::string& damaged :
       {std::string(), sound.substr(0, 17), sound.substr(0, sound.size() - 1), flipped,
        ReadFile(files[1])}) {
    WriteFile(files[0], damaged);
    EXPECT_EQ(programs_compiled(), 1U);
    EXPECT_EQ(programs_compiled(), 0U);
  }

  // The file is a digest of 16 characters, then the version, name and value, with nulls between.
  const size_t name_at = sound.find('\0') + 1;
  const std::string name = &sound[name_at];
  const std::string value = sound.substr(name_at + name.size() + 1);
  gles::DiskCache cache(folder + "/cache");
  cache.Store(name, "OpenGL ES 3.1 of last year", value);
  EXPECT_EQ(programs_compiled(), 1U);
  // What only the driver can tell is not its own: the format, and the bytes.
  cache.Store(name, context->driver().version, "????" + value.substr(4));
  EXPECT_EQ(programs_compiled(), 1U);
  cache.Store(name, context->driver().version, value.substr(0, 4) + std::string(500, 'x'));
  EXPECT_EQ(programs_compiled(), 1U);
  EXPECT_EQ(programs_compiled(), 0U);
  EXPECT_EQ(CacheFiles().size(), 3U);
}

TEST_F(Gpu, WorksWhereTheCacheCannotBeWritten) {
  WriteFile(folder + "/file", "kept");
  context->SetCacheDirectory(folder + "/file/cache");
  ExpectAgrees(SmallModel(), RunOnCpu(SmallModel()), Precision::kFull, 1e-5F);
  EXPECT_EQ(ReadFile(folder + "/file"), "kept");
}

TEST_F(Gpu, TheCacheIsPrivateAndBounded) {
  const std::string cache = folder + "/cache";
  gles::DiskCache(cache).Store("old entry", "1", "value");
  const std::string old_entry = CacheFiles().at(0);
  EXPECT_EQ(fs::status(cache).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(old_entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  gles::DiskCache(cache).Store("new entry", "1", "value");
  WriteFile(cache + "/notes.txt", "someone else's");
  for (const std::string& path : {old_entry, cache + "/notes.txt"}) {
    fs::resize_file(path, gles::DiskCache::kMaxBytes);
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  }

  gles::DiskCache(cache).Store("third entry", "1", "value");
  EXPECT_FALSE(fs::exists(old_entry));
  EXPECT_TRUE(fs::remove(cache + "/notes.txt"));
  EXPECT_EQ(gles::DiskCache(cache).Load("new entry", "1"), "value");
}

}  // namespace
}  // namespace lissom::testing
