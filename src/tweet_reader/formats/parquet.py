"""Parquet, through pyarrow. Only the columns with a role are read, and rows count as lines."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from tweet_reader.batch import Batch
from tweet_reader.errors import Refusal
from tweet_reader.fields.cells import Columns
from tweet_reader.fields.conventions import EXAMINED_ROWS
from tweet_reader.fields.page import Page
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.formats.table import conventions_for, read_whole
from tweet_reader.optional import library
from tweet_reader.parser import Parser
from tweet_reader.raw.compression import Loss
from tweet_reader.raw.lines import blocks_of
from tweet_reader.raw.sample import Sample
from tweet_reader.raw.spill import spill
from tweet_reader.raw.zips import open_file, zip_around
from tweet_reader.store_files import PARQUET_MARK

PAGE_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class Parquet(Layout):
    """Its columns are told at its end, so they are looked at when it is read."""

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        with as_plain_file(source) as plain, opened(plain) as file:
            conventions = conventions_for(first_rows(file), source.name, parser)
            yield from read_whole(pages_of(file, conventions.stored_fields), conventions, parser)


def examine(sample: Sample, parser: Parser) -> Layout | None:
    return Parquet() if sample.starts_with(PARQUET_MARK) else None


@contextmanager
def as_plain_file(source: Source) -> Iterator[IO[bytes]]:
    """Give the file itself, or a copy of what is compressed or comes through a pipe."""
    if os.path.isfile(source.name) or zip_around(source.name):
        with open_file(source.name) as file:
            if file.read(len(PARQUET_MARK)) == PARQUET_MARK:
                yield file
                return
    with tempfile.TemporaryFile() as copy:
        for block in blocks_of(source.chunks):
            if isinstance(block, Loss):
                raise Refusal(f"not a whole Parquet file ({block}); fetch it again")
            spill(copy, block, cure="give it as a plain file")
        yield copy


@contextmanager
def opened(place: IO[bytes] | Path) -> Iterator[Any]:
    """Give pyarrow's file. Within the block, its errors become refusals."""
    if not library("pyarrow.parquet"):
        raise Refusal("Parquet needs a package; run: python -m pip install pyarrow")
    arrow = library("pyarrow")
    try:
        yield arrow.parquet.ParquetFile(place)
    except (arrow.ArrowException, OSError) as error:
        raise not_whole(error) from None


def not_whole(error: Exception) -> Refusal:
    cause, _, _ = str(error).partition("\n")
    return Refusal(f"not a whole Parquet file ({cause:.200}); fetch it again")


def first_rows(file: Any) -> Columns:
    """A column that Python cannot hold is left empty. It does no harm unless it has a role."""
    columns: Columns = {name: [] for name in file.schema_arrow.names}
    for rows in islice(file.iter_batches(EXAMINED_ROWS), 1):
        for name, column in zip(rows.schema.names, rows.columns, strict=True):
            try:
                columns[name] = cells_of(column)
            except Refusal:
                columns[name] = [None] * len(rows)
    return columns


def pages_of(file: Any, names: list[str]) -> Iterator[Page]:
    first = 1
    for rows in file.iter_batches(PAGE_ROWS, columns=names):
        columns = {name: cells_of(rows[name]) for name in names}
        yield Page(columns, numbers=list(range(first, first + len(rows))))
        first += len(rows)


def cells_of(column: Any) -> list[Any]:
    arrow = library("pyarrow")
    try:
        if arrow.types.is_timestamp(column.type):
            return spelt_times(column)
        cells: list[Any] = column.to_pylist()
    except (ValueError, KeyError, OverflowError) as error:
        raise not_whole(error) from None
    if arrow.types.is_binary(column.type) or arrow.types.is_large_binary(column.type):
        return [cell.decode(errors="replace") if cell else None for cell in cells]
    return cells


def spelt_times(column: Any) -> list[str | None]:
    """Only a time that has a zone gets an offset. Any other may be local."""
    arrow = library("pyarrow")
    zone = column.type.tz
    whole_seconds = column.cast(arrow.timestamp("s", zone), safe=False)
    texts: list[str | None] = whole_seconds.cast(arrow.timestamp("s")).cast("string").to_pylist()
    if zone is None:
        return texts
    return [text and f"{text}+00:00" for text in texts]
