"""Split text into chunks of whole lines, from a stream or from one span of a plain file."""

import io
import mmap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from average_degree import Failure
from tweet_reader.files.compression import Block, LostData

MAX_RECORD = 256 << 20
TOO_LONG = (
    "one record is over the limit of 256 MB; write one tweet on each line, for example with jq -c "
    "'.[]'"
)
SPAN_CHUNK = 128 << 10  # Bytes of a span at a time: few enough to stay in the processor's cache.
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass
class Chunk:
    """Some consecutive lines in UTF-8, each with its line end."""

    lines: list[bytes]
    first_number: int = 1  # Of the first line, within the stream or the span.
    is_document: bool = False  # Whether the only item of `lines` is a whole file.
    loss: LostData | None = None  # Set if the next line was lost in corrupt compressed data.
    decoded: list[Any] | None = None  # The lines' JSON values, if examining has decoded them all.

    @property
    def next_number(self) -> int:
        return self.first_number + len(self.lines)


class Span(NamedTuple):
    """A range of a file's bytes."""

    start: int
    end: int


def to_text(data: bytes) -> str:
    """Decode UTF-8 so that different bytes, however wrong, give different texts."""
    return data.decode("utf-8", "surrogateescape")


def _check_length(length: int, name: str) -> None:
    if length > MAX_RECORD:
        raise Failure(f"{name}: {TOO_LONG}")


def line_chunks(blocks: Iterable[Block], name: str) -> Iterator[Chunk]:
    """Yield lines as soon as they are complete."""
    unfinished = bytearray()
    number = 1
    for block in blocks:
        if isinstance(block, LostData):
            yield Chunk([], number, loss=block)
            unfinished.clear()
            number += 1
        elif block:
            lines = io.BytesIO(block).readlines()
            unfinished += lines[0]
            is_finished = unfinished.endswith(b"\n")
            _check_length(len(unfinished) - is_finished, name)
            if is_finished:
                lines[0] = bytes(unfinished)
                unfinished.clear()
                if not block.endswith(b"\n"):
                    unfinished += lines.pop()
                yield Chunk(lines, number)
                number += len(lines)
    if unfinished:
        yield Chunk([bytes(unfinished)], number)


def document_chunks(blocks: Iterable[Block], name: str) -> Iterator[Chunk]:
    """Yield all of a text as one chunk."""
    text = bytearray()
    for block in blocks:
        if isinstance(block, LostData):
            line = text.count(b"\n") + 1
            raise Failure(f"{name}:{line}: the JSON breaks off: {block}; fetch the file again")
        text += block
        _check_length(len(text) - text.endswith(b"\n"), name)
    yield Chunk([bytes(text)], is_document=True)


def blocks_of(chunks: Iterable[Chunk]) -> Iterator[Block]:
    """Put lines together again, for a format that is not made of them."""
    for chunk in chunks:
        yield b"".join(chunk.lines)
        if chunk.loss:
            yield chunk.loss


def line_start(path: str, offset: int) -> int:
    """Return where the first line starts at or after a byte, or else the file's end."""
    if offset == 0:
        return 0
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
        line_end = view.find(b"\n", offset - 1)
        return len(view) if line_end < 0 else line_end + 1


def lines_back(path: str, offset: int, count: int) -> int:
    """Return where a line starts, so many lines before the one that starts at a byte."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
        for _ in range(count):
            offset = view.rfind(b"\n", 0, offset - 1) + 1
    return offset


class SpanLines:
    """The lines of a plain file from one line's start to another's."""

    def __init__(self, path: str, span: Span) -> None:
        self.path = path
        self.span = span
        self.count = 0  # So far.

    def __iter__(self) -> Iterator[Chunk]:
        start, end = self.span
        if start >= end:
            return
        with open(self.path, "rb") as file:
            view = mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ)
        with view:
            last_start = view.rfind(b"\n", 0, end - 1) + 1  # Only this line can be that long.
            _check_length(end - 1 - last_start, self.path)
            view.seek(start)
            wanted = 16
            while view.tell() < end:
                before = view.tell()
                lines = list(islice(iter(view.readline, b""), wanted))
                wanted = max(1, len(lines) * SPAN_CHUNK // (view.tell() - before))
                yield Chunk(lines, self.count + 1)
                self.count += len(lines)
