"""TFLite Micro's integer audio front end, bit for bit against TFLite Micro."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from support.arrays import seeded
from support.models import build_model, const, one_op, out
from support.paths import CORPUS, needs_corpus
from support.runners import check_model, check_model_fails

runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")


def signal_op(name, inputs, outputs, **options):
    return one_op(name, inputs, outputs, custom=flexbuffers.Dumps(options))


def check_against_micro(model, steps, outputs=1):
    peer = runtime.Interpreter.from_bytes(model, arena_size=1 << 20)
    expected = []
    for inputs in steps:
        for index, values in enumerate(inputs):
            peer.set_input(values, index)
        peer.invoke()
        expected.append([peer.get_output(index) for index in range(outputs)])
    check_model(model, steps=steps, expected=expected)


def check(graph, steps=None):
    check_against_micro(build_model(graph), steps or [graph.feeds()], len(graph.output_tensors()))


def samples(rng, shape, bits=15):
    return rng.integers(1 - 2**bits, 2**bits, shape, np.int16)


def magnitudes(rng, count, dtype=np.uint32):
    """Values of every width."""
    values = rng.integers(0, np.iinfo(dtype).max, count, dtype, endpoint=True)
    return values >> rng.integers(0, 8 * values.itemsize, count).astype(dtype)


@seeded(2)
def test_window(rng):
    inputs = [samples(rng, (3, 50)), const(samples(rng, 50))]
    check(signal_op("SignalWindow", inputs, out(np.int16, (3, 50)), shift=12))


@seeded(1)
@pytest.mark.parametrize("bits", [1, 7, 14, 15])
def test_auto_scale(rng, bits):
    outputs = [out(np.int16, (40,)), out(np.int32)]
    check(signal_op("SignalFftAutoScale", [samples(rng, 40, bits)], outputs))


@seeded(1)
@pytest.mark.parametrize("length", [4, 8, 16, 256, 512, 2048])
def test_rfft(rng, length):
    inputs, output = [samples(rng, (1, length - 1))], out(np.int16, (1, length + 2))
    check(signal_op("SignalRfft", inputs, output, T=7, fft_length=length))


@seeded(1)
def test_energy(rng):
    inputs, output = [samples(rng, 66)], out(np.uint32, (33,))
    check(signal_op("SignalEnergy", inputs, output, start_index=0, end_index=33))


def filter_bank(rng, first_bins):
    weights = [const(abs(samples(rng, 30))) for _ in range(2)]
    tables = [const(np.int16(x)) for x in (first_bins, [0, 4, 10, 20], [2, 6, 0, 10])]
    inputs = [magnitudes(rng, 20), *weights, *tables]
    return signal_op("SignalFilterBank", inputs, out(np.uint64, (3,)), num_channels=3)


@seeded(1)
def test_filter_bank(rng):
    check(filter_bank(rng, [1, 3, 9, 10]))
    check_model_fails("channel 3 reaches outside", filter_bank(rng, [1, 3, 9, 11]))


@seeded(1)
@pytest.mark.parametrize("shift", [0, 3])
def test_square_root(rng, shift):
    edges = np.uint64([0, 1, 2, 3, 2**32 - 1, 2**32, 2**64 - 1])
    values = np.concatenate([edges, magnitudes(rng, 2000, np.uint64)])
    check(signal_op("SignalFilterBankSquareRoot", [values, shift], out(np.uint32, values.shape)))


@seeded(1)
@pytest.mark.parametrize("clamping", [False, True])
def test_spectral_subtraction(rng, clamping):
    steps = [[magnitudes(rng, 41)] for _ in range(6)]
    options = {"smoothing": 409, "one_minus_smoothing": 15975, "smoothing_bits": 10}
    options |= {"alternate_smoothing": 983, "alternate_one_minus_smoothing": 15401}
    options |= {"min_signal_remaining": 819, "spectral_subtraction_bits": 14, "num_channels": 41}
    outputs = [out(np.uint32, (41,)) for _ in range(2)]
    name = "SignalFilterBankSpectralSubtraction"
    check(signal_op(name, steps[0], outputs, clamping=clamping, **options), steps)


@seeded(1)
def test_pcan(rng):
    inputs = [magnitudes(rng, 2000), magnitudes(rng, 2000), const(samples(rng, 125, 14))]
    check(signal_op("SignalPCAN", inputs, out(np.uint32, (2000,)), snr_shift=6))


@seeded(1)
@pytest.mark.parametrize(("scale", "shift"), [(64, 3), (1400, 0)])
def test_log(rng, scale, shift):
    inputs, output = [magnitudes(rng, 20_000)], out(np.int16, (20_000,))
    options = {"output_scale": scale, "input_correction_bits": shift}
    check(signal_op("SignalFilterBankLog", inputs, output, **options))


def test_bad_options_are_named():
    values = np.zeros(12, np.int16)
    graph = signal_op("SignalRfft", [values], out(np.int16), fft_length=12)
    check_model_fails("length 12 is not a power of two", graph)
    graph = signal_op("SignalWindow", [values, const(values)], out(np.int16), shift=40)
    check_model_fails("shift is 40", graph)


@needs_corpus
@seeded(1)
def test_the_micro_speech_preprocessor(rng):
    model = (CORPUS / "models" / "tflm_audio_preprocessor.tflite").read_bytes()
    check_against_micro(model, [[samples(rng, (1, 480), bits)] for bits in [*range(16)] * 2])
