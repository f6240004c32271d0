#include "lissom/graph/calculator_graph.h"

#include <atomic>
#include <filesystem>

#include "graph/errors.h"
#include "graph/expansion.h"
#include "graph/scheduler.h"

// For every call that makes no sense before Initialize.
#define REQUIRE_PLAN() \
  if (scheduler_ == nullptr) return absl::FailedPreconditionError("the graph is not initialised")

namespace lissom {

struct CalculatorGraph::Setup {
  graph::SubgraphLibrary library;
  std::shared_ptr<graph::RunEnvironment> environment = std::make_shared<graph::RunEnvironment>();
  std::function<void(const std::string&)> warn;
  PacketMap side_packets;
  std::optional<int> thread_count;
  std::atomic<bool> wait_for_room = true;
  std::atomic<bool> trace_due = false;
};

CalculatorGraph::CalculatorGraph() : setup_(std::make_unique<Setup>()) {}

CalculatorGraph::~CalculatorGraph() {
  if (scheduler_ != nullptr) scheduler_->Shutdown();
}

void CalculatorGraph::AddRoot(std::string folder) { setup_->library.AddRoot(std::move(folder)); }

absl::Status CalculatorGraph::AddSubgraph(const GraphFile& file) {
  return setup_->library.Add(file);
}

absl::Status CalculatorGraph::Initialize(const GraphFile& file, const PacketMap& side_packets) {
  if (scheduler_ != nullptr)
    return absl::FailedPreconditionError("the graph is already initialised");
  MP_ASSIGN_OR_RETURN(graph::GraphPlan plan, graph::MakePlan(file, &setup_->library));
  setup_->side_packets = side_packets;
  scheduler_ = std::make_shared<graph::Scheduler>(std::move(plan), setup_->environment);
  profiler_.scheduler_ = scheduler_.get();
  return absl::OkStatus();
}

absl::Status CalculatorGraph::Initialize(const CalculatorGraphConfig& config,
                                         const PacketMap& side_packets) {
  return Initialize(GraphFile{config, "config"}, side_packets);
}

absl::Status CalculatorGraph::InitializeFromFile(const std::string& path,
                                                 const PacketMap& side_packets) {
  MP_ASSIGN_OR_RETURN(const GraphFile file, LoadGraphFile(path));
  return Initialize(file, side_packets);
}

absl::Status CalculatorGraph::InitializeFromText(std::string_view text,
                                                 const PacketMap& side_packets) {
  MP_ASSIGN_OR_RETURN(const GraphFile file, ParseGraphText(text));
  return Initialize(file, side_packets);
}

const CalculatorGraphConfig& CalculatorGraph::Config() const {
  return scheduler_ ? scheduler_->plan().flat->config : CalculatorGraphConfig::default_instance();
}

std::string CalculatorGraph::ToDot() const {
  return scheduler_ ? graph::ToDot(scheduler_->plan()) : "";
}

namespace {

std::vector<std::string> NamesFromOutside(const graph::LinkTable& table) {
  std::vector<std::string> names;
  for (const graph::Link& link : table.links) {
    if (link.producer < 0) names.push_back(link.name);
  }
  return names;
}

absl::StatusOr<TypeList> TypesOf(const graph::LinkTable& table, std::string_view name) {
  MP_ASSIGN_OR_RETURN(const int index, table.Find(name));
  return table.links[index].types;
}

}  // namespace

std::vector<std::string> CalculatorGraph::InputStreamNames() const {
  if (scheduler_ == nullptr) return {};
  return NamesFromOutside(scheduler_->plan().streams);
}

std::vector<std::string> CalculatorGraph::InputSidePacketNames() const {
  if (scheduler_ == nullptr) return {};
  return NamesFromOutside(scheduler_->plan().side_packets);
}

std::vector<std::string> CalculatorGraph::OutputStreamNames() const {
  std::vector<std::string> names;
  if (scheduler_ == nullptr) return names;
  const graph::GraphPlan& plan = scheduler_->plan();
  names.reserve(plan.outputs.size());
  for (const int stream : plan.outputs) names.push_back(plan.streams.links[stream].name);
  return names;
}

absl::StatusOr<TypeList> CalculatorGraph::StreamTypes(std::string_view name) const {
  REQUIRE_PLAN();
  return TypesOf(scheduler_->plan().streams, name);
}

absl::StatusOr<TypeList> CalculatorGraph::SidePacketTypes(std::string_view name) const {
  REQUIRE_PLAN();
  return TypesOf(scheduler_->plan().side_packets, name);
}

void CalculatorGraph::SetNumThreads(int count) { setup_->thread_count = count; }

void CalculatorGraph::SetWarningHandler(std::function<void(const std::string&)> handler) {
  setup_->warn = std::move(handler);
}

absl::Status CalculatorGraph::SetService(const char* key, const std::type_info& type,
                                         std::shared_ptr<void> object) {
  if (scheduler_ != nullptr) MP_RETURN_IF_ERROR(scheduler_->RequireNoRun());
  if (object == nullptr) {
    setup_->environment->services.erase(key);
  } else {
    setup_->environment->services[key] = {&type, std::move(object)};
  }
  return absl::OkStatus();
}

std::shared_ptr<void> CalculatorGraph::GetService(const char* key,
                                                  const std::type_info& type) const {
  return setup_->environment->FindService(key, type);
}

absl::Status CalculatorGraph::ObserveOutputStream(
    std::string_view name, std::function<absl::Status(const Packet&)> callback,
    bool observe_timestamp_bounds) {
  REQUIRE_PLAN();
  if (!callback) return graph::Invalid("the callback for ", graph::Quoted(name), " is null");
  return scheduler_->AddSink(name, std::move(callback), observe_timestamp_bounds).status();
}

absl::StatusOr<OutputStreamPoller> CalculatorGraph::AddOutputStreamPoller(
    std::string_view name, bool observe_timestamp_bounds) {
  REQUIRE_PLAN();
  MP_ASSIGN_OR_RETURN(auto* sink, scheduler_->AddSink(name, nullptr, observe_timestamp_bounds));
  return OutputStreamPoller(scheduler_, sink);
}

absl::Status CalculatorGraph::SetInputStreamMaxQueueSize(std::string_view name, int size) {
  REQUIRE_PLAN();
  return scheduler_->SetInputLimit(name, size);
}

absl::Status CalculatorGraph::StartRun(const PacketMap& side_packets,
                                       const PacketMap& stream_headers) {
  REQUIRE_PLAN();
  MP_RETURN_IF_ERROR(scheduler_->RequireNoRun());
  setup_->environment->roots = setup_->library.roots();
  setup_->environment->warn = setup_->warn;
  PacketMap all = side_packets;
  all.insert(setup_->side_packets.begin(), setup_->side_packets.end());
  const graph::GraphPlan& plan = scheduler_->plan();
  MP_RETURN_IF_ERROR(
      scheduler_->Start(all, stream_headers, setup_->thread_count.value_or(plan.thread_count)));
  setup_->trace_due = !plan.profiler.trace_path.empty();
  return absl::OkStatus();
}

absl::Status CalculatorGraph::Run(const PacketMap& side_packets) {
  REQUIRE_PLAN();
  if (scheduler_->plan().input_count > 0) {
    return absl::FailedPreconditionError("a graph with input streams needs StartRun, not Run");
  }
  MP_RETURN_IF_ERROR(StartRun(side_packets));
  return WaitUntilDone();
}

absl::Status CalculatorGraph::AddPacketToInputStream(std::string_view name, Packet packet) {
  REQUIRE_PLAN();
  return scheduler_->AddPacket(name, std::move(packet), setup_->wait_for_room);
}

void CalculatorGraph::SetGraphInputStreamAddMode(GraphInputStreamAddMode mode) {
  setup_->wait_for_room = mode == GraphInputStreamAddMode::WAIT_TILL_NOT_FULL;
}

absl::Status CalculatorGraph::SetInputStreamTimestampBound(std::string_view name, Timestamp bound) {
  REQUIRE_PLAN();
  return scheduler_->SetBound(name, bound);
}

absl::Status CalculatorGraph::CloseInputStream(std::string_view name) {
  return SetInputStreamTimestampBound(name, Timestamp::Done());
}

absl::Status CalculatorGraph::CloseAllInputStreams() {
  REQUIRE_PLAN();
  return scheduler_->CloseInputs(false);
}

absl::Status CalculatorGraph::CloseAllPacketSources() {
  REQUIRE_PLAN();
  return scheduler_->CloseInputs(true);
}

absl::Status CalculatorGraph::WaitUntilIdle() {
  return WaitUntilIdle(std::chrono::microseconds::max());
}

absl::Status CalculatorGraph::WaitUntilIdle(std::chrono::microseconds timeout) {
  REQUIRE_PLAN();
  return scheduler_->WaitUntilIdle(graph::DeadlineAfter(timeout));
}

absl::Status CalculatorGraph::WaitUntilDone() {
  return WaitUntilDone(std::chrono::microseconds::max());
}

absl::Status CalculatorGraph::WaitUntilDone(std::chrono::microseconds timeout) {
  REQUIRE_PLAN();
  absl::Status status = scheduler_->WaitUntilDone(graph::DeadlineAfter(timeout));
  if (scheduler_->RequireNoRun().ok() && setup_->trace_due.exchange(false)) {
    std::filesystem::path path = scheduler_->plan().profiler.trace_path;
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) path /= "lissom_trace.json";
    status.Update(profiler_.WriteTrace(path));
  }
  return status;
}

void CalculatorGraph::Cancel() {
  if (scheduler_ != nullptr) scheduler_->Cancel();
}

bool CalculatorGraph::HasError() const { return scheduler_ != nullptr && scheduler_->HasError(); }

std::string CalculatorGraph::StallReport() const {
  return scheduler_ ? scheduler_->StallReport() : "the graph is not initialised";
}

absl::StatusOr<Packet> CalculatorGraph::GetOutputSidePacket(std::string_view name) const {
  REQUIRE_PLAN();
  return scheduler_->GetSidePacket(name);
}

std::map<std::string, int64_t> CalculatorGraph::GetCounters() const {
  graph::RunEnvironment& environment = *setup_->environment;
  const std::lock_guard lock(environment.mutex);
  std::map<std::string, int64_t> values;
  for (const auto& [name, counter] : environment.counters) values[name] = counter.Get();
  return values;
}

std::vector<std::string> CalculatorGraph::FilesRead() const {
  std::vector<std::string> paths = setup_->library.paths_loaded();
  graph::RunEnvironment& environment = *setup_->environment;
  const std::lock_guard lock(environment.mutex);
  paths.insert(paths.end(), environment.resources_found.begin(), environment.resources_found.end());
  return paths;
}

}  // namespace lissom
