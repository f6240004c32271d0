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

enum { kLissomFaceBackendCpu = 0, kLissomFaceBackendGpu = 1 };

/* Image mode takes unrelated photos. Video mode tracks faces, keeps their ids and smooths them. For
 * live mode, see LissomLiveFaceLandmarkerCreate. */
enum { kLissomFaceModeImage = 0, kLissomFaceModeVideo = 1 };

/* Faces within about 2 m, within about 5 m, or anywhere in a group photo, by searching tiles. */
enum {
  kLissomFaceSearchShortRange = 0,
  kLissomFaceSearchFullRange = 1,
  kLissomFaceSearchGroup = 2
};

/* Fill it with LissomFaceOptionsInit, then change what you need. Comments give the defaults. */
typedef struct LissomFaceOptions {
  int32_t mode;              /* kLissomFaceModeVideo */
  int32_t max_faces;         /* 1, up to 256. */
  int32_t search;            /* kLissomFaceSearchShortRange */
  int32_t attention;         /* 1: the default landmark model gives 478 points; 0: 468. */
  int32_t iris_pass;         /* 0; 1 runs the 468-point mesh, then the iris model on each eye. */
  int32_t smoothing;         /* 1, in video mode. */
  int32_t blendshapes;       /* 1: computed if there is a model for them, and 478 points. */
  int32_t transform;         /* 1: computed if there is a bundle. */
  int32_t threads;           /* 1, the caller's included. */
  int32_t precision;         /* kLissomFacePrecisionFull */
  int32_t backend;           /* kLissomFaceBackendCpu */
  float min_detection_score; /* 0.5 */
  float min_presence_score;  /* 0.5 */
  float same_face_overlap;   /* 0.5: regions that overlap more than this hold the same face. */
  float focal_length_px;     /* 0. Above 0, faces with irises get a distance. */
  float smoothing_min_cutoff_hz;        /* 0.25. Lower gives less jitter. */
  float smoothing_beta;                 /* 95. Higher gives less lag. */
  float smoothing_derivative_cutoff_hz; /* 1 */
  /* Google's face_landmarker.task, if any. A model that is given below replaces the bundle's. */
  LissomModelSource bundle;
  LissomModelSource detector_model;
  LissomModelSource landmark_model;
  LissomModelSource iris_model;
  LissomModelSource blendshape_model;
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
  /* A GL texture's id, in place of the planes and the format, or 0. Its EGL context must be current
   * on the calling thread. Not for live mode. */
  uint32_t texture;
  uint32_t texture_target;     /* GL_TEXTURE_2D, which 0 also means, or GL_TEXTURE_EXTERNAL_OES. */
  const float* texture_matrix; /* SurfaceTexture's 16 values, or null if the top row is first. */
  void* texture_fence;         /* A flushed GLsync to wait for, or null. */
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
  /* In video mode a timestamp must be later than that of the last frame that succeeded. Without
   * one, frames are taken to be 1/30 s apart. */
  int32_t has_timestamp;
  int64_t timestamp_us;
} LissomFrameOptions;

/* The camera is at the origin, with x to the right, y up, looking along -z. */
typedef struct LissomFacePose {
  float transform[16]; /* From the canonical face to the camera, in centimetres, row by row. */
  /* Positive turns the face to the image's right, tips it down, and tilts it anticlockwise. */
  float yaw_degrees, pitch_degrees, roll_degrees;
} LissomFacePose;

enum { kLissomBlendshapeCount = 52 };

typedef struct LissomFace {
  int64_t id; /* In video mode, it stays the same while the face is tracked. */
  const LissomLandmark* landmarks;
  const float* blendshapes;   /* kLissomBlendshapeCount scores from 0 to 1, or null. */
  const LissomFacePose* pose; /* Or null. */
  int32_t landmark_count;
  float score;              /* From 0 to 1. */
  float distance_cm;        /* From the camera, by the size of the irises; 0 if unknown. */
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

/* Forgets the tracked faces and the last timestamp. This and Delete do nothing with null. */
LISSOM_FACE_EXPORT void LissomFaceLandmarkerReset(LissomFaceLandmarker* landmarker);
LISSOM_FACE_EXPORT void LissomFaceLandmarkerDelete(LissomFaceLandmarker* landmarker);

/* Live mode. One frame is being worked on, on the landmarker's own thread, and one waits. A newer
 * frame replaces the waiting one, which counts as dropped; every other frame gives one result. Any
 * thread may call these functions. */
typedef struct LissomLiveFaceLandmarker LissomLiveFaceLandmarker;

/* Lasts until the callback returns. */
typedef struct LissomLiveFaceResult {
  int64_t timestamp_us;   /* Strictly increasing from one result to the next. */
  int64_t dropped_frames; /* So far. */
  LissomFaceResult result;
  const char* message; /* Why the frame failed, or empty. */
  LissomStatus status;
  int32_t width; /* Of the upright frame. */
  int32_t height;
} LissomLiveFaceResult;

/* Runs on the landmarker's thread, and must not delete it. */
typedef void (*LissomFaceCallback)(void* context, const LissomLiveFaceResult* result);

/* Lends a frame's pixels, to save copying them. `release` is called once if Submit succeeds, when
 * the frame has been used or dropped: on the landmarker's thread, or within a Submit. It must not
 * call the landmarker. */
typedef struct LissomFrameLoan {
  void (*release)(void* context);
  void* context;
} LissomFrameLoan;

/* `options` may be null. On failure, `*landmarker` is null. */
LISSOM_FACE_EXPORT LissomStatus LissomLiveFaceLandmarkerCreate(
    const LissomFaceOptions* options, LissomFaceCallback callback, void* context,
    LissomLiveFaceLandmarker** landmarker, LissomError* error);

/* Never waits for inference or for the callback. Copies the pixels if `loan` is null. A bad image,
 * or a timestamp that is not later than the last one accepted, fails this call alone. */
LISSOM_FACE_EXPORT LissomStatus LissomLiveFaceLandmarkerSubmit(LissomLiveFaceLandmarker* landmarker,
                                                               const LissomImage* image,
                                                               int64_t timestamp_us,
                                                               const LissomFrameLoan* loan,
                                                               LissomError* error);

/* Waits until no frame is left. Fails if called from the callback. */
LISSOM_FACE_EXPORT LissomStatus LissomLiveFaceLandmarkerFlush(LissomLiveFaceLandmarker* landmarker,
                                                              LissomError* error);

/* 0 for null. */
LISSOM_FACE_EXPORT int64_t
LissomLiveFaceLandmarkerDroppedFrames(const LissomLiveFaceLandmarker* landmarker);

/* Finishes the frames that it holds; no callback comes afterwards. Does nothing with null. */
LISSOM_FACE_EXPORT void LissomLiveFaceLandmarkerDelete(LissomLiveFaceLandmarker* landmarker);

/* Tables, which last as long as the library. */

/* Such as "jawOpen"; null for an index out of range. */
LISSOM_FACE_EXPORT const char* LissomFaceBlendshapeName(int32_t index);

/* Left and right are the subject's own. */
enum {
  kLissomFacePartTessellation = 0, /* Every edge of the mesh, once. */
  kLissomFacePartOval = 1,
  kLissomFacePartLips = 2,
  kLissomFacePartLeftEye = 3,
  kLissomFacePartLeftEyebrow = 4,
  kLissomFacePartLeftIris = 5,
  kLissomFacePartRightEye = 6,
  kLissomFacePartRightEyebrow = 7,
  kLissomFacePartRightIris = 8,
};

/* `*count` pairs of landmark indices; null and 0 for an unknown part. */
LISSOM_FACE_EXPORT const uint16_t* LissomFaceConnections(int32_t part, int32_t* count);
/* `*count` triples of landmark indices, anticlockwise as seen from the front. */
LISSOM_FACE_EXPORT const uint16_t* LissomFaceTriangles(int32_t* count);

#ifdef __cplusplus
}
#endif

#endif /* LISSOM_C_FACE_LANDMARKER_H_ */
