"""Read a column of times, in whatever spelling, without guessing between day and month."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timezone
from functools import lru_cache
from itertools import repeat
from operator import add, attrgetter
from typing import Any

from tweet_formats.cells import unboxed
from tweet_formats.source import Source

Readings = dict[str, int]  # Seconds since 1970, under each order of day, month and year that fits.
MDY, DMY, YMD = ORDERS = ("month/day/year", "day/month/year", "year/month/day")
# Names of months become M1 to M12, because strptime would read them in the caller's locale.
NAMES = "jan feb mar apr may jun jul aug sep oct nov dec".split()
MONTHS = {name: f"M{number}" for number, name in enumerate(NAMES, 1)}
SURE = ("%Y %m %d", "M%m %d %Y", "%d M%m %Y", "%Y M%m %d", "M%m %d %y")
DOUBTFUL = {
    MDY: ("%m %d %Y", "%m %d %y"),
    DMY: ("%d %m %Y", "%d %m %y", "%d M%m %y"),
    YMD: ("%y %m %d", "%y M%m %d"),
}
# Hours from UTC. CST, IST and BST are left out, since each names more than one zone.
ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2}
ZONES |= {"eest": 3, "wib": 7, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "brt": -3}
CLOCK = re.compile(
    r"(?<![\d:+])(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?(?![\d:]) *(?:([ap])\.?m\b\.?)? *"
    rf"(?:({'|'.join(ZONES)})(?![a-z]))? *(?:([+-])(\d\d?):?([0-5]\d)?(?!\d))?"
)
NOT_A_DATE = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|(?<=\d)(t|st|nd|rd|th)\b")
EPOCH = re.compile(r"(\d{9,10}?)(\d{3}){,3}(\.\d*)?")


def utc(moment: datetime) -> int:
    return int((moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp())


@lru_cache(maxsize=4096)
def midnights(date: str) -> Readings:
    """Return what a date can mean. A year of two digits must be one in which there were tweets."""
    words = re.findall(r"[^\W\d_]+|\d+", NOT_A_DATE.sub(" ", date))
    text = " ".join(MONTHS.get(word[:3], word) for word in words)

    def read(patterns: Iterable[str]) -> int | None:
        for pattern in patterns:
            with suppress(ValueError, OverflowError):
                day = datetime.strptime(text, pattern)
                if "%Y" in pattern or 2006 <= day.year <= datetime.now().year:
                    return utc(day)
        return None

    if (sure := read([*SURE, "%Y%m%d"] if len(text) == 8 else SURE)) is not None:
        return dict.fromkeys(ORDERS, sure)
    return {order: day for order in ORDERS if (day := read(DOUBTFUL[order])) is not None}


def readings(text: str) -> Readings:
    """Return what a time can mean.

    >>> readings("10/15/2018 11:56 PM"), len(set(readings("10/11/2018").values()))
    ({'month/day/year': 1539647760}, 2)
    """
    if epoch := EPOCH.fullmatch(text := text.strip().lower()):
        return dict.fromkeys(ORDERS, int(epoch[1]))
    if len(text) > 80 or not (match := CLOCK.search(text)):
        return midnights(text[:80])
    hour, minute, second, half, zone, sign, hours, minutes = match.groups("")
    if int(hour) > (12 if half else 23):
        return {}
    east = ZONES.get(zone, 0) * 60 + int(f"{sign}1") * (int(hours or 0) * 60 + int(minutes or 0))
    whole_hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    seconds = (whole_hours * 60 + int(minute) - east) * 60 + int(second or 0)
    date = f"{text[: match.start()]} {text[match.end() :]}"
    return {order: day + seconds for order, day in midnights(date).items()}


def spelt(cell: Any) -> str:
    cell = unboxed(cell)
    return cell if type(cell) is str else "" if cell is None else str(cell)


def iso_times(texts: list[str]) -> list[int] | None:
    """Read a column that is all ISO 8601, many times faster than one by one."""
    if not texts or texts[0][4:5] != "-" or len(set(map(len, texts))) > 1:
        return None
    with suppress(ValueError):
        if datetime.fromisoformat(texts[0]).tzinfo is None and len(texts[0]) > 10:
            texts = list(map(add, texts, repeat("+00:00")))
        moments = list(map(datetime.fromisoformat, texts))
        if all(map(attrgetter("tzinfo"), moments)):
            return list(map(int, map(datetime.timestamp, moments)))
    return None


class Times:
    """One file's times. Each that is seen may rule out some orders of day, month and year."""

    def __init__(self, source: Source) -> None:
        self.source, self.format = source, source.parser.time_format
        self.orders = list(ORDERS)
        self.witness = ""  # The latest time that ruled an order out.
        self.doubts: dict[frozenset[str], str] = {}  # Two orders, and a time on which they differ.

    def readings(self, text: str) -> Readings:
        if self.format:
            with suppress(ValueError, OverflowError, re.error):
                return dict.fromkeys(ORDERS, utc(datetime.strptime(text.strip(), self.format)))
        found = readings(text)
        if self.format and (len(found) < len(ORDERS) or not re.search(r"^\d{4}|[A-Za-z]", text)):
            return {}  # Beside the user's format, only a spelling that leaves no doubt is read.
        return {o: time for o, time in found.items() if 0 <= time < self.source.script.END_OF_TIME}

    def read(self, texts: list[str]) -> list[int | None]:
        """Return each time, or None if unreadable. They hold only if `doubt` is then empty."""
        distinct = list(dict.fromkeys(texts))
        times: Any = None if self.format else iso_times(distinct)
        if not times or not 0 <= min(times) <= max(times) < self.source.script.END_OF_TIME:
            found = list(map(self.readings, distinct))
            for text, some in zip(distinct, found, strict=True):
                if some and not (len(some) == 3 and some[MDY] == some[DMY] == some[YMD]):
                    self.narrow(text, some)
            times = [some.get(self.orders[0]) for some in found]
        if len(distinct) == len(texts):
            return list(times)
        return list(map(dict(zip(distinct, times, strict=True)).get, texts))

    def narrow(self, text: str, found: Readings) -> None:
        if not (fitting := [order for order in self.orders if order in found]):
            both = f"{self.witness!a} is {self.orders[0]}, but {text!a} is {next(iter(found))}"
            self.source.refuse(f"{both}; repair the dates, or choose with --time-format")
        if fitting != self.orders:
            self.orders, self.witness = fitting, text
        for other in fitting[1:]:
            for one in fitting[: fitting.index(other)]:
                if found[one] != found[other]:
                    self.doubts.setdefault(frozenset([one, other]), text)

    @property
    def doubt(self) -> str:
        """Why the times so far cannot be read for sure, or else nothing."""
        for pair, text in self.doubts.items():
            if pair <= set(self.orders):
                cure = "say which with --time-format, as in --time-format '%d/%m/%Y %H:%M'"
                return f"dates such as {text!a} can be {' or '.join(self.orders)}; {cure}"
        return ""
