"""Writes forecast.tflite, which predicts a reading as the mean of the three before it.

It stands in for a model that you trained. Needs `pip install ai-edge-litert`.
"""

from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def table(kind: str, **fields: Any) -> Any:
    value = getattr(schema, f"{kind}T")()
    vars(value).update(fields)
    return value


weights = np.full(3, 1 / 3, np.float32)
dense = schema.BuiltinOperator.FULLY_CONNECTED
graph = table(
    "SubGraph",
    tensors=[
        table("Tensor", name="window", shape=[1, 3]),
        table("Tensor", name="weights", shape=[1, 3], buffer=1),
        table("Tensor", name="forecast", shape=[1, 1]),
    ],
    inputs=[0],
    outputs=[2],
    operators=[
        table(
            "Operator",
            inputs=[0, 1, -1],
            outputs=[2],
            builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
            builtinOptions=table("FullyConnectedOptions"),
        )
    ],
)
model = table(
    "Model",
    version=3,
    operatorCodes=[table("OperatorCode", builtinCode=dense, deprecatedBuiltinCode=dense)],
    subgraphs=[graph],
    buffers=[table("Buffer"), table("Buffer", data=weights.view(np.uint8))],
)
builder = flatbuffers.Builder()
builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
Path("forecast.tflite").write_bytes(builder.Output())
