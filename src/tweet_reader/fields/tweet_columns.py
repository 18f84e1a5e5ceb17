"""What some rows say, as one list for each part of a tweet. Their times are read apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from average_degree import Json
from tweet_reader.fields.authors import accounts_in, user_of
from tweet_reader.fields.cells import BadCell, Columns, as_ids, as_text, is_blank, without_blanks
from tweet_reader.fields.hashtags import Listed, listed_tags, texts_that_add, with_written_tags
from tweet_reader.fields.retweets import originals_of
from tweet_reader.fields.roles import (
    Roles,
    columns_of,
    find_roles,
    first_filled,
    names_in,
    used_fields,
)
from tweet_reader.parser import Byline

Value = TypeVar("Value")
# With these, a row's hashtags may be its original's.
HOLD_HASHTAGS = ["original", "original_hashtags", "original_text", "referred_text", "references"]


class Originals(NamedTuple):
    """The tweets that some rows retweet."""

    rows: list[int]
    tweets: TweetColumns  # One for each of those rows.


@dataclass(frozen=True, kw_only=True)
class TweetColumns:
    columns: Columns
    roles: Roles
    records: list[Json]  # Each row whole, or empty.
    reads_text: bool  # Whether a row's hashtags are also those of its text.
    tells_of_retweets: bool = False  # Whether a row that shows no original is surely no retweet.

    @property
    def has_reposters(self) -> bool:
        return "reposter" in self.roles or "reposter_id" in self.roles

    def cells(self, role: str) -> list[Any]:
        if role not in self.roles:
            return [None] * len(self.records)
        return first_filled(self.columns, self.roles[role])

    def ids(self, role: str) -> list[Any]:
        cells = self.cells(role)
        return as_ids(cells) if role in self.roles else cells

    @cached_property
    def texts(self) -> list[str | None]:
        return list(map(as_text, self.cells("text")))

    def languages(self) -> list[Any]:
        cells = self.cells("language")
        return without_blanks(cells) if "language" in self.roles else cells

    def reposters(self) -> list[Json | None]:
        """A row that has one is itself the original of a repost."""
        if not self.has_reposters:
            return [None] * len(self.records)
        return list(map(user_of, self.cells("reposter"), self.ids("reposter_id")))

    def bylines(self) -> Iterator[Byline]:
        numbers, names = accounts_in(self.cells("author"), self.ids("author_id"))
        return zip(self.ids("id"), numbers, names, strict=True)

    @cached_property
    def listed(self) -> list[Listed]:
        """The hashtags that each row has in a field of their own."""
        return listed_tags(self.columns, self.roles.get("hashtags", ()), len(self.records))

    @cached_property
    def searched_texts(self) -> list[str | None]:
        """Each row's text, if its hashtags count."""
        if not self.reads_text:
            return [None] * len(self.records)
        return texts_that_add(self.columns, self.roles, self.listed)

    @cached_property
    def own_hashtags(self) -> list[Listed]:
        if "hashtags" not in self.roles and "text" not in self.roles:
            return self.listed  # As for most originals.
        return with_written_tags(self.listed, self.searched_texts)

    def hashtags(self) -> list[Listed]:
        """Return what the script's `hashtags` would find in each row's tweet, or None for none."""
        fields = [name for role in HOLD_HASHTAGS for name in self.roles.get(role, ())]
        if all(map(is_blank, first_filled(self.columns, fields))):
            return self.own_hashtags
        found = self.own_hashtags.copy()
        rows, originals = self.originals
        reposters = self.reposters()
        for row, tags in zip(rows, originals.own_hashtags, strict=True):
            if type(tags) is tuple and not reposters[row] and not isinstance(found[row], BadCell):
                found[row] = tags
        return found

    @cached_property
    def originals(self) -> Originals:
        by_row = originals_of(self.columns, self.roles, self.texts)
        records = list(by_row.values())
        roles = find_roles(names_in(records))
        tweets = TweetColumns(
            columns=columns_of(records, used_fields(roles)),
            roles=roles,
            records=records,
            reads_text=self.reads_text,
        )
        return Originals(list(by_row), tweets)

    def at_retweets(self, of_originals: Iterable[Value]) -> list[Value | bool | None]:
        """Give each retweet the value of its original. Another row gets False if a field says that
        it is no retweet, and None if none tells."""
        no_original = False if self.tells_of_retweets else None
        found: list[Value | bool | None] = [no_original] * len(self.records)
        rows, originals = self.originals
        for row, value, tags in zip(rows, of_originals, originals.own_hashtags, strict=True):
            if not isinstance(tags, BadCell):
                found[row] = value
        return found
