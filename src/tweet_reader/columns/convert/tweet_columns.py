"""From a table's columns to tweets. The times are parsed separately, in `page_times`."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from typing import Any, NamedTuple

from average_degree import Json, Tags
from tweet_reader.columns.column_names import (
    RETWEET_KIND,
    Roles,
    columns_of,
    find_roles,
    first_filled,
    is_own_tweet_table,
    names_in,
    normalised,
    used_fields,
)
from tweet_reader.columns.convert.hashtag_columns import (
    CellHashtags,
    listed_tags,
    texts_that_add,
    with_written_tags,
)
from tweet_reader.files.json_values import object_at
from tweet_reader.model.cells import (
    BLANK,
    NUMBER,
    BadCell,
    Columns,
    as_list,
    as_object,
    as_text,
    as_texts,
    is_blank,
    without_blanks,
)
from tweet_reader.model.hashtags import FROM_ENTITIES, FROM_ORIGINAL, FROM_TEXT
from tweet_reader.model.ids import SERVER_IN_ADDRESS, as_id, as_ids, mastodon_account

# If a table has one of these roles, a row may get the hashtags of its original.
HOLD_HASHTAGS = ["original", "original_hashtags", "original_text", "referred_text", "references"]


class Originals(NamedTuple):
    """The tweets that some rows retweet."""

    rows: list[int]
    tweets: TweetColumns  # One for each of those rows.


class OriginalsHashtags(NamedTuple):
    """The hashtags that a retweet takes from its original, and where the original had them."""

    tags: Tags
    source: int


@dataclass(frozen=True, kw_only=True)
class TweetColumns:
    """Some rows of a table, with a list for each part of a tweet. Each has an item for each row."""

    columns: Columns
    roles: Roles
    records: list[Json]  # Each row whole, or empty.
    reads_text: bool  # Whether a row's hashtags are also those of its text.
    tells_of_retweets: bool = False  # Whether a row that shows no original is surely no retweet.

    @property
    def has_reposters(self) -> bool:
        """Whether a column says who reposted a row."""
        return "reposter" in self.roles or "reposter_id" in self.roles

    @property
    def is_own_tweet_table(self) -> bool:
        return is_own_tweet_table(self.roles)

    def cells(self, role: str) -> list[Any]:
        """Return each row's cell from the first filled column of a role, or None."""
        if role not in self.roles:
            return [None] * len(self.records)
        return first_filled(self.columns, self.roles[role])

    def ids(self, role: str) -> list[Any]:
        """Return each row's id for a role such as "author_id", or None."""
        cells = self.cells(role)
        if role == "id" and self.addresses:
            cells = [address or cell for address, cell in zip(self.addresses, cells, strict=True)]
        return as_ids(cells) if role in self.roles else cells

    @cached_property
    def addresses(self) -> list[str | None]:
        """Each row's `uri`, if it is a post of Mastodon's. Its numbers hold only on one server.

        The list is empty if the table has no such field.
        """
        fields = [name for name in self.roles.get("id", ()) if normalised(name) == "uri"]
        uris = as_texts(first_filled(self.columns, fields)) if fields else []
        return [uri if SERVER_IN_ADDRESS.match(uri) else None for uri in uris]

    @cached_property
    def texts(self) -> list[str | None]:
        return list(map(as_text, self.cells("text")))

    def languages(self) -> list[Any]:
        cells = self.cells("language")
        return without_blanks(cells) if "language" in self.roles else cells

    def reposters(self) -> list[Json | None]:
        """Return who reposted each row, if anyone. Its other cells then describe the original."""
        if not self.has_reposters:
            return [None] * len(self.records)
        return list(map(user_of, self.cells("reposter"), self.ids("reposter_id")))

    def authors(self) -> AccountColumns:
        """Return the id and the handle of each row's author."""
        accounts = _accounts_in(self.cells("author"), self.ids("author_id"))
        for row, address in enumerate(self.addresses):
            account = mastodon_account(accounts.handles[row] or "", address)
            if address and account:
                accounts.ids[row] = account.id
                accounts.handles[row] = account.handle
        return accounts

    @cached_property
    def listed(self) -> list[CellHashtags]:
        """The hashtags that each row has in a field of their own."""
        return listed_tags(self.columns, self.roles.get("hashtags", ()), len(self.records))

    @cached_property
    def searched_texts(self) -> list[str | None]:
        """Each row's text, if its hashtags count."""
        if not self.reads_text:
            return [None] * len(self.records)
        return texts_that_add(self.columns, self.roles, self.listed)

    @cached_property
    def own_hashtags(self) -> list[CellHashtags]:
        """Each row's listed and written hashtags, without those of its original."""
        if "hashtags" not in self.roles and "text" not in self.roles:
            return self.listed  # As for most originals.
        return with_written_tags(self.listed, self.searched_texts)

    def own_hashtag_sources(self) -> list[int]:
        """Return for each row whether a column listed its hashtags, or only its text gave them."""
        sources = []
        for listed, text in zip(self.listed, self.searched_texts, strict=True):
            is_listed = listed or text is None
            sources.append(FROM_ENTITIES if is_listed else FROM_TEXT)
        return sources

    @cached_property
    def originals_hashtags(self) -> dict[int, OriginalsHashtags]:
        """By row, the hashtags that a retweet takes from its original."""
        fields = [name for role in HOLD_HASHTAGS for name in self.roles.get(role, ())]
        if all(map(is_blank, first_filled(self.columns, fields))):
            return {}
        rows, originals = self.originals
        reposters = self.reposters()
        sources = originals.own_hashtag_sources()
        found = {}
        for row, tags, source in zip(rows, originals.own_hashtags, sources, strict=True):
            is_damaged = isinstance(self.own_hashtags[row], BadCell)
            if type(tags) is tuple and not reposters[row] and not is_damaged:
                found[row] = OriginalsHashtags(tags, source + FROM_ORIGINAL)
        return found

    def hashtags(self) -> list[CellHashtags]:
        """Return each row's hashtags: its original's if those are known, and else its own."""
        hashtags = self.own_hashtags.copy()
        for row, taken in self.originals_hashtags.items():
            hashtags[row] = taken.tags
        return hashtags

    def hashtag_sources(self) -> list[int]:
        """Return for each row which of `HASHTAG_SOURCES` gave its hashtags."""
        sources = self.own_hashtag_sources()
        for row, taken in self.originals_hashtags.items():
            sources[row] = taken.source
        return sources

    @cached_property
    def originals(self) -> Originals:
        """What the columns say of retweets. A text that starts `RT @name` is not looked at here."""
        return self.as_originals(_originals_of(self.columns, self.roles, len(self.records)))

    def as_originals(self, by_row: dict[int, Json]) -> Originals:
        """Return the records that some rows refer to, as a table of their own."""
        records = list(by_row.values())
        roles = find_roles(names_in(records))
        tweets = TweetColumns(
            columns=columns_of(records, used_fields(roles)),
            roles=roles,
            records=records,
            reads_text=self.reads_text,
        )
        return Originals(list(by_row), tweets)


# Authors.


class AccountColumns(NamedTuple):
    """The id and the handle of each row's account."""

    ids: list[str | None]
    handles: list[str | None]


def _accounts_in(cells: list[Any], ids: list[str | None]) -> AccountColumns:
    """Return each row's id and handle, as `user_of` does. A plain handle skips that call."""
    accounts = AccountColumns(ids.copy(), cells.copy())
    for row, cell in enumerate(cells):
        is_word = type(cell) is str and cell.isidentifier()
        is_plain_name = is_word and cell.lower() not in BLANK  # NA means an empty cell.
        if not is_plain_name and cell is not None:
            user = user_of(cell, ids[row]) or {}
            accounts.ids[row] = user.get("id")
            accounts.handles[row] = user.get("screen_name")
    return accounts


def user_of(cell: Any, number: str | None) -> Json | None:
    """Return an author from any id, and from a cell with a name, an id or a whole profile.

    >>> user_of("@ann", "7")
    {'id': '7', 'id_str': '7', 'screen_name': 'ann'}
    """
    profile = as_object(cell)
    if profile:
        number = number or as_id(_field_of(profile, "author_id", "id"))
        cell = _field_of(profile, "author")
    elif not number:
        number = _numeric_id(cell)
        if number:
            cell = None
    name = None
    if type(cell) is str and not is_blank(cell) and not _is_false_id(cell):
        name = cell.strip().removeprefix("@")
    if not number and not name:
        return None
    user = {"id": number, "id_str": number, "screen_name": name}
    return profile | user if profile else user


def _field_of(profile: Json, *roles: str) -> Any:
    """Return the value of the best field for the first of some roles that a profile has."""
    found = find_roles(tuple(profile))
    for role in roles:
        for name in found.get(role, ()):
            return profile[name]
    return None


def _numeric_id(cell: Any) -> str | None:
    if str(cell)[:1].isalpha():  # Among handles, x1999 is a handle too.
        return None
    text = as_id(cell)
    return text if text and text.isdigit() else None


def _is_false_id(cell: str) -> bool:
    """Return whether a cell is a placeholder or a rounded id. Many accounts may share one."""
    return bool(NUMBER.fullmatch(cell.strip())) and as_id(cell) is None


# Retweets. A row may have its whole original, columns about the original, or only a flag.


YES = {"true", "t", "yes", "1", "1.0", "retweet", "retweeted", "repost", "reposted", "rt"}
NO = {"0", "0.0", "-1", "-1.0", "no", "[]"}
NO_ID = (0, -1, "0", "0.0", "-1", "-1.0")  # What tools write for a tweet that is no retweet.
ORIGINALS_FIELDS = ("id", "author_id", "author", "hashtags", "text")
LONGEST_NAME = 98


def _unknown_original() -> Json:
    return {"id": None}


def _originals_of(columns: Columns, roles: Roles, row_count: int) -> dict[int, Json]:
    """Return by row what each retweet repeats, as a record of its own."""
    originals: dict[int, Json] = {}
    for row, cell in enumerate(first_filled(columns, roles.get("original", ()))):
        original = _original_in(cell)
        if original:
            originals[row] = original

    def add_field(row: int, name: str, value: Any) -> None:
        originals[row] = {name: value} | originals.get(row, {})

    def add_fields(prefix: str, rows: Container[int]) -> None:
        for role in ORIGINALS_FIELDS:
            for row, cell in enumerate(first_filled(columns, roles.get(prefix + role, ()))):
                if not is_blank(cell) and cell not in NO_ID and row in rows:
                    add_field(row, role, cell)

    flagged = {row for name in roles.get("retweet", ()) for row in _flagged_rows(columns[name])}
    for name in roles.get("kind", ()):
        flagged.update(compress(count(), map(RETWEET_KIND.fullmatch, as_texts(columns[name]))))
    add_fields("original_", range(row_count))
    add_fields("referred_", flagged)
    for row, voice in enumerate(as_texts(first_filled(columns, roles.get("voice", ())))):
        if row in flagged and voice.startswith("#"):  # Only the original's id was known.
            add_field(row, "id", voice.removeprefix("#"))
        elif row in flagged and voice:
            add_field(row, "author", voice)
    for row, cell in enumerate(first_filled(columns, roles.get("references", ()))):
        for link in map(object_at, as_list(cell)):
            if link.get("type") == "retweeted":
                originals.setdefault(row, link)
    for row in flagged:
        originals.setdefault(row, _unknown_original())
    return originals


def _original_in(cell: Any) -> Json | None:
    """Read a cell that holds a whole original, or says yes or no, or gives its id or its author."""
    if is_blank(cell):
        return None
    whole = as_object(cell)
    if whole is not None:
        return whole or None
    text = str(cell).strip().lower()
    if text in NO:
        return None
    if text in YES:
        return _unknown_original()
    if text.isdigit():
        return {"id": text}
    if len(text) <= LONGEST_NAME:
        return {"author": cell}
    return _unknown_original()


def _flagged_rows(cells: list[Any]) -> list[int]:
    return [row for row, cell in enumerate(cells) if str(cell).strip().lower() in YES]
