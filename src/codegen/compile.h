// Compiles a model with fixed shapes to C++ sources. See docs/compile.md.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lissom/format/model.h"

namespace lissom::codegen {

struct CompileOptions {
  std::string name;  // Prefixes the files, the C functions and the CMake target.
  int graph = 0;
  // Lets the plan use this much, to run faster. By default it uses as little as it can.
  std::optional<size_t> arena_bytes;
};

struct NodeReport {
  std::string name;  // As in the sources.
  std::string op;
  size_t constant_bytes = 0;  // Weights and tables that no earlier node uses.
  size_t ram_bytes = 0;       // Of the arena, in use while the node runs.
};

using Files = std::map<std::string, std::string>;  // Texts by relative path.

struct CompiledModel {
  Files files;
  size_t arena_bytes = 0;
  size_t state_bytes = 0;
  std::vector<NodeReport> nodes;
  std::vector<std::string> custom_ops;  // Those that the user has to define.
};

Status CheckName(std::string_view name);
// A name that passes CheckName, made from a file's stem.
std::string NameFor(std::string_view stem);

// The same model and options always give the same files, unless it has an unseeded random op.
Result<CompiledModel> Compile(const Model& model, const CompileOptions& options);

}  // namespace lissom::codegen
