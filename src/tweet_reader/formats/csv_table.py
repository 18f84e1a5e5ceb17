"""CSV and its kin, under a header that names a time, and a text or hashtags.

Date;User;Tweet
25/03/2016 09:30:20;ann;Wet again #rain #flood
"""

from __future__ import annotations

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, islice
from operator import itemgetter
from typing import Any, NamedTuple

from average_degree import Damaged
from tweet_reader.batch import Batch
from tweet_reader.errors import Refusal
from tweet_reader.fields.conventions import BadLine, Conventions, Page
from tweet_reader.fields.roles import (
    Roles,
    find_roles,
    holds_tweets,
    require_named_fields,
    used_fields,
)
from tweet_reader.fields.times import possible_times
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.pages import batches_of
from tweet_reader.parser import Parser
from tweet_reader.raw import csv_text
from tweet_reader.raw.csv_text import Cells, Dialect, Header, Rows, RowStream, Splitter
from tweet_reader.raw.lines import Chunk
from tweet_reader.raw.sample import Sample

AT_ONCE = 512  # Lines: few enough that all their cells stay in the processor's cache.
TRIAL_LINES = 300  # On which each dialect is tried.
SEARCH = 64 << 10  # Bytes in which to look for a row's start at a time.
ROWS_IN_A_ROW = 4  # So many whole rows lie in no cell.


@dataclass(frozen=True, kw_only=True)
class CsvTable(Layout):
    names: tuple[str, ...]
    roles: Roles
    header_lines: int  # With any title above the header.
    dialect: Dialect
    cr_only: bool  # Whether lines end as on old Macs.
    conventions: Conventions

    @cached_property
    def places(self) -> dict[str, int]:
        """Where in a row each field with a role is."""
        return {name: self.names.index(name) for name in used_fields(self.roles)}

    @property
    def splitter(self) -> Splitter:
        return Splitter(self.dialect, len(self.names), self.is_row)

    def is_row(self, cells: Cells) -> bool:
        if len(cells) != len(self.names):
            return False
        times = (cells[self.places[name]] for name in self.roles["time"])
        return any(possible_times(time, self.conventions.time_format) for time in times)

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        is_later_span = source.span and source.span.start > 0
        pages = self.pages(source.chunks, skip=0 if is_later_span else self.header_lines)
        return batches_of(pages, self.conventions, parser)

    def pages(self, chunks: Iterable[Chunk], skip: int) -> Iterator[Page]:
        """Yield a page for each chunk."""
        stream = RowStream(self.splitter, skip)
        for chunk in chunks:
            page = self.new_page()
            for start in range(0, len(chunk.lines), AT_ONCE):
                lines = csv_text.text_lines(chunk.lines[start : start + AT_ONCE], self.cr_only)
                self.add_rows(page, stream.take(lines))
            if chunk.loss:
                self.add_rows(page, stream.split(more_follow=False))
                page.bad_lines.append(BadLine(stream.number, str(chunk.loss)))
                stream.number += 1
            yield page
        page = self.new_page()
        self.add_rows(page, stream.split(more_follow=False))
        yield page

    def new_page(self) -> Page:
        return Page(columns={name: [] for name in self.places}, roles=self.roles)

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
        for name, place in self.places.items():
            page.columns[name] += map(itemgetter(place), whole_rows)

    def odd_rows(self, rows: Rows) -> list[int]:
        """Return the places of the rows that need a closer look."""
        width = len(self.names)
        time_place = self.places[self.roles["time"][0]]
        no_time = {"", " ", *self.names}
        return [
            place
            for place, cells in enumerate(rows.cells)
            if not cells or len(cells) != width or cells[time_place] in no_time
        ]

    def mend(self, row: Cells | None) -> Cells:
        """Return an odd row at the right width; or no cells, if it is empty or the header again."""
        if row is None:
            raise Damaged("a quote is not closed")
        filled = [cell.strip() for cell in row if cell.strip()]
        if not filled or filled == [name for name in self.names if name]:
            return []
        if len(self.places.keys() & filled) > 1 and not self.is_row(row):
            raise Refusal("its header changes midway; save each part as a file of a folder")
        width = len(self.names)
        has_extra_cells = bool("".join(row[width:]).strip())
        if has_extra_cells or self.is_cut_short(row):
            raise Damaged(f"{len(row)} cells, where the header has {width}")
        return (row + [""] * width)[:width]  # A spreadsheet drops empty last cells, or adds some.

    def is_cut_short(self, row: Cells) -> bool:
        """Return whether a row lacks its text, or the list of the hashtags that its text has."""
        hashtag_fields = self.roles.get("hashtags", [])
        text_field = self.roles.get("text", hashtag_fields)[0]
        if self.places[text_field] >= len(row):
            return True
        lacks_list = any(self.places[name] >= len(row) for name in hashtag_fields)
        return lacks_list and "#" in row[self.places[text_field]]

    def record_start(self, path: str, offset: int) -> int:
        """A line may start inside a cell, so go on until after several whole rows."""
        size = os.path.getsize(path)
        with open(path, "rb") as file:
            while 0 < offset < size:
                file.seek(offset)
                *lines, _unfinished = file.read(SEARCH).split(b"\n")
                lines = [line + b"\n" for line in lines]
                count = self.lines_through_whole_rows(csv_text.decoded(lines))
                if count:
                    return offset + sum(map(len, lines[:count]))
                offset = min((offset // SEARCH + 1) * SEARCH, size)
        return offset

    def lines_through_whole_rows(self, lines: list[str]) -> int | None:
        for start in range(1, len(lines)):  # The first may be the end of a line.
            reader = self.dialect.reader_from(lines, start)
            with suppress(csv.Error):
                if sum(map(self.is_row, islice(reader, ROWS_IN_A_ROW))) == ROWS_IN_A_ROW:
                    return int(start + reader.line_num)
        return None


def examine(sample: Sample, parser: Parser) -> Layout | None:
    if sample.starts_like_json:
        return None
    cr_only = csv_text.ends_lines_with_cr(sample.head)
    lines = csv_text.first_lines(sample.head)
    for header in csv_text.possible_headers(lines):
        if holds_tweets(find_roles(header.names, tuple(parser.columns))):
            require_named_fields(header.names, parser.columns)
            body = lines[header.number :]
            table = best_fit(tables_under(header, body, cr_only, parser), body[:TRIAL_LINES])
            first_page = table.new_page()
            table.add_rows(first_page, table.splitter.split(body, more_follow=True))
            conventions, _ = table.conventions.after(first_page)
            can_be_shared = conventions.are_final and not cr_only
            return replace(table, conventions=conventions, can_be_shared=can_be_shared)
    return None


def tables_under(header: Header, body: list[str], cr_only: bool, parser: Parser) -> list[CsvTable]:
    """Return each way in which the rows under a header may be written, the usual one first."""
    delimiter = header.delimiter
    first_rows = [line for line in body[:3] if line.strip()]
    is_spaced = delimiter != "\t" and all(f"{delimiter} " in line for line in first_rows)
    usual = Dialect(delimiter, space_follows=is_spaced)
    dialects = [usual, usual._replace(escape="\\")]
    if delimiter == "\t":
        dialects.append(usual._replace(has_quoting=False))
    with_row_numbers = ("", *header.names)  # R gives its column of those no name.
    return [
        CsvTable(
            names=names,
            roles=find_roles(names, tuple(parser.columns)),
            header_lines=header.number,
            dialect=dialect,
            cr_only=cr_only,
            conventions=Conventions(parser.time_format),
        )
        for names in (header.names, with_row_numbers)
        for dialect in dialects
    ]


class Trial(NamedTuple):
    """How some lines come out in one dialect."""

    good: int
    bad: int
    careless: int

    @property
    def score(self) -> tuple[int, int]:
        return self.good - self.careless, -self.bad


def best_fit(tables: list[CsvTable], lines: list[str]) -> CsvTable:
    """Return the first of the tables in which most of the first rows are whole."""
    usual = trial_of(tables[0], lines)
    if not usual.bad and not usual.careless:
        return tables[0]
    return max(tables, key=lambda table: trial_of(table, lines).score)


def trial_of(table: CsvTable, lines: list[str]) -> Trial:
    rows = table.splitter.split(lines, more_follow=len(lines) == TRIAL_LINES)
    filled = [cells for cells in rows.cells if cells != []]
    good = [cells for cells in filled if cells and table.is_row(cells)]
    if not table.dialect.has_quoting and any(map(has_quoted_cell, good)):
        return Trial(good=0, bad=1, careless=0)
    return Trial(good=len(good), bad=len(filled) - len(good), careless=rows.careless)


def has_quoted_cell(cells: Cells) -> bool:
    return any(cell.startswith('"') and cell.endswith('"') for cell in cells)
