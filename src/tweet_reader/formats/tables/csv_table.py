"""CSV, TSV and similar tables: detect the header and the dialect, and read the rows.

Date;User;Tweet
25/03/2016 09:30:20;ann;Wet again #rain #flood
"""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from tweet_reader.columns.convert.schema import EXAMINED_ROWS, BadLine, Page
from tweet_reader.columns.convert.time_spellings import is_time
from tweet_reader.columns.read import infer_schema
from tweet_reader.files.file_kinds import TEXT_KEY, is_binary
from tweet_reader.files.lines import Chunk, line_start
from tweet_reader.formats.base import JSON_LINE, FileSample, FileText, Layout, RecordGoesOn
from tweet_reader.formats.tables import csv_syntax
from tweet_reader.formats.tables.csv_syntax import (
    CsvRecord,
    Dialect,
    Header,
    RowSplitter,
    RowStream,
)
from tweet_reader.formats.tables.header import (
    Grid,
    first_grid,
    first_rows_of,
    has_known_names,
    heading_by_cells,
)
from tweet_reader.formats.tables.text_table import Table
from tweet_reader.model.errors import NotTweets
from tweet_reader.model.parser import Parser

# Reading a file whose header and dialect are known.


AT_ONCE = 512  # Lines: few enough that all their cells stay in the processor's cache.
PAGE_ROWS = 2000
SEARCH = 64 << 10  # Bytes in which to look for a row's start.
ROWS_IN_A_ROW = 4  # So many whole rows hardly ever lie in a cell.


@dataclass(frozen=True, kw_only=True)
class CsvTable(Table):
    """A CSV file whose header and dialect have been detected."""

    grid: Grid
    header_lines: int  # With any title above the header.
    dialect: Dialect
    cr_only: bool  # Whether lines end as on old Macs.

    @property
    def splitter(self) -> RowSplitter:
        grid = self.grid
        is_unquoted = grid.joiner is not None and grid.joiner.is_surely_unquoted
        may_be_unquoted = is_unquoted or self.dialect.delimiter == "\t"
        as_unquoted_row = grid.as_unquoted_row if may_be_unquoted else None
        return RowSplitter(
            self.dialect, len(grid.names), grid.is_row, grid.text_place, as_unquoted_row
        )

    def pages(self, source: FileText, parser: Parser) -> Iterator[Page]:
        """Yield a page for each chunk. A span has small chunks, so several make one page."""
        span = source.span
        stream = RowStream(self.splitter, skip=0 if span and span.start else self.header_lines)
        page = self.grid.new_page()
        for chunk in source.chunks:
            for start in range(0, len(chunk.lines), AT_ONCE):
                decoded = csv_syntax.decoded(chunk.lines[start : start + AT_ONCE], self.cr_only)
                page.windows_1252_bytes += decoded.windows_1252_bytes
                self.grid.add_rows(page, stream.take(decoded.lines))
            if chunk.loss:
                self.grid.add_rows(page, stream.split(more_follow=False))
                page.bad_lines.append(BadLine(stream.number, str(chunk.loss)))
                stream.number += 1
            if not span or len(page) >= PAGE_ROWS:
                yield page
                page = self.grid.new_page()
        more_follow = span is not None and span.end < os.path.getsize(source.name)
        self.grid.add_rows(page, stream.split(more_follow=more_follow))
        yield page
        if stream.held:
            raise RecordGoesOn(lines=len(stream.held))

    def first_page(self, sample: FileSample, parser: Parser) -> Page:
        source = FileText(sample.name, _in_small_chunks(sample.chunks()))
        return first_rows_of(self.pages(source, parser))

    def record_start(self, path: str, offset: int) -> int:
        """Guess where a row starts, by looking for several whole rows after the offset.

        A line may start inside a quoted cell, so the guess can be wrong. Reading the span before
        this one confirms or corrects it.
        """
        if not 0 < offset < os.path.getsize(path):
            return offset
        with open(path, "rb") as file:
            file.seek(offset)
            *lines, _unfinished = file.read(SEARCH).split(b"\n")
        lines = [line + b"\n" for line in lines]
        count = self.lines_through_whole_rows(csv_syntax.decoded(lines).lines)
        return offset + sum(map(len, lines[:count])) if count else line_start(path, offset)

    def lines_through_whole_rows(self, lines: list[str]) -> int | None:
        """Return the number of lines up to the end of the first few whole rows, or None."""
        for start in range(1, len(lines)):  # The first may be the end of a line.
            if not lines[start].strip():
                continue
            reader = self.dialect.reader_from(lines, start)
            rows = islice(filter(any, reader), ROWS_IN_A_ROW)
            with suppress(csv.Error):
                if sum(map(self.grid.is_row, rows)) == ROWS_IN_A_ROW:
                    return int(start + reader.line_num)
        return None


def _in_small_chunks(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Cut chunks up, so that examining a file parses few more rows than it needs."""
    for chunk in chunks:
        for start in range(0, len(chunk.lines), EXAMINED_ROWS):
            yield Chunk(chunk.lines[start : start + EXAMINED_ROWS])
        if chunk.loss:
            yield Chunk([], loss=chunk.loss)


# Detecting the header and the dialect.


TRIAL_LINES = 300  # On which each dialect is tried.
STRAY_NULS = 3
LOGS_TIME = re.compile(r"\d:\d\d,\d{3} ")  # In a log's `17:51:10,123`, the comma is no delimiter.


class CsvStart:
    """The first lines of a file that may be a table."""

    def __init__(self, sample: FileSample, parser: Parser) -> None:
        self.sample = sample
        self.parser = parser
        self.lines = csv_syntax.first_lines(sample.head)
        self.cr_only = csv_syntax.ends_lines_with_cr(sample.head)

    def under_known_names(self) -> Layout | None:
        """Find a table whose header has known names, perhaps below a title."""
        for header in csv_syntax.possible_headers(self.lines):
            if not has_known_names(header.names, self.parser):
                continue
            table = self.table_under(header, time_places=[])
            page = table.first_page(self.sample, self.parser)
            if not self.is_note(header, table, page):
                return self.examined(table, page)
        return None

    def by_cells(self) -> Layout | None:
        """Find a table whose header has unknown names, or that has no header."""
        delimiter, records = _likeliest_records(self.lines[:TRIAL_LINES])
        rows = [record.cells for record in records]
        heading = heading_by_cells(rows, self.parser.time_format)
        if heading is None:
            return None
        number = records[heading.rows - 1].last_line if heading.rows else 0
        if not number and self.is_log():
            return None
        table = self.table_under(Header(number, delimiter, heading.names), heading.time_places)
        try:
            return self.examined(table, table.first_page(self.sample, self.parser))
        except NotTweets:
            if number:
                raise
            return None  # A file without a header may be no table at all.

    def without_times(self) -> Layout | None:
        """Find a table of something else, or one whose times cannot be read."""
        for header in csv_syntax.possible_headers(self.lines):
            if self.heads_a_table(header):
                table = self.table_under(header, time_places=[])
                return self.examined(table, table.first_page(self.sample, self.parser))
        return None

    def is_time(self, cell: str) -> bool:
        return is_time(cell, self.parser.time_format)

    def is_log(self) -> bool:
        """Return whether the file is a log, whose lines also start with times."""
        first = self.lines[0]
        has_json = TEXT_KEY.search(first.encode())  # After a time or another prefix.
        return bool(self.sample.name.endswith(".log") or LOGS_TIME.search(first) or has_json)

    def is_note(self, header: Header, table: CsvTable, page: Page) -> bool:
        """Return whether a line only lists some columns, as a note on a table may."""
        looks_saved = header.number == 1 and ", " not in self.lines[0]
        if looks_saved or len(page.bad_lines) <= len(page):
            return False
        times = (cell for name in table.grid.roles["time"] for cell in page.columns[name])
        return not any(map(self.is_time, times))

    def heads_a_table(self, header: Header) -> bool:
        """Return whether a line has names, and the lines below it have as many cells."""
        line, *following = self.lines[header.number - 1 : header.number + 5]
        may_be_prose = header.delimiter == "|" or (", " in line and '"' not in line)
        if may_be_prose or sum(map(bool, header.names)) < 2:
            return False
        splits = [csv_syntax.split_line(line, delimiter) for delimiter in csv_syntax.DELIMITERS]
        if any(map(self.is_time, chain.from_iterable(splits))) or TEXT_KEY.search(line.encode()):
            return False
        rows = [csv_syntax.split_line(row, header.delimiter) for row in following if row.strip()]
        return not rows or len(header.names) in map(len, rows)

    def table_under(self, header: Header, time_places: list[int]) -> CsvTable:
        """Return the way of writing rows in which most of the first are whole."""
        body = self.lines[header.number :][:TRIAL_LINES]
        headers = [header.names]
        if header.number:
            headers.append(("", *header.names))  # R gives its column of row numbers no name.
        usual, *others = [
            CsvTable(
                grid=first_grid(names, time_places, self.parser),
                header_lines=header.number,
                dialect=dialect,
                cr_only=self.cr_only,
            )
            for names in headers
            for dialect in _dialects_of(header.delimiter, body)
        ]
        trial = _trial_of(usual, body)
        if not trial.bad and not trial.careless:
            return usual
        if trial.good:  # Then no name is missing, and longer rows have commas in their texts.
            others = [table for table in others if table.grid.header == usual.grid.header]
        scores = [trial.score, *(_trial_of(table, body).score for table in others)]
        return [usual, *others][scores.index(max(scores))]

    def examined(self, table: CsvTable, page: Page) -> CsvTable:
        """Return a table with the schema that its first page gives."""
        table_schema = infer_schema(page.columns, self.sample.name, self.parser)
        delimiter = table.dialect.delimiter + " " * table.dialect.space_follows
        grid = table.grid.with_joiner(page, table_schema, delimiter)
        if grid.joiner and grid.joiner.is_surely_unquoted:
            page = replace(table, grid=grid).first_page(self.sample, self.parser)  # With more rows.
            table_schema = infer_schema(page.columns, self.sample.name, self.parser)
        table_schema = replace(table_schema, is_csv=True)
        table = replace(table, grid=grid.under(table_schema))
        return table.under(table_schema, can_be_shared=not self.cr_only)


def examine(sample: FileSample, parser: Parser) -> Layout | None:
    """Return the layout of a CSV file, or None if the file is no table."""
    if sample.starts_like_json:
        return None
    start = CsvStart(sample, parser)
    table = start.under_known_names()
    without_stray_nuls = sample.head.replace(b"\0", b" ", STRAY_NULS)
    if table or is_binary(without_stray_nuls) or JSON_LINE.search(sample.head):
        return table
    return start.by_cells() or start.without_times()


def _likeliest_records(lines: list[str]) -> tuple[str, list[CsvRecord]]:
    """Return the delimiter that gives the most rows one width, and the rows that it gives."""
    candidates = [(each, csv_syntax.lenient_records(lines, each)) for each in csv_syntax.DELIMITERS]
    unquoted = [line.replace('"', "") for line in lines]  # In TSV, a quote may never be closed.
    candidates.append(("\t", csv_syntax.lenient_records(unquoted, "\t")))

    def regularity(candidate: tuple[str, list[CsvRecord]]) -> tuple[int, int]:
        _, records = candidate
        widths = Counter(len(cells) for _, cells in records if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(candidates, key=regularity)


def _dialects_of(delimiter: str, body: list[str]) -> list[Dialect]:
    """Return the dialects to try with a delimiter, the usual one first."""
    first_rows = [line for line in body[:3] if line.strip()]
    is_spaced = delimiter != "\t" and all(f"{delimiter} " in line for line in first_rows)
    usual = Dialect(delimiter, space_follows=is_spaced)
    return [usual, usual._replace(escape="\\")]


class DialectTrial(NamedTuple):
    """How many of the first rows parse in one dialect."""

    good: int
    bad: int
    careless: int

    @property
    def score(self) -> tuple[int, int]:
        return self.good - self.careless, -self.bad


def _trial_of(table: CsvTable, lines: list[str]) -> DialectTrial:
    rows = table.splitter.split(lines, more_follow=len(lines) == TRIAL_LINES)
    filled = [cells for cells in rows.cells if cells != []]
    width = len(table.grid.names)
    whole = [cells[:width] for cells in filled if cells and not any(cells[width:])]
    good = list(filter(table.grid.is_row, whole))
    return DialectTrial(good=len(good), bad=len(filled) - len(good), careless=rows.careless)
