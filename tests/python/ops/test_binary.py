"""Element-wise functions of several inputs."""

import numpy as np
import pytest
from support.arrays import pick, random_array, random_shape, seeded
from support.models import STRING, const, feed, out
from support.operands import (
    QUANTIZED,
    broadcasting_shapes,
    dequantized,
    quantized_input,
    quantized_output,
    stored_in,
)
from support.runners import check_op, check_op_fails

FUSED = ["ADD", "SUB", "MUL", "DIV"]
COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]
BITS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32]
IN_LITERT = {
    "ADD": [np.float32, np.int32, np.int64],
    "SUB": [np.float32, np.int32, np.int64],
    "MUL": [np.float32, np.int32, np.int64],
    "DIV": [np.float32, np.int32],
    "FLOOR_DIV": [np.float32, np.int8, np.int16, np.int32],
    "FLOOR_MOD": [np.float32, np.int8, np.int16, np.int32, np.int64],
    "SQUARED_DIFFERENCE": [np.float32, np.int32],
    "MAXIMUM": [np.float32, np.int8, np.uint8, np.int16, np.int32, np.int64],
    "MINIMUM": [np.float32, np.int8, np.uint8, np.int16, np.int32, np.int64],
    "LOGICAL_AND": [np.bool_],
    "LOGICAL_OR": [np.bool_],
    "BITWISE_XOR": BITS,
    "RIGHT_SHIFT": BITS,
}


def small_operand(rng, shape, dtype):
    """Never 0, and far from overflow."""
    if np.dtype(dtype).kind not in "iu":
        return random_array(rng, shape, dtype)
    return np.asarray(rng.choice([-100, -37, -4, -1, 1, 2, 3, 9, 120], shape)).astype(dtype)


def activation_for(rng, name):
    return {"fused_activation_function": int(rng.integers(4))} if name in FUSED else {}


@seeded(4)
@pytest.mark.parametrize(("name", "dtype"), [(n, t) for n in IN_LITERT for t in IN_LITERT[n]])
def test_arithmetic(rng, name, dtype):
    a, b = (small_operand(rng, shape, dtype) for shape in broadcasting_shapes(rng))
    check_op(name, [a, pick(rng, [feed, const])(b)], **activation_for(rng, name))


@seeded(6)
@pytest.mark.parametrize("dtype", QUANTIZED)
@pytest.mark.parametrize("name", ["ADD", "SUB", "MUL"])
def test_quantized_arithmetic(rng, name, dtype):
    # The large case shows differences in the last bit of a multiplier.
    for shapes in (broadcasting_shapes(rng), [(200, 1), (200,)]):
        inputs = [quantized_input(rng, shape, dtype) for shape in shapes]
        check_op(name, inputs, quantized_output(rng, dtype, 16), **activation_for(rng, name))


@seeded(4)
@pytest.mark.parametrize("dtype", QUANTIZED)
def test_quantized_division(rng, dtype):
    a, b = (quantized_input(rng, shape, dtype) for shape in broadcasting_shapes(rng))
    b.data[(b.data == b.zero_point) | (b.data == 0)] = 1 if b.zero_point != 1 else 2
    output = quantized_output(rng, dtype, 16)
    wanted = stored_in(output, dequantized(a) / dequantized(b))
    check_op("DIV", [a, b], output, expected=wanted, atol=1)
    # LiteRT goes through a fixed-point reciprocal, whose shift overflows for tiny numerators.
    a.data[np.abs(dequantized(a)) < 1] = np.iinfo(dtype).max if a.zero_point < 64 else 0
    check_op("DIV", [a, b], output, atol=1, **activation_for(rng, "DIV"))


@pytest.mark.parametrize("name", ["ADD", "SUB"])
def test_int16_with_power_of_two_scales(rng, name):
    a, b = (feed(random_array(rng, (500,), np.int16), scale=s) for s in (2**-10, 2**-12))
    # LiteRT rounds the finer operand first; TFLite Micro's ADD and Lissom round the sum.
    check_op(name, [a, b], atol=1, pot_scale_int16=True)


@seeded(4)
def test_quantized_squared_difference(rng):
    inputs = [quantized_input(rng, shape, np.int8) for shape in broadcasting_shapes(rng)]
    check_op("SQUARED_DIFFERENCE", inputs, quantized_output(rng, np.int8, 60))


@seeded(4)
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8])
def test_prelu(rng, dtype):
    shape = random_shape(rng, max_rank=4)
    slopes = tuple(pick(rng, [1, size]) for size in shape[rng.integers(len(shape)) :])
    if dtype == np.float32:
        check_op("PRELU", [random_array(rng, shape), const(random_array(rng, slopes))])
    else:
        inputs = [quantized_input(rng, shape, dtype), quantized_input(rng, slopes, dtype, 1)]
        check_op("PRELU", inputs, quantized_output(rng, dtype))


@seeded(4)
def test_pow_and_atan2(rng):
    a, b = (random_array(rng, shape) for shape in broadcasting_shapes(rng))
    check_op("POW", [np.asarray(np.abs(a)), b], rtol=1e-6)
    check_op("POW", [rng.integers(-5, 6, a.shape, np.int32), rng.integers(0, 9, b.shape, np.int32)])
    check_op("ATAN2", [a, b], expected=np.asarray(np.arctan2(a, b)), rtol=1e-6)
    check_op("ATAN2", list(random_array(rng, (2, 7), np.float64)), rtol=1e-14)


@seeded(3)
@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64, np.int8, np.uint8])
@pytest.mark.parametrize("name", COMPARISONS)
def test_comparisons(rng, name, dtype):
    shapes = broadcasting_shapes(rng)
    if dtype in QUANTIZED:
        inputs = [quantized_input(rng, shape, dtype, 0.3) for shape in shapes]
    else:
        inputs = [np.asarray(rng.integers(-2, 3, shape), dtype) for shape in shapes]
    check_op(name, inputs, out(bool))


@seeded(3)
@pytest.mark.parametrize("name", COMPARISONS[:2])
def test_equality_of_strings_and_bools(rng, name):
    words = np.array([b"", b"a", b"a\0b", b"a\0c"], STRING)
    check_op(name, [rng.choice(words, (3, 1, 5)), rng.choice(words, (4, 1))], out(bool))
    check_op(name, [random_array(rng, shape, bool) for shape in broadcasting_shapes(rng)])


@pytest.mark.parametrize(
    ("name", "function", "dtype"),
    [
        *(("ADD", np.add, dtype) for dtype in (np.float16, np.int16, np.int32, np.int64)),
        *(("MUL", np.multiply, dtype) for dtype in (np.float16, np.int64, np.uint32)),
        ("SUB", np.subtract, np.int32),
        ("FLOOR_DIV", np.floor_divide, np.int64),
    ],
)
def test_full_range_against_numpy(rng, name, function, dtype):
    a, b = random_array(rng, (2, 1, 300), dtype), random_array(rng, (3, 1), dtype)
    check_op(name, [a, b], expected=function(a, b))


def test_complex_product(rng):
    check_op("MUL", [random_array(rng, shape, np.complex64) for shape in [(3, 4), (3, 1)]])


def test_lowest_integer_over_minus_one():
    lowest = np.int32([-(2**31)])
    for name, wanted in [("DIV", lowest), ("FLOOR_DIV", lowest), ("FLOOR_MOD", np.int32([0]))]:
        check_op(name, [lowest, [-1]], expected=wanted)


@pytest.mark.parametrize("name", [*FUSED, "MAXIMUM", "POW", "PRELU", "FLOOR_MOD"])
def test_empty(name):
    a, b = np.zeros((2, 0, 1), np.float32), np.ones(3, np.float32)
    check_op(name, [a, b], expected=a + b)


@seeded(3)
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_add_n(rng, dtype):
    shape = random_shape(rng)
    inputs = [small_operand(rng, shape, dtype) for _ in range(rng.integers(2, 6))]
    check_op("ADD_N", inputs, atol=1e-6)


@seeded(3)
@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.int16, np.float32, np.int64])
def test_select(rng, dtype):
    condition, *shapes = broadcasting_shapes(rng, 3, max_rank=5)
    values = [random_array(rng, shape, dtype) for shape in shapes]
    condition = random_array(rng, condition, bool)
    wanted = np.where(condition, *values)
    check_op("SELECT_V2", [condition, *values], out(dtype), expected=wanted)
    shape = random_shape(rng, 2, min_size=2)
    for name, condition in [("SELECT_V2", shape), *(("SELECT", c) for c in (shape, shape[:1], ()))]:
        values = [random_array(rng, shape, dtype) for _ in range(2)]
        check_op(name, [random_array(rng, condition, bool), *values], out(dtype))


def test_bad_inputs():
    check_op_fails(r"\[2\] and \[3\] do not broadcast", "ADD", [[1, 2], [1, 2, 3]])
    check_op_fails("input 1 is int32, not float32", "MUL", [[1.0], [1]])
    check_op_fails("input 1 is missing", "SUB", [[1.0], None])
    check_op_fails("fused activation 4", "ADD", [[1.0], [1.0]], fused_activation_function=4)
    for name in ("DIV", "FLOOR_DIV", "FLOOR_MOD"):
        check_op_fails("division by zero", name, [[1, 2], [1, 0]])
    check_op_fails("negative power", "POW", [[2], [-1]])
    check_op_fails("no scale", "ADD", [feed(np.int8([1]), scale=0.5), np.int8([1])])
    check_op_fails("string input", "LESS", [["a"], ["b"]], out(bool))
    check_op_fails("input 1 has shape", "ADD_N", [[1.0], [1.0, 2.0]])
    check_op_fails("not bool", "SELECT", [[1], [1], [1]])
