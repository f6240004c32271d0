// TfLiteInterpreterOptions.

#include "capi/conversions.h"
#include "capi/options.h"
#include "tensorflow/lite/core/c/c_api_experimental.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

bool Matches(const TfLiteOperator& op, int max_version, const OpId& id) {
  return op.code == static_cast<int32_t>(id.code) && id.version >= op.version &&
         id.version <= max_version && (id.code != BuiltinOp::kCustom || id.custom_name == op.name);
}

// For the setters that allocate, and have no way to return an error.
template <typename Function>
void Change(TfLiteInterpreterOptions* options, Function change) {
  if (options == nullptr) return;
  options->reporter.Run([&] {
    change();
    return OkStatus();
  });
}

void AddOp(TfLiteInterpreterOptions* options, int32_t code, const char* name,
           const TfLiteRegistration* registration, int32_t min_version, int32_t max_version) {
  if (name == nullptr || registration == nullptr) return;
  Change(options, [&] {
    TfLiteOperator op = TfLiteOperator::From(*registration);
    op.code = code;
    op.name = name;
    op.version = min_version;
    options->ops.push_back({std::move(op), max_version});
  });
}

// A pair of the caller's functions that return some kind of registration.
template <typename Registration, typename Code>
struct Finder {
  const Registration* (*find_builtin)(void*, Code, int);
  const Registration* (*find_custom)(void*, const char*, int);
  void* user_data;

  std::optional<TfLiteOperator> operator()(const OpId& id) const {
    const Registration* found = nullptr;
    if (id.code == BuiltinOp::kCustom) {
      if (find_custom != nullptr)
        found = find_custom(user_data, CString(id.custom_name), id.version);
    } else if (find_builtin != nullptr) {
      found = find_builtin(user_data, static_cast<Code>(id.code), id.version);
    }
    if (found == nullptr) return std::nullopt;
    TfLiteOperator op = TfLiteOperator::From(*found);
    return op.empty() ? std::nullopt : std::optional(std::move(op));
  }
};

}  // namespace

std::optional<TfLiteOperator> TfLiteInterpreterOptions::FindOp(const OpId& id) const {
  if (resolver) {
    if (auto op = resolver(id)) return op;
  }
  for (auto op = operators.rbegin(); op != operators.rend(); ++op) {
    if (Matches(**op, (*op)->version, id)) return **op;
  }
  for (auto added = ops.rbegin(); added != ops.rend(); ++added) {
    if (Matches(added->op, added->max_version, id)) return added->op;
  }
  return std::nullopt;
}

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

TfLiteStatus LissomInterpreterOptionsSetPrecision(TfLiteInterpreterOptions* options,
                                                  int precision) {
  if (options == nullptr) return NullArgument();
  if (precision != kLissomPrecisionFull && precision != kLissomPrecisionFast) {
    return options->reporter.Report(InvalidArgument("{} is not a precision", precision));
  }
  options->precision = precision == kLissomPrecisionFast ? Precision::kFast : Precision::kFull;
  return kTfLiteOk;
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

void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions* options,
                                         TfLiteDelegate* delegate) {
  if (delegate != nullptr) Change(options, [&] { options->delegates.push_back(delegate); });
}

void TfLiteInterpreterOptionsAddOpaqueDelegate(TfLiteInterpreterOptions* options,
                                               TfLiteDelegate* delegate) {
  TfLiteInterpreterOptionsAddDelegate(options, delegate);
}

void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions* options,
                                                       bool enable) {
  if (options != nullptr) options->falls_back = enable;
}

void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions*, bool) {}

void TfLiteInterpreterOptionsSetTelemetryProfiler(TfLiteInterpreterOptions*,
                                                  TfLiteTelemetryProfilerStruct*) {}

void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions* options, TfLiteOperator* op) {
  if (op != nullptr) Change(options, [&] { options->operators.push_back(op); });
}

void TfLiteInterpreterOptionsAddRegistrationExternal(TfLiteInterpreterOptions* options,
                                                     TfLiteOperator* op) {
  TfLiteInterpreterOptionsAddOperator(options, op);
}

void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options,
                                          TfLiteBuiltinOperator op,
                                          const TfLiteRegistration* registration,
                                          int32_t min_version, int32_t max_version) {
  AddOp(options, op, "", registration, min_version, max_version);
}

void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options, const char* name,
                                         const TfLiteRegistration* registration,
                                         int32_t min_version, int32_t max_version) {
  AddOp(options, kTfLiteBuiltinCustom, name, registration, min_version, max_version);
}

#define LISSOM_RESOLVER_SETTER(suffix, Registration, Code)                                      \
  void TfLiteInterpreterOptionsSetOpResolver##suffix(                                           \
      TfLiteInterpreterOptions* options, const Registration* (*find_builtin)(void*, Code, int), \
      const Registration* (*find_custom)(void*, const char*, int), void* user_data) {           \
    const Finder<Registration, Code> finder{find_builtin, find_custom, user_data};              \
    Change(options, [&] { options->resolver = finder; });                                       \
  }
LISSOM_RESOLVER_SETTER(, TfLiteRegistration, TfLiteBuiltinOperator)
LISSOM_RESOLVER_SETTER(V1, TfLiteRegistration_V1, TfLiteBuiltinOperator)
LISSOM_RESOLVER_SETTER(V2, TfLiteRegistration_V2, TfLiteBuiltinOperator)
LISSOM_RESOLVER_SETTER(V3, TfLiteRegistration_V3, TfLiteBuiltinOperator)
LISSOM_RESOLVER_SETTER(External, TfLiteOperator, int)

void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions* options,
    const TfLiteOperator* (*find_builtin_operator)(void*, int, int),
    const TfLiteOperator* (*find_custom_operator)(void*, const char*, int),
    const TfLiteRegistration* (*find_builtin)(void*, TfLiteBuiltinOperator, int),
    const TfLiteRegistration* (*find_custom)(void*, const char*, int), void* user_data) {
  const Finder<TfLiteOperator, int> first{find_builtin_operator, find_custom_operator, user_data};
  const Finder<TfLiteRegistration, TfLiteBuiltinOperator> second{find_builtin, find_custom,
                                                                 user_data};
  Change(options, [&] {
    options->resolver = [=](const OpId& id) {
      std::optional<TfLiteOperator> op = first(id);
      return op ? op : second(id);
    };
  });
}
