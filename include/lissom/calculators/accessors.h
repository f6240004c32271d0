// Gives plain classes the accessors that protobuf would generate, without its allocation for each
// element. Unlike protobuf's, the pointer from `add_x()` is valid only until the next `add_x()`.
#pragma once

#include <optional>
#include <utility>
#include <vector>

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
  std::optional<Type> name##_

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
