"""Writes small .tflite files for tests.

graph = Graph()
total = graph.op("ADD", [np.ones(3, np.float32), const([1.0, 2.0, 3.0])])
graph.op("SOFTMAX", [total], beta=1.0)
data = build_model(graph)
"""

import struct
from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

STRING = np.dtype(object)

# Options tables whose name does not follow from the op's.
_OPTIONS_OF = {
    "Conv3D": ["CONV_3D_TRANSPOSE"],
    "L2Norm": ["L2_NORMALIZATION"],
    "Pool2D": ["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"],
    "Random": ["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", "MULTINOMIAL"],
    "Reducer": ["MEAN", "SUM", *(f"REDUCE_{x}" for x in ("PROD", "MAX", "MIN", "ANY", "ALL"))],
    "SequenceRNN": ["UNIDIRECTIONAL_SEQUENCE_RNN"],
}
_TABLES = {
    name.removesuffix("Options").upper(): name
    for name in (*vars(schema.BuiltinOptions), *vars(schema.BuiltinOptions2))
    if name.endswith("Options")
} | {op.replace("_", ""): f"{table}Options" for table, ops in _OPTIONS_OF.items() for op in ops}


def as_array(values):
    """Arrays keep their type. Python floats become float32, ints int32 and text STRING (bytes)."""
    array = np.asarray(values)
    if array.dtype.kind in "US":
        return np.vectorize(lambda x: x.encode() if isinstance(x, str) else x, otypes=[STRING])(
            np.asarray(values, STRING)
        )
    if isinstance(values, np.ndarray | np.generic):
        return array
    return array.astype({"f": np.float32, "i": np.int32}.get(array.dtype.kind, array.dtype))


def encode_strings(array):
    """The bytes of a string tensor."""
    strings = list(array.flat)
    offsets = np.cumsum([4 * (len(strings) + 2), *map(len, strings)])
    return struct.pack(f"<{len(strings) + 2}i", len(strings), *offsets) + b"".join(strings)


def decode_strings(data, shape):
    count = int(np.prod(shape))
    offsets = struct.unpack_from(f"<{count + 1}i", data, 4) if count else []
    return np.array([data[offsets[i] : offsets[i + 1]] for i in range(count)], STRING).reshape(
        shape
    )


def type_code(dtype):
    """The schema's TensorType for a NumPy type, or for a name such as "INT4" or "RESOURCE"."""
    if not isinstance(dtype, str):
        dtype = "STRING" if np.dtype(dtype) == STRING else np.dtype(dtype).name
    return getattr(schema.TensorType, dtype.upper())


@dataclass(eq=False)
class Tensor:
    """Made by feed, const, variable and out, which pass on `scale` and the fields after it."""

    role: str
    dtype: object
    shape: tuple
    data: np.ndarray | None = None
    scale: object = None  # A number, or one for each index along `axis`.
    zero_point: object = 0
    axis: int = 0
    signature: tuple | None = None  # The shape, with -1 on axes that may be resized.
    sparsity: object = None  # A SparsityParametersT; then also set `shape` to the dense shape.


def _holding(role, values, fields):
    array = as_array(values)
    return Tensor(role, **{"dtype": array.dtype, "shape": array.shape, "data": array, **fields})


def feed(values, **fields):
    """An input of the graph, with the value to run it on. A bare array means the same."""
    return _holding("input", values, fields)


def const(values, **fields):
    """A constant. With dtype="INT4" or "INT2", small integers are packed."""
    return _holding("constant", values, fields)


def variable(dtype, shape, **fields):
    """A tensor that keeps state between inferences, as in LSTM."""
    return Tensor("variable", dtype, tuple(shape), **fields)


def out(dtype=np.float32, shape=(), **fields):
    """A tensor that an op writes, or an input of a called graph. Ops infer their own shapes."""
    return Tensor("computed", dtype, tuple(shape), **fields)


@dataclass
class Node:
    name: str
    inputs: list
    outputs: list
    options: dict
    custom_options: bytes | None
    version: int
    intermediates: list


@dataclass
class Graph:
    """By default the inputs are the fed tensors in order of use, the outputs the last op's."""

    inputs: list | None = None
    outputs: list | None = None
    nodes: list = field(default_factory=list)

    def op(
        self, name, inputs, outputs=None, *, version=1, custom=None, intermediates=(), **options
    ):
        """Adds a builtin op, or with `custom` (its option bytes) a custom one.

        None in `inputs` is an omitted input. `outputs` is one tensor or a list, and is returned;
        by default it is one with the first input's type and quantisation. `options` are the fields
        of the op's options table, in snake case.
        """
        inputs = [x if x is None or isinstance(x, Tensor) else feed(x) for x in inputs]
        if outputs is None:
            outputs = out(inputs[0].dtype, scale=inputs[0].scale, zero_point=inputs[0].zero_point)
        listed = [outputs] if isinstance(outputs, Tensor) else list(outputs)
        self.nodes.append(Node(name, inputs, listed, options, custom, version, [*intermediates]))
        return outputs

    def input_tensors(self):
        if self.inputs is not None:
            return self.inputs
        used = (x for node in self.nodes for x in node.inputs if x and x.role == "input")
        return list(dict.fromkeys(used))

    def output_tensors(self):
        return self.nodes[-1].outputs if self.outputs is None else self.outputs

    def feeds(self):
        return [tensor.data for tensor in self.input_tensors()]


def one_op(name, inputs, outputs=None, **options):
    """A graph of one op; see Graph.op."""
    graph = Graph()
    graph.op(name, inputs, outputs, **options)
    return graph


def _stored_bytes(tensor):
    if tensor.data.dtype == STRING:
        return encode_strings(tensor.data)
    if not isinstance(tensor.dtype, str) or tensor.dtype not in ("INT4", "UINT4", "INT2"):
        return tensor.data.tobytes()
    width = int(tensor.dtype[-1])
    bits = np.unpackbits(tensor.data.astype(np.uint8).reshape(-1, 1), axis=1, bitorder="little")
    return np.packbits(bits[:, :width], bitorder="little").tobytes()


class _AlignedBuffer(schema.BufferT):
    def Pack(self, builder):
        builder.Prep(16, len(self.data))
        return super().Pack(builder)


def _write_tensor(tensor, name, model):
    stored = schema.TensorT()
    stored.name = name
    stored.type = type_code(tensor.dtype)
    stored.shape = list(tensor.shape)
    stored.shapeSignature = tensor.signature and list(tensor.signature)
    stored.isVariable = tensor.role == "variable"
    stored.sparsity = tensor.sparsity
    if tensor.role == "constant":
        stored.buffer = len(model.buffers)
        model.buffers.append(_AlignedBuffer())
        model.buffers[-1].data = np.frombuffer(_stored_bytes(tensor), np.uint8)
    if tensor.scale is not None:
        scales = np.atleast_1d(tensor.scale)
        stored.quantization = schema.QuantizationParametersT()
        stored.quantization.scale = scales.tolist()
        stored.quantization.zeroPoint = np.broadcast_to(tensor.zero_point, scales.shape).tolist()
        stored.quantization.quantizedDimension = tensor.axis
    return stored


def _write_options(node, stored):
    name = _TABLES.get(node.name.replace("_", ""))
    if name is None:
        assert not node.options, f"{node.name} has no options table"
        return
    table = getattr(schema, f"{name}T")()
    fields = {key.lower(): key for key in vars(table)}
    for key, value in node.options.items():
        setattr(table, fields[key.replace("_", "")], value)
    if hasattr(schema.BuiltinOptions, name):
        stored.builtinOptionsType = getattr(schema.BuiltinOptions, name)
        stored.builtinOptions = table
    else:
        stored.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
        stored.builtinOptions2 = table


def _write_node(node, indices_of, model):
    stored = schema.OperatorT()
    stored.opcodeIndex = len(model.operatorCodes)
    stored.inputs = indices_of(node.inputs)
    stored.outputs = indices_of(node.outputs)
    stored.intermediates = indices_of(node.intermediates) or None
    code = schema.OperatorCodeT()
    code.version = node.version
    if node.custom_options is None:
        code.builtinCode = getattr(schema.BuiltinOperator, node.name)
        _write_options(node, stored)
    else:
        code.builtinCode = schema.BuiltinOperator.CUSTOM
        code.customCode = node.name
        stored.customOptions = np.frombuffer(bytes(node.custom_options), np.uint8)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    model.operatorCodes.append(code)
    return stored


def _write_graph(graph, model):
    index_of = {}

    def indices_of(tensors):
        return [-1 if x is None else index_of.setdefault(x, len(index_of)) for x in tensors]

    stored = schema.SubGraphT()
    stored.inputs = indices_of(graph.input_tensors())
    stored.operators = [_write_node(node, indices_of, model) for node in graph.nodes]
    stored.outputs = indices_of(graph.output_tensors())
    stored.tensors = [_write_tensor(x, f"t{index}", model) for x, index in index_of.items()]
    return stored


def build_model(*graphs):
    """The bytes of a .tflite file. The first graph is the main one."""
    model = schema.ModelT()
    model.version = 3
    model.buffers = [schema.BufferT()]
    model.operatorCodes = []
    model.subgraphs = [_write_graph(graph, model) for graph in graphs]
    return _pack(model)


def with_signatures(file, **signatures):
    """Adds signatures to a file. Each is (subgraph, names of its inputs, names of its outputs)."""
    model = schema.ModelT.InitFromPackedBuf(file)

    def ports(names, indices):
        maps = [schema.TensorMapT() for _ in names]
        for port, name, index in zip(maps, names, indices, strict=True):
            port.name, port.tensorIndex = name, index
        return maps

    model.signatureDefs = []
    for key, (subgraph, inputs, outputs) in signatures.items():
        stored, graph = schema.SignatureDefT(), model.subgraphs[subgraph]
        stored.signatureKey, stored.subgraphIndex = key, subgraph
        stored.inputs, stored.outputs = ports(inputs, graph.inputs), ports(outputs, graph.outputs)
        model.signatureDefs.append(stored)
    return _pack(model)


def _pack(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
