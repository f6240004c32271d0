// Inside the bridge, errors are C++ exceptions. They become Java's where a native method returns.
#pragma once

#include <string>
#include <utility>

#include "lissom/base/result.h"

namespace lissom::jni {

// A Java exception is pending on this thread.
struct JavaException {};

struct Failure {
  StatusCode code;
  std::string message;
};

// Throws JavaException if there is one.
void CheckJava();

[[noreturn]] void Fail(const Status& status);

inline void Check(const Status& status) {
  if (!status.ok()) Fail(status);
}

template <typename T>
T Check(Result<T>&& result) {
  if (!result.ok()) Fail(result.status());
  return *std::move(result);
}

template <typename... Args>
void Require(bool condition, const char* format, const Args&... args) {
  if (!condition) Fail(InvalidArgument(format, args...));
}

// Call it while handling a C++ exception, to make its Java counterpart pending.
void PassToJava() noexcept;

}  // namespace lissom::jni
