// What an application can give to the calculators that run models.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "lissom/graph/graph_service.h"
#include "lissom/host/host_interpreter.h"

namespace lissom::calculators {

// One inference node, as it opens.
struct InferenceRequest {
  // What the node's options ask for.
  enum class Device : uint8_t { kCpu, kGpu, kNnapi };

  std::string node_name;
  Device device = Device::kCpu;
};

// The functions may be unset, and may be called from several threads at once. A node that asks for
// a device which neither of them serves uses Lissom's GPU backend, or else the CPU, and warns.
struct InferenceSettings {
  // Add your custom ops here. A node's OP_RESOLVER side packet takes its place.
  DynamicResolver resolver = DynamicResolver::WithAllOps();
  // For nodes whose options give no count.
  int threads = 1;
  Precision precision = Precision::kFull;
  // A backend for this node to try before the CPU's, or null.
  std::function<std::shared_ptr<Backend>(const InferenceRequest&)> make_backend;
  // Gets the loaded model before it is prepared, to call Subgraph::ReplaceNodes on. Returns whether
  // it took over any of the model.
  std::function<absl::StatusOr<bool>(const InferenceRequest&, Interpreter&)> apply_delegate;
};

// For CalculatorGraph::SetServiceObject.
inline constexpr GraphService<InferenceSettings> kInferenceService("lissom.inference");

// A file's contents, as ResourceProviderCalculator gives them.
class Resource {
 public:
  Resource(std::string name, std::string contents)
      : name_(std::move(name)), contents_(std::move(contents)) {}

  // For messages.
  const std::string& name() const { return name_; }
  const void* data() const { return contents_.data(); }
  size_t length() const { return contents_.size(); }
  std::string_view ToStringView() const { return contents_; }

 private:
  std::string name_;
  std::string contents_;
};

}  // namespace lissom::calculators
