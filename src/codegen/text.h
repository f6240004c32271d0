// Writing values as C++ source.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lissom/base/tensor.h"
#include "lissom/ops/fields.h"

namespace lissom::codegen {

inline std::string_view Piece(std::string_view text) { return text; }
std::string Piece(std::integral auto number) { return std::to_string(number); }

// Joins text and integers.
std::string Cat(const auto&... pieces) {
  std::string text;
  (text.append(Piece(pieces)), ...);
  return text;
}

std::string Join(const std::vector<std::string>& items, std::string_view separator = ", ");
std::string UpperCase(std::string_view text);
// Puts `name` in place of each @.
std::string Fill(std::string_view pattern, std::string_view name);

// A string literal of C or C++ that holds exactly these bytes. It is printable ASCII, so it is
// also the safe form of any name in a // comment.
std::string Quote(std::string_view text);
// The same, cut to a length that suits a comment.
std::string QuoteBriefly(std::string_view text);

// Literals that read back as the same bits.
std::string Literal(int64_t value);
std::string Literal(float value);
std::string Literal(double value);

// "int8 [1, 96, 96, 1]".
std::string Summary(const Tensor& tensor);
// "1, 96, 96, 1".
std::string Sizes(const Shape& shape);

// The C type of one element, or nothing if C has none.
std::string_view CType(DataType type);

// Builds a braced list, which is broken into lines if it is long.
class List {
 public:
  void Add(std::string_view item);
  std::string Finish() const;

 private:
  std::string lines_;  // Not indented.
  size_t column_ = 0;
};

// Turns a struct that lists its fields into a constexpr definition.
class Initializer final : public FieldVisitor {
 public:
  // Arrays that are defined elsewhere, by the name of the span that points to them.
  using Arrays = std::map<std::string, std::string, std::less<>>;

  Initializer(std::string type, std::string name, Arrays arrays = {});

  void Integer(std::string_view name, int64_t value) override;
  void Enumerator(std::string_view name, int64_t value) override;
  void Real(std::string_view name, double value) override;
  void Begin(std::string_view name, Group group) override;
  void End() override;

  // After the walk: the braced value, and the same as a definition after the arrays it points to.
  const std::string& value() const { return value_; }
  std::string Definition() const;

 private:
  struct Level {
    std::string name;
    std::string path;  // The member, as an expression in the outermost struct.
    Group group;
    List items;
    bool is_empty = true;
    const std::string* defined_array = nullptr;
  };
  void Add(std::string_view name, const std::string& value);

  std::string type_;
  std::string name_;
  Arrays defined_arrays_;
  std::vector<Level> levels_;
  std::string arrays_;
  int array_count_ = 0;
  std::string value_;
};

// The braced value of a struct without spans.
std::string Braced(const auto& fields) {
  Initializer initializer("", "");
  WalkField({}, fields, initializer);
  return initializer.value();
}

std::string Define(std::string type, std::string name, const auto& fields,
                   Initializer::Arrays arrays = {}) {
  Initializer initializer(std::move(type), std::move(name), std::move(arrays));
  WalkField({}, fields, initializer);
  return initializer.Definition();
}

// Puts `count` spaces before every line but the first.
std::string Indent(std::string_view text, int count);

}  // namespace lissom::codegen
