"""The second half of `add`: work the scratch files into the buckets that they touch."""

from __future__ import annotations

from calendar import timegm
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from average_degree import Json
from tweet_reader.progress import Advance, progress_bar
from tweet_tools.archive import layout
from tweet_tools.archive.buckets import Queue, write_buckets
from tweet_tools.archive.columns import schema_of
from tweet_tools.archive.copies import merge_copies
from tweet_tools.archive.layout import COLUMNS, FROM_ORIGINAL, YEAR, Bucket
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
TARGETS = "unnest([replied_to_id, retweeted_id, quoted_id])"

# `in_TABLE` is what the sources hold, and `old_TABLE` what the archive does.
PLAN = f"""
CREATE VIEW arrived AS FROM in_tweets UNION ALL FROM in_context;
CREATE TABLE arrived_ids AS SELECT id FROM arrived;

-- A tweet that was ever collected is no mere context: all its copies go to `tweets`.
CREATE TABLE promoted AS
    SELECT id FROM (SELECT id FROM in_tweets UNION ALL SELECT id FROM old_tweets)
    SEMI JOIN in_context USING (id)
    UNION SELECT id FROM old_context SEMI JOIN in_tweets USING (id);
CREATE VIEW new_tweets AS FROM in_tweets UNION ALL
    FROM (FROM in_context UNION ALL FROM old_context) SEMI JOIN promoted USING (id);

-- Copies that disagree on author or time must still meet, in one place.
CREATE TABLE disputed AS
    SELECT id, max(author_id) AS author_id, max(created_at) AS created_at
    FROM (FROM new_tweets UNION ALL FROM old_tweets SEMI JOIN arrived_ids USING (id))
    GROUP BY id HAVING min(author_id) < max(author_id) OR min(created_at) < max(created_at);

-- Stored tweets that point to a tweet which has just arrived.
CREATE TABLE waiting AS
    FROM (SELECT author_id, created_at, {TARGETS} AS id FROM old_tweets)
    SEMI JOIN arrived_ids USING (id);

-- Each distinct version of the tweets that those, and the new ones, point to.
CREATE TABLE originals AS
    SELECT DISTINCT id, author_id, hashtags, hashtag_source + {FROM_ORIGINAL} AS hashtag_source
    FROM (FROM arrived UNION ALL FROM old_tweets UNION ALL FROM old_context)
    SEMI JOIN (SELECT {TARGETS} AS id FROM new_tweets UNION SELECT id FROM waiting) USING (id);
"""

# The shelves, and the keys on them, whose buckets may change.
TOUCHED = f"""
SELECT 'tweets/' || year, key FROM (
    SELECT DISTINCT {YEAR} AS year, author_id AS key FROM (
        SELECT author_id, created_at FROM new_tweets
        UNION ALL SELECT author_id, created_at FROM waiting
        UNION ALL SELECT author_id, created_at FROM disputed
        UNION ALL SELECT author_id, created_at FROM old_tweets SEMI JOIN disputed USING (id)
    )
)
UNION ALL SELECT 'context', id FROM in_context ANTI JOIN promoted USING (id)
UNION ALL SELECT 'context', id FROM old_context SEMI JOIN promoted USING (id)
UNION ALL SELECT 'users', id FROM in_users
"""

# A table's rows, new and old, where `job` is the old buckets being rewritten. A tweet comes once
# for each version of its original, and those copies are merged like any others. An original with
# no entities and no hashtags may just lack its text, so it takes nothing away from a retweet.
BETTER = f"""o.hashtag_source < {2 * FROM_ORIGINAL}
    AND (o.hashtag_source > {FROM_ORIGINAL} OR len(o.hashtags) > 0)
    AND ({layout.rank("o.hashtag_source")}, len(o.hashtags), o.hashtags)
        > ({layout.rank("t.hashtag_source")}, len(t.hashtags), t.hashtags)"""
ROWS = {
    "tweets": f"""
        SELECT t.* REPLACE (
            greatest(t.in_reply_to_user_id, r.author_id) AS in_reply_to_user_id,
            greatest(t.retweeted_user_id, o.author_id) AS retweeted_user_id,
            greatest(t.quoted_user_id, q.author_id) AS quoted_user_id,
            CASE WHEN {BETTER} THEN o.hashtags ELSE t.hashtags END AS hashtags,
            CASE WHEN {BETTER} THEN o.hashtag_source ELSE t.hashtag_source END AS hashtag_source)
        FROM (
            FROM (FROM new_tweets UNION ALL FROM job) ANTI JOIN disputed USING (id)
            UNION ALL
            SELECT copy.* REPLACE (d.author_id AS author_id, d.created_at AS created_at)
            FROM (FROM new_tweets UNION ALL FROM old_tweets) copy JOIN disputed d USING (id)
        ) t
        LEFT JOIN originals r ON r.id = t.replied_to_id
        LEFT JOIN originals o ON o.id = t.retweeted_id
        LEFT JOIN originals q ON q.id = t.quoted_id""",
    "context": "FROM (FROM in_context UNION ALL FROM job) ANTI JOIN promoted USING (id)",
    "users": """SELECT * EXCLUDE (last_seen), max(last_seen) AS last_seen
        FROM (FROM in_users UNION ALL FROM job) GROUP BY ALL""",
}


class Job(NamedTuple):
    """Some buckets of a shelf that are rewritten together, and the keys that may go into them."""

    buckets: list[Bucket]
    lowest: int
    highest: int


def touched_buckets(db: duck.Connection, index: Json) -> Iterable[tuple[str, list[int]]]:
    """Return each shelf that may change, with the places of those buckets on it."""
    starts = [
        {"shelf": shelf, "place": place, "first": bucket.first}
        for shelf in index["shelves"]
        for place, bucket in enumerate(layout.buckets(index, shelf))
    ]
    columns = pa.schema({"shelf": pa.string(), "place": pa.int64(), "first": pa.int64()})
    db.register("starts", pa.Table.from_pylist(starts, columns))
    return db.execute(f"""
        SELECT t.shelf, list_sort(list(DISTINCT coalesce(place, 0))) FROM ({TOUCHED}) t(shelf, key)
        ASOF LEFT JOIN starts s ON s.shelf = t.shelf AND key >= s.first GROUP BY ALL ORDER BY ALL
    """).fetchall()


def jobs_of(places: list[int], old: list[Bucket], size: int) -> Iterator[Job]:
    """Group buckets into jobs of about `size` rows, so that spill follows the size of the add."""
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


def within_year(year: int) -> str:
    start = timegm((year, 1, 1, 0, 0, 0))
    end = timegm((year + 1, 1, 1, 0, 0, 0))
    return f"created_at >= to_timestamp({start}) AND created_at < to_timestamp({end})"


class Merger:
    def __init__(self, change: Change, db: duck.Connection, side: duck.Connection) -> None:
        self.change = change
        self.db = db
        self.side = side  # For merging copies while `db` is busy streaming a sort.

    def view(self, name: str, table: str, files: Iterable[Path]) -> None:
        duck.view(self.db, name, files, COLUMNS[table])

    def sorted_rows(self, shelf: str, job: Job) -> Queue:
        """Return the new contents of a job's buckets."""
        table, _, year = shelf.partition("/")
        order = ORDERS[table]
        key = order[0]
        schema = schema_of(COLUMNS[table])
        self.view("job", table, [self.change.root / bucket.name(shelf) for bucket in job.buckets])
        where = f"{key} BETWEEN {job.lowest:d} AND {job.highest:d}"
        if year:
            where += f" AND {within_year(int(year))}"
        pile_keys = order if table == "tweets" else [key]  # One author may fill many piles.
        incoming = "new_tweets" if table == "tweets" else f"in_{table}"
        unmerged = f"FROM (FROM {incoming} UNION ALL FROM job) WHERE {where}"
        bounds = range_bounds(self.db, unmerged, pile_keys)
        rows = f"FROM ({ROWS[table]}) WHERE {where}"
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
                change.retired |= {bucket.name(shelf), layout.network_twin(bucket.name(shelf))}
            rows = self.sorted_rows(shelf, job)
            for bucket in write_buckets(change, shelf, rows, fences_of(old)):
                result.add(bucket)
                advance(bucket.rows)
        change.index["shelves"][shelf] = [bucket._asdict() for bucket in sorted(result)]
        if not result:
            del change.index["shelves"][shelf]


def merge(change: Change, incoming: int, *, memory: int, quiet: bool) -> None:
    """Stage every bucket that the `incoming` rows in the scratch folder change.

    `memory` is DuckDB's, in MB. Python, pyarrow and a bucket's worth of rows come on top.
    """
    with (
        duck.connect(memory, change.scratch) as db,
        duck.connect(200, change.scratch) as side,
        progress_bar(quiet=quiet, unit=" rows") as advance,
    ):
        merger = Merger(change, db, side)
        for table in ORDERS:
            stored = layout.files(change.index, table)
            merger.view(f"in_{table}", table, change.scratch.glob(f"*/{table}-*.parquet"))
            merger.view(f"old_{table}", table, [change.root / name for name in stored])
        db.execute(PLAN)
        for shelf, places in touched_buckets(db, change.index):
            merger.rewrite(shelf, places, max(incoming, MIN_JOB), advance)
