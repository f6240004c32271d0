"""What the package's classes share."""

import os
from typing import Any, ClassVar, Literal, TypeVar

Backend = Literal["cpu", "gpu"]
Precision = Literal["full", "fast"]
Path = str | os.PathLike[str]
# A path, or the file's contents.
Source = Path | bytes | bytearray | memoryview

_Self = TypeVar("_Self")


def settled(source: Source) -> str | bytes:
    """The same model, whatever later happens to the working folder or to a mutable buffer."""
    if isinstance(source, str | os.PathLike):
        return os.path.abspath(source)
    if not isinstance(source, bytes | bytearray | memoryview):
        raise TypeError(f"a model must be a path or bytes, not {type(source).__name__}")
    return bytes(source)


class Configured:
    """Pickles and copies as its configuration: the native object is made again from that.

    Attributes that a subclass adds go along as usual.
    """

    # What `_open` sets.
    _opened: ClassVar[tuple[str, ...]] = ("_native",)

    def _open(self) -> None:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._opened}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()


class Closing:
    """Closes at the end of a `with` block."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
