"""What a cell cannot tell, and its column may tell only far down.

| a cell such as | may be | until the column has |
|---|---|---|
| `01/04/2016` | in January or in April | a day above 12, or an id |
| `1`, under `retweet` | a flag or a count | a number above 1 |
| `1377591234560000000` | an id, or one that a spreadsheet has rounded | three long ids |

Each question is answered by the first rows that can answer it, or else by the file's end. So the
answer is the same for every row, and however the file is cut up.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from tweet_reader.cells import as_ids
from tweet_reader.tables.column_names import LINKS, normalised
from tweet_reader.tables.schema import Page
from tweet_reader.tables.time_column import DateOrder, TimeColumn

ID_ROLES = ("id", "author_id", "original_id", "original_author_id", "referred_id", *LINKS)
ROUNDABLE = 18  # Digits. A spreadsheet keeps 15, and fills up with zeros.
LEAST_IDS_TO_TELL = 3


@dataclass(frozen=True)
class ColumnFacts:
    """What a file has shown, from its start up to some row."""

    date_order: DateOrder = DateOrder()
    counts: frozenset[str] = frozenset()  # Fields that are named like flags, but count retweets.
    first_long_ids: dict[str, list[str]] = field(default_factory=dict)  # By field.
    is_complete: bool = False  # Whether that row is the last.

    def after_times(self, times: TimeColumn) -> ColumnFacts:
        order = self.date_order
        if order.is_settled or not times.by_order:
            return self
        for text, found in times.evidence():
            order = order.after(text, found)
            if order.is_settled:
                break
        return replace(self, date_order=order)

    def after_cells(self, page: Page) -> ColumnFacts:
        counts = {name for name in ambiguous_flags(page) if largest_number_in(page, name) > 1}
        first_long_ids = self.first_long_ids.copy()
        for name in id_fields(page):
            if not self.resolves_ids(name):
                seen = [*first_long_ids.get(name, ()), *long_ids_in(page, name)]
                first_long_ids[name] = list(dict.fromkeys(seen))[:LEAST_IDS_TO_TELL]
        return replace(self, counts=self.counts | counts, first_long_ids=first_long_ids)

    def at_end(self) -> ColumnFacts:
        self.date_order.refuse_if_ambiguous()
        return replace(self, is_complete=True)

    def resolves_times(self, times: TimeColumn) -> bool:
        return self.is_complete or self.date_order.is_settled or not times.by_order

    def resolves_cells(self, page: Page) -> bool:
        if self.is_complete:
            return True
        for name in ambiguous_flags(page):
            if name not in self.counts and largest_number_in(page, name) > 0:
                return False
        for name in id_fields(page):
            if not self.resolves_ids(name) and any(map(is_round, long_ids_in(page, name))):
                return False
        return True

    def resolves_ids(self, name: str) -> bool:
        ids = self.first_long_ids.get(name, [])
        return len(ids) == LEAST_IDS_TO_TELL or not all(map(is_round, ids))

    def has_rounded_ids(self, name: str) -> bool:
        ids = self.first_long_ids.get(name, [])
        return len(ids) == LEAST_IDS_TO_TELL and all(map(is_round, ids))

    def without_misleading_cells(self, page: Page) -> Page:
        """Empty the cells that are counts and no flags, and the ids that were rounded."""
        columns = page.columns.copy()
        for name in self.counts.intersection(columns):
            columns[name] = [None] * len(page)
        for name in filter(self.has_rounded_ids, id_fields(page)):
            columns[name] = list(map(unless_round, as_ids(columns[name])))
        return replace(page, columns=columns)


def ambiguous_flags(page: Page) -> list[str]:
    """Names such as `is_retweet` leave no doubt."""
    return [name for name in page.roles.get("retweet", ()) if normalised(name) in ("retweet", "rt")]


def largest_number_in(page: Page, name: str) -> int:
    texts = {str(cell).strip().removesuffix(".0") for cell in page.columns[name]}
    return max((int(text[:9]) for text in texts if text.isdecimal()), default=0)


def id_fields(page: Page) -> list[str]:
    return [name for role in ID_ROLES for name in page.roles.get(role, ())]


def long_ids_in(page: Page, name: str) -> list[str]:
    ids = filter(None, as_ids(page.columns[name]))
    return list(filter(is_long, ids))


def unless_round(number: str | None) -> str | None:
    return None if number and is_round(number) else number


def is_long(number: str) -> bool:
    return len(number) >= ROUNDABLE and number.isdigit()


def is_round(number: str) -> bool:
    return is_long(number) and number.endswith("000")
