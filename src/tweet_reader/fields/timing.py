"""How a table tells when each of its tweets was posted."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from average_degree import Json
from tweet_reader.fields.cells import Columns, is_blank, spelt_column
from tweet_reader.fields.id_times import id_times
from tweet_reader.fields.iso_time import format_time
from tweet_reader.fields.page import Page
from tweet_reader.fields.roles import find_roles
from tweet_reader.fields.time_column import TimeColumn, read_times
from tweet_reader.fields.times import CLOCK, COMPACT, DAY, SINCE_1970, is_time
from tweet_reader.fields.zones import spell_offset

GRAINS = {86400: "days", 3600: "hours", 60: "minutes"}
MIDNIGHT = re.compile(r"(?i)[T ](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM) ?(Z|UTC|\+00:?00)?$")
NO_DAY = re.compile(r"^(1899-12-3[01]|1900-01-01|1970-01-01)[T ]")  # As programs pad a clock.


@dataclass(frozen=True, kw_only=True)
class Timing:
    """The fields are named by the table's first rows."""

    time: str  # The field with the time, or only its day.
    clock: str | None = None  # Then this one has the rest.
    zones: str | None = None  # A field of offsets or zones.
    ids: str | None = None  # A field of ids that agree with the times.
    repost_time: str | None = None  # Where it is filled, `time` is the original's.
    time_format: str | None = None  # The user's.
    is_chosen: bool = False  # By the user. Then no other field stands in for it.
    has_days_alone: bool = False  # Even if each is spelt with a midnight. Days get no offset.
    usual_offset: int | None = None  # The one that the ids mostly give.
    first_time: int | None = None  # Of the first row, give or take its order and its offset.
    grain: int | None = None  # The first rows' times are all multiples of so many seconds.

    @property
    def fields(self) -> list[str]:
        names = self.time, self.clock, self.zones, self.ids, self.repost_time
        return [name for name in names if name]

    def times_in(self, page: Page) -> TimeColumn:
        if not len(page):
            return read_times([], self.time_format)
        texts = self.texts_in(page.columns)
        if page.records and "" in texts and not self.is_chosen:
            texts = list(map(self.time_of_record, page.records, texts))
        column = read_times(texts, self.time_format)
        column.usual_offset = self.usual_offset
        if self.has_days_alone and self.ids:
            column.open_zones = []
        if self.ids and (column.open_zones or column.by_order):
            held = id_times(page.columns[self.ids])
            column.id_times = held if any(held) else []
        if self.zones:
            column.listed_zones = spelt_column(page.columns[self.zones])
        return column

    def texts_in(self, columns: Columns) -> list[str]:
        """Return each row's time as one text."""
        texts = spelt_column(columns[self.time])
        if self.clock:
            texts = list(map(joined, texts, spelt_column(columns[self.clock])))
        if self.repost_time:
            pairs = zip(texts, spelt_column(columns[self.repost_time]), strict=True)
            texts = [own if is_blank(repost) else repost for own, repost in pairs]
        return texts

    def time_of_record(self, record: Json, usual: str) -> str:
        """A record without the usual field may be another tool's, with a field of its own."""
        if self.time in record:
            return usual
        roles = find_roles(tuple(record))
        times = spelt_column([record[name] for name in roles.get("time", ())])
        clocks = spelt_column([record[name] for name in roles.get("clock", ())])
        completed = [joined(day, clock) for day in times for clock in clocks if is_clock(clock)]
        readable = (text for text in completed + times if is_time(text, self.time_format))
        return next(readable, "")

    def describe(self, order: str | None) -> str:
        """
        >>> Timing(time="Day", clock="At", usual_offset=7200).describe("day/month/year")
        'Day + At (day/month/year, mostly +02:00)'
        """
        names = " + ".join(filter(None, [self.time, self.clock, self.zones]))
        notes = [order] if order else []
        if self.usual_offset:
            notes.append(f"mostly {spell_offset(self.usual_offset)}")
        return f"{names} ({', '.join(notes)})" if notes else names


def is_clock(text: str) -> bool:
    return ":" in text and bool(CLOCK.fullmatch(NO_DAY.sub("", text.strip()).lower()))


def joined(day: str, clock: str) -> str:
    """
    >>> joined("2016-03-24T00:00:00Z", "17:51"), joined("1458777600000", "1899-12-31 17:51")
    ('2016-03-24 17:51', '2016-03-24 17:51')
    """
    if not day:
        return ""
    return f"{day_alone(day)} {NO_DAY.sub('', clock)}"


@lru_cache(maxsize=4096)
def day_alone(text: str) -> str:
    count = None if COMPACT.fullmatch(text) else SINCE_1970.fullmatch(text)
    if count and int(count["seconds"]) % DAY == 0:
        text = format_time(int(count["seconds"]))
    return MIDNIGHT.sub("", text)
