"""Twitter and X JSON as the archive's rows, made inside the main script's reader."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pyarrow as pa

import average_degree as core
from average_degree import Json, Row, objects, within
from graph_export import storable
from tweet_store.archive import layout
from tweet_store.archive.layout import COUNTS, REFERENCES, USER_COUNTS
from tweets_cleaned import TEXT_KEYS, find_hashtags, full_text

Values = tuple[Any, ...]
V1_COUNTS = ("retweet_count", "reply_count", "favorite_count", "quote_count", "impression_count")
V1_USER_COUNTS = ("followers_count", "friends_count", "statuses_count", "listed_count")
COPIED = ("lang", "source", "conversation_id", "edit_history_tweet_ids")

# The order of the values in a row.
TWEET_FIELDS = (
    *("id", "author_id", "text", "in_reply_to_user_id", "hashtags", "hashtag_source"),
    *(pair[0] for pair in REFERENCES.values()),
    "created_at",
    *COPIED,
    *COUNTS,
)
PROFILE = ("name", "location", "verified")
USER_FIELDS = ("id", "username", *PROFILE, "created_at", *USER_COUNTS, "last_seen")

USER_KEYS = [*USER_FIELDS, *V1_USER_COUNTS, "id_str", "screen_name", "public_metrics"]
TWEET_KEYS = [
    *within(
        ["id", "in_reply_to_user_id", "in_reply_to_status_id", "quoted_status_id"], ["", "_str"]
    ),
    *("author_id", "public_metrics", "referenced_tweets.type", "referenced_tweets.id"),
    "created_at",
    *COPIED,
    *V1_COUNTS,
    *TEXT_KEYS,
    *core.TAG_KEYS,
    *within(["user.", "author."], USER_KEYS),
]
SCHEMA = (*within(["", "quoted_status."], TWEET_KEYS), *within(["includes.users."], USER_KEYS))


def exact(record: Json, key: str) -> Any:
    """Return an id, from its string if there is one: the number may have been through a float."""
    return record.get(key + "_str") or record.get(key)


def seconds(text: Any) -> int | None:
    """Read a time here, where the reader's workers share the cost."""
    try:
        return core.parse_time(text)
    except (core.Damaged, TypeError):
        return None


def inner(record: Json, key: str) -> Json | None:
    return value if isinstance(value := record.get(key), dict) else None


def counts(record: Json, v2: tuple[str, ...], v1: tuple[str, ...]) -> Iterable[Any]:
    metrics = inner(record, "public_metrics")
    return map(record.get, v1) if metrics is None else map(metrics.get, v2)


def ranked_hashtags(tweet: Json, text: str) -> tuple[list[str], int]:
    """Return a tweet's hashtags, and where they come from."""
    original: Any = tweet.get("retweeted_status")
    source, rank = (original, layout.FROM_ORIGINAL) if core.is_tweet(original) else (tweet, 0)
    holders = source, inner(source, "extended_tweet"), inner(source, "note_tweet")
    if any(holder and holder.get("entities") is not None for holder in holders):
        with suppress(AttributeError, TypeError, ValueError):  # Context comes unchecked.
            return list(map(storable, core.hashtags(tweet))), rank + layout.FROM_ENTITIES
    tags = find_hashtags(text if source is tweet else full_text(source))
    if not tags and source is not tweet:  # The original may just lack its text.
        return ranked_hashtags(tweet | {"retweeted_status": None}, text)
    return list(tags), rank


def tweet_values(tweet: Json) -> Values:
    original, quoted = inner(tweet, "retweeted_status"), inner(tweet, "quoted_status")
    targets = {
        "replied_to": exact(tweet, "in_reply_to_status_id"),
        "retweeted": None if original is None else exact(original, "id"),
        "quoted": None,
    }
    if original is None:  # A v1.1 retweet of a quote repeats the quote's fields.
        targets["quoted"] = exact(tweet, "quoted_status_id") or exact(quoted or {}, "id")
    for reference in objects(tweet.get("referenced_tweets")):
        if (kind := str(reference.get("type"))) in targets:
            targets[kind] = reference.get("id")
    text = full_text(tweet)
    return (
        exact(tweet, "id"),
        tweet.get("author_id") or exact(author_of(tweet) or {}, "id"),
        text,
        exact(tweet, "in_reply_to_user_id"),
        *ranked_hashtags(tweet, text),
        *targets.values(),
        seconds(tweet.get("created_at")),
        *map(tweet.get, COPIED),
        *counts(tweet, COUNTS, V1_COUNTS),
    )


def author_of(tweet: Json) -> Json | None:
    return inner(tweet, "user") or inner(tweet, "author")


def user_values(user: Json, seen: int | None) -> Values:
    return (
        exact(user, "id"),
        user.get("username") or user.get("screen_name"),
        *map(user.get, PROFILE),
        seconds(user.get("created_at")),
        *counts(user, USER_COUNTS, V1_USER_COUNTS),
        seen,
    )


def extract(tweet: Json) -> tuple[Values, list[Values], list[Values]]:
    """Return a tweet's row, and the rows of the context and the users that came with it."""
    includes = inner(tweet, "__includes") or {}  # A page's tweets share it; the first takes it.
    context = objects(includes.pop("tweets", None))
    nested = [tweet.get("quoted_status"), *objects(tweet.get("referenced_tweets"))]
    if "__includes" not in tweet and "referenced_tweets" not in tweet:
        nested.append(tweet.get("retweeted_status"))
    context += [other for other in objects(nested) if "created_at" in other]
    users = objects(includes.pop("users", None))
    users += filter(None, map(author_of, [tweet, *context]))
    named = [user for user in users if user.keys() & {"username", "screen_name", "name"}]
    seen = seconds(tweet["created_at"])
    return (
        tweet_values(tweet),
        list(map(tweet_values, context)),
        [user_values(u, seen) for u in named],
    )


PARSER = core.Parser(SCHEMA, extract)


def loose_tables(rows: list[Row]) -> Iterable[tuple[str, dict[str, Any]]]:
    """Turn the reader's rows into each table's loose columns."""
    tables = {
        "tweets": (TWEET_FIELDS, [row[2][0] for row in rows]),
        "context": (TWEET_FIELDS, [values for row in rows for values in row[2][1]]),
        "users": (USER_FIELDS, [values for row in rows for values in row[2][2]]),
    }
    for table, (fields, values) in tables.items():
        if values:
            loose = dict(zip(fields, map(list, zip(*values, strict=True)), strict=True))
            for name in loose.keys() & {"created_at", "last_seen"}:
                loose[name] = pa.array(loose[name], pa.timestamp("s", "UTC"))
            yield table, loose
