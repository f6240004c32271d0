// The code of a compiled model.

#include <algorithm>
#include <string>

#include "codegen/emit.h"
#include "codegen/text.h"

namespace lissom::codegen {
namespace {

class StepWriter {
 public:
  explicit StepWriter(const Emission& emission)
      : program_(emission.program), slots_(emission.plan.slots) {
    if (program_.started != kNoBuffer) {
      const std::string flag = Cat("*As<uint8_t>(", Name(program_.started), ")");
      AddCode(Cat("if (!", flag, ") {\n  if (const int error = Start()) return error;\n  ", flag,
                  " = 1;\n}\n"));
    }
    for (const Group& group : emission.plan.groups) AddGroup(group);
  }

  const std::string& definitions() const { return definitions_; }
  const std::string& body() const { return body_; }

 private:
  const std::string& Name(BufferId id) const { return program_.buffers[id].name; }

  // Takes whole lines.
  void AddCode(std::string_view code) {
    code.remove_suffix(1);
    body_ += Cat(std::string(indent_, ' '), Indent(code, indent_), "\n");
  }

  void AddGroup(const Group& group) {
    for (int32_t index = group.first; index <= group.last; ++index) {
      const Step& step = program_.steps[index];
      if (step.kind == Step::Kind::kElse || step.kind == Step::Kind::kClose) {
        indent_ -= 2;
      } else if (step.title != title_) {
        AddCode(Cat("// ", step.title, "\n"));
      }
      title_ = step.title;
      if (!step.definitions.empty()) {
        definitions_ += Cat("// ", step.title, "\n", step.definitions, "\n");
      }
    }
    const Step& step = program_.steps[group.first];
    if (group.first < group.last) return AddChain(group);
    AddCode(step.rows ? Call(group) : step.code);
    if (step.kind == Step::Kind::kOpenIf || step.kind == Step::Kind::kOpenLoop ||
        step.kind == Step::Kind::kElse) {
      indent_ += 2;
    }
  }

  std::string StageOf(const Step& step) const {
    const RowKernel& kernel = *step.rows;
    return StageOf(step.name, kernel.window, kernel.output, kernel.output_row_bytes);
  }
  std::string StageOf(const std::string& function, const ops::WindowAxis& window, BufferId output,
                      int32_t row_bytes) const {
    return Cat("{", function, ",\n ", Braced(window), ",\n ", Name(output), ", ", row_bytes, "}");
  }

  std::string Call(const Group& group) {
    const Step& step = program_.steps[group.first];
    const RowKernel& kernel = *step.rows;
    const Slot& input = slots_[kernel.input];
    const Slot& output = slots_[kernel.output];
    const bool overlaps =
        group.lead && output.offset <= input.offset && input.offset < output.offset + output.bytes;
    if (!overlaps || kernel.works_in_place) {
      return Cat(step.name, "(", Name(kernel.input), ", 0, {0, ", kernel.window.output, "}, ",
                 Name(kernel.output), ");\n");
    }
    const std::string stage = Cat("k", step.name, "Stage");
    definitions_ += Cat("constexpr Stage ", stage, " =\n    ", Indent(StageOf(step), 4), ";\n\n");
    return Cat("RunInBands(", stage, ", ", Name(kernel.input), ", ", kernel.input_row_bytes,
               ");\n");
  }

  // A matrix product as the last stage, which adds each row of the stage before to its sums.
  std::string PartsStage(const Step& step, const RowKernel& source) {
    const std::string function = step.name + "Part";
    const int32_t size = source.output_row_bytes;
    definitions_ +=
        Cat("void ", function, "(const void* input, int32_t, ops::IndexRange rows, void* sums) {\n",
            "  ops::int8::DenseAccumulate(k", step.name, ", As<int8_t>(input), ", "{rows.begin * ",
            size, ", rows.end * ", size, "},\n",
            "                             As<int32_t>(sums));\n}\n\n");
    const int32_t count = source.window.output;
    return StageOf(function, {.input = count, .output = count}, step.rows->sums, 0);
  }

  void AddChain(const Group& group) {
    const Step& head = program_.steps[group.first];
    const Step& tail = program_.steps[group.last];
    List stages;
    for (int32_t index = group.first; index < group.last; ++index) {
      stages.Add(StageOf(program_.steps[index]));
    }
    stages.Add(group.accumulates ? PartsStage(tail, *program_.steps[group.last - 1].rows)
                                 : StageOf(tail));
    const std::string chain = Cat("k", head.name, "To", tail.name);
    definitions_ += Cat("constexpr Stage ", chain, "[] = ", stages.Finish(), ";\n\n");
    const std::string run = Cat("RunChain(", chain, ", ", Name(head.rows->input), ");\n");
    if (!group.accumulates) return AddCode(run);
    const Buffer& sums = program_.buffers[tail.rows->sums];
    AddCode(Cat("std::memset(", sums.name, ", 0, ", sums.bytes, ");\n", run,
                "ops::int8::DenseFinish(k", tail.name, ", As<int32_t>(", sums.name,
                "), As<int8_t>(", Name(tail.rows->output), "));\n"));
  }

  const Program& program_;
  const std::vector<Slot>& slots_;
  std::string definitions_;
  std::string body_;
  std::string title_;  // The latest in the body.
  int indent_ = 2;
};

std::string StartFunction(const Program& program) {
  if (program.started == kNoBuffer) return "";
  std::string text;
  std::string body = program.start_code;
  if (!program.custom_nodes.empty()) {
    List nodes;
    for (const std::string& node : program.custom_nodes) nodes.Add("&" + node);
    text = Cat("constexpr const CustomNode* kCustomNodes[] = ", nodes.Finish(), ";\n",
               "alignas(std::max_align_t) unsigned char custom_op_memory[CUSTOM_OP_BYTES];\n\n");
    body = "RestartCustomNodes(kCustomNodes, custom_op_memory);\n" + body;
  }
  return Cat(text, "// Runs in the first inference, and in the first after each reset.\n",
             "int Start() {\n  ", Indent(body, 2), "return 0;\n}\n\n");
}

std::string Include(std::string_view path) { return Cat("#include \"", path, "\"\n"); }

constexpr std::string_view kStandardIncludes = "#include <bit>\n#include <cmath>\n\n";

}  // namespace

std::string LibraryPath(const Program& program, const std::string& path) {
  return program.op_files.contains(path) ? path.substr(0, path.rfind('.')) + ".inc" : path;
}

void EmitSteps(const Emission& emission, Files& files) {
  const std::string& name = emission.name;
  const Program& program = emission.program;
  std::string text = Cat("//", kBanner, " The model's steps, and its C interface.\n\n",
                         Include(name + ".h"), "\n", kStandardIncludes);
  for (const std::string& path : program.includes) text += Include(path);
  if (!program.custom_ops.empty()) text += Include(name + "_custom_ops.h");
  text += Cat(Include(name + "_data.h"), "\nnamespace lissom::compiled {\n\n");
  if (!program.node_functions.empty()) {
    text += "// These are defined in nodes/, each with its op's source.\n";
    for (const std::string& node : program.node_functions) text += Cat("Status ", node, "();\n");
    text += "\n";
  }
  const StepWriter steps(emission);
  files[name + ".cc"] =
      Cat(text, "namespace {\n\n", steps.definitions(), StartFunction(program), "int Invoke() {\n",
          steps.body(), "  return 0;\n}\n\n",
          "}  // namespace\n}  // namespace lissom::compiled\n\n", InterfaceDefinitions(emission));

  for (const auto& [path, nodes] : program.op_files) {
    std::string file = path.substr(path.find('/') + 1);
    std::ranges::replace(file, '/', '_');
    files["nodes/" + file] =
        Cat("//", kBanner, " The nodes that run on the ops of one file.\n\n", kStandardIncludes,
            Include("codegen/device/op_file.h"), Include(LibraryPath(program, path)),
            Include(name + "_data.h"), "\nnamespace lissom::compiled {\n\n", nodes,
            "}  // namespace lissom::compiled\n");
  }
}

}  // namespace lissom::codegen
