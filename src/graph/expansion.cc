#include "graph/expansion.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "graph/errors.h"
#include "graph/options.h"
#include "graph/port_name.h"
#include "graph/registry.h"

namespace lissom::graph {
namespace {

constexpr size_t kMaxNesting = 64;
constexpr int kMaxNodes = 20'000;  // Subgraph nodes count too.
constexpr size_t kMaxExpandedBytes = size_t{64} << 20;

// What a name inside a subgraph stands for.
struct Binding {
  std::string name;  // Empty for an input that the caller left unconnected.
  bool back_edge = false;
};
using Bindings = std::map<std::string, Binding>;

// One config being expanded.
struct Scope {
  std::string location;  // For a config that has no lines of its own.
  std::string prefix;
  int group = -1;
  Bindings streams;
  Bindings side_packets;
  OptionList options;
};

using PortField = google::protobuf::RepeatedPtrField<std::string>;

absl::StatusOr<std::set<TagIndex>> BackEdges(const NodeConfig& node) {
  std::set<TagIndex> back_edges;
  if (node.input_stream_info().empty()) return back_edges;
  MP_ASSIGN_OR_RETURN(const auto ports, ParsePorts(Strings(node.input_stream())));
  std::set<TagIndex> known;
  for (const PortName& port : ports) known.insert(port.Key());
  for (const InputStreamInfo& info : node.input_stream_info()) {
    MP_ASSIGN_OR_RETURN(const TagIndex key, ParseTagIndex(info.tag_index()));
    if (!known.contains(key)) {
      return Invalid("input_stream_info names ", Quoted(info.tag_index()),
                     ", which is not the tag of an input stream");
    }
    if (info.back_edge()) back_edges.insert(key);
  }
  return back_edges;
}

// Gives ports their outer names and deletes the unconnected. Returns the new back edges.
absl::StatusOr<std::vector<TagIndex>> Rename(const Bindings& bindings, const std::string& prefix,
                                             const std::set<TagIndex>& back_edges,
                                             PortField* field) {
  MP_ASSIGN_OR_RETURN(std::vector<PortName> ports, ParsePorts(Strings(*field)));
  field->Clear();
  std::vector<TagIndex> renamed_back_edges;
  int untagged = 0;
  for (PortName& port : ports) {
    const auto bound = bindings.find(port.name);
    const Binding binding = bound != bindings.end() ? bound->second : Binding{prefix + port.name};
    if (binding.name.empty()) continue;
    const bool back_edge = binding.back_edge || back_edges.contains(port.Key());
    if (port.tag.empty()) port.index = untagged++;
    if (back_edge) renamed_back_edges.push_back(port.Key());
    port.name = binding.name;
    field->Add(port.ToString());
  }
  return renamed_back_edges;
}

absl::Status RenamePorts(const Scope& scope, NodeConfig* node) {
  MP_ASSIGN_OR_RETURN(const std::set<TagIndex> marked, BackEdges(*node));
  MP_ASSIGN_OR_RETURN(const std::vector<TagIndex> back_edges,
                      Rename(scope.streams, scope.prefix, marked, node->mutable_input_stream()));
  node->clear_input_stream_info();
  for (const auto& [tag, index] : back_edges) {
    InputStreamInfo* info = node->add_input_stream_info();
    info->set_tag_index(absl::StrCat(tag, ":", index));
    info->set_back_edge(true);
  }
  MP_RETURN_IF_ERROR(
      Rename(scope.streams, scope.prefix, {}, node->mutable_output_stream()).status());
  for (PortField* field : {node->mutable_input_side_packet(), node->mutable_output_side_packet()}) {
    MP_RETURN_IF_ERROR(Rename(scope.side_packets, scope.prefix, {}, field).status());
  }
  return absl::OkStatus();
}

// Matches the ports that a subgraph declares with those of the node that uses it.
absl::Status Bind(const char* kind, bool is_input, const PortField& declared_field,
                  const PortField& given_field, const std::set<TagIndex>& back_edges,
                  Bindings* bindings) {
  MP_ASSIGN_OR_RETURN(const auto declared, ParsePorts(Strings(declared_field)));
  MP_ASSIGN_OR_RETURN(const auto given, ParsePorts(Strings(given_field)));
  std::map<TagIndex, std::string> inner_names;
  std::vector<std::string> tags;
  for (const PortName& port : declared) {
    inner_names[port.Key()] = port.name;
    tags.push_back(port.tag);
    if (is_input) bindings->emplace(port.name, Binding{});
  }
  for (const PortName& port : given) {
    const auto inner = inner_names.find(port.Key());
    if (inner == inner_names.end()) {
      return Invalid("the subgraph has no ", kind, " for ", Quoted(port.ToString()),
                     Suggestion(port.tag, tags));
    }
    const auto [binding, is_new] = bindings->emplace(inner->second, Binding{});
    if (is_input ? !binding->second.name.empty() : !is_new) {
      return Invalid(Quoted(inner->second), " in the subgraph is connected to two of its ports");
    }
    binding->second = {port.name, back_edges.contains(port.Key())};
  }
  return absl::OkStatus();
}

absl::Status BindPorts(const CalculatorGraphConfig& config, const NodeConfig& node, Scope* scope) {
  MP_ASSIGN_OR_RETURN(const std::set<TagIndex> back_edges, BackEdges(node));
  MP_RETURN_IF_ERROR(Bind("input stream", true, config.input_stream(), node.input_stream(),
                          back_edges, &scope->streams));
  MP_RETURN_IF_ERROR(Bind("output stream", false, config.output_stream(), node.output_stream(), {},
                          &scope->streams));
  MP_RETURN_IF_ERROR(Bind("input side packet", true, config.input_side_packet(),
                          node.input_side_packet(), {}, &scope->side_packets));
  return Bind("output side packet", false, config.output_side_packet(), node.output_side_packet(),
              {}, &scope->side_packets);
}

// A node's name, or else its calculator's; numbered from 1 if several nodes share it.
std::vector<std::string> NodeNames(const CalculatorGraphConfig& config) {
  std::vector<std::string> names;
  std::map<std::string, int> totals;
  for (const NodeConfig& node : config.node()) {
    names.push_back(node.name().empty() ? node.calculator() : node.name());
    ++totals[names.back()];
  }
  std::map<std::string, int> seen;
  for (std::string& name : names) {
    if (totals[name] > 1) absl::StrAppend(&name, "_", ++seen[name]);
  }
  return names;
}

class Expander {
 public:
  Expander(SubgraphLibrary* library, FlatGraph* graph) : library_(library), graph_(graph) {}

  absl::Status AddNodes(const GraphFile& file, const Scope& scope) {
    const auto& unknown = file.config.GetReflection()->GetUnknownFields(file.config);
    if (!unknown.empty()) {
      return Invalid(file.name, ": field ", unknown.field(0).number(),
                     " is unknown; packet generators, factories and status handlers are not "
                     "supported");
    }
    const std::vector<std::string> names = NodeNames(file.config);
    for (size_t i = 0; i < names.size(); ++i) {
      NodeConfig node = file.config.node(static_cast<int>(i));
      node.set_name(Unique(scope.prefix + names[i], &node_names_));
      const std::string location =
          file.name.empty() ? scope.location : Location(file, file.node_lines, i);
      MP_RETURN_IF_ERROR(AddNode(std::move(node), names[i], location, scope));
    }
    return absl::OkStatus();
  }

 private:
  // A calculator, a config that exists, or one that was built for the node.
  struct Definition {
    CalculatorFactory factory{};
    const GraphFile* file = nullptr;
    std::optional<GraphFile> built;
  };

  static std::string Unique(const std::string& wanted, std::map<std::string, int>* taken) {
    std::string name = wanted;
    while (!taken->emplace(name, 1).second) name = absl::StrCat(wanted, "_", ++(*taken)[wanted]);
    return name;
  }

  absl::Status AddNode(NodeConfig node, const std::string& short_name, const std::string& location,
                       const Scope& scope) {
    const std::string description = location + ": node " + Quoted(node.name());
    Definition definition;
    MP_RETURN_IF_ERROR(InContext(description, Prepare(scope, &node, &definition)));
    const GraphFile* file = definition.built ? &*definition.built : definition.file;
    if (file == nullptr) {
      *graph_->config.add_node() = std::move(node);
      graph_->origins.push_back({description, scope.group, definition.factory});
      return absl::OkStatus();
    }

    Scope inner{location};
    MP_RETURN_IF_ERROR(InContext(description, Enter(*file, node, &inner)));
    std::string prefix = absl::AsciiStrToLower(short_name);
    std::ranges::replace_if(prefix, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    inner.prefix = Unique(scope.prefix + prefix, &prefixes_) + "__";
    inner.group = static_cast<int>(graph_->groups.size());
    graph_->groups.push_back({short_name, scope.group});
    MP_RETURN_IF_ERROR(AddNodes(*file, inner));
    open_files_.pop_back();
    open_types_.pop_back();
    return absl::OkStatus();
  }

  absl::Status Prepare(const Scope& scope, NodeConfig* node, Definition* definition) {
    MP_RETURN_IF_ERROR(ApplyOptionValues(scope.options, node));
    MP_RETURN_IF_ERROR(RenamePorts(scope, node));
    bytes_ += node->ByteSizeLong();
    if (++node_count_ > kMaxNodes || bytes_ > kMaxExpandedBytes) {
      return absl::ResourceExhaustedError(absl::StrCat("the graph expands to more than ", kMaxNodes,
                                                       " nodes or ", kMaxExpandedBytes >> 20,
                                                       " MiB"));
    }
    return CatchExceptions([&] { return Define(*node, definition); });
  }

  absl::Status Define(const NodeConfig& node, Definition* definition) {
    const std::string type = Unqualified(node.calculator());
    if (type.empty()) return Invalid("the node names no calculator");
    MP_ASSIGN_OR_RETURN(definition->file, library_->Find(type, false));
    if (definition->file != nullptr) return absl::OkStatus();

    MP_ASSIGN_OR_RETURN(const Registration registration, FindRegistration(type));
    if (const auto* factory = std::get_if<CalculatorFactory>(&registration)) {
      definition->factory = *factory;
    } else if (const auto* text = std::get_if<std::string_view>(&registration)) {
      if (!parsed_.contains(type)) {
        MP_ASSIGN_OR_RETURN(parsed_[type], ParseGraphText(*text, "built-in " + type));
      }
      definition->file = &parsed_[type];
    } else if (const auto* build = std::get_if<SubgraphBuilder>(&registration)) {
      MP_ASSIGN_OR_RETURN(definition->built.emplace().config, (*build)(node));
    } else {
      MP_ASSIGN_OR_RETURN(definition->file, library_->Find(type, true));
      if (definition->file == nullptr) return Unknown(type);
    }
    return absl::OkStatus();
  }

  absl::Status Unknown(const std::string& type) const {
    std::vector<std::string> names = library_->Types();
    std::ranges::move(RegisteredNames(), std::back_inserter(names));
    std::string hint = Suggestion(type, names);
    if (!type.ends_with("Calculator")) {
      hint = (library_->roots().empty()
                  ? " (no root folder was given to search for subgraphs)"
                  : " (searched " + absl::StrJoin(library_->roots(), ", ") + ")") +
             hint;
    }
    return absl::NotFoundError("unknown calculator or subgraph " + Quoted(type) + hint);
  }

  absl::Status Enter(const GraphFile& file, const NodeConfig& node, Scope* scope) {
    open_types_.push_back(node.calculator());
    const auto again = std::ranges::find(open_files_, &file);
    if (again != open_files_.end()) {
      const auto first = open_types_.begin() + (again - open_files_.begin());
      return Invalid("subgraph recursion: ", absl::StrJoin(first, open_types_.end(), " -> "));
    }
    if (open_files_.size() == kMaxNesting) {
      return absl::ResourceExhaustedError(
          absl::StrCat("subgraphs are nested more than ", kMaxNesting, " deep"));
    }
    open_files_.push_back(&file);
    bytes_ += file.config.ByteSizeLong();
    MP_ASSIGN_OR_RETURN(scope->options, GraphOptions(file.config, node));
    return BindPorts(file.config, node, scope);
  }

  SubgraphLibrary* library_;
  FlatGraph* graph_;
  std::map<std::string, GraphFile> parsed_;
  std::map<std::string, int> node_names_;
  std::map<std::string, int> prefixes_;
  // The subgraphs being expanded, outermost first.
  std::vector<const GraphFile*> open_files_;
  std::vector<std::string> open_types_;
  int node_count_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

std::string Location(const GraphFile& file, const std::vector<int>& lines, size_t index) {
  return index < lines.size() ? absl::StrCat(file.name, ":", lines[index]) : file.name;
}

absl::StatusOr<FlatGraph> Expand(const GraphFile& file, SubgraphLibrary* library) {
  FlatGraph graph{file.config};
  graph.config.clear_node();
  Scope scope{"config"};
  absl::StatusOr<OptionList> options = GraphOptions(file.config, {});
  MP_RETURN_IF_ERROR(InContext(file.name, options.status()));
  scope.options = *std::move(options);
  MP_RETURN_IF_ERROR(Expander(library, &graph).AddNodes(file, scope));
  return graph;
}

}  // namespace lissom::graph
