"""Open and upgrade a warehouse of an older format version.

Version 1 stored counts and no tweets. Tweets that are read again take the place of those counts. A
file may have been moved, compressed or added to since then, so it is recognised by its counts.

Versions 2 and 3 stored tweets without keys, and did not record which of them a source still had.
Those are recognised by their ids, or by their times and hashtags.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure, Json
from tweet_reader.files.store_files import ARCHIVE_TABLES, archive_around
from tweet_reader.model.ids import REAL_ID_DIGITS
from tweet_reader.model.times import LARGEST_OFFSET, QUARTER_HOUR
from tweet_tools.archive.schema import FORGOTTEN_TWEET
from tweet_tools.store.folder import Change
from tweet_tools.store.readings import FieldOptions, Reading, Stamp, retire_unused_records
from tweet_tools.warehouse.catalog import (
    VERSION,
    Catalog,
    OldCounts,
    SourceEntry,
    TimeRange,
    TweetsFile,
    check_of,
    day_file,
    new_id,
)
from tweet_tools.warehouse.engine import DAYS, PAIR_COUNTS, TWEETS, Engine
from tweet_tools.warehouse.update import PAIRS, ReadSource, Update

if TYPE_CHECKING:
    from tweet_tools.warehouse.read_sources import Source

# The index. Each function gives a source's entry the keys of the next version.


def load_catalog(index: Json, root: Path) -> Catalog:
    """Read an index of any version."""
    version = index["version"]
    sources = {}
    for path, stored in index["sources"].items():
        if version < 2:
            stored = _entry_of_version_2(stored, root)
        if version < 3:
            stored = _entry_of_version_3(stored)
        if version < 4:
            stored = _entry_of_version_4(stored)
        sources[path] = stored
    return Catalog.from_json({"days": [], "checks": {}} | index | {"sources": sources})


def _entry_of_version_2(stored: Json, root: Path) -> Json:
    name = f"sources/{stored['id']}.parquet"
    file = name if (root / name).exists() else None  # A source without pairs has none.
    counts = {key: stored[key] for key in ("first", "last", "stamp")}
    return stored | {"stamp": None, "files": [], "counts": counts | {"whole": file, "kept": file}}


def _entry_of_version_3(stored: Json) -> Json:
    stamp = stored["stamp"] or stored.get("counts", {}).get("stamp", [])
    cleaned = {stored["cleaned"]: stamp} if stored["cleaned"] else {}
    return stored | {"tweets_read": None, "cleaned": cleaned}


def _entry_of_version_4(stored: Json) -> Json:
    cleaned = {}
    for path, stamp in stored["cleaned"].items():
        cleaned[path] = {"reading": _older_reading(stamp), "relative_path": None}
    return stored | {
        "reading": None if stored["stamp"] is None else _older_reading(stored["stamp"]),
        "earlier": {},
        "cleaned": cleaned,
        "files": [file | {"has_keys": False} for file in stored["files"]],
        "vague_files": {},
        "counts": stored.get("counts"),
    }


def _older_reading(stamp: Stamp) -> Json:
    return Reading.of_older_release(stamp, FieldOptions())


# The tweets of versions 2 and 3, when their source is read again. `stored` has some of those, and
# `tweets` has all that the source gives now, with or without a pair.

HAS_REAL_ID = f"length(stored.id) >= {REAL_ID_DIGITS}"
WITH_SAME_ID = f"SELECT stored.* FROM stored SEMI JOIN tweets USING (id) WHERE {HAS_REAL_ID}"
RECOGNISED = f"""
WITH old_tags AS (
    SELECT id, seconds, tags, explode(tags) AS tag FROM ({{rows}}) AS chosen
), new_tags AS (
    SELECT DISTINCT id, seconds, explode(tags) AS tag FROM tweets
), by_id AS (
    SELECT stored.*, ids.id IS NOT NULL AS is_found, hits.id IS NOT NULL AS is_kept
    FROM old_tags AS stored
    LEFT JOIN (SELECT DISTINCT id FROM tweets) AS ids ON ids.id = stored.id AND {HAS_REAL_ID}
    LEFT JOIN (SELECT DISTINCT id, tag FROM new_tags) AS hits
        ON hits.id = ids.id AND hits.tag = stored.tag
), by_tweet AS (
    SELECT bool_or(is_found OR times.seconds IS NOT NULL) AS is_found,
        bool_or(is_kept OR NOT is_found AND hits.seconds IS NOT NULL) AS is_kept
    FROM by_id
    LEFT JOIN (SELECT DISTINCT seconds FROM tweets) AS times
        ON times.seconds = by_id.seconds + {{shift}}
    LEFT JOIN (SELECT DISTINCT seconds, tag FROM new_tags) AS hits
        ON hits.seconds = times.seconds AND hits.tag = by_id.tag
    GROUP BY by_id.id, by_id.seconds, by_id.tags
)
SELECT count(*), count_if(is_found), count_if(is_kept) FROM by_tweet"""
NOT_READ_AGAIN = f"""
SELECT stored.* FROM stored ANTI JOIN tweets ON stored.id = tweets.id AND {HAS_REAL_ID}"""


class Recognition(NamedTuple):
    """How some stored tweets compare with a new reading."""

    tweets: int
    found: int  # How many have an id or a time that the new reading has.
    kept: int  # How many of the found tweets also keep a hashtag.


def has_older_tweets(entry: SourceEntry) -> bool:
    """Return whether version 2 or 3 read a source last, and found a pair in it."""
    return bool(entry.files and entry.reading and entry.reading.reader == 0)


def drop_older_copies(update: Update, read: ReadSource) -> bool:
    """Drop the stored tweets that a source now gives again, or fail if those are in doubt.

    Return whether the source still has what it had at its last reading.
    """
    source = read.source
    entry = update.catalog.sources[source.path]
    update.engine.view("tweets", read.files, TWEETS)
    last_file = entry.files[-1]
    # A file that grows keeps its first tweet, and one that is rotated gets another.
    own_files = [file for file in entry.files if file.first == last_file.first]
    other_files = [file for file in entry.files if file not in own_files]
    rest = _rest_of_own_files(update, entry, read, own_files)
    for files, condition in ((own_files, rest or "true"), (other_files, "true")):
        if files:
            update.view("stored", [file.name for file in files], TWEETS)
            if condition == "true":
                _check_hashtags(update, source, _recognise(update, WITH_SAME_ID, shift=0))
            update.note_days_of("SELECT seconds FROM stored")
            update.keep_only(entry, files, f"{NOT_READ_AGAIN} WHERE {condition}")
    if entry.files:
        entry.earlier.cover(entry.first, entry.last)
    return rest is not None


def _rest_of_own_files(
    update: Update, entry: SourceEntry, read: ReadSource, files: list[TweetsFile]
) -> str | None:
    """Return a test in SQL for the tweets that the source no longer has. Return None if it has
    other contents than those from which the files came."""
    source = read.source
    assert entry.reading
    if source.first is None or source.last is None or files[0].first is None:
        return None
    shift = source.first - files[0].first  # An older reader may have missed the times' offset.
    is_offset = shift % QUARTER_HOUR == 0 and abs(shift) <= LARGEST_OFFSET
    is_unchanged = entry.reading.stamp == source.reading.stamp
    has_grown = entry.reading.stamp < source.reading.stamp and is_offset
    if not is_unchanged and not has_grown:
        return None

    update.view("stored", [file.name for file in files], TWEETS)
    seen = _recognise(update, "SELECT * FROM stored", shift if is_offset else 0)
    is_surely_the_same = is_unchanged and files[-1].last == entry.last or shift == 0
    if 2 * seen.found < seen.tweets or 2 * seen.kept < seen.tweets and not is_surely_the_same:
        if is_unchanged and is_surely_the_same:
            fault = "its stored tweets cannot be matched to those that it gives now"
            raise _refusal(update, source, fault, "options")
        return None
    _check_hashtags(update, source, seen)
    if is_unchanged and entry.tweets_read != source.tally.tweets:
        return "false"  # The older reader saw other tweets in it.
    moved = f"stored.seconds + {shift if is_offset else 0}"
    return f"{moved} NOT BETWEEN {source.first} AND {source.last}"


def _recognise(update: Update, rows: str, shift: int) -> Recognition:
    numbers = update.engine.query(RECOGNISED.format(rows=rows, shift=shift)).only_row()
    return Recognition(*(int(number or 0) for number in numbers))


def _check_hashtags(update: Update, source: Source, seen: Recognition) -> None:
    if 2 * seen.kept < seen.tweets and not source.reading.options.choose_hashtags:
        fault = "most of its stored tweets would keep none of their hashtags"
        raise _refusal(update, source, fault, "--column")


def _refusal(update: Update, source: Source, fault: str, options: str) -> Failure:
    forget = shlex.join(["edge-warehouse", "forget", str(update.change.root), source.path])
    return Failure(
        f"{source.path}: {fault}, and an older release did not record how it was read. Give the "
        f"{options} that it was rolled up with; or if this reading is right, first run: {forget}"
    )


# The same tweets, where another source has them too. A row without a real id is then matched by its
# second and hashtags, as those versions did. So is a post of Mastodon's that has a server's number.

BESIDE_OLDER = f"""
WITH newer AS (
    SELECT * FROM tweets WHERE {{chosen}}
), older_once AS (
    SELECT id, seconds, tags, CASE WHEN id IS NULL THEN max(copies) ELSE 1 END AS copies,
        CASE WHEN id LIKE '%:%' THEN 'uri'
            WHEN length(id) >= {REAL_ID_DIGITS} AND try_cast(id AS BIGINT) IS NOT NULL THEN 'number'
            ELSE 'none' END AS kind
    FROM older WHERE {{chosen}} GROUP BY id, seconds, tags
), unnamed AS (
    SELECT * FROM older_once ANTI JOIN newer USING (id, seconds)
), matches AS (
    SELECT kind, seconds, tags, count(*) AS found FROM (
        SELECT DISTINCT coalesce(id, CAST(key AS STRING)) AS name, seconds, tags,
            CASE WHEN id LIKE 'http%' THEN 'number' ELSE 'none' END AS kind
        FROM newer ANTI JOIN older_once USING (id, seconds) WHERE id IS NULL OR id LIKE '%:%'
    ) AS renamed_since GROUP BY kind, seconds, tags
), unchanged AS (
    SELECT id, seconds, tags, copies FROM older_once SEMI JOIN newer USING (id, seconds)
    UNION ALL
    SELECT id, seconds, tags, copies FROM unnamed ANTI JOIN matches USING (kind, seconds, tags)
    UNION ALL
    SELECT NULL, seconds, tags, CAST(sum(copies) - max(found) AS BIGINT)
    FROM unnamed JOIN matches USING (kind, seconds, tags)
    GROUP BY kind, seconds, tags HAVING sum(copies) > max(found)
)
SELECT id, key, seconds, tags, copies FROM newer
UNION ALL SELECT id, NULL, seconds, tags, copies FROM unchanged"""


def tweets_of_all_versions(update: Update, files: list[TweetsFile], chosen: str) -> str:
    """Return SQL for the chosen tweets of some files, without older copies of those with keys."""
    update.view("tweets", [file.name for file in files if file.has_keys], TWEETS)
    older = [file.name for file in files if not file.has_keys]
    if not older:
        return f"SELECT * FROM tweets WHERE {chosen}"
    update.view("older", older, TWEETS)
    return BESIDE_OLDER.format(chosen=chosen)


def parts_of_archives(catalog: Catalog, sources: list[Source]) -> list[str]:
    """Version 2 took each file of `ARCHIVE/*` for a source, and so counted the context."""
    archives = [source.path for source in sources if source.is_archive]
    tables = tuple(f"{archive}/{table}/" for archive in archives for table in ARCHIVE_TABLES)
    return [path for path in catalog.sources if path.startswith(tables)]


# The counts of version 1.


def sources_with_counts(catalog: Catalog) -> dict[str, Stamp]:
    """Return the stamps of the local sources whose tweets could still replace their counts."""
    stamps = {}
    for path, entry in catalog.sources.items():
        is_local = path == os.path.realpath(path)
        if entry.counts and entry.tweets_read is None and is_local and not archive_around(path):
            stamps[path] = entry.reading.stamp if entry.reading else entry.counts.stamp
    return stamps


# Version 1 counted a tweet as often as its source had it. So a new reading must count repeats too.
COUNTED_COPIES = """
SELECT source, id, key, seconds, tags, count(*) AS copies
FROM (SELECT source, id, key, seconds, array_sort(tags) AS tags FROM mapped) AS tweets
GROUP BY source, id, key, seconds, tags"""
REPEATED_PAIRS = """
SELECT div(seconds, 60) AS minutes, tag_a, tag_b, copies AS count FROM (
    SELECT seconds, copies, tag_a, explode(tags) AS tag_b FROM (
        SELECT seconds, max(copies) AS copies, tags, explode(tags) AS tag_a
        FROM tweets WHERE {chosen} GROUP BY id, key, seconds, tags
    ) AS firsts
) AS pairs WHERE tag_a < tag_b"""
# `found` counts each of the new tweets once, and `most` also counts their repeats.
SIDE_BY_SIDE = """
SELECT minutes, tag_a, tag_b,
    sum(was) AS was, sum(kept) AS kept, sum(found) AS found, sum(most) AS most
FROM (
    SELECT minutes, tag_a, tag_b, count AS was, 0 AS kept, 0 AS found, 0 AS most FROM whole
    UNION ALL SELECT minutes, tag_a, tag_b, 0, count, 0, 0 FROM remainder
    UNION ALL SELECT minutes, tag_a, tag_b, 0, 0, count, 0 FROM ({pairs}) AS pairs
    UNION ALL SELECT minutes, tag_a, tag_b, 0, 0, 0, count FROM ({repeated}) AS repeated
) AS sides GROUP BY minutes, tag_a, tag_b"""
LIKENESS = """
SELECT count(*), count_if(was BETWEEN found AND most), count_if(was > most), count_if(was < found),
    sum(was), sum(found), count(DISTINCT CASE WHEN was > 0 THEN concat(tag_a, ' ', tag_b) END)
FROM ({sides}) AS sides WHERE minutes BETWEEN {start} AND {end}"""
REMAINDER = """
SELECT minutes, tag_a, tag_b, CAST(least(kept, was - most) AS BIGINT) AS count
FROM ({sides}) AS sides WHERE kept > 0 AND was > most"""

FORGOTTEN_TWEETS = f"SELECT count(*) FROM {{archive}}_forgotten WHERE kind = '{FORGOTTEN_TWEET}'"
MINUTES_WITH_LESS = """
SELECT count(*) FROM (
    SELECT minutes FROM ({sides}) AS sides GROUP BY minutes HAVING sum(was) > sum(found)
) AS with_less"""


class CountComparison(NamedTuple):
    """How old counts compare with a source's, over the time that both cover."""

    rows: int  # Minutes and pairs that either has.
    equal: int
    fewer: int  # Rows in which the source has less.
    more: int
    old_sum: int
    new_sum: int
    old_pairs: int


def replace_counts(update: Update, read: list[ReadSource]) -> list[OldCounts]:
    """Take from all old counts what some sources now give as tweets. Return those that change."""
    changed = []
    for path, entry in list(update.catalog.sources.items()):
        old = entry.counts
        if old is None:
            continue
        same = []
        is_superseded = bool(old.kept) and _is_superseded(update, path, old, read)
        if old.kept and is_superseded:
            update.change.retired.add(old.kept)
            old.kept = None
            changed.append(old)
        elif old.kept:
            same = [each for each in read if each.files and _is_same(update, path, old, each)]
        if same:
            _subtract(update, old, [file for each in same for file in each.files])
            changed.append(old)
        was_read = entry.reading is not None
        if old.kept is None and (same or was_read or is_superseded):
            update.change.retired |= old.file_names()
            entry.counts = None
            if not was_read and (is_superseded or _covers([each.source for each in same], old)):
                del update.catalog.sources[path]  # The source is listed under its new path.
    return changed


def _is_superseded(update: Update, path: str, old: OldCounts, read: list[ReadSource]) -> bool:
    """Return whether the source itself has given its tweets, so that none of its counts stay."""
    entry = update.catalog.sources[path]
    gave_tweets = bool(entry.files or entry.tweets_read)
    if entry.reading and entry.reading.stamp == old.stamp and gave_tweets:
        return True
    return any(_is_same_archive(update, path, old, each) for each in read if each.source.is_archive)


def _is_same_archive(update: Update, path: str, old: OldCounts, read: ReadSource) -> bool:
    """Return whether an archive is the one that gave some counts, less what it has forgotten."""
    archive = read.source
    if archive.path == path and archive.contains(old):
        return True
    if archive.path != path:
        if os.path.exists(path) or not read.files or not archive.overlaps(old):
            return False
        comparison = _compare_counts(update, old, read)
        has_nothing_else = comparison.equal > 0 and comparison.more == 0
        if not has_nothing_else and not _is_same(update, path, old, read):
            return False
    (forgotten,) = update.engine.query(FORGOTTEN_TWEETS.format(archive=archive.id)).only_row()
    sides = _side_by_side(update, old, read.files)
    (minutes,) = update.engine.query(MINUTES_WITH_LESS.format(sides=sides)).only_row()
    return bool(forgotten and minutes <= forgotten)  # A tweet accounts for at most one minute.


def _subtract(update: Update, old: OldCounts, files: list[Path]) -> None:
    sides = _side_by_side(update, old, files)
    remainder = update.write_file(REMAINDER.format(sides=sides), order=["minutes"])
    if old.kept and old.kept != old.whole:
        update.change.retired.add(old.kept)
    old.kept = None
    if remainder:
        old.kept = f"sources/{new_id()}.parquet"
        remainder.rename(update.change.stage(old.kept))


def _covers(sources: list[Source], old: OldCounts) -> bool:
    together = TimeRange()
    for source in sources:
        together.cover(source.first, source.last)
    return together.contains(old)


def _side_by_side(update: Update, old: OldCounts, files: list[Path]) -> str:
    """Return SQL for the old counts beside those of some tweets, within the old ones' time."""
    update.view("whole", filter(None, [old.whole]), PAIR_COUNTS)
    update.view("remainder", filter(None, [old.kept]), PAIR_COUNTS)
    update.engine.view("tweets", files, TWEETS)
    chosen = f"seconds BETWEEN {old.first:d} AND {old.last:d}"
    pairs = PAIRS.format(tweets=f"SELECT * FROM tweets WHERE {chosen}")
    return SIDE_BY_SIDE.format(pairs=pairs, repeated=REPEATED_PAIRS.format(chosen=chosen))


def _is_same(update: Update, path: str, old: OldCounts, read: ReadSource) -> bool:
    """Return whether a source holds the tweets behind the old counts of a path."""
    source = read.source
    if not source.overlaps(old):
        return False
    like = _compare_counts(update, old, read)
    has_grown = like.fewer == 0 and source.contains(old)
    was_cut = like.more == 0 and old.contains(source)
    shares_an_end = source.first == old.first or source.last == old.last
    if shares_an_end and (has_grown or was_cut):
        return True
    if has_grown and source.path == path:
        return True
    if like.old_pairs < 3:  # Many people use the same pair or two.
        return False
    if has_grown and 3 * like.old_sum >= like.new_sum:
        return True
    return like.equal >= max(5, 0.9 * like.rows)


def _compare_counts(update: Update, old: OldCounts, read: ReadSource) -> CountComparison:
    sides = _side_by_side(update, old, read.files)
    seconds = read.source.seconds
    query = LIKENESS.format(sides=sides, start=seconds[0] // 60, end=seconds[-1] // 60)
    numbers = update.engine.query(query).only_row()
    return CountComparison(*(int(number or 0) for number in numbers))


# Migrating.


def find_days(root: Path, catalog: Catalog, engine: Engine) -> None:
    """Fill in the days of a version 1 warehouse, whose index lists none."""
    if catalog.version > 1:
        return
    days = set(_old_totals(root, catalog, engine))
    for counts in catalog.old_counts():
        if not counts.whole:
            days.update(day for day in counts.days if (root / day_file(day)).exists())
    catalog.days = sorted(days)


def _old_totals(root: Path, catalog: Catalog, engine: Engine) -> dict[int, int]:
    """Return the sum of version 1's counts on each day, from the files of its sources."""
    files = [root / counts.whole for counts in catalog.old_counts() if counts.whole]
    engine.view("counts", files, PAIR_COUNTS)
    totals = engine.query("SELECT div(minutes, 1440), sum(count) FROM counts GROUP BY 1")
    return {int(day): total for day, total in totals.rows}


@contextmanager
def updating(change: Change, catalog: Catalog, engine: Engine) -> Iterator[Update]:
    """Give an update in this version's format. If the block succeeds, its catalog is the index."""
    if catalog.version < VERSION:
        _migrate(change.root, catalog, engine)
    yield Update(change, catalog, engine)
    retire_unused_records(change, catalog.vague_files())
    change.index |= catalog.to_json()


def _migrate(root: Path, catalog: Catalog, engine: Engine) -> None:
    if catalog.version == 1:
        find_days(root, catalog, engine)
        _require_old_counts(root, catalog, engine)
    if catalog.version < 3:
        catalog.checks = {day: check_of(root / day_file(day)) for day in catalog.days}
    catalog.version = VERSION


def _require_old_counts(root: Path, catalog: Catalog, engine: Engine) -> None:
    """Fail if a file of version 1 is lost. Its index lists none, so its two totals are compared."""
    engine.view_edge(root, sorted(set(catalog.days).difference(catalog.lost_days(root))))
    of_sources = _old_totals(root, catalog, engine)
    of_edge = engine.query(f"SELECT {DAYS}, sum(count) FROM edge GROUP BY year, month, day")
    if any(total > of_sources.get(day, 0) for day, total in of_edge.rows):
        cure = "restore it from a copy, or roll the sources up into a new warehouse"
        raise Failure(f"a file of {root / 'sources'} is missing; {cure}")
