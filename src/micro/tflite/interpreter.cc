#include "lissom/micro/tflite/interpreter.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "lissom/format/options.h"
#include "lissom/micro/arena_interpreter.h"

namespace tflite {
namespace {

using lissom::Status;

// With no size to go by, a file may reach as far as FlatBuffers and the address space allow.
lissom::Bytes OpenEnded(const Model* model) {
  if (model == nullptr) return {};
  return {reinterpret_cast<const uint8_t*>(model),
          std::min<uintptr_t>(INT32_MAX, UINTPTR_MAX - reinterpret_cast<uintptr_t>(model))};
}

// Empty for a file that is not a model.
MicroInterpreter::Ports ReadPorts(lissom::Bytes file,
                                  lissom::Indices (lissom::SubgraphDef::*side)() const) {
  const auto model = lissom::Model::Verify(file);
  return {model.ok() ? (model->subgraph(0).*side)() : lissom::Indices()};
}

}  // namespace

uint32_t Model::version() const {
  const auto* bytes = reinterpret_cast<const uint8_t*>(this);
  if (std::memcmp(bytes + 4, lissom::schema::ModelIdentifier(), 4) != 0) return 0;
  // A misaligned model cannot be read; AllocateTensors says so.
  if (reinterpret_cast<uintptr_t>(bytes) % 4 != 0) return TFLITE_SCHEMA_VERSION;
  return lissom::schema::GetModel(bytes)->version();
}

MicroAllocator* MicroAllocator::Create(uint8_t* arena, size_t bytes) {
  // The allocator counts itself as its first block.
  MicroAllocator allocator({arena, bytes});
  void* place = allocator.AllocatePersistentBuffer(kOwnBytes);
  if (place == nullptr) return nullptr;
  auto* result = new (place) MicroAllocator({arena, bytes});
  return static_cast<MicroAllocator*>(result->AllocatePersistentBuffer(kOwnBytes));
}

void MicroAllocator::PrintAllocations() const {
  MicroPrintf("Arena: %u of %u bytes needed", static_cast<unsigned>(used_bytes()),
              static_cast<unsigned>(arena_.capacity()));
}

MicroResourceVariables* MicroResourceVariables::Create(MicroAllocator* allocator,
                                                       int /*variable_count*/) {
  if (allocator == nullptr) return nullptr;
  void* place = allocator->AllocatePersistentBuffer(sizeof(MicroResourceVariables));
  return place != nullptr ? new (place) MicroResourceVariables : nullptr;
}

TfLiteStatus MicroResourceVariables::ResetAll() {
  if (interpreter_ != nullptr) interpreter_->ResetResources();
  return kTfLiteOk;
}

MicroInterpreter::MicroInterpreter(const Model* model, const MicroOpResolver& resolver,
                                   std::span<uint8_t> arena, MicroAllocator* shared,
                                   MicroResourceVariables* variables,
                                   MicroProfilerInterface* profiler)
    : file_(OpenEnded(model)),
      resolver_(resolver),
      variables_(variables),
      profiler_(profiler),
      own_allocator_(arena),
      allocator_(shared != nullptr ? *shared : own_allocator_),
      custom_ops_{allocator_.arena_},
      interpreter_(allocator_.arena_),
      ports_(allocator_.arena_) {
  if (variables != nullptr) variables->interpreter_ = &interpreter_;
  if (profiler != nullptr) interpreter_.set_observer(this);
}

MicroInterpreter::~MicroInterpreter() {
  if (variables_ != nullptr && variables_->interpreter_ == &interpreter_) {
    variables_->interpreter_ = nullptr;
  }
}

MicroInterpreter::CustomOps::~CustomOps() {
  if (!all.empty()) allocator.Free(all.data(), all.size_bytes());
}

Status MicroInterpreter::MakeCustomOps() {
  const auto is_custom = [](const TFLMRegistration& entry) { return entry.invoke != nullptr; };
  const auto count =
      static_cast<size_t>(std::ranges::count_if(resolver_.registrations(), is_custom));
  if (count == 0) return lissom::OkStatus();
  auto* next =
      static_cast<CustomOp*>(allocator_.AllocatePersistentBuffer(count * sizeof(CustomOp)));
  if (next == nullptr) return lissom::OutOfMemory(count * sizeof(CustomOp));
  custom_ops_.all = {next, count};
  for (const TFLMRegistration& entry : resolver_.registrations()) {
    if (!is_custom(entry)) continue;
    auto* custom = new (next++) CustomOp{*entry.op, &entry, this};
    custom->op.custom_name = entry.custom_name;
    custom->op.user_data = custom;
  }
  return lissom::OkStatus();
}

const lissom::Op* MicroInterpreter::Find(const lissom::OpId& id) const {
  const CustomOp* next_custom = custom_ops_.all.data();
  for (const TFLMRegistration& entry : resolver_.registrations()) {
    const lissom::Op* op = entry.invoke != nullptr ? &next_custom++->op : entry.op;
    if (op->Matches(id)) return op;
  }
  return nullptr;
}

Status MicroInterpreter::ShowPorts() {
  const lissom::Subgraph& graph = interpreter_.main_graph();
  return ports_.Show(graph, graph.inputs(), graph.outputs());
}

Status MicroInterpreter::Start() {
  LISSOM_TRY(MakeCustomOps());
  LISSOM_TRY(lissom::StartInterpreter(interpreter_, file_, *this));
  return ShowPorts();
}

TfLiteStatus MicroInterpreter::Report(const Status& status) const {
  if (status.ok()) return kTfLiteOk;
  if constexpr (Status::kCapacity != 0) {
    MicroPrintf("%s", lissom::ExplainFailure(status, allocator_.arena_).c_str());
  } else {
    MicroPrintf("error %d; the arena needs at least %u bytes", static_cast<int>(status.code()),
                static_cast<unsigned>(arena_used_bytes()));
  }
  return kTfLiteError;
}

TfLiteStatus MicroInterpreter::AllocateTensors() {
  if (stage_ == Stage::kNew) stage_ = Report(Start()) == kTfLiteOk ? Stage::kReady : Stage::kFailed;
  return initialization_status();
}

TfLiteStatus MicroInterpreter::Invoke() {
  TF_LITE_ENSURE_STATUS(AllocateTensors());
  next_node_ = 0;
  TF_LITE_ENSURE_STATUS(Report(interpreter_.Invoke()));
  return interpreter_.main_graph().has_dynamic_tensors() ? Report(ShowPorts()) : kTfLiteOk;
}

TfLiteStatus MicroInterpreter::Reset() {
  if (stage_ != Stage::kReady) return initialization_status();
  for (int index = 0; index < interpreter_.subgraph_count(); ++index) {
    const lissom::Subgraph& graph = interpreter_.subgraph(index);
    for (int node = 0; node < graph.node_count(); ++node) {
      const auto is_its_op = [&](const CustomOp& custom) {
        return graph.node(node).op == &custom.op;
      };
      if (std::ranges::any_of(custom_ops_.all, is_its_op))
        MicroContext::Reset(graph.node(node).state);
    }
  }
  interpreter_.ResetVariables();
  interpreter_.ResetResources();
  return kTfLiteOk;
}

MicroInterpreter::Ports MicroInterpreter::inputs() const {
  if (stage_ == Stage::kReady) return {interpreter_.model().subgraph(0).inputs()};
  return ReadPorts(file_, &lissom::SubgraphDef::inputs);
}

MicroInterpreter::Ports MicroInterpreter::outputs() const {
  if (stage_ == Stage::kReady) return {interpreter_.model().subgraph(0).outputs()};
  return ReadPorts(file_, &lissom::SubgraphDef::outputs);
}

TfLiteTensor* MicroInterpreter::Port(bool is_output, size_t index) {
  if (stage_ == Stage::kReady) {
    const auto inputs = static_cast<size_t>(interpreter_.input_count());
    if (index < (is_output ? ports_.size() - inputs : inputs)) {
      return &ports_[is_output ? inputs + index : index];
    }
  }
  MicroPrintf("tensor %u is out of range, or not allocated", static_cast<unsigned>(index));
  return nullptr;
}

TfLiteStatus MicroInterpreter::SetMicroExternalContext(void* payload) {
  external_context_ = payload;
  return kTfLiteOk;
}

// Without backends or delegates the steps are the file's nodes, less the folded ones.
void MicroInterpreter::BeginStep() {
  const lissom::Subgraph& graph = interpreter_.main_graph();
  while (graph.node(next_node_).timing == lissom::NodeTiming::kFolded) ++next_node_;
  event_ = profiler_->BeginEvent(graph.node(next_node_++).op->name());
}

void MicroInterpreter::EndStep(std::string_view /*name*/, int /*node*/) {
  profiler_->EndEvent(event_);
}

}  // namespace tflite
