"""Parquet, through pyarrow. Only the columns with a role are read, and rows count as lines."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from tweet_reader.batch import Batch
from tweet_reader.errors import Refusal
from tweet_reader.fields import roles as field_roles
from tweet_reader.fields.conventions import BadLine, Conventions, Page
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.optional import library
from tweet_reader.pages import batches_of
from tweet_reader.parser import Parser
from tweet_reader.raw.compression import Loss
from tweet_reader.raw.lines import blocks_of
from tweet_reader.raw.sample import Sample
from tweet_reader.raw.spill import spill

MARK = b"PAR1"
PAGE_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class Parquet(Layout):
    """Its columns are told at its end, so they are looked at when it is read."""

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        with as_plain_file(source) as file:
            yield from batches_of(pages_of(file, parser), Conventions(parser.time_format), parser)


def examine(sample: Sample, parser: Parser) -> Layout | None:
    return Parquet() if sample.head.startswith(MARK) else None


@contextmanager
def as_plain_file(source: Source) -> Iterator[IO[bytes]]:
    """Give the file itself, or a copy of what is compressed or comes through a pipe."""
    if os.path.isfile(source.name):
        with open(source.name, "rb") as file:
            if file.read(len(MARK)) == MARK:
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
    field_roles.require_named_fields(names, parser.columns)
    if not field_roles.holds_tweets(roles):
        lacking = field_roles.what_is_lacking(names, roles)
        if "text" in roles:
            raise Refusal(lacking)
        yield Page(bad_lines=[BadLine(1, lacking)])  # A table of something else.
        return
    used = field_roles.used_fields(roles)
    first = 1
    for rows in file.iter_batches(PAGE_ROWS, columns=used):
        columns = {name: cells_of(rows[name]) for name in used}
        yield Page(columns, roles, numbers=list(range(first, first + len(rows))))
        first += len(rows)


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
