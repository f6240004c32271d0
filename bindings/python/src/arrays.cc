#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <utility>

#include "lifetime.h"

namespace lissom::python {
namespace {

// The first entry for a NumPy type is the one that arrays of it have.
constexpr std::pair<DataType, int> kNumpyTypes[] = {
    {DataType::kFloat32, NPY_FLOAT32},     {DataType::kFloat16, NPY_FLOAT16},
    {DataType::kFloat64, NPY_FLOAT64},     {DataType::kBool, NPY_BOOL},
    {DataType::kInt8, NPY_INT8},           {DataType::kUInt8, NPY_UINT8},
    {DataType::kInt16, NPY_INT16},         {DataType::kUInt16, NPY_UINT16},
    {DataType::kInt32, NPY_INT32},         {DataType::kUInt32, NPY_UINT32},
    {DataType::kInt64, NPY_INT64},         {DataType::kUInt64, NPY_UINT64},
    {DataType::kInt64, NPY_LONGLONG},      {DataType::kUInt64, NPY_ULONGLONG},
    {DataType::kComplex64, NPY_COMPLEX64}, {DataType::kComplex128, NPY_COMPLEX128},
    {DataType::kString, NPY_OBJECT},       {DataType::kString, NPY_STRING},
    {DataType::kString, NPY_UNICODE},      {DataType::kResource, NPY_OBJECT},
    {DataType::kVariant, NPY_OBJECT},      {DataType::kInt4, NPY_INT8},
    {DataType::kInt2, NPY_INT8},           {DataType::kUInt4, NPY_UINT8},
};

nb::object Checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

PyArrayObject* Raw(const nb::object& array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

// A new reference, which the functions that make arrays take over.
PyArray_Descr* NewDescriptor(DataType type) {
  for (const auto& [ours, theirs] : kNumpyTypes) {
    if (ours == type) return PyArray_DescrFromType(theirs);
  }
  const nb::object scalar = nb::module_::import_("ml_dtypes").attr(DataTypeName(type));
  PyArray_Descr* descriptor = nullptr;
  if (PyArray_DescrConverter(scalar.ptr(), &descriptor) == NPY_FAIL) throw nb::python_error();
  return descriptor;
}

template <typename Range>
std::array<npy_intp, kMaxRank> Widen(const Range& values) {
  std::array<npy_intp, kMaxRank> wide = {};
  std::ranges::copy(values, wide.begin());
  return wide;
}

}  // namespace

void ImportNumpy() {
  if (_import_array() < 0) throw nb::python_error();
}

Array::Array(nb::handle value)
    : object_(Is(value) ? nb::borrow(value) : Checked(PyArray_FROM_O(value.ptr()))) {}

bool Array::Is(nb::handle value) { return PyArray_Check(value.ptr()); }

Array Array::Converted(std::optional<DataType> type, int flags) const {
  return Array(
      Checked(PyArray_CheckFromAny(object_.ptr(), type ? NewDescriptor(*type) : nullptr, 0, 0,
                                   NPY_ARRAY_CARRAY_RO | NPY_ARRAY_NOTSWAPPED | flags, nullptr)));
}

Array Array::Contiguous() const {
  return PyArray_ISCARRAY_RO(Raw(object_)) ? *this : Converted(std::nullopt, 0);
}

Array Array::Contiguous(DataType type) const { return Converted(type, NPY_ARRAY_FORCECAST); }

Array Array::Copy() const { return Converted(std::nullopt, NPY_ARRAY_ENSURECOPY); }

std::optional<DataType> Array::type() const {
  for (const auto& [ours, theirs] : kNumpyTypes) {
    if (theirs == PyArray_TYPE(Raw(object_))) return ours;
  }
  if (type_name() == DataTypeName(DataType::kBFloat16)) return DataType::kBFloat16;
  return std::nullopt;
}

std::string Array::type_name() const { return nb::str(object_.attr("dtype").attr("name")).c_str(); }

Shape Array::shape() const {
  return Shape(std::span(PyArray_DIMS(Raw(object_)), static_cast<size_t>(rank())));
}

int Array::rank() const { return PyArray_NDIM(Raw(object_)); }
int64_t Array::size(int axis) const { return PyArray_DIM(Raw(object_), axis); }
ptrdiff_t Array::stride(int axis) const { return PyArray_STRIDE(Raw(object_), axis); }
uint8_t* Array::data() const { return static_cast<uint8_t*>(PyArray_DATA(Raw(object_))); }
size_t Array::bytes() const { return PyArray_NBYTES(Raw(object_)); }
bool Array::is_writable() const { return PyArray_ISWRITEABLE(Raw(object_)); }

nb::object ScalarType(DataType type) {
  if (type == DataType::kString) return Checked(PyArray_TypeObjectFromType(NPY_STRING));
  return nb::steal(reinterpret_cast<PyObject*>(NewDescriptor(type))).attr("type");
}

Array NewArray(DataType type, const Shape& shape) {
  return Array(Checked(PyArray_Empty(shape.rank(), Widen(shape).data(), NewDescriptor(type), 0)));
}

nb::object CopyToArray(DataType type, const Shape& shape, const void* data) {
  const Array array = NewArray(type, shape);
  CopyMemory(array.data(), data, array.bytes());
  return array.object();
}

nb::object ViewAsArray(DataType type, const Shape& shape, const void* data, nb::object owner,
                       bool writable, std::span<const ptrdiff_t> strides) {
  const std::array steps = Widen(strides);
  nb::object array = Checked(
      PyArray_NewFromDescr(&PyArray_Type, NewDescriptor(type), shape.rank(), Widen(shape).data(),
                           strides.empty() ? nullptr : steps.data(), const_cast<void*>(data),
                           writable && data != nullptr ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(Raw(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

void CopyMemory(void* to, const void* from, size_t bytes) {
  // Taking the GIL back from a busy thread takes milliseconds.
  constexpr size_t kLongCopy = size_t{4} << 20;
  const auto copy = [&] {
    if (bytes != 0) std::memmove(to, from, bytes);
  };
  bytes < kLongCopy ? copy() : WithoutGil(copy);
}

}  // namespace lissom::python
