"""Signature runners, against LiteRT's."""

import ctypes

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from support.models import build_model, feed, one_op, with_signatures
from support.paths import BUILD

POINTER = ctypes.c_void_p


def two_signatures():
    resizable = [feed(np.zeros((1, 2), np.float32), signature=(-1, 2)) for _ in range(2)]
    file = build_model(one_op("NEG", [[0.0]]), one_op("SUB", resizable))
    return with_signatures(
        file, negate=(0, ["x"], ["y"]), subtract=(1, ["whole", "part"], ["rest"])
    )


MODEL = two_signatures()


def call(name, *arguments, result=ctypes.c_int):
    function = getattr(ctypes.CDLL(str(BUILD / "lib" / "libtensorflowlite_c.so")), f"TfLite{name}")
    function.restype = result
    value = function(*arguments)
    return POINTER(value) if result is POINTER else value


@pytest.fixture
def interpreter():
    model = call("ModelCreate", MODEL, ctypes.c_size_t(len(MODEL)), result=POINTER)
    handle = call("InterpreterCreate", model, None, result=POINTER)
    call("ModelDelete", model)
    yield handle
    call("InterpreterDelete", handle)


@pytest.fixture
def runner(interpreter):
    handle = call("InterpreterGetSignatureRunner", interpreter, b"subtract", result=POINTER)
    yield handle
    call("SignatureRunnerDelete", handle)


def resize(runner, name, shape):
    sizes = (ctypes.c_int * len(shape))(*shape)
    return call("SignatureRunnerResizeInputTensor", runner, name, sizes, len(shape))


def test_lists_keys_and_names(interpreter, runner):
    def names(function, handle):
        return [call(function, handle, index, result=ctypes.c_char_p) for index in range(3)]

    assert names("InterpreterGetSignatureKey", interpreter) == [b"negate", b"subtract", None]
    assert names("SignatureRunnerGetInputName", runner) == [b"part", b"whole", None]
    assert names("SignatureRunnerGetOutputName", runner) == [b"rest", None, None]
    assert not call("SignatureRunnerGetInputTensor", runner, b"rest", result=POINTER)


def test_resizes_only_the_marked_axes(runner):
    assert resize(runner, b"part", (5, 2)) == 0
    assert resize(runner, b"part", (1, 3)) == 1
    assert resize(runner, b"part", (2,)) == 1
    assert resize(runner, b"other", (1, 2)) == 1


def test_runs_a_second_subgraph(runner):
    rng = np.random.default_rng(0)
    inputs = {name: rng.random((3, 2), np.float32) for name in ("whole", "part")}
    for name in inputs:
        assert resize(runner, name.encode(), (3, 2)) == 0
    assert call("SignatureRunnerAllocateTensors", runner) == 0
    size = ctypes.c_size_t(24)
    for name, array in inputs.items():
        tensor = call("SignatureRunnerGetInputTensor", runner, name.encode(), result=POINTER)
        assert call("TensorCopyFromBuffer", tensor, array.ctypes, size) == 0
    assert call("SignatureRunnerInvoke", runner) == 0
    rest = np.empty((3, 2), np.float32)
    tensor = call("SignatureRunnerGetOutputTensor", runner, b"rest", result=POINTER)
    assert call("TensorCopyToBuffer", tensor, rest.ctypes, size) == 0
    expected = Interpreter(model_content=MODEL).get_signature_runner("subtract")(**inputs)
    np.testing.assert_array_equal(rest, expected["rest"])
