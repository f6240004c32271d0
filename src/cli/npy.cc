#include "cli/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "cli/console.h"
#include "lissom/base/checked_math.h"
#include "lissom/base/string_tensor.h"

namespace lissom::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kDataAlignment = 64;

struct TypeCode {
  std::string_view code;
  DataType type;
};
constexpr TypeCode kTypeCodes[] = {
    {"f2", DataType::kFloat16},   {"f4", DataType::kFloat32},    {"f8", DataType::kFloat64},
    {"i1", DataType::kInt8},      {"i2", DataType::kInt16},      {"i4", DataType::kInt32},
    {"i8", DataType::kInt64},     {"u1", DataType::kUInt8},      {"u2", DataType::kUInt16},
    {"u4", DataType::kUInt32},    {"u8", DataType::kUInt64},     {"b1", DataType::kBool},
    {"c8", DataType::kComplex64}, {"c16", DataType::kComplex128}};

struct Header {
  DataType type = DataType::kString;
  char kind = 0;  // NumPy's letter for the type.
  size_t item_bytes = 0;
  size_t swap_bytes = 1;  // The size of the units that are big-endian.
  bool fortran_order = false;
  Shape shape;
};

Status Damaged() { return InvalidArgument("the .npy header is damaged"); }

std::string_view SkipAny(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// The header is a Python dict literal. Returns the text from the start of a key's value.
std::string_view ValueOf(std::string_view dict, std::string_view key) {
  const size_t at = dict.find(key);
  if (at == std::string_view::npos) return {};
  return SkipAny(SkipAny(dict.substr(at + key.size()), "'\""), ": ");
}

Status ParseType(std::string_view text, Header& header) {
  LISSOM_ENSURE(!text.starts_with('['), "structured arrays are not supported");
  if (text.size() < 4) return Damaged();
  const bool big_endian = text[1] == '>';
  const std::string_view code = text.substr(2, text.find(text[0], 2) - 2);
  if (code.empty()) return Damaged();
  header.kind = code[0];
  LISSOM_ENSURE(header.kind != 'O',
                "the array holds Python objects; save it as numbers, or as text with astype(str)");

  if (header.kind == 'S' || header.kind == 'U') {
    uint32_t length = 0;
    if (std::from_chars(code.data() + 1, code.data() + code.size(), length).ec != std::errc() ||
        length == 0) {
      return Damaged();
    }
    const size_t character_bytes = header.kind == 'U' ? 4 : 1;
    header.item_bytes = length * character_bytes;
    if (big_endian) header.swap_bytes = character_bytes;
    return OkStatus();
  }
  const auto* known = std::ranges::find(kTypeCodes, code, &TypeCode::code);
  if (known == std::end(kTypeCodes)) return Unsupported("the dtype {} is not supported", code);
  header.type = known->type;
  header.item_bytes = BytesPerElement(known->type);
  if (big_endian) header.swap_bytes = header.item_bytes / (header.kind == 'c' ? 2 : 1);
  return OkStatus();
}

Status ParseShape(std::string_view text, Shape& shape) {
  if (!text.starts_with('(')) return Damaged();
  // Python 2 wrote sizes as "3L".
  for (text = SkipAny(text, "( "); !text.starts_with(')'); text = SkipAny(text, "L, ")) {
    int64_t size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc()) return Damaged();
    shape.Append(size);
    text.remove_prefix(end - text.data());
  }
  return shape.Check();
}

// Leaves the data in `file`.
Result<Header> TakeHeader(std::string_view& file) {
  LISSOM_ENSURE(!file.starts_with("PK"),
                "this is an .npz archive; save each array with numpy.save");
  LISSOM_ENSURE(file.starts_with(kMagic), "not a .npy file; write one with numpy.save");
  const size_t length_at = kMagic.size() + 2;
  if (file.size() < length_at + 4) return Damaged();
  const size_t length_bytes = file[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, file.data() + length_at, length_bytes);
  file.remove_prefix(length_at + length_bytes);
  if (length > file.size()) return Damaged();
  const std::string_view dict = file.substr(0, length);
  file.remove_prefix(length);

  Header header;
  LISSOM_TRY(ParseType(ValueOf(dict, "descr"), header));
  LISSOM_TRY(ParseShape(ValueOf(dict, "shape"), header.shape));
  header.fortran_order = ValueOf(dict, "fortran_order").starts_with("True");
  return header;
}

// In Fortran order the first axis varies fastest.
std::vector<char> ToRowMajor(std::string_view data, const Header& header) {
  const Shape& shape = header.shape;
  std::vector<char> result(data.size());
  std::array<int32_t, kMaxRank> index = {};
  for (size_t to = 0; to < result.size(); to += header.item_bytes) {
    size_t from = 0;
    for (int axis = shape.rank(); axis-- > 0;) from = from * shape[axis] + index[axis];
    data.copy(&result[to], header.item_bytes, from * header.item_bytes);
    for (int axis = shape.rank(); axis-- > 0;) {
      index[axis] = (index[axis] + 1) % shape[axis];
      if (index[axis] != 0) break;
    }
  }
  return result;
}

std::string Utf32ToUtf8(std::string_view units) {
  constexpr uint32_t kLeadBits[] = {0x00, 0xC0, 0xE0, 0xF0};
  std::string text;
  for (size_t at = 0; at < units.size(); at += 4) {
    uint32_t point = 0;
    std::memcpy(&point, &units[at], 4);
    int tail = int{point >= 0x80} + int{point >= 0x800} + int{point >= 0x10000};
    text += static_cast<char>(kLeadBits[tail] | point >> 6 * tail);
    while (tail-- > 0) text += static_cast<char>(0x80 | (point >> 6 * tail & 0x3F));
  }
  return text;
}

Result<OwnedTensor> ToStrings(const std::vector<char>& data, const Header& header) {
  std::vector<std::string> strings;
  for (size_t at = 0; at < data.size(); at += header.item_bytes) {
    const std::string_view item(&data[at], header.item_bytes);
    std::string text = header.kind == 'U' ? Utf32ToUtf8(item) : std::string(item);
    text.erase(text.find_last_not_of('\0') + 1);  // Padding.
    strings.push_back(std::move(text));
  }
  return OwnedTensor::FromStrings(header.shape, strings);
}

std::string FormatHeader(std::string_view descr, const Shape& shape) {
  std::string sizes;
  for (const int32_t size : shape) AddToList(sizes, std::to_string(size));
  if (shape.rank() == 1) sizes += ',';
  std::string dict =
      "{'descr': '" + std::string(descr) + "', 'fortran_order': False, 'shape': (" + sizes + "), }";
  const size_t before = kMagic.size() + 4;
  dict.resize(RoundUp(before + dict.size() + 1, kDataAlignment) - before - 1, ' ');
  dict += '\n';
  std::string header(kMagic);
  header += {1, 0, static_cast<char>(dict.size() % 256), static_cast<char>(dict.size() / 256)};
  return header + dict;
}

Result<std::string> FormatStrings(const Tensor& tensor) {
  LISSOM_TRY(CheckStrings(tensor));
  size_t longest = 1;
  for (int32_t i = 0; i < tensor.elements(); ++i) {
    longest = std::max(longest, StringAt(tensor, i).size());
  }
  if (uint64_t{longest} * tensor.elements() > kMaxTensorBytes) {
    return ResourceExhausted("padded to one length, the strings would take more than 2 GiB");
  }
  std::string file = FormatHeader(Format("|S{}", longest), tensor.shape);
  for (int32_t i = 0; i < tensor.elements(); ++i) {
    const std::string_view text = StringAt(tensor, i);
    file.append(text).append(longest - text.size(), '\0');
  }
  return file;
}

}  // namespace

Result<OwnedTensor> ParseNpy(std::string_view file) {
  LISSOM_ASSIGN(const Header header, TakeHeader(file));
  const auto elements = static_cast<size_t>(header.shape.elements());
  LISSOM_ENSURE(file.size() / header.item_bytes >= elements,
                "the file is cut short: {} bytes of data are too few for the shape {}", file.size(),
                header.shape);
  LISSOM_ENSURE(file.size() == elements * header.item_bytes,
                "there is more data after the array; save one array in each file");

  std::vector<char> data =
      header.fortran_order ? ToRowMajor(file, header) : std::vector<char>(file.begin(), file.end());
  for (size_t at = 0; header.swap_bytes > 1 && at < data.size(); at += header.swap_bytes) {
    std::reverse(&data[at], &data[at] + header.swap_bytes);
  }
  if (header.type == DataType::kString) return ToStrings(data, header);
  if (header.type == DataType::kBool) {
    for (char& byte : data) byte = static_cast<char>(byte != 0);
  }
  return OwnedTensor{header.type, header.shape, std::move(data)};
}

Result<std::string> FormatNpy(const Tensor& tensor) {
  if (tensor.type == DataType::kString) return FormatStrings(tensor);
  const auto* known = std::ranges::find(kTypeCodes, tensor.type, &TypeCode::type);
  if (known == std::end(kTypeCodes)) return Unsupported("NumPy has no type for {}", tensor.type);
  std::string file = FormatHeader(
      Format(BytesPerElement(tensor.type) == 1 ? "|{}" : "<{}", known->code), tensor.shape);
  if (tensor.bytes != 0) file.append(tensor.as<char>(), tensor.bytes);
  return file;
}

}  // namespace lissom::cli
