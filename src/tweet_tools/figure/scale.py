"""Which window suits a picture, and which gaps in time it cuts out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import chain, pairwise

from tweet_tools.analysis.lengths import Length
from tweet_tools.analysis.schedule import Spacing
from tweet_tools.analysis.steps import round_step, round_up
from tweet_tools.analysis.voices import Tweet, time_of
from tweet_tools.figure.recording import Recording

MOST_CUTS = 2
CUT_SHARE = 0.4  # Of the time axis. A longer gap would flatten all the rest.
MOST_WINDOWS = 100  # Along the time axis.
FAR_TOO_MANY = 1000


def window_for(batches: Iterable[list[Tweet]], spacing: Spacing, *, grain: int) -> Length:
    """Return the window that the table would choose. But the table skips all gaps and the picture
    draws most, so bursts get a longer one; and so do times that are rounded to a grain."""
    times = sorted(set(map(time_of, chain.from_iterable(batches))))
    as_in_table = spacing.window_for(round_step(times, spacing))
    return round_up(max(as_in_table.seconds, drawn_span(times) // MOST_WINDOWS, grain))


def drawn_span(times: list[int]) -> int:
    gaps = [later - earlier for earlier, later in pairwise(times)]
    span = sum(gaps)
    cut = [gap for gap in nlargest(MOST_CUTS, gaps) if gap > CUT_SHARE * span]
    return span - sum(cut)


def advice(recording: Recording) -> Iterator[str]:
    span = recording.trends.last - recording.trends.first
    if len(recording.points) > FAR_TOO_MANY and span > FAR_TOO_MANY * recording.schedule.longest:
        longer = round_up(span // MOST_WINDOWS)
        yield f"The window is short for so long a time; try --window {longer}."
