// XNNPACK, GPU and NNAPI delegates. None claims a node, which leaves all of them to the CPU
// backend.

#include <cstring>
#include <new>

#include "capi/delegate.h"
#include "capi/errors.h"
#include "tensorflow/lite/delegates/gpu/delegate.h"
#include "tensorflow/lite/delegates/gpu/gl_delegate.h"
#include "tensorflow/lite/delegates/nnapi/nnapi_delegate_c_api.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

using namespace lissom;
using namespace lissom::capi;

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

TfLiteGpuDelegateOptionsV2 TfLiteGpuDelegateOptionsV2Default() {
  return {.is_precision_loss_allowed = -1,
          .inference_priority1 = TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION,
          .experimental_flags = TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT,
          .max_delegated_partitions = 1};
}
TfLiteDelegate* TfLiteGpuDelegateV2Create(const TfLiteGpuDelegateOptionsV2*) { return Create(); }
TfLiteDelegate* TfLiteGpuDelegateV2CreateAsync(const TfLiteGpuDelegateOptionsV2*) {
  return Create();
}
void TfLiteGpuDelegateV2Delete(TfLiteDelegate* delegate) { delete AsCpuDelegate(delegate); }

TfLiteGlCompileOptions TfLiteGlCompileOptionsDefault() { return {}; }
TfLiteGpuDelegateOptions TfLiteGpuDelegateOptionsDefault() { return {}; }
TfLiteDelegate* TfLiteGpuDelegateCreate(const TfLiteGpuDelegateOptions*) { return Create(); }
void TfLiteGpuDelegateDelete(TfLiteDelegate* delegate) { delete AsCpuDelegate(delegate); }
TfLiteStatus TfLiteGpuDelegateBindBufferToTensor(TfLiteDelegate*, unsigned int, int) {
  return Reporter().Report(Unsupported("the model runs on the CPU, which cannot use a GL buffer"));
}

TfLiteNnapiDelegateOptions TfLiteNnapiDelegateOptionsDefault() {
  return {.execution_preference = TfLiteNnapiDelegateOptions::kUndefined,
          .disallow_nnapi_cpu = 1,
          .max_number_delegated_partitions = 3};
}
TfLiteDelegate* TfLiteNnapiDelegateCreate(const TfLiteNnapiDelegateOptions*) { return Create(); }
void TfLiteNnapiDelegateDelete(TfLiteDelegate* delegate) { delete AsCpuDelegate(delegate); }
