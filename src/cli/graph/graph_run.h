#pragma once

#include "cli/arguments.h"
#include "lissom/base/status.h"
#include "lissom/graph/calculator_graph.h"

namespace lissom::cli {

// Feeds an initialised graph its inputs, and writes its outputs. The graph cannot be run again.
Status RunGraph(CalculatorGraph& graph, const GraphArguments& arguments);

}  // namespace lissom::cli
