"""Add sources to the warehouse, or take them out, and rebuild the days that they touch."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import average_degree as core
from average_degree import Failure, Json
from tweet_tools import cleaning
from tweet_tools.store.folder import Change
from tweet_tools.store.sources import total
from tweet_tools.warehouse import catalog, edges, old_counts
from tweet_tools.warehouse.engine import TWEETS, Engine
from tweet_tools.warehouse.finding import URI, Finder, local
from tweet_tools.warehouse.mapping import Source

TOTAL = "total.txt"
DISTINCT = """
SELECT source, id, seconds, tags, CASE WHEN id IS NULL THEN count(*) ELSE 1 END AS copies
FROM (SELECT source, id, seconds, array_sort(tags) AS tags FROM mapped) AS tweets
GROUP BY source, id, seconds, tags"""
NOT_YET_STORED = """
SELECT 'new' AS part, tweets.* FROM tweets ANTI JOIN stored
ON tweets.id IS NOT DISTINCT FROM stored.id AND tweets.seconds = stored.seconds
    AND tweets.tags = stored.tags AND tweets.copies <= stored.copies"""


def read_sources(found: Finder) -> tuple[list[Source], dict[str, Path]]:
    """Return the sources that could be read; and by id, a scratch file of each one's tweets."""
    if not (found.files or found.archives):
        return [], {}
    findings = found.engine.map(found.files, found.archives)
    files = catalog.stage(found.change, found.engine, DISTINCT, ["source"], ["seconds"])
    sources = [findings[source.id] for source in found.files] + [pair[0] for pair in found.archives]
    found.unread += [each.unread for each in sources if each.unread and each.path in found.named]
    by_id = {folder.removeprefix("source="): path for folder, path in files.items()}
    return [source for source in sources if not source.unread], by_id


def enter(change: Change, source: Source) -> Json:
    """Note in the index what a source has now been seen to hold."""
    entry: Json = change.index["sources"].setdefault(source.path, catalog.new_entry())
    if source.cleaned or entry.get("counts", {}).get("stamp") != source.stamp:
        entry |= {"cleaned": source.cleaned, "unicode": source.unicode}
    times = [t for t in (entry["first"], entry["last"], source.first, source.last) if t is not None]
    entry |= {"first": min(times, default=None), "last": max(times, default=None)}
    entry["stamp"] = source.stamp
    return entry


def store(change: Change, engine: Engine, source: Source, file: Path) -> list[Path]:
    """Stage those of a source's tweets that it has not brought before. Return their file."""
    entry, new = change.index["sources"][source.path], [file]
    if stored := catalog.located(change, [each["name"] for each in entry["files"]]):
        engine.view("stored", stored, TWEETS)
        engine.view("tweets", [file], TWEETS)
        new = list(catalog.stage(change, engine, NOT_YET_STORED, ["part"], ["seconds"]).values())
    name = f"sources/{source.id}.parquet"
    entry["files"] += [{"name": name, "first": source.first, "last": source.last} for _ in new]
    return [path.rename(change.stage(name)) for path in new]


def write_total(change: Change, folder: Path) -> None:
    entries = [e for e in change.index["sources"].values() if e["cleaned"]]
    count = sum(entry["unicode"] for entry in entries if Path(entry["cleaned"]).parent == folder)
    with core.open_output(str(folder / TOTAL)) as out:
        out.write(cleaning.count_line(count).lstrip())


def add_sources(found: Finder, given: Sequence[str]) -> list[str]:
    """Stage the whole change, and return the summary's lines."""
    change, engine, known = found.change, found.engine, found.change.index["sources"]
    catalog.upgrade(change, engine)
    catalog.require_files(change)
    with found.locks:
        found.find(given)
        asked = [each.path for each in found.files] + [each.path for each, _ in found.archives]
        unchanged = found.named.difference(asked)
        sources, files = read_sources(found)
    sources = [each for each in sources if each.stamp or each.first is not None or each.empty]
    for source in sources:
        enter(change, source)
    empty = [source for source in sources if source.empty]
    paths = unchanged.union(source.path for source in sources)
    if empty and all(known[path]["first"] is None for path in paths):
        raise Failure(empty[0].empty)
    read = [(source, files[source.id]) for source in sources if source.id in files]
    replaced = list(old_counts.replace_counts(change, engine, read))
    days = {day for old in replaced for day in edges.days_of(old, change.index["days"])}
    new = [path for source, file in read for path in store(change, engine, source, file)]
    rebuilt = edges.rebuild(change, engine, days.union(edges.tweets_by_day(engine, new)))
    if found.cleaned:
        write_total(change, found.cleaned)
    lines = [total(source.tally for source in sources).summary()]
    counts = f"unchanged: {len(unchanged)}, days rebuilt: {rebuilt}"
    lines.append(f"sources read: {len(sources)}, {counts}")
    if empty:
        names = ", ".join(source.path for source in empty[:20])
        lines.append(f"files without tweets ({len(empty)}): {names}")
    lines += [f"the pipe is known as {each.path}" for each in sources if not each.stamp]
    if replaced:
        lines.append(f"sources of version 1 that are now known by their tweets: {len(replaced)}")
    return lines


def forget_sources(change: Change, engine: Engine, given: Sequence[str]) -> str:
    """Take out the sources at or under some paths. Tweets that others also brought stay."""
    catalog.upgrade(change, engine)
    known, gone = change.index["sources"], dict[str, Json]()
    for name in map(local, given):
        path = name if URI.match(name) or name in known else os.path.realpath(name)
        under = {p: known[p] for p in known if p == path or p.startswith(path.rstrip("/") + "/")}
        if not under:
            some = ", ".join(sorted(known)[:5]) + ", …" * (len(known) > 5)
            raise Failure(f"{path} is no source of this warehouse, which has: {some or 'none'}")
        gone |= under
    days = set[int]()
    for path, entry in gone.items():
        del known[path]
        change.retired.update(catalog.files_of(entry))
        days |= edges.days_of(entry, change.index["days"])
    catalog.require_files(change)
    return f"sources forgotten: {len(gone)}, days rebuilt: {edges.rebuild(change, engine, days)}"
