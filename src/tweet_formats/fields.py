"""Find which field plays which role."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from tweet_formats.cells import is_blank
from tweet_formats.names import SPELLINGS, plain

Roles = dict[str, list[str]]  # Each role's fields, the best first.
# What --column takes, and the roles that each then stands for.
OPTIONS = {role: [role] for role in ("time", "clock", "offset", "hashtags", "text", "id")} | {
    "author": ["author", "author_id"],
    "language": ["language"],
    "retweet": [role for role in SPELLINGS if role.startswith("original")] + ["retweet"],
}
ALIASES = {"lang": "language", "date": "time", "retweetof": "retweet", "user": "author"}


def parse_options(columns: Sequence[str]) -> dict[str, str]:
    """Read each ROLE=NAME. An empty NAME says that the file has no such field."""
    chosen = {}
    for option in columns:
        role, sign, name = option.partition("=")
        if not sign or (role := ALIASES.get(plain(role), plain(role))) not in OPTIONS:
            raise ValueError(f"--column {option} is not ROLE=NAME; roles: {', '.join(OPTIONS)}")
        chosen[role] = name
    return chosen


@lru_cache(maxsize=1024)
def find_roles(names: tuple[str, ...], columns: tuple[str, ...] = ()) -> Roles:
    known: dict[str, list[str]] = {}
    for name in names:
        known.setdefault(plain(name), []).append(name)
    roles = {
        role: [name for spelling in spellings for name in known.get(spelling, ())]
        for role, spellings in SPELLINGS.items()
    }
    for option, name in parse_options(columns).items():
        named = [name] if name in names else known.get(plain(name), [])
        if named or not name:
            roles |= {role: [] for role in OPTIONS[option]}
            roles[OPTIONS[option][0]] = named if name else []
    return {role: fields for role, fields in roles.items() if fields}


def missing_columns(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    known = {"", *map(plain, names)}
    return [name for name in parse_options(columns).values() if plain(name) not in known]


def holds_tweets(roles: Roles) -> bool:
    return "time" in roles and ("text" in roles or "hashtags" in roles)


def spell(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:30]) for name in names[:25])
    return shown + ", …" * (len(names) > 25)


def what_is_lacking(names: Sequence[str], roles: Roles) -> str:
    role = "text" if "time" in roles else "time"
    return f"no tweet's {role} among the fields {spell(names)}; name it with --column {role}=NAME"


def first_filled(columns: Mapping[str, list[Any]], fields: Sequence[str]) -> list[Any] | None:
    """Return for each row its first cell that is not blank, or None if no such field is there."""
    found = [columns[name] for name in fields if name in columns]
    cells = found.pop() if found else None
    while found and cells is not None:
        cells = [b if is_blank(a) else a for a, b in zip(found.pop(), cells, strict=True)]
    return cells
