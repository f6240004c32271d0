"""MediaPipe's face and iris configs on the GPU, and what each front end does without one."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from support.command import (
    SAMPLE,
    json_lines,
    landmark_error,
    lissom,
    pixels,
    refusal,
    sample_photo,
)
from support.paths import BUILD, CORPUS, FULL, MODELS, needs_corpus

PHOTO = CORPUS / "faces" / "astronaut.png"
FACE_MESH = "mediapipe/graphs/face_mesh/face_mesh_desktop_live.pbtxt"
IRIS = "mediapipe/graphs/iris_tracking/iris_tracking_cpu.pbtxt"
IMAGE_NODES = "ImageProperties|ImageToTensor|ImageCropping|ImageTransformation|TfLiteConverter"
UPLOADING = """
input_stream: "input_video"
node { calculator: "ImageFrameToGpuBufferCalculator"
       input_stream: "input_video" output_stream: "texture" }
node { calculator: "FaceLandmarkFrontGpu"
       input_stream: "IMAGE:texture" output_stream: "LANDMARKS:faces" }
"""
DELEGATE_CLIENT = """
import ctypes, sys
tflite = ctypes.CDLL(sys.argv[1])
def make(name, *arguments):
    getattr(tflite, name).restype = ctypes.c_void_p
    return ctypes.c_void_p(getattr(tflite, name)(*arguments))
log = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p)(lambda _, text: print(text.decode()))
options = make("TfLiteInterpreterOptionsCreate")
delegate = make("TfLiteGpuDelegateV2Create", None)
tflite.TfLiteInterpreterOptionsSetErrorReporter(options, log, None)
tflite.TfLiteInterpreterOptionsAddDelegate(options, delegate)
model = make("TfLiteModelCreateFromFile", sys.argv[2].encode())
interpreter = make("TfLiteInterpreterCreate", model, options)
assert tflite.TfLiteInterpreterAllocateTensors(interpreter) == 0
assert tflite.TfLiteInterpreterInvoke(interpreter) == 0
assert tflite.LissomInterpreterGetGpuNodeCount(interpreter) == 0
assert tflite.TfLiteGpuDelegateBindBufferToTensor(delegate, 1, 0) == 1
print(ctypes.string_at(make("LissomInterpreterGetGpuFallback", interpreter)).decode())
"""


def to_gpu(node):
    """One node of a CPU config, changed as it is in MediaPipe's GPU config of the same graph."""
    if re.search(f'"({IMAGE_NODES}|AnnotationOverlay)Calculator"', node):
        # The detector's subgraph serves both devices, through ToImageCalculator.
        node = re.sub('"IMAGE:(?!multi_backend)', '"IMAGE_GPU:', node)
    if '"FaceDetectionShortRange"' in node:
        node = node.replace("xnnpack {}", "gpu { use_advanced_gpu_api: true }")
    node = node.replace('"TENSORS:image_tensor"', '"TENSORS_GPU:image_tensor"')
    return node.replace("delegate { xnnpack {} }", "")


@pytest.fixture(scope="module")
def gpu_root(tmp_path_factory):
    """The corpus has only the CPU configs."""
    root = tmp_path_factory.mktemp("gpu") / "graphs"
    shutil.copytree(CORPUS / "graphs", root, copy_function=shutil.copyfile)
    for path in root.rglob("*.pbtxt"):
        path.write_text("".join(map(to_gpu, re.split(r"(?m)^(?=node\b)", path.read_text()))))
    return root


def run(config, stream, *options, source=PHOTO, **settings):
    """The stream's first value, and the warnings."""
    arguments = [config, "--input", f"input_video={source}", "--print", stream, *options]
    result = lissom("graph", "run", *arguments, **settings)
    return json_lines(result.stdout)[0]["value"], result.stderr


def run_face_mesh(root, picture, **settings):
    output = ["--root", root, "--output", f"output_video={picture}"]
    return run(root / FACE_MESH, "multi_face_landmarks", *output, **settings)


@needs_corpus
def test_the_face_mesh_graph_matches_mediapipe_and_draws_as_on_the_cpu(gpu_root, tmp_path):
    photo = json.loads((CORPUS / "faces" / "expected_landmarks.json").read_text())[PHOTO.name]
    (found,), warnings = run_face_mesh(gpu_root, tmp_path / "gpu.png")
    assert "on the CPU" not in warnings
    assert landmark_error(found, photo["faces"][0], (photo["width"], photo["height"])) <= 0.003
    (on_cpu,), _ = run_face_mesh(CORPUS / "graphs", tmp_path / "cpu.png")
    assert found != on_cpu  # The GPU rounds otherwise.
    assert abs(pixels(tmp_path / "gpu.png") - pixels(tmp_path / "cpu.png")).mean() < 0.01


@needs_corpus
@pytest.mark.skipif(not FULL, reason="a long run")
def test_the_iris_graph_gives_what_it_gives_on_the_cpu(gpu_root):
    on_gpu, on_cpu = (
        run(root / IRIS, "face_landmarks_with_iris", "--root", root)[0]
        for root in (gpu_root, CORPUS / "graphs")
    )
    assert 0 < landmark_error(on_gpu, on_cpu, (512, 512)) <= 0.003


@needs_corpus
def test_without_a_gpu_the_graph_says_so_and_gives_the_cpus_result(gpu_root, tmp_path, no_gpu):
    found, warnings = run_face_mesh(gpu_root, tmp_path / "gpu.png", env=no_gpu)
    assert re.search("InferenceCalculator.*runs on the CPU: no usable GPU", warnings)
    assert found == run_face_mesh(CORPUS / "graphs", tmp_path / "cpu.png")[0]


def test_without_a_gpu_the_built_in_node_says_so_and_gives_the_cpus_result(tmp_path, no_gpu):
    config = tmp_path / "graph.pbtxt"
    config.write_text(UPLOADING)
    found, warnings = run(config, "faces", source=SAMPLE, env=no_gpu)
    assert warnings.count("runs on the CPU: no usable GPU") == 2
    config.write_text(UPLOADING.replace("FrontGpu", "FrontCpu"))
    assert found == run(config, "faces", source=SAMPLE, env=no_gpu)[0]


def test_a_texture_is_written_as_the_picture_that_it_holds(tmp_path):
    config = tmp_path / "graph.pbtxt"
    config.write_text(UPLOADING.partition('node { calculator: "Face')[0])
    source, output = tmp_path / "in.png", tmp_path / "out.png"
    sample_photo().save(source)
    value, warnings = run(config, "texture", "--output", f"texture={output}", source=source)
    assert (value["width"], value["height"]) == (512, 600)
    assert "on the CPU" not in warnings
    assert (pixels(output) == pixels(source)).all()


def test_without_a_gpu_the_delegate_says_so_and_runs(no_gpu):
    files = [BUILD / "lib" / "libtensorflowlite_c.so", MODELS / "face_landmark.tflite"]
    command = [sys.executable, "-c", DELEGATE_CLIENT, *files]
    logged, cause = subprocess.check_output(command, env=no_gpu, text=True).splitlines()
    assert cause.startswith("no usable GPU: ")
    assert logged == f"the model runs on the CPU: {cause}"


def test_without_a_gpu_asking_for_one_is_an_error(no_gpu):
    assert "no usable GPU" in refusal("face", SAMPLE, "--json", "-", "--backend", "gpu", env=no_gpu)
