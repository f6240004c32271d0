// XNNPACK and NNAPI delegates. Neither claims a node, which leaves all of them to the CPU backend.

#include <cstring>
#include <new>

#include "capi/delegate.h"
#include "tensorflow/lite/delegates/nnapi/nnapi_delegate_c_api.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

struct TfLiteXNNPackDelegateWeightsCache {};

namespace {

struct CpuDelegate {
  TfLiteDelegate delegate;
  TfLiteXNNPackDelegateOptions options;
};

TfLiteStatus ClaimNothing(TfLiteContext*, TfLiteDelegate*) { return kTfLiteOk; }

TfLiteDelegate* Create(int32_t threads = 0) {
  auto* cpu = new (std::nothrow) CpuDelegate{.options = {threads}};
  if (cpu == nullptr) return nullptr;
  cpu->delegate = {
      .data_ = cpu, .Prepare = ClaimNothing, .flags = kTfLiteDelegateFlagsAllowDynamicTensors};
  return &cpu->delegate;
}

CpuDelegate* AsCpuDelegate(const TfLiteDelegate* delegate) {
  if (delegate == nullptr || delegate->Prepare != ClaimNothing) return nullptr;
  return static_cast<CpuDelegate*>(delegate->data_);
}

}  // namespace

std::optional<int> lissom::capi::CpuDelegateThreads(const TfLiteDelegate& delegate) {
  const CpuDelegate* cpu = AsCpuDelegate(&delegate);
  return cpu != nullptr ? std::optional(cpu->options.num_threads) : std::nullopt;
}

// Reads only the first field, which is the one that every release of the struct agrees on.
TfLiteDelegate* TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions* options) {
  int32_t threads = 0;
  if (options != nullptr) std::memcpy(&threads, options, sizeof(threads));
  return Create(threads);
}

TfLiteDelegate* TfLiteXNNPackDelegateCreateWithThreadpool(
    const TfLiteXNNPackDelegateOptions* options, TfLiteContext*) {
  return TfLiteXNNPackDelegateCreate(options);
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate) { delete AsCpuDelegate(delegate); }

const TfLiteXNNPackDelegateOptions* TfLiteXNNPackDelegateGetOptions(TfLiteDelegate* delegate) {
  const CpuDelegate* cpu = AsCpuDelegate(delegate);
  return cpu != nullptr ? &cpu->options : nullptr;
}

int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate*) { return 0; }
void* TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate*) { return nullptr; }

TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreate() {
  return new (std::nothrow) TfLiteXNNPackDelegateWeightsCache;
}
TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t) {
  return TfLiteXNNPackDelegateWeightsCacheCreate();
}
bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}
bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}
void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache* cache) {
  delete cache;
}
bool TfLiteXNNPackDelegateCanUseInMemoryWeightCacheProvider() { return false; }
const char* TfLiteXNNPackDelegateInMemoryFilePath() { return ":memory"; }

TfLiteNnapiDelegateOptions TfLiteNnapiDelegateOptionsDefault() {
  return {.execution_preference = TfLiteNnapiDelegateOptions::kUndefined,
          .disallow_nnapi_cpu = 1,
          .max_number_delegated_partitions = 3};
}
TfLiteDelegate* TfLiteNnapiDelegateCreate(const TfLiteNnapiDelegateOptions*) { return Create(); }
void TfLiteNnapiDelegateDelete(TfLiteDelegate* delegate) { delete AsCpuDelegate(delegate); }
