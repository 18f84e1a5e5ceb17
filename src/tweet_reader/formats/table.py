"""What the formats that are tables share. Each only has to turn its text into pages."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from tweet_reader.batch import Batch
from tweet_reader.fields.conventions import Conventions, conventions_of
from tweet_reader.fields.page import Page
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.parser import Parser
from tweet_reader.raw.lines import line_chunks
from tweet_reader.raw.packaging import read_blocks
from tweet_reader.settling import Settler


@dataclass(frozen=True, kw_only=True)
class Table(Layout):
    # None if examining could see no row. Then one process reads the file, and its first rows tell.
    conventions: Conventions | None = None
    # By path, so that a worker searches a file for evidence once, and not for each of its spans.
    settlers: dict[str, Settler] = field(default_factory=dict, compare=False)

    @abstractmethod
    def pages(self, source: Source, parser: Parser) -> Iterator[Page]:
        """Yield all that the source holds, in its order."""

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        pages = self.pages(source, parser)
        if not self.conventions:
            return read_unexamined(pages, parser)
        settler = Settler(self.conventions, parser)
        if not source.span:
            return settler.read_whole(pages)
        settler = self.settlers.setdefault(source.name, settler)
        return settler.read_part(pages, WholeFile(self, source.name, parser))


def read_unexamined(pages: Iterator[Page], parser: Parser) -> Iterator[Batch]:
    """The first page that has rows gives the conventions, for itself and for all that follow."""
    for page in pages:
        settler = Settler(conventions_of(page, parser.columns, parser.time_format), parser)
        if len(page):
            yield from settler.read_whole(chain([page], pages))
        else:
            yield from settler.read_whole([page])


@dataclass(frozen=True)
class WholeFile:
    """The pages of a plain file, from its start each time."""

    table: Table
    path: str
    parser: Parser

    def __iter__(self) -> Iterator[Page]:
        with open(self.path, "rb", buffering=0) as file:
            chunks = line_chunks(read_blocks(file), self.path)
            yield from self.table.pages(Source(self.path, chunks), self.parser)
