#include "app.h"

#include <EGL/eglext.h>
#include <GLES2/gl2ext.h>
#include <dirent.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <utility>

#include "lissom/backends/gles/context.h"
#include "lissom/vision/crop.h"
#include "support/paths.h"

namespace lissom::testing {
namespace {

// The software driver stands in for a GPU, on one thread, and the user's cache is left alone.
[[maybe_unused]] const int kEnvironment = setenv("LISSOM_GPU_ALLOW_SOFTWARE", "1", 1) +
                                          setenv("LISSOM_GPU_CACHE", "", 0) +
                                          setenv("LP_NUM_THREADS", "1", 0);

constexpr GLenum kPixelStore[] = {GL_PACK_ALIGNMENT,     GL_PACK_ROW_LENGTH,  GL_PACK_SKIP_PIXELS,
                                  GL_PACK_SKIP_ROWS,     GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH,
                                  GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SKIP_ROWS};
constexpr int kSlots = 6;  // Texture units and buffer slots.

GLuint Generate(void (*generate)(GLsizei, GLuint*)) {
  GLuint name = 0;
  generate(1, &name);
  return name;
}

gles::Api real_gl;
GlSpy::Totals totals;

// Every GL call of Lissom's goes through this table.
gles::Api& LissomGl() {
  static const gles::Api* const table = [] {
    const auto context = gles::Context::CreateHeadless();
    return &gles::Scope::Enter(**context)->gl();
  }();
  return *const_cast<gles::Api*>(table);
}

// Makes `Record` see the arguments of each call of a function.
template <auto kFunction, auto Record>
void Watch() {
  LissomGl().*kFunction = [](auto... arguments) {
    Record(arguments...);
    return (real_gl.*kFunction)(arguments...);
  };
}

template <auto kMake, auto kDelete>
void CountObjects() {
  Watch<kMake, [](auto...) { ++totals.objects; }>();
  Watch<kDelete, [](auto...) { --totals.objects; }>();
}

}  // namespace

Picture Picture::Noise(int width, int height, uint32_t seed) {
  Picture picture{width, height};
  std::minstd_rand random(seed);
  for (size_t i = 0; i < picture.bytes.size(); ++i) picture.bytes[i] = i % 4 == 3 ? 255 : random();
  return picture;
}

// The bitmap's file ends with its BGR rows, bottom row first.
Picture Picture::Portrait() {
  Picture picture{512, 600};
  std::vector<uint8_t> rows(size_t{3} * picture.width * picture.height);
  std::FILE* file = std::fopen(CorpusPath("faces/grace_hopper.bmp").c_str(), "rb");
  std::fseek(file, -std::ssize(rows), SEEK_END);
  EXPECT_EQ(std::fread(rows.data(), rows.size(), 1, file), 1U);
  std::fclose(file);
  const auto stored = vision::ImageView::Contiguous(vision::PixelFormat::kBgr, rows.data(),
                                                    picture.width, picture.height);
  EXPECT_OK(CropToImage(stored, {}, {.flip_vertically = true}, picture.mutable_view()));
  return picture;
}

vision::ImageView Picture::view() const {
  return vision::ImageView::Contiguous(vision::PixelFormat::kRgba, bytes.data(), width, height);
}

vision::MutableImage Picture::mutable_view() {
  return {vision::PixelFormat::kRgba, width, height, bytes.data()};
}

App::App(EGLContext share_with)
    : display_(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr)) {
  eglInitialize(display_, nullptr, nullptr);
  const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
  context_ = eglCreateContext(display_, EGL_NO_CONFIG_KHR, share_with, version);
  EXPECT_NE(context_, EGL_NO_CONTEXT) << "these tests need OpenGL ES 3.1; Mesa's llvmpipe will do";
  MakeCurrent();
}

App::~App() {
  MakeCurrent();
  EXPECT_EQ(glGetError(), GLenum{GL_NO_ERROR});
  Leave();
  eglDestroyContext(display_, context_);
}

void App::MakeCurrent() const { eglMakeCurrent(display_, nullptr, nullptr, context_); }
void App::Leave() const { eglMakeCurrent(display_, nullptr, nullptr, nullptr); }

vision::ImageView App::Texture(const Picture& picture) const {
  const GLuint id = Generate(glGenTextures);
  glBindTexture(GL_TEXTURE_2D, id);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, picture.width, picture.height, 0, GL_RGBA,
               GL_UNSIGNED_BYTE, picture.bytes.data());
  return vision::ImageView::Texture(DeviceKind::kGlTexture2D, id, picture.width, picture.height);
}

vision::ImageView App::ExternalTexture(const Picture& picture) const {
  const uintptr_t source = Texture(picture).device.handle;
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  EGLImage image = eglCreateImage(display_, context_, EGL_GL_TEXTURE_2D,
                                  std::bit_cast<EGLClientBuffer>(source), nullptr);
  EXPECT_NE(image, EGL_NO_IMAGE);
  const GLuint id = Generate(glGenTextures);
  glBindTexture(GL_TEXTURE_EXTERNAL_OES, id);
  reinterpret_cast<PFNGLEGLIMAGETARGETTEXTURE2DOESPROC>(
      eglGetProcAddress("glEGLImageTargetTexture2DOES"))(GL_TEXTURE_EXTERNAL_OES, image);
  eglDestroyImage(display_, image);
  return vision::ImageView::Texture(DeviceKind::kGlTextureExternal, id, picture.width,
                                    picture.height);
}

GLuint App::Buffer(const Floats& values) const {
  const GLuint buffer = Generate(glGenBuffers);
  glBindBuffer(GL_COPY_READ_BUFFER, buffer);
  glBufferData(GL_COPY_READ_BUFFER, std::ssize(values) * 4, values.data(), GL_DYNAMIC_COPY);
  return buffer;
}

Floats App::Read(GLuint buffer) const {
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  glBindBuffer(GL_COPY_READ_BUFFER, buffer);
  GLint bytes = 0;
  glGetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &bytes);
  Floats values(bytes / 4);
  std::memcpy(values.data(), glMapBufferRange(GL_COPY_READ_BUFFER, 0, bytes, GL_MAP_READ_BIT),
              bytes);
  glUnmapBuffer(GL_COPY_READ_BUFFER);
  return values;
}

void App::SetUnusualState() const {
  for (int slot = 0; slot < kSlots; ++slot) {
    glActiveTexture(GL_TEXTURE0 + slot);
    ExternalTexture(Picture{2, 2});
    glBindSampler(slot, Generate(glGenSamplers));
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, slot, Buffer(Floats(256)), 256, 128);
  }
  for (const GLenum target :
       {GL_SHADER_STORAGE_BUFFER, GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER}) {
    glBindBuffer(target, Buffer({1}));
  }
  for (const GLenum parameter : kPixelStore) glPixelStorei(parameter, 8);
  glBindFramebuffer(GL_FRAMEBUFFER, Generate(glGenFramebuffers));
  const char* source = "#version 310 es\nlayout(local_size_x = 1) in; void main() {}";
  glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source));
  ASSERT_EQ(glGetError(), GLenum{GL_NO_ERROR});
}

std::vector<int64_t> App::State() const {
  std::vector<int64_t> state = {std::bit_cast<intptr_t>(eglGetCurrentContext())};
  const auto add = [&](GLenum name) { glGetInteger64v(name, &state.emplace_back()); };
  for (const GLenum name : kPixelStore) add(name);
  for (const GLenum name :
       {GL_CURRENT_PROGRAM, GL_SHADER_STORAGE_BUFFER_BINDING, GL_PIXEL_PACK_BUFFER_BINDING,
        GL_PIXEL_UNPACK_BUFFER_BINDING, GL_COPY_READ_BUFFER_BINDING, GL_COPY_WRITE_BUFFER_BINDING,
        GL_READ_FRAMEBUFFER_BINDING, GL_DRAW_FRAMEBUFFER_BINDING, GL_ACTIVE_TEXTURE}) {
    add(name);
  }
  const auto active_unit = static_cast<GLenum>(state.back());
  for (int slot = 0; slot < kSlots; ++slot) {
    glActiveTexture(GL_TEXTURE0 + slot);
    add(GL_TEXTURE_BINDING_2D);
    add(GL_TEXTURE_BINDING_EXTERNAL_OES);
    add(GL_SAMPLER_BINDING);
    for (const GLenum name : {GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START,
                              GL_SHADER_STORAGE_BUFFER_SIZE}) {
      glGetInteger64i_v(name, slot, &state.emplace_back());
    }
  }
  glActiveTexture(active_unit);
  return state;
}

GlSpy::GlSpy() {
  using gles::Api;
  real_gl = LissomGl();
  totals = {};
  Watch<&Api::DispatchCompute, [](auto...) { ++totals.dispatches; }>();
  Watch<&Api::BufferData, [](auto, intptr_t bytes, const void* data, auto) {
    if (data != nullptr) totals.bytes_to_gpu += bytes;
  }>();
  Watch<&Api::BufferSubData,
        [](auto, auto, intptr_t bytes, auto) { totals.bytes_to_gpu += bytes; }>();
  // Null pixels are the start of a buffer on the GPU.
  Watch<&Api::TexSubImage2D, [](auto, auto, auto, auto, int64_t width, int64_t height,
                                GLenum format, auto, const void* pixels) {
    if (pixels != nullptr) totals.bytes_to_gpu += width * height * (format == GL_RGB ? 3 : 4);
  }>();
  Watch<&Api::MapBufferRange, [](auto, auto, intptr_t bytes, uint32_t access) {
    const bool reads = (access & GL_MAP_READ_BIT) != 0;
    (reads ? totals.bytes_to_cpu : totals.bytes_to_gpu) += bytes;
    totals.read_backs += reads;
  }>();
  Watch<&Api::ReadPixels, [](auto, auto, int64_t width, int64_t height, auto...) {
    totals.bytes_to_cpu += width * height * 4;
    ++totals.read_backs;
  }>();
  CountObjects<&Api::GenBuffers, &Api::DeleteBuffers>();
  CountObjects<&Api::GenTextures, &Api::DeleteTextures>();
  CountObjects<&Api::GenSamplers, &Api::DeleteSamplers>();
  CountObjects<&Api::GenFramebuffers, &Api::DeleteFramebuffers>();
  CountObjects<&Api::CreateShader, &Api::DeleteShader>();
  CountObjects<&Api::CreateProgram, &Api::DeleteProgram>();
  CountObjects<&Api::FenceSync, &Api::DeleteSync>();
}

GlSpy::~GlSpy() { LissomGl() = real_gl; }

GlSpy::Totals GlSpy::Take() { return std::exchange(totals, {}); }

int ProcessResources() {
  int count = 0;
  for (const char* path : {"/proc/self/fd", "/proc/self/task"}) {
    DIR* folder = opendir(path);
    while (readdir(folder) != nullptr) ++count;
    closedir(folder);
  }
  return count;
}

float MaxDifference(const Floats& a, const Floats& b) {
  float most = a.size() == b.size() && !a.empty() ? 0 : INFINITY;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    most = std::isnan(a[i] - b[i]) ? INFINITY : std::max(most, std::abs(a[i] - b[i]));
  }
  return most;
}

int MaxDifference(const Picture& a, const Picture& b) {
  if (a.width != b.width || a.height != b.height) return 256;
  return static_cast<int>(MaxDifference(Floats(a.bytes.begin(), a.bytes.end()),
                                        Floats(b.bytes.begin(), b.bytes.end())));
}

}  // namespace lissom::testing
