/* FaceLandmarker for C, Dart, Swift and other FFI callers. Link with -llissom_face.
 *
 * Structs have only fixed-size integers, floats, sizes and pointers. Use one landmarker from one
 * thread at a time; separate landmarkers are independent. */
#ifndef LISSOM_C_FACE_LANDMARKER_H_
#define LISSOM_C_FACE_LANDMARKER_H_

#include <stddef.h>
#include <stdint.h>

#define LISSOM_FACE_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t LissomStatus;
enum {
  kLissomOk = 0,
  kLissomInvalidArgument = 1,
  kLissomNotFound = 2,
  kLissomUnsupported = 3,
  kLissomResourceExhausted = 4,
  kLissomFailedPrecondition = 5,
  kLissomCancelled = 6,
  kLissomIoError = 7,
};

/* Where a call names the cause of its failure. It is empty after a success, and may be null. */
typedef struct LissomError {
  char message[1024];
} LissomError;

/* A file or bytes in memory, which are copied. With neither, the default model. */
typedef struct LissomModelSource {
  const char* path;
  const void* data;
  size_t size;
} LissomModelSource;

/* Fast allows 16-bit products, which move the landmarks slightly. */
enum { kLissomFacePrecisionFull = 0, kLissomFacePrecisionFast = 1 };

/* Fill it with LissomFaceOptionsInit, then change what you need. */
typedef struct LissomFaceOptions {
  int32_t max_faces;         /* 1, up to 256. */
  int32_t tracking;          /* 1 follows faces from frame to frame; use 0 for unrelated photos. */
  int32_t attention;         /* 1: the default landmark model gives 478 points; 0: 468. */
  int32_t threads;           /* 1, the caller's included. */
  int32_t precision;         /* kLissomFacePrecisionFull */
  float min_detection_score; /* 0.5 */
  float min_presence_score;  /* 0.5 */
  LissomModelSource detector_model;
  LissomModelSource landmark_model;
} LissomFaceOptions;

enum {
  kLissomPixelRgb = 0,
  kLissomPixelRgba = 1,
  kLissomPixelBgr = 2,
  kLissomPixelBgra = 3,
  kLissomPixelGray = 4,
  kLissomPixelNv12 = 5,
  kLissomPixelNv21 = 6,
  kLissomPixelI420 = 7,
  kLissomPixelYuv420 = 8, /* Android's YUV_420_888: three planes with pixel strides. */
};

enum { kLissomYuvBt601 = 0, kLissomYuvBt709 = 1, kLissomYuvBt2020 = 2 };

typedef struct LissomPlane {
  const uint8_t* data; /* The first row. */
  /* The length of the buffer, so that a short one is refused; 0 skips the check. It counts from
   * the row that is lowest in memory. */
  size_t size;
  int32_t row_stride;   /* In bytes. 0 for tightly packed rows; negative for bottom-up ones. */
  int32_t pixel_stride; /* In bytes. 0 for the format's own. */
} LissomPlane;

/* Pixels that stay the caller's. Start from a zeroed struct. */
typedef struct LissomImage {
  int32_t format; /* A kLissomPixel value. */
  int32_t width;  /* As stored, before rotation. */
  int32_t height;
  int32_t rotation_degrees; /* The clockwise turn that makes it upright: a multiple of 90. */
  int32_t mirrored;         /* Non-zero flips it left to right, after the rotation. */
  int32_t yuv_matrix;       /* A kLissomYuv value. */
  int32_t yuv_full_range;   /* Non-zero if luma runs from 0 to 255, as from Android cameras. */
  /* If a YUV image gives only the first plane, the others follow it in the same buffer. */
  LissomPlane planes[3];
} LissomImage;

/* Coordinates run from 0 to 1 across the upright image. z has the scale of x. */
typedef struct LissomLandmark {
  float x, y, z;
} LissomLandmark;

typedef struct LissomRegion {
  float center_x, center_y, width, height;
  float rotation; /* Radians, clockwise. */
} LissomRegion;

typedef struct LissomFrameOptions {
  /* Null, or the part of the image to search for new faces. */
  const LissomRegion* search_region;
  /* Faces that the caller has found, in place of detection and tracking: each a square about 1.5
   * times the size of the face. At most 256. */
  const LissomRegion* face_regions;
  int32_t face_region_count;
} LissomFrameOptions;

typedef struct LissomFace {
  const LissomLandmark* landmarks;
  int32_t landmark_count;
  float score;              /* From 0 to 1. */
  LissomRegion region;      /* Where the landmark model looked. */
  LissomRegion next_region; /* Where it will look in the next frame. */
} LissomFace;

/* Belongs to the landmarker, and lasts until its next Process or its Delete. */
typedef struct LissomFaceResult {
  const LissomFace* faces;
  int32_t face_count;
} LissomFaceResult;

typedef struct LissomFaceLandmarker LissomFaceLandmarker;

LISSOM_FACE_EXPORT void LissomFaceOptionsInit(LissomFaceOptions* options);

/* `options` may be null. On failure, `*landmarker` is null. */
LISSOM_FACE_EXPORT LissomStatus LissomFaceLandmarkerCreate(const LissomFaceOptions* options,
                                                           LissomFaceLandmarker** landmarker,
                                                           LissomError* error);

/* Reads the image in place and does not keep it. `frame` may be null. After a failure the result
 * has no faces, and tracking goes on with the next frame. */
LISSOM_FACE_EXPORT LissomStatus LissomFaceLandmarkerProcess(LissomFaceLandmarker* landmarker,
                                                            const LissomImage* image,
                                                            const LissomFrameOptions* frame,
                                                            LissomFaceResult* result,
                                                            LissomError* error);

LISSOM_FACE_EXPORT LissomStatus LissomFaceLandmarkerSetThreads(LissomFaceLandmarker* landmarker,
                                                               int32_t threads, LissomError* error);

/* Forgets the tracked faces. This and Delete do nothing with null. */
LISSOM_FACE_EXPORT void LissomFaceLandmarkerReset(LissomFaceLandmarker* landmarker);
LISSOM_FACE_EXPORT void LissomFaceLandmarkerDelete(LissomFaceLandmarker* landmarker);

#ifdef __cplusplus
}
#endif

#endif /* LISSOM_C_FACE_LANDMARKER_H_ */
