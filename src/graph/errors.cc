#include "graph/errors.h"

#include <algorithm>
#include <numeric>
#include <sstream>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "lissom/graph/status_macros.h"

namespace lissom {
namespace {

// Levenshtein distance, ignoring case.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replace = diagonal + (absl::ascii_tolower(letter) != absl::ascii_tolower(b[j]));
      diagonal = std::exchange(row[j + 1], std::min({replace, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

absl::StatusCode ToAbslCode(StatusCode code) {
  switch (code) {
    case StatusCode::kOk:
      return absl::StatusCode::kOk;
    case StatusCode::kInvalidArgument:
      return absl::StatusCode::kInvalidArgument;
    case StatusCode::kNotFound:
      return absl::StatusCode::kNotFound;
    case StatusCode::kUnsupported:
      return absl::StatusCode::kUnimplemented;
    case StatusCode::kResourceExhausted:
      return absl::StatusCode::kResourceExhausted;
    case StatusCode::kFailedPrecondition:
      return absl::StatusCode::kFailedPrecondition;
    case StatusCode::kCancelled:
      return absl::StatusCode::kCancelled;
    default:
      return absl::StatusCode::kUnknown;
  }
}

}  // namespace

absl::Status ToAbslStatus(const Status& status) {
  if (status.ok()) return absl::OkStatus();
  return {ToAbslCode(status.code()), status.c_str()};
}

absl::Status tool::StatusStop() { return absl::OutOfRangeError("lissom::tool::StatusStop()"); }

StatusBuilder::StatusBuilder(absl::Status status) : status_(std::move(status)) {}

StatusBuilder::StatusBuilder(const char* file, int line, const char* failed_condition) {
  const std::string_view path = file;
  status_ = absl::InternalError(absl::StrCat("RET_CHECK failure (",
                                             graph::Piece(path.substr(path.rfind('/') + 1)), ":",
                                             line, ") ", failed_condition));
}

StatusBuilder::StatusBuilder(StatusBuilder&&) noexcept = default;
StatusBuilder::~StatusBuilder() = default;

StatusBuilder&& StatusBuilder::SetCode(absl::StatusCode code) && {
  status_ = absl::Status(code, status_.message());
  return std::move(*this);
}

std::ostream& StatusBuilder::Text() {
  if (text_ == nullptr) text_ = std::make_unique<std::ostringstream>();
  return *text_;
}

StatusBuilder::operator absl::Status() const {
  if (text_ == nullptr) return status_;
  const std::string text = static_cast<const std::ostringstream&>(*text_).str();
  return {status_.code(), absl::StrCat(status_.message(), "; ", text)};
}

namespace graph {

std::string Quoted(std::string_view name) {
  return absl::StrCat("\"", absl::Utf8SafeCEscape(Piece(name)), "\"");
}

absl::Status InContext(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(Piece(context), ": ", status.message())};
}

std::string Suggestion(std::string_view name, std::span<const std::string> candidates) {
  constexpr size_t kLongestName = 200;
  if (name.size() > kLongestName) return "";
  const std::string* nearest = nullptr;
  size_t least = name.size() / 3 + 2;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestName) continue;
    // A name that only lacks its usual ending is as near as one typing error.
    const bool lacks_ending = absl::EqualsIgnoreCase(candidate, std::string(name) + "Calculator");
    const size_t distance = lacks_ending ? 1 : EditDistance(name, candidate);
    if (distance < least && distance < candidate.size()) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest != nullptr ? "; did you mean " + Quoted(*nearest) + "?" : "";
}

absl::Status CurrentException() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return absl::InternalError(exception.what());
  } catch (...) {
    return absl::InternalError("an exception of unknown type");
  }
}

}  // namespace graph
}  // namespace lissom
