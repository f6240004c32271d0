"""Random ops: with a seed they give LiteRT's numbers, run after run."""

import numpy as np
import pytest
from support.arrays import pick, random_array, seeded
from support.models import build_model, const, feed, one_op, out
from support.runners import Lissom, check_model, check_op_fails


def seeds(rng):
    return dict(zip(["seed", "seed2"], random_array(rng, 2, np.int64).tolist(), strict=True))


@seeded(6)
@pytest.mark.parametrize(
    ("name", "atol"), [("RANDOM_UNIFORM", 0), ("RANDOM_STANDARD_NORMAL", 1e-6)]
)
def test_seeded_floats(rng, name, atol):
    # LiteRT writes past the end of an odd number of normal values.
    sizes = [rng.integers(1, 9) * (2 if atol else 1), rng.integers(1, 9)]
    graph = one_op(name, [pick(rng, [const, feed])(sizes)], out(), **seeds(rng))
    check_model(graph, steps=[graph.feeds()] * 3, atol=atol)


@seeded(8)
def test_multinomial(rng):
    logits = random_array(rng, (3, 7))
    logits[1, 2:4] = -np.inf, np.nan
    draws = pick(rng, [const, feed])(int(rng.integers(1, 30)))
    output = out(pick(rng, [np.int32, np.int64]))
    graph = one_op("MULTINOMIAL", [logits, draws], output, **seeds(rng))
    check_model(graph, steps=[graph.feeds()] * 3)


def test_unseeded_interpreters_differ():
    model = build_model(one_op("RANDOM_STANDARD_NORMAL", [const([10001])], out()))
    first, second = (Lissom(model).run([])[0] for _ in range(2))
    # Each bound is about seven standard errors.
    assert abs(first.mean()) < 0.07 and abs(first.std() - 1) < 0.05
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.07


def test_bad_input_is_named():
    check_op_fails("negative size", "RANDOM_UNIFORM", [[-1]], out())
    check_op_fails("no classes", "MULTINOMIAL", [np.ones((2, 0), np.float32), 1], out(np.int32))
