"""Writes the files that bindings/kotlin/src/test reads; see Fixtures.kt."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from support.models import build_model, feed, one_op, out, with_signatures
from support.paths import CORPUS, MODELS

from bench.face_api import FaceLandmarker
from bench.faces import mediapipe_points, read_rgb, to_yuv
from bench.paths import PORTRAIT


def small_models():
    pairs = [feed(np.zeros((1, 2), np.float32), signature=(-1, 2)) for _ in range(2)]
    two_graphs = build_model(one_op("SUB", pairs), one_op("NEG", [[0]]))
    quantised = feed(np.zeros(2, np.int8), scale=0.5, zero_point=-3)
    flag = feed(False)
    loop = one_op("WHILE", [flag], cond_subgraph_index=1, body_subgraph_index=2)
    condition, body = one_op("LOGICAL_NOT", [flag]), one_op("LOGICAL_AND", [flag, flag])
    return {
        "loop_while_false": build_model(loop, condition, body),
        "subtract": with_signatures(two_graphs, negate=(1, ["x"], ["y"])),
        "dequantize": build_model(one_op("DEQUANTIZE", [quantised], out())),
        "gather_strings": build_model(one_op("GATHER", [["", "", ""], np.zeros(2, np.int64)])),
    }


def portrait_files():
    rgb = read_rgb(PORTRAIT)
    luma, chroma = to_yuv(rgb)
    solutions = pytest.importorskip("mediapipe").solutions
    with solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True) as mesh:
        (landmarks,) = mediapipe_points(mesh.process(rgb))
    return {
        "portrait.rgb": rgb,
        "portrait.rgba": np.dstack([rgb, np.full_like(luma, 255)]),
        "portrait.turned": np.rot90(rgb),
        "portrait.nv21": np.concatenate([luma.ravel(), chroma[..., ::-1].ravel()]),
        "portrait.landmarks": landmarks,
    }


def video_files():
    """The C++ landmarker, with its defaults, on a window that slides down the portrait."""
    rgb, landmarker = read_rgb(PORTRAIT), FaceLandmarker()
    faces = [landmarker.process(rgb[top : top + 560])[0] for top in range(8)]
    return {"sliding.landmarks": np.stack([face.landmarks for face in faces])}


def mesh_files():
    peer = Interpreter(str(MODELS / "face_landmark.tflite"))
    peer.allocate_tensors()
    crop = read_rgb(PORTRAIT)[None, 20:404:2, 70:454:2].astype(np.float32) / 255
    peer.set_tensor(peer.get_input_details()[0]["index"], crop)
    peer.invoke()
    return {
        "mesh.input": crop,
        "mesh.output": peer.get_tensor(peer.get_output_details()[0]["index"]),
    }


@pytest.fixture(scope="session")
def fixtures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kotlin")
    for name, model in small_models().items():
        (folder / f"{name}.tflite").write_bytes(model)
    for name, array in (portrait_files() | video_files() | mesh_files()).items():
        (folder / name).write_bytes(array.tobytes())
    for target in (MODELS, CORPUS / "graphs", CORPUS / "models" / "face_landmarker.task"):
        (folder / target.name).symlink_to(target)
    return folder
