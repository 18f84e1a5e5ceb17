"""A table's schema, which says how to read every row, and the pages in which rows are read."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import lru_cache
from typing import NamedTuple

from average_degree import Json
from tweet_reader.columns.column_names import (
    Roles,
    columns_of,
    find_roles,
    is_own_tweet_table,
    names_in,
    suggests_kind,
    used_fields,
    with_later_fields,
)
from tweet_reader.columns.convert.formulas import without_apostrophes
from tweet_reader.columns.convert.page_times import PageTimes, read_times
from tweet_reader.columns.convert.time_spellings import (
    CLOCK,
    COMPACT,
    SERIAL,
    SINCE_1970,
    is_time,
    read_time,
)
from tweet_reader.model.cells import Columns, as_texts, is_blank
from tweet_reader.model.ids import id_numbers
from tweet_reader.model.times import DAY, format_time


class BadLine(NamedTuple):
    """A line that could not be read as a row."""

    number: int
    cause: str


@dataclass
class Page:
    """Some consecutive rows of a table, as columns.

    Where a page ends depends on how the file is read, so a row's meaning must not depend on the
    other rows of its page.
    """

    columns: Columns = field(default_factory=dict)  # Once examined, only those that are used.
    roles: Roles = field(default_factory=dict)
    numbers: list[int] = field(default_factory=list)  # Each row's line.
    records: list[Json] | None = None  # The rows whole, where they were JSON.
    later_names: list[str] = field(default_factory=list)  # Keys that the first records lacked.
    bad_lines: list[BadLine] = field(default_factory=list)
    notices: int = 0
    windows_1252_bytes: int = 0  # The bytes of a CSV file's lines that were not UTF-8.
    changed_rows: dict[str, list[int]] = field(default_factory=dict)  # By column; see `Watch`.
    doubtful_lists: tuple[str, ...] = ()  # See `TableSchema`.

    def __len__(self) -> int:
        return len(self.numbers)

    def only_rows(self, rows: list[int]) -> Page:
        """Return a page that has only the rows at some places."""
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        records = [self.records[row] for row in rows] if self.records else self.records
        numbers = [self.numbers[row] for row in rows]
        return replace(self, columns=columns, records=records, numbers=numbers)


# Which columns give the time.


MIDNIGHT = re.compile(r"(?i)[T ](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM) ?(Z|UTC|\+00:?00)?$")
NO_DAY = re.compile(r"^(1899-12-3[01]|1900-01-01|1970-01-01)[T ]")  # As programs pad a clock.
SCORE = re.compile(r"\d+:\d")  # Such as 2:1 or 16:9, which is no sign of a column of clock times.


@dataclass(frozen=True, kw_only=True)
class ChosenTimeColumns:
    """Which columns give a row's time, and how they are read."""

    time: str  # The field with the time, or only its day.
    clock: str | None = None  # The field with the time of day, if `time` has only the day.
    zones: str | None = None  # A field of offsets or zones.
    are_zones_chosen: bool = False  # By the user. If not, a row whose zone is blank is damaged.
    zone_doubt: str = ""  # Why a field of zones cannot be used. A row that needs it is refused.
    ids: str | None = None  # A field of ids to compare with the times.
    awaits_ids: bool = False  # Whether `ids` has exact ids, or may have some further down.
    repost_time: str | None = None  # Where this field is filled, `time` is the original's.
    time_format: str | None = None  # The user's.
    input_zone: tzinfo | None = None  # The user's, or the one that the field's name gives.
    is_chosen: bool = False  # Whether the user named `time`, so that no other field stands in.
    first_time: int | None = None  # Of the first row, give or take its order and its offset.

    @property
    def fields(self) -> list[str]:
        """The fields that are needed to read a row's time."""
        names = self.time, self.clock, self.zones, self.ids, self.repost_time
        return [name for name in names if name]

    def times_in(self, page: Page) -> PageTimes:
        """Parse a page's times, and add the ids and zones that may correct them."""
        if not len(page):
            return read_times([], self.time_format)
        texts = self.texts_in(page.columns)
        if page.records and "" in texts and not self.is_chosen:
            texts = list(map(self.time_of_record, page.records, texts))
        column = read_times(texts, self.time_format)
        if self.ids:
            column.ids = id_numbers(page.columns[self.ids])
        if self.zones and column.open_zones:
            zones = as_texts(page.columns[self.zones])
            blank = None if self.are_zones_chosen else ""
            meanings = {zone: blank if is_blank(zone) else zone for zone in set(zones)}
            column.listed_zones = list(map(meanings.get, zones))
        return column

    def texts_in(self, columns: Columns) -> list[str]:
        """Return each row's time as one text."""
        texts = as_texts(columns[self.time])
        if self.clock:
            texts = list(map(join_day_and_clock, texts, as_texts(columns[self.clock])))
        if self.repost_time:
            pairs = zip(texts, as_texts(columns[self.repost_time]), strict=True)
            texts = [own if is_blank(repost) else repost for own, repost in pairs]
        return texts

    def time_of_record(self, record: Json, usual: str) -> str:
        """Return a JSON record's time. If the usual key is missing, any known name will do."""
        if self.time in record:
            return usual
        roles = find_roles(tuple(record))
        times = as_texts([record[name] for name in roles.get("time", ())])
        clocks = as_texts([record[name] for name in roles.get("clock", ())])
        completed = [
            join_day_and_clock(day, clock) for day in times for clock in clocks if is_clock(clock)
        ]
        readable = (text for text in completed + times if is_time(text, self.time_format))
        return next(readable, "")


def is_clock(text: str) -> bool:
    """Return whether a cell is a time of day, such as `17:51`."""
    if ":" not in text or SCORE.fullmatch(text):
        return False
    return bool(CLOCK.fullmatch(NO_DAY.sub("", text.strip()).lower()))


def join_day_and_clock(day: str, clock: str) -> str:
    """
    >>> join_day_and_clock("2016-03-24T00:00:00Z", "17:51")
    '2016-03-24 17:51'
    >>> join_day_and_clock("1458777600000", "1899-12-31 17:51")
    '2016-03-24 17:51'
    """
    if not day:
        return ""
    return f"{_day_alone(day)} {NO_DAY.sub('', clock)}"


@lru_cache(maxsize=4096)
def _day_alone(text: str) -> str:
    count = None if COMPACT.fullmatch(text) else SINCE_1970.fullmatch(text)
    if count and int(count["seconds"]) % DAY == 0:
        text = format_time(int(count["seconds"]))
    if SERIAL.fullmatch(text):
        text = "".join(map(format_time, set(read_time(text, None).readings.values())))
    return MIDNIGHT.sub("", text)


# The whole schema.


EXAMINED_ROWS = 256
ONLY_FOR_TWEETS = ("id", "author", "author_id", "language")  # These roles change no hashtag.


class Watch(NamedTuple):
    """A column that was empty or constant in the first rows. `late_columns` judges it later."""

    first_cell: str  # Empty, if it was blank.
    is_suggestive: bool  # Whether its name suggests a role, so that any other cell matters.


@dataclass(frozen=True, kw_only=True)
class TableSchema:
    """How to read every row of a table. Its first rows and the user's options decide this."""

    roles: Roles
    time_columns: ChosenTimeColumns
    reads_text: bool  # Whether a row's hashtags are also those of its text.
    tells_of_retweets: bool  # Whether a row that shows no original is surely no retweet.
    needs_all_fields: bool = True  # If not, only the times and the hashtags are wanted.
    has_rounded_ids: bool = False  # Whether most of the first ids are like 1.37759E+18.
    constants: dict[str, str] = field(default_factory=dict)  # The columns that folders stand for.
    examined_names: tuple[str, ...] = ()
    awaited_names: frozenset[str] = frozenset()  # Chosen keys that the first JSON records lack.
    watched: dict[str, Watch] = field(default_factory=dict)
    doubtful_lists: tuple[str, ...] = ()  # Columns that may list hashtags, or labels.
    may_repeat_tweets: bool = False  # Whether it may have a row for each hashtag of a tweet.
    fixed_roles: frozenset[str] = frozenset()  # No field of a later record gets one of these.
    is_csv: bool = False  # Our CSV files have apostrophes before formulas; our workbooks do not.

    @property
    def has_only_time_and_text(self) -> bool:
        """Whether the table has no more of a tweet's fields than a log or a diary has."""
        return self.roles.keys().isdisjoint(["hashtags", "id", "author", "author_id"])

    @property
    def stored_fields(self) -> list[str]:
        """The fields to take from the file itself."""
        return [name for name in self.fields_for(self.roles) if name not in self.constants]

    def fields_for(self, roles: Roles) -> list[str]:
        """Return the fields to read: those with a needed role, and those to be checked."""
        unneeded = [] if self.needs_all_fields else list(ONLY_FOR_TWEETS)
        if unneeded and self.may_repeat_tweets:
            unneeded.remove("id")
        roles = {role: roles[role] for role in roles if role not in unneeded}
        checked = [*self.watched, *self.doubtful_lists, *filter(suggests_kind, self.examined_names)]
        return list(dict.fromkeys([*self.time_columns.fields, *used_fields(roles), *checked]))

    def arranged(self, page: Page) -> Page:
        """Return a page with its roles set, and with any columns that folder names stand for."""
        page.roles = self.roles
        page.doubtful_lists = self.doubtful_lists
        if page.records is not None:
            names = names_in(page.records)
            page.later_names = [name for name in names if name not in self.examined_names]
            page.roles = with_later_fields(self.roles, page.later_names, fixed=self.fixed_roles)
            page.columns = columns_of(page.records, self.fields_for(page.roles))
        for name, value in self.constants.items():
            page.columns[name] = [value] * len(page)
        if is_own_tweet_table(self.roles):
            self.decode_own_tweets(page.columns)
        return page

    def decode_own_tweets(self, columns: Columns) -> None:
        """Undo how `hashtag-trends --by tweet` spells its cells."""
        if self.is_csv:
            for name in columns.keys() & {"author", "voice", "hashtags", "text"}:
                columns[name] = list(map(without_apostrophes, columns[name]))
        if self.roles.get("hashtags") == ["hashtags"]:
            columns["hashtags"] = list(map(_own_hashtags, columns["hashtags"]))


def _own_hashtags(cell: object) -> object:
    """Split a cell at its spaces alone, so that even `2016` or `none` is a hashtag. A list that
    pandas has saved is left to the usual rules."""
    if type(cell) is str and not cell.startswith("["):
        return tuple(dict.fromkeys(cell.split()))
    return cell
