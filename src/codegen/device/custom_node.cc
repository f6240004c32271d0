#include "codegen/device/custom_node.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "lissom/ops/resources.h"

namespace lissom::compiled {
namespace {

// Hands out zeroed memory from low to high. Only the latest block can be given back.
class Pool final : public Allocator {
 public:
  void Restart(std::span<unsigned char> memory) {
    memory_ = memory;
    used_ = wanted_ = 0;
    std::construct_at(reinterpret_cast<ResourceTable*>(resources_), *this);
  }

  void* Allocate(size_t bytes, size_t) override {
    if (bytes > memory_.size() - used_ || Padded(bytes) > memory_.size() - used_) {
      wanted_ = used_ + Padded(bytes);
      return nullptr;
    }
    void* block = std::memset(memory_.data() + used_, 0, bytes);
    used_ += Padded(bytes);
    return block;
  }
  void Free(void* block, size_t bytes) override {
    if (As<unsigned char>(block) + Padded(bytes) == memory_.data() + used_) used_ -= Padded(bytes);
  }
  size_t tensor_alignment() const override { return kAlignment; }

  ResourceTable& resources() { return *std::launder(reinterpret_cast<ResourceTable*>(resources_)); }

  Status Explain(const Status& status) const {
    if (status.code() != StatusCode::kResourceExhausted || wanted_ == 0) return status;
    return ResourceExhausted("CUSTOM_OP_BYTES is {}, but must be at least {}", memory_.size(),
                             wanted_);
  }

 private:
  static constexpr size_t kAlignment = alignof(std::max_align_t);
  static size_t Padded(size_t bytes) { return RoundUp(bytes, kAlignment); }

  std::span<unsigned char> memory_;
  size_t used_ = 0;
  size_t wanted_ = 0;
  alignas(ResourceTable) unsigned char resources_[sizeof(ResourceTable)] = {};
};

constinit Pool pool;

// A FlatBuffers table with no fields, for the raw() of a definition.
template <typename Table>
const Table& EmptyTable() {
  alignas(4) static constexpr uint8_t kBytes[] = {4, 0, 4, 0, 4, 0, 0, 0};
  return *reinterpret_cast<const Table*>(kBytes + 4);
}

class CustomContext final : public PrepareContext, public FixedServices {
 public:
  explicit CustomContext(const CustomNode& node)
      : PrepareContext(const_cast<Tensor*>(node.fixed.tensors), node.fixed.inputs,
                       node.fixed.outputs),
        FixedServices(node.fixed),
        custom_(node) {}

  Status SetOutput(int index, DataType type, const Shape& shape) override {
    LISSOM_ENSURE(type == output(index).type, "output {} is {}, but the model declares {}", index,
                  type, output(index).type);
    return AllocateOutput(index, shape, 0);
  }
  // AllocateOutput then accepts only the declared shape.
  void DeferOutput(int) override {}
  Status RequireValue(int index) override {
    LISSOM_ENSURE(has_input(index) && is_constant(index), "input {} must be a constant", index);
    return OkStatus();
  }
  bool is_constant(int index) const override { return custom_.is_constant[inputs_[index]]; }
  Status RequireVariable(int index) override {
    LISSOM_ENSURE(has_input(index) && custom_.is_variable[inputs_[index]],
                  "input {} must be a variable tensor", index);
    return OkStatus();
  }
  // See definitions.cc.
  OperatorDef def() const override { return {file(), EmptyTable<schema::Operator>()}; }
  SubgraphDef graph_def() const override { return {file(), EmptyTable<schema::Subgraph>()}; }
  OpServices& services() override { return *this; }
  void* AllocateParams(Footprint size) override { return pool.Allocate(size.bytes, 1); }

  ResourceTable& resources() override { return pool.resources(); }
  Allocator& allocator() override { return pool; }
  const Op& op() const override { return *custom_.op; }
  void*& node_state() override { return custom_.prepared->state; }
  int node_index() const override { return custom_.node_index; }
  int subgraph_index() const override { return custom_.subgraph_index; }

 private:
  const uint8_t* file() const { return reinterpret_cast<const uint8_t*>(&custom_); }

  const CustomNode& custom_;
};

Status Prepare(const CustomNode& node) {
  const Op& op = *node.op;
  CustomContext context(node);
  if (context.has_input(op.typed_input) && !op.types.Contains(context.input(op.typed_input).type)) {
    return Unsupported("{} input is not supported", context.input(op.typed_input).type);
  }
  PreparedNode& prepared = *node.prepared;
  prepared.params = pool.Allocate(op.params_bytes, 1);
  if (prepared.params == nullptr) return OutOfMemory(op.params_bytes);
  prepared.is_started = true;
  LISSOM_TRY(op.prepare(context, prepared.params));
  prepared.scratch = pool.Allocate(context.scratch_bytes(), 1);
  return prepared.scratch != nullptr ? OkStatus() : OutOfMemory(context.scratch_bytes());
}

}  // namespace

void RestartCustomNodes(std::span<const CustomNode* const> nodes, std::span<unsigned char> memory) {
  for (const CustomNode* node : nodes) {
    CustomContext context(*node);
    if (node->prepared->is_started && node->op->release != nullptr) node->op->release(context);
    *node->prepared = {};
  }
  pool.Restart(memory);
}

Status PrepareCustomNode(const CustomNode& node) { return pool.Explain(Prepare(node)); }

Status RunCustomNode(const CustomNode& node) {
  CustomContext services(node);
  RunContext context(services, node.prepared->scratch, &services);
  return pool.Explain(node.op->run(node.prepared->params, context));
}

}  // namespace lissom::compiled
