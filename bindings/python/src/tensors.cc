#include "tensors.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arguments.h"
#include "capi/conversions.h"
#include "lissom/base/string_tensor.h"
#include "tensorflow/lite/core/c/c_api.h"

namespace lissom::python {
namespace {

using capi::ValuesOf;

std::string_view NameOf(const TfLiteTensor& tensor) {
  return tensor.name != nullptr ? tensor.name : "";
}

DataType TypeOf(const TfLiteTensor& tensor) {
  const std::optional<DataType> type = capi::ToDataType(tensor.type);
  if (!type) Raise(PyExc_ValueError, "the tensor has no type");
  return *type;
}

std::string UpperCase(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

bool IsPacked(DataType type) { return BitsPerElement(type) % 8 != 0; }

nb::dict DescribeQuantization(const TfLiteQuantization& quantization) {
  const auto* affine = quantization.type == kTfLiteAffineQuantization
                           ? static_cast<const TfLiteAffineQuantization*>(quantization.params)
                           : nullptr;
  std::span<const float> scales;
  if (affine != nullptr) scales = {affine->scale->data, static_cast<size_t>(affine->scale->size)};
  nb::dict details;
  details["scales"] = CopyToArray(scales);
  details["zero_points"] = CopyToArray(ValuesOf(affine != nullptr ? affine->zero_point : nullptr));
  details["quantized_dimension"] = affine != nullptr ? affine->quantized_dimension : 0;
  details["block_size"] = 0;
  return details;
}

nb::dict DescribeSparsity(const TfLiteSparsity* sparsity) {
  nb::dict details;
  if (sparsity == nullptr) return details;
  details["traversal_order"] = CopyToArray(ValuesOf(sparsity->traversal_order));
  if (!ValuesOf(sparsity->block_map).empty()) {
    details["block_map"] = CopyToArray(ValuesOf(sparsity->block_map));
  }
  nb::list axes;
  for (const auto& stored : std::span(sparsity->dim_metadata, sparsity->dim_metadata_size)) {
    nb::dict axis;
    axis["format"] = static_cast<int>(stored.format);
    if (stored.format == kTfLiteDimDense) {
      axis["dense_size"] = stored.dense_size;
    } else {
      axis["array_segments"] = CopyToArray(ValuesOf(stored.array_segments));
      axis["array_indices"] = CopyToArray(ValuesOf(stored.array_indices));
    }
    axes.append(axis);
  }
  details["dim_metadata"] = axes;
  return details;
}

// Packed elements fill each byte from its lowest bit.
nb::object Unpack(const Tensor& tensor) {
  const int bits = BitsPerElement(tensor.type);
  const int sign = tensor.type == DataType::kUInt4 ? 0 : 1 << (bits - 1);
  const Array array = NewArray(tensor.type, tensor.shape);
  const std::span elements(array.data(), array.bytes());
  for (size_t i = 0; i < elements.size(); ++i) {
    const int field = (tensor.as<uint8_t>()[i * bits / 8] >> (i * bits % 8)) & ((1 << bits) - 1);
    elements[i] = static_cast<uint8_t>((field ^ sign) - sign);
  }
  return array.object();
}

void Pack(std::span<const uint8_t> elements, Tensor& tensor) {
  const int bits = BitsPerElement(tensor.type);
  std::fill_n(tensor.as<uint8_t>(), tensor.bytes, 0);
  for (size_t i = 0; i < elements.size(); ++i) {
    tensor.as<uint8_t>()[i * bits / 8] |= (elements[i] & ((1 << bits) - 1)) << (i * bits % 8);
  }
}

nb::object ReadStrings(const Tensor& tensor) {
  Check(CheckStrings(tensor).WithContext("the string tensor has no value"));
  const Array array = NewArray(tensor.type, tensor.shape);
  auto* const items = reinterpret_cast<PyObject**>(array.data());
  for (int32_t index = 0; index < tensor.elements(); ++index) {
    const std::string_view text = StringAt(tensor, index);
    nb::steal(std::exchange(items[index], nb::bytes(text.data(), text.size()).release().ptr()));
  }
  return array.object();
}

// Points into `item`.
std::string_view BytesOrUtf8(nb::handle item) {
  PyObject* const object = item.ptr();
  if (PyBytes_Check(object)) {
    return {PyBytes_AS_STRING(object), static_cast<size_t>(PyBytes_GET_SIZE(object))};
  }
  if (!PyUnicode_Check(object)) {
    Raise(PyExc_ValueError, "Cannot set tensor: a string must be bytes or str, not {}",
          nb::inst_name(item).c_str());
  }
  Py_ssize_t size = 0;
  const char* const text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

void WriteStrings(TfLiteTensor& tensor, const Array& value) {
  const auto items = nb::borrow<nb::list>(value.object().attr("ravel")().attr("tolist")());
  std::vector<std::string_view> strings;
  strings.reserve(items.size());
  uint64_t characters = 0;
  for (const nb::handle item : items) characters += strings.emplace_back(BytesOrUtf8(item)).size();
  std::vector<char> stored(Unwrap(StringTensorBytes(std::ssize(strings), characters)));
  StringWriter writer(stored.data(), static_cast<int32_t>(strings.size()));
  for (const std::string_view text : strings) writer.Add(text);
  if (TfLiteTensorCopyFromBuffer(&tensor, stored.data(), stored.size()) != kTfLiteOk) {
    Raise(PyExc_ValueError, "Cannot set tensor: {}", LissomLastError());
  }
}

// Programs search LiteRT's messages for these phrases.
void CheckFits(const TfLiteTensor& tensor, int index, const Array& value) {
  const DataType type = TypeOf(tensor);
  const DataType widened = type == DataType::kUInt4 ? DataType::kUInt8 : DataType::kInt8;
  const std::optional<DataType> given = value.type();
  if (given != (IsPacked(type) ? widened : type)) {
    Raise(PyExc_ValueError,
          "Cannot set tensor: Got value of type {} but expected type {} for input {}, name: {} ",
          UpperCase(given ? DataTypeName(*given) : value.type_name()),
          UpperCase(DataTypeName(type)), index, NameOf(tensor));
  }
  const Indices sizes = ValuesOf(tensor.dims);
  if (value.rank() != std::ssize(sizes)) {
    Raise(PyExc_ValueError,
          "Cannot set tensor: Dimension mismatch. Got {} but expected {} for input {}.",
          value.rank(), sizes.size(), index);
  }
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (value.size(axis) == sizes[axis]) continue;
    Raise(PyExc_ValueError,
          "Cannot set tensor: Dimension mismatch. Got {} but expected {} for dimension {} of "
          "input {}.",
          value.size(axis), sizes[axis], axis, index);
  }
}

}  // namespace

nb::dict DescribeTensor(const TfLiteTensor& tensor, int index) {
  const Indices signature = ValuesOf(tensor.dims_signature);
  nb::dict details;
  details["name"] = Text(NameOf(tensor));
  details["index"] = index;
  details["shape"] = CopyToArray(ValuesOf(tensor.dims));
  details["shape_signature"] = CopyToArray(signature.empty() ? ValuesOf(tensor.dims) : signature);
  details["dtype"] = ScalarType(TypeOf(tensor));
  details["quantization"] = nb::make_tuple(tensor.params.scale, tensor.params.zero_point);
  details["quantization_parameters"] = DescribeQuantization(tensor.quantization);
  details["sparsity_parameters"] = DescribeSparsity(tensor.sparsity);
  return details;
}

Tensor ViewOf(const TfLiteTensor& tensor, int index) {
  Tensor view;
  view.type = TypeOf(tensor);
  view.shape = Shape(ValuesOf(tensor.dims));
  view.data = tensor.data.data;
  view.bytes = tensor.bytes;
  if (view.type == DataType::kResource || view.type == DataType::kVariant) {
    Raise(PyExc_ValueError, "tensor {} is a {}, which NumPy cannot hold", index, view.type);
  }
  if (tensor.sparsity != nullptr && view.type != DataType::kString) {
    view.shape = {static_cast<int64_t>(view.bytes * 8 / BitsPerElement(view.type))};
  }
  const size_t needed = Unwrap(TensorBytes(view.type, view.shape));
  if (view.bytes < needed || (view.data == nullptr && view.bytes != 0)) {
    Raise(PyExc_ValueError, "tensor {} has no data; call allocate_tensors(){} first", index,
          tensor.allocation_type == kTfLiteDynamic ? " and invoke()" : "");
  }
  return view;
}

nb::object ReadTensor(const Tensor& tensor) {
  if (tensor.type == DataType::kString) return ReadStrings(tensor);
  const nb::object array =
      IsPacked(tensor.type) ? Unpack(tensor) : CopyToArray(tensor.type, tensor.shape, tensor.data);
  return tensor.rank() == 0 ? nb::object(array[nb::tuple()]) : array;
}

void WriteTensor(TfLiteTensor& tensor, int index, const Array& value) {
  CheckFits(tensor, index, value);
  if (tensor.type == kTfLiteString) return WriteStrings(tensor, value);
  Tensor target = ViewOf(tensor, index);
  const Array dense = value.Contiguous();
  if (IsPacked(target.type)) return Pack({dense.data(), dense.bytes()}, target);
  CopyMemory(target.data, dense.data(), dense.bytes());
}

}  // namespace lissom::python
