"""Find which field plays which role."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from average_degree import Json
from tweet_reader.errors import Refusal
from tweet_reader.fields.cells import Columns, is_blank
from tweet_reader.fields.names import SPELLINGS, plain

Roles = dict[str, list[str]]  # Each role's fields, the best first. A role without any is left out.
ORIGINALS_ROLES = [role for role in SPELLINGS if role.startswith("original")]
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


@lru_cache(maxsize=1024)
def find_roles(names: tuple[str, ...], columns: tuple[str, ...] = ()) -> Roles:
    """Return the roles of some fields, by their names and by the user's --column options.

    >>> find_roles(("Date", "Tweet", "what"), ("text=what",))
    {'time': ['Date'], 'text': ['what']}
    """
    by_spelling: dict[str, list[str]] = {}
    for name in names:
        by_spelling.setdefault(plain(name), []).append(name)
    roles = {
        role: [name for spelling in spellings for name in by_spelling.get(spelling, ())]
        for role, spellings in SPELLINGS.items()
    }
    for option, name in parse_options(columns).items():
        if not name:
            chosen = []
        elif name in names:
            chosen = [name]
        elif plain(name) in by_spelling:
            chosen = by_spelling[plain(name)]
        else:
            continue  # This may be a record within the tweet, or one that lacks the field.
        first, *others = OPTIONS[option]
        roles[first] = chosen
        for role in others:
            roles[role] = []
    return {role: fields for role, fields in roles.items() if fields}


def used_fields(roles: Roles) -> list[str]:
    return list(dict.fromkeys(name for fields in roles.values() for name in fields))


def names_in(records: list[Json]) -> tuple[str, ...]:
    """Return every key that some records have."""
    distinct_shapes = dict.fromkeys(map(tuple, records))
    return tuple(dict.fromkeys(name for keys in distinct_shapes for name in keys))


def columns_of(records: list[Json], roles: Roles) -> Columns:
    return {name: [record.get(name) for record in records] for name in used_fields(roles)}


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
    """Refuse a --column that names none of a file's fields."""
    known = {"", *map(plain, names)}
    for name in parse_options(columns).values():
        if plain(name) not in known:
            raise Refusal(f"no field {name!r} among {spell(names)}")


def what_is_lacking(names: Sequence[str], roles: Roles) -> str:
    role = "text" if "time" in roles else "time"
    return f"no tweet's {role} among the fields {spell(names)}; name it with --column {role}=NAME"


def spell(names: Sequence[str]) -> str:
    shown = [repr(name[:30]) for name in names[:25]]
    if len(names) > 25:
        shown.append("…")
    return ", ".join(shown)
