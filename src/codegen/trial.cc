#include "codegen/trial.h"

#include "codegen/device/node.h"

namespace lissom::codegen {

// The node's own op has already set the outputs' shapes, and checked that it is static.
class Trial::Context final : public PrepareContext {
 public:
  explicit Context(Trial& trial)
      : PrepareContext(trial.tensors_.data(), trial.inputs_, trial.outputs_),
        trial_(trial),
        node_{tensors_, inputs_, outputs_},
        services_(node_) {}

  Status SetOutput(int index, DataType, const Shape& shape) override {
    return services_.AllocateOutput(index, shape, 0);
  }
  void DeferOutput(int) override {}
  Status RequireValue(int index) override {
    return is_constant(index) ? OkStatus() : Unsupported("input {} is not a constant", index);
  }
  bool is_constant(int index) const override { return trial_.site_.is_constant(index); }
  Status RequireVariable(int) override { return Unsupported("a trial has no variables"); }
  OperatorDef def() const override { return graph_def().op(trial_.site_.index()); }
  SubgraphDef graph_def() const override { return trial_.site_.graph().def(); }
  OpServices& services() override { return services_; }
  void* AllocateParams(Footprint size) override { return trial_.Allocate(size.bytes); }

 private:
  Trial& trial_;
  compiled::FixedNode node_;
  compiled::FixedServices services_;
};

Trial::Trial(const Site& site) : site_(site) {
  for (const int32_t tensor : site.node().inputs) inputs_.push_back(AddTensor(tensor));
  for (const int32_t tensor : site.node().outputs) outputs_.push_back(AddTensor(tensor));
}

void* Trial::Allocate(size_t bytes) {
  return blocks_.emplace_back(bytes / sizeof(int64_t) + 1).data();
}

int32_t Trial::AddTensor(int32_t index) {
  if (index == kNoTensor) return kNoTensor;
  Tensor& tensor = tensors_.emplace_back(site_.graph().tensor(index));
  if (!site_.graph().is_constant(index)) tensor.data = nullptr;
  return static_cast<int32_t>(tensors_.size() - 1);
}

std::span<uint8_t> Trial::BytesAt(int32_t index) {
  Tensor& tensor = tensors_[index];
  if (tensor.data == nullptr) tensor.data = Allocate(tensor.bytes);
  return {tensor.as<uint8_t>(), tensor.bytes};
}

std::span<uint8_t> Trial::InputBytes(int index) {
  Tensor& tensor = tensors_[inputs_[index]];
  if (tensor.data == site_.input(index).data) tensor.data = nullptr;
  return BytesAt(inputs_[index]);
}

bool Trial::Run() {
  for (size_t tensor = 0; tensor < tensors_.size(); ++tensor) BytesAt(tensor);
  if (scratch_ == nullptr) scratch_ = Allocate(site_.node().scratch_bytes);
  Context tensors(*this);
  RunContext context(tensors, scratch_, &tensors.services());
  return site_.op().run(site_.node().params, context).ok();
}

const void* Trial::PrepareAs(const Op& form) {
  Context context(*this);
  if (!form.types.Contains(context.input(form.typed_input).type)) return nullptr;
  void* params = Allocate(form.params_bytes);
  return form.prepare(context, params).ok() ? params : nullptr;
}

}  // namespace lissom::codegen
