#include <fstream>
#include <string>
#include <vector>

#include "portrait.h"
#include "tasks/blendshape_model.h"
#include "tasks/face_models.h"

namespace lissom {
namespace {

// The words that follow `key` in a text proto.
std::vector<std::string> ValuesOf(const char* file, std::string_view key) {
  std::ifstream text(testing::CorpusPath(file));
  std::vector<std::string> values;
  for (std::string word; text >> word;) {
    if (word == key) text >> values.emplace_back();
  }
  return values;
}

TEST(BlendshapeModel, MatchesMediaPipesGoldenScores) {
  LISSOM_SKIP_WITHOUT_CORPUS();
  const auto xs = ValuesOf("faces/face_blendshapes_in_landmarks.prototxt", "x:");
  const auto ys = ValuesOf("faces/face_blendshapes_in_landmarks.prototxt", "y:");
  const auto expected = ValuesOf("faces/face_blendshapes_out.prototxt", "score:");
  ASSERT_EQ(xs.size(), 478U);
  ASSERT_EQ(expected.size(), 52U);
  std::vector<vision::Landmark> landmarks(xs.size());
  for (size_t i = 0; i < xs.size(); ++i) landmarks[i] = {std::stof(xs[i]), std::stof(ys[i])};

  const auto models = FaceModels::Open({.bundle = testing::BundlePath()});
  ASSERT_OK(models);
  auto model = BlendshapeModel::Create(*models->blendshapes, {});
  ASSERT_OK(model);
  std::array<float, kBlendshapeCount> scores = {};
  // The size of the photo that the landmarks are from.
  ASSERT_OK(model->Run(landmarks, {820, 1024}, scores));
  for (size_t i = 0; i < scores.size(); ++i) {
    EXPECT_NEAR(scores[i], std::stof(expected[i]), 1e-4) << BlendshapeNames()[i];
  }
}

}  // namespace
}  // namespace lissom
