#include "ops/common/strided_copy.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

// A loop whose steps count bytes.
struct Loop {
  ptrdiff_t count = 1;
  ptrdiff_t from_step = 0;
  ptrdiff_t to_step = 0;
};

// Copies rows.count x columns.count runs of kBytes, or of `bytes` when kBytes is 0.
template <size_t kBytes>
void CopyRuns(const char* from, char* to, Loop rows, Loop columns, size_t bytes) {
  for (ptrdiff_t row = 0; row < rows.count; ++row) {
    for (ptrdiff_t column = 0; column < columns.count; ++column) {
      std::memcpy(to + row * rows.to_step + column * columns.to_step,
                  from + row * rows.from_step + column * columns.from_step,
                  kBytes != 0 ? kBytes : bytes);
    }
  }
}

// For columns that repeat one run side by side: each copy doubles what has been written.
void RepeatRuns(const char* from, char* to, Loop rows, Loop columns, size_t bytes) {
  const size_t total = bytes * static_cast<size_t>(columns.count);
  for (ptrdiff_t row = 0; row < rows.count; ++row) {
    const char* run = from + row * rows.from_step;
    char* start = to + row * rows.to_step;
    if (std::memcmp(run, run + 1, bytes - 1) == 0) {
      std::memset(start, *run, total);
      continue;
    }
    std::memcpy(start, run, bytes);
    for (size_t done = bytes; done < total; done *= 2) {
      std::memcpy(start + done, start, std::min(done, total - done));
    }
  }
}

using PlaneFunction = void (*)(const char*, char*, Loop, Loop, size_t);

PlaneFunction ChoosePlaneFunction(const Loop& columns, size_t bytes) {
  constexpr ptrdiff_t kFewestRepeats = 32;
  if (columns.from_step == 0 && std::cmp_equal(columns.to_step, bytes) &&
      columns.count >= kFewestRepeats) {
    return RepeatRuns;
  }
  switch (bytes) {
    case 1:
      return CopyRuns<1>;
    case 2:
      return CopyRuns<2>;
    case 4:
      return CopyRuns<4>;
    case 8:
      return CopyRuns<8>;
    case 12:
      return CopyRuns<12>;
    case 16:
      return CopyRuns<16>;
    default:
      return CopyRuns<0>;
  }
}

// The two innermost loops.
struct Plane {
  Loop rows;
  Loop columns;
  ptrdiff_t strip;  // Columns that are finished for all rows before the next ones begin.
  size_t bytes;
  PlaneFunction copy;
};

void CopyPlanes(std::span<const Loop> outer, const Plane& plane, const char* from, char* to) {
  if (!outer.empty()) {
    const Loop& loop = outer.front();
    for (ptrdiff_t index = 0; index < loop.count; ++index) {
      CopyPlanes(outer.subspan(1), plane, from + index * loop.from_step, to + index * loop.to_step);
    }
    return;
  }
  Loop strip = plane.columns;
  for (ptrdiff_t done = 0; done < plane.columns.count; done += strip.count) {
    strip.count = std::min(plane.strip, plane.columns.count - done);
    plane.copy(from + done * strip.from_step, to + done * strip.to_step, plane.rows, strip,
               plane.bytes);
  }
}

}  // namespace

StridedCopy::StridedCopy(const Shape& block, const Shape& from, const Shape& to) {
  for (int axis = 0; axis < block.rank(); ++axis) {
    AddAxis(block[axis], StepOf(from, axis), StepOf(to, axis));
  }
}

void StridedCopy::AddAxis(int32_t count, int64_t from_step, int64_t to_step) {
  if (count == 0) empty_ = true;
  if (count == 1 || empty_) return;
  if (axis_count_ != 0) {
    const Axis& outer = axes_[axis_count_ - 1];
    if (outer.from_step == count * from_step && outer.to_step == count * to_step) {
      count *= outer.count;
      --axis_count_;
    }
  }
  axes_[axis_count_++] = {count, static_cast<int32_t>(from_step), static_cast<int32_t>(to_step)};
}

void StridedCopy::Invert() {
  std::swap(from_offset, to_offset);
  for (Axis& axis : std::span(axes_, axis_count_)) std::swap(axis.from_step, axis.to_step);
}

void StridedCopy::Run(const void* from, void* to, size_t element_bytes) const {
  if (empty_) return;
  std::span<const Axis> remaining = axes();
  size_t run_bytes = element_bytes;
  if (!remaining.empty() && remaining.back().from_step == 1 && remaining.back().to_step == 1) {
    run_bytes *= static_cast<size_t>(remaining.back().count);
    remaining = remaining.first(remaining.size() - 1);
  }

  const auto size = static_cast<ptrdiff_t>(element_bytes);
  Loop loops[2 * kMaxRank];
  size_t count = remaining.size() < 2 ? 2 - remaining.size() : 0;
  for (const Axis& axis : remaining) {
    loops[count++] = {axis.count, axis.from_step * size, axis.to_step * size};
  }
  Loop& rows = loops[count - 2];
  const Loop& columns = loops[count - 1];
  ptrdiff_t strip = columns.count;

  // In a transposition each column touches its own cache line of the source. Taking a few columns
  // at a time, along the axis that is contiguous there, uses each line fully before it is evicted.
  constexpr ptrdiff_t kCacheLineBytes = 64;
  constexpr ptrdiff_t kStripColumns = 16;
  if (std::abs(columns.from_step) >= kCacheLineBytes) {
    for (Loop& loop : std::span(loops, count - 1)) {
      if (std::cmp_not_equal(loop.from_step, run_bytes)) continue;
      std::swap(loop, rows);
      strip = kStripColumns;
      break;
    }
  }
  CopyPlanes({loops, count - 2},
             {rows, columns, strip, run_bytes, ChoosePlaneFunction(columns, run_bytes)},
             static_cast<const char*>(from) + from_offset * size,
             static_cast<char*>(to) + to_offset * size);
}

}  // namespace lissom::ops
