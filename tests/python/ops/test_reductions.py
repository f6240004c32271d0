"""Reductions, scans, sorting, segments and windows."""

import numpy as np
import pytest
from support.arrays import pick, random_array, random_shape, seeded
from support.models import const, feed, out
from support.operands import (
    QUANTIZED,
    dequantized,
    quantized_input,
    quantized_output,
    stored_in,
)
from support.runners import check_op, check_op_fails

REDUCERS = ["SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"]
UNSORTED = [
    "UNSORTED_SEGMENT_SUM",
    "UNSORTED_SEGMENT_PROD",
    "UNSORTED_SEGMENT_MAX",
    "UNSORTED_SEGMENT_MIN",
]


def either(rng, values):
    """As a constant, or known only at run time."""
    return pick(rng, [feed, const])(values)


def random_axes(rng, rank):
    """Possibly none, negative or repeated."""
    return either(rng, rng.integers(-rank, rank, rng.integers(rank + 1), np.int32))


def few_values(rng, shape, dtype):
    """With many ties."""
    return rng.integers(0 if np.dtype(dtype).kind in "ub" else -3, 4, shape).astype(dtype)


@seeded(4)
@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64])
@pytest.mark.parametrize("name", REDUCERS)
def test_reductions(rng, name, dtype):
    shape = random_shape(rng) if rng.random() < 0.8 else (3, 700)
    values = random_array(rng, shape) if dtype == np.float32 else few_values(rng, shape, dtype)
    inputs = [values, random_axes(rng, len(shape))]
    check_op(name, inputs, keep_dims=rng.random() < 0.5, rtol=1e-5, atol=1e-5)


@seeded(4)
@pytest.mark.parametrize(("name", "chance"), [("REDUCE_ANY", 0.1), ("REDUCE_ALL", 0.9)])
def test_logical_reductions(rng, name, chance):
    shape = random_shape(rng)
    inputs = [rng.random(shape) < chance, random_axes(rng, len(shape))]
    check_op(name, inputs, keep_dims=rng.random() < 0.5)


@seeded(5)
@pytest.mark.parametrize("dtype", QUANTIZED)
def test_quantized_reductions(rng, dtype):
    shape = random_shape(rng)
    inputs = [quantized_input(rng, shape, dtype), random_axes(rng, len(shape))]
    check_op("MEAN", inputs, quantized_output(rng, dtype))
    check_op("REDUCE_MAX", inputs)
    check_op("REDUCE_MIN", inputs)
    output = quantized_output(rng, dtype, 40)
    if dtype == np.uint8:
        check_op("SUM", inputs, output)
    else:
        # LiteRT's reference SUM reads every type as uint8, and its optimised one rounds in floats.
        check_op("SUM", inputs, output, reference=False, atol=1)


@seeded(4)
@pytest.mark.parametrize("dtype", [np.int8, np.int16])
def test_quantized_product(rng, dtype):
    inputs = [quantized_input(rng, random_shape(rng, 2), dtype, 2), const([-1])]
    check_op("REDUCE_PROD", inputs, quantized_output(rng, dtype, 2))


def test_quantized_mean_whose_sum_passes_32_bits(rng):
    values = feed(rng.integers(20000, 32767, (2, 200000), np.int16), scale=0.001)
    output = out(np.int16, scale=0.002)
    wanted = stored_in(output, dequantized(values).mean(1))
    check_op("MEAN", [values, const([1])], output, expected=wanted, atol=1)


@pytest.mark.parametrize("name", REDUCERS)
def test_empty_and_scalar_reductions(name):
    for axis in (0, 1):
        check_op(name, [np.zeros((2, 0, 3), np.float32), const([axis])])
    check_op(name, [np.float32(3), const([0])])


@seeded(3)
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8, np.int32, np.bool_])
@pytest.mark.parametrize("name", ["ARG_MAX", "ARG_MIN"])
def test_arg_extremes(rng, name, dtype):
    shape = random_shape(rng)
    axis = rng.integers(-len(shape), len(shape), 1, pick(rng, [np.int32, np.int64]))
    index_type, code = pick(rng, [(np.int32, 2), (np.int64, 4)])
    inputs = [few_values(rng, shape, dtype), either(rng, axis)]
    check_op(name, inputs, out(index_type), output_type=code)


@seeded(6)
@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64])
def test_cumsum(rng, dtype):
    shape = random_shape(rng)
    axis = either(rng, np.int32(rng.integers(-len(shape), len(shape))))
    exclusive, reverse = rng.random(2) < 0.5
    check_op("CUMSUM", [few_values(rng, shape, dtype), axis], exclusive=exclusive, reverse=reverse)


@seeded(3)
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8, np.int16, np.int32, np.int64])
def test_top_k(rng, dtype):
    shape = (*random_shape(rng, 0, 3), pick(rng, [1, 7, 300]))
    values = pick(rng, [few_values, random_array])(rng, shape, dtype)
    k = either(rng, np.int32(rng.integers(shape[-1] + 1)))
    check_op("TOPK_V2", [values, k], [out(dtype), out(pick(rng, [np.int32, np.int16]))])


@pytest.mark.parametrize("k", [1, 5, 200])
@pytest.mark.parametrize("make", [few_values, random_array])
def test_top_k_of_long_rows(rng, make, k):
    check_op("TOPK_V2", [make(rng, (2, 3000), np.float32), const(k)], [out(), out(np.int32)])


def test_top_k_puts_nan_last():
    values = np.float32([np.nan, -np.inf, 0.0, -0.0, 2])
    order = np.int32([4, 2, 3, 1, 0])
    check_op("TOPK_V2", [values, 5], [out(), out(np.int32)], expected=[values[order], order])


@seeded(3)
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_segments(rng, dtype):
    shape = random_shape(rng)
    values = few_values(rng, shape, dtype)
    ids = np.cumsum([0, *rng.integers(0, 2, shape[0] - 1)], dtype=np.int32)
    check_op("SEGMENT_SUM", [values, either(rng, ids)])
    ids = rng.integers(-1, 4, shape[: rng.integers(1, len(shape) + 1)], np.int32)
    for name in UNSORTED:
        check_op(name, [values, either(rng, ids), either(rng, np.int32(5))])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_bucketize(rng, dtype):
    values = few_values(rng, (4, 9), dtype)
    check_op("BUCKETIZE", [values], out(np.int32), boundaries=[-2, -0.5, 0, 0, 2.5])


@seeded(6)
@pytest.mark.parametrize(
    ("function", "dtype"),
    [(1, np.float32), (2, np.int32), (3, np.int8), (4, np.int64), (5, np.bool_), (6, np.bool_)],
)
def test_reduce_window(rng, function, dtype):
    shape = np.array(random_shape(rng, 1, 4, 3, 7))
    sizes, strides, dilations = rng.choice([1, 1, 2], (3, len(shape)))
    values = few_values(rng, shape, dtype) if function != 6 else rng.random(shape) < 0.2
    start = const(np.array([function != 6], dtype))
    inputs = [values, start, *(const(np.int64(x)) for x in (sizes, strides, dilations))]
    check_op("REDUCE_WINDOW", inputs, reduce_function=function, reference=False)


def test_bad_inputs():
    row = np.float32([1, 2, 3])
    for name in ("SUM", "CUMSUM", "ARG_MAX"):
        check_op_fails("axis 1 is out of range", name, [row, [1]])
    check_op_fails("is empty", "ARG_MIN", [np.zeros((2, 0), np.float32), [1]], out(np.int32))
    check_op_fails("top 4", "TOPK_V2", [row, 4], [out(), out(np.int32)])
    check_op_fails("out of order", "SEGMENT_SUM", [row, [0, 1, 0]])
    check_op_fails("segment id 2 is out of range", UNSORTED[0], [row, [0, 1, 2], 2])
    check_op_fails("leading axes", UNSORTED[0], [row, [0, 1], 2])
    check_op_fails("not sorted", "BUCKETIZE", [row], out(np.int32), boundaries=[1.0, 0.0])
    check_op_fails("positive", "REDUCE_WINDOW", [row, [0.0], [2], [0], [1]], reduce_function=1)
