"""Memory plans: random networks keep their results, and known patterns get their known sizes."""

import json

import numpy as np
import pytest
from support.arrays import pick, random_array, seeded
from support.command import lissom, refusal
from support.compiled import save
from support.layers import FORMATS, SAME, VALID, activations, between, quantization, weights
from support.models import Graph, const, out
from support.paths import FULL


class Network:
    """Builds layers in one of FORMATS. Tensors carry their shapes."""

    def __init__(self, rng, form="int8"):
        self.rng, self.graph = rng, Graph(outputs=[])
        self.dtype, self.weights_type, self.bias_type = FORMATS[form]

    def image(self, *shape):
        return activations(self.rng, (1, *shape), self.dtype)

    def result(self, shape, like=None):
        if like is not None:
            return out(self.dtype, shape, scale=like.scale, zero_point=like.zero_point)
        return out(self.dtype, shape, **quantization(self.rng, self.dtype))

    def weighted(self, name, x, shape, axis, result, **options):
        terms = np.prod(shape) // shape[axis]
        matrix = weights(self.rng, shape, self.weights_type, axis=axis, reach=2 / terms**0.5)
        offsets = self.rng.uniform(-0.2, 0.2, shape[axis])
        scale = None if x.scale is None else x.scale * np.asarray(matrix.scale, np.float64)
        bias = const((offsets / (1 if scale is None else scale)).astype(self.bias_type))
        return self.graph.op(name, [x, matrix, bias], self.result(result), **options)

    @staticmethod
    def window(x, taps, stride, dilation, padding):
        """The output's height and width, and the options."""
        spans = [(count - 1) * dilation + 1 for count in taps]
        if any(span > size for span, size in zip(spans, x.shape[1:3], strict=True)):
            padding = SAME
        sizes = [
            -(-(size - (span - 1) * (padding == VALID)) // stride)
            for span, size in zip(spans, x.shape[1:3], strict=True)
        ]
        return sizes, {"padding": padding, "stride_h": stride, "stride_w": stride}

    def conv(self, x, channels=None, taps=(3, 3), stride=1, dilation=1, padding=SAME, multiplier=1):
        """Depthwise without `channels`."""
        sizes, options = self.window(x, taps, stride, dilation, padding)
        options |= {"dilation_h_factor": dilation, "dilation_w_factor": dilation}
        if channels is None:
            shape = (1, *taps, x.shape[3] * multiplier)
            return self.weighted("DEPTHWISE_CONV_2D", x, shape, 3, (1, *sizes, shape[3]), **options)
        shape = (channels, *taps, x.shape[3])
        return self.weighted("CONV_2D", x, shape, 0, (1, *sizes, channels), **options)

    def pool(self, x, name, taps, stride, padding):
        sizes, options = self.window(x, taps, stride, 1, padding)
        options |= {"filter_height": taps[0], "filter_width": taps[1]}
        return self.graph.op(name, [x], self.result((1, *sizes, x.shape[3]), x), **options)

    def dense(self, x, units):
        return self.weighted("FULLY_CONNECTED", x, (units, int(np.prod(x.shape))), 0, (1, units))

    def random_layer(self, x, earlier):
        rng, graph = self.rng, self.graph
        stride = pick(rng, [1, 1, 1, 2, 3]) if x.shape[1] > 8 else 1
        taps, padding = between(rng, 1, 4, 2), pick(rng, [SAME, SAME, VALID])
        window = {"taps": taps, "stride": stride, "padding": padding}
        dilation = pick(rng, [1, 1, 2])
        twins = [each for each in earlier if each.shape == x.shape]
        kind = pick(rng, [*"cccddppaaj", "pad", "pad", "rectify", "reshape", "slice"])
        if kind == "d":
            multiplier = pick(rng, [1, 2]) if x.shape[3] < 12 else 1
            return self.conv(x, dilation=dilation, multiplier=multiplier, **window)
        if kind == "p":
            return self.pool(x, pick(rng, ["MAX_POOL_2D", "AVERAGE_POOL_2D"]), **window)
        if kind == "a":
            inner = self.conv(self.conv(x, between(rng, 4, 24), (1, 1)), x.shape[3])
            pair = [inner, pick(rng, [*twins, inner])][:: pick(rng, [1, -1])]
            return graph.op("ADD", pair, self.result(x.shape))
        if kind == "j" and x.shape[1] < 30:
            axis = between(rng, 1, 3)
            other = self.pool(x, "MAX_POOL_2D", (2, 2), 1, SAME)
            shape = [size * (1 + (index == axis)) for index, size in enumerate(x.shape)]
            return graph.op("CONCATENATION", [other, x], self.result(shape, x), axis=axis)
        if kind == "rectify" and np.dtype(self.dtype).itemsize == 1:
            return graph.op("LEAKY_RELU", [x], self.result(x.shape), alpha=0.3)
        if kind == "pad":
            amounts = np.array([[0, 0], *rng.integers(0, 3, (3, 2))], np.int32)
            shape = (x.shape + amounts.sum(axis=1)).tolist()
            return graph.op("PAD", [x, const(amounts)], self.result(shape, x))
        if kind == "reshape":
            shape = (1, x.shape[2], x.shape[1], x.shape[3])
            return graph.op("RESHAPE", [x, const(list(shape))], self.result(shape, x))
        if kind == "slice" and x.shape[3] > 2:
            shape = (*x.shape[:3], x.shape[3] - 2)
            bounds = [const([0, 0, 0, 1]), const(list(shape))]
            return graph.op("SLICE", [x, *bounds], self.result(shape, x))
        return self.conv(x, between(rng, 1, 20), dilation=dilation, **window)


def random_network(rng, form):
    """Mostly a chain, with branches, extra outputs, and at times a matrix product at the end."""
    network = Network(rng, form)
    tensors = [network.image(between(rng, 12, 40), between(rng, 3, 17), between(rng, 1, 4))]
    x = tensors[0]
    for _ in range(between(rng, 3, 14)):
        if rng.random() < 0.08:
            network.graph.outputs.append(x)
            x = pick(rng, tensors)
        x = network.random_layer(x, tensors)
        tensors.append(x)
    if rng.random() < 0.4:
        x = network.dense(network.conv(x, 24), between(rng, 1, 9))
    network.graph.outputs.append(x)
    return network.graph


def check_network(workshop, rng, graph, *options):
    steps = [[random_array(rng, x.shape, x.dtype) for x in graph.feeds()] for _ in range(2)]
    return workshop.check(graph, steps, *options)


@seeded(14)
def test_random_int8_networks(workshop, rng):
    check_network(workshop, rng, random_network(rng, "int8"))


@seeded(1)
@pytest.mark.parametrize("form", ["float32", "uint8", "int16"][: None if FULL else 1])
def test_random_networks_on_the_portable_kernels(workshop, rng, form):
    check_network(workshop, rng, random_network(rng, form))


def arena_bytes(graph, folder, *options):
    lissom("compile", save(graph, folder / "m.tflite"), "-o", folder / "m", *options)
    return json.loads((folder / "m" / "m_report.json").read_text())["arena_bytes"]


def test_an_output_overlaps_its_input(workshop, rng):
    network = Network(rng)
    network.graph.outputs = [network.conv(network.image(32, 16, 8))]
    compiled = check_network(workshop, rng, network.graph)
    # A 3x3 window is done with input row y - 1 once output row y is written.
    assert compiled.report["arena_bytes"] == (32 + 2) * 16 * 8
    assert "RunInBands" in compiled.source


def expanding_block(rng):
    """Its input and output have 1,024 bytes each, and the two tensors between have 16,384."""
    network = Network(rng)
    wide = network.conv(network.image(32, 16, 2), multiplier=16, taps=(1, 1))
    network.graph.outputs = [network.conv(network.conv(wide), 2, (1, 1))]
    return network.graph


def test_a_wide_tensor_between_narrow_ones_never_exists_whole(workshop, rng):
    compiled = check_network(workshop, rng, expanding_block(rng))
    rows, most_scratch = (3 + 1) * 16 * 32, 9 * 32
    assert compiled.report["arena_bytes"] <= 1024 + rows + most_scratch
    assert "RunChain" in compiled.source


def test_a_matrix_product_takes_its_input_in_parts(workshop, rng):
    network = Network(rng)
    network.graph.outputs = [network.dense(network.conv(network.image(20, 8, 2), multiplier=8), 3)]
    compiled = check_network(workshop, rng, network.graph)
    image, row, sums, result = 20 * 8 * 2, 8 * 16, 3 * 4, 4
    assert compiled.report["arena_bytes"] == image + row + sums + result


def test_a_larger_arena_buys_whole_layers(workshop, rng, tmp_path):
    graph = expanding_block(rng)
    apart = check_network(workshop, rng, graph, "--arena", 40_000)
    assert 32_768 <= apart.report["arena_bytes"] <= 40_000
    assert "RunChain" not in apart.source and "RunInBands" not in apart.source
    overlapped = check_network(workshop, rng, graph, "--arena", 20_000)
    assert overlapped.report["arena_bytes"] <= 20_000
    assert "RunChain" not in overlapped.source

    smallest = arena_bytes(graph, tmp_path)
    assert arena_bytes(graph, tmp_path, "--arena", smallest) == smallest
    message = refusal("compile", tmp_path / "m.tflite", "-o", tmp_path, "--arena", smallest - 1)
    assert f"the smallest arena found has {smallest} bytes" in message


def test_thousands_of_live_tensors(rng, tmp_path):
    network = Network(rng)
    x = network.image(4, 4, 4)
    network.graph.outputs = [network.pool(x, "MAX_POOL_2D", (2, 2), 1, SAME) for _ in range(3000)]
    assert arena_bytes(network.graph, tmp_path) == 3001 * 64
