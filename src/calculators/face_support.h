// What the nodes that run FaceLandmarker share.
#pragma once

#include "calculators/support.h"
#include "lissom/calculators/inference.h"
#include "lissom/tasks/face_landmarker.h"

namespace lissom::calculators {

inline void ApplyInferenceSettings(CalculatorContext* cc, FaceLandmarkerOptions& options) {
  if (const auto service = cc->Service(kInferenceService); service.IsAvailable()) {
    options.threads = service.GetObject().threads;
    options.precision = service.GetObject().precision;
  }
}

inline NormalizedLandmarkList LandmarksOf(const Face& face) {
  NormalizedLandmarkList list;
  SetPoints(face.landmarks, list);
  return list;
}

// Sends a vector with an element for each item, if there are any and the port exists.
template <typename T, typename Convert>
void SendEach(CalculatorContext* cc, std::string_view tag, std::span<const T> items,
              Convert convert) {
  if (items.empty() || !cc->Outputs().HasTag(tag)) return;
  std::vector<std::invoke_result_t<Convert, T>> converted(items.size());
  std::ranges::transform(items, converted.begin(), convert);
  Send(cc, tag, std::move(converted));
}

}  // namespace lissom::calculators
