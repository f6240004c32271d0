// Reading Python's values, with errors that name them. Everything here needs the GIL.
#pragma once

#include <nanobind/stl/string.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "errors.h"
#include "lissom/backends/gpu_options.h"
#include "lissom/base/precision.h"
#include "lissom/host/model_file.h"

namespace lissom::python {

// For names and messages, which need not be valid UTF-8.
nb::str Text(std::string_view text);
// From a str or os.PathLike.
std::string PathOf(nb::handle path);
inline Bytes BytesOf(const nb::bytes& content) {
  return {static_cast<const uint8_t*>(content.data()), content.size()};
}
// From a path, or from bytes, which are used in place.
Result<ModelFile> LoadModel(nb::handle source);

// The position of `value` among `choices`.
int IndexOfChoice(const char* name, nb::handle value, std::initializer_list<const char*> choices);
// `choices` name the enumerators, in order.
template <typename Enum>
Enum Choice(const char* name, nb::handle value, std::initializer_list<const char*> choices) {
  return static_cast<Enum>(IndexOfChoice(name, value, choices));
}
Precision PrecisionOf(nb::handle value);
GpuUse BackendOf(nb::handle value);

// A bool, an integer or a real number. NumPy's scalars serve too.
template <typename T>
T Number(const char* name, nb::handle value) {
  if constexpr (std::is_same_v<T, bool>) {
    if (PyNumber_Check(value.ptr()) != 0) return static_cast<bool>(nb::bool_(value));
    Raise(PyExc_TypeError, "{} must be a bool, not {}", name, nb::repr(value).c_str());
  } else {
    T number = {};
    if (nb::try_cast(value, number)) return number;
    const bool overflows = PyIndex_Check(value.ptr()) != 0;
    Raise(overflows ? PyExc_ValueError : PyExc_TypeError, "{} must be {}, not {}", name,
          overflows ? "in range" : (std::is_integral_v<T> ? "an integer" : "a number"),
          nb::repr(value).c_str());
  }
}

}  // namespace lissom::python
