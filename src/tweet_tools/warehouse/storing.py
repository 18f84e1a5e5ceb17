"""Keep the tweets of a source that has just been read, beside those that it brought before."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from tweet_reader.ids import LONG_ID
from tweet_reader.times import LARGEST_OFFSET, QUARTER_HOUR
from tweet_tools.warehouse import edges
from tweet_tools.warehouse.catalog import Dated, Entry, TweetsFile, new_id
from tweet_tools.warehouse.engine import TWEETS
from tweet_tools.warehouse.mapping import Source
from tweet_tools.warehouse.opening import Update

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


class Read(NamedTuple):
    """A source that has just been read."""

    source: Source
    files: list[Path]  # The scratch file of its tweets that have a pair, if it has any.


def store(update: Update, read: list[Read], *, read_by_older_release: set[str]) -> set[int]:
    """Stage what is new in some sources. Return the days that change."""
    changed = []  # Files of tweets that come or go.
    for each in read:
        entry = update.catalog.sources[each.source.path]
        if each.source.is_archive and entry.files:
            changed += drop_outdated(update, entry, each, OUTDATED.format(archive=each.source.id))
        elif each.files and each.source.path in read_by_older_release:
            changed += drop_outdated(update, entry, each, READ_BETTER)
        if each.files:
            changed += add_new(update, entry, each)
    return set(edges.tweets_by_day(update.engine, changed))


def view_stored_and_read(update: Update, entry: Entry, read: Read) -> None:
    update.view("stored", [file.name for file in entry.files], TWEETS)
    update.engine.view("tweets", read.files, TWEETS)


def drop_outdated(update: Update, entry: Entry, read: Read, query: str) -> list[Path]:
    """Drop the stored tweets of which a query finds better copies. Return the file of those."""
    view_stored_and_read(update, entry, read)
    outdated = update.write_file(query, order=["seconds"])
    if outdated is None:
        return []
    update.engine.view("outdated", [outdated], TWEETS)
    rest = update.write_file(UP_TO_DATE, order=["seconds"])
    update.change.retired.update(file.name for file in entry.files)
    entry.files = []
    if rest:
        stage(update, entry, rest, period=entry)
    return [outdated]


def add_new(update: Update, entry: Entry, read: Read) -> list[Path]:
    """Return the file of the tweets that the source has not brought before, if there are any."""
    new: Path | None = read.files[0]
    if entry.files:
        view_stored_and_read(update, entry, read)
        new = update.write_file(NOT_YET_STORED, order=["seconds"])
    if new is None:
        return []
    return [stage(update, entry, new, period=read.source)]


def stage(update: Update, entry: Entry, file: Path, *, period: Dated) -> Path:
    name = f"sources/{new_id()}.parquet"
    entry.files.append(TweetsFile(name=name, first=period.first, last=period.last))
    return file.rename(update.change.stage(name))
