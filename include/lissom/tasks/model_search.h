#pragma once

#include <string>
#include <string_view>

#include "lissom/base/result.h"

namespace lissom {

// The path of the model with this file name, such as "face_landmark.tflite".
//
// If the environment variable LISSOM_MODEL_DIR is set, only that folder is searched. Otherwise:
// ../share/lissom/models from the program or library that holds this code, the same under the
// prefix that Lissom was configured with, and the folder that `make setup` filled.
Result<std::string> FindModel(std::string_view name);

}  // namespace lissom
