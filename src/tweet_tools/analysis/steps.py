"""Round steps between ticks."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from tweet_tools.analysis.lengths import DAY, Length
from tweet_tools.analysis.schedule import Spacing

SCREEN = 30  # Rows.
ROUND_STEPS = [
    *(1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(DAY * days for days in (1, 2, 7, 14, 30, 90, 180, 365, 3650)),
]


def round_step(times: Iterable[int], spacing: Spacing) -> Length:
    """Return the finest round step that gives at most a screenful of rows."""
    ordered = sorted(set(times))
    if ordered and not spacing.zone.is_utc:
        offset = spacing.zone.offset_at(ordered[0])
        ordered = [time + offset for time in ordered]
    for step in ROUND_STEPS:
        window = spacing.window_for(Length(step))
        if fits_screen(ordered, step, max(step, window.seconds)):
            return Length(step)
    return Length(ROUND_STEPS[-1])


def round_up(seconds: int) -> Length:
    """
    >>> print(round_up(100))
    2m
    """
    return Length(next((step for step in ROUND_STEPS if step >= seconds), ROUND_STEPS[-1]))


def fits_screen(times: list[int], step: int, seconds: int) -> bool:
    rows = 1
    for earlier, later in pairwise(times):
        first_empty_tick = (earlier + seconds) // step + 1  # The rest of a gap gets no rows.
        rows += min(later // step, first_empty_tick) - earlier // step
        if rows > SCREEN:
            return False
    return True
