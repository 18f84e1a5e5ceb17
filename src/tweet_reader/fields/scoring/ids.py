"""The id: the column that differs from row to row, best if it holds the rows' times."""

from __future__ import annotations

import re
from functools import cached_property

from tweet_reader.fields.cells import LINK_TO_TWEET, as_ids
from tweet_reader.fields.evidence import TELLING_IDS, is_round
from tweet_reader.fields.id_times import END_OF_IDS, LONG_ID, id_times, number_in
from tweet_reader.fields.scoring.column import (
    ANOTHER_TWEETS,
    MEANINGLESS,
    NEARLY_ALL,
    THE_ACCOUNTS,
    THE_ORIGINALS,
    Column,
)
from tweet_reader.fields.times import Times

SUGGESTS_ID = re.compile(r"\bid\b|(tweet|status|post)id")
LONG_NUMBER = re.compile(r"\d{15}|\d[eE]\+1")  # Quick to rule out most cells.
TWEET_IDS = range(10 ** (LONG_ID - 1), END_OF_IDS)


class IdColumn(Column):
    @cached_property
    def ids(self) -> list[str | None]:
        return as_ids(self.cells)

    @cached_property
    def times(self) -> Times:
        return id_times(self.cells)

    @cached_property
    def has_tweet_ids(self) -> bool:
        return self.fits(is_tweet_id, share=0.5)

    @cached_property
    def is_rounded(self) -> bool:
        if not self.has_tweet_ids:
            return False
        exact = set(filter(None, self.ids))
        if 2 * sum(map(bool, self.ids)) < len(self.filled):
            return True
        return len(exact) >= TELLING_IDS and all(map(is_round, exact))

    def differs_by_row(self, text: Column | None) -> bool:
        """Rows may repeat, as in a list of edges. But one id does not have two texts."""
        if text is None or self.is_rounded:
            return True
        pairs = {pair for pair in zip(self.ids, text.texts, strict=True) if all(pair)}
        numbers = {number for number, _ in pairs}
        return len(numbers) >= NEARLY_ALL * len(pairs)


def is_tweet_id(text: str) -> bool:
    return bool(LONG_NUMBER.search(text)) and number_in(text) in TWEET_IDS


def id_candidates(columns: list[Column]) -> list[IdColumn]:
    """Return the columns that may hold the tweets' own ids, the best name first."""
    found = []
    for column in columns:
        is_anothers = column.says(ANOTHER_TWEETS, THE_ORIGINALS, THE_ACCOUNTS)
        if column.is_known_as("id") or (not is_anothers and column.mostly(is_tweet_id)):
            found.append(IdColumn(column.name, column.cells))
    return sorted(found, key=lambda column: column.rank("id", SUGGESTS_ID))


def id_fields(
    candidates: list[IdColumn], agreeing: list[IdColumn], text: Column | None
) -> list[IdColumn]:
    """Return the tweets' ids, the best first. Some of the candidates agree with the times."""

    def is_plausible(column: IdColumn) -> bool:
        is_named = column.rank("id", SUGGESTS_ID) < MEANINGLESS
        return is_named or column in agreeing or column.fits(LINK_TO_TWEET.fullmatch)

    def worth(column: IdColumn) -> tuple[bool, bool]:
        is_exact = column.has_tweet_ids and not column.is_rounded
        return is_exact and column in agreeing, is_exact

    plausible = [column for column in candidates if is_plausible(column)]
    distinct = [column for column in plausible if column.differs_by_row(text)]
    ranked = sorted(distinct, key=worth, reverse=True)  # Equals keep the order of their names.
    return ranked[:1] + [column for column in ranked[1:] if column.is_known_as("id")]
