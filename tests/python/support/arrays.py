"""Seeded random shapes and values for op tests."""

import numpy as np
import pytest

from support.models import STRING
from support.paths import FULL


def seeded(count):
    """Runs a test with `rng` set to each of `count` generators; ten times as many in a full run."""
    seeds = range(count * 10 if FULL else count)
    return pytest.mark.parametrize("rng", seeds, indirect=True)


def random_shape(rng, min_rank=1, max_rank=6, min_size=1, max_size=4):
    rank = rng.integers(min_rank, max_rank + 1)
    return tuple(rng.integers(min_size, max_size + 1, rank).tolist())


def random_array(rng, shape, dtype=np.float32):
    """Normal floats, integers over their whole range, or short words."""
    dtype = np.dtype(dtype)
    if dtype == STRING:
        words = [b"x" * (n % 4) + b"%d" % n if n % 7 else b"" for n in range(100)]
        return np.array(rng.choice(np.array(words, STRING), shape), STRING)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    values = rng.standard_normal(shape)
    return np.asarray(
        values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values, dtype
    )


def pick(rng, choices):
    """One of `choices`, unconverted."""
    return choices[rng.integers(len(choices))]
