// Replaces subgraph nodes by their contents.
#pragma once

#include <string>
#include <vector>

#include "graph/subgraph_library.h"
#include "lissom/graph/calculator_framework.h"

namespace lissom::graph {

// One use of a subgraph.
struct Group {
  std::string label;
  int parent = -1;
};

struct NodeOrigin {
  std::string description;  // `file:line: node "name"`, to start a message with.
  int group = -1;
  CalculatorFactory factory{};
};

struct FlatGraph {
  // Every node is a calculator and has a name of its own.
  CalculatorGraphConfig config;
  std::vector<NodeOrigin> origins;  // One per node.
  std::vector<Group> groups;        // Parents come first.
};

// Names inside a subgraph get the prefix "<node name in lower case>__", as in MediaPipe.
absl::StatusOr<FlatGraph> Expand(const GraphFile& file, SubgraphLibrary* library);

// "file:line" for entry `index` of a field, or "file" if its line is unknown.
std::string Location(const GraphFile& file, const std::vector<int>& lines, size_t index);

}  // namespace lissom::graph
