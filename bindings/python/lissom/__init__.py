"""A small, fast runtime for .tflite models, with face landmarks and calculator graphs."""

import os

from lissom import _loader, _native, solutions  # noqa: F401 (_loader must come first)
from lissom.face import (
    BLENDSHAPE_NAMES,
    Face,
    FaceLandmarker,
    FaceOptions,
    LiveFaceLandmarker,
    LiveResult,
    Pose,
    Region,
    draw_face,
    face_connections,
    face_triangles,
)
from lissom.graph import Graph, Packet
from lissom.image import Image
from lissom.interpreter import Delegate, Interpreter, OpResolverType, SignatureRunner, load_delegate

__all__ = [
    "BLENDSHAPE_NAMES",
    "Delegate",
    "Face",
    "FaceLandmarker",
    "FaceOptions",
    "Graph",
    "Image",
    "Interpreter",
    "LiveFaceLandmarker",
    "LiveResult",
    "OpResolverType",
    "Packet",
    "Pose",
    "Region",
    "SignatureRunner",
    "draw_face",
    "face_connections",
    "face_triangles",
    "load_delegate",
    "solutions",
]
__version__ = _native.VERSION

_native.set_package_models(os.path.join(os.path.dirname(os.path.abspath(__file__)), "models"))
