// BATCH_MATMUL: [..., rows, depth] times [..., depth, columns], either perhaps stored transposed.
// The leading axes broadcast. Each pair of matrices runs as a fully connected layer.

#include "ops/common/define.h"
#include "ops/common/indexing.h"
#include "ops/common/strided_copy.h"
#include "ops/network/fully_connected.h"
#include "ops/network/layer.h"

namespace lissom::ops {
namespace {

using Family =
    LayerFamily<FloatArithmetic, DynamicRangeArithmetic, IntegerArithmetic<int8_t, int8_t>,
                IntegerArithmetic<int8_t, int8_t, int32_t>, IntegerArithmetic<int16_t, int8_t>,
                IntegerArithmetic<int16_t, int16_t>>;

Shape BatchShape(const Shape& shape) {
  Shape batches;
  AppendAxes(batches, shape, 0, shape.rank() - 2);
  return batches;
}

// One input, as matrices of `vectors` runs of `depth` values.
struct Operand {
  int32_t vectors;
  int32_t depth;
  bool transposed;  // Stored as [depth, vectors], and so copied to `scratch`.
  int32_t scratch;
  LISSOM_FIELDS(vectors, depth, transposed, scratch)

  static Result<Operand> Make(PrepareContext& context, int input, bool transposed) {
    const Tensor& tensor = context.input(input);
    const auto bytes = static_cast<int64_t>(BytesPerElement(tensor.type));
    if (bytes == 0) return Unsupported("{} input is not supported", tensor.type);
    LISSOM_ENSURE(tensor.rank() >= 2, "input {} is not a matrix", tensor.shape);
    Operand operand{tensor.shape.back(transposed ? 0 : 1), tensor.shape.back(transposed ? 1 : 0),
                    transposed};
    if (transposed) {
      LISSOM_ASSIGN(operand.scratch,
                    context.ReserveScratch<char>(bytes * operand.vectors * operand.depth));
    }
    return operand;
  }
};

// Yields an operand's matrix for each batch of the output, transposing it only when it changes.
class MatrixReader {
 public:
  MatrixReader(const Operand& operand, const Tensor& tensor, RunContext& context)
      : operand_(operand), tensor_(tensor), scratch_(context.scratch<char>(operand.scratch)) {}

  void* Read(const Shape& output, int32_t batch) {
    int32_t index = 0;
    for (int from_end = 2, step = 1; from_end < tensor_.rank(); ++from_end) {
      const int32_t size = tensor_.shape.back(from_end);
      if (size != 1) index += batch % size * step;
      batch /= output.back(from_end);
      step *= size;
    }
    const size_t bytes = BytesPerElement(tensor_.type);
    char* stored =
        static_cast<char*>(tensor_.data) + index * bytes * operand_.vectors * operand_.depth;
    if (!operand_.transposed) return stored;
    if (index != copied_) {
      StridedCopy copy;
      copy.AddAxis(operand_.vectors, 1, operand_.depth);
      copy.AddAxis(operand_.depth, operand_.vectors, 1);
      copy.Run(stored, scratch_, bytes);
      copied_ = index;
    }
    return scratch_;
  }

 private:
  const Operand& operand_;
  const Tensor& tensor_;
  char* scratch_;
  int32_t copied_ = -1;
};

struct BatchMatmul {
  static constexpr TypeSet kTypes = Family::kInputTypes;

  struct Params {
    Operand left;
    Operand right;
    Layer layer;
    LISSOM_FIELDS(left, right, layer)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const auto& options = OptionsOf<schema::BatchMatMulOptions>(context.def());
    const Tensor& left = context.input(0);
    const Tensor& right = context.input(1);
    LISSOM_ASSIGN(params.left, Operand::Make(context, 0, options.adj_x()));
    LISSOM_ASSIGN(params.right, Operand::Make(context, 1, !options.adj_y()));
    LISSOM_ENSURE(params.left.depth == params.right.depth, "cannot multiply {} by {}", left.shape,
                  right.shape);
    if (right.quantization.per_channel()) {
      LISSOM_TRY(CheckChannelQuantization(right, right.rank() - (options.adj_y() ? 2 : 1)));
    }
    Tensor weights = right;
    weights.shape = {params.right.vectors, params.right.depth};
    weights.quantization.axis = 0;
    const LayerSpec spec{.kind = LayerKind::kMatrixProduct,
                         .input = left,
                         .weights = weights,
                         .activation = schema::FusedActivation::NONE,
                         .item_inputs = params.left.depth,
                         .asymmetric_inputs = options.asymmetric_quantize_inputs()};
    LISSOM_ASSIGN(params.layer, Family::Prepare(context, spec));
    LISSOM_ASSIGN(Shape output, BroadcastShapes(BatchShape(left.shape), BatchShape(right.shape)));
    output.Append(params.left.vectors);
    output.Append(params.right.vectors);
    return context.SetOutput(0, params.layer.types.output, output);
  }

  static Status Run(const Params& params, RunContext& context) {
    Tensor& output = context.output(0);
    if (output.elements() == 0) return OkStatus();
    MatrixReader left(params.left, context.input(0), context);
    MatrixReader right(params.right, context.input(1), context);
    const int32_t depth = params.left.depth;
    const int32_t columns = params.right.vectors;
    const size_t matrix_bytes = BytesPerElement(output.type) * params.left.vectors * columns;
    Tensor weights = context.input(1);
    for (int32_t batch = 0; batch < output.shape.Product(0, output.rank() - 2); ++batch) {
      weights.data = right.Read(output.shape, batch);
      const LayerItems rows{params.left.vectors, left.Read(output.shape, batch), depth,
                            output.as<char>() + batch * matrix_bytes, columns};
      Family::Run(params.layer, context, weights, nullptr, rows,
                  [&](const auto& arithmetic, const auto* matrix, const auto* from, auto* to) {
                    FullyConnectedRows(arithmetic, matrix, depth, from, {0, columns}, to);
                  });
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kBatchMatmul, BatchMatmul);

}  // namespace lissom::ops
