"""What a store records of each reading of a source, and so when it must read the source again."""

from __future__ import annotations

import argparse
import hashlib
import os
import struct
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from average_degree import Failure, Json
from tweet_tools.store.folder import Change

if TYPE_CHECKING:
    from tweet_reader.model.duplicates import VagueFile

# Raise this with any change to the reader that can make an unchanged file give other tweets. The
# stores then read each source again when it is next given. Releases that recorded none count as 0.
READER_VERSION = 4
END_OF_FILE = 16 << 10  # Bytes at each end, by which a file is recognised after it has grown.
Stamp = list[int]  # A source's size and times, which tell whether it has changed.


@dataclass(frozen=True, kw_only=True)
class FieldOptions:
    """The user's --column, --time-format, --input-timezone and --encoding."""

    columns: tuple[str, ...] = ()
    time_format: str | None = None
    input_timezone: str | None = None
    encoding: str | None = None

    @classmethod
    def of(cls, args: argparse.Namespace) -> FieldOptions:
        return cls(
            columns=tuple(sorted(set(args.column))),
            time_format=args.time_format,
            input_timezone=args.input_timezone,
            encoding=args.encoding,
        )

    def as_keywords(self) -> Json:
        """Return the options as a `Parser` takes them."""
        return asdict(self)

    def column_for(self, role: str) -> str | None:
        from tweet_reader.columns.column_names import parse_options  # A query needs no reader.

        return parse_options(self.columns).get(role)

    @property
    def choose_hashtags(self) -> bool:
        """Whether the user has said which column gives the hashtags."""
        return self.column_for("hashtags") is not None or self.column_for("text") is not None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a source was read, or is about to be."""

    stamp: Stamp  # The size comes first, and then the time of the last write. A pipe's is empty.
    ends: str | None = None  # A hash of the file's first and last bytes, if it is a local file.
    start: int | None = None  # The last of its `checks_of_start`. Version 2.0.0 recorded none.
    reader: int = READER_VERSION
    options: FieldOptions = FieldOptions()

    @classmethod
    def from_json(cls, stored: Json) -> Reading:
        options = FieldOptions(
            columns=tuple(stored["options"]["columns"]),
            time_format=stored["options"]["time_format"],
            input_timezone=stored["options"]["input_timezone"],
            encoding=stored["options"].get("encoding"),  # Version 2.0.0 has none.
        )
        return cls(
            stamp=stored["stamp"],
            ends=stored["ends"],
            start=stored.get("start"),
            reader=stored["reader"],
            options=options,
        )

    @classmethod
    def of_older_release(cls, stamp: Stamp, options: FieldOptions) -> Json:
        """Return what the index of today would hold for a reading by a release that kept less."""
        return asdict(cls(stamp=stamp, reader=0, options=options))

    @classmethod
    def plan(cls, path: str, stamp: Stamp, given: FieldOptions, last: Reading | None) -> Reading:
        """Return how a source is to be read. Without options, it keeps those that it had."""
        if last and last.stamp == stamp:
            options = last.options if given == FieldOptions() else given
            if last.is_current_under(options):
                return last
        ends = _hash_of_ends(path, stamp)
        start = checks_of_start(path, stamp)[-1] if ends else None
        reading = cls(stamp=stamp, ends=ends, start=start, options=given)
        if last and given == FieldOptions() and last.is_start_of(path, reading):
            return replace(reading, options=last.options)
        return reading

    @property
    def size(self) -> int:
        return self.stamp[0]

    def is_start_of(self, path: str, later: Reading) -> bool:
        """Return whether a source still has all that this reading saw. It may have grown."""
        if self.ends is None:
            return self.stamp[:2] == later.stamp[:2]
        return self.size <= later.size and self.ends == _hash_of_ends(path, self.stamp)

    def is_still_at(self, path: str) -> bool:
        """Return whether a path has a file with all that this reading saw."""
        if not os.path.isfile(path):
            return False
        stat = os.stat(path)
        now = Reading(stamp=[stat.st_size, stat.st_mtime_ns])
        return self.stamp[:2] == now.stamp or self.is_start_of(path, now)

    def is_current_under(self, options: FieldOptions) -> bool:
        """Return whether today's reader, with some options, would read the source as this did."""
        return self.reader == READER_VERSION and self.options == options


def _hash_of_ends(path: str, stamp: Stamp) -> str | None:
    """Hash both ends of as much of a file as it had when it was stamped."""
    if not stamp or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    size = stamp[0]
    length = min(size, END_OF_FILE)
    with open(path, "rb") as file:
        start = file.read(length)
        file.seek(size - length)
        end = file.read(length)
    return hashlib.blake2b(start + end, digest_size=16).hexdigest()


def checks_of_start(path: str, stamp: Stamp) -> list[int]:
    """Return the CRC-32 of a file's first 0, 1, 2, 4, 8… bytes. Growing only extends this list."""
    with open(path, "rb") as file:
        start = file.read(min(stamp[0], END_OF_FILE))
    lengths = [2**power for power in range(len(start).bit_length())]
    return [zlib.crc32(start[:length]) for length in (0, *lengths)]


# Recognising a file that was read under another path, as before a folder was renamed or a log was
# rotated.


class FileRecord(Protocol):
    """A store's record of a file's last reading at some path."""

    @property
    def path(self) -> str: ...

    @property
    def reading(self) -> Reading: ...

    @property
    def gave_tweets(self) -> bool: ...


Record = TypeVar("Record", bound=FileRecord)
OLDER_RECORDS_TRIED = 100  # Without a `start`, each record costs a look into each new file.


@dataclass(frozen=True)
class FilePlan(Generic[Record]):
    """How a file is to be read."""

    reading: Reading
    moved_from: Record | None = None  # If it was last read under another path, which has lost it.


class KnownFiles(Generic[Record]):
    """Finds the record of a file by the file's contents."""

    def __init__(self, records: Iterable[Record]) -> None:
        # A file without tweets may be only a header, with which many other files start too.
        self.records = [each for each in records if each.gave_tweets and each.reading.ends]
        self.by_ends = defaultdict(list)
        self.by_start = defaultdict(list)
        for record in self.records:
            self.by_ends[record.reading.ends].append(record)
            self.by_start[record.reading.start].append(record)

    @cached_property
    def lost_without_start(self) -> list[Record]:
        """The most recently written of the files that have no `start`, and have left their path."""
        records = sorted(self.by_start[None], key=lambda each: each.reading.stamp[1], reverse=True)
        return list(islice(filter(_has_left_its_path, records), OLDER_RECORDS_TRIED))

    def plan(
        self, path: str, stamp: Stamp, given: FieldOptions, last: Record | None
    ) -> FilePlan[Record]:
        """Return how a file is to be read. `last` is the record of its path.

        Unless some are given, the file keeps the options of a recorded one that it equals, or of
        one that it continues and that has left its path.
        """
        reading = Reading.plan(path, stamp, given, last.reading if last else None)
        if not self.records or not reading.ends or last and _is_continued(last, reading):
            return FilePlan(reading)
        equal = [each for each in self.by_ends[reading.ends] if each.reading.size == reading.size]
        shorter = [each for check in checks_of_start(path, stamp) for each in self.by_start[check]]
        candidates = [*equal, *shorter, *self.lost_without_start]
        for record in sorted(candidates, key=lambda each: each.reading.size, reverse=True):
            is_free = record.path == path or _has_left_its_path(record)
            if is_free and record.reading.is_start_of(path, reading):
                return FilePlan(Reading.plan(path, stamp, given, record.reading), record)
        if equal:
            return FilePlan(Reading.plan(path, stamp, given, equal[0].reading))
        return FilePlan(reading)


def _is_continued(record: FileRecord, reading: Reading) -> bool:
    """Return whether a file is the one that was last read at its path."""
    if record.reading.stamp == reading.stamp:
        return True
    may_be_only_a_header = record.reading.ends and not record.gave_tweets
    return not may_be_only_a_header and record.reading.is_start_of(record.path, reading)


def _has_left_its_path(record: FileRecord) -> bool:
    return not record.reading.is_still_at(record.path)


# Rows without a real id, a text or seconds are copies only if one whole file repeats another; see
# `duplicates.py`. So a store keeps such a file's fingerprints, to compare later files.


@dataclass(frozen=True, kw_only=True)
class VagueRecord:
    """A stored `VagueFile`. Its file has the fingerprints and then the keys, as 64-bit numbers."""

    name: str
    first: int
    last: int

    @classmethod
    def save(cls, change: Change, file: VagueFile) -> VagueRecord:
        numbers = file.rows + file.keys
        data = struct.pack(f"<{len(numbers)}q", *numbers)
        name = f"rows/{hashlib.blake2b(data, digest_size=16).hexdigest()}.bin"
        change.stage(name).write_bytes(data)
        return cls(name=name, first=file.first, last=file.last)

    def load(self, change: Change) -> VagueFile:
        from tweet_reader.model.duplicates import VagueFile

        path = change.locate(self.name)
        data = path.read_bytes() if path.exists() else b""
        if hashlib.blake2b(data, digest_size=16).hexdigest() != path.stem:
            raise Failure(f"{path} is missing or damaged; restore it from a copy")
        numbers = array("q", struct.unpack(f"<{len(data) // 8}q", data))
        half = len(numbers) // 2
        return VagueFile(rows=numbers[:half], keys=numbers[half:], first=self.first, last=self.last)


@dataclass(kw_only=True)
class VagueRecords:
    """The vague files of one source. A zip or a workbook may have several."""

    latest: list[VagueRecord] = field(default_factory=list)  # From its last reading,
    earlier: list[VagueRecord] = field(default_factory=list)  # and from before it was rotated.

    @classmethod
    def from_json(cls, stored: Json) -> VagueRecords:
        return cls(
            latest=[VagueRecord(**record) for record in stored.get("latest", ())],
            earlier=[VagueRecord(**record) for record in stored.get("earlier", ())],
        )

    def all(self) -> list[VagueRecord]:
        return self.latest + self.earlier

    def take_in(
        self, change: Change, files: list[VagueFile], stored: Iterable[VagueRecords]
    ) -> dict[int, int]:
        """Record a new reading, whose rows take the keys of their stored copies.

        Return the changes of keys, old to new. What this source had at its last reading counts as a
        copy even if the file was edited in between.
        """
        changes: dict[int, int] = {}
        if not files:  # As for most sources, which then need not list the stored records.
            self.latest = []
            return changes
        records = [record for source in stored for record in source.all()]
        for file in files:
            repeated = []
            for record in dict.fromkeys([*self.all(), *records]):
                if record.first <= file.last and file.first <= record.last:
                    other = record.load(change)
                    if record in self.latest or file.repeats(other):
                        repeated.append(other)
            changes |= file.take_keys_from(repeated)
        self.latest = [VagueRecord.save(change, file) for file in files]
        return changes

    def keep_latest(self) -> None:
        """Call this if the source no longer has what its last reading saw."""
        self.earlier = list(dict.fromkeys(self.earlier + self.latest))


def retire_unused_records(change: Change, stored: Iterable[VagueRecords]) -> None:
    used = {record.name for source in stored for record in source.all()}
    present = {f"rows/{path.name}" for path in change.root.glob("rows/*.bin")}
    change.retired |= present - used
    for path in change.new.glob("rows/*.bin"):
        if f"rows/{path.name}" not in used:  # As a pipe's is in an archive.
            path.unlink()
