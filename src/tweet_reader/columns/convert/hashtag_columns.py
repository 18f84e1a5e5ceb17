"""The hashtags of a table's rows: those listed in a column, and those written in the text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from average_degree import MAX_HASHTAGS, Json, Tags
from tweet_reader.columns.column_names import Roles, first_filled
from tweet_reader.model.cells import (
    NUMBER,
    BadCell,
    Columns,
    are_all_text,
    as_text,
    is_blank,
    parse_literal,
    unquoted,
)
from tweet_reader.model.garbled import END_OF_GARBLED_SIGN, looks_garbled, repaired
from tweet_reader.model.hashtags import (
    IN_WORD,
    ONLY_INSIDE_WORD,
    as_searched,
    cut_hashtag,
    find_hashtags,
)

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
        cell = _parse_hashtag_cell(cell)
    if type(cell) is dict:
        return _hashtags_in_object(cell)
    if type(cell) is list:
        return _hashtags_in_list(cell)
    return cell if type(cell) is tuple else None  # An archive's hashtags are used as they are.


def _parse_hashtag_cell(cell: str) -> Any:
    """Return the list or the object that a cell spells, or None."""
    if looks_garbled(cell):  # A garbled letter may have a space in it, so this comes first.
        cell = repaired(cell)
    cell = unquoted(cell.strip())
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
        if type(entry) is dict:  # An API's entry has no punctuation to lose.
            tag = entry.get("text") or entry.get("tag") or entry.get("name")
            if type(tag) is str:
                tags.append(tag.strip().lstrip("#＃"))
        elif entry and type(entry) is str:
            tags.append(_hashtag_of_entry(entry))
    return tuple(dict.fromkeys(filter(None, tags)))


def _hashtag_of_entry(entry: str) -> str:
    """Return an entry of a list without its `#`, and without the punctuation of its sentence.

    >>> _hashtag_of_entry("#rain!”"), _hashtag_of_entry("river's")
    ('rain', "river's")
    """
    if looks_garbled(entry):
        entry = repaired(entry)
    tag = entry.strip().lstrip("#＃")
    while tag and _cannot_end_hashtag(tag[-1]):
        tag = tag[:-1]
    return tag


def _cannot_end_hashtag(character: str) -> bool:
    if character == "_" or character in IN_WORD:
        return character in ONLY_INSIDE_WORD
    return unicodedata.category(character).startswith("P")  # Punctuation.


def hashtags_or_fault(cell: Any) -> CellHashtags:
    """Return a cell's hashtags, or the `BadCell` that says why they cannot be parsed."""
    try:
        return _as_hashtags(cell)
    except BadCell as fault:
        return BadCell(*fault.args)  # A new one, without a traceback that holds on to the page.


def hashtags_in_cells(cells: list[Any]) -> list[CellHashtags]:
    """Return `hashtags_or_fault` of each cell."""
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
# Many lists were made with this pattern, which finds `floodpic` in `#floodpic.twitter.com/Ab3`.
ROUGH_HASHTAG = re.compile(r"(?<!\w)#(\w+)")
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
    if max(len(listed), len(written)) > MAX_HASHTAGS:  # The row is damaged in any case.
        return listed + written
    if set(map(str.casefold, written)) == set(map(str.casefold, listed)):
        return listed
    roughly_found = set(map(folded, ROUGH_HASHTAG.findall(text)))
    text = as_searched(text)
    joined = JOINED_HASHTAG.findall(text)
    in_text = set(map(folded, [*written, *joined]))
    # An entry that is the start of one of these was cut short.
    longer = in_text.difference(map(folded, listed))
    longer.add(folded(cut_hashtag(text)[1:]))

    def is_whole(entry: str) -> bool:
        if folded(entry) in in_text:
            return True
        if entry.isdigit() or folded(entry) in roughly_found:
            return False
        if any(tag.startswith(folded(entry)) for tag in longer):
            return False
        # A list that was made by splitting the text at spaces has entries such as `rain.Then`.
        inside = map(folded, find_hashtags(f"#{entry}"))
        return (in_text | roughly_found).isdisjoint(inside)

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
            # Most texts have no hashtag, and a call takes longer than this test.
            if "#" in text or "＃" in text or END_OF_GARBLED_SIGN in text:
                found[row] = find_hashtags(as_text(text) or "") or tags
        elif not isinstance(tags, BadCell):
            found[row] = with_written(tags, as_text(text) or "")
    return found
