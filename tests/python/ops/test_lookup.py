"""Hash tables, n-grams and hashing."""

import numpy as np
import pytest
from support.arrays import pick, random_array, random_shape, seeded
from support.models import STRING, Graph, const, out, type_code
from support.runners import check_model, check_model_fails, check_op, check_op_fails


def table_graph(keys, values, wanted, default, imports=1):
    graph = Graph()
    types = {"key_dtype": type_code(keys.dtype), "value_dtype": type_code(values.dtype)}
    table = graph.op("HASHTABLE", [], out("RESOURCE", [1]), table_id=5, **types)
    for shift in range(imports):
        graph.op("HASHTABLE_IMPORT", [table, const(np.roll(keys, shift)), const(values)], [])
    graph.outputs = [
        graph.op("HASHTABLE_FIND", [table, wanted, const(default)], out(default.dtype)),
        graph.op("HASHTABLE_SIZE", [table], out(np.int64)),
    ]
    return graph


@seeded(8)
def test_hashtable(rng):
    def numbers(shape):
        return rng.integers(-40, 40, shape) << 40

    def words(shape):
        return random_array(rng, shape, STRING)

    keys, values = pick(rng, [(numbers, words), (words, numbers)])
    shape = random_shape(rng, max_rank=3)
    graph = table_graph(keys(60), values(60), keys(shape), values(1), imports=2)
    check_model(graph, steps=[[keys(shape)], [keys(shape)]])


def test_bad_table_use_is_refused():
    numbers, words = np.arange(2), np.array([b"a", b"b"], STRING)
    check_model_fails("before it is filled", table_graph(numbers, words, numbers, words, imports=0))
    check_model_fails("maps int64 to string", table_graph(numbers, words, words, numbers))
    check_model_fails("differ in shape", table_graph(numbers, words[:1], numbers, words))


@seeded(8)
def test_hashtable_lookup(rng):
    dtype = pick(rng, [np.float32, np.uint8, np.int32, STRING])
    keys = np.sort(rng.choice(30, 12, replace=False)).astype(np.int32) - 10
    values = random_array(rng, (12, *(() if dtype is STRING else random_shape(rng, 0, 3))), dtype)
    wanted = rng.integers(-12, 22, 20, np.int32)
    check_op("HASHTABLE_LOOKUP", [wanted, const(keys), const(values)], [out(dtype), out(np.uint8)])


@seeded(30)
def test_skip_gram(rng):
    sentence = "".join(rng.choice(list("abcdefg  \t\n"), rng.integers(40)))
    options = {"ngram_size": rng.integers(1, 5), "max_skip_size": rng.integers(4)}
    check_op("SKIP_GRAM", [[sentence]], include_all_ngrams=rng.random() < 0.5, **options)


def test_skip_gram_work_is_bounded():
    sentence = " ".join("x" * 60)
    check_op("SKIP_GRAM", [[sentence]], ngram_size=60, max_skip_size=60, expected=[[sentence]])
    check_op_fails("limit of 4194304", "SKIP_GRAM", [[sentence]], ngram_size=8, max_skip_size=60)
    check_op_fails("n-gram size 0", "SKIP_GRAM", [[sentence]])


# The hash changes its method at keys of 8, 17, 33 and 65 bytes, of which the seed takes 4.
@pytest.mark.parametrize("item_bytes", [1, 3, 4, 12, 13, 28, 29, 60, 61, 124, 125, 300])
@pytest.mark.parametrize("kind", [1, 2])
def test_lsh_projection(rng, item_bytes, kind):
    inputs = [const(random_array(rng, (5, 9))), random_array(rng, (4, item_bytes), np.uint8)]
    check_op("LSH_PROJECTION", inputs, out(np.int32), type=kind)
    check_op("LSH_PROJECTION", [*inputs, random_array(rng, (4,))], out(np.int32), type=kind)


def test_lsh_projection_of_strings(rng):
    inputs = [const(random_array(rng, (5, 9))), ["some", "short words"]]
    check_op("LSH_PROJECTION", inputs, out(np.int32), type=2)
    check_op_fails("unknown projection type", "LSH_PROJECTION", inputs, out(np.int32))
