// The C interface of a compiled model.

#include <cmath>
#include <string>
#include <vector>

#include "codegen/emit.h"
#include "codegen/text.h"

namespace lissom::codegen {
namespace {

// The inputs or the outputs.
struct Side {
  std::string_view word;
  std::string_view qualifier;
  const std::vector<Port>& ports;
};

std::vector<Side> SidesOf(const Program& program) {
  return {{"input", "", program.inputs}, {"output", "const ", program.outputs}};
}

std::string ElementOf(const Side& side, const Port& port) {
  const std::string_view type = CType(port.tensor.type);
  return Cat(side.qualifier, type.empty() ? "void" : type);
}

std::string Accessor(const std::string& name, const Side& side, size_t index) {
  return Cat(ElementOf(side, side.ports[index]), "* ", name, "_", side.word, "_", index, "(void)");
}

std::string DeclarePort(const std::string& name, const Side& side, size_t index) {
  const Tensor& tensor = side.ports[index].tensor;
  const std::string macro = Cat("#define ", UpperCase(Cat(name, "_", side.word)), "_", index);
  std::string text = Cat("// ", Quote(side.ports[index].name), ": ", Summary(tensor), "\n",  //
                         Accessor(name, side, index), ";\n",                                 //
                         macro, "_ELEMENTS ", tensor.elements(), "\n",                       //
                         macro, "_BYTES ", tensor.bytes, "\n");
  const Quantization& quantization = tensor.quantization;
  if (quantization.scale_count == 1 && std::isfinite(quantization.scale())) {
    text += Cat(macro, "_SCALE (", Literal(quantization.scale()), ")\n",  //
                macro, "_ZERO_POINT (", quantization.zero_point(), ")\n");
  }
  return text + "\n";
}

constexpr std::string_view kHeaderStart = R"(
// Write the inputs, call @_invoke, and read the outputs. They all share one static arena:
// an inference overwrites its inputs, and writing an input may overwrite the last outputs.
// A quantised value stands for SCALE * (value - ZERO_POINT). Use from one thread at a time.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Returns 0, or another number if an op failed.
int @_invoke(void);
// Says which op failed last.
const char* @_error(void);
// Forgets what the model keeps between inferences. The first inference needs no reset.
void @_reset(void);

)";

constexpr std::string_view kHeaderEnd = R"(
// The same by index: null or 0 past the last one.
void* @_input(int index);
size_t @_input_bytes(int index);
const void* @_output(int index);
size_t @_output_bytes(int index);

#ifdef __cplusplus
}
#endif
)";

constexpr std::string_view kCustomOpsStart = R"(
// The model uses ops of your own. Define each in a source that you add to the target @:
//
//   const lissom::Op lissom::custom::kMyOp = lissom::MakeOp<MyOp>("MyOp");
#pragma once

#include "lissom/ops/op.h"

namespace lissom::custom {

)";

// A function that returns one of `values`, or `otherwise`.
std::string Selector(const std::string& head, const std::vector<std::string>& values,
                     std::string_view otherwise) {
  std::string text = head + "(int index) {\n  switch (index) {\n";
  for (size_t index = 0; index < values.size(); ++index) {
    text += Cat("    case ", index, ": return ", values[index], ";\n");
  }
  return Cat(text, "    default: return ", otherwise, ";\n  }\n}\n");
}

}  // namespace

void EmitInterface(const Emission& emission, Files& files) {
  const std::string& name = emission.name;
  const std::string macro = Cat("#define ", UpperCase(name));
  std::string text = Cat("//", kBanner, "\n//", Fill(kHeaderStart, name));
  for (const Side& side : SidesOf(emission.program)) {
    for (size_t index = 0; index < side.ports.size(); ++index) {
      text += DeclarePort(name, side, index);
    }
  }
  files[name + ".h"] = Cat(text, macro, "_INPUT_COUNT ", emission.program.inputs.size(), "\n",  //
                           macro, "_OUTPUT_COUNT ", emission.program.outputs.size(), "\n",      //
                           macro, "_ARENA_BYTES ", emission.plan.arena_bytes, "\n",             //
                           macro, "_STATE_BYTES ", emission.plan.state_bytes, "\n",             //
                           Fill(kHeaderEnd, name));

  if (emission.program.custom_ops.empty()) return;
  text = Cat("//", kBanner, "\n//", Fill(kCustomOpsStart, name));
  for (const auto& [op, symbol] : emission.program.custom_ops) {
    text += Cat("extern const Op ", symbol, ";  // ", Quote(op), "\n");
  }
  files[name + "_custom_ops.h"] = text + "\n}  // namespace lissom::custom\n";
}

std::string InterfaceDefinitions(const Emission& emission) {
  const std::string& name = emission.name;
  const Program& program = emission.program;
  std::string text =
      Cat("using namespace lissom::compiled;\n\n",                     //
          "int ", name, "_invoke(void) { return Invoke(); }\n",        //
          "const char* ", name, "_error(void) { return ",              //
          program.runs_whole_ops() ? "LastError()" : "\"\"", "; }\n",  //
          "void ", name, "_reset(void) {",                             //
          emission.plan.state_bytes != 0 ? " std::memset(state, 0, sizeof(state)); " : "", "}\n");
  for (const Side& side : SidesOf(program)) {
    std::vector<std::string> buffers;
    std::vector<std::string> sizes;
    text += "\n";
    for (const Port& port : side.ports) {
      const std::string& buffer = program.buffers[port.buffer].name;
      text += Cat(Accessor(name, side, buffers.size()), " { return As<", ElementOf(side, port),
                  ">(", buffer, "); }\n");
      buffers.push_back(buffer);
      sizes.push_back(Cat(port.tensor.bytes));
    }
    text += Selector(Cat(side.qualifier, "void* ", name, "_", side.word), buffers, "nullptr");
    text += Selector(Cat("size_t ", name, "_", side.word, "_bytes"), sizes, "0");
  }
  return text;
}

}  // namespace lissom::codegen
