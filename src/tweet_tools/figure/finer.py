"""Ticks between the table's, so that the curves of a short span are smooth."""

from __future__ import annotations

from tweet_tools.analysis.lengths import Length
from tweet_tools.analysis.schedule import Schedule, Span
from tweet_tools.analysis.zone import Zone


def finer_steps(step: int) -> list[int]:
    """Return shorter steps that each divide the next, and this one.

    >>> finer_steps(60)
    [1, 5, 10, 30]
    """
    steps: list[int] = []
    finest = step
    for factor in (2, 3, 2, 5, 5):
        if finest % factor == 0 and step // finest < 60:
            finest //= factor
            steps.insert(0, finest)
    return steps


class FinerSchedule(Schedule):
    """It has all of the table's windows, and others that are those moved back by a finer step."""

    def __init__(self, every: Length | None, window: Length, zone: Zone) -> None:
        step = every or (window if window.count else Length(1))
        super().__init__(step, window, zone)
        self.finer: list[int] = []  # The step in use, and those to fall back on.
        if not every and not step.is_in_months:
            self.finer = finer_steps(step.seconds)

    def span_after(self, time: int) -> Span:
        in_table = super().span_after(time)
        if not self.finer:
            return in_table
        step = self.finer[0]
        back = (in_table.end - time - 1) // step * step
        previous = super().span_after(in_table.start - 1)
        return Span(  # A start must never move back, as it could after a day of 23 hours.
            start=max(in_table.start - back, previous.start),
            end=in_table.end - back,
            earlier_start=max(in_table.earlier_start - back, previous.earlier_start),
        )

    def coarsen(self) -> None:
        del self.finer[0]

    def has_tick(self, time: int) -> bool:
        return self.span_after(time - 1).end == time

    def is_in_table(self, tick: int) -> bool:
        return not self.finer or super().span_after(tick - 1).end == tick
