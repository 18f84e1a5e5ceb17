"""Join a text that its own commas have split into several cells, in a table saved without quotes.

    date,text,likes
    2016-03-24 17:51:10,Wet again, on the low road #rain,3

A spreadsheet that has opened such a file adds unnamed columns for the extra cells. A row is joined
only where that is the one plausible reading. Otherwise it is damaged.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tweet_reader.columns.convert.hashtag_columns import folded, hashtags_or_fault
from tweet_reader.columns.convert.time_spellings import SERIAL, is_time
from tweet_reader.columns.guess.guess_text import NO_TEXT
from tweet_reader.formats.tables.csv_syntax import Cells
from tweet_reader.model.cells import NUMBER, is_blank
from tweet_reader.model.hashtags import find_hashtags


class Shape(Enum):
    """What a cell holds, roughly."""

    BLANK = auto()
    NUMBER = auto()
    TIME = auto()
    WORD = auto()
    CLIENT = auto()  # Such as "Twitter for iPhone".
    PHRASE = auto()


def _shape_of(cell: str, time_format: str | None) -> Shape:
    if is_blank(cell):
        return Shape.BLANK
    if NUMBER.fullmatch(cell):
        return Shape.NUMBER
    if is_time(cell, time_format):
        return Shape.TIME
    if NO_TEXT.fullmatch(cell):
        return Shape.CLIENT
    return Shape.PHRASE if " " in cell else Shape.WORD


@dataclass(frozen=True)
class ColumnShape:
    """What the first whole rows have in one column."""

    shapes: frozenset[Shape]
    labels: frozenset[str]  # The column's phrases if a few repeat, as "very positive" would.
    is_free_text: bool

    @classmethod
    def of(cls, cells: list[str], time_format: str | None) -> ColumnShape:
        shapes = {cell: _shape_of(cell, time_format) for cell in set(cells)}
        phrases = [cell for cell in cells if shapes[cell] is Shape.PHRASE]
        is_free_text = 2 * len(set(phrases)) > len(phrases)
        found = set(shapes.values())
        if Shape.WORD in found or found == {Shape.BLANK}:  # A handle may be all digits.
            found |= {Shape.WORD, Shape.NUMBER}
        return cls(frozenset(found), frozenset(phrases), is_free_text)

    def fits(self, cell: str, time_format: str | None) -> bool:
        shape = _shape_of(cell, time_format)
        if shape is Shape.PHRASE:
            return cell in self.labels or (self.is_free_text and not cell.startswith(" "))
        return shape is Shape.BLANK or shape in self.shapes


@dataclass(frozen=True, kw_only=True)
class TextJoiner:
    """Gives a row's extra cells back to its text."""

    text_place: int
    columns: tuple[ColumnShape, ...]  # Without any unnamed ones at the end.
    list_places: frozenset[int]  # Of any columns of hashtags.
    is_surely_unquoted: bool  # Whether some of the first rows have been split.
    delimiter: str
    time_format: str | None

    @cached_property
    def plain_columns(self) -> dict[int, ColumnShape]:
        """By their places, the columns other than the text and the hashtags."""
        special = {self.text_place, *self.list_places}
        return {place: column for place, column in enumerate(self.columns) if place not in special}

    def joined(self, row: Cells) -> Cells | None:
        """Return a row that has extra cells without them, or None if that cannot be done safely."""
        if any(column.is_free_text for column in self.plain_columns.values()):
            return None
        filled_length = max(place for place, cell in enumerate(row, 1) if cell.strip())
        shortest = max(filled_length, len(self.columns) + 1)
        # Empty cells at the end may be a spreadsheet's padding, or the row's own.
        for length in range(shortest, min(len(row), shortest + len(self.columns)) + 1):
            end = self.text_place + 1 + length - len(self.columns)
            pieces = row[self.text_place : end]
            cells = [*row[: self.text_place], self.delimiter.join(pieces), *row[end:length]]
            if any(map(self.holds_time, pieces[1:])):
                return None
            if self.fits(cells) and self.lists_only_written_hashtags(cells):
                return cells
        return None

    def fits(self, row: Cells) -> bool:
        """Return whether the cells other than the text are like those of their columns."""
        if any(row[place].startswith(" ") for place in self.list_places):
            return False
        columns = self.plain_columns.items()
        return all(column.fits(row[place], self.time_format) for place, column in columns)

    def lists_only_written_hashtags(self, row: Cells) -> bool:
        """Return whether the text has every listed hashtag. If not, the list may be split."""
        written = set(map(folded, find_hashtags(row[self.text_place])))
        for place in self.list_places:
            listed = hashtags_or_fault(row[place]) or ()
            if type(listed) is not tuple or not written.issuperset(map(folded, listed)):
                return False
        return True

    def holds_time(self, cell: str) -> bool:
        """Return whether a cell has a time, as it would if two rows had run together."""
        return is_time(cell, self.time_format) and not SERIAL.fullmatch(cell.strip())
