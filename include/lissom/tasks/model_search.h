#pragma once

#include <string>
#include <string_view>

#include "lissom/base/result.h"

namespace lissom {

// The path of the model with this file name, such as "face_landmark.tflite".
//
// If the environment variable LISSOM_MODEL_DIR is set, only that folder is searched. Otherwise:
// ../share/lissom/models from the library or program that holds this code, the models of the
// CMake package that the program was built against, the folder that `make setup` filled, and the
// models under the prefix that Lissom was configured with.
Result<std::string> FindModel(std::string_view name);

namespace tasks_internal {

// A static library cannot know where it will be installed. The installed CMake package defines the
// macro for its users, whose code passes it on as the program starts.
extern const char* package_model_dir;
#ifdef LISSOM_PACKAGE_MODEL_DIR
inline const bool kPackageModelDirIsSet = (package_model_dir = LISSOM_PACKAGE_MODEL_DIR) != nullptr;
#endif

}  // namespace tasks_internal
}  // namespace lissom
