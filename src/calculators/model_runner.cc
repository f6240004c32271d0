#include "calculators/model_runner.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace lissom::calculators {
namespace {

// Stands for buffers that exist only during a run, while the graph is prepared. Never touched.
alignas(64) uint8_t placeholder[64];

Status CompleteOrder(const char* kind, int count, std::vector<int>& order) {
  std::vector<int> plain(count);
  std::iota(plain.begin(), plain.end(), 0);
  if (order.empty()) order = plain;
  LISSOM_ENSURE(std::ranges::is_permutation(order, plain),
                "`{}_tensor_indices_map` must list each of the model's {} {}s once", kind, count,
                kind);
  return OkStatus();
}

Status CheckCarriable(const lissom::Tensor& tensor) {
  if (BitsPerElement(tensor.type) != 0) return OkStatus();
  return Unsupported("the model has a {} input or output, which packets cannot carry", tensor.type);
}

// Without elements.
Tensor PatternOf(const lissom::Tensor& tensor) {
  Tensor::QuantizationParameters quantization;
  if (tensor.quantization.scale_count == 1) {
    quantization = {tensor.quantization.scale(), tensor.quantization.zero_point()};
  }
  return {tensor.type, std::vector<int>(tensor.shape.begin(), tensor.shape.end()), quantization,
          nullptr};
}

}  // namespace

Status ModelRunner::Open(std::vector<int> input_order, std::vector<int> output_order) {
  LISSOM_TRY(CompleteOrder("input", graph_.input_count(), input_order));
  LISSOM_TRY(CompleteOrder("output", graph_.output_count(), output_order));
  // Only preparing tells which outputs have a fixed shape.
  LISSOM_TRY(graph_.Prepare());
  for (const int index : input_order) {
    const int tensor = graph_.inputs()[index];
    LISSOM_TRY(CheckCarriable(graph_.tensor(tensor)));
    inputs_.push_back({index, tensor});
    if (graph_.role(tensor) == TensorRole::kActivation) {
      LISSOM_TRY(graph_.BindHostBuffer(tensor, placeholder, SIZE_MAX));
    }
  }
  for (const int index : output_order) {
    const int tensor = graph_.outputs()[index];
    LISSOM_TRY(CheckCarriable(graph_.tensor(tensor)));
    Output& output = outputs_.emplace_back(Output{tensor});
    if (graph_.role(tensor) == TensorRole::kActivation && graph_.producer(tensor) != -1 &&
        std::ranges::count(graph_.outputs(), tensor) == 1) {
      output.pattern = PatternOf(graph_.tensor(tensor));
    }
  }
  return Prepare();
}

Status ModelRunner::Prepare() {
  for (const Output& output : outputs_) {
    if (output.pattern) LISSOM_TRY(graph_.BindHostBuffer(output.tensor, placeholder, SIZE_MAX));
  }
  LISSOM_TRY(graph_.Prepare());
  for (Output& output : outputs_) {
    if (output.pattern) output.pattern = PatternOf(graph_.tensor(output.tensor));
  }
  return OkStatus();
}

// Pools mostly hand out the same buffer frame after frame.
Status ModelRunner::Bind(int tensor, void* data, size_t bytes) {
  const bool is_bound = graph_.is_prepared() && graph_.tensor(tensor).data == data;
  return is_bound ? OkStatus() : graph_.BindHostBuffer(tensor, data, bytes);
}

Status ModelRunner::Feed(const Input& input, const Tensor& value) {
  lissom::Tensor& tensor = graph_.tensor(input.tensor);
  const Shape shape{std::span(value.shape().dims)};
  if (value.shape().is_dynamic) LISSOM_TRY(graph_.ResizeInput(input.index, shape));
  // As in MediaPipe, only the count of elements has to match.
  LISSOM_ENSURE(value.element_type() == tensor.type && value.bytes() == tensor.bytes,
                "the model's input {} is {} {}, but the tensor is {} {}", input.index, tensor.type,
                tensor.shape, value.element_type(), shape);
  if (!value.ready_on_cpu()) return graph_.BindDeviceBuffer(input.tensor, value.device_buffer());
  void* data = value.GetCpuWriteView().buffer<void>();  // The graph only reads its inputs.
  if (graph_.role(input.tensor) == TensorRole::kActivation) {
    return Bind(input.tensor, data, value.bytes());
  }
  LISSOM_ENSURE(graph_.role(input.tensor) == TensorRole::kVariable,
                "the model's input {} is a constant", input.index);
  CopyBytes(tensor.data, data, tensor.bytes);
  return OkStatus();
}

Status ModelRunner::Run(std::span<const Tensor> inputs, std::vector<Tensor>& outputs) {
  LISSOM_ENSURE(inputs.size() == inputs_.size(), "the model takes {} tensors, not {}",
                inputs_.size(), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) LISSOM_TRY(Feed(inputs_[i], inputs[i]));
  if (!graph_.is_prepared()) LISSOM_TRY(Prepare());

  outputs.clear();
  outputs.reserve(outputs_.size());
  for (Output& output : outputs_) {
    if (!output.pattern) continue;
    Buffer buffer = output.pool.Acquire(output.pattern->bytes());
    LISSOM_TRY(Bind(output.tensor, buffer.get(), output.pattern->bytes()));
    outputs.push_back(output.pattern->WithElements(std::move(buffer)));
  }
  LISSOM_TRY(graph_.Invoke());
  for (int i = 0; i < output_count(); ++i) {
    if (outputs_[i].pattern) continue;
    const lissom::Tensor& tensor = graph_.tensor(outputs_[i].tensor);
    LISSOM_ENSURE(!tensor.device, "output {} is on a device, and cannot be copied", i);
    Buffer buffer = outputs_[i].pool.Acquire(tensor.bytes);
    CopyBytes(buffer.get(), tensor.data, tensor.bytes);
    outputs.insert(outputs.begin() + i, PatternOf(tensor).WithElements(std::move(buffer)));
  }
  return OkStatus();
}

}  // namespace lissom::calculators
