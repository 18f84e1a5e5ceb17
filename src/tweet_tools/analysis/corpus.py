"""All of an input's tweets that have hashtags, for the questions about the whole of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from average_degree import END_OF_TIME
from tweet_tools.analysis.selection import Repeats
from tweet_tools.analysis.voices import Tweet, Voices, tags_of, time_of


class Corpus:
    """Nothing is late here: a tweet counts at its time, whenever it came."""

    def __init__(self) -> None:
        self.as_read: list[Tweet] = []
        self.newest = 0  # The time of any tweet, with hashtags or not.

    def add(self, tweets: list[Tweet]) -> None:
        self.as_read += filter(tags_of, tweets)
        self.newest = max(self.newest, max(map(time_of, tweets), default=0))

    def add_all(self, batches: Iterable[list[Tweet]]) -> None:
        for tweets in batches:
            self.add(tweets)

    def watch(self, batches: Iterable[list[Tweet]]) -> Iterator[list[Tweet]]:
        for tweets in batches:
            self.add(tweets)
            yield tweets

    @cached_property
    def tweets(self) -> list[Tweet]:
        """Each once and in time order, with the voices that the whole input gives them."""
        distinct = Repeats().new_among(self.as_read)
        voices = Voices(END_OF_TIME)
        for tweet in distinct:
            if not tweet.is_retweet:
                voices.remember(tweet)
        settled = []
        for tweet in distinct:
            voice = voices.of_retweet(tweet) if tweet.is_retweet else tweet.voice
            settled.append(tweet if voice == tweet.voice else replace(tweet, voice=voice))
        return sorted(settled, key=time_of)


def by_hashtag(tweets: Iterable[Tweet]) -> dict[str, list[Tweet]]:
    groups = defaultdict(list)
    for tweet in tweets:
        for tag in tweet.tags:
            groups[tag].append(tweet)
    return groups
