"""The columns that list hashtags, and not labels, counts or the search's own."""

from __future__ import annotations

import re

from average_degree import Tags
from tweet_reader.fields.hashtags import hashtags_or_fault
from tweet_reader.fields.names import plain
from tweet_reader.fields.scoring.column import (
    ANOTHER_TWEETS,
    THE_ACCOUNTS,
    THE_SEARCHS,
    Column,
    doubt,
    is_true_of,
)
from tweet_reader.fields.scoring.texts import HASHTAGS_ALONE, TextColumn

SUGGESTS_HASHTAGS = re.compile(r"hash ?tag")
OTHER_HASHTAGS = re.compile(r"descr|\bbio|count|\b(n|num|number|has|top|text|without|no)\b")
MAY_BE_LABELS = ("tags", "entities")


def hashtag_fields(columns: list[Column], text: TextColumn | None) -> list[Column]:
    """Return the columns of hashtags. A row's are in the first of them that tells of any."""
    known = [column for column in columns if column.is_known_as("hashtags")]
    known = [column for column in known if not are_labels(column, text)]
    known.sort(key=rank_of)
    if any(column.filled for column in known):
        best = next(column for column in known if column.filled)
        require_agreement([column for column in known if rank_of(column) == rank_of(best)])
        return known
    unknown = [column for column in columns if lists_hashtags(column, text)]
    require_agreement(unknown)
    return known + unknown[:1]


def rank_of(column: Column) -> int:
    return column.rank("hashtags", SUGGESTS_HASHTAGS)


def entries_of(column: Column) -> list[Tags]:
    lists = map(hashtags_or_fault, column.cells)
    return [entries if type(entries) is tuple else () for entries in lists]


def are_labels(column: Column, text: TextColumn | None) -> bool:
    """Return whether a column of `tags` or `entities` has others than those of the text."""
    if plain(column.name) not in MAY_BE_LABELS or column.fits(marks_hashtags, share=0.5):
        return False
    return is_foreign_to(text, column)


def marks_hashtags(cell: str) -> bool:
    return "#" in cell or "hashtags" in cell


def is_foreign_to(text: TextColumn | None, column: Column) -> bool:
    """Return whether few of the rows that have hashtags in both columns have one in common."""
    if text is None:
        return False
    shared = []
    for entries, written in zip(entries_of(column), text.hashtags, strict=True):
        if entries and written:
            shared.append(not written.isdisjoint(map(str.casefold, entries)))
    return bool(shared) and not is_true_of(shared, bool, share=0.5)


def lists_hashtags(column: Column, text: TextColumn | None) -> bool:
    if column.is_known_as("hashtags") or (text and column.name == text.name):
        return False
    if column.says(OTHER_HASHTAGS, ANOTHER_TWEETS, THE_ACCOUNTS, THE_SEARCHS):
        return False
    if not column.says(SUGGESTS_HASHTAGS):
        has_sign = any(str(cell).startswith("#") for cell in column.cells)
        if not (has_sign and column.fits(HASHTAGS_ALONE.fullmatch)):
            return False
    lists = set(entries_of(column))
    is_one_for_all = len(lists) == 1 and len(column.cells) > 2  # As a query is.
    has_pair = any(len(entries) > 1 for entries in lists)
    return has_pair and not is_one_for_all and not is_foreign_to(text, column)


def require_agreement(candidates: list[Column]) -> None:
    filled = [column for column in candidates if column.filled]
    if len(filled) < 2:
        return
    first, *others = [
        [set(map(str.casefold, tags)) for tags in entries_of(each)] for each in filled
    ]
    if any(other != first for other in others):
        raise doubt("hashtags", filled)
