#include "lissom/backends/gles/objects.h"

#include <bit>
#include <utility>

namespace lissom::gles {

Object::Object(const Scope& scope, ObjectKind kind, uintptr_t handle)
    : context_(scope.context().shared_from_this()), kind_(kind), handle_(handle) {}

Object Object::Generate(const Scope& scope, ObjectKind kind) {
  Name name = 0;
  if (kind == ObjectKind::kBuffer) scope.gl().GenBuffers(1, &name);
  if (kind == ObjectKind::kTexture) scope.gl().GenTextures(1, &name);
  if (kind == ObjectKind::kSampler) scope.gl().GenSamplers(1, &name);
  if (kind == ObjectKind::kFramebuffer) scope.gl().GenFramebuffers(1, &name);
  return name != 0 ? Object(scope, kind, name) : Object();
}

Object& Object::operator=(Object&& other) noexcept {
  Object taken(std::move(other));
  std::swap(context_, taken.context_);
  std::swap(kind_, taken.kind_);
  std::swap(handle_, taken.handle_);
  return *this;
}

Object::~Object() {
  if (context_ != nullptr) context_->Release(kind_, handle_);
}

Result<Buffer> Buffer::Create(const Scope& scope, size_t bytes, Enum usage, const void* data) {
  const size_t limit = scope.context().driver().max_buffer_bytes;
  if (bytes > limit) {
    return ResourceExhausted("a buffer of {} bytes is past the GPU's limit of {}", bytes, limit);
  }
  Buffer buffer(Generate(scope, ObjectKind::kBuffer), bytes);
  scope.gl().BindBuffer(kShaderStorageBuffer, buffer.name());
  scope.gl().BufferData(kShaderStorageBuffer, static_cast<intptr_t>(bytes), data, usage);
  // glGetError would also take the caller's errors.
  const Result<size_t> size = scope.BufferBytes(buffer.name());
  if (!size.ok() || *size != bytes) return ResourceExhausted("the GPU lacks {} bytes", bytes);
  if (data != nullptr) {
    ++scope.counters().uploads;
    scope.counters().uploaded_bytes += bytes;
  }
  return buffer;
}

ShaderText& ShaderText::Define(std::string_view name, std::string_view value) {
  text_.append("#define ").append(name).append(" ").append(value).append("\n");
  return *this;
}

ShaderText& ShaderText::Define(std::string_view name, int64_t value) {
  return Define(name, value < 0 ? "(" + std::to_string(value) + ")" : std::to_string(value));
}

ShaderText& ShaderText::Append(std::string_view code) {
  text_.append(code).append("\n");
  return *this;
}

Result<Program> Program::Build(const Scope& scope, const ShaderText& source) {
  LISSOM_ASSIGN(const Name name, scope.context().AcquireProgram(source.text()));
  return Program(scope, name);
}

Fence Fence::Insert(const Scope& scope) {
  const Sync sync = scope.gl().FenceSync(kSyncGpuCommandsComplete, 0);
  scope.gl().Flush();
  return {scope, sync};
}

Fence::Fence(const Scope& scope, Sync sync)
    : Object(scope, ObjectKind::kFence, std::bit_cast<uintptr_t>(sync)) {}

Sync Fence::sync() const { return std::bit_cast<Sync>(handle()); }

}  // namespace lissom::gles
