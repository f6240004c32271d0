// Interpreter.kt. A tensor is named by its graph and its index there.

#include <algorithm>
#include <functional>
#include <vector>

#include "jni/natives.h"
#include "jni/values.h"
#include "lissom/base/string_tensor.h"
#include "lissom/host/host_interpreter.h"

namespace lissom::jni {
namespace {

Method kPort("lissom/Port", "<init>", "(Ljava/lang/String;II[I[F[II)V");
Method kEntryPoint("lissom/EntryPoint", "<init>",
                   "(Ljava/lang/String;ILjava/util/List;Ljava/util/List;)V");

struct InterpreterPeer final : Peer {
  std::mutex mutex;
  std::unique_ptr<HostInterpreter> interpreter;
};
using Session = Exclusive<InterpreterPeer>;

int64_t Create(const Object& model, const Object& options) {
  const RuntimeOptions runtime = ReadRuntimeOptions(options);
  auto peer = std::make_shared<InterpreterPeer>();
  peer->interpreter = Check(HostInterpreter::Create(
      ReadModel(model),
      {.threads = runtime.threads, .precision = runtime.precision, .gpu = runtime.gpu}));
  return Peer::Adopt(peer);
}

Object NewPort(const SubgraphDef& graph, const SignatureDef::Port& port) {
  const TensorDef tensor = graph.tensor(port.tensor);
  const Shape shape = tensor.shape();
  const Quantization quantization = tensor.quantization();
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  for (int32_t channel = 0; channel < quantization.scale_count; ++channel) {
    scales.push_back(quantization.scale(channel));
    zero_points.push_back(quantization.zero_point(channel));
  }
  return kPort.New(
      NewString(port.name), port.tensor, static_cast<int32_t>(tensor.type()),
      NewArray(tensor.shape_signature().empty() ? shape.sizes() : tensor.shape_signature()),
      NewArray(scales), NewArray(zero_points), int32_t{quantization.axis});
}

// The main graph, and then each signature.
Object Describe(int64_t handle) {
  const Session session(handle);
  const Model& model = session->interpreter->model();
  struct EntryPoint {
    std::string_view key;
    int graph = 0;
    std::vector<SignatureDef::Port> inputs, outputs;
  };
  std::vector<EntryPoint> entries(1);
  const SubgraphDef main = model.subgraph(0);
  for (const int32_t id : main.inputs()) entries[0].inputs.push_back({main.tensor(id).name(), id});
  for (const int32_t id : main.outputs())
    entries[0].outputs.push_back({main.tensor(id).name(), id});
  for (int index = 0; index < model.signature_count(); ++index) {
    const SignatureDef def = model.signature(index);
    EntryPoint& entry = entries.emplace_back(EntryPoint{def.key(), def.subgraph()});
    for (int port = 0; port < def.input_count(); ++port) entry.inputs.push_back(def.input(port));
    for (int port = 0; port < def.output_count(); ++port) entry.outputs.push_back(def.output(port));
  }
  return NewList(entries, [&](const EntryPoint& entry) {
    const auto convert = std::bind_front(NewPort, model.subgraph(entry.graph));
    return kEntryPoint.New(NewString(entry.key), entry.graph, NewList(entry.inputs, convert),
                           NewList(entry.outputs, convert));
  });
}

Subgraph& GraphOf(const Session& session, int32_t graph) {
  return session->interpreter->subgraph(graph);
}

void Prepare(Subgraph& graph) {
  if (!graph.is_prepared()) Check(graph.Prepare());
}

int InputPosition(const Subgraph& graph, int32_t tensor) {
  return static_cast<int>(std::ranges::find(graph.inputs(), tensor) - graph.inputs().begin());
}

std::string_view NameOf(const Subgraph& graph, int32_t tensor) {
  return graph.def().tensor(tensor).name();
}

std::vector<int32_t> ReadInts(const Object& array) {
  std::vector<int32_t> values(array.Length());
  CopyFromArray(array, values.data(), values.size() * sizeof(int32_t));
  return values;
}

// Run leaves the graph bound to the caller's buffers, so that the next Run has nothing to plan.
// They may be gone since, so every other use of a tensor's memory starts with one of the next two.

void Unbind(Subgraph& graph) {
  for (const Indices ports : {graph.inputs(), graph.outputs()}) {
    for (const int32_t tensor : ports) graph.Unbind(tensor);
  }
}

void RequireOwnMemory(const Subgraph& graph, int32_t tensor) {
  if (!graph.is_bound(tensor)) return;
  Fail(FailedPrecondition("the values of '{}' are in the buffer that run was given",
                          NameOf(graph, tensor)));
}

void Resize(int64_t handle, int32_t graph_index, int32_t tensor, const Object& shape) {
  const Session session(handle);
  Subgraph& graph = GraphOf(session, graph_index);
  const std::vector<int32_t> sizes = ReadInts(shape);
  const Shape wanted{std::span(sizes)};
  if (wanted != graph.tensor(tensor).shape) Unbind(graph);
  Check(graph.ResizeInput(InputPosition(graph, tensor), wanted));
}

// The size in bytes, then the shape. An input's are known before the others have been resized.
Object Measure(int64_t handle, int32_t graph_index, int32_t tensor) {
  const Session session(handle);
  Subgraph& graph = GraphOf(session, graph_index);
  if (InputPosition(graph, tensor) == graph.input_count()) Prepare(graph);
  const Tensor& view = graph.tensor(tensor);
  std::vector<int32_t> numbers = {static_cast<int32_t>(view.bytes)};
  numbers.insert(numbers.end(), view.shape.begin(), view.shape.end());
  return NewArray(numbers);
}

void RequireBytes(const Subgraph& graph, int32_t tensor, size_t bytes) {
  const Tensor& view = graph.tensor(tensor);
  Require(bytes == view.bytes, "'{}' is {} {} and has {} bytes, not {}", NameOf(graph, tensor),
          view.type, view.shape, view.bytes, bytes);
}

void Write(int64_t handle, int32_t graph_index, int32_t tensor, const Object& array,
           int64_t bytes) {
  const Session session(handle);
  Subgraph& graph = GraphOf(session, graph_index);
  RequireBytes(graph, tensor, bytes);
  Unbind(graph);
  Prepare(graph);
  CopyFromArray(array, graph.tensor(tensor).data, bytes);
}

void WriteStrings(int64_t handle, int32_t graph_index, int32_t tensor, const Object& array) {
  std::vector<std::string> strings;
  uint64_t characters = 0;
  for (int32_t index = 0; index < array.Length(); ++index)
    characters += strings.emplace_back(array.At(index).Text()).size();
  std::vector<char> encoded(Check(StringTensorBytes(std::ssize(strings), characters)));
  StringWriter writer(encoded.data(), static_cast<int32_t>(strings.size()));
  for (const std::string& text : strings) writer.Add(text);

  const Session session(handle);
  Subgraph& graph = GraphOf(session, graph_index);
  Tensor value = graph.tensor(tensor);
  Require(std::ssize(strings) == value.elements(), "'{}' has shape {}, which is not {} strings",
          NameOf(graph, tensor), value.shape, strings.size());
  value.data = encoded.data();
  value.bytes = encoded.size();
  Unbind(graph);
  Prepare(graph);
  Check(graph.WriteInput(InputPosition(graph, tensor), value));
}

const Tensor& Readable(Subgraph& graph, int32_t tensor) {
  RequireOwnMemory(graph, tensor);
  Prepare(graph);
  const Tensor& view = graph.tensor(tensor);
  if (view.data == nullptr && view.elements() != 0)
    Fail(FailedPrecondition("'{}' has no values yet", NameOf(graph, tensor)));
  return view;
}

void Read(int64_t handle, int32_t graph_index, int32_t tensor, const Object& array, int64_t bytes) {
  const Session session(handle);
  Subgraph& graph = GraphOf(session, graph_index);
  const Tensor& view = Readable(graph, tensor);
  RequireBytes(graph, tensor, bytes);
  CopyToArray(view.data, array, bytes);
}

Object ReadStrings(int64_t handle, int32_t graph_index, int32_t tensor) {
  const Session session(handle);
  const Tensor& view = Readable(GraphOf(session, graph_index), tensor);
  Check(CheckStrings(view));
  std::vector<std::string_view> strings(view.elements());
  for (int32_t index = 0; index < view.elements(); ++index) strings[index] = StringAt(view, index);
  return NewList(strings, NewString);
}

void Invoke(int64_t handle, int32_t graph_index) {
  const Session session(handle);
  Subgraph& graph = GraphOf(session, graph_index);
  for (const Indices ports : {graph.inputs(), graph.outputs()}) {
    for (const int32_t tensor : ports) RequireOwnMemory(graph, tensor);
  }
  Prepare(graph);
  Check(graph.Invoke());
}

struct Transfer {
  int32_t tensor;
  std::span<uint8_t> memory;
  bool is_input;
};

bool Overlap(std::span<uint8_t> a, std::span<uint8_t> b) {
  return std::less()(a.data(), b.data() + b.size()) && std::less()(b.data(), a.data() + a.size());
}

bool CanUseInPlace(const Subgraph& graph, const Transfer& transfer, std::span<const Transfer> all) {
  const size_t alignment = std::max<size_t>(BytesPerElement(graph.tensor(transfer.tensor).type), 1);
  return graph.role(transfer.tensor) == TensorRole::kActivation && !transfer.memory.empty() &&
         reinterpret_cast<uintptr_t>(transfer.memory.data()) % alignment == 0 &&
         std::ranges::none_of(all, [&](const Transfer& other) {
           return &other != &transfer &&
                  (other.tensor == transfer.tensor ||
                   (!transfer.is_input && Overlap(other.memory, transfer.memory)));
         });
}

// `buffers` has a direct buffer for each of `tensors`, of which the first `inputs` are inputs.
// Ports that are not among them use their own memory.
void Run(int64_t handle, int32_t graph_index, const Object& tensors, const Object& buffers,
         int32_t inputs) {
  std::vector<Transfer> transfers;
  for (const int32_t tensor : ReadInts(tensors)) {
    const auto index = static_cast<int32_t>(transfers.size());
    transfers.push_back({tensor, buffers.At(index).Memory(), index < inputs});
  }
  const Session session(handle);
  Subgraph& graph = GraphOf(session, graph_index);
  for (const Indices ports : {graph.inputs(), graph.outputs()}) {
    for (const int32_t tensor : ports) {
      if (std::ranges::count(transfers, tensor, &Transfer::tensor) == 0) graph.Unbind(tensor);
    }
  }
  Prepare(graph);
  for (const Transfer& transfer : transfers) {
    const auto& [tensor, memory, is_input] = transfer;
    Require(graph.tensor(tensor).type != DataType::kString,
            "'{}' holds strings, which buffers cannot", NameOf(graph, tensor));
    if (is_input || graph.role(tensor) != TensorRole::kDynamic)
      RequireBytes(graph, tensor, memory.size());
    if (CanUseInPlace(graph, transfer, transfers)) {
      Check(graph.BindHostBuffer(tensor, memory.data(), memory.size()));
    } else {
      graph.Unbind(tensor);
    }
  }
  Prepare(graph);
  for (const auto& [tensor, memory, is_input] : transfers) {
    if (is_input) CopyBytes(graph.tensor(tensor).data, memory.data(), memory.size());
  }
  Check(graph.Invoke());
  for (const auto& [tensor, memory, is_input] : transfers) {
    if (is_input) continue;
    RequireBytes(graph, tensor, memory.size());
    CopyBytes(memory.data(), graph.tensor(tensor).data, memory.size());
  }
}

void ResetVariables(int64_t handle) { Session(handle)->interpreter->ResetVariables(); }
void Cancel(int64_t handle) { Peer::Find<InterpreterPeer>(handle)->interpreter->Cancel(); }
bool UsesGpu(int64_t handle) { return Session(handle)->interpreter->gpu() != nullptr; }

LISSOM_NATIVE(interpreterCreate, Create);
LISSOM_NATIVE(interpreterDescribe, Describe);
LISSOM_NATIVE(interpreterInvoke, Invoke);
LISSOM_NATIVE(interpreterRun, Run);
LISSOM_NATIVE(interpreterResetVariables, ResetVariables);
LISSOM_NATIVE(interpreterCancel, Cancel);
LISSOM_NATIVE(interpreterUsesGpu, UsesGpu);
LISSOM_NATIVE(tensorResize, Resize);
LISSOM_NATIVE(tensorMeasure, Measure);
LISSOM_NATIVE(tensorWrite, Write);
LISSOM_NATIVE(tensorWriteStrings, WriteStrings);
LISSOM_NATIVE(tensorRead, Read);
LISSOM_NATIVE(tensorReadStrings, ReadStrings);

}  // namespace
}  // namespace lissom::jni
