// Offering one graph to a delegate, and moving values out of delegates' buffers.

#include <algorithm>

#include "capi/delegate.h"
#include "capi/graph_context.h"
#include "capi/interpreter.h"
#include "capi/opaque.h"
#include "runtime/partitioner.h"

namespace lissom::capi {
namespace {

template <typename Function>
class Handler final : public PartitionHandler {
 public:
  explicit Handler(Function function) : function_(function) {}
  Status CreateNode(const Partition& partition, int index, Node& node) override {
    return Catching([&] { return function_(partition, index, node); });
  }

 private:
  Function function_;
};

// One block, so that it can be a node's builtin data: the struct, then its three arrays.
template <typename Params>
Params* PackParams(Params params, const Partition& partition) {
  const size_t values =
      3 + partition.nodes.size() + partition.inputs.size() + partition.outputs.size();
  auto* packed = new (AllocateZeroed(sizeof(Params) + values * sizeof(int))) Params(params);
  int* next = reinterpret_cast<int*>(packed + 1);
  const auto append = [&](Indices indices) {
    auto* array = reinterpret_cast<TfLiteIntArray*>(next);
    array->size = static_cast<int>(indices.size());
    next = std::ranges::copy(indices, next + 1).out;
    return array;
  };
  packed->nodes_to_replace = append(partition.nodes);
  packed->input_tensors = append(partition.inputs);
  packed->output_tensors = append(partition.outputs);
  return packed;
}

bool HasDynamicShapes(const Subgraph& graph) {
  return std::ranges::any_of(graph.execution_order(), [&](int32_t node) {
    return std::ranges::any_of(graph.node(node).outputs, [&](int32_t tensor) {
      return graph.role(tensor) == TensorRole::kDynamic;
    });
  });
}

}  // namespace

Status GraphContext::Apply(TfLiteDelegate& delegate) {
  tensors_.PublishAll();
  // A delegate sees the file's graph, in which nothing is folded.
  for (int index = 0; index < graph_.tensor_count(); ++index) {
    if (graph_.role(index) == TensorRole::kFolded) tensors_.Forget(index);
  }
  tensors_.KeepRoom();
  return Call("the delegate's Prepare", [&](TfLiteContext* context) {
    if (const TfLiteOpaqueDelegateBuilder* builder = BuilderOf(delegate)) {
      return builder->Prepare != nullptr
                 ? builder->Prepare(Opaque(context), &delegate, builder->data)
                 : kTfLiteError;
    }
    return delegate.Prepare != nullptr ? delegate.Prepare(context, &delegate) : kTfLiteError;
  });
}

Status GraphContext::InferShapesFor(const TfLiteDelegate& delegate) {
  if (!NeedsShapes(delegate) || interpreter_.HasUnresolvedOps()) return OkStatus();
  const Status status = graph_.Prepare();
  tensors_.PublishAll();
  // A graph that control flow calls may need its caller's shapes.
  if (!status.ok()) return is_entry ? status : OkStatus();
  if ((delegate.flags & kTfLiteDelegateFlagsAllowDynamicTensors) == 0 && HasDynamicShapes(graph_)) {
    return Unsupported("the delegate needs fixed shapes, but subgraph {} has dynamic ones",
                       graph_.index());
  }
  return OkStatus();
}

TfLiteIntArray* GraphContext::ExecutionPlan() {
  plan_ = MakeIntArray(graph_.execution_order());
  return plan_.get();
}

Status GraphContext::ReplaceNodes(const TfLiteOperator& op, Indices nodes,
                                  TfLiteDelegate& delegate) {
  if (!interpreter_.is_applying_delegate()) {
    return FailedPrecondition("nodes can be replaced only within a delegate's Prepare");
  }
  if (nodes.empty()) return OkStatus();
  Handler handler([&](const Partition& partition, int index, Node& source) {
    source.op = &interpreter_.delegate_op();
    return CreateDelegateNode(index, partition, op, delegate);
  });
  return graph_.ReplaceNodes(nodes, handler);
}

Status GraphContext::CreateDelegateNode(int index, const Partition& partition,
                                        const TfLiteOperator& op, TfLiteDelegate& delegate) {
  NodeMirror& kernel = node(index);
  kernel.op = op;
  kernel.op.code = kTfLiteBuiltinDelegate;
  kernel.node.delegate = &delegate;
  if (const TfLiteOpaqueDelegateBuilder* builder = BuilderOf(delegate)) {
    kernel.node.builtin_data =
        PackParams(TfLiteOpaqueDelegateParams{&delegate, builder->data}, partition);
  } else {
    kernel.node.builtin_data = PackParams(TfLiteDelegateParams{&delegate}, partition);
  }
  for (const int32_t output : partition.outputs) {
    if (tensors_[output].delegate == nullptr) tensors_[output].delegate = &delegate;
  }
  return Init(kernel, kernel.node.builtin_data, 0);
}

Result<std::span<TfLiteDelegateParams>> GraphContext::PreviewPartitions(Indices nodes) {
  constexpr int8_t kKept = 0;
  constexpr int8_t kReplaced = 1;
  std::vector<int8_t> owners(graph_.node_count(), kKept);
  for (const int32_t index : nodes) {
    LISSOM_ENSURE(InRange(index, owners.size()), "node {} does not exist", index);
    owners[index] = kReplaced;
  }
  Partitioner partitioner(graph_);
  LISSOM_TRY(partitioner.Split(owners, 2));
  preview_.clear();
  preview_blocks_.clear();
  while (partitioner.HasNext()) {
    LISSOM_ASSIGN(const Partition partition, partitioner.Next());
    if (owners[partition.nodes.front()] == kKept) continue;
    Malloced<TfLiteDelegateParams> block(PackParams(TfLiteDelegateParams{}, partition));
    preview_.push_back(*block);
    preview_blocks_.push_back(std::move(block));
  }
  return std::span(preview_);
}

void GraphContext::UndoDelegates() {
  const int file_nodes = graph_.def().operator_count();
  if (graph_.node_count() == file_nodes) return;
  FreeKernels(file_nodes);
  for (int index = file_nodes; index < graph_.node_count(); ++index) {
    for (const int32_t output : graph_.node(index).outputs) {
      tensors_.Forget(output);
      TfLiteTensor& tensor = tensors_[output];
      tensor.data_is_stale = false;
      if (tensor.buffer_handle == kTfLiteNullBufferHandle) tensor.delegate = nullptr;
    }
  }
  graph_.RestoreNodes();
  tensors_.PublishAll();
}

void GraphContext::FreeBufferHandle(TfLiteTensor& tensor) {
  if (tensor.delegate != nullptr && tensor.buffer_handle != kTfLiteNullBufferHandle) {
    TfLiteDelegate& delegate = *tensor.delegate;
    interpreter_.reporter().Report(Call("FreeBufferHandle", [&](TfLiteContext* context) {
      const TfLiteOpaqueDelegateBuilder* builder = BuilderOf(delegate);
      if (builder != nullptr && builder->FreeBufferHandle != nullptr) {
        builder->FreeBufferHandle(Opaque(context), &delegate, builder->data, &tensor.buffer_handle);
      } else if (delegate.FreeBufferHandle != nullptr) {
        delegate.FreeBufferHandle(context, &delegate, &tensor.buffer_handle);
      }
      return kTfLiteOk;
    }));
  }
  tensor.delegate = nullptr;
  tensor.buffer_handle = kTfLiteNullBufferHandle;
  tensor.data_is_stale = false;
}

Status GraphContext::MakeReadable(TfLiteTensor& tensor) {
  if (!tensor.data_is_stale) return OkStatus();
  LISSOM_ENSURE(tensor.delegate != nullptr && tensor.buffer_handle != kTfLiteNullBufferHandle,
                "a tensor is marked stale but has no buffer handle");
  LISSOM_ENSURE(tensor.data.data != nullptr || tensor.bytes == 0,
                "a tensor in a delegate's buffer has no host memory to be copied to");
  TfLiteDelegate& delegate = *tensor.delegate;
  LISSOM_TRY(Call("CopyFromBufferHandle", [&](TfLiteContext* context) {
    const TfLiteOpaqueDelegateBuilder* builder = BuilderOf(delegate);
    if (builder != nullptr && builder->CopyFromBufferHandle != nullptr) {
      return builder->CopyFromBufferHandle(Opaque(context), &delegate, builder->data,
                                           tensor.buffer_handle, Opaque(&tensor));
    }
    if (delegate.CopyFromBufferHandle == nullptr) return kTfLiteError;
    return delegate.CopyFromBufferHandle(context, &delegate, tensor.buffer_handle, &tensor);
  }));
  tensor.data_is_stale = false;
  return OkStatus();
}

Status GraphContext::ShareWithReaders(int tensor) {
  const auto reads_on_host = [&](int32_t index) {
    return std::ranges::count(graph_.node(index).inputs, tensor) != 0 &&
           node(index).node.delegate != tensors_[tensor].delegate;
  };
  const bool caller_reads = std::ranges::count(outputs_, tensor) != 0 &&
                            !(is_entry && interpreter_.allows_buffer_handle_output);
  if (!caller_reads && std::ranges::none_of(graph_.execution_order(), reads_on_host)) {
    return OkStatus();
  }
  return MakeReadable(tensors_[tensor]);
}

}  // namespace lissom::capi
