// Connects, orders and checks the nodes of an expanded config.
#include "graph/plan.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <thread>

#include "graph/errors.h"
#include "graph/expansion.h"
#include "graph/port_name.h"
#include "mediapipe/framework/thread_pool_executor.pb.h"

namespace lissom::graph {
namespace {

absl::Status ReadExecutor(const CalculatorGraphConfig& config, GraphPlan* plan) {
  constexpr int kMaxThreads = 1024;
  int threads = config.num_threads();
  bool on_caller = false;
  for (const ExecutorConfig& executor : config.executor()) {
    if (!executor.name().empty()) continue;
    on_caller = executor.type() == "ApplicationThreadExecutor";
    if (!on_caller && !executor.type().empty() && executor.type() != "ThreadPoolExecutor") {
      return Invalid("executor type ", Quoted(executor.type()),
                     " is neither ThreadPoolExecutor nor ApplicationThreadExecutor");
    }
    const auto& pool = executor.options().GetExtension(ThreadPoolExecutorOptions::ext);
    if (pool.has_num_threads()) threads = pool.num_threads();
  }
  if (threads > kMaxThreads) return Invalid("num_threads may be at most ", kMaxThreads);
  if (threads <= 0) threads = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  plan->thread_count = on_caller ? 0 : threads;
  return absl::OkStatus();
}

absl::Status ReadProfiler(const ProfilerConfig& config, ProfilerSettings* settings) {
  constexpr int64_t kMaxIntervals = 10'000;
  constexpr int64_t kMaxTraceCapacity = 1'000'000;
  if (config.num_histogram_intervals() > kMaxIntervals) {
    return Invalid("num_histogram_intervals may be at most ", kMaxIntervals);
  }
  if (config.trace_log_capacity() > kMaxTraceCapacity) {
    return Invalid("trace_log_capacity may be at most ", kMaxTraceCapacity);
  }
  const auto given_or = [](int64_t value, int64_t usual) { return value > 0 ? value : usual; };
  settings->enabled = config.enable_profiler();
  settings->interval_usec = given_or(config.histogram_interval_size_usec(), 1'000'000);
  settings->intervals = given_or(config.num_histogram_intervals(), 1);
  if (config.trace_enabled()) {
    settings->trace_capacity = given_or(config.trace_log_capacity(), 20'000);
    if (!config.trace_log_disabled()) settings->trace_path = config.trace_log_path();
  }
  return absl::OkStatus();
}

absl::Status ReadSettings(const CalculatorGraphConfig& config, GraphPlan* plan) {
  if (config.node().empty() && config.input_stream().empty()) {
    return Invalid("the config has no nodes");
  }
  plan->queue_limit = QueueLimit(config.max_queue_size() == 0 ? 100 : config.max_queue_size());
  plan->report_deadlock = config.report_deadlock();
  MP_RETURN_IF_ERROR(ReadExecutor(config, plan));
  return ReadProfiler(config.profiler_config(), &plan->profiler);
}

// Calls `use` with the name in each of the graph's own ports of one kind.
absl::Status ForEachGraphPort(const GraphFile& file, const std::vector<std::string>& ports,
                              const std::vector<int>& lines,
                              const std::function<absl::Status(const std::string&)>& use) {
  for (size_t i = 0; i < ports.size(); ++i) {
    const auto parsed = ParsePorts({&ports[i], 1});
    const absl::Status status = parsed.ok() ? use(parsed->front().name) : parsed.status();
    MP_RETURN_IF_ERROR(InContext(Location(file, lines, i), status));
  }
  return absl::OkStatus();
}

absl::Status AddOutputs(const GraphPlan& plan, int node, const TagMap& ports, LinkTable* table,
                        std::vector<int>* links) {
  for (const std::string& name : ports.Names()) {
    if (const int known = table->IndexOf(name); known >= 0) {
      const int other = table->links[known].producer;
      return Invalid(plan.nodes[node]->description, ": ", table->kind, " ", Quoted(name),
                     other < 0 ? " is already an input of the graph"
                               : " is already produced at " + plan.nodes[other]->description);
    }
    links->push_back(table->Add(name, node));
  }
  return absl::OkStatus();
}

absl::Status Connect(const GraphFile& file, GraphPlan* plan) {
  const CalculatorGraphConfig& config = file.config;
  MP_RETURN_IF_ERROR(ForEachGraphPort(
      file, Strings(config.input_stream()), file.input_stream_lines, [&](const std::string& name) {
        if (plan->streams.IndexOf(name) >= 0) {
          return Invalid("input stream ", Quoted(name), " is listed twice");
        }
        plan->input_count = plan->streams.Add(name, -1) + 1;
        return absl::OkStatus();
      }));
  for (int i = 0; i < std::ssize(plan->nodes); ++i) {
    NodePlan& node = *plan->nodes[i];
    MP_RETURN_IF_ERROR(AddOutputs(*plan, i, node.OutputPorts(), &plan->streams, &node.outputs));
    MP_RETURN_IF_ERROR(
        AddOutputs(*plan, i, node.SideOutputPorts(), &plan->side_packets, &node.side_outputs));
  }
  for (const auto& node : plan->nodes) {
    for (const std::string& name : node->InputPorts().Names()) {
      const absl::StatusOr<int> stream = plan->streams.Find(name);
      if (!stream.ok()) {
        return Invalid(node->description, ": unconnected input: ", stream.status().message());
      }
      node->inputs.push_back(*stream);
    }
    for (const std::string& name : node->SideInputPorts().Names()) {
      const int known = plan->side_packets.IndexOf(name);
      node->side_inputs.push_back(known >= 0 ? known : plan->side_packets.Add(name, -1));
    }
  }
  MP_RETURN_IF_ERROR(ForEachGraphPort(file, Strings(config.output_stream()),
                                      file.output_stream_lines, [&](const std::string& name) {
                                        const absl::StatusOr<int> stream = plan->streams.Find(name);
                                        if (!stream.ok())
                                          return Invalid("unconnected output: ",
                                                         stream.status().message());
                                        plan->outputs.push_back(*stream);
                                        return absl::OkStatus();
                                      }));
  return ForEachGraphPort(file, Strings(config.output_side_packet()), file.output_side_packet_lines,
                          [&](const std::string& name) {
                            return InContext("unconnected output",
                                             plan->side_packets.Find(name).status());
                          });
}

// The links that must have been produced before a node can run.
std::vector<const Link*> Prerequisites(const GraphPlan& plan, const NodePlan& node) {
  std::vector<const Link*> links;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.back_edges[i]) links.push_back(&plan.streams.links[node.inputs[i]]);
  }
  for (const int side : node.side_inputs) links.push_back(&plan.side_packets.links[side]);
  std::erase_if(links, [](const Link* link) { return link->producer < 0; });
  return links;
}

// `position` is negative for the nodes that could not be ordered. Each of them waits for another.
absl::Status DescribeCycle(const GraphPlan& plan, const std::vector<int>& position) {
  std::vector<const Link*> waits_for(plan.nodes.size());
  auto node = std::ranges::find(position, -1) - position.begin();
  for (; waits_for[node] == nullptr; node = waits_for[node]->producer) {
    for (const Link* link : Prerequisites(plan, *plan.nodes[node])) {
      if (position[link->producer] < 0) waits_for[node] = link;
    }
  }
  constexpr int kMaxShown = 20;
  std::string path;
  int shown = 0;
  for (auto at = node; shown == 0 || at != node; at = waits_for[at]->producer) {
    if (++shown > kMaxShown) {
      path += ", ...";
      break;
    }
    absl::StrAppend(&path, shown == 1 ? "it" : ", which", " reads ", Quoted(waits_for[at]->name),
                    " from ", Quoted(plan.nodes[waits_for[at]->producer]->name));
  }
  return Invalid(plan.nodes[node]->description, ": cycle: ", path,
                 "; mark the stream that closes a loop with input_stream_info { tag_index: \"TAG\" "
                 "back_edge: true }");
}

// Keeps the config's order where it can.
absl::Status SortNodes(GraphPlan* plan) {
  const int count = static_cast<int>(plan->nodes.size());
  std::vector<std::vector<int>> dependents(count);
  std::vector<int> waiting(count);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int i = 0; i < count; ++i) {
    for (const Link* link : Prerequisites(*plan, *plan->nodes[i])) {
      dependents[link->producer].push_back(i);
      ++waiting[i];
    }
    if (waiting[i] == 0) ready.push(i);
  }
  std::vector<int> position(count, -1);
  int placed = 0;
  while (!ready.empty()) {
    const int node = ready.top();
    ready.pop();
    position[node] = placed++;
    for (const int dependent : dependents[node]) {
      if (--waiting[dependent] == 0) ready.push(dependent);
    }
  }
  if (placed < count) return DescribeCycle(*plan, position);

  std::vector<std::unique_ptr<NodePlan>> sorted(count);
  for (int i = 0; i < count; ++i) sorted[position[i]] = std::move(plan->nodes[i]);
  plan->nodes = std::move(sorted);
  for (LinkTable* table : {&plan->streams, &plan->side_packets}) {
    for (Link& link : table->links) {
      if (link.producer >= 0) link.producer = position[link.producer];
    }
  }
  return absl::OkStatus();
}

void FindFeeders(GraphPlan* plan) {
  int count = plan->input_count;
  for (const auto& node : plan->nodes) {
    if (node->IsSource()) node->feeder = count++;
  }
  for (const auto& node : plan->nodes) {
    std::vector<uint64_t>& bits = node->upstream_feeders;
    bits.resize((count + 63) / 64);
    const auto add = [&](int feeder) { bits[feeder / 64] |= uint64_t{1} << (feeder % 64); };
    if (node->IsSource()) add(node->feeder);
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const int producer = plan->streams.links[node->inputs[i]].producer;
      if (producer < 0) {
        add(node->inputs[i]);
      } else if (!node->back_edges[i]) {
        std::ranges::transform(bits, plan->nodes[producer]->upstream_feeders, bits.begin(),
                               std::bit_or());
      }
    }
  }
}

}  // namespace

absl::StatusOr<int> LinkTable::Find(std::string_view name) const {
  if (const int index = IndexOf(name); index >= 0) return index;
  std::vector<std::string> names;
  names.reserve(links.size());
  for (const Link& link : links) names.push_back(link.name);
  return absl::NotFoundError(
      absl::StrCat("nothing produces ", kind, " ", Quoted(name), Suggestion(name, names)));
}

int LinkTable::Add(const std::string& name, int producer) {
  links.push_back({name, producer});
  return indices[name] = static_cast<int>(links.size()) - 1;
}

absl::StatusOr<GraphPlan> MakePlan(const GraphFile& file, SubgraphLibrary* library) {
  GraphPlan plan;
  MP_RETURN_IF_ERROR(InContext(file.name, ReadSettings(file.config, &plan)));
  MP_ASSIGN_OR_RETURN(FlatGraph flat, Expand(file, library));
  plan.flat = std::make_shared<FlatGraph>(std::move(flat));
  const CalculatorGraphConfig& config = plan.flat->config;
  for (int i = 0; i < config.node_size(); ++i) {
    const NodeOrigin& origin = plan.flat->origins[i];
    NodePlan& node = *plan.nodes.emplace_back(std::make_unique<NodePlan>());
    node.description = origin.description;
    node.group = origin.group;
    node.factory = origin.factory;
    node.queue_limit =
        std::max<size_t>(plan.queue_limit, std::max(0, config.node(i).buffer_size_hint()));
    MP_RETURN_IF_ERROR(InContext(node.description, node.Load(config.node(i), config)));
  }
  MP_RETURN_IF_ERROR(Connect(file, &plan));
  MP_RETURN_IF_ERROR(SortNodes(&plan));
  MP_RETURN_IF_ERROR(ResolveTypes(&plan));
  FindFeeders(&plan);
  return plan;
}

}  // namespace lissom::graph
