"""Choose the field, or the two or three, that give a tweet's own time."""

from __future__ import annotations

import re
from statistics import median
from typing import Any, NamedTuple

from tweet_reader.errors import Refusal
from tweet_reader.fields.cells import Columns, are_all_text, unboxed
from tweet_reader.fields.names import plain
from tweet_reader.fields.roles import Roles
from tweet_reader.fields.times import CLOCK, Readings, possible_times

Fields = tuple[str, ...]  # One; or a day, a clock and perhaps an offset.
DAY = 86400
MAY_BE_THE_ACCOUNTS = re.compile("creat(ed|ion)")


class Candidate(NamedTuple):
    fields: Fields
    times: list[Readings]  # Of the sample's rows.

    @property
    def name(self) -> str:
        return self.fields[0]

    @property
    def is_readable(self) -> bool:
        readable = sum(map(bool, self.times))
        return readable > 0 and 2 * readable >= len(self.times)


def time_texts(columns: Columns, fields: Fields) -> list[str]:
    """Return each row's time as one text."""
    parts = [spelt_column(columns[name]) for name in fields]
    if len(parts) == 1:
        return parts[0]
    return list(map(" ".join, zip(*parts, strict=True)))


def spelt_column(cells: list[Any]) -> list[str]:
    if are_all_text(cells):
        return cells
    return ["" if cell is None else str(cell) for cell in map(unboxed, cells)]


def choose_time_fields(sample: Columns, roles: Roles, time_format: str | None) -> Fields:
    """Return the best-named field whose times can be read, or failing all the best-named."""
    readable = []
    for name in roles["time"]:
        for fields in ways_to_complete(name, sample, roles):
            times = [possible_times(text, time_format) for text in time_texts(sample, fields)]
            candidate = Candidate(fields, times)
            if candidate.is_readable:
                readable.append(candidate)
                break
    if not readable:
        return tuple(roles["time"][:1])

    def is_day_alone(candidate: Candidate) -> bool:
        return not any(has_clock(sample[name]) for name in candidate.fields)

    best, *others = sorted(readable, key=is_day_alone)
    if MAY_BE_THE_ACCOUNTS.match(plain(best.name)):
        for other in others:
            if is_long_before(best, other):
                why = f"{best.name!r} is long before {other.name!r}, and may be the account's time"
                raise Refusal(f"{why}; name the tweet's with --column time=NAME")
    return best.fields


def ways_to_complete(name: str, sample: Columns, roles: Roles) -> list[Fields]:
    """Return a field with those that may add a clock and an offset to it, the fullest first."""
    ways: list[Fields] = [(name,)]
    if has_clock(sample[name]):
        return ways
    for clock in roles.get("clock", ()):
        if clock != name and has_clock(sample[clock]):
            ways.insert(0, (name, clock))
            for offset in roles.get("offset", [])[:1]:
                ways.insert(0, (name, clock, offset))
            break
    return ways


def has_clock(cells: list[Any]) -> bool:
    for text in spelt_column(cells):
        is_count_of_seconds = len(text) >= 9 and text[:9].isdigit()
        if is_count_of_seconds or CLOCK.search(text.lower()):
            return True
    return False


def is_long_before(early: Candidate, late: Candidate) -> bool:
    """Return whether one field is never much after another, and is mostly a month before it."""
    gaps = []
    for first, second in zip(early.times, late.times, strict=True):
        if first and second:
            gaps.append(min(second.values()) - max(first.values()))
    return bool(gaps) and min(gaps) > -DAY and median(gaps) > 30 * DAY
