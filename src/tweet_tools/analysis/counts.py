"""What some tweets hold, kept up to date as tweets come and go."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Generic, TypeVar

from tweet_tools.analysis.voices import Tweet, Voice, tags_of, time_of

if TYPE_CHECKING:
    import networkx

Key = TypeVar("Key", bound=Hashable)
Pair = tuple[str, str]


def pairs_of(tweet: Tweet) -> Iterator[Pair]:
    return combinations(sorted(tweet.tags), 2)


def count_retweets(tweets: list[Tweet]) -> int:
    return len([tweet for tweet in tweets if tweet.is_retweet])


class Usage(Generic[Key]):
    """How often each hashtag, or each pair, was used, and by which voices."""

    def __init__(self) -> None:
        self.uses: dict[Key, int] = {}
        self.voices: dict[Key, dict[Voice | None, int]] = {}  # With each one's tweets.
        self.shared: set[Key] = set()  # Those with two or more voices.

    def add(self, keys: Iterable[Key], voice: Voice | None) -> None:
        for key in keys:
            voices = self.voices.get(key)
            if voices is None:
                self.voices[key] = {voice: 1}
                self.uses[key] = 1
            else:
                voices[voice] = voices.get(voice, 0) + 1
                self.uses[key] += 1
                if len(voices) == 2:
                    self.shared.add(key)

    def remove(self, keys: Iterable[Key], voice: Voice | None) -> None:
        for key in keys:
            voices = self.voices[key]
            voices[voice] -= 1
            self.uses[key] -= 1
            if voices[voice] == 0:
                del voices[voice]
                if len(voices) == 1:
                    self.shared.remove(key)
                elif not voices:
                    del self.voices[key]
                    del self.uses[key]


class Period:
    """The tweets of a stretch of time, in time order, and the counts that are asked for."""

    def __init__(self, *, counts_pairs: bool = False, counts_authors: bool = False) -> None:
        self.counts_pairs = counts_pairs
        self.counts_authors = counts_authors
        self.tweets: list[Tweet] = []
        self.retweets = 0
        self.tags = Usage[str]()
        self.pairs = Usage[Pair]()
        self.authors: dict[str | None, int] = {}  # With the time of each one's newest tweet.

    def count_only_hashtags(self) -> None:
        self.counts_pairs = self.counts_authors = False
        self.pairs = Usage()
        self.authors = {}

    def add(self, tweets: list[Tweet]) -> None:
        """Add tweets that are in time order among themselves."""
        if not tweets:
            return
        place = bisect_right(self.tweets, tweets[0].time, key=time_of)
        newest = sorted(self.tweets[place:] + tweets, key=time_of)
        self.tweets[place:] = newest
        self.retweets += count_retweets(tweets)
        if self.counts_authors:
            for tweet in newest:
                self.authors[tweet.author] = tweet.time
        for tweet in filter(tags_of, tweets):
            self.tags.add(tweet.tags, tweet.voice)
            if self.counts_pairs and len(tweet.tags) > 1:
                self.pairs.add(pairs_of(tweet), tweet.voice)

    def remove_before(self, time: int) -> list[Tweet]:
        gone = self.tweets[: bisect_left(self.tweets, time, key=time_of)]
        del self.tweets[: len(gone)]
        self.retweets -= count_retweets(gone)
        if self.counts_authors:
            for tweet in gone:
                if self.authors.get(tweet.author, time) < time:
                    del self.authors[tweet.author]
        for tweet in filter(tags_of, gone):
            self.tags.remove(tweet.tags, tweet.voice)
            if self.counts_pairs and len(tweet.tags) > 1:
                self.pairs.remove(pairs_of(tweet), tweet.voice)
        return gone

    def lies_within(self, start: int, end: int) -> bool:
        return all(start <= tweet.time < end for tweet in self.tweets[:1] + self.tweets[-1:])

    def known_authors(self) -> int:
        return len(self.authors) - (None in self.authors)


def graph_of(tweets: Iterable[Tweet]) -> networkx.Graph[str]:
    """Return a new graph with `uses` on its nodes, and on its edges `weight` (tweets), `voices`,
    `first_seen` and `last_seen`."""
    import networkx

    uses = Counter[str]()
    usage = Usage[Pair]()
    first_seen: dict[Pair, int] = {}
    last_seen: dict[Pair, int] = {}
    for tweet in filter(tags_of, tweets):
        uses.update(tweet.tags)
        pairs = list(pairs_of(tweet))
        usage.add(pairs, tweet.voice)
        for pair in pairs:
            if pair not in first_seen:
                first_seen[pair] = last_seen[pair] = tweet.time
            elif tweet.time > last_seen[pair]:
                last_seen[pair] = tweet.time
            elif tweet.time < first_seen[pair]:
                first_seen[pair] = tweet.time
    graph: networkx.Graph[str] = networkx.Graph()
    for (a, b), weight in usage.uses.items():
        graph.add_edge(
            a,
            b,
            weight=weight,
            voices=len(usage.voices[a, b]),
            first_seen=first_seen[a, b],
            last_seen=last_seen[a, b],
        )
    for tag, attributes in graph.nodes(data=True):
        attributes["uses"] = uses[tag]
    return graph
