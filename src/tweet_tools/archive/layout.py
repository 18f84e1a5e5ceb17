"""The archive's columns and file names. Queries need only this, and so start without pyarrow."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from average_degree import Json
from tweet_tools.store.folder import Folder

MAX_ROWS = 100_000
TWEET_METRICS = ("retweet_count", "reply_count", "like_count", "quote_count", "impression_count")
USER_METRICS = ("followers_count", "following_count", "tweet_count", "listed_count")

# Each kind of reference: the columns for the tweet that it points to, and for that tweet's author.
REFERENCES = {
    "replied_to": ("replied_to_id", "in_reply_to_user_id"),
    "retweeted": ("retweeted_id", "retweeted_user_id"),
    "quoted": ("quoted_id", "quoted_user_id"),
}

# `hashtag_source`. Hashtags that were taken from a retweet's original have 2 more.
FROM_TEXT, FROM_ENTITIES, FROM_ORIGINAL = 0, 1, 2


def rank(source: str) -> str:
    """Return SQL that ranks a source as the script does: entities first, then an original's."""
    return f"({source} % 2 * 4 + {source})"


TWEET = {
    "id": "BIGINT",
    "author_id": "BIGINT",
    "created_at": "TIMESTAMPTZ",
    "text": "VARCHAR",
    "lang": "VARCHAR",
    "source": "VARCHAR",
    "conversation_id": "BIGINT",
    **{column: "BIGINT" for pair in REFERENCES.values() for column in pair},
    "edit_history_tweet_ids": "BIGINT[]",
    **dict.fromkeys(TWEET_METRICS, "BIGINT"),
    "hashtags": "VARCHAR[]",
    "hashtag_source": "BIGINT",
    "topics": "VARCHAR[]",
}
USER = {
    "id": "BIGINT",
    "username": "VARCHAR",
    "name": "VARCHAR",
    "location": "VARCHAR",
    "verified": "BOOLEAN",
    "created_at": "TIMESTAMPTZ",
    **dict.fromkeys(USER_METRICS, "BIGINT"),
    "last_seen": "TIMESTAMPTZ",
}
LINK = {
    "source_id": "BIGINT",
    "target_id": "BIGINT",
    "kind": "VARCHAR",
    "created_at": "TIMESTAMPTZ",
    "tweet_id": "BIGINT",
}
COLUMNS = {"tweets": TWEET, "context": TWEET, "users": USER, "network": LINK}
TWEET_NEEDS = ("id", "author_id", "created_at")
REQUIRED = {"tweets": TWEET_NEEDS, "context": TWEET_NEEDS, "users": ("id",)}
YEAR = "year(make_timestamp(epoch_us(created_at)))"  # In UTC, whatever the machine's zone.


class Bucket(NamedTuple):
    """One file of a shelf. A shelf is a folder: `tweets/YEAR`, `context` or `users`."""

    first: int
    last: int
    rows: int

    def name(self, shelf: str) -> str:
        return f"{shelf}/bucket_{self.first}_{self.last}.parquet"


def open_archive(root: str | Path) -> Folder:
    return Folder(root, "tweet archive", 1)


def buckets(index: Json, shelf: str) -> list[Bucket]:
    return [Bucket(**entry) for entry in index["shelves"].get(shelf, [])]


def shelves(index: Json, table: str) -> list[str]:
    return sorted(shelf for shelf in index["shelves"] if shelf.split("/")[0] == table)


def count_tweets(index: Json) -> int:
    return sum(bucket.rows for year in shelves(index, "tweets") for bucket in buckets(index, year))


def network_twin(name: str) -> str:
    """Each file of tweets has a file of its links, with the same name under `network`."""
    return name.replace("tweets/", "network/", 1)


def files(index: Json, table: str, key: int | None = None) -> list[str]:
    """Return a table's files: all, or the one on each shelf whose range has this key."""
    if table == "network":
        return [network_twin(name) for name in files(index, "tweets", key)]
    return [
        bucket.name(shelf)
        for shelf in shelves(index, table)
        for bucket in buckets(index, shelf)
        if key is None or bucket.first <= key <= bucket.last
    ]
