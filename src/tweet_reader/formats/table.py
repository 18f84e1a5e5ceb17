"""What the formats that are tables share. Each only has to turn its text into pages."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from tweet_reader.batch import Batch
from tweet_reader.errors import NotTweets
from tweet_reader.fields.cells import Columns
from tweet_reader.fields.conventions import Conventions
from tweet_reader.fields.page import Page
from tweet_reader.fields.scoring.choice import Choice
from tweet_reader.files import partitions_of
from tweet_reader.formats.own_output import OWN_TABLE, is_own_table
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.parser import Parser
from tweet_reader.raw.lines import line_chunks
from tweet_reader.raw.packaging import read_blocks
from tweet_reader.settling import Settler

AnyTable = TypeVar("AnyTable", bound="Table")


def conventions_for(first_rows: Columns, path: str, parser: Parser) -> Conventions:
    """Decide how a table is read, from all the columns of its first rows; or refuse it."""
    if is_own_table(first_rows):
        raise NotTweets(OWN_TABLE)
    constants = {name: cell for name, cell in partitions_of(path).items() if name not in first_rows}
    choice = Choice(first_rows, constants, parser.columns, parser.time_format)
    return replace(choice.conventions(parser.schema), needs_tweets=parser.needs_tweets)


def read_whole(pages: Iterable[Page], conventions: Conventions, parser: Parser) -> Iterator[Batch]:
    return Settler(conventions, parser).read_whole(map(conventions.arranged, pages))


@dataclass(frozen=True, kw_only=True)
class Table(Layout):
    """A table in a text, whose spans workers may share."""

    conventions: Conventions | None = None  # Until it has been examined.
    # By path, so that a worker searches a file for evidence once, and not for each of its spans.
    settlers: dict[str, Settler] = field(default_factory=dict, compare=False)

    def under(self: AnyTable, conventions: Conventions, *, can_be_shared: bool) -> AnyTable:
        first_time = conventions.timing.first_time
        return replace(
            self, conventions=conventions, first_time=first_time, can_be_shared=can_be_shared
        )

    @abstractmethod
    def pages(self, source: Source, parser: Parser) -> Iterator[Page]:
        """Yield all that the source holds, in its order."""

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        conventions = self.conventions
        assert conventions
        pages = self.pages(source, parser)
        if not source.span:
            return read_whole(pages, conventions, parser)
        settler = self.settlers.setdefault(source.name, Settler(conventions, parser))
        whole_file = partial(self.all_pages, source.name, conventions, parser)
        return settler.read_part(map(conventions.arranged, pages), whole_file)

    def all_pages(self, path: str, conventions: Conventions, parser: Parser) -> Iterator[Page]:
        with open(path, "rb", buffering=0) as file:
            source = Source(path, line_chunks(read_blocks(file), path))
            yield from map(conventions.arranged, self.pages(source, parser))
