"""`average-degree` in full: any input, every option, and the fast reader."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from itertools import chain

from average_degree import SUMMARY, HashtagWindow
from tweet_reader.batch import Parser
from tweet_reader.reader import Reader
from tweet_tools.analysis.series import DEGREES_HEADER, degree_lines, sample_every, series_lines
from tweet_tools.command import options
from tweet_tools.command.output import write_texts
from tweet_tools.command.running import run
from tweet_tools.command.session import open_session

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
