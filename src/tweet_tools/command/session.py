"""One run of a command that reads IN and writes OUT: from guarding OUT to the summary."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from average_degree import HashtagWindow
from tweet_reader.batch import Parser
from tweet_reader.reader import Reader
from tweet_tools.analysis.series import window_length
from tweet_tools.command.guard import protect_tweets
from tweet_tools.command.options import with_field_options
from tweet_tools.command.terminal import say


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
def finishing(reader: Reader, finish: Callable[[], None]) -> Iterator[None]:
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
    with finishing(reader, session.print_summary), reader:
        yield session
