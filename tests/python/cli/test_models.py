"""`lissom inspect`, `run` and `bench`."""

import io
import os
import re
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from support.command import lissom, refusal
from support.models import Graph, build_model, const, feed, one_op, out
from support.paths import CORPUS, MODELS, needs_corpus

DETECTOR = MODELS / "face_detection_short_range.tflite"
VALUES = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)


def save_model(graph):
    Path("model.tflite").write_bytes(build_model(graph))
    return "model.tflite"


def identity(values, **fields):
    return save_model(one_op("RESHAPE", [feed(values, **fields), const(np.int32(values.shape))]))


def run(model, array, *options):
    np.save("in.npy", array)
    return np.load(io.BytesIO(lissom("run", model, "in.npy", "-o", "-", *options).stdout))


def refused(model, array):
    np.save("in.npy", array)
    return refusal("run", model, "in.npy")


def text(*arguments):
    """The output, with single spaces between columns."""
    return re.sub(" +", " ", lissom(*arguments).stdout.decode())


def test_run_matches_litert():
    image = np.random.default_rng(0).uniform(-1, 1, (1, 128, 128, 3)).astype(np.float32)
    np.save("image.npy", image)
    peer = Interpreter(str(DETECTOR))
    peer.allocate_tensors()
    peer.set_tensor(peer.get_input_details()[0]["index"], image)
    peer.invoke()
    for options in [], ["--portable"], ["--threads", 2], ["--precision", "fast"]:
        lissom("run", DETECTOR, "--input", "input=image.npy", "--output-dir", "out", *options)
        for index, details in enumerate(peer.get_output_details()):
            expected = peer.get_tensor(details["index"])
            found = np.load(f"out/output_{index}.npy")
            assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
            tolerance = 0.01 if "fast" in options else 0.001
            assert np.abs(found - expected).max() < tolerance * expected.std()


@pytest.mark.parametrize(
    "array",
    [
        VALUES,
        VALUES[0],
        np.asfortranarray(VALUES),
        VALUES.astype(">f4"),
        VALUES.astype(np.float64),
        np.asfortranarray(VALUES.astype(">f8")),
        VALUES.astype(np.int64),
    ],
    ids=["plain", "no batch", "Fortran", "big-endian", "float64", "all three", "int64"],
)
def test_arrays_as_numpy_saves_them(array):
    np.testing.assert_array_equal(run(identity(VALUES), array), VALUES, strict=True)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_npy_versions(version):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, VALUES, version)
    output = lissom("run", identity(VALUES), "-", "-o", "-", input=stream.getvalue()).stdout
    np.testing.assert_array_equal(np.load(io.BytesIO(output)), VALUES)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint8", "int16", "int64", "float16", "complex64"]
)
def test_types_round_trip(dtype):
    values = np.array([0, 1, 100]).astype(dtype)
    np.testing.assert_array_equal(run(identity(values), values), values, strict=True)


def test_scalars_and_empty_arrays():
    model = save_model(one_op("ADD", [np.float32(0), const(np.float32(2))]))
    np.testing.assert_array_equal(run(model, 1.5), np.float32(3.5), strict=True)
    assert run(model, np.zeros((0, 3)), "--resize").shape == (0, 3)


def test_strings():
    words = np.array(["", "café", "日本😀"])
    expected = np.char.encode(words, "utf-8")
    for array in words, words.astype(">U4"), expected:
        np.testing.assert_array_equal(run(identity(words), array), expected)
    assert '"", "café", "日本😀"' in text("run", "model.tflite", "in.npy")


def test_only_flexible_axes_resize_unasked():
    model = save_model(one_op("ADD", [feed(np.float32([[0, 0]]), signature=(-1, 2)), const([1.0])]))
    np.testing.assert_array_equal(run(model, np.ones((3, 2))), np.full((3, 2), 2))
    assert "(float32 [?, 2]): the file's shape [2, 3] does not" in refused(model, np.ones((2, 3)))
    assert run(model, np.ones((2, 3)), "--resize").shape == (2, 3)


def test_types_that_would_be_misread_are_refused():
    assert "holds uint8, but the model takes float32" in refused(identity(VALUES), np.uint8(VALUES))
    assert "element 1 does not fit in float32" in refused(
        identity(VALUES), np.float64(VALUES) * 1e300
    )
    model = identity(np.int8([0, 0]), scale=0.5, zero_point=-3)
    assert "scale 0.5, zero point -3): the file holds float64" in refused(model, [0.0, 1.0])
    assert "element 1 does not fit in int8" in refused(model, [127, 128])
    np.testing.assert_array_equal(run(model, [127, -128]), np.int8([127, -128]), strict=True)


def test_bad_npy_files():
    model = identity(VALUES)
    assert "Python objects" in refused(model, np.array([None]))
    assert "structured" in refused(model, np.zeros(1, "f4,f4"))
    np.savez("in.npz", VALUES)
    assert ".npz archive" in refusal("run", model, "in.npz")
    np.save("in.npy", VALUES)
    data = Path("in.npy").read_bytes()
    for content, cause in [
        (b"1,2,3\n", "not a .npy file"),
        (data[:40], "header is damaged"),
        (data[:-1], "cut short"),
        (data + data, "more data after the array"),
        (data.replace(b"(1, 2, 3, 4), }    ", b"(99999, 99999, 9),}"), "elements"),
        (data.replace(b"(1,", b"(x,"), "header is damaged"),
    ]:
        Path("bad.npy").write_bytes(content)
        assert cause in refusal("run", model, "bad.npy")


def test_files_by_name_or_order():
    graph = Graph()
    a, b = feed([0.0]), feed([0.0])
    graph.outputs = [graph.op("SUB", [a, b]), graph.op("ADD", [a, b])]
    model = save_model(graph)
    np.save("five.npy", [5.0])
    np.save("a=2.npy", [2.0])
    expected = "t2: float32 [1]\n 3\nt3: float32 [1]\n 7\n"
    assert text("run", model, "five.npy", "./a=2.npy") == expected
    assert text("run", model, "t1=a=2.npy", "five.npy") == expected
    lissom("run", model, "-i", "five.npy", "-i", "five.npy", "-o", "t3=sum.npy", "-o", "less.npy")
    assert (np.load("sum.npy")[0], np.load("less.npy")[0]) == (10, 0)

    both = ["run", model, "five.npy", "five.npy"]
    assert "give a .npy file for input t1 (float32 [1])" in refusal("run", model, "five.npy")
    assert "no input named x; it has: t0, t1" in refusal("run", model, "x=five.npy")
    assert "one file too many" in refusal(*both, "five.npy")
    assert "no signature named x" in refusal(*both, "--signature", "x")
    assert "would overwrite the input" in refusal(*both, "-o", "new.npy", "-o", "five.npy")
    assert "would overwrite the input" in refusal(*both, "-o", model)
    assert not os.path.exists("new.npy")


@needs_corpus
def test_signatures():
    model = CORPUS / "models/lyra_quantizer.tflite"
    assert "Signature encode (subgraph 1)\n input input_frames float32 [1, 1, 64]" in text(
        "inspect", model
    )
    frames = np.random.default_rng(0).normal(size=(1, 1, 64)).astype(np.float32)
    np.save("frames.npy", frames)
    np.save("count.npy", 30)
    inputs = ["num_quantizers=count.npy", "input_frames=frames.npy"]
    lissom("run", model, "--signature", "encode", *inputs, "-o", "output_0=codes.npy")
    peer = Interpreter(str(model)).get_signature_runner("encode")
    expected = peer(input_frames=frames, num_quantizers=np.array(30, np.int32))["output_0"]
    np.testing.assert_array_equal(np.load("codes.npy"), expected)


def test_inspect():
    graph = Graph()
    graph.op("ADD", [np.zeros((4, 64), np.float32), const(np.ones(64, np.float32))])
    report = text("inspect", save_model(graph), "--nodes", "--tensors")
    for line in [
        "1 subgraph, 1 node, 3 tensors",
        "Inputs\n 0 t0 float32 [4, 64]",
        "Ops\n 1 ADD v1\n",
        " 0 ADD 0, 1 -> 2\n",
        " 1 float32 [64] constant, 256 bytes t1\n",
        "portable ops 2048 ",  # The input and the output.
    ]:
        assert line in report
    assert "TFLITE_METADATA" in text("inspect", MODELS / "face_landmark_with_attention.tflite")


def test_missing_ops_are_shown_and_refused_together():
    graph = Graph()
    middle = graph.op("First\x1b", [np.zeros(3, np.float32)], out(shape=[3]), custom=b"")
    graph.op("Second", [middle], custom=b"", version=2)
    model = save_model(graph)
    report = text("inspect", model)
    assert "First\\x1b v1 custom MISSING" in report and "Second v2 custom MISSING" in report
    assert "t0 float32 [3]" in report and "Arena size unknown" in report
    assert re.search("First.*Second", refusal("bench", model))


@pytest.mark.parametrize("command", ["inspect", "run", "bench"])
def test_damaged_models(command):
    Path("cut.tflite").write_bytes(DETECTOR.read_bytes()[:100_000])
    assert re.match("lissom: cut.tflite: .*(truncated|corrupt)", refusal(command, "cut.tflite"))
    assert "absent.tflite: No such file" in refusal(command, "absent.tflite")


def test_bench_times_every_op():
    report = text("bench", DETECTOR, "--portable", "--runs", 2)
    steps, totals, summary = report.split("\n\n")
    assert len(re.findall(r"^ \d+ DEPTHWISE_CONV_2D \[1, \d+", steps, re.MULTILINE)) == 16
    assert " DEPTHWISE_CONV_2D 16 " in totals
    assert sum(map(float, re.findall(r"([\d.]+)%", totals))) == pytest.approx(100, abs=1)
    assert "2 runs on 1 thread" in summary
    assert float(re.search(r"median ([\d.]+) ms", summary)[1]) > 0
    assert "%" in text("bench", DETECTOR, "--runs", 2, "--threads", 2)
