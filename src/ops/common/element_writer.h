// Moves elements between tensors without regard to their type.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "lissom/ops/context.h"
#include "ops/common/strided_copy.h"

namespace lissom::ops {

// Numbers and booleans of one or more whole bytes.
inline constexpr TypeSet kWholeByteTypes =
    TypeSet::Of<float, Half, double, bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                uint32_t, uint64_t, Complex<float>, Complex<double>>() |
    TypeSet{DataType::kBFloat16};
// Every type that an ElementWriter takes.
inline constexpr TypeSet kMovableTypes =
    kWholeByteTypes |
    TypeSet{DataType::kString, DataType::kInt4, DataType::kUInt4, DataType::kInt2};

// Writes one output, in any order, from tensors of the same type. See WriteOutput.
class ElementWriter {
 public:
  // A string output is collected in `strings`, which has one entry for each element.
  ElementWriter(Tensor& output, std::span<std::string_view> strings)
      : output_(output), strings_(strings), element_bytes_(BytesPerElement(output.type)) {}

  const Shape& shape() const { return output_.shape; }

  void Copy(const Tensor& from, const StridedCopy& copy);
  void Copy(const Tensor& from, int32_t from_offset, int32_t to_offset, int32_t count) {
    // Gathers along the last axis move one float at a time, which should not cost two calls.
    if (count * element_bytes_ != sizeof(float))
      return CopyRun(from, from_offset, to_offset, count);
    std::memcpy(output_.as<char>() + to_offset * element_bytes_,
                from.as<char>() + from_offset * element_bytes_, sizeof(float));
  }
  // Sets every element to the first one of `value`.
  void Fill(const Tensor& value);
  // Sets every element to zero bits, or to the empty string.
  void Clear();
  // Sets every element to the number 0, which for a quantised tensor is its zero point.
  void FillWithZeroPoint();

 private:
  void CopyRun(const Tensor& from, int32_t from_offset, int32_t to_offset, int32_t count);
  void CopyEach(const Tensor& from, std::span<const StridedCopy::Axis> axes, int32_t from_offset,
                int32_t to_offset);

  Tensor& output_;
  std::span<std::string_view> strings_;
  size_t element_bytes_;  // 0 for strings and packed types.
};

namespace element_writer_internal {

Status Write(RunContext& context, int index, Status (*write)(const void*, ElementWriter&),
             const void* closure);

}  // namespace element_writer_internal

// Calls `write(ElementWriter&)`, which returns a Status or nothing, to fill an output that Prepare
// gave a shape. It is not called for an empty output. The node's string inputs are checked first.
template <typename Function>
Status WriteOutput(RunContext& context, int index, const Function& write) {
  const auto call = [](const void* closure, ElementWriter& writer) -> Status {
    const Function& function = *static_cast<const Function*>(closure);
    if constexpr (std::is_void_v<decltype(function(writer))>) {
      function(writer);
      return OkStatus();
    } else {
      return function(writer);
    }
  };
  return element_writer_internal::Write(context, index, call, &write);
}

// Fills an output that Prepare gave a shape with one copy from `from`.
Status CopyToOutput(RunContext& context, int index, const Tensor& from, const StridedCopy& copy);

}  // namespace lissom::ops
