// In a compiled model this file takes the place of the .tflite reader. A definition's `file_`
// points at the CustomNode, or the Tensor, that it describes; the graph is that node alone.
#ifdef LISSOM_COMPILED

#include "codegen/device/node.h"

namespace lissom {
namespace {

const compiled::CustomNode& NodeAt(const uint8_t* file) {
  return *reinterpret_cast<const compiled::CustomNode*>(file);
}
const Tensor& TensorAt(const uint8_t* file) { return *reinterpret_cast<const Tensor*>(file); }

}  // namespace

OpId OperatorDef::id() const { return NodeAt(file_).id; }
Indices OperatorDef::inputs() const { return NodeAt(file_).fixed.inputs; }
Indices OperatorDef::outputs() const { return NodeAt(file_).fixed.outputs; }
Indices OperatorDef::intermediates() const { return {}; }
Bytes OperatorDef::custom_options() const { return NodeAt(file_).options; }

int SubgraphDef::tensor_count() const { return static_cast<int>(NodeAt(file_).is_constant.size()); }
TensorDef SubgraphDef::tensor(int index) const {
  return {reinterpret_cast<const uint8_t*>(NodeAt(file_).fixed.tensors + index),
          *reinterpret_cast<const schema::Tensor*>(graph_)};
}

std::string_view TensorDef::name() const { return ""; }
DataType TensorDef::type() const { return TensorAt(file_).type; }
Shape TensorDef::shape() const { return TensorAt(file_).shape; }
Indices TensorDef::shape_signature() const { return {}; }
Quantization TensorDef::quantization() const { return TensorAt(file_).quantization; }
bool TensorDef::is_sparse() const { return false; }
// An op reads a constant through its context.
Bytes TensorDef::data() const { return {}; }

}  // namespace lissom

#endif
