#include "capi/tensor_mirror.h"

namespace lissom::capi {
namespace {

constexpr size_t kRoom = 16;

// Indexed by TensorRole.
constexpr TfLiteAllocationType kAllocationTypes[] = {
    kTfLiteArenaRw, kTfLiteMmapRo, kTfLitePersistentRo, kTfLiteArenaRwPersistent, kTfLiteDynamic};

}  // namespace

TensorMirror::~TensorMirror() {
  for (TfLiteTensor& tensor : tensors_) TfLiteTensorFree(&tensor);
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
  tensor.data.data = source.data;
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

void TensorMirror::Add(int count) {
  tensors_.resize(size() + count, TfLiteTensor{.buffer_handle = kTfLiteNullBufferHandle});
}

void TensorMirror::KeepRoom() {
  if (tensors_.capacity() - size() < kRoom) tensors_.reserve(2 * size() + kRoom);
}

}  // namespace lissom::capi
