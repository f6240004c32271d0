#include "capi/gpu_delegate.h"

#include "capi/conversions.h"
#include "capi/errors.h"
#include "lissom/backends/gles/context.h"
#include "tensorflow/lite/delegates/gpu/delegate.h"
#include "tensorflow/lite/delegates/gpu/gl_delegate.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

struct Handle {
  TfLiteDelegate delegate;
  std::shared_ptr<GpuDelegate> state;
};

// Never called, but its address marks a GPU delegate.
TfLiteStatus RefuseOtherRuntimes(TfLiteContext*, TfLiteDelegate*) { return kTfLiteDelegateError; }

Handle* HandleOf(const TfLiteDelegate* delegate) {
  const bool is_gpu = delegate != nullptr && delegate->Prepare == RefuseOtherRuntimes;
  return is_gpu ? static_cast<Handle*>(delegate->data_) : nullptr;
}

bool AllowsPrecisionLoss(const TfLiteGpuDelegateOptionsV2& options) {
  if (options.is_precision_loss_allowed != -1) return options.is_precision_loss_allowed != 0;
  return options.inference_priority1 == TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY ||
         options.inference_priority1 == TFLITE_GPU_INFERENCE_PRIORITY_MIN_MEMORY_USAGE;
}

TfLiteDelegate* Create(const TfLiteGpuDelegateOptionsV2& options) {
  const auto has = [&](int64_t flag) { return (options.experimental_flags & flag) != 0; };
  GpuOptions gpu = {.use = GpuUse::kPreferred};
  if (has(TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_SERIALIZATION) && options.serialization_dir) {
    gpu.cache_directory = options.serialization_dir;
  }
  auto state = std::make_shared<GpuDelegate>(
      gpu, AllowsPrecisionLoss(options) ? Precision::kFast : Precision::kFull);
  if (has(TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY)) {
    static_cast<void>(state->session().FallBack(
        Unsupported("the options allow only OpenCL, and Lissom uses OpenGL ES")));
  }
  auto* handle = new Handle{.state = std::move(state)};
  handle->delegate = {.data_ = handle,
                      .Prepare = RefuseOtherRuntimes,
                      .flags = kTfLiteDelegateFlagsAllowDynamicTensors};
  return &handle->delegate;
}

TfLiteStatus Bind(TfLiteDelegate* delegate, GpuDelegate::Port port, int index, uint32_t buffer) {
  return Reporter().Run([&] {
    const Handle* handle = HandleOf(delegate);
    LISSOM_ENSURE(handle != nullptr, "the delegate is not a GPU delegate");
    return handle->state->Bind(port, index, buffer).WithContext("cannot bind GL buffer {}", buffer);
  });
}

}  // namespace

std::shared_ptr<GpuDelegate> GpuDelegate::From(const TfLiteDelegate* delegate) {
  const Handle* handle = HandleOf(delegate);
  return handle != nullptr ? handle->state : nullptr;
}

Status GpuDelegate::Bind(Port port, int index, uint32_t buffer) {
  LISSOM_ENSURE(index >= 0, "the index is negative");
  LISSOM_TRY(session_.Open());
  if (!kHasGpu || !session_.status().ok()) return session_.status();
  ++version_;  // The context may be a new one even if the rest fails.
  LISSOM_TRY(session_.FollowThread());
  LISSOM_ASSIGN(const gles::Scope scope, gles::Scope::Enter(*session_.options().context));
  LISSOM_TRY(scope.BufferBytes(buffer).status());
  std::erase_if(bindings_,
                [&](const Binding& old) { return old.port == port && old.index == index; });
  bindings_.push_back({port, index, buffer});
  return OkStatus();
}

Status GpuDelegate::ApplyBindings(Subgraph& graph) const {
  for (const auto& [port, index, buffer] : bindings_) {
    int tensor = index;
    if (port != Port::kTensor) {
      const Indices ports = port == Port::kInput ? graph.inputs() : graph.outputs();
      LISSOM_ENSURE(InRange(index, ports.size()), "a GL buffer is bound to {} {}, but there are {}",
                    port == Port::kInput ? "input" : "output", index, ports.size());
      tensor = ports[index];
    }
    LISSOM_TRY(graph.BindDeviceBuffer(tensor, {DeviceKind::kGlBuffer, buffer})
                   .WithContext("cannot bind GL buffer {}", buffer));
  }
  return OkStatus();
}

TfLiteGpuDelegateOptionsV2 TfLiteGpuDelegateOptionsV2Default() {
  return {.is_precision_loss_allowed = -1,
          .inference_priority1 = TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION,
          .experimental_flags = TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT,
          .max_delegated_partitions = 1};
}
TfLiteDelegate* TfLiteGpuDelegateV2Create(const TfLiteGpuDelegateOptionsV2* options) {
  return OrNull([&] { return Create(options ? *options : TfLiteGpuDelegateOptionsV2Default()); });
}
TfLiteDelegate* TfLiteGpuDelegateV2CreateAsync(const TfLiteGpuDelegateOptionsV2* options) {
  return TfLiteGpuDelegateV2Create(options);
}
void TfLiteGpuDelegateV2Delete(TfLiteDelegate* delegate) { delete HandleOf(delegate); }
TfLiteStatus TfLiteGpuDelegateV2BindInputBuffer(TfLiteDelegate* delegate, int index,
                                                unsigned int buffer) {
  return Bind(delegate, GpuDelegate::Port::kInput, index, buffer);
}
TfLiteStatus TfLiteGpuDelegateV2BindOutputBuffer(TfLiteDelegate* delegate, int index,
                                                 unsigned int buffer) {
  return Bind(delegate, GpuDelegate::Port::kOutput, index, buffer);
}

TfLiteGlCompileOptions TfLiteGlCompileOptionsDefault() { return {}; }
TfLiteGpuDelegateOptions TfLiteGpuDelegateOptionsDefault() { return {}; }
TfLiteDelegate* TfLiteGpuDelegateCreate(const TfLiteGpuDelegateOptions* options) {
  const bool allows_loss = options != nullptr && options->compile_options.precision_loss_allowed;
  return OrNull([&] { return Create({.is_precision_loss_allowed = allows_loss}); });
}
void TfLiteGpuDelegateDelete(TfLiteDelegate* delegate) { TfLiteGpuDelegateV2Delete(delegate); }
TfLiteStatus TfLiteGpuDelegateBindBufferToTensor(TfLiteDelegate* delegate, unsigned int buffer,
                                                 int tensor_index) {
  return Bind(delegate, GpuDelegate::Port::kTensor, tensor_index, buffer);
}
