"""The rows of `hashtag-trends` as CSV, or aligned for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tweet_tools.analysis.trends import TableRow
from tweet_tools.export.csv_files import csv_line
from tweet_tools.export.escaping import UNFIT_FOR_TERMINAL, escape, storable

TABLE_HEADER = ",".join(TableRow._fields).encode() + rb"\r?\n"  # A pattern.
# On a terminal: shorter headings, and last the columns that have no fixed width.
HEADINGS = {
    "time": "time (UTC)         ",
    "nodes": " nodes",
    "edges": "  edges",
    "average_degree": "degree",
    "shared_degree": "shared",
    "tweets": " tweets",
    "retweets": "retweets",
    "authors": "authors",
    "largest_component": "largest",
    "partial": "partial",
}
LIVE_RISING_WIDTH = 22


def spelt(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.2f}" if type(value) is float else str(value)


def csv_lines(rows: Iterable[TableRow]) -> Iterator[str]:
    yield csv_line(TableRow._fields)
    for row in rows:
        yield csv_line([storable(spelt(value)) for value in row])


def aligned_lines(rows: Iterable[TableRow], *, live: bool) -> Iterator[str]:
    """A live table cannot wait for its widest cell, so a long one pushes `top` along."""
    width = LIVE_RISING_WIDTH
    if not live:
        rows = list(rows)
        width = max([len("rising"), *(len(row.rising) for row in rows)])
    yield f"{' '.join(HEADINGS.values())}  {'rising':{width}}  top\n"
    for row in rows:
        cells = row._asdict() | {"time": row.time.removesuffix("Z").replace("T", " ")}
        numbers = " ".join(spelt(cells[name]).rjust(len(head)) for name, head in HEADINGS.items())
        line = f"{numbers}  {row.rising:{width}}  {row.top}".rstrip()
        yield escape(line, UNFIT_FOR_TERMINAL) + "\n"
