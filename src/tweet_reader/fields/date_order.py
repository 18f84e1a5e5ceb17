"""Settle the order of day, month and year over a column of times. It is never guessed."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

from tweet_reader.errors import Refusal
from tweet_reader.fields.times import DMY, MDY, ORDERS, YMD, Readings, iso_times, possible_times


class DateOrder(NamedTuple):
    """What the times so far tell. Each may rule out some orders."""

    possible: tuple[str, ...] = ORDERS
    witness: str = ""  # The latest time that ruled an order out.
    doubts: dict[tuple[str, str], str] = {}  # For two orders, the first time on which they differ.

    def after(self, text: str, found: Readings) -> DateOrder:
        """Return what is known once one more time has been seen."""
        possible = tuple([order for order in self.possible if order in found])
        if not possible:
            both = f"{self.witness!a} is {self.possible[0]}, but {text!a} is {next(iter(found))}"
            raise Refusal(f"{both}; repair the dates, or choose with --time-format")
        doubts = self.doubts
        for one, other in combinations(possible, 2):
            if (one, other) not in doubts and found[one] != found[other]:
                doubts = doubts | {(one, other): text}
        if possible != self.possible:
            return DateOrder(possible, text, doubts)
        return self if doubts is self.doubts else self._replace(doubts=doubts)

    @property
    def doubt(self) -> str:
        """Why the times so far cannot be read for sure, or else nothing."""
        for (one, other), text in self.doubts.items():
            if one in self.possible and other in self.possible:
                cure = "say which with --time-format, as in --time-format '%d/%m/%Y %H:%M'"
                return f"dates such as {text!a} can be {' or '.join(self.possible)}; {cure}"
        return ""


def read_times(
    texts: list[str], order: DateOrder, time_format: str | None
) -> tuple[list[int | None], DateOrder]:
    """Return each time, or None if it is unreadable; and what is then known of their order. The
    times hold only if that has no `doubt`."""
    distinct = list(dict.fromkeys(texts))
    times: list[int | None] = []
    if not time_format:
        times += iso_times(distinct) or []
    if not times:
        meanings = [possible_times(text, time_format) for text in distinct]
        for text, found in zip(distinct, meanings, strict=True):
            if depends_on_order(found):
                order = order.after(text, found)
        likely = order.possible[0]
        times = [found.get(likely) for found in meanings]
    if len(distinct) < len(texts):
        by_text = dict(zip(distinct, times, strict=True))
        times = list(map(by_text.get, texts))
    return times, order


def depends_on_order(found: Readings) -> bool:
    if len(found) == len(ORDERS):
        return not found[MDY] == found[DMY] == found[YMD]
    return bool(found)
