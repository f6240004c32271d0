#include "format/structure.h"

#include <gtest/gtest.h>

#include <random>

#include "lissom/host/model_file.h"
#include "support/model_builder.h"
#include "support/paths.h"

namespace lissom::testing {
namespace {

// Damages one byte at a time, and expects the verdict of FlatBuffers' own verifier.
void ExpectTheLibrarysVerdicts(std::vector<uint8_t> file, int rounds) {
  constexpr int kMaxTables = 1'000'000;
  ASSERT_TRUE(HasModelStructure(file, kMaxTables));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    const size_t at = 8 + random() % (file.size() - 8);
    const uint8_t original = file[at];
    file[at] = static_cast<uint8_t>(round % 2 == 0 ? random() : original ^ (1U << random() % 8));
    flatbuffers::Verifier verifier(file.data(), file.size());
    const bool expected = schema::VerifyModelBuffer(verifier);
    ASSERT_EQ(HasModelStructure(file, kMaxTables), expected) << at << " = " << int{file[at]};
    refused += expected ? 0 : 1;
    file[at] = original;
  }
  EXPECT_GT(refused, 0);
}

TEST(Structure, AgreesWithFlatBuffersOnEveryKindOfOptions) {
  for (const schema::BuiltinOptions type : schema::EnumValuesBuiltinOptions()) {
    // Eight-byte fields that also read as offsets to empty vectors and strings.
    const auto write = [](flatbuffers::FlatBufferBuilder& out) {
      const auto empty = out.CreateString("");
      const flatbuffers::uoffset_t start = out.StartTable();
      for (flatbuffers::voffset_t slot = 4; slot < 24; slot += 2) {
        out.Align(8);
        out.PushElement<uint32_t>(0);
        out.AddOffset(slot, empty);
      }
      return flatbuffers::Offset<void>(out.EndTable(start));
    };
    GraphSpec graph;
    graph.outputs = {graph.AddNode(BuiltinOp::kAdd, {graph.AddInput({1})}, {type, write})};
    ExpectTheLibrarysVerdicts(BuildModel({graph}), 1500);
  }
}

TEST(Structure, AgreesWithFlatBuffersOnRealModels) {
  LISSOM_SKIP_WITHOUT_CORPUS();
  for (const std::string name :
       {"tflm_hello_world_int8", "tflm_audio_preprocessor", "mww_v2_vad"}) {
    const Result<ModelFile> file = ModelFile::Open(CorpusPath("models/" + name + ".tflite"));
    ASSERT_TRUE(file.ok());
    const Bytes bytes = file->model().bytes();
    ExpectTheLibrarysVerdicts({bytes.begin(), bytes.end()}, 2000);
  }
}

}  // namespace
}  // namespace lissom::testing
