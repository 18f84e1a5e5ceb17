"""`edge-warehouse rollup`: add sources to the warehouse, and rebuild the days that they touch."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from average_degree import MAX_HASHTAGS, Failure
from tweet_reader.files.paths import is_pipe
from tweet_reader.files.store_files import INDEX, archive_files
from tweet_reader.model.errors import LostFile
from tweet_reader.model.summary import name_files_without_tweets, sum_of_tallies
from tweet_tools.archive import schema
from tweet_tools.cli.output import protect_tweets
from tweet_tools.cli.subcommands import Summary
from tweet_tools.export.cleaning import is_cleaned_text
from tweet_tools.store.readings import FieldOptions, KnownFiles, Reading, Stamp
from tweet_tools.store.sources import UNREADABLE, archive_at, find_files, local_path, why_unread
from tweet_tools.warehouse import cleaned_texts, moved, upgrade
from tweet_tools.warehouse.catalog import URI, SourceEntry, new_id
from tweet_tools.warehouse.cleaned_texts import text_of
from tweet_tools.warehouse.days import rebuild
from tweet_tools.warehouse.engine import TWEETS, ArchiveSource
from tweet_tools.warehouse.forget import take_out
from tweet_tools.warehouse.read_sources import Source
from tweet_tools.warehouse.update import ARCHIVE_KEY, ReadSource, Update, require_files, store

# Finding the files and archives that are new or have changed.


ARCHIVED = {
    "id": "BIGINT",
    "given_id": "STRING",
    "alias": "BIGINT",
    "created_at": "TIMESTAMP",
    "hashtags": "STRING ARRAY",
    "reader_version": "BIGINT",
}
FORGOTTEN = {"id": "BIGINT", "kind": "STRING"}
Wanted = Callable[[str, Stamp], list[Source]]  # The source at a path if it is to be read, or none.


def _stamp_of(paths: Sequence[str | Path]) -> Stamp:
    stats = list(map(os.stat, paths))
    return [sum(stat.st_size for stat in stats), max(stat.st_mtime_ns for stat in stats)]


@dataclass
class SourceFinder:
    """Decides which of a rollup's sources have to be read."""

    update: Update
    options: FieldOptions
    cleaned: Path | None  # The folder for cleaned text.
    locks: ExitStack = field(default_factory=ExitStack)  # On the archives, until they are read.
    files: list[Source] = field(default_factory=list)
    archives: list[ArchiveSource] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # On the files that are skipped.
    named: set[str] = field(default_factory=set)  # Every source in the arguments.
    moved_from: dict[str, moved.RolledUpFile] = field(default_factory=dict)  # By the new path.

    @cached_property
    def known_files(self) -> KnownFiles[moved.RolledUpFile]:
        return KnownFiles(moved.all_readings(self.update.catalog))

    def find(self, given: Sequence[str]) -> None:
        paths = []
        for name in map(local_path, given):
            if URI.match(name):
                for path, stamp in self.update.engine.list_uri(name):
                    self.files += self.if_asked_for(path, stamp)
            else:
                paths.append(name)
        files, self.unread, self.notes = find_files(paths, self.update.change.root)
        for path in files:
            try:
                if self.cleaned and archive_at(path):
                    raise Failure(
                        "--cleaned works only for files; to clean an archive, give it to "
                        "tweets-cleaned"
                    )
                self.find_file(path, self.if_asked_for)
            except (OSError, LostFile) as error:
                self.unread.append(why_unread(path, error))
        self.find_version_1_sources()

    def find_version_1_sources(self) -> None:
        """Read version 1's sources again if they are as they were, to replace counts by tweets."""
        stamps = upgrade.sources_with_counts(self.update.catalog)

        def if_as_before(path: str, stamp: Stamp) -> list[Source]:
            if path in self.named or stamp != stamps.get(path):
                return []
            return [self.new_source(path, Reading.plan(path, stamp, FieldOptions(), last=None))]

        for path in stamps:
            file = os.path.join(path, INDEX) if os.path.isdir(path) else path
            with suppress(*UNREADABLE):  # Then its counts stay.
                self.find_file(file, if_as_before)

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
        files = archive_files(folder.root, index, schema.files(index, "tweets"))
        forgotten = archive_files(folder.root, index, schema.files(index, "forgotten"))
        engine = self.update.engine
        for source in wanted(str(folder.root), _stamp_of([folder.root / INDEX, *files])):
            engine.view(source.id, files, ARCHIVED)
            engine.view(f"{source.id}_forgotten", forgotten, FORGOTTEN)
            tweets = f"FROM {source.id} WHERE size(hashtags) <= {MAX_HASHTAGS}"
            seconds = "unix_seconds(created_at)"
            totals = engine.query(f"SELECT count(*), min({seconds}), max({seconds}) {tweets}")
            source.tally.tweets, source.first, source.last = totals.only_row()
            source.tally.tagged = True
            source.is_archive = True
            source.keeps_all = False
            rows = (
                f"SELECT id, given_id, alias, {seconds}, hashtags {tweets} AND size(hashtags) > 1"
            )
            self.archives.append(ArchiveSource(source, rows))

    def if_asked_for(self, path: str, stamp: Stamp) -> list[Source]:
        """Return a source in the arguments, unless all that they ask for is there already."""
        if path in self.named:
            return []
        self.named.add(path)
        entry = self.update.catalog.sources.get(path, SourceEntry())
        options = FieldOptions() if os.path.isdir(path) else self.options  # An archive needs none.
        last = moved.last_reading_at(self.update.catalog, path)
        plan = self.known_files.plan(path, stamp, options, last)
        if stamp and plan.reading == entry.reading and not self.lacks_text(path, entry):
            return []
        if plan.moved_from:
            self.moved_from[path] = plan.moved_from
        source = self.new_source(path, plan.reading)
        if self.cleaned:
            protect_tweets(str(text_of(path, self.cleaned)), inputs=[], is_own=is_cleaned_text)
            source.cleaned = str(self.update.change.scratch / f"{source.id}.txt")
        return [source]

    def lacks_text(self, path: str, entry: SourceEntry) -> bool:
        if not self.cleaned:
            return False
        text = text_of(path, self.cleaned)
        record = entry.cleaned.get(str(text))
        return not record or record.reading != entry.reading or not text.exists()

    def new_source(self, path: str, reading: Reading) -> Source:
        catalog = self.update.catalog
        return Source(
            path=path,
            id=new_id(),
            reading=reading,
            ignore_case=catalog.ignore_case,
            keeps_all=upgrade.has_older_tweets(catalog.sources.get(path, SourceEntry())),
        )

    def sources(self) -> list[Source]:
        return self.files + [archive.source for archive in self.archives]


# Adding them.


# Duplicates are stored as separate rows, because every query of the tweets removes them anyway.
ROW_PER_COPY = """
SELECT source, id, key, seconds, array_sort(tags) AS tags, CAST(1 AS BIGINT) AS copies
FROM mapped"""


def add_sources(finder: SourceFinder, given: Sequence[str]) -> Summary:
    """Stage the whole change."""
    update = finder.update
    catalog = update.catalog
    require_files(catalog, update.change.locate)
    finder.find(given)
    unchanged = finder.named.difference(source.path for source in finder.sources())
    read = _read_sources(finder)
    sources = [each.source for each in read]

    parts = upgrade.parts_of_archives(catalog, sources)
    take_out(update, parts)
    for source in sources:
        if source.is_archive:
            moved.take_over_archives(update, source)
        elif source.path in finder.moved_from:
            moved.take_over_file(update, finder.moved_from[source.path], source)
    grown = set()  # The sources that still have all that they had at their last reading,
    remade = set()  # and those that have all from which their cleaned text was made.
    for place, each in enumerate(read):
        source = each.source
        entry = catalog.sources.setdefault(source.path, SourceEntry())
        if _has_grown(update, entry, each):
            grown.add(source.path)
        else:
            moved.note_rotation(entry)
        if finder.cleaned and _remakes_text(entry, source, finder.cleaned, source.path in grown):
            remade.add(source.path)
        read[place] = _with_only_pairs(update, each)
        entry.reading = source.reading
        entry.tweets_read = source.tally.tweets
    replaced = upgrade.replace_counts(update, read)
    for old in replaced:
        update.changed_days |= old.days_among(catalog.days)
    for each in read:
        store(update, each, has_grown=each.source.path in grown)
    moved.correct_older_times(update, sources)

    empty = [source for source in sources if source.empty]
    paths = unchanged.union(source.path for source in sources)
    if empty and all(catalog.sources[path].first is None for path in paths):
        raise Failure(empty[0].empty)
    warnings = _forgotten_elsewhere(update, sources)
    finder.locks.close()  # The archives are not needed any more.
    rebuilt = rebuild(update)
    if finder.cleaned:
        root = update.change.root
        cleaned_texts.put_in_place(sources, catalog, finder.cleaned, root=root, remade=remade)

    tally = sum_of_tallies(source.tally for source in sources)
    lines = [
        tally.summary(),
        f"sources read: {len(sources)}, unchanged: {len(unchanged)}, days rebuilt: {rebuilt}",
        *finder.notes,
    ]
    if empty:
        lines.append(name_files_without_tweets([source.path for source in empty]))
    lines += [f"the pipe is known as {source.path}" for source in sources if source.is_pipe]
    if parts:
        lines.append(
            "files that now count as part of their archive, and not as separate sources: "
            f"{len(parts)}"
        )
    if replaced:
        lines.append(
            f"sources whose counts from version 1 were replaced by their tweets: {len(replaced)}"
        )
    return Summary(lines + warnings, warnings=[tally.warning(), *warnings])


def _read_sources(finder: SourceFinder) -> list[ReadSource]:
    """Return the sources that count, with their tweets."""
    if not finder.sources():
        return []
    findings = finder.update.engine.map(finder.files, finder.archives)
    query = upgrade.COUNTED_COPIES if finder.update.catalog.old_counts() else ROW_PER_COPY
    files = finder.update.write(query, partition=["source"], order=["seconds"])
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


def _has_grown(update: Update, entry: SourceEntry, read: ReadSource) -> bool:
    """Return whether a source still has all that it had, so that its new tweets replace the old."""
    source = read.source
    if source.keeps_all:
        return upgrade.drop_older_copies(update, read)
    if source.is_pipe or source.is_archive:
        return False
    if entry.reading:
        return entry.reading.is_start_of(source.path, source.reading)
    return bool(entry.counts and entry.counts.stamp == source.reading.stamp)


def _remakes_text(entry: SourceEntry, source: Source, folder: Path, has_grown: bool) -> bool:
    record = entry.cleaned.get(str(text_of(source.path, folder)))
    if not record or source.is_pipe:
        return False
    if has_grown and record.reading == entry.reading:
        return True
    return record.reading.is_start_of(source.path, source.reading)


def _with_only_pairs(update: Update, read: ReadSource) -> ReadSource:
    if not read.source.keeps_all:
        return read
    update.engine.view("tweets", read.files, TWEETS)
    file = update.write_file("SELECT * FROM tweets WHERE size(tags) > 1", order=["seconds"])
    return ReadSource(read.source, [file] if file else [])


STILL_THERE = f"""
SELECT count(DISTINCT {ARCHIVE_KEY}) FROM stored
SEMI JOIN {{archive}}_forgotten AS gone
ON gone.id = {ARCHIVE_KEY} AND gone.kind = '{schema.FORGOTTEN_TWEET}'
"""


def _forgotten_elsewhere(update: Update, sources: list[Source]) -> list[str]:
    """Return a line on each archive whose forgotten tweets other sources have brought too."""
    lines = []
    for archive in [source for source in sources if source.is_archive]:
        others = [entry for path, entry in update.catalog.sources.items() if path != archive.path]
        files = [file for entry in others for file in entry.files]
        count = 0
        for has_keys in {file.has_keys for file in files}:
            update.view(
                "stored", [file.name for file in files if file.has_keys == has_keys], TWEETS
            )
            (found,) = update.engine.query(STILL_THERE.format(archive=archive.id)).only_row()
            count += found
        if count:
            cure = "to remove them, `forget` those sources here"
            lines.append(f"forgotten in {archive.path}, but also in other sources: {count}; {cure}")
    return lines
