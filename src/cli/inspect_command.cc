// lissom inspect

#include <algorithm>
#include <map>
#include <set>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/firmware_report.h"
#include "cli/loaded_model.h"
#include "media/output_file.h"

namespace lissom::cli {
namespace {

constexpr size_t kMaxMetadataShown = 64;

std::string Section(const std::string& title, const Table& table) {
  return table.empty() ? "" : '\n' + Printable(title) + '\n' + table.Render();
}

std::string ListIndices(Indices tensors) {
  std::string list;
  for (const int32_t tensor : tensors) {
    AddToList(list, tensor == kNoTensor ? "-" : std::to_string(tensor));
  }
  return list;
}

std::string Overview(const std::string& path, const Model& model) {
  int64_t nodes = 0;
  int64_t tensors = 0;
  for (int index = 0; index < model.subgraph_count(); ++index) {
    nodes += model.subgraph(index).operator_count();
    tensors += model.subgraph(index).tensor_count();
  }
  std::string text = Printable(path) + Format(": {} bytes, {}, {}, {}\n", model.bytes().size(),
                                              Count(model.subgraph_count(), "subgraph"),
                                              Count(nodes, "node"), Count(tensors, "tensor"));
  if (!model.description().empty()) text += "  " + Printable(model.description()) + '\n';
  return text;
}

Table Ports(const SubgraphDef& graph, Indices tensors) {
  Table table("rll");
  for (size_t i = 0; i < tensors.size(); ++i) {
    const TensorDef tensor = graph.tensor(tensors[i]);
    table.AddRow({std::to_string(i), std::string(tensor.name()), DescribeTensor(tensor)});
  }
  return table;
}

std::string Signatures(const Model& model) {
  std::string text;
  for (int index = 0; index < model.signature_count(); ++index) {
    const SignatureDef signature = model.signature(index);
    const SubgraphDef graph = model.subgraph(signature.subgraph());
    Table table("lll");
    const auto add = [&](const char* side, const SignatureDef::Port& port) {
      table.AddRow({side, std::string(port.name), DescribeTensor(graph.tensor(port.tensor))});
    };
    for (int i = 0; i < signature.input_count(); ++i) add("input", signature.input(i));
    for (int i = 0; i < signature.output_count(); ++i) add("output", signature.output(i));
    text +=
        Section(Format("Signature {} (subgraph {})", signature.key(), signature.subgraph()), table);
  }
  return text;
}

Table Metadata(const Model& model) {
  Table table("lrl");
  for (int index = 0; index < model.metadata_count(); ++index) {
    const Model::Metadata entry = model.metadata(index);
    std::string text(entry.data.begin(), entry.data.end());
    text.erase(text.find_last_not_of('\0') + 1);
    const bool is_text = text.size() <= kMaxMetadataShown &&
                         std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
    table.AddRow(
        {std::string(entry.name), Count(std::ssize(entry.data), "byte"), is_text ? text : ""});
  }
  return table;
}

Table Ops(const Model& model, const Resolver& resolver) {
  struct Use {
    int nodes = 0;
    std::set<int32_t> versions;
    bool is_custom = false;
    bool is_missing = false;
  };
  std::map<std::string, Use> uses;
  for (int index = 0; index < model.subgraph_count(); ++index) {
    const SubgraphDef graph = model.subgraph(index);
    for (int node = 0; node < graph.operator_count(); ++node) {
      const OpId id = graph.op(node).id();
      const bool is_custom = id.code == BuiltinOp::kCustom;
      const bool is_new = !is_custom && id.name() == "UNKNOWN";
      Use& use = uses[is_new ? Format("builtin {}", static_cast<int32_t>(id.code))
                             : std::string(id.name())];
      ++use.nodes;
      use.versions.insert(id.version);
      use.is_custom = is_custom;
      use.is_missing |= resolver.Find(id) == nullptr;
    }
  }
  Table table("rllll");
  for (const auto& [name, use] : uses) {
    std::string versions;
    for (const int32_t version : use.versions) AddToList(versions, Format("v{}", version));
    table.AddRow({std::to_string(use.nodes), name, versions, use.is_custom ? "custom" : "",
                  use.is_missing ? "MISSING" : ""});
  }
  return table;
}

Table Nodes(const SubgraphDef& graph) {
  Table table("rll");
  for (int index = 0; index < graph.operator_count(); ++index) {
    const OperatorDef op = graph.op(index);
    table.AddRow({std::to_string(index), std::string(op.id().name()),
                  ListIndices(op.inputs()) + " -> " + ListIndices(op.outputs())});
  }
  return table;
}

Table Tensors(const SubgraphDef& graph) {
  Table table("rlll");
  for (int index = 0; index < graph.tensor_count(); ++index) {
    const TensorDef tensor = graph.tensor(index);
    std::string storage = tensor.is_variable() ? "variable" : "";
    if (!tensor.data().empty()) {
      storage = Format("{}, {}", tensor.is_sparse() ? "sparse" : "constant",
                       Count(std::ssize(tensor.data()), "byte"));
    }
    table.AddRow(
        {std::to_string(index), DescribeTensor(tensor), storage, std::string(tensor.name())});
  }
  return table;
}

// The sizes are those of a prepared interpreter, so they are exact.
std::string Memory(const ModelFile& file) {
  Table table("lrr");
  table.AddRow({"", "arena", "with weights and tables"});
  bool has_dynamic_tensors = false;
  for (const bool fast : {true, false}) {
    const auto interpreter = HostInterpreter::Create(file, {.use_cpu_backend = fast});
    if (!interpreter.ok()) {
      return "\nArena size unknown: " + Printable(interpreter.status().message()) + '\n';
    }
    size_t arena_bytes = 0;
    for (int index = 0; index < (*interpreter)->subgraph_count(); ++index) {
      const Subgraph& graph = (*interpreter)->subgraph(index);
      arena_bytes += graph.arena_bytes();
      for (int tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        has_dynamic_tensors |= graph.role(tensor) == TensorRole::kDynamic;
      }
    }
    table.AddRow({fast ? "CPU backend" : "portable ops", std::to_string(arena_bytes),
                  std::to_string((*interpreter)->bytes_in_use())});
  }
  return Section("Memory in bytes, beside the model file", table) +
         (has_dynamic_tensors ? "  Tensors that are sized during inference come on top.\n" : "");
}

}  // namespace

Status Execute(const InspectArguments& arguments) {
  LISSOM_ASSIGN(const ModelFile file, ModelFile::Open(arguments.model));
  const Model& model = file.model();
  const SubgraphDef main = model.subgraph(0);
  std::string text = Overview(arguments.model, model);
  text += Section("Inputs", Ports(main, main.inputs()));
  text += Section("Outputs", Ports(main, main.outputs()));
  text += Signatures(model);
  text += Section("Metadata", Metadata(model));
  text += Section("Ops", Ops(model, DynamicResolver::WithAllOps()));
  for (int index = 0; index < model.subgraph_count(); ++index) {
    const SubgraphDef graph = model.subgraph(index);
    if (arguments.nodes) text += Section(Format("Nodes of subgraph {}", index), Nodes(graph));
    if (arguments.tensors) text += Section(Format("Tensors of subgraph {}", index), Tensors(graph));
  }
  return media::Print(text + Memory(file) + FirmwareReport(model));
}

}  // namespace lissom::cli
