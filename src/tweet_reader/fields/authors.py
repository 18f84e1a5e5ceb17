"""A row's author, as v1.1's `user`."""

from __future__ import annotations

from typing import Any, NamedTuple

from average_degree import Json
from tweet_reader.fields.cells import LONGEST_BLANK_WORD, as_id, as_object, is_blank
from tweet_reader.fields.roles import find_roles


class Accounts(NamedTuple):
    """Each list has an item for each row."""

    ids: list[str | None]
    names: list[str | None]


def accounts_in(cells: list[Any], ids: list[str | None]) -> Accounts:
    """Return the id and the name that `user_of` gives each row, but spare most rows that call."""
    accounts = Accounts(ids.copy(), cells.copy())
    for row, cell in enumerate(cells):
        is_word = type(cell) is str and cell.isidentifier()
        # A short word may be a blank, and R saves an id as x123.
        is_plain_name = is_word and len(cell) > LONGEST_BLANK_WORD and cell[0] != "x"
        if not is_plain_name and cell is not None:
            user = user_of(cell, ids[row]) or {}
            accounts.ids[row] = user.get("id")
            accounts.names[row] = user.get("screen_name")
    return accounts


def user_of(cell: Any, number: str | None) -> Json | None:
    """Return an author from any id, and from a cell with a name, an id or a whole profile.

    >>> user_of("@ann", "7")
    {'id': '7', 'id_str': '7', 'screen_name': 'ann'}
    """
    profile = as_object(cell)
    if profile:
        number = number or as_id(field_of(profile, "author_id", "id"))
        cell = field_of(profile, "author")
    elif not number:
        number = numeric_id(cell)
        if number:
            cell = None
    name = None
    if type(cell) is str and not is_blank(cell):
        name = cell.strip().removeprefix("@")
    if not number and not name:
        return None
    user = {"id": number, "id_str": number, "screen_name": name}
    return profile | user if profile else user


def field_of(profile: Json, *roles: str) -> Any:
    """Return the value of the best field for the first of some roles that a profile has."""
    found = find_roles(tuple(profile))
    for role in roles:
        for name in found.get(role, ()):
            return profile[name]
    return None


def numeric_id(cell: Any) -> str | None:
    if str(cell)[:2].isalpha():  # As most names are.
        return None
    text = as_id(cell)
    return text if text and text.isdigit() else None
