"""Collect a picture's data in one pass over the tweets: the curves, and the window to draw."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure, HashtagWindow
from tweet_tools.analysis.calendar import (
    Length,
    Schedule,
    WindowOptions,
    WindowSpan,
    Zone,
    round_step,
    round_up,
)
from tweet_tools.analysis.counts import VoiceCounts, time_of
from tweet_tools.analysis.pipeline import Corpus, TrendsRun
from tweet_tools.analysis.topics import Topics, ranked
from tweet_tools.plot.data import (
    COLUMNS,
    CUT_SHARE,
    LEADING_TOPICS,
    MOST_CUTS,
    LeadingTopic,
    Point,
    ShownWindow,
    thin,
)

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

# Ticks between those of the table, so that the curves of a short span are smooth.


def _finer_steps(step: int) -> list[int]:
    """Return shorter steps that each divide the next, and this one.

    >>> _finer_steps(60)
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
    """The table's windows, and more of the same length that end between the table's ticks."""

    def __init__(self, every: Length | None, window: Length, zone: Zone) -> None:
        step = every or (window if window.count else Length(1))
        super().__init__(step, window, zone)
        self.finer: list[int] = []  # The step in use, and those to fall back on.
        if not every and not step.is_in_months:
            self.finer = _finer_steps(step.seconds)

    def span_after(self, time: int) -> WindowSpan:
        in_table = super().span_after(time)
        if not self.finer:
            return in_table
        step = self.finer[0]
        back = (in_table.end - time - 1) // step * step
        previous = super().span_after(in_table.start - 1)
        return WindowSpan(  # A start must never move back, as it could after a day of 23 hours.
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


# The window that --at asks for: that of a time, or of the peak.


LEAST_ROOM = 1024  # Tweets.


class WindowSnapshot(NamedTuple):
    """The window at an earlier moment: the first `length` tweets of a list that only grows."""

    tweets: list[Tweet]
    length: int
    end: int


class WindowFinder:
    """Watches the tweets pass, and keeps those of the window that --at asks for."""

    def __init__(self, schedule: Schedule, at: int | None) -> None:
        self.at = at  # None for the peak.
        self.zone = schedule.zone
        seconds = schedule.window.seconds if at is None else at - schedule.start_before(at)
        self.window = HashtagWindow(max(seconds, 0))
        self.peak = -1.0
        # The window's tweets with hashtags, and a few older ones. To drop those, a new list is
        # made, so a snapshot can remember a window without copying it.
        self.recent: list[Tweet] = []
        self.room = LEAST_ROOM
        self.snapshot: WindowSnapshot | None = None

    def watch(self, batches: Iterable[list[Tweet]]) -> Iterator[list[Tweet]]:
        for tweets in batches:
            for tweet in tweets:
                self.take(tweet)
            yield tweets

    def take(self, tweet: Tweet) -> None:
        window = self.window
        if self.at is not None and not self.snapshot and tweet.time > self.at:
            self.snapshot = self.snapshot_at(self.at)
        if tweet.hashtags:
            self.recent.append(tweet)
        if self.at is not None:
            window.advance(tweet.time)
        elif tweet.time > window.clock or len(tweet.hashtags) > 1:
            window.add(tweet.time, tweet.hashtags)
            degree = float(window.average_degree)
            if degree > self.peak:
                self.peak = degree
                self.snapshot = self.snapshot_at(window.clock)
        if len(self.recent) > self.room:
            self.recent = self.within_window(self.snapshot_at(window.clock))
            self.room = LEAST_ROOM + 2 * len(self.recent)

    def snapshot_at(self, end: int) -> WindowSnapshot:
        return WindowSnapshot(self.recent, len(self.recent), end)

    def within_window(self, snapshot: WindowSnapshot) -> list[Tweet]:
        start = snapshot.end - self.window.seconds
        return [tweet for tweet in snapshot.tweets[: snapshot.length] if tweet.time >= start]

    def shown(self, first: int, last: int) -> ShownWindow:
        """Return what was asked for, given the times of the first and last tweets."""
        seconds = self.window.seconds
        if self.at is not None and not first <= self.at <= last + seconds:
            span = f"{self.zone.spell(first)} to {self.zone.spell(last)}"
            raise Failure(f"--at is outside the tweets; choose a time from {span}")
        snapshot = self.snapshot or self.snapshot_at(self.at or last)
        why = "the window at the peak" if self.at is None else "the window"
        return ShownWindow(snapshot.end - seconds, snapshot.end, why, self.within_window(snapshot))


# The points of the curves.


FINE = 400  # Ticks. While the tweets span fewer windows, the curves get ticks between those.
MOST_POINTS = 100 * COLUMNS


class WindowScore(NamedTuple):
    """How well a window would do for the picture. A higher one is better."""

    is_full: bool
    shared_edges: int
    edges: int  # They count only while none is shared.

    @property
    def why(self) -> str:
        window = "full window" if self.is_full else "window"
        links = "shared links" if self.shared_edges else "links"
        return f"the {window} with the most {links}"


class PlotCollector:
    """Collects the points of the curves, and the tweets of the window to draw.

    `at` is a time, "peak", "all", or None for the full window with the most shared edges.
    """

    def __init__(self, run: TrendsRun, length: Length, at: int | str | None) -> None:
        self.at = at
        self.schedule = FinerSchedule(run.window_options.every, length, run.window_options.zone)
        self.window = run.rolling_window(self.schedule)
        self.corpus = Corpus(run)
        self.points: list[Point] = []
        self.is_finished = False
        self.finder = None
        if isinstance(at, int):
            self.finder = WindowFinder(self.schedule, at)
        elif at == "peak":
            self.finder = WindowFinder(self.schedule, None)
        self.best: ShownWindow | None = None
        self.best_score = WindowScore(is_full=False, shared_edges=0, edges=0)

    def feed(self, batches: Iterable[list[Tweet]]) -> None:
        batches = self.corpus.watch(batches)
        if self.finder:
            batches = self.finder.watch(batches)
        for tick in self.window.ticks(batches):
            is_in_table = self.schedule.is_in_table(tick) or tick > self.window.last
            self.points.append(self.point(with_rising=is_in_table))
            if is_in_table and self.at is None:
                self.consider_window()
            if self.schedule.finer and len(self.points) > FINE:
                self.coarsen()
            if len(self.points) > MOST_POINTS:
                self.points = thin(self.points)
        self.is_finished = True

    def finish(self) -> None:
        """Close the last window, if Ctrl-C has left it open."""
        if not self.is_finished:
            self.feed([])

    def point(self, *, with_rising: bool) -> Point:
        window = self.window
        return Point(
            window.tick,
            degree=window.average_degree(),
            shared=window.shared_degree(),
            tweets=len(window.now.tweets),
            retweets=window.now.retweets,
            partial=window.is_partial,
            rising=tuple(window.rising()) if with_rising else (),
            start=window.span.start,
        )

    def coarsen(self) -> None:
        self.schedule.coarsen()
        has_tick = self.schedule.has_tick
        self.points = [point for point in self.points if has_tick(point.time) or not point.tweets]

    def consider_window(self) -> None:
        """Remember this window if it has an edge, and a higher score than any before it."""
        window = self.window
        score = WindowScore(
            is_full=not window.is_partial,
            shared_edges=window.shared_edges,
            edges=0 if window.shared_edges else window.edges,
        )
        if window.edges and score > self.best_score:
            self.best_score = score
            self.best = ShownWindow(
                window.span.start, window.tick, score.why, window.now.tweets.copy()
            )

    def shown(self) -> ShownWindow | None:
        if not self.window.tick:
            return None
        first, last = self.window.first, self.window.last
        if self.finder:
            return self.finder.shown(first, last)
        if self.best:
            return self.best
        tweets = self.corpus.tweets
        if tweets:
            first = min(first, tweets[0].time)  # It may have come late.
        return ShownWindow(first, last, "the whole period", tweets, is_whole_period=True)


# Choosing the length of the window.

MOST_WINDOWS = 100  # Along the time axis.
FAR_TOO_MANY = 1000


def window_for(
    batches: Iterable[list[Tweet]], window_options: WindowOptions, *, resolution: int
) -> Length:
    """Return the window that the table would choose. But the table skips all gaps and the picture
    draws most, so bursts get a longer one; and so do times that are rounded to a grain."""
    times = sorted(set(map(time_of, chain.from_iterable(batches))))
    as_in_table = window_options.window_for(round_step(times, window_options))
    return round_up(max(as_in_table.seconds, _drawn_span(times) // MOST_WINDOWS, resolution))


def _drawn_span(times: list[int]) -> int:
    gaps = [later - earlier for earlier, later in pairwise(times)]
    span = sum(gaps)
    cut = [gap for gap in nlargest(MOST_CUTS, gaps) if gap > CUT_SHARE * span]
    return span - sum(cut)


def advice(collector: PlotCollector) -> Iterator[str]:
    span = collector.window.last - collector.window.first
    if len(collector.points) > FAR_TOO_MANY and span > FAR_TOO_MANY * collector.schedule.longest:
        longer = round_up(span // MOST_WINDOWS)
        yield f"The window is short for so long a time; try --window {longer}."


# The voices of the leading topics in each window.


ANY_KEY = "topic"  # A `VoiceCounts` counts by key, and here there is only one.


class TopicCurves(NamedTuple):
    """The leading topics, and their voices at each point."""

    topics: list[LeadingTopic]
    points: list[Point]  # With their `topic_voices`.


def topic_curves(topics: Topics, tweets: list[Tweet], points: list[Point]) -> TopicCurves:
    groups = topics.grouped(tweets)
    names = [group.name for group in ranked(groups)[:LEADING_TOPICS]]
    curves = [_voices_over_time(groups[name], points) for name in names]
    return TopicCurves(
        topics=[LeadingTopic(name, topics.leading_tags[name]) for name in names],
        points=[
            point._replace(topic_voices=tuple(voices))
            for point, *voices in zip(points, *curves, strict=True)
        ],
    )


def _voices_over_time(tweets: list[Tweet], points: list[Point]) -> Iterator[int]:
    """Slide the points' window over one topic's tweets. Both are in time order."""
    usage = VoiceCounts[str]()
    added = removed = 0
    for point in points:
        first = bisect_left(tweets, point.start, lo=removed, key=time_of)
        beyond = bisect_left(tweets, point.time, lo=added, key=time_of)
        for tweet in tweets[added:beyond]:
            usage.add([ANY_KEY], tweet)
        for tweet in tweets[removed:first]:
            usage.remove([ANY_KEY], tweet)
        added, removed = beyond, first
        yield usage.voices(ANY_KEY)
