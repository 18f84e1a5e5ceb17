"""Judge the columns that are empty or constant in a table's first rows.

Such a column is watched. When its cells change, its role is guessed again, from the first rows of
the file in which they differ. An empty column then simply takes that role, since the earlier rows
had nothing in it. A constant column's earlier rows have been read already, so if its role changes,
the table is refused with a message that names the option to give.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from shlex import quote
from typing import Any

from average_degree import Json
from tweet_reader.batch import Parser
from tweet_reader.cells import Columns, as_texts, is_blank
from tweet_reader.errors import Refusal
from tweet_reader.ids import as_id
from tweet_reader.tables.column_names import (
    RETWEET_KIND,
    Roles,
    columns_of,
    names_in,
    normalised,
    suggests_kind,
)
from tweet_reader.tables.column_sample import Column
from tweet_reader.tables.guess_columns import GUESSED_ROLES, SchemaGuesser, how_to_watch
from tweet_reader.tables.guess_text import doubtful_lists
from tweet_reader.tables.guess_time import TimeCandidate
from tweet_reader.tables.hashtag_columns import MAY_BE_LABELS
from tweet_reader.tables.offsets import IdVerdict
from tweet_reader.tables.schema import ONLY_FOR_TWEETS, Page, TableSchema, Watch

JUDGED_ROWS = 32  # Few, because every worker reads from the file's start until it has found them.
# Under a name that suggests nothing, only a hashtag, a handle or a tweet's id is worth a look.
TELLING_CELL = re.compile(r"(?<!\S)[#＃]\w|^@\w+$|(^|/status/)\W?\d{17,19}\W?$")


@dataclass
class LateColumns:
    """The watched columns of one table, and what its rows from the start on have shown of them."""

    table_schema: TableSchema
    parser: Parser
    first_changes: dict[str, list[Json]] = field(default_factory=dict)  # Whole rows, by column.
    guesses: dict[str, Roles] = field(default_factory=dict)  # What those rows give, by column.

    def find_changes(self, page: Page) -> None:
        """Fill in `page.changed_rows`, and mark the columns in which a type says "retweet"."""
        watched = self.table_schema.watched
        if page.records:
            watched = watched | self.add_later_keys(page, page.records)
        for name, watch in watched.items():
            rows = _changed_rows(page.columns[name], watch)
            if rows:
                page.changed_rows[name] = rows
        if "retweet" not in self.table_schema.fixed_roles:
            kinds = [
                name for name in filter(suggests_kind, page.columns) if _has_retweets(page, name)
            ]
            if kinds:
                page.roles = page.roles | {"kind": kinds}

    def add_later_keys(self, page: Page, records: list[Json]) -> dict[str, Watch]:
        """Treat the keys that the first JSON records lack as columns that started empty."""
        watched = {}
        for name in names_in(records):
            if name in self.table_schema.examined_names:
                continue
            watch = how_to_watch(name, first_cell="", table_schema=self.table_schema)
            if watch:
                watched[name] = watch
            if watch or suggests_kind(name):
                page.columns |= columns_of(records, [name])
            if watch and self.may_list_hashtags(name):
                page.doubtful_lists += (name,)
        return watched

    def may_list_hashtags(self, name: str) -> bool:
        if "hashtags" in self.table_schema.fixed_roles:
            return False
        is_only_candidate = "hashtags" not in self.table_schema.roles
        is_doubtful = bool(doubtful_lists([Column(name, [])], used=[]))
        return is_doubtful and (is_only_candidate or normalised(name) in MAY_BE_LABELS)

    def learn_from(self, page: Page) -> None:
        for name, rows in page.changed_rows.items():
            kept = self.first_changes.setdefault(name, [])
            kept += [_whole_row(page, row) for row in rows[: JUDGED_ROWS - len(kept)]]

    def can_judge(self, page: Page) -> bool:
        """Return whether enough rows have been seen of each column that changes in a page."""
        return all(
            len(self.first_changes.get(name, ())) == JUDGED_ROWS for name in page.changed_rows
        )

    def with_judged_roles(self, page: Page) -> Page:
        """Return a page in which each changed column has the role that its cells give it."""
        roles = page.roles
        columns = page.columns.copy()
        for name in sorted(page.changed_rows):
            if name not in self.guesses:
                self.guesses[name] = self.guess_again(name)
            if self.first_cell_of(name):
                continue
            roles = _with_column_as_in(self.guesses[name], name, roles)
            if roles != page.roles and name not in self.table_schema.time_schema.fields:
                columns[name] = _only_rows(columns[name], page.changed_rows[name])
        return replace(page, roles=roles, columns=columns)

    def first_cell_of(self, name: str) -> str:
        watch = self.table_schema.watched.get(name)
        return watch.first_cell if watch else ""

    def guess_again(self, name: str) -> Roles:
        """Return the roles that the changed rows of a column give, unless they come too late."""
        rows = self.first_changes[name]
        cells: Columns = columns_of(
            rows, dict.fromkeys([*self.table_schema.examined_names, *names_in(rows)])
        )
        guesser = SchemaGuesser(cells, self.table_schema.constants, self.parser)
        if guesser.time:
            self.require_same_times(name, guesser, guesser.time)
        guessed = {}
        for role in GUESSED_ROLES:
            is_needed = self.table_schema.needs_all_fields or role not in ONLY_FOR_TWEETS
            if is_needed and role not in self.table_schema.fixed_roles:
                guessed[role] = guesser.names_for(role)
        first_cell = self.first_cell_of(name)
        for role, names in guessed.items():
            has_changed = (name in names) != (name in self.table_schema.roles.get(role, ()))
            was_placeholder = role in ("id", "author_id") and as_id(first_cell) is None
            if first_cell and has_changed and not was_placeholder:
                raise _late_change_error(name, role.removesuffix("_id"))
        return guessed

    def require_same_times(self, name: str, guesser: SchemaGuesser, time: TimeCandidate) -> None:
        """Refuse the table if a column would have changed its times, had these rows come first."""
        earlier = self.table_schema.time_schema
        if time.column.name != earlier.time:
            in_use = TimeCandidate(guesser.by_name[earlier.time], [], earlier.time_format)
            if name == time.column.name and in_use.moments and not in_use.is_within(1, time):
                raise _late_change_error(name, "time", instead=earlier.time)
            return
        later = guesser.time_schema(time)
        if name == later.clock != earlier.clock:
            raise _late_change_error(name, "clock")
        if not time.has_local_times:
            return
        verdict = IdVerdict.of(guesser.id_offsets(time))
        if name == later.ids != earlier.ids and verdict.usual_offset and not earlier.ids:
            raise _late_change_error(name, "id")
        if verdict.usual_offset is not None:  # Then the ids outrank any column of zones.
            return
        if name == later.zones != earlier.zones:
            raise _late_change_error(name, "offset")
        if later.zone_doubt and repr(name) in later.zone_doubt and not earlier.input_zone:
            raise Refusal(later.zone_doubt)


def _changed_rows(cells: list[Any], watch: Watch) -> list[int]:
    """Return the rows in which a watched column has something other than its first cell."""
    if not cells:
        return []
    is_uniform = cells.count(cells[0]) == len(cells)  # As on most pages.
    texts = as_texts(cells[:1] if is_uniform else cells)
    changes = {text for text in set(texts) if _is_change(text.strip(), watch)}
    if not changes:
        return []
    return [row for row, text in enumerate(as_texts(cells)) if text in changes]


def _is_change(text: str, watch: Watch) -> bool:
    if text == watch.first_cell or is_blank(text):
        return False
    return watch.is_suggestive or bool(TELLING_CELL.search(text))


def _has_retweets(page: Page, name: str) -> bool:
    return any(map(RETWEET_KIND.fullmatch, set(as_texts(page.columns[name]))))


def _whole_row(page: Page, row: int) -> Json:
    if page.records:
        return page.records[row]
    return {name: cells[row] for name, cells in page.columns.items()}


def _only_rows(cells: list[Any], rows: list[int]) -> list[Any]:
    """Empty a column's other cells, which on another page would not have been looked at."""
    kept: list[Any] = [None] * len(cells)
    for row in rows:
        kept[row] = cells[row]
    return kept


def _with_column_as_in(guessed: Roles, name: str, roles: Roles) -> Roles:
    """Return `roles`, but with one column in the roles and ranks that it has in `guessed`."""
    roles = roles.copy()
    for role, names in guessed.items():
        others = [other for other in roles.get(role, []) if other != name]
        if name in names:
            worse = names[names.index(name) + 1 :]
            places = [place for place, other in enumerate(others) if other in worse]
            others.insert(min(places, default=len(others)), name)
        roles[role] = others
    return {role: names for role, names in roles.items() if names}


def _late_change_error(name: str, role: str, instead: str = "") -> Refusal:
    use = quote(f"{role}={name}")
    other = quote(f"{role}={instead}")
    return Refusal(
        f"the first rows and the later ones disagree on whether {name!r} gives the {role}; "
        f"if it does, give --column {use}; if not, give --column {other}"
    )
