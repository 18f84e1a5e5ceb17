"""JSON that other tools save: flat records, wrappers around them, and v2 pages that were split.

    {"date": "2016-03-24T17:51:10Z", "content": "Wet again #rain", "username": "ann"}
    {"statuses": [{"created_at": "Thu Mar 24 17:51:10 +0000 2016", "text": "#rain"}]}
    window.YTD.tweets.part0 = [{"tweet": {"created_at": "…", "full_text": "#rain"}}]

The records are read as the rows of a table, whose columns are their keys.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from average_degree import Damaged, Json
from tweet_reader.batch import Batch
from tweet_reader.errors import Refusal
from tweet_reader.fields import roles as field_roles
from tweet_reader.fields.api_records import Item, Notice, unwrap
from tweet_reader.fields.conventions import BadLine, Conventions, Page
from tweet_reader.fields.nested import dig, is_array_of_objects
from tweet_reader.fields.shapes import flattened
from tweet_reader.files import includes_file_of, is_includes_file
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.pages import batches_of
from tweet_reader.parser import Parser
from tweet_reader.raw.json_text import Numbered, whole_values
from tweet_reader.raw.lines import Chunk, blocks_of, document_chunks
from tweet_reader.raw.packaging import chunks_of, detect_packaging, read_blocks
from tweet_reader.raw.sample import JAVASCRIPT_START, Sample

EXAMINED_VALUES = 256
PAGE_ROWS = 2000  # No page of X's has more than a quarter of that.
DEEPEST_WRAPPER = 3
WRAPPERS = ("statuses", "results", "tweets", "posts", "feed", "tweet_create_events", "items")
INCLUDES = {"users", "tweets", "posts", "media", "places", "polls", "errors"}
JSON_LINE = re.compile(rb'^\{".*\}\s*$', re.MULTILINE)
TWEETS_KEY = re.compile(rb'"(full_text|id_str|retweet_count)"\s*:')
Options = tuple[str, ...]  # The user's --column.


@dataclass(frozen=True, kw_only=True)
class FlatJson(Layout):
    conventions: Conventions
    assignment: bytes = b""  # The JavaScript that stands before the JSON in X's archives.

    def read(self, source: Source, parser: Parser) -> Iterator[Batch]:
        chunks = source.chunks
        if self.assignment:
            chunks = self.without_javascript(source)
        pages = pages_of(values_in(chunks, source.name), source.name, tuple(parser.columns))
        return batches_of(pages, self.conventions, parser)

    def without_javascript(self, source: Source) -> Iterator[Chunk]:
        for chunk in document_chunks(blocks_of(source.chunks), source.name):
            (script,) = chunk.lines
            array = script.replace(self.assignment, b"", 1).rstrip(b"; \r\n")
            yield Chunk([array], is_document=True)


def examine(sample: Sample, parser: Parser) -> Layout | None:
    conventions = Conventions(parser.time_format)
    javascript = JAVASCRIPT_START.match(sample.head)
    if javascript:
        return FlatJson(conventions=conventions, assignment=javascript.group().strip())
    if not sample.starts_like_json and not JSON_LINE.search(sample.head):  # As after a title.
        return None
    start = islice(values_in(sample.chunks(), sample.name), EXAMINED_VALUES)
    values = [(number, value) for number, value in start if type(value) in (dict, list)]
    if not values:
        return None
    page = next(pages_of(values, sample.name, tuple(parser.columns)))
    if page.records:
        field_roles.require_named_fields(field_roles.names_in(page.records), parser.columns)
    else:
        _, first = next(spread(values))
        refuse_hidden_tweets(dig(first), page, sample.head, tuple(parser.columns))
    conventions, _ = conventions.after(page)
    may_be_split_pages = any("author_id" in dig(value) for _, value in values)
    can_be_shared = conventions.are_final and not may_be_split_pages
    return FlatJson(conventions=conventions, can_be_shared=can_be_shared)


def refuse_hidden_tweets(first: Json, page: Page, head: bytes, options: Options) -> None:
    """Refuse a file that surely holds tweets, although its first page shows none."""
    if b'"instructions"' in head or b'"tweet_results"' in head or "globalObjects" in first:
        raise Refusal("raw replies of X's GraphQL; save the tweets with Zeeschuimer")
    roles = field_roles.find_roles(tuple(first), options)
    if len(page.bad_lines) >= 10 and "text" in roles:
        raise Refusal(page.bad_lines[0].cause)
    if page.bad_lines and not roles and TWEETS_KEY.search(head):
        keys = field_roles.spell(list(first))
        raise Refusal(f"its tweets lie deeper than {keys}; write one a line, as jq -c can")


def values_in(chunks: Iterable[Chunk], name: str) -> Iterator[Numbered]:
    for chunk in chunks:
        yield from whole_values(chunk, name)


def pages_of(values: Iterable[Numbered], name: str, options: Options) -> Iterator[Page]:
    """Yield the values' records as pages: at least one, even if that is empty."""
    page = Page()
    records: list[Json] = []
    for number, value in rejoined(spread(values), name):
        for item in items_in(value, options):
            if isinstance(item, dict):
                records.append(item)
                page.numbers.append(number)
            elif isinstance(item, Notice):
                page.notices += 1
            else:
                page.bad_lines.append(BadLine(number, str(item)))
        if len(records) + len(page.bad_lines) >= PAGE_ROWS:
            yield filled(page, records, options)
            page = Page()
            records = []
    yield filled(page, records, options)


def filled(page: Page, records: list[Json], options: Options) -> Page:
    page.records = records
    page.roles = field_roles.find_roles(field_roles.names_in(records), options)
    page.columns = field_roles.columns_of(records, page.roles)
    return page


def spread(values: Iterable[Numbered]) -> Iterator[Numbered]:
    """Yield the objects of arrays one by one."""
    for number, value in values:
        if is_array_of_objects(value):
            for item in value:
                yield number, item
        else:
            yield number, value


def items_in(value: Any, options: Options, depth: int = 0) -> Iterator[Item]:
    """Yield each flat record in a value, and any notice or damage."""
    if type(value) is dict:
        yield from items_in_object(flattened(value), options, depth)
    elif is_array_of_objects(value) and depth < DEEPEST_WRAPPER:
        for item in value:
            yield from items_in(item, options, depth + 1)
    elif value is None and depth > 0:  # What a lookup gives for a tweet that is gone.
        yield Notice()
    else:
        yield from unwrap(value)


def items_in_object(record: Json, options: Options, depth: int) -> Iterator[Item]:
    roles = field_roles.find_roles(tuple(record), options)
    if field_roles.holds_tweets(roles):
        if type(record.get("created_at")) is str:
            yield from unwrap(record)  # It may be a profile, or refer to an original.
        else:
            yield record
        return
    wrapped = wrapped_list(record) if depth < DEEPEST_WRAPPER else None
    if wrapped is None:
        for item in unwrap(record):
            if isinstance(item, Damaged):
                item = Damaged(field_roles.what_is_lacking(list(record), roles))
            yield item
        return
    includes = dig(record, "includes") or dig(record, "data", "includes")
    if includes and all("created_at" in dig(item) for item in wrapped):
        yield from unwrap({"data": wrapped, "includes": includes})
    else:
        yield from items_in(wrapped, options, depth + 1)


def wrapped_list(record: Json) -> list[Any] | None:
    activity = dig(record, "data", "payload")  # An event of X Activity.
    if activity:
        return [activity]
    keys = WRAPPERS if "includes" in record else (*WRAPPERS, "data")  # A v2 page is no wrapper.
    for key in keys:
        value = record.get(key)
        if type(value) is list:
            return value
    return None


def rejoined(values: Iterable[Numbered], name: str) -> Iterator[Numbered]:
    """Give bare v2 tweets the `includes` that follow them, or that lie in a file beside theirs."""
    from_file = includes_beside(name)
    held: list[Numbered] = []
    for number, value in values:
        if type(value) is dict and "author_id" in value and "created_at" in value:
            if len(held) == PAGE_ROWS:
                yield from as_page(held, from_file)
                held = []
            held.append((number, value))
            continue
        are_includes = is_like_includes(value) and (bool(held) or is_includes_file(name))
        if held:
            yield from as_page(held, value if are_includes else from_file)
            held = []
        is_pages_meta = "result_count" in dig(value)
        yield number, Notice() if are_includes or is_pages_meta else value
    yield from as_page(held, from_file)


def is_like_includes(value: Any) -> bool:
    return type(value) is dict and len(value) > 0 and value.keys() <= INCLUDES


def as_page(tweets: list[Numbered], includes: Json) -> Iterator[Numbered]:
    if tweets:
        numbers, data = zip(*tweets, strict=True)
        yield from zip(numbers, unwrap({"data": list(data), "includes": includes}), strict=True)


def includes_beside(name: str) -> Json:
    path = includes_file_of(name)
    if not path or not os.path.isfile(path):
        return {}
    with open(path, "rb") as file:
        packaging, blocks = detect_packaging(read_blocks(file))
        for _, value in values_in(chunks_of(blocks, packaging, path), path):
            return dig(value)
    return {}
