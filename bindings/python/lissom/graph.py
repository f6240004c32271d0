"""Runs calculator graphs from MediaPipe's configs."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from lissom import _native
from lissom._common import Closing, Configured, Path, Precision

# Between frames that come without timestamps.
_FRAME_US = 33_333


class Packet(NamedTuple):
    timestamp_us: int
    value: Any


class Graph(Configured, Closing):
    """Checks a config and starts running it, on threads of its own.

    Args:
        path: A config file, in text or binary form.
        text: The config itself, instead.
        roots: Folders to search for subgraph configs and models.
        side_packets: Values for the input side packets, by name.
        outputs: The streams to collect, which may be any in the graph. The default is the graph's
            output streams. Their packets queue up until they are read.
        threads: Overrides the config. With 0, nodes run inside the calls that wait.
        precision: "fast" allows 16-bit products in float models.
    """

    _opened = ("_native", "_turn", "_next_us")

    def __init__(
        self,
        path: Path | None = None,
        *,
        text: str | None = None,
        roots: Path | Iterable[Path] = (),
        side_packets: Mapping[str, object] | None = None,
        outputs: str | Iterable[str] | None = None,
        threads: int | None = None,
        precision: Precision = "full",
    ) -> None:
        if (path is None) == (text is None):
            raise ValueError("give either `path` or `text`")
        if not isinstance(text, str | None):
            raise TypeError(f"text must be a str, not {type(text).__name__}")
        if threads is not None and threads < 0:
            raise ValueError(f"threads must be 0 or more, not {threads}")
        self._path = None if path is None else os.path.abspath(path)
        self._text = text or ""
        roots = [roots] if isinstance(roots, str | os.PathLike) else roots
        self._roots = [os.path.abspath(root) for root in roots]
        self._side_packets = dict(side_packets or {})
        outputs = [outputs] if isinstance(outputs, str) else outputs
        self._outputs = None if outputs is None else list(outputs)
        self._settings = (threads, precision)
        self._open()

    def _open(self) -> None:
        if self._path is not None:
            os.stat(self._path)  # Raises FileNotFoundError.
        for root in self._roots:
            if not os.path.isdir(root):
                raise NotADirectoryError(f"the root {root} is not a folder")
        self._native = _native.Graph(
            self._path, self._text, self._roots, self._side_packets, self._outputs, *self._settings
        )
        self._turn = threading.RLock()
        self._next_us = 0

    def process(
        self, inputs: object, timestamp_us: int | None = None, *, timeout: float | None = None
    ) -> dict[str, Any]:
        """Sends `inputs`, waits until the graph is idle, and empties the outputs' queues.

        Returns each output's newest value, or None if it had none.
        """
        with self._turn:
            self.send(inputs, timestamp_us)
            self.wait_until_idle(timeout)
            return self._native.take_newest()

    def send(self, inputs: object, timestamp_us: int | None = None) -> None:
        """Adds packets, and waits only while a queue in the graph is full.

        Args:
            inputs: Values by stream name, or a bare value if the graph has one input stream. None
                says that a stream has no packet at this time. Arrays are copied, unless they are
                read-only.
            timestamp_us: Later than the stream's last. The default is 1/30 s after the last send.
        """
        if not isinstance(inputs, Mapping):
            streams = self._native.inputs()
            if len(streams) != 1:
                raise TypeError(f"give the inputs in a dict; the graph takes {streams}")
            inputs = {streams[0]: inputs}
        with self._turn:
            time = self._next_us if timestamp_us is None else timestamp_us
            self._native.send(dict(inputs), time)
            self._next_us = int(time) + _FRAME_US

    def receive(self, stream: str, timeout: float | None = None) -> Packet | None:
        """An output's next packet, or None once it has ended. Past `timeout`, TimeoutError."""
        packet = self._native.receive(stream, timeout)
        return None if packet is None else Packet(*packet)

    def packets(self, stream: str) -> Iterator[Packet]:
        """An output's packets, until it ends: after `finish`, or when the graph's sources do."""
        while (packet := self.receive(stream)) is not None:
            yield packet

    def wait_until_idle(self, timeout: float | None = None) -> None:
        """Waits until no node can run. A failed run raises RuntimeError."""
        self._native.wait(False, timeout)

    def finish(self, timeout: float | None = None) -> None:
        """Closes the input streams and waits for the run to end. Outputs can still be read."""
        self._native.close_inputs()
        self._native.wait(True, timeout)

    def output_side_packet(self, name: str) -> Any:
        return self._native.output_side_packet(name)

    def to_dot(self) -> str:
        """Graphviz source, with subgraphs expanded."""
        return self._native.to_dot()

    def close(self) -> None:
        """Cancels what is still running, and frees the graph."""
        self._native.close()
