"""A pytest plugin that saves the small models which the op tests build, as seeds for the fuzzer."""

import collections
import hashlib
import os
from pathlib import Path
from typing import Any

from support import models

FOLDER = Path(os.environ["LISSOM_SEED_DIR"])
MAX_BYTES = 8192
MAX_ALIKE = 2

_build_model = models.build_model
_saved: collections.Counter[str] = collections.Counter()


def _save(data: bytes) -> None:
    (FOLDER / hashlib.sha1(data).hexdigest()).write_bytes(data)


def _build_and_save(*graphs: Any) -> bytes:
    data: bytes = _build_model(*graphs)
    nodes = [node for graph in graphs for node in graph.nodes]
    kind = str([(node.name, [x and (x.role, x.dtype) for x in node.inputs]) for node in nodes])
    if len(data) > MAX_BYTES or _saved[kind] == MAX_ALIKE:
        return data
    _saved[kind] += 1
    _save(data)

    # With its inputs as constants, a model carries valid values for the fuzzer to change.
    fed = [x for x in graphs[0].input_tensors() if x.role == "input"]
    if graphs[0].inputs is None and sum(x.data.nbytes for x in fed) < MAX_BYTES // 2:
        for tensor in fed:
            tensor.role = "constant"
        _save(_build_model(*graphs))
        for tensor in fed:
            tensor.role = "input"
    return data


models.build_model = _build_and_save
