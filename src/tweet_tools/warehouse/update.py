"""Change a warehouse: store the tweets of its sources, and rebuild days of the table `edge`."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure
from tweet_reader.ids import LONG_ID
from tweet_reader.store_files import is_lost
from tweet_reader.times import LARGEST_OFFSET, QUARTER_HOUR
from tweet_tools.store.folder import Change
from tweet_tools.warehouse.catalog import (
    SECONDS_A_DAY,
    Catalog,
    SourceEntry,
    TimeRange,
    TweetsFile,
    check_of,
    day_file,
    new_id,
)
from tweet_tools.warehouse.engine import DAY, PAIR_COUNTS, TWEETS, Engine

if TYPE_CHECKING:
    from tweet_tools.warehouse.read_sources import Source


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


# Storing the tweets of a source, beside those that it brought before.


NOT_YET_STORED = """
SELECT tweets.* FROM tweets ANTI JOIN stored
ON tweets.id IS NOT DISTINCT FROM stored.id AND tweets.seconds = stored.seconds
    AND tweets.tags = stored.tags AND (tweets.id IS NOT NULL OR tweets.copies <= stored.copies)"""
# An archive has one copy of a tweet, its best. `tweets` has only those with a pair, and a
# correction may leave none. So ask the whole archive.
OUTDATED = """
SELECT * FROM (
    SELECT * FROM stored
    SEMI JOIN (SELECT CAST(id AS STRING) AS id FROM {archive}) AS ids USING (id)
) AS still_archived ANTI JOIN tweets USING (id, seconds, tags)"""
# An earlier reading of a file may have missed a tweet's id, or the offset of its time.
READ_BETTER = f"""
SELECT stored.* FROM stored SEMI JOIN tweets
ON stored.seconds = tweets.seconds AND stored.tags = tweets.tags AND tweets.id IS NOT NULL
WHERE stored.id IS NULL
UNION ALL
SELECT stored.* FROM stored SEMI JOIN tweets
ON stored.id = tweets.id AND abs(stored.seconds - tweets.seconds) BETWEEN 1 AND {LARGEST_OFFSET}
    AND (stored.seconds - tweets.seconds) % {QUARTER_HOUR} = 0
WHERE length(stored.id) >= {LONG_ID}"""
UP_TO_DATE = """
SELECT stored.* FROM stored ANTI JOIN outdated
ON stored.id IS NOT DISTINCT FROM outdated.id AND stored.seconds = outdated.seconds
    AND stored.tags = outdated.tags"""


class ReadSource(NamedTuple):
    """A source that has just been read."""

    source: Source
    files: list[Path]  # The scratch file of its tweets that have a pair, if it has any.


def store(update: Update, read: list[ReadSource], *, read_by_older_release: set[str]) -> set[int]:
    """Stage what is new in some sources. Return the days that change."""
    changed = []  # Files of tweets that come or go.
    for each in read:
        entry = update.catalog.sources[each.source.path]
        if each.source.is_archive and entry.files:
            changed += _drop_outdated(update, entry, each, OUTDATED.format(archive=each.source.id))
        elif each.files and each.source.path in read_by_older_release:
            changed += _drop_outdated(update, entry, each, READ_BETTER)
        if each.files:
            changed += _add_new(update, entry, each)
    return set(_tweets_by_day(update.engine, changed))


def _view_stored_and_read(update: Update, entry: SourceEntry, read: ReadSource) -> None:
    update.view("stored", [file.name for file in entry.files], TWEETS)
    update.engine.view("tweets", read.files, TWEETS)


def _drop_outdated(update: Update, entry: SourceEntry, read: ReadSource, query: str) -> list[Path]:
    """Drop the stored tweets of which a query finds better copies. Return the file of those."""
    _view_stored_and_read(update, entry, read)
    outdated = update.write_file(query, order=["seconds"])
    if outdated is None:
        return []
    update.engine.view("outdated", [outdated], TWEETS)
    rest = update.write_file(UP_TO_DATE, order=["seconds"])
    update.change.retired.update(file.name for file in entry.files)
    entry.files = []
    if rest:
        _stage_file(update, entry, rest, period=entry)
    return [outdated]


def _add_new(update: Update, entry: SourceEntry, read: ReadSource) -> list[Path]:
    """Return the file of the tweets that the source has not brought before, if there are any."""
    new: Path | None = read.files[0]
    if entry.files:
        _view_stored_and_read(update, entry, read)
        new = update.write_file(NOT_YET_STORED, order=["seconds"])
    if new is None:
        return []
    return [_stage_file(update, entry, new, period=read.source)]


def _stage_file(update: Update, entry: SourceEntry, file: Path, *, period: TimeRange) -> Path:
    name = f"sources/{new_id()}.parquet"
    entry.files.append(TweetsFile(name=name, first=period.first, last=period.last))
    return file.rename(update.change.stage(name))


# Building days of `edge` from the distinct tweets of all sources.


PAIRS_PER_TWEET = 100  # Generously; that keeps each query in memory.

# A tweet is known by its id and second; one without an id by its second, its hashtags and its rank
# among its source's `copies` of those. Where copies of an id differ in hashtags, as a retweet that
# was cut short does, each of their pairs counts once.
PAIRS = """
WITH once AS (
    SELECT id, seconds, tags, CASE WHEN id IS NULL THEN max(copies) ELSE 1 END AS copies
    FROM tweets WHERE {chosen} GROUP BY id, seconds, tags
), disputed AS (
    SELECT id, seconds FROM once WHERE id IS NOT NULL GROUP BY id, seconds HAVING count(*) > 1
), usual AS (
    SELECT seconds, copies, tags, explode(tags) AS tag_a
    FROM once ANTI JOIN disputed USING (id, seconds)
), others AS (
    SELECT id, seconds, tags, explode(tags) AS tag_a
    FROM once SEMI JOIN disputed USING (id, seconds)
)
SELECT div(seconds, 60) AS minutes, tag_a, tag_b, copies AS count
FROM (
    SELECT seconds, copies, tag_a, explode(tags) AS tag_b FROM usual
    UNION ALL SELECT seconds, 1, tag_a, tag_b FROM (
        SELECT DISTINCT *
        FROM (SELECT id, seconds, tag_a, explode(tags) AS tag_b FROM others) AS all_pairs
    ) AS each_once
) AS both_kinds WHERE tag_a < tag_b"""
REBUILD = """
SELECT year(date) AS year, month(date) AS month, day(date) AS day,
    CAST(div(minutes % 1440, 60) AS INT) AS hour, CAST(minutes % 60 AS INT) AS minute,
    tag_a, tag_b, count
FROM (
    SELECT date_from_unix_date(CAST(div(minutes, 1440) AS INT)) AS date,
        minutes, tag_a, tag_b, CAST(sum(count) AS BIGINT) AS count
    FROM (
        SELECT * FROM ({pairs}) AS pairs
        UNION ALL SELECT * FROM counts WHERE div(minutes, 1440) IN ({days})
    ) AS all_counts GROUP BY minutes, tag_a, tag_b
) AS summed"""


def rebuild(update: Update, changed: set[int]) -> int:
    """Stage `edge` anew for some days, and for any that are lost. Return how many that is."""
    change, catalog, engine = update.change, update.catalog, update.engine
    days = sorted(changed.union(catalog.lost_days(change.root)))
    if not days:
        return 0
    sizes = _tweets_by_day(engine, _files_of_tweets(update, set(days)))
    for group in _groups_of(days, sizes, most=engine.capacity // PAIRS_PER_TWEET):
        _build_days(update, group)
    change.retired.update(map(day_file, days))
    built = [day for day in days if (change.new / day_file(day)).exists()]
    catalog.days = sorted(set(catalog.days).difference(days).union(built))
    catalog.checks |= {day: check_of(change.new / day_file(day)) for day in built}
    return len(days)


def _build_days(update: Update, days: list[int]) -> None:
    wanted = set(days)
    old = [counts.kept for counts in update.catalog.old_counts() if counts.days_among(wanted)]
    update.view("counts", filter(None, old), PAIR_COUNTS)
    update.engine.view("tweets", _files_of_tweets(update, wanted), TWEETS)
    listed = ", ".join(map(str, days))
    start = min(days) * SECONDS_A_DAY
    end = (max(days) + 1) * SECONDS_A_DAY  # The engines can skip row groups by these bounds.
    chosen = f"seconds >= {start} AND seconds < {end} AND div(seconds, 86400) IN ({listed})"
    sql = REBUILD.format(pairs=PAIRS.format(chosen=chosen), days=listed)
    files = update.write(sql, partition=list(DAY), order=["hour", "minute", "tag_a", "tag_b"])
    for folder, path in files.items():
        path.rename(update.change.stage(f"edge/{folder}/pairs.parquet"))


def _files_of_tweets(update: Update, days: set[int]) -> list[Path]:
    """Return all that reach into some days."""
    files = [file for entry in update.catalog.sources.values() for file in entry.files]
    return [update.change.locate(file.name) for file in files if file.days_among(days)]


def _tweets_by_day(engine: Engine, files: list[Path]) -> dict[int, int]:
    engine.view("tweets", files, TWEETS)
    counts = engine.query("SELECT div(seconds, 86400), count(*) FROM tweets GROUP BY 1")
    return {int(day): int(count) for day, count in counts.rows}


def _groups_of(days: list[int], tweets: dict[int, int], *, most: int) -> Iterator[list[int]]:
    group: list[int] = []
    size = 0
    for day in days:
        if group and size + tweets.get(day, 0) > most:
            yield group
            group = []
            size = 0
        group.append(day)
        size += tweets.get(day, 0)
    yield group
