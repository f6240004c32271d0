// lissom graph

#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/graph/graph_run.h"
#include "cli/graph/packets.h"
#include "lissom/graph/calculator_graph.h"
#include "lissom/graph/graph_file.h"
#include "media/files.h"
#include "media/output_file.h"

namespace lissom::cli {
namespace {

Status Initialize(CalculatorGraph& graph, const GraphArguments& arguments) {
  for (const std::string& root : arguments.roots) {
    LISSOM_ENSURE(media::IsFolder(root), "--root {} is not a folder", root);
    graph.AddRoot(root);
  }
  absl::StatusOr<GraphFile> file = LoadGraphFile(arguments.config);
  LISSOM_TRY(FromGraph(file.status()));
  if (arguments.profile) file->config.mutable_profiler_config()->set_enable_profiler(true);
  if (arguments.trace) file->config.mutable_profiler_config()->set_trace_enabled(true);
  return FromGraph(graph.Initialize(*file));
}

std::string Describe(const CalculatorGraph& graph, const std::string& path) {
  Table ports("ll");
  for (const std::string& name : graph.InputStreamNames()) ports.AddRow({"input", name});
  for (const std::string& name : graph.InputSidePacketNames()) ports.AddRow({"side packet", name});
  for (const std::string& name : graph.OutputStreamNames()) ports.AddRow({"output", name});
  return Printable(path) + ": valid, " + Count(graph.Config().node_size(), "node") + '\n' +
         ports.Render();
}

}  // namespace

Status Execute(const GraphArguments& arguments) {
  CalculatorGraph graph;
  LISSOM_TRY(Initialize(graph, arguments));
  if (arguments.action == GraphArguments::Action::kRun) return RunGraph(graph, arguments);
  return media::Print(arguments.action == GraphArguments::Action::kDot
                          ? graph.ToDot()
                          : Describe(graph, arguments.config));
}

}  // namespace lissom::cli
