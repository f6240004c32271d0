#include "capi/tensor_mirror.h"

#include <cstring>

namespace lissom::capi {
namespace {

constexpr size_t kRoom = 16;

// Indexed by TensorRole.
constexpr TfLiteAllocationType kAllocationTypes[] = {
    kTfLiteArenaRw, kTfLiteMmapRo, kTfLitePersistentRo, kTfLiteArenaRwPersistent, kTfLiteDynamic};

}  // namespace

TensorMirror::~TensorMirror() {
  for (TfLiteTensor& tensor : tensors_) TfLiteTensorFree(&tensor);
  for (OwnedTensor& memory : added_memory_) memory.Free(graph_.allocator());
}

void TensorMirror::Load() {
  tensors_.reserve(graph_.tensor_count() + 8 * kRoom);
  Add(graph_.tensor_count());
  const SubgraphDef def = graph_.def();
  for (int index = 0; index < graph_.tensor_count(); ++index) {
    Describe(def.tensor(index), tensors_[index]);
  }
  PublishAll();
}

TfLiteTensor& TensorMirror::Publish(int index) {
  TfLiteTensor& tensor = tensors_[index];
  if (OwnsData(tensor) || index >= graph_.tensor_count()) return tensor;
  const Tensor& source = graph_.tensor(index);
  const TensorRole role = graph_.role(index);
  SetDims(tensor, source.shape);
  // The caller's buffer is checked against a new size only when the graph is prepared.
  const bool may_overflow = tensor.allocation_type == kTfLiteCustom && !graph_.is_prepared();
  tensor.data.data = may_overflow ? nullptr : source.data;
  tensor.bytes = source.bytes;
  if (tensor.allocation_type != kTfLiteCustom) {
    tensor.allocation_type = kAllocationTypes[static_cast<int>(role)];
  }
  const bool looks_owned = role == TensorRole::kDynamic || role == TensorRole::kFolded;
  tensor.allocation = looks_owned ? &kBorrowedMark : nullptr;
  return tensor;
}

void TensorMirror::PublishAll() {
  for (int index = 0; index < graph_.tensor_count(); ++index) Publish(index);
}

void TensorMirror::Detach(int index) {
  TfLiteTensor& tensor = tensors_[index];
  if (OwnsData(tensor)) return;
  tensor.allocation_type = kTfLiteDynamic;
  tensor.allocation = nullptr;
  tensor.data.data = nullptr;
  if (tensor.type == kTfLiteString) tensor.bytes = 0;
}

void TensorMirror::Forget(int index) {
  TfLiteTensor& tensor = tensors_[index];
  TfLiteTensorDataFree(&tensor);
  if (tensor.allocation_type != kTfLiteCustom) tensor.allocation_type = kTfLiteArenaRw;
  tensor.allocation = nullptr;
}

void TensorMirror::Add(int count) {
  tensors_.resize(size() + count, TfLiteTensor{.buffer_handle = kTfLiteNullBufferHandle});
}

Status TensorMirror::AllocateAdded(int index) {
  TfLiteTensor& tensor = tensors_[index];
  if (tensor.allocation_type != kTfLiteArenaRw &&
      tensor.allocation_type != kTfLiteArenaRwPersistent) {
    return OkStatus();
  }
  added_memory_.resize(size() - graph_.tensor_count());
  OwnedTensor& memory = added_memory_[index - graph_.tensor_count()];
  if (tensor.bytes > memory.capacity) {
    LISSOM_TRY(memory.Allocate(graph_.allocator(), DataType::kUInt8, {}, tensor.bytes));
    std::memset(memory.view.data, 0, tensor.bytes);
  }
  tensor.data.data = memory.view.data;
  return OkStatus();
}

void TensorMirror::KeepRoom() {
  if (tensors_.capacity() - size() < kRoom) tensors_.reserve(2 * size() + kRoom);
}

}  // namespace lissom::capi
