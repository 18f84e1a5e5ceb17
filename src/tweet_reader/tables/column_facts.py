"""What a whole column shows about cells that have two possible meanings.

| a cell such as | may be | until the column has |
|---|---|---|
| `01/04/2016` | in January or in April | a day above 12, or an id |
| `1`, under `retweet` | a flag or a count | a number above 1 |
| `1377591234567890000` | an exact id, or a rounded one | a long id that does not end in 000 |

Each question is answered by the first rows that can answer it, or else by the end of the file. So
the answer is the same for every row, however the file is divided among workers.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from tweet_reader.ids import as_id
from tweet_reader.tables.column_names import LINKS, normalised
from tweet_reader.tables.schema import Page
from tweet_reader.tables.time_column import DateOrder, TimeColumn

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

    date_order: DateOrder = DateOrder()
    counts: set[str] = field(default_factory=set)  # Columns named like flags that count retweets.
    exact_ids: set[str] = field(default_factory=set)  # Columns with a long id that is not round.
    round_ids: dict[str, set[str]] = field(default_factory=dict)  # The first few, by column.
    is_complete: bool = False  # Whether the last row has been seen.

    def learn_from_times(self, times: TimeColumn) -> None:
        if self.date_order.is_settled or not times.by_order:
            return
        for text, readings in times.evidence():
            self.date_order = self.date_order.after(text, readings)
            if self.date_order.is_settled:
                break

    def learn_from_cells(self, page: Page) -> None:
        for name in _ambiguous_flags(page):
            if _largest_number_in(page, name) > 1:
                self.counts.add(name)
        for name in _id_columns(page) - self.exact_ids:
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

    def resolves_times(self, times: TimeColumn) -> bool:
        """Return whether enough is known to read a page's times."""
        return self.is_complete or self.date_order.is_settled or not times.by_order

    def resolves_cells(self, page: Page) -> bool:
        """Return whether enough is known to read a page's retweet flags and ids."""
        if self.is_complete:
            return True
        for name in _ambiguous_flags(page):
            if name not in self.counts and _largest_number_in(page, name) > 0:
                return False
        for name in _id_columns(page) - self.exact_ids:
            if any(map(is_round, _long_ids_in(page, name))):
                return False
        return True

    def has_rounded_ids(self, name: str) -> bool:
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
    texts = [str(cell) for cell in page.columns[name] if type(cell) in (str, int)]
    long_texts = [text for text in texts if len(text) >= ROUNDABLE]  # It spares handles `as_id`.
    ids = filter(None, map(as_id, long_texts))
    return list(filter(_is_long, ids))


def _as_float_if_round(cell: Any) -> Any:
    """A large float is no id. But unlike a blank, it still shows that its row is a retweet."""
    number = as_id(cell)
    return float(number) if number and is_round(number) else cell


def _is_long(number: str) -> bool:
    return len(number) >= ROUNDABLE and number.isdecimal()


def is_round(number: str) -> bool:
    return _is_long(number) and number.endswith("000")
