#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

#include "lissom/base/status.h"

namespace lissom {

// A value, or the error that prevented it. Read the value only when ok().
template <typename T>
class [[nodiscard]] Result {
 public:
  // `error` must not be ok().
  Result(const Status& error) : status_(error) {}

  template <typename U = T>
    requires(std::convertible_to<U, T> && !std::same_as<std::remove_cvref_t<U>, Status> &&
             !std::same_as<std::remove_cvref_t<U>, Result>)
  Result(U&& value) : value_(std::forward<U>(value)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const& { return status_; }
  // A copy, so that `LISSOM_TRY(Make().status())` holds no reference into the temporary.
  Status status() && { return status_; }

  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  Status status_;
};

}  // namespace lissom

// `LISSOM_ASSIGN(auto x, Make());` unwraps a Result, or returns its error.
#define LISSOM_ASSIGN(target, ...) \
  LISSOM_ASSIGN_VIA(LISSOM_JOIN(lissom_result_, __LINE__), target, __VA_ARGS__)
#define LISSOM_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                 \
  if (!result.ok()) return result.status();    \
  target = *std::move(result)
#define LISSOM_JOIN(a, b) LISSOM_JOIN_EXPANDED(a, b)
#define LISSOM_JOIN_EXPANDED(a, b) a##b
