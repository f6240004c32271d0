// Direct calls to the portable kernels of the commonest layers. Unlike the
// whole op, these link one type's code, and can run by rows.

#include <optional>
#include <vector>

#include "codegen/device/rows.h"
#include "codegen/lower.h"
#include "codegen/row_step.h"
#include "codegen/text.h"
#include "ops/math/quantized_arithmetic.h"
#include "ops/network/conv.h"
#include "passes/operation.h"

namespace lissom::codegen {
namespace {

// Whether the op computes in the arithmetic that these three types name.
bool HasPlainArithmetic(const Site& site) {
  const DataType input = site.input(0).type;
  const DataType weights = input == DataType::kInt16 ? DataType::kInt8 : input;
  return site.input(1).type == weights && site.output(0).type == input;
}

std::string Pointer(const Site& site, int input) {
  return Cat("As<", CType(site.input(input).type), ">(",
             site.builder().name(site.InputBuffer(input)), ")");
}

// The definitions that a layer's arithmetic needs, and a statement that makes it.
struct Arithmetic {
  std::string definitions;
  std::string statement;
};

std::optional<Arithmetic> ArithmeticOf(const Site& site, const passes::Operation& operation,
                                       ops::LayerKind kind) {
  if (!HasPlainWeights(site) || !HasPlainArithmetic(site)) return std::nullopt;
  const Tensor& weights = site.input(1);
  if (weights.type == DataType::kFloat32) {
    return Arithmetic{"", Cat("const ops::FloatArithmetic arithmetic{",
                              site.has_input(2) ? Pointer(site, 2) : "nullptr", ", ",
                              Braced(operation.clamp), "};\n")};
  }
  std::vector<ops::Multiplier> multipliers(weights.quantization.scale_count);
  const Result<ops::LayerQuantization> quantization = ops::MakeLayerQuantization(
      kind, site.input(0), weights, site.output(0), operation.activation, multipliers);
  if (!quantization.ok()) return std::nullopt;
  const std::string name = Cat("k", site.name(), "Quantization");
  std::string bias;
  if (site.has_input(2)) {
    bias =
        Cat(site.input(2).type == DataType::kInt64 ? ".wide = " : ".narrow = ", Pointer(site, 2));
  }
  return Arithmetic{Define("ops::LayerQuantization", name, *quantization),
                    Cat("const ops::IntegerArithmetic<", CType(site.input(0).type), ", ",
                        CType(weights.type), "> arithmetic(\n    ", name, ", {", bias, "});\n")};
}

std::string RowArguments(const Site& site) {
  const std::string_view type = CType(site.input(0).type);
  return Cat("As<", type, ">(input), first_row, rows, As<", type, ">(output)");
}

bool Conv(const Site& site, const passes::Operation& operation, ops::LayerKind kind) {
  if (!MapsOneImage(site)) return false;
  const std::optional<Arithmetic> arithmetic = ArithmeticOf(site, operation, kind);
  if (!arithmetic) return false;
  const int32_t inputs = operation.input_shape.channels;
  const int32_t outputs = operation.output_shape.channels;
  const ops::ConvGeometry geometry{.window = operation.window,
                                   .input_channels = inputs,
                                   .output_channels = outputs,
                                   .group_inputs = inputs / operation.groups,
                                   .group_outputs = outputs / operation.groups,
                                   .filter_channel_step = operation.filter_layout.output_step,
                                   .filter_tap_step = operation.filter_layout.x_step};
  const RowStep step = RowStep::Windowed(site, geometry.window.y);
  site.builder().program().includes.insert("ops/network/conv.h");
  step.Add(arithmetic->definitions + Define("ops::ConvGeometry", step.layer(), geometry),
           Cat(arithmetic->statement, "ops::ConvRows(", step.layer(), ", arithmetic, ",
               Pointer(site, 1), ",\n              ", RowArguments(site), ");"));
  return true;
}

bool FullyConnected(const Site& site, const passes::Operation& operation) {
  const std::optional<Arithmetic> arithmetic =
      ArithmeticOf(site, operation, ops::LayerKind::kMatrixProduct);
  if (!arithmetic) return false;
  const Shape& weights = site.input(1).shape;
  const std::string_view type = CType(site.input(0).type);
  const RowStep step = RowStep::Independent(site, site.output(0).elements() / weights[0]);
  site.builder().program().includes.insert("ops/network/fully_connected.h");
  step.Add(arithmetic->definitions,
           Cat(arithmetic->statement, "for (; rows.begin < rows.end; ++rows.begin) {\n",
               "  ops::FullyConnectedRows(arithmetic, ", Pointer(site, 1), ", ", weights[1],
               ",\n                          ", step.InputRow(type),
               ",\n                          ", "{0, ", weights[0], "}, As<", type,
               ">(output));\n  output = As<", type, ">(output) + ", weights[0], ";\n}"));
  return true;
}

bool Pool(const Site& site, const passes::Operation& operation, std::string_view reduction) {
  if (!MapsOneImage(site)) return false;
  std::string clamp = Braced(operation.clamp);
  if (site.input(0).type != DataType::kFloat32) {
    const auto stored = ops::QuantizedClamp(operation.activation, site.output(0));
    if (!stored.ok()) return false;
    clamp = Braced(*stored);
  }
  const RowStep step = RowStep::Windowed(site, operation.window.y);
  site.builder().program().includes.insert("ops/network/pool.h");
  step.Add(Define("ops::Window", step.layer(), operation.window),
           Cat("ops::PoolRows<ops::", reduction, "<", CType(site.input(0).type), ">>(\n    ",
               step.layer(), ", ", operation.input_shape.channels, ", ", clamp, ",\n    ",
               RowArguments(site), ");"));
  return true;
}

bool Add(const Site& site, const passes::Operation& operation) {
  if (!HasEqualOperands(site)) return false;
  const std::string layer = "k" + site.name();
  std::string definition;
  std::string sum;
  if (site.input(0).type == DataType::kFloat32) {
    definition = Define("ops::Clamp<float>", layer, operation.clamp);
    sum = layer + "(a[i] + b[i])";
    site.builder().program().includes.insert("ops/common/activation.h");
  } else if (ops::IsQuantized(site.input(0))) {
    const Result<ops::QuantizedSum> quantized =
        ops::MakeQuantizedSum(site.input(0), site.input(1), site.output(0), operation.activation);
    if (!quantized.ok()) return false;
    definition = Define("ops::QuantizedSum", layer, *quantized);
    sum = Cat(layer, ".output(ops::WrappingAdd(", layer, ".a(a[i]), ", layer, ".b(b[i])))");
    site.builder().program().includes.insert("ops/math/quantized_arithmetic.h");
  } else {
    return false;
  }
  const RowStep step = RowStep::Binary(site);
  step.Add(definition,
           Cat("const auto* a = ", step.OperandRow(0), ";\nconst auto* b = ", step.OperandRow(1),
               ";\nfor (int32_t i = 0; i < rows.size() * ", step.input_row_elements, "; ++i) {\n",
               "  As<", CType(site.output(0).type), ">(output)[i] = ", sum, ";\n}"));
  return true;
}

bool Pad(const Site& site, const passes::Operation& operation) {
  const Tensor& output = site.output(0);
  const auto width = static_cast<int32_t>(BytesPerElement(output.type));
  const int32_t zero_point = output.quantization.zero_point();
  const bool is_byte = output.type == DataType::kInt8 || output.type == DataType::kUInt8;
  if (!MapsOneImage(site) || width == 0 || (zero_point != 0 && !is_byte)) return false;
  const passes::ImageShape& from = operation.input_shape;
  const passes::ImageShape& to = operation.output_shape;
  const compiled::PadLayer layer{
      .window = {{.input = from.height, .output = to.height, .padding = operation.window.y.padding},
                 {.input = from.width, .output = to.width, .padding = operation.window.x.padding}},
      .input_pixel = from.channels * width,
      .output_pixel = to.channels * width,
      .pixel_padding = operation.channel_padding * width,
      .fill = static_cast<uint8_t>(zero_point)};
  const RowStep step = RowStep::Windowed(site, layer.window.y);
  step.Add(Define("PadLayer", step.layer(), layer),
           Cat("PadRows(", step.layer(), ", input, first_row, rows, output);"));
  return true;
}

}  // namespace

bool LowerAsPortableLayer(const Site& site) {
  const std::optional<passes::Operation> operation = passes::Describe(site.graph(), site.index());
  if (!operation) return false;
  switch (site.op().code) {
    case BuiltinOp::kConv2d:
      return Conv(site, *operation, ops::LayerKind::kConvolution);
    case BuiltinOp::kDepthwiseConv2d:
      return Conv(site, *operation, ops::LayerKind::kDepthwise);
    case BuiltinOp::kFullyConnected:
      return FullyConnected(site, *operation);
    case BuiltinOp::kAveragePool2d:
      return Pool(site, *operation, "AverageReduction");
    case BuiltinOp::kMaxPool2d:
      return Pool(site, *operation, "MaxReduction");
    case BuiltinOp::kAdd:
      return Add(site, *operation);
    case BuiltinOp::kPad:
      return Pad(site, *operation);
    default:
      return false;
  }
}

}  // namespace lissom::codegen
