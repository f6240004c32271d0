// Face landmarks on a GL texture. Raw RGBA frames on standard input play the camera:
//
//   ffmpeg -i clip.mp4 -s 640x480 -f rawvideo -pix_fmt rgba - | gl_camera 640 480
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "lissom/tasks/face_landmarker.h"

namespace {

// An app has its context already.
bool MakeContextCurrent() {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
  if (!eglInitialize(display, nullptr, nullptr)) return false;
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
  return context != EGL_NO_CONTEXT && eglMakeCurrent(display, nullptr, nullptr, context);
}

bool ReadFrameIntoTexture(int width, int height, std::vector<uint8_t>& pixels) {
  if (std::fread(pixels.data(), pixels.size(), 1, stdin) != 1) return false;
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE,
               pixels.data());
  return true;
}

lissom::Status Run(int width, int height) {
  LISSOM_TRY(lissom::vision::ValidateSize({width, height}));
  LISSOM_ENSURE(MakeContextCurrent(), "there is no OpenGL ES 3.1");
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  std::vector<uint8_t> pixels(size_t{4} * width * height);

  using namespace lissom;
  LISSOM_ASSIGN(auto landmarker, FaceLandmarker::Create({.gpu = {.use = GpuUse::kPreferred}}));
  if (const Status& fallback = landmarker->gpu_status(); !fallback.ok()) {
    std::fprintf(stderr, "the models run on the CPU: %s\n", fallback.c_str());
  }
  while (ReadFrameIntoTexture(width, height, pixels)) {
    const auto frame = vision::ImageView::Texture(DeviceKind::kGlTexture2D, texture, width, height);
    LISSOM_ASSIGN(const std::span<const Face> faces, landmarker->Process(frame));
    for (const Face& face : faces) {
      std::printf("nose tip at %.1f, %.1f\n", face.landmarks[1].x * width,
                  face.landmarks[1].y * height);
    }
  }
  return OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const auto number = [&](int index) {
    return static_cast<int>(std::strtol(argv[index], nullptr, 10));
  };
  const lissom::Status status = argc == 3
                                    ? Run(number(1), number(2))
                                    : lissom::InvalidArgument("usage: gl_camera WIDTH HEIGHT");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.c_str());
  return status.ok() ? 0 : 1;
}
