"""The columns that list hashtags, and not labels, counts or the search's own."""

from __future__ import annotations

import re

from average_degree import Tags
from tweet_reader.fields.hashtags import hashtags_or_fault
from tweet_reader.fields.names import TWINS_MARK, plain
from tweet_reader.fields.scoring.column import (
    ANOTHER_TWEETS,
    THE_ACCOUNTS,
    THE_SEARCHS,
    Column,
    best_named,
    is_true_of,
    require_agreement,
)
from tweet_reader.fields.scoring.texts import HASHTAGS_ALONE, TextColumn

SUGGESTS_HASHTAGS = re.compile(r"hash ?tag")
OTHER_HASHTAGS = re.compile(r"descr|\bbio|count|\b(n|num|number|has|top|text|without|no)\b")
MAY_BE_LABELS = ("tags", "entities")


def hashtag_fields(columns: list[Column], text: TextColumn | None) -> list[Column]:
    """Return the columns of hashtags. A row's are in the first of them that tells of any."""
    known = [column for column in columns if column.is_known_as("hashtags")]
    known = [column for column in known if not are_labels(column, text)]
    # `hashtags.0` and `hashtags.1` may be one list, spread over columns.
    known = [column for column in known if not TWINS_MARK.search(column.name) or has_pair(column)]
    known.sort(key=lambda column: column.rank("hashtags", SUGGESTS_HASHTAGS))
    best = best_named(known, "hashtags", SUGGESTS_HASHTAGS)
    if best:
        require_agreement("hashtags", best, hashtags_of)
        return known
    unknown = [column for column in columns if lists_hashtags(column, text)]
    require_agreement("hashtags", unknown, hashtags_of)
    return known + unknown[:1]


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
    for listed, written in zip(hashtags_of(column), text.hashtags, strict=True):
        if listed and written:
            shared.append(listed & written)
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
    is_one_for_all = len(set(column.texts)) == 1 and len(column.cells) > 2  # As a query is.
    return has_pair(column) and not is_one_for_all and not is_foreign_to(text, column)


def has_pair(column: Column) -> bool:
    return any(len(entries) > 1 for entries in entries_of(column))


def hashtags_of(column: Column) -> list[set[str]]:
    return [set(map(str.casefold, entries)) for entries in entries_of(column)]
