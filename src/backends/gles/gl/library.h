// The system's EGL and GLES libraries, loaded at run time.
#pragma once

#include <string_view>
#include <vector>

#include "lissom/backends/gles/api.h"
#include "lissom/base/result.h"

namespace lissom::gles {
namespace egl {

using Handle = void*;  // A display, config, context, surface, device or sync.
using Procedure = void (*)();

#define LISSOM_EGL_CONSTANT(name, khronos_name, value) inline constexpr int32_t name = value;
#include "backends/gles/gl/egl_constants.def"
#undef LISSOM_EGL_CONSTANT

struct Api {
#define LISSOM_EGL_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__) = nullptr;
#define LISSOM_EGL_EXTENSION LISSOM_EGL_FUNCTION
#include "backends/gles/gl/egl_functions.def"
#undef LISSOM_EGL_EXTENSION
#undef LISSOM_EGL_FUNCTION
};

}  // namespace egl

struct Library {
  // Loads them on the first call, for the life of the process.
  static const Result<Library>& Get();
  // Whether anything in the process has loaded EGL; if not, no context can be current.
  static bool IsEglLoaded();

  // A null display asks about the library itself.
  bool HasEglExtension(egl::Handle display, std::string_view name) const;
  // The displays that need no window system, not yet initialised.
  std::vector<egl::Handle> HeadlessDisplays() const;

  egl::Api egl;
  Api gl;
};

// Whether a list separated by spaces has this word.
bool HasWord(std::string_view list, std::string_view word);

}  // namespace lissom::gles
