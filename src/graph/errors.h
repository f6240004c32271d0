// Helpers for error messages.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace lissom::graph {

// Abseil 20220623 may have a string_view of its own.
inline absl::string_view Piece(std::string_view text) { return {text.data(), text.size()}; }

// In double quotes, with control characters escaped.
std::string Quoted(std::string_view name);

template <typename... Pieces>
[[gnu::cold]] absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// The same error, reading "<context>: <message>". Success stays success.
absl::Status InContext(std::string_view context, const absl::Status& status);

// `; did you mean "x"?` for the candidate nearest to `name`, or nothing if none is near.
std::string Suggestion(std::string_view name, std::span<const std::string> candidates);

// The exception being handled, as an error.
absl::Status CurrentException();

// Runs users' code.
template <typename Function>
absl::Status CatchExceptions(const Function& function) {
  try {
    return function();
  } catch (...) {
    return CurrentException();
  }
}

}  // namespace lissom::graph
