"""Softmax, normalisation, and conversion to and from quantised values; integers bit for bit."""

import numpy as np
import pytest
from support.arrays import pick, random_array, random_shape, seeded
from support.layers import activations, between, quantization, weights
from support.models import Graph, const, feed, out
from support.runners import check_model, check_op, check_op_fails

CLOSE = {"atol": 2e-6, "rtol": 1e-5}


def random_rows(rng, dtype, max_rank=6):
    shape = (*random_shape(rng, 0, max_rank - 1, max_size=3), pick(rng, [1, 2, 7, 40, 300]))
    return activations(rng, shape, dtype, reach=pick(rng, [1, 8, 50]))


@seeded(6)
@pytest.mark.parametrize(
    ("dtype", "output"),
    [
        (np.float32, out()),
        (np.int8, out(np.int8, scale=2**-8, zero_point=-128)),
        (np.uint8, out(np.uint8, scale=2**-8)),
        (np.int8, out(np.int16, scale=2**-16, zero_point=-32768)),
        (np.uint8, out(np.int16, scale=2**-16, zero_point=-32768)),
        (np.int16, out(np.int16, scale=2**-15)),
    ],
)
def test_softmax(rng, dtype, output):
    tolerance = CLOSE if dtype is np.float32 else {}
    check_op("SOFTMAX", [random_rows(rng, dtype)], output, beta=rng.uniform(0.3, 2), **tolerance)


def test_softmax_of_halves_and_of_large_values():
    logits = np.array([[1000, 1001, -1000], [0, 0, 0]])
    expected = np.array([[1 / (1 + np.e), 1 / (1 + 1 / np.e), 0], [1 / 3] * 3])
    for dtype, atol in [(np.float32, 1e-6), (np.float16, 1e-3)]:
        inputs = [logits.astype(dtype)]
        check_op("SOFTMAX", inputs, beta=1.0, expected=expected.astype(dtype), atol=atol)


def test_softmax_of_a_run_whose_sum_passes_32_bits():
    logits = feed(np.zeros((1, 16384), np.int8), scale=0.1)
    output = out(np.int16, scale=2**-16, zero_point=-32768)
    expected = np.full(logits.shape, 4 - 32768, np.int16)
    check_op("SOFTMAX", [logits], output, beta=1.0, expected=expected)


@seeded(6)
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8])
def test_log_softmax(rng, dtype):
    if dtype is np.float32:
        check_op("LOG_SOFTMAX", [random_rows(rng, dtype)], **CLOSE)
    else:
        output = out(dtype, scale=2**-4, zero_point=np.iinfo(dtype).max)
        check_op("LOG_SOFTMAX", [random_rows(rng, dtype)], output)


@seeded(6)
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8])
def test_l2_normalization(rng, dtype):
    rows = random_rows(rng, dtype, max_rank=4)
    rows.data.reshape(-1, rows.shape[-1])[1::3] = rows.zero_point
    if dtype is np.float32:
        check_op("L2_NORMALIZATION", [rows], **CLOSE)
    else:
        output = out(dtype, scale=2**-7, zero_point=128 * (dtype is np.uint8))
        check_op("L2_NORMALIZATION", [rows], output)


@seeded(6)
def test_local_response_normalization(rng):
    # LiteRT's reference kernel leaves out the window's last channel; its optimised one does not.
    check_op(
        "LOCAL_RESPONSE_NORMALIZATION",
        [random_array(rng, random_shape(rng, 4, 4, max_size=9))],
        radius=between(rng, 0, 9),
        bias=rng.uniform(0.5, 2),
        alpha=rng.uniform(0.1, 2),
        beta=pick(rng, [0.5, 0.75, 1.0]),
        reference=False,
        **CLOSE,
    )


@seeded(3)
@pytest.mark.parametrize(
    ("source", "target"),
    [
        *((np.float32, x) for x in (np.int8, np.uint8, np.int16)),
        *((x, y) for x in (np.int8, np.uint8) for y in (np.int8, np.uint8, np.int16)),
        *((np.int16, x) for x in (np.int8, np.int16, np.int32)),
        *((np.int32, x) for x in (np.int8, np.int16)),
    ],
)
def test_quantize(rng, source, target):
    values = activations(rng, (*random_shape(rng, 0, 5, max_size=3), 70), source)
    output = out(target, **quantization(rng, target, reach=4 if target is np.int32 else 1))
    check_op("QUANTIZE", [values], output)


def test_quantize_rounds_ties_away_from_zero_and_saturates():
    values = np.array([0.25, -0.25, 0.75, 1e30, -1e30, np.inf], np.float32)
    expected = np.array([4, 2, 5, 127, -128, 127], np.int8)
    check_op("QUANTIZE", [values], out(np.int8, scale=0.5, zero_point=3), expected=expected)


@seeded(4)
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_quantize_and_dequantize_per_channel(rng, dtype):
    shape = random_shape(rng, 1, 5, min_size=2)
    axis = between(rng, 0, len(shape) - 1)
    scales, zero_points = rng.uniform(0.01, 0.1, shape[axis]), between(rng, 0, 99, shape[axis])
    graph = Graph()
    stored = out(dtype, shape, scale=scales, zero_point=zero_points, axis=axis)
    graph.op("QUANTIZE", [random_array(rng, shape)], stored)
    graph.outputs = [stored, graph.op("DEQUANTIZE", [stored], out())]
    check_model(graph)


@pytest.mark.parametrize(("dtype", "lowest"), [("INT4", -8), ("UINT4", 0)])
def test_quantize_to_four_bits(dtype, lowest):
    values = np.linspace(-10, 10, 131, dtype=np.float32)
    graph = Graph()
    graph.op("DEQUANTIZE", [graph.op("QUANTIZE", [values], out(dtype, scale=0.5))], out())
    expected = np.clip(np.round(values * 2), lowest, lowest + 15) / 2
    check_model(graph, expected=[[expected]])


@seeded(3)
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, "INT4", "INT2"])
def test_dequantize(rng, dtype):
    shape = (*random_shape(rng, 0, 5, max_size=3), 67)
    values = (
        weights(rng, shape, dtype) if isinstance(dtype, str) else activations(rng, shape, dtype)
    )
    check_op("DEQUANTIZE", [values], out())


@pytest.mark.parametrize("role", [feed, const])
def test_dequantize_every_half(role):
    halves = np.arange(65536, dtype=np.uint16).view(np.float16)
    check_op("DEQUANTIZE", [role(halves)], out(), expected=halves.astype(np.float32))


@seeded(6)
def test_fake_quant(rng):
    low = rng.uniform(-2, 0.5)
    options = {"min": low, "max": low + rng.uniform(0.5, 3), "num_bits": pick(rng, [2, 8, 16])}
    check_op("FAKE_QUANT", [random_array(rng, random_shape(rng))], **options)


@pytest.mark.parametrize(
    "name", ["SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION", "LOCAL_RESPONSE_NORMALIZATION"]
)
@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_empty_tensors(name, shape):
    check_op(name, [np.empty(shape, np.float32)], expected=np.empty(shape, np.float32))


def test_bad_inputs():
    stored, floats = feed(np.ones(3, np.int8), scale=0.5), np.ones(3, np.float32)
    for name in ("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"):
        check_op_fails("output must have scale", name, [stored])
    output = out(np.int8, scale=2**-8, zero_point=-128)
    check_op_fails("must not be negative", "SOFTMAX", [stored], output, beta=-1.0)
    check_op_fails("radius -1 is negative", "LOCAL_RESPONSE_NORMALIZATION", [floats], radius=-1)
    check_op_fails("has no scale", "DEQUANTIZE", [stored.data], out())
    check_op_fails("is not valid", "QUANTIZE", [floats], out(np.int8, scale=-1.0))
    check_op_fails("float32 output is not supported", "QUANTIZE", [floats])
    check_op_fails("num_bits 40", "FAKE_QUANT", [floats], min=0.0, max=1.0, num_bits=40)
    check_op_fails("is empty", "FAKE_QUANT", [floats], min=1.0, max=1.0, num_bits=8)
