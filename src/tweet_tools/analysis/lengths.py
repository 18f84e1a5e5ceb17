"""Lengths of time: seconds, weeks from Monday, and calendar months.

Times here are local: seconds since 1970 as some zone's clocks show them.
"""

from __future__ import annotations

import argparse
import re
import time
from calendar import timegm
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum

from average_degree import END_OF_TIME, UNITS, duration
from tweet_tools.command.options import more_than_zero

HOUR = UNITS["h"]
DAY = UNITS["d"]
FIRST_MONDAY = 4 * DAY  # Of 1970.


class Unit(Enum):
    """Each with the most seconds that it has."""

    SECOND = 1
    WEEK = 7 * DAY
    MONTH = 31 * DAY


@dataclass(frozen=True)
class Length:
    """Its multiples are numbered from 1970."""

    count: int
    unit: Unit = Unit.SECOND

    @property
    def seconds(self) -> int:
        return self.count * self.unit.value

    @property
    def is_in_months(self) -> bool:
        return self.unit is Unit.MONTH

    @property
    def origin(self) -> int:
        return FIRST_MONDAY if self.unit is Unit.WEEK else 0

    def number_at(self, local: int) -> int:
        """Return the number of the last multiple up to a time."""
        if self.is_in_months:
            return month_at(local) // self.count
        return (local - self.origin) // self.seconds

    def multiple(self, number: int) -> int:
        if self.is_in_months:
            return start_of_month(number * self.count)
        return self.origin + number * self.seconds

    def before(self, local: int) -> int:
        """Return the time this much earlier. A month before 31 March is the end of February."""
        if not self.is_in_months:
            return local - self.seconds
        month = month_at(local)
        earlier = month - self.count
        into_month = local - start_of_month(month)
        return min(start_of_month(earlier) + into_month, start_of_month(earlier + 1))

    def __str__(self) -> str:
        """
        >>> print(Length(7200), Length(90), Length(3, Unit.MONTH))
        2h 90s 3mo
        """
        if self.unit is Unit.MONTH:
            return f"{self.count}mo"
        if self.unit is Unit.WEEK:
            return f"{self.count}w"
        for unit in "dhm":
            if self.count and self.count % UNITS[unit] == 0:
                return f"{self.count // UNITS[unit]}{unit}"
        return f"{self.count}s"


def month_at(local: int) -> int:
    """Return a month's number. January 1970 has 0."""
    date = time.gmtime(local)
    return (date.tm_year - 1970) * 12 + date.tm_mon - 1


def start_of_month(number: int) -> int:
    years, months = divmod(number, 12)
    return timegm((1970 + years, months + 1, 1, 0, 0, 0))


def calendar_length(text: str) -> Length | None:
    """Read weeks, months or years."""
    match = re.fullmatch(r"(?P<number>[1-9]\d{,2})(?P<unit>w|mo|y)", text)
    if not match:
        return None
    number = int(match["number"])
    if match["unit"] == "w":
        return Length(number, Unit.WEEK)
    months = 12 if match["unit"] == "y" else 1
    return Length(number * months, Unit.MONTH)


def length(text: str) -> Length:
    with suppress(argparse.ArgumentTypeError):
        found = calendar_length(text) or Length(duration(text))
        if not found.is_in_months or found.count <= month_at(END_OF_TIME):
            return found
    examples = "90, 10m, 2h, 7d, 1w, 1mo or 1y (to 230 years)"
    raise argparse.ArgumentTypeError(f"{text!r} is not like {examples}")


def step_length(text: str) -> Length:
    step = length(text)
    more_than_zero(step.count, text)
    return step
