"""Face landmarks, expressions and head poses, from photos and video."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lissom import _native
from lissom._common import Backend, Closing, Configured, Precision, Source, settled
from lissom.image import ImageLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

_NativeFace = _native.FaceLandmarker
_NativeLive = _native.LiveFaceLandmarker

# MediaPipe's names, in the order of Face.blendshapes.
BLENDSHAPE_NAMES = tuple(_native.blendshape_names())

FacePart = Literal[
    "tessellation",
    "oval",
    "lips",
    "left_eye",
    "left_eyebrow",
    "left_iris",
    "right_eye",
    "right_eyebrow",
    "right_iris",
]


class FaceOptions(TypedDict, total=False):
    """A landmarker's keyword arguments. The comments start with the defaults."""

    mode: Literal["image", "video"]  # "video" tracks faces, keeps their ids and smooths them.
    max_faces: int  # 1, up to 256.
    search: Literal["short_range", "full_range", "group"]  # "short_range": within about 2 m.
    attention: bool  # True gives 478 points, and False 468.
    iris_pass: bool  # False. True runs the iris model on each eye after the 468-point mesh.
    smoothing: bool  # True, in video mode.
    smoothing_min_cutoff_hz: float  # 0.25. Lower gives less jitter.
    smoothing_beta: float  # 95. Higher gives less lag.
    smoothing_derivative_cutoff_hz: float  # 1.
    blendshapes: bool  # True: computed if there is a model for them, and 478 points.
    transform: bool  # True: the pose is computed if there is a bundle.
    focal_length_px: float  # 0. Above 0, faces with irises get a distance.
    min_detection_score: float  # 0.5.
    min_presence_score: float  # 0.5.
    same_face_overlap: float  # 0.5: regions that overlap more than this hold the same face.
    threads: int  # 1, the caller's included.
    precision: Precision  # "full".
    backend: Backend  # "cpu".
    bundle: Source | None  # None, or Google's face_landmarker.task.
    detector_model: Source | None  # Each replaces the bundle's model, or the package's.
    landmark_model: Source | None
    iris_model: Source | None
    blendshape_model: Source | None


class Region(NamedTuple):
    """A rectangle in fractions of the upright image, turned clockwise by `rotation` radians."""

    center_x: float
    center_y: float
    width: float
    height: float
    rotation: float = 0.0


class Pose(NamedTuple):
    """Positive angles turn the face to the image's right, tip it down and tilt it anticlockwise."""

    transform: NDArray[np.float32]  # (4, 4): the canonical face to the camera, in centimetres.
    yaw_degrees: float
    pitch_degrees: float
    roll_degrees: float


class Face(NamedTuple):
    """One face. Its arrays are its own, and later frames leave them alone."""

    id: int  # In video mode, it stays the same while the face is tracked.
    score: float
    landmarks: NDArray[np.float32]  # (478 or 468, 3): x and y from 0 to 1, and z in x's scale.
    blendshapes: NDArray[np.float32] | None  # (52,), in the order of BLENDSHAPE_NAMES.
    pose: Pose | None
    distance_cm: float | None
    region: Region  # Where the landmark model looked.
    next_region: Region  # Where it will look in the next frame.


class LiveResult(NamedTuple):
    timestamp_us: int
    faces: list[Face]
    error: str | None  # Why the frame failed, if it did. Later frames still run.
    dropped_frames: int  # So far.


def _faces(rows: list[tuple[Any, ...]]) -> list[Face]:
    return [
        Face(face_id, score, points, shapes, pose and Pose(*pose), cm, Region(*now), Region(*then))
        for face_id, score, points, shapes, pose, cm, now, then in rows
    ]


class _Landmarker(Configured, Closing):
    _native: _NativeFace | _NativeLive

    def __init__(self, **options: Unpack[FaceOptions]) -> None:
        self._options: dict[str, Any] = dict(options)
        for name, value in self._options.items():
            if value is not None and (name == "bundle" or name.endswith("_model")):
                self._options[name] = settled(value)
        self._open()

    @property
    def landmark_count(self) -> int:
        return self._native.outputs()[0]

    @property
    def has_blendshapes(self) -> bool:
        return self._native.outputs()[1]

    @property
    def has_pose(self) -> bool:
        return self._native.outputs()[2]


class FaceLandmarker(_Landmarker):
    """Finds faces and follows them from frame to frame. Takes the fields of FaceOptions."""

    _native: _NativeFace

    def _open(self) -> None:
        self._native = _NativeFace(self._options)

    def process(
        self,
        image: ImageLike,
        timestamp_us: int | None = None,
        *,
        search_region: Region | None = None,
        face_regions: Iterable[Region] = (),
    ) -> list[Face]:
        """Reads `image` in place, without the GIL, and does not keep it.

        Args:
            image: An RGB, RGBA or grey array of uint8, or a lissom.Image.
            timestamp_us: Later than the last. Without it, frames are taken to be 1/30 s apart.
            search_region: The detector searches only here.
            face_regions: Faces that you found, which replace detection and tracking. Each is a
                square 1.5 times the size of the face, turned with it.
        """
        return _faces(self._native.process(image, timestamp_us, search_region, face_regions))

    def reset(self) -> None:
        """Forgets the tracked faces and the last timestamp, as before a new video."""
        self._native.reset()

    def close(self) -> None:
        """Frees the models now, rather than with the object."""
        self._native.close()


class _Delivery:
    """Calls a live landmarker's callback, on the landmarker's thread."""

    def __init__(self, callback: Callable[[LiveResult], object]) -> None:
        self._callback = callback
        self._error: BaseException | None = None

    def __call__(self, time: int, rows: list[Any], error: str | None, dropped: int) -> None:
        try:
            self._callback(LiveResult(time, _faces(rows), error, dropped))
        except BaseException as raised:
            self._error = self._error or raised

    def raise_error(self) -> None:
        error, self._error = self._error, None
        if error is not None:
            raise error


def _close_live(native: _NativeLive, delivery: _Delivery) -> None:
    # A thread cannot wait for its own end.
    if _native.is_calling_back():
        threading.Thread(target=native.close, daemon=False).start()
    else:
        native.close()
        delivery.raise_error()


class LiveFaceLandmarker(_Landmarker):
    """A FaceLandmarker on its own thread, for a camera that must not wait.

    One frame is being worked on and one waits. A newer frame replaces the waiting one; every other
    frame gives one call of `callback`, on that thread. An exception in it is raised again by the
    next submit, flush or close.
    """

    _native: _NativeLive
    _opened = ("_native", "_delivery", "_close")

    def __init__(
        self, callback: Callable[[LiveResult], object], **options: Unpack[FaceOptions]
    ) -> None:
        if not callable(callback):
            raise TypeError(f"callback must be callable, not {callback!r}")
        self._callback = callback
        super().__init__(**options)

    def _open(self) -> None:
        self._delivery = _Delivery(self._callback)
        self._native = _NativeLive(self._options, self._delivery)
        # This also runs at exit, while the thread can still call into Python.
        self._close = weakref.finalize(self, _close_live, self._native, self._delivery)

    def submit(self, image: ImageLike, timestamp_us: int) -> None:
        """Never waits for inference. Copies the pixels, unless the array is read-only."""
        self._delivery.raise_error()
        self._native.submit(image, timestamp_us)

    def flush(self) -> None:
        """Waits until no frame is left."""
        self._native.flush()
        self._delivery.raise_error()

    @property
    def dropped_frames(self) -> int:
        return self._native.dropped_frames()

    def close(self) -> None:
        """Finishes the frames that it holds, and waits for that unless the callback calls it."""
        self._close()


def draw_face(image: ImageLike, landmarks: ArrayLike) -> None:
    """Draws a face's mesh, contours and irises into `image`."""
    _native.draw_face(image, landmarks)


def face_connections(part: FacePart = "tessellation") -> NDArray[np.uint16]:
    """Pairs of landmark indices. Left and right are the subject's own."""
    return _native.face_connections(part)


def face_triangles() -> NDArray[np.uint16]:
    """Triples of landmark indices, anticlockwise as seen from the front."""
    return _native.face_triangles()
