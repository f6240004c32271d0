#include "capi/errors.h"

#include <cstring>
#include <exception>
#include <new>

namespace lissom::capi {
namespace {

thread_local char last_error[Status::kCapacity + 1];

void Call(const Reporter& reporter, const char* format, ...) {
  va_list args;
  va_start(args, format);
  static_cast<void>(Catching([&] {
    reporter.callback(reporter.user_data, format, args);
    return OkStatus();
  }));
  va_end(args);
}

}  // namespace

Status CurrentException() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("out of memory");
  } catch (const std::exception& error) {
    return InvalidArgument("exception: {}", error.what());
  } catch (...) {
    return InvalidArgument("unknown exception");
  }
}

TfLiteStatus Reporter::ReportError(const Status& status) const {
  std::memcpy(last_error, status.c_str(), status.message().size() + 1);
  if (callback != nullptr) {
    // Callers that cannot expand a va_list show only the format, so the message is the format.
    char format[2 * Status::kCapacity + 1];
    char* end = format;
    for (const char letter : status.message()) {
      if (letter == '%') *end++ = '%';
      *end++ = letter;
    }
    *end = '\0';
    Call(*this, format);
  }
  return status.code() == StatusCode::kCancelled ? kTfLiteCancelled : kTfLiteError;
}

TfLiteStatus NullArgument() { return Reporter().Report(InvalidArgument("an argument is null")); }

}  // namespace lissom::capi

const char* LissomLastError() { return lissom::capi::last_error; }
