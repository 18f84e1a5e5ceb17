"""Parse a column of times: decide the order of day and month, and compare each time with its id."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, combinations
from typing import NamedTuple

from tweet_reader.errors import Refusal
from tweet_reader.ids import (
    SLACK,
    agreeing_readings,
    agrees,
    holds_time,
    id_times,
    offset_from,
    rows_far_from_ids,
)
from tweet_reader.tables.time_spellings import (
    DMY,
    MDY,
    ORDERS,
    YMD,
    format_like,
    iso_times,
    read_time_by_minute,
)
from tweet_reader.times import DAY, Readings, Times, with_day_and_month_swapped


class DateOrder(NamedTuple):
    """The orders of day, month and year that fit all the times so far. None is ever guessed."""

    possible: tuple[str, ...] = ORDERS
    deciding_time: str = ""  # The latest time that ruled an order out.
    doubts: dict[tuple[str, str], str] = {}  # For two orders, the first time on which they differ.

    @property
    def is_settled(self) -> bool:
        return len(self.possible) == 1

    def after(self, text: str, found: Readings) -> DateOrder:
        """Return what is known once one more time has been seen."""
        possible = tuple([order for order in self.possible if order in found])
        if not possible:
            raise self.conflict_with(text, found)
        doubts = self.doubts
        for one, other in combinations(possible, 2):
            if (one, other) not in doubts and found[one] != found[other]:
                doubts = doubts | {(one, other): text}
        if possible != self.possible:
            return DateOrder(possible, text, doubts)
        return self if doubts is self.doubts else self._replace(doubts=doubts)

    def conflict_with(self, text: str, found: Readings) -> Refusal:
        both = f"{self.deciding_time!a} is {self.possible[0]}, but {text!a} is {next(iter(found))}"
        example = format_like(self.deciding_time, self.possible[0])
        cure = f"repair the dates, or keep one kind, as with --time-format '{example}'"
        return Refusal(f"{both}; {cure}")

    def refuse_if_ambiguous(self) -> None:
        """Refuse a whole column, if the orders that fit it give different times."""
        for (one, other), text in self.doubts.items():
            if one in self.possible and other in self.possible:
                options = [f"--time-format '{format_like(text, each)}'" for each in self.possible]
                cure = f"say which, with {' or '.join(options)}"
                raise Refusal(f"dates such as {text!a} can be {' or '.join(self.possible)}; {cure}")


def _depends_on_order(found: Readings) -> bool:
    if len(found) == len(ORDERS):
        return not found[MDY] == found[DMY] == found[YMD]
    return bool(found)


class WrittenTimes(NamedTuple):
    """Each row's time before any offset is applied, or None where it cannot be read."""

    times: Times
    swapped: int = 0  # Rows in which the id showed that day and month were swapped,
    unchecked: int = 0  # and rows that have no id to show it.


@dataclass
class TimeColumn:
    """The parsed times of one page. Each list has an item for each row, or else is empty."""

    texts: list[str]
    sure: Times  # As written. None also where the time depends on the order.
    by_order: dict[str, Readings]  # Those texts, and what each can mean.
    open_zones: list[str | None]  # See `ParsedTime`.
    ids: list[int] = field(default_factory=list)  # See `id_numbers`.
    listed_zones: list[str | None] = field(default_factory=list)  # From a column of their own.

    def evidence(self) -> Iterator[tuple[str, Readings]]:
        """Yield each time that depends on the order, with what it can mean beside its id."""
        if not self.ids:
            yield from self.by_order.items()
            return
        for text, number in zip(self.texts, self.ids, strict=True):
            found = self.by_order.get(text)
            if found:
                yield text, agreeing_readings(number, found) or found

    @property
    def is_at_midnight(self) -> bool:
        """Whether all the times are. The order of day and month does not change that."""
        readings = (time for found in self.by_order.values() for time in found.values())
        return not any(time % DAY for time in chain(self.sure, readings) if time)

    @cached_property
    def doubtful_rows(self) -> list[int]:
        return rows_far_from_ids(self.sure, self.ids) if self.ids else []

    @cached_property
    def dates_from_ids(self) -> dict[int, int]:
        """By row, the times in which only the id tells which is the day and which the month."""
        found = {}
        for row in self.doubtful_rows:
            time = self.sure[row]
            if time is None:
                candidates = set(self.by_order.get(self.texts[row], {}).values())
            else:
                candidates = {time, with_day_and_month_swapped(time)}
            agreeing = [each for each in candidates if agrees(self.ids[row], each)]
            if len(agreeing) == 1:
                found[row] = agreeing[0]
        return found

    @cached_property
    def id_offsets(self) -> Times:
        """The offset that each row's id gives to its time, or None."""
        offsets: Times = []
        for row, second in enumerate(self.id_times):
            time = self.dates_from_ids.get(row, self.sure[row])
            if second is None or time is None:
                offsets.append(None)
            elif -SLACK <= time - second <= SLACK:  # As in most tables.
                offsets.append(0)
            else:
                offsets.append(offset_from(second, time))
        return offsets

    @cached_property
    def id_times(self) -> Times:
        return id_times(self.ids) if self.open_zones else []

    @cached_property
    def id_votes(self) -> Times:
        """The `id_offsets` of the rows that have an exact id and a time without an offset."""
        if None not in self.id_times and None not in self.open_zones:
            return self.id_offsets
        rows = zip(self.id_offsets, self.id_times, self.open_zones, strict=False)
        return [offset for offset, second, zone in rows if second and zone is not None]

    def as_written(self, order: DateOrder) -> WrittenTimes:
        """Return each row's time, once the file has been seen far enough to tell its order."""
        times = self.in_order(order.possible[0])
        swapped = 0
        for row, time in self.dates_from_ids.items():
            swapped += time != times[row]
            times[row] = time
        if self.by_order and None in times:
            for text, read in zip(self.texts, times, strict=True):
                if read is None and text in self.by_order:
                    raise order.conflict_with(text, self.by_order[text])
        without_ids = [times[row] for row in self.doubtful_rows if not holds_time(self.ids[row])]
        unchecked = sum(time != with_day_and_month_swapped(time) for time in without_ids if time)
        return WrittenTimes(times, swapped, unchecked)

    def in_order(self, order: str) -> Times:
        if not self.by_order:
            return self.sure.copy()
        meant = {text: found.get(order) for text, found in self.by_order.items()}
        return list(map(meant.get, self.texts, self.sure))


def read_times(texts: list[str], time_format: str | None) -> TimeColumn:
    distinct = list(dict.fromkeys(texts))
    times: Times = []
    by_order = {}
    open_zones: list[str | None] = []
    iso = None if time_format else iso_times(distinct)
    if iso:
        times += iso.times
        if iso.open_zone is not None:
            open_zones = [iso.open_zone] * len(texts)
    else:
        zones = {}
        for text in distinct:
            found, zone = read_time_by_minute(text, time_format)
            if zone is not None:
                zones[text] = zone
            if _depends_on_order(found):
                by_order[text] = found
                times.append(None)
            else:
                times.append(found.get(YMD))
        if zones:
            open_zones = list(map(zones.get, texts))
    if len(distinct) < len(texts):
        by_text = dict(zip(distinct, times, strict=True))
        times = list(map(by_text.get, texts))
    return TimeColumn(texts, times, by_order, open_zones)
