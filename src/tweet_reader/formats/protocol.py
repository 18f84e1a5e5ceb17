"""What a format is. To add one, write a module in this folder and name it in `FORMATS`.

The module has one function, `examine(sample, parser)`. That looks at the start of a file, and

- returns None, if the file is not of its format;
- raises `Refusal`, if it is but cannot be read, or `NotTweets`, if it plainly holds none; or
- returns a `Layout`: a frozen record of all that it decided, which can read the file.

It looks at a number of records, and never at however many a chunk holds. A format that is a table
leaves its columns' roles to `table.conventions_for`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tweet_reader.batch import Batch
from tweet_reader.parser import Parser
from tweet_reader.raw.lines import Chunk, Span, line_start
from tweet_reader.raw.sample import Sample


class Source(NamedTuple):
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
    """It travels to worker processes, so it must pickle."""

    is_collection: bool = True  # If not, it is a stream, whose own order counts.
    first_time: int | None = None  # Of its first tweet, if examining has read that.
    can_be_shared: bool = False  # Whether each span can be read without the others.
    seems_other: str = ""  # Why its start shows no tweets. Unless some follow, it is passed over.

    @abstractmethod
    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        """Yield all that the source holds, in its order. This too may raise `Refusal`."""

    def record_start(self, path: str, offset: int) -> int:
        """Return where a span may start or end, at or after a byte of a plain file."""
        return line_start(path, offset)


Examine = Callable[[Sample, Parser], Layout | None]
