"""Textures through the face C API, the example and the benchmark."""

import ctypes
import json
import re
import subprocess
from ctypes import c_void_p

import numpy as np
import pytest
from support.command import sample_photo
from support.paths import BUILD, CORPUS, FULL, ROOT, needs_corpus

from bench.face_api import FaceLandmarker, Image, Mode
from bench.faces import landmark_errors, read_rgb
from bench.gpu_camera import CAMERAS, show_camera
from bench.report import Report

EXAMPLE = BUILD / "bin" / "gl_camera_example"
GL_TEXTURE_2D, GL_RGB, GL_UNSIGNED_BYTE, GL_UNPACK_ALIGNMENT = 0x0DE1, 0x1907, 0x1401, 0x0CF5
EGL_PLATFORM_SURFACELESS_MESA, EGL_CONTEXT_MAJOR_VERSION, EGL_NONE = 0x31DD, 0x3098, 0x3038


@pytest.fixture
def upload():
    """Makes a context current, and gives a function from RGB pixels to a bottom-up texture."""
    egl, gl = ctypes.CDLL("libEGL.so.1"), ctypes.CDLL("libGLESv2.so.2")
    egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = c_void_p
    display = c_void_p(egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, None, None))
    assert egl.eglInitialize(display, None, None)
    version = (ctypes.c_int32 * 3)(EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE)
    context = c_void_p(egl.eglCreateContext(display, None, None, version))
    assert context and egl.eglMakeCurrent(display, None, None, context)
    identity = np.eye(4, dtype=np.float32)

    def to_texture(pixels):
        height, width, _ = pixels.shape
        texture = ctypes.c_uint32()
        gl.glGenTextures(1, ctypes.byref(texture))
        gl.glBindTexture(GL_TEXTURE_2D, texture)
        gl.glPixelStorei(GL_UNPACK_ALIGNMENT, 1)
        rows = pixels[::-1].tobytes()
        gl.glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB, width, height, 0, GL_RGB, GL_UNSIGNED_BYTE, rows)
        matrix = identity.ctypes.data
        return Image(width=width, height=height, texture=texture.value, texture_matrix=matrix)

    yield to_texture
    egl.eglMakeCurrent(display, None, None, None)
    egl.eglDestroyContext(display, context)


@needs_corpus
@pytest.mark.parametrize(
    ("backend", "precision"), [(0, 0), (1, 0), (1, 1)], ids=["cpu", "gpu", "gpu_fast"]
)
def test_photos_in_textures_match_mediapipes_web_build(upload, backend, precision):
    photos = json.loads((CORPUS / "faces" / "expected_landmarks.json").read_text())
    landmarker = FaceLandmarker(max_faces=4, mode=Mode.IMAGE, backend=backend, precision=precision)
    errors = []
    for name, photo in photos.items():
        faces = landmarker.process(upload(read_rgb(CORPUS / "faces" / name)))
        assert len(faces) == len(photo["faces"]), name
        size = photo["width"], photo["height"]
        for expected in map(np.array, photo["faces"]):
            errors.append(min(landmark_errors(face.landmarks, expected, *size) for face in faces))
    print(f"the worst of {len(errors)} faces, in x and y and in z:", np.max(errors, axis=0))
    assert np.max(errors) <= 0.003


def test_the_example_follows_a_face():
    photo = sample_photo()
    (face,) = FaceLandmarker().process(np.asarray(photo))
    frames = photo.convert("RGBA").tobytes() * 2
    result = subprocess.run([EXAMPLE, *map(str, photo.size)], input=frames, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    tips = np.array(re.findall(r"nose tip at (.+), (.+)", result.stdout.decode()), float)
    np.testing.assert_allclose(tips, [face.landmarks[1, :2] * photo.size] * 2, atol=1)


def test_the_page_quotes_the_example():
    page = (ROOT / "docs" / "gpu-camera.md").read_text()
    quoted = re.search(r"```cpp\n(.*?)```", page, re.DOTALL)[1]
    source = (ROOT / "examples" / "gl_camera" / "main.cc").read_text()
    assert " ".join(quoted.split()) in " ".join(source.split())


@pytest.mark.parametrize("camera", CAMERAS if FULL else CAMERAS[:1])
def test_the_benchmark_counts_transfers_and_marks_a_software_driver(camera):
    report = Report()
    show_camera(report, camera, frames=2)
    assert report.failures == []
    cells = [re.split(r" *\| *", line) for line in report.markdown.splitlines() if "|" in line]
    rows = {row[1]: row[2:] for row in cells}
    assert rows["CPU"][2:5] == ["0", "0", "0"]
    assert rows["GPU with upload"][3] == f"{192 * 192 * 3 * 4:,}"
    assert rows["GPU with a shared texture"][3] == "0"
    assert "software" not in rows["CPU"][0]
    assert ("software" in rows["GPU with upload"][0]) == ("llvmpipe" in report.markdown)
