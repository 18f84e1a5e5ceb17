"""The tweets of the window that --at asks for: that of a time, or of the peak."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from average_degree import Failure, HashtagWindow
from tweet_tools.analysis.schedule import Schedule
from tweet_tools.analysis.voices import Tweet
from tweet_tools.figure.contents import Shown

LEAST_ROOM = 1024  # Tweets.


class Mark(NamedTuple):
    """A window as it once stood: so many tweets of a list that has only grown since."""

    tweets: list[Tweet]
    length: int
    end: int


class Watcher:
    def __init__(self, schedule: Schedule, at: int | None) -> None:
        self.at = at  # None for the peak.
        self.zone = schedule.zone
        seconds = schedule.window.seconds if at is None else at - schedule.start_before(at)
        self.window = HashtagWindow(max(seconds, 0))
        self.peak = -1.0
        # The window's tweets with hashtags, and a few older ones. To drop those, a new list is
        # made, so a mark can remember a window without copying it.
        self.recent: list[Tweet] = []
        self.room = LEAST_ROOM
        self.mark: Mark | None = None

    def watch(self, batches: Iterable[list[Tweet]]) -> Iterator[list[Tweet]]:
        for tweets in batches:
            for tweet in tweets:
                self.take(tweet)
            yield tweets

    def take(self, tweet: Tweet) -> None:
        window = self.window
        if self.at is not None and not self.mark and tweet.time > self.at:
            self.mark = self.mark_at(self.at)
        if tweet.tags:
            self.recent.append(tweet)
        if self.at is not None:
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
        seconds = self.window.seconds
        if self.at is not None and not first <= self.at <= last + seconds:
            span = f"{self.zone.spell(first)} to {self.zone.spell(last)}"
            raise Failure(f"--at is outside the tweets; choose a time from {span}")
        mark = self.mark or self.mark_at(self.at or last)
        why = "the window at the peak" if self.at is None else "the window"
        return Shown(mark.end - seconds, mark.end, why, self.within_window(mark))
