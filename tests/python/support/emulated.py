"""A pytest plugin that runs Lissom's side of the model tests in another process.

    LISSOM_SERVER="qemu-aarch64 build/aarch64/bin/capi_model_server" pytest -p support.emulated

tests/capi/programs/model_server.cc is the server, and describes the messages.
"""

import functools
import itertools
import os
import shlex
import struct
import subprocess

import numpy as np

from support import runners
from support.models import STRING, as_array, decode_strings, encode_strings

_ids = itertools.count()


@functools.cache
def _server():
    command = shlex.split(os.environ["LISSOM_SERVER"])
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _encode(item):
    return _encode(len(item)) + item if isinstance(item, bytes) else struct.pack("<q", item)


def _send(*items):
    # One write, because a finaliser may send its own request at any moment.
    _server().stdin.write(b"".join(map(_encode, items)))
    _server().stdin.flush()


def _read_number():
    data = _server().stdout.read(8)
    assert data, f"the server ended with status {_server().wait()}"
    return struct.unpack("<q", data)[0]


def _read_bytes():
    return _server().stdout.read(_read_number())


def _request(*items):
    _send(*items)
    if error := _read_bytes():
        raise runners.LissomError(error.decode(errors="replace"))


def _read_output():
    dtype = runners._DTYPES[_read_number()]
    shape = [_read_number() for _ in range(_read_number())]
    data = _read_bytes()
    if dtype is STRING:
        return decode_strings(data, shape)
    return np.frombuffer(data, dtype).reshape(shape)


class EmulatedLissom:
    """Takes the place of runners.Lissom."""

    def __init__(self, model, *, cpu_backend=True, threads=1):
        self._id = next(_ids)
        _request(b"create", self._id, bytes(model), cpu_backend, threads)

    def __del__(self):
        _send(b"delete", self._id)

    def run(self, inputs):
        items = []
        for array in map(as_array, inputs):
            data = encode_strings(array) if array.dtype == STRING else array.tobytes()
            items += [array.ndim, *array.shape, data]
        _request(b"run", self._id, len(inputs), *items)
        return [_read_output() for _ in range(_read_number())]


runners.Lissom = EmulatedLissom
