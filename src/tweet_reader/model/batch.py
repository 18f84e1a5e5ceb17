"""The rows that reading gives, in batches."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from average_degree import Tags

if TYPE_CHECKING:
    from tweet_reader.model.parser import Parser
    from tweet_reader.model.tweet import Tweet

# A tweet's time, its hashtags, and whatever `Parser.extract` made of it. Workers send millions of
# these, and a named tuple takes several times as long to make and to pickle. Unpack it by name.
Row = tuple[int, Tags, Any]
time_of = itemgetter(0)
tags_of = itemgetter(1)


class TweetAndValue(NamedTuple):
    """A tweet, and what a parser's `extract` has made of its JSON."""

    tweet: Tweet
    value: Any


class Fault(NamedTuple):
    """One damaged record."""

    line: int  # Counted from 1 within the file, or within the span of it that was read.
    rows_before: int  # In its batch.
    cause: str


class Remark(NamedTuple):
    """A line for the summary."""

    text: str
    below_window: int | None = None  # If set, only a window of fewer seconds gets this remark.
    is_about_fields: bool = False  # Whether it says how a file's fields or sheets were read.
    is_routine: bool = False  # If not, it warns of something that may make the numbers wrong.


class FileFindings(Protocol):
    """What some rows have shown that only their whole file can settle."""

    def add(self, other: Any) -> None:
        """Take in the findings of the file's next rows."""

    def check(self) -> None:
        """Raise `Refusal` if the whole file shows that it was read wrongly."""

    def remarks(self) -> Iterable[Remark]:
        """Return what the summary should say of the file."""


TAKEN_AS_UTC = "Times had no offset and were taken as UTC; for local times, give --input-timezone."


@dataclass
class Batch:
    """The rows, notices and damage of some consecutive records of one file."""

    rows: list[Any] = field(default_factory=list)  # Each a `Row`, or a `TweetParser`'s `Tweet`.
    damage: list[Fault] = field(default_factory=list)
    rejected: int = 0  # How many of the faults are tweets that `extract` would not take.
    bad_rows: int = 0  # How many of the faults are rows of a table.
    notices: int = 0
    left_out: int = 0  # Tweets that have no row; see `keep_only_edges`.
    remarks: list[Remark] = field(default_factory=list)
    findings: FileFindings | None = None  # Only a table has any.
    # The other fields describe the file that the rows came from.
    sheet: str = ""  # Of a workbook that has several. Each counts as a file.
    file_start: bytes = b""
    is_collection: bool = False  # Then the file is no stream, and must be sorted.
    why_not_tweets: str = ""  # FILE: cause. The file is skipped, unless tweets follow.
    size: int = 0  # Bytes on disk that are done with, for the progress bar.
    span_lines: int = 0  # In a span's last batch: how many lines the span had.
    resume_at: int | None = None  # In a span's last batch: the byte where the next must start.

    @property
    def tweets(self) -> int:
        """The number of tweets, including those that were left out."""
        return len(self.rows) + self.left_out

    def keep_only_edges(self, parser: Parser) -> None:
        """Drop the rows that cannot change a time series, so that they are not sent or sorted.

        A row with fewer than two hashtags matters only if it is the oldest or the newest, or if it
        shows that the input has hashtags at all.
        """
        rows = self.rows
        if not rows or self.damage:  # Each fault counts the rows before it.
            return
        hashtags_of = parser.hashtags_of
        times = list(map(parser.time_of, rows))
        tagged = list(filter(hashtags_of, rows))
        landmarks = [rows[times.index(min(times))], rows[times.index(max(times))], *tagged[:1]]
        self.rows = [row for row in tagged if len(hashtags_of(row)) > 1]
        for place, row in enumerate(landmarks):
            if len(hashtags_of(row)) < 2 and row not in landmarks[:place]:
                self.rows.append(row)
        self.left_out = len(rows) - len(self.rows)

    def add_fault(self, line: int, cause: object) -> None:
        """Record a damaged line, after the rows that the batch has so far."""
        self.damage.append(Fault(line, self.tweets, str(cause)))
