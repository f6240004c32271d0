// What a calculator can reach during Open, Process and Close.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "lissom/graph/calculator_contract.h"
#include "lissom/graph/ports.h"

namespace lissom {

class Counter {
 public:
  void Increment() { IncrementBy(1); }
  void IncrementBy(int64_t amount) { value_.fetch_add(amount, std::memory_order_relaxed); }
  int64_t Get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<int64_t> value_{0};
};

class CalculatorContext : public NodeConfigView {
 public:
  // Unstarted in Open, Done in Close, and 0 in the Process of a source.
  Timestamp InputTimestamp() const { return input_timestamp_; }

  InputStreamShardSet& Inputs() { return inputs_; }
  const InputStreamShardSet& Inputs() const { return inputs_; }
  OutputStreamShardSet& Outputs() { return outputs_; }
  const OutputStreamShardSet& Outputs() const { return outputs_; }
  // An optional side packet that was not given is empty.
  const PacketSet& InputSidePackets() const { return input_side_packets_; }
  OutputSidePacketSet& OutputSidePackets() { return output_side_packets_; }

  // OutputStream::SetOffset for all outputs.
  void SetOffset(TimestampDiff offset) {
    for (OutputStream& output : outputs_) output.SetOffset(offset);
  }

  template <typename T>
  ServiceBinding<T> Service(const GraphService<T>& service) const {
    return {service.key, std::static_pointer_cast<T>(FindService(service.key, typeid(T)))};
  }

  // The file that a config means by `path`, such as a model. The first that exists of: `path` under
  // each root, `path` itself, and its last component under each root.
  absl::StatusOr<std::string> FindResource(std::string_view path) const;
  // The folders given to CalculatorGraph::AddRoot.
  const std::vector<std::string>& ResourceRoots() const;

  // Listed by CalculatorGraph::GetCounters as "<node name>-<name>".
  Counter* GetCounter(std::string_view name);

  // Tells the user something that does not stop the run. See CalculatorGraph::SetWarningHandler.
  void Warn(std::string_view text) const;

  // In Close, the error that ended the run, if one did.
  const absl::Status& GraphStatus() const { return graph_status_; }

 private:
  friend class graph::Node;
  CalculatorContext(const graph::NodePlan* plan, graph::RunEnvironment* environment)
      : NodeConfigView(plan), environment_(environment) {}
  std::shared_ptr<void> FindService(const char* key, const std::type_info& type) const;

  Timestamp input_timestamp_;
  InputStreamShardSet inputs_;
  OutputStreamShardSet outputs_;
  PacketSet input_side_packets_;
  OutputSidePacketSet output_side_packets_;
  absl::Status graph_status_;
  graph::RunEnvironment* environment_;
};

}  // namespace lissom
