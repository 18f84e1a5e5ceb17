"""Convert a table's local times to UTC. A row's offset is the first of these that is known:

1. the offset that its id gives, if most of the file's ids give one
2. the zone that its cell names, or the one in a column of zones
3. the user's --input-timezone
4. the offset in the column's name, as in `Date (GMT+7)`
5. the offset that most of the ids give
6. none: the time is taken as UTC, and the summary says so
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import repeat
from operator import sub
from typing import NamedTuple, cast

from tweet_reader.columns.convert.page_times import PageTimes
from tweet_reader.columns.convert.schema import ChosenTimeColumns
from tweet_reader.model.errors import Refusal
from tweet_reader.model.times import HOUR, Times, offset_in, offset_in_zone

# How many ids give each offset. None counts those that fit their time in no zone.
IdOffsets = Counter[int | None]


class IdVerdict(NamedTuple):
    """What some rows' ids say about the offsets. One id in ten may fit a time by chance."""

    are_trusted: bool = False  # Whether most ids give an offset. If not, none is used.
    usual_offset: int | None = None  # The offset that most ids give, if there is one.

    @classmethod
    def of(cls, offsets: IdOffsets) -> IdVerdict:
        """Return the verdict of the ids that were counted."""
        half = offsets.total() / 2
        usual = [offset for offset, count in offsets.items() if count > half]
        return cls(are_trusted=offsets[None] < half, usual_offset=usual[0] if usual else None)


@dataclass
class OffsetCounts:
    """Where the offsets of some rows came from."""

    id_offsets: IdOffsets = field(default_factory=Counter)  # Whether they were used or not.
    guessed: int = 0  # Rows for which only the other rows' ids could tell,
    taken_as_utc: int = 0  # and those among them for which these did not tell either.

    def add(self, other: OffsetCounts) -> None:
        self.id_offsets.update(other.id_offsets)
        self.guessed += other.guessed
        self.taken_as_utc += other.taken_as_utc


@dataclass
class UtcConverter:
    """Converts the times of one page, and counts where their offsets came from."""

    time_columns: ChosenTimeColumns
    verdict: IdVerdict
    has_clock_times: bool  # If not, the file has dates alone, even if spelt with midnights.
    counts: OffsetCounts = field(default_factory=OffsetCounts)

    def convert(self, column: PageTimes, times: Times) -> Times:
        """Return a page's times in UTC, or None where a zone cannot be read."""
        if not column.open_zones:
            return times
        if not self.has_clock_times and not any(column.open_zones):
            return times
        votes = column.id_votes
        self.counts.id_offsets.update({offset: votes.count(offset) for offset in set(votes)})
        id_offsets = column.id_offsets if self.verdict.are_trusted else []
        if id_offsets.count(0) == len(times):  # Most tables are in UTC.
            return times
        if id_offsets and None not in id_offsets and None not in column.open_zones:
            return list(map(sub, cast(list[int], times), cast(list[int], id_offsets)))
        if not id_offsets and self.is_plainly_utc(column):
            self.counts.guessed += len(times)
            self.counts.taken_as_utc += len(times)
            return times
        converted: Times = []
        listed_zones = column.listed_zones or repeat(None)
        rows = zip(times, column.open_zones, id_offsets or repeat(None), listed_zones, strict=False)
        for time, zone, offset, listed_zone in rows:
            if time is None or zone is None:
                converted.append(time)
                continue
            if offset is None:
                offset = self.offset_without_id(time, zone, listed_zone)
            converted.append(None if offset is None else time - offset)
        return converted

    def is_plainly_utc(self, column: PageTimes) -> bool:
        """Return whether all of a page's times lack a zone, and nothing can give them one."""
        if self.time_columns.input_zone or self.time_columns.zone_doubt or column.listed_zones:
            return False
        return self.verdict.usual_offset is None and set(column.open_zones) == {""}

    def offset_without_id(self, time: int, zone: str, listed_zone: str | None) -> int | None:
        """Return the offset of a row whose id gives none, or None if its zone cannot be read.

        A column of zones outranks the zone in the cell only if the two are over an hour apart, as
        with Manila's `PST`. An hour may be daylight saving, because twint lists the offset of the
        day on which it ran.
        """
        own = offset_in(zone, time) if zone else None
        listed = offset_in(listed_zone, time) if listed_zone else None
        if own is not None and (listed is None or abs(own - listed) <= HOUR):
            return own
        if listed is not None:
            return listed
        if self.time_columns.input_zone:
            return offset_in_zone(self.time_columns.input_zone, time)
        self.counts.guessed += 1
        if self.verdict.usual_offset is not None:
            return self.verdict.usual_offset
        if self.time_columns.zone_doubt:
            raise Refusal(self.time_columns.zone_doubt)
        if zone or listed_zone is not None:
            return None
        self.counts.taken_as_utc += 1
        return 0


def may_move_midnights(time_columns: ChosenTimeColumns, verdict: IdVerdict) -> bool:
    """Return whether it matters if a table's midnights are times of day or dates alone."""
    has_zone = time_columns.zones or time_columns.zone_doubt or time_columns.input_zone
    return bool(has_zone) or verdict.are_trusted
