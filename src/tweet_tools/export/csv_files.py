"""Write CSV in which text stays text, even in a spreadsheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

FORMULA = re.compile(r"'*[-=+@\t\r]")
NEEDS_QUOTES = re.compile('[",\r\n]')


def csv_cell(value: object) -> str:
    """Spell one cell. The csv module would leave a lone CR unquoted, and refuse a NUL in 3.10."""
    if type(value) is int or (type(value) is str and value.isalnum()):
        return str(value)
    text = "" if value is None else str(value)
    if isinstance(value, str) and FORMULA.match(text):
        text = "'" + text  # Or a spreadsheet would run it.
    if NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def csv_line(row: Sequence[Any]) -> str:
    line = ",".join(map(csv_cell, row))
    return line + "\n" if line else '""\n'  # An empty line would be no row.


def write_lines(out: BinaryIO, lines: Iterator[str]) -> None:
    while text := "".join(islice(lines, 4096)):
        out.write(text.encode())


def write_csv(out: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    write_lines(out, map(csv_line, chain([header], rows)))
