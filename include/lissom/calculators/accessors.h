// Gives plain classes the accessors that protobuf would generate, without its allocation for each
// element. Unlike protobuf's, the pointer from `add_x()` is valid only until the next `add_x()`.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace lissom::calculators::internal {

// Half the size of a std::optional<float>. One NaN, which arithmetic does not produce, means unset.
class OptionalFloat {
 public:
  OptionalFloat() = default;
  OptionalFloat(float value) : inverted_bits_(~std::bit_cast<uint32_t>(value)) {}

  bool has_value() const { return inverted_bits_ != 0; }
  float value_or(float other) const {
    return has_value() ? std::bit_cast<float>(~inverted_bits_) : other;
  }
  void reset() { inverted_bits_ = 0; }

 private:
  uint32_t inverted_bits_ = 0;
};

template <typename T>
using Optional = std::conditional_t<std::is_same_v<T, float>, OptionalFloat, std::optional<T>>;

}  // namespace lissom::calculators::internal

#define LISSOM_FIELD(Type, name)                              \
 public:                                                      \
  const Type& name() const { return name##_; }                \
  Type* mutable_##name() { return &name##_; }                 \
  void set_##name(Type value) { name##_ = std::move(value); } \
  void clear_##name() { name##_ = Type(); }                   \
                                                              \
 private:                                                     \
  Type name##_ = Type()

// A number that may be unset, and then reads as 0.
#define LISSOM_OPTIONAL_FIELD(Type, name)                 \
 public:                                                  \
  Type name() const { return name##_.value_or(0); }       \
  bool has_##name() const { return name##_.has_value(); } \
  void set_##name(Type value) { name##_ = value; }        \
  void clear_##name() { name##_.reset(); }                \
                                                          \
 private:                                                 \
  ::lissom::calculators::internal::Optional<Type> name##_

#define LISSOM_REPEATED_FIELD(Type, name)                                       \
 public:                                                                        \
  int name##_size() const { return static_cast<int>(name##_.size()); }          \
  const std::vector<Type>& name() const { return name##_; }                     \
  const Type& name(int index) const { return name##_[index]; }                  \
  std::vector<Type>* mutable_##name() { return &name##_; }                      \
  Type* mutable_##name(int index) { return &name##_[index]; }                   \
  void set_##name(int index, Type value) { name##_[index] = std::move(value); } \
  Type* add_##name() { return &name##_.emplace_back(); }                        \
  void add_##name(Type value) { name##_.push_back(std::move(value)); }          \
  void clear_##name() { name##_.clear(); }                                      \
                                                                                \
 private:                                                                       \
  std::vector<Type> name##_
