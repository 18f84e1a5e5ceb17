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
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from average_degree import Damaged, Json
from tweet_reader.errors import NotTweets, Refusal
from tweet_reader.fields import roles as field_roles
from tweet_reader.fields.api_records import Item, Notice, is_includes, unwrap
from tweet_reader.fields.conventions import conventions_of
from tweet_reader.fields.nested import dig, is_array_of_objects
from tweet_reader.fields.page import BadLine, Page
from tweet_reader.fields.shapes import flattened
from tweet_reader.files import includes_file_of, is_includes_file
from tweet_reader.formats.protocol import Layout, Source
from tweet_reader.formats.table import Table
from tweet_reader.formats.unknown import shows_tweets
from tweet_reader.parser import Parser
from tweet_reader.raw.json_text import Numbered, whole_values
from tweet_reader.raw.lines import Chunk, blocks_of, document_chunks
from tweet_reader.raw.packaging import chunks_of, detect_packaging, read_blocks
from tweet_reader.raw.sample import JAVASCRIPT_START, Sample

EXAMINED_VALUES = 256
PAGE_ROWS = 2000  # No page of X's has more than a quarter of that.
DEEPEST_WRAPPER = 3
WRAPPERS = ("statuses", "results", "tweets", "posts", "feed", "tweet_create_events", "items")
JSON_LINE = re.compile(rb'^\{".*\}\s*$', re.MULTILINE)
TWEETS_KEY = re.compile(rb'"(full_text|id_str|retweet_count)"\s*:')
PART_WITH_TWEETS = re.compile(rb"\.(community_|deleted_)?tweets?(\b|_\d)")  # Not `tweet_headers`.
Options = tuple[str, ...]  # The user's --column.


@dataclass(frozen=True, kw_only=True)
class FlatJson(Table):
    assignment: bytes = b""  # The JavaScript that stands before the JSON in X's archives.
    has_split_pages: bool = False  # Whether v2 tweets may have their `includes` apart.
    # Each page has these fields, even if none of its rows has.
    examined_names: tuple[str, ...] = ()

    def pages(self, source: Source, parser: Parser) -> Iterator[Page]:
        chunks = source.chunks
        if self.assignment:
            chunks = self.without_javascript(source)
        return self.pages_of(values_in(chunks, source.name), source.name, tuple(parser.columns))

    def pages_of(self, values: Iterable[Numbered], name: str, options: Options) -> Iterator[Page]:
        """Yield the values' records as pages: at least one, even if that is empty."""
        values = spread(values)
        if self.has_split_pages:
            values = rejoined(values, name)
        page = Page()
        records: list[Json] = []
        for number, value in values:
            for item in items_in(value, options):
                if isinstance(item, dict):
                    records.append(item)
                    page.numbers.append(number)
                elif isinstance(item, Notice):
                    page.notices += 1
                else:
                    page.bad_lines.append(BadLine(number, str(item)))
            if len(records) + len(page.bad_lines) >= PAGE_ROWS:
                yield self.filled(page, records, options)
                page = Page()
                records = []
        yield self.filled(page, records, options)

    def filled(self, page: Page, records: list[Json], options: Options) -> Page:
        names = dict.fromkeys([*self.examined_names, *field_roles.names_in(records)])
        page.records = records
        page.roles = field_roles.find_roles(tuple(names), options)
        page.columns = field_roles.columns_of(records, page.roles)
        return page

    def without_javascript(self, source: Source) -> Iterator[Chunk]:
        for chunk in document_chunks(blocks_of(source.chunks), source.name):
            (script,) = chunk.lines
            array = script.replace(self.assignment, b"", 1).rstrip(b"; \r\n")
            yield Chunk([array], is_document=True)


def examine(sample: Sample, parser: Parser) -> Layout | None:
    javascript = JAVASCRIPT_START.match(sample.head)
    if javascript:
        if not PART_WITH_TWEETS.search(javascript.group()):
            raise NotTweets("it is a part of X's archive that holds no tweets")
        return FlatJson(assignment=javascript.group().strip())
    if not sample.starts_like_json and not JSON_LINE.search(sample.head):  # As after a title.
        return None
    start = list(islice(values_in(sample.chunks(), sample.name), EXAMINED_VALUES))
    values = [(number, value) for number, value in start if type(value) in (dict, list)]
    if not values:
        return None
    has_v2_tweets = any("author_id" in dig(value) for _, value in spread(values))
    table = FlatJson(has_split_pages=has_v2_tweets or is_includes_file(sample.name))
    page = next(table.pages_of(values, sample.name, tuple(parser.columns)))
    if not page.records:
        _, first = next(spread(values))
        refuse_hidden_tweets(dig(first), page, sample.head, tuple(parser.columns))
        if len(values) < len(start) or shows_tweets(sample.head) or not page.bad_lines:
            return table
        return replace(table, seems_other=page.bad_lines[0].cause)
    names = field_roles.names_in(page.records)
    field_roles.require_named_fields(names, parser.columns)
    return replace(
        table,
        examined_names=names,
        conventions=conventions_of(page, parser.columns, parser.time_format),
        can_be_shared=not table.has_split_pages,
    )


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
        are_includes = is_includes(value) and (bool(held) or is_includes_file(name))
        if held:
            yield from as_page(held, value if are_includes else from_file)
            held = []
        is_pages_meta = "result_count" in dig(value)
        yield number, Notice() if are_includes or is_pages_meta else value
    yield from as_page(held, from_file)


def as_page(tweets: list[Numbered], includes: Json) -> Iterator[Numbered]:
    if tweets:
        numbers, data = zip(*tweets, strict=True)
        yield from zip(numbers, unwrap({"data": list(data), "includes": includes}), strict=True)


def includes_beside(name: str) -> Json:
    path = includes_file_of(name)
    if not path or not os.path.isfile(path):
        return {}
    with open(path, "rb") as file:
        packaging, blocks = detect_packaging(read_blocks(file), path)
        for _, value in values_in(chunks_of(blocks, packaging, path), path):
            return dig(value)
    return {}
