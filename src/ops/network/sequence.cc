#include "ops/network/sequence.h"

namespace lissom::ops {

Result<Sequence> Sequence::Make(const PrepareContext& context, bool time_major) {
  const Shape& shape = context.input(0).shape;
  if (shape.rank() == 2) return Sequence{1, shape[0], true};
  LISSOM_ENSURE(shape.rank() == 3, "input {} is neither one step nor a sequence", shape);
  return Sequence{shape[time_major ? 0 : 1], shape[time_major ? 1 : 0], time_major};
}

Status SetSequenceOutput(PrepareContext& context, int output, int64_t depth) {
  Shape shape = context.input(0).shape;
  shape.Set(shape.rank() - 1, depth);
  return context.SetOutput(output, context.input(0).type, shape);
}

Status ConnectAuxInput(const PrepareContext& context, bool has_aux_weights, CellPorts& forward,
                       CellPorts& backward) {
  const int32_t aux = forward.aux_input;
  if (has_aux_weights || context.has_input(aux)) {
    LISSOM_TRY(context.CheckInput(aux, DataType::kFloat32, 3));
    const Shape& first = context.input(0).shape;
    const Shape& second = context.input(aux).shape;
    LISSOM_ENSURE(first.rank() == 3 && first[0] == second[0] && first[1] == second[1],
                  "auxiliary input {} does not fit input {}", second, first);
  }
  if (has_aux_weights) return OkStatus();
  if (context.has_input(aux)) backward.input = aux;
  forward.aux_input = backward.aux_input = kNoPort;
  return OkStatus();
}

}  // namespace lissom::ops
