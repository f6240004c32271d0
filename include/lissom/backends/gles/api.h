// The part of OpenGL ES 3.1 that Lissom calls, declared here so that building needs no GL headers.
#pragma once

#include <cstdint>

namespace lissom::gles {

using Enum = uint32_t;
using Name = uint32_t;  // Of a buffer, texture, program or other object.
using Sync = void*;     // A GLsync.

#define LISSOM_GL_CONSTANT(name, khronos_name, value) inline constexpr Enum name = value;
#include "lissom/backends/gles/constants.def"
#undef LISSOM_GL_CONSTANT

struct Api {
#define LISSOM_GL_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__) = nullptr;
#include "lissom/backends/gles/functions.def"
#undef LISSOM_GL_FUNCTION
};

}  // namespace lissom::gles
