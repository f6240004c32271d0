#include <thread>

#include "graph/measurements.h"
#include "mediapipe/framework/calculator_profile.pb.h"
#include "test_graph.h"

namespace lissom::testing {
namespace {

TEST(HistogramTest, PercentilesAreWithinASixteenth) {
  graph::Histogram histogram({.interval_usec = 40'000, .intervals = 2});
  EXPECT_EQ(histogram.PercentileNs(0.5), 0);
  for (int i = 1; i <= 1000; ++i) histogram.Add(i * 100'000);
  for (const double fraction : {0.001, 0.5, 0.9, 0.99, 1.0}) {
    EXPECT_NEAR(histogram.PercentileNs(fraction), fraction * 1e8, fraction * 1e8 / 16);
  }
  EXPECT_EQ(histogram.interval_counts, std::vector<int64_t>({399, 601}));
}

TEST_P(ThreadedTest, ProfilesGiveTimesLatenciesAndQueues) {
  t.scripts["slow"].process = [](CalculatorContext* cc) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return Send(cc, 0, cc->InputTimestamp().Value());
  };
  MP_ASSERT_OK(t.Start("profiler_config { enable_profiler: true }" + Ports("in", "out") +
                       Node("slow", "Script", "in", "x") + Node("after", "Script", "x", "out")));
  for (int i = 0; i < 5; ++i) MP_ASSERT_OK(t.Add("in", 0, i));
  MP_ASSERT_OK(t.Finish());
  std::vector<CalculatorProfile> profiles;
  MP_ASSERT_OK(t.graph.profiler()->GetCalculatorProfiles(&profiles));
  ASSERT_EQ(profiles.size(), 2U);
  EXPECT_EQ(profiles[0].name(), "slow");
  EXPECT_EQ(profiles[0].process_runtime().samples(), 5);
  EXPECT_GE(profiles[0].process_runtime().total(), 10'000);
  EXPECT_GE(profiles[0].process_runtime().p50_usec(), 2000 * 15 / 16);
  EXPECT_GE(profiles[1].process_input_latency().p50_usec(), 2000 * 15 / 16);
  EXPECT_EQ(profiles[1].input_stream_profiles(0).name(), "x");
  EXPECT_EQ(profiles[1].input_stream_profiles(0).packets(), 5);
  EXPECT_CONTAINS(t.graph.profiler()->Report(), "  slow\n");
  EXPECT_FAILS(t.graph.profiler()->TraceJson().status(), "trace_enabled");
}

TEST(TraceTest, KeepsTheNewestCallsAndEscapesNames) {
  TestGraph t;
  MP_ASSERT_OK(t.Start("profiler_config { trace_enabled: true trace_log_capacity: 3 }" +
                       Ports("in", "") + Node(R"(a"b)", "Script", "in", "")));
  for (int i = 0; i < 10; ++i) MP_ASSERT_OK(t.Add("in", 0, i));
  MP_ASSERT_OK(t.Finish());
  const std::string trace = *t.graph.profiler()->TraceJson();
  EXPECT_CONTAINS(trace, R"("name":"a\"b")");
  EXPECT_CONTAINS(trace, R"("timestamp_us":8)");
  EXPECT_CONTAINS(trace, R"("cat":"Close")");
  EXPECT_FALSE(Contains(trace, R"("timestamp_us":7)"));
  std::vector<CalculatorProfile> profiles;
  EXPECT_FAILS(t.graph.profiler()->GetCalculatorProfiles(&profiles), "enable_profiler");
}

}  // namespace
}  // namespace lissom::testing
