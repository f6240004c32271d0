// Reads the FlexBuffer map that holds a custom op's options.
//
// Every access is checked against the buffer. FlatBuffers' own reader links the heap, and its
// verifier passes unterminated keys, so neither is used.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "lissom/ops/context.h"

namespace lissom::ops {

class FlexOptions {
 public:
  // No bytes at all read as an empty map.
  static Result<FlexOptions> Parse(Bytes bytes);

  // A key that is absent, or holds no number, reads as `fallback`. Int saturates.
  int32_t Int(std::string_view key, int32_t fallback = 0) const;
  float Float(std::string_view key, float fallback = 0) const;
  bool Bool(std::string_view key, bool fallback = false) const;
  // Copies a vector of numbers to an array for the op's parameters. Empty if the key is absent.
  Result<std::span<int32_t>> Ints(std::string_view key, PrepareContext& context) const;

 private:
  // Where a value, or the offset that leads to it, is stored.
  struct Slot {
    size_t position;
    size_t width;
    uint8_t packed_type;
  };
  // The elements of a vector or the values of a map, known to lie inside the buffer.
  struct List {
    size_t position = 0;
    size_t width = 1;
    size_t size = 0;
    uint8_t element_type = 0;  // 0 when each element has a type of its own.
  };

  explicit FlexOptions(Bytes bytes) : bytes_(bytes) {}

  std::optional<uint64_t> Load(size_t position, size_t width) const;
  std::optional<size_t> Follow(size_t position, size_t width) const;
  std::optional<List> ListAt(const Slot& slot) const;
  Slot Element(const List& list, size_t index) const;
  std::optional<double> NumberAt(Slot slot) const;
  std::optional<Slot> Find(std::string_view key) const;
  double Number(std::string_view key, double fallback) const;

  Bytes bytes_;
  List keys_;
  List values_;
};

}  // namespace lissom::ops
