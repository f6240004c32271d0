// Transposing 32-bit values, four columns at a time.

#if defined(LISSOM_CPU_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LISSOM_CPU_TRANSPOSE_INL_H
#undef LISSOM_CPU_TRANSPOSE_INL_H
#else
#define LISSOM_CPU_TRANSPOSE_INL_H
#endif

#include "backends/cpu/kernels/vectors-inl.h"

#if LISSOM_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {

// Each 128-bit block b of a vector is four channels at `base + offsets[4 * b]`.
template <class D>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const float* base, const int32_t* offsets) {
  if constexpr (kLanesOf<D> == 4) {
    return hn::LoadU(d, base + offsets[0]);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadBlocks(half, base, offsets + kLanesOf<D> / 2),
                       LoadBlocks(half, base, offsets));
  }
}

template <class D>
HWY_INLINE void StoreBlocks(hn::Vec<D> value, D d, float* base, const int32_t* offsets) {
  if constexpr (kLanesOf<D> == 4) {
    hn::StoreU(value, d, base + offsets[0]);
  } else {
    const hn::Half<D> half;
    StoreBlocks(hn::LowerHalf(half, value), half, base, offsets);
    StoreBlocks(hn::UpperHalf(half, value), half, base, offsets + kLanesOf<D> / 2);
  }
}

// Transposes the 4x4 matrix in each 128-bit block.
template <class D>
HWY_INLINE void TransposeBlocks(D d, hn::Vec<D> (&rows)[4]) {
  LISSOM_UNROLL for (int round = 0; round < 2; ++round) {
    const hn::Vec<D> mixed[4] = {
        hn::InterleaveLower(d, rows[0], rows[2]), hn::InterleaveUpper(d, rows[0], rows[2]),
        hn::InterleaveLower(d, rows[1], rows[3]), hn::InterleaveUpper(d, rows[1], rows[3])};
    LISSOM_UNROLL for (int row = 0; row < 4; ++row) rows[row] = mixed[row];
  }
}

// Four columns of the rows at `from + offsets[lane]` become four vectors, `to_stride` apart.
template <class D>
HWY_INLINE void TransposeColumns(D d, const float* from, const int32_t* offsets, float* to,
                                 ptrdiff_t to_stride) {
  hn::Vec<D> block[4];
  LISSOM_UNROLL for (int i = 0; i < 4; ++i) block[i] = LoadBlocks(d, from, offsets + i);
  TransposeBlocks(d, block);
  LISSOM_UNROLL for (int i = 0; i < 4; ++i) hn::StoreU(block[i], d, to + i * to_stride);
}

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // LISSOM_HAS_VECTORS

#endif  // LISSOM_CPU_TRANSPOSE_INL_H
