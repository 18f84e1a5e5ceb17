"""CSV, on the standard `csv` module: find the header, then make pages of the rows."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from tweet_formats import fields
from tweet_formats.source import FIRST_PAGE, Json, Page, Source
from tweet_formats.times import Times
from tweet_formats.tweets import Reading

QUOTING: list[Json] = [{}, {"escapechar": "\\"}, {"quoting": csv.QUOTE_NONE}]
BOM = b"\xef\xbb\xbf"
# A byte that is not UTF-8 is most likely from a spreadsheet on Windows.
WINDOWS = {0xDC00 + n: bytes([n]).decode("cp1252", "replace") for n in range(128, 256)} | {0: " "}
LOST = b"\0compressed data "  # How the script ends a line that it could not finish unpacking.
SEARCH = 1 << 16  # Bytes in which to look for a row's start at a time.


def decoded(lines: list[bytes]) -> list[str]:
    if b"\0" not in b"".join(lines) and max(lines, default=b"") < BOM:  # No line starts with one.
        with suppress(UnicodeDecodeError):
            return list(map(bytes.decode, lines))
    lines = [line[line.find(LOST) + 1 :].removeprefix(BOM) for line in lines]
    return [line.decode("utf-8", "surrogateescape").translate(WINDOWS) for line in lines]


def split_line(line: str, delimiter: str, **quoting: Any) -> list[str]:
    with suppress(csv.Error):
        one = [line.rstrip("\r\n").replace("\r", " ")]
        return next(csv.reader(one, delimiter=delimiter, skipinitialspace=True, **quoting), [])
    return []


@dataclass
class Table:
    source: Source
    names: list[str]
    skip: int  # The lines up to and with the header.
    dialect: Json
    cr_only: bool  # Whether lines end as on old Macs.

    def __post_init__(self) -> None:
        self.roles = fields.find_roles(tuple(self.names), tuple(self.source.parser.columns))
        used = dict.fromkeys(chain.from_iterable(self.roles.values()))
        self.places = {name: self.names.index(name) for name in used}
        self.times = Times(self.source)
        self.careless = 0  # Rows so far that broke the rules of quoting.

    def reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, strict=True, **self.dialect)

    def is_row(self, cells: list[str]) -> bool:
        times = (cells[self.places[name]] for name in self.roles["time"])
        return len(cells) == len(self.names) and any(map(self.times.readings, times))

    def are_rows(self, second: str, last: str) -> bool:
        """Return whether the second and last lines of what seems one row are rows of their own."""
        delimiter = self.dialect["delimiter"]
        if second.count(delimiter) < len(self.names) - 1 or second.count('"') % 2:
            return False
        rows = split_line(second, delimiter), last.split(delimiter)
        return last[0] != '"' and all(map(self.is_row, rows))

    def split(self, lines: list[str], last: bool) -> tuple[list[Any], list[int], int]:
        """Return the rows in some lines, None for one that does not parse; the line on which each
        starts; and how many lines that took. A row that may go on is left for next time."""
        rows: list[Any] = []
        starts, done, delimiter = [], 0, self.dialect["delimiter"]
        while done < len(lines):
            reader, base = self.reader(map(lines.__getitem__, range(done, len(lines)))), done
            try:
                for row in reader:
                    end = base + reader.line_num
                    if end > done + 1 and self.are_rows(lines[done + 1], lines[end - 1]):
                        break  # An open quote has swallowed them.
                    rows.append(row)
                    starts.append(done + 1)
                    done = end
                else:
                    break
            except csv.Error as error:
                if "field limit" in str(error):
                    self.source.refuse("a cell is over the limit of 256 MB; is a quote left open?")
                if "end of data" in str(error) and not last:
                    break
            balanced = lines[done].count('"') % 2 == 0  # Then its quotes are only carelessly set.
            rows.append(split_line(lines[done], delimiter) if balanced else None)
            self.careless += balanced
            starts.append(done := done + 1)
        return rows, starts, done

    def mend(self, row: list[str] | None) -> list[str] | str:
        """Return an odd row at the right width, or why it is damaged; nothing, to pass it over."""
        if row is None:
            return "a quote is not closed"
        cells, width = [cell.strip() for cell in row if cell.strip()], len(self.names)
        if not cells or cells == list(filter(None, self.names)):
            return ""
        if cells[0].startswith(LOST[1:].decode()):
            return str(self.dialect["delimiter"].join(row))
        if len(set(cells) & self.places.keys()) > 1 and not self.is_row(row):
            self.source.refuse("its header changes midway; save each part as a file of a folder")
        padded = (row + [""] * width)[:width]
        text = self.places[self.roles.get("text", self.roles.get("hashtags", []))[0]]
        lacks_tags = any(self.places[name] >= len(row) for name in self.roles.get("hashtags", ()))
        if "".join(row[width:]).strip() or text >= len(row) or (lacks_tags and "#" in padded[text]):
            return f"{len(row)} cells, where the header has {width}"
        return padded  # A spreadsheet leaves out empty cells at the end, or adds some.

    def page(self, rows: list[Any], numbers: list[int], lines: int) -> Page:
        page, width = Page(numbers=numbers, lines=lines), len(self.names)
        time, idle = self.places[self.roles["time"][0]], {"", " ", *self.names}
        if odd := [n for n, r in enumerate(rows) if not r or len(r) != width or r[time] in idle]:
            for n in odd:
                rows[n] = self.mend(rows[n])
            page.faults = [(numbers[n], rows[n]) for n in odd if rows[n] and type(rows[n]) is str]
            page.numbers = [n for n, row in zip(numbers, rows, strict=True) if type(row) is list]
            rows = [row for row in rows if type(row) is list]
        page.columns = {name: list(map(itemgetter(at), rows)) for name, at in self.places.items()}
        return page

    def pages(self, chunks: Iterable[list[bytes]], sized: bool = False) -> Iterator[Page]:
        held: list[str] = []
        skip, unfinished, size = 0 if sized and self.source.follows else self.skip, 0, 0
        for chunk in chain(chunks, [None]):
            if chunk:
                held += decoded(b"".join(chunk).splitlines(True) if self.cr_only else chunk)
                size += sum(map(len, chunk)) if sized else 0
            if chunk is None or len(held) >= max(skip, 2 * unfinished):
                held[:skip], skip = [""] * min(skip, len(held)), 0
                rows, numbers, done = self.split(held, last=chunk is None)
                held, unfinished = held[done:], len(held) - done
                if done:
                    page = self.page(rows, numbers, done)
                    page.size, size = size, 0
                    yield page

    def row_start(self, offset: int) -> int:
        """Return where a row starts at or after a byte: past four whole rows, so in no cell."""
        with open(self.source.name, "rb") as file:
            while 0 < offset < (size := os.fstat(file.fileno()).st_size):
                file.seek(offset)
                raw = file.read(SEARCH).split(b"\n")[:-1]
                lines = decoded([line + b"\n" for line in raw])
                for at in range(1, len(lines)):
                    reader = self.reader(map(lines.__getitem__, range(at, len(lines))))
                    with suppress(csv.Error):
                        if sum(map(self.is_row, islice(reader, 4))) == 4:
                            return offset + sum(len(r) + 1 for r in raw[: at + reader.line_num])
                offset = min((offset // SEARCH + 1) * SEARCH, size)
        return offset

    def batches(self) -> Iterator[Any]:
        source, reading = self.source, Reading(self.source)
        if source.span and not self.cr_only:
            start = source.head.split(b"\n", self.skip + 4 * FIRST_PAGE)[:-1]
            for page in islice(self.pages([[line + b"\n" for line in start]]), 1):
                reading.see(page)
            if reading.final:
                chunks = source.lines_between(*map(self.row_start, source.span))
                return reading.batches(self.pages(chunks, sized=True))
        chunks = (lines for lines, _ in source.texts())
        return Reading(source).batches([] if source.follows else self.pages(chunks))


def find_table(source: Source) -> Table | list[str]:
    """Return the table under the first line that names a time and a text or hashtags. Failing
    that, return the names that come closest, if the file is a table at all."""
    csv.field_size_limit(source.script.MAX_RECORD)
    head, options = source.head[: 1 << 18], tuple(source.parser.columns)
    cr_only = head.count(b"\r") > 2 * head.count(b"\n") + 1 or b"\n" not in head
    raw = head.splitlines(keepends=True) if cr_only else io.BytesIO(head).readlines()
    lines, closest = decoded(raw[:300]), list[str]()
    for skip, line in enumerate(lines[:50], 1):
        below = [other for other in lines[skip : skip + 5] if other.strip()] or [line]
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            names = [name.strip() for name in split_line(line, delimiter)]
            if fields.holds_tweets(fields.find_roles(tuple(names), options)):
                return best_fit(Table(source, names, skip, {}, cr_only), delimiter, lines[skip:])
            regular = any(len(split_line(other, delimiter)) == len(names) for other in below)
            prose = delimiter == "|" or (", " in line and '"' not in line)
            if not closest and sum(map(bool, names)) > 1 and regular and not prose:
                closest = names
    return closest


def best_fit(table: Table, delimiter: str, body: list[str]) -> Table:
    """Choose the quoting under which most of the first rows are whole."""

    def fit(table: Table) -> tuple[int, int]:
        rows = [row for row in table.split(body, last=len(body) < 250)[0] if row != []]
        good = [row for row in rows if row and table.is_row(row)]
        if "quoting" in table.dialect and any(c[:1] == '"' == c[-1:] for row in good for c in row):
            return 0, -1
        return len(good) - table.careless, len(good) - len(rows)

    spaced = delimiter != "\t" and all(f"{delimiter} " in line for line in body[:3] if line.strip())
    quotings = QUOTING if delimiter == "\t" else QUOTING[:2]
    dialects = [{"delimiter": delimiter, "skipinitialspace": spaced, **more} for more in quotings]
    if not fit(usual := replace(table, dialect=dialects[0]))[1] and not usual.careless:
        return usual
    headers = table.names, ["", *table.names]  # R gives its column of row numbers no name.
    return max((replace(table, names=n, dialect=d) for n in headers for d in dialects), key=fit)
