"""Where each window starts and ends."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from typing import NamedTuple

from tweet_tools.analysis.lengths import HOUR, Length, Unit, length, step_length
from tweet_tools.analysis.series import tick_after, window_length
from tweet_tools.analysis.zone import UTC, Zone, zone_named
from tweet_tools.command.options import Once
from tweet_tools.command.running import WrongCall

CHANGE_OF_CLOCKS = 2 * HOUR  # At most.


class Span(NamedTuple):
    """A window, which holds its start but not its end."""

    start: int
    end: int
    earlier_start: int  # Of the window that ends at its start.


class Schedule:
    """Steps of over an hour go by the zone's clocks, and so do their windows: a day may then have
    23 hours. Shorter steps are always equally long, and keep the offset of the first tweet."""

    def __init__(self, step: Length, window: Length, zone: Zone = UTC) -> None:
        self.step = step
        self.window = window
        self.zone = zone
        self.first_offset: int | None = None

    @property
    def window_goes_by_clocks(self) -> bool:
        return min(self.step.seconds, self.window.seconds) > HOUR

    @property
    def longest(self) -> int:
        """The most seconds that a window can have."""
        if self.window_goes_by_clocks and not self.zone.is_utc:
            return self.window.seconds + CHANGE_OF_CLOCKS
        return self.window.seconds

    def span_after(self, time: int) -> Span:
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
        return Span(start, end, min(earlier_start, start))  # Samoa once skipped a whole day.

    def start_before(self, end: int) -> int:
        """Return the start of a window that ends at any time, tick or not."""
        if not self.window_goes_by_clocks:
            return end - self.window.seconds
        return self.zone.time_of(self.window.before(self.zone.local_of(end)))

    def even_span(self, end: int) -> Span:
        start = end - self.window.seconds
        return Span(start, end, earlier_start=start - self.window.seconds)

    def even_tick_after(self, time: int) -> int:
        if self.first_offset is None:
            self.first_offset = self.zone.offset_at(time)
        return tick_after(time + self.first_offset, self.step.seconds) - self.first_offset

    def local_tick_after(self, time: int) -> int:
        number = self.step.number_at(self.zone.local_of(time))
        while self.zone.time_of(self.step.multiple(number)) <= time:
            number += 1
        return self.step.multiple(number)


@dataclass(frozen=True, kw_only=True)
class Spacing:
    """What the user has chosen of a schedule."""

    every: Length | None = None
    window: Length | None = None
    zone: Zone = UTC

    def __post_init__(self) -> None:
        if self.window_is_in_months and self.every and not self.every.is_in_months:
            raise WrongCall("a --window in months or years needs an --every in those too")

    @classmethod
    def of(cls, args: argparse.Namespace) -> Spacing:
        return cls(every=args.every, window=args.window, zone=args.timezone or UTC)

    @property
    def window_is_in_months(self) -> bool:
        return bool(self.window and self.window.is_in_months)

    @property
    def step(self) -> Length | None:
        """The step, unless it is left to the tweets."""
        if self.window_is_in_months:
            return self.every or Length(1, Unit.MONTH)
        return self.every

    def window_for(self, step: Length) -> Length:
        """Return the user's window, or else the script's default for this step."""
        if self.window:
            return self.window
        seconds = window_length(None, step.seconds)
        return step if seconds == step.seconds else Length(seconds)  # A month stays a month.

    def schedule(self, step: Length) -> Schedule:
        return Schedule(step, self.window_for(step), self.zone)


def add_spacing(parser: argparse.ArgumentParser, *, every: str, window: str) -> None:
    """Add the options of a `Spacing`, given the help for two of them."""
    add = parser.add_argument
    add("--every", metavar="D", type=step_length, help=every)
    add("--window", metavar="D", type=length, help=window)
    zone = "of days, and of the times given and shown (default: UTC)"
    add("--timezone", metavar="ZONE", type=zone_named, action=Once, help=zone)
