// A model as a flat list of steps over named buffers. Steps hold finished source text, which
// names the buffers; the plan decides afterwards where those are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lissom/base/tensor.h"
#include "ops/common/window_axis.h"

namespace lissom::codegen {

using BufferId = int32_t;
inline constexpr BufferId kNoBuffer = -1;

enum class Space : uint8_t {
  kArena,     // Shares memory with buffers that are in use at other times.
  kState,     // Kept between inferences; zero after a reset.
  kConstant,  // In flash.
};

struct Buffer {
  Space space = Space::kArena;
  std::string name;
  std::string note;
  size_t bytes = 0;
  size_t alignment = 4;
  BufferId same_as = kNoBuffer;  // Set when a copy to or from the buffer has been dropped.

  // A constant is `element name[count] = values`.
  std::string element;
  size_t count = 0;
  std::string values;
};

// A step that computes any range of its output's rows; see RowFunction.
struct RowKernel {
  ops::WindowAxis window;
  BufferId input = kNoBuffer;
  BufferId output = kNoBuffer;
  BufferId scratch = kNoBuffer;
  int32_t input_row_bytes = 0;
  int32_t output_row_bytes = 0;
  bool works_in_place = false;  // Within one call, the output may start at or below the input.
  // Set for a ops::int8::DenseLayer that can also take its one row in parts, adding them up here.
  BufferId sums = kNoBuffer;
};

struct Step {
  enum class Kind : uint8_t {
    kCode,
    kCopy,  // All of reads[0] to writes[0].
    kOpenIf,
    kElse,
    kOpenLoop,
    kClose,
  };

  Kind kind = Kind::kCode;
  std::string name;         // Of its node, as an identifier; also that of a RowKernel's function.
  std::string op;           // As the model has it: not safe in source.
  std::string title;        // For a comment.
  std::string definitions;  // At namespace scope.
  std::string code;         // Statements of the invoke function, unless `rows` is set.
  std::optional<RowKernel> rows;
  std::vector<BufferId> reads;  // Once for each use.
  std::vector<BufferId> writes;
  size_t constant_bytes = 0;  // Of the constants that no earlier step uses.
};

struct Port {
  std::string name;  // Not safe in source.
  Tensor tensor;
  BufferId buffer = kNoBuffer;
};

struct Program {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  // Statements that run in the first inference after a reset, and the flag that says they have.
  std::string start_code;
  BufferId started = kNoBuffer;

  // The library's headers that the steps need.
  std::set<std::string> includes = {"codegen/device/memory.h"};
  // For each of the library's op files, the text to compile with it.
  std::map<std::string, std::string> op_files;
  // The functions that those texts define.
  std::vector<std::string> node_functions;

  // The user's ops, as symbols by name, and the CustomNodes that run them.
  std::map<std::string, std::string> custom_ops;
  std::vector<std::string> custom_nodes;

  bool runs_whole_ops() const { return !node_functions.empty() || !custom_nodes.empty(); }
};

}  // namespace lissom::codegen
