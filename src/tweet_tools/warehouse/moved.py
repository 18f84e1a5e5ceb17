"""Sources that have moved: their tweets must not stay under the old path as well.

A file is recognised by its ends, and an archive by its tweets. The new reading then replaces the
old one, as it would under one path. Where that fails, as for a file that was compressed or that an
older release read, the copies of a tweet still meet by their id and their time.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tweet_reader.model.ids import REAL_ID_DIGITS
from tweet_tools.store.readings import READER_VERSION, Reading
from tweet_tools.warehouse.catalog import (
    SECONDS_A_DAY,
    URI,
    Catalog,
    RotatedReading,
    SourceEntry,
    TimeRange,
    TweetsFile,
)
from tweet_tools.warehouse.engine import TWEETS
from tweet_tools.warehouse.update import (
    ARCHIVE_KEY,
    KNOWN_TO_ARCHIVE,
    Update,
    drop_what_archive_knows,
)

if TYPE_CHECKING:
    from tweet_tools.warehouse.read_sources import Source

# Files.


class RolledUpFile(NamedTuple):
    """A reading that the index records, and the path at which the file lay."""

    path: str
    reading: Reading
    gave_tweets: bool


def last_reading_at(catalog: Catalog, path: str) -> RolledUpFile | None:
    entry = catalog.sources.get(path)
    if not entry or not entry.reading:
        return None
    return RolledUpFile(path, entry.reading, gave_tweets=bool(entry.tweets_read))


def all_readings(catalog: Catalog) -> Iterator[RolledUpFile]:
    for path, entry in catalog.sources.items():
        last = last_reading_at(catalog, path)
        if last:
            yield last
        for rotated in entry.rotated:
            yield RolledUpFile(path, rotated.reading, gave_tweets=True)


def note_rotation(entry: SourceEntry) -> None:
    """Call this before a path's last reading is replaced by one of other contents."""
    if entry.reading and entry.reading.ends and entry.tweets_read:
        file = next((file.name for file in entry.latest_files()), None)
        entry.rotated.append(RotatedReading(reading=entry.reading, file=file))


def take_over_file(update: Update, old: RolledUpFile, source: Source) -> None:
    """Drop the tweets of an earlier reading, because a source now gives all that it had."""
    entry = update.catalog.sources.get(old.path)
    # Another copy may have taken the file over, or it may have been rotated while it was read.
    if not entry or not old.reading.is_start_of(source.path, source.reading):
        return
    is_last_reading = entry.reading == old.reading
    names = {each.file for each in entry.rotated if each.reading == old.reading}
    entry.rotated = [each for each in entry.rotated if each.reading != old.reading]
    files = [
        file for file in entry.files if file.name in names or file.is_latest and is_last_reading
    ]
    for file in files:
        update.changed_days |= file.days_among(update.catalog.days)
    update.keep_only(entry, files, None)
    if is_last_reading:
        _vacate(update.catalog, old.path, source)


def _vacate(catalog: Catalog, path: str, source: Source) -> None:
    """Clear a path's last reading, which a source has taken over. Drop the path if it is empty."""
    entry = catalog.sources[path]
    entry.reading = None
    entry.tweets_read = None
    entry.vague_files.keep_latest()
    entry.first, entry.last = entry.earlier.first, entry.earlier.last
    for period in filter(None, (entry.counts, *entry.files)):
        entry.cover(period.first, period.last)
    if entry.first is not None or entry.counts or os.path.exists(path):
        return
    del catalog.sources[path]
    new_entry = catalog.sources.setdefault(source.path, SourceEntry())
    new_entry.former_paths += [*entry.former_paths, path]
    new_entry.cleaned |= entry.cleaned
    new_entry.vague_files.earlier += entry.vague_files.earlier


# Archives.

COMPARED_WITH_ARCHIVE = f"""
SELECT source, bool_and(known.id IS NOT NULL), bool_or(is_dropped) FROM by_source AS stored
LEFT JOIN ({KNOWN_TO_ARCHIVE}) AS known ON known.id = {ARCHIVE_KEY} GROUP BY source"""


def take_over_archives(update: Update, archive: Source) -> None:
    """Take over each archive whose path is gone, if this one has or has dropped all its tweets."""
    lost = {}  # The readings of what may have been archives, by path. Only files have `ends`.
    for path, entry in update.catalog.sources.items():
        may_be_archive = entry.reading and entry.reading.stamp and not entry.reading.ends
        if may_be_archive and entry.files and not URI.match(path) and not os.path.exists(path):
            lost[path] = entry
    if not lost:
        return
    paths = list(lost)
    last_files = [update.change.locate(entry.files[-1].name) for entry in lost.values()]
    update.engine.view_by_source("by_source", {file: n for n, file in enumerate(last_files)})
    answer = update.engine.query(COMPARED_WITH_ARCHIVE.format(archive=archive.id))
    for number, knows_all, has_dropped_any in list(answer.rows):
        entry = lost[paths[number]]
        # Older releases kept no `ends` for files either, so their source may have been a file. Take
        # such a source over only if it would keep a tweet that the archive has dropped.
        is_surely_archive = entry.reading and entry.reading.reader > 0
        if knows_all and (is_surely_archive or has_dropped_any):
            update.view("tweets", [], TWEETS)  # The old path gives none any more.
            drop_what_archive_knows(update, entry, archive)
            _vacate(update.catalog, paths[number], archive)


# The times that an older reader got wrong, as by missing a table's zone.

NEW_TIMES = "SELECT id, seconds FROM tweets"
ARCHIVES_TIMES = f"""
SELECT coalesce(given_id, CAST(id AS STRING)), unix_seconds(created_at) FROM {{archive}}
WHERE reader_version = {READER_VERSION}"""
TIMES_AGREE = " OR ".join(
    f"{one}.seconds = {other}.seconds - {other}.seconds % {unit}"
    for one, other in (("misread", "fresh"), ("fresh", "misread"))
    for unit in (1, 60, SECONDS_A_DAY)
)
CORRECTIONS = f"""
SELECT misread.id, misread.seconds, max(fresh.seconds) AS new_seconds
FROM {{stored}} AS misread JOIN ({{new_times}}) AS fresh ON fresh.id = misread.id
WHERE length(misread.id) >= {REAL_ID_DIGITS}
GROUP BY misread.id, misread.seconds HAVING NOT bool_or({TIMES_AGREE})"""
WITH_CORRECTIONS = """
SELECT DISTINCT source FROM by_source SEMI JOIN ({corrections}) AS corrections USING (id, seconds)
"""
CORRECTED = """
SELECT id, key, coalesce(new_seconds, seconds) AS seconds, tags, copies
FROM stored LEFT JOIN ({corrections}) AS corrections USING (id, seconds)"""


class OlderFile(NamedTuple):
    """Some tweets that an older reader gave, and the source that has them."""

    entry: SourceEntry
    file: TweetsFile


def correct_older_times(update: Update, sources: list[Source]) -> None:
    """Give each older reader's copy of a tweet the time that some sources have just given it."""
    entries = update.catalog.sources
    older = [
        OlderFile(entry, file)
        for entry in entries.values()
        for file in entry.files
        if entry.reader_of(file) < READER_VERSION
    ]
    if not older or not sources:
        return
    files = [entries[each.path].latest_files() for each in sources if not each.is_archive]
    update.view("tweets", [file.name for own in files for file in own], TWEETS)
    archives = [ARCHIVES_TIMES.format(archive=each.id) for each in sources if each.is_archive]
    new_times = " UNION ALL ".join([NEW_TIMES, *archives])

    numbers = {update.change.locate(file.name): n for n, (_, file) in enumerate(older)}
    update.engine.view_by_source("by_source", numbers)
    of_all = CORRECTIONS.format(stored="by_source", new_times=new_times)
    of_one = CORRECTIONS.format(stored="stored", new_times=new_times)
    answer = update.engine.query(WITH_CORRECTIONS.format(corrections=of_all))
    for (number,) in list(answer.rows):
        _rewrite(update, older[number], CORRECTED.format(corrections=of_one))


def _rewrite(update: Update, older: OlderFile, corrected: str) -> None:
    """Replace a file by a query on it, `stored`. Its source's period then follows its tweets."""
    entry, file = older
    update.view("stored", [file.name], TWEETS)
    update.note_days_of(f"SELECT seconds FROM stored UNION ALL SELECT seconds FROM ({corrected}) c")
    period = update.engine.query(f"SELECT min(seconds), max(seconds) FROM ({corrected}) c")
    file.first, file.last = period.only_row()
    place = entry.files.index(file)
    update.keep_only(entry, [file], corrected)
    new_file = entry.files.pop()
    new_file.is_latest = file.is_latest
    entry.files.insert(place, new_file)

    entry.first = entry.last = None
    entry.earlier = TimeRange()
    for each in entry.files:
        entry.cover(each.first, each.last)
        if each.has_keys and not each.is_latest:
            entry.earlier.cover(each.first, each.last)
    if entry.counts:
        entry.cover(entry.counts.first, entry.counts.last)
