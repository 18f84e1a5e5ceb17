"""Round steps between ticks."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from average_degree import UNITS
from tweet_tools.analysis.series import window_length

SCREEN = 30  # Rows.
ROUND_STEPS = [
    *(1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(86400 * days for days in (1, 2, 7, 14, 30, 90, 180, 365, 3650)),
]


def spell_step(seconds: int) -> str:
    """
    >>> spell_step(7200), spell_step(90)
    ('2h', '90s')
    """
    for unit in "dhm":
        if seconds % UNITS[unit] == 0:
            return f"{seconds // UNITS[unit]}{unit}"
    return f"{seconds}s"


def round_step(times: Iterable[int], window: int | None) -> int:
    """Return the finest round step that gives at most a screenful of rows."""
    ordered = sorted(set(times))
    for step in ROUND_STEPS:
        if fits_screen(ordered, step, max(step, window_length(window, step))):
            return step
    return ROUND_STEPS[-1]


def fits_screen(times: list[int], step: int, seconds: int) -> bool:
    rows = 1
    for earlier, later in pairwise(times):
        first_empty_tick = (earlier + seconds) // step + 1  # The rest of a gap gets no rows.
        rows += min(later // step, first_empty_tick) - earlier // step
        if rows > SCREEN:
            return False
    return True
