// Prints where the tip of the nose is in raw RGB frames from standard input:
//
//   ffmpeg -i photo.jpg -f rawvideo -pix_fmt rgb24 - | face_app 512 600

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "lissom/tasks/face_landmarker.h"

namespace {

namespace vision = lissom::vision;

constexpr int kNoseTip = 1;

lissom::Status PrintNoses(vision::Size size) {
  LISSOM_TRY(vision::ValidateSize(size));
  LISSOM_ASSIGN(const auto landmarker, lissom::FaceLandmarker::Create({.max_faces = 2}));

  std::vector<uint8_t> pixels(size_t{3} * size.width * size.height);
  const auto image = vision::ImageView::Contiguous(vision::PixelFormat::kRgb, pixels.data(),
                                                   size.width, size.height);
  for (int frame = 0; std::fread(pixels.data(), pixels.size(), 1, stdin) == 1; ++frame) {
    LISSOM_ASSIGN(const auto faces, landmarker->Process(image));
    for (const lissom::Face& face : faces) {
      const vision::Landmark nose = face.landmarks[kNoseTip];
      std::printf("frame %d: nose at %.1f %.1f\n", frame, nose.x * size.width,
                  nose.y * size.height);
    }
  }
  return lissom::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: face_app WIDTH HEIGHT < frames.rgb\n", stderr);
    return EXIT_FAILURE;
  }
  const lissom::Status status = PrintNoses({std::atoi(argv[1]), std::atoi(argv[2])});
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.c_str());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
