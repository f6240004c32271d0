/* Prints where the tip of the nose is in each raw 640x480 RGB frame on standard input:
 *
 *   ffmpeg -v error -i video.mp4 -s 640x480 -f rawvideo -pix_fmt rgb24 - | face_c_example */
#include <lissom/c/face_landmarker.h>
#include <stdio.h>

enum { kWidth = 640, kHeight = 480, kNoseTip = 1 };

int main(void) {
  static uint8_t pixels[kHeight][kWidth][3];
  const LissomImage image = {.format = kLissomPixelRgb,
                             .width = kWidth,
                             .height = kHeight,
                             .planes = {{.data = &pixels[0][0][0], .size = sizeof(pixels)}}};
  LissomError error;
  LissomFaceLandmarker* landmarker;
  LissomStatus status = LissomFaceLandmarkerCreate(NULL, &landmarker, &error);

  while (status == kLissomOk && fread(pixels, sizeof(pixels), 1, stdin) == 1) {
    LissomFaceResult result;
    status = LissomFaceLandmarkerProcess(landmarker, &image, NULL, &result, &error);
    for (int i = 0; i < result.face_count; ++i) {
      const LissomLandmark nose = result.faces[i].landmarks[kNoseTip];
      printf("%.1f %.1f\n", nose.x * kWidth, nose.y * kHeight);
    }
  }

  if (status != kLissomOk) fprintf(stderr, "%s\n", error.message);
  LissomFaceLandmarkerDelete(landmarker);
  return status;
}
