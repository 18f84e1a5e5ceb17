"""The baseline: the degrees that a window's number of tweets would give by chance.

A degree grows with volume, because more tweets bring more pairs of the same hashtags. So a window
of n tweets is compared with random samples of n tweets from the whole input. Each sample is the
start of a shuffle, so one pass over a shuffle gives a sample of every size.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from tweet_tools.analysis.counts import Pair, VoiceCounts, degree_of, pairs_of

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

SAMPLES = 19  # By chance alone, a window is then the highest or the lowest of 20 one time in ten.


class Band(NamedTuple):
    """The lowest and the highest degrees among the samples of one size."""

    degree_low: float
    degree_high: float
    shared_low: float
    shared_high: float


class SampleDegrees(NamedTuple):
    """The degrees of one sample."""

    degree: float
    shared: float


def bands_by_size(tweets: list[Tweet], total: int, sizes: Iterable[int]) -> dict[int, Band]:
    """Return the band for each number of tweets.

    The input has `total` tweets. The list may lack those without hashtags, which add no edge.
    """
    ascending = sorted(set(sizes))
    if not ascending:
        return {}
    joining = sorted((tweet for tweet in tweets if len(tweet.hashtags) > 1), key=_fixed_order)
    without_edges = [None] * (total - len(joining))  # Such a tweet only takes a place in a sample.
    population: list[Tweet | None] = [*joining, *without_edges]
    samples: dict[int, list[SampleDegrees]] = {size: [] for size in ascending}
    for seed in range(SAMPLES):
        shuffled = _start_of_shuffle(population, ascending[-1], seed)
        for size, degrees in zip(ascending, _degrees_of_starts(shuffled, ascending), strict=True):
            samples[size].append(degrees)
    return {size: _band_of(degrees) for size, degrees in samples.items()}


def _fixed_order(tweet: Tweet) -> tuple[object, ...]:
    """Return a sort key that does not depend on the order of the input, so no sample does either.

    Unknown authors are numbered in the order of the input, so a tweet's id replaces that number.
    The spelling of a hashtag can depend on that order too, so case-folded hashtags come first.
    """
    voice = tweet.voice
    if isinstance(voice, int):
        voice = tweet.original_id or tweet.id or ""
    folded = sorted(map(str.casefold, tweet.hashtags))
    return tweet.time, voice, folded, tweet.is_long_list, sorted(tweet.hashtags)


def _start_of_shuffle(tweets: list[Tweet | None], length: int, seed: int) -> list[Tweet | None]:
    """Return the first `length` items of a Fisher-Yates shuffle.

    `Random.shuffle` and `Random.sample` may change between versions of Python; `random` may not.
    """
    random = Random(seed).random
    shuffled = tweets.copy()
    total = len(shuffled)
    for place in range(length):
        other = place + int(random() * (total - place))
        shuffled[place], shuffled[other] = shuffled[other], shuffled[place]
    return shuffled[:length]


def _degrees_of_starts(shuffled: list[Tweet | None], sizes: list[int]) -> Iterator[SampleDegrees]:
    """Yield the degrees of the first so many tweets, for each of some ascending sizes."""
    first_tweets: dict[Pair, Tweet] = {}  # For each edge, the first tweet that has it.
    repeated = VoiceCounts[Pair]()  # Most edges are used once, and need no count of their voices.
    nodes: set[str] = set()
    shared_nodes: set[str] = set()
    counted = 0
    for size in sizes:
        for tweet in filter(None, shuffled[counted:size]):
            nodes.update(tweet.hashtags)
            for pair in pairs_of(tweet):
                first_tweet = first_tweets.setdefault(pair, tweet)
                if first_tweet is tweet or pair in repeated.shared:
                    continue
                if pair not in repeated.uses:
                    repeated.add([pair], first_tweet)
                repeated.add([pair], tweet)
                if pair in repeated.shared:
                    shared_nodes.update(pair)
        counted = size
        yield SampleDegrees(
            degree=degree_of(len(nodes), len(first_tweets)),
            shared=degree_of(len(shared_nodes), len(repeated.shared)),
        )


def _band_of(samples: list[SampleDegrees]) -> Band:
    degrees = [sample.degree for sample in samples]
    shared = [sample.shared for sample in samples]
    return Band(min(degrees), max(degrees), min(shared), max(shared))
