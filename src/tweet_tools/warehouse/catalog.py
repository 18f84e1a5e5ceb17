"""The warehouse's index, as docs/warehouse.md has it: sources, their files, and days."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from average_degree import Json

FORMAT = "edge warehouse"
VERSION = 2
SECONDS_A_DAY = 86400
Stamp = list[int]  # A source's size and time, which tell whether it has changed. A pipe's is empty.


@dataclass(kw_only=True)
class Dated:
    """Whatever holds tweets, with the times of its oldest and newest, if it has any."""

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

    def contains(self, other: Dated) -> bool:
        ours, theirs = self.seconds, other.seconds
        return ours.start <= theirs.start and theirs.stop <= ours.stop

    def overlaps(self, other: Dated) -> bool:
        ours, theirs = self.seconds, other.seconds
        return max(ours.start, theirs.start) < min(ours.stop, theirs.stop)

    def days_among(self, days: Iterable[int]) -> set[int]:
        if self.first is None or self.last is None:
            return set()
        own_days = range(self.first // SECONDS_A_DAY, self.last // SECONDS_A_DAY + 1)
        return set(own_days).intersection(days)


@dataclass(kw_only=True)
class TweetsFile(Dated):
    """The tweets that one reading of a source added."""

    name: str


@dataclass(kw_only=True)
class OldCounts(Dated):
    """What version 1 kept of a source: counts, and no tweets."""

    stamp: Stamp
    whole: str | None  # The file of all of them.
    kept: str | None  # The file of those that no tweets have replaced yet.

    def file_names(self) -> set[str]:
        return {name for name in (self.whole, self.kept) if name}


@dataclass(kw_only=True)
class Entry(Dated):
    """One source."""

    stamp: Stamp | None = None  # None while it is known only by its old counts.
    cleaned: str | None = None  # The file of its cleaned text.
    unicode: int = 0  # How many of those texts held any.
    files: list[TweetsFile] = field(default_factory=list)
    counts: OldCounts | None = None

    def file_names(self) -> Iterator[str]:
        for file in self.files:
            yield file.name
        if self.counts:
            yield from self.counts.file_names()

    def has_old_counts_of(self, stamp: Stamp) -> bool:
        return self.counts is not None and self.counts.stamp == stamp

    @classmethod
    def from_json(cls, stored: Json) -> Entry:
        return cls(
            first=stored["first"],
            last=stored["last"],
            stamp=stored["stamp"],
            cleaned=stored["cleaned"],
            unicode=stored["unicode"],
            files=[TweetsFile(**file) for file in stored["files"]],
            counts=OldCounts(**stored["counts"]) if "counts" in stored else None,
        )

    @classmethod
    def from_version_1(cls, stored: Json, root: Path) -> Entry:
        name = f"sources/{stored['id']}.parquet"
        file = name if (root / name).exists() else None  # A source without pairs has none.
        period = {"first": stored["first"], "last": stored["last"]}
        counts = OldCounts(stamp=stored["stamp"], whole=file, kept=file, **period)
        return cls(cleaned=stored["cleaned"], unicode=stored["unicode"], counts=counts, **period)

    def to_json(self) -> Json:
        stored = asdict(self)
        if self.counts is None:
            del stored["counts"]
        return stored


@dataclass(kw_only=True)
class Catalog:
    ignore_case: bool
    version: int = VERSION
    days: list[int] = field(default_factory=list)  # Of `edge`, from 1970. Version 1 lists none.
    sources: dict[str, Entry] = field(default_factory=dict)  # By path.

    @classmethod
    def from_json(cls, index: Json, root: Path) -> Catalog:
        catalog = cls(ignore_case=index["ignore_case"], version=index["version"])
        if catalog.version == 1:
            for path, stored in index["sources"].items():
                catalog.sources[path] = Entry.from_version_1(stored, root)
        else:
            catalog.days = index["days"]
            for path, stored in index["sources"].items():
                catalog.sources[path] = Entry.from_json(stored)
        return catalog

    def to_json(self) -> Json:
        return {
            "version": self.version,
            "ignore_case": self.ignore_case,
            "days": self.days,
            "sources": {path: entry.to_json() for path, entry in self.sources.items()},
        }

    def old_counts(self) -> list[OldCounts]:
        return [entry.counts for entry in self.sources.values() if entry.counts]

    def period(self) -> Dated:
        whole = Dated()
        for entry in self.sources.values():
            whole.cover(entry.first, entry.last)
        return whole


def day_file(day: int) -> str:
    date = time.gmtime(day * SECONDS_A_DAY)
    return f"edge/year={date.tm_year}/month={date.tm_mon}/day={date.tm_mday}/pairs.parquet"


def lost_days(root: Path, days: Iterable[int]) -> list[int]:
    return [day for day in days if not (root / day_file(day)).exists()]
