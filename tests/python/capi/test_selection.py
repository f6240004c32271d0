"""The ops that a selective build picks. scripts/check_aarch64.sh links and runs such a build."""

import re
import subprocess

import pytest
from support.models import Graph, build_model
from support.paths import MODELS, ROOT


def select(tmp_path, *models):
    script = tmp_path / "select.cmake"
    script.write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        set(PROJECT_SOURCE_DIR "{ROOT}")
        include("{ROOT}/src/capi/selection.cmake")
        lissom_select_ops(ops.def ${{MODELS}})"""
    )
    listed = ";".join(map(str, models))
    done = subprocess.run(
        ["cmake", f"-DMODELS={listed}", "-P", script], cwd=tmp_path, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise ValueError(" ".join(done.stderr.split()))
    return set(re.findall(r"LISSOM_OP\(k(\w+)\)", (tmp_path / "ops.def").read_text()))


def test_takes_the_ops_of_every_model(tmp_path):
    first, second = Graph(), Graph()
    first.op("GELU", [first.op("ADD", [[1.0], [2.0]])])
    second.op("The app's own", [second.op("MaxUnpooling2D", [[1.0]], custom=b"")], custom=b"")
    second.op("TFLite_Detection_PostProcess", [[1.0]], custom=b"")
    (tmp_path / "first model.tflite").write_bytes(build_model(first))
    (tmp_path / "second.tflite").write_bytes(build_model(second))
    selected = select(tmp_path, "first model.tflite", tmp_path / "second.tflite")
    assert selected == {"Add", "DetectionPostProcess", "Gelu", "MaxUnpooling2d"}


@pytest.mark.parametrize(
    ("size", "message"), [(None, "not a file"), (3, "not a .tflite model"), (30, "truncated")]
)
def test_names_a_bad_file(tmp_path, size, message):
    if size is not None:
        (tmp_path / "bad").write_bytes((MODELS / "face_landmark.tflite").read_bytes()[:size])
    with pytest.raises(ValueError, match=f"bad.* {message}"):
        select(tmp_path, "bad")
