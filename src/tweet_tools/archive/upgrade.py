"""Upgrade an archive of format version 1, and the rows that the readers of its time stored.

Version 1 has fewer columns. Queries read it as it is, with nulls in the others. The first change
rewrites its files. Its rows then still have no `reader_version`, until a new copy corrects them.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from average_degree import Json
from tweet_reader.files.store_files import (
    ARCHIVE_VERSION,
    CHECKS,
    archive_files,
    footer_check,
    is_as_listed,
)
from tweet_reader.model.ids import ID_OF_1970, IDS_PER_SECOND, NEAR, ROUNDING_STEP
from tweet_tools.archive import schema
from tweet_tools.archive.keys import FIRST_HANDLE, SHORTEST_REAL_ID, key_of_source
from tweet_tools.archive.schema import COLUMNS, KEYED, SOURCE_TABLES, TWEET_TABLES
from tweet_tools.store.folder import Change
from tweet_tools.store.readings import READER_VERSION, FieldOptions, Reading

if TYPE_CHECKING:
    from tweet_tools.archive.arrivals import Arrivals
    from tweet_tools.store.duck import Connection

# SQL for whether a row was stored by an older reader than today's.
IS_OLDER = f"coalesce(reader_version, 0) < {READER_VERSION}"

# The index and the files.


def records_of_sources(root: Path, index: Json) -> Json:
    """Return an index's records of its sources, with the fields that older releases lacked."""
    is_older = index["version"] < ARCHIVE_VERSION
    records: Json = _sources_of_version_1(index) if is_older else index["sources"]
    incomplete = {path: record for path, record in records.items() if "gave_tweets" not in record}
    origins = _sources_with_origins(root, index) if incomplete else set()
    for path, record in incomplete.items():
        record["path"] = path
        record["gave_tweets"] = record.get("has_real_ids", False) or key_of_source(path) in origins
    return records


def _sources_with_origins(root: Path, index: Json) -> set[int]:
    import pyarrow.parquet as pq  # Here, because an `add` that finds nothing new needs no pyarrow.

    keys = set()
    for name in schema.files(index, "origins"):
        if is_as_listed(root, index, name):  # A repair must get past a lost file.
            keys.update(pq.ParquetFile(root / name).read(["id"])["id"].unique().to_pylist())
    return keys


def _sources_of_version_1(index: Json) -> Json:
    """Return the records of the sources as version 2 has them. The first release kept none."""
    records: Json = {}
    for key in ("partial_sources", "sources"):
        for path, entry in index.get(key, {}).items():
            size, modified, changed, *columns, time_format = entry["stamp"]
            options = FieldOptions(columns=tuple(sorted(set(columns))), time_format=time_format)
            reading = Reading.of_older_release([size, modified, changed], options)
            topics = set(entry["topics"])
            if path in records and records[path]["reading"]["stamp"][:2] == [size, modified]:
                topics.update(records[path]["topics"])
            records[path] = {"reading": reading, "topics": sorted(topics)}
    return records


def finish_index(change: Change) -> None:
    """Bring the files that a change has left alone to this format, and record each file's check."""
    index = change.index
    if index["version"] < ARCHIVE_VERSION:
        for table in SOURCE_TABLES:
            for name in schema.files(index, table):
                if not (change.new / name).exists():
                    _add_columns(change, table, name)
        index.pop("partial_sources", None)
        index["version"] = ARCHIVE_VERSION
    earlier = index.get(CHECKS, {})
    index[CHECKS] = {}
    for name in schema.all_files(index):
        is_as_before = name in earlier and not (change.new / name).exists()
        index[CHECKS][name] = earlier[name] if is_as_before else footer_check(change.locate(name))


def _add_columns(change: Change, table: str, name: str) -> None:
    import pyarrow as pa  # Here, because an `add` that finds nothing new needs no pyarrow.
    import pyarrow.parquet as pq

    from tweet_tools.archive import buckets
    from tweet_tools.archive.arrow_columns import schema_of, with_all_columns

    (old,) = archive_files(change.root, change.index, [name])
    with buckets.parquet_writer(change.stage(name), schema_of(COLUMNS[table])) as file:
        for rows in pq.ParquetFile(old).iter_batches(buckets.ROW_GROUP):
            file.write_table(with_all_columns(pa.table(rows), COLUMNS[table]))


# Version 1 took any number for a real id: a row number, a rounded id, or the id that one server
# gave a post of Mastodon's. Such a tweet has another key today. `o` is the stored row, and `n` a
# new row that may be the same tweet.

SAME_WORDS = """coalesce(o.text, '') = coalesce(n.text, '')
    AND (n.text <> '' OR list_sort(o.hashtags) = list_sort(n.hashtags))"""
PAIRS = f"""
CREATE VIEW older AS
    FROM stored WHERE reader_version IS NULL AND id NOT IN (SELECT id FROM {{rows}});
CREATE VIEW keyless AS
    SELECT * EXCLUDE (path), coalesce(given_id LIKE 'http%', false) AS is_from_mastodon
    FROM {{rows}} JOIN sources USING (source_number) WHERE id < 0;

-- Different tweets with one row number were merged into one row, which has a field from each.
CREATE TABLE numbered_pairs AS
    SELECT o.id AS old_id, n.id AS new_id, source_number, has_new_rules, n.topics,
        {SAME_WORDS} AS has_words, o.author_id = n.author_id AS has_author,
        o.created_at = n.created_at AS has_time, n.text <> '' AS has_text
    FROM older o JOIN keyless n ON o.id::VARCHAR = n.given_id
    WHERE o.id < {SHORTEST_REAL_ID} AND n.author_id >= {FIRST_HANDLE};
CREATE TABLE explained AS
    SELECT old_id FROM numbered_pairs GROUP BY old_id
    HAVING bool_or(has_words) AND bool_or(has_author)
        AND (bool_or(has_time) OR count(DISTINCT new_id) = 1 AND bool_or(has_text));

CREATE TABLE pairs AS
    SELECT old_id, new_id, topics FROM numbered_pairs SEMI JOIN explained USING (old_id)
    UNION
    SELECT o.id, n.id, n.topics FROM older o JOIN keyless n
    ON o.created_at = n.created_at AND coalesce(o.text, '') = coalesce(n.text, '') AND {SAME_WORDS}
    WHERE n.is_from_mastodon OR has_new_rules AND o.author_id = n.author_id
        AND o.id NOT IN (SELECT old_id FROM numbered_pairs)
    UNION
    SELECT o.id, n.id, n.topics FROM older o JOIN keyless n ON o.text = n.text
    WHERE o.id % {ROUNDING_STEP} = 0;
CREATE TABLE successors AS
    SELECT old_id, min(new_id) AS new_id,
        min(new_id) = max(new_id) AND old_id % {ROUNDING_STEP} <> 0 AS is_one_tweet,
        flatten(list(topics)) AS known_topics
    FROM pairs GROUP BY old_id;
"""
UNEXPLAINED = """
SELECT source_number FROM numbered_pairs ANTI JOIN explained USING (old_id)
WHERE has_new_rules OR has_words AND has_text OR has_author AND has_time"""
CANNOT_MATCH = (
    "an older release merged its tweets with others that have the same row numbers, and they would "
    "count twice; give all the files with those numbers in one run, or add them to a new archive"
)
KEY_COLUMNS = [*KEYED, *(f"given_{name}" for name in KEYED)]
# The row of one tweet keeps its details. A merged row keeps only the topics that would be lost.
UNDER_NEW_KEY = f"""
SELECT o.* REPLACE ({", ".join(f"n.{name} AS {name}" for name in KEY_COLUMNS)})
FROM stored_{{table}} o JOIN successors ON old_id = o.id JOIN keyless n ON n.id = new_id
WHERE is_one_tweet
UNION ALL
SELECT {", ".join(f"n.{name}" for name in schema.TWEET).replace("n.topics", "{topics}")}
FROM stored_{{table}} o JOIN successors ON old_id = o.id JOIN keyless n ON n.id = new_id
WHERE NOT is_one_tweet"""
OTHER_TOPICS = "[each FOR each IN o.topics IF NOT list_contains(known_topics, each)]"
# A Mastodon account's number on one server.
LOCAL_ACCOUNTS = """
INSERT INTO dropped_users
    SELECT author_id FROM stored JOIN successors ON old_id = id
    WHERE new_id IN (SELECT id FROM keyless WHERE is_from_mastodon)
    EXCEPT SELECT author_id FROM stored ANTI JOIN successors ON old_id = id"""


def match_older_rows(arrivals: Arrivals) -> None:
    """Give version 1's rows the keys of their new copies, or fail if that cannot be done."""
    from tweet_tools.store import duck

    db = arrivals.db
    if not duck.has_rows(db, "FROM stored WHERE reader_version IS NULL"):
        return
    db.execute(PAIRS.format(rows=arrivals.all_tweets))
    arrivals.refuse_if_any(UNEXPLAINED, CANNOT_MATCH)
    for table in TWEET_TABLES:
        rows = UNDER_NEW_KEY.format(table=table, topics=OTHER_TOPICS)
        db.execute(f"INSERT INTO taken_{table} {rows}")
    db.execute(LOCAL_ACCOUNTS)
    arrivals.replace("SELECT old_id FROM successors")


def remember_contents(db: Connection) -> None:
    """Know a forgotten row of version 1 also by a hash of its time and text, as its key may change.

    A row whose id holds its time is surely Twitter's, and keeps its key.
    """
    from tweet_tools.archive import forgotten

    id_time = f"(id::HUGEINT - {ID_OF_1970}) // {IDS_PER_SECOND}"
    db.execute(f"""
        INSERT INTO unwanted
        SELECT DISTINCT {forgotten.KEY_OF_CONTENTS}, '{forgotten.CONTENTS}', request
        FROM candidates JOIN unwanted_tweets USING (id)
        WHERE reader_version IS NULL
            AND (id % {ROUNDING_STEP} = 0 OR abs({id_time} - epoch(created_at)) > {NEAR})""")
