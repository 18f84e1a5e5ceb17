"""Tweets without an id that more than one file has.

Such a tweet is known by what it is like, and by its rank among identical ones in its file. So two
in one file are two, and in two files they are one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

from tweet_reader.batch import Batch, Row


class Sameness(NamedTuple):
    likeness: Callable[[Row], Hashable]  # What a tweet is known by; or None, if it has an id.
    keeps_repeats: bool = False  # Then they only lose their hashtags, and so make no edges.


class Overlap:
    def __init__(self, sameness: Sameness | None) -> None:
        self.sameness = sameness
        # Counts by hash, which takes a fraction of the memory.
        self.earlier: dict[int, int] = {}  # The most that one earlier file had.
        self.current = Counter[int]()

    def drop_from(self, batch: Batch) -> int:
        """Remove the current file's rows that an earlier one had. Return their number."""
        if not self.sameness:
            return 0
        kept = []
        for row, likeness in zip(batch.rows, map(self.sameness.likeness, batch.rows), strict=True):
            if likeness is None or self.is_new(hash(likeness)):
                kept.append(row)
            elif self.sameness.keeps_repeats:
                time, _, value = row
                kept.append((time, (), value))
        dropped = len(batch.rows) - len(kept)
        batch.rows = kept
        return dropped

    def is_new(self, key: int) -> bool:
        self.current[key] += 1
        return self.current[key] > self.earlier.get(key, 0)

    def end_file(self) -> None:
        for key, count in self.current.items():
            self.earlier[key] = max(count, self.earlier.get(key, 0))
        self.current.clear()
