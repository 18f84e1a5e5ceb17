"""Count the uses and the voices of hashtags and of their pairs."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from heapq import nlargest
from itertools import chain, combinations
from operator import attrgetter
from typing import TYPE_CHECKING, Generic, TypeVar

from average_degree import format_degree
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.accounts import Voice

if TYPE_CHECKING:
    import networkx

Key = TypeVar("Key", bound=Hashable)
Pair = tuple[str, str]
TweetsByVoice = dict[Voice, int]
NO_VOICES: TweetsByVoice = {}
NEARLY_ALL = 0.8  # A hashtag in this share of the tweets was probably the search's query.
time_of = attrgetter("time")
tags_of = attrgetter("hashtags")
author_of = attrgetter("author")
voice_of = attrgetter("voice")
message_number_of = attrgetter("message_number")


def pairs_of(tweet: Tweet) -> Iterator[Pair]:
    """Return the edges of a tweet, each with its two hashtags in sorted order."""
    return combinations(sorted(tweet.hashtags), 2)


def degree_of(nodes: int, edges: int) -> float:
    """Return the average degree as the tables show it, cut to two decimals."""
    return float(format_degree(nodes, edges))


def count_retweets(tweets: list[Tweet]) -> int:
    return len([tweet for tweet in tweets if tweet.is_retweet])


def by_hashtag(tweets: Iterable[Tweet]) -> dict[str, list[Tweet]]:
    groups = defaultdict(list)
    for tweet in tweets:
        for tag in tweet.hashtags:
            groups[tag].append(tweet)
    return groups


def most_used(uses: Mapping[str, int], count: int | None = None) -> list[str]:
    """Return the leading hashtags, or all. Ties go by code point.

    >>> most_used({"c": 1, "b": 1, "d": 2}, 2)
    ['d', 'b']
    """
    if count is None:
        count = len(uses)
    least = min(nlargest(count, uses.values()), default=0)
    leading = [tag for tag, used in uses.items() if used >= least]  # Few, so quick to sort.
    return sorted(leading, key=lambda tag: (-uses[tag], tag))[:count]


def most_used_tags(tweets: Iterable[Tweet], count: int | None = None) -> dict[str, int]:
    """Return hashtags with their uses, in the order of the table's `top`."""
    uses = Counter(chain.from_iterable(map(tags_of, tweets)))
    return {tag: uses[tag] for tag in most_used(uses, count)}


def _count_voices(of_short_lists: Set[Voice], of_long_lists: Set[Voice]) -> int:
    """Return a number of voices. All long lists of hashtags add only one, because spammers vary
    their lists and their accounts.

    >>> _count_voices({"a", "b"}, {"b", "c", "d"}), _count_voices({"a", "b"}, {"b"})
    (3, 2)
    """
    has_other_voice = not of_long_lists <= of_short_lists
    return len(of_short_lists) + has_other_voice


def voices_among(tweets: list[Tweet]) -> int:
    """Return the number of voices of some tweets. Long lists of hashtags share one voice."""
    if len(tweets) == 1:  # As most hashtags have.
        return 1
    of_short_lists = {tweet.voice for tweet in tweets if not tweet.is_long_list}
    of_long_lists = {tweet.voice for tweet in tweets if tweet.is_long_list}
    return _count_voices(of_short_lists, of_long_lists)


class VoiceCounts(Generic[Key]):
    """How often each hashtag, pair or topic was used, and by which voices."""

    def __init__(self) -> None:
        self.uses: dict[Key, int] = {}
        self.in_short_lists: dict[Key, TweetsByVoice] = {}
        self.in_long_lists: dict[Key, TweetsByVoice] = {}
        self.shared: set[Key] = set()  # The keys with two or more voices.

    def voices(self, key: Key) -> int:
        short = self.in_short_lists.get(key, NO_VOICES)
        return _count_voices(short.keys(), self.in_long_lists.get(key, NO_VOICES).keys())

    def add(self, keys: Iterable[Key], tweet: Tweet) -> None:
        voice = tweet.voice
        by_key = self.in_long_lists if tweet.is_long_list else self.in_short_lists
        for key in keys:
            uses = self.uses.get(key, 0) + 1
            self.uses[key] = uses
            voices = by_key.get(key)
            if voices is None:
                by_key[key] = {voice: 1}
            elif voice in voices:
                voices[voice] += 1
                continue
            else:
                voices[voice] = 1
            # All tweets with long lists of hashtags are one voice, so a second needs a short list.
            may_be_shared = uses > 1 and key in self.in_short_lists
            if may_be_shared and key not in self.shared and self.voices(key) > 1:
                self.shared.add(key)

    def remove(self, keys: Iterable[Key], tweet: Tweet) -> None:
        voice = tweet.voice
        by_key = self.in_long_lists if tweet.is_long_list else self.in_short_lists
        for key in keys:
            uses = self.uses[key] - 1
            if uses == 0:  # As for most pairs.
                del self.uses[key]
                del by_key[key]
                continue
            self.uses[key] = uses
            voices = by_key[key]
            if voices[voice] > 1:
                voices[voice] -= 1
                continue
            del voices[voice]
            if not voices:
                del by_key[key]
            if len(voices) < 2 and self.voices(key) < 2:  # The first test is much quicker.
                self.shared.discard(key)


class RetweetedMessages:
    """Counts the messages that some tweets have only as retweets. `baseline` says what a message
    is, and numbers those that were retweeted."""

    def __init__(self) -> None:
        self.originals: dict[int, int] = {}  # By the number of the message.
        self.retweets: dict[int, int] = {}
        self.without_original: set[int] = set()

    def change(self, tweets: list[Tweet], difference: int) -> None:
        """Count some tweets with a difference of 1, or undo that with -1."""
        for tweet in filter(message_number_of, tweets):
            number = tweet.message_number
            counts = self.retweets if tweet.is_retweet else self.originals
            counts[number] = counts.get(number, 0) + difference
            if self.retweets.get(number) and not self.originals.get(number):
                self.without_original.add(number)
            else:
                self.without_original.discard(number)


class TweetCounts:
    """The tweets of a stretch of time, in time order, and what they hold. Tweets come and go."""

    def __init__(self, *, counts_all: bool) -> None:
        self.counts_all = counts_all  # If not, only retweets and single hashtags are counted.
        self.tweets: list[Tweet] = []
        self.retweets = 0
        self.tags = VoiceCounts[str]()
        self.pairs = VoiceCounts[Pair]()
        self.nodes = Counter[str]()  # The hashtags that have an edge.
        self.authors = Counter[str]()
        self.retweeted = RetweetedMessages()

    @property
    def originals(self) -> int:
        return len(self.tweets) - self.retweets

    @property
    def messages(self) -> int:
        """The number of messages, if a `Baseline` has been made of the tweets."""
        return self.originals + len(self.retweeted.without_original)

    def count_only_hashtags(self) -> None:
        self.counts_all = False
        self.pairs = VoiceCounts()
        self.nodes.clear()
        self.authors.clear()

    def lies_within(self, start: int, end: int) -> bool:
        return all(start <= tweet.time < end for tweet in self.tweets[:1] + self.tweets[-1:])

    def add(self, tweets: list[Tweet]) -> None:
        """Add tweets that are in time order among themselves."""
        if not tweets:
            return
        place = bisect_right(self.tweets, tweets[0].time, key=time_of)
        if place == len(self.tweets):
            self.tweets += tweets
        else:
            self.tweets[place:] = sorted(self.tweets[place:] + tweets, key=time_of)
        self.count(tweets)

    def remove_before(self, time: int) -> list[Tweet]:
        """Remove the tweets that are older than a time, and return them."""
        gone = self.tweets[: bisect_left(self.tweets, time, key=time_of)]
        if gone:
            del self.tweets[: len(gone)]
            self.uncount(gone)
        return gone

    def count(self, tweets: list[Tweet]) -> None:
        self.retweets += count_retweets(tweets)
        tagged = [tweet for tweet in tweets if tweet.hashtags]
        for tweet in tagged:
            self.tags.add(tweet.hashtags, tweet)
        if self.counts_all:
            joining = [tweet for tweet in tagged if len(tweet.hashtags) > 1]
            for tweet in joining:
                self.pairs.add(pairs_of(tweet), tweet)
            self.nodes.update(chain.from_iterable(map(tags_of, joining)))
            self.authors.update(filter(None, map(author_of, tweets)))
            self.retweeted.change(tweets, 1)

    def uncount(self, tweets: list[Tweet]) -> None:
        """Undo `count`."""
        self.retweets -= count_retweets(tweets)
        tagged = [tweet for tweet in tweets if tweet.hashtags]
        for tweet in tagged:
            self.tags.remove(tweet.hashtags, tweet)
        if self.counts_all:
            joining = [tweet for tweet in tagged if len(tweet.hashtags) > 1]
            for tweet in joining:
                self.pairs.remove(pairs_of(tweet), tweet)
            _subtract(self.nodes, chain.from_iterable(map(tags_of, joining)))
            _subtract(self.authors, filter(None, map(author_of, tweets)))
            self.retweeted.change(tweets, -1)


def _subtract(counts: Counter[str], keys: Iterable[str]) -> None:
    """Undo `Counter.update`. Unlike `Counter.subtract`, this drops a key whose count is 0."""
    for key in keys:
        left = counts.pop(key) - 1
        if left:
            counts[key] = left


def graph_of(tweets: Iterable[Tweet]) -> networkx.Graph[str]:
    """Return a new graph with `uses` on its nodes, and on its edges `weight` (tweets), `voices`,
    `first_seen` and `last_seen`."""
    import networkx

    uses = Counter[str]()
    usage = VoiceCounts[Pair]()
    first_seen: dict[Pair, int] = {}
    last_seen: dict[Pair, int] = {}
    for tweet in filter(tags_of, tweets):
        uses.update(tweet.hashtags)
        pairs = list(pairs_of(tweet))
        usage.add(pairs, tweet)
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
            voices=usage.voices((a, b)),
            first_seen=first_seen[a, b],
            last_seen=last_seen[a, b],
        )
    for tag, attributes in graph.nodes(data=True):
        attributes["uses"] = uses[tag]
    return graph
