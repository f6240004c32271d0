#include "lissom/backends/gles/context.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "backends/gles/gl/library.h"
#include "backends/gles/gl/program_store.h"
#include "lissom/backends/gpu_options.h"

namespace lissom {
namespace gles {
namespace {

using egl::Handle;

// What eglMakeCurrent takes.
struct Binding {
  Handle display = nullptr;
  Handle draw = nullptr;
  Handle read = nullptr;
  Handle context = nullptr;

  static Binding Current(const egl::Api& egl) {
    return {egl.GetCurrentDisplay(), egl.GetCurrentSurface(egl::kDraw),
            egl.GetCurrentSurface(egl::kRead), egl.GetCurrentContext()};
  }
};

// The GL state that running a compute shader changes.
class ComputeState {
 public:
  void Save(const Api& gl) {
    gl.GetIntegerv(kCurrentProgram, &program_);
    gl.GetIntegerv(kShaderStorageBufferBinding, &buffer_);
    for (uint32_t index = 0; index < Scope::kBufferSlots; ++index) {
      gl.GetIntegeri_v(kShaderStorageBufferBinding, index, &slots_[index].buffer);
      gl.GetInteger64i_v(kShaderStorageBufferStart, index, &slots_[index].start);
      gl.GetInteger64i_v(kShaderStorageBufferSize, index, &slots_[index].size);
    }
  }

  // An object may have been deleted meanwhile, and binding a buffer's name would create it anew.
  void Restore(const Api& gl) const {
    const auto live = [&](Name buffer) { return gl.IsBuffer(buffer) != 0 ? buffer : 0; };
    gl.UseProgram(gl.IsProgram(program_) != 0 ? program_ : 0);
    for (uint32_t index = 0; index < Scope::kBufferSlots; ++index) {
      const Slot& slot = slots_[index];
      const Name buffer = live(slot.buffer);
      if (buffer == 0 || slot.size == 0) {
        gl.BindBufferBase(kShaderStorageBuffer, index, buffer);
      } else {
        gl.BindBufferRange(kShaderStorageBuffer, index, buffer, static_cast<intptr_t>(slot.start),
                           static_cast<intptr_t>(slot.size));
      }
    }
    gl.BindBuffer(kShaderStorageBuffer, live(buffer_));
  }

 private:
  struct Slot {
    int32_t buffer = 0;
    int64_t start = 0;
    int64_t size = 0;
  };

  int32_t program_ = 0;
  int32_t buffer_ = 0;
  Slot slots_[Scope::kBufferSlots];
};

Status EglError(const egl::Api& egl, const char* call) {
  const int32_t code = egl.GetError();
  if (code == egl::kBadAccess) {
    return FailedPrecondition(
        "the GL context is current on another thread, or this thread is in a GLX context");
  }
  char hex[16];
  std::snprintf(hex, sizeof(hex), "0x%04X", code);
  return Unsupported("{} failed with error {}", call, hex);
}

class EglContext final : public Context {
 public:
  EglContext(const Library& library, const Binding& binding, bool is_owned)
      : library_(library),
        binding_(binding),
        is_owned_(is_owned),
        has_fences_(library.HasEglExtension(binding.display, "EGL_KHR_wait_sync")),
        programs_(library.gl, driver_, counters_) {}

  ~EglContext() override {
    if (!garbage_.empty() && Enter().ok()) Leave();
    if (!is_owned_) return;
    library_.egl.DestroyContext(binding_.display, binding_.context);
    if (binding_.draw != nullptr) library_.egl.DestroySurface(binding_.display, binding_.draw);
  }

  static Result<std::shared_ptr<Context>> Create(const Library& library, Handle display,
                                                 Handle shared) {
    const egl::Api& egl = library.egl;
    const bool needs_surface = !library.HasEglExtension(display, "EGL_KHR_surfaceless_context");
    const int32_t wanted[] = {egl::kRenderableType, egl::kOpenGlEs3Bit, egl::kSurfaceType,
                              needs_surface ? egl::kPbufferBit : 0, egl::kNone};
    Handle config = nullptr;
    int32_t count = 0;
    if (egl.ChooseConfig(display, wanted, &config, 1, &count) == 0) {
      return EglError(egl, "eglChooseConfig");
    }
    if (count == 0) return Unsupported("the driver has no OpenGL ES 3");

    const uint32_t callers_api = egl.QueryAPI();
    egl.BindAPI(egl::kOpenGlEsApi);
    const int32_t version[] = {egl::kContextClientVersion, 3, egl::kNone};
    Binding binding = {.display = display,
                       .context = egl.CreateContext(display, config, shared, version)};
    const Status created =
        binding.context == nullptr ? EglError(egl, "eglCreateContext") : OkStatus();
    egl.BindAPI(callers_api);
    LISSOM_TRY(created);
    if (needs_surface) {
      const int32_t size[] = {egl::kWidth, 1, egl::kHeight, 1, egl::kNone};
      binding.draw = binding.read = egl.CreatePbufferSurface(display, config, size);
    }
    return Open(library, binding, /*is_owned=*/true);
  }

  static Result<std::shared_ptr<Context>> Open(const Library& library, const Binding& binding,
                                               bool is_owned) {
    auto context = std::make_shared<EglContext>(library, binding, is_owned);
    // Before anything that an older context would take as an error.
    const Binding previous = Binding::Current(library.egl);
    LISSOM_TRY(context->Switch(previous, binding));
    const Status status = context->IdentifyDriver();
    LISSOM_TRY(context->Switch(binding, previous));
    LISSOM_TRY(status);
    return context;
  }

  const Driver& driver() const override { return driver_; }
  void* egl_context() const override { return binding_.context; }
  void* egl_display() const override { return binding_.display; }
  Counters counters() const override {
    const std::lock_guard lock(mutex_);
    return counters_;
  }
  void SetCacheDirectory(const std::optional<std::string>& directory) override {
    const std::lock_guard lock(mutex_);
    programs_.set_disk_cache(DiskCache(directory));
  }

 private:
  struct Garbage {
    ObjectKind kind;
    uintptr_t handle;
  };

  const Api& api() const override { return library_.gl; }
  Counters& mutable_counters() override { return counters_; }
  Result<Name> AcquireProgram(const std::string& source) override {
    return programs_.Acquire(source);
  }

  Status IdentifyDriver() {
    const auto text = [&](Enum name) -> std::string {
      const uint8_t* const value = api().GetString(name);
      return value != nullptr ? reinterpret_cast<const char*>(value) : "";
    };
    driver_.vendor = text(kVendor);
    driver_.renderer = text(kRenderer);
    driver_.version = text(kVersion);
    // The specification fixes the form "OpenGL ES N.M ...".
    if (!driver_.version.starts_with("OpenGL ES ") || driver_.version < "OpenGL ES 3.1") {
      return Unsupported("OpenGL ES 3.1 is needed, but the context on {} is \"{}\"",
                         driver_.renderer, driver_.version);
    }
    driver_.extensions = text(kExtensions);
    for (const char* name : {"llvmpipe", "softpipe", "SwiftShader", "Basic Render Driver"}) {
      driver_.is_software |= driver_.renderer.find(name) != std::string::npos;
    }
    int64_t bytes = 0;
    api().GetInteger64v(kMaxShaderStorageBlockSize, &bytes);
    driver_.max_buffer_bytes = static_cast<size_t>(std::clamp<int64_t>(bytes, 0, INT32_MAX));
    return OkStatus();
  }

  // The new context's later commands wait for the old one's earlier commands.
  Status Switch(const Binding& from, const Binding& to) const {
    if (from.context == to.context) return OkStatus();
    const egl::Api& egl = library_.egl;
    Handle fence = nullptr;
    if (from.context != nullptr && to.context != nullptr && from.display == to.display) {
      if (has_fences_) fence = egl.CreateSyncKHR(from.display, egl::kSyncFence, nullptr);
      fence != nullptr ? api().Flush() : api().Finish();
    }
    const Handle display = to.context != nullptr ? to.display : from.display;
    const Status status = egl.MakeCurrent(display, to.draw, to.read, to.context) != 0
                              ? OkStatus()
                              : EglError(egl, "eglMakeCurrent");
    if (fence != nullptr) {
      egl.WaitSyncKHR(display, fence, 0);
      egl.DestroySyncKHR(display, fence);
    }
    return status;
  }

  Status Enter() override {
    std::unique_lock lock(mutex_);
    Binding previous = binding_;
    if (library_.egl.GetCurrentContext() != binding_.context) {
      previous = Binding::Current(library_.egl);
      LISSOM_TRY(Switch(previous, binding_));
    }
    if (previous_.empty() && !is_owned_) callers_state_.Save(api());
    previous_.push_back(previous);
    lock.release();
    return OkStatus();
  }

  void Leave() override {
    const std::lock_guard lock(mutex_, std::adopt_lock);
    {
      const std::lock_guard garbage_lock(garbage_mutex_);
      for (const Garbage& object : garbage_) Delete(object);
      garbage_.clear();
    }
    const Binding previous = previous_.back();
    previous_.pop_back();
    if (previous_.empty() && !is_owned_) callers_state_.Restore(api());
    // If the caller's surface is gone, this context must still be free for other threads.
    if (!Switch(binding_, previous).ok()) static_cast<void>(Switch(binding_, {}));
  }

  // Never waits for another thread, which deletes the object when it leaves its scope.
  void Release(ObjectKind kind, uintptr_t handle) override {
    {
      const std::lock_guard garbage_lock(garbage_mutex_);
      garbage_.push_back({kind, handle});
    }
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock.owns_lock() && Enter().ok()) Leave();
  }

  void Delete(const Garbage& object) {
    const auto name = static_cast<Name>(object.handle);
    switch (object.kind) {
      case ObjectKind::kBuffer:
        return api().DeleteBuffers(1, &name);
      case ObjectKind::kTexture:
        return api().DeleteTextures(1, &name);
      case ObjectKind::kSampler:
        return api().DeleteSamplers(1, &name);
      case ObjectKind::kFramebuffer:
        return api().DeleteFramebuffers(1, &name);
      case ObjectKind::kProgram:
        return programs_.Release(name);
      case ObjectKind::kFence:
        return api().DeleteSync(std::bit_cast<Sync>(object.handle));
    }
  }

  const Library& library_;
  const Binding binding_;
  const bool is_owned_;
  const bool has_fences_;
  Driver driver_;

  mutable std::recursive_mutex mutex_;  // Held from Enter to Leave.
  Counters counters_;
  ProgramStore programs_;
  std::vector<Binding> previous_;  // One for each open scope.
  ComputeState callers_state_;

  std::mutex garbage_mutex_;
  std::vector<Garbage> garbage_;
};

// The first display with a GPU, or else the first with a software driver. Displays are never
// terminated, because the rest of the process gets the same handles.
Result<Handle> ChooseHeadlessDisplay(const Library& library) {
  Result<Handle> best = Unsupported("EGL found no driver");
  for (const Handle display : library.HeadlessDisplays()) {
    if (library.egl.Initialize(display, nullptr, nullptr) == 0) continue;
    const auto context = EglContext::Create(library, display, nullptr);
    if (context.ok() && !(*context)->driver().is_software) return display;
    if (!best.ok()) best = context.ok() ? Result<Handle>(display) : context.status();
  }
  return best;
}

template <typename Make>
Result<std::shared_ptr<Context>> WithLibrary(Make make) {
  const Result<Library>& library = Library::Get();
  Result<std::shared_ptr<Context>> context = library.ok() ? make(*library) : library.status();
  if (context.ok()) return context;
  return Unsupported("no usable GPU: {}", context.status().message());
}

Status NoCurrentContext() { return Unsupported("no EGL context is current on this thread"); }

}  // namespace

Result<std::shared_ptr<Context>> Context::CreateHeadless() {
  return WithLibrary([](const Library& library) -> Result<std::shared_ptr<Context>> {
    static std::mutex mutex;
    static Handle display = nullptr;
    const std::lock_guard lock(mutex);
    if (display == nullptr) {
      LISSOM_ASSIGN(display, ChooseHeadlessDisplay(library));
    }
    return EglContext::Create(library, display, nullptr);
  });
}

Result<std::shared_ptr<Context>> Context::FromCurrent() {
  return WithLibrary([](const Library& library) -> Result<std::shared_ptr<Context>> {
    const Binding current = Binding::Current(library.egl);
    if (current.context == nullptr) return NoCurrentContext();
    return EglContext::Open(library, {.display = current.display, .context = current.context},
                            /*is_owned=*/false);
  });
}

Result<std::shared_ptr<Context>> Context::CreateShared(void* egl_context, void* egl_display) {
  return WithLibrary([&](const Library& library) -> Result<std::shared_ptr<Context>> {
    if (egl_context == nullptr) egl_context = library.egl.GetCurrentContext();
    if (egl_display == nullptr) egl_display = library.egl.GetCurrentDisplay();
    if (egl_context == nullptr || egl_display == nullptr) return NoCurrentContext();
    return EglContext::Create(library, egl_display, egl_context);
  });
}

void* Context::CurrentEglContext() {
  static std::atomic<bool> is_loaded = false;
  if (!is_loaded && (!Library::IsEglLoaded() || !Library::Get().ok())) return nullptr;
  is_loaded = true;
  return Library::Get()->egl.GetCurrentContext();
}

}  // namespace gles

Result<std::shared_ptr<gles::Context>> OpenGpu(const GpuOptions& options) {
  if (options.use == GpuUse::kOff) return Unsupported("the GPU is turned off");
  std::shared_ptr<gles::Context> context = options.context;
  if (context == nullptr) {
    LISSOM_ASSIGN(context, gles::Context::CreateHeadless());
  }
  const char* const allowed = std::getenv("LISSOM_GPU_ALLOW_SOFTWARE");
  if (context->driver().is_software && options.use == GpuUse::kPreferred &&
      !options.allow_software && (allowed == nullptr || std::string_view(allowed) != "1")) {
    return Unsupported("no usable GPU: {} is a software driver, which is slower than the CPU",
                       context->driver().renderer);
  }
  if (options.cache_directory) context->SetCacheDirectory(options.cache_directory);
  return context;
}

}  // namespace lissom
