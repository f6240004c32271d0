"""Every op compiles, on cases borrowed from the ops' own tests."""

import copy
import os
import pickle
import subprocess
import sys

import pytest
from support.compiled import RESET, save
from support.models import Graph, build_model
from support.paths import FULL, LISSOM, ROOT
from support.runners import Lissom, LissomError

CASES_FOR_EACH_OP_AND_TYPES = 2
# In these tests their outputs have dynamic shapes, or they use a hash table.
ALWAYS_REFUSED = {
    "EMBEDDING_LOOKUP_SPARSE",
    "HASHTABLE_SIZE",
    "READ_VARIABLE",
    "SKIP_GRAM",
    "UNIQUE",
}


def recorded_graphs(folder):
    command = [sys.executable, "-m", "pytest", "-p", "support.recording", "tests/python/ops"]
    settings = {"RECORDING": str(folder / "graphs"), "LISSOM_TEST_ALL": "0"}
    subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True)
    return pickle.loads((folder / "graphs").read_bytes())


def is_comparable(graph):
    """Whether it runs, and the C API can read its outputs."""
    try:
        Lissom(build_model(graph), cpu_backend=False).run(graph.feeds())
    except (LissomError, KeyError, AssertionError):
        return False
    return True


@pytest.mark.skipif(not FULL, reason="builds every op's source")
def test_every_op_with_fixed_shapes(workshop, tmp_path):
    cases = {}
    for graph in recorded_graphs(tmp_path):
        node = graph.nodes[-1]
        types = tuple(str(x.dtype) for x in (*node.inputs[:2], *node.outputs[:1]) if x)
        chosen = cases.setdefault((node.name, types), [])
        if len(chosen) == CASES_FOR_EACH_OP_AND_TYPES or not is_comparable(graph):
            continue
        command = [LISSOM, "compile", save(graph, tmp_path / "m.tflite"), "-o", tmp_path / "m"]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode == 0:
            chosen.append(copy.deepcopy(graph))  # Cases may share tensors.
        else:
            assert "has a dynamic shape" in result.stderr or "not tables" in result.stderr

    graphs = [graph for chosen in cases.values() for graph in chosen]
    whole = Graph(
        inputs=list(dict.fromkeys(x for graph in graphs for x in graph.input_tensors())),
        outputs=[x for graph in graphs for x in graph.output_tensors()],
        nodes=[node for graph in graphs for node in graph.nodes],
    )
    assert {name for name, _ in cases} - {node.name for node in whole.nodes} == ALWAYS_REFUSED
    workshop.check(whole, [whole.feeds(), whole.feeds(), RESET, whole.feeds()])
