"""The index's record of the sources that were added, and what it means for the next `add`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path

from average_degree import Json
from tweet_reader.files.paths import is_pipe
from tweet_reader.files.store_files import last_bytes
from tweet_tools.archive.upgrade import records_of_sources
from tweet_tools.export.text import storable
from tweet_tools.store.folder import Change
from tweet_tools.store.readings import (
    FieldOptions,
    KnownFiles,
    Reading,
    VagueRecords,
    retire_unused_records,
)
from tweet_tools.store.sources import archive_at, is_pickle

CRAWL_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d{4}-\d\d-\d\d_(?P<topic>.+)_keywords_alpha_beta_\d+")


@dataclass(frozen=True, kw_only=True)
class LastRow:
    """The last tweet of a table whose last row may be unfinished; see `last_rows`."""

    place: int  # Among the table's tweets, from 0.
    key: int
    author_key: int


@dataclass(kw_only=True, eq=False)
class AddedSource:
    """What the index records of one source."""

    path: str  # Absolute, with symbolic links resolved.
    reading: Reading  # The last.
    topics: list[str]
    is_whole: bool = True  # If not, the archive has lost some of it, or may take more of it now.
    gave_tweets: bool
    has_real_ids: bool = False
    last_row: LastRow | None = None
    vague_files: VagueRecords = field(default_factory=VagueRecords)

    @classmethod
    def from_json(cls, stored: Json) -> AddedSource:
        last_row = stored.get("last_row")
        return cls(
            path=stored["path"],
            reading=Reading.from_json(stored["reading"]),
            topics=stored["topics"],
            is_whole=stored.get("is_whole", True),
            gave_tweets=stored["gave_tweets"],
            has_real_ids=stored.get("has_real_ids", False),
            last_row=LastRow(**last_row) if last_row else None,
            vague_files=VagueRecords.from_json(stored.get("vague_files", {})),
        )


@dataclass
class AddedSources:
    """All that the index records of its sources."""

    by_path: dict[str, AddedSource]
    rotated: list[AddedSource]  # Files whose paths now have other contents, as after a rotation.

    @classmethod
    def of(cls, root: Path, index: Json) -> AddedSources:
        stored = records_of_sources(root, index)
        return cls(
            by_path={path: AddedSource.from_json(entry) for path, entry in stored.items()},
            rotated=list(map(AddedSource.from_json, index.get("rotated_sources", ()))),
        )

    def save_in(self, change: Change) -> None:
        change.index["sources"] = {path: asdict(entry) for path, entry in self.by_path.items()}
        change.index["rotated_sources"] = list(map(asdict, self.rotated))
        retire_unused_records(change, self.vague_files())

    def values(self) -> Iterator[AddedSource]:
        return chain(self.by_path.values(), self.rotated)

    def put(self, new: AddedSource, *, continued: AddedSource | None) -> None:
        """Record a reading. It replaces the record that it continues, whatever path that has."""
        if continued and self.by_path.get(continued.path) is continued:
            del self.by_path[continued.path]
        elif continued and continued in self.rotated:
            self.rotated.remove(continued)
        displaced = self.by_path.get(new.path)
        if displaced and displaced.gave_tweets:
            self.rotated.append(displaced)
        self.by_path[new.path] = new

    def vague_files(self) -> Iterator[VagueRecords]:
        return (entry.vague_files for entry in self.values())

    def mark_all_as_partial(self) -> None:
        """Have each source read again when it is next added."""
        for entry in self.values():
            entry.is_whole = False

    def remove_topics(self, topics: Sequence[str]) -> None:
        unwanted = set(map(storable, topics))
        for entry in self.values():
            entry.topics = [topic for topic in entry.topics if storable(topic) not in unwanted]


@dataclass(frozen=True, kw_only=True)
class SourceFile:
    """A source that `add` was given."""

    path: str
    topics: list[str]  # The topics that this run gives to the source.
    options: FieldOptions
    reading: Reading | None = None  # None for a pipe or an archive, which are always read.
    last: AddedSource | None = None  # The record of its path.
    moved_from: AddedSource | None = None  # The record of the source's earlier path.

    @classmethod
    def all_of(
        cls, paths: Iterable[str], topics: Sequence[str], options: FieldOptions, added: AddedSources
    ) -> Iterator[SourceFile]:
        known = KnownFiles(added.values())
        for path in paths:
            source = cls(path=path, topics=[*topics, *_topics_in_name(path)], options=options)
            if is_pipe(path) or archive_at(path) or not os.path.exists(path):
                yield source
                continue
            stat = os.stat(path)
            stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]  # ctime cannot be set back.
            real_path = os.path.realpath(path)
            last = added.by_path.get(real_path)
            plan = known.plan(real_path, stamp, options, last)
            yield replace(
                source,
                options=plan.reading.options,
                reading=plan.reading,
                last=last,
                moved_from=plan.moved_from,
            )

    @property
    def is_unchanged(self) -> bool:
        """Whether reading it again would add nothing."""
        if not self.last or not self.last.is_whole or self.reading != self.last.reading:
            return False
        return set(self.last.topics).issuperset(self.topics)

    def continued(self) -> AddedSource | None:
        """Return the record of its last reading, if the file still has all that it had then."""
        last = self.moved_from or self.last
        if last and self.reading and last.reading.is_start_of(self.path, self.reading):
            return last
        return None

    def ends_with_whole_line(self) -> bool:
        """Return whether the reading surely stopped at the end of a line."""
        if not self.reading or not os.path.isfile(self.path):
            return False
        has_grown_since = os.path.getsize(self.path) != self.reading.size
        return not has_grown_since and last_bytes(Path(self.path), 1) == b"\n"

    def all_topics(self, *, is_repair: bool) -> list[str]:
        """A file that is as it was keeps its topics. In a repair, so does one that has grown."""
        last = self.continued()
        topics = set(self.topics)
        if last and self.reading:
            has_grown = last.reading.size < self.reading.size
            if is_repair or not has_grown:
                topics.update(last.topics)
        return sorted(topics)


def _topics_in_name(path: str) -> list[str]:
    match = CRAWL_NAME.match(Path(path).name)
    return [match["topic"]] if match and is_pickle(path) else []
