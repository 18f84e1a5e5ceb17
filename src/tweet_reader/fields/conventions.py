"""What a table's first rows and the user's options decide, for all of its rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from average_degree import Json
from tweet_reader.fields.date_order import TimeColumn, read_times
from tweet_reader.fields.page import Page
from tweet_reader.fields.roles import columns_of, find_roles, parse_options
from tweet_reader.fields.time_fields import Fields, choose_time_fields, time_texts

EXAMINED_ROWS = 256
GRAINS = {86400: "days", 3600: "hours", 60: "minutes"}
TELLS_OF_RETWEETS = {"original", "original_id", "retweet"}


@dataclass(frozen=True, kw_only=True)
class Conventions:
    time_format: str | None  # The user's.
    time_fields: Fields
    is_time_chosen: bool = False  # By the user. Then no other field stands in for it.
    reads_text: bool  # Whether a row's hashtags are also those of its text.
    tells_of_retweets: bool  # Whether a row that shows no original is surely no retweet.
    grain: int | None = None  # The first rows' times are all multiples of so many seconds.

    def times_in(self, page: Page) -> TimeColumn:
        texts = [""] * len(page)
        if self.time_fields and page.columns.keys() >= set(self.time_fields):
            texts = time_texts(page.columns, self.time_fields)
        if page.records and "" in texts and not self.is_time_chosen:
            texts = list(map(self.time_of_record, page.records, texts))
        return read_times(texts, self.time_format)

    def time_of_record(self, record: Json, usual: str) -> str:
        """A record without the usual field may be another tool's, with a field of its own."""
        if self.time_fields and self.time_fields[0] in record:
            return usual
        roles = find_roles(tuple(record))
        if "time" not in roles:
            return ""
        columns = columns_of([record], roles)
        (text,) = time_texts(columns, choose_time_fields(columns, roles, self.time_format))
        return text


def conventions_of(page: Page, options: Sequence[str], time_format: str | None) -> Conventions:
    """Decide from the first rows of a table's first page. The options are the user's --column."""
    first = page.first_rows(EXAMINED_ROWS)
    chosen = parse_options(options)
    time_fields: Fields = ()
    if "time" in first.roles:
        time_fields = choose_time_fields(first.columns, first.roles, time_format)
    conventions = Conventions(
        time_format=time_format,
        time_fields=time_fields,
        is_time_chosen="time" in chosen,
        reads_text=not chosen.get("hashtags"),
        tells_of_retweets=not TELLS_OF_RETWEETS.isdisjoint(first.roles),
    )
    return replace(conventions, grain=grain_of(conventions.times_in(first)))


def grain_of(column: TimeColumn) -> int | None:
    times = list(filter(None, column.sure))
    for found in column.by_order.values():
        times += found.values()
    for grain in GRAINS:
        if times and all(time % grain == 0 for time in times):
            return grain
    return None
