"""One pass over the tweets: the points of the curves, and the tweets of the window to show."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from average_degree import Failure, HashtagWindow
from tweet_reader.fields.iso_time import format_time
from tweet_tools.analysis.trends import Trends
from tweet_tools.analysis.voices import Tweet, tags_of
from tweet_tools.figure.contents import COLUMNS, Point, Shown, thin

FINE = 400  # Ticks. While the tweets span fewer windows, the curves get ticks between those.
MOST_POINTS = 100 * COLUMNS
LEAST_ROOM = 1024  # Tweets.


def finer_steps(step: int) -> list[int]:
    """Return steps that each divide the next, up to this one.

    >>> finer_steps(60)
    [1, 5, 10, 30, 60]
    """
    steps = [step]
    finest = step
    for factor in (2, 3, 2, 5, 5):
        if finest % factor == 0 and step // finest < 60:
            finest //= factor
            steps.insert(0, finest)
    return steps


class Merit(NamedTuple):
    """How well a window would do for the picture. A higher one is better."""

    is_full: bool
    shared_edges: int
    edges: int  # They count only while none is shared.

    @property
    def why(self) -> str:
        window = "full window" if self.is_full else "window"
        links = "shared links" if self.shared_edges else "links"
        return f"the {window} with the most {links}"


class Mark(NamedTuple):
    """A window as it once stood: so many tweets of a list that has only grown since."""

    tweets: list[Tweet]
    length: int
    end: int


class Watcher:
    """Keeps the tweets that --at asks for: those of a time, of the "peak", or "all"."""

    def __init__(self, seconds: int, at: int | str) -> None:
        self.at = at
        self.window = HashtagWindow(seconds)
        self.peak = -1.0
        # The window's tweets with hashtags, and a few older ones. To drop those, a new list is
        # made, so a mark can remember a window without copying it.
        self.recent: list[Tweet] = []
        self.room = LEAST_ROOM
        self.mark: Mark | None = None

    def watch(self, batches: Iterable[list[Tweet]]) -> Iterator[list[Tweet]]:
        for tweets in batches:
            if self.at == "all":
                self.recent += filter(tags_of, tweets)
            else:
                for tweet in tweets:
                    self.take(tweet)
            yield tweets

    def take(self, tweet: Tweet) -> None:
        window = self.window
        if isinstance(self.at, int) and not self.mark and tweet.time > self.at:
            self.mark = self.mark_at(self.at)
        if tweet.tags:
            self.recent.append(tweet)
        if self.at != "peak":
            window.advance(tweet.time)
        elif tweet.time > window.clock or len(tweet.tags) > 1:
            window.add(tweet.time, tweet.tags)
            degree = float(window.average_degree)
            if degree > self.peak:
                self.peak = degree
                self.mark = self.mark_at(window.clock)
        if len(self.recent) > self.room:
            self.recent = self.within_window(self.mark_at(window.clock))
            self.room = LEAST_ROOM + 2 * len(self.recent)

    def mark_at(self, end: int) -> Mark:
        return Mark(self.recent, len(self.recent), end)

    def within_window(self, mark: Mark) -> list[Tweet]:
        start = mark.end - self.window.seconds
        return [tweet for tweet in mark.tweets[: mark.length] if tweet.time >= start]

    def shown(self, first: int, last: int) -> Shown:
        """Return what was asked for, given the times of the first and last tweets."""
        if self.at == "all":
            return whole_period(first, last, self.recent)
        seconds = self.window.seconds
        if isinstance(self.at, int) and not first <= self.at <= last + seconds:
            span = f"{format_time(first)} to {format_time(last)}"
            raise Failure(f"--at is outside the tweets; choose a time from {span}")
        mark = self.mark or self.mark_at(int(self.at))
        why = "the window at the peak" if self.at == "peak" else "the window"
        return Shown(mark.end - seconds, mark.end, why, self.within_window(mark))


def whole_period(first: int, last: int, tweets: list[Tweet]) -> Shown:
    return Shown(first, last, "the whole period", tweets, is_whole_period=True)


class Recording:
    """`at` is a time, "peak", "all", or None for the full window with the most shared edges."""

    def __init__(self, window: HashtagWindow, every: int | None, at: int | str | None) -> None:
        self.seconds = window.seconds
        self.table_step = every or max(window.seconds, 1)  # As `hashtag-trends` would have it.
        first_step, *self.coarser_steps = [every] if every else finer_steps(self.table_step)
        self.trends = Trends(window, first_step, counts_authors=False)
        self.points: list[Point] = []
        self.watcher = None if at is None else Watcher(window.seconds, at)
        self.best: Shown | None = None
        self.best_merit = Merit(is_full=False, shared_edges=0, edges=0)

    def feed(self, batches: Iterable[list[Tweet]]) -> None:
        if self.watcher:
            batches = self.watcher.watch(batches)
        for tick in self.trends.ticks(batches):
            is_in_table = tick % self.table_step == 0 or tick > self.trends.last
            self.points.append(self.point(with_rising=is_in_table))
            if is_in_table and not self.watcher:
                self.consider_window()
            if self.coarser_steps and len(self.points) > FINE:
                self.coarsen()
            if len(self.points) > MOST_POINTS:
                self.points = thin(self.points)

    def point(self, *, with_rising: bool) -> Point:
        trends = self.trends
        return Point(
            trends.tick,
            degree=float(trends.window.average_degree),
            shared=trends.shared_degree(),
            tweets=len(trends.now.tweets),
            retweets=trends.now.retweets,
            partial=trends.is_partial,
            rising=tuple(trends.rising()) if with_rising else (),
        )

    def coarsen(self) -> None:
        step = self.coarser_steps.pop(0)
        self.trends.step = step
        self.points = [point for point in self.points if point.time % step == 0 or not point.tweets]

    def consider_window(self) -> None:
        """Remember the first window of the highest merit, if it has an edge."""
        trends = self.trends
        merit = Merit(
            is_full=not trends.is_partial,
            shared_edges=trends.shared_edges,
            edges=0 if trends.shared_edges else trends.window.edges,
        )
        if trends.window.edges and merit > self.best_merit:
            self.best_merit = merit
            start = trends.tick - self.seconds
            self.best = Shown(start, trends.tick, merit.why, trends.now.tweets.copy())

    def shown(self) -> Shown | None:
        if not self.trends.tick:
            return None
        if self.watcher:
            return self.watcher.shown(self.trends.first, self.trends.last)
        return self.best or whole_period(self.trends.first, self.trends.last, [])
