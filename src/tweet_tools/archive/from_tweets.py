"""Turn tweets into the archive's columns. This runs inside the reader and its workers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa

from average_degree import Json
from tweet_reader.api_records import HASHTAG_KEYS, LONG_FORMS, TEXT_KEYS, best_hashtags, full_text
from tweet_reader.api_records import REFERENCES as REFERENCE_KEYS
from tweet_reader.batch import Batch, Parser, Row
from tweet_reader.cells import Columns
from tweet_reader.json_values import Numbered, dotted_keys, objects_in_lists
from tweet_tools.archive import schema
from tweet_tools.archive.arrow_columns import TypedTable, to_string, typed_table
from tweet_tools.archive.schema import NEWER_METRICS, REFERENCES, TWEET_METRICS, USER_METRICS
from tweet_tools.export.text import storable

AT_ONCE = 200  # Records: few enough to stay in the processor's cache.
LARGE_BATCH = 1000  # Tweets: enough to be worth the fixed cost of typing each column.

# In the order of `TWEET_METRICS` and `USER_METRICS`.
V1_TWEET_METRICS = "retweet_count reply_count favorite_count quote_count impression_count".split()
V1_USER_METRICS = "followers_count friends_count statuses_count listed_count".split()
COPIED = ("created_at", "lang", "source", "conversation_id")
PROFILE = ("name", "location", "verified", "created_at")
HISTORY = ("edit_history_tweet_ids", "edit_history_post_ids")
NAMES = ("name", "screen_name", "username")
IDS = ("id", "in_reply_to_user_id", "in_reply_to_status_id", "quoted_status_id")
USER_KEYS = ["id", "id_str", *NAMES, *PROFILE, *V1_USER_METRICS, "public_metrics"]
TWEET_KEYS = [
    *IDS,
    *(f"{key}_str" for key in IDS),
    *HASHTAG_KEYS,
    *dotted_keys(LONG_FORMS, *HASHTAG_KEYS),
    *dotted_keys(" ".join(REFERENCE_KEYS), "type", "id"),
    *dotted_keys("user author", *USER_KEYS),
    *("author_id", "public_metrics", "topics", *COPIED, *HISTORY, *V1_TWEET_METRICS, *TEXT_KEYS),
]
OUR_MARKS = ("entities.from_text", "is_context")  # As `tweet-archive tweets` prints them.
SCHEMA = (
    *TWEET_KEYS,
    *OUR_MARKS,
    *dotted_keys("quoted_status", *TWEET_KEYS),
    *dotted_keys("includes.users", *USER_KEYS),
)


@dataclass
class TableBatch(Batch):
    """A batch that has its tweets as the archive's tables, and no rows."""

    in_tables: int = 0  # Tweets.
    loose: dict[str, Columns] = field(default_factory=dict)
    typed: dict[str, TypedTable] = field(default_factory=dict)

    @property
    def tweets(self) -> int:
        return self.in_tables


def _whole_tweet(tweet: Json) -> Json:
    return tweet


class TableParser(Parser):
    """Makes each batch a `TableBatch`."""

    @classmethod
    def like(cls, parser: Parser) -> TableParser:
        return cls(
            SCHEMA,
            _whole_tweet,
            columns=parser.columns,
            time_format=parser.time_format,
            input_timezone=parser.input_timezone,
        )

    def take(self, records: Iterable[Numbered]) -> TableBatch:
        batch = TableBatch()
        rest = iter(records)
        for first in rest:
            part = super().take(chain([first], islice(rest, AT_ONCE)))
            for fault in part.damage:
                batch.add_fault(fault.line, fault.cause)
            batch.bad_rows += part.bad_rows
            batch.notices += part.notices
            batch.in_tables += len(part.rows)
            if part.rows:
                for name, columns in _tables_of(part.rows).items():
                    extend(batch.loose.setdefault(name, {}), columns)
        if batch.tweets >= LARGE_BATCH:  # Loose values are slow to send between processes.
            batch.typed = {name: typed(name, columns) for name, columns in batch.loose.items()}
            batch.loose = {}
        return batch


def extend(held: Columns, more: Columns) -> None:
    for key, cells in more.items():
        held.setdefault(key, []).extend(cells)


def typed(name: str, loose: dict[str, Any]) -> TypedTable:
    if name == "users":
        loose["last_seen"] = pa.array(loose["last_seen"], pa.timestamp("s", "UTC"))
    return typed_table(loose, schema.COLUMNS[name])


class DatedRecords(NamedTuple):
    """Some tweets or users, and for each the time of the collected tweet that it came with."""

    records: list[Json]
    times: list[int]

    def add(self, record: Json, time: int) -> None:
        self.records.append(record)
        self.times.append(time)

    def distinct(self) -> DatedRecords:
        """Drop consecutive equal copies of an original or a profile, and keep their newest time."""
        kept = DatedRecords([], [])
        places: dict[str, int] = {}
        for key, record, time in zip(map(str, _ids(self.records)), *self, strict=True):
            place = places.get(key)
            if place is not None and kept.records[place] == record:
                kept.times[place] = max(kept.times[place], time)
            else:
                places[key] = len(kept.records)
                kept.add(record, time)
        return kept


def _tables_of(rows: list[Row]) -> dict[str, Columns]:
    """Return the columns of some tweets, and of the context and the users that came with them."""
    tweets = DatedRecords([], [])
    context = DatedRecords([], [])
    users = DatedRecords([], [])
    for time, _, tweet in rows:
        if tweet.get("is_context") is True:
            context.add(tweet, time)
        else:
            tweets.add(tweet, time)
        others = [tweet.get("quoted_status"), tweet.get("retweeted_status")]
        if not tweet.keys().isdisjoint(REFERENCE_KEYS):
            others += objects_in_lists(tweet, *REFERENCE_KEYS)
        includes = tweet.get("includes")
        if includes and type(includes) is dict:
            others += objects_in_lists(includes, "tweets", "posts")
            for user in objects_in_lists(includes, "users"):
                users.add(user, time)
            includes.clear()  # A page's tweets share it, and the first takes it.
        for other in others:
            if type(other) is dict and "created_at" in other:
                context.add(other, time)
    context = context.distinct()
    for written in (tweets, context):
        users.records.extend(_authors(written.records))
        users.times.extend(written.times)
    return {
        "tweets": _tweet_columns(tweets.records),
        "context": _tweet_columns(context.records),
        "users": _user_columns(_profiles_among(users).distinct()),
    }


def _profiles_among(users: DatedRecords) -> DatedRecords:
    """Return the users that have an id and a name."""
    profiles = DatedRecords([], [])
    for number, user, time in zip(_ids(users.records), *users, strict=True):
        if number and any(map(user.get, NAMES)):
            profiles.add(user, time)
    return profiles


def _tweet_columns(tweets: list[Json]) -> Columns:
    originals = _objects_under(tweets, "retweeted_status")
    ranked = list(map(best_hashtags, tweets))
    return {
        "id": _ids(tweets),
        "author_id": _author_ids(tweets),
        "text": list(map(full_text, tweets)),
        "in_reply_to_user_id": _ids(tweets, "in_reply_to_user_id"),
        "retweeted_user_id": _author_ids(originals),
        "hashtags": [list(map(storable, tags)) for tags, _ in ranked],
        "hashtag_source": [source for _, source in ranked],
        "edit_history_tweet_ids": _column(tweets, *HISTORY),
        "topics": list(map(_topics_of, _column(tweets, "topics"))),
        **_reference_columns(tweets, originals),
        **{name: _column(tweets, name) for name in COPIED},
        **_metric_columns(tweets, TWEET_METRICS, V1_TWEET_METRICS),
    }


def _user_columns(users: DatedRecords) -> Columns:
    return {
        "id": _ids(users.records),
        "username": _column(users.records, "username", "screen_name"),
        "last_seen": users.times,
        **{name: _column(users.records, name) for name in PROFILE},
        **_metric_columns(users.records, USER_METRICS, V1_USER_METRICS),
    }


def _reference_columns(tweets: list[Json], originals: list[Json]) -> Columns:
    quoted = _either(
        _ids(tweets, "quoted_status_id"), _ids(_objects_under(tweets, "quoted_status"))
    )
    for row, original in enumerate(originals):
        if original:  # A v1.1 retweet of a quote repeats the quote's fields.
            quoted[row] = None
    targets = {
        "replied_to": _ids(tweets, "in_reply_to_status_id"),
        "retweeted": _ids(originals),
        "quoted": quoted,
    }
    for row, links in enumerate(_column(tweets, *REFERENCE_KEYS)):
        if links:
            for link in objects_in_lists(tweets[row], *REFERENCE_KEYS):
                kind = str(link.get("type"))
                if kind in targets:
                    targets[kind][row] = link.get("id")
    return {REFERENCES[kind].tweet_column: cells for kind, cells in targets.items()}


def _metric_columns(records: list[Json], names: Sequence[str], v1_names: Sequence[str]) -> Columns:
    columns = {name: _column(records, old) for name, old in zip(names, v1_names, strict=True)}
    for row, metrics in enumerate(_column(records, "public_metrics")):
        if type(metrics) is dict:
            for key, count in metrics.items():
                name = NEWER_METRICS.get(key, key)
                if name in columns:
                    columns[name][row] = count
    return columns


def _topics_of(topics: Any) -> list[str] | None:
    """Return the topics that `tweet-archive tweets` wrote."""
    if type(topics) is not list:
        return None
    names = [name for name in map(to_string, topics) if name]
    return names or None


def _column(records: list[Json], key: str, fallback: str = "") -> list[Any]:
    if fallback:
        return [record.get(key) or record.get(fallback) for record in records]
    return [record.get(key) for record in records]


def _either(first: list[Any], second: list[Any]) -> list[Any]:
    return [one or other for one, other in zip(first, second, strict=True)]


def _ids(records: list[Json], key: str = "id") -> list[Any]:
    """Return ids, from their strings if there are any: a number may have been through a float."""
    return _column(records, f"{key}_str", key)


def _objects_under(records: list[Json], key: str, fallback: str = "") -> list[Json]:
    return [value if type(value) is dict else {} for value in _column(records, key, fallback)]


def _authors(tweets: list[Json]) -> list[Json]:
    return _objects_under(tweets, "user", "author")


def _author_ids(tweets: list[Json]) -> list[Any]:
    return _either(_column(tweets, "author_id"), _ids(_authors(tweets)))
