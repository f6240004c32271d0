"""How much arithmetic a model needs, and how fast this processor could do it."""

import ctypes
import math
from pathlib import Path
from typing import Any, NamedTuple

from bench.paths import LIBRARIES
from bench.timing import interleave


class Workload(NamedTuple):
    # In the main graph's convolutions and fully connected layers, with sparse weights as if dense.
    multiply_adds: int
    quantised: bool


def workload(path: Path) -> Workload:
    from ai_edge_litert import schema_py_generated as schema

    model = schema.Model.GetRootAs(path.read_bytes())
    graph, codes = model.Subgraphs(0), schema.BuiltinOperator

    def shape(index: int) -> list[int]:
        tensor = graph.Tensors(index)
        return [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]

    def multiply_adds(op: Any) -> int:
        entry = model.OperatorCodes(op.OpcodeIndex())
        code = max(entry.BuiltinCode(), entry.DeprecatedBuiltinCode())
        if code in (codes.CONV_2D, codes.FULLY_CONNECTED):
            return math.prod(shape(op.Outputs(0)) + shape(op.Inputs(1))[1:])
        if code == codes.DEPTHWISE_CONV_2D:
            return math.prod(shape(op.Outputs(0)) + shape(op.Inputs(1))[:-1])
        if code == codes.TRANSPOSE_CONV:
            return math.prod(shape(op.Inputs(2)) + shape(op.Inputs(1))[:-1])
        return 0

    scales = (graph.Tensors(index).Quantization() for index in range(graph.TensorsLength()))
    return Workload(
        sum(multiply_adds(graph.Operators(index)) for index in range(graph.OperatorsLength())),
        any(quantization and quantization.ScaleLength() for quantization in scales),
    )


def fma_peak(seconds: float) -> float:
    """Float32 multiply-adds per millisecond, on one core."""
    run = ctypes.CDLL(str(LIBRARIES / "libbench_fma_peak.so")).RunMultiplyAdds
    run.restype = ctypes.c_int64
    return int(run()) / interleave({"peak": run}, seconds)["peak"]
