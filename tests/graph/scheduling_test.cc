// Timestamps, packets, bounds, stream handlers, sources and queue limits.
#include <cmath>
#include <vector>

#include "test_graph.h"

namespace lissom::testing {
namespace {

constexpr char kPass[] = "PassThroughCalculator";

absl::Status Nothing(CalculatorContext*) { return absl::OkStatus(); }

Hook WithOffset(int offset) {
  return [offset](CalculatorContext* cc) {
    cc->SetOffset(offset);
    return absl::OkStatus();
  };
}

std::string Handler(const std::string& kind, const std::string& options = "") {
  const std::string name = kind + "InputStreamHandler";
  return "input_stream_handler { input_stream_handler: '" + name + "' " +
         (options.empty() ? ""
                          : "options { [mediapipe." + name + "Options.ext] {" + options + "} }") +
         "}";
}

TEST(TimestampTest, SaturatesAndKnowsItsSpecialValues) {
  EXPECT_EQ(Timestamp::Max() + 5, Timestamp::Max());
  EXPECT_EQ(Timestamp(-5) + INT64_MIN, Timestamp::Min());
  EXPECT_EQ(Timestamp::Done() + 1, Timestamp::Done());
  EXPECT_EQ(Timestamp(9) - Timestamp(2), TimestampDiff(7));
  EXPECT_EQ(Timestamp::PreStream().NextAllowedInStream(), Timestamp::OneOverPostStream());
  EXPECT_EQ(Timestamp::Done().PreviousAllowedInStream(), Timestamp::Max());
  EXPECT_EQ(Timestamp::FromSeconds(1.2345678), Timestamp(1234568));
  EXPECT_EQ(Timestamp::FromSeconds(1e300), Timestamp::Max());
  EXPECT_EQ(Timestamp::FromSeconds(NAN), Timestamp::Unset());
}

TEST(PacketTest, CopiesShareOneTypedValue) {
  Packet packet = MakePacket<std::vector<std::string>>(2, "x");
  Packet later = packet.At(Timestamp(3));
  EXPECT_EQ(&packet.Get<std::vector<std::string>>(), &later.Get<std::vector<std::string>>());
  EXPECT_EQ(packet.Timestamp(), Timestamp::Unset());
  EXPECT_FAILS(later.ValidateAsType<int>(),
               "wanted int, but the packet holds std::vector<std::string>");
  EXPECT_THROW(later.Get<int>(), std::logic_error);
  EXPECT_FAILS(packet.Consume<std::vector<std::string>>().status(), "shared");
  EXPECT_EQ((*later.ConsumeOrCopy<std::vector<std::string>>())->size(), 2U);
  EXPECT_EQ((*packet.Consume<std::vector<std::string>>())->size(), 2U);
  EXPECT_TRUE(packet.IsEmpty());
}

TEST(PacketTest, OwnsOnlyWhatItWasGiven) {
  const auto token = std::make_shared<int>(4);
  auto pointer = SharedPtrWithPacket<std::shared_ptr<int>>(Adopt(new std::shared_ptr(token)));
  EXPECT_EQ(token.use_count(), 2);
  pointer.reset();
  EXPECT_EQ(token.use_count(), 1);
  EXPECT_EQ(PointToForeign(token.get()).Get<int>(), 4);
  EXPECT_FALSE(PointToForeign(token.get()).Consume<int>().ok());
}

TEST(StatusMacrosTest, SayWhatFailed) {
  const auto check = [](const std::vector<int>& list) -> absl::StatusOr<int> {
    RET_CHECK_GT(list.size(), -1);
    RET_CHECK_EQ(list.size(), 1) << "too " << "many";
    MP_RETURN_IF_ERROR(list[0] > 0 ? OkStatus() : NotFound("no {}", list[0])) << "more";
    return list[0];
  };
  EXPECT_EQ(*check({3}), 3);
  EXPECT_FAILS(check({1, 2}).status(), "list.size() == 1; (2 vs. 1) too many");
  EXPECT_FAILS(check({0}).status(), "NOT_FOUND: no 0; more");
}

TEST_P(ThreadedTest, DefaultHandlerRunsOnceATimeIsSettledOnAllInputs) {
  t.LogCalls("join");
  MP_ASSERT_OK(t.Start(Ports("a b", "") + Node("join", "Script", "a b", "")));
  MP_ASSERT_OK(t.Add("a", 1, 10));
  MP_ASSERT_OK(t.Add("a", 2, 20));
  MP_ASSERT_OK(t.Add("a", 3, 30));
  MP_ASSERT_OK(t.graph.SetInputStreamTimestampBound("b", Timestamp(10)));
  EXPECT_EQ(t.Output("join"), "");
  MP_ASSERT_OK(t.graph.AddPacketToInputStream("b", Packet().At(Timestamp(10))));
  EXPECT_EQ(t.Output("join"), "10(1,-)");
  MP_ASSERT_OK(t.Add("b", 4, 15));
  MP_ASSERT_OK(t.Add("b", 5, 20));
  EXPECT_EQ(t.Output("join"), "10(1,-) 15(-,4) 20(2,5)");
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Output("join"), "10(1,-) 15(-,4) 20(2,5) 30(3,-)");
}

TEST_P(ThreadedTest, OffsetsCarryBoundsWithoutACall) {
  t.scripts["quiet"] = {WithOffset(5), Nothing};
  t.LogCalls("quiet");
  t.LogCalls("watch");
  MP_ASSERT_OK(t.Start(Ports("in", "") + Node("quiet", "Script", "in", "x") +
                       Node("pass", kPass, "x", "y") + Node("watch", "BoundScript", "y", "")));
  MP_ASSERT_OK(t.Add("in", 1, 10));
  EXPECT_EQ(t.Output("watch"), "15(-)");
  MP_ASSERT_OK(t.graph.SetInputStreamTimestampBound("in", Timestamp(100)));
  EXPECT_EQ(t.Output("watch"), "15(-) 104(-)");
  EXPECT_EQ(t.Output("quiet"), "10(1)");
}

TEST_P(ThreadedTest, ASilentNodeWithoutOffsetStallsItsConsumersAndIsNamed) {
  t.scripts["silent"].process = Nothing;
  MP_ASSERT_OK(t.Start(Ports("in", "out") + Node("silent", "Script", "in", "x") +
                       Node("pass", kPass, "x", "y") + Node("join", "Script", "in y", "out")));
  MP_ASSERT_OK(t.Add("in", 1, 10));
  EXPECT_EQ(t.Output("out"), "");
  const std::string report =
      R"(config:4: node "join" has a packet at 10 on "in" and waits for stream "y": )"
      R"(node "silent" has sent neither a packet nor a later bound on "x")";
  EXPECT_CONTAINS(t.graph.StallReport(), report);
  const absl::Status timeout = t.graph.WaitUntilDone(std::chrono::milliseconds(1));
  EXPECT_EQ(timeout.code(), absl::StatusCode::kDeadlineExceeded);
  EXPECT_FAILS(timeout, report);
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Output("out"), "1@10");
}

TEST_P(ThreadedTest, ImmediateHandlerGoesBackInTimeAndAnnouncesClosedInputs) {
  t.LogCalls("n");
  MP_ASSERT_OK(
      t.Start(Ports("a b", "") + Node("n", "BoundScript", "a b", "", Handler("Immediate"))));
  MP_ASSERT_OK(t.Add("a", 1, 20));
  EXPECT_EQ(t.Output("n"), "20(1,-)");
  MP_ASSERT_OK(t.Add("b", 2, 10));
  EXPECT_EQ(t.Output("n"), "20(1,-) 10(-,2)");
  MP_ASSERT_OK(t.graph.CloseInputStream("a"));
  EXPECT_EQ(t.Output("n"), "20(1,-) 10(-,2) Timestamp::Max()(-,-)");
}

TEST_P(ThreadedTest, SyncSetsAreAlignedWithinAndNotBetween) {
  t.LogCalls("n");
  MP_ASSERT_OK(
      t.Start(Ports("a b c", "") + Node("n", "Script", "A:a B:b C:c", "",
                                        Handler("SyncSet", "sync_set { tag_index: ['A', 'C'] }"))));
  MP_ASSERT_OK(t.Add("a", 1, 10));
  MP_ASSERT_OK(t.Add("b", 2, 30));
  EXPECT_EQ(t.Output("n"), "30(-,2,-)");
  MP_ASSERT_OK(t.Add("c", 3, 10));
  EXPECT_EQ(t.Output("n"), "30(-,2,-) 10(1,-,3)");
}

// On the caller's thread nothing runs between the waits, so these queue up predictably.
TEST(FixedSizeTest, KeepsTheNewestCompleteSetAndCountsTheRest) {
  TestGraph t;
  t.LogCalls("n");
  MP_ASSERT_OK(t.Start(Ports("a b", "") + Node("n", "Script", "a b", "", Handler("FixedSize"))));
  MP_ASSERT_OK(t.graph.WaitUntilIdle());
  for (int i = 0; i < 5; ++i) {
    MP_ASSERT_OK(t.Add("a", i, i));
    MP_ASSERT_OK(t.Add("b", i, i));
  }
  MP_ASSERT_OK(t.Add("a", 5, 5));
  EXPECT_EQ(t.Output("n"), "4(4,4)");
  EXPECT_EQ(t.Stats("a", "n").dropped, 4);
  EXPECT_EQ(t.Stats("b", "n").dropped, 4);
  EXPECT_CONTAINS(t.graph.profiler()->Report(), "4          2  a -> n");
}

TEST(FixedSizeTest, FixedMinSizeCutsOnlyWhenAllQueuesAreLong) {
  TestGraph t;
  t.LogCalls("n");
  const std::string sizes = "trigger_queue_size: 3 target_queue_size: 2 fixed_min_size: true";
  MP_ASSERT_OK(
      t.Start(Ports("a b", "") + Node("n", "Script", "a b", "", Handler("FixedSize", sizes))));
  for (int i = 0; i < 4; ++i) MP_ASSERT_OK(t.Add("a", i, i));
  EXPECT_EQ(t.Stats("a", "n").dropped, 0);
  for (int i = 0; i < 3; ++i) MP_ASSERT_OK(t.Add("b", i, i));
  EXPECT_EQ(t.Output("n"), "1(1,1) 2(2,2)");
}

TEST_P(ThreadedTest, ABadPacketIsRefusedAndTheRunGoesOn) {
  MP_ASSERT_OK(t.Start(Ports("in", "out") + Node("pass", kPass, "in", "out")));
  MP_ASSERT_OK(t.Add("in", 1, 20));
  EXPECT_FAILS(t.Add("in", 2, 20), R"(stream "in" got a packet at 20, but is already at 20)");
  EXPECT_FAILS(t.Add("in", 2, 7), R"(stream "in" got a packet at 7, but is already at 20)");
  EXPECT_FAILS(t.graph.AddPacketToInputStream("in", MakePacket<int>(2)), "give it a time");
  EXPECT_FAILS(t.Add("in", 2, Timestamp::PostStream().Value()), "must be alone");
  EXPECT_FAILS(t.Add("inn", 2, 30), R"(did you mean "in"?)");
  MP_ASSERT_OK(t.Add("in", 3, 21));
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Output("out"), "1@20 3@21");
  EXPECT_EQ(t.Stats("in", "graph input").dropped, 4);
}

TEST_P(ThreadedTest, PreStreamAndPostStreamPacketsFrameTheOthers) {
  t.LogCalls("n");
  MP_ASSERT_OK(t.Start(Ports("a b c", "") + Node("pass", kPass, "a b c", "x y z") +
                       Node("n", "Script", "x y z", "")));
  MP_ASSERT_OK(t.Add("c", 3, Timestamp::PostStream().Value()));
  MP_ASSERT_OK(t.Add("b", 2, 0));
  MP_ASSERT_OK(t.Add("a", 1, Timestamp::PreStream().Value()));
  EXPECT_FAILS(t.Add("a", 1, 0), "must be alone");
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Output("n"), "Timestamp::PreStream()(1,-,-) 0(-,2,-) Timestamp::PostStream()(-,-,3)");
}

TEST_P(ThreadedTest, ACalculatorsLatePacketFailsTheRun) {
  t.scripts["n"].process = [](CalculatorContext* cc) { return Send(cc, 0, 5); };
  MP_ASSERT_OK(t.Start(Ports("in", "out") + Node("n", "Script", "in", "out")));
  MP_ASSERT_OK(t.Add("in", 1, 1));
  MP_ASSERT_OK(t.Add("in", 1, 2));
  EXPECT_FAILS(t.Finish(), R"(config:2: node "n": Process at 2: stream "out" got a packet at 5)");
}

TEST_P(ThreadedTest, ABackEdgeFeedsANodeItsOwnPastAndTheLoopStillCloses) {
  t.scripts["delay"] = {[](CalculatorContext* cc) { return Send(cc, 0, 0); },
                        [](CalculatorContext* cc) {
                          const int64_t time = cc->InputTimestamp().Value();
                          return time == 3 ? absl::OkStatus()
                                           : Send(cc, cc->Inputs().Index(0).Get<int>(), time + 1);
                        }};
  t.scripts["delay"].close = [](CalculatorContext* cc) { return Send(cc, -1, 9); };
  MP_ASSERT_OK(t.Start(Ports("in", "total") +
                       Node("sum", "Script", "in LOOP:old", "total",
                            "input_stream_info { tag_index: 'LOOP' back_edge: true }") +
                       Node("delay", "Script", "total", "old")));
  for (int i = 0; i < 4; ++i) MP_ASSERT_OK(t.Add("in", 10, i));
  MP_ASSERT_OK(t.Add("in", 10, 4));  // Nothing comes round the loop for this one.
  EXPECT_EQ(t.Output("total"), "10@0 20@1 30@2 40@3");
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Output("total"), "10@0 20@1 30@2 40@3 10@4");
  EXPECT_EQ(t.Stats("old", "sum").dropped, 2);
}

TEST_P(ThreadedTest, SidePacketsAndHeadersOrderTheOpens) {
  t.scripts["make"].open = [](CalculatorContext* cc) {
    const int seed = cc->InputSidePackets().Index(0).Get<int>();
    cc->OutputSidePackets().Index(0).Set(MakePacket<int>(seed + 1));
    return absl::OkStatus();
  };
  t.scripts["use"].open = [](CalculatorContext* cc) {
    const int header = cc->Inputs().Index(0).Header().Get<int>();
    return Send(cc, cc->InputSidePackets().Index(0).Get<int>() + header, 0);
  };
  MP_ASSERT_OK(t.Load(
      Ports("in", "out") + Node("use", "Script", "x", "out", "input_side_packet: 'made'") +
      Node("pass", kPass, "in", "x") +
      Node("make", "Script", "", "", "input_side_packet: 'seed' output_side_packet: 'made'")));
  EXPECT_FAILS(t.graph.StartRun({{"sed", MakePacket<int>(1)}}),
               R"(node "make": side packet "seed" was not given; no node reads "sed")");
  MP_ASSERT_OK(t.graph.StartRun({{"seed", MakePacket<int>(1)}}, {{"in", MakePacket<int>(40)}}));
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Output("out"), "42@0");
  EXPECT_EQ(t.graph.GetOutputSidePacket("made")->Get<int>(), 2);
}

TEST_P(ThreadedTest, ASidePacketThatIsNeverSetIsAnError) {
  MP_ASSERT_OK(t.Load(Node("make", "Script", "", "", "output_side_packet: 's'") +
                      Node("use", "Script", "", "", "input_side_packet: 's'")));
  EXPECT_FAILS(t.graph.Run(), R"(node "use": the producer of side packet "s" closed without)");
}

TEST_P(ThreadedTest, SourcesRunByLayer) {
  t.scripts["first"].process = Counting(2);
  t.LogCalls("n");
  t.scripts["second"].process = [this, count = Counting(1)](CalculatorContext* cc) {
    EXPECT_EQ(t.Stats("a", "n").packets, 2);
    return count(cc);
  };
  MP_ASSERT_OK(t.Load(Node("second", "Script", "", "b", "source_layer: 1") +
                      Node("first", "Script", "", "a") + Node("n", "Script", "a b", "")));
  MP_ASSERT_OK(t.graph.Run());
  EXPECT_EQ(t.Output("n"), "0(0,0) 1(1,-)");
}

TEST_P(ThreadedTest, StatusStopFromAnInnerNodeClosesTheSources) {
  t.scripts["source"].process = Counting(INT32_MAX);
  t.scripts["n"].process = [](CalculatorContext* cc) {
    return cc->InputTimestamp() == Timestamp(3) ? tool::StatusStop() : absl::OkStatus();
  };
  t.scripts["n"].close = [](CalculatorContext* cc) { return Send(cc, 9, 0); };
  MP_ASSERT_OK(t.Load(Ports("", "out") + Node("source", "Script", "", "x") +
                      Node("n", "Script", "x", "out")));
  MP_ASSERT_OK(t.graph.Run());
  EXPECT_EQ(t.Output("out"), "9@0");
  EXPECT_EQ(t.Stats("x", "n").dropped, 0);
}

TEST_P(ThreadedTest, AFullPollerHoldsBackASourceAndLosesNothing) {
  t.scripts["source"].process = Counting(500);
  MP_ASSERT_OK(t.Load("max_queue_size: 3 " + Node("source", "Script", "", "x")));
  OutputStreamPoller poller = *t.graph.AddOutputStreamPoller("x");
  MP_ASSERT_OK(t.graph.StartRun());
  MP_ASSERT_OK(t.graph.WaitUntilIdle());
  EXPECT_EQ(poller.QueueSize(), 3);
  EXPECT_CONTAINS(t.graph.StallReport(), R"(stream "x" at a poller is full)");
  int count = 0;
  for (Packet packet; poller.Next(&packet);) EXPECT_EQ(packet.Get<int>(), count++);
  EXPECT_EQ(count, 500);
  EXPECT_EQ(t.Stats("x", "poller").peak_queue_size, 3);
  MP_EXPECT_OK(t.graph.WaitUntilDone());
}

TEST_P(ThreadedTest, AddingWaitsForRoom) {
  MP_ASSERT_OK(t.Load(Ports("in", "out") + Node("n", "Script", "in", "out")));
  MP_ASSERT_OK(t.graph.SetInputStreamMaxQueueSize("in", 2));
  MP_ASSERT_OK(t.graph.StartRun());
  for (int i = 0; i < 300; ++i) MP_ASSERT_OK(t.Add("in", i, i));
  MP_ASSERT_OK(t.Finish());
  EXPECT_LE(t.Stats("in", "n").peak_queue_size, 2);
  EXPECT_EQ(t.Stats("out", "observer").packets, 300);
}

TEST_P(ThreadedTest, AddIfNotFullRefusesOnlyTheInputsUpstream) {
  MP_ASSERT_OK(t.Load(Ports("in other", "") + Node("pass", kPass, "in", "out")));
  auto poller = std::make_unique<OutputStreamPoller>(*t.graph.AddOutputStreamPoller("out"));
  poller->SetMaxQueueSize(1);
  t.graph.SetGraphInputStreamAddMode(CalculatorGraph::GraphInputStreamAddMode::ADD_IF_NOT_FULL);
  MP_ASSERT_OK(t.graph.StartRun());
  MP_ASSERT_OK(t.Add("in", 0, 0));
  MP_ASSERT_OK(t.graph.WaitUntilIdle());
  EXPECT_FAILS(t.Add("in", 1, 1), R"(UNAVAILABLE: the queue of stream "out" at a poller is full)");
  MP_EXPECT_OK(t.Add("other", 1, 1));
  poller.reset();
  MP_EXPECT_OK(t.Add("in", 1, 1));
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Stats("out", "poller").dropped, 2);
}

std::string StarvedJoin() {
  return "max_queue_size: 2 " + Ports("a b", "out") + Node("join", "Script", "a b", "out");
}

TEST_P(ThreadedTest, ADeadlockRaisesTheLimit) {
  MP_ASSERT_OK(t.Start(StarvedJoin()));
  for (int i = 0; i < 4; ++i) MP_ASSERT_OK(t.Add("a", i, i));
  MP_ASSERT_OK(t.graph.WaitUntilIdle());
  EXPECT_EQ(t.Stats("a", "join").queue_limit, 5);
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Output("out"), "0@0 1@1 2@2 3@3");
}

TEST_P(ThreadedTest, ReportDeadlockFailsInstead) {
  MP_ASSERT_OK(t.Start("report_deadlock: true " + StarvedJoin()));
  for (int i = 0; i < 2; ++i) MP_ASSERT_OK(t.Add("a", i, i));
  EXPECT_FAILS(t.graph.WaitUntilDone(), R"(on "a" and waits for stream "b": the application)");
  EXPECT_EQ(t.Stats("a", "join").dropped, 2);
}

TEST_P(ThreadedTest, APollTimesOutAndSeesFramesWithNoResult) {
  t.scripts["odd"] = {WithOffset(0), [](CalculatorContext* cc) {
                        InputStream& input = cc->Inputs().Index(0);
                        if (input.Get<int>() % 2 == 0) {
                          input.CountDropped();
                        } else {
                          cc->Outputs().Index(0).AddPacket(input.Value());
                        }
                        return absl::OkStatus();
                      }};
  MP_ASSERT_OK(t.Load(Ports("in", "") + Node("odd", "Script", "in", "out")));
  OutputStreamPoller poller = *t.graph.AddOutputStreamPoller("out", true);
  MP_ASSERT_OK(t.graph.StartRun());
  Packet packet;
  EXPECT_EQ(poller.Next(&packet, std::chrono::milliseconds(2)), PollResult::kTimeout);
  for (const int value : {2, 4, 5, 6}) MP_ASSERT_OK(t.Add("in", value, 10 * value));
  for (const int value : {2, 4, 5, 6}) {
    ASSERT_EQ(poller.Next(&packet, std::chrono::hours(1)), PollResult::kPacket);
    EXPECT_EQ(packet.Timestamp(), Timestamp(10 * value));
    EXPECT_EQ(packet.IsEmpty(), value != 5);
  }
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(poller.Next(&packet, std::chrono::hours(1)), PollResult::kDone);
  EXPECT_EQ(t.Stats("in", "odd").dropped, 3);
}

}  // namespace
}  // namespace lissom::testing
