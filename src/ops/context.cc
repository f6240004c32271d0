#include "lissom/ops/context.h"

#include "lissom/base/checked_math.h"

namespace lissom {

Status PrepareContext::CheckArity(int min_inputs, int max_inputs, int outputs) const {
  LISSOM_ENSURE(input_count() >= min_inputs, "has {} inputs, needs {}", input_count(), min_inputs);
  LISSOM_ENSURE(input_count() <= max_inputs, "has {} inputs, takes at most {}", input_count(),
                max_inputs);
  LISSOM_ENSURE(output_count() == outputs, "has {} outputs, needs {}", output_count(), outputs);
  for (int index = 0; index < min_inputs; ++index) {
    LISSOM_ENSURE(has_input(index), "input {} is missing", index);
  }
  return OkStatus();
}

Status PrepareContext::CheckInput(int index, DataType type) const {
  LISSOM_ENSURE(has_input(index), "input {} is missing", index);
  LISSOM_ENSURE(input(index).type == type, "input {} is {}, not {}", index, input(index).type,
                type);
  return OkStatus();
}

Status PrepareContext::CheckInput(int index, DataType type, int rank) const {
  LISSOM_TRY(CheckInput(index, type));
  LISSOM_ENSURE(input(index).rank() == rank, "input {} has shape {}, not rank {}", index,
                input(index).shape, rank);
  return OkStatus();
}

Result<size_t> PrepareContext::ArrayBytes(int64_t count, size_t element_bytes) {
  const auto bytes = CheckedMultiply<int32_t>(count, element_bytes);
  LISSOM_ENSURE(bytes && *bytes >= 0, "a working array of {} values is too large", count);
  return static_cast<size_t>(*bytes);
}

Result<int32_t> PrepareContext::ReserveScratchBytes(int64_t count, size_t element_bytes) {
  LISSOM_ASSIGN(const size_t bytes, ArrayBytes(count, element_bytes));
  const size_t offset = RoundUp(scratch_bytes_, alignof(int64_t));
  const auto end = CheckedAdd<int32_t>(offset, bytes);
  LISSOM_ENSURE(end, "needs more than {} bytes of working memory", kMaxTensorBytes);
  scratch_bytes_ = static_cast<size_t>(*end);
  return static_cast<int32_t>(offset);
}

}  // namespace lissom
