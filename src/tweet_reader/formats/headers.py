"""Find a table's header among its first rows: by its names, or by the cells below it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from tweet_reader.fields.roles import find_roles, holds_tweets
from tweet_reader.fields.text import find_hashtags
from tweet_reader.fields.times import is_time
from tweet_reader.parser import Parser
from tweet_reader.raw.csv_text import LONGEST_TITLE, Cells

BY_NUMBER = re.compile(r"=\d+$")


class Heading(NamedTuple):
    rows: int  # With any title. None of them, if the table has no header.
    names: tuple[str, ...]  # Then each of these is empty.
    time_places: list[int]  # Where the first row has a time.


def field_names(header: Sequence[str]) -> tuple[str, ...]:
    """Give each column a name of its own.

    >>> field_names(["id", "", "text", "id"])
    ('id#1', '2', 'text', 'id#4')
    """
    numbered = [name or str(number) for number, name in enumerate(header, 1)]
    uses = Counter(numbered)
    pairs = enumerate(numbered, 1)
    return tuple(name if uses[name] == 1 else f"{name}#{number}" for number, name in pairs)


def has_known_names(cells: Sequence[str], parser: Parser) -> bool:
    """Return whether a row names a time, and a text or hashtags. A number could be any row's."""
    by_name = tuple(option for option in parser.columns if not BY_NUMBER.search(option))
    if not holds_tweets(find_roles(tuple(cells), by_name)):
        return False
    return not times_in(cells, parser.time_format)


def heading_by_cells(rows: list[Cells], time_format: str | None) -> Heading | None:
    """The table starts where two rows have a time in the same place, or only the last row has one.
    Its header is the fullest row of mere names above that."""
    filled = [place for place, cells in enumerate(rows) if any(cells)][: LONGEST_TITLE + 2]
    usual_fill = median([count_filled(rows[place]) for place in filled] or [0])
    titles = []
    for place, following in pairwise([*filled, *filled[-1:]]):
        cells = rows[place]
        time_places = times_in(cells, time_format)
        shared = [each for each in times_in(rows[following], time_format) if each in time_places]
        if shared and len(cells) > 1 and 2 * count_filled(cells) > usual_fill:
            break
        if not time_places and not any(map(find_hashtags, cells)):
            titles.append(place)
    else:
        return None
    header = max(titles, key=lambda title: count_filled(rows[title]), default=None)
    if header is None or count_filled(rows[header]) < max(2, count_filled(cells) / 2):
        return Heading(rows=0, names=("",) * len(cells), time_places=shared)
    return Heading(rows=header + 1, names=tuple(rows[header]), time_places=shared)


def times_in(cells: Sequence[str], time_format: str | None) -> list[int]:
    return [place for place, cell in enumerate(cells) if is_time(cell, time_format)]


def count_filled(cells: Cells) -> int:
    return sum(map(bool, cells))
