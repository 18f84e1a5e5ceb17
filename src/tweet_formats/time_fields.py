"""Choose the field, or the two or three, that give a tweet's own time."""

from __future__ import annotations

import re
from statistics import median
from typing import Any

from tweet_formats.fields import Roles
from tweet_formats.names import plain
from tweet_formats.source import FIRST_PAGE, Source
from tweet_formats.times import CLOCK, Times, spelt

Columns = dict[str, list[Any]]
MAY_BE_THE_ACCOUNTS = re.compile("creat(ed|ion)")


def joined(columns: Columns, fields: list[str], rows: int | None = None) -> list[str]:
    """Return each row's time as one text."""
    cells = [columns[name][:rows] for name in fields]
    cells = [some if set(map(type, some)) <= {str} else list(map(spelt, some)) for some in cells]
    return cells[0] if len(cells) == 1 else list(map(" ".join, zip(*cells, strict=True)))


def time_fields(source: Source, columns: Columns, roles: Roles) -> list[str]:
    """Return the best-named field whose times can be read, or failing all the best-named."""

    def sample(fields: list[str]) -> list[list[int]]:
        found = map(Times(source).readings, joined(columns, fields, FIRST_PAGE))
        return [list(some.values()) for some in found]

    def has_clock(name: str) -> bool:
        texts = joined(columns, [name], FIRST_PAGE)
        return any(CLOCK.search(text.lower()) or text[:9].isdigit() and text[8:] for text in texts)

    def choices(name: str) -> list[list[str]]:
        clocks = [other for other in roles.get("clock", []) if other != name and has_clock(other)]
        if has_clock(name) or not clocks:
            return [[name]]
        both = [name, clocks[0]]
        return [[*both, offset] for offset in roles.get("offset", [])[:1]] + [both, [name]]

    readable: list[tuple[list[str], list[list[int]]]] = []
    for name in roles["time"]:
        for fields in choices(name):
            if 2 * (times := sample(fields)).count([]) <= len(times) and any(times):
                readable.append((fields, times))
                break
    if not readable:
        return roles["time"][:1]
    readable.sort(key=lambda choice: not any(map(has_clock, choice[0])))  # A day alone comes last.
    (fields, times), *others = readable
    for other, later in others if MAY_BE_THE_ACCOUNTS.match(plain(fields[0])) else []:
        gaps = [min(b) - max(a) for a, b in zip(times, later, strict=True) if a and b]
        if gaps and min(gaps) > -86400 and median(gaps) > 30 * 86400:
            which = f"{fields[0]!r} is long before {other[0]!r}, and may be the account's time"
            source.refuse(f"{which}; name the tweet's with --column time=NAME")
    return fields
