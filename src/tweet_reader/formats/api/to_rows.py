"""Turn the APIs' records into a batch of the rows that a parser asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from average_degree import Damaged, Json, Tags, check_hashtag_limit
from tweet_reader.files.json_values import Numbered, dotted_keys
from tweet_reader.formats.api.api_records import (
    TEXT_KEYS,
    UNUSUAL_KEYS,
    Item,
    Notice,
    add_written_entities,
    unwrap,
    unwrap_with_reposts,
)
from tweet_reader.model.batch import Batch
from tweet_reader.model.parser import Parser
from tweet_reader.model.times import (
    OFFSET_AFTER_CLOCK,
    format_time,
    offset_in_zone,
    parse_time_by_minute,
    parse_zone,
)

if TYPE_CHECKING:
    from tweet_reader.model.tweet import TweetParser

KEYS_OF_TWEET = (  # The JSON keys from which a `Tweet` is made.
    *("id", "id_str", "author_id", "lang", *TEXT_KEYS),
    *dotted_keys("user author", "id", "id_str", "screen_name", "username"),
    *dotted_keys("includes.users", "id", "username"),
    *("archive_key", "is_retweet", "topics", "entities.from_text"),  # From `tweet-archive tweets`.
)
RowMaker = Callable[[int, Tags, Json], Any]


def keys_wanted_by(parser: Parser) -> tuple[str, ...]:
    """Return the dotted keys that a parser needs, besides a tweet's time and hashtags."""
    return (*parser.schema, *KEYS_OF_TWEET) if parser.needs_tweets else parser.schema


def batch_of_records(records: Iterable[Numbered], parser: Parser) -> Batch:
    """Sort records into the parser's rows, notices and damage."""
    if not parser.needs_tweets:
        row_of = parser.row_of if parser.needs_json else None
        return parser.finish(_sort_records(records, parser, row_of))
    from tweet_reader.formats.api import to_tweets  # Here, because it loads msgspec.

    parser = cast("TweetParser", parser)
    batch = _sort_records(records, parser, partial(to_tweets.row_of, parser))
    if parser.needs_only_pairs:
        batch.keep_only_edges(parser)
    return parser.finish(batch)


def _sort_records(records: Iterable[Numbered], parser: Parser, row_of: RowMaker | None) -> Batch:
    """Every tweet passes through this loop, so the loop makes as few calls as it can."""
    batch = Batch()
    rows = batch.rows
    find_tags = parser.find_tags
    zone = parser.input_timezone
    latest = object()  # The tweet of the last row, if an equal one may share that row.
    for line, record in records:
        if record == latest:  # In a busy second, most tweets differ in no key that was decoded.
            rows.append(rows[-1])
            continue
        is_dated = type(record) is dict and type(record.get("created_at")) is str
        is_bare_tweet = is_dated and record.keys().isdisjoint(UNUSUAL_KEYS)
        for item in (record,) if is_bare_tweet else items_in(record, parser):
            if type(item) is dict:
                try:
                    time = parse_time_by_minute(item["created_at"])
                    if zone:
                        time = in_utc(time, item, zone)
                    if item.get("entities") is None:
                        add_written_entities(item)
                    tags = find_tags(item)
                    if tags:
                        check_hashtag_limit(tags)
                except Damaged as damage:
                    batch.add_fault(line, damage)
                    batch.bad_rows += 1
                    continue
                if not row_of:
                    rows.append((time, tags, None))
                    latest = item
                    continue
                try:
                    rows.append(row_of(time, tags, item))
                except Damaged as damage:
                    batch.add_fault(line, damage)
                    batch.rejected += 1
            elif isinstance(item, Notice):
                batch.notices += 1
            else:
                batch.add_fault(line, item)
    return batch


def items_in(record: Any, parser: Parser) -> Iterator[Item]:
    """Return the tweets, the notices and the damage in a JSON value."""
    return unwrap_with_reposts(record) if parser.takes_reposts else unwrap(record)


def in_utc(time: int, tweet: Json, zone: str | None) -> int:
    """Apply the user's zone to a tweet's time, if that has no offset."""
    if not zone or OFFSET_AFTER_CLOCK.search(tweet["created_at"]):
        return time
    time -= offset_in_zone(parse_zone(zone), time)
    tweet["created_at"] = format_time(time)  # The cleaner and the archive read this.
    return time
