"""Read back the CSV of `average-degree --every` or of `hashtag-trends`."""

from __future__ import annotations

import csv
import io
import os
import re
import sys
from contextlib import suppress
from itertools import chain
from typing import Any

import average_degree as core
from average_degree import Failure
from tweet_tools.figure.recording import Point

HEADER = re.compile(r'\W*time[" ]*([,;\t])[" ]*nodes', re.IGNORECASE)


class Replayed(io.RawIOBase):
    """A pipe with its first bytes put back."""

    def __init__(self, head: bytes, pipe: Any) -> None:
        self.head, self.pipe = head, pipe

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self.pipe.fileno())

    def read(self, size: int = -1, /) -> bytes:
        head, self.head = self.head, b""
        return head or self.pipe.read(size)


def open_source(source: str) -> Any:
    return sys.stdin.buffer.raw if source == "-" else open(source, "rb")  # type: ignore[union-attr]


def is_series(source: str) -> bool:
    if source == "-":
        head = (pipe := open_source(source)).read(core.BLOCK)
        if pipe.seekable():
            pipe.seek(-len(head), os.SEEK_CUR)
        else:
            sys.stdin = io.TextIOWrapper(io.BufferedReader(Replayed(head, pipe)))
    elif os.path.isfile(source):
        with open_source(source) as file:
            head = file.read(core.BLOCK)
    else:
        return False
    with suppress(Failure, StopIteration):  # The reader names any fault.
        lines, _ = next(core.read_texts(io.BytesIO(head), source, 4096))
        return bool(HEADER.match(core.to_text(lines[0][:99])))
    return False


def point_of(row: dict[str, str]) -> Point:
    def number(name: str) -> float:
        return float(row[name].replace(",", "."))

    degree = core.format_degree(int(number("nodes")), int(number("edges")))
    point = Point(core.parse_time(row["time"]), float(degree))
    if "shared_degree" not in row:
        return point
    tweets = int(number("tweets"))  # The table has no scores, so its rising are ranked by volume.
    rising = tuple((tag, tweets / at) for at, tag in enumerate(row["rising"].split(), 1))
    more = tweets, int(number("retweets")), bool(number("partial")), rising
    return Point(point.time, point.degree, number("shared_degree"), *more)


def read_series(source: str) -> list[Point]:
    """Return the rows by time, also after `>>` repeated the header or a spreadsheet changed it."""
    with open_source(source) as file:
        lines = chain.from_iterable(lines for lines, _ in core.read_texts(file, source))
        text = core.to_text(b"".join(lines)).replace("\ufeff", "")
    match = HEADER.match(text)
    table = csv.reader(io.StringIO(text, newline=""), delimiter=match[1] if match else ",")
    names, points = list[str](), []
    for cells in table:
        if HEADER.match(",".join(cells)):
            names = [cell.strip().lower() for cell in cells]
        elif "".join(cells).strip():
            try:
                points.append(point_of(dict(zip(names, map(str.strip, cells), strict=False))))
            except (ValueError, KeyError, OverflowError):
                place = f"{source}:{table.line_num}"
                raise Failure(f"{place}: not an ISO time and numbers; repair that row") from None
    return sorted(points, key=lambda point: point.time)
