// The header with TFLite Micro's names, used as its clients use it.

#include <gtest/gtest.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "lissom/micro/tflite_micro.h"
#include "support/model_builder.h"

namespace {

std::string& Log() {
  static std::string text;
  return text;
}

}  // namespace

void DebugLog(const char* format, va_list arguments) {
  char line[512];
  std::vsnprintf(line, sizeof(line), format, arguments);
  Log() += line;
}

uint32_t tflite::GetCurrentTimeTicks() {
  static uint32_t now = 0;
  return now += 5;
}

namespace lissom::testing {
namespace {

using enum BuiltinOp;
using Floats = std::vector<float>;

bool Logged(const std::string& text) { return std::exchange(Log(), "").find(text) != Log().npos; }

// Keeps a running total of its input times its option, and outputs the total and then its reverse.
namespace totals {

struct State {
  float factor;
  float* totals;
  int scratch;
};

void* Init(TfLiteContext* context, const char* options, size_t length) {
  auto* state = static_cast<State*>(context->AllocatePersistentBuffer(context, sizeof(State)));
  if (state != nullptr) state->factor = length == 1 ? static_cast<float>(options[0]) : 1;
  return state;
}

TfLiteStatus Prepare(TfLiteContext* context, TfLiteNode* node) {
  tflite::MicroContext* micro_context = tflite::GetMicroContext(context);
  TF_LITE_ENSURE_EQ(context, tflite::NumInputs(node), 1);
  TfLiteTensor* input = micro_context->AllocateTempInputTensor(node, 0);
  TfLiteTensor* output = micro_context->AllocateTempOutputTensor(node, 0);
  TF_LITE_ENSURE(context, micro_context->AllocateTempInputTensor(node, 1) == nullptr);
  TF_LITE_ENSURE_TYPES_EQ(context, input->type, kTfLiteFloat32);
  TF_LITE_ENSURE_OK(context, tflite::micro::CreateWritableTensorDimsWithCopy(
                                 context, output, tflite::micro::GetEvalOutput(context, node, 0)));
  output->dims->size = 2;
  output->dims->data[0] = 2;
  output->dims->data[1] = tflite::SizeOfDimension(input, 0);
  auto* state = static_cast<State*>(node->user_data);
  state->totals = static_cast<float*>(context->AllocatePersistentBuffer(context, input->bytes));
  TF_LITE_ENSURE_STATUS(
      context->RequestScratchBufferInArena(context, input->bytes, &state->scratch));
  micro_context->DeallocateTempTfLiteTensor(input);
  micro_context->DeallocateTempTfLiteTensor(output);
  return kTfLiteOk;
}

TfLiteStatus Eval(TfLiteContext* context, TfLiteNode* node) {
  const auto* state = static_cast<State*>(node->user_data);
  const TfLiteEvalTensor* input = tflite::micro::GetEvalInput(context, node, 0);
  auto* output =
      tflite::micro::GetTensorData<float>(tflite::micro::GetEvalOutput(context, node, 0));
  auto* reversed = static_cast<float*>(context->GetScratchBuffer(context, state->scratch));
  const int count = tflite::micro::GetTensorShape(input).FlatSize();
  for (int i = 0; i < count; ++i) {
    state->totals[i] += state->factor * tflite::micro::GetTensorData<float>(input)[i];
    output[i] = reversed[count - 1 - i] = state->totals[i];
  }
  std::copy_n(reversed, count, output + count);
  return kTfLiteOk;
}

void Reset(TfLiteContext*, void* data) { std::fill_n(static_cast<State*>(data)->totals, 2, 0.0F); }

void Free(TfLiteContext* context, void*) {
  if (void* frees = tflite::GetMicroContext(context)->external_context())
    ++*static_cast<int*>(frees);
}

TFLMRegistration* Register() {
  static TFLMRegistration registration =
      tflite::micro::RegisterOp(Init, Prepare, Eval, Free, Reset);
  return &registration;
}

}  // namespace totals

struct Client {
  explicit Client(const std::vector<GraphSpec>& graphs) : file(BuildModel(graphs)) {
    resolver.AddNeg();
    resolver.AddAdd();
    resolver.AddCustom("Totals", totals::Register());
  }

  TfLiteStatus Start(size_t arena_bytes = 8192) {
    interpreter.reset();
    arena = std::vector<uint8_t>(arena_bytes);
    interpreter = std::make_unique<tflite::MicroInterpreter>(
        tflite::GetModel(file.data()), resolver, arena.data(), arena.size(), variables, profiler);
    return interpreter->AllocateTensors();
  }

  // Empty if it fails.
  Floats Run(const Floats& input) const {
    std::ranges::copy(input, interpreter->input(0)->data.f);
    if (interpreter->Invoke() != kTfLiteOk) return {};
    const TfLiteTensor* output = interpreter->output(0);
    return {output->data.f, output->data.f + tflite::NumElements(output)};
  }

  std::vector<uint8_t> file;
  std::vector<uint8_t> arena;
  tflite::MicroMutableOpResolver<8> resolver;
  tflite::MicroResourceVariables* variables = nullptr;
  tflite::MicroProfiler* profiler = nullptr;
  std::unique_ptr<tflite::MicroInterpreter> interpreter;
};

GraphSpec TotalsGraph(DataType type = DataType::kFloat32) {
  GraphSpec graph;
  const int32_t total = graph.AddCustomNode("Totals", {graph.AddInput({2}, type)});
  graph.nodes[0].custom_options = {3};
  graph.outputs = {graph.AddNode(kNeg, {total})};
  return graph;
}

TEST(TfliteNames, RunsResetsAndFreesACustomOp) {
  int frees = 0;
  Client client({TotalsGraph()});
  ASSERT_EQ(client.Start(), kTfLiteOk) << Log();
  client.interpreter->SetMicroExternalContext(&frees);
  EXPECT_EQ(tflite::GetTensorShape(client.interpreter->output(0)), tflite::RuntimeShape({2, 2}));
  EXPECT_EQ(client.Run({1, 2}), (Floats{-3, -6, -6, -3}));
  EXPECT_EQ(client.Run({1, 0}), (Floats{-6, -6, -6, -6}));
  ASSERT_EQ(client.interpreter->Reset(), kTfLiteOk);
  EXPECT_EQ(client.Run({0, 1}), (Floats{0, -3, -3, 0}));
  client.interpreter.reset();
  EXPECT_EQ(frees, 1);
}

TEST(TfliteNames, LogsWhyACustomOpFails) {
  Client client({TotalsGraph(DataType::kInt8)});
  EXPECT_EQ(client.Start(), kTfLiteError);
  EXPECT_TRUE(Logged("not INT8 and FLOAT32\nnode 0 (Totals): its prepare function failed"));
  EXPECT_EQ(client.interpreter->Invoke(), kTfLiteError);
  EXPECT_EQ(client.interpreter->input(0), nullptr);
}

TEST(TfliteNames, FailsCleanlyInEverySmallerArena) {
  Client client({TotalsGraph()});
  ASSERT_EQ(client.Start(), kTfLiteOk);
  const size_t needed = client.interpreter->arena_used_bytes();
  for (size_t bytes = 0; bytes < needed; ++bytes) {
    Log().clear();
    ASSERT_EQ(client.Start(bytes), kTfLiteError) << bytes;
    ASSERT_GT(client.interpreter->arena_used_bytes(), bytes);
  }
  EXPECT_TRUE(Logged("needs at least " + std::to_string(needed)));
  ASSERT_EQ(client.Start(needed), kTfLiteOk);
  EXPECT_EQ(client.Run({1, 2}).size(), 4U);
}

TEST(TfliteNames, ResolverRefusesRepeatsAndOverflow) {
  tflite::MicroMutableOpResolver<2> resolver;
  EXPECT_EQ(resolver.AddConv2D(tflite::Register_SOFTMAX()), kTfLiteError);
  EXPECT_EQ(resolver.AddConv2D(tflite::Register_CONV_2D_INT8()), kTfLiteOk);
  EXPECT_EQ(resolver.AddConv2D(), kTfLiteError);
  EXPECT_TRUE(Logged("CONV_2D: it was added before"));
  EXPECT_EQ(resolver.AddCustom("Totals", totals::Register()), kTfLiteOk);
  EXPECT_EQ(resolver.AddUnidirectionalSequenceLSTM(), kTfLiteError);
  EXPECT_TRUE(Logged("the resolver is full"));
  const auto copy = std::exchange(resolver, {});
  EXPECT_EQ(copy.FindOp("Totals")->invoke, totals::Eval);
  EXPECT_EQ(resolver.FindOp("Totals"), nullptr);
}

TEST(TfliteNames, VerifiesTheModel) {
  Client client({TotalsGraph()});
  std::vector<uint8_t> arena(4096);
  tflite::MicroInterpreter cut(tflite::GetModel(client.file.data()), client.resolver, arena.data(),
                               arena.size());
  EXPECT_EQ(cut.inputs_size(), 1U);
  cut.SetModelSize(client.file.size() / 2);
  EXPECT_EQ(cut.AllocateTensors(), kTfLiteError);
  EXPECT_TRUE(Logged("truncated"));
  EXPECT_EQ(tflite::GetModel(client.file.data())->version(), 3U);
  EXPECT_EQ(tflite::GetModel(arena.data())->version(), 0U);
}

TEST(TfliteNames, ShowsQuantization) {
  GraphSpec graph;
  graph.outputs = {graph.AddInput({2}, DataType::kInt8), graph.AddInput({2}, DataType::kInt8)};
  graph.tensors[0].scales = {0.5F};
  graph.tensors[0].zero_points = {-7};
  graph.tensors[1].scales = {2, 4};
  graph.tensors[1].zero_points = {-1, 1};
  Client client({graph});
  ASSERT_EQ(client.Start(), kTfLiteOk);
  const auto affine = [&](int index) {
    return static_cast<TfLiteAffineQuantization*>(
        client.interpreter->output(index)->quantization.params);
  };
  EXPECT_EQ(client.interpreter->input(0)->params.scale, 0.5F);
  EXPECT_EQ(client.interpreter->input(0)->params.zero_point, -7);
  EXPECT_EQ(affine(0)->zero_point->data[0], -7);
  EXPECT_EQ(affine(1)->scale->size, 2);
  EXPECT_EQ(affine(1)->scale->data[1], 4);
  EXPECT_EQ(affine(1)->zero_point->data[1], 1);
  EXPECT_EQ(client.interpreter->typed_input_tensor<float>(0), nullptr);
  EXPECT_EQ(client.interpreter->output(2), nullptr);
}

TEST(TfliteNames, FollowsShapesThatChange) {
  GraphSpec graph;
  const int32_t unique = graph.AddNode(kUnique, {graph.AddInput({3})});
  graph.nodes[0].outputs.push_back(graph.AddTensor({}, DataType::kInt32));
  graph.outputs = {graph.AddCustomNode("Totals", {unique})};
  Client client({graph});
  client.resolver.AddUnique();
  ASSERT_EQ(client.Start(), kTfLiteOk);
  EXPECT_EQ(client.Run({4, 4, 4}), (Floats{4, 4}));
  EXPECT_EQ(client.Run({1, 2, 1}), (Floats{1, 2, 2, 1}));
}

// As a streaming wake-word model keeps its past: a variable that another graph sets to 10 first.
TEST(TfliteNames, KeepsAndResetsResourceVariables) {
  const auto assign = [](GraphSpec& graph, int32_t handle, int32_t value) {
    graph.nodes.push_back({kAssignVariable, {handle, value}});
  };
  GraphSpec start;
  assign(start, start.AddNode(kVarHandle, {}, {}, DataType::kResource),
         start.AddConstant<float>({1}, {10}));
  GraphSpec graph;
  graph.nodes.push_back({kCallOnce, {}, {}, Options(schema::CreateCallOnceOptions, 1)});
  const int32_t handle = graph.AddNode(kVarHandle, {}, {}, DataType::kResource);
  const int32_t past = graph.AddNode(kReadVariable, {handle});
  graph.tensors[past].shape = {1};
  graph.outputs = {graph.AddNode(kAdd, {past, graph.AddInput({1})})};
  assign(graph, handle, graph.outputs[0]);

  std::vector<uint8_t> small_arena(1024);
  tflite::MicroProfiler profiler;
  Client client({graph, start});
  client.profiler = &profiler;
  client.variables = tflite::MicroResourceVariables::Create(
      tflite::MicroAllocator::Create(small_arena.data(), small_arena.size()), 20);
  client.resolver.AddCallOnce();
  client.resolver.AddVarHandle();
  client.resolver.AddReadVariable();
  client.resolver.AddAssignVariable();
  ASSERT_EQ(client.Start(), kTfLiteOk) << Log();
  const size_t needed = client.interpreter->arena_used_bytes();
  EXPECT_EQ(client.Run({1}), Floats{11});
  EXPECT_EQ(client.Run({2}), Floats{13});
  client.variables->ResetAll();
  EXPECT_EQ(client.Run({2}), Floats{12});
  EXPECT_EQ(client.interpreter->arena_used_bytes(), needed);

  profiler.LogTicksPerTagCsv();
  EXPECT_TRUE(Logged("CALL_ONCE,15\nREAD_VARIABLE,15\nADD,15\nASSIGN_VARIABLE,15\ntotal,60"));
}

}  // namespace
}  // namespace lissom::testing
