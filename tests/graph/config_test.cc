// Options, subgraphs, files, services, and the refusal of bad configs.
#include <filesystem>
#include <fstream>

#include "lissom/graph/graph_file.h"
#include "test_graph.h"
#include "test_options.pb.h"

namespace lissom::testing {
namespace {

namespace fs = std::filesystem;

constexpr char kPass[] = "PassThroughCalculator";
constexpr GraphService<int> kBonus("bonus");

class AddCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    RET_CHECK_GE(cc->Options<test::NodeOptions>().add(), 0);
    cc->Inputs().Tag("IN").Set<int>();
    cc->Inputs().Tag("MORE").SetOneOf<int, float>().Optional();
    cc->Outputs().Tag("OUT").Set<int>();
    cc->UseService(kBonus).Optional();
    return absl::OkStatus();
  }
  absl::Status Process(CalculatorContext* cc) override {
    int sum = cc->Options<test::NodeOptions>().add();
    for (const InputStream& input : cc->Inputs()) sum += input.Get<int>();
    if (cc->Service(kBonus).IsAvailable()) sum += cc->Service(kBonus).GetObject();
    cc->GetCounter("sums")->Increment();
    return Send(cc, sum, cc->InputTimestamp().Value());
  }
};
REGISTER_CALCULATOR(AddCalculator);

class TextCalculator : public AddCalculator {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Index(0).Set<std::string>();
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(::lissom::testing::TextCalculator);

REGISTER_SUBGRAPH(AddTwo, R"(
  input_stream: "IN:in" input_stream: "MORE:more" output_stream: "OUT:out"
  node { calculator: "AddCalculator" input_stream: ["IN:in", "MORE:more"] output_stream: "OUT:x" }
  node { calculator: "AddCalculator" input_stream: "IN:x" output_stream: "OUT:out" })");

std::string Options(const std::string& fields) {
  return "options { [lissom.test.NodeOptions.ext] { " + fields + " } } ";
}
std::string AnyOptions(const std::string& field, const std::string& type,
                       const std::string& fields) {
  return field + " { [type.googleapis.com/lissom.test." + type + "] { " + fields + " } } ";
}
std::string OneNode(const std::string& calculator, const std::string& more = "") {
  return Ports("in", "out") + Node("n", calculator, "IN:in", "OUT:out", more);
}

// What the graph makes of 0, or its error.
std::string Outcome(TestGraph& t, const std::string& config) {
  absl::Status status = t.Start(config);
  if (status.ok()) status = t.Add("in", 0, 0);
  if (status.ok()) status = t.Finish();
  return status.ok() ? t.Output("out") : status.ToString();
}
std::string Outcome(const std::string& config) {
  TestGraph t;
  return Outcome(t, config);
}

class FolderTest : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = ::testing::TempDir() + "lissom_graph_XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
  }
  void TearDown() override { fs::remove_all(folder_); }
  std::string Write(const std::string& name, const std::string& bytes) {
    fs::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name) << bytes;
    return folder_ / name;
  }
  static std::string Adding(int amount, const std::string& type) {
    return (type.empty() ? "" : "type: '" + type + "'") + Ports("IN:in", "OUT:out") +
           Node("n", "AddCalculator", "IN:in", "OUT:out",
                Options("add: " + std::to_string(amount)));
  }
  std::string OutcomeWithRoots(const std::string& calculator,
                               const std::vector<std::string>& roots) {
    TestGraph t;
    for (const std::string& root : roots) t.graph.AddRoot(folder_ / root);
    return Outcome(t, OneNode(calculator));
  }

  fs::path folder_;
};

TEST(OptionsTest, BothFormsWorkAndTheExtensionWins) {
  const std::string any = AnyOptions("node_options", "NodeOptions", "add: 7");
  EXPECT_EQ(Outcome(OneNode("AddCalculator")), "1@0");
  EXPECT_EQ(Outcome(OneNode("AddCalculator", Options("add: 5"))), "5@0");
  EXPECT_EQ(Outcome(OneNode("AddCalculator", any)), "7@0");
  EXPECT_EQ(Outcome(OneNode("AddCalculator", any + Options("scale: 2"))), "1@0");
}

TEST(OptionsTest, OptionValueReplacesClearsAndMergesThroughTwoLevels) {
  const std::string ports = Ports("IN:in", "OUT:out");
  CalculatorGraph graph;
  MP_ASSERT_OK(graph.AddSubgraph(*ParseGraphText(
      "type: 'Inner'" + ports + AnyOptions("graph_options", "OuterOptions", "text: 'a\"b'") +
      Node("n", "AddCalculator", "IN:in", "OUT:out",
           Options("add: 9 list: 9 inner { a: 1 b: 1 }") +
               "option_value: ['scale:options/amount', 'add:unset', 'list:values', 'inner:inner', "
               "'text:text']"))));
  MP_ASSERT_OK(graph.AddSubgraph(
      *ParseGraphText("type: 'Outer'" + ports + AnyOptions("graph_options", "OuterOptions", "") +
                      Node("n", "Inner", "IN:in", "OUT:out",
                           AnyOptions("node_options", "OuterOptions", "amount: 2 values: 1") +
                               "option_value: 'OPTIONS:options'"))));
  MP_ASSERT_OK(graph.InitializeFromText(OneNode(
      "Outer", AnyOptions("node_options", "OuterOptions", "amount: 3 values: 2 inner { b: 4 }"))));
  test::NodeOptions options;
  ASSERT_TRUE(GetNodeOptions(graph.Config().node(0), &options));
  EXPECT_EQ(options.ShortDebugString(),
            R"(scale: 3 list: 1 list: 2 inner { a: 1 b: 4 } text: "a\"b")");
}

TEST(OptionsTest, ABadOptionValueIsNamed) {
  const auto result = [](const std::string& entry) {
    return Outcome(AnyOptions("graph_options", "OuterOptions", "text: 'x' values: [4, 6]") +
                   OneNode("AddCalculator", Options("") + "option_value: '" + entry + "'"));
  };
  EXPECT_EQ(result("add:values/1"), "6@0");
  EXPECT_CONTAINS(result("add:amuont"), R"(has no field "amuont"; did you mean "amount"?)");
  EXPECT_CONTAINS(result("add:text"), "does not fit lissom.test.NodeOptions.add");
  EXPECT_CONTAINS(result("add:values"), "takes only one value");
  EXPECT_CONTAINS(result("add:values/2"), "has no element");
  EXPECT_CONTAINS(result("add"), R"(config:2: node "n": option_value "add")");
}

TEST(ServiceTest, ReachesCalculatorsAndIsRequiredUnlessOptional) {
  TestGraph t;
  MP_ASSERT_OK(t.graph.SetServiceObject(kBonus, std::make_shared<int>(40)));
  EXPECT_EQ(Outcome(t, OneNode("AddCalculator")), "41@0");
  EXPECT_EQ(t.graph.GetCounters().at("n-sums"), 1);
  CalculatorGraph bare;
  MP_ASSERT_OK(bare.InitializeFromText(OneNode("Script")));
  EXPECT_FAILS(bare.StartRun(), R"(node "n": service "scripts" was not given)");
}

TEST(SubgraphTest, InnerNamesArePrefixedAndUnconnectedInputsVanish) {
  TestGraph t;
  EXPECT_EQ(Outcome(t, Ports("in", "out addtwo_2__x") + Node("", "AddTwo", "IN:in", "OUT:y") +
                           Node("", "AddTwo", "IN:y MORE:y", "OUT:out")),
            "6@0");
  EXPECT_EQ(t.Output("addtwo_2__x"), "5@0");
  EXPECT_EQ(t.graph.Config().node(1).name(), "addtwo_1__AddCalculator_2");
  EXPECT_CONTAINS(t.graph.ToDot(), "subgraph cluster1 {\nlabel=\"AddTwo_2\"");
}

TEST(SubgraphTest, ABackEdgeMayEnterOne) {
  MP_EXPECT_OK(CalculatorGraph().InitializeFromText(
      Ports("in", "") + Node("n", "AddTwo", "IN:in MORE:out", "OUT:out",
                             "input_stream_info { tag_index: 'MORE' back_edge: true }")));
}

TEST(SubgraphTest, RecursionNestingAndExpansionAreLimited) {
  // G0 holds `copies` of G1, and so on.
  const auto result = [](int levels, int copies, const std::string& last) {
    CalculatorGraph graph;
    for (int i = 0; i < levels; ++i) {
      std::string text = "type: 'G" + std::to_string(i) + "'\n";
      for (int j = 0; j < copies; ++j) {
        text += Node("", i + 1 < levels ? "G" + std::to_string(i + 1) : last, "", "");
      }
      MP_EXPECT_OK(graph.AddSubgraph(*ParseGraphText(text, "g.pbtxt")));
    }
    return graph.InitializeFromText(Node("", "G0", "", ""));
  };
  MP_EXPECT_OK(result(64, 1, kPass));
  EXPECT_FAILS(result(65, 1, kPass), "nested more than 64 deep");
  EXPECT_FAILS(result(3, 1, "G1"),
               R"(g.pbtxt:2: node "g0__g1__g2__G1": subgraph recursion: G1 -> G2 -> G1)");
  EXPECT_FAILS(result(10, 10, kPass), "expands to more than 20000 nodes");
}

TEST_F(FolderTest, RootsAreSearchedInOrderAndOverrideBuiltIns) {
  Write("one/deep/er/a.pbtxt", "# type: 'Other'\n" + Adding(10, "AddTwo"));
  Write("one/add_five.pbtxt", Adding(5, ""));
  Write("one/broken.pbtxt", "node { type: 'AddTwo' [no.such.ext] {{");
  Write("two/b.pbtxt", Adding(20, "AddTwo"));
  Write("two/b_gpu.pbtxt", Adding(30, "AddTwo"));
  EXPECT_EQ(OutcomeWithRoots("AddTwo", {"missing"}), "2@0");
  EXPECT_EQ(OutcomeWithRoots("AddTwo", {"one", "two"}), "10@0");
  EXPECT_EQ(OutcomeWithRoots("AddTwo", {"two", "one"}), "20@0");
  EXPECT_EQ(OutcomeWithRoots("AddFive", {"two", "one"}), "5@0");
  EXPECT_CONTAINS(OutcomeWithRoots("AddTwo", {""}), "is defined by both");
  Write("three/add_two.pbtxt", Adding(40, "AddTwo"));
  EXPECT_EQ(OutcomeWithRoots("AddTwo", {""}), "40@0");
  EXPECT_CONTAINS(OutcomeWithRoots("Broken", {"one"}), "broken.pbtxt:1:");
}

TEST_F(FolderTest, ResourcesAreFoundByPathAndThenByName) {
  const std::string flat = Write("one/m.bin", "");
  const std::string nested = Write("two/a/m.bin", "");
  TestGraph t;
  t.graph.AddRoot(folder_ / "one");
  t.graph.AddRoot(folder_ / "two");
  std::string warning;
  t.graph.SetWarningHandler([&](const std::string& text) { warning = text; });
  t.scripts["n"].open = [&](CalculatorContext* cc) {
    EXPECT_EQ(*cc->FindResource("a/m.bin"), nested);
    EXPECT_EQ(*cc->FindResource("b/m.bin"), flat);
    cc->Warn("careful");
    return cc->FindResource("a").status();
  };
  EXPECT_CONTAINS(Outcome(t, OneNode("Script")), R"(cannot find "a" under)");
  EXPECT_EQ(t.graph.FilesRead(), std::vector({flat, nested}));
  EXPECT_EQ(warning, "n: careful");
}

TEST_F(FolderTest, FilesLoadAsUsersSaveThem) {
  const auto config = ParseTextProtoOrDie<CalculatorGraphConfig>(Adding(3, "T"));
  const std::string windows = "\xEF\xBB\xBF# caf\xC3\xA9\r\n\r\n" + Adding(3, "T") + "\r\n";
  for (const std::string& bytes : {windows, config.SerializeAsString()}) {
    const absl::StatusOr<GraphFile> file = LoadGraphFile(Write("a.pbtxt", bytes));
    MP_ASSERT_OK(file.status());
    EXPECT_EQ(file->config.DebugString(), config.DebugString());
    EXPECT_EQ(file->node_lines, bytes == windows ? std::vector{4} : std::vector<int>());
    EXPECT_EQ(OutcomeWithRoots(bytes == windows ? "T" : "A", {""}), "3@0");
  }
  EXPECT_EQ(LoadGraphFile(Write("b", "# old Mac\rnode { calculator: 'A' }\r"))->node_lines,
            std::vector{2});
  EXPECT_FAILS(LoadGraphFile(Write("b", "\xFF\xFEn")).status(), "UTF-16");
  EXPECT_FAILS(LoadGraphFile(Write("b", "\x89PNG\r\n\x1A\n")).status(), "not a graph config");
  EXPECT_FAILS(LoadGraphFile(folder_ / "none").status(), "No such file");
  EXPECT_FAILS(LoadGraphFile(folder_).status(), "Is a directory");
  EXPECT_FAILS(LoadGraphFile(Write("b", std::string(17 << 20, ' '))).status(), "at most 16 MiB");
}

TEST(BadConfigTest, IsRefusedWithItsPlace) {
  const std::string in = Ports("in", "");
  std::string deep;
  for (int i = 0; i < 5000; ++i)
    deep += "options { [mediapipe.SwitchContainerOptions.ext] { contained_node {";
  const std::pair<std::string, std::string> cases[] = {
      {"", "config: the config has no nodes"},
      {in + "node { calculatr: 'X' }", "config:2:"},
      {"node {" + deep, "too deep"},
      {OneNode("PassThruCalculator"),
       R"(config:2: node "n": unknown calculator or subgraph "PassThruCalculator"; )"
       R"(did you mean "PassThroughCalculator"?)"},
      {OneNode("PassThrough"), R"(did you mean "PassThroughCalculator"?)"},
      {in + Node("a", "AddCalculator", "IN:in", "OUT:x") + Node("b", kPass, "x", "y") +
           Node("c", "TextCalculator", "y", ""),
       R"(config:4: node "c": type mismatch: input stream 0 ("y") is std::string, but it is )"
       R"(connected to int at config:2: node "a", output stream "OUT" ("x"))"},
      {in + Node("z", kPass, "y", "z") + Node("a", "Script", "in y", "x") +
           Node("b", kPass, "x", "y"),
       R"(config:4: node "b": cycle: it reads "x" from "a", which reads "y" from "b"; mark)"},
      {Ports("image", "") + Node("a", kPass, "imgae", "x"),
       R"(config:2: node "a": unconnected input: nothing produces stream "imgae"; did you mean "image"?)"},
      {in + "output_stream: 'out'",
       R"(config:2: unconnected output: nothing produces stream "out")"},
      {in + Node("a", kPass, "in", "x") + Node("b", kPass, "in", "x"),
       R"(config:3: node "b": stream "x" is already produced at config:2: node "a")"},
      {in + Node("a", kPass, "in", "in"), "is already an input of the graph"},
      {in + Node("a", "AddCalculator", "IN:in", ""), R"(needs output stream "OUT")"},
      {in + Node("a", "AddCalculator", "INN:in", "OUT:x"),
       R"(has no input stream "INN"; did you mean "IN"?)"},
      {in + Node("a", "AddTwo", "IN:in", "OUTT:x"),
       R"(no output stream for "OUTT:x"; did you mean)"},
      {in + Node("a", "Script", "A:1:in", ""), R"("A:1" is given without index 0)"},
      {in + Node("a", "Script", "A:in A:in", ""), R"("A" is given twice)"},
      {in + Node("a", "Script", "image:in", ""), "only capitals"},
      {OneNode("Script", "input_stream: 'A: in'"), "without spaces"},
      {OneNode("Script", "input_stream_info { tag_index: 'LOOP' }"), "not the tag of an input"},
      {OneNode("Script", "input_stream_handler { input_stream_handler: 'ImmediateStreamHandler' }"),
       R"(did you mean "ImmediateInputStreamHandler"?)"},
      {OneNode("AddCalculator", Options("add: -1")), "(-1 vs. 0)"},
      {"num_threads: 100000 " + in, "at most 1024"},
  };
  for (const auto& [config, message] : cases) {
    EXPECT_FAILS(CalculatorGraph().InitializeFromText(config), message);
  }
}

TEST(TypeTest, AnInputTakesWhatNodesFarDownstreamTake) {
  TestGraph t;
  MP_ASSERT_OK(t.Start(Ports("in", "") + Node("a", kPass, "in", "x") +
                       Node("b", "TextCalculator", "x", "")));
  EXPECT_EQ(*t.graph.StreamTypes("in"), TypeList{&typeid(std::string)});
  EXPECT_FAILS(t.Add("in", 1, 0), R"(stream "in" takes std::string, not int)");
  MP_EXPECT_OK(t.Finish());
}

TEST(DotTest, NamesStayText) {
  TestGraph t;
  MP_ASSERT_OK(t.Load(Ports("in", "") + Node(R"(a"];\\N&lt;)", kPass, "in", "x")));
  EXPECT_CONTAINS(t.graph.ToDot(), R"(n0 [label="a\"];\\N&amp;lt;\nPassThroughCalculator"];)");
}

// Channel 0 adds 10. Channel 1 is a subgraph that adds 2. Neither has an offset.
std::string Switch(const std::string& more, const std::string& options = "") {
  return OneNode("SwitchContainer", more + " options { [mediapipe.SwitchContainerOptions.ext] { " +
                                        options + " contained_node { calculator: 'AddCalculator' " +
                                        Options("add: 10") +
                                        "} contained_node { calculator: 'AddTwo' } } }");
}

TEST(SwitchTest, OptionsAndSidePacketsChooseTheChannel) {
  EXPECT_EQ(Outcome(Switch("")), "10@0");
  EXPECT_EQ(Outcome(Switch("", "select: 1")), "2@0");
  EXPECT_EQ(Outcome(Switch("input_side_packet: 'ENABLE:not_given'", "enable: true")), "2@0");
  EXPECT_CONTAINS(Outcome(Switch("", "select: 2")),
                  "channel 2 was selected, but the container has 2");
  TestGraph t;
  MP_ASSERT_OK(t.Start(Switch("input_side_packet: 'ENABLE:on'", "select: 1"),
                       {{"on", MakePacket<bool>(false)}}));
  MP_ASSERT_OK(t.Add("in", 1, 5));
  EXPECT_EQ(t.Output("out"), "11@5");
}

TEST(SwitchTest, RoutesOutputSidePackets) {
  TestGraph t;
  for (const int i : {0, 1}) {
    t.scripts["n__c" + std::to_string(i)].open = [i](CalculatorContext* cc) {
      const int base = cc->InputSidePackets().Tag("BASE").Get<int>();
      cc->OutputSidePackets().Tag("VALUE").Set(MakePacket<int>(base + i));
      return absl::OkStatus();
    };
  }
  MP_ASSERT_OK(t.Load(Node("n", "SwitchContainer", "", "", R"(
      input_side_packet: ["SELECT:which", "BASE:base"] output_side_packet: "VALUE:value"
      options { [mediapipe.SwitchContainerOptions.ext] {
        contained_node { name: "c0" calculator: "Script" }
        contained_node { name: "c1" calculator: "Script" } } })")));
  MP_ASSERT_OK(t.graph.Run({{"which", MakePacket<int>(1)}, {"base", MakePacket<int>(7)}}));
  EXPECT_EQ(t.graph.GetOutputSidePacket("value")->Get<int>(), 8);
}

TEST_P(ThreadedTest, ASelectStreamSwitchesAtItsTimestamps) {
  MP_ASSERT_OK(t.Start(Ports("which", "") + Switch("input_stream: 'SELECT:which'")));
  for (int i = 0; i < 6; ++i) MP_ASSERT_OK(t.Add("in", 0, 10 * i));
  MP_ASSERT_OK(t.Add("which", 1, 15));
  MP_ASSERT_OK(t.Add("which", 0, 32));
  MP_ASSERT_OK(t.Add("which", 1, 33));
  MP_ASSERT_OK(t.Add("which", 0, 40));
  EXPECT_EQ(t.Output("out"), "10@0 10@10 2@20 2@30 10@40");
  MP_ASSERT_OK(t.Finish());
  EXPECT_EQ(t.Output("out"), "10@0 10@10 2@20 2@30 10@40 10@50");
}

TEST_P(ThreadedTest, AnAsynchronousSelectionNeverHoldsUpData) {
  MP_ASSERT_OK(t.Start(Ports("which", "") +
                       Switch("input_stream: 'SELECT:which'", "async_selection: true")));
  MP_ASSERT_OK(t.Add("in", 0, 10));
  EXPECT_EQ(t.Output("out"), "10@10");
  MP_ASSERT_OK(t.Add("which", 1, 0));
  MP_ASSERT_OK(t.graph.WaitUntilIdle());
  MP_ASSERT_OK(t.Add("in", 0, 20));
  EXPECT_EQ(t.Output("out"), "10@10 2@20");
  MP_EXPECT_OK(t.Finish());
}

}  // namespace
}  // namespace lissom::testing
