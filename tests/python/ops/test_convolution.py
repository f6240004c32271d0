"""Convolutions, pools and resizes against LiteRT's reference kernels; integers bit for bit."""

import numpy as np
import pytest
from support.arrays import pick, random_array, seeded
from support.layers import FORMATS, SAME, VALID, activations, between, random_layer, weights
from support.models import build_model, const, feed, one_op, out
from support.runners import LiteRt, check_op, check_op_fails

STRIDE_1 = {"stride_h": 1, "stride_w": 1}
IMAGE = np.ones((1, 4, 4, 3), np.float32)


def random_window(rng, axes="hw", dilated=True):
    """Options, filter sizes, and input sizes that the filter fits in."""
    taps, strides = between(rng, 1, 4, len(axes)), between(rng, 1, 3, len(axes))
    dilations = between(rng, 1, pick(rng, [1, 3]) if dilated else 1, len(axes))
    options = {"padding": pick(rng, [SAME, VALID])}
    sizes = []
    for axis, count, stride, dilation in zip(axes, taps, strides, dilations, strict=True):
        options[f"stride_{axis}"] = stride
        if dilated:
            options[f"dilation_{axis}_factor"] = dilation
        least = (count - 1) * dilation + 1 if options["padding"] == VALID else 1
        sizes.append(least + between(rng, 0, 6))
    return options, taps, sizes


def forward_sizes(options, taps, sizes, axes="hw"):
    """The output sizes of the convolution that random_window describes."""
    result = []
    for axis, count, size in zip(axes, taps, sizes, strict=True):
        overhang = (count - 1) * options.get(f"dilation_{axis}_factor", 1)
        positions = size - overhang * (options["padding"] == VALID)
        result.append(-(-positions // options[f"stride_{axis}"]))
    return result


def check_layer(name, inputs, layer, **options):
    check_op(name, inputs, layer.output, **layer.options, **layer.tolerance, **options)


@seeded(8)
@pytest.mark.parametrize("form", FORMATS)
def test_conv_2d(rng, form):
    options, taps, sizes = random_window(rng)
    groups, inputs, outputs = pick(rng, [1, 1, 2, 3]), between(rng, 1, 12), between(rng, 1, 20)
    layer = random_layer(
        rng,
        form,
        (between(rng, 1, 2), *sizes, groups * inputs),
        (groups * outputs, *taps, inputs),
        per_channel=pick(rng, [True, True, False]) or (groups > 1 and "dynamic" in form),
    )
    if form == "int16_bias32":
        options["quantized_bias_type"] = 2
    check_layer("CONV_2D", [layer.input, layer.weights, layer.bias], layer, **options)


@seeded(8)
@pytest.mark.parametrize("form", ["float32", "dynamic", "int8", "int8_int4", "uint8", "int16"])
def test_depthwise_conv_2d(rng, form):
    options, taps, sizes = random_window(rng)
    channels, multiplier = pick(rng, [1, 3, 16, 37]), pick(rng, [1, 1, 2, 5])
    shapes = (between(rng, 1, 2), *sizes, channels), (1, *taps, channels * multiplier)
    layer = random_layer(rng, form, *shapes, axis=3)
    inputs = [layer.input, layer.weights, layer.bias]
    check_layer("DEPTHWISE_CONV_2D", inputs, layer, depth_multiplier=multiplier, **options)


@seeded(8)
@pytest.mark.parametrize("form", ["float32", "dynamic", "int8", "uint8", "int16"])
def test_transpose_conv(rng, form):
    options, taps, sizes = random_window(rng, dilated=False)
    batches, inputs, outputs = between(rng, 1, 2), between(rng, 1, 12), between(rng, 2, 20)
    image = (batches, *forward_sizes(options, taps, sizes), inputs)
    layer = random_layer(rng, form, image, (outputs, *taps, inputs))
    shape = pick(rng, [const, feed])([batches, *sizes, outputs])
    tensors = [shape, layer.weights, layer.input, layer.bias][: pick(rng, [3, 4])]
    check_layer("TRANSPOSE_CONV", tensors, layer, **options)


@seeded(8)
def test_conv_3d_and_its_transpose(rng):
    options, taps, sizes = random_window(rng, "dhw")
    batches, inputs, outputs = between(rng, 1, 2), between(rng, 1, 9), between(rng, 1, 9)
    volume, kernel = (batches, *sizes, inputs), (*taps, inputs, outputs)
    layer = random_layer(rng, "float32", volume, kernel, axis=4)
    tensors = [layer.input, layer.weights, layer.bias][: pick(rng, [2, 3])]
    check_layer("CONV_3D", tensors, layer, **options)

    convolved = (batches, *forward_sizes(options, taps, sizes, "dhw"), outputs)
    layer = random_layer(rng, "float32", convolved, kernel, axis=3)
    shape = pick(rng, [const, feed])(volume)
    check_layer(
        "CONV_3D_TRANSPOSE", [shape, layer.weights, layer.input, layer.bias], layer, **options
    )


@seeded(4)
@pytest.mark.parametrize("form", ["float32", "int8"])
def test_conv_2d_without_bias_and_with_fed_weights(rng, form):
    layer = random_layer(rng, form, (1, 5, 6, 3), (4, 3, 3, 3))
    layer.bias.data[:] = 0
    options = STRIDE_1 | layer.options
    graph = one_op("CONV_2D", [layer.input, layer.weights, layer.bias], layer.output, **options)
    expected = LiteRt(build_model(graph)).run(graph.feeds())
    layer.weights.role = "input"
    check_layer("CONV_2D", [layer.input, layer.weights, None], layer, expected=expected, **STRIDE_1)


@seeded(3)
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_conv_2d_rounds_sums_next_to_ties(rng, dtype):
    """Here the multiplier's last bits decide, which random sums show once in a million."""
    scales = rng.uniform(1, 2, 2).astype(np.float32) * np.float32([1e-2, 1e-4])
    sums = (np.arange(60, 120)[:, None] + 0.5) / scales.prod() + np.arange(-30, 30)
    inputs = [
        feed(np.zeros((1, 1, 1, 1), dtype), scale=scales[0]),
        const(np.zeros((sums.size, 1, 1, 1), dtype), scale=scales[1]),
        const(sums.ravel().astype(np.int32), scale=scales.prod()),
    ]
    check_op("CONV_2D", inputs, out(dtype, scale=1.0), **STRIDE_1)


@seeded(6)
@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *(
            (n, t)
            for n in ("MAX_POOL_2D", "AVERAGE_POOL_2D")
            for t in (np.float32, np.int8, np.uint8, np.int16)
        ),
        ("L2_POOL_2D", np.float32),
    ],
)
def test_pools(rng, name, dtype):
    options, taps, sizes = random_window(rng, dilated=False)
    shape = (between(rng, 1, 2), *sizes, pick(rng, [1, 5, 32, 70]))
    check_op(
        name,
        [activations(rng, shape, dtype, reach=8)],
        filter_height=taps[0],
        filter_width=taps[1],
        fused_activation_function=between(rng, 0, 3),
        atol=1e-6,
        **options,
    )


@seeded(8)
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8, np.int16])
@pytest.mark.parametrize("name", ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"])
def test_resizes(rng, name, dtype):
    image = activations(rng, (between(rng, 1, 2), *between(rng, 1, 9, 3)), dtype)
    size = pick(rng, [const, feed])(between(rng, 1, 20, 2))
    modes = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
    if name == "RESIZE_NEAREST_NEIGHBOR":
        modes.append(modes[1] | modes[2])
    check_op(name, [image, size], atol=2e-6, **pick(rng, modes))


@pytest.mark.parametrize(
    ("name", "others", "options", "shape"),
    [
        ("CONV_2D", [const(np.ones((2, 3, 3, 3), np.float32))], STRIDE_1, (4, 4, 2)),
        ("DEPTHWISE_CONV_2D", [const(np.ones((1, 3, 3, 3), np.float32))], STRIDE_1, (4, 4, 3)),
        ("MAX_POOL_2D", [], STRIDE_1 | {"filter_height": 2, "filter_width": 2}, (4, 4, 3)),
        ("RESIZE_BILINEAR", [const([2, 5])], {}, (2, 5, 3)),
        ("RESIZE_NEAREST_NEIGHBOR", [const([2, 5])], {}, (2, 5, 3)),
    ],
)
def test_empty_batch(name, others, options, shape):
    check_op(name, [IMAGE[:0], *others], expected=np.empty((0, *shape), np.float32), **options)


def test_window_larger_than_the_image_gives_nothing():
    kernel = const(np.ones((2, 5, 1, 3), np.float32))
    expected = np.empty((1, 0, 4, 2), np.float32)
    check_op("CONV_2D", [IMAGE, kernel], padding=VALID, expected=expected, **STRIDE_1)


@pytest.mark.parametrize(
    ("message", "kernel", "bias", "options"),
    [
        ("does not fit 3 input channels", (2, 1, 1, 2), 2, {}),
        ("does not fit 2 output channels", (2, 1, 1, 3), 3, {}),
        ("not rank 4", (2, 3), 2, {}),
        ("must be positive", (2, 1, 1, 3), 2, {"stride_h": 0}),
        ("too large", (2, 3, 1, 3), 2, {"dilation_h_factor": 2**31 - 1}),
        ("unknown padding", (2, 1, 1, 3), 2, {"padding": 7}),
        ("activation 9", (2, 1, 1, 3), 2, {"fused_activation_function": 9}),
    ],
)
def test_conv_2d_refuses_bad_geometry(message, kernel, bias, options):
    inputs = [IMAGE, const(np.ones(kernel, np.float32)), const(np.ones(bias, np.float32))]
    check_op_fails(message, "CONV_2D", inputs, **STRIDE_1 | options)


@pytest.mark.parametrize(
    ("message", "tensor", "fields"),
    [
        ("has no scale", "weights", {"scale": None}),
        ("scale 0.* is not valid", "input", {"scale": 0.0}),
        ("is not valid", "output", {"scale": float("nan")}),
        ("zero point 300 is out of range", "input", {"zero_point": 300}),
        ("scales along axis 3", "weights", {"axis": 3}),
        ("int16 output is not supported", "output", {"dtype": np.int16}),
        ("float32 bias does not suit int8", "bias", {"dtype": np.float32}),
    ],
)
def test_conv_2d_refuses_bad_quantization(message, tensor, fields):
    layer = random_layer(np.random.default_rng(0), "int8", IMAGE.shape, (3, 1, 1, 3))
    vars(getattr(layer, tensor)).update(fields)
    inputs = [layer.input, layer.weights, layer.bias]
    check_op_fails(message, "CONV_2D", inputs, layer.output, **STRIDE_1)


def test_other_bad_inputs():
    rng = np.random.default_rng(0)
    kernel = weights(rng, (2, 3, 3, 3))
    for message, shape in [("needs input size", [1, 9, 4, 2]), ("cannot give", [1, 4, 4, 5])]:
        check_op_fails(message, "TRANSPOSE_CONV", [const(shape), kernel, IMAGE], out(), **STRIDE_1)
    check_op_fails("does not fit", "DEPTHWISE_CONV_2D", [IMAGE, kernel], **STRIDE_1)
    volume = random_array(rng, (1, 2, 2, 2, 3))
    check_op_fails("does not fit", "CONV_3D", [volume, weights(rng, (1, 1, 1, 2, 2))])
    check_op_fails("must be positive", "MAX_POOL_2D", [IMAGE], **STRIDE_1)
    check_op_fails("cannot resize", "RESIZE_BILINEAR", [IMAGE, [0, 3]])
    check_op_fails("overflow|too|limit", "RESIZE_NEAREST_NEIGHBOR", [IMAGE, [2**30, 2**30]])
    both = {"align_corners": True, "half_pixel_centers": True}
    check_op_fails("exclude each other", "RESIZE_BILINEAR", [IMAGE, [3, 3]], **both)
