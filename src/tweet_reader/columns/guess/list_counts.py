"""Tell whether a column lists hashtags if its name leaves that open, as `tags` and `hashtag` do.

The same counts decide for a table's first rows, and later check that guess on all of its rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from average_degree import Tags
from tweet_reader.columns.column_names import normalised
from tweet_reader.columns.convert.hashtag_columns import folded, hashtags_in_cells
from tweet_reader.model.hashtags import find_hashtags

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
        """Compare the cells of a column with the texts of their rows."""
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
        """Return whether the column lists hashtags, of which the texts lack some."""
        return self.additions > 0 and self.are_hashtags(name)

    @property
    def has_many_labels(self) -> bool:
        """Whether too many cells have none of their text's hashtags."""
        compared = self.shared + self.foreign
        return self.foreign > self.shared or self.foreign >= max(MANY_LABELS, compared / 10)
