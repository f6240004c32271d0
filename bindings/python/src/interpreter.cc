// The native half of lissom.Interpreter, on the class behind the C API.

#include "capi/interpreter.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "arguments.h"
#include "lifetime.h"
#include "module.h"
#include "tensorflow/lite/delegates/external/external_delegate.h"
#include "tensors.h"

namespace lissom::python {
namespace {

using capi::GraphContext;
using capi::InRange;

void CheckCall(TfLiteStatus status) {
  if (status != kTfLiteOk) Raise(PyExc_RuntimeError, LissomLastError());
}

class Delegate {
 public:
  Delegate(nb::handle library, const std::vector<std::string>& keys,
           const std::vector<std::string>& values) {
    const std::string path = PathOf(library);
    TfLiteExternalDelegateOptions options = TfLiteExternalDelegateOptionsDefault(path.c_str());
    for (size_t i = 0; i < keys.size(); ++i) {
      CheckCall(options.insert(&options, keys[i].c_str(), values.at(i).c_str()));
    }
    delegate_.reset(WithoutGil([&] { return TfLiteExternalDelegateCreate(&options); }),
                    TfLiteExternalDelegateDelete);
    if (delegate_ == nullptr) Raise(PyExc_ValueError, LissomLastError());
  }

  const std::shared_ptr<TfLiteDelegate>& get() const { return delegate_; }

 private:
  std::shared_ptr<TfLiteDelegate> delegate_;
};

// Copies each node's outputs before their memory is used again.
class TensorRecorder final : public StepObserver {
 public:
  struct Value {
    Tensor tensor;
    std::vector<char> data;
  };

  void Start(const Subgraph& graph) { graph_ = &graph; }
  void BeginStep() override {}
  void EndStep(std::string_view, int node) override {
    for (const int32_t index : graph_->node(node).outputs) {
      const Tensor& tensor = graph_->tensor(index);
      if (tensor.data == nullptr) continue;
      Value& value = values_[{graph_->index(), index}];
      value.data.assign(tensor.as<char>(), tensor.as<char>() + tensor.bytes);
      value.tensor = tensor;
      value.tensor.data = value.data.data();
    }
  }

  const Tensor* Find(int graph, int index) const {
    const auto found = values_.find({graph, index});
    return found != values_.end() ? &found->second.tensor : nullptr;
  }

 private:
  const Subgraph* graph_ = nullptr;
  std::map<std::pair<int, int>, Value> values_;
};

// Everything that the lock guards. Its functions need the GIL.
class Session {
 public:
  struct Settings {
    TfLiteInterpreterOptions options;
    std::vector<std::shared_ptr<TfLiteDelegate>> delegates;
    GpuUse gpu = GpuUse::kOff;
    bool preserves_tensors = false;
  };

  Session(const ModelFile& file, Settings settings) : settings_(std::move(settings)) {
    const Status loaded = WithoutGil([&] {
      return interpreter_.Load({file}, settings_.options, DynamicResolver::WithAllOps());
    });
    if (!loaded.ok()) Raise(PyExc_ValueError, loaded.c_str());
    if (settings_.preserves_tensors) interpreter_.runtime().set_observer(&recorder_);
    for (const auto& delegate : settings_.delegates) {
      CheckCall(WithoutGil([&] { return interpreter_.AddDelegate(*delegate); }));
    }
    if (settings_.gpu == GpuUse::kOff) return;
    Check(WithoutGil([&] {
      return interpreter_.runtime().SetGpu({.use = settings_.gpu}, settings_.options.precision);
    }));
  }

  const Model& model() const { return interpreter_.model(); }

  GraphContext& Graph(int index) {
    if (!InRange(index, model().subgraph_count())) {
      Raise(PyExc_ValueError,
            "subgraph_index is out of range: {} for the model, which has {} subgraphs.", index,
            model().subgraph_count());
    }
    GraphContext& graph = interpreter_.context(index);
    graph.Expose();  // Describes the sparse tensors.
    return graph;
  }

  // A graph that is about to change or run, either of which may move its tensors.
  GraphContext& Entry(int index) {
    if (views > 0) {
      Raise(PyExc_RuntimeError,
            "There is at least 1 reference to internal data in the interpreter: an array from "
            "tensor() is still alive. Keep only the function that tensor() returns, or copy it.");
    }
    GraphContext& graph = Graph(index);
    return graph.is_entry ? graph : interpreter_.OpenEntry(index);
  }

  static TfLiteTensor& TensorAt(GraphContext& graph, int index) {
    if (!InRange(index, graph.graph().tensor_count())) {
      Raise(PyExc_ValueError, "Invalid tensor index {}: there are {} tensors", index,
            graph.graph().tensor_count());
    }
    return graph.tensors().Publish(index);
  }

  // Other tensors take their shapes from the inputs, so resizing one does nothing.
  void Resize(GraphContext& entry, int index, const Shape& shape, bool strict) {
    TensorAt(entry, index);
    Status status = shape.Check();
    if (status.ok() && strict) {
      status = capi::CheckResizable(entry.graph().def().tensor(index), shape.sizes());
    }
    if (!status.ok()) Raise(PyExc_RuntimeError, status.c_str());
    const auto input = std::ranges::find(entry.inputs(), index);
    if (input == entry.inputs().end()) return;
    CheckCall(interpreter_.Resize(entry, static_cast<int>(input - entry.inputs().begin()),
                                  shape.begin(), shape.rank()));
  }

  void Allocate(GraphContext& entry) {
    if (entry.graph().is_prepared()) return;
    CheckCall(WithoutGil([&] { return interpreter_.Allocate(entry); }));
  }

  void Invoke(GraphContext& entry) {
    recorder_.Start(entry.graph());
    CheckCall(WithoutGil([&] { return interpreter_.Invoke(entry); }));
  }

  void ResetVariables() { interpreter_.runtime().ResetVariables(); }

  static void Set(GraphContext& graph, int index, const Array& value) {
    TfLiteTensor& tensor = TensorAt(graph, index);
    if (graph.graph().is_constant(index)) {
      Raise(PyExc_ValueError, "Cannot set tensor: tensor {} is a constant", index);
    }
    WriteTensor(tensor, index, value);
  }

  Tensor Get(GraphContext& graph, int index) {
    TfLiteTensor& tensor = TensorAt(graph, index);
    Subgraph& runtime = graph.graph();
    const bool is_port = std::ranges::count(graph.outputs(), index) != 0 ||
                         std::ranges::count(graph.inputs(), index) != 0;
    if (runtime.is_constant(index)) {
      Check(runtime.LoadConstant(index, /*keep=*/true));
      graph.tensors().Publish(index);
    } else if (!is_port && runtime.role(index) != TensorRole::kVariable) {
      if (const Tensor* recorded = recorder_.Find(runtime.index(), index)) return *recorded;
      Raise(PyExc_ValueError,
            "tensor {} is intermediate, so it can be read only after invoke(), and with "
            "experimental_preserve_all_tensors=True",
            index);
    }
    if (tensor.data_is_stale) Check(graph.MakeReadable(tensor));
    return ViewOf(tensor, index);
  }

  int views = 0;  // Arrays from tensor(). The GIL guards it.

 private:
  Settings settings_;
  TensorRecorder recorder_;
  TfLiteInterpreter interpreter_;
};

using Handle = Guarded<Session>;

// The base of an array from tensor().
struct View {
  View(nb::handle interpreter, Session& session)
      : owner(nb::borrow(interpreter)), count(++session.views) {}
  View(const View&) = delete;
  ~View() { --count; }

  nb::object owner;
  int& count;
};

void Create(Handle* self, nb::handle model, const std::vector<Delegate>& delegates, int threads,
            bool reference, bool preserves_tensors, nb::handle precision, nb::handle backend) {
  Session::Settings settings = {.gpu = BackendOf(backend), .preserves_tensors = preserves_tensors};
  settings.options.threads = threads;
  settings.options.precision = PrecisionOf(precision);
  // A backend fuses nodes, and the tensors between them never exist.
  settings.options.use_cpu_backend = !reference && !preserves_tensors;
  for (const Delegate& delegate : delegates) settings.delegates.push_back(delegate.get());
  const Result<ModelFile> file = LoadModel(model);
  if (!file.ok()) Raise(PyExc_ValueError, file.status().c_str());
  const bool has_threads = threads > 1 || settings.gpu != GpuUse::kOff;
  new (self)
      Handle(std::make_unique<Session>(*file, std::move(settings)), "interpreter", has_threads);
}

nb::object ViewTensor(nb::pointer_and_handle<Handle> self, int index) {
  const auto session = self.p->Exclusive();
  GraphContext& graph = session->Graph(0);
  const Tensor tensor = session->Get(graph, index);
  if (BytesPerElement(tensor.type) == 0) {
    Raise(PyExc_ValueError, "a {} tensor has no view; use get_tensor and set_tensor", tensor.type);
  }
  const nb::capsule base(new View(self.h, *session),
                         [](void* view) noexcept { delete static_cast<View*>(view); });
  return ViewAsArray(tensor.type, tensor.shape, tensor.data, base,
                     /*writable=*/!graph.graph().is_constant(index));
}

// One call, so that threads may share a signature runner. `inputs` and `outputs` map names to
// tensor indices.
nb::dict Run(Handle& self, int graph, const nb::dict& inputs, const nb::dict& values,
             const nb::dict& outputs) {
  std::vector<std::pair<int, Array>> feeds;
  feeds.reserve(inputs.size());
  for (const auto [name, index] : inputs) {
    feeds.emplace_back(nb::cast<int>(index), Array(values[name]));
  }
  const auto session = self.Exclusive();
  GraphContext& entry = session->Entry(graph);
  for (const auto& [index, array] : feeds) {
    session->Resize(entry, index, array.shape(), /*strict=*/false);
  }
  session->Allocate(entry);
  for (const auto& [index, array] : feeds) Session::Set(entry, index, array);
  session->Invoke(entry);
  nb::dict results;
  for (const auto [name, index] : outputs) {
    results[name] = ReadTensor(session->Get(entry, nb::cast<int>(index)));
  }
  return results;
}

nb::dict Signatures(Handle& self) {
  const auto session = self.Exclusive();
  nb::dict signatures;
  for (int index = 0; index < session->model().signature_count(); ++index) {
    const SignatureDef def = session->model().signature(index);
    nb::dict inputs;
    nb::dict outputs;
    for (int i = 0; i < def.input_count(); ++i)
      inputs[Text(def.input(i).name)] = def.input(i).tensor;
    for (int i = 0; i < def.output_count(); ++i) {
      outputs[Text(def.output(i).name)] = def.output(i).tensor;
    }
    signatures[Text(def.key())] = nb::make_tuple(def.subgraph(), inputs, outputs);
  }
  return signatures;
}

nb::list Ops(Handle& self) {
  const auto session = self.Exclusive();
  const SubgraphDef def = session->model().subgraph(0);
  nb::list ops;
  for (int index = 0; index < def.operator_count(); ++index) {
    const OperatorDef op = def.op(index);
    ops.append(
        nb::make_tuple(Text(op.id().name()), CopyToArray(op.inputs()), CopyToArray(op.outputs())));
  }
  return ops;
}

}  // namespace

void BindInterpreter(nb::module_& module) {
  nb::class_<Delegate>(module, "Delegate")
      .def(
          nb::init<nb::handle, const std::vector<std::string>&, const std::vector<std::string>&>());

  nb::class_<Handle>(module, "Interpreter")
      .def("__init__", Create)
      .def("signatures", Signatures)
      .def("ops", Ops)
      .def("subgraph_count",
           [](Handle& self) { return self.Exclusive()->model().subgraph_count(); })
      .def("tensor_count",
           [](Handle& self, int graph) {
             return self.Exclusive()->Graph(graph).graph().tensor_count();
           })
      .def("inputs", [](Handle& self) { return CopyToArray(self.Exclusive()->Graph(0).inputs()); })
      .def("outputs",
           [](Handle& self) { return CopyToArray(self.Exclusive()->Graph(0).outputs()); })
      .def("is_allocated",
           [](Handle& self) { return self.Exclusive()->Graph(0).graph().is_prepared(); })
      .def("details",
           [](Handle& self, int graph, int index) {
             const auto session = self.Exclusive();
             return DescribeTensor(Session::TensorAt(session->Graph(graph), index), index);
           })
      .def("resize",
           [](Handle& self, int index, const std::vector<int64_t>& sizes, bool strict) {
             const auto session = self.Exclusive();
             session->Resize(session->Entry(0), index, Shape(std::span(sizes)), strict);
           })
      .def("allocate",
           [](Handle& self) {
             const auto session = self.Exclusive();
             session->Allocate(session->Entry(0));
           })
      .def("invoke",
           [](Handle& self) {
             const auto session = self.Exclusive();
             session->Invoke(session->Entry(0));
           })
      .def(
          "set",
          [](Handle& self, int index, nb::handle value) {
            const Array array(value);
            Session::Set(self.Exclusive()->Graph(0), index, array);
          },
          nb::arg(), nb::arg().none())
      .def("get",
           [](Handle& self, int graph, int index) {
             const auto session = self.Exclusive();
             return ReadTensor(session->Get(session->Graph(graph), index));
           })
      .def("view", ViewTensor)
      .def("run", Run)
      .def("reset_variables", [](Handle& self) { self.Exclusive()->ResetVariables(); });
}

}  // namespace lissom::python
