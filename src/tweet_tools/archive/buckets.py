"""Cut a sorted stream of rows into bucket files, so that no key is in two of them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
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
        self.tables, self.key, self.held = tables, key, schema.empty_table()
        self.last = -1

    def keys(self, count: int) -> Any:
        """Return the next `count` keys, or as many as there are."""
        while len(self.held) < count and (table := next(self.tables, None)) is not None:
            keys = pa.chunked_array([[self.last], *table[self.key].chunks], pa.int64())
            if pc.any(pc.less(keys[1:], keys[:-1])).as_py():
                raise Failure("DuckDB returned rows out of order; try another version of it")
            self.held, self.last = pa.concat_tables([self.held, table]), number(keys[-1])
        return self.held[self.key][:count]

    def take(self, last: int) -> Iterator[Any]:
        """Yield the rows with keys up to `last`, a row group at a time."""
        while count := bisect_right(self.keys(ROW_GROUP), last, key=number):
            group, self.held = self.held[:count], self.held[count:]
            yield group.combine_chunks()  # The same rows must give the same bytes.


def next_range(queue: Queue, fences: Sequence[int]) -> tuple[int, int] | None:
    """Return the first and last key of the next file. A file never crosses a fence."""
    limit = layout.MAX_ROWS
    if not len(keys := queue.keys(limit * 3 // 2)):
        return None
    first, size = number(keys[0]), len(keys)
    if (at := bisect_right(fences, first)) < len(fences):
        size = bisect_left(keys, fences[at], key=number)
    if size > limit:  # Halve a bucket that just overflows, so that both halves have room to grow.
        goal = limit if size == limit * 3 // 2 else size // 2
        size = bisect_left(keys, number(keys[goal]), key=number) or 1
    return first, number(keys[size - 1])


def links_of(tweets: Any) -> Any:
    """Return who replied to, retweeted or quoted whom, where the target is known."""
    tables = []
    for kind, (_, target) in layout.REFERENCES.items():
        known = tweets[target].is_valid()
        if kind == "replied_to":  # A retweet of a reply can carry the reply's target.
            known = pc.and_(known, tweets["retweeted_id"].is_null())
        some = tweets.select(["author_id", target, "created_at", "id"]).filter(known)
        columns = [*some.columns[:2], pa.repeat(kind, len(some)), *some.columns[2:]]
        tables.append(pa.table(columns, schema=schema_of(layout.LINK)))
    return pa.concat_tables(tables)


def write_buckets(
    change: Change, shelf: str, queue: Queue, fences: Sequence[int]
) -> Iterator[Bucket]:
    """Stage the queue's rows as buckets of a shelf, with the network's twin of each."""

    def writer(name: str, schema: Any) -> Any:
        return stack.enter_context(
            pq.ParquetWriter(
                change.stage(name), schema, compression="snappy", use_dictionary=REPETITIVE
            )
        )

    while span := next_range(queue, fences):
        name, rows = Bucket(*span, 0).name(shelf), 0
        with ExitStack() as stack:
            file, twin = writer(name, queue.held.schema), None
            if shelf.startswith("tweets"):
                twin = writer(layout.network_twin(name), schema_of(layout.LINK))
            for group in queue.take(span[1]):
                rows += len(group)
                file.write_table(group)
                if twin:
                    twin.write_table(links_of(group))
        yield Bucket(*span, rows)
