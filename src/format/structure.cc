#include "format/structure.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace lissom {
namespace {

// A field's `detail` is the size of a scalar, or the Type of a table or union.
enum Kind : uint8_t { kEnd, kIgnored, kScalar, kScalars, kString, kTable, kTables, kUnion };

// In a union, `kind` is the member's id.
struct Field {
  uint8_t kind;
  uint8_t detail;
};

#include "schema_tables.inc"

// Positions count from the start of the file. They stay below 2^31, so the sum of two fits.
class Walker {
 public:
  static constexpr size_t kMaxSize = INT32_MAX - 1;

  Walker(std::span<const uint8_t> file, int max_tables)
      : file_(file.data()),
        size_(static_cast<uint32_t>(std::min(file.size(), kMaxSize))),
        tables_left_(max_tables) {}

  // Checks the offset at `at` and what it points to. No type contains itself, so this ends.
  // NOLINTNEXTLINE(misc-no-recursion)
  bool Follow(uint32_t at, Field field, int32_t least_offset = 1) {
    if (!Holds(at, 4)) return false;
    const auto offset = Read<int32_t>(at);
    if (offset < least_offset) return false;
    at += static_cast<uint32_t>(offset);
    if (field.kind == kIgnored) return at < size_;
    if (!Holds(at, 4)) return false;
    if (field.kind == kTable) return CheckTable(at, field.detail);

    const auto count = Read<uint32_t>(at);
    const uint32_t first = at + 4;
    if (count > (size_ - first) / (field.kind == kTables ? 4 : field.detail)) return false;
    if (field.kind == kString) return first + count < size_ && file_[first + count] == 0;
    for (uint32_t index = 0; field.kind == kTables && index < count; ++index) {
      // An offset of 0 leads to a table with no fields, which FlatBuffers accepts only here.
      if (!Follow(first + 4 * index, {kTable, field.detail}, 0)) return false;
    }
    return true;
  }

 private:
  // Whether an aligned value of this size fits there.
  bool Holds(uint32_t at, uint32_t bytes) const {
    return (at & (bytes - 1)) == 0 && at < size_ && bytes <= size_ - at;
  }

  template <typename T>
  T Read(uint32_t at) const {
    T value;
    std::memcpy(&value, __builtin_assume_aligned(file_ + at, sizeof(T)), sizeof(T));
    return value;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  bool CheckTable(uint32_t table, uint8_t type) {
    const uint32_t vtable = table - Read<uint32_t>(table);
    if (--tables_left_ < 0 || !Holds(vtable, 2)) return false;
    const uint32_t vtable_bytes = Read<uint16_t>(vtable);
    if (vtable_bytes % 2 != 0 || vtable_bytes > size_ - vtable) return false;

    const Field* field = kFields + kFirstField[type];
    uint8_t member = 0;  // A union's id is the field before it.
    for (uint32_t slot = 4; slot < vtable_bytes && field->kind != kEnd; slot += 2, ++field) {
      const uint32_t at = table + Read<uint16_t>(vtable + slot);
      const uint8_t id = member;
      member = 0;
      if (at == table || field->kind == kIgnored) continue;
      if (field->kind == kScalar) {
        if (!Holds(at, field->detail)) return false;
        member = file_[at];
      } else if (!Follow(at, field->kind == kUnion ? MemberOf(field->detail, id) : *field)) {
        return false;
      }
    }
    return true;
  }

  // Members that the schema leaves out are never read.
  static Field MemberOf(uint8_t type, uint8_t id) {
    for (const Field* member = kFields + kFirstField[type]; member->kind != kEnd; ++member) {
      if (member->kind == id) return {kTable, member->detail};
    }
    return {kIgnored, 0};
  }

  const uint8_t* file_;
  uint32_t size_;  // Bytes past FlatBuffers' own limit can only be trailing buffers.
  int tables_left_;
};

}  // namespace

bool HasModelStructure(std::span<const uint8_t> file, int max_tables) {
  return Walker(file, max_tables).Follow(0, {kTable, kModel});
}

}  // namespace lissom
