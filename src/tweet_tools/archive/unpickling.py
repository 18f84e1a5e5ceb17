"""Load a pickle without running anything that it names.

Every class and function becomes an inert recorder of what the pickle gave it. Not even
`numpy.ndarray` is real: a file could make it take raw bytes for pointers.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO

from average_degree import Failure
from tweet_reader.compression import Block, Loss, compression_of, unpack
from tweet_reader.errors import naming
from tweet_reader.packaging import read_blocks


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


def new_recorder(module: str, name: str) -> type[Record]:
    return type(name, (Record,), {"origin": f"{module}.{name}"})


class InertUnpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, encoding="latin-1")
        self.recorder = cache(new_recorder)  # A pickle can change a class, so none is shared.

    def find_class(self, module: str, name: str) -> Any:
        return self.recorder(module, name)


def kind(value: Any) -> str:
    """Return a recorded name without its module, since names move from version to version."""
    return value.__name__ if isinstance(value, type) else type(value).__name__


def refusal(value: Any, where: str) -> Failure:
    what = getattr(value, "origin", kind(value))
    return Failure(f"refused, because it holds a {what!a:.100} {where}")


def raw(data: Any) -> bytes:
    """Return the bytes within `py_buffer(bytearray(…))` and the like; in protocol 2, text."""
    while isinstance(data, Record):
        data = data.args[0] if data.args else b""
    return data.encode("latin-1") if isinstance(data, str) else bytes(memoryview(data))


class Unpacked(io.RawIOBase):
    """Decompressed blocks, as a file."""

    def __init__(self, blocks: Iterator[Block]) -> None:
        self.blocks = blocks
        self.rest = memoryview(b"")  # Of the current block.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.rest:
            block = next(self.blocks, b"")
            if isinstance(block, Loss):
                raise Failure(str(block))
            self.rest = memoryview(block)
        size = min(len(buffer), len(self.rest))
        buffer[:size] = self.rest[:size]
        self.rest = self.rest[size:]
        return size


def load(path: str) -> Any:
    with open(path, "rb") as stored, naming(path):
        file: BinaryIO = stored
        compression = compression_of(stored.peek())
        if compression:
            file = io.BufferedReader(Unpacked(unpack(read_blocks(stored), compression)))
        content = InertUnpickler(file).load()
        if file.read(1):
            raise Failure("more follows its first pickle; save each on its own")
        return content
