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
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from average_degree import Damaged, Json
from tweet_reader.columns import column_names as field_roles
from tweet_reader.columns.column_names import find_roles, holds_tweets, what_is_lacking
from tweet_reader.columns.convert.schema import EXAMINED_ROWS, BadLine, Page, TableSchema
from tweet_reader.columns.read import infer_schema, read_whole
from tweet_reader.files import zips
from tweet_reader.files.file_kinds import shows_tweets
from tweet_reader.files.json_values import Numbered, is_array_of_objects, object_at, values_in
from tweet_reader.files.lines import Chunk, blocks_of, document_chunks
from tweet_reader.files.packaging import chunks_of, detect_packaging, read_blocks
from tweet_reader.files.paths import includes_file_of, is_includes_file
from tweet_reader.formats.api.api_records import (
    CONTENT_KEY,
    REFERENCES,
    Item,
    Notice,
    has_hashtags_under_any_name,
    is_includes,
    pages_within,
    unwrap,
    wraps_tweets,
)
from tweet_reader.formats.api.personal_archive import PART_WITH_TWEETS, with_owner_and_notes
from tweet_reader.formats.base import JAVASCRIPT_START, JSON_LINE, FileSample, FileText, Layout
from tweet_reader.formats.tables.text_table import Table
from tweet_reader.formats.tables.tool_shapes import KEYS_OF_SHAPES, flattened, name_numbered_actors
from tweet_reader.model.batch import Batch
from tweet_reader.model.errors import NotTweets, Refusal
from tweet_reader.model.parser import Parser

EXAMINED_VALUES = 256
PAGE_ROWS = 2000
TWEETS_KEY = re.compile(rb'"(full_text|id_str|retweet_count)"\s*:')


@dataclass(frozen=True, kw_only=True)
class FlatJson(Table):
    """A file of flat JSON records."""

    finder: RecordFinder
    assignment: bytes = b""  # The JavaScript that stands before the JSON in X's archives.
    has_split_pages: bool = False  # Whether v2 tweets may have their `includes` apart.

    def read(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        if self.table_schema:
            return super().read(source, parser)
        return self.read_unexamined(source, parser)

    def read_unexamined(self, source: FileText, parser: Parser) -> Iterator[Batch]:
        """Read a file whose sample had no row. The schema is inferred from the first rows that
        come."""
        pages = self.pages(source, parser)
        for page in pages:
            if page.records:
                table_schema = _infer_schema_of_records(page.records, source.name, parser)
                yield from read_whole(chain([page], pages), table_schema, parser)
            else:
                batch = Batch(notices=page.notices)
                for number, cause in page.bad_lines:
                    batch.add_fault(number, cause)
                yield batch

    def pages(self, source: FileText, parser: Parser) -> Iterator[Page]:
        if not self.assignment:
            return self.pages_of(values_in(source.chunks, source.name), source.name)
        values = values_in(self.without_javascript(source), source.name)
        return self.pages_of(with_owner_and_notes(values, source.name), source.name)

    def pages_of(self, values: Iterable[Numbered], name: str) -> Iterator[Page]:
        """Yield the values' records as pages: at least one, even if that is empty."""
        values = _array_items(values)
        if self.has_split_pages:
            values = _rejoin_split_pages(values, name)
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

    def without_javascript(self, source: FileText) -> Iterator[Chunk]:
        """Yield a part of X's archive as JSON, without the assignment in front of it."""
        for chunk in document_chunks(blocks_of(source.chunks), source.name):
            (script,) = chunk.lines
            array = script.replace(self.assignment, b"", 1).rstrip(b"; \r\n")
            yield Chunk([array], is_document=True)


def examine(sample: FileSample, parser: Parser) -> Layout | None:
    """Return the layout of another tool's JSON, or None if the file is not JSON."""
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
    has_v2_tweets = any("author_id" in object_at(value) for _, value in _array_items(values))
    table = FlatJson(finder=finder, has_split_pages=has_v2_tweets or is_includes_file(sample.name))
    page = next(table.pages_of(values, sample.name))
    if page.records:
        return _examined(table, _infer_schema_of_records(page.records, sample.name, parser))
    _, first_value = next(_array_items(values))
    first = object_at(first_value)
    if _is_raw_graphql(first, sample.head):
        raise Refusal(
            "it has raw replies of X's GraphQL API, which cannot be read; save the tweets with "
            "Zeeschuimer"
        )
    found = _with_unknown_shape(table, values, sample, parser)
    if found:
        return found
    if page.bad_lines and not find_roles(tuple(first)) and TWEETS_KEY.search(sample.head):
        keys = field_roles.quoted_names(list(first))
        raise Refusal(
            f"its tweets lie deeper than {keys}; write one tweet on each line, for example with jq "
            "-c"
        )
    if len(values) < len(start) or shows_tweets(sample.head) or not page.bad_lines:
        return table
    return replace(table, why_not_tweets=page.bad_lines[0].cause)


def _array_items(values: Iterable[Numbered]) -> Iterator[Numbered]:
    """Yield the objects of arrays one by one."""
    for number, value in values:
        if type(value) is list and is_array_of_objects(value):
            for item in value:
                yield number, item
        else:
            yield number, value


def _infer_schema_of_records(records: list[Json], path: str, parser: Parser) -> TableSchema:
    first = records[:EXAMINED_ROWS]
    names = field_roles.names_in(first)
    awaited = []  # A key that the user has named may come only in later records.
    if len(first) == EXAMINED_ROWS:
        awaited = field_roles.missing_optional_names(names, parser.columns)
    table_schema = infer_schema(field_roles.columns_of(first, [*names, *awaited]), path, parser)
    return replace(table_schema, awaited_names=frozenset(awaited))


def _examined(table: FlatJson, table_schema: TableSchema) -> FlatJson:
    roles = table_schema.roles
    contents = frozenset([*roles.get("text", ()), *roles.get("hashtags", ())])
    finder = replace(table.finder, time_key=table_schema.time_columns.time, content_keys=contents)
    return replace(table, finder=finder).under(
        table_schema, can_be_shared=not table.has_split_pages
    )


def _with_unknown_shape(
    table: FlatJson, values: list[Numbered], sample: FileSample, parser: Parser
) -> FlatJson | None:
    """Take the values as tweets whose keys are unknown, or else as wrappers that are unknown.

    That order matters, because a tweet may have a list of its replies.
    """
    refusal = None
    for searches_deep in (False, True):
        candidate = replace(table, finder=replace(table.finder, searches_deep=searches_deep))
        try:
            return _under_any_names(candidate, values, sample, parser)
        except NotTweets:
            continue
        except Refusal as error:
            if not searches_deep or shows_tweets(sample.head):  # Settings may list some queries.
                refusal = error
    if refusal:
        raise refusal
    return None


def _under_any_names(
    table: FlatJson, values: list[Numbered], sample: FileSample, parser: Parser
) -> FlatJson:
    """Infer the schema from the values alone, whatever their keys are called."""
    trusting = replace(table, finder=replace(table.finder, takes_any=True))
    records = next(trusting.pages_of(values, sample.name)).records or []
    # One record alone may be a collector's settings, which have a date and hashtags too.
    least = 1 if parser.columns or table.finder.searches_deep else 2
    if len(records) < least:
        raise NotTweets
    table_schema = _infer_schema_of_records(records, sample.name, parser)
    if table.finder.searches_deep and table_schema.has_only_time_and_text:
        if not any(map(has_hashtags_under_any_name, records)):  # Any program may save such a list.
            raise NotTweets
    return _examined(table, table_schema)


def _is_raw_graphql(first: Json, head: bytes) -> bool:
    return b'"instructions"' in head or b'"tweet_results"' in head or "globalObjects" in first


# Finding the flat records in a JSON value, inside any wrappers.


DEEPEST_WRAPPER = 3
WRAPPERS = "statuses results tweets posts feed tweet_create_events items orderedItems".split()
NEW_POSTS = ("post.create", "tweet.create")  # X Activity's other events are likes and the like.


@dataclass(frozen=True, kw_only=True)
class RecordFinder:
    """Finds the records that are tweets: those with a time, and a text or hashtags."""

    options: tuple[str, ...]  # The user's --column. Those and the known names always count.
    time_key: str | None = None  # As the file's first records have them.
    content_keys: frozenset[str] = frozenset()
    takes_any: bool = False  # For examining: any object will do that is no wrapper.
    searches_deep: bool = False  # Whether a list of tweets may lie under any keys, at any depth.

    def is_plain_tweet(self, value: Any) -> bool:
        """Return whether `items_in` would yield just this value. This test is much quicker."""
        if type(value) is not dict:
            return False
        text_key = _text_key_of_plain_tweet(tuple(value), self.options)
        return type(value.get(text_key)) is str

    def items_in(self, value: Any, depth: int = 0) -> Iterator[Item]:
        """Yield each flat record in a value, and any notice or damage."""
        if type(value) is dict:
            yield from self.items_in_object(flattened(value), depth)
        elif is_array_of_objects(value) and depth < DEEPEST_WRAPPER:
            for item in value:
                yield from self.items_in(item, depth + 1)
        elif value is None and depth > 0:  # What a lookup gives for a tweet that is gone.
            yield Notice()
        else:
            yield from unwrap(value)

    def items_in_object(self, record: Json, depth: int) -> Iterator[Item]:
        """Yield an object as a tweet or a notice, or else the items that it wraps."""
        roles = find_roles(tuple(record), self.options)
        text_keys = [*roles.get("text", ()), *self.content_keys]
        has_text = any(type(record.get(key)) is str for key in text_keys)
        if not has_text and not _is_other_activity(record) and wraps_tweets(record):
            yield from self.items_within(record, depth, holds_list=True)
        elif holds_tweets(roles) and type(record.get("created_at")) is str:
            yield from unwrap(record)  # The record may be a profile, or refer to an original.
        elif holds_tweets(roles) or self.has_examined_keys(record):
            yield record
        elif _is_other_activity(record):
            yield Notice()
        else:
            yield from self.items_within(record, depth, holds_list=False)

    def items_within(self, record: Json, depth: int, *, holds_list: bool) -> Iterator[Item]:
        """Yield the items of a record that is no tweet by its keys, and so may be a wrapper."""
        wrapped = _wrapped_list(record) if depth < DEEPEST_WRAPPER else None
        if self.searches_deep:
            yield from self.items_at_any_depth(record)
        elif wrapped or (wrapped is not None and not holds_list):
            yield from self.items_in_wrapper(record, wrapped, depth)
        elif self.takes_any:
            yield record
        elif holds_list:
            yield Damaged("its tweets lie deeper than those of the first records")
        else:
            has_time = "time" in find_roles(tuple(record), self.options)
            yield from _without_tweet(record, lacking="text" if has_time else "time")

    def items_at_any_depth(self, wrapper: Json) -> Iterator[Item]:
        """Yield the items of every list of tweets inside an unknown wrapper."""
        pages = list(pages_within(wrapper, self.may_be_tweet))
        finder = replace(self, searches_deep=False, takes_any=self.takes_any and bool(pages))
        if not pages:
            yield from finder.items_within(wrapper, depth=0, holds_list=False)
        for page in pages:
            yield from finder.items_in_wrapper(page, page["data"], depth=0)

    def may_be_tweet(self, value: Json) -> bool:
        record = flattened(value)
        if holds_tweets(find_roles(tuple(record), self.options)):
            return not _wrapped_list(record)
        if self.takes_any:  # A wrapper may name the query's hashtag, but it has a list too.
            is_flat = not any(map(is_array_of_objects, record.values()))
            return is_flat and has_hashtags_under_any_name(record)
        return self.has_examined_keys(record)

    def has_examined_keys(self, record: Json) -> bool:
        """Return whether a record has the time and the content of the first records."""
        return self.time_key in record and not self.content_keys.isdisjoint(record)

    def items_in_wrapper(self, wrapper: Json, wrapped: list[Any], depth: int) -> Iterator[Item]:
        if "orderedItems" in wrapper:
            name_numbered_actors(wrapped)
        includes = object_at(wrapper, "includes") or object_at(wrapper, "data", "includes")
        if includes and all("created_at" in object_at(item) for item in wrapped):
            return unwrap({"data": wrapped, "includes": includes})
        return self.items_in(wrapped, depth + 1)


@lru_cache(maxsize=1024)
def _text_key_of_plain_tweet(keys: tuple[str, ...], options: tuple[str, ...]) -> str | None:
    """Return the key of the text, if a record with these keys is a tweet that needs no change."""
    if not holds_tweets(find_roles(keys, options)):
        return None
    if not KEYS_OF_SHAPES.isdisjoint(keys) or not set(REFERENCES).isdisjoint(keys):
        return None
    return next(filter(CONTENT_KEY.match, keys), None)


def _without_tweet(record: Json, *, lacking: str) -> Iterator[Item]:
    for item in unwrap(record):
        if isinstance(item, Damaged):
            item = Damaged(what_is_lacking(list(record), lacking))
        yield item


def _is_other_activity(record: Json) -> bool:
    kind = object_at(record, "data").get("event_type")
    return type(kind) is str and not kind.endswith(NEW_POSTS)


def _wrapped_list(record: Json) -> list[Any] | None:
    activity = object_at(record, "data", "payload")  # An event of X Activity.
    if activity:
        return [activity]
    keys = WRAPPERS if "includes" in record else (*WRAPPERS, "data")  # A v2 page is no wrapper.
    for key in keys:
        value = record.get(key)
        if type(value) is list:
            return value
    return None


# v2 pages that a tool has split, so that their `includes` lie apart from their tweets.


MOST_HELD = 2000  # Tweets. No page of X's has more than a quarter of that.


def _rejoin_split_pages(values: Iterable[Numbered], name: str) -> Iterator[Numbered]:
    """Give bare v2 tweets the `includes` that follow them, or that lie in a file beside theirs."""
    from_file = _includes_beside(name)
    held: list[Numbered] = []
    for number, value in values:
        if type(value) is dict and "author_id" in value and "created_at" in value:
            if len(held) == MOST_HELD:
                yield from _as_page(held, from_file)
                held = []
            held.append((number, value))
            continue
        are_includes = is_includes(value) and (bool(held) or is_includes_file(name))
        if held:
            yield from _as_page(held, value if are_includes else from_file)
            held = []
        is_pages_meta = "result_count" in object_at(value)
        yield number, Notice() if are_includes or is_pages_meta else value
    yield from _as_page(held, from_file)


def _as_page(tweets: list[Numbered], includes: Json) -> Iterator[Numbered]:
    if tweets:
        numbers, data = zip(*tweets, strict=True)
        yield from zip(numbers, unwrap({"data": list(data), "includes": includes}), strict=True)


def _includes_beside(name: str) -> Json:
    path = includes_file_of(name)
    if not path or not zips.exists(path):
        return {}
    with zips.open_file(path) as file:
        packaging, blocks = detect_packaging(read_blocks(file), path)
        for _, value in values_in(chunks_of(blocks, packaging, path), path):
            return object_at(value)
    return {}
