// REAL, IMAG and COMPLEX_ABS.

#include <cmath>

#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

template <const auto& kPart>
struct ComplexPart {
  static constexpr TypeSet kTypes = {DataType::kComplex64, DataType::kComplex128};
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const bool is_wide = context.input(0).type == DataType::kComplex128;
    return context.SetOutput(0, is_wide ? DataType::kFloat64 : DataType::kFloat32,
                             context.input(0).shape);
  }
  static Status Run(const Params&, RunContext& context) {
    return MapElements<Complex<float>, Complex<double>>(context, kPart);
  }
};

constexpr auto kRealPart = [](auto value) { return value.real; };
constexpr auto kImaginaryPart = [](auto value) { return value.imag; };
constexpr auto kMagnitude = []<typename T>(Complex<T> value) -> T {
  if constexpr (std::is_same_v<T, double>) return std::hypot(value.real, value.imag);
  // The squares of floats cannot overflow a double.
  const double real = value.real;
  const double imag = value.imag;
  return static_cast<T>(std::sqrt(real * real + imag * imag));
};

}  // namespace

LISSOM_BUILTIN_OP(kReal, ComplexPart<kRealPart>);
LISSOM_BUILTIN_OP(kImag, ComplexPart<kImaginaryPart>);
LISSOM_BUILTIN_OP(kComplexAbs, ComplexPart<kMagnitude>);

}  // namespace lissom::ops
