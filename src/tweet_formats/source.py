"""The file that is being read, and the pages that every reader makes of it."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import IO, Any, NoReturn

Json = dict[str, Any]
Text = tuple[list[bytes], bool]  # Some lines in UTF-8; and whether that is a whole file, as one.
FIRST_PAGE = 256  # Rows. If they settle how a file is read, workers can share the rest.
PAGE = 1 << 17  # Bytes of a table at a time: few enough to stay in the processor's cache.
HEAD = 1 << 20  # Bytes from which a file is recognised.
MAX_SPILL = 100 << 30


@dataclass
class Page:
    """Some consecutive rows, as a list of cells under each name."""

    columns: dict[str, list[Any]] = field(default_factory=dict)
    numbers: list[int] = field(default_factory=list)  # Each row's line, from 1 within the page.
    faults: list[tuple[int, str]] = field(default_factory=list)  # Lines that gave no row, and why.
    notices: int = 0
    lines: int = 0
    size: int = 0  # Its bytes, if the script cannot tell them.
    records: list[Json] | None = None  # The rows whole, where they were JSON.


@dataclass
class Source:
    script: Any  # `average_degree`, which lends its JSON parser, its times, errors and limits.
    parser: Any  # Its `Parser`: what the caller wants of a tweet, and the user's options.
    first: list[Text]  # What has been read so far,
    rest: Iterator[Text]  # and what has not.
    name: str
    span: tuple[int, int] | None  # This process's share of the bytes, if it has only a share.

    @cached_property
    def head(self) -> bytes:
        head = bytearray()
        for line in chain.from_iterable(lines for lines, _ in self.first):
            head += line[:HEAD]
            if len(head) >= HEAD:
                break
        return bytes(head).removeprefix(b"\xef\xbb\xbf")

    @property
    def follows(self) -> bool:
        """Whether another process has the start, and so all of a file that cannot be shared."""
        return bool(self.span and self.span[0])

    def texts(self) -> Iterator[Text]:
        return chain(self.first, self.rest)

    def lines_between(self, start: int, end: int) -> Iterator[list[bytes]]:
        """Yield the lines of a plain file from one line's start to another's, some at a time."""
        with open(self.name, "rb", PAGE) as file:
            file.seek(start)
            while (left := end - file.tell()) > 0:
                if not (lines := file.readlines(max(min(left - 1, PAGE), 1))):
                    return
                if len(lines[-1]) > self.script.MAX_RECORD + 1:
                    self.refuse(self.script.TOO_LONG)
                yield lines

    def refuse(self, why: str) -> NoReturn:
        raise self.script.NoTweets(f"{self.name}: {why}")

    def spill(self, file: IO[bytes], data: bytes, cure: str) -> None:
        """Write to a temporary file, which may take half the free space and at most 100 GB."""
        if file.tell() > min(shutil.disk_usage(tempfile.gettempdir()).free, MAX_SPILL):
            self.refuse(f"too large to set aside in {tempfile.gettempdir()}; {cure}")
        file.write(data)
