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
from tweet_reader.store_files import end_of_parquet

FORMAT = "edge warehouse"
VERSION = 3
URI = re.compile(r"[a-z][a-z0-9+.-]*://")
PIPE = "pipe:"  # With a hash of its tweets, this is a pipe's path.
SECONDS_A_DAY = 86400
Stamp = list[int]  # A source's size and time, which tell whether it has changed. A pipe's is empty.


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
    """The tweets that one reading of a source added."""

    name: str


@dataclass(kw_only=True)
class OldCounts(TimeRange):
    """What version 1 kept of a source: counts, and no tweets."""

    stamp: Stamp
    whole: str | None  # The file of all of them.
    kept: str | None  # The file of those that no tweets have replaced yet.

    def file_names(self) -> set[str]:
        return {name for name in (self.whole, self.kept) if name}


@dataclass(kw_only=True)
class SourceEntry(TimeRange):
    """What the index records of one source."""

    stamp: Stamp | None = None  # None while it is known only by its old counts.
    tweets_read: int | None = None  # At its last reading. None if an older version did that.
    cleaned: dict[str, Stamp] = field(default_factory=dict)  # Its texts, and when each was made.
    files: list[TweetsFile] = field(default_factory=list)
    counts: OldCounts | None = None

    @property
    def last_stamp(self) -> Stamp | None:
        """The source's size and time when any version last read it."""
        if self.stamp is None and self.counts:
            return self.counts.stamp
        return self.stamp

    @property
    def has_version_2_tweets(self) -> bool:
        return self.tweets_read is None and bool(self.files)

    def file_names(self) -> Iterator[str]:
        for file in self.files:
            yield file.name
        if self.counts:
            yield from self.counts.file_names()

    @classmethod
    def from_json(cls, stored: Json) -> SourceEntry:
        return cls(
            first=stored["first"],
            last=stored["last"],
            stamp=stored["stamp"],
            tweets_read=stored["tweets_read"],
            cleaned=stored["cleaned"],
            files=[TweetsFile(**file) for file in stored["files"]],
            counts=OldCounts(**stored["counts"]) if "counts" in stored else None,
        )

    @classmethod
    def from_version_2(cls, stored: Json) -> SourceEntry:
        entry = cls.from_json(stored | {"tweets_read": None, "cleaned": {}})
        if stored["cleaned"]:
            entry.cleaned[stored["cleaned"]] = entry.last_stamp or []
        return entry

    @classmethod
    def from_version_1(cls, stored: Json, root: Path) -> SourceEntry:
        name = f"sources/{stored['id']}.parquet"
        file = name if (root / name).exists() else None  # A source without pairs has none.
        period = {"first": stored["first"], "last": stored["last"]}
        counts = OldCounts(stamp=stored["stamp"], whole=file, kept=file, **period)
        cleaned = {stored["cleaned"]: stored["stamp"]} if stored["cleaned"] else {}
        return cls(cleaned=cleaned, counts=counts, **period)

    def to_json(self) -> Json:
        stored = asdict(self)
        if self.counts is None:
            del stored["counts"]
        return stored


@dataclass(kw_only=True)
class Catalog:
    """The contents of `index.json`."""

    ignore_case: bool
    version: int = VERSION
    days: list[int] = field(default_factory=list)  # Of `edge`, from 1970. Version 1 lists none.
    checks: dict[int, int | None] = field(default_factory=dict)  # Of those, from version 3 on.
    sources: dict[str, SourceEntry] = field(default_factory=dict)  # By path.

    @classmethod
    def from_json(cls, index: Json, root: Path) -> Catalog:
        catalog = cls(ignore_case=index["ignore_case"], version=index["version"])
        if catalog.version >= 2:
            catalog.days = index["days"]
        if catalog.version >= 3:
            catalog.checks = {int(day): check for day, check in index["checks"].items()}
        for path, stored in index["sources"].items():
            if catalog.version == 1:
                catalog.sources[path] = SourceEntry.from_version_1(stored, root)
            elif catalog.version == 2:
                catalog.sources[path] = SourceEntry.from_version_2(stored)
            else:
                catalog.sources[path] = SourceEntry.from_json(stored)
        return catalog

    def to_json(self) -> Json:
        return {
            "version": self.version,
            "ignore_case": self.ignore_case,
            "days": self.days,
            "checks": {str(day): self.checks[day] for day in self.days},
            "sources": {path: entry.to_json() for path, entry in self.sources.items()},
        }

    def old_counts(self) -> list[OldCounts]:
        return [entry.counts for entry in self.sources.values() if entry.counts]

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
    return "s" + os.urandom(8).hex()  # It names a view too, so it starts with a letter.


def day_file(day: int) -> str:
    date = time.gmtime(day * SECONDS_A_DAY)
    return f"edge/year={date.tm_year}/month={date.tm_mon}/day={date.tm_mday}/pairs.parquet"


def check_of(path: Path) -> int | None:
    """Return a checksum of a Parquet file's footer, which has its columns' sizes and ranges."""
    end = end_of_parquet(path)
    return None if end is None else zlib.crc32(end)
