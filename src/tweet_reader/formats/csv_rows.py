"""Read the rows of a CSV file whose header and dialect are known."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from tweet_reader.fields.conventions import EXAMINED_ROWS
from tweet_reader.fields.page import BadLine, Page
from tweet_reader.formats.grid import Grid, first_rows_of
from tweet_reader.formats.protocol import RecordGoesOn, Source
from tweet_reader.formats.table import Table
from tweet_reader.parser import Parser
from tweet_reader.raw import csv_text
from tweet_reader.raw.csv_text import Dialect, RowStream, Splitter
from tweet_reader.raw.lines import Chunk, line_start
from tweet_reader.raw.sample import Sample

AT_ONCE = 512  # Lines: few enough that all their cells stay in the processor's cache.
SEARCH = 64 << 10  # Bytes in which to look for a row's start.
ROWS_IN_A_ROW = 4  # So many whole rows hardly ever lie in a cell.


@dataclass(frozen=True, kw_only=True)
class CsvTable(Table):
    grid: Grid
    header_lines: int  # With any title above the header.
    dialect: Dialect
    cr_only: bool  # Whether lines end as on old Macs.

    @property
    def splitter(self) -> Splitter:
        grid = self.grid
        return Splitter(self.dialect, len(grid.names), grid.is_row, grid.text_place)

    def pages(self, source: Source, parser: Parser) -> Iterator[Page]:
        """Yield a page for each chunk."""
        span = source.span
        stream = RowStream(self.splitter, skip=0 if span and span.start else self.header_lines)
        for chunk in source.chunks:
            page = self.grid.new_page()
            for start in range(0, len(chunk.lines), AT_ONCE):
                lines = csv_text.text_lines(chunk.lines[start : start + AT_ONCE], self.cr_only)
                self.grid.add_rows(page, stream.take(lines))
            if chunk.loss:
                self.grid.add_rows(page, stream.split(more_follow=False))
                page.bad_lines.append(BadLine(stream.number, str(chunk.loss)))
                stream.number += 1
            yield page
        more_follow = span is not None and span.end < os.path.getsize(source.name)
        page = self.grid.new_page()
        self.grid.add_rows(page, stream.split(more_follow=more_follow))
        yield page
        if stream.held:
            raise RecordGoesOn(lines=len(stream.held))

    def first_page(self, sample: Sample, parser: Parser) -> Page:
        source = Source(sample.name, in_small_chunks(sample.chunks()))
        return first_rows_of(self.pages(source, parser))

    def record_start(self, path: str, offset: int) -> int:
        """A line may start inside a cell, so go on until after several whole rows, if there are
        some nearby. It is a guess, which reading the span before it confirms or corrects."""
        if not 0 < offset < os.path.getsize(path):
            return offset
        with open(path, "rb") as file:
            file.seek(offset)
            *lines, _unfinished = file.read(SEARCH).split(b"\n")
        lines = [line + b"\n" for line in lines]
        count = self.lines_through_whole_rows(csv_text.decoded(lines))
        return offset + sum(map(len, lines[:count])) if count else line_start(path, offset)

    def lines_through_whole_rows(self, lines: list[str]) -> int | None:
        for start in range(1, len(lines)):  # The first may be the end of a line.
            if not lines[start].strip():
                continue
            reader = self.dialect.reader_from(lines, start)
            rows = islice(filter(any, reader), ROWS_IN_A_ROW)
            with suppress(csv.Error):
                if sum(map(self.grid.is_row, rows)) == ROWS_IN_A_ROW:
                    return int(start + reader.line_num)
        return None


def in_small_chunks(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """So that examining splits few more rows than it needs."""
    for chunk in chunks:
        for start in range(0, len(chunk.lines), EXAMINED_ROWS):
            yield Chunk(chunk.lines[start : start + EXAMINED_ROWS])
        if chunk.loss:
            yield Chunk([], loss=chunk.loss)
