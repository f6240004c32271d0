#pragma once

#include <cstdint>
#include <span>

namespace lissom {

// Whether every table, field, vector and string that the schema names lies inside `file` and is
// aligned. Makes the checks of FlatBuffers' generated verifier, in a sixth of the code.
// `file` is aligned to 4 bytes.
bool HasModelStructure(std::span<const uint8_t> file, int max_tables);

}  // namespace lissom
