"""Parse a column of times: decide the order of day and month, and compare each time with its id."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, combinations
from typing import NamedTuple

from tweet_reader.columns.convert.time_spellings import (
    DMY,
    MDY,
    ORDERS,
    YMD,
    format_like,
    iso_times,
    read_time_by_hour,
)
from tweet_reader.model.errors import Refusal
from tweet_reader.model.ids import (
    NEAR,
    agreeing_readings,
    agrees,
    holds_time,
    id_times,
    is_near,
    is_within_a_minute,
    lags_behind_ids,
    may_have_rounded,
    offset_of_lag,
)
from tweet_reader.model.times import DAY, Readings, Times, with_day_and_month_swapped


class DateOrder(NamedTuple):
    """The orders of day, month and year that fit all the times so far. None is ever guessed."""

    possible: tuple[str, ...] = ORDERS
    deciding_time: str = ""  # The latest time that ruled an order out.
    doubts: dict[tuple[str, str], str] = {}  # For two orders, the first time on which they differ.

    @property
    def is_settled(self) -> bool:
        """Whether only one order is still possible."""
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
        """Return the refusal for a time that fits none of the possible orders."""
        both = f"{self.deciding_time!a} is {self.possible[0]}, but {text!a} is {next(iter(found))}"
        example = format_like(self.deciding_time, self.possible[0])
        cure = (
            f"repair the dates, or read only one kind, for example with --time-format '{example}'"
        )
        return Refusal(f"{both}; {cure}")

    def refuse_if_ambiguous(self) -> None:
        """Refuse a whole column, if the orders that fit it give different times."""
        for (one, other), text in self.doubts.items():
            if one in self.possible and other in self.possible:
                options = [f"--time-format '{format_like(text, each)}'" for each in self.possible]
                cure = f"choose with {' or '.join(options)}"
                raise Refusal(f"dates such as {text!a} can be {' or '.join(self.possible)}; {cure}")


def _depends_on_order(found: Readings) -> bool:
    if len(found) == len(ORDERS):
        return not found[MDY] == found[DMY] == found[YMD]
    return bool(found)


class WallClockTimes(NamedTuple):
    """Each row's time before any offset is applied, or None where it cannot be read."""

    times: Times
    swapped: int = 0  # Rows in which the id showed that day and month were swapped,
    unchecked: int = 0  # and rows that have no id to show it.


class IdComparison(NamedTuple):
    """A page's times, compared with its ids."""

    times: Times  # None, where neither the cell nor the id tells day from month.
    lags: list[int]  # See `lags_behind_ids`.
    rows_without_ids: list[int]


@dataclass
class PageTimes:
    """The times of one page, parsed as far as that page allows. Each list has an item for each row,
    or else is empty."""

    texts: list[str]
    sure: Times  # As written. None also where the time depends on the order.
    by_order: dict[str, Readings]  # What each text can mean, if that depends on the order.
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
    def id_comparison(self) -> IdComparison:
        """Each row's time with day and month as its id has them, however they are written."""
        times = self.in_order(self.likely_order())
        lags = lags_behind_ids(times, self.ids)
        if max(map(abs, set(lags))) <= NEAR:
            return IdComparison(times, lags, rows_without_ids=[])
        without_ids = []
        for row, lag in enumerate(lags):
            if not holds_time(self.ids[row]):
                without_ids.append(row)
                times[row] = self.sure[row]
            elif abs(lag) > NEAR:
                times[row] = self.time_near_id(row)
        return IdComparison(times, lags_behind_ids(times, self.ids), without_ids)

    def likely_order(self) -> str:
        """Return an order that probably fits most of the page's ids. It only saves time."""
        if not self.by_order:
            return MDY
        _, found = next(self.evidence())
        return next(iter(found))

    def time_near_id(self, row: int) -> int | None:
        """Return the reading of a row's time that is near its id; or else any sure time."""
        number = self.ids[row]
        written = self.sure[row]
        if written is None:
            candidates = list(self.by_order.get(self.texts[row], {}).values())
        else:
            candidates = [with_day_and_month_swapped(written)]
        for time in candidates:
            if is_near(number, time):
                is_id_too_rough = written is not None and agrees(number, written)
                return written if is_id_too_rough else time
        return written

    @cached_property
    def id_offsets(self) -> Times:
        """The offset that each row's id gives to its time, or None."""
        if not self.ids or not self.open_zones:
            return []
        times, lags, _ = self.id_comparison
        offsets = _offsets_of_lags(times, lags)
        for row in self.rows_without_exact_ids:
            if not is_within_a_minute(self.ids[row]):
                offsets[row] = None
        return offsets

    @cached_property
    def rows_without_exact_ids(self) -> set[int]:
        if self.are_ids_exact:
            return set()
        return {row for row, second in enumerate(id_times(self.ids)) if second is None}

    @cached_property
    def are_ids_exact(self) -> bool:
        """Whether every row surely has an exact id. If not, the ids are checked one by one."""
        return not self.id_comparison.rows_without_ids and not may_have_rounded(self.ids)

    @cached_property
    def id_votes(self) -> Times:
        """The `id_offsets` of the rows that have an exact id and a time without an offset."""
        if not self.id_offsets or (self.are_ids_exact and None not in self.open_zones):
            return self.id_offsets
        votes = []
        for row, offset in enumerate(self.id_offsets):
            if row not in self.rows_without_exact_ids and self.open_zones[row] is not None:
                votes.append(offset)
        return votes

    def as_written(self, order: DateOrder) -> WallClockTimes:
        """Return each row's time, once the file has been seen far enough to tell its order."""
        times = self.in_order(order.possible[0])
        swapped = unchecked = 0
        if self.ids and times != self.id_comparison.times:
            for row, time in enumerate(self.id_comparison.times):
                if time is not None and time != times[row] and agrees(self.ids[row], time):
                    times[row] = time
                    swapped += 1
        if self.ids:
            without_ids = filter(None, (times[row] for row in self.id_comparison.rows_without_ids))
            unchecked = sum(time != with_day_and_month_swapped(time) for time in without_ids)
        if self.by_order and None in times:
            for text, read in zip(self.texts, times, strict=True):
                if read is None and text in self.by_order:
                    raise order.conflict_with(text, self.by_order[text])
        return WallClockTimes(times, swapped, unchecked)

    def in_order(self, order: str) -> Times:
        """Return each row's time, if day, month and year are in one of the `ORDERS`."""
        if not self.by_order:
            return self.sure.copy()
        meant = {text: found.get(order) for text, found in self.by_order.items()}
        return list(map(meant.get, self.texts, self.sure))


def _offsets_of_lags(times: Times, lags: list[int]) -> Times:
    """Return `offset_of_lag` for each row. A page has few different lags."""
    by_lag = {lag: offset_of_lag(lag, lacks_seconds=False) for lag in set(lags)}
    offsets = list(map(by_lag.get, lags))
    if None in offsets:  # A time without its seconds may lag further.
        for row, time in enumerate(times):
            if time and time % 60 == 0:
                offsets[row] = offset_of_lag(lags[row], lacks_seconds=True)
    return offsets


def read_times(texts: list[str], time_format: str | None) -> PageTimes:
    """Parse the times of one page. Each different text is parsed once."""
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
            found, zone = read_time_by_hour(text, time_format)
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
    return PageTimes(texts, times, by_order, open_zones)
