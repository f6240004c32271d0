"""One model, loaded by Lissom or by a peer, behind one interface."""

import ctypes
import functools
import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bench.paths import LIBRARIES

Array = NDArray[Any]
# Lissom's names in the tables, by precision.
FULL, FAST = "Lissom", "Lissom fast"


class Runtime(Protocol):
    def __init__(self, model: Path, threads: int) -> None: ...

    @staticmethod
    def library() -> Any:
        """Loads the runtime's code, which is not part of a model's load time."""

    def set_inputs(self, inputs: Sequence[Array]) -> None: ...

    def invoke(self) -> object: ...

    def outputs(self) -> list[Array]: ...


class Lissom:
    """Through libtensorflowlite_c. Each lives as long as its process."""

    precision = 0  # kLissomPrecisionFull
    # By TfLiteType.
    _TYPES = {1: "f4", 2: "i4", 3: "u1", 4: "i8", 6: "?", 7: "i2", 9: "i1", 10: "f2"}

    def __init__(self, model: Path, threads: int) -> None:
        api = self._api = self.library()
        loaded = api.TfLiteModelCreateFromFile(bytes(model))
        self._require(loaded)
        options = c_void_p(api.TfLiteInterpreterOptionsCreate())
        api.TfLiteInterpreterOptionsSetNumThreads(options, threads)
        api.LissomInterpreterOptionsSetPrecision(options, self.precision)
        self._handle = c_void_p(api.TfLiteInterpreterCreate(c_void_p(loaded), options))
        self._require(self._handle)
        self._require(api.TfLiteInterpreterAllocateTensors(self._handle) == 0)

    @staticmethod
    @functools.cache
    def library() -> Any:
        api = ctypes.CDLL(str(LIBRARIES / "libtensorflowlite_c.so"))
        for name in (
            "ModelCreateFromFile",
            "InterpreterOptionsCreate",
            "InterpreterCreate",
            "InterpreterGetInputTensor",
            "InterpreterGetOutputTensor",
            "TensorData",
        ):
            getattr(api, f"TfLite{name}").restype = c_void_p
        api.TfLiteInterpreterInvoke.argtypes = [c_void_p]
        api.TfLiteTensorDim.argtypes = [c_void_p, c_int]
        api.TfLiteTensorByteSize.restype = c_size_t
        api.LissomLastError.restype = c_char_p
        return api

    def _require(self, succeeded: object) -> None:
        if not succeeded:
            raise RuntimeError(self._api.LissomLastError().decode(errors="replace"))

    def _views(self, side: str) -> list[Array]:
        api, views = self._api, []
        for index in range(getattr(api, f"TfLiteInterpreterGet{side}TensorCount")(self._handle)):
            tensor = c_void_p(
                getattr(api, f"TfLiteInterpreterGet{side}Tensor")(self._handle, index)
            )
            if (dtype := self._TYPES.get(api.TfLiteTensorType(tensor))) is None:
                raise RuntimeError("the benchmark handles only numeric inputs and outputs")
            shape = [api.TfLiteTensorDim(tensor, i) for i in range(api.TfLiteTensorNumDims(tensor))]
            memory = ctypes.c_char * api.TfLiteTensorByteSize(tensor)
            data = memory.from_address(api.TfLiteTensorData(tensor) or 0)
            views.append(np.frombuffer(memoryview(data), dtype).reshape(shape))
        return views

    def random_inputs(self) -> list[Array]:
        """Reals from 0 to 1, any quantised values, and 1 where an index or a count may be meant."""
        rng = np.random.default_rng(0)
        inputs = [np.ones_like(view) for view in self._views("Input")]
        for array in inputs:
            if array.dtype.kind == "f":
                array[...] = rng.random(array.shape)
            elif array.dtype.kind in "iu" and array.itemsize <= 2:
                limits = np.iinfo(array.dtype)
                array[...] = rng.integers(limits.min, limits.max, array.shape, endpoint=True)
        return inputs

    def set_inputs(self, inputs: Sequence[Array]) -> None:
        for view, array in zip(self._views("Input"), inputs, strict=True):
            view[...] = array

    def invoke(self) -> None:
        if self._api.TfLiteInterpreterInvoke(self._handle):
            self._require(False)

    def outputs(self) -> list[Array]:
        return [view.copy() for view in self._views("Output")]


class Fast(Lissom):
    precision = 1  # kLissomPrecisionFast


class Portable(Lissom):
    """Lissom's plain ops: the reference where LiteRT cannot be."""

    def __init__(self, model: Path, threads: int) -> None:
        os.environ["LISSOM_CPU_BACKEND"] = "0"
        try:
            super().__init__(model, threads)
        finally:
            del os.environ["LISSOM_CPU_BACKEND"]


class LiteRt:
    """With its default delegate, XNNPACK."""

    def __init__(self, model: Path, threads: int) -> None:
        self._interpreter = self.library().Interpreter(str(model), num_threads=threads)
        self._interpreter.allocate_tensors()

    @staticmethod
    def library() -> Any:
        return importlib.import_module("ai_edge_litert.interpreter")

    def set_inputs(self, inputs: Sequence[Array]) -> None:
        for port, array in zip(self._interpreter.get_input_details(), inputs, strict=True):
            self._interpreter.set_tensor(port["index"], array)

    def invoke(self) -> None:
        self._interpreter.invoke()

    def outputs(self) -> list[Array]:
        ports = self._interpreter.get_output_details()
        return [self._interpreter.get_tensor(port["index"]) for port in ports]


class OpenVino:
    """With the latency hint, and in float32: left alone it uses bfloat16 where it can."""

    def __init__(self, model: Path, threads: int) -> None:
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads,
        }
        compiled = self.library().compile_model(str(model), "CPU", settings)
        self._request = compiled.create_infer_request()

    @staticmethod
    @functools.cache
    def library() -> Any:
        # Otherwise the import reports itself to an analytics service.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        core = importlib.import_module("openvino").Core()
        core.get_versions("CPU")  # Loads the plug-in.
        return core

    def set_inputs(self, inputs: Sequence[Array]) -> None:
        for tensor, array in zip(self._request.input_tensors, inputs, strict=True):
            tensor.shape = array.shape
            tensor.data[...] = array

    def invoke(self) -> None:
        self._request.infer(share_outputs=True)

    def outputs(self) -> list[Array]:
        return [tensor.data.copy() for tensor in self._request.output_tensors]


PEERS: dict[str, type[Runtime]] = {"LiteRT": LiteRt}
if importlib.util.find_spec("openvino"):
    PEERS["OpenVINO"] = OpenVino
