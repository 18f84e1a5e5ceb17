"""Add sources to the warehouse, and rebuild the days that they touch."""

from __future__ import annotations

from collections.abc import Sequence

from average_degree import Failure
from tweet_reader.store_files import ARCHIVE_TABLES
from tweet_reader.summary import name_files_without_tweets, total
from tweet_tools.command.subcommands import Summary
from tweet_tools.warehouse import cleaned_texts, edges
from tweet_tools.warehouse.catalog import Catalog, Entry
from tweet_tools.warehouse.finding import Finder
from tweet_tools.warehouse.forgetting import take_out
from tweet_tools.warehouse.mapping import Source
from tweet_tools.warehouse.old_counts import replace_counts
from tweet_tools.warehouse.opening import require_files
from tweet_tools.warehouse.storing import Read, store

DISTINCT = """
SELECT source, id, seconds, tags, count(*) AS copies
FROM (SELECT source, id, seconds, array_sort(tags) AS tags FROM mapped) AS tweets
GROUP BY source, id, seconds, tags"""


def add_sources(finder: Finder, given: Sequence[str]) -> Summary:
    """Stage the whole change."""
    update = finder.update
    catalog = update.catalog
    require_files(catalog, update.change.locate)
    finder.find(given)
    unchanged = finder.named.difference(source.path for source in finder.sources())
    read = read_sources(finder)
    sources = [each.source for each in read]
    older = {path for path, entry in catalog.sources.items() if entry.has_version_2_tweets}
    for source in sources:
        enter(catalog, source)
    empty = [source for source in sources if source.empty]
    paths = unchanged.union(source.path for source in sources)
    if empty and all(catalog.sources[path].first is None for path in paths):
        raise Failure(empty[0].empty)

    parts = parts_of_archives(catalog, sources)
    days = take_out(update, parts)
    replaced = replace_counts(update, read)
    days |= store(update, read, read_by_older_release=older)
    finder.locks.close()  # The archives are not needed any more.
    for old in replaced:
        days |= old.days_among(catalog.days)
    rebuilt = edges.rebuild(update, days)
    if finder.cleaned:
        cleaned_texts.put_in_place(sources, catalog, finder.cleaned)

    tally = total(source.tally for source in sources)
    lines = [
        tally.summary(),
        f"sources read: {len(sources)}, unchanged: {len(unchanged)}, days rebuilt: {rebuilt}",
    ]
    if empty:
        lines.append(name_files_without_tweets([source.path for source in empty]))
    lines += [f"the pipe is known as {source.path}" for source in sources if source.is_pipe]
    if parts:
        lines.append(f"files of an archive that are no longer sources of their own: {len(parts)}")
    if replaced:
        lines.append(f"sources of version 1 that are now known by their tweets: {len(replaced)}")
    return Summary(lines, warnings=[tally.warning()])


def read_sources(finder: Finder) -> list[Read]:
    """Return the sources that count, with their tweets."""
    if not finder.sources():
        return []
    findings = finder.update.engine.map(finder.files, finder.archives)
    files = finder.update.write(DISTINCT, partition=["source"], order=["seconds"])
    read = []
    for asked in finder.sources():
        source = findings.get(asked.id, asked)  # An archive's totals were known before.
        brought_nothing = source.first is None and not source.empty
        if source.unread:
            if source.path in finder.named:
                finder.unread.append(source.unread)
        elif not (source.is_pipe and brought_nothing):
            file = files.get(f"source={source.id}")
            read.append(Read(source, [file] if file else []))
    return read


def parts_of_archives(catalog: Catalog, sources: list[Source]) -> list[str]:
    """Version 2 took each file of `ARCHIVE/*` for a source, and so counted the context."""
    archives = [source.path for source in sources if source.is_archive]
    tables = tuple(f"{archive}/{table}/" for archive in archives for table in ARCHIVE_TABLES)
    return [path for path in catalog.sources if path.startswith(tables)]


def enter(catalog: Catalog, source: Source) -> None:
    """Note in the index what a source has now been seen to hold."""
    entry = catalog.sources.setdefault(source.path, Entry())
    entry.cover(source.first, source.last)
    entry.stamp = source.stamp
    entry.tweets_read = source.tally.tweets
