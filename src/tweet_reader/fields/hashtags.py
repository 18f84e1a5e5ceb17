"""The hashtags of rows: those listed in a field of their own, and those written in the text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from average_degree import Json, Tags
from tweet_reader.fields.cells import (
    NUMBER,
    BadCell,
    Columns,
    are_all_text,
    as_text,
    is_blank,
    structure,
)
from tweet_reader.fields.text import find_hashtags

Listed = Tags | BadCell | None  # None, if a cell says nothing of hashtags.
NO_HASHTAGS = {"true", "no hashtags", "character(0)", "list()", "set()", "[nan]", "[none]", "[na]"}
SEPARATORS = re.compile(r"""[\s,;|#＃'"\[\](){}]+""")
NEEDS_PARSING = re.compile(r"""\{.*:|\\|[\[ ][ub]['"]""", re.DOTALL)  # Objects, escapes, u'…'.
EMPTY_ENTITIES = re.compile(r"""\{u?['"]hashtags['"]: ?\[\]""")


def as_hashtags(cell: Any) -> Tags | None:
    """Return the distinct hashtags in a cell, or None if it says nothing of them.

    >>> as_hashtags("#a|b, c"), as_hashtags('{"hashtags": [{"tag": "a"}]}'), as_hashtags("NA")
    (('a', 'b', 'c'), ('a',), None)
    """
    if type(cell) is str:
        cell = parsed(cell.strip())
    if type(cell) is dict:
        return hashtags_in_object(cell)
    if type(cell) is list:
        return hashtags_in_list(cell)
    return None


def parsed(cell: str) -> Any:
    """Return the list or the object that a cell spells, or None."""
    if is_blank(cell) or cell.lower() in NO_HASHTAGS or NUMBER.fullmatch(cell):
        return None
    if EMPTY_ENTITIES.match(cell):  # The rest of them need not be parsed.
        return []
    if cell.startswith(("[", "{", "(")) and NEEDS_PARSING.search(cell):
        return structure(cell)
    return SEPARATORS.split(cell.removeprefix("c(").removeprefix("list("))  # R's lists too.


def hashtags_in_object(holder: Json) -> Tags | None:
    """The holder is a tweet's entities, or its long form, which may have entities of its own."""
    entities = holder.get("entities") or holder.get("twitter_entities")
    if entities:
        return hashtags_in_object(entities) if type(entities) is dict else None
    if "hashtags" not in holder and as_text(holder):
        return None
    entries = holder.get("hashtags") or []
    return hashtags_in_list(entries) if type(entries) is list else None


def hashtags_in_list(entries: list[Any]) -> Tags:
    tags = []
    for entry in entries:
        if type(entry) is dict:
            entry = entry.get("text") or entry.get("tag") or entry.get("name")
        if type(entry) is str:
            tags.append(entry.strip().lstrip("#＃"))
    return tuple(dict.fromkeys(filter(None, tags)))


def hashtags_or_fault(cell: Any) -> Listed:
    try:
        return as_hashtags(cell)
    except BadCell as fault:
        return fault


def listed_tags(columns: Columns, fields: Sequence[str], rows: int) -> list[Listed]:
    """Return each row's hashtags from the first of the fields that tells of them."""
    found: list[Listed] = [None] * rows
    for name in fields:
        cells = columns[name]
        if are_all_text(cells):  # Then most are the same few.
            meanings = {cell: hashtags_or_fault(cell) for cell in set(cells)}
            tags = [meanings[cell] for cell in cells]
        else:
            tags = list(map(hashtags_or_fault, cells))
        pairs = zip(found, tags, strict=True)
        found = [new if earlier is None else earlier for earlier, new in pairs]
    return found


def written_tags(cells: list[Any]) -> list[Tags]:
    """Return the hashtags in each row's text."""
    texts = cells
    if not are_all_text(cells):
        texts = [as_text(cell) or "" for cell in cells]
    found: list[Tags] = [()] * len(texts)
    for row, text in enumerate(texts):
        if "#" in text or "＃" in text:  # Most have none, and a call takes longer than this test.
            found[row] = find_hashtags(as_text(text) or "")
    return found
