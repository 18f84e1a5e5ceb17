"""What every format has in common. To add one, write a module here and list it in `detect.py`.

The module has a function `examine(sample, parser)`, which looks at the start of a file and

- returns None, if the file has another format;
- raises `Refusal`, if the file cannot be read, or `NotTweets`, if it plainly holds no tweets; or
- returns a `Layout`: a frozen record of what was detected, with a method that reads the file.

`examine` must look at a fixed number of records, because the size of a chunk depends on how the
file arrives. A format that is a table leaves the roles of its columns to `columns/read.py`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from tweet_reader.files.lines import BYTE_ORDER_MARK, Chunk, Span, line_start
from tweet_reader.model.batch import Batch
from tweet_reader.model.parser import Parser


class FileText(NamedTuple):
    """The text to be read: all of a file's, or that of one span."""

    name: str  # A path, unless it is a pipe's or an open stream's.
    chunks: Iterable[Chunk]
    span: Span | None = None


class RecordGoesOn(Exception):
    """A span's last lines were left unread, because their record ends in a later span."""

    def __init__(self, *, lines: int) -> None:
        self.lines = lines


@dataclass(frozen=True, kw_only=True)
class Layout(ABC):
    """How to read one file. A layout is sent to worker processes, so it must pickle."""

    is_collection: bool = True  # If not, it is a stream, whose own order counts.
    first_time: int | None = None  # Of its first tweet, if examining has read that.
    can_be_shared: bool = False  # Whether each span can be read without the others.
    is_text_table: bool = False  # Whether it is a table in lines of text, as CSV and flat JSON are.
    why_not_tweets: str = ""  # Why the file's start shows no tweets. It is skipped if none follow.

    @abstractmethod
    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        """Yield all that the source holds, in its order. This too may raise `Refusal`."""

    def record_start(self, path: str, offset: int) -> int:
        """Return where a span may start or end, at or after a byte of a plain file."""
        return line_start(path, offset)


# The start of a file, which each format examines in turn.


HEAD = 1 << 20  # Bytes.
JSON_START = re.compile(rb"\s*(\{|\[\s*[{\]]|\[\s*\[\s*\{)")
JSON_LINE = re.compile(rb'^\{".*\}\s*$', re.MULTILINE)
# X's archives.
JAVASCRIPT_START = re.compile(rb"\s*(?:window\.(YTD|__THAR)|Grailbird\.data)[\w.]*\s*=")


def first_bytes(chunks: Iterable[Chunk], size: int) -> bytes:
    """Join the first lines until they have so many bytes. Only a line over that size is cut."""
    joined = bytearray()
    for line in chain.from_iterable(chunk.lines for chunk in chunks):
        joined += line[:size]
        if len(joined) >= size:
            break
    return bytes(joined)


class FileSample:
    """The start of a file. What one format has read of it is kept for the next."""

    def __init__(self, name: str, chunks: Iterator[Chunk], is_live: bool) -> None:
        self.name = name
        self.is_live = is_live  # If so, asking for more lines may block for ever.
        self.seen: list[Chunk] = []
        self._unseen = chunks

    def chunks(self) -> Iterator[Chunk]:
        """Yield chunks from the first on, and keep them for whoever looks next."""
        for place in count():
            if place == len(self.seen):
                following = next(self._unseen, None)
                if following is None:
                    return
                self.seen.append(following)
            yield self.seen[place]

    def whole_file(self) -> Iterator[Chunk]:
        """Give up the sample, and return all chunks without keeping them."""
        return chain(self.seen, self._unseen)

    @cached_property
    def head(self) -> bytes:
        """The first megabyte, however the file arrives."""
        return first_bytes(self.chunks(), HEAD).removeprefix(BYTE_ORDER_MARK)

    def starts_with(self, *marks: bytes) -> bool:
        """Return whether the file starts with one of some marks. Only its first line is read."""
        lines = chain.from_iterable(chunk.lines for chunk in self.chunks())
        return next(lines, b"").startswith(marks)

    @property
    def has_loss(self) -> bool:
        """Whether some of the sample could not be decompressed."""
        return any(chunk.loss for chunk in self.seen)

    @property
    def starts_like_json(self) -> bool:
        return bool(JSON_START.match(self.head) or JAVASCRIPT_START.match(self.head))


Examine = Callable[[FileSample, Parser], Layout | None]
