"""The volume of tweets, in bins that do not overlap and are short enough to show a burst."""

from bisect import bisect_left
from math import log

from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.calendar import ROUND_STEPS, Length, Schedule, Zone
from tweet_tools.analysis.counts import count_retweets, time_of
from tweet_tools.plot.data import Bin, PlotData, Stretch, Volume, span_of

BINS_ACROSS = 150


def volume_of_tweets(
    tweets: list[Tweet], stretches: list[Stretch], zone: Zone, *, precision: int
) -> Volume | None:
    """Return the bins of the tweets on the time axis. A late tweet may lie before the axis.

    The tweets must be in time order.
    """
    length = _bin_length(sum(map(span_of, stretches)), precision)
    schedule = Schedule(length, length, zone)
    bins = []
    for stretch in stretches:
        first = bisect_left(tweets, stretch[0].time, key=time_of)
        while first < len(tweets) and tweets[first].time < stretch[-1].time:
            span = schedule.span_after(tweets[first].time)
            first = bisect_left(tweets, span.start, key=time_of)
            beyond = bisect_left(tweets, span.end, key=time_of)
            in_bin = tweets[first:beyond]
            bins.append(Bin(span.start, span.end, len(in_bin), count_retweets(in_bin)))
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
