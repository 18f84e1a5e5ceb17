"""Collect a picture's data in one pass over the tweets: the curves, and the window to draw."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure, HashtagWindow
from tweet_tools.analysis.baseline import bands_by_size
from tweet_tools.analysis.calendar import Length, Schedule, WindowOptions, round_step, round_up
from tweet_tools.analysis.counts import VoiceCounts, time_of
from tweet_tools.analysis.pipeline import Corpus, TrendsRun
from tweet_tools.analysis.topics import Topics, ranked
from tweet_tools.analysis.window_table import Rising
from tweet_tools.plot.data import (
    COLUMNS,
    CUT_SHARE,
    LEADING_TOPICS,
    MOST_CUTS,
    LeadingTopic,
    PlotData,
    PlotSettings,
    Point,
    ShownWindow,
    TopicCoverage,
    thin,
)
from tweet_tools.plot.shown_graph import shown_graph
from tweet_tools.plot.volume import VolumeCounter

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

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


MOST_POINTS = 100 * COLUMNS


class WindowScore(NamedTuple):
    """How well a window would do for the picture. A higher one is better."""

    shared_edges: int
    edges: int  # They count only while none is shared.

    @property
    def why(self) -> str:
        links = "shared links" if self.shared_edges else "links"
        return f"the window with the most {links}"


class PlotCollector:
    """Collects the volume, the points of the curves, and the tweets of the window to draw.

    `at` is a time, "peak", "all", or None for the window with the most shared edges.
    """

    def __init__(self, run: TrendsRun, length: Length, at: int | str | None) -> None:
        self.run = run
        self.at = at
        step = run.window_options.every or (length if length.count else Length(1))
        self.schedule = Schedule(step, length, run.window_options.zone)
        self.window = run.rolling_window(self.schedule)
        self.corpus = Corpus(run)
        self.volume_counter = VolumeCounter()
        self.points: list[Point] = []
        self.is_finished = False
        self.finder = None
        if isinstance(at, int):
            self.finder = WindowFinder(self.schedule, at)
        elif at == "peak":
            self.finder = WindowFinder(self.schedule, None)
        self.best: ShownWindow | None = None
        self.best_score = WindowScore(shared_edges=0, edges=0)

    def feed(self, batches: Iterable[list[Tweet]]) -> None:
        batches = self.corpus.watch(batches)
        batches = self.volume_counter.watch(batches)
        if self.finder:
            batches = self.finder.watch(batches)
        for _ in self.window.ticks(batches):
            self.points.append(self.point())
            if self.at is None:
                self.consider_window()
            if len(self.points) > MOST_POINTS:
                self.points = thin(self.points)
        self.is_finished = True

    def finish(self) -> None:
        """Close the last window, if Ctrl-C has left it open."""
        if not self.is_finished:
            self.feed([])

    def point(self) -> Point:
        window = self.window
        return Point(
            window.tick,
            degree=window.average_degree(),
            shared=window.shared_degree(),
            tweets=len(window.now.tweets),
            retweets=window.now.retweets,
            partial=window.is_partial,
            rising=tuple(window.rising()),
            start=window.span.start,
        )

    def consider_window(self) -> None:
        """Remember this window if it has a higher score than any before it."""
        window = self.window
        score = WindowScore(
            shared_edges=window.shared_edges, edges=0 if window.shared_edges else window.edges
        )
        if score > self.best_score:
            self.best_score = score
            self.best = ShownWindow(
                window.span.start, window.tick, score.why, window.now.tweets.copy()
            )

    def contents(self, topics: Topics, settings: PlotSettings, *, baseline: bool) -> PlotData:
        """Return all that the picture shows, once the input has ended."""
        points = _with_spellings(thin(self.points), self.corpus.commonest_spellings)
        if baseline:
            points = _with_bands(points, self.corpus)
        curves = topic_curves(topics, self.corpus, points)
        shown = self.shown()
        precision = self.run.precision
        # A gap is drawn from the end of the last tweet's second, or of its day if times are dates.
        gaps = [gap._replace(start=gap.start + precision) for gap in self.run.gaps]
        contents = PlotData(
            points=curves.points,
            zone=settings.zone,
            window=settings.window,
            step=self.schedule.step.seconds,
            windows_are_consecutive=self.schedule.windows_are_consecutive,
            settings=settings,
            gaps=gaps,
            shown=shown,
            graph=shown_graph(shown, topics),
            topics=curves.topics,
            coverage=curves.coverage,
        )
        if points:
            contents.volume = self.volume_counter.volume(
                contents.stretches, settings.zone, precision=precision
            )
        return contents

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


def _with_spellings(points: list[Point], spellings: dict[str, str]) -> list[Point]:
    """Respell the rising hashtags, which were noted before the commonest spellings were known."""
    respelt = []
    for point in points:
        rising = tuple(Rising(spellings.get(tag, tag), score) for tag, score in point.rising)
        respelt.append(point._replace(rising=rising))
    return respelt


def _with_bands(points: list[Point], corpus: Corpus) -> list[Point]:
    sizes = [point.tweets or 0 for point in points]
    bands = bands_by_size(corpus.tweets, corpus.total, sizes)
    return [point._replace(band=bands[size]) for point, size in zip(points, sizes, strict=True)]


# Choosing the length of the window.

MOST_WINDOWS = 100  # Along the time axis.
FAR_TOO_MANY = 1000


def window_for(
    batches: Iterable[list[Tweet]], window_options: WindowOptions, *, precision: int
) -> Length:
    """Return the window that the table would choose. The table skips all silences and the picture
    draws most, so bursts get a longer window. It is also no shorter than the times' precision."""
    times = sorted(set(map(time_of, chain.from_iterable(batches))))
    as_in_table = window_options.window_for(round_step(times, window_options))
    return round_up(max(as_in_table.seconds, _drawn_span(times) // MOST_WINDOWS, precision))


def _drawn_span(times: list[int]) -> int:
    silences = [later - earlier for earlier, later in pairwise(times)]
    span = sum(silences)
    cut = [silence for silence in nlargest(MOST_CUTS, silences) if silence > CUT_SHARE * span]
    return span - sum(cut)


def advice(collector: PlotCollector) -> Iterator[str]:
    span = collector.window.last - collector.window.first
    if len(collector.points) > FAR_TOO_MANY and span > FAR_TOO_MANY * collector.schedule.longest:
        longer = round_up(span // MOST_WINDOWS)
        yield f"The window is short for such a long period; try --window {longer}."


# The voices of the leading topics in each window.


ANY_KEY = "topic"  # A `VoiceCounts` counts by key, and here there is only one.
LEAST_PERCENT = 1  # Of the tweets that have hashtags. A smaller topic is not drawn.


class TopicCurves(NamedTuple):
    """The leading topics, and their voices at each point."""

    topics: list[LeadingTopic]
    points: list[Point]  # With their `topic_voices`.
    coverage: TopicCoverage


def topic_curves(topics: Topics, corpus: Corpus, points: list[Point]) -> TopicCurves:
    tweets = corpus.tweets
    groups = topics.grouped(tweets)
    large = [group for group in ranked(groups) if 100 * group.tweets >= LEAST_PERCENT * len(tweets)]
    names = [group.name for group in large[:LEADING_TOPICS]]
    curves = [_voices_over_time(groups[name], points) for name in names]
    return TopicCurves(
        topics=[LeadingTopic(name, topics.leading_tags[name]) for name in names],
        points=[
            point._replace(topic_voices=tuple(voices))
            for point, *voices in zip(points, *curves, strict=True)
        ],
        coverage=TopicCoverage(
            tweets=corpus.total,
            topics=len(groups),
            in_any_topic=_count_distinct(groups.values()),
            in_leading_topics=_count_distinct(groups[name] for name in names),
        ),
    )


def _count_distinct(groups: Iterable[list[Tweet]]) -> int:
    """Count a tweet once, however many topics it touches."""
    return len(set(map(id, chain.from_iterable(groups))))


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
