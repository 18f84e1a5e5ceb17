"""Times in UTC: how they are written, and the offset that a time zone's name or number gives."""

from __future__ import annotations

import re
from datetime import datetime, timezone, tzinfo
from functools import cache, lru_cache

Readings = dict[str, int]  # Seconds since 1970, under each order of day, month and year that fits.
Times = list[int | None]  # Each row's, or None where it is not known.
HOUR = 3600
DAY = 24 * HOUR
QUARTER_HOUR = 900
LARGEST_OFFSET = 14 * HOUR
UTC_NAMES = {"z", "ut", "utc", "gmt"}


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
    if place is None:
        return None
    wall_clock = datetime.fromtimestamp(local_time, timezone.utc).replace(tzinfo=None)
    offset = place.utcoffset(wall_clock)
    return None if offset is None else int(offset.total_seconds())


@lru_cache(maxsize=1024)
def fixed_offset(zone: str) -> int | None:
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
