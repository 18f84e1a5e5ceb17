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

    columns: Columns = field(default_factory=dict)  # Only those with a role.
    roles: Roles = field(default_factory=dict)
    numbers: list[int] = field(default_factory=list)  # Each row's line.
    records: list[Json] | None = None  # The rows whole, where they were JSON.
    bad_lines: list[BadLine] = field(default_factory=list)
    notices: int = 0

    def __len__(self) -> int:
        return len(self.numbers)

    def first_rows(self, count: int) -> Page:
        return Page(
            columns={name: cells[:count] for name, cells in self.columns.items()},
            roles=self.roles,
            numbers=self.numbers[:count],
            records=None if self.records is None else self.records[:count],
        )
