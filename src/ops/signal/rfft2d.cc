// RFFT2D. Inputs: real values [..., H, W]; the two transform lengths, to which the values are
// cropped or padded with zeros. Output: [..., length 0, length 1 / 2 + 1].

#include <algorithm>
#include <bit>

#include "ops/common/define.h"
#include "ops/common/indexing.h"
#include "ops/signal/fft.h"

namespace lissom::ops {
namespace {

struct Rfft2d {
  static constexpr TypeSet kTypes = {DataType::kFloat32};

  struct Params {
    Fft fft;
    int32_t width;
    int32_t plane_scratch;
    int32_t column_scratch;
    LISSOM_FIELDS(fft, width, plane_scratch, column_scratch)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    Shape shape = context.input(0).shape;
    LISSOM_ENSURE(shape.rank() >= 2, "input {} has fewer than two axes", shape);
    LISSOM_ASSIGN(const IndexValues lengths, RequireIndices(context, 1, 2));
    for (const int64_t length : {lengths[0], lengths[1]}) {
      LISSOM_ENSURE(length <= kMaxElements && length > 0 &&
                        std::has_single_bit(static_cast<uint32_t>(length)),
                    "transform length {} is not a power of two below 2^31", length);
    }
    params.width = static_cast<int32_t>(lengths[1]);
    shape.Set(shape.rank() - 2, lengths[0]);
    shape.Set(shape.rank() - 1, params.width / 2 + 1);
    LISSOM_TRY(context.SetOutput(0, DataType::kComplex64, shape));
    const int32_t height = shape.back(1);
    LISSOM_ASSIGN(params.plane_scratch, context.ReserveScratch<Fft::Value>(height * shape.back()));
    LISSOM_ASSIGN(params.column_scratch, context.ReserveScratch<Fft::Value>(height));
    LISSOM_ASSIGN(params.fft, Fft::Plan(context, std::max(height, params.width)));
    return OkStatus();
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    const int32_t rows = input.shape.back(1);
    const int32_t columns = input.shape.back();
    const int32_t height = output.shape.back(1);
    const int32_t bins = output.shape.back();
    auto* plane = context.scratch<Fft::Value>(params.plane_scratch);
    auto* column = context.scratch<Fft::Value>(params.column_scratch);
    for (int32_t slice = 0; slice < output.elements() / (height * bins); ++slice) {
      for (int32_t y = 0; y < height; ++y) {
        const auto sample = [&](int32_t x) -> double {
          return y < rows && x < columns ? input.as<float>()[(slice * rows + y) * columns + x] : 0;
        };
        params.fft.TransformReal(params.width, sample, plane + y * bins);
      }
      for (int32_t x = 0; height > 1 && x < bins; ++x) {
        for (int32_t y = 0; y < height; ++y) column[y] = plane[y * bins + x];
        params.fft.Transform(column, height);
        for (int32_t y = 0; y < height; ++y) plane[y * bins + x] = column[y];
      }
      auto* results = output.as<Complex<float>>() + slice * height * bins;
      for (int32_t i = 0; i < height * bins; ++i) {
        results[i] = {static_cast<float>(plane[i].real), static_cast<float>(plane[i].imag)};
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kRfft2d, Rfft2d);

}  // namespace lissom::ops
