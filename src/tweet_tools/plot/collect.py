"""Collect a picture's data from the tweets: the curves, and the window to draw."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from average_degree import Failure, HashtagWindow
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.baseline import Baseline
from tweet_tools.analysis.calendar import Length, Schedule, round_step, round_up
from tweet_tools.analysis.counts import VoiceCounts, time_of
from tweet_tools.analysis.pipeline import Corpus, TrendsRun
from tweet_tools.analysis.topics import Topics, ranked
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
from tweet_tools.plot.volume import volume_of_tweets

# The window that --at asks for: that of a time, or of the peak. The tweets come as they were read.


def window_ending_at(end: int, tweets: list[Tweet], schedule: Schedule) -> ShownWindow:
    """Return the tweets that the table's row for a time would have. They all lie before it."""
    start = schedule.start_before(end)
    arrived = takewhile(lambda tweet: tweet.time < end, tweets)
    within = [tweet for tweet in arrived if tweet.time >= start]
    return ShownWindow(start, end, "the window", within)


def _window_at_peak(tweets: list[Tweet], seconds: int) -> ShownWindow:
    """Return the challenge's window after the tweet that first brought the highest degree."""
    window = HashtagWindow(seconds)
    peak = -1.0
    tweets_up_to_peak = 0
    end = 0
    for number, tweet in enumerate(tweets, 1):
        if tweet.time > window.clock or len(tweet.hashtags) > 1:
            window.add(tweet.time, tweet.hashtags)
            degree = float(window.average_degree)
            if degree > peak:
                peak = degree
                tweets_up_to_peak = number
                end = window.clock
    start = end - seconds
    within = [tweet for tweet in tweets[:tweets_up_to_peak] if tweet.time >= start]
    return ShownWindow(start, end, "the window at the peak", within)


# The points of the curves.


MOST_POINTS = 100 * COLUMNS


class WindowScore(NamedTuple):
    """How well a window would do for the picture. A higher one is better."""

    shared_edges: int
    edges: int  # Compared only between windows that have no shared edge.

    @property
    def why(self) -> str:
        links = "shared links" if self.shared_edges else "links"
        return f"the window with the most {links}"


class CollectOptions(NamedTuple):
    """The user's --at, --samples and --no-baseline."""

    at: int | str | None
    samples: int | None
    has_baseline: bool


class PlotCollector:
    """Collects the points of the curves, and the tweets of the window to draw.

    `at` is a time, "peak", "all", or None for the window with the most shared edges.
    """

    def __init__(
        self, corpus: Corpus, length: Length, at: int | str | None, baseline: Baseline | None
    ) -> None:
        self.corpus = corpus
        self.baseline = baseline
        self.run = corpus.run
        self.at = at
        window_options = self.run.window_options
        step = window_options.every or (length if length.count else Length(1))
        self.schedule = Schedule(step, length, window_options.zone)
        self.window = self.run.rolling_window(self.schedule)
        self.points: list[Point] = []
        self.best: ShownWindow | None = None
        self.best_score = WindowScore(shared_edges=0, edges=0)

    def count_windows(self) -> None:
        """Add a point for each window, and remember the best window unless the user chose one."""
        for _ in self.window.ticks([self.corpus.as_read]):
            self.points.append(self.point())
            if self.at is None:
                self.consider_window()
            if len(self.points) > MOST_POINTS:
                self.points = thin(self.points)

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
            messages=window.now.messages,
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

    @property
    def settings(self) -> PlotSettings:
        return PlotSettings(
            window=self.schedule.window,
            window_options=self.run.window_options,
            filters=self.run.filters,
            has_inferred_retweets=self.run.has_inferred_retweets,
            samples=self.baseline.samples if self.baseline else None,
        )

    def contents(self) -> PlotData:
        """Return all that the picture shows, once the windows have been counted."""
        points = thin(self.points)
        if self.baseline:
            with self.run.showing_step("sampling the baseline"):
                points = _with_bands(points, self.baseline)
        with self.run.showing_step("finding the topics"):
            return self.contents_with(points, self.corpus.topics)

    def contents_with(self, points: list[Point], topics: Topics) -> PlotData:
        settings = self.settings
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
            contents.volume = volume_of_tweets(
                self.corpus.tweets, contents.stretches, settings.zone, precision=precision
            )
        return contents

    def shown(self) -> ShownWindow | None:
        if not self.window.tick:
            return None
        if isinstance(self.at, int):
            self.check_at(self.at)
            return window_ending_at(self.at, self.corpus.as_read, self.schedule)
        if self.at == "peak":
            return _window_at_peak(self.corpus.as_read, self.schedule.window.seconds)
        if self.best:
            return self.best
        first = self.window.first
        tweets = self.corpus.tagged
        if tweets:
            first = min(first, tweets[0].time)  # The oldest tweet may have come late.
        last = self.window.last
        return ShownWindow(first, last, "the whole period", tweets, is_whole_period=True)

    def check_at(self, end: int) -> None:
        """Refuse a window that ends before the first tweet, or starts after the last."""
        if end <= self.window.first or self.schedule.start_before(end) > self.window.last:
            first = self.schedule.zone.spell(self.window.first)
            last = self.schedule.zone.spell(self.window.last)
            raise Failure(
                f"--at is outside the tweets, which are from {first} to {last}; give the time at "
                "which the window ends, which is after its tweets"
            )


def collect(run: TrendsRun, options: CollectOptions) -> PlotCollector:
    """Count the windows of all that a run has read."""
    with run.showing_step("matching duplicates, accounts and retweets"):
        corpus = Corpus(run)
    with run.showing_step("counting the windows"):
        baseline = Baseline(corpus.tweets, options.samples) if options.has_baseline else None
        collector = PlotCollector(corpus, window_for(corpus), options.at, baseline)
        collector.count_windows()
    return collector


def _with_bands(points: list[Point], baseline: Baseline) -> list[Point]:
    bands = baseline.bands_by_size(point.messages for point in points)
    return [point._replace(band=bands[point.messages]) for point in points]


# Choosing the length of the window.

MOST_WINDOWS = 100  # Along the time axis.
FAR_TOO_MANY = 1000


def window_for(corpus: Corpus) -> Length:
    """Return the user's window, or else choose one and say so in the summary.

    The choice starts from the table's. The table skips all silences and the picture draws most, so
    bursts get a longer window. The window is also no shorter than the precision of the times.
    """
    run = corpus.run
    window_options = run.window_options
    if window_options.window:
        return window_options.window
    if window_options.every:
        return window_options.window_for(window_options.every)
    times = sorted(set(map(time_of, corpus.tweets)))
    as_in_table = window_options.window_for(round_step(times, window_options))
    window = round_up(max(as_in_table.seconds, _drawn_span(times) // MOST_WINDOWS, run.precision))
    run.note([f"The window is {window}; choose another with --window."])
    return window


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
    tweets = corpus.tagged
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
            tweets=len(corpus.tweets),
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
