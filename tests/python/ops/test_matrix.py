"""Matrix products, embeddings and sparse weights."""

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from support.arrays import pick, random_array, random_shape, seeded
from support.layers import FORMATS, activations, between, quantization, random_layer, real, weights
from support.models import Graph, build_model, const, feed, one_op, out
from support.runners import LiteRt, check_model, check_op, check_op_fails

CLOSE = {"atol": 2e-5, "rtol": 2e-5}


def check_fully_connected(layer, with_bias=True, **options):
    # LiteRT rounds a FULLY_CONNECTED in floating point, so it may be 1 away.
    tolerance = layer.tolerance or {"atol": 1}
    inputs = [layer.input, layer.weights, layer.bias if with_bias else None]
    check_op("FULLY_CONNECTED", inputs, layer.output, **layer.options | tolerance | options)


@seeded(8)
@pytest.mark.parametrize("form", FORMATS)
def test_fully_connected(rng, form):
    depth, units = between(rng, 1, 70), between(rng, 1, 20)
    shape = (*random_shape(rng, 1, 5, max_size=3), depth)
    layer = random_layer(rng, form, shape, (units, depth), per_channel=pick(rng, [True, False]))
    check_fully_connected(
        layer,
        with_bias=pick(rng, [True, False]) or form == "int16_bias32",
        keep_num_dims=pick(rng, [True, False]),
        asymmetric_quantize_inputs=pick(rng, [True, False]),
        quantized_bias_type=2 if form == "int16_bias32" else 0,
    )


@seeded(4)
@pytest.mark.parametrize("form", ["int8", "uint8", "int16"])
def test_fully_connected_rounds_as_a_convolution_does(rng, form):
    layer = random_layer(rng, form, (50, 1, 1, 30), (20, 1, 1, 30))
    inputs = [layer.input, layer.weights, layer.bias]
    graph = one_op("CONV_2D", inputs, layer.output, stride_h=1, stride_w=1, **layer.options)
    (expected,) = LiteRt(build_model(graph)).run(graph.feeds())
    layer.weights.shape = (20, 30)
    check_fully_connected(layer, expected=expected.reshape(50, 20), atol=0)


def test_fully_connected_flattens_its_input():
    check_fully_connected(random_layer(np.random.default_rng(0), "float32", (2, 3, 4), (5, 12)))


@seeded(3)
@pytest.mark.parametrize("form", ["int8", "uint8", "int16"])
def test_fully_connected_with_int16_output(rng, form):
    layer = random_layer(rng, form, (3, 32), (8, 32), per_channel=False)
    layer.output = out(np.int16, **quantization(rng, np.int16, reach=7))
    if form == "int16":
        layer.weights = weights(rng, (8, 32), np.int16)
    exact = real(layer.input) @ real(layer.weights).T / layer.output.scale
    expected = np.clip(np.round(exact), -32768, 32767).astype(np.int16)
    check_fully_connected(layer, False, expected=expected, atol=1, fused_activation_function=0)


@seeded(2)
def test_fully_connected_with_shuffled_weights(rng):
    layer = random_layer(rng, "uint8", (4, 48), (8, 48))
    layer.input.zero_point = layer.weights.zero_point = 128
    outputs = [out(np.int16, scale=2**-12), out(np.uint8, (4, 48), scale=1.0)]
    graph = one_op(
        "FULLY_CONNECTED", [layer.input, layer.weights, layer.bias], outputs, weights_format=1
    )
    graph.outputs = outputs[:1]
    check_model(graph)


def with_block_scales(graph, tensor_name, scales, block_size):
    """The model's bytes, with the named tensor quantised in blocks."""
    model = schema.ModelT.InitFromPackedBuf(build_model(graph))
    tensors = model.subgraphs[0].tensors
    stored = schema.TensorT()
    stored.type, stored.shape, stored.buffer = 1, list(scales.shape), len(model.buffers)
    model.buffers.append(schema.BufferT())
    model.buffers[-1].data = np.frombuffer(scales.tobytes(), np.uint8)
    fields = schema.QuantizationParametersT()
    fields.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    fields.details = schema.BlockwiseQuantizationT()
    vars(fields.details).update(scales=len(tensors), zeroPoints=-1, blockSize=block_size)
    next(x for x in tensors if x.name == tensor_name).quantization = fields
    tensors.append(stored)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


@seeded(3)
def test_blockwise_weights(rng):
    values = rng.integers(-8, 8, (8, 96)).astype(np.int8)
    scales = rng.uniform(0.01, 0.1, (8, 3)).astype(np.float16)
    table = const(values, dtype="INT4")
    inputs = [random_array(rng, (4, 96)), table, weights(rng, (8,))]
    graph = one_op("FULLY_CONNECTED", inputs)
    model = with_block_scales(graph, b"t1", scales, 32)
    check_model(model, steps=[graph.feeds()], reference=False, **CLOSE)

    graph = one_op("EMBEDDING_LOOKUP", [[7, 0, 3], table], out())
    check_model(with_block_scales(graph, b"t1", scales, 32), steps=[graph.feeds()])


def test_fully_connected_on_empty_tensors():
    matrix, bias = const(np.ones((2, 3), np.float32)), const([1.0, 2.0])
    empty = np.empty((0, 3), np.float32)
    check_op("FULLY_CONNECTED", [empty, matrix, bias], expected=np.empty((0, 2), np.float32))
    expected = np.tile(bias.data, (3, 1))
    check_op("FULLY_CONNECTED", [empty.T, np.empty((2, 0), np.float32), bias], expected=expected)


def matmul_shapes(rng, max_batch_rank):
    """Two shapes whose batches broadcast, and the options that go with them."""
    batches = random_shape(rng, 0, max_batch_rank, max_size=3)
    rows, depth, columns = between(rng, 1, 19, 3)
    options = {"adj_x": pick(rng, [True, False]), "adj_y": pick(rng, [True, False])}

    def shape(matrix, transposed):
        own = [pick(rng, [size, size, 1]) for size in batches[between(rng, 0, 1) :]]
        return (*own, *matrix[:: -1 if transposed else 1])

    left, right = shape((rows, depth), options["adj_x"]), shape((depth, columns), options["adj_y"])
    return left, right, options


@seeded(8)
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int16])
def test_batch_matmul(rng, dtype):
    left, right, options = matmul_shapes(rng, 3)
    inputs = [activations(rng, left, dtype), activations(rng, right, dtype)]
    inputs[1].role = pick(rng, ["input", "constant"])
    output = out(dtype, **quantization(rng, dtype, reach=4))
    check_op("BATCH_MATMUL", inputs, output, **options, **(CLOSE if dtype is np.float32 else {}))


@seeded(4)
@pytest.mark.parametrize(
    ("left_type", "output_type"),
    [(np.float32, np.float32), (np.int16, np.int16), (np.int8, np.int32)],
)
def test_batch_matmul_by_int8_weights(rng, left_type, output_type):
    # With two batch axes, LiteRT's dynamic-range product is far from the true one.
    left, right, options = matmul_shapes(rng, 1)
    inputs = [activations(rng, left, left_type), weights(rng, right[-2:], np.int8)]
    inputs[0].zero_point = 0
    output = out(output_type, **quantization(rng, output_type, reach=4))
    options["asymmetric_quantize_inputs"] = pick(rng, [True, False])
    check_op(
        "BATCH_MATMUL", inputs, output, **options, **(CLOSE if left_type is np.float32 else {})
    )


@seeded(4)
def test_batch_matmul_of_high_rank_and_empty_matrices(rng):
    left, right = random_array(rng, (2, 1, 3, 2, 4, 5)), random_array(rng, (3, 1, 2, 5, 6))
    check_op("BATCH_MATMUL", [left, right], expected=left @ right, **CLOSE)
    axis = between(rng, 3, 5)
    left, right = left.take([], axis), right if axis == 4 else right.take([], -3 + axis // 5)
    check_op("BATCH_MATMUL", [left, right], expected=left @ right)


def compress(rng, dense, block=None, order=None, compressed=None):
    """A sparse constant. `block` has a size for each axis; the levels follow `order`."""
    block = block or [1] * dense.ndim
    blocked = [axis for axis, size in enumerate(block) if size > 1]
    order = [*(order or range(dense.ndim)), *range(dense.ndim, dense.ndim + len(blocked))]
    compressed = compressed or [dense.ndim - 1]
    split = dense.reshape(np.column_stack([dense.shape // np.array(block), block]).ravel())
    places = [2 * axis for axis in range(dense.ndim)] + [2 * axis + 1 for axis in blocked]
    unit_axes = [axis for axis in range(split.ndim) if axis not in places]
    tree = split.transpose([places[axis] for axis in order] + unit_axes)

    sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder, sparsity.blockMap, sparsity.dimMetadata = order, blocked or None, []
    nodes = [tree]
    for depth in range(len(order)):
        level = schema.DimensionMetadataT()
        level.denseSize = tree.shape[depth]
        kept = [[i for i, x in enumerate(n) if x.any() or depth not in compressed] for n in nodes]
        if depth in compressed:
            level.format = schema.DimensionType.SPARSE_CSR
            kind = pick(rng, ["Int32Vector", "Uint16Vector"]) if rng else "Int32Vector"
            level.arraySegmentsType = getattr(schema.SparseIndexVector, kind)
            level.arrayIndicesType = level.arraySegmentsType
            level.arraySegments, level.arrayIndices = (getattr(schema, f"{kind}T")() for _ in "ab")
            level.arraySegments.values = np.cumsum([0, *map(len, kept)]).tolist()
            level.arrayIndices.values = [i for indices in kept for i in indices]
        sparsity.dimMetadata.append(level)
        nodes = [node[i] for node, indices in zip(nodes, kept, strict=True) for i in indices]
    return const(np.array(nodes, dense.dtype).ravel(), shape=dense.shape, sparsity=sparsity)


@seeded(8)
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_densify(rng, dtype):
    grid = random_shape(rng, 1, 4)
    block = between(rng, 1, 2, len(grid))
    mask = np.kron(rng.random(grid) < 0.4, np.ones(block, bool))
    mask.flat[0] = True
    dense = np.where(mask, random_array(rng, mask.shape, dtype) // 2 * 2 + 1, 0).astype(dtype)
    levels = [depth for depth in range(len(grid)) if rng.random() < 0.6]
    sparse = compress(rng, dense, block, rng.permutation(len(grid)).tolist(), levels)
    check_op("DENSIFY", [sparse], expected=dense)


@seeded(2)
@pytest.mark.parametrize(
    ("form", "block"), [("float32", 1), ("float32", 4), ("dynamic", 16), ("int8", 16)]
)
def test_fully_connected_with_sparse_weights(rng, form, block):
    layer = random_layer(rng, form, (3, 64), (12, 64), per_channel=False)
    layer.weights.data *= np.repeat(rng.random((12, 64 // block)) < 0.4, block, axis=1)
    sparse = compress(None, layer.weights.data, [1, block])
    sparse.scale, layer.weights = layer.weights.scale, sparse
    check_fully_connected(layer, reference=False)


@pytest.mark.parametrize(
    ("message", "damage"),
    [
        ("index 3 is out of range", lambda s: s.dimMetadata[1].arrayIndices.values.insert(0, 3)),
        ("has 2 values, not 3", lambda s: s.dimMetadata[1].arrayIndices.values.pop()),
        ("has 3 values, not 4", lambda s: s.dimMetadata[1].arraySegments.values.pop()),
        ("do not rise", lambda s: s.dimMetadata[1].arraySegments.values.reverse()),
        ("stores 3 values, not 9", lambda s: setattr(s.dimMetadata[1], "format", 0)),
        ("has size 5, not 3", lambda s: setattr(s.dimMetadata[0], "denseSize", 5)),
        ("misses axis 0", lambda s: setattr(s, "traversalOrder", [1, 1])),
        ("levels do not fit", lambda s: setattr(s, "blockMap", [0])),
    ],
)
def test_densify_refuses_bad_indices(message, damage):
    sparse = compress(None, np.eye(3, dtype=np.float32))
    damage(sparse.sparsity)
    check_op_fails(message, "DENSIFY", [sparse])


def test_densify_feeds_dequantize():
    dense = np.eye(4, dtype=np.float16) * 3
    graph = Graph()
    floats = graph.op("DEQUANTIZE", [graph.op("DENSIFY", [compress(None, dense)])], out())
    graph.op("FULLY_CONNECTED", [np.ones((1, 4), np.float32), floats, None])
    check_model(graph, expected=[[np.full((1, 4), 3, np.float32)]])


@seeded(4)
@pytest.mark.parametrize(
    ("table_type", "output_type"),
    [
        *((x, x) for x in (np.float32, np.int8)),
        *((x, np.float32) for x in (np.int8, np.uint8, "INT4", "INT2")),
        (np.int8, np.float16),
    ],
)
def test_embedding_lookup(rng, table_type, output_type):
    shape = (*random_shape(rng, 1, 3), pick(rng, [4, 8, 100]))
    per_row = table_type is not output_type and pick(rng, [True, False])
    table = weights(rng, shape, table_type, axis=0 if per_row else None)
    table.zero_point = 0
    ids = rng.integers(0, shape[0], between(rng, 1, 6)).astype(np.int32)
    scale = table.scale if table_type is output_type else None
    check_op("EMBEDDING_LOOKUP", [ids, table], out(output_type, scale=scale))


@seeded(4)
@pytest.mark.parametrize("combiner", [0, 1, 2])
def test_embedding_lookup_sparse(rng, combiner):
    shape = random_shape(rng, 2, 4, min_size=2)
    positions = np.argwhere(rng.random(shape) < 0.6).astype(np.int32)
    table = random_array(rng, random_shape(rng, 2, 3))
    ids = rng.integers(0, len(table), len(positions)).astype(np.int32)
    shares = rng.uniform(0.5, 2, len(ids)).astype(np.float32)
    inputs = [ids, positions, pick(rng, [const, feed])(shape), shares, const(table)]
    check_op("EMBEDDING_LOOKUP_SPARSE", inputs, out(), combiner=combiner, **CLOSE)


def test_bad_inputs():
    matrix = np.ones((2, 3), np.float32)
    check_op_fails(
        "do not fit input", "FULLY_CONNECTED", [matrix, const(np.ones((2, 4), np.float32))]
    )
    check_op_fails("do not fit", "FULLY_CONNECTED", [matrix.T, const(matrix)], keep_num_dims=True)
    check_op_fails("only plain weights", "FULLY_CONNECTED", [compress(None, matrix), matrix])
    check_op_fails("not a sparse constant", "DENSIFY", [matrix])
    check_op_fails("cannot multiply", "BATCH_MATMUL", [matrix, matrix])
    check_op_fails("not a matrix", "BATCH_MATMUL", [matrix, matrix[0]])
    for bad in (-1, 2):
        check_op_fails(f"id {bad} is out of range", "EMBEDDING_LOOKUP", [[0, bad], matrix], out())
    inputs = [[1], [[2, 0]], [2, 2], [1.0], matrix]
    check_op_fails("out of range", "EMBEDDING_LOOKUP_SPARSE", inputs, out())
