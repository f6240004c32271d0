// Direct calls to the int8 kernels, with the parameters that the ops' int8 forms prepare.

#include <vector>

#include "codegen/lower.h"
#include "codegen/row_step.h"
#include "codegen/text.h"
#include "codegen/trial.h"
#include "ops/int8/add.h"
#include "ops/int8/conv.h"
#include "ops/int8/dense.h"
#include "ops/int8/ops.h"
#include "ops/int8/pool.h"
#include "ops/int8/softmax.h"

namespace lissom::codegen {
namespace {

namespace int8 = ops::int8;

constexpr std::string_view kRowArguments =
    ", As<int8_t>(input), first_row, rows, As<int8_t>(output)";

void Include(const Site& site, std::string_view family) {
  site.builder().program().includes.insert(Cat("ops/int8/", family, ".h"));
}

// Defines a layer with weights, whose arrays join the program's constants.
std::string DefineWeighted(const RowStep& step, const char* type, const auto& layer) {
  Initializer::Arrays arrays;
  const auto add = [&](const char* field, const char* suffix, auto values) {
    if (!values.empty())
      arrays[field] = step.site.builder().AddArray(step.layer() + suffix, values);
  };
  add("weights", "Weights", layer.weights);
  add("bias", "Bias", layer.output.bias);
  add("significands", "Significands", layer.output.significands);
  add("shifts", "Shifts", layer.output.shifts);
  return Define(Cat("ops::int8::", type), step.layer(), layer, std::move(arrays));
}

void AddConv(const Site& site, const int8::ConvLayer& layer) {
  RowStep step = RowStep::Windowed(site, layer.window.y);
  step.kernel.scratch = site.builder().AddBuffer(Space::kArena, step.layer() + "Scratch", "",
                                                 int8::ConvScratchBytes(layer), 4);
  Include(site, "conv");
  step.Add(DefineWeighted(step, "ConvLayer", layer),
           Cat("ops::int8::ConvRows(", step.layer(), kRowArguments, ",\n                    ",
               site.builder().name(step.kernel.scratch), ");"));
}

bool Conv(const Site& site, const Op& form, bool fits(const NodeTensors&)) {
  if (!MapsOneImage(site) || !HasPlainWeights(site)) return false;
  Trial trial(site);
  const auto* params = trial.Prepare<int8::ConvParams>(form, fits);
  if (params == nullptr) return false;
  const int8::ConvLayer layer = params->Layer(trial.tensors());
  if (form.code == BuiltinOp::kConv2d) {
    AddConv(site, layer);
  } else if (layer.input_channels == 1) {
    std::vector<int8_t> weights(layer.weights.size());
    AddConv(site, int8::ArrangeAsConv(layer, weights));
  } else {
    const RowStep step = RowStep::Windowed(site, layer.window.y);
    Include(site, "depthwise");
    step.Add(DefineWeighted(step, "ConvLayer", layer),
             Cat("ops::int8::DepthwiseRows(", step.layer(), kRowArguments, ");"));
  }
  return true;
}

bool Dense(const Site& site) {
  if (!HasPlainWeights(site)) return false;
  Trial trial(site);
  const auto* params =
      trial.Prepare<int8::DenseParams>(ops::kFullyConnectedInt8, int8::FitsFullyConnected);
  if (params == nullptr) return false;
  const int8::DenseLayer layer = params->Layer(trial.tensors());
  RowStep step = RowStep::Independent(site, site.output(0).elements() / layer.units);
  const std::string call = Cat("ops::int8::Dense(", step.layer(), ", ", step.InputRow("int8_t"),
                               ", As<int8_t>(output));");
  std::string body = call;
  if (step.kernel.window.output == 1) {
    step.kernel.sums = site.builder().AddBuffer(Space::kArena, step.layer() + "Sums", "",
                                                layer.units * sizeof(int32_t), 4);
  } else {
    body = Cat("for (; rows.begin < rows.end; ++rows.begin) {\n  ", call,
               "\n  output = As<int8_t>(output) + ", layer.units, ";\n}");
  }
  Include(site, "dense");
  step.Add(DefineWeighted(step, "DenseLayer", layer), body);
  return true;
}

bool Pool(const Site& site, const Op& form, std::string_view function) {
  if (!MapsOneImage(site)) return false;
  Trial trial(site);
  const auto* layer = trial.Prepare<int8::PoolLayer>(form, int8::FitsPool2d);
  if (layer == nullptr) return false;
  const RowStep step = RowStep::Windowed(site, layer->window.y);
  Include(site, "pool");
  step.Add(Define("ops::int8::PoolLayer", step.layer(), *layer),
           Cat("ops::int8::", function, "(", step.layer(), kRowArguments, ");"));
  return true;
}

bool Softmax(const Site& site) {
  Trial trial(site);
  const auto* layer = trial.Prepare<int8::SoftmaxLayer>(ops::kSoftmaxInt8, int8::FitsSoftmax);
  if (layer == nullptr) return false;
  Builder& builder = site.builder();
  Step step = site.NewStep();
  step.reads = {site.InputBuffer(0)};
  step.writes = {site.OutputBuffer(0)};
  step.definitions = Define("ops::int8::SoftmaxLayer", "k" + site.name(), *layer);
  step.code = Cat("ops::int8::Softmax(k", site.name(), ", As<int8_t>(", builder.name(step.reads[0]),
                  "), As<int8_t>(", builder.name(step.writes[0]), "));\n");
  Include(site, "softmax");
  builder.AddStep(std::move(step));
  return true;
}

bool Add(const Site& site) {
  if (!HasEqualOperands(site)) return false;
  Trial trial(site);
  const auto* layer = trial.Prepare<int8::AddLayer>(ops::kAddInt8, int8::FitsAdd);
  if (layer == nullptr) return false;
  const RowStep step = RowStep::Binary(site);
  const std::vector<std::string> arguments = {
      Cat(step.layer(), ", ", step.OperandRow(0)), step.OperandRow(1),
      Cat("As<int8_t>(output), rows.size() * ", step.input_row_elements)};
  Include(site, "add");
  step.Add(Define("ops::int8::AddLayer", step.layer(), *layer),
           Cat("ops::int8::Add(", Join(arguments, ",\n               "), ");"));
  return true;
}

}  // namespace

bool LowerAsInt8Layer(const Site& site) {
  switch (site.op().code) {
    case BuiltinOp::kConv2d:
      return Conv(site, ops::kConv2dInt8, int8::FitsConv2d);
    case BuiltinOp::kDepthwiseConv2d:
      return Conv(site, ops::kDepthwiseConv2dInt8, int8::FitsDepthwiseConv2d);
    case BuiltinOp::kFullyConnected:
      return Dense(site);
    case BuiltinOp::kAveragePool2d:
      return Pool(site, ops::kAveragePool2dInt8, "AveragePoolRows");
    case BuiltinOp::kMaxPool2d:
      return Pool(site, ops::kMaxPool2dInt8, "MaxPoolRows");
    case BuiltinOp::kSoftmax:
      return Softmax(site);
    case BuiltinOp::kAdd:
      return Add(site);
    default:
      return false;
  }
}

}  // namespace lissom::codegen
