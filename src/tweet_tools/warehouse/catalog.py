"""The warehouse's index, as docs/warehouse.md has it: sources, their files, and days."""

from __future__ import annotations

import os
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from average_degree import Json
from tweet_reader.files.store_files import end_of_parquet
from tweet_tools.store.readings import Reading, Stamp, VagueRecords

FORMAT = "edge warehouse"
VERSION = 4
URI = re.compile(r"[a-z][a-z0-9+.-]*://")
PIPE = "pipe:"  # With a hash of its tweets, this is a pipe's path.
SECONDS_A_DAY = 86400


@dataclass(kw_only=True)
class TimeRange:
    """The times of the oldest and the newest tweet of a source or a file, if it has any."""

    first: int | None = None
    last: int | None = None

    def cover(self, *times: int | None) -> None:
        known = [time for time in (self.first, self.last, *times) if time is not None]
        self.first = min(known, default=None)
        self.last = max(known, default=None)

    @property
    def seconds(self) -> range:
        if self.first is None or self.last is None:
            return range(0)
        return range(self.first, self.last + 1)

    @property
    def days(self) -> range:
        if self.first is None or self.last is None:
            return range(0)
        return range(self.first // SECONDS_A_DAY, self.last // SECONDS_A_DAY + 1)

    def contains(self, other: TimeRange) -> bool:
        ours, theirs = self.seconds, other.seconds
        return ours.start <= theirs.start and theirs.stop <= ours.stop

    def overlaps(self, other: TimeRange) -> bool:
        ours, theirs = self.seconds, other.seconds
        return max(ours.start, theirs.start) < min(ours.stop, theirs.stop)

    def days_among(self, days: Iterable[int]) -> set[int]:
        return set(self.days).intersection(days)


@dataclass(kw_only=True)
class TweetsFile(TimeRange):
    """The tweets of one reading of a source, or those of them that a later one did not have."""

    name: str
    is_latest: bool = False  # Whether it has those of the last reading.
    has_keys: bool = True  # Files from before version 4 have none.


@dataclass(kw_only=True)
class OldCounts(TimeRange):
    """What version 1 kept of a source: counts, and no tweets."""

    stamp: Stamp
    whole: str | None  # The file of all of them.
    kept: str | None  # The file of those that no tweets have replaced yet.

    def file_names(self) -> set[str]:
        return {name for name in (self.whole, self.kept) if name}


@dataclass(kw_only=True)
class CleanedText:
    """A text that `--cleaned` wrote."""

    reading: Reading  # The reading of the source from which the text was made.
    relative_path: str | None  # From the warehouse, by which it is found if both have moved.


@dataclass(kw_only=True)
class RotatedReading:
    """What a path held before it got other contents. That file may turn up under another name."""

    reading: Reading
    file: str | None  # The name of the `TweetsFile` with those of its tweets that only it had.


@dataclass(kw_only=True)
class SourceEntry(TimeRange):
    """What the index records of one source."""

    reading: Reading | None = None  # The last. None if it has only old counts, or has moved.
    tweets_read: int | None = None  # At that reading. None if version 1 or 2 did it.
    earlier: TimeRange = field(default_factory=TimeRange)  # Of what it had before a rotation.
    cleaned: dict[str, CleanedText] = field(default_factory=dict)  # By path.
    files: list[TweetsFile] = field(default_factory=list)
    vague_files: VagueRecords = field(default_factory=VagueRecords)
    counts: OldCounts | None = None
    rotated: list[RotatedReading] = field(default_factory=list)
    former_paths: list[str] = field(default_factory=list)  # From which it has moved here.

    @property
    def has_moved_away(self) -> bool:
        """Whether the file that was last read at this path has been rolled up under another."""
        return self.reading is None and self.counts is None

    def latest_files(self) -> list[TweetsFile]:
        return [file for file in self.files if file.is_latest]

    def reader_of(self, file: TweetsFile) -> int:
        """Return the version of the reader that gave a file's tweets, or 0 if that is not known."""
        if file.is_latest and self.reading:
            return self.reading.reader
        return next((each.reading.reader for each in self.rotated if each.file == file.name), 0)

    def file_names(self) -> Iterator[str]:
        for file in self.files:
            yield file.name
        if self.counts:
            yield from self.counts.file_names()

    @classmethod
    def from_json(cls, stored: Json) -> SourceEntry:
        cleaned = {}
        for path, text in stored["cleaned"].items():
            reading = Reading.from_json(text["reading"])
            cleaned[path] = CleanedText(reading=reading, relative_path=text["relative_path"])
        last_reading = Reading.from_json(stored["reading"]) if stored["reading"] else None
        counts = OldCounts(**stored["counts"]) if stored["counts"] else None
        rotated = [
            RotatedReading(reading=Reading.from_json(each["reading"]), file=each["file"])
            for each in stored.get("rotated", ())  # Version 2.0.0 has none.
        ]
        return cls(
            first=stored["first"],
            last=stored["last"],
            reading=last_reading,
            tweets_read=stored["tweets_read"],
            earlier=TimeRange(**stored["earlier"]),
            cleaned=cleaned,
            files=[TweetsFile(**file) for file in stored["files"]],
            vague_files=VagueRecords.from_json(stored["vague_files"]),
            counts=counts,
            rotated=rotated,
            former_paths=stored.get("former_paths", []),
        )


@dataclass(kw_only=True)
class Catalog:
    """The contents of `index.json`."""

    ignore_case: bool
    version: int = VERSION
    days: list[int] = field(default_factory=list)  # Of `edge`, from 1970. Version 1 lists none.
    checks: dict[int, int | None] = field(default_factory=dict)  # Of those, from version 3 on.
    sources: dict[str, SourceEntry] = field(default_factory=dict)  # By path.

    @classmethod
    def from_json(cls, index: Json) -> Catalog:
        """Read an index that has this version's keys. `upgrade.load_catalog` reads any."""
        return cls(
            ignore_case=index["ignore_case"],
            version=index["version"],
            days=index["days"],
            checks={int(day): check for day, check in index["checks"].items()},
            sources={path: SourceEntry.from_json(each) for path, each in index["sources"].items()},
        )

    def to_json(self) -> Json:
        return {
            "version": self.version,
            "ignore_case": self.ignore_case,
            "days": self.days,
            "checks": {str(day): self.checks[day] for day in self.days},
            "sources": {path: asdict(entry) for path, entry in self.sources.items()},
        }

    def old_counts(self) -> list[OldCounts]:
        return [entry.counts for entry in self.sources.values() if entry.counts]

    def vague_files(self) -> Iterator[VagueRecords]:
        return (entry.vague_files for entry in self.sources.values())

    def period(self) -> TimeRange:
        whole = TimeRange()
        for entry in self.sources.values():
            whole.cover(entry.first, entry.last)
        return whole

    def lost_days(self, root: Path) -> list[int]:
        """Return those whose file is missing, cut short, or another, such as a backup's."""
        lost = []
        for day in self.days:
            check = check_of(root / day_file(day))
            if check is None or check != self.checks.get(day, check):
                lost.append(day)
        return lost


def new_id() -> str:
    return "s" + os.urandom(8).hex()  # The id also names a view, which must start with a letter.


def day_file(day: int) -> str:
    date = time.gmtime(day * SECONDS_A_DAY)
    return f"edge/year={date.tm_year}/month={date.tm_mon}/day={date.tm_mday}/pairs.parquet"


def check_of(path: Path) -> int | None:
    """Return a checksum of a Parquet file's footer, which has its columns' sizes and ranges."""
    end = end_of_parquet(path)
    return None if end is None else zlib.crc32(end)
