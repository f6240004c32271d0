#include "lissom/base/string_tensor.h"

#include <cstring>

namespace lissom {
namespace {

constexpr size_t kWordBytes = sizeof(uint32_t);

uint64_t HeaderBytes(int64_t count) { return (static_cast<uint64_t>(count) + 2) * kWordBytes; }

uint32_t Word(const Tensor& tensor, size_t index) {
  uint32_t value = 0;
  std::memcpy(&value, tensor.as<char>() + index * kWordBytes, kWordBytes);
  return value;
}

}  // namespace

Status CheckStrings(const Tensor& tensor) {
  const auto count = static_cast<uint32_t>(tensor.elements());
  if (count == 0) return OkStatus();
  LISSOM_ENSURE(tensor.bytes >= HeaderBytes(count) && Word(tensor, 0) == count,
                "the tensor's data does not hold {} strings", count);
  uint64_t previous = HeaderBytes(count);
  for (size_t index = 0; index <= count; ++index) {
    const uint32_t offset = Word(tensor, index + 1);
    LISSOM_ENSURE(offset >= previous && offset <= tensor.bytes, "string {} is out of range", index);
    previous = offset;
  }
  return OkStatus();
}

std::string_view StringAt(const Tensor& tensor, int32_t index) {
  const uint32_t begin = Word(tensor, static_cast<size_t>(index) + 1);
  return {tensor.as<char>() + begin, Word(tensor, static_cast<size_t>(index) + 2) - begin};
}

Result<size_t> StringTensorBytes(int64_t count, uint64_t characters) {
  LISSOM_ENSURE(count >= 0 && count <= kMaxElements && characters <= kMaxTensorBytes &&
                    HeaderBytes(count) + characters <= kMaxTensorBytes,
                "{} strings of {} characters overflow the limit of {} bytes", count, characters,
                kMaxTensorBytes);
  return static_cast<size_t>(HeaderBytes(count) + characters);
}

StringWriter::StringWriter(void* data, int32_t count)
    : data_(static_cast<char*>(data)), end_(static_cast<size_t>(HeaderBytes(count))) {
  SetWord(0, static_cast<size_t>(count));
  SetWord(1, end_);
}

void StringWriter::Add(std::string_view text) {
  ++added_;
  Extend(text);
}

void StringWriter::Extend(std::string_view text) {
  CopyBytes(data_ + end_, text.data(), text.size());
  end_ += text.size();
  SetWord(added_ + 1, end_);
}

void StringWriter::SetWord(size_t index, size_t value) {
  const auto word = static_cast<uint32_t>(value);
  std::memcpy(data_ + index * kWordBytes, &word, kWordBytes);
}

}  // namespace lissom
