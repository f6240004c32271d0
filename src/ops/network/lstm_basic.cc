#include "ops/network/lstm_basic.h"

#include <algorithm>

#include "ops/common/exponential.h"
#include "ops/math/sigmoid16.h"
#include "ops/network/fully_connected.h"
#include "ops/network/recurrent.h"

namespace lissom::ops {
namespace {

enum Input : uint8_t { kValues, kPreviousOutput, kWeights, kBias, kPreviousCells };
enum Output : uint8_t { kOutput, kCells, kJoined, kSums };

// In the uint8 form, inputs and outputs have scale 2^-7 around 128, and sums 2^-12.
constexpr int32_t kByteZero = 128;
constexpr float kCellScale = 0x1p-11F;

// `sums` points at a cell's input gate; its candidate, forget and output gates follow `step` apart.
void UpdateCell(const float* sums, int32_t step, float previous, float& cell, float& output) {
  cell = FastLogistic(sums[0]) * FastTanh(sums[step]) + FastLogistic(sums[2 * step]) * previous;
  output = FastLogistic(sums[3 * step]) * FastTanh(cell);
}

void UpdateCell(const int16_t* sums, int32_t step, int16_t previous, int16_t& cell,
                uint8_t& output) {
  constexpr Sigmoid16 kCurve{.factor = 3, .shift = 0};
  const auto times = [](int32_t a, int32_t b) { return (a * b + (1 << 14)) >> 15; };
  const int32_t added = times(kCurve.Logistic(sums[0]), kCurve.Tanh(sums[step]));
  cell = Saturate<int16_t>(RoundingShiftRight(added, 4) +
                           times(kCurve.Logistic(sums[2 * step]), previous));
  const int32_t value =
      times(kCurve.Logistic(sums[3 * step]), kCurve.Tanh(Saturate<int16_t>(2 * cell)));
  output = Saturate<uint8_t>(RoundingShiftRight(value, 8) + kByteZero);
}

template <typename Arithmetic>
void RunWith(const Arithmetic& arithmetic, RunContext& context) {
  using T = typename Arithmetic::Input;
  using State = typename Arithmetic::Output;
  const int32_t depth = context.input(kValues).shape[1];
  const int32_t cells = context.output(kCells).shape[1];
  for (int32_t batch = 0; batch < context.input(kValues).shape[0]; ++batch) {
    const int32_t first = batch * cells;
    T* joined = context.output(kJoined).as<T>() + batch * (depth + cells);
    std::copy_n(context.input(kValues).as<T>() + batch * depth, depth, joined);
    std::copy_n(context.input(kPreviousOutput).as<T>() + first, cells, joined + depth);
    State* sums = context.output(kSums).as<State>() + 4 * first;
    FullyConnectedRows(arithmetic, context.input(kWeights).as<T>(), depth + cells, joined,
                       {0, 4 * cells}, sums);
    for (int32_t i = 0; i < cells; ++i) {
      UpdateCell(sums + i, cells, context.input(kPreviousCells).as<State>()[first + i],
                 context.output(kCells).as<State>()[first + i],
                 context.output(kOutput).as<T>()[first + i]);
    }
  }
}

}  // namespace

Status BasicLstm::Prepare(PrepareContext& context) {
  LISSOM_TRY(context.CheckArity(5, 5, 4));
  const bool is_real = context.input(kValues).type == DataType::kFloat32;
  const DataType type = is_real ? DataType::kFloat32 : DataType::kUInt8;
  const DataType state_type = is_real ? DataType::kFloat32 : DataType::kInt16;
  LISSOM_TRY(context.CheckInput(kValues, type, 2));
  const int32_t batches = context.input(kValues).shape[0];
  const int64_t cells = context.input(kPreviousOutput).shape.back();
  const int64_t joined = context.input(kValues).shape[1] + cells;
  LISSOM_ENSURE(cells > 0, "it has no cells");
  LISSOM_TRY(context.SetOutput(kOutput, type, {batches, cells}));
  LISSOM_TRY(context.SetOutput(kCells, state_type, {batches, cells}));
  LISSOM_TRY(context.SetOutput(kJoined, type, {batches, joined}));
  LISSOM_TRY(context.SetOutput(kSums, state_type, {batches, 4 * cells}));
  LISSOM_TRY(CheckTensor(context, kPreviousOutput, type, {batches, cells}));
  LISSOM_TRY(CheckTensor(context, kPreviousCells, state_type, {batches, cells}));
  LISSOM_TRY(CheckTensor(context, kWeights, type, {4 * cells, joined}));
  LISSOM_TRY(CheckTensor(context, kBias, is_real ? type : DataType::kInt32, {4 * cells}));
  updates_output = context.RequireVariable(kPreviousOutput).ok();
  updates_cells = context.RequireVariable(kPreviousCells).ok();
  if (is_real) return OkStatus();

  LISSOM_TRY(CheckFixedQuantization(context.output(kCells), {kCellScale, 0}));
  LISSOM_ASSIGN(const Affine weights, AffineOf(context.input(kWeights)));
  LISSOM_ASSIGN(const Affine bias, AffineOf(context.input(kBias)));
  LISSOM_ASSIGN(const auto multiplier, context.AllocateArray<Multiplier>(1));
  multiplier[0] = MakeMultiplier(4096.0 * bias.scale);
  quantization = {.input_zero_point = kByteZero,
                  .weight_zero_point = weights.zero_point,
                  .clamp = TypeRange(DataType::kInt16),
                  .multipliers = multiplier};
  return OkStatus();
}

void BasicLstm::Run(RunContext& context) const {
  const Tensor& bias = context.input(kBias);
  if (bias.type == DataType::kFloat32) {
    RunWith(FloatArithmetic{bias.as<float>(), kNoClamp}, context);
  } else {
    RunWith(IntegerArithmetic<uint8_t, uint8_t, int16_t>(quantization, {bias.as<int32_t>()}),
            context);
  }
  const auto update = [&](int input, const Tensor& value) {
    CopyBytes(context.variable(input).data, value.data, value.bytes);
  };
  if (updates_output) update(kPreviousOutput, context.output(kOutput));
  if (updates_cells) update(kPreviousCells, context.output(kCells));
}

}  // namespace lissom::ops
