// The application's side of the tests: its own EGL context and objects, made without Lissom.
#pragma once

#include <EGL/egl.h>
#include <GLES3/gl31.h>

#include <cstdint>
#include <vector>

#include "lissom/vision/image.h"
#include "support/status_checks.h"

namespace lissom::testing {

using Floats = std::vector<float>;

// Tightly packed RGBA, top row first.
struct Picture {
  static Picture Noise(int width, int height, uint32_t seed = 1);
  // 512x600, with one face. Needs the corpus.
  static Picture Portrait();

  vision::ImageView view() const;
  vision::MutableImage mutable_view();

  int width = 0;
  int height = 0;
  std::vector<uint8_t> bytes = std::vector<uint8_t>(size_t{4} * width * height);
};

// A context that is current while this lives, and fails the test if it is left with a GL error.
class App {
 public:
  explicit App(EGLContext share_with = EGL_NO_CONTEXT);
  App(const App&) = delete;
  ~App();

  EGLContext context() const { return context_; }
  void MakeCurrent() const;
  void Leave() const;

  // Keeps GL's default filter, with which the texture alone is incomplete.
  vision::ImageView Texture(const Picture& picture) const;
  // Through an EGLImage, as Android's SurfaceTexture does it.
  vision::ImageView ExternalTexture(const Picture& picture) const;
  GLuint Buffer(const Floats& values) const;
  Floats Read(GLuint buffer) const;

  // Gives each piece of state that Lissom touches a value that is not the default.
  void SetUnusualState() const;
  std::vector<int64_t> State() const;

 private:
  EGLDisplay display_;
  EGLContext context_;
};

// Watches the calls that reach the driver from this program's copy of Lissom, whatever Lissom's own
// counters say. One at a time.
class GlSpy {
 public:
  struct Totals {
    int64_t dispatches = 0;
    int64_t bytes_to_gpu = 0;
    int64_t bytes_to_cpu = 0;
    int64_t read_backs = 0;
    int64_t objects = 0;  // Made, less deleted.
  };

  GlSpy();
  GlSpy(const GlSpy&) = delete;
  ~GlSpy();

  // Since the last call.
  Totals Take();
};

// Open files and threads.
int ProcessResources();
float MaxDifference(const Floats& a, const Floats& b);
int MaxDifference(const Picture& a, const Picture& b);

}  // namespace lissom::testing
