"""What gives the offset of times that have none: the ids, or a column of zones."""

from __future__ import annotations

import re
from statistics import mode

from tweet_reader.errors import Refusal
from tweet_reader.fields.id_times import offset_from
from tweet_reader.fields.names import plain
from tweet_reader.fields.scoring.column import (
    ANOTHER_TWEETS,
    NEARLY_ALL,
    THE_ACCOUNTS,
    Column,
    require_agreement,
)
from tweet_reader.fields.scoring.ids import IdColumn
from tweet_reader.fields.scoring.times import SUGGESTS_UTC, Candidate
from tweet_reader.fields.zones import is_in_seconds, offset_in

SUGGESTS_ZONE = re.compile(r"zon[ea]|offset|fuseau|\b(tz|huso)\b")
SURELY_OF_TIME = re.compile(r"time|utc|gmt|tz")
PROFILES_FIELD = re.compile(r"follower|verified|description")
PROFILES_NAMES = ("time_zone", "utc_offset")  # As the APIs spell them.
PROFILES_ZONE = "(US & Canada)"  # Only a profile's zone was spelt so.


def usual_offset(time: Candidate, ids: IdColumn) -> int | None:
    """Return the offset that the ids mostly give, if the times lack one."""
    if time.is_day_alone:
        return None
    offsets = []
    for spelt, id_time in zip(time.times, ids.times, strict=True):
        if id_time and spelt.open_zone is not None:
            offsets += [offset_from(id_time, local) for local in set(spelt.readings.values())]
    found = [offset for offset in offsets if offset is not None]
    return mode(found) if found else None


def zone_column(columns: list[Column], time: Candidate, *, ids_tell: bool) -> Column | None:
    """Return the column of the times' zones. Refuse one that is needed, but cannot be trusted."""
    open_zones = {spelt.open_zone for spelt in time.times if spelt.readings} - {None}
    if not open_zones or time.is_day_alone or time.column.says(SUGGESTS_UTC):
        return None
    candidates = list(filter(may_list_zones, columns))
    readable = [column for column in candidates if column.fits(is_zone)]
    trusted = [column for column in readable if not may_be_the_profiles(column, columns, time)]
    if not ids_tell:
        require_agreement("offset", trusted, lambda column: offsets_of(column, time))
    if trusted:
        return trusted[0]
    is_needed = not ids_tell and not all(zone and is_zone(zone) for zone in open_zones)
    for column in candidates:
        if is_needed and column.is_known_as("offset"):
            raise refusal_of(column.name, is_readable=column in readable)
    return None


def refusal_of(name: str, *, is_readable: bool) -> Refusal:
    cure = "if the times are in UTC, say --column offset="
    why = "cannot be read as offsets or zones"
    if is_readable:
        cure = f"to apply it, say --column offset={name}; {cure}"
        why = "may be from the author's profile"
    return Refusal(f"the times have no offset, and {name!r} {why}; {cure}")


def is_zone(text: str) -> bool:
    return offset_in(text, 0) is not None


def may_list_zones(column: Column) -> bool:
    if not column.says(SUGGESTS_ZONE) or column.says(THE_ACCOUNTS, ANOTHER_TWEETS):
        return False
    if not column.filled or any(PROFILES_ZONE in text for text in column.filled):
        return False
    is_a_count = all(map(str.isdigit, column.filled))  # As a page's `offset` is.
    return column.says(SURELY_OF_TIME) or not is_a_count


def may_be_the_profiles(column: Column, columns: list[Column], time: Candidate) -> bool:
    has_gaps = len(column.filled) < NEARLY_ALL * len(column.cells)
    if has_gaps or any(map(is_in_seconds, column.filled)):
        return True
    is_beside_profile = any(other.says(PROFILES_FIELD) for other in columns)
    if column.name.lower() in PROFILES_NAMES:
        return is_beside_profile or plain(time.column.name) == "createdat"
    return is_beside_profile and len(set(column.filled)) > 1


def offsets_of(column: Column, time: Candidate) -> tuple[int | None, ...]:
    pairs = zip(column.texts, time.times, strict=True)
    return tuple(offset_in(zone, min(spelt.readings.values(), default=0)) for zone, spelt in pairs)
