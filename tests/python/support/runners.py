"""Runs models on Lissom, through its C API, and on LiteRT, and compares the results.

check_op("ADD", [a, const(b)], fused_activation_function=1, atol=1e-6)
check_op("NEG", [a], expected=-a)
check_op_fails("out of range", "GATHER", [a, [7]])
"""

import ctypes
import functools
import os
from unittest import mock

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from support.models import (
    STRING,
    Graph,
    as_array,
    build_model,
    decode_strings,
    encode_strings,
    one_op,
)
from support.paths import BUILD

_POINTER, _INT, _SIZE = ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t
_SIGNATURES = {
    "ModelCreate": (_POINTER, _POINTER, _SIZE),
    "ModelDelete": (None, _POINTER),
    "InterpreterOptionsCreate": (_POINTER,),
    "InterpreterOptionsDelete": (None, _POINTER),
    "InterpreterOptionsSetNumThreads": (None, _POINTER, _INT),
    "InterpreterCreate": (_POINTER, _POINTER, _POINTER),
    "InterpreterDelete": (None, _POINTER),
    "InterpreterAllocateTensors": (_INT, _POINTER),
    "InterpreterInvoke": (_INT, _POINTER),
    "InterpreterResizeInputTensor": (_INT, _POINTER, _INT, _POINTER, _INT),
    "InterpreterGetInputTensor": (_POINTER, _POINTER, _INT),
    "InterpreterGetOutputTensor": (_POINTER, _POINTER, _INT),
    "InterpreterGetOutputTensorCount": (_INT, _POINTER),
    "TensorType": (_INT, _POINTER),
    "TensorNumDims": (_INT, _POINTER),
    "TensorDim": (_INT, _POINTER, _INT),
    "TensorByteSize": (_SIZE, _POINTER),
    "TensorData": (_POINTER, _POINTER),
    "TensorCopyFromBuffer": (_INT, _POINTER, ctypes.c_char_p, _SIZE),
}
# By TfLiteType.
_DTYPES = {
    1: np.float32,
    2: np.int32,
    3: np.uint8,
    4: np.int64,
    5: STRING,
    6: np.bool_,
    7: np.int16,
    8: np.complex64,
    9: np.int8,
    10: np.float16,
    11: np.float64,
    12: np.complex128,
    13: np.uint64,
    16: np.uint32,
    17: np.uint16,
}


class LissomError(RuntimeError):
    """Lissom refused a model or its inputs."""


@functools.cache
def _api():
    library = ctypes.CDLL(str(BUILD / "lib" / "libtensorflowlite_c.so"))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, f"TfLite{name}")
        function.restype, function.argtypes = result, arguments
    library.LissomLastError.restype = ctypes.c_char_p
    return library


def _require(succeeded):
    if not succeeded:
        raise LissomError(_api().LissomLastError().decode(errors="replace"))


def _shape_of(tensor):
    api = _api()
    return tuple(api.TfLiteTensorDim(tensor, i) for i in range(api.TfLiteTensorNumDims(tensor)))


def _read(tensor):
    api = _api()
    data = ctypes.string_at(api.TfLiteTensorData(tensor), api.TfLiteTensorByteSize(tensor))
    dtype = _DTYPES[api.TfLiteTensorType(tensor)]
    if dtype is STRING:
        return decode_strings(data, _shape_of(tensor))
    return np.frombuffer(data, dtype).reshape(_shape_of(tensor))


class Lissom:
    """An interpreter that keeps its state from one run to the next."""

    def __init__(self, model, *, cpu_backend=True, threads=1):
        self._interpreter = None
        api = _api()
        self._file = np.frombuffer(model, np.uint8).copy()
        loaded = api.TfLiteModelCreate(self._file.ctypes.data, self._file.size)
        _require(loaded)
        options = api.TfLiteInterpreterOptionsCreate()
        api.TfLiteInterpreterOptionsSetNumThreads(options, threads)
        with mock.patch.dict(os.environ, LISSOM_CPU_BACKEND=str(int(cpu_backend))):
            self._interpreter = api.TfLiteInterpreterCreate(loaded, options)
        api.TfLiteInterpreterOptionsDelete(options)
        api.TfLiteModelDelete(loaded)
        _require(self._interpreter)

    def __del__(self):
        if self._interpreter:
            _api().TfLiteInterpreterDelete(self._interpreter)

    def run(self, inputs):
        """Resizes to the inputs' shapes, invokes, and returns the list of outputs."""
        api, interpreter = _api(), self._interpreter
        inputs = [as_array(x) for x in inputs]
        for index, array in enumerate(inputs):
            if _shape_of(api.TfLiteInterpreterGetInputTensor(interpreter, index)) != array.shape:
                sizes = (_INT * array.ndim)(*array.shape)
                failed = api.TfLiteInterpreterResizeInputTensor(
                    interpreter, index, sizes, array.ndim
                )
                _require(not failed)
        _require(not api.TfLiteInterpreterAllocateTensors(interpreter))
        for index, array in enumerate(inputs):
            tensor = api.TfLiteInterpreterGetInputTensor(interpreter, index)
            assert _DTYPES[api.TfLiteTensorType(tensor)] == array.dtype
            data = encode_strings(array) if array.dtype == STRING else array.tobytes()
            if data:
                _require(not api.TfLiteTensorCopyFromBuffer(tensor, data, len(data)))
        _require(not api.TfLiteInterpreterInvoke(interpreter))
        count = api.TfLiteInterpreterGetOutputTensorCount(interpreter)
        return [_read(api.TfLiteInterpreterGetOutputTensor(interpreter, i)) for i in range(count)]


class LiteRt:
    """The same for LiteRT, with its reference kernels or its optimised ones; never XNNPACK."""

    def __init__(self, model, *, reference=True):
        kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        self._interpreter = Interpreter(
            model_content=model,
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF if reference else kernels,
        )
        self._allocated = False

    def run(self, inputs):
        interpreter = self._interpreter
        ports = list(zip(interpreter.get_input_details(), map(as_array, inputs), strict=True))
        for port, array in ports:
            if tuple(port["shape"]) != array.shape:
                interpreter.resize_tensor_input(port["index"], array.shape)
                self._allocated = False
        if not self._allocated:
            interpreter.allocate_tensors()
            self._allocated = True
        for port, array in ports:
            # LiteRT misreads a scalar array of objects, and refuses to set an empty tensor.
            if array.dtype == STRING and array.ndim == 0:
                interpreter.set_tensor(port["index"], np.array(array.item()))
            elif array.size or array.dtype == STRING:
                interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        return [self._read(port) for port in interpreter.get_output_details()]

    def _read(self, port):
        dtype = STRING if port["dtype"] is np.bytes_ else port["dtype"]
        if 0 in port["shape"]:
            return np.empty(port["shape"], dtype)
        return np.asarray(self._interpreter.get_tensor(port["index"]), dtype)


def assert_same(actual, expected, *, rtol=0.0, atol=0.0):
    """Equal types and shapes, and values within the tolerance. NaN equals NaN."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if rtol == 0 and atol == 0 or actual.dtype.kind in "Ob":
        np.testing.assert_array_equal(actual, expected)
    else:
        wide = np.result_type(actual.dtype, np.float64)
        np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), rtol, atol)


def check_model(graphs, *, steps=None, expected=None, rtol=0.0, atol=0.0, reference=True):
    """Checks Lissom, with its CPU backend off and on, against LiteRT. Returns the last outputs.

    `graphs` is a Graph, a list of them, or a file's bytes. `steps` lists the inputs of successive
    runs, and is by default the one run that the graph's fed tensors hold. `expected`, a list of
    outputs for each step, takes the place of LiteRT. Integers must not depend on the backend,
    whatever the tolerance.
    """
    graphs = [graphs] if isinstance(graphs, Graph) else graphs
    model = graphs if isinstance(graphs, bytes) else build_model(*graphs)
    steps = [graphs[0].feeds()] if steps is None else steps
    if expected is None:
        peer = LiteRt(model, reference=reference)
        expected = [peer.run(inputs) for inputs in steps]
    portable, fast = Lissom(model, cpu_backend=False), Lissom(model)
    for inputs, wanted_outputs in zip(steps, expected, strict=True):
        outputs = portable.run(inputs)
        for plain, quick, wanted in zip(outputs, fast.run(inputs), wanted_outputs, strict=True):
            assert_same(plain, as_array(wanted), rtol=rtol, atol=atol)
            if plain.dtype.kind in "fc":
                assert_same(quick, as_array(wanted), rtol=rtol, atol=atol)
            else:
                assert_same(quick, plain)
    return outputs


def check_op(
    name, inputs, outputs=None, *, expected=None, rtol=0.0, atol=0.0, reference=True, **options
):
    """check_model for one run of one op (see Graph.op). `expected` is an array or a list."""
    if expected is not None:
        expected = [expected if isinstance(expected, list) else [expected]]
    graph = one_op(name, inputs, outputs, **options)
    return check_model(graph, expected=expected, rtol=rtol, atol=atol, reference=reference)


def check_model_fails(message, graphs):
    """Loading or running must fail with an error that matches the regular expression."""
    graphs = [graphs] if isinstance(graphs, Graph) else graphs
    for cpu_backend in (False, True):
        with pytest.raises(LissomError, match=message):
            Lissom(build_model(*graphs), cpu_backend=cpu_backend).run(graphs[0].feeds())


def check_op_fails(message, name, inputs, outputs=None, **options):
    check_model_fails(message, one_op(name, inputs, outputs, **options))
