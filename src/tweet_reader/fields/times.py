"""What a time in a table can mean, in whatever spelling."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timezone
from functools import lru_cache
from operator import attrgetter

from average_degree import END_OF_TIME, MONTHS

Readings = dict[str, int]  # Seconds since 1970, under each order of day, month and year that fits.
MDY, DMY, YMD = ORDERS = ("month/day/year", "day/month/year", "year/month/day")
FIRST_YEAR = 2006  # Of tweets. A year of two digits must be one in which there were any.

# Names of months become M1 to M12, because strptime would read them in the caller's locale.
MONTH_WORDS = {name: f"M{number}" for name, number in MONTHS.items()}
SURE_PATTERNS = ("%Y %m %d", "M%m %d %Y", "%d M%m %Y", "%Y M%m %d", "M%m %d %y")
DOUBTFUL_PATTERNS = {
    MDY: ("%m %d %Y", "%m %d %y"),
    DMY: ("%d %m %Y", "%d %m %y", "%d M%m %y"),
    YMD: ("%y %m %d", "%y M%m %d"),
}
# Hours from UTC. CST, IST and BST are left out, since each names more than one zone.
ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2}
ZONES |= {"eest": 3, "wib": 7, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "brt": -3}
CLOCK = re.compile(
    r"(?<![\d:+])(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?(?![\d:]) *"
    r"(?:(?P<half>[ap])\.?m\b\.?)? *"
    rf"(?:(?P<zone>{'|'.join(ZONES)})(?![a-z]))? *"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?(?!\d))?"
)
# A weekday, an "at", ISO's "T", and the end of "24th".
NOT_A_DATE = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|(?<=\d)(t|st|nd|rd|th)\b")
WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
SINCE_1970 = re.compile(r"(?P<seconds>\d{9,10}?)(\d{3}){,3}(\.\d*)?")  # Down to nanoseconds.
YEAR_FIRST_OR_NAMED = re.compile(r"^\d{4}|[A-Za-z]")
LONGEST_TIME = 80


def possible_times(text: str, time_format: str | None) -> Readings:
    """Return what a time can mean, given any --time-format."""
    if time_format:
        with suppress(ValueError, OverflowError, re.error):
            return in_any_order(utc(datetime.strptime(text.strip(), time_format)))
    found = readings(text)
    if not found:  # A rare form of ISO 8601 must mean the same alone as in a column of them.
        for time in iso_times([text]) or ():
            found = in_any_order(time)
    if time_format and not (len(found) == len(ORDERS) and YEAR_FIRST_OR_NAMED.search(text)):
        return {}  # Beside the user's format, only a spelling that leaves no doubt is read.
    return {order: time for order, time in found.items() if 0 <= time < END_OF_TIME}


def readings(text: str) -> Readings:
    """Return what a time can mean.

    >>> readings("10/15/2018 11:56 PM"), len(set(readings("10/11/2018").values()))
    ({'month/day/year': 1539647760}, 2)
    """
    text = text.strip().lower()
    count = SINCE_1970.fullmatch(text)
    if count:
        return in_any_order(int(count["seconds"]))
    clock = CLOCK.search(text) if len(text) <= LONGEST_TIME else None
    if not clock:
        return midnights(text[:LONGEST_TIME])
    seconds = seconds_after_utc_midnight(clock)
    if seconds is None:
        return {}
    date = f"{text[: clock.start()]} {text[clock.end() :]}"
    return {order: midnight + seconds for order, midnight in midnights(date).items()}


def seconds_after_utc_midnight(clock: re.Match[str]) -> int | None:
    hour, minute, second, half, zone, sign, offset_hours, offset_minutes = clock.groups()
    hours = int(hour)
    if hours > (12 if half else 23):
        return None
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    minutes_east = ZONES.get(zone, 0) * 60
    if sign:
        offset = int(offset_hours) * 60 + int(offset_minutes or 0)
        minutes_east += offset if sign == "+" else -offset
    return (hours * 60 + int(minute) - minutes_east) * 60 + int(second or 0)


@lru_cache(maxsize=4096)
def midnights(date: str) -> Readings:
    """Return what a date can mean."""
    words = WORD_OR_NUMBER.findall(NOT_A_DATE.sub(" ", date))
    text = " ".join(MONTH_WORDS.get(word[:3], word) for word in words)
    patterns = [*SURE_PATTERNS, "%Y%m%d"] if len(text) == 8 else SURE_PATTERNS
    sure = midnight_by(patterns, text)
    if sure is not None:
        return in_any_order(sure)
    found = {order: midnight_by(DOUBTFUL_PATTERNS[order], text) for order in ORDERS}
    return {order: time for order, time in found.items() if time is not None}


def midnight_by(patterns: Iterable[str], text: str) -> int | None:
    for pattern in patterns:
        with suppress(ValueError, OverflowError):
            day = datetime.strptime(text, pattern)
            if "%Y" in pattern or FIRST_YEAR <= day.year <= datetime.now().year:
                return utc(day)
    return None


def in_any_order(time: int) -> Readings:
    return dict.fromkeys(ORDERS, time)


def utc(moment: datetime) -> int:
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=timezone.utc)
    return int(moment.timestamp())


def iso_times(texts: list[str]) -> list[int] | None:
    """Read a column that is all ISO 8601, many times faster than one by one; or return None."""
    if len(set(map(len, texts))) != 1:
        return None
    first = texts[0]
    if first[4:5] != "-":
        return None
    try:
        has_clock = len(first) > len("2016-03-24")
        if has_clock and datetime.fromisoformat(first).tzinfo is None:
            texts = [text + "+00:00" for text in texts]
        moments = list(map(datetime.fromisoformat, texts))
    except ValueError:
        return None
    if not all(map(attrgetter("tzinfo"), moments)):
        return None
    times = list(map(int, map(datetime.timestamp, moments)))
    return times if min(times) >= 0 and max(times) < END_OF_TIME else None
