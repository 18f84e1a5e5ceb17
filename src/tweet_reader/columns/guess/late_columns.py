"""Judge the columns that are empty or constant in a table's first rows.

Such a column is watched. When its cells change, its role is guessed again, from the first rows of
the file in which they differ. An empty column then simply takes that role, since the earlier rows
had nothing in it. A constant column's earlier rows have been read already, so if its role changes,
the table is refused with a message that names the option to give.
"""

import re
from dataclasses import dataclass, field, replace
from shlex import quote
from typing import Any

from average_degree import Json
from tweet_reader.columns.column_names import (
    DETAIL_NAMES,
    NAMES,
    RETWEET_KIND,
    Roles,
    columns_of,
    named_roles,
    names_in,
    normalised,
    suggests_kind,
)
from tweet_reader.columns.convert.offsets import IdVerdict
from tweet_reader.columns.convert.schema import ONLY_FOR_TWEETS, Page, TableSchema, Watch
from tweet_reader.columns.guess import guess_ids, guess_text, guess_time
from tweet_reader.columns.guess.column_sample import ABOUT_THE_ORIGINAL, Column
from tweet_reader.columns.guess.guess_columns import GUESSED_ROLES, SchemaGuesser
from tweet_reader.columns.guess.list_counts import MAY_BE_LABELS
from tweet_reader.model.cells import as_texts, is_blank
from tweet_reader.model.errors import Refusal
from tweet_reader.model.ids import as_id
from tweet_reader.model.parser import Parser

JUDGED_ROWS = 32  # Few, because every worker reads from the file's start until it has found them.
# Under a name that suggests nothing, only a hashtag, a handle or a tweet's id is worth a look.
TELLING_CELL = re.compile(r"(?<!\S)[#＃]\w|^@\w+$|(^|/status/)\W?\d{17,19}\W?$")


# Which columns to watch.


def columns_to_watch(columns: list[Column], table_schema: TableSchema) -> dict[str, Watch]:
    """Return the empty or constant columns that could still take a role."""
    watched = {}
    for column in columns:
        is_uniform = len(set(column.texts)) <= 1
        if is_uniform and column.name not in table_schema.constants:
            first_cell = column.filled[0] if column.filled else ""
            watch = _how_to_watch(column.name, first_cell, table_schema)
            if watch:
                watched[column.name] = watch
    return watched


def _how_to_watch(name: str, first_cell: str, table_schema: TableSchema) -> Watch | None:
    """Return how to watch an empty or constant column, or None if it could not take a role."""
    column = Column(name, [])
    if _suggests_role(column, table_schema):
        return Watch(first_cell, is_suggestive=True)
    has_role_by_name = named_roles([name], [*NAMES, *DETAIL_NAMES])
    if first_cell or has_role_by_name or not guess_text.may_be_the_text(column):
        return None
    return Watch(first_cell, is_suggestive=False)


SUGGESTS_LINK = re.compile(r"^((tweet|status|post) )?(url|(perma)?link)$")  # A link has the id.


def _suggests_role(column: Column, table_schema: TableSchema) -> bool:
    if guess_time.suggests_time(column) or guess_time.suggests_zones(column):
        return True
    if column.is_known_as("text") or column.is_known_as("hashtags"):
        return True
    if column.name_matches(guess_text.SUGGESTS_TEXT) and guess_text.may_be_the_text(column):
        return True
    if column.name_matches(guess_ids.SUGGESTS_ID, SUGGESTS_LINK) and guess_ids.may_be_the_id(
        column
    ):
        return True
    if guess_text.suggests_hashtags(column):
        return True
    if not table_schema.needs_all_fields or column.name_matches(ABOUT_THE_ORIGINAL):
        return False
    if column.is_known_as("author") or guess_ids.suggests_person(column.name):
        return True
    return "author" not in table_schema.roles and guess_ids.loosely_suggests_person(column)


# Judging them.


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
            candidates = filter(suggests_kind, page.columns)
            kinds = [name for name in candidates if _has_retweets(page, name)]
            if kinds:
                page.roles = page.roles | {"kind": kinds}

    def add_later_keys(self, page: Page, records: list[Json]) -> dict[str, Watch]:
        """Treat the keys that the first JSON records lack as columns that started empty."""
        watched = {}
        for name in page.later_names:
            watch = _how_to_watch(name, first_cell="", table_schema=self.table_schema)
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
        is_doubtful = bool(guess_text.doubtful_lists([Column(name, [])], used=[]))
        return is_doubtful and (is_only_candidate or normalised(name) in MAY_BE_LABELS)

    def learn_from(self, page: Page) -> None:
        """Keep the first rows in which each watched column changes."""
        for name, rows in page.changed_rows.items():
            kept = self.first_changes.setdefault(name, [])
            kept += [_whole_row(page, row) for row in rows[: JUDGED_ROWS - len(kept)]]

    def can_judge(self, page: Page) -> bool:
        """Return whether enough rows have been seen of each column that changes in a page."""
        seen = [self.first_changes.get(name, []) for name in page.changed_rows]
        return all(len(rows) == JUDGED_ROWS for rows in seen)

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
            if roles != page.roles and name not in self.table_schema.time_columns.fields:
                columns[name] = _only_rows(columns[name], page.changed_rows[name])
        return replace(page, roles=roles, columns=columns)

    def first_cell_of(self, name: str) -> str:
        """Return what a constant column had in the first rows, or "" for an empty one."""
        watch = self.table_schema.watched.get(name)
        return watch.first_cell if watch else ""

    def guess_again(self, name: str) -> Roles:
        """Return the roles that the changed rows of a column give, unless they come too late."""
        rows = self.first_changes[name]
        names = dict.fromkeys([*self.table_schema.examined_names, *names_in(rows)])
        guesser = SchemaGuesser(columns_of(rows, names), self.table_schema.constants, self.parser)
        self.require_same_times(name, guesser)
        guessed = {}
        for role in GUESSED_ROLES:
            is_needed = self.table_schema.needs_all_fields or role not in ONLY_FOR_TWEETS
            if is_needed and role not in self.table_schema.fixed_roles:
                guessed[role] = guesser.names_for(role)
        if self.first_cell_of(name):
            self.require_same_role(name, guesser, guessed)
        return guessed

    def require_same_role(self, name: str, guesser: SchemaGuesser, guessed: Roles) -> None:
        """Refuse the table if a constant column would have given its first rows something else."""

        def is_best(names: list[str]) -> bool:
            filled = [each for each in names if guesser.by_name[each].filled]
            return filled[:1] == [name]

        earlier = self.table_schema.roles
        has_author_ids = any(guesser.by_name[each].filled for each in earlier.get("author_id", ()))
        for role, names in guessed.items():
            if role in ("id", "author_id") and as_id(self.first_cell_of(name)) is None:
                continue  # A placeholder gives nothing.
            if role == "author" and has_author_ids:
                continue  # The ids tell the authors apart.
            if is_best(names) != is_best(earlier.get(role, [])):
                raise _late_change_error(name, role.removesuffix("_id"))

    def require_same_times(self, name: str, guesser: SchemaGuesser) -> None:
        """Refuse the table if a column would have changed its times, had these rows come first."""
        earlier = self.table_schema.time_columns
        time = guesser.as_time(guesser.by_name[earlier.time])
        if time is None:  # Then these rows are damaged, or have their time under another key.
            return
        best = guesser.time
        if best and name != earlier.time and name == best.column.name:
            if not best.is_within(1, time):
                raise _late_change_error(name, "time", instead=earlier.time)
        later = guesser.time_columns(time)
        if later.clock and later.clock != earlier.clock:
            raise _late_change_error(later.clock, "clock")
        if earlier.clock and not later.clock and not time.is_at_midnight:
            raise _late_change_error(earlier.clock, "clock")
        if not time.has_local_times:
            return
        verdict = IdVerdict.of(guesser.id_offsets(time))
        if later.ids == name and not earlier.ids and verdict.usual_offset:
            raise _late_change_error(name, "id")
        if verdict.usual_offset is not None:  # Then the ids outrank any column of zones.
            return
        if later.zones == name and earlier.zones != name:
            raise _late_change_error(name, "offset")
        if later.zone_doubt not in ("", earlier.zone_doubt) and not earlier.input_zone:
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
