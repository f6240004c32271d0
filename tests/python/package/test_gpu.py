"""The GPU option, and packets that are on the GPU. A software driver serves."""

import lissom
import numpy as np
import pytest
from support.models import build_model, one_op
from support.paths import FULL

from bench.faces import landmark_errors

VALUES = np.float32([-1, 0, 2])
MODEL = build_model(one_op("NEG", [VALUES]))
CROP = """
input_stream: "image"
output_stream: ["texture", "tensors"]
node {
  calculator: "ImageFrameToGpuBufferCalculator" input_stream: "image" output_stream: "texture"
}
node {
  calculator: "ImageToTensorCalculator"
  input_stream: "IMAGE_GPU:texture"
  output_stream: "TENSORS:tensors"
  options { [mediapipe.ImageToTensorCalculatorOptions.ext] {
    output_tensor_width: 5 output_tensor_height: 4 output_tensor_float_range { min: 0 max: 255 }
  } }
}
"""


@pytest.fixture(autouse=True)
def software_driver(monkeypatch):
    monkeypatch.setenv("LISSOM_GPU_CACHE", "")
    monkeypatch.setenv("LISSOM_GPU_ALLOW_SOFTWARE", "1")
    monkeypatch.setenv("LP_NUM_THREADS", "1")


def test_an_interpreter_runs_on_it():
    interpreter = lissom.Interpreter(model_content=MODEL, backend="gpu")
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, VALUES)
    interpreter.invoke()
    np.testing.assert_array_equal(interpreter.get_tensor(1), -VALUES)


@pytest.mark.parametrize(
    "make",
    ["FaceLandmarker(", f"Interpreter(model_content={MODEL}, "],
    ids=["landmarker", "interpreter"],
)
def test_having_no_driver_is_an_error(make, python, monkeypatch):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "missing.json")
    said = python("-c", f"import lissom; lissom.{make}backend='gpu')", status=1)
    assert "RuntimeError" in said and "EGL" in said


@pytest.mark.skipif(not FULL, reason="compiles many shaders; set LISSOM_TEST_ALL=1")
def test_a_landmarker_runs_on_it(portrait):
    (cpu,), (gpu,) = (
        lissom.FaceLandmarker(attention=False, backend=backend).process(portrait)
        for backend in ("cpu", "gpu")
    )
    assert 0 < landmark_errors(gpu.landmarks, cpu.landmarks, 512, 600)[0] < 0.003


def test_a_graphs_textures_and_tensors_are_read_back():
    pixels = np.arange(4 * 5 * 3, dtype=np.uint8).reshape(4, 5, 3)
    result = lissom.Graph(text=CROP).process(pixels)
    np.testing.assert_array_equal(result["texture"][..., :3], pixels)
    np.testing.assert_allclose(result["tensors"], [[pixels]], atol=0.5)
