#include "ops/common/flex_options.h"

#include <bit>
#include <cstring>

#include "ops/common/quantization.h"

namespace lissom::ops {
namespace {

// The format's type numbers. A packed type is 4 * type + log2 of the target's width.
enum FlexType : uint8_t {
  kInt = 1,
  kUInt = 2,
  kFloat = 3,
  kIndirectInt = 6,
  kIndirectFloat = 8,
  kMap = 9,
  kVector = 10,
  kIntVector = 11,
  kKeyVector = 14,
  kIntPair = 16,
  kFloatQuad = 24,
  kBool = 26,
};

}  // namespace

Result<FlexOptions> FlexOptions::Parse(Bytes bytes) {
  FlexOptions options(bytes);
  if (bytes.empty()) return options;
  const auto find_lists = [&] {
    const size_t root_width = bytes.back();
    if (bytes.size() < root_width + 2) return false;
    const Slot root{bytes.size() - 2 - root_width, root_width, bytes[bytes.size() - 2]};
    const auto values = options.ListAt(root);
    if (!values || root.packed_type / 4 != kMap) return false;
    // Before the values come the offset of the keys, the keys' width and the size.
    const size_t width = values->width;
    const auto key_width = options.Load(values->position - 2 * width, width);
    if (!key_width || *key_width > 8 || !std::has_single_bit(*key_width)) return false;
    const auto key_type = static_cast<uint8_t>(4 * kKeyVector + std::countr_zero(*key_width));
    const auto keys = options.ListAt({values->position - 3 * width, width, key_type});
    if (!keys || keys->size != values->size) return false;
    options.keys_ = *keys;
    options.values_ = *values;
    return true;
  };
  LISSOM_ENSURE(find_lists(), "its options are not a valid FlexBuffer map");
  return options;
}

int32_t FlexOptions::Int(std::string_view key, int32_t fallback) const {
  return SaturateReal<int32_t>(Number(key, fallback));
}

float FlexOptions::Float(std::string_view key, float fallback) const {
  return static_cast<float>(Number(key, fallback));
}

bool FlexOptions::Bool(std::string_view key, bool fallback) const {
  return Number(key, fallback ? 1 : 0) != 0;
}

Result<std::span<int32_t>> FlexOptions::Ints(std::string_view key, PrepareContext& context) const {
  const auto slot = Find(key);
  if (!slot) return std::span<int32_t>();
  const auto list = ListAt(*slot);
  LISSOM_ENSURE(list, "option {} is not a list of numbers", key);
  LISSOM_ASSIGN(const auto values, context.AllocateArray<int32_t>(list->size));
  for (size_t index = 0; index < values.size(); ++index) {
    const auto number = NumberAt(Element(*list, index));
    LISSOM_ENSURE(number, "option {} is not a list of numbers", key);
    values[index] = SaturateReal<int32_t>(*number);
  }
  return values;
}

// A position before the start has wrapped around, and so is refused too.
std::optional<uint64_t> FlexOptions::Load(size_t position, size_t width) const {
  if (width > 8 || position > bytes_.size() || width > bytes_.size() - position) return {};
  uint64_t value = 0;
  std::memcpy(&value, bytes_.data() + position, width);
  return value;
}

std::optional<size_t> FlexOptions::Follow(size_t position, size_t width) const {
  const auto offset = Load(position, width);
  if (!offset || *offset > position) return {};
  return position - static_cast<size_t>(*offset);
}

std::optional<FlexOptions::List> FlexOptions::ListAt(const Slot& slot) const {
  const auto position = Follow(slot.position, slot.width);
  if (!position) return {};
  const int type = slot.packed_type / 4;
  List list{*position, size_t{1} << (slot.packed_type % 4)};
  std::optional<uint64_t> size;
  if (type >= kIntPair && type <= kFloatQuad) {
    size = 2 + (type - kIntPair) / 3;
    list.element_type = static_cast<uint8_t>(kInt + (type - kIntPair) % 3);
  } else if (type >= kMap && type <= kKeyVector) {
    size = Load(list.position - list.width, list.width);
    if (type >= kIntVector) list.element_type = static_cast<uint8_t>(kInt + type - kIntVector);
  }
  const size_t element_bytes = list.width + (list.element_type == 0 ? 1 : 0);
  if (!size || *size > (bytes_.size() - list.position) / element_bytes) return {};
  list.size = static_cast<size_t>(*size);
  return list;
}

FlexOptions::Slot FlexOptions::Element(const List& list, size_t index) const {
  const uint8_t type = list.element_type != 0
                           ? static_cast<uint8_t>(4 * list.element_type)
                           : bytes_[list.position + list.size * list.width + index];
  return {list.position + index * list.width, list.width, type};
}

std::optional<double> FlexOptions::NumberAt(Slot slot) const {
  int type = slot.packed_type / 4;
  if (type >= kIndirectInt && type <= kIndirectFloat) {
    const auto position = Follow(slot.position, slot.width);
    if (!position) return {};
    slot.position = *position;
    slot.width = size_t{1} << (slot.packed_type % 4);
    type += kInt - kIndirectInt;
  }
  const auto bits = Load(slot.position, slot.width);
  if (!bits) return {};
  if (type == kUInt || type == kBool) return static_cast<double>(*bits);
  if (type == kInt) {
    const size_t unused = 64 - 8 * slot.width;
    return static_cast<double>(static_cast<int64_t>(*bits << unused) >> unused);
  }
  if (type == kFloat && slot.width == 8) return std::bit_cast<double>(*bits);
  if (type == kFloat && slot.width == 4) return std::bit_cast<float>(static_cast<uint32_t>(*bits));
  return {};
}

std::optional<FlexOptions::Slot> FlexOptions::Find(std::string_view key) const {
  for (size_t index = 0; index < keys_.size; ++index) {
    const auto text = Follow(keys_.position + index * keys_.width, keys_.width);
    if (text && key.size() < bytes_.size() - *text && bytes_[*text + key.size()] == 0 &&
        std::memcmp(bytes_.data() + *text, key.data(), key.size()) == 0) {
      return Element(values_, index);
    }
  }
  return {};
}

double FlexOptions::Number(std::string_view key, double fallback) const {
  const auto slot = Find(key);
  return slot ? NumberAt(*slot).value_or(fallback) : fallback;
}

}  // namespace lissom::ops
