#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "lissom/base/result.h"

namespace lissom {

namespace gles {
class Context;
}

enum class GpuUse : uint8_t {
  kOff,
  // Runs on the CPU if there is no GPU, or only a software driver, which is slower than the CPU.
  // Of a model that the GPU supports in part, it takes only the parts that repay the transfers.
  kPreferred,
  // Having no OpenGL ES 3.1 is an error. A software driver is accepted, and the GPU takes every
  // op that it supports.
  kRequired,
};

struct GpuOptions {
  GpuUse use = GpuUse::kOff;
  // Where to work; see lissom/backends/gles/context.h. Null makes a headless context.
  std::shared_ptr<gles::Context> context;
  // Where compiled programs are kept. Empty keeps none. The default is $LISSOM_GPU_CACHE, or
  // lissom/gpu in the user's cache folder; Android has no default.
  std::optional<std::string> cache_directory;
  // Lets kPreferred take a software driver, as LISSOM_GPU_ALLOW_SOFTWARE=1 does.
  bool allow_software = false;
};

// The context that `options` asks for, or why inference cannot use a GPU. To run several models in
// one context, put the result in their options.
Result<std::shared_ptr<gles::Context>> OpenGpu(const GpuOptions& options);

}  // namespace lissom
