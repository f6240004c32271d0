"""Integer ops that LiteRT lacks or rounds otherwise, bit for bit against TFLite Micro."""

import numpy as np
import pytest
from support.arrays import pick, random_array, seeded
from support.layers import activations, between, quantization, random_layer, weights
from support.models import build_model, const, one_op, out, variable
from support.runners import check_model

runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")


def check_against_micro(rng, graph):
    """TFLite Micro infers no shapes, so the graph's output must declare its own."""
    peer = runtime.Interpreter.from_bytes(build_model(graph), arena_size=1 << 20)
    (first,) = graph.feeds()
    steps = [[random_array(rng, first.shape, first.dtype)] for _ in range(5)]
    expected = []
    for (values,) in steps:
        peer.set_input(values, 0)
        peer.invoke()
        expected.append([peer.get_output(0)])
    check_model(graph, steps=steps, expected=expected)


def random_bias(rng, count, scale, dtype=np.int32):
    return const((rng.uniform(-1, 1, count) / scale).astype(dtype), scale=scale)


@seeded(4)
@pytest.mark.parametrize("form", ["int8", "int16"])
def test_fully_connected(rng, form):
    layer = random_layer(rng, form, (40, 30), (20, 30), per_channel=pick(rng, [True, False]))
    layer.output.shape = (40, 20)
    inputs = [layer.input, layer.weights, layer.bias]
    check_against_micro(rng, one_op("FULLY_CONNECTED", inputs, layer.output, **layer.options))


@seeded(4)
@pytest.mark.parametrize(("dtype", "bias_type"), [(np.int8, np.int32), (np.int16, np.int64)])
def test_lstm(rng, dtype, bias_type):
    batches, steps, depth, cells = between(rng, 2, 9, 4)
    values, state = activations(rng, (batches, steps, depth), dtype), quantization(rng, dtype)
    matrices = [weights(rng, (cells, size), np.int8) for size in [depth] * 4 + [cells] * 4]
    biases = [random_bias(rng, cells, values.scale * x.scale, bias_type) for x in matrices[:4]]
    states = [
        variable(dtype, (batches, cells), **state),
        variable(np.int16, (batches, cells), scale=2.0 ** -between(rng, 10, 15)),
    ]
    graph = one_op(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        [values, *matrices, *[None] * 3, *biases, None, None, *states, *[None] * 4],
        out(dtype, (batches, steps, cells), **state),
        fused_activation_function=4,
        cell_clip=pick(rng, [0.0, 0.8]),
    )
    check_against_micro(rng, graph)


@seeded(4)
def test_svdf_with_int8_state(rng):
    batches, depth, units, memory, rank = between(rng, 2, 5, 5)
    filters, state = units * rank, {"scale": 0.05}
    time = weights(rng, (filters, memory), np.int8)
    inputs = [
        activations(rng, (batches, depth), np.int8),
        weights(rng, (filters, depth), np.int8),
        time,
        random_bias(rng, units, time.scale * state["scale"]),
        variable(np.int8, (batches, filters * memory), **state),
    ]
    output = out(np.int8, (batches, units), **quantization(rng, np.int8, reach=4))
    check_against_micro(rng, one_op("SVDF", inputs, output, rank=rank, fused_activation_function=1))
