"""The author: handles or ids, under a name that suggests a person."""

from __future__ import annotations

import re

from tweet_reader.fields.cells import GUARDED_ID, NUMBER
from tweet_reader.fields.names import plain
from tweet_reader.fields.roles import Roles, named_roles
from tweet_reader.fields.scoring.column import (
    ANOTHER_TWEETS,
    THE_ORIGINALS,
    THE_SEARCHS,
    Column,
    names_of,
)
from tweet_reader.fields.times import is_time

PERSON = (
    "use?r|uid|author|account|actor|handle|screen|nick|sender|poster|tweeter|owner|creator|from|by"
    "|usuario|usuário|autor|auteur|utilisateur|utente|nutzer|benutzer|kullanici|kullanıcı|pengguna"
)
BESIDE_PERSON = "tweet(ed)?|twitter|post(ed)?|created|written|sent|external|name|tag|id|str|did|x"
# All of the name must be about the person: `user_location` and `file_name` are not.
NAMES_A_PERSON = re.compile(rf"name|({BESIDE_PERSON})*({PERSON})({PERSON}|{BESIDE_PERSON})*")
LONGEST_NAME = 40
HANDLE = re.compile(r"@?[\w.@-]{1,99}|\{.*\}", re.DOTALL)  # Or a whole profile.
MARKED_HANDLE = re.compile(r"@[\w.@-]{1,99}")


def suggests_person(name: str) -> bool:
    """
    >>> suggests_person("core/user/screen_name"), suggests_person("reply_to_screen_name")
    (True, False)
    """
    if plain(name).endswith(("screenname", "username")):
        return not Column(name, []).says(ANOTHER_TWEETS, THE_ORIGINALS, THE_SEARCHS)
    return len(name) <= LONGEST_NAME and bool(NAMES_A_PERSON.fullmatch(plain(name)))


def is_account_id(text: str) -> bool:
    return bool(GUARDED_ID.fullmatch(text) or NUMBER.fullmatch(text)) or text.startswith("did:")


def author_fields(columns: list[Column]) -> Roles:
    """Return the fields of both the author's id and the handle, so that `RT @name` finds its id."""
    by_name = {column.name: column for column in columns}
    named = named_roles(by_name, ["author_id", "author"])
    ids = [by_name[name] for name in named.get("author_id", ())]
    # minet's `did` is the post's own key.
    ids = [column for column in ids if plain(column.name) != "did" or column.fits(is_account_id)]
    names = [by_name[name] for name in named.get("author", ())]
    others = [column for column in columns if suggests_person(column.name)]
    others = [column for column in others if column not in names and column.is_mostly_filled]
    others.sort(key=lambda column: plain(column.name) == "name")  # Often the one for display.

    if not any(column.filled for column in ids):
        ids += [column for column in others if is_named_id(column)][:1]
    candidates = [*names, *others, *marked_handles(columns)]
    handles = [column for column in candidates if has_handles(column)]
    if handles and not any(column.filled for column in ids):
        ids += [column for column in names if column.fits(is_account_id)]
    best_first = dict.fromkeys([*handles[:1], *names])
    return {"author_id": names_of(ids), "author": names_of(list(best_first))}


def is_named_id(column: Column) -> bool:
    return plain(column.name).endswith(("id", "idstr")) and column.fits(is_account_id)


def has_handles(column: Column) -> bool:
    if not column.fits(HANDLE.fullmatch) or column.fits(is_account_id):
        return False
    return not column.fits(lambda text: is_time(text, None))  # As `account_created` has.


def marked_handles(columns: list[Column]) -> list[Column]:
    """Return the one column of `@handles`, under any name but another person's; or none."""
    found = []
    for column in columns:
        is_marked = any(str(cell).startswith("@") for cell in column.cells[:5])
        if is_marked and not column.says(ANOTHER_TWEETS, THE_ORIGINALS, THE_SEARCHS):
            if all(column.texts) and column.fits(MARKED_HANDLE.fullmatch):
                found.append(column)
    return found if len(found) == 1 else []


def follows_author(column: Column, author: Column) -> bool:
    """Return whether a column is the same in all rows of an author, as a biography is."""
    pairs = [pair for pair in zip(author.texts, column.texts, strict=True) if all(pair)]
    authors = {name for name, _ in pairs}
    return len(set(pairs)) == len(authors) < len(pairs) - 1
