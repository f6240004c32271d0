#pragma once

#include <string>

#include "lissom/format/model.h"

namespace lissom::cli {

// The arena that a model needs in 32-bit firmware, and the code that registers its ops.
std::string FirmwareReport(const Model& model);

}  // namespace lissom::cli
