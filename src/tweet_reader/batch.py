"""What reading gives: rows, in batches, with what else was found beside them."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from average_degree import Tags

# A tweet's time, its hashtags, and whatever `Parser.extract` made of it. Workers send millions of
# these, and a named tuple takes several times as long to make and to pickle. Unpack it by name.
Row = tuple[int, Tags, Any]
time_of = itemgetter(0)
tags_of = itemgetter(1)


class Fault(NamedTuple):
    """One damaged record."""

    line: int  # Counted from 1 within the file, or within the span of it that was read.
    rows_before: int  # In its batch.
    cause: str


class Remark(NamedTuple):
    """A line for the summary."""

    text: str
    below_window: int | None = None  # Then it matters only to a window of fewer seconds.
    is_on_fields: bool = False  # Whether it says how a table's fields were read.


@dataclass
class Batch:
    """What some consecutive records held."""

    rows: list[Row] = field(default_factory=list)
    damage: list[Fault] = field(default_factory=list)
    rejected: int = 0  # Of that damage: tweets that were read, but that `extract` would not take;
    bad_rows: int = 0  # and rows of a table that could not be read.
    notices: int = 0
    left_out: int = 0  # Tweets that have no row; see `keep_only_edges`.
    remarks: list[Remark] = field(default_factory=list)
    # The rest is about their file.
    sheet: str = ""  # Of a workbook that has several. Each counts as a file.
    file_start: bytes = b""
    is_collection: bool = False  # Then the file is no stream, and must be sorted.
    seems_other: str = ""  # Why it is passed over, unless it has tweets: as FILE: cause.
    size: int = 0  # Bytes on disk that are done with, for the progress bar.
    span_lines: int = 0  # In a span's last batch: how many lines the span had.
    resume_at: int | None = None  # There too: the byte at which the next span must start instead.

    @property
    def tweets(self) -> int:
        return len(self.rows) + self.left_out

    def keep_only_edges(self) -> None:
        """Leave out most rows, before they are sent and sorted. Once in order, a row without edges
        matters only as the first or the last, or as the sign that there were hashtags at all."""
        rows = self.rows
        if not rows or self.damage:  # Each fault counts the rows before it.
            return
        landmarks = {
            min(rows, key=time_of),
            max(rows, key=time_of),
            *islice(filter(tags_of, rows), 1),
        }
        self.rows = [row for row in rows if len(tags_of(row)) > 1]
        self.rows += [row for row in landmarks if len(tags_of(row)) < 2]
        self.left_out = len(rows) - len(self.rows)

    def add_fault(self, line: int, cause: object) -> None:
        self.damage.append(Fault(line, self.tweets, str(cause)))
