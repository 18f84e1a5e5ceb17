"""The header of a CSV file or a sheet, and the rows of text under it."""

from __future__ import annotations

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from operator import itemgetter
from statistics import median, mode
from typing import Any, NamedTuple

from average_degree import Damaged
from tweet_reader.columns.column_names import Roles, find_roles, holds_tweets
from tweet_reader.columns.convert.schema import EXAMINED_ROWS, BadLine, Page, TableSchema
from tweet_reader.columns.convert.time_spellings import SERIAL, is_time
from tweet_reader.formats.tables.csv_syntax import LONGEST_TITLE, Cells, Rows
from tweet_reader.formats.tables.split_texts import ColumnShape, TextJoiner
from tweet_reader.model.errors import Refusal
from tweet_reader.model.hashtags import find_hashtags
from tweet_reader.model.parser import Parser

# Finding the header: by its names, or by the cells below it.


BY_NUMBER = re.compile(r"=\d+$")


class FoundHeader(NamedTuple):
    """Where a table's rows start, and what its columns are called."""

    rows: int  # With any title. None of them, if the table has no header.
    names: tuple[str, ...]  # Then each of these is empty.
    time_places: list[int]  # Where the first row has a time.


def _field_names(header: Sequence[str]) -> tuple[str, ...]:
    """Give each column a name of its own.

    >>> _field_names(["id", "", "text", "id"])
    ('id#1', '2', 'text', 'id#4')
    """
    numbered = [name or str(number) for number, name in enumerate(header, 1)]
    uses = Counter(numbered)
    pairs = enumerate(numbered, 1)
    return tuple(name if uses[name] == 1 else f"{name}#{number}" for number, name in pairs)


def has_known_names(cells: Sequence[str], parser: Parser) -> bool:
    """Return whether a row names a time, and a text or hashtags. A number could be any row's."""
    by_name = tuple(option for option in parser.columns if not BY_NUMBER.search(option))
    if not holds_tweets(find_roles(tuple(cells), by_name)):
        return False
    return not _times_in(cells, parser.time_format)


def heading_by_cells(rows: list[Cells], time_format: str | None) -> FoundHeader | None:
    """Find the header of a table whose names are unknown.

    The data starts at the first two rows that have a time in the same column. The header is the
    fullest row above them that has no time and no hashtag.
    """
    filled = [place for place, cells in enumerate(rows) if any(cells)][: LONGEST_TITLE + 2]
    usual_fill = median([count_filled(rows[place]) for place in filled] or [0])
    titles = []
    for place, following in pairwise([*filled, *filled[-1:]]):
        cells = rows[place]
        time_places = _times_in(cells, time_format)
        shared = [each for each in _times_in(rows[following], time_format) if each in time_places]
        if shared and len(cells) > 1 and 2 * count_filled(cells) > usual_fill:
            break
        if not time_places and not any(map(find_hashtags, cells)):
            titles.append(place)
    else:
        return None
    header = max(titles, key=lambda title: count_filled(rows[title]), default=None)
    if header is None or count_filled(rows[header]) < max(2, count_filled(cells) / 2):
        return _usual_row(rows, time_format) or FoundHeader(0, ("",) * len(cells), shared)
    return FoundHeader(rows=header + 1, names=tuple(rows[header]), time_places=shared)


def _usual_row(rows: list[Cells], time_format: str | None) -> FoundHeader | None:
    """Describe a table without a header by its commonest width, which its first row may lack."""
    width = mode(len(cells) for cells in rows if any(cells))
    usual = [cells for cells in rows if len(cells) == width]
    for cells, following in pairwise(usual[:LONGEST_TITLE]):
        shared = set(_times_in(cells, time_format)) & set(_times_in(following, time_format))
        if shared and width > 1:
            return FoundHeader(rows=0, names=("",) * width, time_places=sorted(shared))
    return None


def _times_in(cells: Sequence[str], time_format: str | None) -> list[int]:
    """Return where a row has times. A serial date does not count: without a name it is a number."""
    places = [place for place, cell in enumerate(cells) if is_time(cell, time_format)]
    return [place for place in places if not SERIAL.fullmatch(cells[place].strip())]


def count_filled(cells: Cells) -> int:
    return sum(map(bool, cells))


# Turning the rows into pages.


EXTRA_CELLS = "a text may have a comma that is not in quotes"


@dataclass(frozen=True, kw_only=True)
class Grid:
    """The columns of a CSV file or a sheet. Checks each row, and adds its cells to a page."""

    header: tuple[str, ...]  # As it is written. Without one, an empty name for each column.
    roles: Roles  # Of the time, the text and the hashtags, as far as they are known.
    time_format: str | None  # The user's.
    taken: tuple[str, ...] | None = None  # The fields that pages get. None means all.
    joiner: TextJoiner | None = None  # For a table that may have been saved without quotes.

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A different name for each column, even where the header has none or repeats one."""
        return _field_names(self.header)

    @cached_property
    def places(self) -> dict[str, int]:
        """The place of each column in a row, by its name."""
        return {name: place for place, name in enumerate(self.names)}

    @property
    def text_place(self) -> int | None:
        return self.places[self.roles["text"][0]] if "text" in self.roles else None

    def under(self, table_schema: TableSchema) -> Grid:
        """Return the grid for reading, once its first rows have been examined."""
        taken = table_schema.stored_fields
        time_columns = table_schema.time_columns
        decided = table_schema.roles | {"time": [time_columns.time]}
        roles = {}
        for role in ("time", "text", "hashtags"):
            fields = list(filter(taken.__contains__, decided.get(role, ())))
            if fields:
                roles[role] = fields
        return replace(self, roles=roles, taken=tuple(taken))

    def with_joiner(self, page: Page, table_schema: TableSchema, delimiter: str) -> Grid:
        """Return a grid that joins split texts, unless the first rows show quoted cells."""
        texts = [name for name in table_schema.roles.get("text", ()) if name in self.places]
        text = max(texts, key=lambda name: count_filled(page.columns[name]), default=None)
        named = [place for place, name in enumerate(self.header) if name]
        width = named[-1] + 1 if named else len(self.header)
        if text is None or self.places[text] >= width:
            return self
        all_rows = zip(*page.columns.values(), strict=True)
        whole_rows = [row[:width] for row in all_rows if not any(row[width:])]
        too_long = [bad for bad in page.bad_lines if bad.cause.endswith(EXTRA_CELLS)]
        split_rows = len(too_long) + len(page) - len(whole_rows)
        quoted_rows = sum(delimiter in "".join(row) for row in whole_rows)
        if not whole_rows or (quoted_rows and quoted_rows >= split_rows):
            return self
        columns = zip(*whole_rows, strict=True)
        lists = [name for name in table_schema.roles.get("hashtags", ()) if name in self.places]
        joiner = TextJoiner(
            text_place=self.places[text],
            columns=tuple(ColumnShape.of(list(cells), self.time_format) for cells in columns),
            list_places=frozenset(self.places[name] for name in lists if self.places[name] < width),
            is_surely_unquoted=split_rows > 0,
            delimiter=delimiter,
            time_format=self.time_format,
        )
        return replace(self, joiner=joiner)

    @cached_property
    def padding_start(self) -> int:
        """Where the unnamed columns start that a spreadsheet may have added; or else the width."""
        return len(self.joiner.columns) if self.joiner else len(self.names)

    def as_unquoted_row(self, cells: Cells) -> Cells | None:
        """Return a line that was split at every delimiter as a whole row, or None if it is none."""
        if self.joiner and len(cells) > len(self.names):
            cells = self.joiner.joined(cells) or cells
        return cells if self.is_row(cells) else None

    def is_row(self, cells: Cells) -> bool:
        """Return whether some cells are as many as the columns, and have a readable time."""
        if len(cells) != len(self.names):
            return False
        times = (cells[self.places[name]] for name in self.roles.get("time", ()))
        return "time" not in self.roles or any(is_time(time, self.time_format) for time in times)

    def new_page(self) -> Page:
        return Page(columns={name: [] for name in self.taken or self.names})

    def add_rows(self, page: Page, rows: Rows) -> None:
        """Add some rows to a page. Those that cannot be mended become its bad lines."""
        table: list[Any] = rows.cells
        for place in self.odd_rows(rows):
            try:
                table[place] = self.mend(table[place])
            except Damaged as damage:
                page.bad_lines.append(BadLine(rows.starts[place], str(damage)))
                table[place] = []
        page.numbers += compress(rows.starts, table)
        whole_rows = list(filter(None, table))
        for name, cells in page.columns.items():
            cells += map(itemgetter(self.places[name]), whole_rows)

    def odd_rows(self, rows: Rows) -> list[int]:
        """Return the places of the rows that need a closer look."""
        width = len(self.names)
        time_place = self.places[self.roles.get("time", self.names)[0]]
        no_time = {"", " ", *self.header}
        unusual = [
            place
            for place, cells in enumerate(rows.cells)
            if not cells or len(cells) != width or cells[time_place] in no_time
        ]
        odd = [place for place in unusual if rows.cells[place] != []]  # An empty line is no fault.
        start = self.padding_start
        if start < width:
            padded = [
                place for place, cells in enumerate(rows.cells) if cells and any(cells[start:])
            ]
            return sorted({*odd, *padded})
        return odd

    def mend(self, row: Cells | None) -> Cells:
        """Return an odd row at the right width; or no cells, if it is empty or the header again."""
        if row is None:
            raise Damaged("a quote is not closed")
        filled = [cell.strip() for cell in row if cell.strip()]
        names = [name for name in self.header if name]
        if not filled or filled == names:
            return []
        if len(set(names).intersection(filled)) > 1 and not self.is_row(row):
            raise Refusal(
                "its header changes midway; save each part as a file of its own, and give their "
                "folder"
            )
        width = len(self.names)
        cells: Cells | None = row
        if self.joiner and len(row) > self.padding_start:
            cells = self.with_text_joined(row, self.joiner)
        if cells is None or "".join(cells[width:]).strip() or self.is_cut_short(cells):
            counts = f"{len(row)} cells, where the table has {self.padding_start}"
            has_extra_cells = len(row) > self.padding_start
            raise Damaged(f"{counts}; {EXTRA_CELLS}" if has_extra_cells else counts)
        return (cells + [""] * width)[:width]  # A spreadsheet drops empty last cells, or adds some.

    def with_text_joined(self, row: Cells, joiner: TextJoiner) -> Cells | None:
        """Return a row that has more cells than named columns, or None if it is damaged."""
        extra_cells = row[self.padding_start :]
        if not "".join(extra_cells).strip():  # A split text may have moved only empty cells there.
            is_split = row[joiner.text_place + 1].startswith(" ") and not joiner.fits(row)
            return (joiner.joined(row) or row) if is_split else row
        fits_as_it_is = joiner.fits(row)
        is_text_last = joiner.text_place == self.padding_start - 1
        may_be_a_note = fits_as_it_is and not extra_cells[0].startswith(" ")  # Without a name.
        if may_be_a_note and not is_text_last and len(row) <= len(self.names):
            return row
        return joiner.joined(row) or (row if may_be_a_note else None)

    def is_cut_short(self, row: Cells) -> bool:
        """Return whether a row lacks its text, or the list of the hashtags that its text has."""
        hashtag_fields = self.roles.get("hashtags", [])
        text_fields = self.roles.get("text", hashtag_fields)
        if not text_fields:
            return False
        text_place = self.places[text_fields[0]]
        if text_place >= len(row):
            return True
        lacks_list = any(self.places[name] >= len(row) for name in hashtag_fields)
        return lacks_list and "#" in row[text_place]


def first_grid(header: tuple[str, ...], time_places: list[int], parser: Parser) -> Grid:
    """Return a grid for examining. It goes by names, and by the places where times were seen."""
    names = _field_names(header)
    roles = find_roles(names, tuple(parser.columns))
    times = [name for place, name in enumerate(names) if place in time_places]
    if times:
        roles = roles | {"time": times}
    return Grid(header=header, roles=roles, time_format=parser.time_format)


def first_rows_of(pages: Iterable[Page]) -> Page:
    """Return the first `EXAMINED_ROWS` rows as one page. Some of them may be damaged."""
    first = Page()
    for page in pages:
        first.numbers += page.numbers
        first.bad_lines += page.bad_lines
        for name, cells in page.columns.items():
            first.columns.setdefault(name, []).extend(cells)
        if len(first) + len(first.bad_lines) >= EXAMINED_ROWS:
            break
    numbers = sorted([*first.numbers, *(bad.number for bad in first.bad_lines)])
    last = max(numbers[:EXAMINED_ROWS], default=0)
    count = bisect(first.numbers, last)
    return Page(
        columns={name: cells[:count] for name, cells in first.columns.items()},
        numbers=first.numbers[:count],
        bad_lines=[bad for bad in first.bad_lines if bad.number <= last],
    )
