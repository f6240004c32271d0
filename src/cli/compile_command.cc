// lissom compile

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/generated_folder.h"
#include "cli/json_string.h"
#include "codegen/compile.h"
#include "lissom/host/model_file.h"
#include "media/files.h"
#include "media/output_file.h"

namespace lissom::cli {
namespace {

Result<int> FindGraph(const Model& model, const std::optional<std::string>& key) {
  if (!key) return 0;
  std::string keys;
  for (int index = 0; index < model.signature_count(); ++index) {
    if (model.signature(index).key() == *key) return model.signature(index).subgraph();
    AddToList(keys, model.signature(index).key());
  }
  return NotFound("the model has no signature named {}; it has: {}", *key,
                  keys.empty() ? "none" : keys);
}

std::string JsonReport(const codegen::CompiledModel& model) {
  std::string text = Format("{\n  \"arena_bytes\": {},\n  \"state_bytes\": {},\n  \"nodes\": [",
                            model.arena_bytes, model.state_bytes);
  for (const codegen::NodeReport& node : model.nodes) {
    text += &node == model.nodes.data() ? "\n" : ",\n";
    text +=
        "    {\"name\": " + JsonString(node.name) + ", \"op\": " + JsonString(node.op) +
        Format(", \"constant_bytes\": {}, \"ram_bytes\": {}", node.constant_bytes, node.ram_bytes) +
        "}";
  }
  return text + "\n  ]\n}\n";
}

std::string Summary(const codegen::CompiledModel& model, const std::string& name) {
  struct Total {
    size_t nodes = 0;
    size_t constant_bytes = 0;
    size_t ram_bytes = 0;
  };
  std::map<std::string, Total> totals;
  size_t constant_bytes = 0;
  for (const codegen::NodeReport& node : model.nodes) {
    Total& total = totals[node.op];
    total = {total.nodes + 1, total.constant_bytes + node.constant_bytes,
             std::max(total.ram_bytes, node.ram_bytes)};
    constant_bytes += node.constant_bytes;
  }
  Table table("lrrr");
  table.AddRow({"Op", "Nodes", "Constant bytes", "Most arena bytes in use"});
  for (const auto& [op, total] : totals) {
    table.AddRow({Printable(op), Format("{}", total.nodes), Format("{}", total.constant_bytes),
                  Format("{}", total.ram_bytes)});
  }
  std::string text = Format("{}: {} bytes of constants; RAM: {} bytes of arena and {} of state\n",
                            name, constant_bytes, model.arena_bytes, model.state_bytes);
  text += table.Render();
  if (model.custom_ops.empty()) return text;
  std::string ops;
  for (const std::string& op : model.custom_ops) AddToList(ops, op);
  return text + "Define these ops as " + name + "_custom_ops.h says: " + Printable(ops) + "\n";
}

}  // namespace

Status Execute(const CompileArguments& arguments) {
  const std::string file_name = media::FileName(arguments.model);
  codegen::CompileOptions options{
      .name = arguments.name.value_or(codegen::NameFor(file_name.substr(0, file_name.rfind('.')))),
      .arena_bytes = arguments.arena_bytes};
  LISSOM_TRY(codegen::CheckName(options.name));
  LISSOM_ASSIGN(const ModelFile file, ModelFile::Open(arguments.model));
  LISSOM_ASSIGN(options.graph, FindGraph(file.model(), arguments.signature));
  Result<codegen::CompiledModel> compiled = codegen::Compile(file.model(), options);
  LISSOM_TRY(compiled.status().WithContext("{}", arguments.model));
  compiled->files[options.name + "_report.json"] = JsonReport(*compiled);
  LISSOM_TRY(WriteGeneratedFolder(arguments.folder, options.name, compiled->files));
  return media::Print(Summary(*compiled, options.name));
}

}  // namespace lissom::cli
