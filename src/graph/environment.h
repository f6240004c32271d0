// What the calculators of a graph share.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <typeinfo>
#include <vector>

#include "lissom/graph/calculator_context.h"

namespace lissom::graph {

struct RunEnvironment {
  struct Service {
    const std::type_info* type;
    std::shared_ptr<void> object;
  };

  // Null if there is none of that key and type.
  std::shared_ptr<void> FindService(const char* key, const std::type_info& type) const;

  // These do not change during a run.
  std::vector<std::string> roots;
  std::map<std::string, Service, std::less<>> services;
  std::function<void(const std::string&)> warn;

  std::mutex mutex;  // Guards what follows.
  std::set<std::string> resources_found;
  std::map<std::string, Counter> counters;
};

}  // namespace lissom::graph
