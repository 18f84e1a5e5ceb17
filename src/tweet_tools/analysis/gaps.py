"""Find possible gaps in collecting: silences that start and end too abruptly to be a quiet night.

A silence of at least a minute is a possible gap if it is five times as long as the 50 tweets before
it took, and as the 50 after it took. Neither counts as less than the precision of the times.
"""

from collections.abc import Iterator
from heapq import nlargest
from math import gcd
from operator import attrgetter
from typing import NamedTuple

from tweet_tools.analysis.calendar import Zone, duration_in_words

SHORTEST_GAP = 60  # Seconds.
NEIGHBOURS = 50  # Tweets on each side of a silence.
TIMES_AS_LONG = 5
GAPS_LISTED = 3  # Gaps, in the summary.
TIMES_KEPT = 10_000  # The newest times of a stream are kept, since a late tweet may fill a gap.


class Gap(NamedTuple):
    """A silence between two tweets."""

    start: int  # The time of the tweet before it,
    end: int  # and of the tweet after it.

    @property
    def seconds(self) -> int:
        return self.end - self.start


class GapFinder:
    """Takes the times of tweets in any order, and finds the possible gaps between them."""

    def __init__(self) -> None:
        self.times: list[int] = []
        self.divisor = 0  # Every time is a multiple of this.
        self.horizon = 0  # The times before this have been forgotten,
        self.earlier_gaps: list[Gap] = []  # and these gaps were among them.

    def add(self, times: list[int]) -> None:
        self.times += times
        if self.divisor != 1:
            self.divisor = gcd(self.divisor, *times)

    def forget_old_times(self) -> None:
        """Record the gaps among the oldest times and drop those times, to keep memory small."""
        if len(self.times) < 2 * TIMES_KEPT:
            return
        times = self.sorted_times()
        first_kept = max(len(times) - TIMES_KEPT, 0)
        # Test now each silence that is about to lose some of the 50 tweets before it.
        self.earlier_gaps += _gaps_among(times[: first_kept + 2 * NEIGHBOURS - 1])
        self.times = times[first_kept:]
        self.horizon = self.times[0]

    def sorted_times(self) -> list[int]:
        return sorted([time for time in self.times if time >= self.horizon])

    def gaps(self, precision: int) -> list[Gap]:
        """Return the possible gaps so far, in time order."""
        found = {*self.earlier_gaps, *_gaps_among(self.sorted_times())}
        return [gap for gap in sorted(found) if gap.seconds >= TIMES_AS_LONG * precision]


def _gaps_among(times: list[int]) -> Iterator[Gap]:
    """Yield the long and abrupt silences between some sorted times."""
    for place in range(NEIGHBOURS, len(times) - NEIGHBOURS + 1):
        start = times[place - 1]
        end = times[place]
        if end - start >= SHORTEST_GAP:
            took_before = start - times[place - NEIGHBOURS]
            took_after = times[place + NEIGHBOURS - 1] - end
            if end - start >= TIMES_AS_LONG * max(took_before, took_after):
                yield Gap(start, end)


def remarks_on_gaps(gaps: list[Gap], zone: Zone) -> Iterator[str]:
    """Yield the summary's lines, if there are any gaps."""
    if not gaps:
        return
    which = f"; the longest {GAPS_LISTED}" if len(gaps) > GAPS_LISTED else ""
    yield f"possible gaps in collecting: {len(gaps)}{which}"
    for gap in nlargest(GAPS_LISTED, gaps, key=attrgetter("seconds")):
        period = f"from {zone.spell(gap.start)} to {zone.spell(gap.end)}"
        yield f"  no tweets for {duration_in_words(gap.seconds)}, {period}"
