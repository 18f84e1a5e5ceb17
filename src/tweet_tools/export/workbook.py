"""The rows of `hashtag-trends` as a workbook for Excel, written with XlsxWriter."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import xlsxwriter

from average_degree import RELEASE, Failure
from tweet_tools.analysis.calendar import parse_table_time
from tweet_tools.analysis.tables import TEXT_COLUMNS, TIME_COLUMNS, TableOptions
from tweet_tools.export.table import Row, decimals_of, format_cell
from tweet_tools.export.text import letters_in, storable

MOST_ROWS = 1_048_575  # Below the header.
LONGEST_CELL = 32_767  # Units of UTF-16, in which an emoji counts twice.
FIRST_DAY = datetime(1900, 3, 1)  # Excel has no dates before 1900, and gets that February wrong.
DAY_ZERO = datetime(1899, 12, 30)
CURE = "save it as .csv"
MEASURED_ROWS = 200  # For the widths of the columns.
WIDEST_COLUMN = 80  # Letters.
SAVED_AT = datetime(2000, 1, 1)  # A fixed date, so that the same tweets give the same bytes.
PROJECT, _ = RELEASE.split()
# What the properties of our workbooks say. A program that saves one again changes some of this.
MARKS = (
    f"<cp:lastModifiedBy>{PROJECT} ",
    f"{SAVED_AT.isoformat()}Z</dcterms:modified>",
    "<Application>Microsoft Excel</Application>",
)
CellWriter = Callable[[int, int, Any], object]  # Takes a row's number, a column's, and a value.


def is_own_workbook(path: Path) -> bool:
    """Return whether a file is a workbook of results that nobody has saved since we wrote it."""
    try:
        with zipfile.ZipFile(path) as book:
            parts = [book.open(f"docProps/{name}.xml").read(1 << 16) for name in ("core", "app")]
    except Exception:  # A damaged zip can fail in many ways, and is not ours in any of them.
        return False
    properties = b"".join(parts).decode(errors="replace")
    return all(mark in properties for mark in MARKS)


def workbook_of(table: TableOptions, rows: Iterable[Row]) -> bytes:
    """Return a table as a workbook of one sheet, or fail if Excel could not hold it."""
    names = list(table.columns)
    rows = list(islice(rows, MOST_ROWS + 1))
    _check_limits(names, rows)
    zone = table.window_options.zone
    if table.by == "tweet" and "time" in names and not zone.is_utc:
        rows = _with_offsets(rows, names.index("time"))
        names.append("utc_offset")
    places = list(range(len(names)))
    if "start" in names and not table.show:  # A day's `time` is the next day's midnight.
        places.insert(0, places.pop(names.index("start")))
    properties = {"created": SAVED_AT, "comments": f"Written by {RELEASE}. Times are in {zone}."}
    if table.by != "tweet":  # Tweets are data, and so lack the mark that lets a run replace them.
        properties["author"] = RELEASE
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": scratch})
        book.set_properties(properties)
        book.use_zip64()
        SheetWriter(book, f"by {table.by or 'window'}").write(names, rows, places)
        book.close()
    return content.getvalue()


def _check_limits(names: Sequence[str], rows: list[Row]) -> None:
    if len(rows) > MOST_ROWS:
        raise Failure(
            f"the table has over {MOST_ROWS:,} rows, which is Excel's limit; {CURE}, or add --top "
            "or a filter"
        )
    for place, name in enumerate(names):
        if name in TEXT_COLUMNS and any(_is_too_long(row[place]) for row in rows):
            raise Failure(
                f"a cell of the column {name} has over {LONGEST_CELL:,} characters, which is "
                f"Excel's limit; {CURE}, or choose other columns with --show"
            )


def _is_too_long(cell: Any) -> bool:
    if not cell or len(cell) < LONGEST_CELL // 6:  # An escape has six characters.
        return False
    return len(storable(cell).encode("utf-16-le")) // 2 > LONGEST_CELL


def _with_offsets(rows: list[Row], place_of_time: int) -> list[Row]:
    """Add each time's offset from UTC, which Excel's dates lack, so that the sheet reads back."""
    clock_length = len("2016-03-24T17:51:10")
    return [(*row, str(row[place_of_time])[clock_length:]) for row in rows]


class SheetWriter:
    """Writes each cell as its own kind of value, so that XlsxWriter never has to guess."""

    def __init__(self, book: Any, title: str) -> None:
        self.book = book
        self.sheet = book.add_worksheet(title)
        self.as_text = book.add_format({"quote_prefix": True})  # Text even after an edit.
        self.as_date = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write(self, names: list[str], rows: list[Row], places: list[int]) -> None:
        """`places` says which cell of a row each column of the sheet gets."""
        sheet = self.sheet
        bold = self.book.add_format({"bold": True})
        writers = []
        for column, place in enumerate(places):
            name = names[place]
            sheet.write_string(0, column, name, bold)
            sheet.set_column(column, column, _width_of(name, place, rows))
            writers.append((column, place, self.writer_for(name, place, rows)))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(places) - 1)
        # Ids are text on purpose, so Excel should not mark them as mistakes.
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for number, row in enumerate(rows, 1):
            for column, place, write in writers:
                cell = row[place]
                if cell is not None and cell != "":
                    write(number, column, cell)

    def writer_for(self, name: str, place: int, rows: list[Row]) -> CellWriter:
        if name in TIME_COLUMNS:
            return self.write_time
        example = next((row[place] for row in rows if row[place] is not None), None)
        if type(example) is str:
            return self.write_text
        if type(example) is bool:
            return partial(self.sheet.write_boolean)
        pattern = "0." + "0" * decimals_of(name) if type(example) is float else "0"
        as_number = self.book.add_format({"num_format": pattern})
        return partial(self.sheet.write_number, cell_format=as_number)

    def write_text(self, row: int, column: int, text: str) -> None:
        self.sheet.write_string(row, column, storable(text), self.as_text)

    def write_time(self, row: int, column: int, spelt: str) -> None:
        days = _days_for_excel(spelt)
        if days is None:
            self.write_text(row, column, spelt)
        else:
            self.sheet.write_number(row, column, days, self.as_date)


@lru_cache(maxsize=4096)
def _days_for_excel(spelt: str) -> float | None:
    """Return the time that the zone's clocks show, as Excel stores it; or None if it cannot.

    >>> _days_for_excel("2016-03-24T18:00:00+07:00")
    42453.75
    """
    local = parse_table_time(spelt).replace(tzinfo=None)
    return (local - DAY_ZERO) / timedelta(days=1) if local >= FIRST_DAY else None


def _width_of(name: str, place: int, rows: list[Row]) -> int:
    """Return a column's width in letters. In too narrow a column, Excel shows a date as ####."""
    heading = len(name) + 2  # With the filter's button.
    widths = [letters_in(format_cell(name, row[place])) for row in rows[:MEASURED_ROWS]]
    return min(max([heading, *widths]) + 2, WIDEST_COLUMN)
