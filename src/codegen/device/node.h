// Runs an op of the catalogue, prepared by the compiler, on tensors that are described in flash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "codegen/device/memory.h"
#include "lissom/ops/op.h"

namespace lissom::compiled {

constexpr Quantization MakeQuantization(std::span<const float> scales,
                                        std::span<const int64_t> zero_points, int32_t axis = 0) {
  Quantization result;
  result.scales = scales.data();
  result.scale_count = static_cast<int32_t>(scales.size());
  result.zero_points = zero_points.data();
  result.zero_point_per_channel = zero_points.size() > 1;
  result.axis = axis;
  return result;
}

constexpr Tensor MakeTensor(DataType type, const Shape& shape, const void* data, size_t bytes,
                            const Quantization& quantization = {}) {
  Tensor tensor;
  tensor.type = type;
  tensor.shape = shape;
  tensor.data = const_cast<void*>(data);
  tensor.bytes = bytes;
  tensor.quantization = quantization;
  return tensor;
}

struct FixedNode {
  const Tensor* tensors;  // Ops write the elements of fixed tensors, but never their descriptions.
  Indices inputs;
  Indices outputs;
  void* scratch = nullptr;
  void* state = nullptr;

  NodeTensors view() const { return {const_cast<Tensor*>(tensors), inputs, outputs}; }
};

// What Prepare leaves for Run.
struct PreparedNode {
  void* params;
  void* scratch;
  void* state;
  bool is_started;
};

// A node whose op is the user's; see custom_node.h.
struct CustomNode {
  const Op* op;
  OpId id;
  Bytes options;
  FixedNode fixed;
  std::span<const bool> is_constant;  // For each of the tensors.
  std::span<const bool> is_variable;
  int32_t subgraph_index;
  int32_t node_index;
  PreparedNode* prepared;
};

// The services that make sense when all shapes are fixed. The compiler refuses the catalogue's ops
// that ask for any other.
class FixedServices : public OpServices {
 public:
  explicit FixedServices(const FixedNode& node) : node_(node), state_(node.state) {}

  Status AllocateOutput(int index, const Shape& shape, size_t bytes) override;
  Result<CallableGraph*> subgraph(int index) override;
  ResourceTable& resources() override { __builtin_trap(); }
  Allocator& allocator() override { __builtin_trap(); }
  Status CheckCancelled() override { return OkStatus(); }
  const Op& op() const override { __builtin_trap(); }
  void*& node_state() override { return state_; }
  int node_index() const override { return 0; }
  int subgraph_index() const override { return 0; }

 private:
  const FixedNode& node_;
  void* state_;
};

template <typename Definition>
Status RunNode(const typename Definition::Params& params, const FixedNode& node) {
  FixedServices services(node);
  RunContext context(node.view(), node.scratch, &services);
  return Definition::Run(params, context);
}

// Returns the status's code, and if it is an error keeps "<where>: <message>" for LastError.
int Check(const Status& status, const char* where);
const char* LastError();

}  // namespace lissom::compiled
