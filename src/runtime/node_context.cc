#include "runtime/node_context.h"

#include "runtime/block_list.h"

namespace lissom {

Status NodeContext::SetOutput(int index, DataType type, const Shape& shape) {
  Tensor& tensor = tensors_[outputs_[index]];
  LISSOM_ENSURE(tensor.type == type, "output {} is declared {} but would be {}", index, tensor.type,
                type);
  LISSOM_ASSIGN(const size_t bytes, TensorBytes(type, shape));
  if (type == DataType::kString) {
    DeferOutput(index);
    return graph_.Own(outputs_[index], shape, 0);
  }
  if (during_inference_) return AllocateOutput(index, shape, bytes);
  tensor.shape = shape;
  tensor.bytes = bytes;
  return OkStatus();
}

void NodeContext::DeferOutput(int index) {
  graph_.states_[outputs_[index]].role = TensorRole::kDynamic;
}

Status NodeContext::RequireValue(int input_index) {
  LISSOM_ENSURE(has_input(input_index), "input {} is missing", input_index);
  if (is_constant(input_index)) return graph_.LoadConstant(inputs_[input_index], /*keep=*/true);
  graph_.nodes_[index_].needs_values = true;
  if (during_inference_) return OkStatus();
  return FailedPrecondition("input {} is known only during inference", input_index);
}

Status NodeContext::RequireVariable(int input_index) {
  LISSOM_ENSURE(
      has_input(input_index) && graph_.role(inputs_[input_index]) == TensorRole::kVariable,
      "input {} must be a variable tensor", input_index);
  return OkStatus();
}

void* NodeContext::AllocateParams(Footprint size) {
  return AllocateBlock(allocator(), graph_.nodes_[index_].blocks, size);
}

Status NodeContext::AllocateOutput(int index, const Shape& shape, size_t bytes) {
  const int tensor = outputs_[index];
  const DataType type = tensors_[tensor].type;
  LISSOM_ASSIGN(const size_t dense_bytes, TensorBytes(type, shape));
  if (graph_.role(tensor) != TensorRole::kDynamic) {
    LISSOM_ENSURE(shape == tensors_[tensor].shape, "output {} has the fixed shape {}, not {}",
                  index, tensors_[tensor].shape, shape);
    return OkStatus();
  }
  if (type != DataType::kString) bytes = dense_bytes;
  LISSOM_ENSURE(bytes <= kMaxTensorBytes, "output {} overflows the limit of {} bytes", index,
                kMaxTensorBytes);
  return graph_.Own(tensor, shape, bytes);
}

Result<CallableGraph*> NodeContext::subgraph(int index) {
  Interpreter& interpreter = graph_.interpreter_;
  LISSOM_ENSURE(index >= 0 && index < interpreter.subgraph_count(),
                "subgraph index {} is out of range (there are {})", index,
                interpreter.subgraph_count());
  LISSOM_ENSURE(!interpreter.subgraph(index).busy_, "subgraph {} calls itself", index);
  return &interpreter.subgraph(index);
}

}  // namespace lissom
