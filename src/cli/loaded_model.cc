#include "cli/loaded_model.h"

#include <algorithm>
#include <random>
#include <utility>

#include "cli/console.h"
#include "cli/npy.h"
#include "media/input_file.h"

namespace lissom::cli {
namespace {

constexpr int64_t kMaxNpyBytes = int64_t{1} << 32;

std::string ListNames(std::span<const Port> ports) {
  std::string list;
  for (const Port& port : ports) AddToList(list, port.name);
  return list;
}

std::vector<Port> PortsOf(const SubgraphDef& graph, Indices tensors) {
  std::vector<Port> ports;
  for (const int32_t tensor : tensors) {
    const std::string name(graph.tensor(tensor).name());
    ports.push_back({name, name});
  }
  return ports;
}

void Rename(std::vector<Port>& ports, Indices tensors, const SignatureDef::Port& named) {
  for (size_t i = 0; i < ports.size(); ++i) {
    if (tensors[i] == named.tensor) ports[i].name = named.name;
  }
}

bool IsResizable(const TensorDef& tensor, int axis) {
  const Indices signature = tensor.shape_signature();
  return std::cmp_less(axis, signature.size()) && signature[axis] < 0;
}

bool Accepts(const TensorDef& tensor, const Shape& shape) {
  const Shape wanted = tensor.shape();
  if (shape.rank() != wanted.rank()) return false;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != wanted[axis] && !IsResizable(tensor, axis)) return false;
  }
  return true;
}

// People save one example without its batch axis.
Shape WithLeadingOnes(const Shape& shape, int rank) {
  Shape result;
  while (result.rank() + shape.rank() < rank) result.Append(1);
  for (const int32_t size : shape) result.Append(size);
  return result;
}

Result<OwnedTensor> ReadInput(const std::string& path, const TensorDef& tensor, bool resize) {
  LISSOM_ASSIGN(const auto file, media::InputFile::Open(path));
  LISSOM_ASSIGN(const std::string bytes, file->ReadAll(kMaxNpyBytes));
  LISSOM_ASSIGN(OwnedTensor value, ParseNpy(bytes));
  const Shape shape = WithLeadingOnes(value.shape, tensor.shape().rank());
  LISSOM_ENSURE(resize || Accepts(tensor, shape),
                "the file's shape {} does not match; --resize tries it anyway", value.shape);
  value.shape = shape;
  if (value.type == tensor.type()) return value;
  return ConvertDefaultType(value.view(), tensor.type());
}

// Other integers are often indices or sizes, for which only zero is sure to be valid.
Result<OwnedTensor> InventInput(const TensorDef& tensor) {
  LISSOM_ASSIGN(OwnedTensor value, OwnedTensor::Zeros(tensor.type(), tensor.shape()));
  std::minstd_rand random;
  if (tensor.type() == DataType::kFloat32) {
    std::uniform_real_distribution<float> uniform;
    for (float& element : value.view().values<float>()) element = uniform(random);
  } else if (tensor.quantization().scale_count > 0 && tensor.type() != DataType::kString) {
    for (char& byte : value.data) byte = static_cast<char>(random() >> 8);
  }
  return value;
}

}  // namespace

Result<std::vector<std::optional<std::string>>> AssignFiles(std::span<const std::string> arguments,
                                                            std::span<const Port> ports,
                                                            const char* noun) {
  std::vector<std::optional<std::string>> files(ports.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    const std::string name = argument.substr(0, equals);
    // A path with '=' in it is told from a name by its folder, as in ./a=b.npy.
    const auto port = std::ranges::find_if(
        ports, [&](const Port& each) { return name == each.name || name == each.tensor_name; });
    if (equals == std::string::npos ||
        (port == ports.end() && name.find('/') != std::string::npos)) {
      unnamed.push_back(argument);
      continue;
    }
    LISSOM_ENSURE(port != ports.end(), "the model has no {} named {}; it has: {}", noun, name,
                  ListNames(ports));
    std::optional<std::string>& file = files[port - ports.begin()];
    LISSOM_ENSURE(!file, "the {} {} is given twice", noun, name);
    file = argument.substr(equals + 1);
  }
  for (std::string& path : unnamed) {
    const auto free = std::ranges::find_if(files, [](const auto& file) { return !file; });
    LISSOM_ENSURE(free != files.end(), "{} is one file too many: the model has {}", path,
                  Count(std::ssize(ports), noun));
    *free = std::move(path);
  }
  return files;
}

std::string DescribeTensor(const TensorDef& tensor) {
  const Shape shape = tensor.shape();
  std::string sizes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    AddToList(sizes, IsResizable(tensor, axis) ? "?" : std::to_string(shape[axis]));
  }
  std::string text = Format("{} [{}]", tensor.type(), sizes);
  const Quantization quantization = tensor.quantization();
  if (quantization.per_channel()) return text + Format(", scales along axis {}", quantization.axis);
  if (quantization.scale_count == 0) return text;
  float scale = quantization.scale();
  return text + Format(", scale {}, zero point {}", FormatValues({.data = &scale}, 1),
                       quantization.zero_point());
}

Status LoadedModel::ChooseGraph(const std::optional<std::string>& key) {
  const Model& model = interpreter_->model();
  std::optional<SignatureDef> signature;
  std::string keys;
  for (int index = 0; index < model.signature_count() && !signature; ++index) {
    const SignatureDef each = model.signature(index);
    if (key ? each.key() == *key : each.subgraph() == 0) signature = each;
    AddToList(keys, each.key());
  }
  LISSOM_ENSURE(signature || !key, "the model has no signature named {}; it has: {}", *key,
                keys.empty() ? "none" : keys.c_str());

  graph_ = &interpreter_->subgraph(signature ? signature->subgraph() : 0);
  inputs_ = PortsOf(graph_->def(), graph_->inputs());
  outputs_ = PortsOf(graph_->def(), graph_->outputs());
  if (!signature) return OkStatus();
  for (int i = 0; i < signature->input_count(); ++i) {
    Rename(inputs_, graph_->inputs(), signature->input(i));
  }
  for (int i = 0; i < signature->output_count(); ++i) {
    Rename(outputs_, graph_->outputs(), signature->output(i));
  }
  return OkStatus();
}

Result<LoadedModel> LoadedModel::Open(const ModelArguments& arguments, MissingInputs missing,
                                      media::OutputGuard& guard) {
  guard.AddInput(arguments.model);
  LISSOM_ASSIGN(ModelFile file, ModelFile::Open(arguments.model));
  auto interpreter =
      HostInterpreter::CreateUnprepared(std::move(file), {.threads = arguments.threads,
                                                          .precision = arguments.precision,
                                                          .use_cpu_backend = !arguments.portable});
  LISSOM_TRY(interpreter.status().WithContext("{}", arguments.model));

  LoadedModel self;
  self.interpreter_ = *std::move(interpreter);
  LISSOM_TRY(self.ChooseGraph(arguments.signature));
  Subgraph& graph = self.graph();
  LISSOM_ASSIGN(const auto paths, AssignFiles(arguments.inputs, self.inputs_, "input"));
  for (int index = 0; index < graph.input_count(); ++index) {
    const TensorDef tensor = graph.def().tensor(graph.inputs()[index]);
    const std::string input =
        Format("input {} ({})", self.inputs_[index].name, DescribeTensor(tensor));
    const std::optional<std::string>& path = paths[index];
    LISSOM_ENSURE(path || missing == MissingInputs::kInvent, "give a .npy file for {}", input);
    if (path) guard.AddInput(*path);
    Result<OwnedTensor> value =
        path ? ReadInput(*path, tensor, arguments.resize) : InventInput(tensor);
    LISSOM_TRY(value.status().WithContext("{}, for {}", path.value_or("random data"), input));
    LISSOM_TRY(graph.ResizeInput(index, value->shape));
    self.values_.push_back(*std::move(value));
  }
  if (arguments.backend == "gpu") {
    LISSOM_TRY(self.interpreter_->SetGpu({.use = GpuUse::kRequired}, arguments.precision));
  }
  LISSOM_TRY(graph.Prepare().WithContext("{}", arguments.model));
  if (const GpuBackend* gpu = self.interpreter_->gpu()) {
    LISSOM_TRY(gpu->compile_status().WithContext("{}", arguments.model));
    if (gpu->plan(graph).nodes == 0) {
      Report(
          Format("the GPU supports none of the ops in {}, so it runs on the CPU", arguments.model));
    }
  }
  return self;
}

Status LoadedModel::WriteInputs() {
  for (int index = 0; index < graph_->input_count(); ++index) {
    LISSOM_TRY(graph_->WriteInput(index, values_[index].view()));
  }
  return OkStatus();
}

}  // namespace lissom::cli
