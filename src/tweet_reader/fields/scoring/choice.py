"""Give each role its columns, or refuse the table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NoReturn, TypeVar

from tweet_reader.errors import NotTweets, Refusal
from tweet_reader.fields import roles as field_roles
from tweet_reader.fields.cells import Columns
from tweet_reader.fields.conventions import Conventions
from tweet_reader.fields.names import DETAIL_NAMES, NAMES
from tweet_reader.fields.roles import Roles
from tweet_reader.fields.scoring import offsets, times
from tweet_reader.fields.scoring.authors import author_fields
from tweet_reader.fields.scoring.column import Column, doubt, names_of
from tweet_reader.fields.scoring.hashtags import hashtag_fields
from tweet_reader.fields.scoring.ids import IdColumn, id_candidates, id_fields
from tweet_reader.fields.scoring.texts import NO_TEXT, TextColumn, text_fields
from tweet_reader.fields.scoring.times import Candidate
from tweet_reader.fields.times import require_year
from tweet_reader.fields.timing import GRAINS, Timing
from tweet_reader.raw.kinds import shows_tweets

TIMINGS_ROLES = ("time", "clock", "offset", "repost_time")
TELLS_OF_RETWEETS = {"original", "original_id", "references", "reposter", "reposter_id", "retweet"}
SUGGESTS_KIND = re.compile(r"typ|tipo|kind|relation|engagement|categor")
RETWEET_KIND = re.compile(r"(?i)re(tweet|post)(ed)?")
HASHTAG = re.compile(r"\s#\w")
PROFILES_OWN = re.compile("descr|bio|about|summary|name|location|tooltip")  # With hashtags too.


class Choice:
    """The first rows of a table, and what the user has said of them."""

    def __init__(self, cells: Columns, options: Sequence[str], time_format: str | None) -> None:
        self.by_name = {name: Column(name, column) for name, column in cells.items()}
        self.names = list(cells)
        self.options = options
        self.time_format = time_format
        self.chosen = field_roles.chosen_roles(self.names, options)
        self.named = field_roles.named_roles(self.names, NAMES)
        taken = field_roles.used_fields(self.chosen)
        self.free = [column for name, column in self.by_name.items() if name not in taken]

    def conventions(self, schema: Sequence[str]) -> Conventions:
        """The schema is a parser's. It says which details are wanted."""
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
            self.refuse(lacking="time")
        if not text and not hashtags:
            self.refuse(lacking="text")
        agreeing = list(filter(time.agrees_with, candidates))
        ids = candidates if "id" in self.chosen else id_fields(candidates, agreeing, text)
        if text and not hashtags and not self.is_surely_of_tweets(text, ids):
            self.refuse(lacking="text")
        field_roles.require_named_fields(self.names, self.options)

        found = {"text": names_of(texts), "hashtags": names_of(hashtags), "id": names_of(ids)}
        details = field_roles.named_roles(self.names, filter(DETAIL_NAMES.__contains__, schema))
        roles = self.named | self.retweet_flags() | authors | found | details | self.chosen
        roles = {role: fields for role, fields in roles.items() if role not in TIMINGS_ROLES}
        roles = field_roles.without_empty(roles)
        return Conventions(
            roles=roles,
            timing=self.timing(time, agreeing, ids),
            reads_text=not self.chosen.get("hashtags"),
            tells_of_retweets=not TELLS_OF_RETWEETS.isdisjoint(roles),
            has_rounded_ids=bool(ids) and ids[0].is_rounded,
            examined_names=frozenset(self.names),
            chosen_roles=frozenset([*self.chosen, *TIMINGS_ROLES]),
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

    def time(self, ids: list[IdColumn]) -> Candidate | None:
        """If none can be read, take the best known name: its rows will say what is wrong."""
        clocks = self.chosen_columns("clock")
        if clocks is None:
            clocks = times.clock_columns(self.free)
        columns = self.chosen_columns("time")
        if columns is None:
            last_resort = [self.by_name[name] for name in self.named.get("time", ())]
            columns = list(filter(times.may_be_the_time, self.free))
        else:
            last_resort = columns
        found = (times.candidate_of(column, clocks, self.time_format) for column in columns)
        candidates = list(filter(None, found))
        if candidates:
            return times.best_time(candidates, ids)
        return Candidate(last_resort[0], [], self.time_format) if last_resort else None

    def timing(self, time: Candidate, agreeing: list[IdColumn], ids: list[IdColumn]) -> Timing:
        if len({tuple(clock.texts) for clock in time.clocks}) > 1:
            raise doubt("clock", time.clocks)
        from_before_2011 = [each for each in ids if each.fits(str.isdigit) and not any(each.times)]
        telling = first_of(agreeing + from_before_2011[:1])
        usual_offset = None
        if telling and not time.is_day_alone:
            usual_offset = offsets.usual_offset(time, telling)
        if "offset" in self.chosen:
            zones = first_of(self.chosen["offset"])
        else:
            column = offsets.zone_column(self.free, time, ids_tell=usual_offset is not None)
            zones = column.name if column else None
        has_reposters = "reposter" in self.named or "reposter_id" in self.named
        reads_reposts = has_reposters and self.chosen.keys().isdisjoint(["time", "repost_time"])
        return Timing(
            time=time.column.name,
            clock=first_of(names_of(time.clocks)),
            zones=zones,
            ids=telling.name if telling else None,
            repost_time=first_of(self.named.get("repost_time", [])) if reads_reposts else None,
            time_format=self.time_format,
            is_chosen="time" in self.chosen,
            has_days_alone=bool(time.moments) and time.is_day_alone,
            usual_offset=usual_offset,
            grain=grain_of(time.moments),
        )

    def is_surely_of_tweets(self, text: TextColumn, ids: list[IdColumn]) -> bool:
        """A date and some prose are not enough: a diary has those too."""
        if "text" in self.chosen or text.is_known_as("text"):
            return True
        return text.shows_tweets or any(column.has_tweet_ids for column in ids)

    def retweet_flags(self) -> Roles:
        """A column of kinds of post tells retweets, if that is one of them."""
        flags = list(self.named.get("retweet", ()))
        for column in self.free:
            if column.says(SUGGESTS_KIND) and column.name not in flags:
                if any(map(RETWEET_KIND.fullmatch, column.filled)):
                    flags.append(column.name)
        return {"retweet": flags}

    def refuse(self, *, lacking: str) -> NoReturn:
        """A table of something else, such as a list of users, may lie beside the tweets."""
        why = field_roles.what_is_lacking(self.names, lacking)
        raise Refusal(why) if self.may_hold_tweets() else NotTweets(why)

    def may_hold_tweets(self) -> bool:
        columns = list(self.by_name.values())
        for column in columns:
            is_tweets_own = column.is_known_as("text") or column.is_known_as("hashtags")
            if is_tweets_own and not all(map(NO_TEXT.fullmatch, column.filled)):
                return True
        if any("follower" in column.words for column in columns):  # It may be a table of users.
            columns = [column for column in columns if not column.says(PROFILES_OWN)]
        lines = list(map(",".join, zip(*(column.texts for column in columns), strict=True)))
        text = "\n".join(lines)
        tagged = list(filter(HASHTAG.search, lines))
        is_mostly_tagged = len(tagged) >= max(2, len(lines) / 2)  # Notes name the query only once.
        return is_mostly_tagged or shows_tweets(text.encode(errors="replace"))


Item = TypeVar("Item")


def first_of(items: Sequence[Item]) -> Item | None:
    return items[0] if items else None


def grain_of(moments: list[int]) -> int | None:
    for grain in GRAINS:
        if moments and all(time % grain == 0 for time in moments):
            return grain
    return None
