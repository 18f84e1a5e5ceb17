"""Change a warehouse: store the tweets of its sources, beside or in place of their earlier ones."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure
from tweet_reader.files.store_files import is_lost
from tweet_tools.archive.schema import FORGOTTEN_TWEET, REPLACED_TWEET
from tweet_tools.store.folder import Change
from tweet_tools.warehouse.catalog import Catalog, SourceEntry, TimeRange, TweetsFile, new_id
from tweet_tools.warehouse.engine import TWEETS, Engine

if TYPE_CHECKING:
    from tweet_tools.warehouse.read_sources import Source

# The pairs of the distinct tweets. A tweet is known by its second, and by its real id or else its
# key. A short real id has a key too, which makes its copy in a table the same tweet. Where copies
# differ in hashtags, as a retweet that was cut short does, each of their pairs counts once.
# A row from an older version may have neither id nor key, and then stands for its `copies`.
PAIRS = """
WITH chosen AS ({tweets}), aliases AS (
    SELECT DISTINCT key, id AS real_id FROM chosen WHERE id IS NOT NULL AND key IS NOT NULL
), named AS (
    SELECT seconds, tags, copies, CASE WHEN coalesce(id, real_id) IS NULL THEN key
        ELSE CAST(pmod(xxhash64(coalesce(id, real_id)), 4611686018427387904) AS BIGINT) END AS name
    FROM chosen LEFT JOIN aliases USING (key)
), once AS (
    SELECT name, seconds, tags, CASE WHEN name IS NULL THEN max(copies) ELSE 1 END AS copies
    FROM named GROUP BY name, seconds, tags
), disputed AS (
    SELECT name, seconds FROM once WHERE name IS NOT NULL GROUP BY name, seconds HAVING count(*) > 1
), usual AS (
    SELECT seconds, copies, tags, explode(tags) AS tag_a
    FROM once ANTI JOIN disputed USING (name, seconds)
), others AS (
    SELECT name, seconds, tags, explode(tags) AS tag_a
    FROM once SEMI JOIN disputed USING (name, seconds)
)
SELECT div(seconds, 60) AS minutes, tag_a, tag_b, copies AS count
FROM (
    SELECT seconds, copies, tag_a, explode(tags) AS tag_b FROM usual
    UNION ALL SELECT seconds, 1, tag_a, tag_b FROM (
        SELECT DISTINCT *
        FROM (SELECT name, seconds, tag_a, explode(tags) AS tag_b FROM others) AS all_pairs
    ) AS each_once
) AS both_kinds WHERE tag_a < tag_b"""


def require_files(catalog: Catalog, locate: Callable[[str], Path]) -> None:
    for path, entry in catalog.sources.items():
        for file in filter(is_lost, map(locate, entry.file_names())):
            cure = "restore it from a copy, or forget that source and roll it up again"
            raise Failure(f"{file}, with the tweets of {path}, is missing or cut short; {cure}")


@dataclass
class Update:
    """A change to a warehouse, under way."""

    change: Change
    catalog: Catalog
    engine: Engine
    changed_days: set[int] = field(default_factory=set)  # The days to build again.

    def view(self, name: str, files: Iterable[str], columns: Mapping[str, str]) -> None:
        """Make a view of the warehouse's files, as they will be after the change."""
        self.engine.view(name, list(map(self.change.locate, files)), columns)

    def write(self, sql: str, *, partition: list[str], order: list[str]) -> dict[str, Path]:
        """Write a query's rows to scratch, a file for each partition. Return them by folder."""
        folder = self.change.scratch / f"result-{time.monotonic_ns()}"
        self.engine.write(sql, folder, partition, order)
        paths = list(folder.rglob("[!._]*.parquet"))
        files = {str(path.parent.relative_to(folder)): path for path in paths}
        if len(files) < len(paths):
            raise Failure("the engine split a partition; unset spark.sql.files.maxRecordsPerFile")
        return files

    def write_file(self, sql: str, *, order: list[str]) -> Path | None:
        """Write a query's rows to one scratch file. Return that, or None if there were no rows."""
        in_one_part = f"SELECT 'all' AS part, answer.* FROM ({sql}) AS answer"
        return self.write(in_one_part, partition=["part"], order=order).get("part=all")

    def note_days_of(self, tweets: str) -> None:
        """Have the days of a query's tweets built again."""
        days = self.engine.query(f"SELECT DISTINCT div(seconds, 86400) FROM ({tweets}) AS changed")
        self.changed_days.update(int(day) for (day,) in days.rows)

    def keep_only(self, entry: SourceEntry, files: list[TweetsFile], tweets: str | None) -> None:
        """Replace some files of a source by those of their tweets that a query gives, if any."""
        kept = self.write_file(tweets, order=["seconds"]) if tweets else None
        self.change.retired.update(file.name for file in files)
        entry.files = [file for file in entry.files if file not in files]
        new_name = None
        if kept:
            file = self.stage(entry, kept, files)
            file.has_keys = files[0].has_keys
            new_name = file.name
        for rotated in entry.rotated:
            if rotated.file in [file.name for file in files]:
                rotated.file = new_name

    def stage(self, entry: SourceEntry, path: Path, periods: Iterable[TimeRange]) -> TweetsFile:
        """Make a scratch file one of a source's. Its tweets lie within some periods."""
        file = TweetsFile(name=f"sources/{new_id()}.parquet")
        for period in periods:
            file.cover(period.first, period.last)
        path.rename(self.change.stage(file.name))
        entry.files.append(file)
        return file


# Storing the tweets of a source. In the queries, `tweets` has the new ones.


def _without(one: str, other: str) -> str:
    """Return SQL for the tweets of one view that another view does not have just so."""
    return f"""
        SELECT {one}.* FROM {one} ANTI JOIN {other}
        ON {one}.seconds = {other}.seconds AND {one}.tags = {other}.tags
            AND {one}.id IS NOT DISTINCT FROM {other}.id
            AND {one}.key IS NOT DISTINCT FROM {other}.key"""


DROPPED_KINDS = (FORGOTTEN_TWEET, REPLACED_TWEET)
ARCHIVE_KEY = "coalesce(try_cast(stored.id AS BIGINT), stored.key)"
# An archive has one copy of a tweet, its best. `tweets` has only those with a pair, and a
# correction may leave none. So ask the whole archive, and its list of the keys that it has dropped.
KNOWN_TO_ARCHIVE = f"""
SELECT id, false AS is_dropped FROM {{archive}}
UNION ALL SELECT id, true FROM {{archive}}_forgotten WHERE kind IN {DROPPED_KINDS}"""
UNKNOWN_TO_ARCHIVE = f"""
SELECT stored.* FROM stored ANTI JOIN ({KNOWN_TO_ARCHIVE}) AS known ON known.id = {ARCHIVE_KEY}"""
WITH_NEW_KEYS = """
SELECT id, coalesce(new_key, key) AS key, seconds, tags, copies
FROM tweets LEFT JOIN renamed ON old_key = key"""


class ReadSource(NamedTuple):
    """A source that has just been read."""

    source: Source
    files: list[Path]  # The scratch file of its tweets that have a pair, if it has any.


def store(update: Update, read: ReadSource, *, has_grown: bool) -> None:
    """Stage a source's tweets. `has_grown` says that it still has all that it had before."""
    source = read.source
    entry = update.catalog.sources[source.path]
    if not has_grown:
        entry.vague_files.keep_latest()
    stored_files = update.catalog.vague_files()
    new_keys = entry.vague_files.take_in(update.change, source.vague_files, stored_files)
    update.engine.view("tweets", read.files, TWEETS)
    path = read.files[0] if read.files else None
    if new_keys and path:
        update.engine.view_renamed(new_keys)
        path = update.write_file(WITH_NEW_KEYS, order=["seconds"])
        update.engine.view("tweets", [path] if path else [], TWEETS)

    latest = entry.latest_files()
    if latest:
        update.view("stored", [file.name for file in latest], TWEETS)
        update.note_days_of(_without("tweets", "stored"))
    elif len(source.days) == 1 and path:  # As for each of many small files.
        update.changed_days.update(source.days)
    elif path:
        update.note_days_of("SELECT seconds FROM tweets")

    if source.is_archive:
        drop_what_archive_knows(update, entry, source)
    elif latest and has_grown:
        update.note_days_of(_without("stored", "tweets"))
        update.keep_only(entry, latest, None)
    elif latest:
        update.keep_only(entry, latest, _without("stored", "tweets"))

    has_lost_tweets = bool(entry.files) if source.is_archive else not has_grown
    if has_lost_tweets:
        entry.earlier.cover(entry.first, entry.last)
    if path:
        update.stage(entry, path, [source]).is_latest = True
    entry.first, entry.last = source.first, source.last
    for period in filter(None, (entry.earlier, entry.counts)):
        entry.cover(period.first, period.last)


def drop_what_archive_knows(update: Update, entry: SourceEntry, archive: Source) -> None:
    """Drop the stored copies of an archive's tweets, and of those that it has forgotten."""
    for has_keys in (True, False):
        files = [file for file in entry.files if file.has_keys == has_keys]
        if files:
            update.view("stored", [file.name for file in files], TWEETS)
            update.note_days_of(_without("stored", "tweets"))
            update.keep_only(entry, files, UNKNOWN_TO_ARCHIVE.format(archive=archive.id))
