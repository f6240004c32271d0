#include "support/model_builder.h"

namespace lissom::testing {

int32_t GraphSpec::AddTensor(std::vector<int32_t> shape, DataType type) {
  tensors.push_back({.type = type, .shape = std::move(shape)});
  return static_cast<int32_t>(tensors.size()) - 1;
}

int32_t GraphSpec::AddInput(std::vector<int32_t> shape, DataType type) {
  return inputs.emplace_back(AddTensor(std::move(shape), type));
}

int32_t GraphSpec::AddNode(BuiltinOp code, std::vector<int32_t> node_inputs, OptionsSpec options,
                           DataType output_type) {
  const int32_t output = AddTensor({}, output_type);
  nodes.push_back({code, std::move(node_inputs), {output}, std::move(options)});
  return output;
}

int32_t GraphSpec::AddCustomNode(std::string name, std::vector<int32_t> node_inputs) {
  const int32_t output = AddNode(BuiltinOp::kCustom, std::move(node_inputs));
  nodes.back().custom_name = std::move(name);
  return output;
}

std::vector<uint8_t> BuildModel(const std::vector<GraphSpec>& graphs) {
  flatbuffers::FlatBufferBuilder out;
  std::vector<flatbuffers::Offset<schema::Buffer>> buffers = {schema::CreateBuffer(out)};
  std::vector<flatbuffers::Offset<schema::OperatorCode>> codes;
  std::vector<flatbuffers::Offset<schema::Subgraph>> subgraphs;
  for (const GraphSpec& graph : graphs) {
    std::vector<flatbuffers::Offset<schema::Tensor>> tensors;
    for (const TensorSpec& tensor : graph.tensors) {
      uint32_t buffer = 0;
      if (!tensor.data.empty()) {
        buffer = static_cast<uint32_t>(buffers.size());
        buffers.push_back(schema::CreateBufferDirect(out, &tensor.data));
      }
      const auto quantization = schema::CreateQuantizationDirect(
          out, nullptr, nullptr, &tensor.scales, &tensor.zero_points,
          schema::QuantizationDetails::NONE, 0, tensor.quantized_axis);
      tensors.push_back(
          schema::CreateTensorDirect(out, &tensor.shape, static_cast<int8_t>(tensor.type), buffer,
                                     tensor.name.c_str(), quantization, tensor.is_variable));
    }
    std::vector<flatbuffers::Offset<schema::Operator>> operators;
    for (const NodeSpec& node : graph.nodes) {
      const auto options = node.options.write ? node.options.write(out) : 0;
      operators.push_back(schema::CreateOperatorDirect(
          out, static_cast<uint32_t>(codes.size()), &node.inputs, &node.outputs, node.options.type,
          options, &node.custom_options));
      codes.push_back(schema::CreateOperatorCodeDirect(
          out, 0, node.custom_name.c_str(), node.version, static_cast<int32_t>(node.code)));
    }
    subgraphs.push_back(
        schema::CreateSubgraphDirect(out, &tensors, &graph.inputs, &graph.outputs, &operators));
  }
  schema::FinishModelBuffer(out,
                            schema::CreateModelDirect(out, 3, &codes, &subgraphs, "", &buffers));
  return {out.GetBufferPointer(), out.GetBufferPointer() + out.GetSize()};
}

}  // namespace lissom::testing
