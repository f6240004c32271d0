#include "graph/registry.h"

#include <map>
#include <mutex>

#include "graph/errors.h"

namespace lissom {
namespace graph {
namespace {

struct Registry {
  std::mutex mutex;
  std::multimap<std::string, Registration> entries;
};

Registry& TheRegistry() {
  static auto* registry = new Registry;
  return *registry;
}

}  // namespace

std::string Unqualified(std::string_view name) {
  return std::string(name.substr(name.find_last_of(":.") + 1));
}

bool Register(std::string_view name, Registration registration) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  registry.entries.emplace(Unqualified(name), registration);
  return true;
}

absl::StatusOr<Registration> FindRegistration(const std::string& name) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const auto [first, last] = registry.entries.equal_range(name);
  if (first == last) return Registration();
  if (std::next(first) != last) {
    return absl::AlreadyExistsError("the program registers " + Quoted(name) + " more than once");
  }
  return first->second;
}

std::vector<std::string> RegisteredNames() {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  std::vector<std::string> names;
  names.reserve(registry.entries.size());
  for (const auto& [name, registration] : registry.entries) names.push_back(name);
  return names;
}

}  // namespace graph

bool RegisterCalculator(std::string_view name, CalculatorFactory factory) {
  return graph::Register(name, factory);
}

bool RegisterSubgraph(std::string_view name, std::string_view text) {
  return graph::Register(name, text);
}

bool RegisterSubgraph(std::string_view name, SubgraphBuilder builder) {
  return graph::Register(name, builder);
}

}  // namespace lissom
