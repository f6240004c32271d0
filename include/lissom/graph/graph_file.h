// Graph configs, with where their parts were written.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "lissom/graph/forward.h"
#include "mediapipe/framework/calculator.pb.h"

namespace lissom {

struct GraphFile {
  CalculatorGraphConfig config;
  std::string name;  // For messages.
  // The line of each entry of these fields of `config`. May be empty.
  std::vector<int> node_lines;
  std::vector<int> input_stream_lines;
  std::vector<int> output_stream_lines;
  std::vector<int> output_side_packet_lines;
};

// Reads protobuf's text or binary format, whichever the file holds.
absl::StatusOr<GraphFile> LoadGraphFile(const std::string& path);
absl::StatusOr<GraphFile> ParseGraphText(std::string_view text, std::string name = "config");

// Parses any message. Errors read "<name>:<line>:<column>: <cause>".
absl::Status ParseTextProto(std::string_view text, google::protobuf::Message* message,
                            const std::string& name = "text");

namespace graph {
void ThrowIfError(const absl::Status& status);
}  // namespace graph

// For text that is part of the program. Throws std::logic_error if it is wrong.
template <typename T>
T ParseTextProtoOrDie(std::string_view text) {
  T message;
  graph::ThrowIfError(ParseTextProto(text, &message));
  return message;
}

// Makes a subgraph's config to suit the node that uses it.
using SubgraphBuilder =
    absl::StatusOr<CalculatorGraphConfig> (*)(const CalculatorGraphConfig::Node& node);
bool RegisterSubgraph(std::string_view name, SubgraphBuilder builder);

// Copies the node's options of the type of `options`, in either form. False if it has none.
bool GetNodeOptions(const CalculatorGraphConfig::Node& node, google::protobuf::Message* options);

}  // namespace lissom
