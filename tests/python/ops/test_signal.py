"""Fourier transforms and audio features."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from support.arrays import pick, random_array, random_shape, seeded
from support.models import const, feed, out
from support.runners import check_op, check_op_fails

MFCC = {
    "upper_frequency_limit": 4000,
    "lower_frequency_limit": 20,
    "filterbank_channel_count": 40,
    "dct_coefficient_count": 13,
}


@seeded(10)
def test_rfft2d(rng):
    values = random_array(rng, random_shape(rng, 2, 4, 1, 9))
    lengths = np.int32(2 ** rng.integers(0, 6, 2))
    inputs = [values, pick(rng, [feed, const])(lengths)]
    wanted = np.fft.rfft2(values, lengths).astype(np.complex64)
    check_op("RFFT2D", inputs, out(np.complex64), expected=wanted, atol=1e-6)
    if lengths.min() > 1:
        check_op("RFFT2D", inputs, out(np.complex64), atol=1e-6, reference=False)


@pytest.mark.parametrize(("dtype", "part"), [(np.complex64, "f4"), (np.complex128, "f8")])
@pytest.mark.parametrize("name", ["REAL", "IMAG", "COMPLEX_ABS"])
def test_complex_parts(rng, name, dtype, part):
    check_op(name, [random_array(rng, random_shape(rng), dtype)], out(np.dtype(part)))


@seeded(8)
def test_audio_spectrogram(rng):
    options = {
        "window_size": pick(rng, [2, 5, 64, 480]),
        "stride": pick(rng, [1, 7, 160]),
        "magnitude_squared": bool(rng.integers(2)),
    }
    samples = random_array(rng, (pick(rng, [3, 500, 1000]), pick(rng, [1, 2])))
    check_op("AudioSpectrogram", [samples], custom=flexbuffers.Dumps(options), rtol=1e-6)


@seeded(6)
def test_mfcc(rng):
    options = MFCC | {
        "lower_frequency_limit": pick(rng, [0, 20, 300]),
        "filterbank_channel_count": pick(rng, [13, 40]),
    }
    power = random_array(rng, (2, 3, pick(rng, [33, 257, 513]))) ** 2
    rate = pick(rng, [8000, 16000, 44100])
    check_op("Mfcc", [power, [rate]], custom=flexbuffers.Dumps(options), rtol=1e-6, atol=1e-6)


def test_bad_inputs():
    plane, power = np.ones((4, 4), np.float32), np.ones((1, 1, 9), np.float32)
    check_op_fails("6 is not a power of two", "RFFT2D", [plane, [4, 6]], out(np.complex64))
    check_op_fails("fewer than two axes", "RFFT2D", [plane[0], [4, 4]], out(np.complex64))
    check_op_fails("window size 0", "AudioSpectrogram", [plane], custom=b"")
    check_op_fails("cannot carry 4000 Hz", "Mfcc", [power, [100]], custom=flexbuffers.Dumps(MFCC))
    too_many = flexbuffers.Dumps(MFCC | {"dct_coefficient_count": 41})
    check_op_fails("41 coefficients", "Mfcc", [power, [8000]], custom=too_many)
