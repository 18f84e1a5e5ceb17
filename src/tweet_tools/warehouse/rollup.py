"""Add sources to the warehouse, or take them out, and rebuild the days that they touch."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from average_degree import Failure
from tweet_reader.tally import name_files_without_tweets, total
from tweet_tools.command.output import open_output
from tweet_tools.command.subcommands import Summary
from tweet_tools.export import cleaning
from tweet_tools.warehouse import edges
from tweet_tools.warehouse.catalog import Catalog, Entry, TweetsFile
from tweet_tools.warehouse.engine import TWEETS
from tweet_tools.warehouse.finding import URI, Finder, local
from tweet_tools.warehouse.mapping import Source
from tweet_tools.warehouse.old_counts import Read, replace_counts
from tweet_tools.warehouse.opening import Update

TOTAL = "total.txt"
TOTAL_HEADER = rb"\d+ tweets contained unicode\.\n"
DISTINCT = """
SELECT source, id, seconds, tags, CASE WHEN id IS NULL THEN count(*) ELSE 1 END AS copies
FROM (SELECT source, id, seconds, array_sort(tags) AS tags FROM mapped) AS tweets
GROUP BY source, id, seconds, tags"""
NOT_YET_STORED = """
SELECT tweets.* FROM tweets ANTI JOIN stored
ON tweets.id IS NOT DISTINCT FROM stored.id AND tweets.seconds = stored.seconds
    AND tweets.tags = stored.tags AND tweets.copies <= stored.copies"""


def add_sources(finder: Finder, given: Sequence[str]) -> Summary:
    """Stage the whole change."""
    update = finder.update
    catalog = update.catalog
    update.require_files()
    with finder.locks:
        finder.find(given)
        unchanged = finder.named.difference(source.path for source in finder.sources())
        sources, with_pairs = read_sources(finder)
    for source in sources:
        enter(catalog, source)
    empty = [source for source in sources if source.empty]
    paths = unchanged.union(source.path for source in sources)
    if empty and all(catalog.sources[path].first is None for path in paths):
        raise Failure(empty[0].empty)

    replaced = replace_counts(update, with_pairs)
    new_files = [store(update, read) for read in with_pairs]
    days = set(edges.tweets_by_day(update.engine, list(filter(None, new_files))))
    for old in replaced:
        days |= old.days_among(catalog.days)
    rebuilt = edges.rebuild(update, days)
    if finder.cleaned:
        write_total(catalog, finder.cleaned)

    tally = total(source.tally for source in sources)
    lines = [
        tally.summary(),
        f"sources read: {len(sources)}, unchanged: {len(unchanged)}, days rebuilt: {rebuilt}",
    ]
    if empty:
        lines.append(name_files_without_tweets([source.path for source in empty]))
    lines += [f"the pipe is known as {source.path}" for source in sources if source.is_pipe]
    if replaced:
        lines.append(f"sources of version 1 that are now known by their tweets: {len(replaced)}")
    return Summary(lines, warning=tally.warning())


def read_sources(finder: Finder) -> tuple[list[Source], list[Read]]:
    """Return the sources that count; and those of them that have pairs, with their tweets."""
    if not finder.sources():
        return [], []
    findings = finder.update.engine.map(finder.files, finder.archives)
    files = finder.update.write(DISTINCT, partition=["source"], order=["seconds"])
    sources = []
    with_pairs = []
    for asked in finder.sources():
        source = findings.get(asked.id, asked)  # An archive's totals were known before.
        brought_nothing = source.first is None and not source.empty
        if source.unread:
            if source.path in finder.named:
                finder.unread.append(source.unread)
        elif not (source.is_pipe and brought_nothing):
            sources.append(source)
            if f"source={source.id}" in files:
                with_pairs.append(Read(source, files[f"source={source.id}"]))
    return sources, with_pairs


def enter(catalog: Catalog, source: Source) -> None:
    """Note in the index what a source has now been seen to hold."""
    entry = catalog.sources.setdefault(source.path, Entry())
    keeps_old_text = not source.cleaned and entry.has_old_counts_of(source.stamp)
    if not keeps_old_text:
        entry.cleaned = source.cleaned
        entry.unicode = source.unicode
    entry.cover(source.first, source.last)
    entry.stamp = source.stamp


def store(update: Update, read: Read) -> Path | None:
    """Stage those of a source's tweets that it has not brought before. Return their file."""
    source = read.source
    entry = update.catalog.sources[source.path]
    new: Path | None = read.file
    if entry.files:
        update.view("stored", [file.name for file in entry.files], TWEETS)
        update.engine.view("tweets", [read.file], TWEETS)
        new = update.write_file(NOT_YET_STORED, order=["seconds"])
    if new is None:
        return None
    name = f"sources/{source.id}.parquet"
    entry.files.append(TweetsFile(name=name, first=source.first, last=source.last))
    return new.rename(update.change.stage(name))


def write_total(catalog: Catalog, folder: Path) -> None:
    count = 0
    for entry in catalog.sources.values():
        if entry.cleaned and Path(entry.cleaned).parent == folder:
            count += entry.unicode
    with open_output(str(folder / TOTAL)) as out:
        out.write(cleaning.count_line(count).lstrip())


def forget_sources(update: Update, given: Sequence[str]) -> str:
    """Take out the sources at or under some paths. Tweets that others also brought stay."""
    catalog = update.catalog
    paths = {path for name in given for path in sources_under(catalog, local(name))}
    days: set[int] = set()
    for path in paths:
        entry = catalog.sources.pop(path)
        update.change.retired.update(entry.file_names())
        days |= entry.days_among(catalog.days)
    update.require_files()
    return f"sources forgotten: {len(paths)}, days rebuilt: {edges.rebuild(update, days)}"


def sources_under(catalog: Catalog, name: str) -> list[str]:
    if not URI.match(name) and name not in catalog.sources:
        name = os.path.realpath(name)
    as_folder = name.rstrip("/") + "/"
    found = [path for path in catalog.sources if path == name or path.startswith(as_folder)]
    if found:
        return found
    known = sorted(catalog.sources) or ["none"]
    if len(known) > 5:
        known[5:] = ["…"]
    raise Failure(f"{name} is no source of this warehouse, which has: {', '.join(known)}")
