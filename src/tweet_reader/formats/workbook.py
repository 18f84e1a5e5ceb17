"""Workbooks: `.xlsx`, `.xlsb`, `.xls` and `.ods`. Each sheet is a table, and counts as a file."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter

from tweet_reader.batch import Batch
from tweet_reader.errors import NotTweets, Refusal, naming
from tweet_reader.fields.page import Page
from tweet_reader.formats.grid import Grid, first_grid, first_rows_of
from tweet_reader.formats.headers import (
    Heading,
    count_filled,
    has_known_names,
    heading_by_cells,
)
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.formats.table import conventions_for, read_whole
from tweet_reader.parser import Parser
from tweet_reader.raw import sheets, zips
from tweet_reader.raw.compression import Loss
from tweet_reader.raw.csv_text import LONGEST_TITLE, Cells, Rows
from tweet_reader.raw.kinds import OLD_OFFICE_MARK, ZIP_MARK
from tweet_reader.raw.lines import blocks_of
from tweet_reader.raw.sample import Sample
from tweet_reader.raw.sheets import CURE, SheetRows

LARGEST_FILE = 256 << 20
LARGEST_UNPACKED = 1 << 30
TOO_LARGE = f"it is over the limit for a workbook, 256 MB or 1 GB unpacked; {CURE}"
ZIP_WITHIN = "a zip is read only as a file of its own: not on a pipe, compressed or in a zip"


@dataclass(frozen=True, kw_only=True)
class Workbook(Layout):
    """Its sheets are looked at when it is read, because each is loaded whole."""

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        all_rows = filter(has_cells, sheets.rows_of(content_of(source)))
        is_empty = True
        for sheet, rows in groupby(all_rows, key=attrgetter("sheet")):
            is_empty = False
            place = f"{source.name}/{sheet}" if sheet else source.name
            with naming(place):
                try:
                    for batch in read_sheet(rows, source.name, parser):
                        batch.sheet = sheet
                        yield batch
                except NotTweets as why:
                    yield Batch(sheet=sheet, seems_other=f"{place}: {why}")
        if is_empty:
            raise NotTweets("it is an empty workbook")


def examine(sample: Sample, parser: Parser) -> Layout | None:
    return Workbook() if sample.starts_with(ZIP_MARK, OLD_OFFICE_MARK) else None


def content_of(source: Source) -> bytes:
    """Return a workbook whole, if it is within the limits."""
    content = io.BytesIO()
    for block in blocks_of(source.chunks):
        if isinstance(block, Loss):
            raise Refusal(f"{block}; fetch it again")
        content.write(block)
        if content.tell() > LARGEST_FILE:
            raise Refusal(f"{TOO_LARGE}; and {ZIP_WITHIN}")
    whole = content.getvalue()
    if whole.startswith(ZIP_MARK):
        check_directory(whole)
    return whole


def check_directory(content: bytes) -> None:
    with zips.read_directory(io.BytesIO(content)) as zip_file:
        if not any(map(zips.is_visible_file, zip_file.namelist())):
            raise NotTweets("it is a zip with no files")
        if not zips.is_workbook(zip_file):
            raise Refusal(f"{ZIP_WITHIN}; unpack it")
        if zips.unpacked_size(zip_file) > LARGEST_UNPACKED:
            raise Refusal(TOO_LARGE)
        if zips.grows_too_much(zip_file, len(content)):
            raise Refusal(f"{zips.GROWS_TOO_MUCH}; {CURE}")


def has_cells(rows: SheetRows) -> bool:
    return any(rows.cells)


def read_sheet(rows: Iterator[SheetRows], path: str, parser: Parser) -> Iterator[Batch]:
    first = next(rows)
    heading = heading_of(first.cells, parser)
    body = SheetRows(first.sheet, first.first_number + heading.rows, first.cells[heading.rows :])
    grid = first_grid(heading.names, heading.time_places, parser)
    page = first_rows_of(pages_of([body], grid))
    conventions = conventions_for(page.columns, path, parser)
    pages = pages_of(chain([body], rows), grid.under(conventions))
    return read_whole(pages, conventions, parser)


def heading_of(rows: list[Cells], parser: Parser) -> Heading:
    """Return the first row with known names, or one above the times, or else the fullest."""
    filled = [place for place, cells in enumerate(rows) if cells][:LONGEST_TITLE]
    stripped = [[cell.strip() for cell in cells] for cells in rows[: filled[-1] + 3]]
    for place in filled:
        if has_known_names(stripped[place], parser):
            return Heading(place + 1, tuple(stripped[place]), time_places=[])
    place = max(filled, key=lambda place: count_filled(stripped[place]))
    fullest = Heading(place + 1, tuple(stripped[place]), time_places=[])
    return heading_by_cells(stripped, parser.time_format) or fullest


def pages_of(all_rows: Iterable[SheetRows], grid: Grid) -> Iterator[Page]:
    for _, first_number, cells in all_rows:
        numbers = list(range(first_number, first_number + len(cells)))
        page = grid.new_page()
        grid.add_rows(page, Rows(cells=list(cells), starts=numbers))
        yield page
