// Flow control, side packets and collections.
#include <memory>

#include "lissom/calculators/collections.h"
#include "rig.h"

namespace lissom::calculators {
namespace {

std::string Limiter(const std::string& options) {
  return R"(node {
    calculator: 'FlowLimiterCalculator'
    input_stream: ['in', 'extra', 'FINISHED:done']
    output_stream: ['out', 'extra_out', 'ALLOW:allow']
    options { [mediapipe.FlowLimiterCalculatorOptions.ext] { )" +
         options + " } } }";
}

TEST(FlowLimiter, DropsAndCountsFramesWhileOneIsInFlight) {
  Rig rig({"in", "extra", "done"}, Limiter(""), {"out", "extra_out", "allow"});
  rig.Start().Add("in", 10, Of(1)).Add("in", 20, Of(2));
  EXPECT_EQ(rig.Settled("out"), 20);
  rig.Add("done", 10, Of(0)).Add("in", 30, Of(3));
  for (const int time : {5, 10, 20, 25, 30}) rig.Add("extra", time, Of(time));
  rig.Add("done", 30, Packet()).Add("in", 40, Of(4)).Finish();
  EXPECT_EQ(rig.Log("out"), "10:1 30:3 40:4");
  EXPECT_EQ(rig.Log("allow"), "10:true 20:false 30:true 40:true");
  EXPECT_EQ(rig.Log("extra_out"), "5:5 10:10 30:30");
  EXPECT_EQ(rig.Dropped("in"), 1);
  EXPECT_EQ(rig.Dropped("extra"), 2);
}

TEST(FlowLimiter, QueuesTheNewestFrame) {
  Rig rig({"in", "extra", "done"}, Limiter("max_in_queue: 1"), {"out"});
  rig.Start().Add("in", 10, Of(1)).Add("in", 20, Of(2)).Add("in", 30, Of(3));
  EXPECT_EQ(rig.Add("done", 10, Of(0)).Log("out"), "10:1 30:3");
  EXPECT_EQ(rig.Dropped("in"), 1);
}

TEST(FlowLimiter, GivesUpOnAFrameAfterTheTimeout) {
  Rig rig({"in", "extra", "done"}, Limiter("in_flight_timeout: 15"), {"out"});
  rig.Start().Add("in", 10, Of(1)).Add("in", 25, Of(2)).Add("in", 26, Of(3));
  EXPECT_EQ(rig.Log("out"), "10:1 26:3");
}

TEST(Gate, FollowsItsControlAndCountsDrops) {
  Rig rig({"in", "stop"}, R"(node {
    calculator: 'GateCalculator'
    input_stream: ['in', 'DISALLOW:stop']
    output_stream: ['out', 'STATE_CHANGE:change']
    options { [mediapipe.GateCalculatorOptions.ext] { empty_packets_as_allow: true } } })",
          {"out", "change"});
  rig.Start().Add("in", 1, Of(1)).Add("stop", 1, Of(false));
  rig.Add("in", 2, Of(2)).Add("stop", 2, Of(true));
  EXPECT_EQ(rig.Settled("out"), 2);
  EXPECT_EQ(rig.Add("in", 3, Of(3)).Finish().Log("out"), "1:1 3:3");
  EXPECT_EQ(rig.Log("change"), "2:false 3:true");
  EXPECT_EQ(rig.Dropped("in"), 1);
}

TEST(Gate, ASidePacketOverridesTheOption) {
  Call call{"Gate", {{"", Of(7)}}, {""}, "allow: true"};
  EXPECT_EQ(call.Text(), "7");
  call.side_packets = {{"ALLOW", Of(false)}};
  EXPECT_EQ(call.Text(), "-");
  call.inputs.emplace_back("ALLOW", Of(true));
  EXPECT_TRUE(Has(call.Text(), "only one ALLOW"));
}

TEST(PreviousLoopback, SendsWhatThePreviousFrameGave) {
  Rig rig({"main", "loop"}, R"(node {
    calculator: 'PreviousLoopbackCalculator'
    input_stream: ['MAIN:main', 'LOOP:loop'] output_stream: 'PREV_LOOP:out' })",
          {"out"});
  EXPECT_EQ(rig.Start().Add("main", 10, Of(0)).Settled("out"), 10);
  EXPECT_EQ(rig.Add("main", 20, Of(0)).Log("out"), "");
  EXPECT_EQ(rig.Add("loop", 10, Of(1)).Log("out"), "20:1");
  EXPECT_EQ(rig.Add("loop", 20, Packet()).Add("main", 30, Of(0)).Settled("out"), 30);
  rig.Add("loop", 30, Of(3))
      .Add("loop", 35, Of(9))
      .Add("main", 40, Packet())
      .Add("main", 50, Of(0));
  EXPECT_EQ(rig.Finish().Log("out"), "20:1 50:3");
}

TEST(Thresholding, IsStrict) {
  Call call{"Thresholding", {{"FLOAT", Of(0.5F)}}, {"FLAG", "ACCEPT", "REJECT"}, "threshold: 0.5"};
  EXPECT_EQ(call.Text(), "false - false");
  call.options = "";
  call.side_packets = {{"THRESHOLD", Of(0.25)}};
  EXPECT_EQ(call.Text(), "true true -");
}

TEST(SidePackets, ConstantsBecomeStreams) {
  Rig rig({"tick"}, R"(
    node {
      calculator: 'ConstantSidePacketCalculator'
      output_side_packet: ['PACKET:0:a', 'PACKET:1:b']
      options { [mediapipe.ConstantSidePacketCalculatorOptions.ext] {
        packet { string_value: 'x' } packet { int_vector_value { int_value: [1, 2] } } } } }
    node {
      calculator: 'SidePacketToStreamCalculator' input_stream: 'TICK:tick'
      input_side_packet: 'a' output_stream: 'AT_TICK:each' }
    node {
      calculator: 'SidePacketToStreamCalculator' input_stream: 'TICK:tick'
      input_side_packet: 'a' output_stream: 'AT_FIRST_TICK:first' }
    node {
      calculator: 'SidePacketToStreamCalculator'
      input_side_packet: 'b' output_stream: 'AT_ZERO:zero' })",
          {"each", "first", "zero"});
  rig.Start().Add("tick", 3, Of(0)).Add("tick", 4, Of(0)).Finish();
  EXPECT_EQ(rig.Log("each"), "3:x 4:x");
  EXPECT_EQ(rig.Log("first"), "3:x");
  EXPECT_EQ(rig.Log("zero"), "0:[1,2]");
}

TEST(Loop, RestoresTheTimeAndPassesEmptyBatchesAsBounds) {
  Rig rig({"in", "tag"}, R"(
    node {
      calculator: 'BeginLoopFloatCalculator' input_stream: ['ITERABLE:in', 'CLONE:tag']
      output_stream: ['ITEM:item', 'CLONE:tags', 'BATCH_END:end'] }
    node {
      calculator: 'EndLoopFloatCalculator' input_stream: ['ITEM:item', 'BATCH_END:end']
      output_stream: 'ITERABLE:out' })",
          {"item", "tags", "out"});
  rig.Start().Add("in", 100, Of(Floats{5, 6})).Add("tag", 100, Of(1));
  EXPECT_EQ(rig.Add("in", 200, Of(Floats{})).Add("tag", 200, Of(2)).Settled("out"), 200);
  EXPECT_EQ(rig.Add("in", 300, Packet()).Add("tag", 300, Packet()).Settled("out"), 300);
  rig.Add("in", 400, Of(Floats{7})).Finish();
  EXPECT_EQ(rig.Log("item"), "0:5 1:6 4:7");
  EXPECT_EQ(rig.Log("tags"), "0:1 1:1");
  EXPECT_EQ(rig.Log("out"), "100:[5,6] 400:[7]");
}

TEST(Split, SendsRangesElementsOrOneList) {
  const auto split = [](const Names& outputs, const std::string& options) {
    return Call{"SplitFloatVector", {{"", Of(Floats{1, 2, 3})}}, outputs, options, {},
                "SplitVector"}
        .Text();
  };
  EXPECT_EQ(split({"", ""}, "ranges { end: 2 } ranges { begin: 1 end: 3 }"), "[1,2] [2,3]");
  EXPECT_EQ(split({""}, "ranges { begin: 1 end: 2 } element_only: true"), "2");
  EXPECT_EQ(split({""}, "ranges { begin: 2 end: 3 } ranges { end: 1 } combine_outputs: true"),
            "[3,1]");
  EXPECT_TRUE(Has(split({""}, "ranges { end: 4 }"), "has 3 elements"));
  EXPECT_TRUE(Has(split({""}, "ranges { begin: 2 end: 1 }"), "from 2 to 1"));
  EXPECT_TRUE(Has(split({"", ""}, "ranges { end: 1 }"), "gives 1 outputs"));
}

TEST(Concatenate, JoinsListsAndElements) {
  Call call{
      "ConcatenateFloatVector", {{"", Of(Floats{1, 2})}, {"", Packet()}, {"", Of(3.0F)}}, {""}};
  EXPECT_EQ(call.Text(), "[1,2,3]");
  call.options = "only_emit_if_all_present: true";
  call.options_type = "ConcatenateVector";
  EXPECT_EQ(call.Text(), "-");
  const Packet list = Of(LandmarksOf({1, 2, 3}));
  EXPECT_EQ((Call{"ConcatenateNormalizedLandmarkList", {{"", list}, {"", list}}, {""}}.Text()),
            "[[1,2,3],[1,2,3]]");
}

TEST(Collections, SizesComeFromOptionsOrSidePackets) {
  const Packet rects = Of(std::vector<NormalizedRect>(3));
  const Call clip{"ClipNormalizedRectVectorSize", {{"", rects}}, {""}, "", {{"", Of(2)}}};
  EXPECT_EQ(clip.Packets()[0].Get<std::vector<NormalizedRect>>().size(), 2U);
  Call enough{"NormalizedRectVectorHasMinSize",
              {{"ITERABLE", rects}},
              {""},
              "min_size: 3",
              {},
              "CollectionHasMinSize"};
  EXPECT_EQ(enough.Text(), "true");
  enough.side_packets = {{"", Of(4)}};
  EXPECT_EQ(enough.Text(), "false");
}

using Token = std::unique_ptr<int>;
using SplitTokenCalculator = SplitVectorCalculator<Token>;
REGISTER_CALCULATOR(SplitTokenCalculator);
using ConcatenateTokenCalculator = ConcatenateVectorCalculator<Token>;
REGISTER_CALCULATOR(ConcatenateTokenCalculator);

TEST(Collections, MoveAUsersTypeThatCannotBeCopied) {
  Rig rig({"in"}, R"(
    node {
      calculator: 'SplitTokenCalculator' input_stream: 'in' output_stream: ['a', 'b']
      options { [mediapipe.SplitVectorCalculatorOptions.ext] {
        ranges { end: 1 } ranges { begin: 1 end: 2 } element_only: true } } }
    node { calculator: 'ConcatenateTokenCalculator' input_stream: ['b', 'a'] output_stream: 'out' })",
          {"out"});
  std::vector<Token> tokens;
  for (const int value : {1, 2}) tokens.push_back(std::make_unique<int>(value));
  EXPECT_TRUE(rig.Start()
                  .graph()
                  .AddPacketToInputStream("in", Of(std::move(tokens)).At(Timestamp(0)))
                  .ok());
  ASSERT_EQ(rig.Finish().Error(), "");
  const auto& swapped = rig.Packets("out").at(0).Get<std::vector<Token>>();
  EXPECT_EQ(std::pair(*swapped.at(0), *swapped.at(1)), std::pair(2, 1));
}

}  // namespace
}  // namespace lissom::calculators
