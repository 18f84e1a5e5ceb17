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

from tweet_reader.errors import NotTweets, Refusal
from tweet_reader.fields import roles as field_roles
from tweet_reader.fields.page import Page
from tweet_reader.formats.other_table import refuse_table
from tweet_reader.formats.own_output import OWN_TABLE, is_own_table
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.formats.table import Table
from tweet_reader.optional import library
from tweet_reader.parser import Parser
from tweet_reader.raw.compression import Loss
from tweet_reader.raw.csv_text import FIRST_LINES
from tweet_reader.raw.lines import blocks_of
from tweet_reader.raw.sample import Sample
from tweet_reader.raw.spill import spill
from tweet_reader.store_files import PARQUET_MARK

PAGE_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class Parquet(Table):
    """Its columns are told at its end, so they are looked at when it is read."""

    def pages(self, source: Source, parser: Parser) -> Iterator[Page]:
        with as_plain_file(source) as file:
            yield from pages_of(file, parser)


def examine(sample: Sample, parser: Parser) -> Layout | None:
    return Parquet() if sample.head.startswith(PARQUET_MARK) else None


@contextmanager
def as_plain_file(source: Source) -> Iterator[IO[bytes]]:
    """Give the file itself, or a copy of what is compressed or comes through a pipe."""
    if os.path.isfile(source.name):
        with open(source.name, "rb") as file:
            if file.read(len(PARQUET_MARK)) == PARQUET_MARK:
                yield file
                return
    with tempfile.TemporaryFile() as copy:
        for block in blocks_of(source.chunks):
            if isinstance(block, Loss):
                raise Refusal(f"not a whole Parquet file ({block}); fetch it again")
            spill(copy, block, cure="give it as a plain file")
        yield copy


def pages_of(place: IO[bytes] | Path, parser: Parser) -> Iterator[Page]:
    if not library("pyarrow.parquet"):
        raise Refusal("Parquet needs a package; run: python -m pip install pyarrow")
    arrow = library("pyarrow")
    try:
        yield from read_pages(arrow.parquet.ParquetFile(place), parser)
    except (arrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        cause, _, _ = str(error).partition("\n")
        raise Refusal(f"not a whole Parquet file ({cause:.200}); fetch it again") from None


def read_pages(file: Any, parser: Parser) -> Iterator[Page]:
    names = tuple(file.schema_arrow.names)
    roles = field_roles.find_roles(names, tuple(parser.columns))
    if is_own_table(names):
        raise NotTweets(OWN_TABLE)
    if not field_roles.holds_tweets(roles):
        refuse_table(names, first_rows(file), parser)
    field_roles.require_named_fields(names, parser.columns)
    used = field_roles.used_fields(roles)
    first = 1
    for rows in file.iter_batches(PAGE_ROWS, columns=used):
        columns = {name: cells_of(rows[name]) for name in used}
        yield Page(columns, roles, numbers=list(range(first, first + len(rows))))
        first += len(rows)


def first_rows(file: Any) -> Iterator[tuple[Any, ...]]:
    """Yield the first rows, with their times left empty: Python cannot hold every one."""
    types = library("pyarrow").types
    for rows in islice(file.iter_batches(FIRST_LINES), 1):
        columns = []
        for column in rows.columns:
            if types.is_temporal(column.type):
                columns.append([""] * len(rows))
            else:
                columns.append(["" if cell is None else cell for cell in column.to_pylist()])
        yield from zip(*columns, strict=True)


def cells_of(column: Any) -> list[Any]:
    arrow = library("pyarrow")
    if arrow.types.is_timestamp(column.type):
        whole_seconds = column.cast(arrow.timestamp("s", column.type.tz), safe=False)
        in_utc = whole_seconds.cast(arrow.timestamp("s"))
        column = in_utc.cast(arrow.string())
    cells: list[Any] = column.to_pylist()
    if arrow.types.is_binary(column.type) or arrow.types.is_large_binary(column.type):
        return [cell.decode(errors="replace") if cell else None for cell in cells]
    return cells
