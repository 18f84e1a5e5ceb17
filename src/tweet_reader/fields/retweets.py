"""What a row retweets: told by a whole original, by fields about it, by a flag or by its text."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from average_degree import Json
from tweet_reader.fields.cells import Columns, as_list, as_object, is_blank
from tweet_reader.fields.nested import dig
from tweet_reader.fields.roles import Roles, first_filled
from tweet_reader.fields.text import retweeted_name

YES = {"true", "t", "yes", "1", "1.0", "retweet", "retweeted", "repost", "reposted", "rt"}
NO = {"0", "0.0", "no", "[]"}
NO_ID = (0, -1, "0", "-1")
ORIGINALS_FIELDS = ("id", "author_id", "author", "hashtags", "text")
LONGEST_NAME = 98


def unknown_original() -> Json:
    return {"id": None}


def originals_of(columns: Columns, roles: Roles, texts: list[str | None]) -> dict[int, Json]:
    """Return by row what each retweet repeats, as a record of its own."""
    originals: dict[int, Json] = {}
    for row, cell in enumerate(first_filled(columns, roles.get("original", ()))):
        original = original_in(cell)
        if original:
            originals[row] = original

    def add_field(row: int, name: str, value: Any) -> None:
        originals[row] = {name: value} | originals.get(row, {})

    def add_fields(prefix: str, rows: Container[int]) -> None:
        for role in ORIGINALS_FIELDS:
            for row, cell in enumerate(first_filled(columns, roles.get(prefix + role, ()))):
                if not is_blank(cell) and cell not in NO_ID and row in rows:
                    add_field(row, role, cell)

    flagged = {row for name in roles.get("retweet", ()) for row in flagged_rows(columns[name])}
    add_fields("original_", range(len(texts)))
    add_fields("referred_", flagged)
    for row, cell in enumerate(first_filled(columns, roles.get("references", ()))):
        for link in map(dig, as_list(cell)):
            if link.get("type") == "retweeted":
                originals.setdefault(row, link)
    for row in flagged:
        originals.setdefault(row, unknown_original())
    for row, text in enumerate(texts):
        author = retweeted_name(text) if text else None
        if author and not any(originals.get(row, {}).values()):
            add_field(row, "author", author)
    return originals


def original_in(cell: Any) -> Json | None:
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
        return unknown_original()
    if text.isdigit():
        return {"id": text}
    if len(text) <= LONGEST_NAME:
        return {"author": cell}
    return unknown_original()


def flagged_rows(cells: list[Any]) -> list[int]:
    return [row for row, cell in enumerate(cells) if str(cell).strip().lower() in YES]
