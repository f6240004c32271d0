// The calculators and subgraphs that the program has registered.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lissom/graph/calculator_framework.h"
#include "lissom/graph/graph_file.h"

namespace lissom::graph {

// Nothing, a calculator, or a subgraph's text or builder.
using Registration =
    std::variant<std::monostate, CalculatorFactory, std::string_view, SubgraphBuilder>;

bool Register(std::string_view name, Registration registration);
// Fails if the name was registered twice.
absl::StatusOr<Registration> FindRegistration(const std::string& name);
std::vector<std::string> RegisteredNames();

// "C" for "a::b::C" or "a.b.C".
std::string Unqualified(std::string_view name);

}  // namespace lissom::graph
