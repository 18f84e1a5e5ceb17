"""Counts from version 1, which knew no tweets: let tweets that are read again take their place.

A file may have been moved, packed or added to, so it is recognised by its counts.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from average_degree import Json
from tweet_tools.store.folder import Change
from tweet_tools.warehouse import catalog, edges
from tweet_tools.warehouse.engine import PAIR_COUNTS, TWEETS, Engine
from tweet_tools.warehouse.mapping import Source

SIDE_BY_SIDE = """
SELECT minutes, tag_a, tag_b, sum(was) AS was, sum(kept) AS kept, sum(found) AS found FROM (
    SELECT minutes, tag_a, tag_b, count AS was, 0 AS kept, 0 AS found FROM whole
    UNION ALL SELECT minutes, tag_a, tag_b, 0, count, 0 FROM remainder
    UNION ALL SELECT minutes, tag_a, tag_b, 0, 0, count FROM ({pairs}) AS pairs
) AS sides GROUP BY minutes, tag_a, tag_b"""
LIKENESS = """
SELECT count(*), count_if(was = found), count_if(was > found), count_if(was < found),
    sum(was), sum(found), count(DISTINCT CASE WHEN was > 0 THEN concat(tag_a, ' ', tag_b) END)
FROM ({sides}) AS sides WHERE minutes BETWEEN {start} AND {end}"""
REMAINDER = """
SELECT 'kept' AS part, minutes, tag_a, tag_b, CAST(least(kept, was - found) AS BIGINT) AS count
FROM ({sides}) AS sides WHERE kept > 0 AND was > found"""


def side_by_side(change: Change, engine: Engine, old: Json, files: list[Path]) -> str:
    """Return SQL for the old counts beside those of some tweets, within the old ones' time."""
    engine.view("whole", catalog.located(change, [old["whole"]]), PAIR_COUNTS)
    engine.view("remainder", catalog.located(change, [old["kept"]]), PAIR_COUNTS)
    engine.view("tweets", files, TWEETS)
    chosen = f"seconds BETWEEN {old['first']:d} AND {old['last']:d}"
    return SIDE_BY_SIDE.format(pairs=edges.PAIRS.format(chosen=chosen))


def is_same(
    change: Change, engine: Engine, path: str, old: Json, source: Source, file: Path
) -> bool:
    """Return whether a source that has just been read holds the tweets behind some old counts."""
    if (path, old["stamp"]) == (source.path, source.stamp):
        return True
    if source.first is None or source.last is None:
        return False
    if source.first > old["last"] or source.last < old["first"]:
        return False
    sides = side_by_side(change, engine, old, [file])
    query = LIKENESS.format(sides=sides, start=source.first // 60, end=source.last // 60)
    (numbers,) = engine.query(query)[1]
    rows, equal, fewer, more, was, found, pairs = (int(number or 0) for number in numbers)
    grown = not fewer and source.first <= old["first"] and source.last >= old["last"]
    cut = not more and source.first >= old["first"] and source.last <= old["last"]
    if (grown or cut) and (source.first == old["first"] or source.last == old["last"]):
        return True
    # Without an end in common, it takes more than a pair or two that many people use.
    if grown and (path == source.path or (pairs >= 3 and 3 * was >= found)):
        return True
    return pairs >= 3 and equal >= max(5, 0.9 * rows)


def replace_counts(
    change: Change, engine: Engine, read: list[tuple[Source, Path]]
) -> Iterator[Json]:
    """Take from all old counts what these sources now give as tweets. Yield each that changes."""
    for path, entry in list(change.index["sources"].items()):
        if not (old := entry.get("counts")):
            continue
        same = [
            (source, file)
            for source, file in (read if old["kept"] else [])
            if is_same(change, engine, path, old, source, file)
        ]
        if same:
            sides = side_by_side(change, engine, old, [file for _, file in same])
            left = catalog.stage(
                change, engine, REMAINDER.format(sides=sides), ["part"], ["minutes"]
            )
            change.retired |= {old["kept"]} - {old["whole"]}
            old["kept"] = f"sources/s{os.urandom(8).hex()}.parquet" if left else None
            for file in left.values():
                file.rename(change.stage(old["kept"]))
            yield old
        if not old["kept"] and (same or entry["stamp"] is not None):
            change.retired.update(catalog.files_of({"files": [], "counts": entry.pop("counts")}))
            spans = [time for source, _ in same for time in (source.first, source.last) if time]
            if entry["stamp"] is None and min(spans) <= old["first"] and old["last"] <= max(spans):
                del change.index["sources"][path]  # It lives on under its new name.
