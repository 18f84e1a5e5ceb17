"""One run of a command that reads IN and writes OUT, from checking OUT to printing the summary."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain

from average_degree import SUMMARY, HashtagWindow
from tweet_reader.batch import Parser
from tweet_reader.reader import Reader
from tweet_tools.analysis.calendar import window_length
from tweet_tools.analysis.degree_series import (
    DEGREES_HEADER,
    degree_lines,
    sample_every,
    series_lines,
)
from tweet_tools.cli import options
from tweet_tools.cli.errors import run, say
from tweet_tools.cli.options import with_field_options
from tweet_tools.cli.output import protect_tweets, write_texts


class Session:
    def __init__(self, args: argparse.Namespace, reader: Reader) -> None:
        self.args = args
        self.reader = reader
        self.window: HashtagWindow | None = None

    def open_window(self, step: int | None = None) -> HashtagWindow:
        """Make the window that the options ask for. The summary will tell of its late tweets."""
        seconds = window_length(self.args.window, step)
        self.window = HashtagWindow(seconds, self.args.ignore_case)
        return self.window

    def print_summary(self) -> None:
        tally = self.reader.tally
        if not self.args.quiet:
            say(tally.summary(self.window))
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
def open_session(args: argparse.Namespace, parser: Parser, own_header: bytes) -> Iterator[Session]:
    """Guard OUT and start reading IN. End with the summary, unless the run fails."""
    reader = Reader(
        args.source,
        with_field_options(parser, args),
        order=args.order,
        strict=args.strict,
        jobs=args.jobs,
        quiet=args.quiet or writes_to_terminal(args),  # A bar would garble the lines.
    )
    protect_tweets(args.out, inputs=reader.places, own_header=own_header)
    session = Session(args, reader)
    with finish_even_if_interrupted(reader, session.print_summary), reader:
        yield session


# The full `average-degree` command. The script hands over to `run_in_full`.


EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h or 7d):
  average-degree tweets.txt output.txt
  average-degree hourly_files/ series.csv --every 10m --window 1h"""


def write_degrees(args: argparse.Namespace) -> None:
    """Read IN into the window, and write a line for each tweet or, with --every, a time series."""
    parser = Parser(only_edges=bool(args.every) and args.order != "file")
    with open_session(args, parser, own_header=DEGREES_HEADER) as session:
        reader = session.reader
        window = session.open_window(args.every)
        write_texts(args.out, texts_of(reader, window, args.every), reader)


def texts_of(reader: Reader, window: HashtagWindow, step: int | None) -> Iterator[str]:
    if step:
        yield from series_lines(sample_every(step, window, chain.from_iterable(reader)))
    else:
        for rows in reader:
            yield degree_lines(window, rows)


def run_in_full() -> int:
    parser = options.command_line(SUMMARY, EXAMPLES)
    options.add_in(parser)
    options.add_out(parser)
    options.add_window_options(parser)
    parser.add_argument("--every", metavar="D", type=options.step, help="write a series")
    return run(write_degrees, parser)
