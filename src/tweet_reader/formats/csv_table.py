"""CSV and its kin: find the header, if there is one, and the dialect.

Date;User;Tweet
25/03/2016 09:30:20;ann;Wet again #rain #flood
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from tweet_reader.errors import NotTweets
from tweet_reader.fields.page import Page
from tweet_reader.fields.times import is_time
from tweet_reader.formats.csv_rows import CsvTable
from tweet_reader.formats.grid import first_grid
from tweet_reader.formats.headers import has_known_names, heading_by_cells
from tweet_reader.formats.protocol import Layout
from tweet_reader.formats.table import conventions_for
from tweet_reader.parser import Parser
from tweet_reader.raw import csv_text
from tweet_reader.raw.csv_text import Cells, Dialect, Header, Record
from tweet_reader.raw.kinds import TEXT_KEY, is_binary
from tweet_reader.raw.sample import JSON_LINE, Sample

TRIAL_LINES = 300  # On which each dialect is tried.
STRAY_NULS = 3
LOGS_TIME = re.compile(r"\d:\d\d,\d{3} ")  # Its comma is no delimiter.


class Start:
    """The first lines of a file that may be a table."""

    def __init__(self, sample: Sample, parser: Parser) -> None:
        self.sample = sample
        self.parser = parser
        self.lines = csv_text.first_lines(sample.head)
        self.cr_only = csv_text.ends_lines_with_cr(sample.head)

    def under_known_names(self) -> Layout | None:
        for header in csv_text.possible_headers(self.lines):
            if not has_known_names(header.names, self.parser):
                continue
            table = self.table_under(header, time_places=[])
            page = table.first_page(self.sample, self.parser)
            if not self.is_note(header, table, page):
                return self.examined(table, page)
        return None

    def by_cells(self) -> Layout | None:
        """Find a table whose header has other names, or that has none."""
        delimiter, records = likeliest_records(self.lines[:TRIAL_LINES])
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
            return None  # It may be no table at all.

    def without_times(self) -> Layout | None:
        """Find a table of something else, or one whose times cannot be read."""
        for header in csv_text.possible_headers(self.lines):
            if self.heads_a_table(header):
                table = self.table_under(header, time_places=[])
                return self.examined(table, table.first_page(self.sample, self.parser))
        return None

    def is_time(self, cell: str) -> bool:
        return is_time(cell, self.parser.time_format)

    def is_log(self) -> bool:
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
        line, *following = self.lines[header.number - 1 : header.number + 5]
        may_be_prose = header.delimiter == "|" or (", " in line and '"' not in line)
        if may_be_prose or sum(map(bool, header.names)) < 2:
            return False
        if any(map(self.is_time, header.names)) or TEXT_KEY.search(line.encode()):
            return False
        rows = [csv_text.split_line(row, header.delimiter) for row in following if row.strip()]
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
            for dialect in dialects_of(header.delimiter, body)
        ]
        trial = trial_of(usual, body)
        if not trial.bad and not trial.careless:
            return usual
        scores = [trial.score, *(trial_of(table, body).score for table in others)]
        return [usual, *others][scores.index(max(scores))]

    def examined(self, table: CsvTable, page: Page) -> CsvTable:
        conventions = conventions_for(page.columns, self.sample.name, self.parser)
        table = replace(table, grid=table.grid.under(conventions))
        return table.under(conventions, can_be_shared=not self.cr_only)


def examine(sample: Sample, parser: Parser) -> Layout | None:
    if sample.starts_like_json:
        return None
    start = Start(sample, parser)
    table = start.under_known_names()
    without_stray_nuls = sample.head.replace(b"\0", b" ", STRAY_NULS)
    if table or is_binary(without_stray_nuls) or JSON_LINE.search(sample.head):
        return table
    return start.by_cells() or start.without_times()


def likeliest_records(lines: list[str]) -> tuple[str, list[Record]]:
    """Return the delimiter that gives the most rows one width, and the rows that it gives."""
    by_delimiter = {each: csv_text.lenient_records(lines, each) for each in csv_text.DELIMITERS}

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in by_delimiter[delimiter] if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    best = max(by_delimiter, key=regularity)
    return best, by_delimiter[best]


def dialects_of(delimiter: str, body: list[str]) -> list[Dialect]:
    """The usual one comes first."""
    first_rows = [line for line in body[:3] if line.strip()]
    is_spaced = delimiter != "\t" and all(f"{delimiter} " in line for line in first_rows)
    usual = Dialect(delimiter, space_follows=is_spaced)
    dialects = [usual, usual._replace(escape="\\")]
    if delimiter == "\t":
        dialects.append(usual._replace(has_quoting=False))
    return dialects


class Trial(NamedTuple):
    """How some lines come out in one dialect."""

    good: int
    bad: int
    careless: int

    @property
    def score(self) -> tuple[int, int]:
        return self.good - self.careless, -self.bad


def trial_of(table: CsvTable, lines: list[str]) -> Trial:
    rows = table.splitter.split(lines, more_follow=len(lines) == TRIAL_LINES)
    filled = [cells for cells in rows.cells if cells != []]
    width = len(table.grid.names)
    whole = [cells[:width] for cells in filled if cells and not any(cells[width:])]
    good = list(filter(table.grid.is_row, whole))
    if not table.dialect.has_quoting and any(map(has_quoted_cell, good)):
        return Trial(good=0, bad=1, careless=0)
    return Trial(good=len(good), bad=len(filled) - len(good), careless=rows.careless)


def has_quoted_cell(cells: Cells) -> bool:
    return any(cell.startswith('"') and cell.endswith('"') for cell in cells)
