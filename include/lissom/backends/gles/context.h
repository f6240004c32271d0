// An OpenGL ES 3.1 context, and the scope within which Lissom calls GL.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lissom/backends/gles/api.h"
#include "lissom/base/result.h"

namespace lissom::gles {

// Totals since a context was made. A transfer is a copy between host and GPU memory.
struct Counters {
  uint64_t dispatches = 0;
  uint64_t uploads = 0;
  uint64_t uploaded_bytes = 0;
  uint64_t downloads = 0;
  uint64_t downloaded_bytes = 0;
  uint64_t programs_compiled = 0;
  uint64_t programs_from_disk = 0;
};

struct Driver {
  std::string vendor;
  std::string renderer;
  std::string version;
  std::string extensions;    // Separated by spaces.
  bool is_software = false;  // It runs shaders on the CPU.
  size_t max_buffer_bytes = 0;

  bool Has(std::string_view extension) const;
};

enum class ObjectKind : uint8_t { kBuffer, kTexture, kSampler, kFramebuffer, kProgram, kFence };

// EGL and GLES are loaded when the first one is made. Any thread may use one; they take turns.
// The factories fail with kUnsupported, and the cause, where there is no OpenGL ES 3.1.
class Context : public std::enable_shared_from_this<Context> {
 public:
  // A context of its own that needs no window, on a GPU if there is one.
  static Result<std::shared_ptr<Context>> CreateHeadless();
  // The calling thread's current context, which must outlive the result. Other threads can use it
  // only while it is current nowhere.
  static Result<std::shared_ptr<Context>> FromCurrent();
  // A context of its own that sees the textures and buffers of an EGLContext on an EGLDisplay.
  // Null stands for the calling thread's current one.
  static Result<std::shared_ptr<Context>> CreateShared(void* egl_context = nullptr,
                                                       void* egl_display = nullptr);
  // The calling thread's EGLContext, or null. Does not fail where there is no EGL.
  static void* CurrentEglContext();

  Context(const Context&) = delete;
  virtual ~Context() = default;

  virtual const Driver& driver() const = 0;
  virtual Counters counters() const = 0;
  virtual void* egl_context() const = 0;
  virtual void* egl_display() const = 0;
  // As GpuOptions::cache_directory. Applies to the programs that are built afterwards.
  virtual void SetCacheDirectory(const std::optional<std::string>& directory) = 0;

 protected:
  Context() = default;

 private:
  friend class Scope;
  friend class Object;
  friend class Program;

  virtual Status Enter() = 0;
  virtual void Leave() = 0;
  virtual const Api& api() const = 0;
  virtual Counters& mutable_counters() = 0;
  virtual Result<Name> AcquireProgram(const std::string& source) = 0;
  virtual void Release(ObjectKind kind, uintptr_t handle) = 0;
};

// While one lives, its thread has the context to itself, and current. Scopes nest, and inner ones
// cost little, so hold one around a frame's work. The outermost one puts back the thread's EGL
// context and, in a caller's context, the program and the storage buffer bindings. If the thread
// was in another context of the same display, fences order the work of the two in both directions.
class Scope {
 public:
  static constexpr uint32_t kBufferSlots = 4;  // The fewest that a compute shader may be given.

  static Result<Scope> Enter(Context& context);
  Scope(Scope&& other) noexcept = default;
  ~Scope();

  Context& context() const { return *context_; }
  const Api& gl() const { return context_->api(); }
  // For transfers made straight through gl().
  Counters& counters() const { return context_->mutable_counters(); }

  // Binds a whole buffer to `layout(binding = slot)`.
  void BindBuffer(uint32_t slot, Name buffer) const;
  // Runs the current program in that many work groups, each count at most 65,535.
  void Dispatch(uint32_t x, uint32_t y = 1, uint32_t z = 1) const;
  // Makes later shaders see what earlier ones wrote to buffers. GpuBackend starts with one.
  void Barrier() const;

  // Fails if the context has no such buffer.
  Result<size_t> BufferBytes(Name buffer) const;
  // Both come after what earlier shaders did to the buffer. Download waits for it.
  Status Upload(Name buffer, size_t offset, const void* data, size_t bytes) const;
  Status Download(Name buffer, size_t offset, void* data, size_t bytes) const;

  // Makes later commands wait, on the GPU, for a flushed fence of any context shared with this one.
  Status WaitFor(Sync fence) const;
  // Blocks until the GPU has done everything so far.
  Status Finish() const;

 private:
  explicit Scope(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  std::shared_ptr<Context> context_;
};

// Sets the state that texture calls depend on to GL's defaults, and puts it back when destroyed:
// the active unit, the first units' textures and samplers, the pixel buffers, the packing and
// unpacking parameters, and the read framebuffer.
class TextureStateGuard {
 public:
  static constexpr uint32_t kUnits = 3;

  explicit TextureStateGuard(const Scope& scope);
  TextureStateGuard(const TextureStateGuard&) = delete;
  ~TextureStateGuard();

 private:
  struct Unit {
    int32_t texture = 0;
    int32_t external_texture = 0;
    int32_t sampler = 0;
  };

  const Api& gl_;
  bool has_external_;
  int32_t active_unit_ = 0;
  Unit units_[kUnits];
  int32_t pack_buffer_ = 0;
  int32_t unpack_buffer_ = 0;
  int32_t read_framebuffer_ = 0;
  int32_t pixel_store_[8] = {};
};

}  // namespace lissom::gles
