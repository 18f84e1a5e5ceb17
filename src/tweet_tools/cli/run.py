"""One run of a command that reads IN and writes OUT, from checking OUT to printing the summary."""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

from average_degree import DEFAULT_SECONDS, DEGREE_LINE, SUMMARY, HashtagWindow, has_only_lines
from tweet_reader.model.parser import Parser
from tweet_reader.model.summary import Tally
from tweet_reader.reader import Reader
from tweet_reader.system import Interruption
from tweet_tools.analysis.calendar import Length, Schedule, WindowOptions, length, step_length
from tweet_tools.analysis.degree_series import (
    SERIES_HEADER,
    ReportingWindow,
    degrees_after,
    series_lines,
    sizes_at_ticks,
)
from tweet_tools.cli import options
from tweet_tools.cli.errors import WrongCall, run_command, say
from tweet_tools.cli.options import with_field_options
from tweet_tools.cli.output import IsOwn, protect_tweets, starts_with, write_texts


def _print_summary(tally: Tally, *, quiet: bool) -> None:
    if not quiet:
        say(tally.summary())
    elif tally.damaged:
        say(tally.warning())


@contextmanager
def finish_even_if_interrupted(reader: Reader, finish: Callable[[], None]) -> Iterator[None]:
    """Call a function after a block that reads; also after Ctrl-C, which is how a live run ends."""
    try:
        yield
    except KeyboardInterrupt:
        if reader.live:
            finish()
        raise
    finish()


def writes_to_terminal(args: argparse.Namespace) -> bool:
    return bool(args.out == "-" and os.isatty(1))


@contextmanager
def open_reader(args: argparse.Namespace, parser: Parser, *, is_own: IsOwn) -> Iterator[Reader]:
    """Guard OUT and start reading IN. End with the summary, unless the run fails."""
    interruption = Interruption()
    reader = Reader(
        args.source,
        with_field_options(parser, args),
        order=args.order,
        strict=args.strict,
        jobs=args.jobs,
        quiet=args.quiet or writes_to_terminal(args),  # A bar would garble the lines.
        interruption=interruption,
    )
    protect_tweets(args.out, inputs=reader.places, is_own=is_own)
    summarise = partial(_print_summary, reader.tally, quiet=args.quiet)
    with finish_even_if_interrupted(reader, summarise), reader:
        yield reader
        if interruption.has_happened:
            raise KeyboardInterrupt


def add_window_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a command that keeps the challenge's window."""
    add = parser.add_argument
    add(
        "--window",
        metavar="D",
        type=length,
        help="the length of the window, such as 90s or 10m (default: 60s)",
    )
    add("--ignore-case", action="store_true", help="count #Rain and #rain as one hashtag")
    options.add_reading_options(parser)


def seconds_of_window(args: argparse.Namespace) -> int:
    """Return the length of a window that moves with each tweet."""
    window: Length | None = args.window
    if window is None:
        return DEFAULT_SECONDS
    if window.is_in_months:
        raise WrongCall("months differ in length, so give --window in days, as in 30d")
    return window.seconds


def open_window(seconds: int, args: argparse.Namespace, reader: Reader) -> HashtagWindow:
    """Return an empty window. The summary will say if the times are too coarse for it."""
    reader.tally.window_seconds = seconds
    return ReportingWindow(seconds, args.ignore_case, reader.tally.late)


# The full `average-degree` command. The script hands over to `run_in_full`.


EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h, 7d, 1w or 1mo):
  average-degree tweets.txt output.txt
  average-degree hourly_files/ series.csv --every 10m --window 1h"""


DEGREES_FORMATS = ("txt", "csv", "tsv")  # A number on each line is also a table of one column.
SERIES_FORMATS = ("csv", "txt")
is_degree_series = starts_with(SERIES_HEADER.encode() + rb"\r?\n")


def is_degrees(path: Path) -> bool:
    """Return whether `average-degree` could have written a file, with or without --every."""
    return is_degree_series(path) or has_only_lines(path, DEGREE_LINE)


def _write_degrees(args: argparse.Namespace) -> None:
    """Write a line for each tweet or, with --every, a time series."""
    if args.every:
        _write_series(args)
        return
    options.check_ending(args.out, *DEGREES_FORMATS)
    seconds = seconds_of_window(args)
    with open_reader(args, Parser(), is_own=is_degrees) as reader:
        window = open_window(seconds, args, reader)
        write_texts(args.out, _degrees_of(reader, window), reader, is_own=is_degrees)


def _degrees_of(reader: Reader, window: HashtagWindow) -> Iterator[str]:
    for rows in reader:
        yield degrees_after(rows, window)


def _write_series(args: argparse.Namespace) -> None:
    options.check_ending(args.out, *SERIES_FORMATS)
    schedule = WindowOptions(every=args.every, window=args.window).schedule(args.every)
    parser = Parser(only_edges=args.order != "file")
    with open_reader(args, parser, is_own=is_degrees) as reader:
        window = open_window(schedule.longest, args, reader)
        write_texts(args.out, _series_of(reader, window, schedule), reader, is_own=is_degrees)


def _series_of(reader: Reader, window: HashtagWindow, schedule: Schedule) -> Iterator[str]:
    rows = chain.from_iterable(reader)
    yield from series_lines(sizes_at_ticks(schedule, window, rows))


def run_in_full() -> int:
    """Run the script's loop with the project's reader and options. Return the exit status."""
    parser = options.command_line(SUMMARY, EXAMPLES)
    options.add_in(parser)
    options.add_out(parser)
    add_window_options(parser)
    parser.add_argument(
        "--every",
        metavar="D",
        type=step_length,
        help="write a CSV with a row every D, instead of a line for each tweet",
    )
    return run_command(_write_degrees, parser)
