"""`tweet-archive add`: decide which sources to read, merge them in, and report.

pyarrow and DuckDB are slow to load, so they are imported only if some source has to be read.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure, Json
from tweet_reader.batch import Parser
from tweet_reader.paths import is_pipe
from tweet_reader.store_files import archive_files, is_lost
from tweet_reader.summary import name_files_without_tweets, sum_of_tallies
from tweet_reader.system import CORES
from tweet_tools.archive import schema
from tweet_tools.archive.schema import SOURCE_TABLES
from tweet_tools.cli.subcommands import Summary
from tweet_tools.export.text import storable
from tweet_tools.store.folder import Change
from tweet_tools.store.sources import archive_at, is_pickle, read_all

if TYPE_CHECKING:
    from tweet_tools.archive.intake import Intake

# Remembering which files were added, so that they are not read again.


CRAWL_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d{4}-\d\d-\d\d_(?P<topic>.+)_keywords_alpha_beta_\d+")
# Two keys of `index.json`. Each maps the paths of sources to their stamps and topics.
WHOLE = "sources"  # All that these hold is in the archive.
PARTIAL = "partial_sources"  # Something has been forgotten or lost since these were added.


class SourceFile(NamedTuple):
    """A source that `add` was given."""

    path: str
    topics: list[str]
    stamp: list[object] | None  # It changes whenever the file does, or the way it is read.

    @classmethod
    def of(cls, path: str, topics: Sequence[str], parser: Parser) -> SourceFile:
        return cls(path, [*topics, *_topics_in_name(path)], _stamp_of(path, parser))

    def topics_in(self, index: Json, key: str = WHOLE) -> set[str] | None:
        """Return the topics under which the file was added as it is now, or None if it was not."""
        entry = index.get(key, {}).get(os.path.realpath(self.path))
        if entry and entry["stamp"] == self.stamp:
            return set(entry["topics"])
        return None

    def is_in(self, index: Json) -> bool:
        known = self.topics_in(index)
        return known is not None and known.issuperset(self.topics)

    def enter_in(self, index: Json) -> None:
        if self.stamp:
            topics = sorted({*self.topics, *(self.topics_in(index) or ())})
            sources = index.setdefault(WHOLE, {})
            sources[os.path.realpath(self.path)] = {"stamp": self.stamp, "topics": topics}

    def with_earlier_topics(self, index: Json) -> SourceFile:
        earlier = self.topics_in(index, PARTIAL) or ()
        return self._replace(topics=[*self.topics, *earlier])


def mark_all_as_partial(index: Json, *, without_topics: Sequence[str] = ()) -> None:
    """Have each source read again when it is next added. Keep its topics, for a repair."""
    partial = index.setdefault(PARTIAL, {})
    for path, entry in index.pop(WHOLE, {}).items():
        earlier = partial.get(path)
        if earlier and earlier["stamp"] == entry["stamp"]:
            entry["topics"] = sorted({*entry["topics"], *earlier["topics"]})
        partial[path] = entry
    unwanted = set(map(storable, without_topics))
    for entry in partial.values():
        entry["topics"] = [topic for topic in entry["topics"] if storable(topic) not in unwanted]


def _topics_in_name(path: str) -> list[str]:
    match = CRAWL_NAME.match(Path(path).name)
    return [match["topic"]] if match and is_pickle(path) else []


def _stamp_of(path: str, parser: Parser) -> list[object] | None:
    """Return values that change whenever a file or its options do; None for a pipe or an archive.

    The file's ctime is among them, because unlike its mtime that cannot be set back.
    """
    if is_pipe(path) or archive_at(path) or not os.path.exists(path):
        return None
    stat = os.stat(path)
    options = [*parser.columns, parser.time_format]
    if parser.input_timezone:
        options.append(parser.input_timezone)
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, *options]


# One run of `add`.


@dataclass(kw_only=True)
class AddRun:
    """One run of `tweet-archive add`."""

    change: Change
    sources: list[SourceFile]
    parser: Parser  # With the user's --column and --time-format.
    memory: int
    quiet: bool
    unread: list[str]  # A line on each source that failed.

    def add(self) -> Summary:
        """Stage what the new and changed sources hold."""
        index = self.change.index
        archive_files(self.change.root, schema.all_files(index))  # None may be lost.
        before = schema.count_tweets(index)
        new = [source for source in self.sources if not source.is_in(index)]
        summary = self.read(new)
        unchanged = len(self.sources) - len(new)
        if unchanged:
            summary.lines.append(f"unchanged sources, not read again: {unchanged}")
        summary.lines.append(self.growth_since(before))
        return summary

    def repair(self) -> Summary:
        """Drop lost files from the index, and stage what every source holds."""
        from tweet_tools.archive.buckets import rebuild_lost_links

        index = self.change.index
        before_loss = schema.count_tweets(index)
        dropped = _drop_lost_buckets(self.change)
        before = schema.count_tweets(index)
        if dropped:
            mark_all_as_partial(index)
        summary = self.read([source.with_earlier_topics(index) for source in self.sources])
        if dropped and self.unread:  # After the commit, a lost file could no longer be restored.
            raise Failure(f"{self.unread[0]}; a repair needs every source. Nothing has changed")
        rebuilt = rebuild_lost_links(self.change)
        lines = [*dropped, *rebuilt, *summary.lines, self.growth_since(before)]
        warnings = list(summary.warnings)
        shortfall = before_loss - schema.count_tweets(index)
        if shortfall > 0:
            lines.append(f"fewer tweets than before the loss: {shortfall}; add their sources too")
            warnings.append(lines[-1])
        return Summary(lines, warnings)

    def read(self, sources: list[SourceFile]) -> Summary:
        if not sources:
            return Summary([])
        intakes = _take_in_all(self.change, sources, self.parser, quiet=self.quiet)
        if len(sources) == len(self.sources) and all(intake.passed_over for intake in intakes):
            raise Failure(intakes[0].passed_over)
        _stage(self.change, sources, intakes, memory=self.memory, quiet=self.quiet)
        self.unread += [intake.unread for intake in intakes if intake.unread]
        return _report(intakes)

    def growth_since(self, before: int) -> str:
        after = schema.count_tweets(self.change.index)
        return f"new tweets: {after - before}, now in the archive: {after}"


# Reading and merging the sources that are new or have changed.


PICKLES_AT_ONCE = 100 << 20  # Bytes on disk. In memory they take several times that.
MAX_WORKERS = 4
WHY_REJECTED = "for want of a numeric id, a numeric author or a time"


def _take_in_all(
    change: Change, sources: list[SourceFile], parser: Parser, *, quiet: bool
) -> list[Intake]:
    """Read some files, each under its topics. Return what became of each."""
    from tweet_tools.archive.intake import Intake, take_in

    jobs = [
        Intake(source.path, change.scratch / str(number), source.topics, parser)
        for number, source in enumerate(sources)
    ]
    return list(read_all(take_in, jobs, workers=_workers_for(sources), quiet=quiet))


def _stage(
    change: Change, sources: list[SourceFile], intakes: list[Intake], *, memory: int, quiet: bool
) -> None:
    """Merge what the files held, and note in the index which need not be read again."""
    from tweet_tools.archive.intake import join_small_files

    rejected = sum(intake.rejected["tweets"] for intake in intakes)
    if rejected and not any(intake.taken["tweets"] for intake in intakes):
        cure = "if the fields have other names, give --column id=NAME and --column author=NAME"
        raise Failure(f"none of the {rejected} tweets could be stored, {WHY_REJECTED}; {cure}")
    join_small_files(change.scratch)
    from tweet_tools.archive.merge import merge  # Only now, so that no worker carries DuckDB.

    incoming = sum(intake.taken.total() for intake in intakes)
    merge(change, incoming, memory=memory, quiet=quiet)
    done = {intake.path for intake in intakes if intake.is_done}
    for source in sources:
        if source.path in done:
            source.enter_in(change.index)


def _workers_for(sources: list[SourceFile]) -> int:
    largest_pickle = 1
    for source in sources:
        if is_pickle(source.path) and os.path.isfile(source.path):
            largest_pickle = max(largest_pickle, os.path.getsize(source.path))
    return max(1, min(CORES, MAX_WORKERS, PICKLES_AT_ONCE // largest_pickle))


def _report(intakes: list[Intake]) -> Summary:
    """Say what was read, and what was not kept."""
    taken = sum((intake.taken for intake in intakes), Counter[str]())
    rejected = sum((intake.rejected for intake in intakes), Counter[str]())
    misfits = sum((intake.misfits for intake in intakes), Counter[str]())
    dropped = Counter(name for intake in intakes for name in sorted(intake.dropped))
    tally = sum_of_tallies(intake.tally for intake in intakes)
    read = ", ".join(f"{name}: {taken[name]}" for name in SOURCE_TABLES)
    lines = [*tally.faults, f"read {read}, notices: {tally.notices}, damaged: {tally.damaged}"]
    lines += [remark.text for remark in tally.remarks if remark.is_about_fields]
    passed_over = [intake.path for intake in intakes if intake.passed_over]
    if passed_over:
        lines.append(name_files_without_tweets(passed_over))
    losses = {
        f"not stored, {WHY_REJECTED}": rejected,
        "values stored as null, because they do not fit their column": misfits,
        "columns not kept, with the number of sources that have them": dropped,
    }
    for title, counts in losses.items():
        if counts:
            listed = ", ".join(f"{name!a}: {count}" for name, count in counts.items())
            lines.append(f"{title}: {listed}")
    warnings = [tally.warning()]
    if rejected["tweets"]:
        warnings.append(f"tweets not stored, {WHY_REJECTED}: {rejected['tweets']}")
    return Summary(lines, warnings)


# `add --repair`, after some files of the archive were lost.


def _drop_lost_buckets(change: Change) -> list[str]:
    """Take them out of the index. Return a line on each."""
    lines = []
    for shelf in sorted(change.index["shelves"]):
        kept = []
        for bucket in schema.buckets(change.index, shelf):
            if is_lost(change.root / bucket.name(shelf)):
                change.retired |= bucket.file_names(shelf)
                lines.append(f"dropped the lost {bucket.name(shelf)} (rows: {bucket.rows})")
            else:
                kept.append(bucket)
        schema.set_buckets(change.index, shelf, kept)
    return lines
