// Gathering the rows of a table, and summing its columns.

#include "backends/cpu/kernels/node_kernels.h"
#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/tables.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/integers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

template <class D>
bool Gather(const GatherArgs& args) {
  const GatherArgs own = args;  // Stores cannot change a copy, so it stays in registers.
  const auto row_bytes = static_cast<ptrdiff_t>(own.row_bytes);
  for (ptrdiff_t index = 0; index < own.count; ++index) {
    const int32_t row = own.indices[index];
    if (row < 0 || row >= own.rows) return false;
    LISSOM_FOR_VECTORS(at, row_bytes, kLanesOf<D>) {
      hn::StoreU(hn::LoadU(D(), own.table + row * row_bytes + at), D(),
                 own.output + index * row_bytes + at);
    }
  }
  return true;
}

void SumColumns(const uint8_t* table, ByteReading reading, int32_t rows, ptrdiff_t columns,
                int32_t* sums) {
  constexpr int32_t kBand = 64;  // Rows that stay in the cache while their columns are visited.
  const hn::RebindToSigned<Wide> d;
  std::fill_n(sums, columns, 0);
  for (int32_t first = 0; first < rows; first += kBand) {
    const ptrdiff_t end = std::min(first + kBand, rows);
    // Read first, because the vector before it overlaps it.
    const auto tail = hn::LoadU(d, sums + columns - kLanes);
    LISSOM_FOR_VECTORS(at, columns, kLanes) {
      auto sum = at == columns - kLanes ? tail : hn::LoadU(d, sums + at);
      for (ptrdiff_t row = first; row < end; ++row) {
        sum = hn::Add(sum, LoadBytes(d, table + row * columns + at, reading));
      }
      hn::StoreU(sum, d, sums + at);
    }
  }
}

}  // namespace

GatherKernel SelectGather(size_t row_bytes) {
  if (row_bytes >= size_t{4} * kLanes) return Gather<hn::ScalableTag<uint8_t>>;
  return Gather<hn::CappedTag<uint8_t, GatherArgs::kLeastRowBytes>>;
}

ColumnSumKernel SelectColumnSum() { return SumColumns; }
#else
GatherKernel SelectGather(size_t) { return nullptr; }
ColumnSumKernel SelectColumnSum() { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

GatherKernel SelectGatherKernel(size_t row_bytes) {
  return LISSOM_SIMD_SELECT(SelectGather)(row_bytes);
}

ColumnSumKernel SelectColumnSumKernel() { return LISSOM_SIMD_SELECT(SelectColumnSum)(); }

}  // namespace lissom::cpu
#endif
