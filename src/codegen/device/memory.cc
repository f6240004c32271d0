#include "codegen/device/memory.h"

namespace lissom::compiled {
namespace {

struct [[gnu::packed, gnu::may_alias]] UnalignedWord {
  uint32_t bits;
};

}  // namespace

void Copy(void* to, const void* from, size_t bytes) {
  constexpr size_t kBlockBytes = 4 * sizeof(UnalignedWord);
  auto* target = As<unsigned char>(to);
  const auto* source = As<unsigned char>(from);
  const unsigned char* const end = source + bytes;
  for (const auto* stop = end - bytes % kBlockBytes; source != stop;) {
    auto* words = reinterpret_cast<UnalignedWord*>(target);
    const auto* values = reinterpret_cast<const UnalignedWord*>(source);
    words[0].bits = values[0].bits;
    words[1].bits = values[1].bits;
    words[2].bits = values[2].bits;
    words[3].bits = values[3].bits;
    source += kBlockBytes;
    target += kBlockBytes;
  }
  while (source != end) *target++ = *source++;
}

void Copy(void* to, const void* from, const Runs& runs) {
  for (int32_t run = 0; run < runs.count; ++run) {
    Copy(As<char>(to) + (runs.to_offset + run * runs.to_step),
         As<char>(from) + (runs.from_offset + run * runs.from_step), runs.bytes);
  }
}

}  // namespace lissom::compiled
