// NumPy's .npy files.
#pragma once

#include <string>
#include <string_view>

#include "cli/owned_tensor.h"
#include "lissom/base/result.h"

namespace lissom::cli {

// Takes every format version, either byte order, and C or Fortran order. Arrays of bytes or of str
// become string tensors, the latter in UTF-8.
Result<OwnedTensor> ParseNpy(std::string_view file);

// Strings become an array of bytes.
Result<std::string> FormatNpy(const Tensor& tensor);

}  // namespace lissom::cli
