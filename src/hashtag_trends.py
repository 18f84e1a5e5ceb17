#!/usr/bin/env python3
"""Say what drove the average degree: a table of voices, volume, and top and rising hashtags.

python hashtag_trends.py tweets.csv -o table.csv --every 10m
"""

from __future__ import annotations

import argparse
import os
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import average_degree as core
from average_degree import HashtagWindow, Json, Reader, Row
from tweet_tools import table
from tweet_tools.arguments import IN_HELP, moment
from tweet_tools.counts import graph_of
from tweet_tools.selection import PARSER, Selection, add_filters
from tweet_tools.trends import Trends, round_step, spell_step
from tweet_tools.voices import Tweet

if TYPE_CHECKING:
    import networkx

__all__ = ["Window", "windows"]

EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h or 7d):
  hashtag-trends tweets.csv
  hashtag-trends monday/ tuesday.jsonl.gz -o table.csv --every 10m --exclude election
  cat live | hashtag-trends - --every 1m --window 10m"""
Place = str | os.PathLike[str]


@dataclass
class Window:
    """One row of the table, and the graph behind it."""

    time: int  # Where the window ends, in seconds since 1970.
    row: Json
    _tweets: list[Tweet] = field(repr=False)

    @cached_property
    def graph(self) -> networkx.Graph[str]:
        return graph_of(self._tweets)


def choose_step(reader: Reader, rows: Iterator[list[Row]], window: int | None) -> tuple[int, Any]:
    """Return a round step, and the rows. Unless they are happening now, that takes all of them."""
    first = list(islice(rows, 1))
    if reader.live and first and abs(first[0][-1][0] - time.time()) < 600:
        return 60, chain(first, rows)
    first += rows
    return round_step((row[0] for some in first for row in some), window), first


def follow(
    reader: Reader, selection: Selection, window: HashtagWindow, every: int | None, fixed: bool
) -> Iterator[Trends]:
    """Yield the trends at each tick. Unless the window is `fixed`, it is at least the step."""
    rows: Iterable[list[Row]] = selection.filtered(reader)
    if not every:
        every, rows = choose_step(reader, iter(rows), window.seconds if fixed else None)
        reader.tally.note(f"A row every {spell_step(every)}; choose another step with --every.")
    window.seconds = window.seconds if fixed else max(60, every)
    trends = Trends(window, every)
    for _ in trends.ticks(selection.distinct(rows, window.seconds)):
        yield trends


def windows(
    sources: Place | Sequence[Place],
    every: str | int | None = "10m",
    window: str | int | None = None,
    *,
    exclude: str | Sequence[str] = (),
    max_hashtags: int | None = None,
    no_retweets: bool = False,
    lang: str | Sequence[str] = (),
    since: str | int | date | None = None,
    until: str | int | date | None = None,
    ignore_case: bool = False,
    columns: dict[str, str] | None = None,
    time_format: str | None = None,
    **reading: Any,
) -> Iterator[Window]:
    """Yield a `Window` for each row of the table. `reading` is `order`, `strict` or `jobs`."""

    def several(value: Any) -> list[str]:
        return list(map(str, [value] if isinstance(value, str | os.PathLike) else value or ()))

    try:
        step = None if every is None else core.positive(str(every), core.duration)
        seconds = None if window is None else core.duration(str(window))
        period = [t if t is None or isinstance(t, int) else moment(str(t)) for t in (since, until)]
    except argparse.ArgumentTypeError as error:
        raise ValueError(str(error)) from None
    filters = several(exclude), max_hashtags, no_retweets, several(lang)
    selection = Selection(*filters, period[0], period[1], ignore_case)
    named = [f"{role}={name}" for role, name in (columns or {}).items()]
    parser = replace(PARSER, columns=named, time_format=time_format)
    reader = Reader(several(sources), parser, **reading)

    def each_window() -> Iterator[Window]:
        with reader:
            graph = HashtagWindow(seconds or 0)
            for trends in follow(reader, selection, graph, step, fixed=seconds is not None):
                yield Window(trends.tick, trends.row(), trends.now.tweets.copy())
        if reader.tally.damaged or graph.late:
            warnings.warn(f"not all counted:\n{reader.tally.summary(graph)}", stacklevel=2)

    return each_window()


def write_table(args: argparse.Namespace) -> None:
    selection = Selection.of(args)
    with core.session(args, table.TABLE_START, PARSER, 0) as (reader, window):
        ticks = follow(reader, selection, window, args.every, fixed=args.window is not None)
        rows = (trends.row() for trends in ticks)
        on_terminal = args.out == "-" and os.isatty(1)
        lines = table.aligned_lines(rows, reader.live) if on_terminal else table.csv_lines(rows)
        try:
            with core.open_output(args.out, reader) as out:
                for line in lines:
                    out.write(line.encode())
                    if reader.live:
                        out.flush()
        finally:
            for remark in selection.remarks():
                reader.tally.note(remark)


def main() -> int:
    add = (parser := core.command_line(__doc__, EXAMPLES)).add_argument
    add("source", metavar="IN", nargs="+", help=IN_HELP)
    add("-o", "--output", dest="out", metavar="TABLE.csv", default="-", help="write CSV there")
    step = partial(core.positive, convert=core.duration)
    add("--every", metavar="D", type=step, help="a row every D (default: a screenful)")
    add_filters(parser)
    return core.run(write_table, parser)


if __name__ == "__main__":
    sys.exit(main())
