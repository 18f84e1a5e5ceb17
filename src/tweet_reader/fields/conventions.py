"""What only whole columns tell about a table: which gives its times, the order of its dates, and
whether its hashtags are listed or must come from the text."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from average_degree import Json
from tweet_reader.fields.cells import Columns
from tweet_reader.fields.date_order import DateOrder, read_times
from tweet_reader.fields.hashtags import listed_tags, written_tags
from tweet_reader.fields.roles import Roles, first_filled
from tweet_reader.fields.time_fields import Fields, choose_time_fields, time_texts

GRAINS = {86400: "days", 3600: "hours", 60: "minutes"}
Times = list[int | None]  # Each row's, or None where it cannot be read.


class BadLine(NamedTuple):
    number: int
    cause: str


@dataclass
class Page:
    """Some consecutive rows of any table, or flat records, as columns."""

    columns: Columns = field(default_factory=dict)  # Only those with a role.
    roles: Roles = field(default_factory=dict)
    numbers: list[int] = field(default_factory=list)  # Each row's line.
    records: list[Json] | None = None  # The rows whole, where they were JSON.
    bad_lines: list[BadLine] = field(default_factory=list)
    notices: int = 0

    def __len__(self) -> int:
        return len(self.numbers)


@dataclass(frozen=True)
class Conventions:
    time_format: str | None  # The user's.
    time_fields: Fields = ()
    date_order: DateOrder = DateOrder()
    grain: int | None = None  # The first page's times are all multiples of so many seconds.
    has_hashtag_field: bool = False
    lists_hashtags: bool = False  # Whether that field has had any.
    writes_hashtags: bool = False  # Whether a text has had any, while that field had none.

    @property
    def are_settled(self) -> bool:
        """Whether the pages so far can be read, whatever later ones hold."""
        hashtags_in_doubt = self.writes_hashtags and not self.lists_hashtags
        return not self.date_order.doubt and not hashtags_in_doubt

    @property
    def are_final(self) -> bool:
        """Whether a page can be read without those before it, so that workers can share them."""
        hashtags_are_known = self.lists_hashtags or not self.has_hashtag_field
        return bool(self.time_fields) and self.are_settled and hashtags_are_known

    def after(self, page: Page) -> tuple[Conventions, Times]:
        """Return what is known once a page has been seen, and its times as they then seem."""
        if "time" not in page.roles or not page.numbers:
            return self, [None] * len(page)
        known, times = self.after_times(page)
        if "hashtags" in page.roles and not self.lists_hashtags:
            known = known.after_hashtags(page)
        return known, times

    def after_times(self, page: Page) -> tuple[Conventions, Times]:
        fields, grain = self.time_fields, self.grain
        must_choose = not fields or not page.columns.keys() >= set(fields)
        if must_choose:
            fields = choose_time_fields(page.columns, page.roles, self.time_format)
        texts = time_texts(page.columns, fields)
        times, order = read_times(texts, self.date_order, self.time_format)
        if must_choose and any(times):
            grain = grain_of(times)
        return replace(self, time_fields=fields, date_order=order, grain=grain), times

    def after_hashtags(self, page: Page) -> Conventions:
        listed = listed_tags(page.columns, page.roles["hashtags"], len(page))
        if any(type(tags) is tuple for tags in filter(None, listed)):
            return replace(self, has_hashtag_field=True, lists_hashtags=True)
        texts = first_filled(page.columns, page.roles.get("text", ()))
        writes_hashtags = self.writes_hashtags or any(written_tags(texts))
        return replace(self, has_hashtag_field=True, writes_hashtags=writes_hashtags)


def grain_of(times: Times) -> int | None:
    for grain in GRAINS:
        if all(time % grain == 0 for time in filter(None, times)):
            return grain
    return None
