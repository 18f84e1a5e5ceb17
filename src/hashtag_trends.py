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
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from average_degree import HashtagWindow, Json, duration, not_empty
from tweet_reader.reader import Place, Reader
from tweet_tools.analysis.counts import graph_of
from tweet_tools.analysis.filters import Filters, add_filters
from tweet_tools.analysis.selection import Selection
from tweet_tools.analysis.series import window_length
from tweet_tools.analysis.steps import round_step, spell_step
from tweet_tools.analysis.trends import Trends
from tweet_tools.analysis.voices import PARSER, Tweet, time_of
from tweet_tools.command import options
from tweet_tools.command.output import write_texts
from tweet_tools.command.running import run
from tweet_tools.command.session import open_session, writes_to_terminal
from tweet_tools.command.terminal import harmless
from tweet_tools.export import table

if TYPE_CHECKING:
    import networkx

__all__ = ["Window", "windows"]

EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h or 7d):
  hashtag-trends tweets.csv
  hashtag-trends monday/ tuesday.jsonl.gz -o table.csv --every 10m --exclude election
  cat live | hashtag-trends - --every 1m --window 10m"""
JUST_NOW = 600  # Seconds.
LIVE_STEP = 60


@dataclass
class Window:
    """One row of the table, and the graph behind it."""

    time: int  # Where the window ends, in seconds since 1970.
    row: Json
    _tweets: list[Tweet] = field(repr=False)

    @cached_property
    def graph(self) -> networkx.Graph[str]:
        return graph_of(self._tweets)


def choose_step(
    batches: Iterator[list[Tweet]], *, live: bool, seconds: int | None
) -> tuple[int, Iterable[list[Tweet]]]:
    """Return a round step, and the tweets. Unless they are happening now, that takes them all."""
    held = list(islice(batches, 1))
    if live and held:
        newest = held[0][-1]
        if abs(newest.time - time.time()) < JUST_NOW:
            return LIVE_STEP, chain(held, batches)
    held += batches
    return round_step(map(time_of, chain.from_iterable(held)), seconds), held


def follow(
    reader: Reader,
    selection: Selection,
    window: HashtagWindow,
    *,
    step: int | None,
    seconds: int | None,
) -> Iterator[Trends]:
    """Yield the trends at each tick. The step and the window's seconds are chosen if need be."""
    batches: Iterable[list[Tweet]] = selection.filtered(reader)
    if not step:
        step, batches = choose_step(iter(batches), live=reader.live, seconds=seconds)
        reader.tally.note(f"A row every {spell_step(step)}; choose another step with --every.")
    window.seconds = window_length(seconds, step)
    trends = Trends(window, step)
    for _ in trends.ticks(selection.distinct(batches, window.seconds)):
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
    order: str | None = None,
    strict: bool = False,
    jobs: int | None = None,
    quiet: bool = True,
) -> Iterator[Window]:
    """Yield a `Window` for each row of the table. Wrong arguments are refused at once."""
    try:
        step = None if every is None else options.step(str(every))
        seconds = None if window is None else duration(str(window))
        filters = Filters(
            exclude=as_texts(exclude),
            max_hashtags=max_hashtags,
            no_retweets=no_retweets,
            lang=as_texts(lang),
            since=as_time(since),
            until=as_time(until),
            ignore_case=ignore_case,
        )
    except argparse.ArgumentTypeError as error:
        raise ValueError(str(error)) from None
    named = [f"{role}={name}" for role, name in (columns or {}).items()]
    parser = replace(PARSER, columns=named, time_format=time_format)
    reader = Reader(as_texts(sources), parser, order=order, strict=strict, jobs=jobs, quiet=quiet)
    return each_window(reader, Selection(filters), step=step, seconds=seconds)


def each_window(
    reader: Reader, selection: Selection, *, step: int | None, seconds: int | None
) -> Iterator[Window]:
    with reader:
        window = HashtagWindow()
        for trends in follow(reader, selection, window, step=step, seconds=seconds):
            yield Window(trends.tick, trends.row()._asdict(), trends.now.tweets.copy())
    if reader.tally.damaged or window.late:
        summary = harmless(reader.tally.summary(window))
        warnings.warn(f"not all counted:\n{summary}", stacklevel=2)


def as_texts(one_or_more: Place | Sequence[Place] | None) -> list[str]:
    if isinstance(one_or_more, str | os.PathLike):
        return [str(one_or_more)]
    return list(map(str, one_or_more or ()))


def as_time(value: str | int | date | None) -> int | None:
    if value is None or isinstance(value, int):
        return value
    return options.moment(str(value))


def write_table(args: argparse.Namespace) -> None:
    selection = Selection(Filters.of(args))
    with open_session(args, PARSER, own_header=table.TABLE_HEADER) as session:
        reader = session.reader
        window = session.open_window()
        ticks = follow(reader, selection, window, step=args.every, seconds=args.window)
        rows = (trends.row() for trends in ticks)
        if writes_to_terminal(args):
            lines = table.aligned_lines(rows, live=reader.live)
        else:
            lines = table.csv_lines(rows)
        try:
            write_texts(args.out, lines, reader)
        finally:  # A live run ends with Ctrl-C, and still gets its summary.
            for remark in selection.remarks():
                reader.tally.note(remark)


def main() -> int:
    parser = options.command_line(__doc__, EXAMPLES)
    options.add_window_options(parser)
    options.add_in(parser, nargs="+")
    parser.add_argument(
        "-o",
        "--output",
        dest="out",
        metavar="TABLE.csv",
        type=not_empty,
        default="-",
        help="write CSV there",
    )
    options.add_every(parser, help="a row every D (default: a screenful)")
    add_filters(parser)
    return run(write_table, parser)


if __name__ == "__main__":
    sys.exit(main())
