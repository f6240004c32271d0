// Errors, cancelling, restarting and threads. These are also the cases for ThreadSanitizer.
#include <atomic>
#include <random>
#include <stdexcept>
#include <thread>

#include "test_graph.h"

namespace lissom::testing {
namespace {

using namespace std::chrono_literals;

std::string Chain() {
  return Ports("in", "out") + Node("a", "Script", "in", "x") + Node("b", "Script", "x", "out");
}

Hook Counts(std::atomic<int>* count) {
  return [count](CalculatorContext*) {
    ++*count;
    return absl::OkStatus();
  };
}

TEST_P(ThreadedTest, AnErrorInMidRunClosesEveryNodeAndAccountsForEveryPacket) {
  std::atomic<int> closes = 0;
  std::atomic<int> calls = 0;
  t.scripts["a"].close = Counts(&closes);
  t.scripts["b"].close = [&](CalculatorContext* cc) {
    ++closes;
    EXPECT_FAILS(cc->GraphStatus(), "broken");
    return absl::InternalError("not reported");
  };
  t.scripts["b"].process = [&](CalculatorContext*) {
    return ++calls == 50 ? absl::DataLossError("broken") : absl::OkStatus();
  };
  MP_ASSERT_OK(t.Start("max_queue_size: 4 " + Chain()));
  absl::Status status;
  for (int i = 0; status.ok(); ++i) status = t.Add("in", i, i);
  EXPECT_FAILS(status, "broken");
  EXPECT_TRUE(t.graph.HasError());
  EXPECT_EQ(t.graph.WaitUntilDone(),
            absl::DataLossError(R"(config:3: node "b": Process at 49: broken)"));
  EXPECT_EQ(closes, 2);
  EXPECT_EQ(t.Stats("x", "b").packets - t.Stats("x", "b").dropped, 50);
}

TEST_P(ThreadedTest, AFailedOpenIsNotClosedAndNothingAfterItOpens) {
  std::atomic<int> others = 0;
  t.scripts["a"] = {
      [](CalculatorContext*) -> absl::Status { throw std::runtime_error("no model"); }, nullptr,
      Counts(&others)};
  t.scripts["b"].open = Counts(&others);
  MP_ASSERT_OK(t.Start(Chain()));
  EXPECT_FAILS(t.graph.WaitUntilIdle(), R"(node "a": Open: no model)");
  EXPECT_FAILS(t.Finish(), "no model");
  EXPECT_EQ(others, 0);
}

TEST_P(ThreadedTest, MisuseAndExceptionsBecomeErrors) {
  MP_ASSERT_OK(t.Load(Chain()));
  MP_ASSERT_OK(t.graph.ObserveOutputStream("x", [](const Packet&) -> absl::Status { throw 7; }));
  const auto error_of = [&](const Hook& process) {
    t.scripts["a"].process = process;
    MP_EXPECT_OK(t.graph.StartRun());
    MP_EXPECT_OK(t.Add("in", 1, 1));
    return t.Finish();
  };
  EXPECT_FAILS(error_of(nullptr), R"(observer of stream "x": Process at 1: an exception)");
  EXPECT_FAILS(error_of([](auto* cc) { return Send(cc, cc->Inputs().Tag("NO").IsEmpty(), 0); }),
               R"(the node has no input stream "NO")");
  EXPECT_FAILS(error_of([](CalculatorContext* cc) {
                 return Send(cc, cc->Inputs().Index(0).Get<char>(), 0);
               }),
               "wanted char, but the packet holds int");
  EXPECT_FAILS(error_of([&](auto*) { return t.graph.WaitUntilDone(); }), "its own graph");
}

TEST_P(ThreadedTest, CancelAndRestartGiveAFreshRun) {
  std::atomic<int> opens = 0;
  t.scripts["a"].open = Counts(&opens);
  MP_ASSERT_OK(t.Load(Chain()));
  OutputStreamPoller poller = *t.graph.AddOutputStreamPoller("out");
  EXPECT_FAILS(t.Add("in", 0, 0), "call StartRun first");
  for (int run = 0; run < 20; ++run) {
    MP_ASSERT_OK(t.graph.StartRun());
    EXPECT_FAILS(t.graph.StartRun(), "a run is going on");
    for (int i = 0; i < 5; ++i) MP_ASSERT_OK(t.Add("in", run, i));
    Packet packet;
    ASSERT_TRUE(poller.Next(&packet));
    EXPECT_EQ(packet.Get<int>(), run);
    if (run % 2 == 0) t.graph.Cancel();
    EXPECT_EQ(t.Finish().code(),
              run % 2 == 0 ? absl::StatusCode::kCancelled : absl::StatusCode::kOk);
  }
  EXPECT_EQ(opens, 20);
}

TEST_P(ThreadedTest, CancelDuringOpen) {
  Latch entered;
  Latch release;
  std::atomic<int> closes = 0;
  std::atomic<int> later_opens = 0;
  t.scripts["a"] = {[&](CalculatorContext*) {
                      entered.Open();
                      release.Wait();
                      return absl::OkStatus();
                    },
                    nullptr, Counts(&closes)};
  t.scripts["b"].open = Counts(&later_opens);
  MP_ASSERT_OK(t.Start(Chain()));
  std::thread canceller([&] {
    entered.Wait();
    EXPECT_CONTAINS(t.graph.StallReport(), R"(node "a" is in Open)");
    t.graph.Cancel();
    release.Open();
  });
  EXPECT_EQ(t.graph.WaitUntilDone().code(), absl::StatusCode::kCancelled);
  canceller.join();
  EXPECT_EQ(closes, 1);
  EXPECT_EQ(later_opens, 0);
}

TEST_P(ThreadedTest, CancelStopsABoundThatChasesItselfRoundALoop) {
  t.scripts["loop"].open = [](CalculatorContext* cc) {
    cc->SetOffset(1);
    cc->Outputs().Index(0).SetNextTimestampBound(Timestamp(0));
    return absl::OkStatus();
  };
  MP_ASSERT_OK(t.Start(Node("loop", "Script", "x", "x", "input_stream_info { back_edge: true }")));
  EXPECT_EQ(t.graph.WaitUntilDone(5ms).code(), absl::StatusCode::kDeadlineExceeded);
  t.graph.Cancel();
  EXPECT_EQ(t.graph.WaitUntilDone().code(), absl::StatusCode::kCancelled);
}

TEST_P(ThreadedTest, ASlowCallbackHoldsBackSeveralAddersAndLosesNothing) {
  MP_ASSERT_OK(t.Load("max_queue_size: 2 profiler_config { enable_profiler: true } " +
                      Ports("a b", "") + Node("n", "Script", "a b", "out")));
  int seen = 0;
  MP_ASSERT_OK(t.graph.ObserveOutputStream("out", [&](const Packet& packet) {
    std::this_thread::sleep_for(200us);
    EXPECT_EQ(packet.Get<int>(), 2 * seen++);
    return absl::OkStatus();
  }));
  MP_ASSERT_OK(t.graph.StartRun());
  const auto feed = [&](const char* stream) {
    for (int i = 0; i < 60; ++i) {
      MP_EXPECT_OK(t.Add(stream, i, i));
      if (i % 20 == 0) t.graph.profiler()->Report();
    }
    MP_EXPECT_OK(t.graph.CloseInputStream(stream));
  };
  std::thread first(feed, "a");
  std::thread second(feed, "b");
  MP_EXPECT_OK(t.graph.WaitUntilDone());
  first.join();
  second.join();
  EXPECT_EQ(seen, 60);
}

TEST_P(ThreadedTest, ACallbackMayFeedItsOwnFullGraph) {
  MP_ASSERT_OK(t.Load("max_queue_size: 1 " + Chain()));
  MP_ASSERT_OK(t.graph.ObserveOutputStream("out", [&](const Packet& packet) {
    if (packet.Get<int>() > 0) return absl::OkStatus();
    for (int i = 1; i < 4; ++i) MP_EXPECT_OK(t.Add("in", i, i));
    return t.graph.CloseAllInputStreams();
  }));
  MP_ASSERT_OK(t.graph.StartRun());
  MP_ASSERT_OK(t.Add("in", 0, 0));
  MP_ASSERT_OK(t.graph.WaitUntilDone());
  EXPECT_EQ(t.Output("out"), "0@0 1@1 2@2 3@3");
}

TEST_P(ThreadedTest, DestroyingAGraphEndsItsRunAndReleasesItsPoller) {
  auto other = std::make_unique<TestGraph>(GetParam());
  std::atomic<int> closes = 0;
  other->scripts["a"].close = Counts(&closes);
  MP_ASSERT_OK(other->Load(Chain()));
  OutputStreamPoller poller = *other->graph.AddOutputStreamPoller("out");
  MP_ASSERT_OK(other->graph.StartRun());
  MP_ASSERT_OK(other->graph.WaitUntilIdle());
  std::thread reader([&] {
    Packet packet;
    EXPECT_FALSE(poller.Next(&packet));
  });
  other.reset();
  reader.join();
  EXPECT_EQ(closes, 1);
}

TEST(ThreadsTest, ANodeThatSuddenlyBlocksDoesNotHoldUpTheOthers) {
  constexpr int kLast = 300;  // By then, both count as quick.
  Latch latches[2];
  TestGraph t(2);
  for (const int i : {0, 1}) {
    t.scripts[std::to_string(i)].process = [&latches, i](CalculatorContext* cc) {
      if (cc->InputTimestamp() == Timestamp(kLast)) {
        latches[i].Open();
        latches[1 - i].Wait();
      }
      return absl::OkStatus();
    };
  }
  MP_ASSERT_OK(
      t.Start(Ports("in", "") + Node("0", "Script", "in", "") + Node("1", "Script", "in", "")));
  for (int i = 0; i <= kLast; ++i) MP_ASSERT_OK(t.Add("in", 0, i));
  MP_EXPECT_OK(t.graph.WaitUntilIdle(60s));
  for (Latch& latch : latches) latch.Open();
}

TEST(ThreadsTest, TheApplicationThreadExecutorRunsNodesInsideTheWaits) {
  CalculatorGraph graph;
  MP_ASSERT_OK(graph.InitializeFromText("executor { type: 'ApplicationThreadExecutor' }" +
                                        Ports("in", "") +
                                        Node("n", "PassThroughCalculator", "in", "out")));
  std::thread::id ran_on;
  MP_ASSERT_OK(graph.ObserveOutputStream("out", [&](const Packet&) {
    ran_on = std::this_thread::get_id();
    return absl::OkStatus();
  }));
  MP_ASSERT_OK(graph.StartRun());
  MP_ASSERT_OK(graph.AddPacketToInputStream("in", MakePacket<int>(1).At(Timestamp(0))));
  EXPECT_EQ(ran_on, std::thread::id());
  MP_ASSERT_OK(graph.WaitUntilIdle());
  EXPECT_EQ(ran_on, std::this_thread::get_id());
}

// Nodes that sum two earlier streams, drop some results, and are now and then slow.
TEST_P(ThreadedTest, ARandomGraphComputesWhatAPlainLoopDoes) {
  constexpr int kNodes = 40;
  constexpr int kTimes = 150;
  const auto combine = [](int a, int b) { return (a + 3 * b + 1) % 1009; };
  std::mt19937 random(7);
  std::vector<std::pair<int, int>> reads = {{}};
  std::string config = "max_queue_size: 3 " + Ports("0", std::to_string(kNodes));
  for (int i = 1; i <= kNodes; ++i) {
    const auto [a, b] = reads.emplace_back(i - 1 - random() % std::min(i, 3), random() % i);
    const std::string name = std::to_string(i);
    config += Node(name, "Script", std::to_string(a) + " " + std::to_string(b), name);
    t.scripts[name].process = [&](CalculatorContext* cc) {
      const auto read = [&](int index) {
        return cc->Inputs().Index(index).IsEmpty() ? 0 : cc->Inputs().Index(index).Get<int>();
      };
      const int value = combine(read(0), read(1));
      if (value % 61 == 0) std::this_thread::sleep_for(50us);
      cc->SetOffset(0);
      return value % 5 == 0 ? absl::OkStatus() : Send(cc, value, cc->InputTimestamp().Value());
    };
  }
  MP_ASSERT_OK(t.Start(config));
  std::string expected;
  for (int time = 0; time < kTimes; ++time) {
    MP_ASSERT_OK(t.Add("0", time + 1, time));
    std::vector<int> values = {time + 1};  // 0 stands for no packet.
    for (int i = 1; i <= kNodes; ++i) {
      const int a = values[reads[i].first];
      const int b = values[reads[i].second];
      values.push_back(a + b == 0 || combine(a, b) % 5 == 0 ? 0 : combine(a, b));
    }
    if (values.back() == 0) continue;
    expected += " " + std::to_string(values.back()) + "@" + std::to_string(time);
  }
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(" " + t.Output(std::to_string(kNodes)), expected);
}

}  // namespace
}  // namespace lissom::testing
