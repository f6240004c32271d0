// A graph whose calculators are lambdas, and whose outputs are recorded as text.
#pragma once

#include <gtest/gtest.h>

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "lissom/graph/calculator_graph.h"

namespace lissom::testing {

using Hook = std::function<absl::Status(CalculatorContext*)>;

// What the node `calculator: "Script"` of some name does. All its ports take any type. Without a
// `process`, it sends the sum of its int inputs to every output. "BoundScript" also processes
// bounds.
struct Script {
  Hook open;
  Hook process;
  Hook close;
};

class TestGraph {
 public:
  explicit TestGraph(int threads = CalculatorGraph::kCallerThread);

  // Initialises the graph, observes its declared outputs, and starts it.
  absl::Status Start(const std::string& config, const PacketMap& side_packets = {});
  absl::Status Load(const std::string& config);
  absl::Status Add(const std::string& stream, int value, int64_t time);
  // Closes the inputs and waits.
  absl::Status Finish();

  // Such as "7@0 8@1": the packets so far, once the graph is idle.
  std::string Output(const std::string& stream);
  StreamStats Stats(const std::string& stream, const std::string& consumer);
  // Gives the node a `process` that logs "time(a,b)" for each call, with "-" for an empty input.
  void LogCalls(const std::string& node);

  std::map<std::string, Script> scripts;

 private:
  void Append(const std::string& log, const std::string& entry);

  std::mutex mutex_;
  std::map<std::string, std::string> logs_;

 public:
  CalculatorGraph graph;  // Last, so that its run ends before the rest is destroyed.
};

// Opens once, for all who wait.
class Latch {
 public:
  void Open();
  void Wait();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool open_ = false;
};

// A source that sends 0, 1, ... below `count`, each at its own value.
Hook Counting(int count);
absl::Status Send(CalculatorContext* cc, int value, int64_t time);

// `node { name: ... calculator: ... }`. Ports are separated by spaces.
std::string Node(const std::string& name, const std::string& calculator, const std::string& inputs,
                 const std::string& outputs, const std::string& more = "");
// The graph's own input and output streams.
std::string Ports(const std::string& inputs, const std::string& outputs);

::testing::AssertionResult Succeeds(const absl::Status& status);
::testing::AssertionResult Contains(const std::string& text, const std::string& part);

// For tests that must hold on the caller's thread and with any number of threads.
class ThreadedTest : public ::testing::TestWithParam<int> {
 protected:
  TestGraph t{GetParam()};
};

}  // namespace lissom::testing

#define MP_ASSERT_OK(...) ASSERT_TRUE(::lissom::testing::Succeeds(__VA_ARGS__))
#define MP_EXPECT_OK(...) EXPECT_TRUE(::lissom::testing::Succeeds(__VA_ARGS__))
#define EXPECT_CONTAINS(text, part) EXPECT_TRUE(::lissom::testing::Contains(text, part))
#define EXPECT_FAILS(status, part) EXPECT_CONTAINS((status).ToString(), part)
