"""Read the rows of a CSV file whose header and dialect are known."""

from __future__ import annotations

import csv
import os
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from operator import itemgetter
from typing import Any

from average_degree import Damaged
from tweet_reader.errors import Refusal
from tweet_reader.fields.conventions import EXAMINED_ROWS
from tweet_reader.fields.page import BadLine, Page
from tweet_reader.fields.roles import Roles, used_fields
from tweet_reader.fields.times import possible_times
from tweet_reader.formats.protocol import RecordGoesOn, Source
from tweet_reader.formats.table import Table
from tweet_reader.parser import Parser
from tweet_reader.raw import csv_text
from tweet_reader.raw.csv_text import Cells, Dialect, Rows, RowStream, Splitter
from tweet_reader.raw.lines import Chunk, line_start
from tweet_reader.raw.sample import Sample

AT_ONCE = 512  # Lines: few enough that all their cells stay in the processor's cache.
SEARCH = 64 << 10  # Bytes in which to look for a row's start.
ROWS_IN_A_ROW = 4  # So many whole rows hardly ever lie in a cell.


@dataclass(frozen=True, kw_only=True)
class CsvTable(Table):
    names: tuple[str, ...]
    roles: Roles
    header_lines: int  # With any title above the header.
    dialect: Dialect
    cr_only: bool  # Whether lines end as on old Macs.
    time_format: str | None  # The user's.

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
        return any(possible_times(time, self.time_format) for time in times)

    def pages(self, source: Source, parser: Parser) -> Iterator[Page]:
        """Yield a page for each chunk."""
        span = source.span
        stream = RowStream(self.splitter, skip=0 if span and span.start else self.header_lines)
        for chunk in source.chunks:
            page = self.new_page()
            for start in range(0, len(chunk.lines), AT_ONCE):
                lines = csv_text.text_lines(chunk.lines[start : start + AT_ONCE], self.cr_only)
                self.add_rows(page, stream.take(lines))
            if chunk.loss:
                self.add_rows(page, stream.split(more_follow=False))
                page.bad_lines.append(BadLine(stream.number, str(chunk.loss)))
                stream.number += 1
            yield page
        more_follow = span is not None and span.end < os.path.getsize(source.name)
        page = self.new_page()
        self.add_rows(page, stream.split(more_follow=more_follow))
        yield page
        if stream.held:
            raise RecordGoesOn(lines=len(stream.held))

    def first_page(self, sample: Sample, parser: Parser) -> Page:
        """Return the first `EXAMINED_ROWS` rows, of which some may be damaged."""
        first = self.new_page()
        for page in self.pages(Source(sample.name, in_small_chunks(sample.chunks())), parser):
            first.numbers += page.numbers
            first.bad_lines += page.bad_lines
            for name, cells in page.columns.items():
                first.columns[name] += cells
            if len(first) + len(first.bad_lines) >= EXAMINED_ROWS:
                break
        numbers = sorted([*first.numbers, *(bad.number for bad in first.bad_lines)])
        last = max(numbers[:EXAMINED_ROWS], default=0)
        examined = first.first_rows(bisect(first.numbers, last))
        examined.bad_lines = [bad for bad in first.bad_lines if bad.number <= last]
        return examined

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
        """A line may start inside a cell, so go on until after several whole rows, if there are
        some nearby. It is a guess, which reading the span before it confirms or corrects."""
        if not 0 < offset < os.path.getsize(path):
            return offset
        with open(path, "rb") as file:
            file.seek(offset)
            *lines, _unfinished = file.read(SEARCH).split(b"\n")
        lines = [line + b"\n" for line in lines]
        count = self.lines_through_whole_rows(csv_text.decoded(lines))
        return offset + sum(map(len, lines[:count])) if count else line_start(path, offset)

    def lines_through_whole_rows(self, lines: list[str]) -> int | None:
        for start in range(1, len(lines)):  # The first may be the end of a line.
            if not lines[start].strip():
                continue
            reader = self.dialect.reader_from(lines, start)
            rows = islice(filter(any, reader), ROWS_IN_A_ROW)
            with suppress(csv.Error):
                if sum(map(self.is_row, rows)) == ROWS_IN_A_ROW:
                    return int(start + reader.line_num)
        return None


def in_small_chunks(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """So that examining splits few more rows than it needs."""
    for chunk in chunks:
        for start in range(0, len(chunk.lines), EXAMINED_ROWS):
            yield Chunk(chunk.lines[start : start + EXAMINED_ROWS])
        if chunk.loss:
            yield Chunk([], loss=chunk.loss)
