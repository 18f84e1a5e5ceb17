"""Times in UTC: how they are written, and the offset that a time zone's name or number gives."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache

from average_degree import Damaged, parse_time

Readings = dict[str, int]  # Seconds since 1970, under each order of day, month and year that fits.
Times = list[int | None]  # Each row's, or None where it is not known.
HOUR = 3600
DAY = 24 * HOUR
QUARTER_HOUR = 900
LARGEST_OFFSET = 14 * HOUR
UTC_NAMES = {"z", "ut", "utc", "gmt"}
OFFSET_AFTER_CLOCK = re.compile(r"(?i):\d\d[.,\d ]*([+-]\d|z|utc|gmt)")


SECONDS_OF_CLOCK = {f":{second:02}": second for second in range(60)}


@lru_cache(maxsize=4096)
def parse_time_by_minute(text: str) -> int:
    """Return what `parse_time` does, but parse each minute only once.

    >>> parse_time_by_minute("Thu Mar 24 17:51:10 +0000 2016")
    1458841870
    """
    second = SECONDS_OF_CLOCK.get(text[16:19])  # Both spellings usually have it in this place.
    if second is not None and text[13] == ":":
        try:
            return parse_time(f"{text[:16]}:00{text[19:]}") + second
        except Damaged:
            pass  # The message must quote the time as it was written.
    return parse_time(text)


def precision_of(divisor: int) -> int:
    """Return the seconds to which times seem rounded, if all are multiples of a number.

    >>> precision_of(7200), precision_of(30)
    (3600, 1)
    """
    return next(unit for unit in (DAY, HOUR, 60, 1) if divisor % unit == 0)


def format_time(time: int) -> str:
    """
    >>> format_time(1458841870)
    '2016-03-24T17:51:10Z'
    """
    return datetime.fromtimestamp(time, timezone.utc).isoformat()[:19] + "Z"


# Hours from UTC. CST, IST and BST are left out, since each names more than one zone.
ZONES = {"wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3, "wib": 7}
ZONES |= {"wita": 8, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "brt": -3}
ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
ZONES |= dict.fromkeys(UTC_NAMES, 0)
NUMBERED = re.compile(r"(utc|gmt)? ?(?P<sign>[+-]?)(?P<hours>\d\d??):?(?P<minutes>00|30|45)?(\.0)?")
MAY_BE_MINUTES = re.compile(r"[+-]?[369]00")  # -300 is three hours, or five.
SECONDS = re.compile(r"[+-]?\d{4,5}(\.0)?")


def offset_in(zone: str, local_time: int) -> int | None:
    """Return the seconds by which a zone is ahead of UTC, or None if that is not known.

    >>> [offset_in(zone, 0) for zone in ("+0530", "PST", "Europe/Berlin", "IST")]
    [19800, -28800, 3600, None]
    """
    if "/" not in zone:
        return fixed_offset(zone)
    place = place_named(zone)
    return offset_in_zone(place, local_time) if place else None


def offset_in_zone(zone: tzinfo, local_time: int) -> int:
    """Return a zone's offset at a local time. If its clocks show that twice, the first counts."""
    return _offset_in_minute(zone, local_time // 60)


@lru_cache(maxsize=4096)
def _offset_in_minute(zone: tzinfo, minute: int) -> int:
    wall_clock = datetime(1970, 1, 1) + timedelta(minutes=minute)
    offset = zone.utcoffset(wall_clock) or timedelta()
    return int(offset.total_seconds())


SIGNED_OFFSET = re.compile(r"(?i)(UTC|GMT)? ?[+-]")
WINTER_ZONES = {"est", "mst"}  # The database of zones has these, without their summer time.


@lru_cache(maxsize=16)
def parse_zone(name: str) -> tzinfo:
    """Parse a zone that the user gives. An abbreviation such as PST is wrong for half the year.

    >>> print(parse_zone("asia/jakarta"), parse_zone("UTC+7"))
    Asia/Jakarta UTC+07:00
    """
    if name.upper() in ("UTC", "Z"):
        return timezone.utc
    place = place_named(name)
    if place and name.strip().lower() not in WINTER_ZONES:
        return place
    offset = fixed_offset(name)
    if offset is not None and SIGNED_OFFSET.match(name):
        return timezone(timedelta(seconds=offset))
    raise ValueError(
        f"{name!r} is not a zone that can be used; give a place such as America/New_York or an "
        "offset such as UTC+7, and not an abbreviation such as EST"
    )


@lru_cache(maxsize=1024)
def fixed_offset(zone: str) -> int | None:
    """Return the seconds of an offset such as `+0530` or `CET`, or None if it is unclear."""
    zone = zone.strip().lower()
    if zone in ZONES:
        return ZONES[zone] * HOUR
    if is_in_seconds(zone):
        return int(float(zone))
    number = NUMBERED.fullmatch(zone)
    if not number or MAY_BE_MINUTES.fullmatch(zone):
        return None
    seconds = int(number["hours"]) * HOUR + int(number["minutes"] or 0) * 60
    if seconds > LARGEST_OFFSET:
        return None
    return -seconds if number["sign"] == "-" else seconds


def is_in_seconds(zone: str) -> bool:
    """Return whether a zone is an offset in seconds, as a profile's `utc_offset` is."""
    if not SECONDS.fullmatch(zone):
        return False
    seconds = abs(float(zone))
    return HOUR <= seconds <= LARGEST_OFFSET and seconds % QUARTER_HOUR == 0


@lru_cache(maxsize=1024)
def place_named(zone: str) -> tzinfo | None:
    """Return the zone with a name such as `europe/berlin`, in any case; or None."""
    from zoneinfo import ZoneInfo  # Here, because few tables need it.

    name = _place_names().get(zone.strip().lower())
    return ZoneInfo(name) if name else None


@cache
def _place_names() -> dict[str, str]:
    """Return the known zones by their names in lower case. No other cell is looked up on disk."""
    from zoneinfo import available_timezones

    return {name.lower(): name for name in available_timezones()}


def spell_offset(seconds: int) -> str:
    """
    >>> spell_offset(-12600)
    '-03:30'
    """
    hours, minutes = divmod(abs(seconds) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"


def with_day_and_month_swapped(time: int) -> int:
    """Return 3 April for 4 March, at the same time of day. A day above 12 stays as it is."""
    return time + _days_to_swapped_date(time // DAY) * DAY


@lru_cache(maxsize=4096)
def _days_to_swapped_date(day_number: int) -> int:
    date = datetime(1970, 1, 1) + timedelta(days=day_number)
    if date.day > 12:
        return 0
    return (date.replace(month=date.day, day=date.month) - date).days
