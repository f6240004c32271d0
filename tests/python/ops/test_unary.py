"""Element-wise functions of one input, and CAST."""

import numpy as np
import pytest
from support.arrays import pick, random_array, random_shape, seeded
from support.models import Graph, const, feed, out
from support.operands import (
    QUANTIZED,
    dequantized,
    quantization,
    quantized_output,
    stored_in,
)
from support.runners import check_model, check_op, check_op_fails

EXACT = ["ABS", "NEG", "CEIL", "FLOOR", "ROUND", "SIGN", "SQUARE", "SQRT"]
RECTIFIERS = ["RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "LEAKY_RELU"]
SMOOTH = ["EXP", "LOG", "SIN", "COS", "RSQRT", "TANH", "LOGISTIC", "ELU", "GELU", "HARD_SWISH"]


def options_for(rng, name):
    return {
        "LEAKY_RELU": {"alpha": pick(rng, [0.2, 0.01, 1.5, -0.3])},
        "GELU": {"approximate": rng.random() < 0.5},
    }.get(name, {})


def every_value(dtype):
    return np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1).astype(dtype)


@seeded(3)
@pytest.mark.parametrize("name", EXACT + RECTIFIERS + SMOOTH)
def test_floats(rng, name):
    values = 4 * random_array(rng, random_shape(rng))
    values.flat[:4] = [0, 0.5, -2.5, 1.5][: values.size]
    tolerance = {"rtol": 2e-6, "atol": 1e-6} if name in SMOOTH else {}
    check_op(name, [values], **options_for(rng, name), **tolerance)


@pytest.mark.parametrize("name", EXACT + RECTIFIERS + SMOOTH)
def test_empty(name):
    values = np.zeros((2, 0, 3), np.float32)
    check_op(name, [values], expected=values)


@pytest.mark.parametrize(
    ("name", "function"), [("NEG", np.negative), ("FLOOR", np.floor), ("SQUARE", np.square)]
)
def test_half_precision(rng, name, function):
    values = random_array(rng, (3, 300), np.float16)
    check_op(name, [values], expected=function(values))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("name", "function"),
    [("ABS", np.abs), ("NEG", np.negative), ("SIGN", np.sign), ("SQUARE", np.square)],
)
def test_integers_wrap(rng, name, function, dtype):
    values = random_array(rng, (40,), dtype)
    values[:2] = np.iinfo(dtype).min, 0
    check_op(name, [values], expected=function(values))


def test_other_types(rng):
    check_op("LOGICAL_NOT", [random_array(rng, (5, 77), bool)])
    check_op("SIGN", [random_array(rng, (9,), np.float64)])
    check_op("ABS", [random_array(rng, (9,), np.int16)])


IN_LITERT = {
    **dict.fromkeys(["RELU", "RELU6", "LEAKY_RELU", "GELU", "TANH", "LOGISTIC"], QUANTIZED),
    **dict.fromkeys(["RELU_N1_TO_1", "RELU_0_TO_1", "HARD_SWISH"], [np.int8, np.uint8]),
    **dict.fromkeys(["ABS", "EXP", "LOG"], [np.int8, np.int16]),
    "ELU": [np.int8],
}


@seeded(4)
@pytest.mark.parametrize(("name", "dtype"), [(n, t) for n in IN_LITERT for t in IN_LITERT[n]])
def test_quantized(rng, name, dtype):
    values = feed(every_value(dtype), **quantization(rng, dtype, pick(rng, [3, 12, 40])))
    output = quantized_output(rng, dtype)
    if dtype == np.int16 and name in ("TANH", "LOGISTIC"):
        output = out(dtype, scale=2**-15)
    elif name == "LOGISTIC":
        output = out(dtype, scale=2**-8, zero_point=np.iinfo(dtype).min)
    check_op(name, [values], output, **options_for(rng, name))


@pytest.mark.parametrize("name", ["TANH", "LOGISTIC"])
@pytest.mark.parametrize("scale", [2**-12, 2**-11])
def test_int16_sigmoids_with_power_of_two_scales(name, scale):
    check_op(name, [feed(every_value(np.int16), scale=scale)], out(np.int16, scale=2**-15))


@seeded(3)
@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("name", ["SQRT", "RSQRT"])
def test_quantized_roots(rng, name, dtype):
    fields = quantization(rng, dtype, 8)
    values = every_value(dtype)
    values = feed(values[values >= fields["zero_point"]], **fields)
    # LiteRT truncates square roots, and finds int8 reciprocal ones by iterating in fixed point.
    rounds_alike = (name, dtype) == ("RSQRT", np.int16)
    check_op(name, [values], quantized_output(rng, dtype), atol=0 if rounds_alike else 1)


@pytest.mark.parametrize("dtype", QUANTIZED)
@pytest.mark.parametrize(
    ("name", "function"), [("SIN", np.sin), ("COS", np.cos), ("NEG", np.negative)]
)
def test_quantized_beyond_litert(rng, name, function, dtype):
    values = feed(every_value(dtype), **quantization(rng, dtype, 6))
    output = quantized_output(rng, dtype, 3)
    wanted = stored_in(output, function(dequantized(values)))
    check_op(name, [values], output, expected=wanted, atol=1)


CAST_TYPES = [
    *(np.float32, np.float16, np.float64, np.complex64, np.bool_),
    *(np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64),
]


@pytest.mark.filterwarnings("ignore:Casting complex")
@pytest.mark.parametrize("source", CAST_TYPES)
def test_cast(rng, source):
    values = rng.uniform(0, 127, (3, 100)).astype(source)
    values[0, :3] = 0
    for target in CAST_TYPES:
        check_op("CAST", [values], out(target), expected=values.astype(target))
    check_op("CAST", [values], out(np.int32), reference=False)


def test_cast_wraps_integers_and_saturates_floats(rng):
    check_op("CAST", [random_array(rng, (50,), np.int64)], out(np.int8))
    values = np.float32([-1e30, -300.5, -1.9, 1.9, 300.5, 1e30, np.nan])
    for dtype in (np.int8, np.uint8, np.int32, np.int64):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        wanted = [low, max(-300, low), max(-1, low), 1, min(300, high), high, high]
        check_op("CAST", [values], out(dtype), expected=np.array(wanted, dtype))


@pytest.mark.parametrize(
    ("through", "values", "wanted"),
    [
        ("INT4", [-9, -8, -1.5, 7, 9], [-8, -8, -1, 7, 7]),
        ("INT2", [-9, -2, -1, 0, 9], [-2, -2, -1, 0, 1]),
        ("BFLOAT16", [1 + 2**-8, 1 + 3 * 2**-8, np.nan, -3], [1, 1 + 2**-6, np.nan, -3]),
    ],
)
def test_cast_through_narrow_types(through, values, wanted):
    graph = Graph()
    graph.op("CAST", [graph.op("CAST", [np.float32(values)], out(through))], out(np.float32))
    check_model(graph, expected=[[np.float32(wanted)]])


def test_cast_of_packed_weights(rng):
    check_op("CAST", [const(rng.integers(-8, 8, 301), dtype="INT4")], out(np.float32))


def test_bad_inputs():
    bytes_ = np.int8([1, 2])
    check_op_fails("no scale", "RELU", [bytes_])
    check_op_fails("scale -1 is not valid", "TANH", [feed(bytes_, scale=-1.0)])
    check_op_fails("must be 0", "EXP", [feed(np.int16([1]), scale=1.0, zero_point=3)])
    check_op_fails("int32 input is not supported", "SIN", [[1, 2]])
    check_op_fails("declared int32", "FLOOR", [[1.0]], out(np.int32))
    check_op_fails("string output", "CAST", [[1.0]], out("STRING"))
