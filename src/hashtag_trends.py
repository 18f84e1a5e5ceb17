#!/usr/bin/env python3
"""Say what drove the average degree: a table by window, or by hashtag, text, account and more.

python hashtag_trends.py tweets.csv -o table.csv --every 10m
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from average_degree import Json, not_empty
from tweet_tools.analysis.baseline import add_samples_option
from tweet_tools.analysis.breakdowns import BREAKDOWNS, Cells
from tweet_tools.analysis.calendar import WindowOptions, add_calendar_options
from tweet_tools.analysis.counts import graph_of
from tweet_tools.analysis.filters import Filters, add_filters
from tweet_tools.analysis.pipeline import Corpus, TrendsRun, tweet_parser
from tweet_tools.analysis.python_api import (
    Sources,
    record_of,
    records_of,
    run_from_keywords,
    table_options_from_keywords,
    with_warnings,
)
from tweet_tools.analysis.tables import OWN_HEADERS, TableOptions
from tweet_tools.analysis.window_table import TableRow
from tweet_tools.cli import options
from tweet_tools.cli.errors import run_command
from tweet_tools.cli.output import starts_with, write_texts
from tweet_tools.cli.run import finish_even_if_interrupted, open_reader, writes_to_terminal
from tweet_tools.export.table import aligned_lines, aligned_windows, csv_texts
from tweet_tools.export.text import LINES_AT_ONCE, in_blocks

if TYPE_CHECKING:
    import networkx

    from tweet_reader.tweet import Tweet

__all__ = ["Window", "table", "tweets", "windows"]

EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h, 7d, 1w or 1mo):
  hashtag-trends tweets.csv
  hashtag-trends monday/ tuesday.jsonl.gz -o table.csv --every 10m --exclude election
  hashtag-trends crawl/ --by topic --every 1d --timezone Asia/Jakarta
  hashtag-trends tweets.csv --every 1h --baseline
  hashtag-trends tweets.csv --by text --since 2016-03-24T19:00 --until 2016-03-24T20:00 --top 5
  cat live | hashtag-trends - --every 1m --window 10m"""
HEADER_PATTERN = "|".join(",".join(columns) + r"\r?\n" for columns in OWN_HEADERS).encode()
is_table = starts_with(HEADER_PATTERN)


# From Python. The keywords are the options, as in `no_retweets=True`; see `run_from_keywords`.


@dataclass
class Window:
    """One row of the table, and the graph behind it."""

    time: int  # Where the window ends, in seconds since 1970.
    row: Json
    _tweets: list[Tweet] = field(repr=False)

    @cached_property
    def graph(self) -> networkx.Graph[str]:
        return graph_of(self._tweets)


def windows(
    sources: Sources,
    every: str | int | None = "10m",
    window: str | int | None = None,
    **keywords: Any,
) -> Iterator[Window]:
    """Yield a `Window` for each row of the table by window."""
    run = run_from_keywords(sources, every, window, yields_tweets=False, **keywords)
    found = (
        Window(each.tick, record_of(TableRow._fields, each.row()), each.now.tweets.copy())
        for each in run.windows(run.tweets())
    )
    return with_warnings(run, found)


def table(
    sources: Sources,
    by: str | None = None,
    every: str | int | None = None,
    window: str | int | None = None,
    *,
    top: int | None = None,
    baseline: bool = False,
    samples: int | None = None,
    **keywords: Any,
) -> Iterator[Json]:
    """Yield the command's rows as dicts: by window, or by "hashtag", "topic", "ring", "text" or
    "account"."""
    table_options = table_options_from_keywords(by, top, baseline, samples)
    if not table_options.needs_whole_input:
        return (each.row for each in windows(sources, every, window, **keywords))
    run = run_from_keywords(
        sources, every, window, yields_tweets=False, table_options=table_options, **keywords
    )
    columns = table_options.columns(run.window_options)

    def rows() -> Iterator[Json]:
        run.read_all()
        for row in table_options.rows(Corpus(run)):
            yield record_of(columns, row)

    return with_warnings(run, rows())


def tweets(sources: Sources, **keywords: Any) -> Iterator[Json]:
    """Yield a dict for each tweet that passes the filters, once."""
    run = run_from_keywords(sources, every=None, window=None, yields_tweets=True, **keywords)
    return with_warnings(run, records_of(run))


# The command.


def write_table(args: argparse.Namespace) -> None:
    window_options = WindowOptions.of(args)
    table_options = TableOptions(
        by=args.by, top=args.top, baseline=args.baseline, samples=args.samples
    )
    columns = table_options.columns(window_options)
    filters = Filters.of(args, window_options.zone)
    parser = tweet_parser(keeps_language=bool(args.lang), by=args.by)
    with open_reader(args, parser, is_own=is_table) as reader:
        run = TrendsRun(reader, filters, window_options)
        write = partial(write_rows, args, run, columns)
        if table_options.needs_whole_input:
            with finish_even_if_interrupted(reader, lambda: write(table_options.rows(Corpus(run)))):
                run.read_all()
        else:
            write(window.row() for window in run.windows(run.tweets()))


def write_rows(
    args: argparse.Namespace, run: TrendsRun, columns: Sequence[str], rows: Iterable[Cells]
) -> None:
    if not writes_to_terminal(args):
        # A table by window may be live. The others are long, and wait for the end of the input.
        lines = csv_texts(columns, rows, rows_at_once=LINES_AT_ONCE if args.by else 1)
    elif args.by:
        lines = in_blocks(aligned_lines(columns, rows))
    else:
        lines = aligned_windows(columns, rows, run.window_options.zone, live=run.reader.live)
    try:
        write_texts(args.out, lines, run.reader, is_own=is_table)
    finally:  # A live run ends with Ctrl-C, and still gets its summary.
        run.note_totals()


def main() -> int:
    parser = options.command_line(__doc__, EXAMPLES)
    options.add_in(parser, nargs="+")
    add = parser.add_argument
    add(
        "-o",
        "--output",
        dest="out",
        metavar="TABLE.csv",
        type=not_empty,
        default="-",
        help="save the table as CSV (default: print it)",
    )
    add(
        "--by",
        choices=list(BREAKDOWNS),
        action=options.Once,
        help="write a row for each hashtag, topic, ring, text or account, instead of each window",
    )
    add(
        "--top",
        metavar="N",
        type=options.positive,
        action=options.Once,
        help="with --by, keep only the first N rows, or the first N of each window",
    )
    add(
        "--baseline",
        action="store_true",
        help=(
            "show whether volume explains a degree: add its range in random samples of as "
            "many tweets as the window has, where a tweet and its retweets count as one"
        ),
    )
    add_samples_option(parser)
    add_calendar_options(
        parser,
        every=(
            "the step between rows (default: a step that gives at most 30 rows; with --by, one "
            "period for the whole input)"
        ),
        window="the length of time that a row covers (default: the step, but at least 60s)",
    )
    add_filters(parser)
    options.add_reading_options(parser)
    return run_command(write_table, parser)


if __name__ == "__main__":
    sys.exit(main())
