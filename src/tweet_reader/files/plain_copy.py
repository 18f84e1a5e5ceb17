"""Copy a large table from a pipe, a zip or a compressed file to a plain temporary file.

Workers can share only a plain file, and parsing takes several times as long as copying. The copy
has no name, so it disappears however the process ends. Workers open it through /proc.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

from tweet_reader.files.lines import Chunk, Span, SpanLines
from tweet_reader.files.spill import has_room_for_more

LARGEST_COPY = 16 << 30  # Bytes. It may also take no more than half of the free space.


class PlainCopy:
    """A temporary file with a table's text, and the rest of the text if copying stopped early.

    If `is_whole`, workers can read `path`. Otherwise one process reads the text from `chunks`.
    """

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self.not_copied = iter(chunks)
        self.file: IO[bytes] | None = None
        self.path = ""
        self.size = 0
        self.is_whole = False

    def make_if_larger_than(self, size: int) -> None:
        """Copy the text. Stop at corrupt compressed data, or where the disk has no more room."""
        if self.is_larger_than(size) and _can_start_workers():
            self.open()
        if not self.file:
            return
        for chunk in self.not_copied:
            if chunk.loss or not self.append(self.file, b"".join(chunk.lines)):
                self.not_copied = chain([chunk], self.not_copied)
                return
        self.is_whole = True

    def is_larger_than(self, size: int) -> bool:
        """Return whether the text has more than `size` bytes. The chunks read are put back."""
        seen = []
        for chunk in self.not_copied:
            seen.append(chunk)
            size -= sum(map(len, chunk.lines))
            if size < 0:
                break
        self.not_copied = chain(seen, self.not_copied)
        return size < 0

    def open(self) -> None:
        with suppress(OSError):  # There may be no folder for temporary files.
            self.file = tempfile.TemporaryFile(buffering=0)
            # The path names this process, because only a forked worker inherits its open files.
            process = os.path.realpath("/proc/self")
            self.path = f"{process}/fd/{self.file.fileno()}"
        if not os.path.isfile(self.path):
            self.close()

    def append(self, file: IO[bytes], text: bytes) -> bool:
        """Return whether all of a text was written."""
        if self.size > LARGEST_COPY or not has_room_for_more(file):
            return False
        with suppress(OSError):
            if file.write(text) == len(text):
                self.size += len(text)
                return True
        return False

    def chunks(self) -> Iterator[Chunk]:
        """Yield all of the text, for one process to parse."""
        yield from SpanLines(self.path, Span(0, self.size))
        self.close()
        yield from self.not_copied

    def close(self) -> None:
        if self.file:
            self.file.close()
            self.file = None


def _can_start_workers() -> bool:
    import multiprocessing  # Here, because a small input does not need it.

    return not multiprocessing.current_process().daemon  # The worker of a pool may start none.
