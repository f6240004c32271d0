"""MediaPipe's seven custom ops against NumPy versions of their definitions."""

import struct

import numpy as np
import pytest
from flatbuffers import flexbuffers
from support.arrays import pick, random_array, seeded
from support.layers import between
from support.models import build_model, const, one_op, out
from support.runners import Lissom, LissomError, check_op, check_op_fails

SAME, VALID = 1, 2
CLOSE = {"atol": 2e-5, "rtol": 2e-5}
IMAGE = np.ones((1, 4, 4, 2), np.float32)
IDENTITY = np.eye(4, dtype=np.float32)[None]
CROP = {
    "subset_idxs": [0, 1, 2],
    "right_rotation_idx": 1,
    "output_width": 4,
    "output_height": 4,
    "scale_x": 1.0,
    "scale_y": 1.0,
}


def flex(fields, typed=True):
    builder = flexbuffers.Builder()
    with builder.Map():
        for key, value in fields.items():
            builder.Key(key)
            (builder.TypedVectorFromElements if typed and isinstance(value, list) else builder.Add)(
                value
            )
    return bytes(builder.Finish())


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def rotate(angle):
    matrix = np.eye(4)
    matrix[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return matrix


def translate(x, y):
    matrix = np.eye(4)
    matrix[:2, 3] = x, y
    return matrix


def sample(image, x, y):
    """Bilinear, with zeros outside the image."""
    rows = np.maximum(0, 1 - abs(np.arange(image.shape[0]) - y))
    columns = np.maximum(0, 1 - abs(np.arange(image.shape[1]) - x))
    return np.einsum("y,x,yxc->c", rows, columns, image)


@seeded(8)
def test_landmarks_to_transform_matrix(rng):
    points = rng.uniform(0, 48, (1, 468, 3)).astype(np.float32)
    subset = rng.choice(468, between(rng, 2, 80), replace=False).tolist()
    left, right = rng.choice(468, 2, replace=False).tolist()
    size, scale = np.array(between(rng, 1, 300, 2)), rng.uniform(1, 2, 2)
    target = rng.uniform(-1, 1)
    options = {
        "subset_idxs": subset,
        "left_rotation_idx": left,
        "right_rotation_idx": right,
        "target_rotation_radians": target,
        **dict(zip(("output_width", "output_height"), size.tolist(), strict=True)),
        **dict(zip(("scale_x", "scale_y"), scale.tolist(), strict=True)),
    }

    dx, dy, _ = points[0, right].astype(np.float64) - points[0, left]
    angle = target - np.arctan2(dy, dx)
    upright = points[0, subset, :2] @ rotate(angle)[:2, :2].T
    centre = rotate(-angle)[:2, :2] @ (upright.min(0) + upright.max(0)) / 2
    stretch = np.diag([*(scale * np.ptp(upright, axis=0) / size), 1, 1])
    expected = translate(*centre) @ rotate(-angle) @ stretch @ translate(*(-size / 2))
    check_op(
        "Landmarks2TransformMatrix",
        [points],
        version=2,
        custom=flex(options, typed=pick(rng, [True, False])),
        expected=expected[None].astype(np.float32),
        atol=1e-4,
    )


@seeded(8)
def test_transform_tensor_bilinear(rng):
    image = random_array(rng, (1, *between(rng, 4, 12, 2), pick(rng, [1, 7, 32])))
    height, width = between(rng, 1, 9, 2)
    matrix = translate(*rng.uniform(0, 4, 2)) @ rotate(rng.uniform(-0.7, 0.7))
    matrix = (matrix @ np.diag([*rng.uniform(0.5, 1.5, 2), 1, 1])).astype(np.float32)
    expected = np.zeros((1, height, width, image.shape[3]), np.float32)
    for row, column in np.ndindex(height, width):
        x, y = (matrix @ [column + 0.5, row + 0.5, 0, 1])[:2] - 0.5
        if 0 <= x <= image.shape[2] - 1 and 0 <= y <= image.shape[1] - 1:
            expected[0, row, column] = sample(image[0], x, y)
    check_op(
        "TransformTensorBilinear",
        [image, matrix[None]],
        out(shape=pick(rng, [expected.shape, ()])),
        version=2,
        custom=flex({"output_height": height, "output_width": width}),
        expected=expected,
        **CLOSE,
    )


def test_transform_tensor_bilinear_keeps_the_last_pixel_and_cuts_past_it():
    image = random_array(np.random.default_rng(0), (1, 3, 4, 5))
    expected = np.pad(image, [(0, 0), (0, 1), (0, 1), (0, 0)])
    options = {"outputs": out(shape=expected.shape), "version": 2, "custom": b""}
    check_op("TransformTensorBilinear", [image, IDENTITY], expected=expected, **options)
    check_op(
        "TransformTensorBilinear", [image, IDENTITY * np.nan], expected=expected * 0, **options
    )


@seeded(3)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_transform_landmarks(rng, dimensions):
    points = random_array(rng, (1, between(rng, 0, 80), dimensions))
    matrix = random_array(rng, (1, 4, 4))
    expected = points.copy()
    expected[..., :2] = points[..., :2] @ matrix[0, :2, :2].T + matrix[0, :2, 3]
    options = {"version": 2, "custom": b""}
    check_op("TransformLandmarks", [points, matrix], expected=expected, **options, **CLOSE)


@seeded(12)
def test_convolution_2d_transpose_bias(rng):
    sizes, taps, strides = (np.array(between(rng, 1, most, 2)) for most in (6, 4, 3))
    inputs, outputs, padding = between(rng, 1, 20), between(rng, 1, 20), pick(rng, [SAME, VALID])
    image = random_array(rng, (2, *sizes, inputs))
    kernel, bias = random_array(rng, (outputs, *taps, inputs)), random_array(rng, outputs)
    whole = strides * (sizes - 1) + taps
    canvas = np.zeros((2, *whole, outputs)) + bias
    for position in np.ndindex(*sizes):
        top, left = strides * position
        patch = np.einsum("bi,oyxi->byxo", image[:, position[0], position[1]], kernel)
        canvas[:, top : top + taps[0], left : left + taps[1]] += patch
    trim = np.maximum(0, taps - 1 - (sizes - 1) % strides) * (padding == SAME)
    (top, left), (bottom, right) = trim // 2, trim // 2 + whole - trim
    check_op(
        "Convolution2DTransposeBias",
        [image, const(kernel), const(bias)],
        custom=ints(padding, *strides[::-1]),
        expected=canvas[:, top:bottom, left:right].astype(np.float32),
        **CLOSE,
    )


def leading_padding(outputs, strides, taps, inputs):
    return np.maximum(0, ((outputs - 1) * strides + taps - inputs) // 2)


@seeded(10)
def test_max_pooling_with_argmax(rng):
    taps, strides = np.array(between(rng, 1, 3, 2)), np.array(between(rng, 1, 3, 2))
    sizes, padding, activation = (
        taps + between(rng, 0, 6, 2),
        pick(rng, [SAME, VALID]),
        rng.integers(4),
    )
    # Few distinct values, so that there are ties.
    image = rng.integers(-3, 9, (2, *sizes, 5)).astype(np.float32)
    pooled = -(-sizes // strides) if padding == SAME else (sizes - taps + strides) // strides
    margins = [(before, 3) for before in leading_padding(pooled, strides, taps, sizes)]
    padded = np.pad(image, [(0, 0), *margins, (0, 0)], constant_values=-np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(padded, taps, (1, 2))
    windows = windows[:, :: strides[0], :: strides[1]][:, : pooled[0], : pooled[1]]
    windows = windows.reshape(*windows.shape[:4], -1)
    bounds = [(-np.inf, np.inf), (0, np.inf), (-1, 1), (0, 6)][activation]
    check_op(
        "MaxPoolingWithArgmax2D",
        [image],
        [out(), out()],
        custom=ints(padding, *strides[::-1], *taps[::-1], activation, 0, 0, 0, 0),
        expected=[windows.max(-1).clip(*bounds), windows.argmax(-1).astype("f4") + np.float32(0.1)],
    )


@seeded(10)
def test_max_unpooling(rng):
    sizes, taps, strides = (np.array(between(rng, 1, most, 2)) for most in (5, 3, 3))
    values = random_array(rng, (2, *sizes, 3))
    indices = rng.integers(0, taps.prod(), values.shape)
    expected = np.zeros((2, *(sizes * taps), 3), np.float32)
    padding = leading_padding(sizes, strides, taps, sizes * taps)
    for place in np.ndindex(values.shape):
        target = strides * place[1:3] - padding + divmod(indices[place], taps[1])
        if np.all((target >= 0) & (target < sizes * taps)):
            expected[(place[0], *target, place[3])] = values[place]
    inputs = [values, (indices + 0.1).astype(np.float32)]
    options = ints(SAME, *strides[::-1], *taps[::-1], 0)
    check_op("MaxUnpooling2D", inputs, custom=options, expected=expected)


@seeded(4)
def test_resampler(rng):
    image = random_array(rng, (2, *between(rng, 1, 7, 3)))
    warp = rng.uniform(-2, 8, (*image.shape[:3], 2)).astype(np.float32)
    warp[0, 0, 0], warp[1, 0, 0] = (1e30, 0), (image.shape[2] - 1, 0)
    samples = [sample(image[place[0]], *warp[place]) for place in np.ndindex(warp.shape[:3])]
    expected = np.array(samples, np.float32).reshape(image.shape)
    check_op("Resampler", [image, warp], custom=b"", expected=expected, **CLOSE)


@pytest.mark.parametrize(
    ("message", "change"),
    [
        ("index 5 is out of range", {"subset_idxs": [0, 5]}),
        ("index -1 is out of range", {"left_rotation_idx": -1}),
        ("is empty", {"subset_idxs": []}),
        ("not a list of numbers", {"subset_idxs": "text"}),
        ("not positive", {"output_width": 0}),
    ],
)
def test_bad_crop_options(message, change):
    inputs, options = [np.ones((1, 5, 3), np.float32)], flex(CROP | change, typed=False)
    check_op_fails(message, "Landmarks2TransformMatrix", inputs, version=2, custom=options)


def test_damaged_options_give_a_result_or_an_error():
    points, whole = random_array(np.random.default_rng(0), (1, 5, 3)), flex(CROP)
    refused = 0
    for position in range(len(whole)):
        for options in (whole[position:], whole[:position] + b"\xff" + whole[position + 1 :]):
            graph = one_op("Landmarks2TransformMatrix", [points], version=2, custom=options)
            try:
                assert Lissom(build_model(graph)).run([points])[0].shape == (1, 4, 4)
            except LissomError:
                refused += 1
    assert refused > len(whole) // 2


def test_other_bad_inputs():
    points, pool = np.ones((1, 5, 3), np.float32), ints(SAME, 2, 2, 2, 2, 0)
    check_op_fails("TransformLandmarks", "TransformLandmarks", [points, IDENTITY], custom=b"")
    second = {"version": 2, "custom": b""}
    check_op_fails("not one 4 by 4", "TransformLandmarks", [points, IDENTITY[:, :3]], **second)
    check_op_fails("not .1, H", "TransformTensorBilinear", [IMAGE[[0, 0]], IDENTITY], **second)
    check_op_fails("have 8 bytes", "MaxUnpooling2D", [IMAGE, IMAGE], custom=pool[:8])
    check_op_fails("outside the window", "MaxUnpooling2D", [IMAGE, IMAGE * 4], custom=pool)
    check_op_fails("do not match", "MaxUnpooling2D", [IMAGE, IMAGE[:, :2]], custom=pool)
    inputs = [IMAGE, const(IMAGE), const([1.0])]
    check_op_fails("padding mode 0", "Convolution2DTransposeBias", inputs, custom=ints(0, 1, 1))
    check_op_fails("must be positive", "Convolution2DTransposeBias", inputs, custom=ints(1, 0, 1))
    check_op_fails("do not fit", "Resampler", [IMAGE, IMAGE[..., :1]], custom=b"")
