"""`lissom run|bench --backend gpu`, on whichever OpenGL ES driver the machine has."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from PIL import Image
from support.command import landmark_error, lissom, refusal, sample_photo
from support.models import build_model, feed, one_op
from support.paths import BUILD, CORPUS, FULL, LISSOM, MODELS, needs_corpus

VALUES = np.float32([-1, 0, 2])
GPU = "--backend", "gpu"
long_sweep = pytest.mark.skipif(not FULL, reason="compiles many shaders; set LISSOM_TEST_ALL=1")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LISSOM_GPU_CACHE", "")
    monkeypatch.setenv("LP_NUM_THREADS", "1")
    Path("negate.tflite").write_bytes(build_model(one_op("NEG", [feed(VALUES)])))
    np.save("values.npy", VALUES)


def run(model, array, *options):
    np.save("in.npy", array)
    lissom("run", model, "in.npy", "--output-dir", "out", *options)
    return [np.load(path) for path in sorted(Path("out").iterdir())]


def bench(model, **options):
    return re.sub(" +", " ", lissom("bench", model, "--runs", 1, *GPU, **options).stdout.decode())


def face_crop(size):
    face = sample_photo().resize((size, size), Image.BILINEAR, box=(120, 70, 410, 360))
    return np.float32(face)[np.newaxis] / 255


def test_bench_counts_dispatches_and_bytes():
    report = bench("negate.tflite")
    for line in "GPU NEG", "GPU 1 of 1", "dispatches per run 1", "downloaded per run 12":
        assert line in report
    assert ("not GPU times" in report) == ("llvmpipe" in report)


def test_says_when_nothing_runs_on_the_gpu():
    Path("sine.tflite").write_bytes(build_model(one_op("SIN", [feed(VALUES)])))
    assert "runs on the CPU" in lissom("run", "sine.tflite", "values.npy", *GPU).stderr


@pytest.mark.parametrize("missing", ["libEGL.so.1", "libGLESv2.so.2", "driver"])
def test_no_gpu_is_an_error_only_when_one_is_asked_for(missing, tmp_path):
    Path(missing).touch()  # The loader stops at an empty file.
    no_vendors = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    environment = os.environ | no_vendors | {"LD_LIBRARY_PATH": str(tmp_path)}
    message = refusal("run", "negate.tflite", "values.npy", *GPU, env=environment)
    assert "no usable GPU" in message and missing in message
    assert b"-2" in lissom("run", "negate.tflite", "values.npy", env=environment).stdout


def test_nothing_links_to_gl():
    for path in LISSOM, BUILD / "lib/libtensorflowlite_c.so", BUILD / "lib/liblissom_face.so":
        needed = subprocess.run(["readelf", "-d", path], check=True, capture_output=True).stdout
        assert b"libc.so" in needed and b"libEGL" not in needed and b"libGL" not in needed


@pytest.mark.parametrize(
    "variables, folder",
    [
        ({}, "home/.cache/lissom/gpu"),
        ({"XDG_CACHE_HOME": "relative"}, "home/.cache/lissom/gpu"),
        ({"XDG_CACHE_HOME": "{}/xdg"}, "xdg/lissom/gpu"),
        ({"LISSOM_GPU_CACHE": "{}/chosen", "XDG_CACHE_HOME": "{}/xdg"}, "chosen"),
        ({"LISSOM_GPU_CACHE": ""}, None),
    ],
)
def test_cache_location(variables, folder, tmp_path, monkeypatch):
    monkeypatch.delenv("LISSOM_GPU_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    # Mesa gives binaries only while its own cache is on.
    for name, value in ({"HOME": "{}/home", "MESA_SHADER_CACHE_DIR": "{}"} | variables).items():
        monkeypatch.setenv(name, value.format(tmp_path))
    assert "programs compiled 1" in bench("negate.tflite")
    found = [str(path.parent) for path in Path().rglob("lissom-program-*")]
    assert found == ([folder] if folder else [])
    assert f"programs compiled {0 if folder else 1}" in bench("negate.tflite")


@pytest.mark.parametrize(
    "name", ["face_landmark", pytest.param("face_landmark_with_attention", marks=long_sweep)]
)
def test_fast_precision_meets_the_landmark_bar(name):
    model = MODELS / f"{name}.tflite"
    expected, fast = (
        max(run(model, face_crop(192), *options), key=np.size).reshape(-1, 3)
        for options in (["--portable"], [*GPU, "--precision", "fast"])
    )
    assert 0 < landmark_error(fast, expected, 1) < 0.003


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "face_blendshapes",
        pytest.param("face_detector", marks=long_sweep),
        pytest.param("face_landmarks_detector", marks=long_sweep),
    ],
)
def test_the_bundles_models_run_whole_and_match_litert(name):
    model = zipfile.ZipFile(CORPUS / "models/face_landmarker.task").extract(f"{name}.tflite")
    peer = Interpreter(model)
    peer.allocate_tensors()
    (port,) = peer.get_input_details()
    array = np.random.default_rng(0).random(port["shape"], np.float32)
    peer.set_tensor(port["index"], array)
    peer.invoke()
    for actual, output in zip(run(model, array, *GPU), peer.get_output_details(), strict=True):
        expected = peer.get_tensor(output["index"])
        np.testing.assert_allclose(actual, expected, atol=1e-4 * max(1, np.abs(expected).max()))
    assert re.search(r"nodes on the GPU (\d+) of \1\n", bench(model))


@long_sweep
def test_the_pose_model_is_as_near_litert_as_its_own_other_kernels():
    """Its mask magnifies rounding, and LiteRT's two sets of kernels differ there by over 1e-4."""
    model = MODELS / "pose_landmark_full.tflite"
    array = np.float32(sample_photo().resize((256, 256)))[np.newaxis] / 255

    def litert(kernels):
        peer = Interpreter(str(model), experimental_op_resolver_type=kernels)
        peer.allocate_tensors()
        peer.set_tensor(peer.get_input_details()[0]["index"], array)
        peer.invoke()
        return [peer.get_tensor(output["index"]) for output in peer.get_output_details()]

    others = litert(OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    for actual, expected, other in zip(
        run(model, array, *GPU), litert(OpResolverType.AUTO), others, strict=True
    ):
        limit = max(1e-4 * max(1, np.abs(expected).max()), np.abs(other - expected).max())
        np.testing.assert_allclose(actual, expected, atol=limit, rtol=0)
