#include "cli/owned_tensor.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>
#include <type_traits>

#include "cli/console.h"
#include "cli/json_string.h"
#include "lissom/base/string_tensor.h"

namespace lissom::cli {
namespace {

template <typename... Ts>
bool VisitOneOf(DataType type, const auto& function) {
  return ((type == kDataTypeOf<Ts> ? function(Ts()), true : false) || ...);
}

// Calls `function` with a value of the type. False unless it is a real number or bool.
bool VisitNumberType(DataType type, const auto& function) {
  return VisitOneOf<float, Half, double, bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                    uint32_t, uint64_t>(type, function);
}

template <typename T>
T ElementAt(const Tensor& tensor, int32_t index) {
  T value;  // A constant may be misaligned.
  std::memcpy(&value, tensor.as<char>() + index * sizeof(T), sizeof(T));
  return value;
}

// False if `value` does not fit.
template <typename From, typename To>
bool Narrow(From value, To& result) {
  if constexpr (std::same_as<To, Half>) {
    float wide = 0;
    const bool fits = Narrow(value, wide);
    result = ToHalf(wide);
    return fits && std::isinf(ToFloat(result)) == std::isinf(wide);
  } else if constexpr (std::floating_point<To>) {
    const auto wide = static_cast<double>(value);
    if (std::isfinite(wide) && std::abs(wide) > std::numeric_limits<To>::max()) return false;
    result = static_cast<To>(value);
    return true;
  } else if constexpr (std::integral<From>) {
    result = static_cast<To>(value);
    return static_cast<From>(result) == value && (std::is_signed_v<To> || value >= 0);
  } else {
    return false;
  }
}

template <typename T>
std::string FormatNumber(T value) {
  if constexpr (std::same_as<T, Half>) {
    return FormatNumber(ToFloat(value));
  } else if constexpr (std::same_as<T, bool>) {
    return value ? "true" : "false";
  } else {
    std::array<char, 32> text;
    return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
  }
}

}  // namespace

Result<OwnedTensor> OwnedTensor::Zeros(DataType type, const Shape& shape) {
  LISSOM_ASSIGN(const size_t bytes, TensorBytes(type, shape));
  if (type != DataType::kString) return OwnedTensor{type, shape, std::vector<char>(bytes)};
  LISSOM_TRY(StringTensorBytes(shape.elements(), 0).status());
  return FromStrings(shape, std::vector<std::string>(shape.elements()));
}

Result<OwnedTensor> OwnedTensor::FromStrings(const Shape& shape,
                                             const std::vector<std::string>& strings) {
  uint64_t characters = 0;
  for (const std::string& text : strings) characters += text.size();
  LISSOM_ASSIGN(const size_t bytes, StringTensorBytes(shape.elements(), characters));
  OwnedTensor tensor = {DataType::kString, shape, std::vector<char>(bytes)};
  StringWriter writer(tensor.data.data(), shape.elements());
  for (const std::string& text : strings) writer.Add(text);
  return tensor;
}

Result<OwnedTensor> ConvertDefaultType(const Tensor& from, DataType type) {
  const bool to_float = TypeSet::Of<float, Half, double>().Contains(type);
  const bool convertible = from.type == DataType::kFloat64 ? to_float
                                                           : from.type == DataType::kInt64 &&
                                                                 VisitNumberType(type, [](auto) {});
  LISSOM_ENSURE(convertible, "the file holds {}, but the model takes {}", from.type, type);

  LISSOM_ASSIGN(OwnedTensor result, OwnedTensor::Zeros(type, from.shape));
  int32_t done = 0;
  VisitOneOf<double, int64_t>(from.type, [&]<typename From>(From) {
    VisitNumberType(type, [&]<typename To>(To) {
      auto* values = reinterpret_cast<To*>(result.data.data());
      while (done < from.elements() && Narrow(ElementAt<From>(from, done), values[done])) ++done;
    });
  });
  LISSOM_ENSURE(done == from.elements(), "element {} does not fit in {}, which the model takes",
                done, type);
  return result;
}

std::string FormatValues(const Tensor& tensor, int limit) {
  std::string list;
  for (int32_t index = 0; index < std::min(tensor.elements(), limit); ++index) {
    const auto add = [&]<typename T>(T) {
      // Any non-zero byte is true.
      using Stored = std::conditional_t<std::same_as<T, bool>, uint8_t, T>;
      AddToList(list, FormatNumber(static_cast<T>(ElementAt<Stored>(tensor, index))));
    };
    if (tensor.type == DataType::kString) {
      AddToList(list, JsonString(StringAt(tensor, index)));
    } else if (!VisitNumberType(tensor.type, add)) {
      return "...";
    }
  }
  if (tensor.elements() > limit) AddToList(list, "...");
  return list;
}

}  // namespace lissom::cli
