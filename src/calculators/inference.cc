// Calculators that load and run models.
#include "lissom/calculators/inference.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "calculators/model_runner.h"
#include "calculators/node_gpu.h"
#include "mediapipe/calculators/tensor_options.pb.h"

namespace lissom::calculators {
namespace {

// Does its work in Open.
class SidePacketCalculator : public CalculatorBase {
 public:
  absl::Status Process(CalculatorContext* /*cc*/) final { return absl::OkStatus(); }
};

// Reads the files that its RESOURCE_ID side packets, or its options, name.
class ResourceProviderCalculator : public SidePacketCalculator {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    const auto& options = cc->Options<ResourceProviderCalculatorOptions>();
    AcceptAll<std::string>(cc->InputSidePackets(), "RESOURCE_ID");
    AcceptAll<Resource>(cc->OutputSidePackets(), "RESOURCE");
    const int given = cc->InputSidePackets().NumEntries();
    LISSOM_REQUIRE((given > 0) != (options.resource_id_size() > 0),
                   "name the files with either RESOURCE_ID side packets or `resource_id`");
    const int files = given + options.resource_id_size();
    LISSOM_REQUIRE(files == cc->OutputSidePackets().NumEntries(),
                   "{} files are named for {} RESOURCE outputs", files,
                   cc->OutputSidePackets().NumEntries());
    return RefuseUnknownFields(options);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<ResourceProviderCalculatorOptions>();
    for (int i = 0; i < cc->OutputSidePackets().NumEntries(); ++i) {
      const auto* id = Find<std::string>(cc->InputSidePackets(), "RESOURCE_ID", i);
      MP_ASSIGN_OR_RETURN(std::string path, FindFile(cc, id ? *id : options.resource_id(i)));
      MP_ASSIGN_OR_RETURN(std::string contents, ReadFile(path));
      cc->OutputSidePackets()
          .Get("RESOURCE", i)
          .Set(MakePacket<Resource>(std::move(path), std::move(contents)));
    }
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(ResourceProviderCalculator);

// Makes a ModelFile of bytes that are in memory, without copying them.
class TfLiteModelCalculator : public SidePacketCalculator {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    Accept<Resource>(cc->InputSidePackets(), "MODEL_RESOURCE");
    Accept<std::string>(cc->InputSidePackets(), "MODEL_BLOB");
    cc->OutputSidePackets().Tag("MODEL").Set<ModelFile>();
    return RequireOneOf(cc->InputSidePackets(), {"MODEL_RESOURCE", "MODEL_BLOB"});
  }

  absl::Status Open(CalculatorContext* cc) override {
    const Packet& packet = *cc->InputSidePackets().begin();
    const auto* resource = Find<Resource>(cc->InputSidePackets(), "MODEL_RESOURCE");
    const std::string_view bytes = resource ? resource->ToStringView() : packet.Get<std::string>();
    const Result<ModelFile> model =
        ModelFile::Borrow({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()},
                          std::make_shared<Packet>(packet));
    MP_RETURN_IF_ERROR(
        model.status().WithContext("{}", resource ? resource->name() : "MODEL_BLOB"));
    cc->OutputSidePackets().Tag("MODEL").Set(MakePacket<ModelFile>(*model));
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(TfLiteModelCalculator);

InferenceSettings SettingsOf(const CalculatorContext* cc) {
  const ServiceBinding<InferenceSettings> service = cc->Service(kInferenceService);
  return service.IsAvailable() ? service.GetObject() : InferenceSettings();
}

// Gives every op of Lissom's and of the application's. They serve any device, so `use_gpu` changes
// nothing.
class TfLiteCustomOpResolverCalculator : public SidePacketCalculator {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    Accept<DynamicResolver>(cc->OutputSidePackets(), "OP_RESOLVER");
    Accept<DynamicResolver>(cc->OutputSidePackets(), "");
    cc->UseService(kInferenceService).Optional();
    MP_RETURN_IF_ERROR(RequireOneOf(cc->OutputSidePackets(), {"OP_RESOLVER", ""}));
    return RefuseUnknownFields(cc->Options<TfLiteCustomOpResolverCalculatorOptions>());
  }

  absl::Status Open(CalculatorContext* cc) override {
    cc->OutputSidePackets().begin()->Set(MakePacket<DynamicResolver>(SettingsOf(cc).resolver));
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(TfLiteCustomOpResolverCalculator);

// What both forms of the inference options say.
struct InferenceChoices {
  using Device = InferenceRequest::Device;

  template <typename Options>
  explicit InferenceChoices(const Options& options)
      : model_path(options.model_path()), threads(options.cpu_num_thread()) {
    if (options.use_gpu()) device = Device::kGpu;
    if (options.use_nnapi()) device = Device::kNnapi;
    Apply(options.delegate());
  }

  template <typename Delegate>
  void Apply(const Delegate& delegate) {
    if (delegate.delegate_case() == Delegate::DELEGATE_NOT_SET) return;
    device = delegate.has_gpu()     ? Device::kGpu
             : delegate.has_nnapi() ? Device::kNnapi
                                    : Device::kCpu;
    gpu = delegate.gpu();
    if (delegate.xnnpack().num_threads() > 0) threads = delegate.xnnpack().num_threads();
  }

  std::string model_path;
  int threads;  // Below 1 if not chosen.
  std::optional<Device> device;
  InferenceCalculatorOptions::Delegate::Gpu gpu;
};

InferenceChoices ChoicesOf(const NodeConfigView& node) {
  return node.HasOptions<TfLiteInferenceCalculatorOptions>()
             ? InferenceChoices(node.Options<TfLiteInferenceCalculatorOptions>())
             : InferenceChoices(node.Options<InferenceCalculatorOptions>());
}

// Runs a model on a TENSORS vector, or on one TENSOR stream for each of its inputs. Unless the
// options choose a device, that is where the first tensors are.
class InferenceCalculator : public CalculatorBase {
  using Device = InferenceRequest::Device;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Inputs(), {"TENSORS", "TENSORS_GPU", "TENSOR"}));
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Outputs(), {"TENSORS", "TENSOR"}));
    Accept<Tensors>(cc->Inputs(), "TENSORS_GPU");
    NodeGpu::Declare(cc);
    for (PacketTypeSet* ports : {&cc->Inputs(), &cc->Outputs()}) {
      Accept<Tensors>(*ports, "TENSORS");
      AcceptAll<Tensor>(*ports, "TENSOR");
    }
    PacketTypeSet& side = cc->InputSidePackets();
    Accept<ModelFile>(side, "MODEL");
    Accept<DynamicResolver>(side, "OP_RESOLVER");
    Accept<DynamicResolver>(side, "CUSTOM_OP_RESOLVER");
    Accept<InferenceCalculatorOptions::Delegate>(side, "DELEGATE");
    cc->UseService(kInferenceService).Optional();
    LISSOM_REQUIRE(!cc->HasOptions<InferenceCalculatorOptions>() ||
                       !cc->HasOptions<TfLiteInferenceCalculatorOptions>(),
                   "give InferenceCalculatorOptions or TfLiteInferenceCalculatorOptions, not both");
    LISSOM_REQUIRE(ChoicesOf(*cc).model_path.empty() == side.HasTag("MODEL"),
                   "give the model as either `model_path` or a MODEL side packet");
    MP_RETURN_IF_ERROR(DeclareSynchronous<InferenceCalculatorOptions>(cc));
    return DeclareSynchronous<TfLiteInferenceCalculatorOptions>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    choices_.emplace(ChoicesOf(*cc));
    const PacketSet& side = cc->InputSidePackets();
    if (const auto* delegate = Find<InferenceCalculatorOptions::Delegate>(side, "DELEGATE")) {
      choices_->Apply(*delegate);
    }
    return Load(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (AnyInputEmpty(cc)) return absl::OkStatus();
    Tensors gathered;
    const Tensors* inputs = &gathered;
    for (const InputStream& input : cc->Inputs()) {
      if (input.Value().Holds<Tensors>()) {
        inputs = &input.Get<Tensors>();
      } else {
        gathered.push_back(input.Get<Tensor>());
      }
    }
    const bool on_host = std::ranges::all_of(*inputs, &Tensor::ready_on_cpu);
    if (!choices_->device) {
      choices_->device = on_host ? Device::kCpu : Device::kGpu;
      if (!on_host) MP_RETURN_IF_ERROR(Load(cc));
    }
    if (!on_host && !is_served_) {
      MP_ASSIGN_OR_RETURN(gathered, DownloadForCpu(cc, *inputs));
      inputs = &gathered;
    }
    Tensors outputs;
    MP_RETURN_IF_ERROR(runner_->Run(*inputs, outputs));
    if (cc->Outputs().HasTag("TENSORS")) {
      Send(cc, "TENSORS", std::move(outputs));
    } else {
      for (int i = 0; i < std::ssize(outputs); ++i) Send(cc, "TENSOR", std::move(outputs[i]), i);
    }
    return absl::OkStatus();
  }

 private:
  static absl::StatusOr<ModelFile> LoadModel(CalculatorContext* cc, const std::string& name) {
    if (const auto* model = Find<ModelFile>(cc->InputSidePackets(), "MODEL")) return *model;
    MP_ASSIGN_OR_RETURN(const std::string path, FindFile(cc, name));
    MP_ASSIGN_OR_RETURN(ModelFile model, ModelFile::Open(path));
    return model;
  }

  absl::Status Load(CalculatorContext* cc) {
    runner_.reset();
    interpreter_.reset();
    InferenceSettings settings = SettingsOf(cc);
    Update(settings.resolver, cc->InputSidePackets(), "CUSTOM_OP_RESOLVER");
    Update(settings.resolver, cc->InputSidePackets(), "OP_RESOLVER");
    HostOptions host{.threads = choices_->threads > 0 ? choices_->threads : settings.threads,
                     .resolver = std::move(settings.resolver)};
    host.precision = settings.precision;

    const InferenceRequest request{cc->NodeName(), choices_->device.value_or(Device::kCpu)};
    if (settings.make_backend) backend_ = settings.make_backend(request);
    if (backend_ != nullptr) host.backends.push_back(backend_.get());
    MP_ASSIGN_OR_RETURN(ModelFile model, LoadModel(cc, choices_->model_path));
    MP_ASSIGN_OR_RETURN(interpreter_,
                        HostInterpreter::CreateUnprepared(std::move(model), std::move(host)));
    bool delegated = false;
    if (settings.apply_delegate) {
      MP_ASSIGN_OR_RETURN(delegated, settings.apply_delegate(request, *interpreter_));
    }
    is_served_ = backend_ != nullptr || delegated;
    if (!is_served_ && request.device == Device::kGpu) {
      MP_RETURN_IF_ERROR(UseGpu(cc, settings.precision));
    } else if (!is_served_ && request.device == Device::kNnapi) {
      gpu_.ReportFallback(cc, Unsupported("there is no NNAPI delegate"));
    }
    return OpenRunner(cc);
  }

  Status UseGpu(CalculatorContext* cc, Precision precision) {
    const auto& wishes = choices_->gpu;
    if (wishes.has_allow_precision_loss()) {
      precision = wishes.allow_precision_loss() ? Precision::kFast : Precision::kFull;
    }
    GpuOptions options = gpu_.OptionsForModels(cc, /*wants_gpu=*/true);
    if (wishes.has_cached_kernel_path()) options.cache_directory = wishes.cached_kernel_path();
    LISSOM_TRY(interpreter_->SetGpu(options, precision));
    LISSOM_TRY(interpreter_->Prepare());
    if (options.use == GpuUse::kRequired) return interpreter_->gpu_status();
    gpu_.ReportFallback(cc, interpreter_->gpu_status());
    return OkStatus();
  }

  // Leaves on the GPU the tensors that only its ops read.
  Result<Tensors> DownloadForCpu(const CalculatorContext* cc, Tensors tensors) {
    const GpuBackend* gpu = interpreter_->gpu();
    for (int i = 0; i < std::min<int>(std::ssize(tensors), interpreter_->input_count()); ++i) {
      Tensor& tensor = tensors[i];
      if (tensor.ready_on_cpu()) continue;
      if (gpu && gpu->CanBind(interpreter_->main_graph(), runner_->input_tensor(i))) continue;
      Buffer elements = downloads_.Acquire(tensor.bytes());
      LISSOM_TRY(gpu_.Get(cc).Download(tensor, elements.get()));
      tensor = tensor.WithElements(std::move(elements));
    }
    return tensors;
  }

  absl::Status OpenRunner(CalculatorContext* cc) {
    const auto& config = cc->Options<InferenceCalculatorOptions>().input_output_config();
    const auto& inputs = config.input_tensor_indices_map().model_tensor_indices();
    const auto& outputs = config.output_tensor_indices_map().model_tensor_indices();
    runner_.emplace(interpreter_->main_graph());
    MP_RETURN_IF_ERROR(
        runner_->Open({inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()}));
    const int streams = cc->Outputs().NumEntries("TENSOR");
    LISSOM_REQUIRE(streams == 0 || streams == runner_->output_count(),
                   "the model has {} outputs, but the node has {} TENSOR outputs",
                   runner_->output_count(), streams);
    return absl::OkStatus();
  }

  std::optional<InferenceChoices> choices_;
  NodeGpu gpu_;
  BufferPool downloads_;
  bool is_served_ = false;  // By the application's backend or delegate.
  std::shared_ptr<Backend> backend_;
  std::unique_ptr<HostInterpreter> interpreter_;
  std::optional<ModelRunner> runner_;
};
REGISTER_CALCULATOR(InferenceCalculator);

using TfLiteInferenceCalculator = InferenceCalculator;
REGISTER_CALCULATOR(TfLiteInferenceCalculator);

}  // namespace
}  // namespace lissom::calculators
