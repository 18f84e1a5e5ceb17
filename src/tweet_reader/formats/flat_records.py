"""Find the flat records in a JSON value, within any wrappers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from average_degree import Damaged, Json
from tweet_reader.fields.api_records import CONTENT_KEY, REFERENCES, Item, Notice, unwrap
from tweet_reader.fields.nested import dig, is_array_of_objects
from tweet_reader.fields.roles import find_roles, holds_tweets, what_is_lacking
from tweet_reader.fields.shapes import KEYS_OF_SHAPES, flattened

DEEPEST_WRAPPER = 3
WRAPPERS = "statuses results tweets posts feed tweet_create_events items orderedItems".split()
NEW_POSTS = ("post.create", "tweet.create")  # X Activity's other events are likes and the like.


@dataclass(frozen=True, kw_only=True)
class RecordFinder:
    """A record is a tweet if it has a time and a text or hashtags, under any of these keys."""

    options: tuple[str, ...]  # The user's --column. Those and the known names always count.
    time_key: str | None = None  # As the file's first records have them.
    content_keys: frozenset[str] = frozenset()
    takes_any: bool = False  # For examining: any object will do that is no wrapper.

    def is_plain_tweet(self, value: Any) -> bool:
        """Tell quickly that `items_in` would yield just this value, as it does for most."""
        if type(value) is not dict:
            return False
        text_key = text_key_of_plain_tweet(tuple(value), self.options)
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
        roles = find_roles(tuple(record), self.options)
        if holds_tweets(roles):
            if type(record.get("created_at")) is str:
                yield from unwrap(record)  # It may be a profile, or refer to an original.
            else:
                yield record
        elif self.time_key in record and not self.content_keys.isdisjoint(record):
            yield record
        elif is_other_activity(record):
            yield Notice()
        else:
            wrapped = wrapped_list(record) if depth < DEEPEST_WRAPPER else None
            if wrapped is not None:
                yield from self.items_in_wrapper(record, wrapped, depth)
            elif self.takes_any:
                yield record
            else:
                yield from without_tweet(record, lacking="text" if "time" in roles else "time")

    def items_in_wrapper(self, wrapper: Json, wrapped: list[Any], depth: int) -> Iterator[Item]:
        includes = dig(wrapper, "includes") or dig(wrapper, "data", "includes")
        if includes and all("created_at" in dig(item) for item in wrapped):
            return unwrap({"data": wrapped, "includes": includes})
        return self.items_in(wrapped, depth + 1)


@lru_cache(maxsize=1024)
def text_key_of_plain_tweet(keys: tuple[str, ...], options: tuple[str, ...]) -> str | None:
    """A record with these keys is no notice while that one holds a text. Return None if it may be
    no tweet anyway, or may need any change."""
    if not holds_tweets(find_roles(keys, options)):
        return None
    if not KEYS_OF_SHAPES.isdisjoint(keys) or not set(REFERENCES).isdisjoint(keys):
        return None
    return next(filter(CONTENT_KEY.match, keys), None)


def without_tweet(record: Json, *, lacking: str) -> Iterator[Item]:
    for item in unwrap(record):
        if isinstance(item, Damaged):
            item = Damaged(what_is_lacking(list(record), lacking))
        yield item


def is_other_activity(record: Json) -> bool:
    kind = dig(record, "data").get("event_type")
    return type(kind) is str and not kind.endswith(NEW_POSTS)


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
