"""Ops that report shapes, make sequences, or search a tensor."""

import numpy as np
import pytest
from support.arrays import pick, random_array, random_shape, seeded
from support.models import const, feed, one_op, out
from support.runners import check_model, check_op, check_op_fails


@seeded(10)
def test_shape_rank_and_zeros_like(rng):
    shape = random_shape(rng, min_rank=0, min_size=0)
    x = random_array(rng, shape, pick(rng, [np.float32, np.int32, np.int64]))
    check_op("SHAPE", [x], out(np.int32), out_type=2)
    check_op("SHAPE", [x], out(np.int64), out_type=4)
    check_op("RANK", [x], out(np.int32))
    check_op("ZEROS_LIKE", [x])


def test_shape_follows_a_resize():
    graph = one_op("SHAPE", [[1.0]], out(np.int32), out_type=2)
    check_model(graph, steps=[[np.ones(shape, np.float32)] for shape in [(1,), (2, 3), (4, 1)]])


@seeded(8)
def test_broadcast_args(rng):
    shape, dtype = random_shape(rng, min_size=0), pick(rng, [np.int32, np.int64])
    sides = [shape[rng.integers(len(shape)) :] for _ in range(2)]
    check_op("BROADCAST_ARGS", [np.array([pick(rng, [1, n]) for n in s], dtype) for s in sides])


@seeded(15)
def test_range(rng):
    dtype = pick(rng, [np.float32, np.int32, np.int64])
    start, limit = rng.uniform(-40, 40, 2).astype(dtype)
    step = dtype(rng.uniform(1, 5) * (1 if limit > start else -1))
    check_op("RANGE", [pick(rng, [const, feed])(x) for x in (start, limit, step)])


def test_range_spans_the_whole_type():
    low, high, step = np.array([-(2**63), 2**63 - 1, 2**62], np.int64)
    check_op("RANGE", [low, high, step], expected=np.array([low, -step, 0, step]))


@seeded(12)
def test_where(rng):
    dtype = pick(rng, [np.bool_, np.float32, np.int8, np.uint8, np.int32, np.uint32, np.int64])
    x = rng.integers(-1, 2, random_shape(rng)).astype(dtype)
    check_op("WHERE", [const(x)], out(np.int64))
    check_model(one_op("WHERE", [x], out(np.int64)), steps=[[x], [x * (x != x)], [x[::-1]]])


@seeded(12)
def test_unique(rng):
    dtype = pick(rng, [np.float32, np.int8, np.uint8, np.int16, np.int32, np.int64])
    steps = [[rng.integers(-9, 9, size).astype(dtype)] for size in (40, 3, 200, 0)]
    index_type, code = pick(rng, [(np.int32, 2), (np.int64, 4)])
    graph = one_op("UNIQUE", steps[0], [out(dtype), out(index_type)], idx_out_type=code)
    check_model(graph, steps=steps)


def test_unique_compares_floats_by_value():
    expected = [[0.0, np.nan, np.nan], [0, 1, 0, 2]]
    check_op("UNIQUE", [[0.0, np.nan, -0.0, np.nan]], [out(), out(np.int32)], expected=expected)


@pytest.mark.parametrize(
    ("message", "name", "inputs"),
    [
        ("do not broadcast", "BROADCAST_ARGS", [[2], [3]]),
        ("steps of 0 do not lead", "RANGE", [0, 5, 0]),
        ("do not lead", "RANGE", [0.0, np.nan, 1.0]),
        ("overflows", "RANGE", [0.0, np.inf, 1.0]),
        ("overflows", "RANGE", [-(2**31), 2**31 - 1, 1]),
    ],
)
def test_bad_input_is_named(message, name, inputs):
    check_op_fails(message, name, inputs)
