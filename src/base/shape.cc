#include "lissom/base/shape.h"

#include <algorithm>

namespace lissom {

Status Shape::Check() const {
  LISSOM_ENSURE(!too_many_axes_, "a shape has more than {} axes", kMaxRank);
  LISSOM_ENSURE(!overflowed_, "a size in a shape overflows the limit of {}", kMaxElements);
  int64_t product = 1;
  for (const int32_t size : *this) {
    LISSOM_ENSURE(size >= 0, "shape {} has a negative size", *this);
    product *= std::max<int32_t>(size, 1);
    LISSOM_ENSURE(product <= kMaxElements, "shape {} overflows the limit of {} elements", *this,
                  kMaxElements);
  }
  return OkStatus();
}

bool Shape::operator==(const Shape& other) const {
  return overflowed_ == other.overflowed_ && too_many_axes_ == other.too_many_axes_ &&
         std::equal(begin(), end(), other.begin(), other.end());
}

Result<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  Shape result;
  for (int from_end = std::max(a.rank(), b.rank()) - 1; from_end >= 0; --from_end) {
    const int32_t x = a.back(from_end);
    const int32_t y = b.back(from_end);
    LISSOM_ENSURE(x == y || x == 1 || y == 1, "shapes {} and {} do not broadcast", a, b);
    result.Append(x == 1 ? y : x);
  }
  LISSOM_TRY(result.Check());
  return result;
}

}  // namespace lissom
