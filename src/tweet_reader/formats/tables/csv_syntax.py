"""Split lines into rows of cells with the `csv` module. A bad quote spoils only its own row."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import Any, NamedTuple

from tweet_reader.files import lines as raw_lines
from tweet_reader.files.lines import BYTE_ORDER_MARK
from tweet_reader.model.errors import Refusal

Cells = list[str]
DELIMITERS = ",;\t|"
FIRST_LINES = 1024  # From which a table is recognised.
LONGEST_TITLE = 50  # Lines, with the header.
LONG_ROW = 1000  # Lines. If those after its first look like rows, its quote was left open.
LONGEST_MENDED = 100_000  # Characters in a line.
CLOCK_IN_CELL = re.compile(r"\d:\d\d")
CELL_TOO_LONG = "a cell is over the limit of 256 MB; is a quote left open?"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Decode a byte that is not UTF-8 as Windows-1252, which spreadsheets on Windows write."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as_windows_1252", _as_windows_1252)


class DecodedLines(NamedTuple):
    """Some lines as text."""

    lines: list[str]
    windows_1252_bytes: int = 0  # How many of their bytes were not UTF-8.


def decoded(lines: list[bytes], cr_only: bool = False) -> DecodedLines:
    """Decode some lines as UTF-8, and any other bytes in them as Windows-1252."""
    data = b"".join(lines)
    if cr_only:
        lines = data.splitlines(keepends=True)
    if b"\0" in data:
        lines = [line.replace(b"\0", b" ") for line in lines]
    # Files that were joined may each start with a byte-order mark.
    lines = list(map(bytes.removeprefix, lines, repeat(BYTE_ORDER_MARK)))
    try:
        return DecodedLines(list(map(bytes.decode, lines)))
    except UnicodeDecodeError:
        texts = [line.decode(errors="as_windows_1252") for line in lines]
        valid = data.decode(errors="ignore").encode()
        return DecodedLines(texts, windows_1252_bytes=len(data) - len(valid))


def ends_lines_with_cr(head: bytes) -> bool:
    """Return whether rows end with CR alone. Line breaks inside quoted cells do not count."""
    unquoted = b"".join(head.split(b'"')[::2])
    return b"\n" not in head or unquoted.count(b"\r") > 2 * unquoted.count(b"\n") + 1


def first_lines(head: bytes) -> list[str]:
    lines = list(islice(io.BytesIO(head), FIRST_LINES))
    return decoded(lines, ends_lines_with_cr(head)).lines[:FIRST_LINES]


class CsvRecord(NamedTuple):
    """The cells of one row, which may span several lines."""

    last_line: int  # The number of the row's last line.
    cells: Cells


def _lenient_reader(lines: list[str], delimiter: str) -> Any:
    csv.field_size_limit(raw_lines.MAX_RECORD)
    flat = (line.replace("\r", " ") for line in lines)
    return csv.reader(flat, delimiter=delimiter, skipinitialspace=True)


def lenient_records(lines: list[str], delimiter: str) -> list[CsvRecord]:
    """Return the records in some lines, however careless their quotes."""
    reader = _lenient_reader(lines, delimiter)
    records = []
    with suppress(csv.Error):
        for cells in reader:
            records.append(CsvRecord(reader.line_num, [cell.strip() for cell in cells]))
    return records


class Header(NamedTuple):
    """A line that may be the header, split at one of the delimiters."""

    number: int  # Of its line.
    delimiter: str
    names: tuple[str, ...]


def possible_headers(lines: list[str]) -> Iterator[Header]:
    """Yield each of the first lines under each delimiter, its most frequent one first."""
    for number, line in enumerate(lines[:LONGEST_TITLE], 1):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            names = tuple(name.strip() for name in split_line(line, delimiter))
            yield Header(number, delimiter, names)


def split_line(line: str, delimiter: str) -> Cells:
    """Return the cells of one line, however careless its quotes."""
    try:
        return next(_lenient_reader([line.rstrip("\r\n")], delimiter), [])
    except csv.Error:
        return []


class Dialect(NamedTuple):
    """How a file separates and quotes its cells."""

    delimiter: str
    space_follows: bool  # Whether a space follows each delimiter.
    escape: str | None = None  # What stands before a quote in a cell, if it is not doubled.

    def reader(self, lines: Iterable[str]) -> Any:
        """Return a strict `csv.reader` of some lines."""
        csv.field_size_limit(raw_lines.MAX_RECORD)
        return csv.reader(
            lines,
            strict=True,
            delimiter=self.delimiter,
            skipinitialspace=self.space_follows,
            escapechar=self.escape,
        )

    def reader_from(self, lines: list[str], start: int) -> Any:
        """Return a reader of `lines[start:]`, without the cost of copying them."""
        return self.reader(map(lines.__getitem__, range(start, len(lines))))


@dataclass
class Rows:
    """The rows in the first `lines_taken` of some lines."""

    cells: list[Cells | None] = field(default_factory=list)  # None, where a quote is not closed.
    starts: list[int] = field(default_factory=list)  # The number of each one's first line.
    lines_taken: int = 0
    careless: int = 0  # How many broke the rules of quoting, but could be read.


def _row_pattern(delimiter: str, before: int, after: int) -> re.Pattern[str]:
    """Return a pattern for so many valid cells on each side of a text that stands in quotes."""
    mark = re.escape(delimiter)
    cell = rf'''(?:"(?:[^"]|"")*"|[^"{mark}]*)'''
    start = f"(?P<before>(?:{cell}{mark}){{{before}}})"
    end = f"(?P<after>(?:{mark}{cell}){{{after}}})"
    return re.compile(f'{start}"(?P<text>.*)"{end}')


@dataclass(frozen=True)
class RowSplitter:
    """Splits lines into rows of a known width, and recovers after a malformed row."""

    dialect: Dialect
    width: int
    is_row: Callable[[Cells], bool]  # Whether some cells look like a whole row of this table.
    text_place: int | None = None
    # Given if the table may have been saved without quoting, as TSV often is.
    as_unquoted_row: Callable[[Cells], Cells | None] | None = None

    def split(self, lines: list[str], *, first_number: int = 1, more_follow: bool) -> Rows:
        """Return the rows in some lines. If more follow, a row that may go on is left."""
        rows = Rows()
        while rows.lines_taken < len(lines):
            try:
                self.take_valid_rows(lines, first_number, rows)
            except csv.Error as error:
                is_too_long = "field limit" in str(error)
                may_go_on = "end of data" in str(error) and more_follow
                if is_too_long and not self.runs_over_rows(lines, rows.lines_taken, len(lines)):
                    raise Refusal(CELL_TOO_LONG) from None
                if may_go_on and not self.runs_over_rows(lines, rows.lines_taken, len(lines)):
                    break
            if rows.lines_taken < len(lines):
                self.take_line_alone(lines, first_number, rows)
        return rows

    def take_valid_rows(self, lines: list[str], first_number: int, rows: Rows) -> None:
        """Take rows until one does not parse, or has swallowed others with an open quote."""
        base = taken = rows.lines_taken
        reader = self.dialect.reader_from(lines, base)
        found, starts, width = rows.cells, rows.starts, self.width
        doubtful_length = 2 if self.as_unquoted_row else LONG_ROW
        try:
            for cells in reader:
                end = base + reader.line_num
                is_doubtful = len(cells) != width or end - taken >= doubtful_length
                if is_doubtful and self.has_swallowed_rows(cells, lines, taken, end):
                    return
                found.append(cells)
                starts.append(first_number + taken)
                taken = end
        finally:
            rows.lines_taken = taken

    def take_line_alone(self, lines: list[str], first_number: int, rows: Rows) -> None:
        """Take a line with malformed quotes as one row, or as damage."""
        line = lines[rows.lines_taken]
        cells = self.around_text(line) or self.without_quoting(line)
        if cells is None and line.count('"') % 2 == 0:
            cells = split_line(line, self.dialect.delimiter)
        rows.cells.append(cells)
        rows.careless += cells is not None
        rows.starts.append(first_number + rows.lines_taken)
        rows.lines_taken += 1

    def around_text(self, line: str) -> Cells | None:
        """Split a line whose text has quotes that were not doubled, by counting the other cells
        from both ends."""
        if self.text_place is None or len(line) > LONGEST_MENDED:
            return None
        delimiter = self.dialect.delimiter
        after_text = self.width - self.text_place - 1
        match = _row_pattern(delimiter, self.text_place, after_text).fullmatch(line.rstrip("\r\n"))
        if not match:
            return None
        before = split_line(match["before"], delimiter)[:-1]
        after = split_line(match["after"], delimiter)[1:]
        return [*before, match["text"], *after]

    def without_quoting(self, line: str) -> Cells | None:
        """Return a line as a whole row in which quotes are only text, if it can be one."""
        if not self.as_unquoted_row:
            return None
        cells = self.as_unquoted_row(line.rstrip("\r\n").split(self.dialect.delimiter))
        if not cells:
            return None
        others = [cell for place, cell in enumerate(cells) if place != self.text_place]
        has_quoted_cells = any(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in others)
        return None if has_quoted_cells else cells

    def has_swallowed_rows(self, cells: Cells, lines: list[str], start: int, end: int) -> bool:
        """Return whether a row of several lines is really a quote left open, followed by other
        rows."""
        if end == start + 1:
            return False
        if len(cells) != self.width and self.are_rows(lines[start + 1], lines[end - 1]):
            return True
        return self.are_unquoted_rows(lines[start:end]) or self.runs_over_rows(lines, start, end)

    def are_unquoted_rows(self, lines: list[str]) -> bool:
        """Return whether most lines of what seems one row are whole rows, like its first line."""
        first = self.without_quoting(lines[0])
        if not first:
            return False
        others = [self.without_quoting(line) for line in lines[1:LONG_ROW] if line.strip()]
        alike = [row for row in others if row and self.has_clock(row) == self.has_clock(first)]
        return 2 * len(alike) > len(others)

    def has_clock(self, row: Cells) -> bool:
        others = [cell for place, cell in enumerate(row) if place != self.text_place]
        return any(map(CLOCK_IN_CELL.search, others))

    def runs_over_rows(self, lines: list[str], start: int, end: int) -> bool:
        """Return whether a row is very long, and most of the lines at its start are rows."""
        if end - start < LONG_ROW:
            return False
        filled = [line for line in lines[start + 1 : start + LONG_ROW] if line.strip()]
        return 2 * sum(map(self.is_row_alone, filled)) > len(filled)

    def is_row_alone(self, line: str) -> bool:
        return bool(self.without_quoting(line)) or self.is_row(
            split_line(line, self.dialect.delimiter)
        )

    def are_rows(self, second: str, last: str) -> bool:
        """Return whether the second and last lines of what seems one row are rows of their own."""
        delimiter = self.dialect.delimiter
        if second.count(delimiter) < self.width - 1 or second.count('"') % 2:
            return False
        if last.startswith('"'):
            return False
        return self.is_row(split_line(second, delimiter)) and self.is_row(last.split(delimiter))


class RowStream:
    """Splits lines that come some at a time, and holds on to a row that is not finished."""

    def __init__(self, splitter: RowSplitter, skip: int) -> None:
        self.splitter = splitter
        self.skip = skip  # Lines that are still to be passed over.
        self.number = 1 + skip  # Of the first line that is held.
        self.held: list[str] = []
        self.left_over = 0  # The lines that the last split could not use.

    def take(self, lines: list[str]) -> Rows:
        """Take the next lines, and return the rows that are now complete."""
        self.held += lines[self.skip :]
        self.skip = max(0, self.skip - len(lines))
        if len(self.held) < 2 * self.left_over:  # Or a long row would take quadratic time.
            return Rows()
        return self.split(more_follow=True)

    def split(self, *, more_follow: bool) -> Rows:
        """Return the rows in the held lines. If more follow, an unfinished row stays held."""
        rows = self.splitter.split(self.held, first_number=self.number, more_follow=more_follow)
        del self.held[: rows.lines_taken]
        self.number += rows.lines_taken
        self.left_over = len(self.held)
        return rows
