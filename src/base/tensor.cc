#include "lissom/base/tensor.h"

namespace lissom {

Result<size_t> TensorBytes(DataType type, const Shape& shape) {
  LISSOM_TRY(shape.Check());
  const int64_t bytes = (int64_t{shape.elements()} * BitsPerElement(type) + 7) >> 3;
  LISSOM_ENSURE(bytes <= int64_t{kMaxTensorBytes},
                "a {} tensor of shape {} overflows the limit of {} bytes", type, shape,
                kMaxTensorBytes);
  return static_cast<size_t>(bytes);
}

}  // namespace lissom
