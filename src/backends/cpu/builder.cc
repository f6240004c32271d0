#include "backends/cpu/builder.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "backends/cpu/layers/layers.h"
#include "runtime/node_context.h"

namespace lissom::cpu {
namespace {

// One call for a large block costs less than a fault for each of its pages. It is only a hint.
void MapPages([[maybe_unused]] void* block, [[maybe_unused]] size_t bytes) {
#ifdef MADV_POPULATE_WRITE
  const auto page = static_cast<size_t>(getpagesize());
  if (bytes >= 4 * page && std::align(page, page, block, bytes) != nullptr) {
    madvise(block, bytes, MADV_POPULATE_WRITE);
  }
#endif
}

}  // namespace

Builder::Builder(Subgraph& graph, Indices outputs, Precision precision, WeightCache& weights)
    : graph_(graph),
      vectors_(ActiveVectorInfo()),
      precision_(precision),
      weights_(weights),
      outputs_(outputs.begin(), outputs.end()) {}

int Builder::NewBuffer(DataType type, const ImageShape& shape, int32_t stride) {
  program_.buffers.push_back({.type = type, .shape = shape, .stride = stride});
  return static_cast<int>(program_.buffers.size()) - 1;
}

int Builder::NewConstant(const ImageShape& shape, int32_t stride, const float* data) {
  const int index = NewBuffer(DataType::kFloat32, shape, stride);
  program_.buffers[index].constant = data;
  return index;
}

int Builder::Reshaped(int dense, const ImageShape& shape) {
  if (buffer(dense).shape == shape) return dense;
  const int alias = NewBuffer(buffer(dense).type, shape, shape.channels);
  program_.buffers[alias].alias_of = program_.Storage(dense);
  return alias;
}

int Builder::Copy(int from, int32_t stride, int32_t tensor) {
  const int to = NewBuffer(buffer(from).type, buffer(from).shape, stride);
  program_.buffers[to].tensor = tensor;
  Layer layer = CopyLayer(buffer(from), buffer(to));
  layer.node = current_node_;
  layer.inputs[0] = from;
  layer.output = to;
  layer.feeds_next = tensor == kNoTensor && stride != buffer(from).shape.channels;
  Add(std::move(layer));
  return to;
}

Result<int> Builder::Input(int32_t tensor, const ImageShape& shape) {
  std::vector<int>& forms = forms_[tensor];
  if (forms.empty()) {
    if (graph_.is_constant(tensor)) LISSOM_TRY(graph_.LoadConstant(tensor, /*keep=*/true));
    forms.push_back(NewBuffer(graph_.tensor(tensor).type, shape, shape.channels));
    program_.buffers.back().tensor = tensor;
  }
  for (const int form : forms) {
    if (buffer(form).shape == shape) return form;
  }
  for (const int form : forms) {
    if (buffer(form).stride == buffer(form).shape.channels) return Reshaped(form, shape);
  }
  forms.push_back(Copy(forms[0], buffer(forms[0]).shape.channels, kNoTensor));
  return Reshaped(forms.back(), shape);
}

Result<int> Builder::Input(int32_t tensor, const ImageShape& shape, int32_t stride) {
  LISSOM_ASSIGN(const int any, Input(tensor, shape));
  if (buffer(any).stride == stride) return any;
  std::vector<int>& forms = forms_[tensor];
  for (const int form : forms) {
    if (buffer(form).shape == shape && buffer(form).stride == stride) return form;
  }
  return forms.emplace_back(Copy(any, stride, kNoTensor));
}

Status Builder::Finish(const Operation& operation, int32_t stride, Layer layer) {
  const ImageShape& shape = operation.output_shape;
  const int output = NewBuffer(StoredType(operation.output), shape, stride);
  const bool is_exported = outputs_.contains(operation.output);
  const bool needs_copy = is_exported && stride != shape.channels;
  if (is_exported && !needs_copy) program_.buffers[output].tensor = operation.output;
  current_node_ = operation.node;
  layer.name = operation.name;
  layer.node = operation.node;
  layer.output = output;
  Add(std::move(layer));
  forms_[operation.output] = {output};
  if (needs_copy)
    forms_[operation.output].push_back(Copy(output, shape.channels, operation.output));
  return OkStatus();
}

Status Builder::Alias(const Operation& operation) {
  current_node_ = operation.node;
  const ImageShape& shape = operation.output_shape;
  LISSOM_ASSIGN(int same, Input(operation.input, shape));
  if (outputs_.contains(operation.output)) same = Copy(same, shape.channels, operation.output);
  forms_[operation.output] = {same};
  return OkStatus();
}

Result<const Tensor*> Builder::Constant(int32_t tensor) {
  LISSOM_TRY(graph_.LoadConstant(tensor, /*keep=*/false));
  loaded_constants_.push_back(tensor);
  return &graph_.tensor(tensor);
}

Status Builder::KeepInputs(int node) {
  for (const int32_t tensor : graph_.node(node).inputs) {
    if (graph_.is_constant(tensor)) LISSOM_TRY(graph_.LoadConstant(tensor, /*keep=*/true));
  }
  return OkStatus();
}

const Tensor* Builder::HalfSource(int32_t tensor) const {
  if (graph_.producer(tensor) < 0) return nullptr;
  const Node& node = graph_.node(graph_.producer(tensor));
  if (node.op->code != BuiltinOp::kDequantize) return nullptr;
  const int32_t source = node.inputs[0];
  const bool is_plain_half = graph_.role(source) == TensorRole::kConstant &&
                             graph_.tensor(source).type == DataType::kFloat16 &&
                             !graph_.def().tensor(source).is_sparse();
  return is_plain_half ? &graph_.tensor(source) : nullptr;
}

void Builder::ReleaseConstants() {
  for (const int32_t tensor : loaded_constants_) graph_.UnloadConstant(tensor);
  loaded_constants_.clear();
}

Status Builder::Evaluate(const Operation& operation, std::span<uint8_t> values,
                         std::span<uint8_t> results) {
  const auto over = [&](int32_t index, std::span<uint8_t> bytes) {
    Tensor tensor = graph_.tensor(index);
    tensor.shape = {static_cast<int32_t>(bytes.size())};
    tensor.data = bytes.data();
    tensor.bytes = bytes.size();
    return tensor;
  };
  Tensor tensors[] = {over(operation.input, values), over(operation.output, results)};
  static constexpr int32_t kInput[] = {0};
  static constexpr int32_t kOutput[] = {1};
  const Node& node = graph_.node(operation.node);
  NodeContext services(graph_, operation.node, /*during_inference=*/true);
  RunContext context({tensors, kInput, kOutput}, node.scratch, &services);
  return node.op->run(node.params, context);
}

Result<void*> Builder::AllocateBytes(size_t bytes) {
  Allocator& allocator = graph_.allocator();
  void* block = allocator.Allocate(bytes, allocator.tensor_alignment());
  if (block == nullptr) return OutOfMemory(bytes);
  (owner_ != nullptr ? *owner_ : program_.blocks)
      .emplace_back(block, Program::Release{&allocator, bytes});
  MapPages(block, bytes);
  return std::memset(block, 0, bytes);
}

}  // namespace lissom::cpu
