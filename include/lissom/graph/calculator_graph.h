// Checks and runs a graph of calculators. See docs/graph.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "lissom/graph/calculator_framework.h"
#include "lissom/graph/graph_profiler.h"
#include "lissom/graph/output_stream_poller.h"

namespace lissom {

struct GraphFile;  // In graph_file.h, which brings in protobuf.

using PacketMap = std::map<std::string, Packet>;

// Set the graph up and start it from one thread. During a run, any thread may call the rest.
// Calculators and callbacks may too, except for the calls that wait.
class CalculatorGraph {
 public:
  enum class GraphInputStreamAddMode { WAIT_TILL_NOT_FULL, ADD_IF_NOT_FULL };
  // For SetNumThreads: start no threads, and run nodes inside the calls that wait.
  static constexpr int kCallerThread = 0;

  CalculatorGraph();
  CalculatorGraph(const CalculatorGraph&) = delete;
  CalculatorGraph& operator=(const CalculatorGraph&) = delete;
  // Cancels a run that is still going on, and waits for it.
  ~CalculatorGraph();

  // Before Initialize.

  // Adds a folder to search for subgraph configs (.pbtxt, at any depth) and for resources such as
  // models. Earlier roots win, and a config found there overrides a built-in of the same name.
  void AddRoot(std::string folder);
  // Makes `file` usable under its `type`, ahead of the roots.
  absl::Status AddSubgraph(const GraphFile& file);

  // Each expands subgraphs and checks the whole config, without opening any calculator.
  // `side_packets` serve every run.
  absl::Status Initialize(const CalculatorGraphConfig& config, const PacketMap& side_packets = {});
  absl::Status Initialize(const GraphFile& file, const PacketMap& side_packets = {});
  absl::Status InitializeFromFile(const std::string& path, const PacketMap& side_packets = {});
  absl::Status InitializeFromText(std::string_view text, const PacketMap& side_packets = {});

  // After Initialize.

  // With subgraphs expanded.
  const CalculatorGraphConfig& Config() const;
  // Graphviz source, with a cluster for each subgraph.
  std::string ToDot() const;
  // Without tags. InputSidePacketNames lists those that nodes read and no node makes.
  std::vector<std::string> InputStreamNames() const;
  std::vector<std::string> OutputStreamNames() const;
  std::vector<std::string> InputSidePacketNames() const;
  // The types that all nodes along a stream or side packet accept. Empty means any.
  absl::StatusOr<TypeList> StreamTypes(std::string_view name) const;
  absl::StatusOr<TypeList> SidePacketTypes(std::string_view name) const;

  // Between runs.

  // Overrides the config's num_threads and executor.
  void SetNumThreads(int count);
  // Gets "<node name>: <text>", on the node's thread. The default prints to standard error.
  void SetWarningHandler(std::function<void(const std::string&)> handler);

  template <typename T>
  absl::Status SetServiceObject(const GraphService<T>& service, std::shared_ptr<T> object) {
    return SetService(service.key, typeid(T), std::move(object));
  }
  template <typename T>
  std::shared_ptr<T> GetServiceObject(const GraphService<T>& service) const {
    return std::static_pointer_cast<T>(GetService(service.key, typeid(T)));
  }

  // Any stream can be watched, once the graph is initialised. Calls of one callback come in order
  // and never overlap; its error ends the run. With `observe_timestamp_bounds`, a time that passes
  // without a packet, such as a frame with no face, gives an empty packet at that time.
  absl::Status ObserveOutputStream(std::string_view name,
                                   std::function<absl::Status(const Packet&)> callback,
                                   bool observe_timestamp_bounds = false);
  absl::StatusOr<OutputStreamPoller> AddOutputStreamPoller(std::string_view name,
                                                           bool observe_timestamp_bounds = false);
  // Overrides max_queue_size for the queues that a graph input feeds. -1 for no limit.
  absl::Status SetInputStreamMaxQueueSize(std::string_view name, int size);

  // Returns without waiting for nodes to open; WaitUntilIdle does that, and reports their errors.
  // May be called again after WaitUntilDone.
  absl::Status StartRun(const PacketMap& side_packets = {}, const PacketMap& stream_headers = {});
  // StartRun and WaitUntilDone, for a graph that is fed by its own sources.
  absl::Status Run(const PacketMap& side_packets = {});

  // During a run.

  // Refuses a packet of the wrong type, or with a late or repeated timestamp, and the run goes on.
  // If a queue downstream is full it waits, or returns Unavailable in ADD_IF_NOT_FULL mode.
  absl::Status AddPacketToInputStream(std::string_view name, Packet packet);
  void SetGraphInputStreamAddMode(GraphInputStreamAddMode mode);
  absl::Status SetInputStreamTimestampBound(std::string_view name, Timestamp bound);
  absl::Status CloseInputStream(std::string_view name);
  absl::Status CloseAllInputStreams();
  // Closes source nodes as well.
  absl::Status CloseAllPacketSources();

  // Waits until no node can run, and returns the run's error if it has one.
  absl::Status WaitUntilIdle();
  // Waits until all inputs and sources have closed and the graph has drained, or the run has
  // failed. Every opened node has then been closed.
  absl::Status WaitUntilDone();
  // Past the timeout, these return DeadlineExceeded with a StallReport, and the run goes on.
  absl::Status WaitUntilIdle(std::chrono::microseconds timeout);
  absl::Status WaitUntilDone(std::chrono::microseconds timeout);

  // Ends the run with Cancelled once the calls in progress return. Does not wait.
  void Cancel();
  bool HasError() const;

  // One line for each node that is running or held up, saying what it waits for.
  std::string StallReport() const;

  // During or after a run.

  absl::StatusOr<Packet> GetOutputSidePacket(std::string_view name) const;
  std::map<std::string, int64_t> GetCounters() const;
  // The subgraph configs taken from the roots, and the resources that nodes have found so far.
  std::vector<std::string> FilesRead() const;
  GraphProfiler* profiler() { return &profiler_; }

 private:
  struct Setup;

  absl::Status SetService(const char* key, const std::type_info& type,
                          std::shared_ptr<void> object);
  std::shared_ptr<void> GetService(const char* key, const std::type_info& type) const;

  std::unique_ptr<Setup> setup_;
  std::shared_ptr<graph::Scheduler> scheduler_;
  GraphProfiler profiler_;
};

}  // namespace lissom
