"""A pytest plugin that saves the graphs which the op tests check, instead of checking them.

RECORDING=graphs.pickle pytest -p support.recording tests/python/ops
"""

import os
import pickle
from pathlib import Path

import pytest

from support import runners
from support.models import Graph

_graphs = []


def _record(graphs, **_):
    if isinstance(graphs, Graph):
        _graphs.append(graphs)
    pytest.skip()


runners.check_model = _record


def pytest_sessionfinish():
    Path(os.environ["RECORDING"]).write_bytes(pickle.dumps(_graphs))
