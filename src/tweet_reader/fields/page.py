"""Some consecutive rows of any table, or flat records, as columns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from average_degree import Json
from tweet_reader.fields.cells import Columns
from tweet_reader.fields.roles import Roles


class BadLine(NamedTuple):
    number: int
    cause: str


@dataclass
class Page:
    """Where a page ends depends on how its file is read, so no row may depend on its page."""

    columns: Columns = field(default_factory=dict)  # Once examined, only those that are used.
    roles: Roles = field(default_factory=dict)
    numbers: list[int] = field(default_factory=list)  # Each row's line.
    records: list[Json] | None = None  # The rows whole, where they were JSON.
    bad_lines: list[BadLine] = field(default_factory=list)
    notices: int = 0

    def __len__(self) -> int:
        return len(self.numbers)
