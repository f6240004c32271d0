// Draws a graph for Graphviz. Identifiers are numbers, so names appear only inside labels.
#include "absl/strings/str_replace.h"
#include "graph/errors.h"
#include "graph/expansion.h"
#include "graph/plan.h"

namespace lissom::graph {
namespace {

// Graphviz reads backslash escapes and HTML entities even in a quoted label.
std::string Label(const std::string& text) {
  const std::string escaped = absl::StrReplaceAll(text, {{"\\", "\\\\"},
                                                         {"\"", "\\\""},
                                                         {"&", "&amp;"},
                                                         {"\n", "\\n"},
                                                         {"\r", ""},
                                                         {absl::string_view("\0", 1), ""}});
  return "label=\"" + escaped + "\"";
}

// Without the prefix of the subgraph, which the cluster around it shows.
std::string ShortName(const std::string& name, int group) {
  const size_t prefix = group < 0 ? std::string::npos : name.rfind("__");
  return prefix == std::string::npos ? name : name.substr(prefix + 2);
}

}  // namespace

std::string ToDot(const GraphPlan& plan) {
  const std::vector<Group>& groups = plan.flat->groups;
  std::vector<std::string> bodies(groups.size() + 1);  // The top level comes first.
  std::string edges;
  const auto add_edge = [&](const Link& link, const std::string& outside, int node,
                            const char* style) {
    const int group = plan.nodes[node]->group;
    const std::string from = link.producer < 0 ? outside : absl::StrCat("n", link.producer);
    absl::StrAppend(&edges, from, " -> n", node, " [",
                    Label(link.producer < 0 ? "" : ShortName(link.name, group)), style, "];\n");
  };
  for (int i = 0; i < std::ssize(plan.nodes); ++i) {
    const NodePlan& node = *plan.nodes[i];
    std::string text = ShortName(node.name, node.group);
    if (!text.starts_with(node.type)) text += "\n" + node.type;
    absl::StrAppend(&bodies[node.group + 1], "n", i, " [", Label(text), "];\n");
    for (size_t j = 0; j < node.inputs.size(); ++j) {
      add_edge(plan.streams.links[node.inputs[j]], absl::StrCat("in", node.inputs[j]), i,
               node.back_edges[j] ? ", style=dashed, constraint=false" : "");
    }
    for (const int side : node.side_inputs) {
      add_edge(plan.side_packets.links[side], absl::StrCat("side", side), i, ", style=dotted");
    }
  }
  for (size_t i = groups.size(); i-- > 0;) {
    absl::StrAppend(&bodies[groups[i].parent + 1], "subgraph cluster", i, " {\n",
                    Label(groups[i].label), ";\n", bodies[i + 1], "}\n");
  }

  const auto add_terminal = [&](const char* kind, size_t index, const Link& link) {
    absl::StrAppend(&bodies[0], kind, index, " [", Label(link.name), ", shape=ellipse];\n");
  };
  for (int i = 0; i < plan.input_count; ++i) add_terminal("in", i, plan.streams.links[i]);
  for (size_t i = 0; i < plan.side_packets.links.size(); ++i) {
    const Link& link = plan.side_packets.links[i];
    if (link.producer < 0) add_terminal("side", i, link);
  }
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    const Link& link = plan.streams.links[plan.outputs[i]];
    add_terminal("out", i, link);
    absl::StrAppend(&edges, link.producer < 0 ? "in" : "n",
                    link.producer < 0 ? plan.outputs[i] : link.producer, " -> out", i, ";\n");
  }
  return absl::StrCat("digraph {\nnode [shape=box];\n", bodies[0], edges, "}\n");
}

}  // namespace lissom::graph
