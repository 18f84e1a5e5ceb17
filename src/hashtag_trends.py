#!/usr/bin/env python3
"""Say what drove the average degree: a table by window, or by hashtag, text, account and more.

python hashtag_trends.py tweets.csv -o table.csv --every 10m
"""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from average_degree import Failure, Json, not_empty
from tweet_reader.columns.guess.own_tables import is_table_of_trends
from tweet_reader.model.tweet import Tweet
from tweet_reader.system import optional_library
from tweet_tools.analysis.baseline import add_samples_option
from tweet_tools.analysis.breakdowns import BREAKDOWNS, Cells
from tweet_tools.analysis.calendar import WindowOptions, add_calendar_options
from tweet_tools.analysis.counts import graph_of
from tweet_tools.analysis.filters import Filters, add_filters
from tweet_tools.analysis.pipeline import Corpus, TrendsRun, tweet_parser
from tweet_tools.analysis.python_api import Sources, run_from_keywords, table_options_from_keywords
from tweet_tools.analysis.records import (
    Records,
    TweetRecords,
    blocks_of_rows,
    record_of_window,
    with_warnings,
)
from tweet_tools.analysis.tables import TableOptions, rows_by_window
from tweet_tools.analysis.tweet_fields import TweetFields
from tweet_tools.analysis.window_table import RollingWindow
from tweet_tools.cli import options
from tweet_tools.cli.errors import run_command
from tweet_tools.cli.output import INSPECTED, open_output, write_texts
from tweet_tools.cli.run import finish_even_if_interrupted, open_reader, writes_to_terminal
from tweet_tools.export.table import csv_texts
from tweet_tools.export.terminal import aligned_lines
from tweet_tools.export.text import in_blocks

if TYPE_CHECKING:
    import networkx

__all__ = ["Window", "table", "tweets", "windows"]

EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h, 7d, 1w or 1mo):
  hashtag-trends tweets.csv
  hashtag-trends monday/ tuesday.jsonl.gz -o table.csv --every 10m --exclude election
  hashtag-trends crawl/ --by topic --every 1d --timezone Asia/Jakarta
  hashtag-trends tweets.csv --every 1d -o days.xlsx
  hashtag-trends tweets.csv --every 1h --baseline
  hashtag-trends tweets.csv --by hashtag --sort tweets --top 20 --show hashtag,tweets
  hashtag-trends tweets.csv --by tweet --contains 'power cut' -o power.csv
  hashtag-trends tweets.csv --by text --since 2016-03-24T19:00 --until 2016-03-24T20:00 --top 5
  cat live | hashtag-trends - --every 1m --window 10m"""
USUAL_WIDTH = 80  # Letters, for a terminal that does not tell its own.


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
    parser = tweet_parser(keeps_language="lang" in keywords)
    run = run_from_keywords(sources, every, window, parser, **keywords)
    return with_warnings(run, map(_snapshot_of, run.windows(run.tweets())), stacklevel=2)


def _snapshot_of(window: RollingWindow) -> Window:
    return Window(window.tick, record_of_window(window.row()), window.now.tweets.copy())


def table(
    sources: Sources,
    by: str | None = None,
    every: str | int | None = None,
    window: str | int | None = None,
    *,
    sort: str | None = None,
    top: int | None = None,
    show: str | Iterable[str] = (),
    baseline: bool = False,
    samples: int | None = None,
    **keywords: Any,
) -> Records:
    """Yield the command's rows as dicts: by window, or by "hashtag", "topic", "ring", "text",
    "account" or "tweet". For a DataFrame, call `.to_pandas()` on the result."""
    parser = tweet_parser(keeps_language="lang" in keywords, by=by)
    run = run_from_keywords(sources, every, window, parser, **keywords)
    table_options = table_options_from_keywords(
        run.window_options, by=by, sort=sort, top=top, show=show, baseline=baseline, samples=samples
    )

    def rows() -> Iterator[Cells]:
        if table_options.needs_whole_input:
            run.read_all()
            yield from table_options.rows(Corpus(run))
        else:
            yield from table_options.arranged(rows_by_window(run))

    columns = table_options.columns
    return Records(run, columns, blocks_of_rows(columns, rows(), table_options.rows_at_once))


def tweets(sources: Sources, **keywords: Any) -> Records:
    """Yield a dict for each tweet that passes the filters, once. For a DataFrame, call
    `.to_pandas()` on the result."""
    run = run_from_keywords(sources, every=None, window=None, parser=tweet_parser(), **keywords)
    return TweetRecords(run)


# The command.


def write_table(args: argparse.Namespace) -> None:
    options.check_ending(args.out, "csv", "xlsx")
    refuse_output_among_inputs(args)
    window_options = WindowOptions.of(args)
    table_options = TableOptions(
        window_options=window_options,
        by=args.by,
        sort=args.sort,
        top=args.top,
        show=args.show,
        baseline=args.baseline,
        samples=args.samples,
    )
    filters = Filters.of(args, window_options.zone)
    parser = tweet_parser(keeps_language=bool(args.lang), by=args.by)
    output = TableOutput(args, table_options)
    with open_reader(args, parser, is_own=output.is_own) as reader:
        run = TrendsRun(reader, filters, window_options)
        write = partial(output.write, run)
        if table_options.needs_whole_input:
            with finish_even_if_interrupted(reader, lambda: write(table_options.rows(Corpus(run)))):
                run.read_all()
        elif table_options.sort or output.is_workbook:  # Both need all the rows first.
            rows: list[Cells] = []
            with finish_even_if_interrupted(reader, lambda: write(table_options.arranged(rows))):
                rows.extend(rows_by_window(run))
        else:
            write(table_options.arranged(rows_by_window(run)))


def refuse_output_among_inputs(args: argparse.Namespace) -> None:
    """Fail if the last input is missing, and was probably meant as the output."""
    last = args.source[-1]
    if len(args.source) == 1 or args.out != "-" or last == "-" or os.path.lexists(last):
        return
    words = sys.argv[1:]
    words.insert(words.index(last), "-o")
    raise Failure(
        f"there is no input {last}; to save the table there, run: hashtag-trends "
        f"{shlex.join(words)}"
    )


class TableOutput:
    """Writes the table as a workbook, as CSV or for a terminal, according to where it goes."""

    def __init__(self, args: argparse.Namespace, table_options: TableOptions) -> None:
        self.args = args
        self.table_options = table_options
        self.is_workbook = options.file_format(args.out) == "xlsx"
        if self.is_workbook and not optional_library("xlsxwriter"):
            raise Failure("XlsxWriter is missing; run: python -m pip install XlsxWriter")

    def is_own(self, path: Path) -> bool:
        """Return whether a file is an earlier table of results. A table of tweets is data."""
        if self.is_workbook:
            from tweet_tools.export.workbook import is_own_workbook

            if is_own_workbook(path):
                return True
        with open(path, "rb") as file:
            header = file.readline(INSPECTED).decode(errors="replace").rstrip("\r\n").split(",")
        if set(header) <= set(TweetFields._fields):
            return False
        return is_table_of_trends(set(header)) or tuple(header) == self.table_options.columns

    def write(self, run: TrendsRun, rows: Iterable[Cells]) -> None:
        try:
            if self.is_workbook:
                self.write_workbook(run, rows)
            else:
                write_texts(self.args.out, self.texts(run, rows), run.reader, is_own=self.is_own)
        finally:  # A live run ends with Ctrl-C, and still gets its summary.
            run.note_totals()

    def write_workbook(self, run: TrendsRun, rows: Iterable[Cells]) -> None:
        from tweet_tools.export.workbook import workbook_of  # Here, because CSV needs no library.

        with run.showing_step("making the workbook"):
            content = workbook_of(self.table_options, rows)
        with open_output(self.args.out, run.reader, is_own=self.is_own) as out:
            out.write(content)

    def texts(self, run: TrendsRun, rows: Iterable[Cells]) -> Iterator[str]:
        table_options = self.table_options
        if not writes_to_terminal(self.args):
            return csv_texts(table_options.columns, rows, rows_at_once=table_options.rows_at_once)
        is_live = run.reader.live and table_options.can_be_live
        width = shutil.get_terminal_size().columns or USUAL_WIDTH
        lines = aligned_lines(table_options, rows, width=width, live=is_live)
        return lines if is_live else in_blocks(lines)


def main() -> int:
    parser = options.command_line(__doc__, EXAMPLES)
    options.add_in(parser, nargs="+")
    add = parser.add_argument
    add(
        "-o",
        "--output",
        dest="out",
        metavar="TABLE",
        type=not_empty,
        default="-",
        help="save the table as .csv, or as .xlsx for Excel (default: print it)",
    )
    add(
        "--by",
        choices=list(BREAKDOWNS),
        action=options.Once,
        help=(
            "write a row for each hashtag, topic, ring, text, account or tweet, instead of each "
            "window; hashtags and topics are sorted by voices, not by tweets, unless you give "
            "--sort"
        ),
    )
    add(
        "--sort",
        metavar="COLUMN",
        action=options.Once,
        help="sort by this column, such as tweets, the largest first; applies before --top",
    )
    add(
        "--top",
        metavar="N",
        type=options.positive,
        action=options.Once,
        help=(
            "with --by or --sort, keep only the first N rows, or the first N of each window; for "
            "the hashtags with the most tweets instead of the most voices, add --sort tweets"
        ),
    )
    add(
        "--show",
        metavar="A,B,C",
        type=options.comma_list,
        action="extend",
        default=[],
        help="write only these columns, in this order, as in start,tweets",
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
