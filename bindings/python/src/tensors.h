// Between the C API's tensors and NumPy, as LiteRT's Python API converts them. Needs the GIL.
#pragma once

#include "arrays.h"
#include "tensorflow/lite/core/c/common.h"

namespace lissom::python {

// One entry of Interpreter.get_tensor_details.
nb::dict DescribeTensor(const TfLiteTensor& tensor, int index);

// The runtime's view of the same memory, which must be there. A sparse tensor has one axis.
Tensor ViewOf(const TfLiteTensor& tensor, int index);

// A copy. Numbers with no axes give a NumPy scalar, and strings an array of bytes objects.
nb::object ReadTensor(const Tensor& tensor);
// `value` must have the tensor's type and shape.
void WriteTensor(TfLiteTensor& tensor, int index, const Array& value);

}  // namespace lissom::python
