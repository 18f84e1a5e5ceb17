"""Guess the column that holds a tweet's time, and what gives that time's offset from UTC."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from shlex import quote
from statistics import median
from typing import NamedTuple

from tweet_reader.columns.column_names import DUPLICATE_SUFFIX, normalised
from tweet_reader.columns.convert.schema import is_clock, join_day_and_clock
from tweet_reader.columns.convert.time_spellings import SERIAL, ParsedTime, is_time, read_time
from tweet_reader.columns.guess.column_sample import (
    ABOUT_ANOTHER_TWEET,
    ABOUT_THE_ACCOUNT,
    ABOUT_THE_ORIGINAL,
    ABOUT_THE_SEARCH,
    MEANINGLESS,
    NEARLY_ALL,
    SUGGESTIVE,
    Column,
    ambiguity_error,
    best_named,
    is_true_of,
)
from tweet_reader.columns.guess.guess_ids import IdColumn
from tweet_reader.model.cells import NUMBER
from tweet_reader.model.errors import Refusal
from tweet_reader.model.ids import can_be_time_of, holds_time, is_near
from tweet_reader.model.times import DAY, fixed_offset, is_in_seconds, offset_in

SUGGESTS_TIME = re.compile(
    r"date|time|stamp|creat|posted|publi|tweeted|epoch|fecha|hora|heure|zeit|tarih|waktu"
    r"|\b(at|ts|dt|utc|gmt|day|when|sent|data|hour|clock)\b"
)
NAMES_A_ZONE = re.compile(r"\b(utc|gmt)\b")  # Perhaps with an offset after it.
ACCOUNTS_OR_COLLECTIONS = re.compile(
    r"join|birth|regist|sign ?up|since|until|collect|harvest|scrap|crawl|fetch|retriev|download"
    r"|insert|import|export|\bload|ingest|updat|modif|edit|delet|process|label|annotat|judg|sync"
    r"|saved|stored|added|extract|access|expir|captur|archiv|\b(last|run|seen)\b"
)
NOT_THE_TWEETS = (
    ABOUT_ANOTHER_TWEET,
    ABOUT_THE_ORIGINAL,
    ABOUT_THE_ACCOUNT,
    ABOUT_THE_SEARCH,
    ACCOUNTS_OR_COLLECTIONS,
)
MAY_BE_THE_ACCOUNTS = re.compile(r"^creat(ed|ion)")
MAY_BE_THE_COLLECTIONS = re.compile(r"^time ?stamp$")
A_LENGTH_OF_TIME = re.compile(r"duration|length|video|elapsed|zone|offset")
MONTH = 30 * DAY
FROM_1900_TO_1904 = 1462 * DAY  # Spreadsheets count their serial dates from either of those years.


@dataclass(eq=False)
class CandidateTimeColumn:
    """A column of times, or one of days with a column of clock times."""

    column: Column
    clocks: list[Column]  # The columns that may give the time of day. Several must agree.
    time_format: str | None

    @cached_property
    def times(self) -> list[ParsedTime]:
        """What each row's time can mean."""
        texts = self.column.texts
        if self.clocks:
            texts = list(map(join_day_and_clock, texts, self.clocks[0].texts))
        by_text = {text: read_time(text, self.time_format) for text in set(texts)}
        return list(map(by_text.__getitem__, texts))

    @cached_property
    def moments(self) -> list[int]:
        """Every time that the rows can mean, under any order of day and month."""
        return [time for spelt in self.times for time in spelt.readings.values()]

    @property
    def is_at_midnight(self) -> bool:
        """Whether every time is midnight, as in a column of dates."""
        return bool(self.moments) and all(time % DAY == 0 for time in self.moments)

    @property
    def has_local_times(self) -> bool:
        """Whether some time of day has no offset."""
        return any(spelt.open_zone is not None for spelt in self.times) and not self.is_at_midnight

    @property
    def rank(self) -> int:
        """How well the column's name suits a time. A lower number is better."""
        rank = self.column.rank("time", SUGGESTS_TIME)
        if rank == SUGGESTIVE and self.column.fits(NUMBER.fullmatch):
            return MEANINGLESS  # A column such as `watch_time` may hold lengths of time.
        if rank == SUGGESTIVE and self.column.name_matches(NAMES_A_ZONE):
            return rank - 1
        return rank

    def agrees_with(self, ids: IdColumn, share: float = NEARLY_ALL) -> bool:
        """Return whether the ids hold the times, in a share of the rows that have both."""
        agreed = []
        for spelt, number in zip(self.times, ids.numbers, strict=True):
            if spelt.readings and holds_time(number):
                agreed.append(can_be_time_of(number, spelt.readings))
        return is_true_of(agreed, bool, share)

    def counts_from_1904(self, ids: IdColumn) -> bool:
        """Return whether the ids show that the times are serial dates of Excel's 1904 system."""
        if not self.column.fits(SERIAL.fullmatch):
            return False
        near = []
        for spelt, number in zip(self.times, ids.numbers, strict=True):
            later = [time + FROM_1900_TO_1904 for time in spelt.readings.values()]
            near.append(any(is_near(number, time) for time in later))
        return is_true_of(near, bool, share=0.5)

    def gaps_to(self, other: CandidateTimeColumn) -> list[int]:
        """Return how much later another time is in each row, at the least."""
        gaps = []
        for own, others in zip(self.times, other.times, strict=True):
            pairs = [
                (one, two) for one in own.readings.values() for two in others.readings.values()
            ]
            if pairs:
                gaps.append(min((two - one for one, two in pairs), key=abs))
        return gaps

    def is_within(self, seconds: int, other: CandidateTimeColumn) -> bool:
        """Return whether nearly all rows have both times within so many seconds."""
        return is_true_of(self.gaps_to(other), lambda gap: abs(gap) <= seconds, NEARLY_ALL)

    def is_before(self, other: CandidateTimeColumn, *, by: int) -> bool:
        """Return whether this time is usually more than `by` seconds before the other."""
        gaps = self.gaps_to(other)
        return bool(gaps) and min(gaps) > -DAY and median(gaps) > by


def may_be_the_time(column: Column) -> bool:
    """Return whether a column's name and cells allow it to be the tweet's own time."""
    if column.is_known_as("time"):
        return True
    if column.name_matches(*NOT_THE_TWEETS) or not column.is_mostly_filled:
        return False
    return column.name_matches(SUGGESTS_TIME) or not column.fits(NUMBER.fullmatch, share=0.5)


def numbers_that_agree(columns: list[Column], ids: list[IdColumn]) -> list[CandidateTimeColumn]:
    """Return the columns of numbers that exact ids show to be times, whatever they are called."""
    found = []
    exact = [column for column in ids if is_true_of(column.times, bool, share=0.5)]
    for column in columns if exact else ():
        if column.is_mostly_filled and column.fits(_is_numeric_time):
            candidate = CandidateTimeColumn(column, clocks=[], time_format=None)
            if any(candidate.agrees_with(each) for each in exact if each.name != column.name):
                found.append(candidate)
    return found


def _is_numeric_time(text: str) -> bool:
    return bool(NUMBER.fullmatch(text)) and is_time(text, None)


def candidate_of(
    column: Column, clocks: list[Column], time_format: str | None
) -> CandidateTimeColumn | None:
    """Return a column with any clock that completes it, unless its times cannot be read. Under a
    known name half are enough: the others are damage."""
    share = 0.5 if column.is_known_as("time") else NEARLY_ALL
    clocks = [clock for clock in clocks if clock is not column]
    alone = CandidateTimeColumn(column, [], time_format)
    is_readable = column.is_mostly_filled and column.fits(lambda t: is_time(t, time_format), share)
    if is_readable and not alone.is_at_midnight:
        return alone
    if clocks and (is_readable or time_format):  # A format may be for the day and the clock.
        completed = CandidateTimeColumn(column, clocks, time_format)
        if is_true_of(completed.times, lambda spelt: spelt.readings, share):
            return completed
    return alone if is_readable else None


def clock_columns(columns: list[Column]) -> list[Column]:
    """Return the best-named of the columns of clock times."""
    found = []
    for column in columns:
        if column.name_matches(*NOT_THE_TWEETS, A_LENGTH_OF_TIME):
            continue
        if column.mostly(is_clock) or (column.is_known_as("clock") and column.fits(is_clock)):
            found.append(column)
    return best_named(found, "clock", SUGGESTS_TIME)


def best_time(candidates: list[CandidateTimeColumn], ids: list[IdColumn]) -> CandidateTimeColumn:
    """Return the one that agrees with some ids, or else has the best name.

    A young account's id agrees with that account's time. So ids decide only if nearly all hold a
    time, and they do not excuse a time from being long before another that is named as well.
    """
    ranked = sorted(candidates, key=lambda candidate: candidate.rank)
    if len(ranked) == 1:
        return ranked[0]
    ids = [column for column in ids if is_true_of(column.numbers, holds_time, NEARLY_ALL)]
    agreed = [each for each in ranked if any(map(each.agrees_with, ids))]
    best, *others = agreed or ranked
    confirming = list(filter(best.agrees_with, ids))
    unconfirmed = [other for other in others if not any(map(other.agrees_with, confirming))]
    _require_no_rival(best, unconfirmed)
    namesakes = [other for other in ranked if other.rank == best.rank < SUGGESTIVE]
    _require_tweets_own(best, unconfirmed + namesakes)
    if best.is_at_midnight:
        same_days = [each for each in others if each.is_within(2 * DAY, best)]
        finer = [each for each in same_days if not each.is_at_midnight]
        if finer:
            return best_time(finer, ids)
    return best


def _require_no_rival(best: CandidateTimeColumn, others: list[CandidateTimeColumn]) -> None:
    def is_rival(other: CandidateTimeColumn) -> bool:
        if other.rank != best.rank:
            return False
        is_either_a_day = best.is_at_midnight != other.is_at_midnight
        return not best.is_within(2 * DAY if is_either_a_day else 1, other)

    rivals = list(filter(is_rival, others))
    if rivals:
        raise ambiguity_error("time", [each.column for each in (best, *rivals)])


def _require_tweets_own(best: CandidateTimeColumn, others: list[CandidateTimeColumn]) -> None:
    may_be_accounts = best.column.name_matches(MAY_BE_THE_ACCOUNTS) or not best.column.is_known_as(
        "time"
    )
    may_be_collections = best.column.name_matches(MAY_BE_THE_COLLECTIONS)
    for other in others:
        if may_be_accounts and best.is_before(other, by=MONTH):
            raise _whose_time(best, "long before", other, owner="account")
        if may_be_collections and other.rank < MEANINGLESS and other.is_before(best, by=2 * DAY):
            raise _whose_time(best, "days after", other, owner="collection")


def _whose_time(
    best: CandidateTimeColumn, when: str, other: CandidateTimeColumn, *, owner: str
) -> Refusal:
    why = f"{best.column.name!r} is {when} {other.column.name!r}, and may be the {owner}'s time"
    return Refusal(f"{why}; name the column with the tweet's time, with --column time=NAME")


# If the times have no offset, the ids or a column of zones may give it.


SUGGESTS_ZONE = re.compile(r"zon[ea]|offset|fuseau|\b(tz|huso)\b")
SURELY_OF_TIME = re.compile(r"time|utc|gmt|tz")
PROFILES_FIELD = re.compile(r"follower|verified|description")
PROFILES_NAMES = ("time_zone", "utc_offset")  # As the APIs spell them.
PROFILES_ZONE = "(US & Canada)"  # Only a profile's zone was spelt so.
# As in `Date (GMT+7)`. R and other tools turn that name into `Date..GMT.7.`, without the sign.
OFFSET_IN_NAME = re.compile(r"(?i)(?:utc|gmt)[ _.]*(?P<sign>[+−–-]?) ?(?P<size>\d+(?:[:._]\d+)?)")


class ZoneGuess(NamedTuple):
    """The column of the times' zones, or why a column that looks like one cannot be used."""

    name: str | None = None
    doubt: str = ""


class NamedZone(NamedTuple):
    """What the name of a column of times says about their zone."""

    is_utc: bool = False
    offset: int | None = None  # In seconds, if the name has one that can be read.
    doubt: str = ""  # If it has one that cannot.


def zone_in_name(time: CandidateTimeColumn) -> NamedZone:
    """Return the zone in the name of the column of clock times, or else of the column of dates."""
    for column in (*time.clocks[:1], time.column):
        if not column.name_matches(NAMES_A_ZONE):
            continue
        match = OFFSET_IN_NAME.search(DUPLICATE_SUFFIX.sub("", column.name))
        if not match:
            return NamedZone(is_utc=True)
        sign = "+" if match["sign"] == "+" else "-"
        offset = fixed_offset(sign + match["size"])
        if offset == 0 or (offset and match["sign"]):
            return NamedZone(offset=offset)
        why = f"the times have no offset, and the one in the name {column.name!r} is not clear"
        return NamedZone(doubt=f"{why}; give their zone, as in --input-timezone UTC+7")
    return NamedZone()


def guess_zones(columns: list[Column], time: CandidateTimeColumn) -> ZoneGuess:
    """Return the column that gives the times' zones, unless it may be from a profile."""
    named = zone_in_name(time)
    if named != NamedZone():
        return ZoneGuess(doubt=named.doubt)
    candidates = list(filter(_may_list_zones, columns))
    readable = [column for column in candidates if column.fits(_is_zone)]
    trusted = [column for column in readable if not _may_be_the_profiles(column, columns, time)]
    if len({_offsets_of(column, time) for column in trusted}) > 1:
        return ZoneGuess(doubt=str(ambiguity_error("offset", trusted)))
    if trusted:
        return ZoneGuess(trusted[0].name)
    for column in candidates:
        if column.is_known_as("offset"):
            return ZoneGuess(doubt=_doubt_about(column.name, is_readable=column in readable))
    return ZoneGuess()


def _doubt_about(name: str, *, is_readable: bool) -> str:
    cure = "if the times are in UTC, give --column offset= or else give --input-timezone ZONE"
    why = "cannot be read as offsets or zones"
    if is_readable:
        cure = f"to apply it, give --column {quote(f'offset={name}')}; {cure}"
        why = "may be from the author's profile"
    return f"the times have no offset, and {name!r} {why}; {cure}"


def _is_zone(text: str) -> bool:
    return offset_in(text, 0) is not None


def suggests_zones(column: Column) -> bool:
    is_anothers = column.name_matches(ABOUT_THE_ACCOUNT, ABOUT_ANOTHER_TWEET)
    return column.name_matches(SUGGESTS_ZONE) and not is_anothers


def suggests_time(column: Column) -> bool:
    if column.is_known_as("time"):
        return True
    return column.name_matches(SUGGESTS_TIME) and not column.name_matches(*NOT_THE_TWEETS)


def _may_list_zones(column: Column) -> bool:
    if not suggests_zones(column):
        return False
    if not column.filled or any(PROFILES_ZONE in text for text in column.filled):
        return False
    is_a_count = all(map(str.isdigit, column.filled))  # As a page's `offset` is.
    return column.name_matches(SURELY_OF_TIME) or not is_a_count


def _may_be_the_profiles(column: Column, columns: list[Column], time: CandidateTimeColumn) -> bool:
    has_gaps = len(column.filled) < NEARLY_ALL * len(column.cells)
    if has_gaps or any(map(is_in_seconds, column.filled)):
        return True
    is_beside_profile = any(other.name_matches(PROFILES_FIELD) for other in columns)
    if column.name.lower() in PROFILES_NAMES:
        return is_beside_profile or normalised(time.column.name) == "createdat"
    return is_beside_profile and len(set(column.filled)) > 1


def _offsets_of(column: Column, time: CandidateTimeColumn) -> tuple[int | None, ...]:
    pairs = zip(column.texts, time.times, strict=True)
    return tuple(offset_in(zone, min(spelt.readings.values(), default=0)) for zone, spelt in pairs)
