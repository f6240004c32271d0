// Lissom's own declarations of EGL and GLES against Khronos's headers.

#define EGL_EGLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>
// After the core header, whose types it uses.
#include <GLES2/gl2ext.h>

#include <type_traits>

#include "backends/gles/gl/library.h"

namespace lissom::gles {
namespace {

// Lissom has void* for GLsync.
template <typename T>
using Plain = std::conditional_t<std::is_same_v<T, GLsync>, void*, T>;
template <typename Result, typename... Parameters>
auto Normalize(Result (*)(Parameters...)) -> Plain<Result> (*)(Plain<Parameters>...);
template <typename Ours, typename Theirs>
constexpr bool kMatches = std::is_same_v<Ours, decltype(Normalize(Theirs()))>;

#define LISSOM_GL_CONSTANT(name, khronos_name, value) static_assert((name) == (khronos_name));
#include "lissom/backends/gles/constants.def"
#define LISSOM_EGL_CONSTANT(name, khronos_name, value) static_assert(egl::name == (khronos_name));
#include "backends/gles/gl/egl_constants.def"

#define LISSOM_GL_FUNCTION(result, name, ...) \
  static_assert(kMatches<decltype(Api::name), decltype(&gl##name)>);
#include "lissom/backends/gles/functions.def"
#define LISSOM_EGL_FUNCTION(result, name, ...) \
  static_assert(kMatches<decltype(egl::Api::name), decltype(&::egl##name)>);
#define LISSOM_EGL_EXTENSION LISSOM_EGL_FUNCTION
#include "backends/gles/gl/egl_functions.def"

}  // namespace
}  // namespace lissom::gles
