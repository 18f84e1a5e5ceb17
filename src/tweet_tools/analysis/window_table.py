"""The table by window: at each tick, describe the tweets in the window that ends there."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from itertools import chain
from typing import NamedTuple

from average_degree import END_OF_TIME, HashtagWindow, format_degree
from tweet_tools.analysis.accounts import Tweet, time_of
from tweet_tools.analysis.calendar import Schedule, WindowSpan
from tweet_tools.analysis.counts import TweetCounts, most_used

RISE = 3  # The least score of a rising hashtag, in standard deviations of chance.
RISING_SHOWN = 3
TOP_SHOWN = 5


class TableRow(NamedTuple):
    """docs/trends.md says what each column means."""

    time: str
    nodes: int
    edges: int
    average_degree: float
    shared_degree: float
    tweets: int
    retweets: int
    authors: int | None
    largest_component: int
    top: str
    rising: str
    partial: int
    start: str


class Rising(NamedTuple):
    tag: str
    score: float


class RollingWindow:
    """Feeds a `HashtagWindow`, and keeps the tweets of its window and of the one before."""

    def __init__(
        self, window: HashtagWindow, schedule: Schedule, *, counts_authors: bool = True
    ) -> None:
        self.window = window
        self.window.seconds = schedule.longest
        self.schedule = schedule
        self.counts_authors = counts_authors
        self.now = self.new_period()
        self.before = TweetCounts()
        self.fresh: list[Tweet] = []  # Read since the last tick, and in neither period yet.
        self.tick = 0  # The one being described, or else the next; 0 before the first tweet.
        self.span = WindowSpan(0, 0, 0)  # The window that ends there.
        self.first = END_OF_TIME  # The time of the oldest tweet that was not late,
        self.last = 0  # and of the newest.
        self.has_authors = False
        self.was_empty = False  # Whether the window at the tick before had no tweets.

    def new_period(self) -> TweetCounts:
        return TweetCounts(counts_pairs=True, counts_authors=self.counts_authors)

    def ticks(self, batches: Iterable[list[Tweet]]) -> Iterator[int]:
        """Yield each tick as the clock reaches it, but of a run without tweets only the first.
        Until the next is asked for, this object describes the window that ends there."""
        window = self.window
        for tweet in chain.from_iterable(batches):
            time = tweet.time
            if time > self.last:
                self.last = time
            if time >= self.tick:
                yield from self.ticks_up_to(time)
            if time != window.clock or len(tweet.tags) > 1:  # Most tweets can change nothing there.
                window.add(time, tweet.tags)
                if time < window.clock - window.seconds:
                    continue  # It is late.
            if time < self.first:
                self.first = time
            if time >= self.span.earlier_start:
                self.fresh.append(tweet)
            if tweet.author:
                self.has_authors = True
        if self.tick:
            yield from self.close_tick()

    def ticks_up_to(self, time: int) -> Iterator[int]:
        if not self.tick:
            self.aim_after(time)
        while self.tick <= time:
            yield from self.close_tick()
            skip_to = self.tick if self.now.tweets else time  # An empty window stays empty.
            self.aim_after(skip_to)

    def aim_after(self, time: int) -> None:
        self.span = self.schedule.span_after(time)
        if self.span.start >= self.tick:  # None of the graph's tweets will be in that window.
            self.window.clear()
        self.tick = self.span.end
        self.window.seconds = self.span.end - self.span.start  # Months differ, and some days.

    def close_tick(self) -> Iterator[int]:
        """Move the window's end to the tick, and yield that unless a run of empty ones goes on."""
        self.window.advance(self.tick)
        self.move_periods()
        if self.now.tweets or not self.was_empty:
            self.was_empty = not self.now.tweets
            yield self.tick

    def move_periods(self) -> None:
        start = self.span.start
        earlier_start = self.span.earlier_start
        # Where all of a period goes at once, its counts need not be undone tweet by tweet.
        if self.before.lies_within(0, earlier_start):
            self.before = TweetCounts()
            if self.now.lies_within(earlier_start, start):
                self.before = self.now
                self.before.count_only_hashtags()
                self.now = self.new_period()
        fresh = sorted(self.fresh, key=time_of)
        self.fresh = []
        too_old = bisect_left(fresh, start, key=time_of)
        self.before.add(self.now.remove_before(start))
        self.before.add(fresh[:too_old])
        self.before.remove_before(earlier_start)
        self.now.add(fresh[too_old:])

    @property
    def is_partial(self) -> bool:
        return self.span.start < self.first or self.tick > self.last + 1

    @property
    def shared_edges(self) -> int:
        """How many edges two or more voices used."""
        return len(self.now.pairs.shared)

    def shared_degree(self) -> float:
        nodes = set(chain.from_iterable(self.now.pairs.shared))
        return float(format_degree(len(nodes), self.shared_edges))

    def rising(self) -> list[Rising]:
        """Return the hashtags that gained the most voices, beyond what the volume gained."""
        if self.span.earlier_start < self.first or self.before.originals == 0:
            return []
        volume_before = self.before.originals
        volume = max(self.now.originals, volume_before)  # Its fall makes nothing rise.
        squares = {}  # Of their scores. One division of whole numbers keeps ties as ties.
        for tag in self.now.tags.shared:
            now = self.now.tags.voices(tag)
            if now < RISE**2:  # Too few, even if it had none before.
                continue
            before = self.before.tags.voices(tag)
            # The manual's score, multiplied out.
            gain = now * volume_before - before * volume
            square = gain**2 / ((now + before) * volume * volume_before)
            if gain > 0 and square >= RISE**2:
                squares[tag] = square
        best = nsmallest(RISING_SHOWN, squares, key=lambda tag: (-squares[tag], tag))
        return [Rising(tag, squares[tag] ** 0.5) for tag in best]

    def row(self) -> TableRow:
        import networkx

        components = networkx.connected_components(self.window.graph)
        uses = self.now.tags.uses
        top = [f"{tag}:{uses[tag]}" for tag in most_used(uses, TOP_SHOWN)]
        rising = [each.tag for each in self.rising()]
        return TableRow(
            time=self.schedule.zone.spell(self.tick),
            nodes=len(self.window.graph),
            edges=self.window.edges,
            average_degree=float(self.window.average_degree),
            shared_degree=self.shared_degree(),
            tweets=len(self.now.tweets),
            retweets=self.now.retweets,
            authors=self.now.known_authors() if self.has_authors else None,
            largest_component=max(map(len, components), default=0),
            top=" ".join(top),
            rising=" ".join(rising),
            partial=int(self.is_partial),
            start=self.schedule.zone.spell(self.span.start),
        )
