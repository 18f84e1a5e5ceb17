"""Merge new rows into the archive, rewriting only the buckets that they touch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from average_degree import Json
from tweet_reader.model.hashtags import FROM_ORIGINAL
from tweet_reader.system import Advance, progress_bar
from tweet_tools.archive import schema
from tweet_tools.archive.arrow_columns import schema_of
from tweet_tools.archive.buckets import SortedRows, range_bounds, sort_rows, write_buckets
from tweet_tools.archive.keys import LARGEST_KEY, NO_ACCOUNT
from tweet_tools.archive.schema import COLUMNS, TWEET, TWEET_TABLES, YEAR, Bucket, rank, within_year
from tweet_tools.store import duck
from tweet_tools.store.folder import Change

# Rewriting buckets, for `add` and for `forget`.


MIN_JOB = 1_000_000  # Old rows sorted at a time, unless more than that are coming in.
ORDERS = {
    "tweets": ["author_id", "created_at", "id"],
    "context": ["id"],
    "users": list(schema.USER)[:-1],
    "forgotten": list(schema.FORGOTTEN),
    "origins": list(schema.ORIGIN),
}


class RewriteQueries(NamedTuple):
    """A change, in SQL. The view `job` is the old buckets that are being rewritten."""

    touched: str  # The shelves, and the keys on them, whose buckets may change.
    rows: Mapping[str, str]  # By table: what replaces `job`. Copies of a tweet are then merged.


class BucketGroup(NamedTuple):
    """Some buckets of a shelf that are rewritten together, and the keys that may go into them."""

    buckets: list[Bucket]
    lowest: int
    highest: int


def _touched_buckets(
    db: duck.Connection, index: Json, touched: str
) -> Iterable[tuple[str, list[int]]]:
    """Return each shelf that may change, with the places of those buckets on it."""
    starts = [
        {"shelf": shelf, "place": place, "first": bucket.first}
        for shelf in index["shelves"]
        for place, bucket in enumerate(schema.buckets(index, shelf))
    ]
    columns = pa.schema({"shelf": pa.string(), "place": pa.int64(), "first": pa.int64()})
    db.register("starts", pa.Table.from_pylist(starts, columns))
    return db.execute(f"""
        SELECT t.shelf, list_sort(list(DISTINCT coalesce(place, 0))) FROM ({touched}) t(shelf, key)
        ASOF LEFT JOIN starts s ON s.shelf = t.shelf AND key >= s.first GROUP BY ALL ORDER BY ALL
    """).fetchall()


def _groups_of(places: list[int], old: list[Bucket], size: int) -> Iterator[BucketGroup]:
    """Yield groups of buckets with about `size` rows, so that a small change spills little."""
    if not old:
        yield BucketGroup(buckets=[], lowest=NO_ACCOUNT, highest=LARGEST_KEY)
        return
    starts = [NO_ACCOUNT, *_fences_of(old), LARGEST_KEY + 1]  # Each range runs up to the next.
    group = []
    rows = 0
    for place in places:
        group.append(place)
        rows += old[place].rows
        if rows >= size or place == places[-1]:
            buckets = [old[each] for each in group]
            yield BucketGroup(buckets, lowest=starts[group[0]], highest=starts[place + 1] - 1)
            group = []
            rows = 0


def _fences_of(buckets: list[Bucket]) -> list[int]:
    return [bucket.first for bucket in buckets[1:]]


@dataclass
class Rewriter:
    """Writes the new contents of buckets."""

    change: Change
    queries: RewriteQueries
    db: duck.Connection
    side: duck.Connection  # For merging copies while `db` is busy streaming a sort.

    def sorted_rows(self, shelf: str, job: BucketGroup) -> SortedRows:
        """Return the new contents of a job's buckets."""
        table, _, year = shelf.partition("/")
        order = ORDERS[table]
        key = order[0]
        files = [self.change.root / bucket.name(shelf) for bucket in job.buckets]
        duck.view(self.db, "job", files, COLUMNS[table])
        where = f"{key} BETWEEN {job.lowest:d} AND {job.highest:d}"
        if year:
            where += f" AND {within_year(int(year))}"
        pile_keys = order if table == "tweets" else [key]  # One author may fill many piles.
        columns = COLUMNS[table]
        rows = f"SELECT {', '.join(columns)} FROM ({self.queries.rows[table]}) WHERE {where}"
        bounds = range_bounds(self.db, rows, pile_keys)
        piles = sort_rows(self.db, rows, order, bounds, self.change.scratch)
        tables: Iterator[Any] = (some.cast(schema_of(columns)) for some in piles)
        if table in TWEET_TABLES:
            tables = _merge_copies(self.side, tables, order)
        return SortedRows(tables, key, schema_of(columns))

    def rewrite(self, shelf: str, places: list[int], size: int, advance: Advance) -> None:
        change = self.change
        old = schema.buckets(change.index, shelf)
        result = set(old)
        for job in _groups_of(places, old, size):
            for bucket in job.buckets:
                result.remove(bucket)
                change.retired |= bucket.file_names(shelf)
            rows = self.sorted_rows(shelf, job)
            for bucket in write_buckets(change, shelf, rows, _fences_of(old)):
                result.add(bucket)
                advance(bucket.rows)
        schema.set_buckets(change.index, shelf, result)


def rewrite(
    change: Change, db: duck.Connection, queries: RewriteQueries, *, incoming: int = 0, quiet: bool
) -> None:
    """Stage every bucket that some queries change. `incoming` is the number of new rows."""
    with (
        duck.connect(200, change.scratch) as side,
        progress_bar(quiet=quiet, unit=" rows") as advance,
    ):
        rewriter = Rewriter(change, queries, db, side)
        for shelf, places in _touched_buckets(db, change.index, queries.touched):
            rewriter.rewrite(shelf, places, max(incoming, MIN_JOB), advance)


# One row for all the copies of a tweet. Each rule is a maximum or a union, so the result does not
# depend on the order of adding, or on how often a copy comes.


RANK = rank("hashtag_source")
RULES = {name: f"max({name})" for name in TWEET} | {
    "id": "id",
    "text": "(max({'size': length(text), 'it': text}) FILTER (text IS NOT NULL)).it",
    "hashtags": f"max({{'rank': {RANK}, 'size': len(hashtags), 'it': hashtags}}).it",
    "hashtag_source": f"arg_max(hashtag_source, {RANK})",
    "topics": "list_sort(list_distinct(flatten(list(topics))))",
}


def _merge_table(db: duck.Connection, table: Any, order: Sequence[str]) -> Any:
    ids = table["id"]
    repeats = ids[1:].filter(pc.equal(ids[1:], ids[:-1]))
    if not len(repeats):
        return table
    repeated = pc.is_in(ids, repeats.combine_chunks())
    db.register("copies", table.filter(repeated))
    rules = ", ".join(f"{RULES[name]} AS {name}" for name in table.column_names)
    merged: Any = db.sql(f"SELECT {rules} FROM copies GROUP BY id").to_arrow_table()
    both = pa.concat_tables([table, merged.cast(table.schema)])
    # Only the keys of the rows to keep are sorted, so that the wide rows are copied just once.
    keep = pa.chunked_array([*pc.invert(repeated).chunks, pa.repeat(True, len(merged))])
    places = pc.indices_nonzero(keep)
    keys = both.select(order).take(places)
    sorted_places = places.take(pc.sort_indices(keys, [(key, "ascending") for key in order]))
    return both.take(sorted_places)


def _merge_copies(
    db: duck.Connection, tables: Iterator[Any], order: Sequence[str]
) -> Iterator[Any]:
    """Merge the copies in tables that are sorted by `order`, which puts copies side by side."""
    last = None  # Held back: its next copy may start the next table.
    for table in tables:
        if last is not None:
            table = pa.concat_tables([last, table])
        table = _merge_table(db, table, order)
        last = table[-1:]
        yield table[:-1]
    if last is not None:
        yield last


# What `add` changes.


TARGETS = "unnest([replied_to_id, retweeted_id, quoted_id])"

# `in_TABLE` is what comes in, and `stored_TABLE` what the archive has. The stored rows whose keys
# are in `dropped` and `dropped_users` go. So do the rows in `dropped_forgotten`, and the origins of
# the sources in `read_sources`.
PLAN = f"""
CREATE VIEW old_tweets AS FROM stored_tweets ANTI JOIN dropped USING (id);
CREATE VIEW old_context AS FROM stored_context ANTI JOIN dropped USING (id);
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
    SELECT DISTINCT id, nullif(author_id, {NO_ACCOUNT}) AS author_id, given_author_id,
        author_handle, hashtags, hashtag_source + {FROM_ORIGINAL} AS hashtag_source
    FROM (FROM arrived UNION ALL FROM old_tweets UNION ALL FROM old_context)
    SEMI JOIN (SELECT {TARGETS} AS id FROM new_tweets UNION SELECT id FROM waiting) USING (id);
"""

TOUCHED = f"""
SELECT 'tweets/' || year, key FROM (
    SELECT DISTINCT {YEAR} AS year, author_id AS key FROM (
        SELECT author_id, created_at FROM new_tweets
        UNION ALL SELECT author_id, created_at FROM waiting
        UNION ALL SELECT author_id, created_at FROM disputed
        UNION ALL SELECT author_id, created_at FROM old_tweets SEMI JOIN disputed USING (id)
        UNION ALL SELECT author_id, created_at FROM stored_tweets SEMI JOIN dropped USING (id)
    )
)
UNION ALL SELECT 'context', id FROM in_context ANTI JOIN promoted USING (id)
UNION ALL SELECT 'context', id FROM old_context SEMI JOIN promoted USING (id)
UNION ALL SELECT 'context', id FROM stored_context SEMI JOIN dropped USING (id)
UNION ALL SELECT 'users', id FROM in_users
UNION ALL SELECT 'users', id FROM stored_users SEMI JOIN dropped_users USING (id)
UNION ALL SELECT 'forgotten', id FROM in_forgotten
UNION ALL SELECT 'forgotten', id FROM dropped_forgotten
UNION ALL SELECT DISTINCT 'origins', id FROM in_origins
UNION ALL SELECT DISTINCT 'origins', id FROM stored_origins SEMI JOIN read_sources USING (id)
"""

# A table's rows, new and old, where `job` is the old buckets being rewritten. A tweet comes once
# for each version of its original, and those copies are merged like any others. An original with
# no entities and no hashtags may just lack its text, so it takes nothing away from a retweet.
BETTER = f"""o.hashtag_source < {2 * FROM_ORIGINAL}
    AND (o.hashtag_source > {FROM_ORIGINAL} OR len(o.hashtags) > 0)
    AND ({schema.rank("o.hashtag_source")}, len(o.hashtags), o.hashtags)
        > ({schema.rank("t.hashtag_source")}, len(t.hashtags), t.hashtags)"""
KEPT = "FROM job ANTI JOIN dropped USING (id)"
ROWS = {
    "tweets": f"""
        SELECT t.* REPLACE (
            greatest(t.in_reply_to_user_id, r.author_id) AS in_reply_to_user_id,
            greatest(t.retweeted_user_id, o.author_id) AS retweeted_user_id,
            greatest(t.quoted_user_id, q.author_id) AS quoted_user_id,
            greatest(t.given_in_reply_to_user_id, r.given_author_id) AS given_in_reply_to_user_id,
            greatest(t.given_retweeted_user_id, o.given_author_id) AS given_retweeted_user_id,
            greatest(t.retweeted_handle, o.author_handle) AS retweeted_handle,
            CASE WHEN {BETTER} THEN o.hashtags ELSE t.hashtags END AS hashtags,
            CASE WHEN {BETTER} THEN o.hashtag_source ELSE t.hashtag_source END AS hashtag_source)
        FROM (
            FROM (FROM new_tweets UNION ALL {KEPT}) ANTI JOIN disputed USING (id)
            UNION ALL
            SELECT copy.* REPLACE (d.author_id AS author_id, d.created_at AS created_at)
            FROM (FROM new_tweets UNION ALL FROM old_tweets) copy JOIN disputed d USING (id)
        ) t
        LEFT JOIN originals r ON r.id = t.replied_to_id
        LEFT JOIN originals o ON o.id = t.retweeted_id
        LEFT JOIN originals q ON q.id = t.quoted_id""",
    "context": f"FROM (FROM in_context UNION ALL {KEPT}) ANTI JOIN promoted USING (id)",
    "users": """SELECT * EXCLUDE (last_seen), max(last_seen) AS last_seen
        FROM (FROM in_users UNION ALL FROM job ANTI JOIN dropped_users USING (id)) GROUP BY ALL""",
    "forgotten": "FROM in_forgotten UNION (FROM job EXCEPT FROM dropped_forgotten)",
    "origins": "FROM in_origins UNION FROM job ANTI JOIN read_sources USING (id)",
}


def merge(change: Change, db: duck.Connection, incoming: int, *, quiet: bool) -> None:
    """Stage every bucket that some `incoming` rows change. `Arrivals` has made their views."""
    db.execute(PLAN)
    queries = RewriteQueries(TOUCHED, ROWS)
    rewrite(change, db, queries, incoming=incoming, quiet=quiet)
