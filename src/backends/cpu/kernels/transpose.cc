// Transposes a matrix.

#include "backends/cpu/kernels/node_kernels.h"
#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/transpose.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

template <class D>
void Transpose(const TransposeArgs& args) {
  constexpr int kRows = kLanesOf<D>;
  // A cache line of each input row, so that each is used up while it is there.
  constexpr ptrdiff_t kStrip = 16;
  int32_t offsets[kRows];
  for (int row = 0; row < kRows; ++row) offsets[row] = row * args.from_stride;
  const ptrdiff_t strip = std::min<ptrdiff_t>(kStrip, args.columns);
  LISSOM_FOR_VECTORS(first, args.columns, strip) {
    LISSOM_FOR_VECTORS(row, args.rows, kRows) {
      LISSOM_FOR_VECTORS(column, strip, 4) {
        TransposeColumns(D(), args.from + row * args.from_stride + first + column, offsets,
                         args.to + (first + column) * args.to_stride + row, args.to_stride);
      }
    }
  }
}

}  // namespace

TransposeKernel SelectTranspose(int32_t rows) {
  return rows >= kLanes ? Transpose<Wide> : Transpose<hn::CappedTag<float, 4>>;
}
#else
TransposeKernel SelectTranspose(int32_t) { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

TransposeKernel SelectTransposeKernel(int32_t rows) {
  return LISSOM_SIMD_SELECT(SelectTranspose)(rows);
}

}  // namespace lissom::cpu
#endif
