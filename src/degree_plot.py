#!/usr/bin/env python3
"""Draw when a conversation got dense, and what it was about.

python degree_plot.py tweets.txt picture.png
"""

from __future__ import annotations

import argparse
import csv
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import BinaryIO

import average_degree as core
from average_degree import Failure, HashtagWindow, Row
from command_support import file_format, moment, path_in, require
from graph_export import EARLIER_OUTPUT, XML_FORMATS, Table, write_graph

Curve = list[tuple[int, int]]  # Times, and the average degree in hundredths from then on.
SERIES_START = re.compile(rb'(?:\xef\xbb\xbf)?[" ]*time[" ]*[,;\t][" ]*nodes', re.IGNORECASE)
COLUMNS = 1500  # A curve needs no finer steps than a picture has pixels.

EXAMPLES = """examples:
  degree-plot tweets.txt peak.png
  degree-plot tweets/ noon.svg --window 10m --at 2016-03-24T12:00
  degree-plot tweets.txt peak.gexf      the same graph, for Gephi
  degree-plot series.csv series.pdf     from average-degree --every"""


def thin(curve: Curve) -> Curve:
    """Keep the first, lowest, highest and last point of each column of pixels."""
    if len(curve) <= 4 * COLUMNS:
        return curve
    busy = sum(after[0] - before[0] for before, after in pairwise(curve) if before[1])
    span = curve[-1][0] - curve[0][0]
    width = max(busy, span // 10) // COLUMNS + 1  # Long gaps are cut out of the picture.
    kept: Curve = []
    for _, group in groupby(curve, lambda point: point[0] // width):
        points = list(group)
        extremes = min(points, key=itemgetter(1)), max(points, key=itemgetter(1))
        kept += [points[0], *sorted(extremes, key=points.index), points[-1]]
    return kept


class Recording:
    """One pass over the tweets: the curve, and the tweets of the window at its peak or at `at`."""

    def __init__(self, window: HashtagWindow, at: int | None) -> None:
        self.window, self.at = window, at
        self.curve: Curve = []
        # The window's tweets and a few older ones. It only grows, until a new list replaces it,
        # so a list and a length remember a window without copying it.
        self.recent: list[Row] = []
        self.chosen: tuple[list[Row], int, int] | None = None  # That list, its length, the clock.

    def feed(self, rows: Iterable[Row]) -> None:
        window, peak, room = self.window, -1, 1024
        for row in rows:
            time, tags, _ = row
            if time == window.clock and len(tags) < 2 and self.curve:
                continue
            if self.at is not None and not self.chosen and time > self.at:
                self.chosen = self.recent, len(self.recent), self.at
            if self.curve and time > window.clock + window.seconds + 1:
                self.curve.append((window.clock + window.seconds + 1, 0))  # Empty during a gap.
            window.add(time, tags)
            if len(tags) > 1:
                self.recent.append(row)
            degree = core.hundredths(len(window.graph), window.edges)
            self.curve.append((window.clock, degree))
            if self.at is None and degree > peak:
                peak, self.chosen = degree, (self.recent, len(self.recent), window.clock)
            if len(self.recent) > room:
                self.recent = [
                    old for old in self.recent if old[0] >= window.clock - window.seconds
                ]
                room = 1024 + 2 * len(self.recent)
            if len(self.curve) > 100 * COLUMNS:
                self.curve = thin(self.curve)

    def chosen_window(self) -> HashtagWindow:
        seconds = self.window.seconds
        if self.at is not None and self.curve:
            first, last = self.curve[0][0], self.window.clock
            if not first <= self.at <= last + seconds:
                span = f"{core.format_time(first)} to {core.format_time(last)}"
                raise Failure(f"--at is outside the tweets; choose a time from {span}")
        rows, length, clock = self.chosen or (self.recent, len(self.recent), self.at or 0)
        window = HashtagWindow(seconds, self.window.ignore_case)
        window.advance(clock)
        for time, tags, _ in rows[:length]:
            window.add(time, tags)
        return window


def is_series(source: str) -> bool:
    if source == "-":
        return bool(SERIES_START.match(sys.stdin.buffer.peek(99)))  # type: ignore[union-attr]
    if os.path.isfile(source):
        with open(source, "rb") as file, suppress(Exception):  # The reader names any fault.
            blocks = core.utf8_blocks(file, source)
            return bool(SERIES_START.match(next(blocks) + next(blocks)))
    return False


def read_series(source: str) -> Curve:
    """Read the CSV of `--every`, also after a spreadsheet has changed its separator."""
    with sys.stdin.buffer if source == "-" else open(source, "rb") as file:
        lines = core.to_text(b"".join(core.utf8_blocks(file, source))).splitlines()
    rows, curve = csv.reader(lines[1:], delimiter=re.findall("[,;\t]", lines[0])[0]), []
    for row in (row for row in rows if "".join(row).strip()):
        try:
            nodes, edges = (int(cell.removesuffix(".0")) for cell in row[1:3])
            curve.append((core.parse_time(row[0]), core.hundredths(nodes, edges)))
        except ValueError:
            place = f"{source}:{rows.line_num + 1}"
            raise Failure(f"{place}: not an ISO time, nodes and edges; repair that row") from None
    return sorted(curve, key=itemgetter(0))


def save(
    args: argparse.Namespace, out: BinaryIO, curve: Curve, window: HashtagWindow | None
) -> str:
    """Write the picture or the graph. Return any remark about it."""
    form = file_format(args.out)
    if form in XML_FORMATS and window:
        nodes = ((tag, tag) for tag in window.graph)
        edges = ((a, b, edge["last_seen"]) for a, b, edge in window.graph.edges(data=True))
        write_graph(out, form, Table(nodes, edges, {"last_seen": "long"}))
        return ""
    from degree_figure import draw

    return draw(out, form, thin(curve), window, at_peak=args.at is None)


def plot(args: argparse.Namespace) -> str:
    picture = file_format(args.out) not in XML_FORMATS
    if picture:
        require("plot", "matplotlib")
    reader = core.open_reader(args, core.Parser())
    core.protect_tweets(args.out, [args.source, *reader.files], EARLIER_OUTPUT)
    if is_series(args.source):
        if not picture or args.at is not None:
            raise Failure("a series holds no graph; give the tweets as IN, or draw it without --at")
        with core.open_output(args.out) as out:
            return save(args, out, read_series(args.source), None)
    interrupted = False
    with reader, core.open_output(args.out) as out:
        recording = Recording(core.open_window(args), args.at)
        try:
            recording.feed(chain.from_iterable(reader))
        except KeyboardInterrupt:
            if not (interrupted := reader.live):  # A live run ends this way: draw what it saw.
                raise
        remark = save(args, out, recording.curve, recording.chosen_window())
    if interrupted:
        raise KeyboardInterrupt
    return f"{reader.tally.summary(recording.window.late, reader.order)}\n{remark}".strip()


def main() -> int:
    formats = partial(path_in, ("png", "svg", "pdf", *XML_FORMATS))
    out = {"type": formats, "help": "a .png, .svg or .pdf picture, or a .gexf or .graphml graph"}
    parser = core.command_line(__doc__, EXAMPLES, **out)
    parser.add_argument(
        "--at", metavar="TIME", type=moment, help="the window then, not at the peak"
    )
    return core.run(plot, parser)


if __name__ == "__main__":
    sys.exit(main())
