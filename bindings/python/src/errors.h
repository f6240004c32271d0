// Turns statuses into Python's exceptions. Everything here needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <utility>

#include "lissom/base/result.h"

namespace lissom::python {

namespace nb = nanobind;

// `message` need not be valid UTF-8.
[[noreturn]] inline void Raise(PyObject* type, const char* message) {
  PyErr_Format(type, "%s", message);
  throw nb::python_error();
}

// Each `{}` in `format` takes the next argument.
template <typename... Args>
  requires(sizeof...(Args) > 0)
[[noreturn]] void Raise(PyObject* type, const char* format, const Args&... args) {
  Raise(type, InvalidArgument(format, args...).c_str());
}

inline void Check(const Status& status) {
  switch (status.code()) {
    case StatusCode::kOk:
      return;
    case StatusCode::kInvalidArgument:
    case StatusCode::kResourceExhausted:
      Raise(PyExc_ValueError, status.c_str());
    case StatusCode::kNotFound:
      Raise(PyExc_FileNotFoundError, status.c_str());
    case StatusCode::kIoError:
      Raise(PyExc_OSError, status.c_str());
    default:
      Raise(PyExc_RuntimeError, status.c_str());
  }
}

template <typename T>
T Unwrap(Result<T> result) {
  Check(result.status());
  return *std::move(result);
}

}  // namespace lissom::python
