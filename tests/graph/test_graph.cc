#include "test_graph.h"

#include <sstream>

namespace lissom::testing {
namespace {

constexpr GraphService<std::map<std::string, Script>> kScripts("scripts");

template <bool kProcessBounds>
class ScriptCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    for (auto* ports :
         {&cc->Inputs(), &cc->Outputs(), &cc->InputSidePackets(), &cc->OutputSidePackets()}) {
      for (PacketType& port : *ports) port.SetAny();
    }
    cc->SetProcessTimestampBounds(kProcessBounds);
    cc->UseService(kScripts);
    return absl::OkStatus();
  }
  absl::Status Open(CalculatorContext* cc) override {
    const auto& scripts = cc->Service(kScripts).GetObject();
    if (scripts.contains(cc->NodeName())) script_ = scripts.at(cc->NodeName());
    return script_.open ? script_.open(cc) : absl::OkStatus();
  }
  absl::Status Process(CalculatorContext* cc) override {
    if (script_.process) return script_.process(cc);
    int sum = 0;
    for (const InputStream& input : cc->Inputs()) sum += input.IsEmpty() ? 0 : input.Get<int>();
    return Send(cc, sum, cc->InputTimestamp().Value());
  }
  absl::Status Close(CalculatorContext* cc) override {
    return script_.close ? script_.close(cc) : absl::OkStatus();
  }

 private:
  Script script_;
};
[[maybe_unused]] const bool kRegistered = RegisterCalculator<ScriptCalculator<false>>("Script") &&
                                          RegisterCalculator<ScriptCalculator<true>>("BoundScript");

std::string Fields(const std::string& field, const std::string& values) {
  std::istringstream words(values);
  std::ostringstream text;
  for (std::string word; words >> word;) text << field << ": '" << word << "' ";
  return text.str();
}

}  // namespace

TestGraph::TestGraph(int threads) {
  graph.SetNumThreads(threads);
  const std::shared_ptr<decltype(scripts)> borrowed(std::shared_ptr<void>(), &scripts);
  MP_EXPECT_OK(graph.SetServiceObject(kScripts, borrowed));
}

absl::Status TestGraph::Load(const std::string& config) {
  MP_RETURN_IF_ERROR(graph.InitializeFromText(config));
  for (const std::string& name : graph.OutputStreamNames()) {
    MP_RETURN_IF_ERROR(graph.ObserveOutputStream(name, [this, name](const Packet& packet) {
      Append(name, std::to_string(packet.Get<int>()) + "@" + packet.Timestamp().DebugString());
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

absl::Status TestGraph::Start(const std::string& config, const PacketMap& side_packets) {
  MP_RETURN_IF_ERROR(Load(config));
  return graph.StartRun(side_packets);
}

absl::Status TestGraph::Add(const std::string& stream, int value, int64_t time) {
  return graph.AddPacketToInputStream(stream, MakePacket<int>(value).At(Timestamp(time)));
}

absl::Status TestGraph::Finish() {
  MP_RETURN_IF_ERROR(graph.CloseAllInputStreams());
  return graph.WaitUntilDone();
}

void TestGraph::Append(const std::string& log, const std::string& entry) {
  const std::lock_guard lock(mutex_);
  logs_[log] += (logs_[log].empty() ? "" : " ") + entry;
}

std::string TestGraph::Output(const std::string& stream) {
  graph.WaitUntilIdle().IgnoreError();
  const std::lock_guard lock(mutex_);
  return logs_[stream];
}

StreamStats TestGraph::Stats(const std::string& stream, const std::string& consumer) {
  for (const StreamStats& stats : graph.profiler()->GetStreamStats()) {
    if (stats.stream == stream && stats.consumer == consumer) return stats;
  }
  ADD_FAILURE() << "no statistics for " << stream << " at " << consumer;
  return {};
}

void TestGraph::LogCalls(const std::string& node) {
  scripts[node].process = [this, node](CalculatorContext* cc) {
    std::string entry = cc->InputTimestamp().DebugString() + "(";
    for (const InputStream& input : cc->Inputs()) {
      entry += (input.IsEmpty() ? "-" : std::to_string(input.Get<int>())) + ",";
    }
    entry.back() = ')';
    Append(node, entry);
    return absl::OkStatus();
  };
}

void Latch::Open() {
  const std::lock_guard lock(mutex_);
  open_ = true;
  changed_.notify_all();
}

void Latch::Wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return open_; });
}

absl::Status Send(CalculatorContext* cc, int value, int64_t time) {
  for (OutputStream& output : cc->Outputs()) {
    output.AddPacket(MakePacket<int>(value).At(Timestamp(time)));
  }
  return absl::OkStatus();
}

Hook Counting(int count) {
  return [count, next = 0](CalculatorContext* cc) mutable {
    if (next == count) return tool::StatusStop();
    const int value = next++;
    return Send(cc, value, value);
  };
}

std::string Node(const std::string& name, const std::string& calculator, const std::string& inputs,
                 const std::string& outputs, const std::string& more) {
  return "node { name: '" + name + "' calculator: '" + calculator + "' " +
         Fields("input_stream", inputs) + Fields("output_stream", outputs) + more + " }\n";
}

std::string Ports(const std::string& inputs, const std::string& outputs) {
  return Fields("input_stream", inputs) + Fields("output_stream", outputs) + "\n";
}

::testing::AssertionResult Succeeds(const absl::Status& status) {
  return status.ok() ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << status;
}

::testing::AssertionResult Contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "expected: " << part << "\nin: " << text;
}

INSTANTIATE_TEST_SUITE_P(Threads, ThreadedTest, ::testing::Values(0, 1, 2, 8),
                         ::testing::PrintToStringParamName());

}  // namespace lissom::testing
