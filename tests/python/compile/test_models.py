"""Published models, compiled, give the interpreter's bits."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from support.arrays import random_array
from support.command import lissom
from support.compiled import RESET
from support.paths import CORPUS, FULL, MODELS, needs_corpus

PATHS = {x.stem: x for folder in (CORPUS / "models", MODELS) for x in folder.glob("*.tflite")}
# Between them: chains, variables with CALL_ONCE, SVDF, and LSTM.
BY_DEFAULT = [
    *("mww_v2_okay_nabu", "tflm_dtln_int8", "tflm_keyword_scrambled"),
    *("tflm_micro_speech", "tflm_person_detect"),
]
NEED_USERS_OPS = {"planestrike_tf_agents"}
DYNAMIC = {"wiki40b_lm_en"}
TYPE_NAMES = {
    code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()
}


def random_inputs(rng, model):
    """Noise, but small numbers for int32, which may be indices."""
    graph = schema.Model.GetRootAs(model).Subgraphs(0)
    inputs = []
    for tensor in map(graph.Tensors, graph.InputsAsNumpy()):
        shape = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
        dtype = np.dtype(TYPE_NAMES[tensor.Type()])
        is_index = dtype == np.int32
        inputs.append(
            np.asarray(rng.integers(1, 16, shape, dtype))
            if is_index
            else random_array(rng, shape, dtype)
        )
    return inputs


@needs_corpus
@pytest.mark.parametrize(
    "name", sorted(PATHS.keys() - NEED_USERS_OPS - DYNAMIC) if FULL else BY_DEFAULT
)
def test_equals_the_interpreter(workshop, rng, name):
    model = PATHS[name].read_bytes()
    count = 12 if len(model) < 100_000 else 2
    steps = [random_inputs(rng, model) for _ in range(count)]
    workshop.check(model, [*steps, RESET, steps[0]])


@needs_corpus
def test_the_ops_to_define_are_listed(tmp_path):
    summary = lissom("compile", PATHS["planestrike_tf_agents"], "-o", tmp_path).stdout.decode()
    assert "FlexMultinomial" in summary.splitlines()[-1]
    assert "kFlexMultinomial;" in (tmp_path / "planestrike_tf_agents_custom_ops.h").read_text()
