// Writes small .tflite files for C++ tests.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "lissom/format/options.h"

namespace lissom::testing {

struct TensorSpec {
  DataType type = DataType::kFloat32;
  std::vector<int32_t> shape;
  std::vector<uint8_t> data;
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int32_t quantized_axis = 0;
  bool is_variable = false;
  std::string name;
};

struct OptionsSpec {
  schema::BuiltinOptions type = schema::BuiltinOptions::NONE;
  std::function<flatbuffers::Offset<void>(flatbuffers::FlatBufferBuilder&)> write;
};

// `Options(schema::CreateAddOptions, schema::FusedActivation::RELU, true)`: every field is given.
template <typename Table, typename... Fields>
OptionsSpec Options(flatbuffers::Offset<Table> (*create)(flatbuffers::FlatBufferBuilder&,
                                                         Fields...),
                    std::type_identity_t<Fields>... fields) {
  return {schema::BuiltinOptionsTraits<Table>::enum_value,
          [=](flatbuffers::FlatBufferBuilder& out) { return create(out, fields...).Union(); }};
}

struct NodeSpec {
  BuiltinOp code = BuiltinOp::kCustom;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  OptionsSpec options;
  std::string custom_name;
  std::vector<uint8_t> custom_options;
  int32_t version = 1;
};

struct GraphSpec {
  std::vector<TensorSpec> tensors;
  std::vector<NodeSpec> nodes;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;

  // These return the new tensor's index.
  int32_t AddTensor(std::vector<int32_t> shape = {}, DataType type = DataType::kFloat32);
  int32_t AddInput(std::vector<int32_t> shape, DataType type = DataType::kFloat32);
  template <typename T>
  int32_t AddConstant(std::vector<int32_t> shape, const std::vector<T>& values) {
    const int32_t index = AddTensor(std::move(shape), kDataTypeOf<T>);
    tensors.back().data.resize(values.size() * sizeof(T));
    CopyBytes(tensors.back().data.data(), values.data(), tensors.back().data.size());
    return index;
  }
  // Adds a node with one output, whose shape is left to the op.
  int32_t AddNode(BuiltinOp code, std::vector<int32_t> node_inputs, OptionsSpec options = {},
                  DataType output_type = DataType::kFloat32);
  int32_t AddCustomNode(std::string name, std::vector<int32_t> node_inputs);
};

std::vector<uint8_t> BuildModel(const std::vector<GraphSpec>& graphs);

}  // namespace lissom::testing
