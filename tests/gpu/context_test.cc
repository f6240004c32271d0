// Lissom beside an application that has its own EGL context, made with Khronos's API.

#include <EGL/egl.h>
#include <GLES3/gl31.h>

#include <filesystem>
#include <thread>

#include "gpu/rig.h"

namespace lissom::testing {
namespace {

using gles::Context;

class GpuApp : public Gpu {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(Gpu::SetUp());
    display = context->egl_display();
    const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE,
                             EGL_PBUFFER_BIT, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, 4, EGL_HEIGHT, 4, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint count = 0;
    ASSERT_TRUE(eglChooseConfig(display, wanted, &config, 1, &count));
    own = eglCreateContext(display, config, EGL_NO_CONTEXT, version);
    surface = eglCreatePbufferSurface(display, config, size);
    ASSERT_TRUE(eglMakeCurrent(display, surface, surface, own));
  }

  void TearDown() override {
    if (own != nullptr) {
      EXPECT_EQ(glGetError(), GLenum{GL_NO_ERROR});
      EXPECT_EQ(eglGetCurrentContext(), own);
      EXPECT_EQ(eglGetCurrentSurface(EGL_DRAW), surface);
      context.reset();
      eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
      eglDestroySurface(display, surface);
      eglDestroyContext(display, own);
    }
    Gpu::TearDown();
  }

  void Use(const Result<std::shared_ptr<Context>>& made) {
    ASSERT_OK(made);
    context = *made;
    context->SetCacheDirectory(folder + "/cache");
  }

  std::unique_ptr<HostInterpreter> Open() const {
    auto interpreter = HostInterpreter::Create(model, OnGpu());
    EXPECT_OK(interpreter);
    return interpreter.ok() ? *std::move(interpreter) : nullptr;
  }

  void ExpectRuns(HostInterpreter& interpreter) const {
    FillInputs(interpreter);
    ASSERT_OK(interpreter.Invoke());
    ExpectClose(OutputsOf(interpreter), expected);
  }

  void ExpectBoundBuffersWork();

  const ModelFile model = SmallModel();
  const Outputs expected = RunOnCpu(model);
  EGLDisplay display = nullptr;
  EGLContext own = nullptr;
  EGLSurface surface = nullptr;
};

DeviceBuffer MakeBuffer(size_t bytes, const void* data = nullptr) {
  GLuint name = 0;
  glGenBuffers(1, &name);
  glBindBuffer(GL_ARRAY_BUFFER, name);
  glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(bytes), data, GL_DYNAMIC_DRAW);
  return {DeviceKind::kGlBuffer, name};
}

std::vector<float> ReadBuffer(DeviceBuffer buffer, size_t count) {
  glBindBuffer(GL_ARRAY_BUFFER, buffer.handle);
  const auto* values = static_cast<const float*>(glMapBufferRange(
      GL_ARRAY_BUFFER, 0, static_cast<GLsizeiptr>(count * sizeof(float)), GL_MAP_READ_BIT));
  std::vector<float> copy(values, values + count);
  glUnmapBuffer(GL_ARRAY_BUFFER);
  return copy;
}

std::vector<GLint64> State() {
  std::vector<GLint64> state;
  for (const GLenum name : {GL_CURRENT_PROGRAM, GL_SHADER_STORAGE_BUFFER_BINDING,
                            GL_ARRAY_BUFFER_BINDING, GL_ACTIVE_TEXTURE, GL_TEXTURE_BINDING_2D,
                            GL_SAMPLER_BINDING, GL_PIXEL_UNPACK_BUFFER_BINDING,
                            GL_UNPACK_ROW_LENGTH, GL_PACK_ALIGNMENT, GL_READ_FRAMEBUFFER_BINDING}) {
    glGetInteger64v(name, &state.emplace_back());
  }
  for (GLuint slot = 0; slot < 4; ++slot) {
    for (const GLenum name : {GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START,
                              GL_SHADER_STORAGE_BUFFER_SIZE}) {
      glGetInteger64i_v(name, slot, &state.emplace_back());
    }
  }
  return state;
}

// Drivers give out small names, or count upwards.
int LiveObjects() {
  int count = 0;
  for (GLuint name = 1; name < 20'000; ++name) {
    count += glIsBuffer(name) + glIsProgram(name) + glIsShader(name) + glIsTexture(name);
  }
  return count;
}

ptrdiff_t Entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

TEST_F(GpuApp, RestoresTheCallersState) {
  const char* const source = "#version 310 es\nlayout(local_size_x = 1) in; void main() {}";
  glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source));
  const GLuint buffer = MakeBuffer(1024).handle;
  glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 3, buffer, 256, 100);
  glBindBuffer(GL_SHADER_STORAGE_BUFFER, MakeBuffer(16).handle);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 7);
  glPixelStorei(GL_PACK_ALIGNMENT, 2);
  GLuint names[3] = {};
  glGenTextures(1, &names[0]);
  glGenSamplers(1, &names[1]);
  glGenFramebuffers(1, &names[2]);
  glActiveTexture(GL_TEXTURE1);
  glBindTexture(GL_TEXTURE_2D, names[0]);
  glBindSampler(1, names[1]);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, names[2]);
  const std::vector<GLint64> before = State();
  glEnable(0);  // An error that the application has not read yet.

  Use(Context::FromCurrent());
  auto interpreter = Open();
  EXPECT_EQ(State(), before);
  ExpectRuns(*interpreter);
  EXPECT_EQ(State(), before);
  interpreter.reset();
  {
    const auto scope = gles::Scope::Enter(*context);
    const gles::TextureStateGuard guard(*scope);
    EXPECT_NE(State(), before);
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, 0);
  }
  EXPECT_EQ(State(), before);
  EXPECT_EQ(glGetError(), GLenum{GL_INVALID_ENUM});
}

void GpuApp::ExpectBoundBuffersWork() {
  const auto interpreter = Open();
  Subgraph& graph = interpreter->main_graph();
  FillInputs(*interpreter);
  const DeviceBuffer input = MakeBuffer(graph.input(0).bytes, graph.input(0).data);
  const DeviceBuffer outputs[] = {MakeBuffer(graph.output(0).bytes),
                                  MakeBuffer(graph.output(1).bytes)};
  ASSERT_TRUE(interpreter->gpu()->CanBind(graph, graph.inputs()[0]));
  ASSERT_OK(graph.BindDeviceBuffer(graph.inputs()[0], input));
  ASSERT_OK(graph.BindDeviceBuffer(graph.outputs()[0], outputs[0]));
  ASSERT_OK(graph.BindDeviceBuffer(graph.outputs()[1], outputs[1]));
  context->SetCacheDirectory("");
  const uint64_t compiled = context->counters().programs_compiled;
  ASSERT_OK(graph.Prepare());
  const gles::Counters before = context->counters();
  EXPECT_EQ(before.programs_compiled, compiled);
  ASSERT_OK(graph.Invoke());
  ExpectClose(
      {ReadBuffer(outputs[0], expected[0].size()), ReadBuffer(outputs[1], expected[1].size())},
      expected);
  EXPECT_EQ(context->counters().uploads, before.uploads);
  EXPECT_EQ(context->counters().downloads, before.downloads);

  // Another buffer needs no Prepare.
  const DeviceBuffer next = MakeBuffer(graph.output(0).bytes);
  ASSERT_OK(graph.BindDeviceBuffer(graph.outputs()[0], next));
  ASSERT_OK(graph.Invoke());
  ExpectClose({ReadBuffer(next, expected[0].size())}, {expected[0]});
}

TEST_F(GpuApp, BindsBuffersInTheCallersContext) {
  Use(Context::FromCurrent());
  ExpectBoundBuffersWork();
}

TEST_F(GpuApp, BindsBuffersInASharedContext) {
  Use(Context::CreateShared());
  EXPECT_NE(context->egl_context(), own);
  ExpectBoundBuffersWork();
}

TEST_F(GpuApp, RefusesWrongBuffers) {
  Use(Context::CreateShared());
  const auto interpreter = Open();
  Subgraph& graph = interpreter->main_graph();
  const auto run_with = [&](DeviceBuffer buffer) {
    LISSOM_TRY(graph.BindDeviceBuffer(graph.inputs()[0], buffer));
    LISSOM_TRY(graph.Prepare());
    return graph.Invoke();
  };
  EXPECT_ERROR(run_with(MakeBuffer(356)), "needs 360 bytes");
  EXPECT_ERROR(run_with({DeviceKind::kGlBuffer, 4321}), "4321 is not a buffer of this GL context");
  EXPECT_ERROR(run_with({DeviceKind::kGlTexture2D, 1}), "other than a GL buffer");
  const DeviceBuffer both = MakeBuffer(1000);
  ASSERT_OK(graph.BindDeviceBuffer(graph.outputs()[0], both));
  EXPECT_ERROR(run_with(both), "both bound to GL buffer");
  EXPECT_OK(run_with(MakeBuffer(360)));
}

TEST_F(GpuApp, CannotBindWhatTheCpuReads) {
  RandomGraph g(0, DataType::kFloat32);
  const int32_t input = g.Input({4});
  const Tensors outputs = {g.Node(BuiltinOp::kSin, {input}, {}),
                           g.Node(BuiltinOp::kNeg, {input}, {})};
  const auto interpreter = HostInterpreter::Create(FileOf(g.graph, outputs), OnGpu());
  ASSERT_OK(interpreter);
  const auto can_bind = [&](int tensor) {
    return (*interpreter)->gpu()->CanBind((*interpreter)->main_graph(), tensor);
  };
  EXPECT_FALSE(can_bind(input));
  EXPECT_FALSE(can_bind(outputs[0]));
  EXPECT_TRUE(can_bind(outputs[1]));
}

TEST_F(GpuApp, ThreadsTakeTurnsInASharedContext) {
  Use(Context::CreateShared());
  std::thread threads[3];
  for (std::thread& thread : threads) {
    thread = std::thread([&, made_elsewhere = Open()] {
      for (int run = 0; run < 10; ++run) ExpectRuns(run % 5 == 4 ? *Open() : *made_elsewhere);
      EXPECT_EQ(eglGetCurrentContext(), EGL_NO_CONTEXT);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(context->counters().downloads, 30U);
  EXPECT_EQ(LiveObjects(), 0);
}

TEST_F(GpuApp, TheCallersContextStaysOnItsThread) {
  Use(Context::FromCurrent());
  auto interpreter = Open();
  std::thread([&] {
    EXPECT_ERROR(Context::FromCurrent(), "no EGL context is current");
    EXPECT_ERROR(interpreter->Invoke(), "current on another thread");
    interpreter.reset();
  }).join();
  // Its objects go when the context is next used.
  EXPECT_NE(LiveObjects(), 0);
  context.reset();
  EXPECT_EQ(LiveObjects(), 0);
}

// Every cycle makes its own context, in the application's share group or in none.
TEST_F(GpuApp, FiveHundredCyclesLeakNothing) {
  RandomGraph g(0, DataType::kFloat32);
  const int32_t negated = g.Node(BuiltinOp::kNeg, {g.Input({4})}, {});
  const ModelFile tiny = FileOf(g.graph, {negated});
  const auto cycle = [&](int index) {
    Use(index % 10 == 0  ? Context::CreateHeadless()
        : index % 2 == 0 ? Context::CreateShared()
                         : Context::FromCurrent());
    const auto interpreter = HostInterpreter::Create(tiny, OnGpu());
    ASSERT_OK(interpreter);
    (*interpreter)->input(0).as<float>()[3] = static_cast<float>(index);
    ASSERT_OK((*interpreter)->Invoke());
    ASSERT_EQ((*interpreter)->output(0).as<float>()[3], static_cast<float>(-index));
    if (index == 1) {
      EXPECT_NE(LiveObjects(), 0);
    }
  };
  for (int index = 0; index < 3; ++index) cycle(index);
  const ptrdiff_t descriptors = Entries("/proc/self/fd");
  const ptrdiff_t threads = Entries("/proc/self/task");
  for (int index = 3; index < 503 && !HasFailure(); ++index) cycle(index);
  EXPECT_EQ(LiveObjects(), 0);
  EXPECT_EQ(Entries("/proc/self/fd"), descriptors);
  EXPECT_EQ(Entries("/proc/self/task"), threads);

  void* const last = context->egl_context();
  context.reset();
  EGLint config = 0;
  EXPECT_FALSE(eglQueryContext(display, last, EGL_CONFIG_ID, &config));
}

TEST_F(GpuApp, WaitsForFencesOfTheShareGroup) {
  Use(Context::CreateShared());
  const GLsync written = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  glFlush();
  gles::Fence read;
  {
    const auto scope = gles::Scope::Enter(*context);
    EXPECT_OK(scope->WaitFor(written));
    read = gles::Fence::Insert(*scope);
  }
  auto* const sync = static_cast<GLsync>(read.sync());
  EXPECT_NE(glClientWaitSync(sync, 0, GL_TIMEOUT_IGNORED), GLenum{GL_WAIT_FAILED});
  read = {};
  EXPECT_FALSE(glIsSync(sync));
  glDeleteSync(written);
  EXPECT_ERROR(gles::Scope::Enter(*context)->WaitFor(written), "not a GLsync");
}

}  // namespace
}  // namespace lissom::testing
