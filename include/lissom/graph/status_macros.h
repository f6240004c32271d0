// MediaPipe's error macros. They take absl::Status and StatusOr, and the Status and Result of
// Lissom's lower layers. Each accepts more text: `RET_CHECK(n > 0) << "n is " << n;`.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <ostream>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lissom/base/result.h"

namespace lissom {

absl::Status ToAbslStatus(const Status& status);
inline absl::Status ToAbslStatus(absl::Status status) { return status; }

namespace tool {

// From a source's Process, closes that source. From any other node, closes all sources and graph
// inputs, after which the graph drains.
absl::Status StatusStop();

}  // namespace tool

// An error to which text can be appended with <<.
class [[nodiscard]] StatusBuilder {
 public:
  [[gnu::cold]] explicit StatusBuilder(absl::Status status);
  [[gnu::cold]] StatusBuilder(const char* file, int line, const char* failed_condition);
  StatusBuilder(StatusBuilder&&) noexcept;
  ~StatusBuilder();

  template <typename T>
  StatusBuilder&& operator<<(const T& value) && {
    Text() << value;
    return std::move(*this);
  }
  StatusBuilder&& SetCode(absl::StatusCode code) &&;

  operator absl::Status() const;
  template <typename T>
  operator absl::StatusOr<T>() const {
    return operator absl::Status();
  }

 private:
  std::ostream& Text();

  absl::Status status_;
  std::unique_ptr<std::ostream> text_;
};

namespace graph {

// Both sides of a RET_CHECK_EQ or its kin, each evaluated once.
template <typename Compare, typename A, typename B>
struct Comparison {
  bool Holds() const {
    if constexpr (kIsCount<A> && kIsCount<B>) {
      return Compare()(std::cmp_greater(a, b) - std::cmp_less(a, b), 0);
    } else {
      return Compare()(a, b);
    }
  }
  StatusBuilder Describe(StatusBuilder error) const {
    if constexpr (requires(std::ostream& out) { out << a << b; }) {
      return std::move(error) << "(" << a << " vs. " << b << ") ";
    } else {
      return error;
    }
  }

  template <typename T>
  static constexpr bool kIsCount = std::integral<std::remove_cvref_t<T>> && sizeof(T) > 1;
  A a;  // A reference if the operand was an lvalue.
  B b;
};

template <typename Compare, typename A, typename B>
Comparison<Compare, A, B> MakeComparison(A&& a, B&& b) {
  return {std::forward<A>(a), std::forward<B>(b)};
}

}  // namespace graph
}  // namespace lissom

// The loops run at most once. Unlike `if`, they cannot capture an `else` that follows the macro.
#define MP_RETURN_IF_ERROR(...)                                                          \
  for (::absl::Status mp_status = ::lissom::ToAbslStatus(__VA_ARGS__); !mp_status.ok();) \
  return ::lissom::StatusBuilder(std::move(mp_status))

#define MP_ASSIGN_OR_RETURN(target, ...) \
  LISSOM_MP_ASSIGN_VIA(LISSOM_JOIN(mp_result_, __LINE__), target, __VA_ARGS__)
#define LISSOM_MP_ASSIGN_VIA(result, target, ...)                   \
  auto result = (__VA_ARGS__);                                      \
  if (!result.ok()) return ::lissom::ToAbslStatus(result.status()); \
  target = *std::move(result)

#define RET_CHECK(...) \
  while (!(__VA_ARGS__)) return ::lissom::StatusBuilder(__FILE__, __LINE__, #__VA_ARGS__)
#define RET_CHECK_OK(...) MP_RETURN_IF_ERROR(__VA_ARGS__)
#define RET_CHECK_FAIL() return ::lissom::StatusBuilder(__FILE__, __LINE__, "")

#define LISSOM_RET_CHECK_OP(compare, text, a, b)                                    \
  for (const auto mp_sides = ::lissom::graph::MakeComparison<std::compare<>>(a, b); \
       !mp_sides.Holds();)                                                          \
  return mp_sides.Describe(::lissom::StatusBuilder(__FILE__, __LINE__, text))
#define RET_CHECK_EQ(a, b) LISSOM_RET_CHECK_OP(equal_to, #a " == " #b, a, b)
#define RET_CHECK_NE(a, b) LISSOM_RET_CHECK_OP(not_equal_to, #a " != " #b, a, b)
#define RET_CHECK_LT(a, b) LISSOM_RET_CHECK_OP(less, #a " < " #b, a, b)
#define RET_CHECK_LE(a, b) LISSOM_RET_CHECK_OP(less_equal, #a " <= " #b, a, b)
#define RET_CHECK_GT(a, b) LISSOM_RET_CHECK_OP(greater, #a " > " #b, a, b)
#define RET_CHECK_GE(a, b) LISSOM_RET_CHECK_OP(greater_equal, #a " >= " #b, a, b)
