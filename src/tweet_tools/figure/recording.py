"""One pass over the tweets: the points of the curves, and the tweets of the window to show."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from average_degree import Failure, HashtagWindow, format_degree, format_time
from tweet_tools.trends import Trends
from tweet_tools.voices import Tweet

FINE = 400  # Ticks. While the tweets span fewer windows, the curves get ticks between those.
COLUMNS = 1500  # A curve needs no finer steps than a picture has pixels.


class Point(NamedTuple):
    """The window that ends at a tick. A series of `average-degree` has only the first two."""

    time: int
    degree: float
    shared: float | None = None
    tweets: int | None = None
    retweets: int = 0
    partial: bool = False
    rising: tuple[tuple[str, float], ...] = ()


class Shown(NamedTuple):
    """The stretch of time whose graph is drawn or written."""

    start: int
    end: int
    why: str
    tweets: list[Tweet]


def thin(points: list[Point]) -> list[Point]:
    """Keep the first, last and extreme points of each column of pixels."""
    if len(points) <= 4 * COLUMNS:
        return points
    busy = sum(b.time - a.time for a, b in pairwise(points) if a.degree or a.tweets)
    span = points[-1].time - points[0].time
    width = max(busy, span // 10) // COLUMNS + 1  # Long gaps are cut out of the picture.
    kept: list[Point] = []
    for _, group in groupby(points, lambda point: point.time // width):
        some = list(group)
        best = {some[0], some[-1], min(some, key=attrgetter("degree"))}
        best |= {max(some, key=lambda point: point[at] or 0) for at in (1, 2, 3)}
        best.add(max(some, key=lambda point: point.rising[0][1] if point.rising else 0))
        kept += sorted(best, key=attrgetter("time"))
    return kept


def finer_steps(step: int) -> list[int]:
    """Return steps that each divide the next, up to this one."""
    steps = [step]
    for factor in (2, 3, 2, 5, 5):
        if steps[0] % factor == 0 and step // steps[0] < 60:
            steps.insert(0, steps[0] // factor)
    return steps


class Recording:
    """`at` is a time, "peak", "all", or None for the full window with the most shared edges."""

    def __init__(self, window: HashtagWindow, every: int | None, at: int | str | None) -> None:
        self.seconds, self.at = window.seconds, at
        self.steps = [every] if every else finer_steps(max(window.seconds, 1))
        self.trends = Trends(window, self.steps[0], authors=False)
        self.points: list[Point] = []
        self.best: Shown | None = None
        self.score = (False, 0, 0)  # Of that: whether it is full, its shared edges, its edges.
        # Under `at`: the window's tweets and a few older ones. The list only grows, until a new
        # one replaces it, so a list and a length remember a window without copying it.
        self.recent: list[Tweet] = []
        self.chosen: tuple[list[Tweet], int, int] | None = None  # That list, its length, the clock.

    def feed(self, batches: Iterable[list[Tweet]]) -> None:
        trends, room = self.trends, 100 * COLUMNS
        for tick in trends.ticks(batches if self.at is None else self.watched(batches)):
            now, shared = trends.now, trends.shared
            in_table = tick % self.steps[-1] == 0 or tick > trends.last
            point = Point(
                tick,
                degree=float(trends.window.average_degree),
                shared=float(format_degree(*shared)),
                tweets=len(now.tweets),
                retweets=now.retweets,
                partial=trends.partial,
                rising=tuple(trends.rising()) if in_table else (),
            )
            self.points.append(point)
            if in_table and self.at is None:
                self.consider(shared[1], trends.window.edges)
            if self.steps[1:] and len(self.points) > FINE:
                del self.steps[0]
                trends.step = step = self.steps[0]
                self.points = [p for p in self.points if p.time % step == 0 or not p.tweets]
            if len(self.points) > room:
                self.points = thin(self.points)

    def consider(self, shared: int, edges: int) -> None:
        """Remember the first window with the most shared edges, or failing any, the most edges.
        A partial window counts only if no full one has an edge."""
        score, tick = (not self.trends.partial, shared, 0 if shared else edges), self.trends.tick
        if edges and score > self.score:
            why = f"the {'full ' * score[0]}window with the most {'shared ' * bool(shared)}links"
            self.score = score
            self.best = Shown(tick - self.seconds, tick, why, self.trends.now.tweets.copy())

    def watched(self, batches: Iterable[list[Tweet]]) -> Iterator[list[Tweet]]:
        """Pass the tweets on, keeping those that `at` asks for."""
        window, peak, room = HashtagWindow(self.seconds), -1.0, 1024
        for tweets in batches:
            for tweet in tweets if self.at != "all" else ():
                time, tags = tweet[:2]
                if isinstance(self.at, int) and not self.chosen and time > self.at:
                    self.chosen = self.recent, len(self.recent), self.at
                if tags:
                    self.recent.append(tweet)
                if time > window.clock or len(tags) > 1:
                    window.add(time, tags if self.at == "peak" else ())
                    if self.at == "peak" and (degree := float(window.average_degree)) > peak:
                        peak, self.chosen = degree, (self.recent, len(self.recent), window.clock)
                if len(self.recent) > room:
                    self.recent = [t for t in self.recent if t[0] >= window.clock - self.seconds]
                    room = 1024 + 2 * len(self.recent)
            if self.at == "all":
                self.recent += [tweet for tweet in tweets if tweet[1]]
            yield tweets

    def shown(self) -> Shown | None:
        first, last = self.trends.first, self.trends.last
        if not self.trends.tick:
            return None
        if self.at == "all":
            return Shown(first, last, "the whole period", self.recent)
        if self.at is None:
            return self.best or Shown(first, last, "the whole period", [])
        if isinstance(self.at, int) and not first <= self.at <= last + self.seconds:
            span = f"{format_time(first)} to {format_time(last)}"
            raise Failure(f"--at is outside the tweets; choose a time from {span}")
        tweets, length, end = self.chosen or (self.recent, len(self.recent), int(self.at))
        within = [tweet for tweet in tweets[:length] if tweet[0] >= end - self.seconds]
        why = "the window at the peak" if self.at == "peak" else "the window"
        return Shown(end - self.seconds, end, why, within)
