"""Infer a table's schema from its first rows: which column has which role.

The cells say which columns can have a role, and the names only rank those. If several columns could
give different times or hashtags, the table is refused with a message that lists them.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from operator import attrgetter
from typing import TypeVar

from tweet_reader.cells import NUMBER, Columns
from tweet_reader.errors import NotTweets, Refusal
from tweet_reader.file_kinds import shows_tweets
from tweet_reader.tables import column_names as field_roles
from tweet_reader.tables import guess_time
from tweet_reader.tables.column_names import DETAIL_NAMES, NAMES, Roles, what_is_lacking
from tweet_reader.tables.column_sample import Column, names_of, require_agreement
from tweet_reader.tables.guess_ids import IdColumn, author_fields, id_candidates, id_fields
from tweet_reader.tables.guess_text import TextColumn, hashtag_fields, text_fields
from tweet_reader.tables.guess_time import TimeCandidate
from tweet_reader.tables.schema import RESOLUTIONS, TableSchema, TimeSchema
from tweet_reader.tables.time_spellings import require_year

TIMINGS_ROLES = ("time", "clock", "offset", "repost_time")
TELLS_OF_RETWEETS = {"original", "original_id", "references", "reposter", "reposter_id", "retweet"}
SUGGESTS_KIND = re.compile(r"typ|tipo|kind|relation|engagement|categor")
RETWEET_KIND = re.compile(r"(?i)re(tweet|post)(ed)?")


class SchemaGuesser:
    """Infers a table's schema from its first rows and from the user's --column options."""

    def __init__(
        self,
        cells: Columns,
        constants: dict[str, str],  # The columns that its folders stand for.
        options: Sequence[str],
        time_format: str | None,
    ) -> None:
        length = max(map(len, cells.values()), default=0)
        cells = cells | {name: [cell] * length for name, cell in constants.items()}
        self.constants = constants
        self.by_name = {name: Column(name, column) for name, column in cells.items() if name}
        self.names = list(self.by_name)
        self.columns = list(self.by_name.values())
        self.options = options
        self.time_format = time_format
        self.chosen = field_roles.chosen_roles(self.names, options)
        self.named = field_roles.named_roles(self.names, NAMES)
        taken = field_roles.used_fields(self.chosen)
        self.free = [column for column in self.columns if column.name not in taken]

    def table_schema(self, schema: Sequence[str]) -> TableSchema:
        """Return the schema, or refuse the table. The parser says which details to read."""
        require_year(self.time_format)
        authors = self.authors()
        texts = self.texts(authors)
        text = max(texts, key=lambda column: column.is_mostly_filled, default=None)
        hashtags = self.chosen_columns("hashtags")
        if hashtags is None:
            hashtags = hashtag_fields(self.free, text)
        candidates = self.id_candidates()
        time = self.time(candidates)
        if time is None:
            raise _missing_role_error("time", self.columns)
        if not text and not hashtags:
            raise _missing_role_error("text", self.columns)
        agreeing = list(filter(time.agrees_with, candidates))
        ids = candidates if "id" in self.chosen else id_fields(candidates, agreeing, text)
        if text and not hashtags and not self.is_surely_of_tweets(text, ids):
            raise _missing_role_error("text", self.columns)
        field_roles.require_named_fields(self.names, self.options)

        found = {"text": names_of(texts), "hashtags": names_of(hashtags), "id": names_of(ids)}
        details = field_roles.named_roles(self.names, filter(DETAIL_NAMES.__contains__, schema))
        roles = self.named | self.retweet_flags() | authors | found | details | self.chosen
        roles = {role: fields for role, fields in roles.items() if role not in TIMINGS_ROLES}
        roles = field_roles._without_empty(roles)
        return TableSchema(
            roles=roles,
            time_schema=self.time_schema(time, agreeing, ids),
            reads_text=not self.chosen.get("hashtags"),
            tells_of_retweets=not TELLS_OF_RETWEETS.isdisjoint(roles),
            has_rounded_ids=bool(ids) and ids[0].is_mostly_unusable,
            constants=self.constants,
            examined_names=frozenset(self.names),
            fixed_roles=frozenset([*self.chosen, *TIMINGS_ROLES]),
        )

    def chosen_columns(self, role: str) -> list[Column] | None:
        """Return None if the user has not said."""
        if role not in self.chosen:
            return None
        return [self.by_name[name] for name in self.chosen[role]]

    def authors(self) -> Roles:
        if "author" in self.chosen:
            return {"author": self.chosen["author"]}
        return author_fields(self.free)

    def texts(self, authors: Roles) -> list[TextColumn]:
        chosen = self.chosen_columns("text")
        if chosen is not None:
            return [TextColumn(column.name, column.cells) for column in chosen]
        people = [self.by_name[name] for name in field_roles.used_fields(authors)]
        return text_fields(self.free, next(filter(lambda column: column.filled, people), None))

    def id_candidates(self) -> list[IdColumn]:
        chosen = self.chosen_columns("id")
        if chosen is not None:
            return [IdColumn(column.name, column.cells) for column in chosen]
        return id_candidates(self.free)

    def time(self, ids: list[IdColumn]) -> TimeCandidate | None:
        """Return the column of times.

        If no column parses, the best-named one is returned, so that its rows report what is wrong.
        """
        clocks = self.chosen_columns("clock")
        if clocks is None:
            clocks = guess_time.clock_columns(self.free)
        columns = self.chosen_columns("time")
        if columns is None:
            last_resort = [self.by_name[name] for name in self.named.get("time", ())]
            columns = list(filter(guess_time.may_be_the_time, self.free))
        else:
            last_resort = columns
        found = (guess_time.candidate_of(column, clocks, self.time_format) for column in columns)
        candidates = list(filter(None, found))
        if candidates:
            # A date in a folder's name may be the day of collecting, so a real column comes first.
            own = [each for each in candidates if each.column.name not in self.constants]
            return guess_time.best_time(own or candidates, ids)
        return TimeCandidate(last_resort[0], [], self.time_format) if last_resort else None

    def time_schema(
        self, time: TimeCandidate, agreeing: list[IdColumn], ids: list[IdColumn]
    ) -> TimeSchema:
        require_agreement("clock", time.clocks, attrgetter("texts"))
        from_before_2011 = [each for each in ids if each.fits(str.isdigit) and not any(each.times)]
        telling = _first_of(agreeing + from_before_2011)
        ids_field = None
        usual_offset = None
        if telling:
            ids_field = telling.name
            usual_offset = guess_time.usual_offset(time, telling)
        return TimeSchema(
            time=time.column.name,
            clock=_first_of(names_of(time.clocks)),
            zones=self.zones(time, ids_tell=usual_offset is not None),
            ids=ids_field,
            repost_time=self.repost_time(),
            time_format=self.time_format,
            is_chosen="time" in self.chosen,
            has_days_alone=time.is_day_alone,
            usual_offset=usual_offset,
            first_time=_first_of(time.moments),
            resolution=_resolution_of(time.moments),
        )

    def zones(self, time: TimeCandidate, *, ids_tell: bool) -> str | None:
        if "offset" in self.chosen:
            return _first_of(self.chosen["offset"])
        column = guess_time.zone_column(self.free, time, ids_tell=ids_tell)
        return column.name if column else None

    def repost_time(self) -> str | None:
        """Return the column of a repost's own time. It counts only beside a column of reposters."""
        has_reposters = "reposter" in self.named or "reposter_id" in self.named
        if not has_reposters or "time" in self.chosen or "repost_time" in self.chosen:
            return None
        return _first_of(self.named.get("repost_time", []))

    def is_surely_of_tweets(self, text: TextColumn, ids: list[IdColumn]) -> bool:
        """Return whether a table's prose is tweets. A diary has dates and prose too."""
        if "text" in self.chosen or text.is_known_as("text"):
            return True
        return text.shows_tweets or any(column.has_tweet_ids for column in ids)

    def retweet_flags(self) -> Roles:
        """Return the columns that mark retweets: flags, and types that include "retweet"."""
        flags = list(self.named.get("retweet", ()))
        for column in self.free:
            if column.name_matches(SUGGESTS_KIND) and column.name not in flags:
                if any(map(RETWEET_KIND.fullmatch, column.filled)):
                    flags.append(column.name)
        return {"retweet": flags}


Item = TypeVar("Item")


def _first_of(items: Sequence[Item]) -> Item | None:
    return items[0] if items else None


def _resolution_of(moments: list[int]) -> int | None:
    for resolution in RESOLUTIONS:
        if moments and all(time % resolution == 0 for time in moments):
            return resolution
    return None


# A table without a time or a text is refused if it may hold tweets, and else passed over.


HASHTAG = re.compile(r"\s#\w")
PROFILES_OWN = re.compile("descr|bio|about|summary|name|location|tooltip")  # With hashtags too.


def _missing_role_error(role: str, columns: list[Column]) -> Refusal:
    why = what_is_lacking(names_of(columns), role)
    return Refusal(why) if _may_hold_tweets(columns) else NotTweets(why)


def _may_hold_tweets(columns: list[Column]) -> bool:
    for column in columns:
        is_tweets_own = column.is_known_as("text") or column.is_known_as("hashtags")
        if is_tweets_own and not all(map(NUMBER.fullmatch, column.filled)):  # It may count them.
            return True
    if any("follower" in column.words for column in columns):  # It may be a table of users.
        columns = [column for column in columns if not column.name_matches(PROFILES_OWN)]
    rows = zip(*(column.texts for column in columns), strict=True)
    lines = list(map(",".join, rows))
    tagged = list(filter(HASHTAG.search, lines))
    is_mostly_tagged = len(tagged) >= max(2, len(lines) / 2)  # Notes name the query only once.
    return is_mostly_tagged or shows_tweets("\n".join(lines).encode(errors="replace"))
