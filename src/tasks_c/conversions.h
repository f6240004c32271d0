// Between the C API's structs and the C++ ones.
#pragma once

#include <exception>
#include <span>
#include <vector>

#include "lissom/c/face_landmarker.h"
#include "lissom/tasks/face_landmarker.h"

namespace lissom {

// Runs `call`, which returns a Status, and hands that to a C caller.
template <typename Call>
LissomStatus Report(LissomError* error, const Call& call) {
  Status status;
  try {
    status = call();
  } catch (const std::exception& exception) {
    // Only the standard library throws, for want of memory or threads.
    status = ResourceExhausted("out of resources: {}", exception.what());
  }
  if (error != nullptr) {
    error->message[status.message().copy(error->message, sizeof(error->message) - 1)] = '\0';
  }
  return static_cast<LissomStatus>(status.code());
}

// Null gives the defaults.
Result<FaceLandmarkerOptions> ToOptions(const LissomFaceOptions* from);
Result<vision::ImageView> ToView(const LissomImage* image);
// The result's face regions are kept in `storage`.
Result<FaceFrameOptions> ToFrameOptions(const LissomFrameOptions* from,
                                        std::span<vision::Region> storage);

// Holds what a LissomFaceResult points to. Allocates only when constructed.
class ResultStorage {
 public:
  explicit ResultStorage(size_t max_faces) : faces_(max_faces), poses_(max_faces) {}

  // The result also points into what `faces` point to.
  LissomFaceResult Convert(std::span<const Face> faces);

 private:
  std::vector<LissomFace> faces_;
  std::vector<LissomFacePose> poses_;
};

}  // namespace lissom
