#include "codegen/device/node.h"

#include <cstring>

namespace lissom::compiled {
namespace {

const char* last_error = "";

}  // namespace

Status FixedServices::AllocateOutput(int index, const Shape& shape, size_t) {
  const Shape& planned = node_.tensors[node_.outputs[index]].shape;
  LISSOM_ENSURE(shape == planned, "output {} has shape {}, but the model declares {}", index, shape,
                planned);
  return OkStatus();
}

Result<CallableGraph*> FixedServices::subgraph(int) {
  return Unsupported("an op of a compiled model cannot call a subgraph");
}

int Check(const Status& status, const char* where) {
  if (status.ok()) return 0;
  last_error = where;
  if constexpr (Status::kCapacity != 0) {
    static char message[Status::kCapacity + 1];
    last_error = std::strncpy(message, status.WithContext("{}", where).c_str(), Status::kCapacity);
  }
  return static_cast<int>(status.code());
}

const char* LastError() { return last_error; }

}  // namespace lissom::compiled
