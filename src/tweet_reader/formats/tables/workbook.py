"""Workbooks: `.xlsx`, `.xlsb`, `.xls` and `.ods`. Each sheet is a table, and counts as a file."""

from __future__ import annotations

import io
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import IntEnum, auto
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from tweet_reader import system
from tweet_reader.columns.column_names import words_of
from tweet_reader.columns.convert.schema import Page, TableSchema
from tweet_reader.columns.guess.guess_text import shows_tweet
from tweet_reader.columns.read import infer_schema, read_whole
from tweet_reader.files import zips
from tweet_reader.files.compression import LostData
from tweet_reader.files.file_kinds import OLD_OFFICE_MARK, ZIP_MARK
from tweet_reader.files.lines import blocks_of
from tweet_reader.formats.base import FileSample, FileText, Layout
from tweet_reader.formats.tables.csv_syntax import LONGEST_TITLE, Cells, Rows
from tweet_reader.formats.tables.header import (
    FoundHeader,
    Grid,
    count_filled,
    first_grid,
    first_rows_of,
    has_known_names,
    heading_by_cells,
)
from tweet_reader.model.batch import Batch
from tweet_reader.model.errors import NotTweets, Refusal, errors_naming
from tweet_reader.model.parser import Parser
from tweet_reader.system import optional_library

CURE = "save its sheets as CSV"

LARGEST_FILE = 256 << 20
LARGEST_UNPACKED = 1 << 30
TOO_LARGE = f"it is over the limit for a workbook, 256 MB or 1 GB unpacked; {CURE}"
ZIP_WITHIN = "a zip cannot be read from a pipe, from a compressed file or from another zip"


@dataclass(frozen=True, kw_only=True)
class Workbook(Layout):
    """A workbook. A sheet can only be loaded whole, so its schema is inferred when it is read."""

    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        all_rows = filter(_has_cells, _load_sheets(_content_of(source)))
        sheets = []
        is_empty = True
        for name, rows in groupby(all_rows, key=attrgetter("sheet")):
            is_empty = False
            place = f"{source.name}/{name}" if name else source.name
            with errors_naming(place):
                try:
                    sheet = _examine_sheet(rows, source.name, parser)
                except NotTweets as why:
                    yield Batch(sheet=name, why_not_tweets=f"{place}: {why}")
                    continue
                sheets.append(sheet)
                if sheet.likelihood is Likelihood.TWEETS:
                    yield from sheet.batches(parser)
        if is_empty:
            raise NotTweets("it is an empty workbook")
        for sheet in sheets:  # The doubtful ones can be judged only now.
            if sheet.likelihood is Likelihood.TWEETS:
                continue
            place = f"{source.name}/{sheet.name}" if sheet.name else source.name
            if _is_log_beside_tweets(sheet, sheets):
                yield Batch(sheet=sheet.name, why_not_tweets=f"{place}: it is a log")
            else:
                with errors_naming(place):
                    yield from sheet.batches(parser)


def examine(sample: FileSample, parser: Parser) -> Layout | None:
    return Workbook() if sample.starts_with(ZIP_MARK, OLD_OFFICE_MARK) else None


def _content_of(source: FileText) -> bytes:
    """Return a workbook whole, if it is within the limits."""
    content = io.BytesIO()
    for block in blocks_of(source.chunks):
        if isinstance(block, LostData):
            raise Refusal(f"{block}; fetch it again")
        content.write(block)
        if content.tell() > LARGEST_FILE:
            raise Refusal(f"{TOO_LARGE}; and {ZIP_WITHIN}")
    whole = content.getvalue()
    if whole.startswith(ZIP_MARK):
        _check_directory(whole)
    return whole


def _check_directory(content: bytes) -> None:
    with zips.read_directory(io.BytesIO(content)) as zip_file:
        if not any(map(zips.is_visible_file, zip_file.namelist())):
            raise NotTweets("it is a zip with no files")
        if not zips.is_workbook(zip_file):
            raise Refusal(f"{ZIP_WITHIN}; unpack it")
        if zips.unpacked_size(zip_file) > LARGEST_UNPACKED:
            raise Refusal(TOO_LARGE)
        if zips.grows_too_much(zip_file, len(content)):
            raise Refusal(f"{zips.GROWS_TOO_MUCH}; {CURE}")


def _has_cells(rows: SheetRows) -> bool:
    return rows.is_hidden or any(rows.cells)


# Examining a sheet. A workbook of tweets often also has a sheet with a log of the collecting.


class Likelihood(IntEnum):
    """How much a sheet with times and texts looks like tweets."""

    PLAIN_TEXTS = auto()  # No text has a hashtag or a mention.
    MESSAGES = auto()  # Some do, but the column is called `message`. A log may name the query.
    TWEETS = auto()


class Sheet(NamedTuple):
    """A sheet that can be read as tweets."""

    name: str
    header: tuple[str, ...]
    table_schema: TableSchema
    likelihood: Likelihood
    pages: Iterable[Page]

    def batches(self, parser: Parser) -> Iterator[Batch]:
        for batch in read_whole(self.pages, self.table_schema, parser):
            batch.sheet = self.name
            yield batch


def _examine_sheet(rows: Iterator[SheetRows], path: str, parser: Parser) -> Sheet:
    first = next(rows)
    if first.is_hidden:
        raise NotTweets("it is a hidden sheet; to have it read, unhide it")
    heading = _heading_of(first.cells, parser)
    body = first._replace(
        first_number=first.first_number + heading.rows, cells=first.cells[heading.rows :]
    )
    grid = first_grid(heading.names, heading.time_places, parser)
    page = first_rows_of(_pages_of([body], grid))
    table_schema = infer_schema(page.columns, path, parser)
    grid = grid.with_joiner(page, table_schema, delimiter=",")  # The sheet may have been a CSV.
    pages: Iterable[Page] = _pages_of(chain([body], rows), grid.under(table_schema))
    likelihood = Likelihood.TWEETS
    if first.sheet and table_schema.has_only_time_and_text and not parser.columns:
        pages = list(pages)
        likelihood = _likelihood_of(table_schema.roles["text"][0], pages)
    return Sheet(first.sheet, heading.names, table_schema, likelihood, pages)


def _likelihood_of(text_name: str, pages: Iterable[Page]) -> Likelihood:
    words = words_of(text_name)
    if "tweet" in words:
        return Likelihood.TWEETS
    texts = chain.from_iterable(page.columns.get(text_name, ()) for page in pages)
    if not any(map(shows_tweet, texts)):
        return Likelihood.PLAIN_TEXTS
    return Likelihood.MESSAGES if "message" in words else Likelihood.TWEETS


def _is_log_beside_tweets(sheet: Sheet, sheets: list[Sheet]) -> bool:
    """Return whether sheets with other columns look more like tweets than this one does."""
    best = max(each.likelihood for each in sheets)
    return sheet.header not in [each.header for each in sheets if each.likelihood is best]


def _heading_of(rows: list[Cells], parser: Parser) -> FoundHeader:
    """Return the first row with known names, or one above the times, or else the fullest."""
    filled = [place for place, cells in enumerate(rows) if cells][:LONGEST_TITLE]
    stripped = [[cell.strip() for cell in cells] for cells in rows[: filled[-1] + 3]]
    for place in filled:
        if has_known_names(stripped[place], parser):
            return FoundHeader(place + 1, tuple(stripped[place]), time_places=[])
    place = max(filled, key=lambda place: count_filled(stripped[place]))
    fullest = FoundHeader(place + 1, tuple(stripped[place]), time_places=[])
    return heading_by_cells(stripped, parser.time_format) or fullest


def _pages_of(all_rows: Iterable[SheetRows], grid: Grid) -> Iterator[Page]:
    for rows in all_rows:
        numbers = list(range(rows.first_number, rows.first_number + len(rows.cells)))
        page = grid.new_page()
        grid.add_rows(page, Rows(cells=list(rows.cells), starts=numbers))
        yield page


# Loading the sheets, with python-calamine.
#
# The library holds a whole sheet in memory, and ends its process if that fails. A tiny file can
# ask for gigabytes, with two cells in opposite corners. So the library runs in a helper process
# with a memory limit.


MOST_MEMORY = 4 << 30
AT_ONCE = 2000  # Rows.
EXACT_NUMBERS = 1e15  # A spreadsheet rounds larger ones.
STORED_SHORT = timedelta(milliseconds=5)  # A time is a fraction of a day, and seldom exact.
SHEET_TOO_LARGE = (
    f"a sheet is over the limit of 100 million cells, 4 GB or the memory at hand; {CURE}"
)
TOO_MUCH_TEXT = (
    f"its cells hold text over the limit: 1 GB, or 100 MB and 100 times the file's size; {CURE}"
)
SMALL_FILE = 1 << 20  # Bytes.
HELPER = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class SheetRows(NamedTuple):
    """Some consecutive rows, all as wide as their sheet."""

    sheet: str  # The sheet's name, or "" if the workbook has only one sheet.
    first_number: int
    cells: list[list[str]]
    is_hidden: bool = False  # Then the sheet is not loaded, and this has no cells.


def _load_sheets(workbook: bytes) -> Iterator[SheetRows]:
    """Yield the rows of each sheet that has any."""
    if not optional_library("python_calamine"):
        raise Refusal("a workbook needs a package; run: python -m pip install python-calamine")
    import subprocess  # Here, because every table loads this module.

    helper = subprocess.Popen(
        [sys.executable, "-c", HELPER, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    assert helper.stdin and helper.stdout
    try:
        with suppress(BrokenPipeError), helper.stdin:
            helper.stdin.write(workbook)
        answers = helper.stdout
        yield from system.receive(lambda: pickle.load(answers))
    except (EOFError, pickle.UnpicklingError):
        raise Refusal(SHEET_TOO_LARGE) from None
    finally:
        helper.kill()
        helper.wait()
        helper.stdout.close()


def serve() -> None:
    """Read a workbook from standard input, and send its rows to standard output."""
    _cap_memory()
    out = sys.stdout.buffer
    system.send(_checked_rows(sys.stdin.buffer.read()), lambda item: pickle.dump(item, out))
    out.flush()


def _cap_memory() -> None:
    resource = optional_library("resource")
    if resource:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or soft > MOST_MEMORY:
            with suppress(ValueError):  # As on macOS, which has no such cap.
                resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, hard))


def _checked_rows(workbook: bytes) -> Iterator[SheetRows]:
    try:
        all_rows: Iterable[SheetRows] = _rows_of_all_sheets(workbook)
        if len(workbook) < SMALL_FILE:  # If it has too much text, say so before any is parsed.
            all_rows = list(all_rows)
        yield from all_rows
    except MemoryError:
        raise Refusal(SHEET_TOO_LARGE) from None
    except (GeneratorExit, Refusal):
        raise
    except BaseException as error:  # A panic of the library's is no `Exception`.
        if "limit exceeded" in str(error):
            raise Refusal(SHEET_TOO_LARGE) from None
        raise Refusal(
            f"it is not a workbook that can be read, or it has a password; {CURE}"
        ) from None


def _rows_of_all_sheets(workbook: bytes) -> Iterator[SheetRows]:
    calamine = optional_library("python_calamine")
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(workbook))
    table = calamine.SheetTypeEnum.WorkSheet
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == table]
    text_limit = TextLimit(len(workbook))
    for about in sheets:
        name = about.name if len(sheets) > 1 else ""
        if about.visible != calamine.SheetVisibleEnum.Visible:
            yield SheetRows(name, first_number=1, cells=[], is_hidden=True)
            continue
        sheet = book.get_sheet_by_name(about.name)
        if not sheet.height:
            continue
        rows = map(text_limit.counted, map(_format_row, sheet.iter_rows()))
        first_number = 1
        while cells := list(islice(rows, AT_ONCE)):
            yield SheetRows(name, first_number, cells)
            first_number += len(cells)


class TextLimit:
    """Counts a workbook's text as unpacked data. Any number of cells can share one long text."""

    def __init__(self, file_size: int) -> None:
        self.characters_left = min(zips.most_unpacked(file_size), LARGEST_UNPACKED)

    def counted(self, row: list[str]) -> list[str]:
        self.characters_left -= sum(map(len, row))
        if self.characters_left < 0:
            raise Refusal(TOO_MUCH_TEXT)
        return row


def _format_row(row: list[Any]) -> list[str]:
    if row.count("") == len(row):
        return []
    return [cell if type(cell) is str else _format_cell(cell) for cell in row]


def _format_cell(cell: Any) -> str:
    """
    >>> _format_cell(12.0), _format_cell(1.377591234567e18), _format_cell(date(2016, 3, 24))
    ('12', '1.377591234567e+18', '2016-03-24 00:00:00')
    """
    if type(cell) is float:
        is_exact = cell.is_integer() and abs(cell) < EXACT_NUMBERS
        return str(int(cell)) if is_exact else repr(cell)
    if type(cell) is datetime and cell.year < datetime.max.year:
        return (cell + STORED_SHORT).isoformat(" ", "seconds")
    if type(cell) is date:  # As any time at midnight comes.
        return f"{cell} 00:00:00"
    return str(cell)
