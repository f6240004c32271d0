// Calculators from a landmark model's tensors to points in the image.
#include <algorithm>
#include <cmath>

#include "calculators/support.h"
#include "lissom/vision/face_mesh.h"
#include "mediapipe/calculators/geometry_options.pb.h"

namespace lissom::calculators {
namespace {

using Points = std::vector<vision::Landmark>;

std::span<const int32_t> SpanOf(const google::protobuf::RepeatedField<int32_t>& indices) {
  return {indices.data(), static_cast<size_t>(indices.size())};
}

// Sends the first tensor's values as FLOATS, or its only value as FLOAT.
class TensorsToFloatsCalculator : public CalculatorBase {
  using Options = TensorsToFloatsCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("TENSORS").Set<Tensors>();
    Accept<float>(cc->Outputs(), "FLOAT");
    Accept<std::vector<float>>(cc->Outputs(), "FLOATS");
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Outputs(), {"FLOAT", "FLOATS"}));
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    sigmoid_ = cc->Options<Options>().activation() == Options::SIGMOID;
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    MP_ASSIGN_OR_RETURN(const std::span<const float> values,
                        FloatsOf(cc->Inputs().begin()->Get<Tensors>(), 0));
    const auto activate = [&](float value) { return sigmoid_ ? vision::Sigmoid(value) : value; };
    if (cc->Outputs().HasTag("FLOAT")) {
      LISSOM_REQUIRE(values.size() == 1, "FLOAT needs a tensor of one value, not {}",
                     values.size());
      Send(cc, "FLOAT", activate(values[0]));
    } else {
      std::vector<float> floats(values.size());
      std::ranges::transform(values, floats.begin(), activate);
      Send(cc, "FLOATS", std::move(floats));
    }
    return absl::OkStatus();
  }

 private:
  bool sigmoid_ = false;
};
REGISTER_CALCULATOR(TensorsToFloatsCalculator);

// Reads x, y, z, visibility and presence, as far as the first tensor has them for each landmark.
template <typename Options>
class LandmarkDecoder : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("TENSORS").Set<Tensors>();
    bool flips = false;
    for (PacketTypeSet* ports : {&cc->Inputs(), &cc->InputSidePackets()}) {
      for (const char* tag : {"FLIP_HORIZONTALLY", "FLIP_VERTICALLY"}) {
        Accept<bool>(*ports, tag);
        flips |= ports->HasTag(tag);
      }
    }
    Accept<LandmarkList>(cc->Outputs(), "LANDMARKS");
    Accept<NormalizedLandmarkList>(cc->Outputs(), "NORM_LANDMARKS");
    const auto& options = cc->Options<Options>();
    LISSOM_REQUIRE(options.num_landmarks() > 0, "`num_landmarks` must be positive");
    const bool needs_size = flips || options.flip_horizontally() || options.flip_vertically() ||
                            cc->Outputs().HasTag("NORM_LANDMARKS");
    LISSOM_REQUIRE(
        !needs_size || (options.input_image_width() > 0 && options.input_image_height() > 0),
        "NORM_LANDMARKS and flips need `input_image_width` and `input_image_height`");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    count_ = options.num_landmarks();
    decode_ = {
        {std::max(1, options.input_image_width()), std::max(1, options.input_image_height())},
        options.normalize_z(),
        options.flip_horizontally(),
        options.flip_vertically()};
    UpdateFlips(decode_, cc->InputSidePackets());
    visibility_sigmoid_ = options.visibility_activation() == Options::SIGMOID;
    presence_sigmoid_ = options.presence_activation() == Options::SIGMOID;
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto* tensors = Find<Tensors>(cc->Inputs(), "TENSORS");
    if (tensors == nullptr) return absl::OkStatus();
    MP_ASSIGN_OR_RETURN(const std::span<const float> values, FloatsOf(*tensors, 0));
    LISSOM_REQUIRE(values.size() >= count_, "the tensor has {} values, but `num_landmarks` is {}",
                   values.size(), count_);
    vision::LandmarkDecodeOptions decode = decode_;
    UpdateFlips(decode, cc->Inputs());
    points_.resize(count_);
    MP_RETURN_IF_ERROR(vision::DecodeLandmarks(values, decode, points_));
    if (cc->Outputs().HasTag("NORM_LANDMARKS")) {
      Send(cc, "NORM_LANDMARKS", MakeList<NormalizedLandmarkList>(values));
    }
    if (cc->Outputs().HasTag("LANDMARKS")) {
      const auto width = static_cast<float>(decode.input_size.width);
      const auto height = static_cast<float>(decode.input_size.height);
      vision::Project({.xx = width, .yy = height}, width * decode.z_divisor, points_);
      Send(cc, "LANDMARKS", MakeList<LandmarkList>(values));
    }
    return absl::OkStatus();
  }

 private:
  template <typename Ports>
  static void UpdateFlips(vision::LandmarkDecodeOptions& decode, const Ports& ports) {
    Update(decode.flip_horizontally, ports, "FLIP_HORIZONTALLY");
    Update(decode.flip_vertically, ports, "FLIP_VERTICALLY");
  }

  template <typename List>
  List MakeList(std::span<const float> values) const {
    List list;
    SetPoints(points_, list);
    const size_t stride = values.size() / count_;
    const auto read = [&](size_t index, bool sigmoid) {
      return sigmoid ? vision::Sigmoid(values[index]) : values[index];
    };
    for (size_t i = 0; stride > 3 && i < count_; ++i) {
      auto& landmark = (*list.mutable_landmark())[i];
      landmark.set_visibility(read(i * stride + 3, visibility_sigmoid_));
      if (stride > 4) landmark.set_presence(read(i * stride + 4, presence_sigmoid_));
    }
    return list;
  }

  size_t count_ = 0;
  vision::LandmarkDecodeOptions decode_;
  bool visibility_sigmoid_ = false;
  bool presence_sigmoid_ = false;
  Points points_;
};
using TensorsToLandmarksCalculator = LandmarkDecoder<TensorsToLandmarksCalculatorOptions>;
REGISTER_CALCULATOR(TensorsToLandmarksCalculator);
using TfLiteTensorsToLandmarksCalculator =
    LandmarkDecoder<TfLiteTensorsToLandmarksCalculatorOptions>;
REGISTER_CALCULATOR(TfLiteTensorsToLandmarksCalculator);

// Assembles one list from several, later ones overwriting earlier ones.
class LandmarksRefinementCalculator : public CalculatorBase {
  using Options = LandmarksRefinementCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    AcceptAll<NormalizedLandmarkList>(cc->Inputs(), "LANDMARKS");
    cc->Outputs().Tag("REFINED_LANDMARKS").Set<NormalizedLandmarkList>();
    const auto& options = cc->Options<Options>();
    const int inputs = cc->Inputs().NumEntries("LANDMARKS");
    LISSOM_REQUIRE(inputs > 0 && inputs == options.refinement_size(),
                   "there are {} LANDMARKS inputs and {} `refinement` entries", inputs,
                   options.refinement_size());
    MP_RETURN_IF_ERROR(CountLandmarks(options).status());
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    using Depth = vision::Refinement::Depth;
    const auto& options = cc->Options<Options>();
    MP_ASSIGN_OR_RETURN(count_, CountLandmarks(options));
    for (const Options::Refinement& entry : options.refinement()) {
      const Options::ZRefinement& z = entry.z_refinement();
      refinements_.push_back({SpanOf(entry.indexes_mapping()),
                              z.has_copy()             ? Depth::kCopy
                              : z.has_assign_average() ? Depth::kAverage
                                                       : Depth::kKeep,
                              SpanOf(z.assign_average().indexes_for_average())});
    }
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (AnyInputEmpty(cc)) return absl::OkStatus();
    whole_.assign(count_, {});
    const vision::Refinement* refinement = refinements_.data();
    for (const InputStream& input : cc->Inputs()) {
      ReadPoints(input.Get<NormalizedLandmarkList>(), part_);
      MP_RETURN_IF_ERROR(vision::Refine(part_, *refinement++, whole_)) << " in " << input.Name();
    }
    NormalizedLandmarkList list;
    SetPoints(whole_, list);
    Send(cc, "REFINED_LANDMARKS", std::move(list));
    return absl::OkStatus();
  }

 private:
  static absl::StatusOr<size_t> CountLandmarks(const Options& options) {
    std::vector<int> indices;
    for (const Options::Refinement& entry : options.refinement()) {
      indices.insert(indices.end(), entry.indexes_mapping().begin(), entry.indexes_mapping().end());
    }
    std::ranges::sort(indices);
    indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    LISSOM_REQUIRE(!indices.empty() && indices[0] == 0 && indices.back() == std::ssize(indices) - 1,
                   "the `indexes_mapping` entries must cover every index from 0 to their largest");
    return indices.size();
  }

  size_t count_ = 0;
  std::vector<vision::Refinement> refinements_;
  Points part_;
  Points whole_;
};
REGISTER_CALCULATOR(LandmarksRefinementCalculator);

// The base of nodes that move the points of each input list to the output of the same index.
class LandmarkMapper : public CalculatorBase {
 protected:
  template <typename Move>
  absl::Status SendMoved(CalculatorContext* cc, std::string_view tag, Move move) {
    for (int i = 0; i < cc->Inputs().NumEntries(tag); ++i) {
      Packet& input = cc->Inputs().Get(tag, i).Value();
      if (input.IsEmpty()) continue;
      MP_ASSIGN_OR_RETURN(const auto list, input.ConsumeOrCopy<NormalizedLandmarkList>());
      ReadPoints(*list, points_);
      move(points_);
      SetPoints(points_, *list);
      Send(cc, tag, std::move(*list), i);
    }
    return absl::OkStatus();
  }

  // z is scaled as the x axis is.
  absl::Status SendMapped(CalculatorContext* cc, std::string_view tag, const vision::Affine& map) {
    return SendMoved(
        cc, tag, [&](Points& points) { vision::Project(map, std::hypot(map.xx, map.yx), points); });
  }

 private:
  Points points_;
};

// From a crop's coordinates to the image's. NORM_RECT needs IMAGE_DIMENSIONS unless it is square.
class LandmarkProjectionCalculator : public LandmarkMapper {
  using Options = LandmarkProjectionCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    DeclarePairs<NormalizedLandmarkList>(cc, "NORM_LANDMARKS");
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Inputs(), {"NORM_RECT", "PROJECTION_MATRIX"}));
    if (cc->Inputs().HasTag("NORM_RECT")) {
      cc->Inputs().Tag("NORM_RECT").Set<NormalizedRect>();
      Accept<ImageSize>(cc->Inputs(), "IMAGE_DIMENSIONS");
    } else {
      cc->Inputs().Tag("PROJECTION_MATRIX").Set<Matrix4>();
      LISSOM_REQUIRE(!cc->Options<Options>().ignore_rotation(),
                     "`ignore_rotation` needs NORM_RECT");
    }
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    ignores_rotation_ = cc->Options<Options>().ignore_rotation();
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (const auto* matrix = Find<Matrix4>(cc->Inputs(), "PROJECTION_MATRIX")) {
      return SendMapped(cc, "NORM_LANDMARKS", AffineOf(*matrix));
    }
    const auto* rect = Find<NormalizedRect>(cc->Inputs(), "NORM_RECT");
    if (rect == nullptr) return absl::OkStatus();
    vision::Region region = RegionOf(*rect);
    if (ignores_rotation_) region.rotation = 0;
    if (!cc->Inputs().HasTag("IMAGE_DIMENSIONS")) {
      return SendMoved(cc, "NORM_LANDMARKS",
                       [&](Points& points) { vision::Project(region, points); });
    }
    const auto* size = Find<ImageSize>(cc->Inputs(), "IMAGE_DIMENSIONS");
    if (size == nullptr) return absl::OkStatus();
    return SendMapped(cc, "NORM_LANDMARKS", vision::RegionToImage(region, SizeOf(*size)));
  }

 private:
  bool ignores_rotation_ = false;
};
REGISTER_CALCULATOR(LandmarkProjectionCalculator);

class LandmarkLetterboxRemovalCalculator : public LandmarkMapper {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    DeclarePairs<NormalizedLandmarkList>(cc, "LANDMARKS");
    cc->Inputs().Tag("LETTERBOX_PADDING").Set<Padding>();
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto* padding = Find<Padding>(cc->Inputs(), "LETTERBOX_PADDING");
    return padding ? SendMapped(cc, "LANDMARKS", RemovalOf(*padding)) : absl::OkStatus();
  }
};
REGISTER_CALCULATOR(LandmarkLetterboxRemovalCalculator);

// Makes a detection whose keypoints are the landmarks, and whose box encloses them.
class LandmarksToDetectionCalculator : public CalculatorBase {
  using Options = LandmarksToDetectionCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("NORM_LANDMARKS").Set<NormalizedLandmarkList>();
    cc->Outputs().Tag("DETECTION").Set<Detection>();
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    selected_ = SpanOf(cc->Options<Options>().selected_landmark_indices());
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto& list = cc->Inputs().begin()->Get<NormalizedLandmarkList>();
    LISSOM_REQUIRE(list.landmark_size() > 0, "the landmark list is empty");
    if (selected_.empty()) {
      ReadPoints(list, points_);
    } else {
      points_.clear();
    }
    for (const int index : selected_) {
      LISSOM_REQUIRE(index >= 0 && index < list.landmark_size(),
                     "`selected_landmark_indices` has {}, but there are {} landmarks", index,
                     list.landmark_size());
      points_.push_back({list.landmark(index).x(), list.landmark(index).y()});
    }
    Detection detection;
    LocationData& location = *detection.mutable_location_data();
    SetBox(vision::BoundingBox(points_), location);
    auto& keypoints = *location.mutable_relative_keypoints();
    keypoints.resize(points_.size());
    for (size_t i = 0; i < points_.size(); ++i) {
      keypoints[i].set_x(points_[i].x);
      keypoints[i].set_y(points_[i].y);
    }
    Send(cc, "DETECTION", std::move(detection));
    return absl::OkStatus();
  }

 private:
  std::span<const int32_t> selected_;
  Points points_;
};
REGISTER_CALCULATOR(LandmarksToDetectionCalculator);

// Puts the iris model's 71 points around each eye, the image's left one first, into a face mesh.
class UpdateFaceLandmarksCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("FACE_LANDMARKS").Set<NormalizedLandmarkList>();
    cc->Inputs().Tag("NEW_EYE_LANDMARKS").Set<NormalizedLandmarkList>();
    cc->Outputs().Tag("UPDATED_FACE_LANDMARKS").Set<NormalizedLandmarkList>();
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (AnyInputEmpty(cc)) return absl::OkStatus();
    auto face = cc->Inputs().Tag("FACE_LANDMARKS").Get<NormalizedLandmarkList>();
    const auto& eyes = cc->Inputs().Tag("NEW_EYE_LANDMARKS").Get<NormalizedLandmarkList>();
    constexpr int kEyePoints =
        std::size(vision::kRightEyeRegion) + std::size(vision::kLeftEyeRegion);
    LISSOM_REQUIRE(
        face.landmark_size() >= vision::kFaceMeshPoints && eyes.landmark_size() == kEyePoints,
        "{} face and {} eye landmarks are needed, not {} and {}", vision::kFaceMeshPoints,
        kEyePoints, face.landmark_size(), eyes.landmark_size());
    auto next = eyes.landmark().begin();
    for (const int index : vision::kRightEyeRegion) *face.mutable_landmark(index) = *next++;
    for (const int index : vision::kLeftEyeRegion) *face.mutable_landmark(index) = *next++;
    Send(cc, "UPDATED_FACE_LANDMARKS", std::move(face));
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(UpdateFaceLandmarksCalculator);

}  // namespace
}  // namespace lissom::calculators
