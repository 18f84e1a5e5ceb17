"""Parquet, through pyarrow. Only the columns with a role are read, and rows count as lines."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from tweet_reader.columns.convert.schema import EXAMINED_ROWS, Page
from tweet_reader.columns.read import LookaheadReader, infer_schema, read_whole
from tweet_reader.files.compression import LostData
from tweet_reader.files.lines import Span, blocks_of
from tweet_reader.files.spill import spill
from tweet_reader.files.store_files import PARQUET_MARK
from tweet_reader.files.zips import open_file, zip_around
from tweet_reader.formats.base import FileSample, FileText, Layout
from tweet_reader.model.batch import Batch
from tweet_reader.model.cells import Columns
from tweet_reader.model.errors import Refusal
from tweet_reader.model.parser import Parser
from tweet_reader.system import optional_library

if TYPE_CHECKING:
    from decimal import Decimal

PAGE_ROWS = 2000


@dataclass(frozen=True, kw_only=True)
class Parquet(Layout):
    """A Parquet file. Its metadata is at its end, so its schema is inferred when it is read."""

    can_be_shared: bool = True

    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        if source.span:
            with _arrows_errors_as_refusals():
                yield from ParquetCursor.of(source.name, parser).read(source.span)
            return
        with _as_plain_file(source) as plain, opened(plain) as file:
            table_schema = infer_schema(_first_rows(file), source.name, parser)
            yield from read_whole(pages_of(file, table_schema.stored_fields), table_schema, parser)

    def record_start(self, path: str, offset: int) -> int:
        return offset


class ParquetCursor:
    """A worker's place in a file that it shares. A span stands for the same share of the rows.

    Parquet cannot start within a row group, which may be all of the file. So every worker unpacks
    each row once, and spares only the far slower step from there to Python's values.
    """

    latest: ParquetCursor | None = None  # Of this process. Only one file is kept open.

    @classmethod
    def of(cls, path: str, parser: Parser) -> ParquetCursor:
        """Return this process's cursor in a file, and open the file if need be."""
        if cls.latest is None or cls.latest.path != path:
            cls.latest = cls(path, parser)
        return cls.latest

    def __init__(self, path: str, parser: Parser) -> None:
        self.path = path
        self.file = optional_library("pyarrow.parquet").ParquetFile(path)
        self.table_schema = infer_schema(_first_rows(self.file), path, parser)
        self.lookahead = LookaheadReader(self.table_schema, parser)
        # pyarrow gets no threads of its own, because our workers already use the other cores.
        self.batches = self.file.iter_batches(
            PAGE_ROWS, columns=self.table_schema.stored_fields, use_threads=False
        )
        self.rows_before = 0

    def read(self, span: Span) -> Iterator[Batch]:
        """Read a span, which must lie after the last one that this cursor has read."""
        return self.lookahead.read_part(self.pages_within(span), whole_file=self.all_pages)

    def pages_within(self, span: Span) -> Iterator[Page]:
        """Yield the pages that start in a span's share of the rows."""
        size = os.path.getsize(self.path)
        start, end = (self.file.metadata.num_rows * offset // size for offset in span)
        while self.rows_before < end or span.end == size:  # The last takes all that is left.
            rows = next(self.batches, None)
            if rows is None:
                return
            if self.rows_before >= start:
                yield _page_of(rows, self.table_schema.stored_fields, self.rows_before)
            self.rows_before += len(rows)

    def all_pages(self) -> Iterator[Page]:
        with opened(Path(self.path)) as file:
            yield from pages_of(file, self.table_schema.stored_fields)


def examine(sample: FileSample, parser: Parser) -> Layout | None:
    return Parquet() if sample.starts_with(PARQUET_MARK) else None


@contextmanager
def _as_plain_file(source: FileText) -> Iterator[IO[bytes]]:
    """Give the file itself, or a copy of what is compressed or comes through a pipe."""
    if os.path.isfile(source.name) or zip_around(source.name):
        with open_file(source.name) as file:
            if file.read(len(PARQUET_MARK)) == PARQUET_MARK:
                yield file
                return
    with tempfile.TemporaryFile() as copy:
        for block in blocks_of(source.chunks):
            if isinstance(block, LostData):
                raise Refusal(f"not a whole Parquet file ({block}); fetch it again")
            spill(copy, block, cure="give it as a plain file")
        yield copy


@contextmanager
def opened(place: IO[bytes] | Path) -> Iterator[Any]:
    """Give pyarrow's file."""
    with _arrows_errors_as_refusals():
        yield optional_library("pyarrow.parquet").ParquetFile(place)


@contextmanager
def _arrows_errors_as_refusals() -> Iterator[None]:
    if not optional_library("pyarrow.parquet"):
        raise Refusal("Parquet needs a package; run: python -m pip install pyarrow")
    try:
        yield
    except (optional_library("pyarrow").ArrowException, OSError) as error:
        raise _not_whole(error) from None


def _not_whole(error: Exception) -> Refusal:
    cause, _, _ = str(error).partition("\n")
    return Refusal(f"not a whole Parquet file ({cause:.200}); fetch it again")


def _first_rows(file: Any) -> Columns:
    """Return the first rows of every column. A column that Python cannot hold is left empty."""
    columns: Columns = {name: [] for name in file.schema_arrow.names}
    for rows in islice(file.iter_batches(EXAMINED_ROWS), 1):
        for name, column in zip(rows.schema.names, rows.columns, strict=True):
            try:
                columns[name] = _cells_of(column)
            except Refusal:
                columns[name] = [None] * len(rows)
    return columns


def pages_of(file: Any, names: list[str]) -> Iterator[Page]:
    """Yield some columns of pyarrow's file, page by page."""
    rows_before = 0
    for rows in file.iter_batches(PAGE_ROWS, columns=names):
        yield _page_of(rows, names, rows_before)
        rows_before += len(rows)


def _page_of(rows: Any, names: list[str], rows_before: int) -> Page:
    columns = {name: _cells_of(rows[name]) for name in names}
    first = rows_before + 1
    return Page(columns, numbers=list(range(first, first + len(rows))))


def _cells_of(column: Any) -> list[Any]:
    arrow = optional_library("pyarrow")
    try:
        if arrow.types.is_timestamp(column.type):
            return _format_times(column)
        cells: list[Any] = column.to_pylist()
    except (ValueError, KeyError, OverflowError) as error:
        raise _not_whole(error) from None
    if arrow.types.is_binary(column.type) or arrow.types.is_large_binary(column.type):
        return [cell.decode(errors="replace") if cell else None for cell in cells]
    if arrow.types.is_decimal(column.type):  # As Spark and databases store ids.
        return list(map(as_number, cells))
    return cells


def as_number(cell: Decimal | None) -> int | float | None:
    """Return a decimal as an exact integer if it is whole, and otherwise as a float."""
    if cell is None:
        return None
    return int(cell) if cell == int(cell) else float(cell)


def _format_times(column: Any) -> list[Any]:
    """Return timestamps as text. One without a zone gets no offset, because it may be local."""
    arrow = optional_library("pyarrow")
    zone = column.type.tz
    whole_seconds = column.cast(arrow.timestamp("s", zone), safe=False)
    distinct = whole_seconds.dictionary_encode(null_encoding="encode")  # Many rows share a second.
    texts = distinct.dictionary.cast(arrow.timestamp("s")).cast("string").to_pylist()
    if zone is not None:
        texts = [text and f"{text}+00:00" for text in texts]
    return [texts[index] for index in distinct.indices.to_pylist()]
