#include "lissom/base/tensor.h"

#include "lissom/base/checked_math.h"

namespace lissom {

Result<size_t> TensorBytes(DataType type, const Shape& shape) {
  LISSOM_TRY(shape.Check());
  const int64_t bytes = DivideRoundingUp(int64_t{shape.elements()} * BitsPerElement(type), 8);
  LISSOM_ENSURE(bytes <= int64_t{kMaxTensorBytes},
                "a {} tensor of shape {} overflows the limit of {} bytes", type, shape,
                kMaxTensorBytes);
  return static_cast<size_t>(bytes);
}

}  // namespace lissom
