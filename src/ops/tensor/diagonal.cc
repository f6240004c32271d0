// MATRIX_DIAG and MATRIX_SET_DIAG, on the last two axes.

#include <algorithm>

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

void WriteDiagonals(ElementWriter& writer, const Tensor& diagonals) {
  const Shape& shape = writer.shape();
  const int32_t length = diagonals.shape.back();
  StridedCopy copy;
  copy.AddAxis(diagonals.elements() / length, length, shape.back(1) * shape.back());
  copy.AddAxis(length, 1, int64_t{shape.back()} + 1);
  writer.Copy(diagonals, copy);
}

struct MatrixDiag {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    Shape shape = context.input(0).shape;
    LISSOM_ENSURE(shape.rank() > 0, "a scalar is not a diagonal");
    shape.Append(shape.back());
    return context.SetOutput(0, context.input(0).type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      writer.Clear();
      WriteDiagonals(writer, context.input(0));
    });
  }
};

// Inputs: matrices, diagonals.
struct MatrixSetDiag {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const Tensor& input = context.input(0);
    LISSOM_TRY(context.CheckInput(1, input.type));
    Shape diagonals;
    AppendAxes(diagonals, input.shape, 0, input.rank() - 2);
    diagonals.Append(std::min(input.shape.back(1), input.shape.back()));
    LISSOM_ENSURE(input.rank() >= 2 && context.input(1).shape == diagonals,
                  "diagonals {} do not fit matrices {}", context.input(1).shape, input.shape);
    return context.SetOutput(0, input.type, input.shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      writer.Copy(context.input(0), 0, 0, context.input(0).elements());
      WriteDiagonals(writer, context.input(1));
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kMatrixDiag, MatrixDiag);
LISSOM_BUILTIN_OP(kMatrixSetDiag, MatrixSetDiag);

}  // namespace lissom::ops
