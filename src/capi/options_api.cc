// TfLiteInterpreterOptions.

#include "capi/interpreter.h"

using namespace lissom;
using namespace lissom::capi;

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate() {
  return OrNull([] { return new TfLiteInterpreterOptions; });
}

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions* options) {
  if (options == nullptr) return nullptr;
  return OrNull([&] { return new TfLiteInterpreterOptions(*options); });
}

void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options) { delete options; }

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options, int32_t threads) {
  if (options != nullptr) options->threads = threads;
}

void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options,
                                              LissomErrorReporter reporter, void* user_data) {
  if (options != nullptr) options->reporter = {reporter, user_data};
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options,
                                                        bool enable) {
  if (options == nullptr) return NullArgument();
  options->can_cancel = enable;
  return kTfLiteOk;
}
