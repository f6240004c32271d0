#include "codegen/text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

namespace lissom::codegen {
namespace {

constexpr size_t kListWidth = 88;
constexpr int kListIndent = 4;

std::string Shortest(auto value) {
  char digits[32];
  std::string text(digits, std::to_chars(std::begin(digits), std::end(digits), value).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::string Join(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator) += item;
  return text;
}

std::string UpperCase(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::string Fill(std::string_view pattern, std::string_view name) {
  std::string text;
  for (const char& c : pattern) text += c == '@' ? name : std::string_view(&c, 1);
  return text;
}

std::string Quote(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    // A question mark could start a trigraph.
    if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?') {
      literal += static_cast<char>(c);
    } else {
      literal += Cat("\\", c >> 6, c >> 3 & 7, c & 7);
    }
  }
  return literal + '"';
}

std::string QuoteBriefly(std::string_view text) {
  constexpr size_t kMaxLength = 48;
  return Quote(text.substr(0, kMaxLength)) + (text.size() > kMaxLength ? "..." : "");
}

std::string Literal(int64_t value) {
  return value == std::numeric_limits<int64_t>::min() ? "INT64_MIN" : Cat(value);
}

std::string Literal(float value) {
  if (std::isfinite(value)) return Shortest(value) + "F";
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "-INFINITY";
  return Cat("std::bit_cast<float>(uint32_t{", std::bit_cast<uint32_t>(value), "U})");
}

std::string Literal(double value) {
  if (std::isfinite(value)) return Shortest(value);
  return Cat("std::bit_cast<double>(uint64_t{", std::bit_cast<uint64_t>(value), "U})");
}

std::string Sizes(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const int32_t size : shape) sizes.push_back(Cat(size));
  return Join(sizes);
}

std::string Summary(const Tensor& tensor) {
  return Cat(DataTypeName(tensor.type), " [", Sizes(tensor.shape), "]");
}

std::string_view CType(DataType type) {
  constexpr std::pair<DataType, std::string_view> kTypes[] = {
      {DataType::kFloat32, "float"}, {DataType::kFloat64, "double"},
      {DataType::kInt8, "int8_t"},   {DataType::kUInt8, "uint8_t"},
      {DataType::kInt16, "int16_t"}, {DataType::kUInt16, "uint16_t"},
      {DataType::kInt32, "int32_t"}, {DataType::kUInt32, "uint32_t"},
      {DataType::kInt64, "int64_t"}, {DataType::kUInt64, "uint64_t"},
      {DataType::kBool, "uint8_t"}};
  for (const auto& [each, name] : kTypes) {
    if (each == type) return name;
  }
  return {};
}

std::string Indent(std::string_view text, int count) {
  std::string indented;
  indented.reserve(text.size());
  for (const char c : text) {
    indented += c;
    if (c == '\n') indented.append(count, ' ');
  }
  return indented;
}

void List::Add(std::string_view item) {
  const bool is_block = item.find('\n') != std::string_view::npos;
  if (!lines_.empty()) {
    const bool fits = !is_block && column_ + item.size() < kListWidth;
    lines_ += fits ? ", " : ",\n";
    if (!fits) column_ = 0;
  }
  lines_ += item;
  column_ += is_block ? kListWidth : item.size() + 2;
}

std::string List::Finish() const {
  if (lines_.find('\n') == std::string::npos) return Cat("{", lines_, "}");
  return Cat("{", Indent("\n" + lines_, kListIndent), "}");
}

Initializer::Initializer(std::string type, std::string name, Arrays arrays)
    : type_(std::move(type)), name_(std::move(name)), defined_arrays_(std::move(arrays)) {}

void Initializer::Add(std::string_view name, const std::string& value) {
  if (levels_.empty()) {
    value_ = value;
    return;
  }
  if (levels_.back().defined_array != nullptr) return;
  levels_.back().items.Add(name.empty() ? value : Cat(".", name, " = ", value));
  levels_.back().is_empty = false;
}

void Initializer::Integer(std::string_view name, int64_t value) { Add(name, Literal(value)); }

void Initializer::Enumerator(std::string_view name, int64_t value) {
  Add(name, Cat("Enum{", value, "}"));
}

void Initializer::Real(std::string_view name, double value) {
  const bool is_float =
      !std::isfinite(value) ||
      (std::abs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value);
  Add(name, is_float ? Literal(static_cast<float>(value)) : Literal(value));
}

void Initializer::Begin(std::string_view name, Group group) {
  std::string path = type_;
  if (!levels_.empty()) {
    const std::string_view step = levels_.size() == 1 ? "::" : ".";
    path = name.empty() ? Cat(levels_.back().path, "[0]") : Cat(levels_.back().path, step, name);
  }
  levels_.push_back({std::string(name), path, group});
  const auto array = defined_arrays_.find(name);
  if (array != defined_arrays_.end()) levels_.back().defined_array = &array->second;
}

void Initializer::End() {
  const Level level = std::move(levels_.back());
  levels_.pop_back();
  if (level.defined_array != nullptr) return Add(level.name, *level.defined_array);
  if (level.group != Group::kSpan || level.is_empty) return Add(level.name, level.items.Finish());
  const std::string array = Cat(name_, "Array", array_count_++);
  arrays_ += Cat("constexpr decltype(", level.path, ")::value_type ", array,
                 "[] = ", level.items.Finish(), ";\n");
  Add(level.name, Cat("Span(", array, ")"));
}

std::string Initializer::Definition() const {
  return Cat(arrays_, "constexpr ", type_, " ", name_, " = ", value_, ";\n");
}

}  // namespace lissom::codegen
