#include "tasks/face_models.h"

#include <utility>

#include "lissom/tasks/model_search.h"
#include "tasks/bundle.h"
#include "tasks/metadata.h"

namespace lissom {
namespace {

bool IsGiven(const auto& source) {
  const auto* path = std::get_if<std::string>(&source);
  return path == nullptr || !path->empty();
}

struct Role {
  const char* name;
  const char* entry;         // In a bundle, or null.
  const char* default_file;  // For FindModel.
};

Result<NamedModel> Locate(const ModelSource& source, Bundle* bundle, const Role& role) {
  if (const auto* file = std::get_if<ModelFile>(&source)) {
    return NamedModel{*file, "the model in memory", role.name};
  }
  std::string path = std::get<std::string>(source);
  if (path.empty() && bundle != nullptr && role.entry != nullptr) {
    LISSOM_ASSIGN(const Bundle::Entry entry, bundle->Read(role.entry));
    const Result<ModelFile> file = ModelFile::Borrow(entry.bytes, entry.owner);
    LISSOM_TRY(file.status().WithContext("{}", entry.name));
    return NamedModel{*file, entry.name, role.name};
  }
  if (path.empty()) {
    LISSOM_ASSIGN(path, FindModel(role.default_file));
  }
  LISSOM_ASSIGN(const ModelFile file, ModelFile::Open(path));
  return NamedModel{file, path, role.name};
}

Result<NamedModel> OpenModel(const ModelSource& source, Bundle* bundle, const Role& role) {
  Result<NamedModel> model = Locate(source, bundle, role);
  LISSOM_TRY(model.status().WithContext("cannot load the {}", role.name));
  return model;
}

Result<std::vector<vision::CanonicalPoint>> OpenCanonicalFace(Bundle& bundle) {
  LISSOM_ASSIGN(const Bundle::Entry entry,
                bundle.Read("geometry_pipeline_metadata_landmarks.binarypb"));
  auto points = ReadCanonicalFace(entry.bytes);
  LISSOM_TRY(points.status().WithContext("{} is not a canonical face", entry.name));
  return points;
}

}  // namespace

Result<FaceModels> FaceModels::Open(const FaceLandmarkerOptions& options) {
  std::unique_ptr<Bundle> bundle;
  if (IsGiven(options.bundle)) {
    LISSOM_ASSIGN(bundle, Bundle::Open(options.bundle));
  }
  const auto open = [&](const ModelSource& source, const Role& role) {
    return OpenModel(source, bundle.get(), role);
  };

  const bool is_near = options.search == FaceSearch::kShortRange;
  LISSOM_ASSIGN(
      NamedModel detector,
      open(options.detector_model, {"face detector", is_near ? "face_detector.tflite" : nullptr,
                                    is_near ? "face_detection_short_range.tflite"
                                            : "face_detection_full_range_sparse.tflite"}));
  const bool attention = options.attention && !options.iris_pass;
  LISSOM_ASSIGN(NamedModel mesh,
                open(options.landmark_model,
                     {"face landmark model", "face_landmarks_detector.tflite",
                      attention ? "face_landmark_with_attention.tflite" : "face_landmark.tflite"}));
  FaceModels models = {std::move(detector), std::move(mesh),
                       bundle != nullptr && is_near && !IsGiven(options.detector_model)};
  if (options.iris_pass) {
    LISSOM_ASSIGN(models.iris,
                  open(options.iris_model, {"model of the iris", nullptr, "iris_landmark.tflite"}));
  }
  if (options.blendshapes && (bundle != nullptr || IsGiven(options.blendshape_model))) {
    LISSOM_ASSIGN(models.blendshapes, open(options.blendshape_model,
                                           {"blendshape model", "face_blendshapes.tflite", ""}));
  }
  if (options.transform && bundle != nullptr) {
    LISSOM_ASSIGN(models.canonical_face, OpenCanonicalFace(*bundle));
  }
  return models;
}

}  // namespace lissom
