"""Seeded operands for element-wise ops and reductions."""

import numpy as np

from support.arrays import random_array, random_shape
from support.models import feed, out

QUANTIZED = [np.int8, np.uint8, np.int16]


def broadcasting_shapes(rng, count=2, max_rank=6):
    """Shapes that broadcast together. Some have rows longer than the ops' working blocks."""
    full = random_shape(rng, 0, max_rank) if rng.random() < 0.8 else (2, 601)

    def part():
        kept = full[rng.integers(len(full) + 1) :] if rng.random() < 0.4 else full
        return tuple(size if rng.random() < 0.75 else 1 for size in kept)

    return [part() for _ in range(count)]


def quantization(rng, dtype, span):
    """A scale under which the type covers about `span` real units, and a zero point."""
    limits = np.iinfo(dtype)
    scale = float(np.float32(span * rng.uniform(0.6, 1.4) / (limits.max - limits.min)))
    zero_point = 0 if dtype == np.int16 else int(rng.integers(limits.min, limits.max + 1))
    return {"scale": scale, "zero_point": zero_point}


def quantized_input(rng, shape, dtype, span=8.0):
    return feed(random_array(rng, shape, dtype), **quantization(rng, dtype, span))


def quantized_output(rng, dtype, span=8.0):
    return out(dtype, **quantization(rng, dtype, span))


def dequantized(tensor):
    return (tensor.data.astype(np.float64) - tensor.zero_point) * tensor.scale


def stored_in(output, real):
    """Real values as the quantised tensor `output` holds them."""
    limits = np.iinfo(output.dtype)
    steps = np.round(real / output.scale) + output.zero_point
    return np.asarray(np.clip(steps, limits.min, limits.max), output.dtype)
