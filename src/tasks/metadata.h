// What a bundle says about its models.
#pragma once

#include <vector>

#include "lissom/format/model.h"
#include "lissom/vision/crop.h"
#include "lissom/vision/face_pose.h"

namespace lissom {

// Sets the range in `crop` from the normalisation in the model's metadata, if it has any.
Status ReadInputRange(const Model& model, vision::CropOptions& crop);

// The weighted points of a serialised mediapipe GeometryPipelineMetadata message.
Result<std::vector<vision::CanonicalPoint>> ReadCanonicalFace(Bytes message);

}  // namespace lissom
