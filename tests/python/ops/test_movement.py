"""Ops that move elements without changing them.

Each case is checked against NumPy on every type, at ranks up to 6 and with empty tensors, and
against LiteRT on the types, ranks and shapes that it takes.
"""

from dataclasses import dataclass, field

import numpy as np
import pytest
from support.arrays import pick, random_array, random_shape, seeded
from support.models import STRING, Graph, const, feed, out
from support.runners import check_model, check_op, check_op_fails

COMMON_TYPES = [np.float32, np.uint8, np.int32, np.int64]
WITH_STRINGS = [*COMMON_TYPES, STRING]
ALL_TYPES = [*WITH_STRINGS, np.int8, np.int16, np.bool_, np.float16, np.complex128]
X = np.arange(6, dtype=np.float32).reshape(2, 3)


@dataclass
class Source:
    """Draws the parts of one case."""

    rng: np.random.Generator
    dtype: object
    min_size: int

    def shape(self, min_rank=1, max_rank=6):
        return random_shape(self.rng, min_rank, max_rank, self.min_size)

    def array(self, shape):
        return random_array(self.rng, shape, self.dtype)

    def integer(self, low, high):
        """Between the two, inclusive."""
        return int(self.rng.integers(low, high + 1))

    def integers(self, low, high, count):
        return [self.integer(low, high) for _ in range(count)]

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def indices(self, values, types=(np.int32,)):
        """A constant, or a value that is known only at run time."""
        return pick(self.rng, [const, feed])(np.array(values, pick(self.rng, types)))

    def zeros(self, shape):
        return np.full(shape, b"" if self.dtype is STRING else 0, self.dtype)


@dataclass
class Case:
    inputs: list
    expected: object
    options: dict = field(default_factory=dict)


ALL = slice(None)
WIDE = (np.int32, np.int64)
CASES = {}


def case(name, litert_types=COMMON_TYPES):
    """Registers a function from a Source to a Case."""

    def register(function):
        CASES[name] = function, litert_types

    return register


@case("RESHAPE", WITH_STRINGS)
def _(source):
    x = source.array(source.shape())
    shape = source.rng.permutation(x.shape).tolist()
    if x.size and source.integer(0, 1):
        shape[source.axis(x.ndim)] = -1
    if source.integer(0, 2) == 0 and shape != [0]:
        return Case([x], x.reshape(shape), {"new_shape": shape})
    return Case([x, source.indices(shape)], x.reshape(shape))


@case("SQUEEZE", WITH_STRINGS)
def _(source):
    x = source.array(source.shape())
    axes = [a for a in range(-x.ndim, 0) if x.shape[a] == 1 and source.integer(0, 1)]
    return Case([x], x.squeeze(tuple(axes) or None), {"squeeze_dims": axes})


@case("EXPAND_DIMS", WITH_STRINGS)
def _(source):
    x = source.array(source.shape())
    axis = source.axis(x.ndim + 1)
    return Case([x, source.indices(axis, WIDE)], np.expand_dims(x, axis))


def pad_case(source, value):
    x = source.array(source.shape(max_rank=5 if source.min_size else 6))
    paddings = np.reshape(source.integers(0, 2, 2 * x.ndim), (-1, 2))
    padded = np.full(paddings.sum(1) + x.shape, value, x.dtype)
    padded[tuple(slice(p[0], p[0] + n) for p, n in zip(paddings, x.shape, strict=True))] = x
    return Case([x, source.indices(paddings, WIDE)], padded)


@case("PAD")
def _(source):
    return pad_case(source, source.zeros(()))


@case("PADV2")
def _(source):
    value = source.array(())
    padded = pad_case(source, value)
    padded.inputs.append(value)
    return padded


@case("MIRROR_PAD")
def _(source):
    source.dtype = np.int8 if source.dtype is STRING else source.dtype
    x = source.array(source.shape())
    mode = source.integer(0, 1)
    paddings = [source.integers(0, max(size - 1 + mode, 0), 2) for size in x.shape]
    expected = np.pad(x, paddings, ["reflect", "symmetric"][mode])
    return Case([x, source.indices(paddings, WIDE)], expected, {"mode": mode})


@case("CONCATENATION")
def _(source):
    shape = list(source.shape())
    axis = source.axis(len(shape))
    parts = []
    for shape[axis] in source.integers(source.min_size, 3, source.integer(1, 4)):
        parts.append(source.array(shape))
    return Case(parts, np.concatenate(parts, axis), {"axis": axis})


@case("PACK")
def _(source):
    shape = source.shape(0, 5)
    axis = source.axis(len(shape) + 1)
    parts = [source.array(shape) for _ in range(source.integer(1, 4))]
    return Case(parts, np.stack(parts, axis), {"axis": axis, "values_count": len(parts)})


@case("UNPACK", [np.float32, np.int8, np.int16, np.int32])
def _(source):
    shape = list(source.shape())
    axis = source.axis(len(shape))
    shape[axis] = source.integer(1, 4)
    x = source.array(shape)
    parts = [part.squeeze(axis) for part in np.split(x, shape[axis], axis)]
    return Case([x], parts, {"axis": axis, "num": len(parts)})


@case("SPLIT")
def _(source):
    shape, count = list(source.shape()), source.integer(1, 3)
    axis = source.axis(len(shape))
    shape[axis] *= count
    x = source.array(shape)
    return Case([source.indices(axis), x], np.split(x, count, axis), {"num_splits": count})


@case("SPLIT_V")
def _(source):
    shape = list(source.shape())
    sizes = source.integers(source.min_size, 3, source.integer(1, 4))
    axis = source.axis(len(shape))
    shape[axis] = sum(sizes)
    x = source.array(shape)
    parts = np.split(x, np.cumsum(sizes)[:-1], axis)
    if source.integer(0, 1):
        sizes[source.axis(len(sizes))] = -1
    inputs = [x, source.indices(sizes, WIDE), source.indices(axis)]
    return Case(inputs, parts, {"num_splits": len(sizes)})


@case("SLICE", WITH_STRINGS)
def _(source):
    x = source.array(source.shape())
    begin = [source.integer(0, n - source.min_size) for n in x.shape]
    end = [source.integer(b + source.min_size, n) for b, n in zip(begin, x.shape, strict=True)]
    to_end = (np.equal(end, x.shape)) & (source.rng.random(x.ndim) < 0.2)
    types = [pick(source.rng, WIDE)]
    size = np.where(to_end, -1, np.subtract(end, begin))
    inputs = [x, source.indices(begin, types), source.indices(size, types)]
    return Case(inputs, x[tuple(map(slice, begin, end))])


@case("STRIDED_SLICE", WITH_STRINGS)
def _(source):
    x = source.array(source.shape())
    subscripts = []
    for size in x.shape:
        if size and source.integer(0, 3) == 0:
            subscripts.append(source.axis(size))
            continue
        stride = pick(source.rng, [1, 1, 2, -1, -3])
        begin, end = sorted(source.integers(-1, size + 1, 2), reverse=stride < 0)
        bounds = (pick(source.rng, [None, None, bound, bound - size]) for bound in (begin, end))
        subscripts.append(slice(*bounds, stride))
    if source.integer(0, 1):
        first = source.integer(0, x.ndim - 1)
        subscripts[first : source.integer(first + 1, x.ndim)] = [...]
    else:
        subscripts = subscripts[: source.integer(1, x.ndim)]
    if source.integer(0, 2) == 0:
        subscripts.insert(source.integer(0, len(subscripts)), None)

    def mask(predicate):
        return sum(predicate(s) << position for position, s in enumerate(subscripts))

    slices = [s if isinstance(s, slice) else slice(None) for s in subscripts]
    begin = [s if isinstance(s, int) else getattr(s, "start", 0) or 0 for s in subscripts]
    columns = begin, [s.stop or 0 for s in slices], [s.step or 1 for s in slices]
    options = {
        "begin_mask": mask(lambda s: isinstance(s, slice) and s.start is None),
        "end_mask": mask(lambda s: isinstance(s, slice) and s.stop is None),
        "ellipsis_mask": mask(lambda s: s is ...),
        "new_axis_mask": mask(lambda s: s is None),
        "shrink_axis_mask": mask(lambda s: isinstance(s, int)),
    }
    expected = np.array(x[tuple(subscripts)], x.dtype)
    return Case([x, *map(source.indices, columns)], expected, options)


@case("DYNAMIC_UPDATE_SLICE")
def _(source):
    x = source.array(source.shape())
    update = source.array([source.integer(source.min_size, n) for n in x.shape])
    start = source.integers(-1, 4, x.ndim)
    first = np.clip(start, 0, np.subtract(x.shape, update.shape))
    expected = x.copy()
    expected[tuple(map(slice, first, first + update.shape))] = update
    return Case([x, update, source.indices(start, WIDE)], expected)


@case("GATHER")
def _(source):
    shape = list(source.shape())
    axis = source.integer(0, len(shape) - 1)
    shape[axis] = size = source.integer(1, 5)
    batch = source.integer(0, axis)
    x = source.array(shape)
    picked = source.shape(0, 2)
    indices = source.rng.integers(0, size, (*shape[:batch], *picked))
    expected = source.zeros((*shape[:axis], *picked, *shape[axis + 1 :]))
    for at in np.ndindex(*shape[:batch]):
        expected[at] = np.take(x[at], indices[at], axis - batch)
    options = {"axis": axis - len(shape) * source.integer(0, 1), "batch_dims": batch}
    return Case([x, source.indices(indices, (np.int16, *WIDE))], expected, options)


def coordinates(source, sizes):
    """An array of points in a space of these sizes, with the coordinates on the last axis."""
    return source.rng.integers(0, sizes, (*source.shape(1, 2), len(sizes)))


@case("GATHER_ND", WITH_STRINGS)
def _(source):
    indexed = random_shape(source.rng, 1, 3)
    x = source.array(indexed + source.shape(0, 3))
    points = coordinates(source, indexed)
    return Case([x, source.indices(points, WIDE)], x[tuple(np.moveaxis(points, -1, 0))])


@case("SCATTER_ND")
def _(source):
    source.dtype = source.dtype if source.dtype in COMMON_TYPES else pick(source.rng, ["?", "i1"])
    indexed, inner = random_shape(source.rng, 1, 3), source.shape(0, 3)
    points = coordinates(source, indexed)
    updates = source.array(points.shape[:-1] + inner)
    expected = source.zeros(indexed + inner)
    np.add.at(expected, tuple(np.moveaxis(points, -1, 0)), updates)
    return Case([source.indices(points), updates, source.indices(expected.shape)], expected)


@case("SPARSE_TO_DENSE")
def _(source):
    shape = random_shape(source.rng, 1, 4)
    points = source.rng.integers(0, shape, (source.integer(source.min_size, 5), len(shape)))
    values, rest = source.array(pick(source.rng, [(), len(points)])), source.array(())
    expected = np.full(shape, rest, rest.dtype)
    expected[tuple(points.T)] = values
    indices = source.indices(points[:, 0] if len(shape) == 1 else points, WIDE)
    return Case([indices, source.indices(shape, WIDE), values, rest], expected)


@case("TRANSPOSE")
def _(source):
    x = source.array(source.shape())
    order = source.rng.permutation(x.ndim) - x.ndim * source.integer(0, 1)
    return Case([x, source.indices(order)], x.transpose(order))


def deep_and_wide(source):
    block = source.integer(1, 3)
    batch, height, width, depth = source.shape(4, 4)
    x = source.array((batch, height, width, block, block, depth))
    deep = x.reshape(batch, height, width, block * block * depth)
    wide = x.swapaxes(2, 3).reshape(batch, height * block, width * block, depth)
    return deep, wide, {"block_size": block}


@case("DEPTH_TO_SPACE")
def _(source):
    deep, wide, options = deep_and_wide(source)
    return Case([deep], wide, options)


@case("SPACE_TO_DEPTH")
def _(source):
    deep, wide, options = deep_and_wide(source)
    return Case([wide], deep, options)


def spatial_and_batched(source):
    axes = source.integer(1, 2 if source.min_size else 3)
    x = source.array(source.shape(axes + 2, axes + 2))
    blocks = source.integers(1, 3, axes)
    margins = np.reshape(source.integers(0, 3, 2 * axes), (-1, 2))
    margins[:, 1] += -(margins.sum(1) + x.shape[1:-1]) % blocks
    padded = source.zeros((len(x), *(margins.sum(1) + x.shape[1:-1]), x.shape[-1]))
    padded[(ALL, *map(slice, margins[:, 0], margins[:, 0] + x.shape[1:-1]))] = x
    batched = np.concatenate(
        [padded[(ALL, *map(slice, at, [None] * axes, blocks))] for at in np.ndindex(*blocks)]
    )
    return x, batched, [source.indices(blocks), source.indices(margins)]


@case("SPACE_TO_BATCH_ND")
def _(source):
    spatial, batched, geometry = spatial_and_batched(source)
    return Case([spatial, *geometry], batched)


@case("BATCH_TO_SPACE_ND")
def _(source):
    spatial, batched, geometry = spatial_and_batched(source)
    return Case([batched, *geometry], spatial)


@case("TILE", WITH_STRINGS)
def _(source):
    x = source.array(source.shape())
    repeats = source.integers(source.min_size, 3, x.ndim)
    return Case([x, source.indices(repeats, WIDE)], np.tile(x, repeats))


@case("BROADCAST_TO")
def _(source):
    shape = source.shape()
    kept = shape[source.integer(0, len(shape)) :]
    x = source.array([pick(source.rng, [1, size]) for size in kept])
    return Case([x, source.indices(shape, WIDE)], np.broadcast_to(x, shape), {"version": 2})


@case("DILATE")
def _(source):
    x, value = source.array(source.shape()), source.array(())
    dilations = source.integers(1, 3, x.ndim)
    expected = np.full(np.maximum(np.subtract(x.shape, 1) * dilations + 1, 0), value, x.dtype)
    expected[tuple(slice(None, None, step) for step in dilations)] = x
    return Case([x, source.indices(dilations), value], expected)


@case("REVERSE_V2")
def _(source):
    x = source.array(source.shape())
    first = source.integer(0, x.ndim - 1)
    axes = list(range(first, source.integer(first + 1, x.ndim)))
    if source.min_size == 0:
        axes = source.rng.permutation(x.ndim)[: len(axes)] - x.ndim
    return Case([x, source.indices(axes)], np.flip(x, tuple(axes)))


@case("REVERSE_SEQUENCE")
def _(source):
    x = source.array(source.shape(2))
    batch, time = source.rng.permutation(x.ndim)[:2].tolist()
    lengths = source.integers(0, x.shape[time], x.shape[batch])
    expected = x.copy()
    for row, length in zip(np.moveaxis(expected, (batch, time), (0, 1)), lengths, strict=True):
        row[:length] = row[:length][::-1].copy()
    return Case([x, source.indices(lengths, WIDE)], expected, {"seq_dim": time, "batch_dim": batch})


def with_diagonals(matrices, diagonals):
    result, places = matrices.copy(), np.arange(diagonals.shape[-1])
    result[..., places, places] = diagonals
    return result


@case("MATRIX_DIAG")
def _(source):
    x = source.array(source.shape(1, 5))
    return Case([x], with_diagonals(source.zeros((*x.shape, x.shape[-1])), x))


@case("MATRIX_SET_DIAG")
def _(source):
    x = source.array(source.shape(2))
    diagonals = source.array((*x.shape[:-2], min(x.shape[-2:])))
    return Case([x, diagonals], with_diagonals(x, diagonals))


@case("FILL", WITH_STRINGS)
def _(source):
    shape, value = source.shape(), source.array(())
    return Case([source.indices(shape, WIDE), const(value)], np.full(shape, value, value.dtype))


@case("ONE_HOT")
def _(source):
    depth = source.integer(source.min_size, 5)
    indices = np.asarray(source.rng.integers(-1, depth + 1, source.shape(0, 5)))
    axis = source.integer(-1, indices.ndim)
    on, off = source.array(()), source.array(())
    expected = np.moveaxis(np.where(indices[..., None] == np.arange(depth), on, off), -1, axis)
    return Case(
        [source.indices(indices, WIDE), source.indices(depth), on, off], expected, {"axis": axis}
    )


def check_case(name, source, *, with_litert):
    made = CASES[name][0](source)
    expected = made.expected if isinstance(made.expected, list) else [made.expected]
    outputs = [out(array.dtype) for array in expected]
    check_op(name, made.inputs, outputs, expected=None if with_litert else expected, **made.options)


@seeded(12)
@pytest.mark.parametrize("name", CASES)
def test_matches_litert(name, rng):
    check_case(name, Source(rng, pick(rng, CASES[name][1]), min_size=1), with_litert=True)


@seeded(2)
@pytest.mark.parametrize("name", CASES)
def test_matches_numpy_on_every_type_and_on_empty_tensors(name, rng):
    for dtype in ALL_TYPES:
        check_case(name, Source(rng, dtype, min_size=rng.integers(2)), with_litert=False)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
@pytest.mark.parametrize("shape", [(67, 130), (3, 70, 37, 3), (35, 2, 41)])
def test_large_transposes(rng, dtype, shape):
    x = random_array(rng, shape, dtype)
    for _ in range(4):
        order = rng.permutation(x.ndim).astype(np.int32)
        check_op("TRANSPOSE", [x, const(order)], expected=x.transpose(order))


def test_packed_elements_move_within_bytes(rng):
    x = rng.integers(-8, 8, (5, 7))
    graph = Graph()
    rows = graph.op("GATHER", [const(x, dtype="INT4", scale=1.0), [4, 0, 1]])
    graph.op("DEQUANTIZE", [graph.op("TRANSPOSE", [rows, const([1, 0])])], out())
    check_model(graph, expected=[[x[[4, 0, 1]].T.astype(np.float32)]])


def test_gather_takes_strings():
    check_op("GATHER", [const(["zero", "", "two\0"]), [2, 1, 0, 2]])


@pytest.mark.parametrize(("dtype", "zero_point"), [(np.int8, -5), (np.uint8, 200), (np.int16, 0)])
def test_quantised_padding_is_the_zero_point(rng, dtype, zero_point):
    x = feed(random_array(rng, (2, 3, 3, 2), dtype), scale=0.5, zero_point=zero_point)
    check_op("PAD", [x, const([[0, 1], [2, 0], [1, 1], [0, 3]])])
    check_op("SPACE_TO_BATCH_ND", [x, const([2, 2]), const([[1, 0], [2, 1]])])


@seeded(5)
def test_concatenation_rescales_uint8(rng):
    def quantisation():
        return {"scale": rng.uniform(0.1, 0.3), "zero_point": rng.integers(256)}

    parts = [feed(random_array(rng, (3, n, 9), np.uint8), **quantisation()) for n in (2, 5, 1)]
    check_op("CONCATENATION", parts, out(np.uint8, **quantisation()), axis=1)


def test_scalars():
    one = np.float32(1.5)
    check_op("CONCATENATION", [one, one + one], expected=[[1.5, 3.0]])
    check_op("RESHAPE", [[1.5]], new_shape=[0])
    check_op("SPARSE_TO_DENSE", [const(2), const([4]), one, one - one], out())


def test_strided_slice_with_an_offset_for_an_end():
    check_op("STRIDED_SLICE", [X, [1, 1], const([1, 2]), const([1, 1])], offset=True)


@seeded(12)
def test_bitcast(rng):
    source, target = (np.dtype(pick(rng, [*COMMON_TYPES, np.int16, np.uint32])) for _ in range(2))
    ratio = target.itemsize // source.itemsize
    shape = random_shape(rng, 1, 5) + ((ratio,) if ratio > 1 else ())
    check_op("BITCAST", [random_array(rng, shape, source)], out(target))


HUGE = 2**31 - 1


@pytest.mark.parametrize(
    ("message", "name", "inputs", "options"),
    [
        (r"cannot reshape \[2, 3\] to \[4, -1\]", "RESHAPE", [X, [4, -1]], {}),
        ("more than one -1", "RESHAPE", [X, [-1, -1]], {}),
        ("negative size", "RESHAPE", [X, [-2, -3]], {}),
        ("more than 8 axes", "RESHAPE", [X, [1] * 8 + [6]], {}),
        ("axis 0 .* is not 1", "SQUEEZE", [X], {"squeeze_dims": [0]}),
        ("axis 3 is out of range", "EXPAND_DIMS", [X, 3], {}),
        ("padding .* out of range", "PAD", [X, [[0, 0], [-1, 0]]], {}),
        ("overflows", "PAD", [X, [[0, HUGE], [0, 0]]], {}),
        ("needs 4 values", "PAD", [X, [[0, 0]]], {}),
        ("not a single value", "PADV2", [X, [[0, 0], [1, 0]], X], {}),
        ("too short to mirror", "MIRROR_PAD", [X, [[2, 0], [0, 0]]], {}),
        ("unknown mirror mode", "MIRROR_PAD", [X, [[0, 0], [0, 0]]], {"mode": 9}),
        ("differ outside axis 0", "CONCATENATION", [X, X.T], {}),
        ("is int32, not float32", "CONCATENATION", [X, [[1, 2, 3]]], {}),
        ("input 1 is missing", "PACK", [X, None], {}),
        ("does not unpack", "UNPACK", [X], {}),
        ("do not cover", "SPLIT_V", [X, [2], 1], {}),
        ("size 4 does not fit", "SPLIT_V", [X, [4], 1], {}),
        ("out of range for axis 1", "SLICE", [X, [0, 2], const([1, 2])], {}),
        ("out of range for axis 0", "SLICE", [X, [-1, 0], [-1, 1]], {}),
        ("stride 0 is zero", "STRIDED_SLICE", [X, [0], [1], [0]], {}),
        ("too many subscripts", "STRIDED_SLICE", [X, [0] * 3, [1] * 3, [1] * 3], {}),
        ("index is out of range", "STRIDED_SLICE", [X, [2], [3], [1]], {"shrink_axis_mask": 1}),
        ("out of range for axis 0", "DYNAMIC_UPDATE_SLICE", [X, X.T, [0, 0]], {}),
        ("index 2 is out of range", "GATHER", [X, [0, 2]], {}),
        ("index -1 is out of range", "GATHER", [X, [-1]], {}),
        ("batch_dims 1 is out of range", "GATHER", [X, [0]], {"batch_dims": 1}),
        ("not a signed integer", "GATHER", [X, X], {}),
        ("index 3 is out of range for axis 1", "GATHER_ND", [X, [[0, 3]]], {}),
        ("do not fit", "GATHER_ND", [X, [[0, 0, 0]]], {}),
        ("index 4 is out of range", "SCATTER_ND", [[[4]], [1], [4]], {}),
        ("updates have shape", "SCATTER_ND", [[[0]], [1, 2], [4]], {}),
        ("index 4 is out of range", "SPARSE_TO_DENSE", [[4], [4], 1, 0], {}),
        ("axis 1 twice", "TRANSPOSE", [X, [1, -1]], {}),
        ("block size 0", "DEPTH_TO_SPACE", [X[None, None]], {}),
        ("does not divide", "SPACE_TO_DEPTH", [X[None, None]], {"block_size": 2}),
        ("does not divide", "SPACE_TO_BATCH_ND", [X, [2], [[0, 0]]], {}),
        ("negative size", "BATCH_TO_SPACE_ND", [X, [2], [[4, 4]]], {}),
        ("overflows", "TILE", [X, [HUGE, HUGE]], {}),
        ("does not broadcast", "BROADCAST_TO", [X, [1, 3]], {}),
        ("dilation 0", "DILATE", [X, [0, 1], 0.0], {}),
        ("named twice", "REVERSE_V2", [X, [1, -1]], {}),
        ("length 4 is out of range", "REVERSE_SEQUENCE", [X, [0, 4]], {"seq_dim": 1}),
        ("do not fit", "MATRIX_SET_DIAG", [X, X[0]], {}),
        ("overflows", "FILL", [[HUGE, 2], 0], {}),
        ("negative size", "ONE_HOT", [[0], -1, 1, 0], {}),
    ],
)
def test_bad_input_is_named(message, name, inputs, options):
    check_op_fails(message, name, inputs, **options)
