"""The rows of `hashtag-trends` in aligned columns that fit the width of a terminal.

Lists of hashtags are cut short, other texts go on in the next line, and if that is not enough, the
least useful columns are left out. Columns that the user has chosen are always shown whole.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from tweet_tools.analysis.tables import LIST_COLUMNS, TEXT_COLUMNS, TIME_COLUMNS, TableOptions
from tweet_tools.export.table import Row, format_cell
from tweet_tools.export.text import UNFIT_FOR_TERMINAL, escape, is_wide, letters_in

# The table by window has shorter headings, and this order.
WINDOW_HEADINGS = {
    "start": "start",
    "time": "time",
    "nodes": "nodes",
    "edges": "edges",
    "average_degree": "degree",
    "degree_low": "low",
    "degree_high": "high",
    "shared_degree": "shared",
    "shared_low": "low",
    "shared_high": "high",
    "tweets": "tweets",
    "retweets": "retweets",
    "authors": "authors",
    "largest_component": "largest",
    "partial": "partial",
    "rising": "rising",
    "top": "top",
}
LEFT_OUT_FIRST = """
    largest_component id nodes edges last language time first authors voice retweet writers
    retweets degree_low,degree_high hashtags topic top_share top_account partial rising
    shared_low,shared_high top voices average_degree""".split()
# A column of text is not made narrower than this share of the terminal.
LEAST_SHARES = {"text": 3 / 8, "top": 1 / 5, "rising": 1 / 8, "hashtags": 1 / 6, "members": 1 / 4}
LEAST_SHARE_FOR_NAME = 1 / 4
NARROWEST = 8  # Letters.
WIDEST_BEFORE_LAST = 48  # Only the last column can be wider.
LIVE_NUMBER_WIDTH = 6
LIVE_RISING_WIDTH = 22
GAP = "  "
FILLER = "\0"  # Follows each wide character while a text is wrapped, so that it counts as two.


@dataclass
class TerminalColumn:
    """One column, and its width in letters."""

    name: str
    heading: str
    place: int  # In a row of the table.
    whole_width: int  # The width of the column's widest cell.
    is_cut: bool  # Whether a long cell is cut short. If not, it goes on in the next line.
    width: int = 0

    def least_width(self, terminal_width: int) -> int:
        if self.name not in TEXT_COLUMNS:
            return self.whole_width
        share = LEAST_SHARES.get(self.name, LEAST_SHARE_FOR_NAME)
        least = max(int(share * terminal_width), len(self.heading), NARROWEST)
        return min(least, self.whole_width)

    def lines_of(self, cell: str) -> list[str]:
        if self.name not in TEXT_COLUMNS or letters_in(cell) <= self.width:
            return [cell]
        if self.is_cut:
            return [_wrapped(cell, self.width - 1)[0] + "…"]
        return _wrapped(cell, self.width)

    def padded(self, line: str) -> str:
        padding = " " * (self.width - letters_in(line))
        has_numbers = self.name not in TEXT_COLUMNS and self.name not in TIME_COLUMNS
        return padding + line if has_numbers else line + padding


def _wrapped(text: str, width: int) -> list[str]:
    """Break a text into lines of at most `width` letters. A wide character counts as two.

    >>> _wrapped("rain and hail", 8), _wrapped("東京の雨", 5)
    (['rain and', 'hail'], ['東京', 'の雨'])
    """
    if letters_in(text) == len(text):
        return textwrap.wrap(text, width, break_on_hyphens=False)
    filled = "".join(sign + FILLER if is_wide(sign) else sign for sign in text)
    lines = textwrap.wrap(filled, width - 1, break_on_hyphens=False)  # A filler may be cut off.
    return [line.replace(FILLER, "") for line in lines]


def aligned_lines(
    table: TableOptions, rows: Iterable[Row], *, width: int, live: bool
) -> Iterator[str]:
    """Yield a table for a terminal. A live table cannot wait for its widest cells."""
    cells: Iterable[list[str]] = (_cells_of(table.columns, row) for row in rows)
    if live:
        columns = _columns_of(table, [_widest_live_row(table, width)])
    else:
        cells = list(cells)
        columns = _columns_of(table, cells)
    kept = _fitted(columns, table, width)
    note = _note_on([column.name for column in columns if column not in kept], width)
    if live:
        yield from note
    yield _line_of(kept, [column.heading for column in kept])
    for row in cells:
        lines_by_column = [column.lines_of(row[column.place]) for column in kept]
        for parts in zip_longest(*lines_by_column, fillvalue=""):
            yield _line_of(kept, parts)
    if not live:
        yield from note


def _cells_of(names: Sequence[str], row: Row) -> list[str]:
    texts = map(format_cell, names, row)
    return [escape(" ".join(text.split()), UNFIT_FOR_TERMINAL) for text in texts]


def _widest_live_row(table: TableOptions, width: int) -> list[str]:
    widths = dict.fromkeys(TIME_COLUMNS, len(table.window_options.zone.spell(0)))
    widths |= {"rising": LIVE_RISING_WIDTH, "top": width}
    return ["x" * widths.get(name, LIVE_NUMBER_WIDTH) for name in table.columns]


def _columns_of(table: TableOptions, rows: list[list[str]]) -> list[TerminalColumn]:
    headings = {name: name for name in table.columns}
    if not table.by and not table.show:
        headings = {name: heading for name, heading in WINDOW_HEADINGS.items() if name in headings}
    columns = []
    for name, heading in headings.items():
        place = table.columns.index(name)
        widest = max((letters_in(row[place]) for row in rows), default=0)
        is_cut = name in LIST_COLUMNS and not table.show
        columns.append(TerminalColumn(name, heading, place, max(len(heading), widest), is_cut))
    return columns


def _fitted(columns: list[TerminalColumn], table: TableOptions, width: int) -> list[TerminalColumn]:
    """Return the columns that fit, with their widths set."""

    def spare(kept: list[TerminalColumn]) -> int:
        return width - sum(column.width for column in kept) - len(GAP) * (len(kept) - 1)

    for column in columns:
        column.width = column.least_width(width)
    kept = columns
    for names in LEFT_OUT_FIRST:
        if table.show or spare(kept) >= 0:
            break
        left_out = set(names.split(",")) - _needed_in(table)
        kept = [column for column in kept if column.name not in left_out]
    for _ in range(spare(kept)):
        growing = [column for column in kept if _can_grow(column, is_last=column is kept[-1])]
        if growing:
            min(growing, key=lambda column: column.width).width += 1
    return kept


def _needed_in(table: TableOptions) -> set[str | None]:
    """Return the columns that say what each row is about, and the one that gives their order."""
    return {table.sort, table.by, "time" if table.by == "tweet" else None}


def _can_grow(column: TerminalColumn, *, is_last: bool) -> bool:
    return column.width < column.whole_width and (is_last or column.width < WIDEST_BEFORE_LAST)


def _line_of(columns: list[TerminalColumn], parts: Sequence[str]) -> str:
    return GAP.join(map(TerminalColumn.padded, columns, parts)).rstrip() + "\n"


def _note_on(left_out: list[str], width: int) -> list[str]:
    if not left_out:
        return []
    note = f"Left out to fit the terminal: {', '.join(left_out)}. Choose columns with --show."
    return [line + "\n" for line in _wrapped(note, width)]
