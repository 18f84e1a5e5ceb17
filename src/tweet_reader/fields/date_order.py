"""The order of day, month and year in a column of times. It is never guessed."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

from tweet_reader.errors import Refusal
from tweet_reader.fields.times import DMY, MDY, ORDERS, YMD, Readings


class DateOrder(NamedTuple):
    """What the times so far tell. Each may rule out some orders."""

    possible: tuple[str, ...] = ORDERS
    witness: str = ""  # The latest time that ruled an order out.
    doubts: dict[tuple[str, str], str] = {}  # For two orders, the first time on which they differ.

    @property
    def is_settled(self) -> bool:
        return len(self.possible) == 1

    def after(self, text: str, found: Readings) -> DateOrder:
        """Return what is known once one more time has been seen."""
        possible = tuple([order for order in self.possible if order in found])
        if not possible:
            raise self.conflict_with(text, found)
        doubts = self.doubts
        for one, other in combinations(possible, 2):
            if (one, other) not in doubts and found[one] != found[other]:
                doubts = doubts | {(one, other): text}
        if possible != self.possible:
            return DateOrder(possible, text, doubts)
        return self if doubts is self.doubts else self._replace(doubts=doubts)

    def conflict_with(self, text: str, found: Readings) -> Refusal:
        both = f"{self.witness!a} is {self.possible[0]}, but {text!a} is {next(iter(found))}"
        return Refusal(f"{both}; repair the dates, or choose with --time-format")

    def refuse_doubt(self) -> None:
        """Refuse a whole column, if the orders that fit it give different times."""
        for (one, other), text in self.doubts.items():
            if one in self.possible and other in self.possible:
                cure = "say which with --time-format, as in --time-format '%d/%m/%Y %H:%M'"
                raise Refusal(f"dates such as {text!a} can be {' or '.join(self.possible)}; {cure}")


def depends_on_order(found: Readings) -> bool:
    if len(found) == len(ORDERS):
        return not found[MDY] == found[DMY] == found[YMD]
    return bool(found)
