// Loading a graph, and the memory of individual tensors.

#include "lissom/runtime/subgraph.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "lissom/runtime/interpreter.h"
#include "runtime/block_list.h"
#include "runtime/node_context.h"

namespace lissom {
namespace {

// Stands in `producer` for the graph's inputs while the data flow is checked.
constexpr int32_t kCaller = -2;

bool IsAligned(uintptr_t address, DataType type) {
  return address % std::clamp<size_t>(BytesPerElement(type), 1, alignof(int64_t)) == 0;
}

void PointAtHost(Tensor& tensor, void* data) {
  tensor.data = data;
#ifndef LISSOM_FIRMWARE
  tensor.device = {};
#endif
}

}  // namespace

Subgraph::Subgraph(Interpreter& interpreter, int index)
    : interpreter_(interpreter),
      index_(index),
      tensors_(allocator()),
      states_(allocator()),
      capacities_(allocator()),
      nodes_(allocator()),
      order_(allocator()),
      steps_(allocator()),
      step_tensors_(allocator()) {}

Subgraph::~Subgraph() {
  ReleasePlan();
  for (int node = 0; node < node_count(); ++node) ReleaseNode(node);
  for (size_t tensor = 0; tensor < states_.size(); ++tensor) Disown(static_cast<int>(tensor));
  FreeBlocks(allocator(), added_node_blocks_);
}

SubgraphDef Subgraph::def() const { return interpreter_.model().subgraph(index_); }
ResourceTable& Subgraph::resources() const { return interpreter_.resources_; }
Allocator& Subgraph::allocator() const { return interpreter_.allocator_; }

Status Subgraph::Load(const Resolver& resolver) {
  const SubgraphDef graph = def();
  LISSOM_TRY(tensors_.Resize(graph.tensor_count()));
  LISSOM_TRY(states_.Resize(graph.tensor_count()));
  LISSOM_TRY(nodes_.Resize(graph.operator_count()));
  LISSOM_TRY(order_.Resize(graph.operator_count()));
  std::iota(order_.begin(), order_.end(), 0);

  for (const int32_t tensor : inputs()) {
    states_[tensor].producer = kCaller;
    states_[tensor].is_input = true;
  }
  for (int index = 0; index < node_count(); ++index) {
    const OperatorDef op = graph.op(index);
    nodes_[index].op = resolver.Find(op.id());
    nodes_[index].inputs = op.inputs();
    nodes_[index].outputs = op.outputs();
    for (const int32_t tensor : op.outputs()) {
      LISSOM_ENSURE(producer(tensor) == -1 && !graph.tensor(tensor).is_variable(),
                    "node {} writes tensor {}, which already has a source", index, tensor);
      states_[tensor].producer = index;
    }
  }
  for (int index = 0; index < tensor_count(); ++index) LISSOM_TRY(LoadTensor(index));
  for (Node& node : nodes_) {
    if (node.op->select == nullptr) continue;
    node.op = node.op->select({tensors_.begin(), node.inputs, node.outputs});
  }
  LISSOM_TRY(CheckDataFlow());
  LinkProducers();
  ResetVariables();
  return OkStatus();
}

Status Subgraph::LoadTensor(int index) {
  const TensorDef stored = def().tensor(index);
  Tensor& tensor = tensors_[index];
  tensor.type = stored.type();
  tensor.shape = stored.shape();
  tensor.quantization = stored.quantization();
  LISSOM_ASSIGN(tensor.bytes, TensorBytes(tensor.type, tensor.shape));
  const bool is_string = tensor.type == DataType::kString;

  TensorState& state = states_[index];
  if (stored.is_variable()) {
    LISSOM_ENSURE(!is_string && !stored.is_sparse(), "tensor {} cannot be a variable", index);
    state.role = TensorRole::kVariable;
    return Own(index, tensor.shape, tensor.bytes);
  }
  const Bytes data = stored.data();
  if (state.producer != -1 || (data.empty() && tensor.elements() != 0 && !stored.is_sparse())) {
    if (is_string) state.role = TensorRole::kDynamic;
    return OkStatus();
  }
  state.role = TensorRole::kConstant;
  if (is_string || stored.is_sparse()) tensor.bytes = data.size();
  // Counted from the file's start, so that the memory needed does not depend on where it lies.
  const auto offset = static_cast<uintptr_t>(data.data() - interpreter_.model().bytes().data());
  if (data.empty() || IsAligned(offset, is_string ? DataType::kInt32 : tensor.type)) {
    tensor.data = const_cast<uint8_t*>(data.data());
  } else {
    LISSOM_TRY(Own(index, tensor.shape, tensor.bytes));
    CopyBytes(tensor.data, data.data(), tensor.bytes);
  }
  return OkStatus();
}

// Whatever is read must have been written before.
Status Subgraph::CheckDataFlow() {
  const auto check = [&](int32_t tensor, int reader, bool accepts_sparse) -> Status {
    states_[tensor].is_read = true;
    if (role(tensor) == TensorRole::kConstant) {
      if (accepts_sparse || !def().tensor(tensor).is_sparse()) return OkStatus();
      return Unsupported("tensor {} is sparse, which is not supported here", tensor);
    }
    LISSOM_ENSURE(role(tensor) == TensorRole::kVariable ||
                      (producer(tensor) != -1 && producer(tensor) < reader),
                  "tensor {} '{}' is read before anything writes it", tensor,
                  def().tensor(tensor).name());
    return OkStatus();
  };
  for (int index = 0; index < node_count(); ++index) {
    for (const int32_t tensor : nodes_[index].inputs) {
      if (tensor == kNoTensor) continue;
      LISSOM_TRY(Annotate(index, check(tensor, index, nodes_[index].op->has(kReadsSparse))));
    }
  }
  for (const int32_t tensor : outputs()) LISSOM_TRY(check(tensor, node_count(), false));
  return OkStatus();
}

void Subgraph::LinkProducers() {
  for (TensorState& state : states_) state.producer = -1;
  for (const int32_t node : order_) {
    for (const int32_t tensor : nodes_[node].outputs) states_[tensor].producer = node;
  }
}

void Subgraph::ReleaseNode(int index) {
  Node& node = nodes_[index];
  if (node.op == nullptr) return;
  if (node.params != nullptr && node.op->params_bytes != 0) {
    allocator().Free(node.params, node.op->params_bytes);
  }
  if (node.op->release != nullptr) {
    NodeContext context(*this, index, false);
    node.op->release(context);
  }
  FreeBlocks(allocator(), node.blocks);
}

Status Subgraph::Own(int tensor, const Shape& shape, size_t bytes) {
  TensorState& state = states_[tensor];
  LISSOM_ENSURE(!state.is_bound, "tensor {} is bound to a buffer, so it needs a fixed shape",
                tensor);
  LISSOM_TRY(capacities_.Resize(tensors_.size()));
  OwnedTensor owned{tensors_[tensor], capacities_[tensor]};
  LISSOM_TRY(owned.Allocate(allocator(), owned.view.type, shape, bytes));
  if (shape != tensors_[tensor].shape) state.is_resized = true;
  tensors_[tensor] = owned.view;
  capacities_[tensor] = owned.capacity;
  return OkStatus();
}

void Subgraph::Disown(int tensor) {
  TensorState& state = states_[tensor];
  if (state.is_bound) return;
  if (!capacities_.empty() && capacities_[tensor] != 0) {
    allocator().Free(tensors_[tensor].data, std::exchange(capacities_[tensor], 0));
  }
  tensors_[tensor].data = nullptr;
  state.is_loaded = false;
}

void Subgraph::ResetVariables() {
  for (int index = 0; index < tensor_count(); ++index) {
    Tensor& tensor = tensors_[index];
    if (role(index) != TensorRole::kVariable || tensor.bytes == 0) continue;
    const Bytes initial = def().tensor(index).data();
    if (initial.size() >= tensor.bytes) {
      CopyBytes(tensor.data, initial.data(), tensor.bytes);
    } else {
      const int zero = tensor.type == DataType::kInt8 ? tensor.quantization.zero_point() : 0;
      std::memset(tensor.data, zero, tensor.bytes);
    }
  }
}

Status Subgraph::ResizeInput(int index, const Shape& shape) {
  LISSOM_ENSURE(index >= 0 && index < input_count(), "input {} is out of range (there are {})",
                index, input_count());
  Tensor& tensor = input(index);
  LISSOM_ASSIGN(const size_t bytes, TensorBytes(tensor.type, shape));
  if (shape == tensor.shape) return OkStatus();
  if (busy_) return FailedPrecondition("subgraph {} cannot be resized while it runs", index_);
  const int32_t id = inputs()[index];
  if (role(id) == TensorRole::kVariable) {
    LISSOM_TRY(Own(id, shape, bytes));
    ResetVariables();
  } else {
    Disown(id);
    tensor.shape = shape;
    tensor.bytes = bytes;
  }
  prepared_ = false;
  return OkStatus();
}

Status Subgraph::WriteInput(int index, const Tensor& value) {
  LISSOM_ENSURE(index >= 0 && index < input_count(), "input {} is out of range (there are {})",
                index, input_count());
  Tensor& tensor = input(index);
  LISSOM_ENSURE(value.type == tensor.type && value.shape == tensor.shape,
                "input {} is {} {}, not {} {}", index, tensor.type, tensor.shape, value.type,
                value.shape);
  if (value.device) return BindDeviceBuffer(inputs()[index], value.device);
  if (tensor.type == DataType::kString) {
    LISSOM_TRY(Own(inputs()[index], value.shape, value.bytes));
  } else if (!prepared_ || tensor.device) {
    return FailedPrecondition("input {} has no host memory; call Prepare first", index);
  }
  LISSOM_ENSURE(value.bytes == tensor.bytes, "input {} takes {} bytes, not {}", index, tensor.bytes,
                value.bytes);
  CopyBytes(tensor.data, value.data, value.bytes);
  return OkStatus();
}

Status Subgraph::Bind(int tensor, size_t capacity) {
  const bool is_port = std::ranges::count(inputs(), tensor) + std::ranges::count(outputs(), tensor);
  LISSOM_ENSURE(is_port && role(tensor) == TensorRole::kActivation,
                "tensor {} is not an input or output of fixed shape", tensor);
  LISSOM_TRY(capacities_.Resize(tensors_.size()));
  capacities_[tensor] = capacity;
  if (!states_[tensor].is_bound) prepared_ = false;
  states_[tensor].is_bound = true;
  return OkStatus();
}

Status Subgraph::BindHostBuffer(int tensor, void* data, size_t bytes) {
  LISSOM_ENSURE(tensor >= 0 && tensor < tensor_count(), "tensor {} is out of range", tensor);
  Tensor& view = tensors_[tensor];
  LISSOM_ENSURE(data != nullptr && IsAligned(reinterpret_cast<uintptr_t>(data), view.type),
                "the buffer for tensor {} is null or misaligned", tensor);
  LISSOM_ENSURE(!prepared_ || bytes >= view.bytes, "tensor {} needs {} bytes, the buffer has {}",
                tensor, view.bytes, bytes);
  LISSOM_TRY(Bind(tensor, bytes));
  if (view.device) prepared_ = false;
  PointAtHost(view, data);
  return OkStatus();
}

Status Subgraph::BindDeviceBuffer(int tensor, DeviceBuffer buffer) {
  LISSOM_ENSURE(buffer, "no device buffer was given for tensor {}", tensor);
#ifdef LISSOM_FIRMWARE
  return Unsupported("firmware has no device buffers");
#else
  LISSOM_TRY(Bind(tensor, SIZE_MAX));
  if (!tensors_[tensor].device) prepared_ = false;
  tensors_[tensor].data = nullptr;
  tensors_[tensor].device = buffer;
  has_device_tensors_ = true;
  return OkStatus();
#endif
}

void Subgraph::Unbind(int tensor) {
  if (!is_bound(tensor)) return;
  PointAtHost(tensors_[tensor], nullptr);
  states_[tensor].is_bound = false;
  capacities_[tensor] = 0;
  prepared_ = false;
}

}  // namespace lissom
