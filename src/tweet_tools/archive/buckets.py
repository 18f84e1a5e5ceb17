"""Cut a sorted stream of rows into bucket files, so that no key is in two of them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from average_degree import Failure
from tweet_tools.archive import layout
from tweet_tools.archive.columns import schema_of
from tweet_tools.archive.layout import Bucket
from tweet_tools.store.folder import Change

ROW_GROUP = 20_000  # A query for one user reads about this many rows.
REPETITIVE = [
    "lang",
    "source",
    "kind",
    "topics.list.element",
    "hashtag_source",
    *layout.TWEET_METRICS,
]


def number(scalar: Any) -> int:
    return int(scalar.as_py())


class Queue:
    """Tables that are sorted by one column, with a look ahead."""

    def __init__(self, tables: Iterator[Any], key: str, schema: Any) -> None:
        self.tables = tables
        self.key = key
        self.held = schema.empty_table()
        self.last_key = -1  # Of the tables so far.

    def keys(self, count: int) -> Any:
        """Return the next `count` keys, or as many as there are."""
        while len(self.held) < count:
            table = next(self.tables, None)
            if table is None:
                break
            self.hold(table)
        return self.held[self.key][:count]

    def hold(self, table: Any) -> None:
        keys = pa.chunked_array([[self.last_key], *table[self.key].chunks], pa.int64())
        if pc.any(pc.less(keys[1:], keys[:-1])).as_py():
            raise Failure("DuckDB returned rows out of order; try another version of it")
        self.held = pa.concat_tables([self.held, table])
        self.last_key = number(keys[-1])

    def take(self, last: int) -> Iterator[Any]:
        """Yield the rows with keys up to `last`, a row group at a time."""
        while count := bisect_right(self.keys(ROW_GROUP), last, key=number):
            group = self.held[:count]
            self.held = self.held[count:]
            yield group.combine_chunks()  # The same rows must give the same bytes.


def next_range(queue: Queue, fences: Sequence[int]) -> tuple[int, int] | None:
    """Return the first and last key of the next file. A file never crosses a fence."""
    limit = layout.MAX_ROWS
    look_ahead = limit * 3 // 2
    keys = queue.keys(look_ahead)
    size = len(keys)
    if size == 0:
        return None
    first = number(keys[0])
    next_fence = bisect_right(fences, first)
    if next_fence < len(fences):
        size = bisect_left(keys, fences[next_fence], key=number)
    if size > limit:  # Halve a bucket that just overflows, so that both halves have room to grow.
        goal = limit if size == look_ahead else size // 2
        size = max(1, bisect_left(keys, number(keys[goal]), key=number))
    return first, number(keys[size - 1])


def links_of(tweets: Any) -> Any:
    """Return who replied to, retweeted or quoted whom, where the target is known."""
    tables = []
    for kind, reference in layout.REFERENCES.items():
        known = tweets[reference.user_column].is_valid()
        if kind == "replied_to":  # A retweet of a reply can carry the reply's target.
            known = pc.and_(known, tweets["retweeted_id"].is_null())
        some = tweets.select(["author_id", reference.user_column, "created_at", "id"]).filter(known)
        sources, targets, times, ids = some.columns
        columns = [sources, targets, pa.repeat(kind, len(some)), times, ids]
        tables.append(pa.table(columns, schema=schema_of(layout.LINK)))
    return pa.concat_tables(tables)


def write_buckets(
    change: Change, shelf: str, queue: Queue, fences: Sequence[int]
) -> Iterator[Bucket]:
    """Stage the queue's rows as buckets of a shelf, with the network's twin of each."""
    while key_range := next_range(queue, fences):
        first, last = key_range
        name = Bucket(first, last, rows=0).name(shelf)
        rows = 0
        with ExitStack() as stack:
            file = stack.enter_context(writer(change.stage(name), queue.held.schema))
            twin = None
            if shelf.startswith("tweets"):
                path = change.stage(layout.network_twin(name))
                twin = stack.enter_context(writer(path, schema_of(layout.LINK)))
            for group in queue.take(last):
                rows += len(group)
                file.write_table(group)
                if twin:
                    twin.write_table(links_of(group))
        yield Bucket(first, last, rows)


def writer(path: Path, schema: Any) -> Any:
    return pq.ParquetWriter(path, schema, compression="snappy", use_dictionary=REPETITIVE)
