// The kernels that only nodes/ uses. A selective build drops them with their ops.
#pragma once

#include "backends/cpu/kernels/kernels.h"
#include "ops/network/lstm_cell.h"

namespace lissom::cpu {

// ---- Transposing a matrix of 32-bit values, of at least four rows and four columns.

struct TransposeArgs {
  const float* from;
  int32_t from_stride;
  int32_t rows;
  int32_t columns;
  float* to;
  int32_t to_stride;
};
using TransposeKernel = void (*)(const TransposeArgs&);
TransposeKernel SelectTransposeKernel(int32_t rows);

// ---- Functions of at least one vector of floats.

enum class Curve : uint8_t {
  kAbs,
  kComplexAbs,  // Reads two floats for each result.
  kElu,
  kExp,
  kGelu,
  kL2Normalization,
  kLog,
  kTanhGelu,
};
using CurveKernel = void (*)(const float* from, float* to, ptrdiff_t count);
CurveKernel SelectCurveKernel(Curve curve);

// ---- Real Fourier transforms, one in each lane, in double precision like the portable op.

struct FftArgs {
  // A vector for each of 2 * pairs samples, which become pairs + 1 complex bins.
  float* columns;
  int32_t frames;          // The lanes in use.
  int32_t pairs;           // A power of two, at least 4.
  const double* twiddles;  // Cosine and sine of -pi k / pairs, for k below 2 * pairs.
  const int32_t* places;   // Each index below `pairs`, with its bits reversed.
  double* scratch;         // As many bytes as `columns`.
};
using FftKernel = void (*)(const FftArgs&);
FftKernel SelectFftKernel();

// ---- Rows of a table, and sums of its columns.

struct GatherArgs {
  static constexpr size_t kLeastRowBytes = 16;
  const uint8_t* table;
  int32_t rows;
  size_t row_bytes;
  const int32_t* indices;
  int32_t count;
  uint8_t* output;
};
// Returns false at an index that is out of range.
using GatherKernel = bool (*)(const GatherArgs&);
GatherKernel SelectGatherKernel(size_t row_bytes);

// Needs at least a vector of columns.
using ColumnSumKernel = void (*)(const uint8_t* table, ByteReading reading, int32_t rows,
                                 ptrdiff_t columns, int32_t* sums);
ColumnSumKernel SelectColumnSumKernel();

// ---- One step of ops::IntegerLstm's plain form, after its products.

struct IntegerCellArgs {
  const ops::IntegerLstm* lstm;
  // Entry n of ops::Sigmoid16's table, with the rise to the next in the upper half.
  const int32_t* sigmoid;
  // By ops::LstmGate, the products of the input and of the last output, as floats.
  const float* fresh[ops::kGateCount];
  const float* past[ops::kGateCount];
  int32_t cells;  // A multiple of the granule.
  int16_t* state;
  uint8_t* output;
};
using IntegerCellKernel = void (*)(const IntegerCellArgs&);
IntegerCellKernel SelectIntegerCellKernel();

}  // namespace lissom::cpu
