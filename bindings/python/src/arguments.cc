#include "arguments.h"

#include "lifetime.h"

namespace lissom::python {

nb::str Text(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string PathOf(nb::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded)) == 0) {
    throw nb::python_error();
  }
  return nb::steal<nb::bytes>(encoded).c_str();
}

Result<ModelFile> LoadModel(nb::handle source) {
  if (!nb::isinstance<nb::bytes>(source)) {
    const std::string path = PathOf(source);
    return WithoutGil([&] { return ModelFile::Open(path); });
  }
  return ModelFile::Borrow(BytesOf(nb::borrow<nb::bytes>(source)), Hold(nb::borrow(source)));
}

int IndexOfChoice(const char* name, nb::handle value, std::initializer_list<const char*> choices) {
  const bool is_text = nb::isinstance<nb::str>(value);
  for (const char* const& choice : choices) {
    if (is_text && PyUnicode_CompareWithASCIIString(value.ptr(), choice) == 0) {
      return static_cast<int>(&choice - choices.begin());
    }
  }
  Status error = InvalidArgument("{} must be one of", name);
  for (const char* choice : choices) error.Append(" '{}',", choice);
  Raise(PyExc_ValueError, "{} not {}", error.message(), nb::repr(value).c_str());
}

Precision PrecisionOf(nb::handle value) {
  return Choice<bool>("precision", value, {"full", "fast"}) ? Precision::kFast : Precision::kFull;
}

GpuUse BackendOf(nb::handle value) {
  return Choice<bool>("backend", value, {"cpu", "gpu"}) ? GpuUse::kRequired : GpuUse::kOff;
}

}  // namespace lissom::python
