"""What else a table tells of its tweets: replies and quotes, counts, and profiles."""

from __future__ import annotations

from typing import Any

from average_degree import Json
from tweet_reader.fields.cells import Columns, as_id, as_list, as_object, without_blanks
from tweet_reader.fields.names import DETAIL_NAMES
from tweet_reader.fields.roles import Roles, first_filled

LINKS = ("in_reply_to_status_id", "in_reply_to_user_id", "quoted_status_id", "conversation_id")
KEYS = {role: role for role in DETAIL_NAMES} | {"references": "referenced_tweets"}
LONGEST_COUNT = 18  # Digits.


def add_details(tweets: list[Json], columns: Columns, roles: Roles) -> None:
    """Give each row's tweet its details, under the APIs' keys."""
    for role in filter(roles.__contains__, KEYS):
        holder, _, key = KEYS[role].rpartition(".")
        values = values_of(key, first_filled(columns, roles[role]))
        for tweet, value in zip(tweets, values, strict=True):
            if not holder:
                tweet[key] = value
            elif tweet[holder] and value is not None:
                tweet[holder][key] = value


def values_of(key: str, cells: list[Any]) -> list[Any]:
    cells = without_blanks(cells)
    if key in LINKS:
        return [as_id(cell) if cell else None for cell in cells]
    if key.endswith("_count"):
        return list(map(as_count, cells))
    if key == "public_metrics":
        return list(map(as_object, cells))
    if key in ("referenced_tweets", "edit_history_tweet_ids"):
        return [as_list(cell) or None for cell in cells]
    return cells


def as_count(cell: Any) -> Any:
    """A cell that is no exact count stays as it is, for the caller to report.

    >>> as_count("12.0"), as_count("1.2K")
    (12, '1.2K')
    """
    digits = cell.strip().removesuffix(".0") if type(cell) is str else ""
    return int(digits) if digits.isdecimal() and len(digits) <= LONGEST_COUNT else cell
