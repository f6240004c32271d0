"""lissom.Interpreter beside LiteRT's, as a program that changes only the import sees them."""

import gc
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import lissom.interpreter as ours
import ml_dtypes
import numpy as np
import pytest
from ai_edge_litert import interpreter as theirs
from support.models import (
    Graph,
    build_model,
    const,
    feed,
    one_op,
    out,
    variable,
    with_signatures,
)
from support.paths import BUILD, CORPUS, FULL, MODELS, needs_corpus

X = np.arange(6, dtype=np.float32).reshape(3, 2)
PLUGIN = BUILD / "lib" / "libcapi_test_plugin.so"
# LiteRT's Delegate raises again as it is collected, after failing to load.
pytestmark = pytest.mark.filterwarnings("ignore:.*Delegate.__del__")
both = pytest.mark.parametrize("module", [ours, theirs], ids=["lissom", "litert"])


def square_of_sum():
    """Tensors: 0 the input, 1 the constant, 2 their sum, 3 its negative, 4 the output."""
    graph = Graph()
    x = feed(X, signature=(-1, 2))
    graph.op("SQUARE", [graph.op("NEG", [graph.op("ADD", [x, const(np.float32([1, 2]))])])])
    return build_model(graph)


MODEL = square_of_sum()
SIGNED = with_signatures(
    build_model(one_op("NEG", [X]), one_op("SUB", [X, X])),
    subtract=(1, ["whole", "part"], ["rest"]),
    negate=(0, ["x"], ["y"]),
)


def ready(module, model=MODEL, **options):
    interpreter = module.Interpreter(model_content=model, **options)
    interpreter.allocate_tensors()
    return interpreter


def run(interpreter, *inputs):
    for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def assert_identical(actual, expected, where=""):
    """Types, the order of keys, and values."""
    assert type(actual) is type(expected), where
    if isinstance(expected, dict):
        assert list(actual) == list(expected), where
        for key in expected:
            assert_identical(actual[key], expected[key], f"{where}/{key}")
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected), where
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_identical(*pair, f"{where}/{index}")
    elif isinstance(expected, np.ndarray):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), where
        assert np.array_equal(actual, expected), where
    else:
        assert actual == expected, where


def assert_both_give(program):
    assert_identical(program(ours), program(theirs))


@pytest.mark.parametrize("name", ["Interpreter", "SignatureRunner", "load_delegate"])
def test_has_the_same_parameters(name):
    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [each.name for each in listed if each.kind == each.POSITIONAL_OR_KEYWORD]

    mine, other = getattr(ours, name), getattr(theirs, name)
    assert parameters(mine) == parameters(other)
    for method, function in vars(other).items():
        if inspect.isfunction(function) and not method.startswith("_"):
            assert parameters(getattr(mine, method)) == parameters(function), method
    assert {each.name: each.value for each in ours.OpResolverType} == {
        each.name: each.value for each in theirs.OpResolverType
    }


QUICK = [
    "coral_mobilenet_v1_0.25_128_quant",
    "lyra_quantizer",
    "mww_v2_vad",
    "planestrike_tf_agents",
    "text_movie_review",
    "tflm_mnist_lstm_float",
    "tflm_micro_speech",
]
FILES = sorted(CORPUS.glob("models/*.tflite")) if FULL else []
FILES = FILES or [CORPUS / "models" / f"{name}.tflite" for name in QUICK]


@pytest.mark.parametrize(
    "path",
    [MODELS / "face_detection_full_range_sparse.tflite"]
    + [pytest.param(path, marks=needs_corpus) for path in FILES],
    ids=lambda path: path.stem,
)
def test_describes_real_models_alike(path):
    def describe(module):
        interpreter = module.Interpreter(path)
        return [
            interpreter.get_input_details(),
            interpreter.get_output_details(),
            [interpreter.get_tensor_details(i) for i in range(interpreter.num_subgraphs())],
            interpreter.get_signature_list(),
            interpreter._get_full_signature_list(),
            interpreter._get_ops_details(),
        ]

    try:
        expected = describe(theirs)
    except ValueError as error:
        pytest.skip(f"LiteRT refuses it: {error}")
    assert_identical(describe(ours), expected)


@pytest.mark.parametrize("options", [{}, {"num_threads": 2}, {"reference": True}], ids=str)
def test_runs_a_real_model_alike(options):
    image = np.random.default_rng(0).random((1, 128, 128, 3), np.float32)

    def detect(module):
        kind = module.OpResolverType["BUILTIN_REF" if "reference" in options else "AUTO"]
        path = str(MODELS / "face_detection_short_range.tflite")
        interpreter = module.Interpreter(path, None, None, options.get("num_threads"), kind)
        interpreter.allocate_tensors()
        return run(interpreter, image)

    for actual, expected in zip(detect(ours), detect(theirs), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    "value",
    [
        *(X.astype(dtype) for dtype in "?bBhiIldF"),
        X.astype(np.float16),
        X.T,
        X[::-1],
        np.float32(3),
        np.array([b"a", b"", b"b\0c"], object),
        np.array([["é", "text"]]),
        np.array([b"ab", b"c"]),
    ],
    ids=lambda value: f"{value.dtype}{value.shape}",
)
def test_carries_values_alike(value):
    port = out(object if value.dtype.kind in "OSU" else value.dtype, value.shape)
    model = build_model(Graph(inputs=[port], outputs=[port]))

    def carry(module):
        interpreter = ready(module, model)
        return run(interpreter, value), interpreter.get_input_details()

    assert_both_give(carry)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("INT4", np.int8([-8, 7, -1, 0, 3])),
        ("INT2", np.int8([-2, 1, -1, 0, 1])),
        ("UINT4", np.uint8([15, 0, 8])),
        ("BFLOAT16", X.astype(ml_dtypes.bfloat16)),
        (np.int64, X.astype(np.longlong)),
        (object, np.array(b"alone", object)),
        (np.float32, X.astype(">f4")),
        (np.float32, np.zeros((0, 2), np.float32)),
    ],
)
def test_carries_unusual_values_unchanged(dtype, value):
    port = out(dtype, value.shape)
    (result,) = run(ready(ours, build_model(Graph(inputs=[port], outputs=[port]))), value)
    assert_identical(result, value.astype(value.dtype.newbyteorder("=")))


def test_reads_constants_alike():
    assert_both_give(lambda module: ready(module).get_tensor(1))
    packed = build_model(one_op("CAST", [const([-8, 7, -1, 2], dtype="INT4")], out()))
    assert_both_give(lambda module: module.Interpreter(model_content=packed).get_tensor(0))

    def sparse_weights(module):
        interpreter = module.Interpreter(MODELS / "face_detection_full_range_sparse.tflite")
        details = next(d for d in interpreter.get_tensor_details() if d["sparsity_parameters"])
        return interpreter.get_tensor(details["index"])

    assert_both_give(sparse_weights)


def test_resizes_alike():
    def resize(module):
        interpreter = ready(module)
        interpreter.resize_tensor_input(0, [5, 2], strict=True)
        # Programs often resize the output too, and pass indices as NumPy integers.
        interpreter.resize_tensor_input(np.int32(4), np.array([5, 2]))
        before = interpreter.get_input_details()
        interpreter.allocate_tensors()
        return before, interpreter.get_output_details(), run(interpreter, np.ones((5, 2), "f"))

    assert_both_give(resize)


def test_outputs_are_the_callers_own():
    interpreter = ready(ours)
    (first,) = run(interpreter, X)
    run(interpreter, X + 1)
    np.testing.assert_array_equal(first, (X + [1, 2]) ** 2)
    assert first.flags.owndata and first.flags.writeable


@pytest.mark.filterwarnings("ignore:.*preserve_all_tensors")
def test_preserves_intermediate_tensors_alike():
    def every_tensor(module):
        interpreter = ready(module, experimental_preserve_all_tensors=True)
        run(interpreter, X)
        return [interpreter.get_tensor(index) for index in range(5)]

    assert_both_give(every_tensor)
    with pytest.raises(ValueError, match="experimental_preserve_all_tensors"):
        ready(ours).get_tensor(2)


def test_keeps_and_resets_variables_alike():
    one = np.ones((1, 1), np.float32)
    weights = [const(one), const(one), const(one[0]), variable(np.float32, (1, 1))]
    model = build_model(one_op("RNN", [one, *weights], fused_activation_function=0))

    def count(module):
        interpreter = ready(module, model)
        counts = [run(interpreter, one), run(interpreter, one), interpreter.get_tensor(4)]
        interpreter.reset_all_variables()
        return counts, run(interpreter, one)

    assert_both_give(count)


def test_runs_signatures_alike():
    def call(module):
        interpreter = module.Interpreter(model_content=SIGNED)
        subtract, negate = map(interpreter.get_signature_runner, ["subtract", "negate"])
        results = [subtract(whole=X * 3, part=X), negate(x=X[0]), subtract(part=X[0], whole=X[1])]
        return results, subtract.get_input_details(), subtract.get_output_details()

    assert_both_give(call)


def test_threads_share_a_signature_runner():
    negate = ours.Interpreter(model_content=SIGNED).get_signature_runner("negate")
    values = [np.full(size, size, np.float32) for size in range(1, 400)]
    with ThreadPoolExecutor(4) as pool:
        for value, result in zip(values, pool.map(lambda x: negate(x=x), values), strict=True):
            np.testing.assert_array_equal(result["y"], -value)


def signature(module, key="negate"):
    return module.Interpreter(model_content=SIGNED).get_signature_runner(key)


def unallocated(module):
    return module.Interpreter(model_content=MODEL)


def mismatched(module):
    interpreter = unallocated(module)
    interpreter.resize_tensor_input(0, [3, 5])
    interpreter.allocate_tensors()


MISTAKES = {
    "no model": lambda m: m.Interpreter(),
    "two models": lambda m: m.Interpreter("a.tflite", MODEL),
    "missing file": lambda m: m.Interpreter("missing.tflite"),
    "folder": lambda m: m.Interpreter(MODELS),
    "not a model": lambda m: m.Interpreter(model_content=b"not a model at all"),
    "text for a model": lambda m: m.Interpreter(model_content="model.tflite"),
    "cut short": lambda m: m.Interpreter(model_content=MODEL[:100]),
    "no threads": lambda m: ready(m, num_threads=0),
    "half a thread": lambda m: ready(m, num_threads=1.5),
    "resolver": lambda m: ready(m, experimental_op_resolver_type=7),
    "unknown op": lambda m: ready(m, build_model(one_op("Unknown", [X], custom=b""))),
    "invoke early": lambda m: unallocated(m).invoke(),
    "set early": lambda m: unallocated(m).set_tensor(0, X),
    "get early": lambda m: unallocated(m).get_tensor(4),
    "view early": lambda m: unallocated(m).tensor(0)(),
    "set index": lambda m: ready(m).set_tensor(99, X),
    "get index": lambda m: ready(m).get_tensor(-1),
    "text index": lambda m: ready(m).get_tensor("0"),
    "subgraph": lambda m: ready(m).get_tensor_details(1),
    "set None": lambda m: ready(m).set_tensor(0, None),
    "strict": lambda m: ready(m).resize_tensor_input(0, [3, 3], strict=True),
    "strict rank": lambda m: ready(m).resize_tensor_input(0, [3], strict=True),
    "nested shape": lambda m: ready(m).resize_tensor_input(0, [[3, 2]]),
    "shapes disagree": mismatched,
    "no signature": lambda m: ready(m).get_signature_runner(),
    "which signature": lambda m: signature(m, None),
    "signature key": lambda m: signature(m, "other"),
    "input missing": lambda m: signature(m)(),
    "input name": lambda m: signature(m)(other=X),
    "input type": lambda m: signature(m)(x=X.astype(int)),
    "missing delegate": lambda m: m.load_delegate("libmissing.so"),
    "delegate option": lambda m: m.load_delegate(str(PLUGIN)),
}


@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_raises_the_same_exception(mistake):
    with pytest.raises((ValueError, RuntimeError, TypeError, OSError)) as expected:
        mistake(theirs)
    with pytest.raises(expected.type, match=".") as actual:
        mistake(ours)
    assert actual.type is expected.type


@pytest.mark.parametrize("value", [X.astype(float), X.tolist(), X.astype("B"), X[0], X[:2]])
def test_refuses_a_value_in_the_same_words(value):
    def refusal(module):
        with pytest.raises(ValueError) as error:
            ready(module).set_tensor(0, value)
        return str(error.value)

    assert_both_give(refusal)


def test_refuses_what_would_corrupt_memory():
    interpreter = ready(ours)
    with pytest.raises(ValueError, match="constant"):
        interpreter.set_tensor(1, X[0])
    assert not interpreter.tensor(1)().flags.writeable
    for shape in [-1, 2], [2**40, 2], [1] * 9, [2**20, 2**20]:
        with pytest.raises(RuntimeError):
            interpreter.resize_tensor_input(0, shape)
    interpreter.resize_tensor_input(0, [1000, 2])
    with pytest.raises(ValueError, match="allocate_tensors"):
        interpreter.set_tensor(0, np.zeros((1000, 2), np.float32))


@both
def test_views_write_and_read_in_place(module):
    interpreter = ready(module)
    source, result = interpreter.tensor(0), interpreter.tensor(4)
    source()[:] = X
    interpreter.invoke()
    np.testing.assert_array_equal(result(), (X + [1, 2]) ** 2)


@both
def test_a_live_view_holds_the_memory_still(module):
    interpreter = ready(module)
    row = interpreter.tensor(0)()[1]
    for call in (
        interpreter.invoke,
        interpreter.allocate_tensors,
        lambda: interpreter.resize_tensor_input(0, [9, 2]),
    ):
        with pytest.raises(RuntimeError, match="at least 1 reference to internal data"):
            call()
    del row
    interpreter.invoke()


def test_a_view_outlives_its_interpreter_and_the_models_bytes():
    content = bytearray(MODEL)
    interpreter = ready(ours, content)
    content[:] = bytes(len(content))
    run(interpreter, X)
    result, constant = interpreter.tensor(4)(), interpreter.tensor(1)()
    del interpreter
    gc.collect()
    for _ in range(8):
        run(ready(ours), X + 7)
    np.testing.assert_array_equal(result, (X + [1, 2]) ** 2)
    np.testing.assert_array_equal(constant, [1, 2])


def test_a_live_view_stops_a_signature_runner():
    interpreter = ready(ours, SIGNED)
    view = interpreter.tensor(0)()
    with pytest.raises(RuntimeError, match="reference to internal data"):
        interpreter.get_signature_runner("negate")(x=np.zeros(10_000, np.float32))
    assert view.shape == X.shape


def biased(module):
    """The plugin takes over ADD, and adds its bias."""
    delegate = module.load_delegate(str(PLUGIN), {"bias": 100})
    return ready(module, build_model(one_op("ADD", [X, X])), experimental_delegates=[delegate])


def test_applies_an_external_delegate_alike():
    assert_both_give(lambda module: run(biased(module), X, X))
    np.testing.assert_array_equal(run(biased(ours), X, X), [2 * X + 100])


def test_pickles_by_configuration(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.tflite").write_bytes(MODEL)
    interpreter = ours.Interpreter("model.tflite")
    monkeypatch.chdir("/")
    assert MODEL not in pickle.dumps(interpreter)
    interpreter.resize_tensor_input(0, [1, 2])
    interpreter.allocate_tensors()
    np.testing.assert_array_equal(run(pickle.loads(pickle.dumps(interpreter)), X[:1]), [[[1, 9]]])

    runner, delegated = pickle.loads(pickle.dumps((signature(ours), biased(ours))))
    np.testing.assert_array_equal(runner(x=X)["y"], -X)
    np.testing.assert_array_equal(run(delegated, X, X), [2 * X + 100])
