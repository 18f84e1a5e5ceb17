"""Parse a column of times: decide the order of day and month, and convert each time to UTC."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, repeat
from typing import NamedTuple

from tweet_reader.errors import Refusal
from tweet_reader.ids import SLACK, agreeing_readings, offset_from
from tweet_reader.tables.time_spellings import DMY, MDY, ORDERS, YMD, iso_times, read_time_by_minute
from tweet_reader.times import HOUR, Readings, Times, offset_in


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
        return Refusal(f"{both}; repair the dates, or choose with --time-format")

    def refuse_if_ambiguous(self) -> None:
        """Refuse a whole column, if the orders that fit it give different times."""
        for (one, other), text in self.doubts.items():
            if one in self.possible and other in self.possible:
                cure = "say which with --time-format, as in --time-format '%d/%m/%Y %H:%M'"
                raise Refusal(f"dates such as {text!a} can be {' or '.join(self.possible)}; {cure}")


def _depends_on_order(found: Readings) -> bool:
    if len(found) == len(ORDERS):
        return not found[MDY] == found[DMY] == found[YMD]
    return bool(found)


class UtcTimes(NamedTuple):
    """Each row's time in UTC, or None where that is not known."""

    times: Times
    ids_gave_offsets: bool = False  # Other than none.


@dataclass
class TimeColumn:
    """The parsed times of one page. Each list has an item for each row, or else is empty."""

    texts: list[str]
    sure: Times  # As written. None also where the time depends on the order.
    by_order: dict[str, Readings]  # Those texts, and what each can mean.
    open_zones: list[str | None]  # See `ParsedTime`.
    id_times: Times = field(default_factory=list)
    listed_zones: list[str] = field(default_factory=list)  # From a column of their own.
    usual_offset: int | None = None  # The one that the ids of the file's first rows mostly give.

    def evidence(self) -> Iterator[tuple[str, Readings]]:
        """Yield each time that depends on the order, with what it can mean beside its id."""
        if not self.id_times:
            yield from self.by_order.items()
            return
        for text, id_time in zip(self.texts, self.id_times, strict=True):
            found = self.by_order.get(text)
            if found:
                narrowed = agreeing_readings(id_time, found) if id_time else {}
                yield text, narrowed or found

    def as_written(self, order: DateOrder) -> Times:
        if not self.by_order:
            return self.sure
        chosen = order.possible[0]
        meant = {}
        for text, found in self.by_order.items():
            if chosen not in found:
                raise order.conflict_with(text, found)
            meant[text] = found[chosen]
        return list(map(meant.get, self.texts, self.sure))

    def in_utc(self, order: DateOrder) -> UtcTimes:
        """Return each row's time, once the file has been seen far enough to tell its order."""
        times = self.as_written(order)
        if not self.may_need_offsets(times):
            return UtcTimes(times)
        found: Times = []
        ids_gave_offsets = False
        id_times = self.id_times or repeat(None)
        listed_zones = self.listed_zones or repeat(None)
        rows = zip(times, self.open_zones, id_times, listed_zones, strict=False)
        for time, zone, id_time, listed_zone in rows:
            if time is None or zone is None:
                found.append(time)
                continue
            offset = offset_from(id_time, time) if id_time else None
            if offset is None:
                offset = self.offset_without_id(time, zone, listed_zone)
            elif offset:
                ids_gave_offsets = True
            found.append(None if offset is None else time - offset)
        return UtcTimes(found, ids_gave_offsets)

    def may_need_offsets(self, times: Times) -> bool:
        """Return whether any time may be local. Most tables are in UTC, which is quick to check."""
        if not self.open_zones:
            return False
        if self.id_times:
            for time, id_time in zip(times, self.id_times, strict=True):
                if not (time and id_time and -SLACK <= time - id_time <= SLACK):
                    return True
            return False
        return bool(self.listed_zones) or any(self.open_zones)

    def offset_without_id(self, time: int, zone: str, listed_zone: str | None) -> int | None:
        """Return a row's offset from the zone in its time, or from the column of zones.

        The column wins only if the two are over an hour apart, as with Manila's `PST`. An hour may
        be daylight saving, because twint lists the offset of the day on which it ran.
        """
        own = offset_in(zone, time) if zone else None
        listed = offset_in(listed_zone, time) if listed_zone else None
        if own is not None and (listed is None or abs(own - listed) <= HOUR):
            return own
        if listed is not None:
            return listed
        if self.usual_offset is not None:
            return self.usual_offset
        has_unread_zone = bool(zone) or listed_zone is not None
        return None if has_unread_zone else 0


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
