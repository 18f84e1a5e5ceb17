"""The roles that fields have by their names, and by the user's --column options."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any

from average_degree import Json
from tweet_reader.errors import Refusal
from tweet_reader.fields.cells import Columns, is_blank
from tweet_reader.fields.names import NAMES, plain, spellings

Roles = dict[str, list[str]]  # Each role's fields, the best first. A role without any is left out.
ORIGINALS_ROLES = [role for role in NAMES if role.startswith(("original", "refer", "repost"))]
# What --column takes. The field gets the first of these roles, and no other field has any of them.
OPTIONS = {
    "time": ["time"],
    "clock": ["clock"],
    "offset": ["offset"],
    "hashtags": ["hashtags"],
    "text": ["text"],
    "id": ["id"],
    "author": ["author", "author_id"],
    "language": ["language"],
    "retweet": [*ORIGINALS_ROLES, "retweet"],
}
ALIASES = {"lang": "language", "date": "time", "retweetof": "retweet", "user": "author"}


def parse_options(columns: Sequence[str]) -> dict[str, str]:
    """Read each ROLE=NAME. An empty NAME says that the file has no such field."""
    chosen: dict[str, str] = {}
    for option in columns:
        spelt, sign, name = option.partition("=")
        role = ALIASES.get(plain(spelt), plain(spelt))
        if not sign or role not in OPTIONS:
            raise Refusal(f"--column {option} is not ROLE=NAME; roles: {', '.join(OPTIONS)}")
        if chosen.get(role, name) != name:
            raise Refusal(f"--column names two fields for the role {role}; give one")
        chosen[role] = name
    return chosen


def fields_named(names: Sequence[str], name: str) -> list[str]:
    """Return the fields that the user means by a name or a number.

    >>> fields_named(["Date", "Tweet"], "date"), fields_named(["Date", "Tweet"], "2")
    (['Date'], ['Tweet'])
    """
    if not name:
        return []
    if name in names:
        return [name]
    if name.isdecimal() and len(name) < 9:
        return list(names[int(name) - 1 : int(name)])
    return [field for field in names if plain(field) == plain(name)]


def chosen_roles(names: Sequence[str], columns: Sequence[str]) -> Roles:
    """Return the roles that the user has settled, also those that no field is to have."""
    roles: Roles = {}
    for option, name in parse_options(columns).items():
        fields = fields_named(names, name)
        if name and not fields:
            continue  # This may be a record within the tweet, or one that lacks the field.
        first, *others = OPTIONS[option]
        roles[first] = fields
        for role in others:
            roles[role] = []
    return roles


def named_roles(names: Iterable[str], wanted: Iterable[str]) -> Roles:
    """Return those of the wanted roles for which a field has a known name."""
    by_spelling: dict[str, list[str]] = {}
    for name in names:
        by_spelling.setdefault(plain(name), []).append(name)
    roles: Roles = {}
    for role in wanted:
        for spelling in filter(by_spelling.__contains__, spellings(role)):
            roles.setdefault(role, []).extend(by_spelling[spelling])
    return roles


@lru_cache(maxsize=1024)
def find_roles(names: tuple[str, ...], columns: tuple[str, ...] = ()) -> Roles:
    """Return the roles of some fields, by their names and by the user's --column options.

    >>> find_roles(("Date", "Tweet", "what"), ("text=what",))
    {'time': ['Date'], 'text': ['what']}
    """
    return without_empty(named_roles(names, NAMES) | chosen_roles(names, columns))


def without_empty(roles: Roles) -> Roles:
    return {role: fields for role, fields in roles.items() if fields}


def with_later_fields(roles: Roles, names: list[str], *, fixed: Collection[str]) -> Roles:
    """Add by their names the fields that a file's first records lack, except to the fixed roles.

    >>> with_later_fields({"text": ["text"]}, ["body", "full_text"], fixed=[])
    {'text': ['full_text', 'text', 'body']}
    """
    roles = roles.copy()
    for role, later in find_roles(tuple(names)).items():
        if role in fixed:
            continue
        examined = roles.get(role, [])
        ranked = named_roles([*examined[:1], *later], [role])[role]
        better = list(takewhile(later.__contains__, ranked))
        roles[role] = [*better, *examined, *later[len(better) :]]
    return roles


def used_fields(roles: Roles) -> list[str]:
    return list(dict.fromkeys(name for fields in roles.values() for name in fields))


def names_in(records: list[Json]) -> tuple[str, ...]:
    """Return every key that some records have."""
    distinct_shapes = dict.fromkeys(map(tuple, records))
    return tuple(dict.fromkeys(name for keys in distinct_shapes for name in keys))


def columns_of(records: list[Json], names: Iterable[str]) -> Columns:
    return {name: [record.get(name) for record in records] for name in names}


def first_filled(columns: Columns, fields: Sequence[str]) -> list[Any]:
    """Return for each row its first cell that is not blank. Without fields there are no rows."""
    if not fields:
        return []
    best, *others = fields
    cells = columns[best]
    for name in others:
        cells = list(map(filled_in, cells, columns[name]))
    return cells


def filled_in(cell: Any, fallback: Any) -> Any:
    """A field that a record lacks changes nothing, whether or not others on its page have it."""
    if fallback is not None and is_blank(cell):
        return fallback
    return cell


def holds_tweets(roles: Roles) -> bool:
    return "time" in roles and ("text" in roles or "hashtags" in roles)


def require_named_fields(names: Sequence[str], columns: Sequence[str]) -> None:
    """Refuse a --column that names none of a file's fields, or several."""
    for name in filter(None, parse_options(columns).values()):
        fields = fields_named(names, name)
        if not fields:
            raise Refusal(f"no field {name!r} among {spell(names)}")
        if len(fields) > 1:
            raise Refusal(f"{name!r} may be any of {spell(fields)}; give --column one of those")


def what_is_lacking(names: Sequence[str], role: str) -> str:
    return f"no tweet's {role} among the fields {spell(names)}; name it with --column {role}=NAME"


def spell(names: Sequence[str]) -> str:
    shown = [repr(name[:30]) for name in names[:25]]
    if len(names) > 25:
        shown.append("…")
    return ", ".join(shown)
