"""CSV and its kin, under a header that names a time, and a text or hashtags.

Date;User;Tweet
25/03/2016 09:30:20;ann;Wet again #rain #flood
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from tweet_reader.fields.conventions import Conventions, conventions_of
from tweet_reader.fields.page import Page
from tweet_reader.fields.roles import find_roles, holds_tweets, require_named_fields
from tweet_reader.formats.csv_rows import CsvTable
from tweet_reader.formats.protocol import Layout
from tweet_reader.parser import Parser
from tweet_reader.raw import csv_text
from tweet_reader.raw.csv_text import Cells, Dialect, Header
from tweet_reader.raw.sample import Sample

TRIAL_LINES = 300  # On which each dialect is tried.


def examine(sample: Sample, parser: Parser) -> Layout | None:
    if sample.starts_like_json:
        return None
    cr_only = csv_text.ends_lines_with_cr(sample.head)
    lines = csv_text.first_lines(sample.head)
    for header in csv_text.possible_headers(lines):
        if not holds_tweets(find_roles(header.names, tuple(parser.columns))):
            continue
        require_named_fields(header.names, parser.columns)
        body = lines[header.number :]
        table = best_fit(tables_under(header, body, cr_only, parser), body[:TRIAL_LINES])
        page = table.first_page(sample, parser)
        conventions = conventions_of(page, parser.columns, parser.time_format)
        if not is_prose(header, lines, page, conventions):
            return replace(table, conventions=conventions, can_be_shared=not cr_only)
    return None


def is_prose(header: Header, lines: list[str], page: Page, conventions: Conventions) -> bool:
    """Return whether a line only lists some columns, as a note on a table may."""
    looks_saved = header.number == 1 and ", " not in lines[0]
    if looks_saved or len(page.bad_lines) <= len(page):
        return False
    times = conventions.times_in(page)
    return not any(times.sure) and not times.by_order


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
            time_format=parser.time_format,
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
