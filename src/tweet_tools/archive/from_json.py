"""Tweets as the archive's loose columns, made inside the main script's reader and its workers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa

import average_degree as core
from average_degree import Json, inner, objects, within
from tweet_tools.archive import layout
from tweet_tools.archive.columns import SURROGATE, Typed, typed_table
from tweet_tools.archive.layout import REFERENCES, TWEET_METRICS, USER_METRICS
from tweet_tools.cleaning import TEXT_KEYS, full_text, written_hashtags
from tweet_tools.escaping import storable

Columns = dict[str, list[Any]]
V1_TWEET_METRICS = "retweet_count reply_count favorite_count quote_count impression_count".split()
V1_USER_METRICS = "followers_count friends_count statuses_count listed_count".split()
NEWER_METRICS = {"repost_count": "retweet_count", "post_count": "tweet_count"}
COPIED = ("created_at", "lang", "source", "conversation_id")
PROFILE = ("name", "location", "verified", "created_at")
HISTORY = ("edit_history_tweet_ids", "edit_history_post_ids")
AT_ONCE = 200  # Records: few enough to stay in the processor's cache.
LARGE_BATCH = 1000  # Tweets: enough to be worth the fixed cost of typing each column.
NAMES = {"username", "screen_name", "name"}


USER_KEYS = ["id", "id_str", *sorted(NAMES), *PROFILE, *V1_USER_METRICS, "public_metrics"]
IDS = ["id", "in_reply_to_user_id", "in_reply_to_status_id", "quoted_status_id"]
TAGS = ["entities.hashtags.text", "entities.hashtags.tag"]
TWEET_KEYS = [
    *(*IDS, *(f"{key}_str" for key in IDS), *TAGS),
    *within("referenced_tweets referenced_posts", "type", "id"),
    *within("extended_tweet note_tweet note_post", *TAGS),
    *within("user author", *USER_KEYS),
    *("author_id", "public_metrics", "topics", *COPIED, *HISTORY, *V1_TWEET_METRICS, *TEXT_KEYS),
]
SCHEMA = (*TWEET_KEYS, *within("quoted_status", *TWEET_KEYS), *within("includes.users", *USER_KEYS))


def column(records: list[Json], key: str, other: str = "") -> list[Any]:
    if other:
        return [record.get(key) or record.get(other) for record in records]
    return [record.get(key) for record in records]


def exact(records: list[Json], key: str = "id") -> list[Any]:
    """Return ids, from their strings if there are any: a number may have been through a float."""
    return column(records, f"{key}_str", key)


def inners(records: list[Json], key: str, other: str = "") -> list[Json]:
    return [value if type(value) is dict else {} for value in column(records, key, other)]


def either(first: list[Any], second: list[Any]) -> list[Any]:
    return [a or b for a, b in zip(first, second, strict=True)]


def metric_columns(records: list[Json], v2: Sequence[str], v1: Sequence[str]) -> Columns:
    columns = {name: column(records, old) for name, old in zip(v2, v1, strict=True)}
    for row, metrics in enumerate(column(records, "public_metrics")):
        for key in metrics if type(metrics) is dict else ():
            if (name := NEWER_METRICS.get(key, key)) in columns:
                columns[name][row] = metrics[key]
    return columns


def checked_hashtags(tweet: Json) -> core.Tags | None:
    try:
        return core.listed_hashtags(tweet)
    except core.Damaged:  # Context comes unchecked.
        return None


def ranked_hashtags(tweet: Json) -> tuple[Sequence[str], int]:
    """Return a tweet's hashtags by the script's rule, else from text, and where they come from."""

    def with_source(find: Any, source: int, holder: Json) -> tuple[core.Tags, int] | None:
        tags, borrowed = find(holder), holder is not tweet
        source = layout.FROM_TEXT if "from_text" in inner(holder, "entities") else source
        return None if tags is None else (tags, source + layout.FROM_ORIGINAL * borrowed)

    tags, source = (
        core.hashtags(tweet, partial(with_source, checked_hashtags, layout.FROM_ENTITIES))
        or core.hashtags(tweet, partial(with_source, written_hashtags, layout.FROM_TEXT))
        or ((), layout.FROM_TEXT)
    )
    return tags and list(map(storable, tags)), source


def topics_of(topics: Any) -> list[str] | None:
    """Return the topics that `tweet-archive tweets` wrote."""
    if type(topics) is not list:
        return None
    return [SURROGATE.sub("\ufffd", topic) for topic in topics if type(topic) is str]


def author_ids(tweets: list[Json]) -> list[Any]:
    return either(column(tweets, "author_id"), exact(inners(tweets, "user", "author")))


def tweet_columns(tweets: list[Json]) -> Columns:
    originals = inners(tweets, "retweeted_status")
    quoted = either(exact(tweets, "quoted_status_id"), exact(inners(tweets, "quoted_status")))
    targets = {
        "replied_to": exact(tweets, "in_reply_to_status_id"),
        "retweeted": exact(originals),
        # A v1.1 retweet of a quote repeats the quote's fields.
        "quoted": [None if theirs else own for own, theirs in zip(quoted, originals, strict=True)],
    }
    for row, links in enumerate(column(tweets, *core.REFERENCES)):
        for link in objects(tweets[row], *core.REFERENCES) if links else ():
            if (kind := str(link.get("type"))) in targets:
                targets[kind][row] = link.get("id")
    ranked = list(map(ranked_hashtags, tweets))
    return {
        "id": exact(tweets),
        "author_id": author_ids(tweets),
        "text": list(map(full_text, tweets)),
        "in_reply_to_user_id": exact(tweets, "in_reply_to_user_id"),
        "retweeted_user_id": author_ids(originals),
        "hashtags": [tags for tags, _ in ranked],
        "hashtag_source": [source for _, source in ranked],
        "edit_history_tweet_ids": column(tweets, *HISTORY),
        "topics": [topics and topics_of(topics) or None for topics in column(tweets, "topics")],
        **{REFERENCES[kind][0]: ids for kind, ids in targets.items()},
        **{name: column(tweets, name) for name in COPIED},
        **metric_columns(tweets, TWEET_METRICS, V1_TWEET_METRICS),
    }


def user_columns(users: list[Json], seen: list[int]) -> Columns:
    return {
        "id": exact(users),
        "username": column(users, "username", "screen_name"),
        "last_seen": seen,
        **{name: column(users, name) for name in PROFILE},
        **metric_columns(users, USER_METRICS, V1_USER_METRICS),
    }


def distinct(records: list[Json], times: list[int]) -> tuple[list[Json], list[int]]:
    """Originals and profiles come again and again. Keep one of each run of equal copies of an id,
    with its newest time."""
    kept, newest, places = list[Json](), list[int](), dict[Any, int]()
    for key, record, time in zip(map(str, exact(records)), records, times, strict=True):
        if (at := places.get(key)) is not None and kept[at] == record:
            newest[at] = max(newest[at], time)
        else:
            places[key] = len(kept)
            kept.append(record)
            newest.append(time)
    return kept, newest


def tables_of(rows: list[core.Row]) -> dict[str, Columns]:
    """Return the columns of some tweets, and of the context and the users that came with them."""
    context, context_seen, users, users_seen = list[Json](), list[int](), list[Json](), list[int]()
    for time, _, tweet in rows:
        others = [tweet.get("quoted_status"), tweet.get("retweeted_status")]
        if "referenced_tweets" in tweet or "referenced_posts" in tweet:
            others += objects(tweet, *core.REFERENCES)
        if includes := tweet.get("includes") and inner(tweet, "includes"):
            others += objects(includes, "tweets", "posts")
            users += objects(includes, "users")
            users_seen += [time] * (len(users) - len(users_seen))
            includes.clear()  # A page's tweets share it, and the first takes it.
        for other in others:
            if type(other) is dict and "created_at" in other:
                context.append(other)
                context_seen.append(time)
    tweets, (context, context_seen) = [row[2] for row in rows], distinct(context, context_seen)
    users += inners(tweets + context, "user", "author")
    users_seen += [row[0] for row in rows] + context_seen
    named = [n for n, number in enumerate(exact(users)) if number and any(map(users[n].get, NAMES))]
    profiles = distinct([users[n] for n in named], [users_seen[n] for n in named])
    tables = {"tweets": tweet_columns(tweets), "context": tweet_columns(context)}
    return tables | {"users": user_columns(*profiles)}


def whole(tweet: Json) -> Json:
    return tweet


def extend(held: Columns, more: Columns) -> None:
    for key, cells in more.items():
        held.setdefault(key, []).extend(cells)


def typed(name: str, loose: dict[str, Any]) -> Typed:
    if name == "users":
        loose["last_seen"] = pa.array(loose["last_seen"], pa.timestamp("s", "UTC"))
    return typed_table(loose, layout.COLUMNS[name])


class TableParser(core.Parser):
    """Gives a batch's first row the tables of them all, and the others nothing. Those of a large
    batch are typed at once, since loose values are slow to send between processes."""

    def take(self, records: Iterable[core.Record], batch: core.Batch) -> core.Batch:
        done, rest, tables = 0, iter(records), dict[str, Any]()
        for record in rest:
            if rows := super().take(chain([record], islice(rest, AT_ONCE)), batch).rows[done:]:
                for name, columns in tables_of(rows).items():
                    extend(tables.setdefault(name, {}), columns)
                batch.rows[done:] = [(0, (), None)] * len(rows)
                done += len(rows)
        if done >= LARGE_BATCH:
            tables = {name: typed(name, columns) for name, columns in tables.items()}
        batch.rows[:1] = [(0, (), tables)] if done else []
        return batch
