"""Lengths of time, time zones, and where each window starts and ends.

A time is a number of seconds since 1970 in UTC. A local time is the same number as a zone's clocks
show it: noon in Jakarta has the local time that noon has in UTC.
"""

from __future__ import annotations

import argparse
import re
import time
from bisect import bisect_left
from calendar import timegm
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from average_degree import DEFAULT_SECONDS, END_OF_TIME, UNITS, duration
from tweet_reader.model.times import DAY, HOUR, OFFSET_AFTER_CLOCK, format_time, parse_zone
from tweet_tools.cli.errors import WrongCall
from tweet_tools.cli.options import Once, moment, more_than_zero, zone_name

# Lengths: seconds, weeks from Monday, and calendar months.


FIRST_MONDAY = 4 * DAY  # Of 1970.


class Unit(Enum):
    """A unit of length. Its value is the most seconds that it can have."""

    SECOND = 1
    WEEK = 7 * DAY
    MONTH = 31 * DAY


@dataclass(frozen=True)
class Length:
    """A length of time, such as 10m, 1w or 3mo. Its multiples are numbered from 1970."""

    count: int
    unit: Unit = Unit.SECOND

    @cached_property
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
            return _month_at(local) // self.count
        return (local - self.origin) // self.seconds

    def multiple(self, number: int) -> int:
        if self.is_in_months:
            return _start_of_month(number * self.count)
        return self.origin + number * self.seconds

    def before(self, local: int) -> int:
        """Return the time this much earlier. A month before 31 March is the end of February."""
        if not self.is_in_months:
            return local - self.seconds
        month = _month_at(local)
        earlier = month - self.count
        into_month = local - _start_of_month(month)
        return min(_start_of_month(earlier) + into_month, _start_of_month(earlier + 1))

    def __str__(self) -> str:
        """
        >>> print(Length(7200), Length(90), Length(3, Unit.MONTH), Length(12, Unit.MONTH))
        2h 90s 3mo 1y
        """
        if self.unit is Unit.MONTH:
            years, months = divmod(self.count, 12)
            return f"{self.count}mo" if months else f"{years}y"
        if self.unit is Unit.WEEK:
            return f"{self.count}w"
        for unit in "dhm":
            if self.count and self.count % UNITS[unit] == 0:
                return f"{self.count // UNITS[unit]}{unit}"
        return f"{self.count}s"


DEFAULT_WINDOW = Length(DEFAULT_SECONDS)


def _month_at(local: int) -> int:
    """Return a month's number. January 1970 has 0."""
    date = time.gmtime(local)
    return (date.tm_year - 1970) * 12 + date.tm_mon - 1


def _start_of_month(number: int) -> int:
    years, months = divmod(number, 12)
    return timegm((1970 + years, months + 1, 1, 0, 0, 0))


def _calendar_length(text: str) -> Length | None:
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
    """Parse an option's length of time, such as `90`, `10m` or `1mo`."""
    with suppress(argparse.ArgumentTypeError):
        found = _calendar_length(text) or Length(duration(text))
        if not found.is_in_months or found.count <= _month_at(END_OF_TIME):
            return found
    examples = "90, 10m, 2h, 7d, 1w, 1mo or 1y (at most 230 years)"
    raise argparse.ArgumentTypeError(f"{text!r} is not like {examples}")


def step_length(text: str) -> Length:
    """Parse a length of time that must be more than 0."""
    step = length(text)
    more_than_zero(step.count, text)
    return step


def duration_in_words(seconds: int) -> str:
    """
    >>> duration_in_words(90), duration_in_words(5400), duration_in_words(3 * DAY)
    ('1 min 30 s', '1 h 30 min', '3 days')
    """
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24:,} days"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {seconds} s"


# Time zones.


EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Zone:
    """The time zone in which the user gives and reads times."""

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
        """Convert a local time to UTC. If the clocks show it twice, the first is meant. If they
        skip it, the offset from before the change applies."""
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


def parse_table_time(spelt: str) -> datetime:
    """Parse a time as `Zone.spell` writes it, such as `2016-03-24T18:00:00Z`, with its offset."""
    return datetime.fromisoformat(spelt.replace("Z", "+00:00"))


def zone_at_offset(seconds: int) -> Zone:
    return Zone(timezone(timedelta(seconds=seconds)))


def zone_named(name: str) -> Zone:
    return Zone(parse_zone(zone_name(name)))


def time_text(text: str) -> str:
    """Check a time. It is read later, when the zone is known."""
    moment(text)
    return text


# Windows.


CHANGE_OF_CLOCKS = 2 * HOUR  # At most.


class WindowSpan(NamedTuple):
    """A window's times. Its start belongs to it, and its end does not."""

    start: int
    end: int
    earlier_start: int  # Of the window that ends at its start.


class Schedule:
    """Says where each window starts and ends.

    Steps of over an hour follow the zone's clocks, and so do their windows: a day may have 23
    hours. Shorter steps are all equally long, and keep the offset of the first tweet.
    """

    def __init__(self, step: Length, window: Length, zone: Zone = UTC) -> None:
        self.step = step
        self.window = window
        self.zone = zone
        self.first_offset: int | None = None

    @property
    def windows_are_consecutive(self) -> bool:
        """Whether each window starts where the one before it ends."""
        is_as_long = self.window.seconds == self.step.seconds
        return is_as_long and self.window.is_in_months == self.step.is_in_months

    @property
    def window_goes_by_clocks(self) -> bool:
        return min(self.step.seconds, self.window.seconds) > HOUR

    @property
    def longest(self) -> int:
        """The most seconds that a window can have."""
        if self.window_goes_by_clocks and not self.zone.is_utc:
            return self.window.seconds + CHANGE_OF_CLOCKS
        return self.window.seconds

    def span_after(self, time: int) -> WindowSpan:
        """Return the window that ends at the first tick after a time."""
        if self.step.seconds <= HOUR:
            return self.even_span(self.even_tick_after(time))
        local_end = self.local_tick_after(time)
        end = self.zone.time_of(local_end)
        if not self.window_goes_by_clocks:
            return self.even_span(end)
        local_start = self.window.before(local_end)
        start = self.zone.time_of(local_start)
        earlier_start = self.zone.time_of(self.window.before(local_start))
        return WindowSpan(start, end, min(earlier_start, start))  # Samoa once skipped a whole day.

    def start_before(self, end: int) -> int:
        """Return the start of a window that ends at any time, tick or not."""
        if not self.window_goes_by_clocks:
            return end - self.window.seconds
        return self.zone.time_of(self.window.before(self.zone.local_of(end)))

    def even_span(self, end: int) -> WindowSpan:
        start = end - self.window.seconds
        return WindowSpan(start, end, earlier_start=start - self.window.seconds)

    def even_tick_after(self, time: int) -> int:
        if self.first_offset is None:
            self.first_offset = self.zone.offset_at(time)
        return _tick_after(time + self.first_offset, self.step.seconds) - self.first_offset

    def local_tick_after(self, time: int) -> int:
        number = self.step.number_at(self.zone.local_of(time))
        while self.zone.time_of(self.step.multiple(number)) <= time:
            number += 1
        return self.step.multiple(number)


def _tick_after(time: int, step: int) -> int:
    return (time // step + 1) * step


@dataclass(frozen=True, kw_only=True)
class WindowOptions:
    """The user's --every, --window and --timezone."""

    every: Length | None = None
    window: Length | None = None
    zone: Zone = UTC

    def __post_init__(self) -> None:
        if self.window_is_in_months and self.every and not self.every.is_in_months:
            raise WrongCall(
                "a --window in months or years needs --every in months or years too, as in "
                "--window 1y --every 1mo"
            )

    @classmethod
    def of(cls, args: argparse.Namespace) -> WindowOptions:
        return cls(every=args.every, window=args.window, zone=args.timezone or UTC)

    @property
    def window_is_in_months(self) -> bool:
        return bool(self.window and self.window.is_in_months)

    @property
    def step(self) -> Length | None:
        """The step, or None if it is to be chosen from the span of the tweets."""
        if self.window_is_in_months:
            return self.every or Length(1, Unit.MONTH)
        return self.every

    def window_for(self, step: Length) -> Length:
        """Return the user's window; or else the step, but at least the challenge's 60 seconds."""
        if self.window:
            return self.window
        return step if step.seconds >= DEFAULT_WINDOW.seconds else DEFAULT_WINDOW

    def schedule(self, step: Length) -> Schedule:
        return Schedule(step, self.window_for(step), self.zone)


def add_calendar_options(parser: argparse.ArgumentParser, *, every: str, window: str) -> None:
    """Add the options of a `WindowOptions`, given the help for two of them."""
    add = parser.add_argument
    add("--every", metavar="D", type=step_length, help=every)
    add("--window", metavar="D", type=length, help=window)
    zone = (
        "the time zone in which days start and times are given and shown, such as Asia/Jakarta "
        "(default: UTC)"
    )
    add("--timezone", metavar="ZONE", type=zone_named, action=Once, help=zone)


# Choosing a round step, if the user gives none.


SCREEN = 30  # Rows.
ROUND_LENGTHS = "1 2 5 10 15 30 1m 2m 5m 10m 15m 30m 1h 2h 3h 6h 12h 1d 2d 1w 2w 1mo 3mo 6mo 1y 10y"
ROUND_STEPS = [length(text) for text in ROUND_LENGTHS.split()]


def round_step(times: Iterable[int], window_options: WindowOptions) -> Length:
    """Return the finest round step that gives at most a screenful of rows."""
    ordered = sorted(set(times))
    for step in ROUND_STEPS:
        window = window_options.window_for(step)
        if window.seconds < step.seconds:  # A tweet between two windows may cause a row too.
            window = step
        if not ordered or _fits_screen(ordered, Schedule(step, window, window_options.zone)):
            return step
    return ROUND_STEPS[-1]


def round_up(seconds: int) -> Length:
    """
    >>> print(round_up(100), round_up(5 * DAY))
    2m 1w
    """
    return next((step for step in ROUND_STEPS if step.seconds >= seconds), ROUND_STEPS[-1])


def _fits_screen(times: list[int], schedule: Schedule) -> bool:
    """Return whether the table has at most `SCREEN` rows. A run of empty windows has one."""
    span = schedule.span_after(times[0])
    for _ in range(SCREEN):
        if span.end > times[-1]:
            return True
        next_tweet = times[bisect_left(times, span.start)]
        span = schedule.span_after(max(span.end, next_tweet))
    return False
