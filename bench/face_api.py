"""liblissom_face through ctypes, as declared in lissom/c/face_landmarker.h."""

import ctypes
import enum
import functools
import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.paths import LIBRARIES

Pixels = NDArray[np.uint8]
Points = NDArray[np.float32]
Format = enum.IntEnum("Format", "RGB RGBA BGR BGRA GRAY NV12 NV21 I420 YUV420", start=0)
Mode = enum.IntEnum("Mode", "IMAGE VIDEO", start=0)
Search = enum.IntEnum("Search", "SHORT_RANGE FULL_RANGE GROUP", start=0)


class Error(ctypes.Structure):
    _fields_ = [("message", ctypes.c_char * 1024)]


class ModelSource(ctypes.Structure):
    _fields_ = [("path", c_char_p), ("data", c_char_p), ("size", c_size_t)]


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Options(ctypes.Structure):
    _fields_ = [
        *_fields(c_int32, "mode max_faces search attention iris_pass smoothing blendshapes"),
        *_fields(c_int32, "transform threads precision backend"),
        *_fields(c_float, "min_detection_score min_presence_score same_face_overlap"),
        *_fields(c_float, "focal_length_px smoothing_min_cutoff_hz smoothing_beta"),
        ("smoothing_derivative_cutoff_hz", c_float),
        *_fields(ModelSource, "bundle detector_model landmark_model iris_model blendshape_model"),
    ]


class Plane(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("size", c_size_t),
        ("row_stride", c_int32),
        ("pixel_stride", c_int32),
    ]


class Image(ctypes.Structure):
    _fields_ = [
        *_fields(
            c_int32, "format width height rotation_degrees mirrored yuv_matrix yuv_full_range"
        ),
        ("planes", Plane * 3),
        *_fields(c_uint32, "texture texture_target"),
        *_fields(c_void_p, "texture_matrix texture_fence"),
    ]


class Region(ctypes.Structure):
    _fields_ = _fields(c_float, "center_x center_y width height rotation")


class FrameOptions(ctypes.Structure):
    _fields_ = [
        ("search_region", POINTER(Region)),
        ("face_regions", POINTER(Region)),
        ("face_region_count", c_int32),
        ("has_timestamp", c_int32),
        ("timestamp_us", c_int64),
    ]


class RawFace(ctypes.Structure):
    _fields_ = [
        ("id", c_int64),
        *_fields(c_void_p, "landmarks blendshapes pose"),
        ("landmark_count", c_int32),
        *_fields(c_float, "score distance_cm"),
        ("region", Region),
        ("next_region", Region),
    ]


class RawResult(ctypes.Structure):
    _fields_ = [("faces", POINTER(RawFace)), ("face_count", c_int32)]


class Face(NamedTuple):
    landmarks: Points
    score: float
    region: Region
    next_region: Region
    id: int
    blendshapes: Points | None
    transform: Points | None
    angles: Points | None  # Yaw, pitch and roll in degrees.
    distance_cm: float


class FaceError(RuntimeError):
    """A call failed; `status` is its LissomStatus."""

    def __init__(self, status: int, error: Error) -> None:
        super().__init__(error.message.decode(errors="replace"))
        self.status = status


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(LIBRARIES / "liblissom_face.so"))


def view(pixel_format: Format, *planes: Pixels, **fields: int) -> Image:
    """Describes arrays of shape (rows, columns[, channels]) where they are, and keeps them."""
    image = Image(pixel_format, planes[0].shape[1], planes[0].shape[0], **fields)
    for index, plane in enumerate(planes):
        image.planes[index] = Plane(plane.ctypes.data, 0, *plane.strides[:2])
    image.arrays = planes
    return image


class FaceLandmarker:
    """Takes the fields of LissomFaceOptions, with each model as a path or as bytes."""

    def __init__(self, **fields: float | Path | bytes) -> None:
        options = Options()
        library().LissomFaceOptionsInit(ctypes.byref(options))
        for name, value in fields.items():
            if isinstance(value, Path):
                setattr(options, name, ModelSource(path=bytes(value)))
            elif isinstance(value, bytes):
                setattr(options, name, ModelSource(data=value, size=len(value)))
            else:
                setattr(options, name, value)
        self.handle = c_void_p()
        self._error = Error()
        self._call("Create", ctypes.byref(options), ctypes.byref(self.handle))
        weakref.finalize(self, library().LissomFaceLandmarkerDelete, self.handle)

    def _call(self, name: str, *arguments: object) -> None:
        function = getattr(library(), f"LissomFaceLandmarker{name}")
        if status := function(*arguments, ctypes.byref(self._error)):
            raise FaceError(status, self._error)

    def process(
        self,
        image: Image | Pixels,
        search_region: Region | None = None,
        face_regions: Sequence[Region] = (),
        timestamp_us: int | None = None,
    ) -> list[Face]:
        """An array is taken as RGB."""
        if not isinstance(image, Image):
            image = view(Format.RGB, image)
        frame = FrameOptions(has_timestamp=timestamp_us is not None, timestamp_us=timestamp_us or 0)
        if search_region:
            frame.search_region = ctypes.pointer(search_region)
        if face_regions:
            frame.face_regions = (Region * len(face_regions))(*face_regions)
            frame.face_region_count = len(face_regions)
        result = RawResult()
        self._call("Process", self.handle, *map(ctypes.byref, (image, frame, result)))
        return [_copy(face) for face in result.faces[: result.face_count]]

    def reset(self) -> None:
        library().LissomFaceLandmarkerReset(self.handle)

    def set_threads(self, threads: int) -> None:
        self._call("SetThreads", self.handle, threads)


def _floats(address: int, count: int) -> Points:
    return np.frombuffer(ctypes.string_at(address, count * ctypes.sizeof(c_float)), np.float32)


def _copy(face: RawFace) -> Face:
    face = RawFace.from_buffer_copy(face)
    pose = _floats(face.pose, 19) if face.pose else None
    return Face(
        landmarks=_floats(face.landmarks, face.landmark_count * 3).reshape(-1, 3),
        score=face.score,
        region=face.region,
        next_region=face.next_region,
        id=face.id,
        blendshapes=_floats(face.blendshapes, 52) if face.blendshapes else None,
        transform=None if pose is None else pose[:16].reshape(4, 4),
        angles=None if pose is None else pose[16:],
        distance_cm=face.distance_cm,
    )
