"""The table by window: at each tick, describe the tweets in the window that ends there."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from itertools import chain, groupby
from typing import NamedTuple

from average_degree import END_OF_TIME
from tweet_reader.model.summary import Tally
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.accounts import RecentAccounts
from tweet_tools.analysis.calendar import Schedule, WindowSpan
from tweet_tools.analysis.counts import Pair, TweetCounts, author_of, degree_of, most_used, time_of

RISE = 3  # The least score of a rising hashtag, in standard deviations of chance.
RISING_SHOWN = 3
TOP_SHOWN = 5


class TableRow(NamedTuple):
    """One row of the table by window. docs/trends.md says what each column means."""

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
    """A hashtag that has gained voices since the window before."""

    tag: str
    score: float


class RollingWindow:
    """Counts the tweets of one window after another, and those of the window-length before each."""

    def __init__(self, schedule: Schedule, tally: Tally, *, is_linked: bool) -> None:
        """Unless the accounts of the whole input have been linked, they are linked by window."""
        self.schedule = schedule
        self.tally = tally
        self.tally.window_seconds = schedule.longest
        self.accounts = None if is_linked else RecentAccounts()
        self.now = TweetCounts(counts_all=True)
        self.before = TweetCounts(counts_all=False)
        self.fresh: list[Tweet] = []  # Read since the last tick, and not yet counted.
        self.span = WindowSpan(0, 0, 0)  # The window being described, or else the next one.
        self.first = END_OF_TIME  # The time of the oldest tweet that was not late,
        self.last = 0  # and of the newest.
        self.has_authors = False
        self.was_empty = False  # Whether the window at the tick before had no tweets.

    @property
    def tick(self) -> int:
        """The end of the window, or 0 before the first tweet."""
        return self.span.end

    def ticks(self, batches: Iterable[list[Tweet]]) -> Iterator[int]:
        """Yield each tick as the clock reaches it, but of a run without tweets only the first.
        Until the next is asked for, this object describes the window that ends there."""
        for time, tweets in groupby(chain.from_iterable(batches), time_of):
            if time >= self.last:
                self.last = time
                if time >= self.span.end:
                    yield from self.ticks_up_to(time)
            elif time < self.last - (self.span.end - self.span.start):
                for _ in tweets:
                    self.tally.late.add(time, self.last)
                continue
            if time >= self.span.earlier_start:
                self.fresh += tweets
            else:  # Windows that are shorter than the step leave gaps between them.
                self.notice(list(tweets))
        if self.tick:
            yield from self.close_tick()

    def ticks_up_to(self, time: int) -> Iterator[int]:
        if not self.tick:
            self.span = self.schedule.span_after(time)
        while self.tick <= time:
            yield from self.close_tick()
            skip_to = self.tick if self.now.tweets else time  # An empty window stays empty.
            self.span = self.schedule.span_after(skip_to)

    def close_tick(self) -> Iterator[int]:
        """Count the window, and yield its tick unless a run of empty windows goes on."""
        fresh = sorted(self.fresh, key=time_of)
        self.fresh = []
        if fresh:
            self.notice(fresh)
        self.move_old_tweets()
        if self.accounts:
            self.link_accounts(self.accounts, fresh)
        self.add(fresh)
        if self.now.tweets or not self.was_empty:
            self.was_empty = not self.now.tweets
            yield self.tick

    def notice(self, tweets: list[Tweet]) -> None:
        """Note what some tweets, in time order, tell of the input as a whole."""
        self.first = min(self.first, tweets[0].time)
        self.has_authors = self.has_authors or any(map(author_of, tweets))

    def move_old_tweets(self) -> None:
        start, _, earlier_start = self.span
        # Where windows do not overlap, all their tweets go at once and need not be uncounted.
        if self.before.lies_within(0, earlier_start):
            self.before = TweetCounts(counts_all=False)
            if self.now.lies_within(earlier_start, start):
                self.before = self.now
                self.before.count_only_hashtags()
                self.now = TweetCounts(counts_all=True)
        self.before.add(self.now.remove_before(start))
        self.before.remove_before(earlier_start)

    def link_accounts(self, accounts: RecentAccounts, fresh: list[Tweet]) -> None:
        """Link the fresh tweets, and count again the earlier ones whose accounts they reveal."""
        accounts.age(self.span.start, self.span.end)
        accounts.learn(fresh)
        outdated = accounts.outdated(self.span.start)
        self.now.uncount(outdated)
        accounts.apply_and_watch(outdated + fresh)
        self.now.count(outdated)

    def add(self, fresh: list[Tweet]) -> None:
        first_before = bisect_left(fresh, self.span.earlier_start, key=time_of)
        first_now = bisect_left(fresh, self.span.start, key=time_of)
        self.before.add(fresh[first_before:first_now])
        self.now.add(fresh[first_now:])

    @property
    def is_partial(self) -> bool:
        return self.span.start < self.first or self.tick > self.last + 1

    @property
    def edges(self) -> int:
        return len(self.now.pairs.uses)

    @property
    def shared_edges(self) -> int:
        """How many edges two or more voices used."""
        return len(self.now.pairs.shared)

    def average_degree(self) -> float:
        return degree_of(len(self.now.nodes), self.edges)

    def shared_degree(self) -> float:
        nodes = set(chain.from_iterable(self.now.pairs.shared))
        return degree_of(len(nodes), self.shared_edges)

    def rising(self) -> list[Rising]:
        """Return the hashtags that gained the most voices, beyond what the volume gained."""
        if self.span.earlier_start < self.first or self.before.originals == 0:
            return []
        volume_before = self.before.originals
        volume = max(self.now.originals, volume_before)  # A falling volume lifts no hashtag.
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
        uses = self.now.tags.uses
        top = [f"{tag}:{uses[tag]}" for tag in most_used(uses, TOP_SHOWN)]
        rising = [each.tag for each in self.rising()]
        return TableRow(
            time=self.schedule.zone.spell(self.tick),
            nodes=len(self.now.nodes),
            edges=self.edges,
            average_degree=self.average_degree(),
            shared_degree=self.shared_degree(),
            tweets=len(self.now.tweets),
            retweets=self.now.retweets,
            authors=len(self.now.authors) if self.has_authors else None,
            largest_component=_largest_component(self.now.pairs.uses),
            top=" ".join(top),
            rising=" ".join(rising),
            partial=int(self.is_partial),
            start=self.schedule.zone.spell(self.span.start),
        )


def _largest_component(edges: Iterable[Pair]) -> int:
    """Return the number of nodes in the largest connected part of a graph.

    Building a networkx graph for this alone would take longer than all the other columns.

    >>> _largest_component([("a", "b"), ("c", "d"), ("x", "y"), ("b", "d")])
    4
    """
    components: dict[str, list[str]] = {}  # By node. The nodes of one component share one list.
    for a, b in edges:
        larger = components.get(a) or components.setdefault(a, [a])
        smaller = components.get(b) or components.setdefault(b, [b])
        if larger is smaller:
            continue
        if len(larger) < len(smaller):
            larger, smaller = smaller, larger
        larger += smaller
        for node in smaller:
            components[node] = larger
    return max(map(len, components.values()), default=0)
