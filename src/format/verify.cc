// Model::Verify: everything that must hold before the accessors may be trusted.

#include <cstring>

#include "format/structure.h"
#include "lissom/base/string_tensor.h"
#include "lissom/format/model.h"
#include "lissom/format/options.h"

namespace lissom {
namespace {

constexpr uint32_t kSchemaVersion = 3;

Status VerifyContainer(Bytes file) {
  LISSOM_ENSURE(file.size() >= 8, "not a .tflite model: it is only {} bytes long", file.size());
  LISSOM_ENSURE(reinterpret_cast<uintptr_t>(file.data()) % Model::kAlignment == 0,
                "the model's bytes must be aligned to {}", Model::kAlignment);
  LISSOM_ENSURE(std::memcmp(file.data() + 4, schema::ModelIdentifier(), 4) == 0,
                "not a .tflite model: the TFL3 identifier is missing");
  constexpr int kMaxTables = 8 * kMaxTensors;
  LISSOM_ENSURE(HasModelStructure(file, kMaxTables),
                "the model is truncated or corrupt: its {} bytes are not a valid FlatBuffer",
                file.size());
  return OkStatus();
}

class ContentVerifier {
 public:
  explicit ContentVerifier(const Model& model)
      : model_(model), root_(*schema::GetModel(model.bytes().data())) {}

  Status Run() {
    if (root_.version() != kSchemaVersion) {
      return Unsupported("the model has schema version {}, not {}", root_.version(),
                         kSchemaVersion);
    }
    LISSOM_ENSURE(model_.subgraph_count() > 0, "the model has no graph");
    LISSOM_TRY(CheckLimit(model_.subgraph_count(), kMaxSubgraphs, "subgraphs"));
    for (int index = 0; index < SizeOf(root_.buffers()); ++index) {
      const schema::Buffer& buffer = *root_.buffers()->Get(index);
      LISSOM_TRY(CheckTrailing(buffer.offset(), buffer.size()).WithContext("buffer {}", index));
    }
    for (int index = 0; index < model_.subgraph_count(); ++index) {
      LISSOM_TRY(CheckSubgraph(model_.subgraph(index)).WithContext("subgraph {}", index));
    }
    for (int index = 0; index < model_.signature_count(); ++index) {
      LISSOM_TRY(CheckSignature(model_.signature(index)).WithContext("signature {}", index));
    }
    for (int index = 0; index < model_.metadata_count(); ++index) {
      LISSOM_TRY(CheckBufferIndex(root_.metadata()->Get(index)->buffer())
                     .WithContext("metadata {}", index));
    }
    return OkStatus();
  }

 private:
  static Status CheckLimit(int64_t count, int limit, const char* what) {
    if (count <= limit) return OkStatus();
    return ResourceExhausted("the model has more than the limit of {} {}", limit, what);
  }

  // Tables can share one list, so the file's size does not bound the work; this does.
  Status CountEntries(size_t count) {
    return CheckLimit(entries_ += static_cast<int64_t>(count), kMaxListEntries, "list entries");
  }

  Status CheckTrailing(uint64_t offset, uint64_t size) const {
    const size_t file_size = model_.bytes().size();
    LISSOM_ENSURE(offset <= 1 || (offset <= file_size && size <= file_size - offset),
                  "{} bytes at offset {} lie outside the file, which may be truncated", size,
                  offset);
    return OkStatus();
  }

  Status CheckBufferIndex(uint32_t index) const {
    const auto count = static_cast<uint32_t>(SizeOf(root_.buffers()));
    LISSOM_ENSURE(index == 0 || index < count, "buffer index {} is out of range (there are {})",
                  index, count);
    return OkStatus();
  }

  Status CheckIndices(Indices indices, const SubgraphDef& graph, int32_t lowest) {
    LISSOM_TRY(CountEntries(indices.size()));
    for (const int32_t index : indices) {
      LISSOM_ENSURE(index >= lowest && index < graph.tensor_count(),
                    "tensor index {} is out of range (there are {})", index, graph.tensor_count());
    }
    return OkStatus();
  }

  Status CheckSubgraph(const SubgraphDef& graph) {
    LISSOM_TRY(CheckLimit(tensors_ += graph.tensor_count(), kMaxTensors, "tensors"));
    LISSOM_TRY(CheckLimit(operators_ += graph.operator_count(), kMaxOperators, "ops"));
    LISSOM_TRY(CheckIndices(graph.inputs(), graph, 0).WithContext("inputs"));
    LISSOM_TRY(CheckIndices(graph.outputs(), graph, 0).WithContext("outputs"));
    for (int index = 0; index < graph.tensor_count(); ++index) {
      const TensorDef tensor = graph.tensor(index);
      LISSOM_TRY(CheckTensor(tensor).WithContext("tensor {} '{}'", index, tensor.name()));
    }
    for (int index = 0; index < graph.operator_count(); ++index) {
      LISSOM_TRY(CheckOperator(graph.op(index), graph).WithContext("node {}", index));
    }
    return OkStatus();
  }

  Status CheckOperator(const OperatorDef& op, const SubgraphDef& graph) {
    const auto code_count = static_cast<uint32_t>(SizeOf(root_.operator_codes()));
    LISSOM_ENSURE(op.raw().code_index() < code_count,
                  "op code index {} is out of range (there are {})", op.raw().code_index(),
                  code_count);
    LISSOM_TRY(CheckTrailing(op.raw().custom_options_offset(), op.raw().custom_options_size()));
    LISSOM_TRY(CheckIndices(op.inputs(), graph, kNoTensor));
    LISSOM_TRY(CheckIndices(op.outputs(), graph, 0));
    return CheckIndices(op.intermediates(), graph, kNoTensor);
  }

  Status CheckTensor(const TensorDef& tensor) {
    if (tensor.raw().type() < 0 || tensor.raw().type() >= kDataTypeCount) {
      return Unsupported("element type {} is not supported", tensor.raw().type());
    }
    if (tensor.raw().external_buffer() != 0) {
      return Unsupported("its data is in a separate file, which is not supported");
    }
    LISSOM_ENSURE(SizeOf(tensor.raw().shape()) <= kMaxRank, "its rank {} is above the limit of {}",
                  SizeOf(tensor.raw().shape()), kMaxRank);
    LISSOM_ASSIGN(const size_t bytes, TensorBytes(tensor.type(), tensor.shape()));
    LISSOM_TRY(CheckQuantization(tensor));
    LISSOM_TRY(CheckBufferIndex(tensor.raw().buffer()));
    const Bytes data = tensor.data();
    if (data.empty() || tensor.is_sparse()) return OkStatus();
    if (tensor.type() == DataType::kString) {
      LISSOM_TRY(CountEntries(static_cast<size_t>(tensor.shape().elements())));
      Tensor strings;
      strings.shape = tensor.shape();
      strings.data = const_cast<uint8_t*>(data.data());
      strings.bytes = data.size();
      return CheckStrings(strings);
    }
    LISSOM_ENSURE(data.size() >= bytes, "{} {} needs {} bytes but its buffer has {}", tensor.type(),
                  tensor.shape(), bytes, data.size());
    return OkStatus();
  }

  Status CheckQuantization(const TensorDef& tensor) {
    const schema::Quantization* stored = tensor.raw().quantization();
    const int scales = stored != nullptr ? SizeOf(stored->scale()) : 0;
    if (scales == 0) return OkStatus();
    LISSOM_TRY(CountEntries(static_cast<size_t>(scales)));
    const int zero_points = SizeOf(stored->zero_point());
    LISSOM_ENSURE(zero_points <= 1 || zero_points == scales, "it has {} scales but {} zero points",
                  scales, zero_points);
    const Quantization quantization = tensor.quantization();
    if (!quantization.per_channel()) return OkStatus();
    const Shape shape = tensor.shape();
    LISSOM_ENSURE(quantization.axis >= 0 && quantization.axis < shape.rank() &&
                      shape[quantization.axis] == quantization.scale_count,
                  "its {} scales do not match axis {} of shape {}", scales, stored->axis(), shape);
    return OkStatus();
  }

  Status CheckSignature(const SignatureDef& signature) {
    LISSOM_ENSURE(signature.subgraph() >= 0 && signature.subgraph() < model_.subgraph_count(),
                  "subgraph index {} is out of range", signature.subgraph());
    const SubgraphDef graph = model_.subgraph(signature.subgraph());
    for (int index = 0; index < signature.input_count() + signature.output_count(); ++index) {
      const int32_t tensor = index < signature.input_count()
                                 ? signature.input(index).tensor
                                 : signature.output(index - signature.input_count()).tensor;
      LISSOM_TRY(CheckIndices({&tensor, 1}, graph, 0));
    }
    return OkStatus();
  }

  const Model& model_;
  const schema::Model& root_;
  int64_t tensors_ = 0;
  int64_t operators_ = 0;
  int64_t entries_ = 0;
};

}  // namespace

Result<Model> Model::Verify(Bytes file) {
  LISSOM_TRY(VerifyContainer(file));
  const Model model(file);
  LISSOM_TRY(ContentVerifier(model).Run());
  return model;
}

}  // namespace lissom
