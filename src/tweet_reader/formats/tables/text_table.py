"""What CSV and flat JSON share: each is a table in lines of text, which workers can divide."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from tweet_reader.columns.convert.schema import Page, TableSchema
from tweet_reader.columns.read import LookaheadReader, read_whole
from tweet_reader.files.lines import SPAN_CHUNK, line_chunks
from tweet_reader.files.packaging import read_blocks
from tweet_reader.formats.base import FileText, Layout
from tweet_reader.model.batch import Batch
from tweet_reader.model.parser import Parser

AnyTable = TypeVar("AnyTable", bound="Table")


@dataclass(frozen=True, kw_only=True)
class Table(Layout):
    """The layout of a table in a text file, whose spans workers may share."""

    is_text_table: bool = True
    table_schema: TableSchema | None = None  # Until it has been examined.
    # Cached by path, so that a worker looks ahead in a file once, and not for each of its spans.
    lookahead_readers: dict[str, LookaheadReader] = field(default_factory=dict, compare=False)

    def under(self: AnyTable, table_schema: TableSchema, *, can_be_shared: bool) -> AnyTable:
        """Return this layout with the schema that examining has inferred."""
        first_time = table_schema.time_columns.first_time
        return replace(
            self, table_schema=table_schema, first_time=first_time, can_be_shared=can_be_shared
        )

    @abstractmethod
    def pages(self, source: FileText, parser: Parser) -> Iterator[Page]:
        """Yield all that the source holds, in its order."""

    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        table_schema = self.table_schema
        assert table_schema
        pages = self.pages(source, parser)
        if not source.span:
            return read_whole(pages, table_schema, parser)
        lookahead = self.lookahead_readers.setdefault(
            source.name, LookaheadReader(table_schema, parser)
        )
        whole_file = partial(self.all_pages, source.name, parser)
        return lookahead.read_part(pages, whole_file)

    def all_pages(self, path: str, parser: Parser) -> Iterator[Page]:
        with open(path, "rb", buffering=0) as file:
            source = FileText(path, line_chunks(read_blocks(file, SPAN_CHUNK), path))
            yield from self.pages(source, parser)
