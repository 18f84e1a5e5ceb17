"""Topics: groups of hashtags that many voices use together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations
from random import Random
from typing import NamedTuple

from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.counts import NEARLY_ALL, Pair, by_hashtag, voices_among
from tweet_tools.export.text import escape, join_with_spaces

SEEDS = (1, 2, 3)  # A hub can change sides with the seed, so the best of several is taken.
TIE_BREAK = 0.001  # Up to so much is added to each weight. Louvain can stall on equal weights.
IN_NAME = 3  # Hashtags.


class RankedGroup(NamedTuple):
    """A hashtag or a topic, with the counts by which it is ranked."""

    name: str
    voices: int
    tweets: int


def rank_of(name: str, voices: int, tweets: int) -> tuple[int, int, str]:
    """Return the key that sorts hashtags or topics: by voices, then by tweets, then by name."""
    return -voices, -tweets, name


def ranked(groups: dict[str, list[Tweet]]) -> list[RankedGroup]:
    """Order hashtags or topics, each with its tweets."""
    counted = [RankedGroup(name, voices_among(some), len(some)) for name, some in groups.items()]
    return sorted(counted, key=lambda each: rank_of(each.name, each.voices, each.tweets))


class Topics:
    """The topics of some tweets. Each is known by its name."""

    def __init__(self, tweets: list[Tweet]) -> None:
        groups = by_hashtag(tweets)
        # A hashtag in nearly all tweets, such as the query's, would join all topics into one.
        self.left_out = [tag for tag in groups if len(groups[tag]) / len(tweets) >= NEARLY_ALL]
        candidates = {tag: some for tag, some in groups.items() if len(some) > 1}
        for tag in self.left_out:
            candidates.pop(tag, None)
        shared = [group.name for group in ranked(candidates) if group.voices > 1]
        ranks = {tag: rank for rank, tag in enumerate(shared)}
        self.leading_tags: dict[str, list[str]] = {}  # By topic, those that name it.
        self.of_tag: dict[str, str] = {}
        for tags in _communities(_shared_edges(tweets, set(shared))):
            leading = sorted(tags, key=ranks.__getitem__)[:IN_NAME]
            name = join_with_spaces(leading)
            self.leading_tags[name] = leading
            self.of_tag |= dict.fromkeys(tags, name)

    def touched_by(self, tweet: Tweet) -> set[str]:
        return {self.of_tag[tag] for tag in tweet.hashtags if tag in self.of_tag}

    def grouped(self, tweets: Iterable[Tweet]) -> dict[str, list[Tweet]]:
        """Return each topic's tweets. A tweet is once in each topic that it touches."""
        groups = defaultdict(list)
        for tweet in tweets:
            for topic in self.touched_by(tweet):
                groups[topic].append(tweet)
        return groups

    def remarks(self) -> Iterator[str]:
        if self.left_out and self.of_tag:
            tags = " ".join("#" + escape(tag) for tag in self.left_out)
            yield f"in no topic, since nearly every tweet with hashtags has it: {tags}"


def _shared_edges(tweets: list[Tweet], tags: set[str]) -> dict[Pair, int]:
    """Return the voices of each pair of these hashtags that has two or more."""
    joining = [tweet for tweet in tweets if len(tweet.hashtags) > 1]
    lists = [sorted(tags.intersection(tweet.hashtags)) for tweet in joining]
    # Most pairs are in one tweet only. Counting first spares each of those a list.
    uses = Counter(chain.from_iterable(combinations(listed, 2) for listed in lists))
    groups: dict[Pair, list[Tweet]] = {pair: [] for pair, count in uses.items() if count > 1}
    for tweet, listed in zip(joining, lists, strict=True):
        for pair in combinations(listed, 2):
            if pair in groups:
                groups[pair].append(tweet)
    voices = {pair: voices_among(group) for pair, group in groups.items()}
    return {pair: count for pair, count in voices.items() if count > 1}


def _communities(edges: dict[Pair, int]) -> list[list[str]]:
    """Return the Louvain communities with the highest modularity.

    The method depends on the order of nodes and edges. So these are numbered and sorted, which
    neither the tweets' order, nor a hashtag's case, nor Python's hashing of strings can change.
    """
    import networkx
    from networkx.algorithms.community import louvain_communities, modularity

    if not edges:
        return []
    tags = sorted(set(chain.from_iterable(edges)), key=lambda tag: (tag.casefold(), tag))
    numbers = {tag: number for number, tag in enumerate(tags)}
    numbered = []
    for (a, b), voices in edges.items():
        low, high = sorted((numbers[a], numbers[b]))
        numbered.append((low, high, voices))
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(range(len(tags)))
    random = Random(0).random
    for low, high, voices in sorted(numbered):
        graph.add_edge(low, high, weight=voices + TIE_BREAK * random())
    tries = [louvain_communities(graph, seed=seed) for seed in SEEDS]
    best = max(tries, key=lambda parts: modularity(graph, parts))
    return [[tags[number] for number in part] for part in best]
