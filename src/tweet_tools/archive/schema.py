"""The archive's columns and file names. This module loads without pyarrow, as queries do."""

from calendar import timegm
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from average_degree import Json
from tweet_reader.files.store_files import ARCHIVE_FORMAT, ARCHIVE_VERSION, bucket_name
from tweet_reader.model.hashtags import HASHTAG_SOURCES
from tweet_tools.store.folder import Folder

MAX_ROWS = 100_000
TWEET_METRICS = ("retweet_count", "reply_count", "like_count", "quote_count", "impression_count")
USER_METRICS = ("followers_count", "following_count", "tweet_count", "listed_count")
NEWER_METRICS = {"repost_count": "retweet_count", "post_count": "tweet_count"}  # X's names.


class Reference(NamedTuple):
    """The two columns of a reply, a retweet or a quote."""

    tweet_column: str  # For the tweet that is pointed to,
    user_column: str  # and for its author.


REFERENCES = {
    "replied_to": Reference("replied_to_id", "in_reply_to_user_id"),
    "retweeted": Reference("retweeted_id", "retweeted_user_id"),
    "quoted": Reference("quoted_id", "quoted_user_id"),
}


def rank(source: str) -> str:
    """Return SQL for the rank of a `hashtag_source`. A better source has a higher rank."""
    return f"list_position({list(HASHTAG_SOURCES)}, {source})"


# Each of these columns holds keys; see `keys`. Where a key is negative, the id that the source gave
# is in the column `given_NAME`.
TWEET_POINTERS = ("conversation_id", "replied_to_id", "retweeted_id", "quoted_id")
KEYED = ("id", "author_id", *TWEET_POINTERS, "in_reply_to_user_id", "retweeted_user_id")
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
    "author_handle": "VARCHAR",
    "retweeted_handle": "VARCHAR",
    "is_retweet": "BOOLEAN",
    **{f"given_{name}": "VARCHAR" for name in KEYED},
    "alias": "BIGINT",  # If the id is real but short: the key of the tweet's copy in a table.
    "reader_version": "BIGINT",
}
USER = {
    "id": "BIGINT",
    "username": "VARCHAR",
    "name": "VARCHAR",
    "location": "VARCHAR",
    "verified": "BOOLEAN",
    "created_at": "TIMESTAMPTZ",
    **dict.fromkeys(USER_METRICS, "BIGINT"),
    "given_id": "VARCHAR",
    "last_seen": "TIMESTAMPTZ",
}
FORGOTTEN = {"id": "BIGINT", "kind": "VARCHAR", "request": "VARCHAR"}  # See `forgotten`.
# The two kinds in that table that a warehouse must know.
FORGOTTEN_TWEET = "tweet"
REPLACED_TWEET = "replaced"  # Not forgotten: the tweet has another key now.
# The tweets without a real id that each source had at its last reading. `id` is the source's key.
ORIGIN = {"id": "BIGINT", "tweet_id": "BIGINT"}
LINK = {
    "source_id": "BIGINT",
    "target_id": "BIGINT",
    "kind": "VARCHAR",
    "created_at": "TIMESTAMPTZ",
    "tweet_id": "BIGINT",
}
COLUMNS = {
    "tweets": TWEET,
    "context": TWEET,
    "users": USER,
    "network": LINK,
    "forgotten": FORGOTTEN,
    "origins": ORIGIN,
}
TWEET_TABLES = ("tweets", "context")
SOURCE_TABLES = ("tweets", "context", "users")  # The network follows from the tweets.
TWEET_NEEDS = ("id", "author_id", "created_at")
REQUIRED = {"tweets": TWEET_NEEDS, "context": TWEET_NEEDS, "users": ("id",)}
YEAR = "year(make_timestamp(epoch_us(created_at)))"  # In UTC, whatever the machine's zone.


def within_year(year: int) -> str:
    """Return an SQL condition for the rows of one year in UTC."""
    start = timegm((year, 1, 1, 0, 0, 0))
    end = timegm((year + 1, 1, 1, 0, 0, 0))
    return f"created_at >= to_timestamp({start}) AND created_at < to_timestamp({end})"


class Bucket(NamedTuple):
    """One file of a shelf. A shelf is a folder: `tweets/YEAR`, or another table."""

    first: int
    last: int
    rows: int

    def name(self, shelf: str) -> str:
        return bucket_name(shelf, self.first, self.last)

    def file_names(self, shelf: str) -> set[str]:
        """Return its own, and that of its links if it has any."""
        return {self.name(shelf), network_twin(self.name(shelf))}


def open_archive(root: str | Path) -> Folder:
    return Folder(root, ARCHIVE_FORMAT, ARCHIVE_VERSION)


def buckets(index: Json, shelf: str) -> list[Bucket]:
    """Return the files that the index lists for a folder such as `tweets/2016`."""
    return [Bucket(**entry) for entry in index["shelves"].get(shelf, [])]


def set_buckets(index: Json, shelf: str, new: Collection[Bucket]) -> None:
    index["shelves"][shelf] = [bucket._asdict() for bucket in sorted(new)]
    if not new:
        del index["shelves"][shelf]


def shelves(index: Json, table: str) -> list[str]:
    """Return the folders of a table. `tweets` and `network` have one for each year."""
    return sorted(shelf for shelf in index["shelves"] if shelf.startswith(table))


def count_tweets(index: Json) -> int:
    return sum(bucket.rows for year in shelves(index, "tweets") for bucket in buckets(index, year))


def network_twin(name: str) -> str:
    """Return the file of links that belongs to a file of tweets. It lies under `network`."""
    return name.replace("tweets/", "network/", 1)


def year_of(file: Path) -> int:
    return int(file.parent.name)


def files(index: Json, table: str, keys: Sequence[int] = ()) -> list[str]:
    """Return a table's files: all, or those whose range has one of some keys."""
    if table == "network":
        return [network_twin(name) for name in files(index, "tweets", keys)]
    names = []
    for shelf in shelves(index, table):
        for bucket in buckets(index, shelf):
            if not keys or any(bucket.first <= key <= bucket.last for key in keys):
                names.append(bucket.name(shelf))
    return names


def all_files(index: Json) -> list[str]:
    return [name for table in COLUMNS for name in files(index, table)]
