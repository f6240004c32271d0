#include <cstring>

#include "backends/gles/gl/library.h"
#include "lissom/backends/gles/context.h"

namespace lissom::gles {
namespace {

struct PixelStoreDefault {
  Enum parameter;
  int32_t value;
};

constexpr PixelStoreDefault kPixelStore[] = {
    {kPackAlignment, 4},   {kPackRowLength, 0},   {kPackSkipPixels, 0},   {kPackSkipRows, 0},
    {kUnpackAlignment, 4}, {kUnpackRowLength, 0}, {kUnpackSkipPixels, 0}, {kUnpackSkipRows, 0}};

// Leaves the buffer bound to kShaderStorageBuffer.
Status BindForTransfer(const Scope& scope, Name buffer, size_t offset, size_t bytes) {
  LISSOM_ASSIGN(const size_t size, scope.BufferBytes(buffer));
  LISSOM_ENSURE(offset <= size && bytes <= size - offset,
                "GL buffer {} has {} bytes, too few for {} at offset {}", buffer, size, bytes,
                offset);
  scope.gl().MemoryBarrier(kBufferUpdateBarrierBit);
  return OkStatus();
}

}  // namespace

bool HasWord(std::string_view list, std::string_view word) {
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

bool Driver::Has(std::string_view extension) const { return HasWord(extensions, extension); }

Result<Scope> Scope::Enter(Context& context) {
  LISSOM_TRY(context.Enter());
  return Scope(context.shared_from_this());
}

Scope::~Scope() {
  if (context_ != nullptr) context_->Leave();
}

void Scope::BindBuffer(uint32_t slot, Name buffer) const {
  gl().BindBufferBase(kShaderStorageBuffer, slot, buffer);
}

void Scope::Dispatch(uint32_t x, uint32_t y, uint32_t z) const {
  gl().DispatchCompute(x, y, z);
  ++counters().dispatches;
}

void Scope::Barrier() const { gl().MemoryBarrier(kShaderStorageBarrierBit); }

Result<size_t> Scope::BufferBytes(Name buffer) const {
  LISSOM_ENSURE(gl().IsBuffer(buffer) != 0,
                "{} is not a buffer of this GL context, or of one shared with it", buffer);
  int64_t size = 0;
  gl().BindBuffer(kShaderStorageBuffer, buffer);
  gl().GetBufferParameteri64v(kShaderStorageBuffer, kBufferSize, &size);
  return static_cast<size_t>(size);
}

Status Scope::Upload(Name buffer, size_t offset, const void* data, size_t bytes) const {
  LISSOM_TRY(BindForTransfer(*this, buffer, offset, bytes));
  gl().BufferSubData(kShaderStorageBuffer, static_cast<intptr_t>(offset),
                     static_cast<intptr_t>(bytes), data);
  ++counters().uploads;
  counters().uploaded_bytes += bytes;
  return OkStatus();
}

Status Scope::Download(Name buffer, size_t offset, void* data, size_t bytes) const {
  LISSOM_TRY(BindForTransfer(*this, buffer, offset, bytes));
  if (bytes == 0) return OkStatus();
  const void* const mapped =
      gl().MapBufferRange(kShaderStorageBuffer, static_cast<intptr_t>(offset),
                          static_cast<intptr_t>(bytes), kMapReadBit);
  if (mapped == nullptr) return IoError("GL buffer {} could not be mapped", buffer);
  std::memcpy(data, mapped, bytes);
  ++counters().downloads;
  counters().downloaded_bytes += bytes;
  if (gl().UnmapBuffer(kShaderStorageBuffer) == 0) {
    return IoError("the GPU lost the contents of GL buffer {}", buffer);
  }
  return OkStatus();
}

Status Scope::WaitFor(Sync fence) const {
  LISSOM_ENSURE(gl().IsSync(fence) != 0,
                "the fence is not a GLsync of this GL context, or of one shared with it");
  constexpr uint64_t kTimeoutIgnored = ~uint64_t{0};
  gl().WaitSync(fence, 0, kTimeoutIgnored);
  return OkStatus();
}

Status Scope::Finish() const {
  const Sync fence = gl().FenceSync(kSyncGpuCommandsComplete, 0);
  if (fence == nullptr) return IoError("the GPU context was lost");
  constexpr uint64_t kSecond = 1'000'000'000;
  Enum result = kTimeoutExpired;
  while (result == kTimeoutExpired) {
    result = gl().ClientWaitSync(fence, kSyncFlushCommandsBit, kSecond);
  }
  gl().DeleteSync(fence);
  return result == kWaitFailed ? IoError("waiting for the GPU failed") : OkStatus();
}

TextureStateGuard::TextureStateGuard(const Scope& scope)
    : gl_(scope.gl()), has_external_(scope.context().driver().Has("GL_OES_EGL_image_external")) {
  gl_.GetIntegerv(kActiveTexture, &active_unit_);
  for (uint32_t index = kUnits; index-- > 0;) {
    gl_.ActiveTexture(kTexture0 + index);
    gl_.GetIntegerv(kTextureBinding2d, &units_[index].texture);
    if (has_external_) gl_.GetIntegerv(kTextureBindingExternal, &units_[index].external_texture);
    gl_.GetIntegerv(kSamplerBinding, &units_[index].sampler);
    gl_.BindSampler(index, 0);
  }
  gl_.GetIntegerv(kPixelPackBufferBinding, &pack_buffer_);
  gl_.GetIntegerv(kPixelUnpackBufferBinding, &unpack_buffer_);
  gl_.GetIntegerv(kReadFramebufferBinding, &read_framebuffer_);
  gl_.BindBuffer(kPixelPackBuffer, 0);
  gl_.BindBuffer(kPixelUnpackBuffer, 0);
  static_assert(std::size(kPixelStore) == std::extent_v<decltype(pixel_store_)>);
  for (size_t index = 0; index < std::size(kPixelStore); ++index) {
    gl_.GetIntegerv(kPixelStore[index].parameter, &pixel_store_[index]);
    gl_.PixelStorei(kPixelStore[index].parameter, kPixelStore[index].value);
  }
}

TextureStateGuard::~TextureStateGuard() {
  // A texture may have been deleted meanwhile, and binding its name would create it anew.
  const auto live = [&](Name texture) { return gl_.IsTexture(texture) != 0 ? texture : 0; };
  for (uint32_t index = 0; index < kUnits; ++index) {
    gl_.ActiveTexture(kTexture0 + index);
    gl_.BindTexture(kTexture2d, live(units_[index].texture));
    if (has_external_) gl_.BindTexture(kTextureExternal, live(units_[index].external_texture));
    gl_.BindSampler(index, units_[index].sampler);
  }
  gl_.ActiveTexture(active_unit_);
  gl_.BindBuffer(kPixelPackBuffer, pack_buffer_);
  gl_.BindBuffer(kPixelUnpackBuffer, unpack_buffer_);
  gl_.BindFramebuffer(kReadFramebuffer, read_framebuffer_);
  for (size_t index = 0; index < std::size(kPixelStore); ++index) {
    gl_.PixelStorei(kPixelStore[index].parameter, pixel_store_[index]);
  }
}

}  // namespace lissom::gles
