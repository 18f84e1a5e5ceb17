"""Open and upgrade a warehouse of an older format version.

Version 1 stored counts and no tweets. Tweets that are read again take the place of those counts. A
file may have been moved, compressed or added to since then, so it is recognised by its counts.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure
from tweet_tools.store.folder import Change
from tweet_tools.warehouse.catalog import (
    VERSION,
    Catalog,
    OldCounts,
    SourceEntry,
    TimeRange,
    check_of,
    day_file,
    new_id,
)
from tweet_tools.warehouse.engine import DAYS, PAIR_COUNTS, TWEETS, Engine
from tweet_tools.warehouse.update import PAIRS, ReadSource, Update

if TYPE_CHECKING:
    from tweet_tools.warehouse.read_sources import Source

# Version 1 counted a tweet as often as its source had it.
REPEATED_PAIRS = """
SELECT div(seconds, 60) AS minutes, tag_a, tag_b, copies AS count FROM (
    SELECT seconds, copies, tag_a, explode(tags) AS tag_b FROM (
        SELECT seconds, max(copies) AS copies, tags, explode(tags) AS tag_a
        FROM tweets WHERE {chosen} GROUP BY id, seconds, tags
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
        if old.kept and _is_superseded(path, entry, old, read):
            update.change.retired.add(old.kept)
            old.kept = None
            changed.append(old)
        elif old.kept:
            same = [each for each in read if each.files and _is_same(update, path, old, each)]
        if same:
            _subtract(update, old, [file for each in same for file in each.files])
            changed.append(old)
        was_read = entry.stamp is not None
        if old.kept is None and (same or was_read):
            update.change.retired |= old.file_names()
            entry.counts = None
            if not was_read and _covers([each.source for each in same], old):
                del update.catalog.sources[path]  # It lives on under its new name.
    return changed


def _is_superseded(path: str, entry: SourceEntry, old: OldCounts, read: list[ReadSource]) -> bool:
    """Return whether the source itself has given its tweets, so that no count need be compared."""
    gave_tweets = bool(entry.files or entry.tweets_read)
    if entry.stamp == old.stamp and gave_tweets:
        return True
    archives = [each.source for each in read if each.source.is_archive]
    return any(archive.path == path and archive.contains(old) for archive in archives)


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
    pairs = PAIRS.format(chosen=chosen)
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
    change.index |= catalog.to_json()


def _migrate(root: Path, catalog: Catalog, engine: Engine) -> None:
    if catalog.version == 1:
        find_days(root, catalog, engine)
        _require_old_counts(root, catalog, engine)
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
