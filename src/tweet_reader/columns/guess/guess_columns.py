"""Infer a table's schema from its first rows: which column has which role.

The cells say which columns can have a role, and the names only rank those. If several columns could
give different times or hashtags, the table is refused with a message that lists them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta, timezone, tzinfo
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from tweet_reader.columns import column_names as field_roles
from tweet_reader.columns.column_names import (
    DETAIL_NAMES,
    NAMES,
    RETWEET_KIND,
    Roles,
    what_is_lacking,
)
from tweet_reader.columns.convert.hashtag_rows import is_one_word
from tweet_reader.columns.convert.offsets import IdOffsets
from tweet_reader.columns.convert.schema import ChosenTimeColumns, Page, TableSchema
from tweet_reader.columns.convert.time_spellings import require_year
from tweet_reader.columns.guess import guess_ids, guess_text, guess_time
from tweet_reader.columns.guess.column_sample import (
    MEANINGLESS,
    Column,
    names_of,
    require_agreement,
)
from tweet_reader.columns.guess.guess_ids import IdColumn
from tweet_reader.columns.guess.guess_text import TextColumn
from tweet_reader.columns.guess.guess_time import CandidateTimeColumn, ZoneGuess
from tweet_reader.files.file_kinds import shows_tweets
from tweet_reader.model.cells import NUMBER, Columns
from tweet_reader.model.errors import NotTweets, Refusal
from tweet_reader.model.ids import FIRST_MILLISECOND
from tweet_reader.model.parser import Parser
from tweet_reader.model.times import parse_zone

TIMINGS_ROLES = ("time", "clock", "offset", "repost_time")
GUESSED_ROLES = ("text", "hashtags", "id", "author", "author_id")  # The others go by name alone.
TWITTERS_SPELLING = re.compile(r"\w{3} \w{3} \d\d [\d:]{8} \+0000 \d{4}")  # Of a time.
MORE_THAN_CHANCE = 0.2  # Of the ids. Up to a tenth of invented ones fit their times in some zone.
TELLS_OF_RETWEETS = {"original", "original_id", "references", "reposter", "reposter_id", "retweet"}


class SchemaGuesser:
    """Infers a table's schema from some of its rows and from the user's options.

    Each guess is made only when it is asked for, and may refuse the table.
    """

    def __init__(
        self,
        cells: Columns,
        constants: dict[str, str],  # The columns that its folders stand for.
        parser: Parser,
    ) -> None:
        self.length = max(map(len, cells.values()), default=0)
        cells = cells | {name: [cell] * self.length for name, cell in constants.items()}
        self.constants = constants
        self.by_name = {name: Column(name, column) for name, column in cells.items() if name}
        self.names = list(self.by_name)
        self.columns = list(self.by_name.values())
        self.parser = parser
        self.time_format = parser.time_format
        self.chosen = field_roles.roles_of_own_tweets(self.names)
        self.chosen |= field_roles.chosen_roles(self.names, parser.columns)
        self.named = field_roles.named_roles(self.names, NAMES)
        taken = field_roles.used_fields(self.chosen)
        self.free = [column for column in self.columns if column.name not in taken]

    def table_schema(self) -> TableSchema:
        """Return the schema, or refuse the table."""
        require_year(self.time_format)
        time = self.checked_time()
        self.require_content()
        field_roles.require_named_fields(self.names, self.parser.columns)
        roles = self.roles()
        return TableSchema(
            roles=roles,
            time_columns=self.time_columns(time),
            reads_text=not self.chosen.get("hashtags"),
            tells_of_retweets=not TELLS_OF_RETWEETS.isdisjoint(roles) or self.has_retweet_kinds(),
            needs_all_fields=self.parser.needs_all_fields,
            has_rounded_ids=bool(self.ids) and self.ids[0].is_mostly_unusable,
            constants=self.constants,
            examined_names=tuple(self.names),
            doubtful_lists=self.doubtful_lists(),
            may_repeat_tweets=self.may_repeat_tweets(),
            fixed_roles=frozenset([*self.chosen, *TIMINGS_ROLES]),
        )

    def roles(self) -> Roles:
        """Return the columns of every role, except those that make up the time."""
        guessed = {role: self.names_for(role) for role in GUESSED_ROLES}
        wanted_details = filter(DETAIL_NAMES.__contains__, self.parser.schema)
        details = field_roles.named_roles(self.names, wanted_details)
        roles = self.named | details | self.chosen | guessed
        return {role: names for role, names in roles.items() if names and role not in TIMINGS_ROLES}

    def names_for(self, role: str) -> list[str]:
        """Return the columns that have one of the `GUESSED_ROLES`, the best first."""
        if role == "text":
            return names_of(self.texts)
        if role == "hashtags":
            return names_of(self.hashtags)
        if role == "id":
            return names_of(self.ids)
        return self.authors.get(role, [])

    def chosen_columns(self, role: str) -> list[Column] | None:
        """Return the columns that the user has named for a role, or None if --column names none."""
        if role not in self.chosen:
            return None
        return [self.by_name[name] for name in self.chosen[role]]

    @cached_property
    def authors(self) -> Roles:
        """The columns of the roles `author` and `author_id`."""
        chosen = self.chosen_columns("author")
        if chosen is None:
            return guess_ids.author_fields(self.free)
        has_ids = any(map(guess_ids.has_ids_of_r, chosen))
        return {"author_id" if has_ids else "author": names_of(chosen)}

    @cached_property
    def texts(self) -> list[TextColumn]:
        """The columns of text, the best first."""
        chosen = self.chosen_columns("text")
        if chosen is not None:
            return [TextColumn(column.name, column.cells) for column in chosen]
        people = [self.by_name[name] for name in field_roles.used_fields(self.authors)]
        author = _first_of([column for column in people if column.filled])
        return guess_text.text_fields(self.free, author)

    @property
    def text(self) -> TextColumn | None:
        """The column that has most rows' texts."""
        return max(self.texts, key=lambda column: column.is_mostly_filled, default=None)

    @cached_property
    def hashtags(self) -> list[Column]:
        chosen = self.chosen_columns("hashtags")
        return guess_text.hashtag_fields(self.free, self.text) if chosen is None else chosen

    @cached_property
    def id_candidates(self) -> list[IdColumn]:
        """The columns that may hold the tweets' ids, before the times are compared."""
        chosen = self.chosen_columns("id")
        if chosen is not None:
            return [IdColumn(column.name, column.cells) for column in chosen]
        return guess_ids.id_candidates(self.free)

    @cached_property
    def agreeing_ids(self) -> list[IdColumn]:
        """The candidates that hold the rows' times."""
        return list(filter(self.time.agrees_with, self.id_candidates)) if self.time else []

    @cached_property
    def ids(self) -> list[IdColumn]:
        """The columns of the tweets' ids, the best first."""
        if "id" in self.chosen:
            return self.id_candidates
        return guess_ids.id_fields(self.id_candidates, self.agreeing_ids, self.text)

    @cached_property
    def time(self) -> CandidateTimeColumn | None:
        """The column of times.

        If no column parses, it is the best-named one, so that its rows report what is wrong.
        """
        columns = self.chosen_columns("time")
        confirmed = []
        if columns is None:
            last_resort = [self.by_name[name] for name in self.named.get("time", ())]
            columns = list(filter(guess_time.may_be_the_time, self.free))
            others = [column for column in self.free if column not in columns]
            confirmed = guess_time.numbers_that_agree(others, self.id_candidates)
        else:
            last_resort = columns
        found = map(self.as_time, columns)
        candidates = [*filter(None, found), *confirmed]
        if candidates:
            # A date in a folder's name may be the day of collecting, so a real column comes first.
            own = [each for each in candidates if each.column.name not in self.constants]
            return guess_time.best_time(own or candidates, self.id_candidates)
        if not last_resort:
            return None
        column = last_resort[0]
        # A time column that is empty in the first rows may have dates later, which need a clock.
        clocks = [] if column.filled else self.clocks
        return CandidateTimeColumn(column, clocks, self.time_format)

    @cached_property
    def clocks(self) -> list[Column]:
        """The columns that may give the time of day."""
        chosen = self.chosen_columns("clock")
        return guess_time.clock_columns(self.free) if chosen is None else chosen

    def as_time(self, column: Column) -> CandidateTimeColumn | None:
        """Return a column as a candidate for the time, unless its cells are no times."""
        return guess_time.candidate_of(column, self.clocks, self.time_format)

    def checked_time(self) -> CandidateTimeColumn:
        """Return the column of times. Refuse a table that has none, or that would be misread."""
        time = self.time
        if time is None:
            raise _missing_role_error("time", self.columns)
        if any(map(time.counts_from_1904, self.id_candidates)):
            raise Refusal(
                f"the ids show that the serial dates in {time.column.name!r} count from 1904; "
                "in the workbook, format that column as dates, and save it again"
            )
        if "time" in self.chosen or time.rank < MEANINGLESS:
            return time
        place = self.names.index(time.column.name)
        for neighbour in self.columns[max(place - 1, 0) : place + 2]:
            has_no_times = not CandidateTimeColumn(neighbour, [], self.time_format).moments
            if neighbour.is_known_as("time") and neighbour.is_mostly_filled and has_no_times:
                if time.column.name in field_roles.used_fields(self.named):
                    raise _shifted_header_error(time.column, neighbour, self.columns)
        return time

    def require_content(self) -> None:
        """Refuse a table that has neither tweets' texts nor their hashtags."""
        if any(column.filled for column in self.hashtags) or self.chosen.get("hashtags"):
            return
        if self.text:
            has_content = bool(self.hashtags) or self.is_surely_of_tweets(self.text)
        else:  # An empty column of hashtags is enough, unless the text was missed.
            has_content = bool(self.hashtags) and not _has_tagged_rows(self.columns)
        if not has_content:
            raise _missing_role_error("text", self.columns)

    def is_surely_of_tweets(self, text: TextColumn) -> bool:
        """Return whether a table's prose is tweets. A diary has dates and prose too."""
        if "text" in self.chosen or text.is_known_as("text"):
            return True
        if self.time and self.time.column.fits(TWITTERS_SPELLING.fullmatch):
            return True
        return text.shows_tweets or any(column.has_tweet_ids for column in self.ids)

    def time_columns(self, time: CandidateTimeColumn) -> ChosenTimeColumns:
        """Return a column of times with the clock, zones and ids that go with it."""
        require_agreement("clock", time.clocks, attrgetter("texts"))
        zones = self.zones(time)
        ids = self.ids_to_compare(time)
        awaits_ids = ids is not None and (any(ids.times) or not ids.has_tweet_ids)
        return ChosenTimeColumns(
            time=time.column.name,
            clock=_first_of(names_of(time.clocks)),
            zones=zones.name,
            are_zones_chosen="offset" in self.chosen,
            zone_doubt=zones.doubt,
            ids=ids.name if ids else None,
            awaits_ids=awaits_ids,
            repost_time=self.repost_time(),
            time_format=self.time_format,
            input_zone=self.input_zone(time),
            is_chosen="time" in self.chosen,
            first_time=_first_of(time.moments),
        )

    def ids_to_compare(self, time: CandidateTimeColumn) -> IdColumn | None:
        """Return the column whose ids may tell something about the times, here or further down."""
        agreeing = sorted(self.agreeing_ids, key=lambda column: any(column.times), reverse=True)
        may_give_offsets = self.ids if time.has_local_times else []
        partly = [each for each in may_give_offsets if time.agrees_with(each, MORE_THAN_CHANCE)]
        empty = [column for column in self.ids if not column.filled]
        is_before_timed_ids = min(time.moments, default=0) * 1000 < FIRST_MILLISECOND
        return _first_of([*agreeing, *partly, *empty, *(self.ids if is_before_timed_ids else [])])

    def id_offsets(self, time: CandidateTimeColumn) -> IdOffsets:
        """Count the offsets from UTC that the sampled rows' ids give."""
        cells = {column.name: column.cells for column in self.columns}
        page = Page(columns=cells, numbers=list(range(self.length)))
        return Counter(self.time_columns(time).times_in(page).id_votes)

    def zones(self, time: CandidateTimeColumn) -> ZoneGuess:
        """Return the column of offsets or zones, or why it cannot be used."""
        if "offset" in self.chosen:
            return ZoneGuess(_first_of(self.chosen["offset"]))
        return guess_time.guess_zones(self.free, time)

    def input_zone(self, time: CandidateTimeColumn) -> tzinfo | None:
        """Return the zone that --input-timezone or the name of the time column gives."""
        named = guess_time.zone_in_name(time)
        if named.is_utc:
            return timezone.utc
        if self.parser.input_timezone:
            return parse_zone(self.parser.input_timezone)
        return None if named.offset is None else timezone(timedelta(seconds=named.offset))

    def repost_time(self) -> str | None:
        """Return the column of a repost's own time. It counts only beside a column of reposters."""
        has_reposters = "reposter" in self.named or "reposter_id" in self.named
        if not has_reposters or "time" in self.chosen or "repost_time" in self.chosen:
            return None
        return _first_of(self.named.get("repost_time", []))

    def has_retweet_kinds(self) -> bool:
        """Return whether a column such as `type` marks some rows as retweets."""
        kinds = [column for column in self.free if field_roles.suggests_kind(column.name)]
        has_retweets = any(any(map(RETWEET_KIND.fullmatch, column.filled)) for column in kinds)
        return has_retweets and "retweet" not in self.chosen

    # What later rows must be checked for.

    def doubtful_lists(self) -> tuple[str, ...]:
        """Return the columns that later rows may show to be hashtags, or labels."""
        if "hashtags" in self.chosen:
            return ()
        return tuple(names_of(guess_text.doubtful_lists(self.free, self.hashtags)))

    def may_repeat_tweets(self) -> bool:
        """Return whether the table may have a row for each hashtag of a tweet."""
        if field_roles.is_own_tweet_table(self.chosen):
            return False
        if not self.ids or len(self.hashtags) != 1:
            return False
        return all(map(is_one_word, self.hashtags[0].cells))


Item = TypeVar("Item")


def _first_of(items: Sequence[Item]) -> Item | None:
    return items[0] if items else None


# A table without a time or a text is refused if it may hold tweets, and else passed over.


HASHTAG = re.compile(r"\s#\w")
PROFILES_OWN = re.compile("descr|bio|about|summary|name|location|tooltip")


def _missing_role_error(role: str, columns: list[Column]) -> Refusal:
    why = what_is_lacking(names_of(columns), role)
    return Refusal(why) if _may_hold_tweets(columns) else NotTweets(why)


def _shifted_header_error(times: Column, named: Column, columns: list[Column]) -> Refusal:
    """Suggest numbers for the columns, since their names are wrong."""
    texts = [TextColumn(column.name, column.cells) for column in columns]
    text = max(texts, key=lambda column: sum(map(guess_text.shows_tweet, column.filled)))
    options = f"--column time={columns.index(times) + 1} --column text={texts.index(text) + 1}"
    return Refusal(
        f"the header does not fit the rows: the times are under {times.name!r}, and not under "
        f"{named.name!r}; repair the header, or give {options} --column hashtags= --column author="
    )


def _may_hold_tweets(columns: list[Column]) -> bool:
    for column in columns:
        is_tweets_own = column.is_known_as("text") or column.is_known_as("hashtags")
        # A column named `tweets` or `hashtags` may hold their number instead.
        if is_tweets_own and not all(map(NUMBER.fullmatch, column.filled)):
            return True
    return _has_tagged_rows(columns)


def _has_tagged_rows(columns: list[Column]) -> bool:
    if any("follower" in column.words for column in columns):  # Biographies have hashtags too.
        columns = [column for column in columns if not column.name_matches(PROFILES_OWN)]
    rows = zip(*(column.texts for column in columns), strict=True)
    lines = list(map(",".join, rows))
    tagged = list(filter(HASHTAG.search, lines))
    is_mostly_tagged = len(tagged) >= max(2, len(lines) / 2)  # Notes name the query only once.
    return is_mostly_tagged or shows_tweets("\n".join(lines).encode(errors="replace"))
