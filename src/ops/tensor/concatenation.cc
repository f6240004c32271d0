// CONCATENATION and PACK.

#include <algorithm>
#include <cmath>

#include "ops/common/indexing.h"
#include "ops/tensor/parts.h"

namespace lissom::ops {
namespace {

struct Join {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = AxisParams;

  static Status Run(const Params& params, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      PartCursor cursor(writer.shape(), params.axis);
      for (int index = 0; index < context.input_count(); ++index) {
        writer.Copy(context.input(index), cursor.Next(context.input(index).shape));
      }
    });
  }
};

// Brings the parts of a joined uint8 tensor to its own scale and zero point.
void RescaleParts(RunContext& context, int axis) {
  Tensor& output = context.output(0);
  const int32_t rows = output.shape.Product(0, axis);
  const int32_t row_size = output.shape.Product(axis, output.rank());
  const auto zero_point = static_cast<float>(output.quantization.zero_point());
  uint8_t* part = output.as<uint8_t>();
  for (int index = 0; index < context.input_count(); ++index) {
    const Tensor& input = context.input(index);
    const int32_t part_size = input.elements() / rows;
    if (!SameQuantization(input, output)) {
      const float scale = input.quantization.scale() * (1 / output.quantization.scale());
      const float bias = -static_cast<float>(input.quantization.zero_point()) * scale;
      uint8_t table[256];
      for (int value = 0; value < 256; ++value) {
        const float level = std::round(static_cast<float>(value) * scale + bias) + zero_point;
        table[value] = static_cast<uint8_t>(level > 0 ? std::min(level, 255.0F) : 0);
      }
      for (int32_t row = 0; row < rows; ++row) {
        for (uint8_t& value : std::span(part + row * row_size, static_cast<size_t>(part_size)))
          value = table[value];
      }
    }
    part += part_size;
  }
}

struct Concatenation : Join {
  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, PrepareContext::kAnyCount, 1));
    const auto& options = OptionsOf<schema::ConcatenationOptions>(context.def());
    if (options.fused_activation_function() != schema::FusedActivation::NONE) {
      return Unsupported("a fused activation is not supported");
    }
    const Tensor& first = context.input(0);
    // Scalars join as vectors of one value.
    const auto shape_of = [](const Tensor& part) {
      return part.rank() == 0 ? Shape{1} : part.shape;
    };
    Shape shape = shape_of(first);
    LISSOM_ASSIGN(params.axis, NormalizeAxis(options.axis(), shape.rank()));
    int64_t total = 0;
    for (int index = 0; index < context.input_count(); ++index) {
      LISSOM_TRY(context.CheckInput(index, first.type, first.rank()));
      const Tensor& input = context.input(index);
      const Shape part = shape_of(input);
      shape.Set(params.axis, part[params.axis]);
      LISSOM_ENSURE(part == shape, "shapes {} and {} differ outside axis {}", first.shape, part,
                    params.axis);
      LISSOM_ENSURE(first.type != DataType::kInt8 || SameQuantization(input, context.output(0)),
                    "input {} is quantised differently from the output", index);
      total += part[params.axis];
    }
    shape.Set(params.axis, total);
    return context.SetOutput(0, first.type, shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    LISSOM_TRY(Join::Run(params, context));
    const Tensor& output = context.output(0);
    if (output.type == DataType::kUInt8 && output.bytes != 0) RescaleParts(context, params.axis);
    return OkStatus();
  }
};

struct Pack : Join {
  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, PrepareContext::kAnyCount, 1));
    const Tensor& first = context.input(0);
    const int32_t axis = OptionsOf<schema::PackOptions>(context.def()).axis();
    LISSOM_ASSIGN(params.axis, NormalizeAxis(axis, first.rank() + 1));
    for (int index = 0; index < context.input_count(); ++index) {
      LISSOM_TRY(context.CheckInput(index, first.type));
      LISSOM_ENSURE(context.input(index).shape == first.shape, "shapes {} and {} differ",
                    first.shape, context.input(index).shape);
    }
    return context.SetOutput(0, first.type,
                             InsertAxis(first.shape, params.axis, context.input_count()));
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kConcatenation, Concatenation);
LISSOM_BUILTIN_OP(kPack, Pack);

}  // namespace lissom::ops
