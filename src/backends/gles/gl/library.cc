#include "backends/gles/gl/library.h"

#include <dlfcn.h>

namespace lissom::gles {
namespace {

#ifdef __ANDROID__
constexpr const char* kEglFile = "libEGL.so";
constexpr const char* kGlesFile = "libGLESv2.so";
#else
constexpr const char* kEglFile = "libEGL.so.1";
constexpr const char* kGlesFile = "libGLESv2.so.2";
#endif

class Symbols {
 public:
  explicit Symbols(const char* file) : file_(file), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) status_ = Unsupported("{}", dlerror());
  }

  void* Find(const char* name) {
    if (!status_.ok()) return nullptr;
    void* const address = dlsym(handle_, name);
    if (address == nullptr) status_ = Unsupported("{} has no {}", file_, name);
    return address;
  }
  const Status& status() const { return status_; }

 private:
  const char* file_;
  void* handle_;
  Status status_;
};

Result<Library> Load() {
  Library library;
  Symbols egl(kEglFile);
  LISSOM_TRY(egl.status());
#define LISSOM_EGL_FUNCTION(result, name, ...) \
  library.egl.name = reinterpret_cast<decltype(library.egl.name)>(egl.Find("egl" #name));
#define LISSOM_EGL_EXTENSION(result, name, ...)                                                \
  if (egl.status().ok()) {                                                                     \
    library.egl.name =                                                                         \
        reinterpret_cast<decltype(library.egl.name)>(library.egl.GetProcAddress("egl" #name)); \
  }
#include "backends/gles/gl/egl_functions.def"
  LISSOM_TRY(egl.status());

  Symbols gles(kGlesFile);
#define LISSOM_GL_FUNCTION(result, name, ...) \
  library.gl.name = reinterpret_cast<decltype(library.gl.name)>(gles.Find("gl" #name));
#include "lissom/backends/gles/functions.def"
  LISSOM_TRY(gles.status());
  return library;
}

}  // namespace

const Result<Library>& Library::Get() {
  static const Result<Library> library = Load();
  return library;
}

bool Library::IsEglLoaded() {
  void* const handle = dlopen(kEglFile, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

bool Library::HasEglExtension(egl::Handle display, std::string_view name) const {
  const char* const list = egl.QueryString(display, egl::kExtensions);
  return list != nullptr && HasWord(list, name);
}

std::vector<egl::Handle> Library::HeadlessDisplays() const {
  std::vector<egl::Handle> displays;
#ifndef __ANDROID__
  if (HasEglExtension(nullptr, "EGL_EXT_platform_device") && egl.QueryDevicesEXT != nullptr) {
    constexpr int32_t kMaxDevices = 32;
    egl::Handle devices[kMaxDevices];
    int32_t count = 0;
    egl.QueryDevicesEXT(kMaxDevices, devices, &count);
    for (int32_t index = 0; index < count; ++index) {
      displays.push_back(egl.GetPlatformDisplayEXT(egl::kPlatformDevice, devices[index], nullptr));
    }
  }
  if (HasEglExtension(nullptr, "EGL_MESA_platform_surfaceless")) {
    displays.push_back(egl.GetPlatformDisplayEXT(egl::kPlatformSurfaceless, nullptr, nullptr));
  }
#endif
  // On a desktop the default display would connect to the window system.
  if (displays.empty()) displays.push_back(egl.GetDisplay(nullptr));
  std::erase(displays, nullptr);
  return displays;
}

}  // namespace lissom::gles
