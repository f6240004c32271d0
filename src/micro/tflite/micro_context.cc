// Runs a TFLMRegistration as a lissom::Op.

#include <algorithm>
#include <new>

#include "lissom/format/options.h"
#include "lissom/micro/tflite/interpreter.h"
#include "runtime/block_list.h"

namespace tflite {
namespace {

using lissom::Status;

void ReportError(TfLiteContext* /*context*/, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  VMicroPrintf(format, arguments);
  va_end(arguments);
}

// FlatBuffers stores a vector as TFLite does an array.
TfLiteIntArray* AsIntArray(const flatbuffers::Vector<int32_t>* vector) {
  static constexpr int kEmpty = 0;
  const void* array = vector != nullptr ? static_cast<const void*>(vector) : &kEmpty;
  return static_cast<TfLiteIntArray*>(const_cast<void*>(array));
}

int EntryOf(const TfLiteIntArray* list, int index) {
  return index >= 0 && index < list->size ? list->data[index] : kTfLiteOptionalTensor;
}

}  // namespace

// A node's state. Its tensors are the inputs and then the outputs.
struct MicroContext::Kernel {
  Kernel(const MicroInterpreter::CustomOp& custom, lissom::Allocator& memory)
      : registration(*custom.registration),
        owner(*custom.owner),
        allocator(memory),
        tensors(memory) {}

  int TensorAt(size_t place) const {
    const int index = static_cast<int>(place);
    return index < node.inputs->size ? node.inputs->data[index]
                                     : node.outputs->data[index - node.inputs->size];
  }

  const TFLMRegistration& registration;
  MicroInterpreter& owner;
  lissom::Allocator& allocator;
  lissom::micro::TensorMirrors tensors;
  TfLiteEvalTensor* eval_tensors = nullptr;
  TfLiteNode node = {};
  void* blocks = nullptr;
  bool is_initialized = false;
  bool ran_out = false;
};

// Stateful, because nothing is known about it.
constinit const lissom::Op MicroContext::kAdapter = {
    .flags = lissom::kStateful, .prepare = Prepare, .run = Run, .release = Release};

MicroContext::MicroContext(Kernel& kernel) : kernel_(kernel) {
  context_.impl_ = this;
  context_.ReportError = ReportError;
  context_.AllocatePersistentBuffer = [](TfLiteContext* context, size_t bytes) {
    return GetMicroContext(context)->AllocatePersistentBuffer(bytes);
  };
  context_.RequestScratchBufferInArena = [](TfLiteContext* context, size_t bytes, int* index) {
    return GetMicroContext(context)->RequestScratchBufferInArena(bytes, index);
  };
  context_.GetScratchBuffer = [](TfLiteContext* context, int index) {
    return GetMicroContext(context)->GetScratchBuffer(index);
  };
  context_.GetTensor = [](const TfLiteContext* context, int tensor) {
    return GetMicroContext(context)->AllocateTempTfLiteTensor(tensor);
  };
  context_.GetEvalTensor = [](const TfLiteContext* context, int tensor) {
    return GetMicroContext(context)->GetEvalTensor(tensor);
  };
  context_.GetExternalContext = [](TfLiteContext* context, TfLiteExternalContextType) {
    return static_cast<TfLiteExternalContext*>(GetMicroContext(context)->external_context());
  };
}

Status MicroContext::Prepare(lissom::PrepareContext& runtime, void* /*params*/) {
  lissom::OpServices& services = runtime.services();
  // TFLite Micro prepares an op once, so one that is prepared again starts afresh.
  Release(services);
  void* place = services.allocator().AllocateRecords({sizeof(Kernel)});
  if (place == nullptr) return lissom::OutOfMemory(sizeof(Kernel));
  Kernel& kernel =
      *new (place) Kernel(*static_cast<const MicroInterpreter::CustomOp*>(services.op().user_data),
                          services.allocator());
  services.node_state() = &kernel;

  for (int input = 0; input < runtime.input_count(); ++input) {
    if (runtime.has_input(input) && runtime.is_constant(input))
      LISSOM_TRY(runtime.RequireValue(input));
  }
  const lissom::OperatorDef def = runtime.def();
  const lissom::Bytes options = def.custom_options();
  kernel.node = {.inputs = AsIntArray(def.raw().inputs()),
                 .outputs = AsIntArray(def.raw().outputs()),
                 .intermediates = AsIntArray(def.raw().intermediates()),
                 .custom_initial_data = options.data(),
                 .custom_initial_data_size = static_cast<int>(options.size())};
  LISSOM_TRY(kernel.tensors.Show(kernel.owner.interpreter_.subgraph(services.subgraph_index()),
                                 def.inputs(), def.outputs(), /*own_dims=*/true));
  MicroContext call(kernel);
  call.preparing_ = &runtime;
  const size_t eval_bytes = kernel.tensors.size() * sizeof(TfLiteEvalTensor);
  kernel.eval_tensors = static_cast<TfLiteEvalTensor*>(call.AllocatePersistentBuffer(eval_bytes));
  if (kernel.ran_out) return lissom::OutOfMemory(eval_bytes);
  for (size_t index = 0; index < kernel.tensors.size(); ++index) {
    const TfLiteTensor& tensor = kernel.tensors[index];
    kernel.eval_tensors[index] = {tensor.data, tensor.dims, tensor.type};
  }

  const TFLMRegistration& op = kernel.registration;
  if (op.init != nullptr) {
    kernel.node.user_data =
        op.init(&call.context_, reinterpret_cast<const char*>(options.data()), options.size());
  }
  kernel.is_initialized = !kernel.ran_out;
  const bool prepared =
      kernel.is_initialized &&
      (op.prepare == nullptr || op.prepare(&call.context_, &kernel.node) == kTfLiteOk);
  if (kernel.ran_out) return lissom::ResourceExhausted("the op ran out of memory");
  LISSOM_ENSURE(prepared, "its prepare function failed");

  for (int output = 0; output < runtime.output_count(); ++output) {
    const TfLiteIntArray& dims = *kernel.eval_tensors[runtime.input_count() + output].dims;
    LISSOM_TRY(runtime.SetOutput(output, runtime.output(output).type,
                                 lissom::Shape(std::span<const int>(dims.data, dims.size))));
  }
  return lissom::OkStatus();
}

Status MicroContext::Run(const void* /*params*/, lissom::RunContext& runtime) {
  Kernel& kernel = *static_cast<Kernel*>(runtime.services().node_state());
  for (int place = 0; place < runtime.input_count() + runtime.output_count(); ++place) {
    const lissom::Tensor* source = place < runtime.input_count()
                                       ? runtime.optional_input(place)
                                       : &runtime.output(place - runtime.input_count());
    if (source == nullptr) continue;
    kernel.eval_tensors[place].data.data = kernel.tensors[place].data.data = source->data;
    kernel.tensors[place].bytes = source->bytes;
  }
  MicroContext call(kernel);
  call.running_ = &runtime;
  LISSOM_ENSURE(kernel.registration.invoke(&call.context_, &kernel.node) == kTfLiteOk,
                "its invoke function failed");
  return lissom::OkStatus();
}

void MicroContext::Release(lissom::OpServices& services) {
  auto* kernel = static_cast<Kernel*>(std::exchange(services.node_state(), nullptr));
  if (kernel == nullptr) return;
  if (kernel->is_initialized && kernel->registration.free != nullptr) {
    MicroContext call(*kernel);
    kernel->registration.free(&call.context_, kernel->node.user_data);
  }
  lissom::FreeBlocks(services.allocator(), kernel->blocks);
  kernel->~Kernel();
  services.allocator().Free(kernel, sizeof(Kernel));
}

void MicroContext::Reset(void* state) {
  auto* kernel = static_cast<Kernel*>(state);
  if (kernel == nullptr || !kernel->is_initialized || kernel->registration.reset == nullptr) return;
  MicroContext call(*kernel);
  kernel->registration.reset(&call.context_, kernel->node.user_data);
}

void* MicroContext::AllocatePersistentBuffer(size_t bytes) {
  if (preparing_ == nullptr) return nullptr;
  void* block = bytes <= lissom::kMaxTensorBytes
                    ? lissom::AllocateBlock(kernel_.allocator, kernel_.blocks, {bytes})
                    : nullptr;
  kernel_.ran_out |= block == nullptr;
  return block;
}

// The index is the buffer's offset in the node's working memory.
TfLiteStatus MicroContext::RequestScratchBufferInArena(size_t bytes, int* index) {
  if (preparing_ == nullptr) return kTfLiteError;
  const auto offset = preparing_->ReserveScratch<char>(static_cast<int64_t>(bytes));
  kernel_.ran_out |= !offset.ok();
  if (!offset.ok()) return kTfLiteError;
  *index = *offset;
  return kTfLiteOk;
}

void* MicroContext::GetScratchBuffer(int index) {
  return running_ != nullptr ? running_->scratch<char>(index) : nullptr;
}

int MicroContext::PlaceOf(int tensor) const {
  for (size_t place = 0; tensor >= 0 && place < kernel_.tensors.size(); ++place) {
    if (kernel_.TensorAt(place) == tensor) return static_cast<int>(place);
  }
  return -1;
}

TfLiteTensor* MicroContext::AllocateTempTfLiteTensor(int tensor) {
  const int place = PlaceOf(tensor);
  return place != -1 ? &kernel_.tensors[place] : nullptr;
}

TfLiteEvalTensor* MicroContext::GetEvalTensor(int tensor) {
  const int place = PlaceOf(tensor);
  return place != -1 ? &kernel_.eval_tensors[place] : nullptr;
}

TfLiteTensor* MicroContext::AllocateTempInputTensor(const TfLiteNode* node, int index) {
  return AllocateTempTfLiteTensor(EntryOf(node->inputs, index));
}

TfLiteTensor* MicroContext::AllocateTempOutputTensor(const TfLiteNode* node, int index) {
  return AllocateTempTfLiteTensor(EntryOf(node->outputs, index));
}

void* MicroContext::external_context() const { return kernel_.owner.external_context_; }

TfLiteEvalTensor* micro::GetMutableEvalInput(const TfLiteContext* context, const TfLiteNode* node,
                                             int index) {
  return GetMicroContext(context)->GetEvalTensor(EntryOf(node->inputs, index));
}

TfLiteEvalTensor* micro::GetEvalOutput(const TfLiteContext* context, const TfLiteNode* node,
                                       int index) {
  return GetMicroContext(context)->GetEvalTensor(EntryOf(node->outputs, index));
}

}  // namespace tflite
