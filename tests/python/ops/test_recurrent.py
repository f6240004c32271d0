"""LSTM, RNN and SVDF against LiteRT, over several runs so that their state matters."""

import copy

import numpy as np
import pytest
from support.arrays import pick, random_array, seeded
from support.layers import activations, between, quantization, weights
from support.models import build_model, const, feed, one_op, out, variable
from support.runners import LiteRt, check_model, check_op, check_op_fails

CLOSE = {"atol": 2e-5, "rtol": 1e-4}
TANH = 4
both_weight_types = pytest.mark.parametrize("dtype", [np.float32, np.int8])


def coin(rng):
    return pick(rng, [True, False])


def check_runs(rng, graph, **tolerance):
    steps = [[random_array(rng, x.shape, x.dtype) for x in graph.feeds()] for _ in range(3)]
    check_model(graph, steps=steps, **(tolerance or CLOSE))


def random_sequence(rng, batches, depth, dtype=np.float32):
    """The input, and the options that say how it is laid out."""
    steps, time_major = between(rng, 1, 4), coin(rng)
    shape = (steps, batches, depth) if time_major else (batches, steps, depth)
    return activations(rng, shape, dtype), {"time_major": time_major}


def float_options(rng, functions=(0, 1, 2, 3, TANH)):
    return {
        "fused_activation_function": pick(rng, functions),
        "asymmetric_quantize_inputs": coin(rng),
    }


def rnn_tensors(rng, dtype, batches, depth):
    units = between(rng, 1, 12)
    matrices = [weights(rng, (units, size), dtype, reach=0.4) for size in (depth, units)]
    return [*matrices, weights(rng, (units,)), variable(np.float32, (batches, units))]


@seeded(6)
@both_weight_types
def test_rnn(rng, dtype):
    batches, depth = between(rng, 1, 3), between(rng, 1, 12)
    cell = rnn_tensors(rng, dtype, batches, depth)
    step = activations(rng, (batches, depth))
    check_runs(rng, one_op("RNN", [step, *cell], **float_options(rng)))
    sequence, layout = random_sequence(rng, batches, depth)
    options = layout | float_options(rng)
    check_runs(rng, one_op("UNIDIRECTIONAL_SEQUENCE_RNN", [sequence, *cell], **options))


def two_way_outputs(rng, options):
    options["merge_outputs"] = coin(rng)
    return [out()] if options["merge_outputs"] else [out(), out()]


@seeded(4)
@both_weight_types
@pytest.mark.parametrize("has_backward_input", [False, True])
def test_bidirectional_rnn_is_two_rnns(rng, dtype, has_backward_input):
    """LiteRT's own two-way op drops the backward input when batch-major, and goes wrong when it
    merges asymmetrically quantised batches, so its one-way op gives the expected values."""
    batches, depth = between(rng, 1, 3), between(rng, 1, 12)
    cells = [rnn_tensors(rng, dtype, batches, depth) for _ in range(2)]
    sequence, options = random_sequence(rng, batches, depth)
    second = activations(rng, sequence.shape) if has_backward_input else None
    options |= float_options(rng)
    time = 0 if options["time_major"] else 1

    def one_way(cell, values):
        graph = one_op("UNIDIRECTIONAL_SEQUENCE_RNN", [values.copy(), *cell], **options)
        return LiteRt(build_model(graph)).run(graph.feeds())[0]

    backward = one_way(cells[1], np.flip((second or sequence).data, time))
    expected = [one_way(cells[0], sequence.data), np.flip(backward, time)]
    outputs = two_way_outputs(rng, options)
    expected = expected if len(outputs) == 2 else np.concatenate(expected, -1)
    inputs = [sequence, *cells[0], *cells[1], second, None, None]
    check_op("BIDIRECTIONAL_SEQUENCE_RNN", inputs, outputs, expected=expected, **options, **CLOSE)


@seeded(4)
def test_bidirectional_rnn_with_weighted_auxiliary_input(rng):
    dtype = np.float32  # With int8 weights LiteRT may crash.
    batches, depth = between(rng, 1, 3), between(rng, 1, 12)
    cells = [rnn_tensors(rng, dtype, batches, depth) for _ in range(2)]
    sequence, options = random_sequence(rng, batches, depth)
    extra = [weights(rng, cell[0].shape, dtype) for cell in cells]
    inputs = [sequence, *cells[0], *cells[1], activations(rng, sequence.shape), *extra]
    outputs = two_way_outputs(rng, options)
    options |= float_options(rng)
    check_runs(rng, one_op("BIDIRECTIONAL_SEQUENCE_RNN", inputs, outputs, **options))


class LstmCell:
    """A cell with a random choice of the optional parts, as lists in the order of the inputs."""

    def __init__(self, rng, batches, depth, dtype, *, coupled, integer=False):
        self.cells = cells = between(rng, 4, 12)
        self.rng, self.coupled = rng, coupled
        peephole, self.projects = coin(rng), coin(rng)
        # LiteRT's integer peepholes go wrong unless there are as many outputs as cells.
        outputs = between(rng, 1, 12) if self.projects and not (integer and peephole) else cells
        self.matrices = self.gates((cells, depth), dtype) + self.gates((cells, outputs), dtype)
        holes = self.gates((cells,), np.int16 if integer else dtype)
        self.peepholes = [holes[i] if peephole else None for i in (0, 1, 3)]
        self.biases = self.gates((cells,), np.float32)
        self.projection = [None, None]
        if self.projects:
            bias = weights(rng, (outputs,)) if coin(rng) else None
            self.projection = [weights(rng, (outputs, cells), dtype, reach=0.5), bias]
        self.states = [variable(np.float32, (batches, size)) for size in (outputs, cells)]

    def gates(self, shape, dtype):
        tensors = [weights(self.rng, shape, dtype, reach=0.5) for _ in range(4)]
        return [None, *tensors[1:]] if self.coupled else tensors

    @property
    def constants(self):
        return self.matrices + self.peepholes + self.biases + self.projection


def lstm_options(rng):
    clips = {"cell_clip": pick(rng, [0.0, 0.6]), "proj_clip": pick(rng, [0.0, 0.3])}
    return clips | float_options(rng, [TANH, TANH, 3])


@seeded(10)
@both_weight_types
def test_lstm(rng, dtype):
    batches, depth = between(rng, 1, 3), between(rng, 1, 12)
    cell = LstmCell(rng, batches, depth, dtype, coupled=coin(rng))
    gains = pick(rng, [[], [None] * 4, cell.gates((cell.cells,), np.float32)])
    rest = cell.constants + cell.states + gains
    step = activations(rng, (batches, depth))
    check_runs(rng, one_op("LSTM", [step, *rest], **lstm_options(rng)))
    sequence, layout = random_sequence(rng, batches, depth)
    options = layout | lstm_options(rng)
    check_runs(rng, one_op("UNIDIRECTIONAL_SEQUENCE_LSTM", [sequence, *rest], **options))


@seeded(2)
def test_lstm_with_diagonal_recurrent_weights(rng):
    cell = LstmCell(rng, 2, 5, np.float32, coupled=False)
    cell.matrices[4:] = cell.gates((cell.cells,), np.float32)
    cell.projection, cell.states[0].shape = [None, None], (2, cell.cells)
    sequence, layout = random_sequence(rng, 2, 5)
    options = layout | {"fused_activation_function": TANH, "diagonal_recurrent_tensors": True}
    inputs = [sequence, *cell.constants, *cell.states]
    check_runs(rng, one_op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, **options))


@seeded(4)
@both_weight_types
@pytest.mark.parametrize("aux", ["none", "weighted", "backward_input"])
def test_bidirectional_lstm(rng, dtype, aux):
    batches, depth, coupled = between(rng, 1, 3), between(rng, 1, 12), coin(rng)
    cells = [LstmCell(rng, batches, depth, dtype, coupled=coupled)]
    cells.append(copy.deepcopy(cells[0]))  # LiteRT needs both directions to have the same sizes.
    for tensor in filter(None, cells[1].constants):
        tensor.data = rng.permuted(tensor.data)
    sequence, options = random_sequence(rng, batches, depth)
    inputs = [sequence, *cells[0].constants, *cells[1].constants]
    inputs += [*cells[0].states, *cells[1].states]
    inputs.append(None if aux == "none" else activations(rng, sequence.shape))
    for cell in cells:
        inputs += cell.gates((cell.cells, depth), dtype) if aux == "weighted" else [None] * 4
    options |= lstm_options(rng)
    graph = one_op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, [out(), out()], **options)
    check_runs(rng, graph)
    # LiteRT misplaces the state of merged, batch-major sequences, so it runs only unmerged.
    expected = np.concatenate(LiteRt(build_model(graph)).run(graph.feeds()), -1)
    options["merge_outputs"] = True
    check_op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, expected=expected, **options, **CLOSE)


def as_int32(tensor, scale):
    return tensor and const((tensor.data / scale).astype(np.int32), scale=scale)


@seeded(10)
@pytest.mark.parametrize("name", ["LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM"])
def test_integer_lstm(rng, name):
    batches, depth = between(rng, 1, 3), between(rng, 4, 12)
    cell = LstmCell(rng, batches, depth, np.int8, coupled=coin(rng), integer=True)
    values, options = activations(rng, (batches, depth), np.int8), {}
    if name != "LSTM":
        values, options = random_sequence(rng, batches, depth, np.int8)
    state = quantization(rng, np.int8)
    hidden = {"scale": 2**-7} if cell.projects else state
    cell.states = [
        variable(np.int8, cell.states[0].shape, **state),
        variable(np.int16, cell.states[1].shape, scale=2.0 ** -between(rng, 10, 13)),
    ]
    gains = cell.gates((cell.cells,), np.int16) if coin(rng) else [None] * 4
    for gate, matrix in enumerate(cell.matrices[:4]):
        if matrix:
            scale = gains[gate].scale / 1024 if gains[gate] else matrix.scale * values.scale
            cell.biases[gate] = as_int32(cell.biases[gate], float(scale))
    if cell.projects:
        cell.projection[1] = as_int32(cell.projection[1], cell.projection[0].scale * 2**-7)
    graph = one_op(
        name,
        [values, *cell.constants, *cell.states, *gains],
        out(np.int8, **state),
        intermediates=[*(out(np.int16, scale=2**-11) for _ in range(4)), out(np.int8, **hidden)],
        **options | lstm_options(rng) | {"fused_activation_function": TANH},
    )
    # Lissom's logistic and tanh are TFLite Micro's, which differ from LiteRT's in the last bits.
    check_runs(rng, graph, atol=1)


@seeded(3)
@pytest.mark.parametrize("role", ["variable", "input"])
def test_basic_lstm(rng, role):
    batches, depth, cells = between(rng, 1, 3), between(rng, 1, 12), between(rng, 1, 12)
    previous = [activations(rng, (batches, cells)) for _ in range(2)]
    for tensor in previous:
        tensor.role = role
    matrix, bias = weights(rng, (4 * cells, depth + cells)), weights(rng, (4 * cells,))
    inputs = [activations(rng, (batches, depth)), previous[0], matrix, bias, previous[1]]
    outputs = [out() for _ in range(4)]
    graph = one_op("LSTM", inputs, outputs, kernel_type=1, fused_activation_function=TANH)
    check_runs(rng, graph)


@seeded(3)
def test_basic_lstm_in_uint8(rng):
    byte, state = {"scale": 2**-7, "zero_point": 128}, {"scale": 2**-11}
    matrix = weights(rng, (24, 11), np.uint8)
    inputs = [
        feed(np.empty((2, 5), np.uint8), **byte),
        feed(np.empty((2, 6), np.uint8), **byte),
        matrix,
        as_int32(weights(rng, (24,)), matrix.scale / 128),
        feed(np.empty((2, 6), np.int16), **state),
    ]
    outputs = [
        out(np.uint8, **byte),
        out(np.int16, **state),
        out(np.uint8, **byte),
        out(np.int16, scale=2**-12),
    ]
    graph = one_op("LSTM", inputs, outputs, kernel_type=1, fused_activation_function=TANH)
    graph.outputs = outputs[:1]
    check_runs(rng, graph, atol=1)  # As in test_integer_lstm.


def svdf_sizes(rng):
    rank, units = between(rng, 1, 3), between(rng, 1, 6)
    return rank, units, rank * units, *between(rng, 1, 5, 3)


@seeded(6)
@both_weight_types
def test_svdf(rng, dtype):
    rank, units, filters, batches, depth, memory = svdf_sizes(rng)
    inputs = [
        activations(rng, (batches, depth)),
        weights(rng, (filters, depth), dtype),
        weights(rng, (filters, memory), dtype),
        weights(rng, (units,)) if coin(rng) else None,
        variable(np.float32, (batches, filters * memory)),
    ]
    check_runs(rng, one_op("SVDF", inputs, rank=rank, **float_options(rng)))


@seeded(6)
def test_integer_svdf(rng):
    rank, units, filters, batches, depth, memory = svdf_sizes(rng)
    time = weights(rng, (filters, memory), np.int16)
    time.data //= 64
    time.scale = time.scale * 64
    inputs = [
        activations(rng, (batches, depth), np.int8),
        weights(rng, (filters, depth), np.int8),
        time,
        as_int32(weights(rng, (units,)), time.scale * 2**-13),
        variable(np.int16, (batches, filters * memory), scale=2**-13),
    ]
    output = out(np.int8, **quantization(rng, np.int8, reach=3))
    check_runs(rng, one_op("SVDF", inputs, output, rank=rank, fused_activation_function=1), atol=0)


def test_empty_sequence():
    cell = rnn_tensors(np.random.default_rng(0), np.float32, 2, 3)
    graph = one_op("UNIDIRECTIONAL_SEQUENCE_RNN", [np.empty((2, 0, 3), np.float32), *cell])
    check_model(graph, expected=[[np.empty((2, 0, *cell[2].shape), np.float32)]])


def test_lstm_refuses_each_tensor_in_a_wrong_shape():
    rng = np.random.default_rng(0)
    cell = LstmCell(rng, 2, 3, np.float32, coupled=False)
    inputs = [activations(rng, (2, 3)), *cell.constants, *cell.states]
    for index in range(len(inputs)):
        wrong = variable(np.float32, (13, 14)) if index >= 18 else weights(rng, (13, 14))
        check_op_fails("shape|state", "LSTM", [*inputs[:index], wrong, *inputs[index + 1 :]])
    check_op_fails("input 6 is missing", "LSTM", [*inputs[:6], None, *inputs[7:]])
    check_op_fails("must be a variable", "LSTM", inputs[:18])


def test_other_bad_inputs():
    rng = np.random.default_rng(0)
    step, cell = activations(rng, (2, 3)), rnn_tensors(rng, np.float32, 2, 3)
    check_op_fails("must be a variable", "RNN", [step, *cell[:3], weights(rng, cell[3].shape)])
    check_op_fails("does not hold 5 by", "RNN", [activations(rng, (5, 3)), *cell])
    check_op_fails("activation 9", "RNN", [step, *cell], fused_activation_function=9)
    inputs = [step, weights(rng, (4, 3)), weights(rng, (4, 2)), None, variable(np.float32, (2, 8))]
    for rank in (0, 3):
        check_op_fails(f"do not fit rank {rank}", "SVDF", inputs, rank=rank)
