"""A workbook's sheets as rows of text, through python-calamine.

It holds a whole sheet in memory, and ends its process if it cannot have that. A few bytes can ask
for gigabytes: two cells in opposite corners do. So it runs in a process of its own, under a cap.
"""

from __future__ import annotations

import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from tweet_reader import relay
from tweet_reader.errors import Refusal
from tweet_reader.optional import library

MOST_MEMORY = 4 << 30
AT_ONCE = 2000  # Rows.
EXACT_NUMBERS = 1e15  # A spreadsheet rounds larger ones.
STORED_SHORT = timedelta(milliseconds=5)  # A time is a fraction of a day, and seldom exact.
CURE = "save its sheets as CSV"
TOO_LARGE = f"a sheet is over the limit of 100 million cells, 4 GB or the memory at hand; {CURE}"
HELPER = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class SheetRows(NamedTuple):
    """Some consecutive rows, all as wide as their sheet."""

    sheet: str  # Its name; or nothing, if it is the only one.
    first_number: int
    cells: list[list[str]]


def rows_of(workbook: bytes) -> Iterator[SheetRows]:
    """Yield the rows of each sheet that has any."""
    if not library("python_calamine"):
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
        yield from relay.receive(lambda: pickle.load(answers))
    except (EOFError, pickle.UnpicklingError):
        raise Refusal(TOO_LARGE) from None
    finally:
        helper.kill()
        helper.wait()
        helper.stdout.close()


def serve() -> None:
    """Read a workbook from standard input, and send its rows to standard output."""
    cap_memory()
    out = sys.stdout.buffer
    relay.send(checked_rows(sys.stdin.buffer.read()), lambda item: pickle.dump(item, out))
    out.flush()


def cap_memory() -> None:
    resource = library("resource")
    if resource:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or soft > MOST_MEMORY:
            with suppress(ValueError):  # As on macOS, which has no such cap.
                resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, hard))


def checked_rows(workbook: bytes) -> Iterator[SheetRows]:
    try:
        yield from all_rows(workbook)
    except MemoryError:
        raise Refusal(TOO_LARGE) from None
    except GeneratorExit:
        raise
    except BaseException as error:  # A panic of the library's is no `Exception`.
        if "limit exceeded" in str(error):
            raise Refusal(TOO_LARGE) from None
        raise Refusal(f"it is no workbook that can be read, or has a password; {CURE}") from None


def all_rows(workbook: bytes) -> Iterator[SheetRows]:
    calamine = library("python_calamine")
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(workbook))
    table = calamine.SheetTypeEnum.WorkSheet
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == table]
    for name in names:
        sheet = book.get_sheet_by_name(name)
        if not sheet.height:
            continue
        rows = enumerate(sheet.iter_rows(), 1)
        while some := list(islice(rows, AT_ONCE)):
            first_number, _ = some[0]
            cells = [spelt_row(row) for _, row in some]
            yield SheetRows(name if len(names) > 1 else "", first_number, cells)


def spelt_row(row: list[Any]) -> list[str]:
    if row.count("") == len(row):
        return []
    return [cell if type(cell) is str else spelt(cell) for cell in row]


def spelt(cell: Any) -> str:
    """
    >>> spelt(12.0), spelt(1.377591234567e18), spelt(date(2016, 3, 24))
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
