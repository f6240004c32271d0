// Turns errors and exceptions into what a C caller sees.
#pragma once

#include <cstdarg>
#include <type_traits>

#include "lissom/base/status.h"
#include "tensorflow/lite/core/c/c_api.h"

namespace lissom::capi {

// Call inside a catch block.
Status CurrentException();

// The Status that `function` returns, or one for the exception that it throws.
template <typename Function>
Status Catching(Function&& function) {
  try {
    return function();
  } catch (...) {
    return CurrentException();
  }
}

struct Reporter {
  LissomErrorReporter callback = nullptr;
  void* user_data = nullptr;

  // Passes an error to the callback and to LissomLastError.
  TfLiteStatus Report(const Status& status) const {
    return status.ok() ? kTfLiteOk : ReportError(status);
  }
  // Runs a function that returns a Status, and reports its failure.
  template <typename Function>
  TfLiteStatus Run(Function&& function) const {
    return Report(Catching(function));
  }

 private:
  TfLiteStatus ReportError(const Status& status) const;
};

// Records the error for LissomLastError.
TfLiteStatus NullArgument();

// The pointer that `function` returns, or null if it throws.
template <typename Function>
std::invoke_result_t<Function> OrNull(Function&& function) {
  std::invoke_result_t<Function> result = nullptr;
  Reporter().Run([&] {
    result = function();
    return OkStatus();
  });
  return result;
}

}  // namespace lissom::capi
