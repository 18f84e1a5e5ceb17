"""The time zone in which a researcher gives and reads times."""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo

from tweet_reader.times import format_time
from tweet_tools.command.options import moment

EPOCH = datetime(1970, 1, 1)
OFFSET_AFTER_CLOCK = re.compile(r":\d\d([.,]\d+)? *(Z|UTC|GMT|[+-]\d)", re.IGNORECASE)
SIGNED_OFFSET = re.compile(r"(UTC|GMT)? ?[+-]", re.IGNORECASE)


@dataclass(frozen=True)
class Zone:
    """A local time is the seconds since 1970 that the zone's clocks show."""

    clocks: tzinfo = timezone.utc

    @property
    def is_utc(self) -> bool:
        return self.clocks == timezone.utc

    def __str__(self) -> str:
        return str(self.clocks)

    def date_of(self, time: int) -> datetime:
        return datetime.fromtimestamp(time, self.clocks)

    def offset_at(self, time: int) -> int:
        offset = self.date_of(time).utcoffset() or timedelta()
        return int(offset.total_seconds())

    def local_of(self, time: int) -> int:
        return time + self.offset_at(time)

    def time_of(self, local: int) -> int:
        """Of a time that the clocks show twice, return the first. One that they skip is taken as
        if they had not yet changed."""
        date = EPOCH + timedelta(seconds=local)
        return int(date.replace(tzinfo=self.clocks).timestamp())

    def spell(self, time: int) -> str:
        """
        >>> zone_named("asia/jakarta").spell(0), Zone().spell(0)
        ('1970-01-01T07:00:00+07:00', '1970-01-01T00:00:00Z')
        """
        if self.is_utc:
            return format_time(time)
        return self.date_of(time).isoformat()

    def read(self, text: str) -> int:
        """Read a time that the user gave. It is in this zone, unless it has an offset.

        >>> zone_named("+07:00").read("1970-01-01T08:00")
        3600
        """
        if OFFSET_AFTER_CLOCK.search(text):
            return moment(text)
        return self.time_of(moment(text))


UTC = Zone()


def zone_at_offset(seconds: int) -> Zone:
    return Zone(timezone(timedelta(seconds=seconds)))


def zone_named(name: str) -> Zone:
    """An abbreviation such as PST is refused, because it is wrong for half of the year."""
    from tweet_reader.times import (
        fixed_offset,
        place_named,  # Few runs need these.
    )

    if name.upper() in ("UTC", "Z"):
        return UTC
    place = place_named(name)
    if place:
        return Zone(place)
    offset = fixed_offset(name)
    if offset is not None and SIGNED_OFFSET.match(name):
        return zone_at_offset(offset)
    raise argparse.ArgumentTypeError(f"{name!r} is not a zone like Asia/Jakarta or UTC+7")


def time_text(text: str) -> str:
    """Check a time. It is read later, when the zone is known."""
    moment(text)
    return text
