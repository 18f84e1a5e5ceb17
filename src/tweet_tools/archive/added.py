"""The index's record of the sources that were added, and what it means for the next `add`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from average_degree import Json
from tweet_reader.paths import is_pipe
from tweet_reader.store_files import ARCHIVE_VERSION
from tweet_tools.archive.upgrade import sources_of_version_1
from tweet_tools.export.text import storable
from tweet_tools.store.folder import Change
from tweet_tools.store.readings import FieldOptions, Reading, VagueRecords, retire_unused_records
from tweet_tools.store.sources import archive_at, is_pickle

CRAWL_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d{4}-\d\d-\d\d_(?P<topic>.+)_keywords_alpha_beta_\d+")


@dataclass(kw_only=True)
class AddedSource:
    """What the index records of one source."""

    reading: Reading  # The last.
    topics: list[str]
    is_whole: bool = True  # If not, the archive has lost some of it, or may take more of it now.
    has_real_ids: bool = False
    vague_files: VagueRecords = field(default_factory=VagueRecords)

    @classmethod
    def from_json(cls, stored: Json) -> AddedSource:
        return cls(
            reading=Reading.from_json(stored["reading"]),
            topics=stored["topics"],
            is_whole=stored.get("is_whole", True),
            has_real_ids=stored.get("has_real_ids", False),
            vague_files=VagueRecords.from_json(stored.get("vague_files", {})),
        )


class AddedSources(dict[str, AddedSource]):
    """All that the index records of its sources, by their real paths."""

    @classmethod
    def of(cls, index: Json) -> AddedSources:
        is_older = index["version"] < ARCHIVE_VERSION
        stored = sources_of_version_1(index) if is_older else index["sources"]
        return cls({path: AddedSource.from_json(entry) for path, entry in stored.items()})

    def save_in(self, change: Change) -> None:
        change.index["sources"] = {path: asdict(entry) for path, entry in self.items()}
        retire_unused_records(change, self.vague_files())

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
    topics: list[str]  # Those that this run gives it.
    options: FieldOptions
    reading: Reading | None = None  # None for a pipe or an archive, which are always read.
    last: AddedSource | None = None  # The record of its path.

    @classmethod
    def of(
        cls, path: str, topics: Sequence[str], options: FieldOptions, added: AddedSources
    ) -> SourceFile:
        topics = [*topics, *_topics_in_name(path)]
        if is_pipe(path) or archive_at(path) or not os.path.exists(path):
            return cls(path=path, topics=topics, options=options)
        stat = os.stat(path)
        stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]  # ctime cannot be set back.
        last = added.get(os.path.realpath(path))
        reading = Reading.plan(path, stamp, options, last.reading if last else None)
        return cls(path=path, topics=topics, options=reading.options, reading=reading, last=last)

    @property
    def is_unchanged(self) -> bool:
        """Whether reading it again would add nothing."""
        if not self.last or not self.last.is_whole or self.reading != self.last.reading:
            return False
        return set(self.last.topics).issuperset(self.topics)

    def continued(self) -> AddedSource | None:
        """Return the record of its path, if the file still has all that it had then."""
        if self.last and self.reading and self.last.reading.is_start_of(self.path, self.reading):
            return self.last
        return None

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
