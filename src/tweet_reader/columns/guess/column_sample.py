"""The first cells of one column, and what its name suggests. All guesses start from these."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from tweet_reader.columns.column_names import normalised, quoted_names, spellings, words_of
from tweet_reader.model.cells import as_texts, is_blank
from tweet_reader.model.errors import Refusal

NEARLY_ALL = 0.9
# A name in a role's list is ranked by its place there. Any other name gets one of these ranks.
SUGGESTIVE = 1000
MEANINGLESS = 2000

# These patterns are for a name's words, as in "in reply to user id".
ABOUT_ANOTHER_TWEET = re.compile(
    r"repl(y|ie)|quot|retweet|repost|reblog|mention|parent|conversation|referenced|source ?tweet"
    r"|\b(rt|qt|to|root|pinned|media|card|poll|place|target)\b"
)
ABOUT_THE_ORIGINAL = re.compile(r"\borig")
ABOUT_THE_ACCOUNT = re.compile(r"user|author|account|profile|member|owner|\bacct?\b")
ABOUT_THE_SEARCH = re.compile(r"query|search|keyword|match")


class Column:
    """A column's name and its first cells."""

    def __init__(self, name: str, cells: list[Any]) -> None:
        self.name = name
        self.cells = cells
        self.words = words_of(name)

    @cached_property
    def texts(self) -> list[str]:
        """Each row's cell as text, which is empty where that is blank."""
        texts = list(map(str.strip, as_texts(self.cells)))
        blanks = set(filter(is_blank, set(texts)))
        return ["" if text in blanks else text for text in texts]

    @cached_property
    def filled(self) -> list[str]:
        """The texts of the cells that are not blank."""
        return list(filter(None, self.texts))

    @property
    def is_mostly_filled(self) -> bool:
        return bool(self.filled) and 2 * len(self.filled) >= len(self.cells)

    def fits(self, test: Callable[[str], object], share: float = NEARLY_ALL) -> bool:
        """Return whether so many of the filled cells pass a test. An empty column fits none."""
        return is_true_of(self.filled, test, share)

    def mostly(self, test: Callable[[str], object]) -> bool:
        """Return whether half of all the rows pass a test."""
        return is_true_of(as_texts(self.cells), test, share=0.5)

    def name_matches(self, *patterns: re.Pattern[str]) -> bool:
        """Return whether any of the patterns is found in the words of the column's name."""
        return any(pattern.search(self.words) for pattern in patterns)

    def is_known_as(self, role: str) -> bool:
        """Return whether the column's name is among the known names of a role."""
        return normalised(self.name) in spellings(role)

    def rank(self, role: str, hint: re.Pattern[str]) -> int:
        """Return how well the column's name suits a role. A lower number is better."""
        if self.is_known_as(role):
            return spellings(role).index(normalised(self.name))
        return SUGGESTIVE if self.name_matches(hint) else MEANINGLESS


AnyColumn = TypeVar("AnyColumn", bound=Column)


def is_true_of(items: Sequence[Any], test: Callable[[Any], object], share: float) -> bool:
    """Return whether a share of some items pass a test, with no more tests than it takes."""
    needed = share * len(items)
    passed = 0
    for done, item in enumerate(items, 1):
        passed += bool(test(item))
        if passed >= needed:
            return True
        if passed + len(items) - done < needed:
            break
    return False


def names_of(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns]


def best_named(columns: Sequence[AnyColumn], role: str, hint: re.Pattern[str]) -> list[AnyColumn]:
    """Return those of the filled columns whose names suit a role best."""
    ranks = {column: column.rank(role, hint) for column in columns if column.filled}
    best = min(ranks.values(), default=None)
    return [column for column, rank in ranks.items() if rank == best]


def require_agreement(
    role: str, equals: Sequence[AnyColumn], meaning: Callable[[AnyColumn], object]
) -> None:
    """Refuse the table if some equally good columns would give different results."""
    filled = [column for column in equals if column.filled]
    if any(meaning(other) != meaning(filled[0]) for other in filled[1:]):
        raise ambiguity_error(role, filled)


def ambiguity_error(role: str, columns: Sequence[Column]) -> Refusal:
    """Return the refusal that asks the user to choose among some columns."""
    candidates = quoted_names(names_of(columns))
    return Refusal(f"any of {candidates} may be the {role}; choose one with --column {role}=NAME")
