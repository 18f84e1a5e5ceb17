"""Sort rows in bounded memory, and cut them into bucket files so that no key is in two."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from average_degree import Failure
from tweet_reader.files.store_files import is_as_listed
from tweet_tools.archive import schema
from tweet_tools.archive.arrow_columns import schema_of
from tweet_tools.archive.keys import NO_ACCOUNT
from tweet_tools.archive.schema import Bucket
from tweet_tools.store import duck
from tweet_tools.store.folder import Change

ROW_GROUP = 20_000  # A query for one user reads about this many rows.
REPETITIVE = [
    "lang",
    "source",
    "kind",
    "topics.list.element",
    "hashtag_source",
    "reader_version",
    "request",
    *schema.TWEET_METRICS,
]


def _number(scalar: Any) -> int:
    return int(scalar.as_py())


class SortedRows:
    """Tables that are sorted by one column, with a look ahead."""

    def __init__(self, tables: Iterator[Any], key: str, schema: Any) -> None:
        self.tables = tables
        self.key = key
        self.held = schema.empty_table()
        self.last_key = NO_ACCOUNT  # Of the tables so far.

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
        self.last_key = _number(keys[-1])

    def take(self, last: int) -> Iterator[Any]:
        """Yield the rows with keys up to `last`, a row group at a time."""
        while count := bisect_right(self.keys(ROW_GROUP), last, key=_number):
            group = self.held[:count]
            self.held = self.held[count:]
            yield group.combine_chunks()  # The same rows must give the same bytes.


def _next_range(queue: SortedRows, fences: Sequence[int]) -> tuple[int, int] | None:
    """Return the first and last key of the next file. A file never crosses a fence."""
    limit = schema.MAX_ROWS
    look_ahead = limit * 3 // 2
    keys = queue.keys(look_ahead)
    size = len(keys)
    if size == 0:
        return None
    first = _number(keys[0])
    next_fence = bisect_right(fences, first)
    if next_fence < len(fences):
        size = bisect_left(keys, fences[next_fence], key=_number)
    if size > limit:  # Halve a bucket that just overflows, so that both halves have room to grow.
        goal = limit if size == look_ahead else size // 2
        size = max(1, bisect_left(keys, _number(keys[goal]), key=_number))
    return first, _number(keys[size - 1])


def _links_of(tweets: Any) -> Any:
    """Return who replied to, retweeted or quoted whom, where both accounts are known."""
    tables = []
    has_author = pc.not_equal(tweets["author_id"], NO_ACCOUNT)
    for kind, reference in schema.REFERENCES.items():
        known = pc.and_(has_author, tweets[reference.user_column].is_valid())
        if kind == "replied_to":  # A retweet of a reply can carry the reply's target.
            known = pc.and_(known, tweets["retweeted_id"].is_null())
        some = tweets.select(["author_id", reference.user_column, "created_at", "id"]).filter(known)
        sources, targets, times, ids = some.columns
        columns = [sources, targets, pa.repeat(kind, len(some)), times, ids]
        tables.append(pa.table(columns, schema=schema_of(schema.LINK)))
    return pa.concat_tables(tables)


def write_buckets(
    change: Change, shelf: str, queue: SortedRows, fences: Sequence[int]
) -> Iterator[Bucket]:
    """Stage sorted rows as the buckets of a shelf. A bucket of tweets also gets a links file."""
    while key_range := _next_range(queue, fences):
        first, last = key_range
        name = Bucket(first, last, rows=0).name(shelf)
        rows = 0
        with ExitStack() as stack:
            file = stack.enter_context(parquet_writer(change.stage(name), queue.held.schema))
            twin = None
            if shelf.startswith("tweets"):
                path = change.stage(schema.network_twin(name))
                twin = stack.enter_context(parquet_writer(path, schema_of(schema.LINK)))
            # Each row group is written while the next one is being sorted and merged.
            thread = stack.enter_context(ThreadPoolExecutor(1))
            writing = None
            for group in queue.take(last):
                rows += len(group)
                if twin:
                    twin.write_table(_links_of(group))
                if writing:
                    writing.result()
                writing = thread.submit(file.write_table, group)
            if writing:
                writing.result()
        yield Bucket(first, last, rows)


def parquet_writer(path: Path, schema: Any) -> Any:
    return pq.ParquetWriter(path, schema, compression="snappy", use_dictionary=REPETITIVE)


def rebuild_lost_links(change: Change) -> list[str]:
    """Stage each lost file of the network from its tweets. Return a line on each."""
    lines = []
    for name in schema.files(change.index, "tweets"):
        twin = schema.network_twin(name)
        if not (change.new / twin).exists() and not is_as_listed(change.root, change.index, twin):
            with parquet_writer(change.stage(twin), schema_of(schema.LINK)) as file:
                for group in pq.ParquetFile(change.locate(name)).iter_batches(ROW_GROUP):
                    file.write_table(_links_of(pa.table(group)))
            lines.append(f"rebuilt the lost {twin}")
    return lines


# Sorting. DuckDB's own sort runs out of memory once the data is about twenty times its limit, and
# sooner in a query with large joins. So rows are dealt into files by range, and each is sorted.


PILE = 600_000  # Rows that sort without spilling.
MAX_PILES = 500  # Files open at once.
SAMPLE = 500  # Rows for each pile, to find its bounds.


def range_bounds(db: duck.Connection, rows: str, keys: Sequence[str]) -> list[tuple[int, ...]]:
    """Return values of some numeric keys that cut a query's rows into piles of about equal size."""
    count = duck.only_value(db, f"SELECT count(*) FROM ({rows})")
    piles = min(count // PILE + 1, MAX_PILES)
    if piles == 1:
        return []
    listed = ", ".join("epoch_us(created_at)" if key == "created_at" else key for key in keys)
    query = f"FROM (SELECT {listed} FROM ({rows})) USING SAMPLE {SAMPLE * piles} ROWS"
    sample = sorted(duck.rows(db, query))
    return sorted(set(sample[SAMPLE::SAMPLE]))


def _cuts_in(batch: Any, keys: Sequence[str], bounds: list[tuple[int, ...]]) -> list[int]:
    """Return where the bounds fall in a batch that is sorted by the keys."""
    columns = [batch[key].cast(pa.int64()) for key in keys]

    def keys_at(row: int) -> tuple[int, ...]:
        return tuple(_number(column[row]) for column in columns)

    return [bisect_left(range(len(batch)), bound, key=keys_at) for bound in bounds]


def deal(
    batches: Any, order: Sequence[str], bounds: list[tuple[int, ...]], paths: list[Path]
) -> None:
    """Write each row to the file of its pile. The bounds are values of the first keys."""
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    keys = order[: max(map(len, bounds), default=0)]
    with ExitStack() as stack:
        piles = []
        for path in paths:
            file = stack.enter_context(pa.OSFile(str(path), "wb"))
            pile = pa.ipc.new_stream(file, batches.schema, options=options)
            piles.append(stack.enter_context(pile))
        for batch in batches:
            if keys:
                batch = batch.sort_by([(key, "ascending") for key in keys])
            cuts = _cuts_in(batch, keys, bounds)
            for pile, (start, end) in zip(piles, pairwise([0, *cuts, len(batch)]), strict=True):
                if start < end:
                    pile.write(batch[start:end])


def sort_rows(
    db: duck.Connection,
    rows: str,
    order: Sequence[str],
    bounds: list[tuple[int, ...]],
    scratch: Path,
) -> Iterator[Any]:
    """Yield a query's rows in order, as tables."""
    paths = [scratch / f"pile-{pile}.arrow" for pile in range(len(bounds) + 1)]
    deal(db.sql(rows).to_arrow_reader(2 * ROW_GROUP), order, bounds, paths)
    for path in paths:
        with pa.OSFile(str(path)) as file:
            db.register("pile", pa.ipc.open_stream(file))
            in_order = db.sql(f"FROM pile ORDER BY {', '.join(order)}")
            batches: Any = in_order.to_arrow_reader(ROW_GROUP)
            yield from map(pa.table, batches)
        path.unlink()
