#include "ops/common/element_writer.h"

#include <algorithm>
#include <cstring>

#include "lissom/base/string_tensor.h"

namespace lissom::ops {
namespace {

// Packed elements fill each byte from its low bits up.
void CopyPacked(const Tensor& from, int32_t from_offset, Tensor& to, int32_t to_offset,
                int32_t count) {
  const int bits = BitsPerElement(to.type);
  const int per_byte = 8 / bits;
  const uint8_t* source = from.as<uint8_t>();
  auto* target = to.as<uint8_t>();
  int32_t done = 0;
  if (from_offset % per_byte == 0 && to_offset % per_byte == 0) {
    CopyBytes(target + to_offset / per_byte, source + from_offset / per_byte,
              static_cast<size_t>(count / per_byte));
    done = count - count % per_byte;
  }
  const unsigned mask = (1U << bits) - 1;
  for (; done < count; ++done) {
    const int32_t in = from_offset + done;
    const int32_t out = to_offset + done;
    const unsigned value = (source[in / per_byte] >> (in % per_byte * bits)) & mask;
    const auto shift = out % per_byte * bits;
    uint8_t& byte = target[out / per_byte];
    byte = static_cast<uint8_t>((byte & ~(mask << shift)) | value << shift);
  }
}

Status StoreStrings(RunContext& context, int index, std::span<const std::string_view> strings) {
  uint64_t characters = 0;
  for (const std::string_view text : strings) characters += text.size();
  Tensor& output = context.output(index);
  LISSOM_ASSIGN(const size_t bytes, StringTensorBytes(output.elements(), characters));
  LISSOM_TRY(context.services().AllocateOutput(index, output.shape, bytes));
  StringWriter writer(output.data, output.elements());
  for (const std::string_view text : strings) writer.Add(text);
  return OkStatus();
}

}  // namespace

void ElementWriter::Copy(const Tensor& from, const StridedCopy& copy) {
  if (element_bytes_ != 0) {
    copy.Run(from.data, output_.data, element_bytes_);
  } else if (!copy.empty()) {
    CopyEach(from, copy.axes(), static_cast<int32_t>(copy.from_offset),
             static_cast<int32_t>(copy.to_offset));
  }
}

void ElementWriter::CopyRun(const Tensor& from, int32_t from_offset, int32_t to_offset,
                            int32_t count) {
  if (element_bytes_ != 0) {
    CopyBytes(output_.as<char>() + to_offset * element_bytes_,
              from.as<char>() + from_offset * element_bytes_, count * element_bytes_);
  } else if (output_.type == DataType::kString) {
    for (int32_t i = 0; i < count; ++i) strings_[to_offset + i] = StringAt(from, from_offset + i);
  } else {
    CopyPacked(from, from_offset, output_, to_offset, count);
  }
}

void ElementWriter::CopyEach(const Tensor& from, std::span<const StridedCopy::Axis> axes,
                             int32_t from_offset, int32_t to_offset) {
  if (axes.empty()) return CopyRun(from, from_offset, to_offset, 1);
  const auto& [count, from_step, to_step] = axes.front();
  if (axes.size() == 1 && from_step == 1 && to_step == 1) {
    return CopyRun(from, from_offset, to_offset, count);
  }
  for (int32_t i = 0; i < count; ++i) {
    CopyEach(from, axes.subspan(1), from_offset + i * from_step, to_offset + i * to_step);
  }
}

void ElementWriter::Fill(const Tensor& value) {
  StridedCopy copy;
  copy.AddAxis(output_.elements(), 0, 1);
  Copy(value, copy);
}

void ElementWriter::Clear() {
  if (output_.type == DataType::kString) {
    std::ranges::fill(strings_, std::string_view());
  } else {
    std::memset(output_.data, 0, output_.bytes);
  }
}

void ElementWriter::FillWithZeroPoint() {
  int32_t zero_point = output_.quantization.zero_point();
  if (zero_point == 0 || !TypeSet::Of<int8_t, uint8_t, int16_t>().Contains(output_.type)) {
    return Clear();
  }
  // Little-endian, so the first bytes are the narrower value.
  Tensor value;
  value.data = &zero_point;
  Fill(value);
}

Status element_writer_internal::Write(RunContext& context, int index,
                                      Status (*write)(const void*, ElementWriter&),
                                      const void* closure) {
  Tensor& output = context.output(index);
  if (output.type != DataType::kString) {
    if (output.bytes == 0) return OkStatus();
    // A packed tensor may end in bits that no element covers.
    output.as<char>()[output.bytes - 1] = 0;
    ElementWriter writer(output, {});
    return write(closure, writer);
  }
  for (int input = 0; input < context.input_count(); ++input) {
    if (!context.has_input(input) || context.input(input).type != DataType::kString) continue;
    LISSOM_TRY(CheckStrings(context.input(input)));
  }
  Array<std::string_view> strings(context.services().allocator());
  LISSOM_TRY(strings.Resize(static_cast<size_t>(output.elements())));
  ElementWriter writer(output, strings);
  if (!strings.empty()) LISSOM_TRY(write(closure, writer));
  return StoreStrings(context, index, strings);
}

Status CopyToOutput(RunContext& context, int index, const Tensor& from, const StridedCopy& copy) {
  return WriteOutput(context, index, [&](ElementWriter& writer) { writer.Copy(from, copy); });
}

}  // namespace lissom::ops
