#include <gtest/gtest.h>

#include "lissom/host/host_interpreter.h"
#include "support/model_builder.h"
#include "support/status_checks.h"

namespace lissom::testing {
namespace {

TEST(Interpreter, RunsAConvolution) {
  GraphSpec graph;
  const int32_t image = graph.AddInput({1, 1, 3, 1});
  const int32_t filter = graph.AddConstant<float>({1, 1, 2, 1}, {1, 10});
  graph.outputs = {graph.AddNode(BuiltinOp::kConv2d, {image, filter},
                                 Options(schema::CreateConv2DOptions, schema::Padding::SAME, 1, 1,
                                         schema::FusedActivation::NONE, 1, 1, {}))};
  auto interpreter = HostInterpreter::Create(*ModelFile::Copy(BuildModel({graph})));
  ASSERT_OK(interpreter);
  std::ranges::copy(std::vector<float>{1, 2, 3}, (*interpreter)->input(0).as<float>());
  ASSERT_OK((*interpreter)->Invoke());
  const auto output = (*interpreter)->output(0).values<float>();
  EXPECT_EQ(std::vector(output.begin(), output.end()), (std::vector<float>{21, 32, 3}));
}

}  // namespace
}  // namespace lissom::testing
