// What a calculator declares in GetContract, before any instance of it exists.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "lissom/graph/forward.h"
#include "lissom/graph/graph_service.h"
#include "lissom/graph/packet_type.h"
#include "lissom/graph/timestamp.h"

namespace lissom {

// A node's part of the config.
class NodeConfigView {
 public:
  // The node's options of type T, from `options` or else `node_options`; the defaults if it has
  // none. The reference lasts as long as the graph.
  template <typename T>
  const T& Options() const {
    const google::protobuf::Message* options = FindOptions(T::default_instance());
    return options != nullptr ? static_cast<const T&>(*options) : T::default_instance();
  }
  template <typename T>
  bool HasOptions() const {
    return FindOptions(T::default_instance()) != nullptr;
  }
  const CalculatorOptions& Options() const;

  // Unique within the graph.
  const std::string& NodeName() const;
  const std::string& CalculatorType() const;

 protected:
  explicit NodeConfigView(const graph::NodePlan* plan) : plan_(plan) {}

 private:
  const google::protobuf::Message* FindOptions(const google::protobuf::Message& prototype) const;

  const graph::NodePlan* plan_;
};

class CalculatorContract : public NodeConfigView {
 public:
  PacketTypeSet& Inputs() { return inputs_; }
  PacketTypeSet& Outputs() { return outputs_; }
  PacketTypeSet& InputSidePackets() { return input_side_packets_; }
  PacketTypeSet& OutputSidePackets() { return output_side_packets_; }
  const std::string& GetNodeName() const { return NodeName(); }

  // "DefaultInputStreamHandler", "ImmediateInputStreamHandler", "SyncSetInputStreamHandler" or
  // "FixedSizeInputStreamHandler". A handler named in the config takes precedence.
  void SetInputStreamHandler(const std::string& name) { handler_ = name; }
  void SetInputStreamHandlerOptions(const MediaPipeOptions& options);

  // Also call Process, with empty inputs, when only the inputs' bounds have moved.
  void SetProcessTimestampBounds(bool enabled) { process_bounds_ = enabled; }
  // OutputStream::SetOffset for all outputs.
  void SetTimestampOffset(TimestampDiff offset) { offset_ = offset; }

  // A run does not start without the service, unless the request is made Optional.
  template <typename T>
  ServiceRequest& UseService(const GraphService<T>& service) {
    return services_[service.key];
  }

 private:
  friend struct graph::NodePlan;
  explicit CalculatorContract(const graph::NodePlan* plan) : NodeConfigView(plan) {}

  PacketTypeSet inputs_;
  PacketTypeSet outputs_;
  PacketTypeSet input_side_packets_;
  PacketTypeSet output_side_packets_;
  std::string handler_;
  std::shared_ptr<const MediaPipeOptions> handler_options_;
  bool process_bounds_ = false;
  std::optional<TimestampDiff> offset_;
  std::map<std::string, ServiceRequest> services_;
};

}  // namespace lissom
