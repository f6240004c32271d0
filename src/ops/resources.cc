#include "lissom/ops/resources.h"

namespace lissom {

Status OwnedTensor::Allocate(Allocator& allocator, DataType type, const Shape& shape,
                             size_t bytes) {
  if (bytes > capacity) {
    void* block = allocator.Allocate(bytes, allocator.tensor_alignment());
    if (block == nullptr) return OutOfMemory(bytes);
    Free(allocator);
    view.data = block;
    capacity = bytes;
  }
  view.type = type;
  view.shape = shape;
  view.bytes = bytes;
  return OkStatus();
}

Status OwnedTensor::CopyFrom(Allocator& allocator, const Tensor& source) {
  LISSOM_TRY(Allocate(allocator, source.type, source.shape, source.bytes));
  CopyBytes(view.data, source.data, source.bytes);
  return OkStatus();
}

void OwnedTensor::Free(Allocator& allocator) {
  if (capacity != 0) allocator.Free(view.data, capacity);
  view.data = nullptr;
  capacity = 0;
}

ResourceTable::~ResourceTable() {
  for (Resource& resource : resources_) {
    resource.values.Free(allocator_);
    resource.keys.Free(allocator_);
    resource.order.Free(allocator_);
  }
}

Result<int32_t> ResourceTable::FindOrAdd(const Resource::Key& key) {
  for (size_t id = 0; id < resources_.size(); ++id) {
    if (resources_[id].key == key) return static_cast<int32_t>(id);
  }
  if (resources_.size() == kMaxResources) {
    return ResourceExhausted("more than the limit of {} variables and tables", kMaxResources);
  }
  Resource resource;
  resource.key = key;
  LISSOM_TRY(resources_.Append(resource));
  return static_cast<int32_t>(resources_.size() - 1);
}

void ResourceTable::Reset() {
  for (Resource& resource : resources_) {
    if (resource.key.kind == Resource::Kind::kInitialization) resource.initialized = false;
    const Tensor& value = resource.values.view;
    if (resource.key.kind != Resource::Kind::kTable && value.bytes != 0) {
      if (value.type == DataType::kString) resource.initialized = false;
      std::memset(value.data, 0, value.bytes);
    }
  }
}

Result<Resource*> ResourceTable::Get(int32_t id, Resource::Kind kind) {
  LISSOM_ENSURE(id >= 0 && static_cast<size_t>(id) < resources_.size(),
                "resource {} does not exist", id);
  Resource& resource = resources_[static_cast<size_t>(id)];
  LISSOM_ENSURE(resource.key.kind == kind, "resource {} is not of the kind that this op takes", id);
  return &resource;
}

}  // namespace lissom
