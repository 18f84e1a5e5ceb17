"""Write anew those buckets that a change touches, and no others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from average_degree import Json
from tweet_reader.system import Advance, progress_bar
from tweet_tools.archive import layout
from tweet_tools.archive.buckets import Queue, write_buckets
from tweet_tools.archive.columns import schema_of
from tweet_tools.archive.copies import merge_copies
from tweet_tools.archive.layout import COLUMNS, Bucket, within_year
from tweet_tools.archive.sorting import range_bounds, sort_rows
from tweet_tools.store import duck
from tweet_tools.store.folder import Change

MIN_JOB = 1_000_000  # Old rows sorted at a time, unless more than that are coming in.
LARGEST_KEY = 2**63 - 1
ORDERS = {
    "tweets": ["author_id", "created_at", "id"],
    "context": ["id"],
    "users": list(layout.USER)[:-1],
}


class Recipe(NamedTuple):
    """A change, in SQL. The view `job` is the old buckets that are being rewritten."""

    touched: str  # The shelves, and the keys on them, whose buckets may change.
    rows: Mapping[str, str]  # By table: what replaces `job`. Copies of a tweet are then merged.
    rough_rows: Mapping[str, str]  # By table: a quicker query, with about the same keys.


class Job(NamedTuple):
    """Some buckets of a shelf that are rewritten together, and the keys that may go into them."""

    buckets: list[Bucket]
    lowest: int
    highest: int


def touched_buckets(
    db: duck.Connection, index: Json, touched: str
) -> Iterable[tuple[str, list[int]]]:
    """Return each shelf that may change, with the places of those buckets on it."""
    starts = [
        {"shelf": shelf, "place": place, "first": bucket.first}
        for shelf in index["shelves"]
        for place, bucket in enumerate(layout.buckets(index, shelf))
    ]
    columns = pa.schema({"shelf": pa.string(), "place": pa.int64(), "first": pa.int64()})
    db.register("starts", pa.Table.from_pylist(starts, columns))
    return db.execute(f"""
        SELECT t.shelf, list_sort(list(DISTINCT coalesce(place, 0))) FROM ({touched}) t(shelf, key)
        ASOF LEFT JOIN starts s ON s.shelf = t.shelf AND key >= s.first GROUP BY ALL ORDER BY ALL
    """).fetchall()


def jobs_of(places: list[int], old: list[Bucket], size: int) -> Iterator[Job]:
    """Group buckets into jobs of about `size` rows, so that spill follows the change's size."""
    if not old:
        yield Job(buckets=[], lowest=0, highest=LARGEST_KEY)
        return
    starts = [0, *fences_of(old), LARGEST_KEY + 1]  # A bucket's range runs up to the next one's.
    group = []
    rows = 0
    for place in places:
        group.append(place)
        rows += old[place].rows
        if rows >= size or place == places[-1]:
            buckets = [old[each] for each in group]
            yield Job(buckets, lowest=starts[group[0]], highest=starts[place + 1] - 1)
            group = []
            rows = 0


def fences_of(buckets: list[Bucket]) -> list[int]:
    return [bucket.first for bucket in buckets[1:]]


@dataclass
class Rewriter:
    change: Change
    recipe: Recipe
    db: duck.Connection
    side: duck.Connection  # For merging copies while `db` is busy streaming a sort.

    def sorted_rows(self, shelf: str, job: Job) -> Queue:
        """Return the new contents of a job's buckets."""
        table, _, year = shelf.partition("/")
        order = ORDERS[table]
        key = order[0]
        schema = schema_of(COLUMNS[table])
        files = [self.change.root / bucket.name(shelf) for bucket in job.buckets]
        duck.view(self.db, "job", files, COLUMNS[table])
        where = f"{key} BETWEEN {job.lowest:d} AND {job.highest:d}"
        if year:
            where += f" AND {within_year(int(year))}"
        pile_keys = order if table == "tweets" else [key]  # One author may fill many piles.
        rough_rows = f"FROM ({self.recipe.rough_rows[table]}) WHERE {where}"
        bounds = range_bounds(self.db, rough_rows, pile_keys)
        rows = f"FROM ({self.recipe.rows[table]}) WHERE {where}"
        piles = sort_rows(self.db, rows, order, bounds, self.change.scratch)
        tables: Iterator[Any] = (some.cast(schema) for some in piles)
        if table != "users":
            tables = merge_copies(self.side, tables, order)
        return Queue(tables, key, schema)

    def rewrite(self, shelf: str, places: list[int], size: int, advance: Advance) -> None:
        change = self.change
        old = layout.buckets(change.index, shelf)
        result = set(old)
        for job in jobs_of(places, old, size):
            for bucket in job.buckets:
                result.remove(bucket)
                change.retired |= bucket.file_names(shelf)
            rows = self.sorted_rows(shelf, job)
            for bucket in write_buckets(change, shelf, rows, fences_of(old)):
                result.add(bucket)
                advance(bucket.rows)
        layout.set_buckets(change.index, shelf, result)


def rewrite(
    change: Change, db: duck.Connection, recipe: Recipe, *, incoming: int = 0, quiet: bool
) -> None:
    """Stage every bucket that a recipe changes. `incoming` is the number of its new rows."""
    with (
        duck.connect(200, change.scratch) as side,
        progress_bar(quiet=quiet, unit=" rows") as advance,
    ):
        rewriter = Rewriter(change, recipe, db, side)
        for shelf, places in touched_buckets(db, change.index, recipe.touched):
            rewriter.rewrite(shelf, places, max(incoming, MIN_JOB), advance)
