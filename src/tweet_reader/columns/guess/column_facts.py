"""What a whole column shows about cells that have two possible meanings.

| a cell such as | may be | until the column has |
|---|---|---|
| `01/04/2016` | in January or in April | a day above 12, or an id |
| `1`, under `retweet` | a flag or a count | a number above 1 |
| `1377591234567890000` | an exact id, or a rounded one | a long id that does not end in 000 |
| `17:51` | in UTC, or local | ids that tell |
| `2016-03-24 00:00` | a time, or a date alone | another time of day |
| `rain`, under `hashtags` | a tweet's only hashtag, or one of its rows | a list |

Each question is answered by the first rows that can answer it, or else by the end of the file. So
the answer is the same for every row, however the file is divided among workers.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from tweet_reader.columns.column_names import LINKS, first_filled, normalised
from tweet_reader.columns.convert.hashtag_rows import RowsPerHashtag, TweetKey
from tweet_reader.columns.convert.offsets import (
    IdOffsets,
    IdVerdict,
    UtcConverter,
    may_move_midnights,
)
from tweet_reader.columns.convert.page_times import DateOrder, PageTimes
from tweet_reader.columns.convert.schema import EXAMINED_ROWS, Page, TableSchema
from tweet_reader.model.cells import are_all_text, is_blank
from tweet_reader.model.ids import as_id, as_ids

# The roles whose cells may be ids of tweets or of accounts.
ID_ROLES = (
    *("id", "original", "original_id", "referred_id", *LINKS),
    *("author", "author_id", "original_author_id", "referred_author_id"),
)
ROUNDABLE = 18  # Digits. A spreadsheet keeps 15, and fills up with zeros.
LEAST_IDS_TO_TELL = 3  # Fewer may all end in 000 by chance.


@dataclass
class ColumnFacts:
    """What the columns of a file have shown, from its start up to some row."""

    table_schema: TableSchema
    date_order: DateOrder = DateOrder()
    has_clock_times: bool = False  # Whether any time is not at midnight.
    midnights: set[str] = field(default_factory=set)  # The times, until one is not at midnight.
    first_id_offsets: IdOffsets = field(default_factory=Counter)  # Of the first exact ids,
    id_offsets: IdOffsets = field(default_factory=Counter)  # and of all so far.
    rows_per_hashtag: RowsPerHashtag = field(default_factory=RowsPerHashtag)
    counts: set[str] = field(default_factory=set)  # Columns named like flags that count retweets.
    exact_ids: set[str] = field(default_factory=set)  # Columns with a long id that is not round.
    round_ids: dict[str, set[str]] = field(default_factory=dict)  # The first few, by column.
    is_complete: bool = False  # Whether the last row has been seen.

    def learn_from_times(self, times: PageTimes) -> None:
        """Take in what a page shows of midnights, offsets and the order of day and month."""
        if not self.has_clock_times:
            self.has_clock_times = not times.is_at_midnight
            self.midnights.update(times.texts)
        if self.table_schema.time_columns.awaits_ids:
            room = EXAMINED_ROWS - self.first_id_offsets.total()
            self.first_id_offsets.update(times.id_votes[:room])
            if room or self.first_verdict.usual_offset:
                self.id_offsets.update(times.id_votes)
        if self.date_order.is_settled or not times.by_order:
            return
        for text, readings in times.evidence():
            self.date_order = self.date_order.after(text, readings)
            if self.date_order.is_settled:
                break

    def learn_from_hashtags(self, page: Page, times: PageTimes) -> None:
        """Take in whether a page may have several rows for one tweet."""
        if self.may_repeat_tweets and len(page):
            self.rows_per_hashtag.learn(self.keys_of(page, times), self.hashtag_cells(page))

    def learn_from_cells(self, page: Page) -> None:
        """Take in whether a page's flags are counts, and whether its ids are exact."""
        for name in _ambiguous_flags(page):
            if _largest_number_in(page, name) > 1:
                self.counts.add(name)
        for name in (_id_columns(page) | page.changed_rows.keys()) - self.exact_ids:
            ids = _long_ids_in(page, name)
            round_ids = self.round_ids.setdefault(name, set())
            if not all(map(is_round, ids)):
                self.exact_ids.add(name)
            elif len(round_ids) < LEAST_IDS_TO_TELL:
                round_ids.update(ids)

    def finish(self) -> None:
        """Note that the file has ended. Refuse it if its dates are still ambiguous."""
        self.date_order.refuse_if_ambiguous()
        self.is_complete = True

    def resolves_times(self, times: PageTimes) -> bool:
        """Return whether enough is known to read a page's times."""
        if times.by_order and not self.date_order.is_settled:
            return False
        if not times.open_zones:
            return True
        time_columns = self.table_schema.time_columns
        if time_columns.awaits_ids and self.first_id_offsets.total() < EXAMINED_ROWS:
            return False
        if not self.has_clock_times:
            return times.is_at_midnight and not may_move_midnights(time_columns, self.first_verdict)
        return not self.needs_all_ids(times)

    @property
    def first_verdict(self) -> IdVerdict:
        """What the file's first exact ids say about the offset from UTC."""
        return IdVerdict.of(self.first_id_offsets)

    def needs_all_ids(self, times: PageTimes) -> bool:
        """Return whether a page has a local time without an id, which all other ids settle."""
        if not self.first_verdict.usual_offset or self.table_schema.time_columns.input_zone:
            return False
        if None not in times.id_offsets:
            return False
        rows = zip(times.id_offsets, times.open_zones, strict=False)
        return any(offset is None and zone is not None for offset, zone in rows)

    def converter_for(self, times: PageTimes) -> UtcConverter:
        """Return what converts a page's times to UTC, once `resolves_times` is true."""
        verdict = self.first_verdict
        if self.needs_all_ids(times):
            verdict = verdict._replace(usual_offset=IdVerdict.of(self.id_offsets).usual_offset)
        # A file may also cover only the first minute of a day. Its ids then agree on an offset.
        ids_agree = self.first_id_offsets[verdict.usual_offset] >= LEAST_IDS_TO_TELL
        is_first_minute = (
            verdict.usual_offset is not None and ids_agree and len(self.midnights) == 1
        )
        has_clock_times = self.has_clock_times or is_first_minute
        return UtcConverter(self.table_schema.time_columns, verdict, has_clock_times)

    @property
    def may_repeat_tweets(self) -> bool:
        """Whether the table may still turn out to have a row for each hashtag."""
        return self.table_schema.may_repeat_tweets and not self.rows_per_hashtag.is_ruled_out

    def keys_of(self, page: Page, times: PageTimes) -> list[TweetKey]:
        """Return each row's id and time, which all the rows of one tweet share."""
        ids = as_ids(first_filled(page.columns, self.table_schema.roles["id"]))
        return list(zip(ids, times.texts, strict=True))

    def hashtag_cells(self, page: Page) -> list[Any]:
        return page.columns[self.table_schema.roles["hashtags"][0]]

    def resolves_hashtags(self, page: Page) -> bool:
        """Return whether it is known which other rows a page's tweets have."""
        if not self.may_repeat_tweets or not len(page):
            return True
        return all(map(is_blank, self.hashtag_cells(page)))

    def with_one_row_per_tweet(self, page: Page, times: PageTimes) -> Page:
        """Join the rows of each tweet, if the table has a row for each hashtag."""
        name = self.table_schema.roles["hashtags"][0]
        if name not in page.roles.get("hashtags", ()):
            return page
        kept = self.rows_per_hashtag.joined_cells(self.keys_of(page, times), page.columns[name])
        joined = page.only_rows(list(kept))
        joined.columns[name] = list(kept.values())
        return joined

    def resolves_cells(self, page: Page) -> bool:
        """Return whether enough is known to read a page's retweet flags and ids."""
        for name in _ambiguous_flags(page):
            if name not in self.counts and _largest_number_in(page, name) > 0:
                return False
        for name in _id_columns(page) - self.exact_ids:
            if any(map(is_round, _long_ids_in(page, name))):
                return False
        return True

    def has_rounded_ids(self, name: str) -> bool:
        """Return whether the whole file has shown that a column's ids were rounded."""
        if not self.is_complete or name in self.exact_ids:
            return False
        return len(self.round_ids.get(name, ())) >= LEAST_IDS_TO_TELL

    def without_misleading_cells(self, page: Page) -> Page:
        """Empty the columns that are counts and no flags, and mark the ids that were rounded."""
        columns = page.columns.copy()
        for name in self.counts.intersection(columns):
            columns[name] = [None] * len(page)
        for name in filter(self.has_rounded_ids, _id_columns(page)):
            columns[name] = list(map(_as_float_if_round, columns[name]))
        return replace(page, columns=columns)


def _ambiguous_flags(page: Page) -> list[str]:
    """Return the columns that may be flags or counts. A name such as `is_retweet` is a flag's."""
    return [name for name in page.roles.get("retweet", ()) if normalised(name) in ("retweet", "rt")]


def _largest_number_in(page: Page, name: str) -> int:
    texts = {str(cell).strip().removesuffix(".0") for cell in page.columns[name]}
    return max((int(text[:9]) for text in texts if text.isdecimal()), default=0)


def _id_columns(page: Page) -> set[str]:
    return {name for role in ID_ROLES for name in page.roles.get(role, ())}


def _long_ids_in(page: Page, name: str) -> list[str]:
    texts = page.columns[name]
    if not are_all_text(texts):
        texts = [str(cell) for cell in texts if type(cell) in (str, int)]
    long_texts = [text for text in texts if len(text) >= ROUNDABLE]  # Quicker than `as_id`.
    ids = filter(None, map(as_id, long_texts))
    return list(filter(_is_long, ids))


def _as_float_if_round(cell: Any) -> Any:
    """A large float is no id. But unlike a blank, it still shows that its row is a retweet."""
    number = as_id(cell)
    return float(number) if number and is_round(number) else cell


def _is_long(number: str) -> bool:
    return len(number) >= ROUNDABLE and number.isdecimal()


def is_round(number: str) -> bool:
    """Return whether an id has 18 or more digits and ends in 000, as a rounded one does."""
    return _is_long(number) and number.endswith("000")
