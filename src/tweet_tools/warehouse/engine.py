"""What the warehouse asks of DuckDB or Spark. Both get the same SQL, in Spark's spelling."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tweet_tools.store.readings import Stamp

if TYPE_CHECKING:
    from tweet_tools.warehouse.read_sources import Source

DAY = {"year": "INT", "month": "INT", "day": "INT"}
EDGE = DAY | {
    "hour": "INT",
    "minute": "INT",
    "tag_a": "STRING",
    "tag_b": "STRING",
    "count": "BIGINT",
}
PAIR_COUNTS = {"minutes": "BIGINT", "tag_a": "STRING", "tag_b": "STRING", "count": "BIGINT"}
TWEET = {"id": "STRING", "key": "BIGINT", "seconds": "BIGINT", "tags": "STRING ARRAY"}
MAPPED = {"source": "STRING"} | TWEET
TWEETS = TWEET | {"copies": "BIGINT"}
RENAMED = {"old_key": "BIGINT", "new_key": "BIGINT"}
DAYS = "unix_date(make_date(year, month, day))"
Rows = Iterator[Sequence[Any]]


class Answer(NamedTuple):
    """The result of a query."""

    columns: list[str]
    rows: Rows  # Read them before the next query.

    def only_row(self) -> Sequence[Any]:
        (row,) = self.rows
        return row


class ArchiveSource(NamedTuple):
    """An archive to roll up."""

    source: Source
    query: str  # For an `ArchivedTweet` of each of its tweets that has a pair.


class Engine(Protocol):
    """What the warehouse needs of a SQL engine."""

    @property
    def capacity(self) -> int:
        """How many rows of `edge` one query should take on."""

    def view(self, name: str, files: Sequence[Path], columns: Mapping[str, str]) -> None:
        """Make Parquet files a view, which is empty without any. A missing column is null."""

    def view_renamed(self, new_keys: Mapping[int, int]) -> None:
        """Make some changes of keys the view `renamed`."""

    def view_by_source(self, name: str, numbers: Mapping[Path, int]) -> None:
        """Make some files of tweets a view, with the number of each one's source as `source`."""

    def view_edge(self, root: Path, days: Sequence[int]) -> None:
        """Make some days of a warehouse's partitioned table the view `edge`."""

    def query(self, sql: str) -> Answer:
        """Start a query."""

    def is_one_statement(self, sql: str) -> bool:
        """Return whether the engine would take this text for no more than one statement."""

    def write(self, sql: str, folder: Path, partition: Sequence[str], order: Sequence[str]) -> None:
        """Write a query's rows as one sorted file in each `COLUMN=VALUE/…` folder."""

    def list_uri(self, uri: str) -> list[tuple[str, Stamp]]:
        """Return the files under a URI, each with its size and time."""

    def map(self, files: list[Source], archives: list[ArchiveSource]) -> dict[str, Source]:
        """Make the view `mapped` from the tweets of files and archives.

        Return the files' findings by id. They are complete once `mapped` has been written.
        """
