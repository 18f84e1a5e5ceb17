"""Parse one time from a table, in any of the usual spellings."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timezone
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from average_degree import END_OF_TIME, MONTHS
from tweet_reader.model.errors import Refusal
from tweet_reader.model.times import DAY, UTC_NAMES, Readings

MDY, DMY, YMD = ORDERS = ("month/day/year", "day/month/year", "year/month/day")
FIRST_YEAR = 2006  # Of tweets. A year of two digits must be one in which there were any.

# Names of months become M1 to M12, because strptime would read them in the caller's locale.
MONTH_WORDS = {name: f"M{number}" for name, number in MONTHS.items()}
DATE_SHAPE = re.compile(r"\d{8}|M?\d+ M?\d+ \d+")
SURE_PATTERNS = ("%Y %m %d", "M%m %d %Y", "%d M%m %Y", "%Y M%m %d", "M%m %d %y")
DOUBTFUL_PATTERNS = {
    MDY: ("%m %d %Y", "%m %d %y"),
    DMY: ("%d %m %Y", "%d %m %y", "%d M%m %y"),
    YMD: ("%y %m %d", "%y M%m %d"),
}
# `India Standard Time`, `Europe/Berlin`, or an abbreviation that is no word of a date.
ZONE_NAME = r"(?:[a-z.]+ ){1,4}time|[a-z]+/[a-z_/]+|(?!oct|sept|sat)[a-z]{2,4}t|z|utc?|msk|wib|wita"
CLOCK = re.compile(
    r"(?<![\d:+])(?P<hour>\d\d?):(?P<minute>[0-5]?\d)"
    r"(?::(?P<second>[0-5]?\d)(?:[.,]\d+)?)?(?![\d:]) *"
    r"(?:(?P<half>[ap])\.?m\b\.?)? *"
    rf"(?:(?P<zone>{ZONE_NAME})(?![a-z]))? *"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?(?!\d)(?: \([^()]*\))?)?"
)
# A weekday, an "at", ISO's "T", and the end of "24th".
NOT_A_DATE = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|(?<=\d)(t|st|nd|rd|th)\b")
WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
SINCE_1970 = re.compile(r"(?P<seconds>\d{9,10}?)(\d{3}){,3}(\.\d*)?")  # Down to nanoseconds.
COMPACT = re.compile(  # `201603241751`. As a count of seconds it would lie after 2033.
    r"(?P<date>20[0-3]\d(?:0[1-9]|1[0-2])[0-3]\d)[t _-]?"
    r"(?P<hour>[0-2]\d)(?:(?P<minute>[0-5]\d)(?P<second>[0-5]\d)?)?(?:\.\d+)?(?P<zone>z|[+-]\d{4})?"
)
SERIAL = re.compile(r"[345]\d{4}([.,]\d+)?")  # A spreadsheet's count of days, such as 45405.5869.
SERIAL_OF_1970 = 25569
SERIALS = range(38718, 51136)  # From 2006 up to 2040.
YEAR_FIRST_OR_NAMED = re.compile(r"^\d{4}|[A-Za-z]")
PAST_THE_HOUR = re.compile(  # The `:51:09` of ` 17:51:09`, or the `:51` of `T7:51`.
    r":(?:(?<=[ T]\d\d:)|(?<=[ T]\d:))(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?![\d:])"
)
CLOCK_IN_FORMAT = re.compile("^[^:]*%[HI]:%M(:%S)?[^:]*$")  # With no colon in its date.
YEAR_IN_FORMAT = re.compile("%[YyGcx]")
HOUR_IN_FORMAT = re.compile("%[HIcX]")
LONGEST_TIME = 80


class ParsedTime(NamedTuple):
    """What one time can mean, before its column or its id is consulted."""

    readings: Readings  # Empty, if it is no time. While its zone is open, as if that were UTC.
    # The zone that the cell names, or "" for none. None if the cell needs no zone, because it has
    # a numeric offset, is a count since 1970, or is a date alone.
    open_zone: str | None = None


NO_TIME = ParsedTime({})


def require_year(time_format: str | None) -> None:
    """Refuse a --time-format without a year, which would put every tweet in 1900."""
    if time_format and not YEAR_IN_FORMAT.search(time_format):
        raise Refusal(f"--time-format {time_format!r} has no year; add the year to the column")


@lru_cache(maxsize=1024)  # Examining asks again and again.
def is_time(text: str, time_format: str | None) -> bool:
    """Return whether a cell can be read as a time, in any order of day and month."""
    return bool(read_time(text, time_format).readings)


def read_time(text: str, time_format: str | None) -> ParsedTime:
    """Return what a time can mean, given any --time-format.

    >>> read_time("10/15/2018 11:56 PM PDT", None)
    ParsedTime(readings={'month/day/year': 1539647760}, open_zone='pdt')
    """
    if time_format:
        with suppress(ValueError, OverflowError, re.error):
            return _in_format(text.strip(), time_format)
    spelt = _in_any_spelling(text.strip().lower())
    if not spelt.readings:  # A rare form of ISO 8601 must mean the same alone as in a column.
        iso = iso_times([text])
        if iso is None:
            return NO_TIME
        spelt = ParsedTime(_in_any_order(iso.times[0]), iso.open_zone)
    found = spelt.readings
    if time_format and not (len(found) == len(ORDERS) and YEAR_FIRST_OR_NAMED.search(text)):
        order = _order_of(time_format)  # The format's order holds for other spellings too.
        if order not in found:
            return NO_TIME
        found = _in_any_order(found[order])
        spelt = ParsedTime(found, spelt.open_zone)
    if min(found.values()) < 0 or max(found.values()) >= END_OF_TIME:
        return NO_TIME
    return spelt


DATE_CODES = {MDY: ("%m", "%d", "%Y"), DMY: ("%d", "%m", "%Y"), YMD: ("%Y", "%m", "%d")}


@lru_cache(maxsize=16)
def _order_of(time_format: str) -> str:
    """Return the order of day, month and year in a format, or nothing if it is none of `ORDERS`."""
    codes = tuple(re.findall("%[dmY]", re.sub("%[bB]", "%m", time_format.replace("%y", "%Y"))))
    return next((order for order in ORDERS if DATE_CODES[order] == codes), "")


def format_like(text: str, order: str) -> str:
    """Return a --time-format that reads an ambiguous time in one order.

    >>> format_like("4/9/21 2:05 PM", DMY), format_like("01.04.2016 17:51:10 CEST", MDY)
    ('%d/%m/%y %I:%M %p', '%m.%d.%Y %H:%M:%S')
    """
    text = text.strip().lower()
    clock = CLOCK.search(text)
    date = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    separator = next((sign for sign in "/.-" if sign in date), " ")
    time_format = separator.join(DATE_CODES[order])
    if not re.search(r"\d{4}", date):
        time_format = time_format.replace("%Y", "%y")
    if clock:
        time_format += " %I:%M" if clock["half"] else " %H:%M"
        time_format += ":%S" if clock["second"] else ""
        time_format += " %p" if clock["half"] else ""
    return time_format


def read_time_by_hour(text: str, time_format: str | None) -> ParsedTime:
    """Return what `read_time` does, several times faster: each hour is parsed only once."""
    clock = PAST_THE_HOUR.search(text)
    if not clock or (time_format and not CLOCK_IN_FORMAT.search(time_format)):
        return read_time(text, time_format)
    minute, second = clock.groups()
    start, end = clock.span()
    zeros = ":00:00" if second else ":00"
    hour = _read_hour(f"{text[:start]}{zeros}{text[end:]}", time_format)
    seconds = 60 * int(minute) + int(second or 0)
    readings = {order: time + seconds for order, time in hour.readings.items()}
    return ParsedTime(readings, hour.open_zone)


_read_hour = lru_cache(maxsize=4096)(read_time)


def _in_format(text: str, time_format: str) -> ParsedTime:
    moment = datetime.strptime(text, time_format)
    is_local = moment.tzinfo is None and HOUR_IN_FORMAT.search(time_format)
    return ParsedTime(_in_any_order(_seconds_in_utc(moment)), open_zone="" if is_local else None)


def _in_any_spelling(text: str) -> ParsedTime:
    if len(text) > LONGEST_TIME:
        return NO_TIME
    compact = COMPACT.fullmatch(text)
    if compact:
        date, hour, minute, second, zone = compact.groups(default="")
        text = f"{date} {hour}:{minute or '00'}:{second or '00'}{zone}"
    count = SINCE_1970.fullmatch(text)
    if count:
        return ParsedTime(_in_any_order(int(count["seconds"])))
    if SERIAL.fullmatch(text):
        return _in_serial(text)
    clock = CLOCK.search(text)
    if not clock:
        return ParsedTime(_midnights(text))
    seconds = _seconds_after_midnight(clock)
    if seconds is None:
        return NO_TIME
    date = f"{text[: clock.start()]} {text[clock.end() :]}"
    found = {order: midnight + seconds for order, midnight in _midnights(date).items()}
    zone = clock["zone"] or ""
    return ParsedTime(found, open_zone=None if clock["sign"] or zone in UTC_NAMES else zone)


def _in_serial(text: str) -> ParsedTime:
    days = float(text.replace(",", "."))
    if int(days) not in SERIALS:
        return NO_TIME
    return ParsedTime(_in_any_order(round((days - SERIAL_OF_1970) * DAY)), open_zone="")


def _seconds_after_midnight(clock: re.Match[str]) -> int | None:
    """Return a time of day in seconds. A numeric offset is applied, and a zone's name is not."""
    hour, minute, second, half, zone, sign, offset_hours, offset_minutes = clock.groups()
    hours = int(hour)
    if hours > (12 if half else 23):
        return None
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    minutes = hours * 60 + int(minute)
    if sign:
        offset = int(offset_hours) * 60 + int(offset_minutes or 0)
        is_ahead = sign == ("-" if zone == "etc/gmt" else "+")  # Etc/GMT+5 is behind UTC.
        minutes += -offset if is_ahead else offset
    return minutes * 60 + int(second or 0)


@lru_cache(maxsize=4096)
def _midnights(date: str) -> Readings:
    """Return what a date can mean."""
    words = WORD_OR_NUMBER.findall(NOT_A_DATE.sub(" ", date))
    text = " ".join(MONTH_WORDS.get(word[:3], word) for word in words)
    if not DATE_SHAPE.fullmatch(text):  # Trying each pattern is slow.
        return {}
    sure = _midnight_by(SURE_PATTERNS if " " in text else ["%Y%m%d"], text)
    if sure is not None:
        return _in_any_order(sure)
    found = {order: _midnight_by(DOUBTFUL_PATTERNS[order], text) for order in ORDERS}
    return {order: time for order, time in found.items() if time is not None}


def _midnight_by(patterns: Iterable[str], text: str) -> int | None:
    for pattern in patterns:
        with suppress(ValueError, OverflowError):
            day = datetime.strptime(text, pattern)
            if "%Y" in pattern or FIRST_YEAR <= day.year <= datetime.now().year:
                return _seconds_in_utc(day)
    return None


def _in_any_order(time: int) -> Readings:
    return dict.fromkeys(ORDERS, time)


def _seconds_in_utc(moment: datetime) -> int:
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=timezone.utc)
    return int(moment.timestamp())


class IsoTimes(NamedTuple):
    """The times of a column that is all ISO 8601."""

    times: list[int]
    open_zone: str | None  # Of them all.


def iso_times(texts: list[str]) -> IsoTimes | None:
    """Read a column that is all ISO 8601, many times faster than one by one; or return None."""
    if len(set(map(len, texts))) != 1:
        return None
    first = texts[0]
    if first[4:5] != "-":
        return None
    try:
        has_clock = len(first) > len("2016-03-24")
        is_local = has_clock and datetime.fromisoformat(first).tzinfo is None
        if is_local:
            texts = [text + "+00:00" for text in texts]
        moments = list(map(datetime.fromisoformat, texts))
    except ValueError:
        return None
    if not all(map(attrgetter("tzinfo"), moments)):
        return None
    times = list(map(int, map(datetime.timestamp, moments)))
    if min(times) < 0 or max(times) >= END_OF_TIME:
        return None
    return IsoTimes(times, open_zone="" if is_local else None)
