#include "lissom/format/model.h"

#include <algorithm>

#include "lissom/format/options.h"

namespace lissom {
namespace {

Bytes InlineOrTrailing(const uint8_t* file, const flatbuffers::Vector<uint8_t>* inline_data,
                       uint64_t offset, uint64_t size) {
  if (offset > 1) return {file + offset, static_cast<size_t>(size)};
  return AsSpan(inline_data);
}

Bytes BufferBytes(const uint8_t* file, uint32_t index) {
  const auto* buffers = schema::GetModel(file)->buffers();
  if (index == 0 && SizeOf(buffers) == 0) return {};
  const schema::Buffer& buffer = *buffers->Get(index);
  return InlineOrTrailing(file, buffer.data(), buffer.offset(), buffer.size());
}

SignatureDef::Port ToPort(const schema::NamedTensor& port) {
  return {AsText(port.name()), static_cast<int32_t>(port.tensor())};
}

}  // namespace

std::string_view TensorDef::name() const { return AsText(tensor_->name()); }
DataType TensorDef::type() const { return static_cast<DataType>(tensor_->type()); }
Shape TensorDef::shape() const { return Shape(AsSpan(tensor_->shape())); }
Indices TensorDef::shape_signature() const { return AsSpan(tensor_->shape_signature()); }
bool TensorDef::is_variable() const { return tensor_->is_variable(); }
bool TensorDef::is_sparse() const { return tensor_->sparsity() != nullptr; }
Bytes TensorDef::data() const { return BufferBytes(file_, tensor_->buffer()); }

Quantization TensorDef::quantization() const {
  const schema::Quantization* stored = tensor_->quantization();
  if (stored == nullptr || SizeOf(stored->scale()) == 0) return {};
  Quantization result;
  result.scales = stored->scale()->data();
  result.scale_count = SizeOf(stored->scale());
  if (SizeOf(stored->zero_point()) != 0) result.zero_points = stored->zero_point()->Data();
  result.zero_point_per_channel = SizeOf(stored->zero_point()) > 1;
  // Early converters gave a bias the axis of its filter; a vector has only one.
  const int32_t axis = SizeOf(tensor_->shape()) > 1 ? stored->axis() : 0;
  result.axis = std::clamp<int32_t>(axis, -1, kMaxRank);
  return result;
}

OpId OperatorDef::id() const {
  const schema::OperatorCode& stored =
      *schema::GetModel(file_)->operator_codes()->Get(op_->code_index());
  OpId id;
  id.code = static_cast<BuiltinOp>(std::max<int32_t>(stored.narrow_code(), stored.code()));
  if (id.code == BuiltinOp::kCustom) id.custom_name = AsText(stored.custom_name());
  id.version = stored.version();
  return id;
}
Indices OperatorDef::inputs() const { return AsSpan(op_->inputs()); }
Indices OperatorDef::outputs() const { return AsSpan(op_->outputs()); }
Indices OperatorDef::intermediates() const { return AsSpan(op_->intermediates()); }
Bytes OperatorDef::custom_options() const {
  return InlineOrTrailing(file_, op_->custom_options(), op_->custom_options_offset(),
                          op_->custom_options_size());
}

std::string_view SubgraphDef::name() const { return AsText(graph_->name()); }
int SubgraphDef::tensor_count() const { return SizeOf(graph_->tensors()); }
TensorDef SubgraphDef::tensor(int index) const { return {file_, *graph_->tensors()->Get(index)}; }
int SubgraphDef::operator_count() const { return SizeOf(graph_->operators()); }
OperatorDef SubgraphDef::op(int index) const { return {file_, *graph_->operators()->Get(index)}; }
Indices SubgraphDef::inputs() const { return AsSpan(graph_->inputs()); }
Indices SubgraphDef::outputs() const { return AsSpan(graph_->outputs()); }

std::string_view SignatureDef::key() const { return AsText(signature_->key()); }
int SignatureDef::subgraph() const { return static_cast<int>(signature_->subgraph()); }
int SignatureDef::input_count() const { return SizeOf(signature_->inputs()); }
int SignatureDef::output_count() const { return SizeOf(signature_->outputs()); }
SignatureDef::Port SignatureDef::input(int index) const {
  return ToPort(*signature_->inputs()->Get(index));
}
SignatureDef::Port SignatureDef::output(int index) const {
  return ToPort(*signature_->outputs()->Get(index));
}

std::string_view Model::description() const {
  return AsText(schema::GetModel(file_.data())->description());
}
int Model::subgraph_count() const { return SizeOf(schema::GetModel(file_.data())->subgraphs()); }
SubgraphDef Model::subgraph(int index) const {
  return {file_.data(), *schema::GetModel(file_.data())->subgraphs()->Get(index)};
}
int Model::signature_count() const { return SizeOf(schema::GetModel(file_.data())->signatures()); }
SignatureDef Model::signature(int index) const {
  return SignatureDef(*schema::GetModel(file_.data())->signatures()->Get(index));
}
int Model::metadata_count() const { return SizeOf(schema::GetModel(file_.data())->metadata()); }
Model::Metadata Model::metadata(int index) const {
  const schema::Metadata& entry = *schema::GetModel(file_.data())->metadata()->Get(index);
  return {AsText(entry.name()), BufferBytes(file_.data(), entry.buffer())};
}

std::optional<Bytes> Model::FindMetadata(std::string_view name) const {
  for (int index = 0; index < metadata_count(); ++index) {
    if (metadata(index).name == name) return metadata(index).data;
  }
  return std::nullopt;
}

}  // namespace lissom
