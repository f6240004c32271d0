"""Creating a landmarker: models, options and memory; and liblissom_face as a C library."""

import ctypes
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from support.paths import BUILD, MODELS, ROOT

from bench.face_api import Error, FaceError, FaceLandmarker, RawResult, library
from bench.pipeline import measure_creation
from bench.process import in_new_process

LIBRARY = BUILD / "lib" / "liblissom_face.so"
DETECTOR = MODELS / "face_detection_short_range.tflite"
MESH = MODELS / "face_landmark.tflite"
INVALID_ARGUMENT, NOT_FOUND = 1, 2
unsanitized = pytest.mark.skipif(
    "-fsanitize" in (BUILD / "CMakeCache.txt").read_text(), reason="a sanitizer build"
)


@pytest.mark.parametrize(
    ("options", "points"),
    [({}, 478), ({"attention": 0}, 468), ({"landmark_model": MESH}, 468)],
)
def test_the_model_decides_the_number_of_points(portrait, options, points):
    (face,) = FaceLandmarker(**options).process(portrait)
    assert face.landmarks.shape == (points, 3)


def test_models_in_memory(portrait):
    loaded = FaceLandmarker(detector_model=DETECTOR.read_bytes(), landmark_model=MESH.read_bytes())
    (expected,) = FaceLandmarker(attention=0).process(portrait)
    np.testing.assert_array_equal(loaded.process(portrait)[0].landmarks, expected.landmarks)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"landmark_model": DETECTOR}, "short_range.tflite is not a face landmark model: it takes"),
        ({"landmark_model": MODELS / "iris_landmark.tflite"}, "iris_landmark.tflite is not a face"),
        ({"detector_model": MESH}, "face_landmark.tflite is not a face detector"),
        ({"detector_model": b"not a model" * 9}, "detector_model: "),
        ({"landmark_model": MODELS / "absent.tflite"}, "landmark model: .*absent.tflite: No such"),
        ({"max_faces": 0}, "from 1 to 256, not 0"),
        ({"max_faces": 2**31 - 1}, "from 1 to 256"),
        ({"precision": 2}, "unknown precision 2"),
        ({"mode": 2}, "unknown mode 2"),
        ({"search": -1}, "unknown search -1"),
        ({"backend": 2}, "unknown backend 2"),
        ({"focal_length_px": np.inf}, "focal length"),
        ({"same_face_overlap": 2}, "overlap for the same face"),
        ({"smoothing_min_cutoff_hz": 0}, "smoothing cutoff"),
        ({"smoothing_beta": np.nan}, "smoothing beta"),
        ({"blendshape_model": MESH}, "face_landmark.tflite is not a blendshape model"),
        ({"iris_pass": 1, "iris_model": MESH}, "face_landmark.tflite is not a model of the iris"),
        ({"threads": -1}, "thread count"),
        ({"min_detection_score": np.nan}, "detection score"),
        ({"min_presence_score": 1.5}, "presence score"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(FaceError, match=message):
        FaceLandmarker(**options)


def test_the_environment_chooses_the_model_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LISSOM_MODEL_DIR", str(tmp_path))
    shutil.copy(DETECTOR, tmp_path)
    with pytest.raises(FaceError, match=f"attention.tflite; looked in '{tmp_path}'") as failure:
        FaceLandmarker()
    assert failure.value.status == NOT_FOUND
    shutil.copy(MESH, tmp_path)
    FaceLandmarker(attention=0)


def test_a_moved_library_looks_for_models_under_its_own_prefix(tmp_path):
    (tmp_path / "lib").mkdir()
    moved = ctypes.CDLL(shutil.copy(LIBRARY, tmp_path / "lib"))
    models = tmp_path / "share" / "lissom" / "models"
    models.mkdir(parents=True)
    shutil.copy(MESH, models / DETECTOR.name)
    handle, error = ctypes.c_void_p(), Error()
    assert moved.LissomFaceLandmarkerCreate(None, ctypes.byref(handle), ctypes.byref(error))
    assert error.message.decode().startswith(f"{models / DETECTOR.name} is not")


def test_null_arguments():
    api, result, landmarker = library(), RawResult(face_count=9), FaceLandmarker()
    api.LissomFaceOptionsInit(None)
    api.LissomFaceLandmarkerReset(None)
    api.LissomFaceLandmarkerDelete(None)
    assert api.LissomFaceLandmarkerCreate(None, None, None) == INVALID_ARGUMENT
    assert api.LissomFaceLandmarkerSetThreads(None, 1, None) == INVALID_ARGUMENT
    for handle in (None, landmarker.handle):
        for output in (None, ctypes.byref(result)):
            status = api.LissomFaceLandmarkerProcess(handle, None, None, output, None)
            assert status == INVALID_ARGUMENT
    assert result.face_count == 0


def test_the_c_example_prints_the_nose(portrait):
    frame = np.asarray(Image.fromarray(portrait).crop((0, 0, 640, 480)))
    example = BUILD / "bin" / "face_c_example"
    output = subprocess.run([example], input=frame.tobytes() * 2, capture_output=True, check=True)
    noses = np.loadtxt(output.stdout.splitlines())
    # Where MediaPipe's web build puts it.
    np.testing.assert_allclose(noses, [[268, 246]] * 2, atol=2)


@unsanitized
def test_only_the_header_is_exported_and_only_the_runtimes_are_needed():
    header = (ROOT / "include" / "lissom" / "c" / "face_landmarker.h").read_text()
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True)
    assert set(symbols.split()) == set(re.findall(r"_EXPORT[\s\w*]+\s(Lissom\w+)\(", header))
    dynamic = subprocess.check_output(["readelf", "-d", LIBRARY], text=True)
    needed = set(re.findall(r"Shared library: \[(?:lib)?([^.-]+)", dynamic))
    assert "c" in needed and needed <= {"c", "m", "dl", "pthread", "stdc++", "gcc_s", "ld", "z"}


@unsanitized
def test_a_landmarker_adds_at_most_20_mb():
    assert 1 < in_new_process(measure_creation, "Lissom").added_megabytes <= 20
