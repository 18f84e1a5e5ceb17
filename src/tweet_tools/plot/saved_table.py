"""Read a table that `average-degree --every` or `hashtag-trends` has saved, in order to draw it."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import BinaryIO, NamedTuple

from average_degree import Damaged, Failure, format_degree, parse_time
from tweet_reader.files.compression import LostData
from tweet_reader.files.lines import to_text
from tweet_reader.files.packaging import BLOCK, detect_packaging, read_blocks
from tweet_reader.model.errors import Refusal
from tweet_reader.parallel import unbuffered_stdin
from tweet_tools.analysis.baseline import Band
from tweet_tools.analysis.calendar import UTC, Length, Zone, zone_at_offset
from tweet_tools.analysis.window_table import Rising
from tweet_tools.plot.data import PlotData, Point, steps_in, thin
from tweet_tools.plot.volume import volume_of_table

HEADER = re.compile(r'\W*time[" ]*(?P<delimiter>[,;\t])[" ]*nodes', re.IGNORECASE)
OFFSET = re.compile(r"[+-]\d\d:\d\d$")


class SavedTable(NamedTuple):
    """The rows of a saved table, as points."""

    points: list[Point]
    zone: Zone  # The offset of its first row.

    @property
    def window(self) -> Length | None:
        """The windows' length, if the rows tell it and it is the same in all."""
        lengths = {point.time - point.start for point in self.points if point.start}
        return Length(lengths.pop()) if len(lengths) == 1 else None

    @property
    def step(self) -> int:
        return min(filter(None, steps_in(self.points)), default=1)

    @property
    def windows_are_consecutive(self) -> bool:
        """Whether each window starts where the one before it ends. Empty ones may lack a row."""
        if not all(point.start for point in self.points):
            return False
        pairs = pairwise(self.points)
        return all(after.start == point.time for point, after in pairs if not point.is_idle)


class PeekedPipe(io.RawIOBase):
    """A pipe with its first bytes put back."""

    def __init__(self, head: bytes, pipe: BinaryIO) -> None:
        self.head = head
        self.pipe = pipe

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.pipe.fileno()

    def read(self, size: int = -1, /) -> bytes:
        if not self.head:
            return self.pipe.read(size)
        head = self.head
        self.head = b""
        return head


def _peek_at_stdin() -> bytes:
    """Return the first bytes of standard input, and leave them there for whoever reads it."""
    stdin = unbuffered_stdin()
    head = stdin.read(BLOCK)
    if stdin.seekable():
        stdin.seek(-len(head), os.SEEK_CUR)
    else:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(PeekedPipe(head, stdin)))
    return head


def _text_blocks(file: BinaryIO, name: str) -> Iterator[bytes]:
    _, blocks = detect_packaging(read_blocks(file), name)
    for block in blocks:
        if isinstance(block, LostData):
            raise Failure(f"{name}: {block}; fetch it again")
        yield block


def is_series(source: str) -> bool:
    if source == "-":
        head = _peek_at_stdin()
    elif os.path.isfile(source):
        with open(source, "rb") as file:
            head = file.read(BLOCK)
    else:
        return False
    try:
        start = next(_text_blocks(io.BytesIO(head), source))
    except (Failure, Refusal):
        return False  # The reader will name the fault.
    return bool(HEADER.match(to_text(start[:99])))


def read_series(source: str) -> SavedTable:
    """Return the rows by time, also after `>>` repeated the header or a spreadsheet changed it."""
    with unbuffered_stdin() if source == "-" else open(source, "rb") as file:
        text = to_text(b"".join(_text_blocks(file, source))).replace("\ufeff", "")
    header = HEADER.match(text)
    delimiter = header["delimiter"] if header else ","
    table = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    names: list[str] = []
    points: list[Point] = []
    zone = UTC
    for cells in table:
        cells = [cell.strip() for cell in cells]
        if HEADER.match(",".join(cells)):
            names = [cell.lower() for cell in cells]
        elif any(cells):
            try:
                row = dict(zip(names, cells, strict=False))
                if not points:
                    zone = _zone_of(row["time"])
                points.append(_point_of(row))
            except (ValueError, KeyError, OverflowError):
                place = f"{source}:{table.line_num}"
                raise Failure(
                    f"{place}: this row does not have an ISO time and numbers; repair it"
                ) from None
    return SavedTable(sorted(points, key=attrgetter("time")), zone)


def contents_of_series(source: str, zone: Zone | None, *, has_baseline: bool) -> PlotData:
    """Return what the picture of a saved table shows."""
    series = read_series(source)
    points = thin(series.points)
    if not has_baseline:
        points = [point._replace(band=None) for point in points]
    contents = PlotData(
        points=points,
        zone=zone or series.zone,
        window=series.window,
        step=series.step,
        windows_are_consecutive=series.windows_are_consecutive,
    )
    contents.volume = volume_of_table(contents)
    return contents


def _zone_of(time: str) -> Zone:
    as_if_in_utc = parse_time(OFFSET.sub("", time))
    return zone_at_offset(as_if_in_utc - parse_time(time))


def _start_of(row: dict[str, str]) -> int:
    try:
        return parse_time(row.get("start", ""))
    except Damaged:  # The table has no such column, or its window reaches back beyond 1970.
        return 0


def _point_of(row: dict[str, str]) -> Point:
    def number(name: str) -> float:
        return float(row[name].replace(",", "."))

    degree = format_degree(int(number("nodes")), int(number("edges")))
    point = Point(parse_time(row["time"]), float(degree))
    if "shared_degree" not in row:
        return point
    tweets = int(number("tweets"))
    ranked = enumerate(row["rising"].split(), 1)
    has_band = all(name in row for name in Band._fields)
    return point._replace(
        band=Band(*map(number, Band._fields)) if has_band else None,
        shared=number("shared_degree"),
        tweets=tweets,
        retweets=int(number("retweets")),
        partial=bool(number("partial")),
        start=_start_of(row),
        # The table has no scores, so its rising hashtags are ranked by volume.
        rising=tuple(Rising(tag, tweets / rank) for rank, tag in ranked),
    )
