#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "lissom/host/model_file.h"
#include "support/model_builder.h"
#include "support/status_checks.h"

namespace lissom::testing {
namespace {

// Tensors: 0 is the input, 1 a constant, 2 their sum.
GraphSpec SumGraph() {
  GraphSpec graph;
  const int32_t input = graph.AddInput({2});
  graph.outputs = {graph.AddNode(BuiltinOp::kAdd, {input, graph.AddConstant<float>({2}, {1, 2})})};
  graph.tensors[1].name = "weights";
  return graph;
}

Status VerifyChanged(const std::function<void(GraphSpec&)>& change) {
  GraphSpec graph = SumGraph();
  change(graph);
  return ModelFile::Copy(BuildModel({graph})).status();
}

// What the model builder does not write. The file has one uint8 tensor of four values, and one op.
struct RawFile {
  static constexpr size_t kBytes = 1024;  // After padding; the last four are 1, 2, 3, 4.

  uint32_t version = 3;
  uint32_t buffer = 1;
  uint64_t offset = kBytes - 4;
  uint64_t size = 4;
  uint32_t code_index = 0;
  uint32_t metadata_buffer = 1;
  uint32_t signature_graph = 0;
  uint32_t signature_tensor = 0;

  Result<ModelFile> Open() const {
    flatbuffers::FlatBufferBuilder out;
    const std::vector<int32_t> shape = {4};
    const std::vector tensors = {
        schema::CreateTensorDirect(out, &shape, static_cast<int8_t>(DataType::kUInt8), buffer)};
    const std::vector ops = {schema::CreateOperator(out, code_index)};
    const std::vector codes = {schema::CreateOperatorCode(out)};
    const std::vector graphs = {
        schema::CreateSubgraphDirect(out, &tensors, nullptr, nullptr, &ops)};
    const std::vector buffers = {schema::CreateBuffer(out),
                                 schema::CreateBuffer(out, 0, offset, size)};
    const std::vector metadata = {schema::CreateMetadataDirect(out, "notes", metadata_buffer)};
    const std::vector ports = {schema::CreateNamedTensorDirect(out, "x", signature_tensor)};
    const std::vector signatures = {
        schema::CreateSignatureDirect(out, nullptr, &ports, "run", signature_graph)};
    schema::FinishModelBuffer(out, schema::CreateModelDirect(out, version, &codes, &graphs, "",
                                                             &buffers, &metadata, &signatures));
    std::vector<uint8_t> file(out.GetBufferPointer(), out.GetBufferPointer() + out.GetSize());
    file.resize(kBytes - 4);
    file.insert(file.end(), {1, 2, 3, 4});
    return ModelFile::Copy(file);
  }
};

TEST(Model, ReadsWhatWasWritten) {
  const Result<ModelFile> file = ModelFile::Copy(BuildModel({SumGraph()}));
  ASSERT_OK(file);
  const SubgraphDef graph = file->model().subgraph(0);
  EXPECT_EQ(graph.tensor(1).name(), "weights");
  EXPECT_EQ(graph.tensor(1).shape(), Shape{2});
  EXPECT_EQ(graph.tensor(1).data().size(), 8U);
  EXPECT_EQ(graph.op(0).id().name(), "ADD");
  EXPECT_TRUE(std::ranges::equal(graph.op(0).inputs(), std::vector{0, 1}));
  EXPECT_TRUE(OptionsOf<schema::AddOptions>(graph.op(0)).pot_scale_int16());
}

TEST(Model, ReadsTrailingBuffersMetadataAndSignatures) {
  const Result<ModelFile> file = RawFile().Open();
  ASSERT_OK(file);
  const Model& model = file->model();
  const std::vector<uint8_t> values = {1, 2, 3, 4};
  EXPECT_TRUE(std::ranges::equal(model.subgraph(0).tensor(0).data(), values));
  EXPECT_TRUE(std::ranges::equal(model.FindMetadata("notes").value_or(Bytes()), values));
  EXPECT_FALSE(model.FindMetadata("other"));
  EXPECT_EQ(model.signature(0).key(), "run");
  EXPECT_EQ(model.signature(0).output(0).name, "x");
}

TEST(Verify, RefusesEveryTruncation) {
  const std::vector<uint8_t> file = BuildModel({SumGraph()});
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_ERROR(ModelFile::Copy(Bytes(file).first(size)), size < 8 ? "bytes long" : "truncated")
        << size;
  }
}

TEST(Verify, RefusesOtherFiles) {
  std::vector<uint8_t> file = BuildModel({SumGraph()});
  EXPECT_ERROR(Model::Verify(Bytes(file).subspan(1)), "aligned");
  file[4] = 'X';
  EXPECT_ERROR(ModelFile::Copy(file), "not a .tflite model");
  EXPECT_ERROR(ModelFile::Copy(BuildModel({})), "no graph");
  EXPECT_ERROR(RawFile{.version = 4}.Open(), "schema version 4");
}

TEST(Verify, NamesIndicesOutOfRange) {
  EXPECT_ERROR(VerifyChanged([](GraphSpec& g) { g.inputs = {3}; }), "inputs: tensor index 3");
  EXPECT_ERROR(VerifyChanged([](GraphSpec& g) { g.outputs = {-1}; }), "outputs: tensor index -1");
  EXPECT_ERROR(VerifyChanged([](GraphSpec& g) { g.nodes[0].inputs[1] = -2; }),
               "node 0: tensor index -2");
  EXPECT_ERROR(VerifyChanged([](GraphSpec& g) { g.nodes[0].outputs = {kNoTensor}; }),
               "node 0: tensor index -1");
  EXPECT_ERROR(RawFile{.buffer = 2}.Open(), "buffer index 2");
  EXPECT_ERROR(RawFile{.code_index = 1}.Open(), "op code index 1");
  EXPECT_ERROR(RawFile{.metadata_buffer = 9}.Open(), "metadata 0: buffer index 9");
  EXPECT_ERROR(RawFile{.signature_graph = 1}.Open(), "signature 0: subgraph index 1");
  EXPECT_ERROR(RawFile{.signature_tensor = 1}.Open(), "signature 0: tensor index 1");
}

TEST(Verify, NamesBadShapesAndTypes) {
  const auto with_shape = [](std::vector<int32_t> shape) {
    return VerifyChanged([&](GraphSpec& g) { g.tensors[0].shape = shape; });
  };
  EXPECT_ERROR(with_shape({65536, 65536}), "overflows the limit of 2147483647 elements");
  EXPECT_ERROR(with_shape({1 << 30}), "overflows the limit of 2147483647 bytes");
  EXPECT_ERROR(with_shape({-1}), "negative size");
  EXPECT_ERROR(with_shape(std::vector<int32_t>(9, 1)), "rank 9");
  EXPECT_ERROR(VerifyChanged([](GraphSpec& g) { g.tensors[0].type = DataType{99}; }),
               "element type 99");
}

TEST(Verify, NamesShortBuffers) {
  EXPECT_ERROR(VerifyChanged([](GraphSpec& g) { g.tensors[1].data.pop_back(); }),
               "tensor 1 'weights': float32 [2] needs 8 bytes but its buffer has 7");
  EXPECT_ERROR(VerifyChanged([](GraphSpec& g) { g.tensors[1].type = DataType::kString; }),
               "strings");
  EXPECT_ERROR(RawFile{.size = 3}.Open(), "needs 4 bytes");
  EXPECT_ERROR(RawFile{.size = 5}.Open(), "outside the file");
  EXPECT_ERROR(RawFile{.size = UINT64_MAX}.Open(), "outside the file");
  EXPECT_ERROR(RawFile{.offset = UINT64_MAX}.Open(), "outside the file");
}

TEST(Verify, ChecksQuantizationAgainstTheShape) {
  const auto with = [](size_t scales, size_t zero_points, int32_t axis) {
    return VerifyChanged([&](GraphSpec& g) {
      g.tensors[1].scales.assign(scales, 1);
      g.tensors[1].zero_points.assign(zero_points, 0);
      g.tensors[1].quantized_axis = axis;
    });
  };
  EXPECT_ERROR(with(3, 3, 0), "3 scales do not match");
  EXPECT_ERROR(with(2, 3, 0), "2 scales but 3 zero points");
  // Early converters gave a bias its filter's axis.
  EXPECT_OK(with(2, 2, 3));
}

TEST(Verify, HasLimits) {
  const std::vector<GraphSpec> graphs(kMaxSubgraphs + 1);
  EXPECT_ERROR(ModelFile::Copy(BuildModel(graphs)), "limit of 4096 subgraphs");
}

TEST(ModelFile, NamesPathsThatAreNotModels) {
  EXPECT_EQ(ModelFile::Open("no such.tflite").status().code(), StatusCode::kNotFound);
  EXPECT_ERROR(ModelFile::Open("tests"), "tests: not a regular file");
  EXPECT_ERROR(ModelFile::Open("LICENSE"), "LICENSE: not a .tflite model");
}

TEST(ModelFile, CopiesOnlyMisalignedBytes) {
  std::vector<uint8_t> file = BuildModel({SumGraph()});
  EXPECT_EQ(ModelFile::Borrow(file)->model().bytes().data(), file.data());
  file.insert(file.begin(), 0);
  EXPECT_OK(ModelFile::Borrow(Bytes(file).subspan(1)));
}

}  // namespace
}  // namespace lissom::testing
