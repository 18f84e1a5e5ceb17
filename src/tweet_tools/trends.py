"""At each tick, what was in the window: the rows of `hashtag-trends`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial
from heapq import nlargest, nsmallest
from itertools import chain, pairwise

from average_degree import UNITS, HashtagWindow, Json, format_degree, format_time
from tweet_tools.counts import TIME, Period
from tweet_tools.voices import Tweet

COLUMNS = """time nodes edges average_degree shared_degree tweets retweets authors largest_component
    top rising partial""".split()
RISE = 3  # The least score of a rising hashtag, in standard deviations of chance.
SCREEN = 30  # Rows.
ROUND_STEPS = [
    *(1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(86400 * days for days in (1, 2, 7, 14, 30, 90, 180, 365, 3650)),
]


def spell_step(seconds: int) -> str:
    return next(f"{seconds // UNITS[u]}{u}" for u in "dhms" if seconds % UNITS[u] == 0)


def round_step(times: Iterable[int], window: int | None) -> int:
    """Return the finest round step that gives at most a screenful of rows."""
    ordered = sorted(set(times))

    def fits(step: int) -> bool:
        seconds, rows = max(60, step) if window is None else max(window, step), 1
        for a, b in pairwise(ordered):  # A gap gets one row, once the window has emptied.
            if (rows := rows + min(b // step, (a + seconds) // step + 1) - a // step) > SCREEN:
                return False
        return True

    return next(filter(fits, ROUND_STEPS), ROUND_STEPS[-1])


class Trends:
    """Feeds a `HashtagWindow`, and keeps the tweets of its window and of the one before."""

    def __init__(self, window: HashtagWindow, step: int, authors: bool = True) -> None:
        self.window, self.step = window, step  # The step may grow between ticks.
        self.new_period = partial(Period, pairs=True, authors=authors)
        self.now, self.before = self.new_period(), Period()
        self.fresh: list[Tweet] = []  # Read since the last tick.
        self.tick = 0  # The latest, or the next while tweets are being read.
        self.first, self.last = 2**63, 0  # The times of the oldest and the newest tweet.
        self.has_authors = False

    def ticks(self, batches: Iterable[list[Tweet]]) -> Iterator[int]:
        """Yield each tick as the clock reaches it, but of a run without tweets only the first.
        Until the next is asked for, this object describes the window that ends there."""
        window, seconds, was_empty = self.window, self.window.seconds, False
        for tweet in chain.from_iterable(batches):
            time, tags = tweet[0], tweet[1]
            if time != window.clock or not self.tick:  # Most tweets are of the clock's second.
                self.last = max(self.last, time)
                while self.tick <= time:
                    if self.tick and (self.close() or not was_empty):
                        was_empty = not self.now.tweets
                        yield self.tick
                    after = self.tick if self.now.tweets else time
                    self.tick = (after // self.step + 1) * self.step
                window.add(time, tags)
                if time < window.clock - seconds:
                    continue
                self.first = min(self.first, time)
            elif len(tags) > 1:
                window.add(time, tags)
            if time >= self.tick - 2 * seconds:
                self.fresh.append(tweet)
            if tweet[2]:
                self.has_authors = True
        if self.tick and (self.close() or not was_empty):
            yield self.tick

    def close(self) -> bool:
        """Move the window's end to the tick. Return whether it holds any tweet."""
        self.window.advance(self.tick)
        start = self.tick - self.window.seconds
        earlier, old = start - self.window.seconds, self.now.tweets
        if self.before.tweets and self.before.tweets[-1][0] < earlier:
            self.before = Period()
        if old and not self.before.tweets and earlier <= old[0][0] and old[-1][0] < start:
            self.before, self.now = self.now, self.new_period()  # It all moves on, counts and all.
            self.before.pairs = self.before.authors = None
        fresh, self.fresh = sorted(self.fresh, key=TIME), []
        cut = bisect_left(fresh, start, key=TIME)
        self.before.add(self.now.remove_before(start))
        self.before.add(fresh[:cut])
        self.before.remove_before(earlier)
        self.now.add(fresh[cut:])
        return bool(self.now.tweets)

    @property
    def partial(self) -> bool:
        return self.tick - self.window.seconds < self.first or self.tick > self.last + 1

    @property
    def shared(self) -> tuple[int, int]:
        """The nodes and edges of the graph of those edges that two or more voices used."""
        edges = self.now.pairs.shared if self.now.pairs else set()
        return len(set(chain.from_iterable(edges))), len(edges)

    def rising(self) -> list[tuple[str, float]]:
        """Return up to three hashtags that gained the most voices, each with its score."""
        if self.tick - 2 * self.window.seconds < self.first:
            return []
        squares = []
        for tag in self.now.tags.shared:
            if (a := len(self.now.tags.voices[tag])) >= RISE**2:
                b = len(self.before.tags.voices.get(tag, ()))
                if a > b and (square := Fraction((a - b) ** 2, a + b)) >= RISE**2:
                    squares.append((-square, tag))
        return [(tag, float(-square) ** 0.5) for square, tag in nsmallest(3, squares)]

    def top(self) -> list[tuple[str, int]]:
        uses = self.now.tags.uses
        least = min(nlargest(5, uses.values()), default=0)
        leading = nsmallest(5, [(-count, tag) for tag, count in uses.items() if count >= least])
        return [(tag, -count) for count, tag in leading]

    def row(self) -> Json:
        import networkx

        graph, now, authors = self.window.graph, self.now, self.now.authors or {}
        values = (
            format_time(self.tick),
            len(graph),
            self.window.edges,
            float(self.window.average_degree),
            float(format_degree(*self.shared)),
            len(now.tweets),
            now.retweets,
            len(authors) - (None in authors) if self.has_authors else None,
            max(map(len, networkx.connected_components(graph)), default=0),
            " ".join(f"{tag}:{count}" for tag, count in self.top()),
            " ".join(tag for tag, _ in self.rising()),
            int(self.partial),
        )
        return dict(zip(COLUMNS, values, strict=True))
