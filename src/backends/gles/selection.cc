#include "backends/gles/selection.h"

#include <algorithm>

#include "backends/gles/builder.h"
#include "runtime/partitioner.h"

namespace lissom::gles {
namespace {

// Roughly what a phone's CPU does in the millisecond that a read-back can take.
constexpr double kManyProducts = 1e7;

double Products(const Subgraph& graph, Indices nodes) {
  double products = 0;
  for (const int32_t node : nodes) {
    const std::optional<passes::Operation> operation = passes::Describe(graph, node);
    if (!operation || operation->filter == kNoTensor) continue;
    products += static_cast<double>(graph.tensor(operation->filter).elements()) *
                std::min(Pixels(operation->input_shape), Pixels(operation->output_shape));
  }
  return products;
}

}  // namespace

std::vector<bool> WorthwhileNodes(const Subgraph& graph, size_t max_buffer_bytes) {
  constexpr int8_t kCpu = 0;
  constexpr int8_t kGpu = 1;
  std::vector<int8_t> owners(graph.node_count(), Partitioner::kSkip);
  for (const int32_t index : graph.execution_order()) {
    const Node& node = graph.node(index);
    if (node.timing == NodeTiming::kFolded) continue;
    const bool is_offered = node.timing == NodeTiming::kStatic && node.op->has(kStandard);
    owners[index] = is_offered && CanLower(graph, index, max_buffer_bytes) ? kGpu : kCpu;
  }
  std::vector<bool> chosen(owners.size(), std::ranges::count(owners, kCpu) == 0);
  Partitioner partitioner(graph);
  if (!partitioner.Split(owners, 2).ok()) return chosen;

  const auto choose = [&](Indices nodes) {
    for (const int32_t node : nodes) chosen[node] = true;
  };
  const auto is_bound = [&](int32_t tensor) { return bool{graph.tensor(tensor).device}; };
  std::vector<int32_t> heaviest;
  double most_products = 0;
  while (partitioner.HasNext()) {
    const Result<Partition> partition = partitioner.Next();
    if (!partition.ok()) break;
    if (owners[partition->nodes.front()] != kGpu) continue;
    const double products = Products(graph, partition->nodes);
    if (products >= kManyProducts || std::ranges::any_of(partition->inputs, is_bound) ||
        std::ranges::any_of(partition->outputs, is_bound)) {
      choose(partition->nodes);
    }
    if (products > most_products) {
      most_products = products;
      heaviest.assign(partition->nodes.begin(), partition->nodes.end());
    }
  }
  choose(heaviest);
  return chosen;
}

}  // namespace lissom::gles
