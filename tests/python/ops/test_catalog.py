"""The set of ops is complete, tested, and documented as it is."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from ai_edge_litert.schema_py_generated import BuiltinOperator
from support.models import Graph, build_model, one_op, out
from support.paths import BUILD, ROOT
from support.runners import LiteRt

CUSTOM_OPS = {
    "AudioSpectrogram",
    "Convolution2DTransposeBias",
    "Landmarks2TransformMatrix",
    "MaxPoolingWithArgmax2D",
    "MaxUnpooling2D",
    "Mfcc",
    "Resampler",
    *("SignalWindow", "SignalFftAutoScale", "SignalRfft", "SignalEnergy", "SignalPCAN"),
    *(f"SignalFilterBank{x}" for x in ("", "Log", "SpectralSubtraction", "SquareRoot")),
    "TFLite_Detection_PostProcess",
    "TransformLandmarks",
    "TransformTensorBilinear",
}


def run(program, *arguments):
    command = [BUILD / "bin" / program, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def table():
    return run("op_table")


def names_in(table):
    return re.findall(r"^\| `(\w+)`", table, re.MULTILINE)


def litert_has(name):
    for version in (1, 2):
        try:
            LiteRt(build_model(one_op(name, [], out(), version=version)), reference=False)
        except ValueError as error:
            if "Didn't find op" in str(error):
                continue
        return True
    return False


def test_the_catalogue_is_litert_without_stablehlo_plus_the_custom_ops(table):
    known = {name for name in vars(BuiltinOperator) if name.isupper()} - {"CUSTOM"}
    builtins = {name for name in known if "STABLEHLO" not in name and litert_has(name)}
    assert len(builtins) == 159
    assert sorted(names_in(table)) == sorted(builtins | CUSTOM_OPS)


def test_every_op_is_named_by_a_test(table):
    this = Path(__file__)
    tests = "".join(path.read_text() for path in this.parent.glob("test_*.py") if path != this)
    assert [name for name in names_in(table) if f'"{name}"' not in tests] == []


def test_the_documented_table_is_current(table):
    page = ROOT / "docs" / "ops.md"
    current = page.read_text().partition(table.splitlines()[0])[0] + table
    if os.environ.get("LISSOM_UPDATE_DOCS") == "1":
        page.write_text(current)
    assert page.read_text() == current, "run this test with LISSOM_UPDATE_DOCS=1"


def test_the_custom_op_example_runs(tmp_path):
    graph = Graph()
    graph.op("NEG", [graph.op("Softsign", [[0.0]], custom=b"")])
    model = tmp_path / "softsign.tflite"
    model.write_bytes(build_model(graph))
    assert run("custom_op", model, "1", "-3", "4").split() == ["-0.5", "0.75", "-0.8"]


def test_the_custom_op_page_quotes_the_example():
    def words(text):
        return " ".join(text.split())

    page = (ROOT / "docs" / "custom-ops.md").read_text()
    example = words((ROOT / "examples" / "custom_op.cc").read_text())
    definition, registration, *_ = re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)
    assert words(definition) in example and words(registration) in example
