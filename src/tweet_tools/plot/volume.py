"""The volume of tweets, in bins that do not overlap and are short enough to show a burst."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from math import log
from typing import TYPE_CHECKING

from tweet_tools.analysis.calendar import ROUND_STEPS, Length, Schedule, Zone
from tweet_tools.analysis.counts import time_of
from tweet_tools.plot.data import Bin, PlotData, Stretch, Volume, span_of

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

BINS_ACROSS = 150


class VolumeCounter:
    """Counts tweets by the second, until the length of the time axis is known."""

    def __init__(self) -> None:
        self.tweets = Counter[int]()
        self.retweets = Counter[int]()

    def watch(self, batches: Iterable[list[Tweet]]) -> Iterator[list[Tweet]]:
        for tweets in batches:
            self.tweets.update(map(time_of, tweets))
            self.retweets.update([tweet.time for tweet in tweets if tweet.is_retweet])
            yield tweets

    def volume(self, stretches: list[Stretch], zone: Zone, *, precision: int) -> Volume | None:
        """Return the bins of the tweets that lie on the time axis. A late one may lie before it."""
        length = _bin_length(sum(map(span_of, stretches)), precision)
        schedule = Schedule(length, length, zone)
        seconds = sorted(self.tweets)
        bins = []
        for stretch in stretches:
            first = bisect_left(seconds, stretch[0].time)
            while first < len(seconds) and seconds[first] < stretch[-1].time:
                span = schedule.span_after(seconds[first])
                beyond = bisect_left(seconds, span.end)
                in_bin = seconds[bisect_left(seconds, span.start) : beyond]
                tweets = sum(self.tweets[second] for second in in_bin)
                retweets = sum(self.retweets[second] for second in in_bin)
                bins.append(Bin(span.start, span.end, tweets, retweets))
                first = beyond
        return Volume(bins, length) if bins else None


def _bin_length(axis_seconds: int, precision: int) -> Length:
    """Return the round length that comes nearest to 150 bins, and is no finer than the times.

    >>> print(_bin_length(3 * 3600, precision=1), _bin_length(3 * 3600, precision=3600))
    1m 1h
    """
    ideal = axis_seconds / BINS_ACROSS
    possible = [step for step in ROUND_STEPS if step.seconds >= precision]
    return min(possible, key=lambda step: abs(log(step.seconds / ideal)))


def volume_of_table(contents: PlotData) -> Volume | None:
    """Return a saved table's windows as bins, leaving out any that overlaps an earlier bin."""
    bins: list[Bin] = []
    for point in contents.points:
        if point.tweets is None:
            return None
        start = point.start or contents.beginning_of(point)
        if not bins or start >= bins[-1].end:
            bins.append(Bin(start, point.time, point.tweets, point.retweets))
    return Volume(bins, contents.window) if bins else None
