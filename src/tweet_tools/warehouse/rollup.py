"""`edge-warehouse rollup`: add sources to the warehouse, and rebuild the days that they touch."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from average_degree import MAX_HASHTAGS, Failure
from tweet_reader.batch import Parser
from tweet_reader.detect import FileContent, probe
from tweet_reader.errors import LostFile
from tweet_reader.paths import is_pipe
from tweet_reader.store_files import ARCHIVE_TABLES, INDEX, archive_around, archive_files
from tweet_reader.summary import name_files_without_tweets, sum_of_tallies
from tweet_tools.archive import schema
from tweet_tools.cli.output import protect_tweets
from tweet_tools.cli.subcommands import Summary
from tweet_tools.export.cleaning import is_cleaned_text
from tweet_tools.store.sources import UNREADABLE, archive_at, find_files, local_path, why_unread
from tweet_tools.warehouse import cleaned_texts
from tweet_tools.warehouse.catalog import URI, Catalog, OldCounts, SourceEntry, Stamp, new_id
from tweet_tools.warehouse.cleaned_texts import text_of
from tweet_tools.warehouse.engine import ArchiveSource
from tweet_tools.warehouse.forget import take_out
from tweet_tools.warehouse.read_sources import Source
from tweet_tools.warehouse.update import ReadSource, Update, rebuild, require_files, store
from tweet_tools.warehouse.upgrade import replace_counts

# Finding the files and archives that are new or have changed.


ARCHIVED = {"id": "BIGINT", "created_at": "TIMESTAMP", "hashtags": "STRING ARRAY"}
Wanted = Callable[[str, Stamp], list[Source]]  # The source at a path if it is to be read, or none.


def _stamp_of(paths: Sequence[str | Path]) -> Stamp:
    stats = list(map(os.stat, paths))
    return [sum(stat.st_size for stat in stats), max(stat.st_mtime_ns for stat in stats)]


@dataclass
class SourceFinder:
    """Decides which of a rollup's sources have to be read."""

    update: Update
    parser: Parser
    cleaned: Path | None  # The folder for cleaned text.
    locks: ExitStack = field(default_factory=ExitStack)  # On the archives, until they are read.
    files: list[Source] = field(default_factory=list)
    archives: list[ArchiveSource] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    named: set[str] = field(default_factory=set)  # Every source in the arguments.

    def find(self, given: Sequence[str]) -> None:
        paths = []
        for name in map(local_path, given):
            if URI.match(name):
                for path, stamp in self.update.engine.list_uri(name):
                    self.files += self.if_asked_for(path, stamp)
            else:
                paths.append(name)
        files, self.unread = find_files(paths, self.update.change.root)
        for path in files:
            try:
                if self.cleaned and archive_at(path):
                    raise Failure("--cleaned is for files; give the archive to tweets-cleaned")
                self.find_file(path, self.if_asked_for)
            except (OSError, LostFile) as error:
                self.unread.append(why_unread(path, error))
        self.find_version_1_sources()

    def find_version_1_sources(self) -> None:
        """Read version 1's sources again if they still exist, to replace counts by tweets."""
        for path, entry in self.update.catalog.sources.items():
            if entry.counts and entry.tweets_read is None and path == os.path.realpath(path):
                file = os.path.join(path, INDEX) if os.path.isdir(path) else path
                with suppress(*UNREADABLE):  # Then its counts stay.
                    self.find_file(file, self.if_as_before)

    def find_file(self, path: str, wanted: Wanted) -> None:
        archive = archive_at(path)
        if archive:
            self.find_archive(archive, wanted)
        elif is_pipe(path):
            self.files += wanted(path, [])
        else:
            self.files += wanted(os.path.realpath(path), _stamp_of([path]))

    def find_archive(self, root: Path, wanted: Wanted) -> None:
        folder = schema.open_archive(root)
        index = self.locks.enter_context(folder.reading())
        files = archive_files(folder.root, schema.files(index, "tweets"))
        engine = self.update.engine
        for source in wanted(str(folder.root), _stamp_of([folder.root / INDEX, *files])):
            engine.view(source.id, files, ARCHIVED)
            tweets = f"FROM {source.id} WHERE size(hashtags) <= {MAX_HASHTAGS}"
            seconds = "unix_seconds(created_at)"
            totals = engine.query(f"SELECT count(*), min({seconds}), max({seconds}) {tweets}")
            source.tally.tweets, source.first, source.last = totals.only_row()
            source.tally.tagged = True
            source.is_archive = True
            rows = f"SELECT {seconds}, hashtags, CAST(id AS STRING) {tweets} AND size(hashtags) > 1"
            self.archives.append(ArchiveSource(source, rows))

    def if_asked_for(self, path: str, stamp: Stamp) -> list[Source]:
        """Return a source in the arguments, unless all that they ask for is there already."""
        if path in self.named:
            return []
        self.named.add(path)
        entry = self.update.catalog.sources.get(path, SourceEntry())
        is_done = entry.stamp == stamp and not self.lacks_text(path, entry)
        if is_done and not self.may_show_tweets_now(path, entry) and not self.may_mend(path, entry):
            return []
        source = self.new_source(path, stamp, self.parser)
        if self.cleaned:
            protect_tweets(str(text_of(path, self.cleaned)), inputs=[], is_own=is_cleaned_text)
            source.cleaned = str(self.update.change.scratch / f"{source.id}.txt")
        return [source]

    def lacks_text(self, path: str, entry: SourceEntry) -> bool:
        if not self.cleaned:
            return False
        text = text_of(path, self.cleaned)
        return entry.cleaned.get(str(text)) != entry.stamp or not text.exists()

    def may_mend(self, path: str, entry: SourceEntry) -> bool:
        """Return whether reading a source again could remove what version 2 counted too often."""
        if entry.tweets_read is not None:
            return False
        is_archive = os.path.isdir(path)
        return is_archive or any(map(entry.overlaps, self.kept_counts))

    @cached_property
    def kept_counts(self) -> list[OldCounts]:
        return [counts for counts in self.update.catalog.old_counts() if counts.kept]

    def may_show_tweets_now(self, path: str, entry: SourceEntry) -> bool:
        """Return whether a file that gave no tweets might now, with other options or a newer
        reader."""
        if entry.first is not None:
            return False
        has_options = self.parser.columns or self.parser.time_format or self.parser.input_timezone
        if has_options or URI.match(path):
            return True
        return os.path.isfile(path) and probe(path) is not FileContent.NOTHING

    def if_as_before(self, path: str, stamp: Stamp) -> list[Source]:
        """Return a source outside the arguments, if it is unchanged and no archive's part."""
        entry = self.update.catalog.sources.get(path, SourceEntry())
        if path in self.named or stamp != entry.last_stamp or archive_around(path):
            return []
        return [self.new_source(path, stamp, Parser())]

    def new_source(self, path: str, stamp: Stamp, parser: Parser) -> Source:
        return Source(
            path=path,
            id=new_id(),
            stamp=stamp,
            ignore_case=self.update.catalog.ignore_case,
            parser=parser,
        )

    def sources(self) -> list[Source]:
        return self.files + [archive.source for archive in self.archives]


# Adding them.


DISTINCT = """
SELECT source, id, seconds, tags, count(*) AS copies
FROM (SELECT source, id, seconds, array_sort(tags) AS tags FROM mapped) AS tweets
GROUP BY source, id, seconds, tags"""


def add_sources(finder: SourceFinder, given: Sequence[str]) -> Summary:
    """Stage the whole change."""
    update = finder.update
    catalog = update.catalog
    require_files(catalog, update.change.locate)
    finder.find(given)
    unchanged = finder.named.difference(source.path for source in finder.sources())
    read = _read_sources(finder)
    sources = [each.source for each in read]
    older = {path for path, entry in catalog.sources.items() if entry.has_version_2_tweets}
    for source in sources:
        _add_to_catalog(catalog, source)
    empty = [source for source in sources if source.empty]
    paths = unchanged.union(source.path for source in sources)
    if empty and all(catalog.sources[path].first is None for path in paths):
        raise Failure(empty[0].empty)

    parts = _parts_of_archives(catalog, sources)
    days = take_out(update, parts)
    replaced = replace_counts(update, read)
    days |= store(update, read, read_by_older_release=older)
    finder.locks.close()  # The archives are not needed any more.
    for old in replaced:
        days |= old.days_among(catalog.days)
    rebuilt = rebuild(update, days)
    if finder.cleaned:
        cleaned_texts.put_in_place(sources, catalog, finder.cleaned)

    tally = sum_of_tallies(source.tally for source in sources)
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


def _read_sources(finder: SourceFinder) -> list[ReadSource]:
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
            read.append(ReadSource(source, [file] if file else []))
    return read


def _parts_of_archives(catalog: Catalog, sources: list[Source]) -> list[str]:
    """Version 2 took each file of `ARCHIVE/*` for a source, and so counted the context."""
    archives = [source.path for source in sources if source.is_archive]
    tables = tuple(f"{archive}/{table}/" for archive in archives for table in ARCHIVE_TABLES)
    return [path for path in catalog.sources if path.startswith(tables)]


def _add_to_catalog(catalog: Catalog, source: Source) -> None:
    """Note in the index what a source has now been seen to hold."""
    entry = catalog.sources.setdefault(source.path, SourceEntry())
    entry.cover(source.first, source.last)
    entry.stamp = source.stamp
    entry.tweets_read = source.tally.tweets
