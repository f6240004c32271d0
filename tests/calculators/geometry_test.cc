// Detections, rectangles and landmarks.
#include <array>
#include <fstream>
#include <limits>
#include <numbers>

#include "lissom/calculators/packet_json.h"
#include "rig.h"

namespace lissom::calculators {
namespace {

using Detections = std::vector<Detection>;
constexpr float kRightAngle = std::numbers::pi_v<float> / 2;

TEST(Detections, AreDecodedAgainstAnchors) {
  // A grid of 2 by 1 cells, so the anchors are at (0.25, 0.5) and (0.75, 0.5).
  Rig rig({"in"}, R"(
    node {
      calculator: 'SsdAnchorsCalculator' output_side_packet: 'anchors'
      options { [mediapipe.SsdAnchorsCalculatorOptions.ext] {
        num_layers: 1 strides: 8 input_size_width: 16 input_size_height: 8 aspect_ratios: 1
        min_scale: 1 max_scale: 1 interpolated_scale_aspect_ratio: 0 fixed_anchor_size: true } } }
    node {
      calculator: 'TensorsToDetectionsCalculator' input_stream: 'TENSORS:in'
      input_side_packet: 'ANCHORS:anchors' output_stream: 'DETECTIONS:out'
      options { [mediapipe.TensorsToDetectionsCalculatorOptions.ext] {
        num_classes: 2 num_boxes: 2 num_coords: 6 num_keypoints: 1 keypoint_coord_offset: 4
        x_scale: 10 y_scale: 10 w_scale: 10 h_scale: 10 reverse_output_order: true
        sigmoid_score: true min_score_thresh: 0.5 allow_classes: 1 } } })",
          {"out"});
  rig.Start().Add("in", 0, TensorsOf({{0, 0, 1, 1, 0, 0, 1, -1, 2, 4, 0, 3}, {9, -1, 9, 0}}));
  EXPECT_EQ(rig.Log("out"),
            "0:[{label:[],label_id:[1],score:[0.5],relative_bounding_box:{xmin:0.75,ymin:0.2,"
            "width:0.2,height:0.4},relative_keypoints:[[0.75,0.8]]}]");
  EXPECT_TRUE(Has(rig.Add("in", 1, TensorsOf({{0}})).Error(), "only boxes and scores"));
}

TEST(Detections, SuppressionKeepsOrBlendsTheBest) {
  const Packet input = Of(Detections{DetectionOf(0.25F, {0.1F, 0, 0.4F, 0.4F}, {1, 1}, 1),
                                     DetectionOf(0.75F, {0, 0, 0.4F, 0.4F}, {0, 0})});
  const std::string rules = "min_suppression_threshold: 0.3 overlap_type: INTERSECTION_OVER_UNION ";
  Call call{"NonMaxSuppression", {{"", input}}, {""}, rules};
  EXPECT_EQ(call.Text(), Text(Of(Detections{input.Get<Detections>()[1]})));
  call.options = rules + "algorithm: WEIGHTED";
  EXPECT_EQ(call.Text(),
            Text(Of(Detections{DetectionOf(0.75F, {0.025F, 0, 0.4F, 0.4F}, {0.25F, 0.25F})})));
  call.options = rules + "multiclass_nms: true";
  EXPECT_EQ(call.Packets()[0].Get<Detections>().size(), 2U);
  call.inputs = {{"", Of(Detections())}};
  EXPECT_EQ(call.Text(), "-");
  call.options = "return_empty_detections: true";
  EXPECT_EQ(call.Text(), "[]");
}

TEST(Detections, AreMappedBackToTheImage) {
  const Packet input = Of(Detections{DetectionOf(1, {0.25F, 0.25F, 0.5F, 0.25F}, {0.5F, 0.75F})});
  const std::string expected =
      Text(Of(Detections{DetectionOf(1, {0.25F, 0, 0.5F, 0.5F}, {0.5F, 1})}));
  const Packet matrix = Of(std::array<float, 16>{1, 0, 0, 0, 0, 2, 0, -0.5F});
  const Call project{"DetectionProjection",
                     {{"DETECTIONS", input}, {"PROJECTION_MATRIX", matrix}},
                     {"DETECTIONS"}};
  EXPECT_EQ(project.Text(), expected);
  const Packet padding = Of(std::array<float, 4>{0, 0.25F, 0, 0.25F});
  const Call unpad{"DetectionLetterboxRemoval",
                   {{"DETECTIONS", input}, {"LETTERBOX_PADDING", padding}},
                   {"DETECTIONS"}};
  EXPECT_EQ(unpad.Text(), expected);
}

TEST(Detections, GetLabelsFromOptionsOrAWindowsFile) {
  const Packet input = Of(Detections{DetectionOf(1, {0, 0, 1, 1}, {}, 0)});
  Call call{"DetectionLabelIdToText", {{"", input}}, {""}, "label: 'cat' keep_label_id: true"};
  EXPECT_TRUE(Has(call.Text(), "label:[cat],label_id:[0]"));
  const std::string path = ::testing::TempDir() + "lissom_labels.txt";
  std::ofstream(path) << "\xEF\xBB\xBFowl\r\ndog\r\n";
  call.options = "label_map_path: '" + path + "'";
  EXPECT_TRUE(Has(call.Text(), "label:[owl],label_id:[]"));
  EXPECT_EQ(std::remove(path.c_str()), 0);
  EXPECT_TRUE(Has(call.Text(), "lissom_labels.txt"));
}

TEST(Rects, TurnWithTheirKeypoints) {
  // In a 200x100 image the keypoints are 20 pixels apart on each axis.
  const Detection detection = DetectionOf(1, {0.2F, 0.2F, 0.2F, 0.4F}, {0.1F, 0.1F, 0.2F, 0.3F});
  const std::string axis =
      "rotation_vector_target_angle_degrees: 0 rotation_vector_start_keypoint_index: 0 "
      "rotation_vector_end_keypoint_index: ";
  Call call{"DetectionsToRects",
            {{"DETECTION", Of(detection)}, {"IMAGE_SIZE", SizeOf(200, 100)}},
            {"NORM_RECT"},
            axis + "1"};
  EXPECT_EQ(call.Text(), "{x_center:0.3,y_center:0.4,width:0.2,height:0.4,rotation:0.7854}");
  call.options = axis + "2";
  EXPECT_TRUE(Has(call.Text(), "needs keypoint 2"));
  call.options = "conversion_mode: USE_KEYPOINTS";
  call.outputs = {"RECTS"};
  EXPECT_EQ(call.Text(), "[{x_center:30,y_center:20,width:20,height:20,rotation:0}]");
}

TEST(Rects, AreShiftedSquaredAndScaled) {
  // 40x40 pixels after squaring. Turned a right angle, its x axis points down by 40 / 2 pixels.
  const Call call{"RectTransformation",
                  {{"NORM_RECT", Of(RectOf(0.5F, 0.5F, 0.2F, 0.1F, kRightAngle))},
                   {"IMAGE_SIZE", SizeOf(200, 100)}},
                  {""},
                  "shift_x: 0.5 square_long: true scale_x: 2"};
  EXPECT_EQ(call.Text(), "{x_center:0.5,y_center:0.7,width:0.4,height:0.4,rotation:1.5708}");
}

TEST(Rects, LaterOnesReplaceThoseTheyOverlap) {
  const NormalizedRect old = RectOf(0.2F, 0.2F, 0.2F, 0.2F);
  const NormalizedRect moved = RectOf(0.21F, 0.2F, 0.2F, 0.2F);
  const NormalizedRect other = RectOf(0.8F, 0.8F, 0.2F, 0.2F);
  const Call call{"AssociationNormRect",
                  {{"", Of(std::vector{old, other})}, {"", Of(std::vector{moved})}},
                  {""},
                  "min_similarity_threshold: 0.5",
                  {},
                  "Association"};
  EXPECT_EQ(call.Text(), Text(Of(std::vector{other, moved})));
}

TEST(Landmarks, AreDecodedWithFlipsAndVisibility) {
  for (const char* name : {"TensorsToLandmarks", "TfLiteTensorsToLandmarks"}) {
    Call call{name,
              {{"TENSORS", TensorsOf({{10, 20, 5, 0}})}, {"FLIP_HORIZONTALLY", Of(true)}},
              {"NORM_LANDMARKS", "LANDMARKS"},
              "num_landmarks: 1 input_image_width: 100 input_image_height: 50 normalize_z: 2 "
              "visibility_activation: SIGMOID"};
    EXPECT_EQ(call.Text(), "[[0.9,0.4,0.025]] [[90,20,5]]");
    const NormalizedLandmark point = call.Packets()[0].Get<NormalizedLandmarkList>().landmark(0);
    EXPECT_FLOAT_EQ(point.visibility(), 0.5F);
    EXPECT_FALSE(point.has_presence());
    call.inputs[0].second = TensorsOf({{}});
    EXPECT_TRUE(Has(call.Text(), "has 0 values"));
  }
}

TEST(Landmarks, ScoresAreReadFromTensors) {
  Call call{
      "TensorsToFloats", {{"TENSORS", TensorsOf({{0, 1}})}}, {"FLOATS"}, "activation: SIGMOID"};
  EXPECT_EQ(call.Text(), "[0.5,0.7311]");
  call.outputs = {"FLOAT"};
  EXPECT_TRUE(Has(call.Text(), "one value, not 2"));
}

TEST(Landmarks, AreAssembledFromParts) {
  const Packet part = Of(LandmarksOf({9, 9, 9}));
  const std::string first = R"(
      refinement { indexes_mapping: [0, 1] z_refinement { copy {} } }
      refinement { indexes_mapping: 1 z_refinement { none {} } }
      refinement { z_refinement { assign_average { indexes_for_average: [0, 1] } } )";
  Call call{"LandmarksRefinement",
            {{"LANDMARKS:0", Of(LandmarksOf({1, 1, 2, 3, 3, 4}))},
             {"LANDMARKS:1", part},
             {"LANDMARKS:2", part}},
            {"REFINED_LANDMARKS"},
            first + "indexes_mapping: 2 }"};
  EXPECT_EQ(call.Text(), "[[1,1,2],[9,9,4],[9,9,3]]");
  call.options = first + "indexes_mapping: 2000000000 }";
  EXPECT_TRUE(Has(call.Text(), "must cover every index"));
}

TEST(Landmarks, AreProjectedOutOfTheirCrop) {
  const Packet points = Of(LandmarksOf({1, 0.5F, 1}));
  Call call{
      "LandmarkProjection",
      {{"NORM_LANDMARKS", points}, {"NORM_RECT", Of(RectOf(0.5F, 0.5F, 0.2F, 0.2F, kRightAngle))}},
      {"NORM_LANDMARKS"}};
  EXPECT_EQ(call.Text(), "[[0.5,0.6,0.2]]");
  // The crop is 40 pixels wide, so the point is 20 of 100 pixels below the centre.
  call.inputs.emplace_back("IMAGE_DIMENSIONS", SizeOf(200, 100));
  EXPECT_EQ(call.Text(), "[[0.5,0.7,0.4]]");
  call.options = "ignore_rotation: true";
  EXPECT_EQ(call.Text(), "[[0.6,0.5,0.2]]");
  const Call unpad{
      "LandmarkLetterboxRemoval",
      {{"LANDMARKS", points}, {"LETTERBOX_PADDING", Of(std::array<float, 4>{0.25F, 0, 0.25F, 0})}},
      {"LANDMARKS"}};
  EXPECT_EQ(unpad.Text(), "[[1.5,0.5,2]]");
}

TEST(Landmarks, BecomeADetection) {
  Call call{"LandmarksToDetection",
            {{"NORM_LANDMARKS", Of(LandmarksOf({0.5F, 0.25F, 0, 9, 9, 9, 0.25F, 0.75F, 0}))}},
            {"DETECTION"},
            "selected_landmark_indices: [0, 2]"};
  EXPECT_TRUE(Has(call.Text(),
                  "{xmin:0.25,ymin:0.25,width:0.25,height:0.5},"
                  "relative_keypoints:[[0.5,0.25],[0.25,0.75]]"));
  call.options = "selected_landmark_indices: 3";
  EXPECT_TRUE(Has(call.Text(), "there are 3 landmarks"));
}

TEST(Landmarks, EyesGoToTheirPlacesInTheMesh) {
  NormalizedLandmarkList eyes = LandmarksOf(Floats(3 * 142));
  eyes.mutable_landmark(0)->set_x(1);
  eyes.mutable_landmark(71)->set_x(2);
  const Call call{
      "UpdateFaceLandmarks",
      {{"FACE_LANDMARKS", Of(LandmarksOf(Floats(3 * 468, 7)))}, {"NEW_EYE_LANDMARKS", Of(eyes)}},
      {"UPDATED_FACE_LANDMARKS"}};
  const auto face = call.Packets()[0].Get<NormalizedLandmarkList>();
  EXPECT_EQ((Floats{face.landmark(33).x(), face.landmark(263).x(), face.landmark(1).x()}),
            (Floats{1, 2, 7}));
}

TEST(Options, ThatAreNotSupportedAreRefusedByName) {
  const Call missing{"NonMaxSuppression", {{"", Packet()}}, {""}, "soft_nms: true"};
  EXPECT_TRUE(Has(missing.Text(), "soft_nms"));
  const Call present{
      "TfLiteConverter", {{"IMAGE", Packet()}}, {"TENSORS"}, "row_major_matrix: true"};
  EXPECT_TRUE(Has(present.Text(), "row_major_matrix"));
}

TEST(PacketToJson, KeepsTextAsTextAndNumbersExact) {
  EXPECT_EQ(*PacketToJson(Of(std::string("a\"\n\xFF"))), "\"a\\\"\\n\xEF\xBF\xBD\"");
  EXPECT_EQ(*PacketToJson(Of(Floats{0.1F, std::numeric_limits<float>::infinity()})), "[0.1,null]");
  EXPECT_EQ(*PacketToJson(Of(std::vector<bool>{true, false})), "[true,false]");
  EXPECT_EQ(*PacketToJson(Of(TensorOf({1, 2}, {3, 4}))),
            R"({"type":"float32","shape":[1,2],"values":[3,4]})");
  EXPECT_EQ(*PacketToJson(Packet()), "null");
  EXPECT_EQ(PacketToJson(Of('c')).status().code(), absl::StatusCode::kUnimplemented);
}

}  // namespace
}  // namespace lissom::calculators
