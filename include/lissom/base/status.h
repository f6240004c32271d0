// Error reporting that needs no heap: a code and a message stored inline.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

// Bytes kept for a message. Firmware lowers it; 0 drops the strings from the binary.
// The value is part of the ABI: use one value throughout a program.
#ifndef LISSOM_STATUS_CAPACITY
#define LISSOM_STATUS_CAPACITY 2040
#endif

// Without messages, inlining is what lets the compiler drop their text.
#if LISSOM_STATUS_CAPACITY == 0
#define LISSOM_MAKES_MESSAGE [[gnu::always_inline]] inline
#else
#define LISSOM_MAKES_MESSAGE inline
#endif

namespace lissom {

class Shape;
enum class DataType : uint8_t;

enum class StatusCode : uint8_t {
  kOk,
  kInvalidArgument,     // The caller's data or the model is wrong.
  kNotFound,            // A file, op or name does not exist.
  kUnsupported,         // Valid, but not something this build can do.
  kResourceExhausted,   // Out of memory, or past a stated limit.
  kFailedPrecondition,  // Calls were made in the wrong order.
  kCancelled,
  kIoError,
};

// One value for a `{}` in a message. Borrows strings and shapes.
class MessageArg {
 public:
  template <std::signed_integral T>
  MessageArg(T value) : kind_(Kind::kSigned), signed_(value) {}
  template <std::unsigned_integral T>
  MessageArg(T value) : kind_(Kind::kUnsigned), unsigned_(value) {}
  MessageArg(double value) : kind_(Kind::kReal), real_(value) {}
  template <std::convertible_to<std::string_view> T>
  MessageArg(const T& text) : kind_(Kind::kText), text_(text) {}
  MessageArg(const Shape& shape) : kind_(Kind::kShape), shape_(&shape) {}
  MessageArg(DataType type);

 private:
  friend class Message;
  enum class Kind : uint8_t { kSigned, kUnsigned, kReal, kText, kShape };
  Kind kind_;
  union {
    int64_t signed_;
    uint64_t unsigned_;
    double real_;
    std::string_view text_;
    const Shape* shape_;
  };
};

#if LISSOM_STATUS_CAPACITY == 0
// Empty, so that a Status is one byte and is returned in a register.
class Message {
 public:
  static constexpr std::string_view text() { return ""; }
  static constexpr const char* c_str() { return ""; }
  LISSOM_MAKES_MESSAGE static void Append(const char*, const auto&...) {}
};
#else
// Text in a fixed buffer. An overlong one ends in "...".
class Message {
 public:
  // Written out so that they touch only the bytes in use.
  Message() { text_[0] = '\0'; }
  Message(const Message& other) { *this = other; }
  Message& operator=(const Message& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    text_[0] = '\0';
    if (size_ != 0) CopyText(other);
    return *this;
  }

  std::string_view text() const { return {text_, size_}; }
  const char* c_str() const { return text_; }

  template <typename... Args>
  void Append(const char* format, const Args&... args) {
    const MessageArg list[] = {MessageArg(args)..., MessageArg(0)};
    AppendFormatted(format, list, sizeof...(Args));
  }

 private:
  void CopyText(const Message& other);
  void AppendFormatted(const char* format, const MessageArg* args, size_t count);
  void AppendArg(const MessageArg& arg);
  void AppendText(std::string_view text);
  void AppendInteger(uint64_t magnitude, bool negative);
  void AppendReal(double value);

  uint16_t size_ = 0;
  char text_[LISSOM_STATUS_CAPACITY + 1];
};
#endif

// Success, or a code and a message that names the cause.
class [[nodiscard]] Status {
 public:
  static constexpr size_t kCapacity = LISSOM_STATUS_CAPACITY;

  // Written out so that `Status()` does not clear the whole buffer.
  Status() {}  // NOLINT(modernize-use-equals-default)

  // Each `{}` in `format` takes the next argument.
  template <typename... Args>
  LISSOM_MAKES_MESSAGE Status(StatusCode code, const char* format, const Args&... args)
      : code_(code) {
    Append(format, args...);
  }

  bool ok() const { return code_ == StatusCode::kOk; }
  StatusCode code() const { return code_; }
  std::string_view message() const { return message_.text(); }
  const char* c_str() const { return message_.c_str(); }

  template <typename... Args>
  LISSOM_MAKES_MESSAGE void Append(const char* format, const Args&... args) {
    message_.Append(format, args...);
  }

  // The same error, reading "<context>: <message>". Success stays success.
  template <typename... Args>
  LISSOM_MAKES_MESSAGE Status WithContext(const char* format, const Args&... args) const {
    Status result;
    result.code_ = code_;
    if (!ok()) {
      result.Append(format, args...);
      result.Append(": {}", message());
    }
    return result;
  }

 private:
  StatusCode code_ = StatusCode::kOk;
  [[no_unique_address]] Message message_;
};

inline Status OkStatus() { return {}; }

#define LISSOM_DEFINE_ERROR(name)                                                           \
  template <typename... Args>                                                               \
  [[gnu::cold]] LISSOM_MAKES_MESSAGE Status name(const char* format, const Args&... args) { \
    return Status(StatusCode::k##name, format, args...);                                    \
  }
LISSOM_DEFINE_ERROR(InvalidArgument)
LISSOM_DEFINE_ERROR(NotFound)
LISSOM_DEFINE_ERROR(Unsupported)
LISSOM_DEFINE_ERROR(ResourceExhausted)
LISSOM_DEFINE_ERROR(FailedPrecondition)
LISSOM_DEFINE_ERROR(Cancelled)
LISSOM_DEFINE_ERROR(IoError)
#undef LISSOM_DEFINE_ERROR

}  // namespace lissom

// Returns from the enclosing function if `expression`, a Status, is an error.
#define LISSOM_TRY(...)                                                               \
  do {                                                                                \
    if (const ::lissom::Status& lissom_status = (__VA_ARGS__); !lissom_status.ok()) { \
      return lissom_status;                                                           \
    }                                                                                 \
  } while (false)

// Returns InvalidArgument(format, args...) from the enclosing function unless `condition` holds.
#define LISSOM_ENSURE(condition, ...)                                \
  do {                                                               \
    if (!(condition)) return ::lissom::InvalidArgument(__VA_ARGS__); \
  } while (false)
