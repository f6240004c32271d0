// Option messages in their two forms, and `option_value`.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "lissom/graph/graph_file.h"

namespace lissom::graph {

using NodeConfig = CalculatorGraphConfig::Node;
using OptionList = std::vector<std::unique_ptr<google::protobuf::Message>>;

// Copies of a node's option messages: its extensions, then its `node_options`.
absl::StatusOr<OptionList> UnpackOptions(const NodeConfig& node);

// The first message with the type of `prototype`, or null.
google::protobuf::Message* FindByType(const OptionList& options,
                                      const google::protobuf::Message& prototype);

// What `option_value` reads inside `graph`: its `graph_options` with those of `caller` merged over
// them. If it declares none, the caller's options.
absl::StatusOr<OptionList> GraphOptions(const CalculatorGraphConfig& graph,
                                        const NodeConfig& caller);

// Carries out the node's `option_value` entries and removes them.
absl::Status ApplyOptionValues(const OptionList& graph_options, NodeConfig* node);

}  // namespace lissom::graph
