"""Load a pickle without running anything that it names.

Every class and function becomes an inert recorder of what the pickle gave it. Not even
`numpy.ndarray` is real: a file could make it take raw bytes for pointers.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, BinaryIO

import average_degree as core
from average_degree import Failure


class Record:
    """Stands in for an object, or for what a call returned."""

    origin = "Record"  # The module and name that the pickle asked for.
    args: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *args: Any, **_: Any) -> Record:
        record = super().__new__(cls)
        record.args = args
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *args: Any) -> Record:  # A recorded `partial` or `getattr` gets called.
        return Record(*args)

    def ignore(self, *_: Any) -> None:
        """Take the items of a container that we have no use for."""

    append = extend = add = __setitem__ = ignore


class InertUnpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, encoding="latin-1")
        self.recorder = cache(lambda origin, name: type(name, (Record,), {"origin": origin}))

    def find_class(self, module: str, name: str) -> Any:
        return self.recorder(f"{module}.{name}", name)


def kind(value: Any) -> str:
    """Return a recorded name without its module, since names move from version to version."""
    return value.__name__ if isinstance(value, type) else type(value).__name__


def refusal(value: Any, where: str) -> Failure:
    return Failure(
        f"refused, because it holds a {getattr(value, 'origin', kind(value))!a:.100} {where}"
    )


def raw(data: Any) -> bytes:
    """Return the bytes within `py_buffer(bytearray(…))` and the like; in protocol 2, text."""
    while isinstance(data, Record):
        data = data.args[0] if data.args else b""
    return data.encode("latin-1") if isinstance(data, str) else bytes(memoryview(data))


class Unpacked(io.RawIOBase):
    """The script's decompressed blocks, as a file."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.blocks, self.block = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.block = self.block or memoryview(next(self.blocks, b""))
        size = min(len(buffer), len(self.block))
        buffer[:size], self.block = self.block[:size], self.block[size:]
        return size


def load(path: str) -> Any:
    with open(path, "rb") as stored:
        file: BinaryIO = stored
        if start := next((start for start in core.PACKINGS if start.match(stored.peek())), None):
            blocks = iter(partial(stored.read, core.BLOCK), b"")
            unpacked = core.unpack(core.pieces(blocks, start, stored.peek()[:1]), start)
            file = io.BufferedReader(Unpacked(unpacked))
        content = InertUnpickler(file).load()
        if rest := file.read(999):
            lost = core.LOST.search(core.to_text(rest))
            raise Failure(
                lost[1] if lost else "more follows its first pickle; save each on its own"
            )
        return content
