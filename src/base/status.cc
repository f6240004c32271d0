#include "lissom/base/status.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>

#include "lissom/base/data_type.h"
#include "lissom/base/shape.h"

#if LISSOM_STATUS_CAPACITY != 0

namespace lissom {

MessageArg::MessageArg(DataType type) : MessageArg(DataTypeName(type)) {}

void Message::CopyText(const Message& other) { std::memcpy(text_, other.text_, size_ + 1U); }

void Message::AppendFormatted(const char* format, const MessageArg* args, size_t count) {
  for (const char* at = format; *at != '\0'; ++at) {
    if (at[0] == '{' && at[1] == '}' && count > 0) {
      AppendArg(*args++);
      --count;
      ++at;
    } else {
      AppendText({at, 1});
    }
  }
}

void Message::AppendArg(const MessageArg& arg) {
  switch (arg.kind_) {
    case MessageArg::Kind::kSigned: {
      const auto bits = static_cast<uint64_t>(arg.signed_);
      return AppendInteger(arg.signed_ < 0 ? 0 - bits : bits, arg.signed_ < 0);
    }
    case MessageArg::Kind::kUnsigned:
      return AppendInteger(arg.unsigned_, false);
    case MessageArg::Kind::kReal:
      return AppendReal(arg.real_);
    case MessageArg::Kind::kText:
      return AppendText(arg.text_);
    case MessageArg::Kind::kShape:
      AppendText("[");
      for (int axis = 0; axis < arg.shape_->rank(); ++axis) {
        if (axis > 0) AppendText(", ");
        AppendArg((*arg.shape_)[axis]);
      }
      return AppendText("]");
  }
}

void Message::AppendText(std::string_view text) {
  const size_t taken = std::min(text.size(), Status::kCapacity - size_);
  std::copy_n(text.begin(), taken, text_ + size_);
  size_ = static_cast<uint16_t>(size_ + taken);
  text_[size_] = '\0';
  if (taken < text.size() && size_ >= 3) std::fill_n(text_ + size_ - 3, 3, '.');
}

// The C library's formatters are avoided because newlib's link in malloc.
void Message::AppendInteger(uint64_t magnitude, bool negative) {
  char digits[21];
  char* first = std::end(digits);
  do {
    *--first = static_cast<char>('0' + magnitude % 10);
    magnitude /= 10;
  } while (magnitude != 0);
  if (negative) *--first = '-';
  AppendText({first, static_cast<size_t>(std::end(digits) - first)});
}

// Up to six decimals, with an exponent for very large and very small values.
void Message::AppendReal(double value) {
  if (std::isnan(value)) return AppendText("NaN");
  if (value < 0) AppendText("-");
  value = std::fabs(value);
  if (std::isinf(value)) return AppendText("infinity");
  int exponent = 0;
  if (value >= 1e9 || (value < 1e-3 && value > 0)) {
    for (; value >= 10; ++exponent) value /= 10;
    for (; value < 1; --exponent) value *= 10;
  }
  constexpr uint64_t kMillion = 1'000'000;
  uint64_t millionths = static_cast<uint64_t>(std::llround(value * kMillion));
  AppendInteger(millionths / kMillion, false);
  millionths %= kMillion;
  if (millionths != 0) AppendText(".");
  for (uint64_t place = kMillion / 10; millionths != 0; place /= 10) {
    AppendInteger(millionths / place, false);
    millionths %= place;
  }
  if (exponent != 0) {
    AppendText("e");
    AppendArg(exponent);
  }
}

}  // namespace lissom

#endif
