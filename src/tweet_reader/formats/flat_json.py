"""JSON that other tools save: flat records, wrappers around them, and v2 pages that were split.

    {"date": "2016-03-24T17:51:10Z", "content": "Wet again #rain", "username": "ann"}
    {"statuses": [{"created_at": "Thu Mar 24 17:51:10 +0000 2016", "text": "#rain"}]}
    window.YTD.tweets.part0 = [{"tweet": {"created_at": "…", "full_text": "#rain"}}]

The records are read as the rows of a table, whose columns are their keys.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from average_degree import Json
from tweet_reader.batch import Batch
from tweet_reader.errors import NotTweets, Refusal
from tweet_reader.fields import roles as field_roles
from tweet_reader.fields.api_records import Notice
from tweet_reader.fields.conventions import EXAMINED_ROWS, Conventions
from tweet_reader.fields.nested import dig, is_array_of_objects
from tweet_reader.fields.page import BadLine, Page
from tweet_reader.files import is_includes_file
from tweet_reader.formats.flat_records import RecordFinder
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.formats.split_pages import rejoined
from tweet_reader.formats.table import Table, conventions_for, read_whole
from tweet_reader.parser import Parser
from tweet_reader.personal_archive import PART_WITH_TWEETS, completed
from tweet_reader.raw.json_text import Numbered, values_in
from tweet_reader.raw.kinds import shows_tweets
from tweet_reader.raw.lines import Chunk, blocks_of, document_chunks
from tweet_reader.raw.sample import JAVASCRIPT_START, JSON_LINE, Sample

EXAMINED_VALUES = 256
PAGE_ROWS = 2000
TWEETS_KEY = re.compile(rb'"(full_text|id_str|retweet_count)"\s*:')


@dataclass(frozen=True, kw_only=True)
class FlatJson(Table):
    finder: RecordFinder
    assignment: bytes = b""  # The JavaScript that stands before the JSON in X's archives.
    has_split_pages: bool = False  # Whether v2 tweets may have their `includes` apart.

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        if self.conventions:
            return super().read(source, parser)
        return self.read_unexamined(source, parser)

    def read_unexamined(self, source: Source, parser: Parser) -> Iterator[Batch]:
        """Examining saw no row. So one process reads the file, and its first rows tell."""
        pages = self.pages(source, parser)
        for page in pages:
            if page.records:
                conventions = conventions_of(page.records, source.name, parser)
                yield from read_whole(chain([page], pages), conventions, parser)
            else:
                batch = Batch(notices=page.notices)
                for number, cause in page.bad_lines:
                    batch.add_fault(number, cause)
                yield batch

    def pages(self, source: Source, parser: Parser) -> Iterator[Page]:
        if not self.assignment:
            return self.pages_of(values_in(source.chunks, source.name), source.name)
        values = values_in(self.without_javascript(source), source.name)
        return self.pages_of(completed(values, source.name), source.name)

    def pages_of(self, values: Iterable[Numbered], name: str) -> Iterator[Page]:
        """Yield the values' records as pages: at least one, even if that is empty."""
        values = spread(values)
        if self.has_split_pages:
            values = rejoined(values, name)
        finder = self.finder
        records: list[Json] = []
        page = Page(records=records)
        for number, value in values:
            items = [value] if finder.is_plain_tweet(value) else finder.items_in(value)
            for item in items:
                if isinstance(item, dict):
                    records.append(item)
                    page.numbers.append(number)
                elif isinstance(item, Notice):
                    page.notices += 1
                else:
                    page.bad_lines.append(BadLine(number, str(item)))
            if len(records) + len(page.bad_lines) >= PAGE_ROWS:
                yield page
                records = []
                page = Page(records=records)
        yield page

    def without_javascript(self, source: Source) -> Iterator[Chunk]:
        for chunk in document_chunks(blocks_of(source.chunks), source.name):
            (script,) = chunk.lines
            array = script.replace(self.assignment, b"", 1).rstrip(b"; \r\n")
            yield Chunk([array], is_document=True)


def examine(sample: Sample, parser: Parser) -> Layout | None:
    finder = RecordFinder(options=tuple(parser.columns))
    javascript = JAVASCRIPT_START.match(sample.head)
    if javascript:
        if not PART_WITH_TWEETS.search(javascript.group()):
            raise NotTweets("it is a part of X's archive that holds no tweets")
        return FlatJson(finder=finder, assignment=javascript.group().strip())
    if not sample.starts_like_json and not JSON_LINE.search(sample.head):  # As after a title.
        return None
    start = list(islice(values_in(sample.chunks(), sample.name), EXAMINED_VALUES))
    values = [(number, value) for number, value in start if type(value) in (dict, list)]
    if not values:
        return None
    has_v2_tweets = any("author_id" in dig(value) for _, value in spread(values))
    table = FlatJson(finder=finder, has_split_pages=has_v2_tweets or is_includes_file(sample.name))
    page = next(table.pages_of(values, sample.name))
    if page.records:
        return examined(table, conventions_of(page.records, sample.name, parser))
    _, first = next(spread(values))
    refuse_hidden_tweets(dig(first), page, sample.head)
    conventions = under_other_names(table, values, sample, parser)
    if conventions:
        return examined(table, conventions)
    if len(values) < len(start) or shows_tweets(sample.head) or not page.bad_lines:
        return table
    return replace(table, seems_other=page.bad_lines[0].cause)


def spread(values: Iterable[Numbered]) -> Iterator[Numbered]:
    """Yield the objects of arrays one by one."""
    for number, value in values:
        if is_array_of_objects(value):
            for item in value:
                yield number, item
        else:
            yield number, value


def conventions_of(records: list[Json], path: str, parser: Parser) -> Conventions:
    first = records[:EXAMINED_ROWS]
    columns = field_roles.columns_of(first, field_roles.names_in(first))
    return conventions_for(columns, path, parser)


def examined(table: FlatJson, conventions: Conventions) -> FlatJson:
    roles = conventions.roles
    contents = frozenset([*roles.get("text", ()), *roles.get("hashtags", ())])
    finder = replace(table.finder, time_key=conventions.timing.time, content_keys=contents)
    return replace(table, finder=finder).under(conventions, can_be_shared=not table.has_split_pages)


def under_other_names(
    table: FlatJson, values: list[Numbered], sample: Sample, parser: Parser
) -> Conventions | None:
    """Where no record has known names for a time and a text, let the cells tell."""
    trusting = replace(table, finder=replace(table.finder, takes_any=True))
    records = next(trusting.pages_of(values, sample.name)).records or []
    if len(records) < 2 and not parser.columns:  # A collector's settings have a date and hashtags.
        return None
    try:
        return conventions_of(records, sample.name, parser)
    except NotTweets:
        return None


def refuse_hidden_tweets(first: Json, page: Page, head: bytes) -> None:
    """Refuse a file that surely holds tweets, although its first page shows none."""
    if b'"instructions"' in head or b'"tweet_results"' in head or "globalObjects" in first:
        raise Refusal("raw replies of X's GraphQL; save the tweets with Zeeschuimer")
    if page.bad_lines and not field_roles.find_roles(tuple(first)) and TWEETS_KEY.search(head):
        keys = field_roles.spell(list(first))
        raise Refusal(f"its tweets lie deeper than {keys}; write one a line, as jq -c can")
