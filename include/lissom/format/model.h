// A verified, zero-copy view of a .tflite file. Every view borrows the file's bytes, and every
// string view is followed by a NUL.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "lissom/base/result.h"
#include "lissom/base/tensor.h"
#include "lissom/format/builtin_op.h"

namespace lissom {

namespace schema {
struct Operator;
struct Signature;
struct Subgraph;
struct Tensor;
}  // namespace schema

using Bytes = std::span<const uint8_t>;
using Indices = std::span<const int32_t>;

// Stands for an omitted optional input in an op's index list.
inline constexpr int32_t kNoTensor = -1;

// Models past these limits are refused. Each counts the whole model.
inline constexpr int kMaxSubgraphs = 1 << 12;
inline constexpr int kMaxTensors = 1 << 18;
inline constexpr int kMaxOperators = 1 << 17;
inline constexpr int kMaxListEntries = 1 << 24;  // Tensor indices and quantisation parameters.

class TensorDef {
 public:
  TensorDef(const uint8_t* file, const schema::Tensor& tensor) : file_(file), tensor_(&tensor) {}

  [[gnu::pure]] std::string_view name() const;
  DataType type() const;
  Shape shape() const;
  // Empty, or the shape with -1 on the axes meant to be resized.
  Indices shape_signature() const;
  Quantization quantization() const;
  // Keeps its value from one inference to the next.
  bool is_variable() const;
  // A sparse tensor's data holds only the stored values; its index arrays are not verified here.
  bool is_sparse() const;
  // Empty unless the tensor is a constant. May be misaligned for the type.
  Bytes data() const;
  const schema::Tensor& raw() const { return *tensor_; }

 private:
  const uint8_t* file_;
  const schema::Tensor* tensor_;
};

// Which op a node asks for.
struct OpId {
  BuiltinOp code = BuiltinOp::kCustom;
  std::string_view custom_name;  // Only with kCustom.
  int32_t version = 1;

  std::string_view name() const {
    return code == BuiltinOp::kCustom ? custom_name : BuiltinOpName(code);
  }
  bool operator==(const OpId&) const = default;
};

class OperatorDef {
 public:
  OperatorDef(const uint8_t* file, const schema::Operator& op) : file_(file), op_(&op) {}

  OpId id() const;
  Indices inputs() const;
  Indices outputs() const;
  Indices intermediates() const;
  Bytes custom_options() const;
  // Read builtin options with lissom/format/options.h.
  const schema::Operator& raw() const { return *op_; }

 private:
  const uint8_t* file_;
  const schema::Operator* op_;
};

class SubgraphDef {
 public:
  SubgraphDef(const uint8_t* file, const schema::Subgraph& graph) : file_(file), graph_(&graph) {}

  std::string_view name() const;
  int tensor_count() const;
  TensorDef tensor(int index) const;
  int operator_count() const;
  OperatorDef op(int index) const;
  Indices inputs() const;
  Indices outputs() const;

 private:
  const uint8_t* file_;
  const schema::Subgraph* graph_;
};

// A named entry point: a subgraph with names for its inputs and outputs.
class SignatureDef {
 public:
  struct Port {
    std::string_view name;
    int32_t tensor;
  };
  explicit SignatureDef(const schema::Signature& signature) : signature_(&signature) {}

  std::string_view key() const;
  int subgraph() const;
  int input_count() const;
  Port input(int index) const;
  int output_count() const;
  Port output(int index) const;

 private:
  const schema::Signature* signature_;
};

class Model {
 public:
  // 32-bit processors read 64-bit values a word at a time.
  static constexpr size_t kAlignment = kIsFirmware ? sizeof(void*) : 8;

  struct Metadata {
    std::string_view name;
    Bytes data;
  };

  // Checks the file's structure, every index and shape, and the size of every constant, so that
  // nothing the accessors return points outside it. `file` must be aligned to kAlignment, stay
  // unchanged and outlive the model.
  static Result<Model> Verify(Bytes file);

  Bytes bytes() const { return file_; }
  std::string_view description() const;
  int subgraph_count() const;  // At least 1; the first is the main graph.
  SubgraphDef subgraph(int index) const;
  int signature_count() const;
  SignatureDef signature(int index) const;
  int metadata_count() const;
  Metadata metadata(int index) const;
  std::optional<Bytes> FindMetadata(std::string_view name) const;

 private:
  explicit Model(Bytes file) : file_(file) {}
  Bytes file_;
};

}  // namespace lissom
