"""What some tweets hold, kept up to date as tweets come and go."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import combinations
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tweet_tools.voices import Tweet

if TYPE_CHECKING:
    import networkx

Key = TypeVar("Key", bound=Hashable)
Pair = tuple[str, str]
TIME = itemgetter(0)


class Usage(Generic[Key]):
    """How often each hashtag, or each pair, was used, and by which voices."""

    def __init__(self) -> None:
        self.uses: dict[Key, int] = {}
        self.voices: dict[Key, dict[str | int, int]] = {}  # With each one's tweets.
        self.shared: set[Key] = set()  # Those with two or more voices.

    def add(self, keys: Iterable[Key], voice: str | int) -> None:
        for key in keys:
            if voices := self.voices.get(key):
                voices[voice] = voices.get(voice, 0) + 1
                self.uses[key] += 1
                if len(voices) == 2:
                    self.shared.add(key)
            else:
                self.voices[key], self.uses[key] = {voice: 1}, 1

    def remove(self, keys: Iterable[Key], voice: str | int) -> None:
        for key in keys:
            voices = self.voices[key]
            voices[voice] -= 1
            self.uses[key] -= 1
            if not voices[voice]:
                del voices[voice]
                if len(voices) == 1:
                    self.shared.remove(key)
                elif not voices:
                    del self.voices[key], self.uses[key]


class Period:
    """The tweets of a stretch of time, in time order, and the counts that are asked for."""

    def __init__(self, pairs: bool = False, authors: bool = False) -> None:
        self.tweets: list[Tweet] = []
        self.retweets = 0
        self.tags = Usage[str]()
        self.pairs = Usage[Pair]() if pairs else None
        self.authors: dict[str | None, int] | None = {} if authors else None  # Their newest times.

    def add(self, tweets: list[Tweet]) -> None:
        """Add tweets that are in time order among themselves."""
        if tweets:
            at = bisect_left(self.tweets, tweets[0][0] + 1, key=TIME)
            self.tweets[at:] = newest = sorted(self.tweets[at:] + tweets, key=TIME)
            self.retweets += sum(map(itemgetter(4), tweets))
            if self.authors is not None:
                self.authors.update(map(itemgetter(2, 0), newest))
            self.apply(Usage.add, tweets)

    def remove_before(self, time: int) -> list[Tweet]:
        gone = self.tweets[: bisect_left(self.tweets, time, key=TIME)]
        del self.tweets[: len(gone)]
        self.retweets -= sum(map(itemgetter(4), gone))
        if authors := self.authors:
            for author in map(itemgetter(2), gone):
                if authors.get(author, time) < time:
                    del authors[author]
        self.apply(Usage.remove, gone)
        return gone

    def apply(self, change: Any, tweets: list[Tweet]) -> None:
        for _, tags, _, voice, _ in filter(itemgetter(1), tweets):
            change(self.tags, tags, voice)
            if self.pairs and len(tags) > 1:
                change(self.pairs, combinations(sorted(tags), 2), voice)


def graph_of(tweets: Iterable[Tweet]) -> networkx.Graph[str]:
    """Return a new graph with `uses` on its nodes, and on its edges `weight` (tweets), `voices`,
    `first_seen` and `last_seen`."""
    import networkx

    uses, pairs, times = Counter[str](), Usage[Pair](), dict[Pair, tuple[int, int]]()
    for time, tags, _, voice, _ in filter(itemgetter(1), tweets):
        uses.update(tags)
        pairs.add(some := list(combinations(sorted(tags), 2)), voice)
        for pair in some:
            first, last = times.get(pair, (time, time))
            times[pair] = min(first, time), max(last, time)
    graph: networkx.Graph[str] = networkx.Graph()
    for pair, (first, last) in times.items():
        counts = {"weight": pairs.uses[pair], "voices": len(pairs.voices[pair])}
        graph.add_edges_from([(*pair, counts | {"first_seen": first, "last_seen": last})])
    for tag, attributes in graph.nodes(data=True):
        attributes["uses"] = uses[tag]
    return graph
