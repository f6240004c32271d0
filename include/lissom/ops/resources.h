#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lissom/base/allocator.h"
#include "lissom/base/tensor.h"

namespace lissom {

// A tensor whose memory comes from an Allocator and is reused while it is large enough.
struct OwnedTensor {
  Tensor view;
  size_t capacity = 0;
  LISSOM_LAYOUT(view, capacity)

  // The contents are undefined afterwards. On failure the tensor is unchanged.
  Status Allocate(Allocator& allocator, DataType type, const Shape& shape, size_t bytes);
  Status CopyFrom(Allocator& allocator, const Tensor& source);
  void Free(Allocator& allocator);
};

// State that ops share across subgraphs and inferences.
struct Resource {
  enum class Kind : uint8_t { kVariable, kTable, kInitialization };

  struct Key {
    Kind kind = Kind::kVariable;
    std::optional<int32_t> number;  // The file's id for it, unless it has names.
    std::string_view container;     // A variable's two names; they borrow the model.
    std::string_view name;
    LISSOM_LAYOUT(kind, number, container, name)
    bool operator==(const Key&) const = default;
  };

  Key key;
  bool initialized = false;
  OwnedTensor values;
  OwnedTensor keys;   // Hash tables only.
  OwnedTensor order;  // Hash tables only: int32 positions of the keys, sorted by key.
  LISSOM_LAYOUT(key, initialized, values, keys, order)
};

class ResourceTable {
 public:
  static constexpr size_t kMaxResources = 1 << 14;

  explicit ResourceTable(Allocator& allocator) : allocator_(allocator), resources_(allocator) {}
  ~ResourceTable();

  // The id that a resource tensor stores. Adding a resource invalidates pointers from Get.
  Result<int32_t> FindOrAdd(const Resource::Key& key);
  Result<Resource*> Get(int32_t id, Resource::Kind kind);
  // Zeroes the variables, and lets the graphs that initialise them run again.
  void Reset();

 private:
  Allocator& allocator_;
  Array<Resource> resources_;
};

}  // namespace lissom
