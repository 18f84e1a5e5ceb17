"""The rows of `hashtag-trends` as CSV, or aligned for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from tweet_tools.analysis.breakdowns import SHARE_DECIMALS
from tweet_tools.analysis.calendar import Zone
from tweet_tools.export.text import UNFIT_FOR_TERMINAL, csv_cell, csv_line, escape, storable

Row = Sequence[object]
# On a terminal: shorter headings, and last the columns that have no fixed width.
HEADINGS = {
    "nodes": " nodes",
    "edges": "  edges",
    "average_degree": "degree",
    "degree_low": "   low",
    "degree_high": "  high",
    "shared_degree": "shared",
    "shared_low": "   low",
    "shared_high": "  high",
    "tweets": " tweets",
    "retweets": "retweets",
    "authors": "authors",
    "largest_component": "largest",
    "partial": "partial",
}
LIVE_RISING_WIDTH = 22
WIDEST_COLUMN = 48  # A longer cell pushes the rest of its own line along.


def _format_cell(column: str, value: object) -> str:
    if value is None:
        return ""
    if type(value) is float:
        decimals = SHARE_DECIMALS if column == "top_share" else 2
        return f"{value:.{decimals}f}"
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
    cells = {value: csv_cell(storable(_format_cell(name, value))) for value in set(values)}
    return map(cells.__getitem__, values)


def aligned_windows(
    columns: Sequence[str], rows: Iterable[Row], zone: Zone, *, live: bool
) -> Iterator[str]:
    """Yield the table by window for a terminal. A live table cannot wait for its widest cell."""
    records: Iterable[dict[str, str]] = (_cells_by_column(columns, row) for row in rows)
    width = LIVE_RISING_WIDTH
    if not live:
        records = list(records)
        width = max([len("rising"), *(len(cells["rising"]) for cells in records)])
    headings = {name: heading for name, heading in HEADINGS.items() if name in columns}
    time_width = len(zone.spell(0))
    times = f"{'start':{time_width}} {'time':{time_width}}"
    yield f"{times} {' '.join(headings.values())}  {'rising':{width}}  top\n"
    for cells in records:
        times = f"{cells['start']} {cells['time']}"
        numbers = [cells[name].rjust(len(heading)) for name, heading in headings.items()]
        line = f"{times} {' '.join(numbers)}  {cells['rising']:{width}}  {cells['top']}"
        yield escape(line.rstrip(), UNFIT_FOR_TERMINAL) + "\n"


def _cells_by_column(columns: Sequence[str], row: Row) -> dict[str, str]:
    return {name: _format_cell(name, value) for name, value in zip(columns, row, strict=True)}


def aligned_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """Align numbers to the right, and text to the left."""
    rows = list(rows)
    padded = [_padded_column(name, [row[n] for row in rows]) for n, name in enumerate(columns)]
    for cells in zip(*padded, strict=True):
        yield "  ".join(cells).rstrip() + "\n"


def _padded_column(name: str, values: list[object]) -> list[str]:
    cells = [name]
    for value in values:
        on_one_line = " ".join(_format_cell(name, value).split())
        cells.append(escape(on_one_line, UNFIT_FOR_TERMINAL))
    width = min(max(map(len, cells)), WIDEST_COLUMN)
    has_numbers = any(isinstance(value, int | float) for value in values)
    pad = str.rjust if has_numbers else str.ljust
    return [pad(cell, width) for cell in cells]
