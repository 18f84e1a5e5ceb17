"""One pass over the tweets: the points of the curves, and the tweets of the window to show."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from average_degree import HashtagWindow
from tweet_tools.analysis.corpus import Corpus
from tweet_tools.analysis.lengths import Length
from tweet_tools.analysis.schedule import Spacing
from tweet_tools.analysis.trends import Trends
from tweet_tools.analysis.voices import Tweet
from tweet_tools.figure.contents import COLUMNS, Point, Shown, thin
from tweet_tools.figure.finer import FinerSchedule
from tweet_tools.figure.watcher import Watcher

FINE = 400  # Ticks. While the tweets span fewer windows, the curves get ticks between those.
MOST_POINTS = 100 * COLUMNS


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


class Recording:
    """`at` is a time, "peak", "all", or None for the full window with the most shared edges."""

    def __init__(
        self, window: HashtagWindow, length: Length, spacing: Spacing, at: int | str | None
    ) -> None:
        self.at = at
        self.schedule = FinerSchedule(spacing.every, length, spacing.zone)
        self.trends = Trends(window, self.schedule, counts_authors=False)
        self.corpus = Corpus()
        self.points: list[Point] = []
        self.is_finished = False
        self.watcher = None
        if isinstance(at, int):
            self.watcher = Watcher(self.schedule, at)
        elif at == "peak":
            self.watcher = Watcher(self.schedule, None)
        self.best: Shown | None = None
        self.best_merit = Merit(is_full=False, shared_edges=0, edges=0)

    def feed(self, batches: Iterable[list[Tweet]]) -> None:
        batches = self.corpus.watch(batches)
        if self.watcher:
            batches = self.watcher.watch(batches)
        for tick in self.trends.ticks(batches):
            is_in_table = self.schedule.is_in_table(tick) or tick > self.trends.last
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
        trends = self.trends
        return Point(
            trends.tick,
            degree=float(trends.window.average_degree),
            shared=trends.shared_degree(),
            tweets=len(trends.now.tweets),
            retweets=trends.now.retweets,
            partial=trends.is_partial,
            rising=tuple(trends.rising()) if with_rising else (),
            start=trends.span.start,
        )

    def coarsen(self) -> None:
        self.schedule.coarsen()
        has_tick = self.schedule.has_tick
        self.points = [point for point in self.points if has_tick(point.time) or not point.tweets]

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
            self.best = Shown(trends.span.start, trends.tick, merit.why, trends.now.tweets.copy())

    def shown(self) -> Shown | None:
        if not self.trends.tick:
            return None
        first, last = self.trends.first, self.trends.last
        if self.watcher:
            return self.watcher.shown(first, last)
        if self.best:
            return self.best
        tweets = self.corpus.tweets
        if tweets:
            first = min(first, tweets[0].time)  # It may have come late.
        return Shown(first, last, "the whole period", tweets, is_whole_period=True)
