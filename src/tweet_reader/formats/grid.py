"""Rows of text under a header, as a CSV file or a sheet has them, and how they become pages."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from operator import itemgetter
from typing import Any

from average_degree import Damaged
from tweet_reader.errors import Refusal
from tweet_reader.fields.cells import TextCells
from tweet_reader.fields.conventions import EXAMINED_ROWS, Conventions
from tweet_reader.fields.page import BadLine, Page
from tweet_reader.fields.roles import Roles, find_roles
from tweet_reader.fields.times import is_time
from tweet_reader.formats.headers import field_names
from tweet_reader.parser import Parser
from tweet_reader.raw.csv_text import Cells, Rows


@dataclass(frozen=True, kw_only=True)
class Grid:
    header: tuple[str, ...]  # As it is written. Without one, an empty name for each column.
    roles: Roles  # Of the time, the text and the hashtags, as far as they are known.
    time_format: str | None  # The user's.
    taken: tuple[str, ...] | None = None  # The fields that pages get. None means all.

    @cached_property
    def names(self) -> tuple[str, ...]:
        return field_names(self.header)

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @property
    def text_place(self) -> int | None:
        return self.places[self.roles["text"][0]] if "text" in self.roles else None

    def under(self, conventions: Conventions) -> Grid:
        """Return the grid for reading, once its first rows have been examined."""
        taken = conventions.stored_fields
        timing = conventions.timing
        decided = conventions.roles | {"time": [timing.time]}
        roles = {}
        for role in ("time", "text", "hashtags"):
            fields = list(filter(taken.__contains__, decided.get(role, ())))
            if fields:
                roles[role] = fields
        return replace(self, roles=roles, taken=tuple(taken))

    def is_row(self, cells: Cells) -> bool:
        if len(cells) != len(self.names):
            return False
        times = (cells[self.places[name]] for name in self.roles.get("time", ()))
        return "time" not in self.roles or any(is_time(time, self.time_format) for time in times)

    def new_page(self) -> Page:
        return Page(columns={name: TextCells() for name in self.taken or self.names})

    def add_rows(self, page: Page, rows: Rows) -> None:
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
        odd = []
        for place, cells in enumerate(rows.cells):
            is_usual = cells and len(cells) == width and cells[time_place] not in no_time
            if not is_usual and cells != []:  # An empty line needs no mending.
                odd.append(place)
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
            raise Refusal("its header changes midway; save each part as a file of a folder")
        width = len(self.names)
        has_extra_cells = bool("".join(row[width:]).strip())
        if has_extra_cells or self.is_cut_short(row):
            raise Damaged(f"{len(row)} cells, where the table has {width}")
        return (row + [""] * width)[:width]  # A spreadsheet drops empty last cells, or adds some.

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
    names = field_names(header)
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
