// Unary and broadcasting binary functions.

#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

// Runs shorter than this waste most of their time on loop control.
constexpr int32_t kShortRun = 32;

// Keeps the padding of a full-size operand, unless that is mostly waste.
Result<int32_t> ChooseStride(Builder& builder, const Operation& operation) {
  const ImageShape& shape = operation.output_shape;
  const int32_t padded = builder.Padded(shape.channels);
  // The kernels for bytes have no form narrower than a granule.
  if (builder.tensor(operation.input).type != DataType::kFloat32) return padded;
  if (padded > 2 * shape.channels) return shape.channels;
  for (const int32_t tensor : {operation.input, operation.second}) {
    if (tensor == kNoTensor || builder.graph().is_constant(tensor) ||
        ImageShape::Of(builder.tensor(tensor).shape) != shape) {
      continue;
    }
    LISSOM_ASSIGN(const int buffer, builder.Input(tensor, shape));
    if (builder.buffer(buffer).stride == padded) return padded;
  }
  return shape.channels;
}

Result<int> Operand(Builder& builder, int32_t tensor, const ImageShape& output, int32_t stride) {
  ImageShape shape = ImageShape::Of(builder.tensor(tensor).shape);
  if (shape.channels != output.channels) return builder.Input(tensor, shape, 1);
  const bool is_one_pixel = builder.tensor(tensor).elements() == shape.channels;
  if (!is_one_pixel || stride == 1 || builder.tensor(tensor).type != DataType::kFloat32 ||
      !builder.graph().is_constant(tensor)) {
    return builder.Input(tensor, shape, stride);
  }
  // Pads a constant pixel now, and repeats a short one along the row.
  if (stride < kShortRun) shape.width = output.width;
  LISSOM_ASSIGN(const Tensor* constant, builder.Constant(tensor));
  LISSOM_ASSIGN(const auto row, builder.Allocate<float>(size_t{1} * shape.width * stride));
  for (ptrdiff_t x = 0; x < shape.width; ++x) {
    std::copy_n(constant->as<float>(), shape.channels, &row[x * stride]);
  }
  return builder.NewConstant(shape, stride, row.data());
}

Result<ops::QuantizedSum> ByteParams(const Builder& builder, const Operation& operation) {
  const Tensor& a = builder.tensor(operation.input);
  const Tensor& b = builder.tensor(operation.second);
  const Tensor& output = builder.tensor(operation.output);
  if (operation.binary != passes::BinaryFunction::kMultiply) {
    return ops::MakeQuantizedSum(a, b, output, operation.activation);
  }
  LISSOM_ASSIGN(const auto product, ops::MakeQuantizedProduct(a, b, output, operation.activation));
  return ops::QuantizedSum{{product.a_zero_point}, {product.b_zero_point}, product.output};
}

}  // namespace

Status AddElementwise(Builder& builder, const Operation& operation) {
  const ImageShape& shape = operation.output_shape;
  LISSOM_ASSIGN(const int32_t stride, ChooseStride(builder, operation));
  Layer layer;
  LISSOM_ASSIGN(layer.inputs[0], Operand(builder, operation.input, shape, stride));
  const bool is_binary = operation.kind == passes::Kind::kBinary;
  if (is_binary) {
    LISSOM_ASSIGN(layer.inputs[1], Operand(builder, operation.second, shape, stride));
  }
  const Buffer left = builder.buffer(layer.inputs[0]);
  const Buffer right = is_binary ? builder.buffer(layer.inputs[1]) : Buffer{.stride = 1};

  // A run is a whole row when each operand either fills the row or has one value for it.
  const auto is_single = [](const Buffer& operand) {
    return operand.shape.width == 1 && operand.stride == 1;
  };
  const auto is_flat = [&](const Buffer& operand) {
    return is_single(operand) || (operand.shape.width == shape.width && operand.stride == stride);
  };
  const bool by_row = is_flat(left) && is_flat(right);
  const auto describe = [&](const Buffer& operand) -> ElementwiseArgs::Operand {
    if (by_row) return {nullptr, 0, is_single(operand)};
    return {nullptr, operand.shape.width == 1 ? 0 : operand.stride, operand.stride == 1};
  };
  ElementwiseArgs row = {.left = describe(left),
                         .right = describe(right),
                         .runs = by_row ? 1 : shape.width,
                         .length = by_row ? ptrdiff_t{shape.width} * stride : stride,
                         .clamps = operation.clamps(),
                         .clamp = operation.clamp};
  ElementwiseKernel kernel =
      is_binary ? SelectBinaryKernel(operation.binary) : SelectUnaryKernel(operation.unary);
  if (left.type != DataType::kFloat32) {
    LISSOM_ASSIGN(const auto params, builder.Allocate<ops::QuantizedSum>(1));
    LISSOM_ASSIGN(params[0], ByteParams(builder, operation));
    row.byte_type = left.type;
    row.quantized = params.data();
    kernel = SelectByteKernel(operation.binary);
  }
  // A plane of one row repeats it, and cuts every run at one row.
  const bool joins_rows = by_row && !row.left.is_scalar && (!is_binary || !row.right.is_scalar);
  layer.run = [=, constant = operation.leak.value_or(0)](const Job& job) {
    ForEachContiguousRun(job, [&](IndexRange rows) {
      ElementwiseArgs args = row;
      if (joins_rows) args.length *= rows.size();
      for (int32_t y = rows.begin; y < (joins_rows ? rows.begin + 1 : rows.end); ++y) {
        args.left.data = job.input.Row<void>(y);
        args.right.data = is_binary ? job.second.Row<void>(y) : &constant;
        args.output = job.output.Row<void>(y);
        kernel(args);
      }
    });
  };
  layer.work = ElementCount(shape) * kWorkPerElement;
  return builder.Finish(operation, stride, std::move(layer));
}

}  // namespace lissom::cpu
