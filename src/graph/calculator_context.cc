#include "lissom/graph/calculator_context.h"

#include <cstdio>
#include <filesystem>
#include <stdexcept>

#include "absl/strings/str_join.h"
#include "graph/environment.h"
#include "graph/errors.h"

namespace lissom {

void graph::ThrowMissingService(const char* key) {
  throw std::logic_error("the graph has no service " + Quoted(key));
}

std::shared_ptr<void> graph::RunEnvironment::FindService(const char* key,
                                                         const std::type_info& type) const {
  const auto found = services.find(key);
  return found != services.end() && *found->second.type == type ? found->second.object : nullptr;
}

std::shared_ptr<void> CalculatorContext::FindService(const char* key,
                                                     const std::type_info& type) const {
  return environment_->FindService(key, type);
}

const std::vector<std::string>& CalculatorContext::ResourceRoots() const {
  return environment_->roots;
}

absl::StatusOr<std::string> CalculatorContext::FindResource(std::string_view path) const {
  namespace fs = std::filesystem;
  const fs::path wanted(path);
  const std::vector<std::string>& roots = ResourceRoots();
  std::vector<fs::path> candidates;
  if (wanted.is_relative()) {
    for (const std::string& root : roots) candidates.push_back(root / wanted);
  }
  candidates.push_back(wanted);
  if (wanted.is_relative()) {
    for (const std::string& root : roots) candidates.push_back(root / wanted.filename());
  }
  for (const fs::path& candidate : candidates) {
    std::error_code ignored;
    if (!fs::is_regular_file(candidate, ignored)) continue;
    const std::lock_guard lock(environment_->mutex);
    return *environment_->resources_found.insert(candidate.string()).first;
  }
  const bool searched = wanted.is_relative() && !roots.empty();
  return absl::NotFoundError("cannot find " + graph::Quoted(path) +
                             (searched ? " under " + absl::StrJoin(roots, ", ") : ""));
}

Counter* CalculatorContext::GetCounter(std::string_view name) {
  const std::lock_guard lock(environment_->mutex);
  return &environment_->counters[absl::StrCat(NodeName(), "-", graph::Piece(name))];
}

void CalculatorContext::Warn(std::string_view text) const {
  const std::string message = absl::StrCat(NodeName(), ": ", graph::Piece(text));
  if (environment_->warn) {
    environment_->warn(message);
  } else {
    std::fprintf(stderr, "warning: %s\n", message.c_str());
  }
}

}  // namespace lissom
