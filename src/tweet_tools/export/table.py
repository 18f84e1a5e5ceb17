"""The rows of `hashtag-trends` as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from tweet_tools.analysis.breakdowns import SHARE_DECIMALS
from tweet_tools.export.text import csv_cell, csv_line, storable

Row = Sequence[object]


def decimals_of(column: str) -> int:
    """Return how many decimals a column shows, if it has fractions."""
    return SHARE_DECIMALS if column == "top_share" else 2


def format_cell(column: str, value: object) -> str:
    if value is None:
        return ""
    if type(value) is float:
        return f"{value:.{decimals_of(column)}f}"
    return str(value)


def csv_texts(columns: Sequence[str], rows: Iterable[Row], *, rows_at_once: int) -> Iterator[str]:
    """Yield a table as CSV, some lines at a time."""
    yield csv_line(columns)
    remaining = iter(rows)
    while block := list(islice(remaining, rows_at_once)):
        cells = map(_csv_column, columns, zip(*block, strict=True))
        lines = map(",".join, zip(*cells, strict=True))
        yield "\n".join(lines) + "\n"


def _csv_column(name: str, values: Sequence[object]) -> Iterator[str]:
    """Spell the cells of one column. Most columns have few different values."""
    cells = {value: csv_cell(storable(format_cell(name, value))) for value in set(values)}
    return map(cells.__getitem__, values)
