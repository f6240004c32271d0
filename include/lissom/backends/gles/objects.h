// Owners of GL objects. Each keeps its context alive, and may be destroyed on any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "lissom/backends/gles/context.h"
#include "lissom/base/device_buffer.h"

namespace lissom::gles {

class Object {
 public:
  // A new name for a buffer, texture, sampler or framebuffer.
  static Object Generate(const Scope& scope, ObjectKind kind);

  Object() = default;
  Object(Object&& other) noexcept = default;
  Object& operator=(Object&& other) noexcept;
  ~Object();

  explicit operator bool() const { return context_ != nullptr; }
  Name name() const { return static_cast<Name>(handle_); }

 protected:
  Object(const Scope& scope, ObjectKind kind, uintptr_t handle);
  uintptr_t handle() const { return handle_; }

 private:
  std::shared_ptr<Context> context_;
  ObjectKind kind_ = ObjectKind::kBuffer;
  uintptr_t handle_ = 0;
};

// A shader storage buffer. Scope binds, fills and reads it.
class Buffer : public Object {
 public:
  // `usage` is kDynamicCopy if only shaders touch it, kStreamRead if it is downloaded, and
  // kStreamDraw or kStaticDraw if it is uploaded often or once.
  static Result<Buffer> Create(const Scope& scope, size_t bytes, Enum usage = kDynamicCopy,
                               const void* data = nullptr);
  Buffer() = default;

  size_t bytes() const { return bytes_; }
  DeviceBuffer device() const { return {DeviceKind::kGlBuffer, name()}; }

 private:
  Buffer(Object object, size_t bytes) : Object(std::move(object)), bytes_(bytes) {}

  size_t bytes_ = 0;
};

// The text of a compute shader: the version line, then definitions and code in the order given.
class ShaderText {
 public:
  ShaderText& Define(std::string_view name, std::string_view value);
  ShaderText& Define(std::string_view name, int64_t value);
  ShaderText& Append(std::string_view code);

  const std::string& text() const { return text_; }

 private:
  std::string text_ = "#version 310 es\n";
};

// A compute program. Those of one context with the same text are one GL object, uniforms included.
class Program : public Object {
 public:
  // From the disk cache if it is there and sound; else compiled, and stored.
  static Result<Program> Build(const Scope& scope, const ShaderText& source);
  Program() = default;

  void Use(const Scope& scope) const { scope.gl().UseProgram(name()); }

 private:
  Program(const Scope& scope, Name name) : Object(scope, ObjectKind::kProgram, name) {}
};

// A point in a context's commands, for others to wait for: see Scope::WaitFor and glWaitSync.
class Fence : public Object {
 public:
  // Also flushes, as waiting from another context requires.
  static Fence Insert(const Scope& scope);
  Fence() = default;

  Sync sync() const;

 private:
  Fence(const Scope& scope, Sync sync);
};

}  // namespace lissom::gles
