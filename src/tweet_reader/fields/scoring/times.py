"""The time: whole dates or times, and the tweet's own."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from tweet_reader.errors import Refusal
from tweet_reader.fields.cells import NUMBER
from tweet_reader.fields.id_times import agreeing
from tweet_reader.fields.scoring.column import (
    ANOTHER_TWEETS,
    MEANINGLESS,
    NEARLY_ALL,
    SUGGESTIVE,
    THE_ACCOUNTS,
    THE_ORIGINALS,
    THE_SEARCHS,
    Column,
    best_named,
    doubt,
    is_true_of,
)
from tweet_reader.fields.scoring.ids import IdColumn
from tweet_reader.fields.times import DAY, Spelt, is_time, read_time
from tweet_reader.fields.timing import is_clock, joined

SUGGESTS_TIME = re.compile(
    r"date|time|stamp|creat|posted|publi|tweeted|epoch|fecha|hora|heure|zeit|tarih|waktu"
    r"|\b(at|ts|dt|utc|gmt|day|when|sent|data|hour|clock)\b"
)
SUGGESTS_UTC = re.compile(r"utc|gmt")
ACCOUNTS_OR_COLLECTIONS = re.compile(
    r"join|birth|regist|sign ?up|since|until|collect|harvest|scrap|crawl|fetch|retriev|download"
    r"|insert|import|export|load|ingest|updat|modif|edit|delet|process|label|annotat|judg|sync"
    r"|saved|stored|added|extract|access|expir|captur|archiv|\b(last|run|seen)\b"
)
NOT_THE_TWEETS = ANOTHER_TWEETS, THE_ORIGINALS, THE_ACCOUNTS, THE_SEARCHS, ACCOUNTS_OR_COLLECTIONS
MAY_BE_THE_ACCOUNTS = re.compile(r"^creat(ed|ion)")
MAY_BE_THE_COLLECTIONS = re.compile(r"^time ?stamp$")
A_LENGTH_OF_TIME = re.compile(r"duration|length|video|elapsed|zone|offset")
MONTH = 30 * DAY


@dataclass(eq=False)
class Candidate:
    """A column of times, or one of days with a column of clock times."""

    column: Column
    clocks: list[Column]  # Those that may complete it. More than one is a doubt.
    time_format: str | None

    @cached_property
    def times(self) -> list[Spelt]:
        texts = self.column.texts
        if self.clocks:
            texts = list(map(joined, texts, self.clocks[0].texts))
        by_text = {text: read_time(text, self.time_format) for text in set(texts)}
        return list(map(by_text.__getitem__, texts))

    @cached_property
    def moments(self) -> list[int]:
        """All that its rows can mean."""
        return [time for spelt in self.times for time in spelt.readings.values()]

    @property
    def is_at_midnight(self) -> bool:
        return bool(self.moments) and all(time % DAY == 0 for time in self.moments)

    @property
    def is_day_alone(self) -> bool:
        """One midnight in all rows may only be the first minute of a busy day."""
        has_clock = any(spelt.open_zone is not None for spelt in self.times)
        return self.is_at_midnight and (not has_clock or len(set(self.column.filled)) > 1)

    @property
    def rank(self) -> int:
        rank = self.column.rank("time", SUGGESTS_TIME)
        if rank == SUGGESTIVE and self.column.fits(NUMBER.fullmatch):
            return MEANINGLESS  # It may be a count, such as `watch_time`.
        if rank == SUGGESTIVE and self.column.says(SUGGESTS_UTC):
            return rank - 1
        return rank

    def agrees_with(self, ids: IdColumn) -> bool:
        """Only the rows count that have both a time and an id that holds one."""
        pairs = zip(self.times, ids.times, strict=True)
        agreed = [agreeing(held, own.readings) for own, held in pairs if held and own.readings]
        return is_true_of(agreed, bool, NEARLY_ALL)

    def gaps_to(self, other: Candidate) -> list[int]:
        """Return how much later another time is in each row, at the least."""
        gaps = []
        for own, others in zip(self.times, other.times, strict=True):
            pairs = [
                (one, two) for one in own.readings.values() for two in others.readings.values()
            ]
            if pairs:
                gaps.append(min((two - one for one, two in pairs), key=abs))
        return gaps

    def is_within(self, seconds: int, other: Candidate) -> bool:
        return is_true_of(self.gaps_to(other), lambda gap: abs(gap) <= seconds, NEARLY_ALL)

    def is_before(self, other: Candidate, *, by: int) -> bool:
        gaps = self.gaps_to(other)
        return bool(gaps) and min(gaps) > -DAY and median(gaps) > by


def may_be_the_time(column: Column) -> bool:
    if column.is_known_as("time"):
        return True
    if column.says(*NOT_THE_TWEETS) or not column.is_mostly_filled:
        return False
    return column.says(SUGGESTS_TIME) or not column.fits(NUMBER.fullmatch, share=0.5)


def candidate_of(column: Column, clocks: list[Column], time_format: str | None) -> Candidate | None:
    """Return a column with any clock that completes it, unless its times cannot be read. Under a
    known name half are enough: the others are damage."""
    share = 0.5 if column.is_known_as("time") else NEARLY_ALL
    clocks = [clock for clock in clocks if clock is not column]
    alone = Candidate(column, [], time_format)
    is_readable = column.is_mostly_filled and column.fits(lambda t: is_time(t, time_format), share)
    if is_readable and not alone.is_at_midnight:
        return alone
    if clocks and (is_readable or time_format):  # A format may be for the day and the clock.
        completed = Candidate(column, clocks, time_format)
        if is_true_of(completed.times, lambda spelt: spelt.readings, share):
            return completed
    return alone if is_readable else None


def clock_columns(columns: list[Column]) -> list[Column]:
    """Return the best-named of the columns of clock times."""
    found = []
    for column in columns:
        if not column.says(*NOT_THE_TWEETS, A_LENGTH_OF_TIME) and column.mostly(is_clock):
            found.append(column)
    return best_named(found, "clock", SUGGESTS_TIME)


def best_time(candidates: list[Candidate], ids: list[IdColumn]) -> Candidate:
    """Return the one that agrees with some ids, or else has the best name.

    A young account's id agrees with that account's time. So ids decide only if nearly all hold a
    time, and they do not excuse a time from being long before another that is named as well.
    """
    ranked = sorted(candidates, key=lambda candidate: candidate.rank)
    if len(ranked) == 1:
        return ranked[0]
    ids = [column for column in ids if is_true_of(column.times, bool, NEARLY_ALL)]
    agreed = [each for each in ranked if any(map(each.agrees_with, ids))]
    best, *others = agreed or ranked
    confirming = list(filter(best.agrees_with, ids))
    unconfirmed = [other for other in others if not any(map(other.agrees_with, confirming))]
    require_no_rival(best, unconfirmed)
    namesakes = [other for other in ranked if other.rank == best.rank < SUGGESTIVE]
    require_tweets_own(best, unconfirmed + namesakes)
    if best.is_at_midnight:
        same_days = [each for each in others if each.is_within(2 * DAY, best)]
        finer = [each for each in same_days if not each.is_at_midnight]
        if finer:
            return best_time(finer, ids)
    return best


def require_no_rival(best: Candidate, others: list[Candidate]) -> None:
    def is_rival(other: Candidate) -> bool:
        if other.rank != best.rank:
            return False
        is_either_a_day = best.is_at_midnight != other.is_at_midnight
        return not best.is_within(2 * DAY if is_either_a_day else 1, other)

    rivals = list(filter(is_rival, others))
    if rivals:
        raise doubt("time", [each.column for each in (best, *rivals)])


def require_tweets_own(best: Candidate, others: list[Candidate]) -> None:
    may_be_accounts = best.column.says(MAY_BE_THE_ACCOUNTS) or not best.column.is_known_as("time")
    may_be_collections = best.column.says(MAY_BE_THE_COLLECTIONS)
    for other in others:
        if may_be_accounts and best.is_before(other, by=MONTH):
            raise whose_time(best, "long before", other, owner="account")
        if may_be_collections and other.rank < MEANINGLESS and other.is_before(best, by=2 * DAY):
            raise whose_time(best, "days after", other, owner="collection")


def whose_time(best: Candidate, when: str, other: Candidate, *, owner: str) -> Refusal:
    why = f"{best.column.name!r} is {when} {other.column.name!r}, and may be the {owner}'s time"
    return Refusal(f"{why}; name the tweet's with --column time=NAME")
