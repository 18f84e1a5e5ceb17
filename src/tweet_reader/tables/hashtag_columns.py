"""The hashtags of a table's rows: those listed in a column, and those written in the text."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from average_degree import MAX_HASHTAGS, Json, Tags
from tweet_reader.cells import (
    NUMBER,
    BadCell,
    Columns,
    are_all_text,
    as_text,
    is_blank,
    parse_literal,
)
from tweet_reader.hashtags import as_written, cut_hashtag, find_hashtags
from tweet_reader.tables.column_names import Roles, first_filled, normalised

CellHashtags = Tags | BadCell | None  # None, if a cell says nothing of hashtags.
NO_HASHTAGS = {"true", "no hashtags", "character(0)", "list()", "set()", "[nan]", "[none]", "[na]"}
# An apostrophe separates, unless it is inside a word: Bluesky allows #river's.
SEPARATORS = re.compile(r"""[\s,;|#＃"\[\](){}]+|\B'|'\B""")
NEEDS_PARSING = re.compile(r"""\{.*:|\\|[\[ ][ub]['"]""", re.DOTALL)  # Objects, escapes, u'…'.
EMPTY_ENTITIES = re.compile(r"""\{u?['"]hashtags['"]: ?\[\]""")


def _as_hashtags(cell: Any) -> Tags | None:
    """Return the distinct hashtags in a cell, or None if it says nothing of them.

    >>> _as_hashtags("#a|b, c"), _as_hashtags('{"hashtags": [{"tag": "a"}]}'), _as_hashtags("NA")
    (('a', 'b', 'c'), ('a',), None)
    """
    if type(cell) is str:
        cell = _parse_hashtag_cell(cell.strip())
    if type(cell) is dict:
        return _hashtags_in_object(cell)
    if type(cell) is list:
        return _hashtags_in_list(cell)
    return None


def _parse_hashtag_cell(cell: str) -> Any:
    """Return the list or the object that a cell spells, or None."""
    if is_blank(cell) or cell.lower() in NO_HASHTAGS or NUMBER.fullmatch(cell):
        return None
    if EMPTY_ENTITIES.match(cell):  # The rest of them need not be parsed.
        return []
    if cell.startswith(("[", "{", "(")) and NEEDS_PARSING.search(cell):
        return parse_literal(cell)
    return SEPARATORS.split(cell.removeprefix("c(").removeprefix("list("))  # R's lists too.


def _hashtags_in_object(holder: Json) -> Tags | None:
    """Return the hashtags in an `entities` object, or in an `extended_tweet` that has one."""
    entities = holder.get("entities") or holder.get("twitter_entities")
    if entities:
        return _hashtags_in_object(entities) if type(entities) is dict else None
    if "hashtags" not in holder and as_text(holder):
        return None
    entries = holder.get("hashtags") or []
    return _hashtags_in_list(entries) if type(entries) is list else None


def _hashtags_in_list(entries: list[Any]) -> Tags:
    tags = []
    for entry in entries:
        if type(entry) is dict:
            entry = entry.get("text") or entry.get("tag") or entry.get("name")
        if type(entry) is str:
            tags.append(entry.strip().lstrip("#＃"))
    return tuple(dict.fromkeys(filter(None, tags)))


def hashtags_or_fault(cell: Any) -> CellHashtags:
    try:
        return _as_hashtags(cell)
    except BadCell as fault:
        return BadCell(*fault.args)  # A new one, without a traceback that holds on to the page.


def hashtags_in_cells(cells: list[Any]) -> list[CellHashtags]:
    if not are_all_text(cells):
        return list(map(hashtags_or_fault, cells))
    meanings = {cell: hashtags_or_fault(cell) for cell in set(cells)}  # Most are the same few.
    return [meanings[cell] for cell in cells]


def listed_tags(columns: Columns, fields: Sequence[str], rows: int) -> list[CellHashtags]:
    """Return each row's hashtags from the first of the fields that tells of them."""
    found: list[CellHashtags] = [None] * rows
    for name in fields:
        pairs = zip(found, hashtags_in_cells(columns[name]), strict=True)
        found = [new if earlier is None else earlier for earlier, new in pairs]
    return found


# Joining the hashtags of a column and those of the text.


JOINED_HASHTAG = re.compile(r"[#＃](?P<tag>\w+(?:[-'’]\w+)+)")  # Twitter ends it at the hyphen.
ACCENT_OR_JOINER = re.compile("[\u0300-\u036f'’-]")
LETTERS_WITHOUT_ACCENTS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)


def with_written(listed: Tags, text: str) -> Tags:
    """Return listed hashtags and a text's together. Lists are often cut short, and so are entries.

    A hashtag that both have keeps the list's spelling, even if that has no accents or a hyphen.

    >>> with_written(("rain", "Espa", "1"), "#Rain in #España #1")
    ('rain', 'España')
    >>> with_written(("boen", "flash-flood"), "#Böen #flash-flood")
    ('boen', 'flash-flood')
    """
    written = find_hashtags(text)
    if not listed or listed == written:
        return written
    if max(len(listed), len(written)) > MAX_HASHTAGS:  # It is damaged, and slow to compare.
        return listed + written
    if set(map(str.casefold, written)) == set(map(str.casefold, listed)):
        return listed
    text = as_written(text)
    joined = JOINED_HASHTAG.findall(text)
    in_text = set(map(folded, [*written, *joined]))
    longer = [*in_text, folded(cut_hashtag(text)[1:])]

    def is_whole(entry: str) -> bool:
        if folded(entry) in in_text:
            return True
        return not entry.isdigit() and not any(tag.startswith(folded(entry)) for tag in longer)

    whole = tuple(filter(is_whole, listed))
    in_list = set(map(folded, whole))

    def unless_listed(match: re.Match[str]) -> str:
        if folded(match["tag"]) in in_list:
            return " "
        return match.group()

    if joined:
        written = find_hashtags(JOINED_HASHTAG.sub(unless_listed, text))
    return whole + tuple(tag for tag in written if folded(tag) not in in_list)


@lru_cache(maxsize=4096)
def folded(tag: str) -> str:
    """Return a hashtag without case, accents, hyphens or apostrophes."""
    decomposed = unicodedata.normalize("NFKD", tag).casefold()
    plain = ACCENT_OR_JOINER.sub("", decomposed).translate(LETTERS_WITHOUT_ACCENTS)
    return unicodedata.normalize("NFC", plain)


def texts_that_add(columns: Columns, roles: Roles, listed: list[CellHashtags]) -> list[str | None]:
    """Return each row's text; or None, where it has entities that are still an object."""
    texts = first_filled(columns, roles.get("text", ())) or [""] * len(listed)
    if not are_all_text(texts):
        texts = [as_text(cell) or "" for cell in texts]
    lists = first_filled(columns, roles.get("hashtags", ()))
    if dict not in map(type, lists):
        return texts
    texts = texts.copy()
    for row, cell in enumerate(lists):
        if type(cell) is dict and listed[row] is not None:
            texts[row] = None
    return texts


def with_written_tags(listed: list[CellHashtags], texts: list[str | None]) -> list[CellHashtags]:
    """Add to each row's hashtags those of its text."""
    found = listed.copy()
    for row, text in enumerate(texts):
        if text is None:
            continue
        tags = listed[row]
        if not tags:
            if "#" in text or "＃" in text:  # Most have none, and a call takes longer than this.
                found[row] = find_hashtags(as_text(text) or "") or tags
        elif not isinstance(tags, BadCell):
            found[row] = with_written(tags, as_text(text) or "")
    return found


# Whether a column lists hashtags, if its name leaves that open.


MAY_BE_LABELS = ("tags", "entities")
MANY_LABELS = 10  # Rows, which must also be a tenth of those that can be compared with their text.


@dataclass
class ListCounts:
    """How the cells of a column that may list hashtags compare with the texts of their rows."""

    lists: int = 0  # Cells with several entries.
    shared: int = 0  # Cells that have one of their text's hashtags,
    foreign: int = 0  # and cells that have none of them, although the text has some.
    additions: int = 0  # Cells with an entry that their text lacks.
    examples: set[Tags] = field(default_factory=set)  # Enough to show whether the cells vary.
    rows: int = 0

    @classmethod
    def of(cls, cells: list[Any], texts: Sequence[str | None]) -> ListCounts:
        listed = hashtags_in_cells(cells)
        all_entries = [tags if type(tags) is tuple else () for tags in listed]
        counts = cls(examples=set(list(set(all_entries))[:2]), rows=len(cells))
        for entries, text in zip(all_entries, texts, strict=True):
            if entries:
                counts.count_row(entries, find_hashtags(text or ""))
        return counts

    def count_row(self, entries: Tags, written: Tags) -> None:
        self.lists += len(entries) > 1
        self.additions += not set(entries).issubset(written)
        if written:
            is_shared = not set(map(folded, entries)).isdisjoint(map(folded, written))
            self.shared += is_shared
            self.foreign += not is_shared

    def add(self, other: ListCounts) -> None:
        self.lists += other.lists
        self.shared += other.shared
        self.foreign += other.foreign
        self.additions += other.additions
        self.rows += other.rows
        if len(self.examples) < 2:
            self.examples |= other.examples

    def are_hashtags(self, name: str) -> bool:
        """Return whether the cells are hashtags, and not labels or the search's own keywords."""
        if self.foreign > self.shared:
            return False
        if normalised(name) in MAY_BE_LABELS:
            return True
        is_one_for_all = len(self.examples) == 1 and self.rows > 2  # As a query is.
        return self.lists > 0 and not is_one_for_all

    def adds_hashtags(self, name: str) -> bool:
        return self.additions > 0 and self.are_hashtags(name)

    @property
    def has_many_labels(self) -> bool:
        compared = self.shared + self.foreign
        return self.foreign > self.shared or self.foreign >= max(MANY_LABELS, compared / 10)


# A table with a row for each hashtag of a tweet, as pandas' `explode` or a join in SQL gives.


TweetKey = tuple[str | None, str]  # A row's id, and its time as it is written.


def is_one_word(cell: Any) -> bool:
    """Return whether a cell of hashtags is blank or has just one, and is not written as a list."""
    if type(cell) is not str:
        return type(cell) not in (list, dict)
    if cell.startswith(("[", "{")):
        return False
    tags = hashtags_or_fault(cell)
    return type(tags) is not tuple or len(tags) < 2


@dataclass
class RowsPerHashtag:
    """The hashtags that each tweet has in all of its rows, while no cell has listed several."""

    is_ruled_out: bool = False
    by_tweet: dict[TweetKey, Counter[str]] = field(default_factory=dict)

    def learn(self, keys: list[TweetKey], cells: list[Any]) -> None:
        if not all(map(is_one_word, set(cells) if are_all_text(cells) else cells)):
            self.is_ruled_out = True
            self.by_tweet.clear()
            return
        for key, tags in zip(keys, hashtags_in_cells(cells), strict=True):
            tweet_id, _ = key
            if tweet_id and tags and type(tags) is tuple:
                self.by_tweet.setdefault(key, Counter()).update(tags)

    def joined_cells(self, keys: list[TweetKey], cells: list[Any]) -> dict[int, Any]:
        """Return the rows to keep, each with its cell. One row of a tweet gets all its hashtags.

        That is the row of the tweet's rarest hashtag, which every worker can tell by itself.
        """
        kept = {}
        for row, cell in enumerate(cells):
            uses = self.by_tweet.get(keys[row])
            if not uses or len(uses) == 1:
                kept[row] = cell
            elif hashtags_or_fault(cell) == (min(uses, key=uses.__getitem__),):
                kept[row] = list(uses)
        return kept
