"""The baseline: the degrees that a window's number of messages would give by chance.

A degree grows with volume, because more tweets bring more pairs of the same hashtags. But the
retweets of a tweet bring the same pairs again, so volume is counted in *messages*: each original
tweet is one, and so are all retweets with one voice and the same hashtags, unless their original is
there too. For example, a tweet and its 99 retweets are one message.

A window of n messages is compared with random samples of n messages from the whole input. Each
sample is the start of a shuffle, so one pass over a shuffle gives a sample of every size.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.accounts import Voice
from tweet_tools.analysis.counts import Pair, VoiceCounts, degree_of, pairs_of
from tweet_tools.cli.options import Once

ONE_IN = 20  # By chance, one window in so many is above its band, and one below.
FEWEST_SAMPLES = ONE_IN - 1  # The default. The band then runs from the lowest to the highest.
MOST_SAMPLES = 9999


def sample_count(text: str) -> int:
    if not text.isdecimal() or not FEWEST_SAMPLES <= int(text) <= MOST_SAMPLES:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a whole number from {FEWEST_SAMPLES} to {MOST_SAMPLES}"
        )
    return int(text)


def add_samples_option(parser: argparse.ArgumentParser) -> None:
    about = (
        f"the number of random samples for the baseline, from {FEWEST_SAMPLES} (the default) to "
        f"{MOST_SAMPLES}; more give a steadier range, and take longer"
    )
    parser.add_argument("--samples", metavar="N", type=sample_count, action=Once, help=about)


class Band(NamedTuple):
    """The range of the degrees among the samples of one size."""

    degree_low: float
    degree_high: float
    shared_low: float
    shared_high: float


class SampleDegrees(NamedTuple):
    """The degrees of one sample."""

    degree: float
    shared: float


class Baseline:
    """The messages of a whole input, from which samples are drawn.

    Creating a `Baseline` sets each tweet's `message_number`. Create it before the windows are
    counted, because they use that number to count their messages.
    """

    def __init__(self, tweets: list[Tweet], samples: int | None) -> None:
        """The tweets must be in time order."""
        self.samples = samples or FEWEST_SAMPLES
        messages = _number_messages(tweets)
        self.total = len(messages)
        # A message with fewer than two hashtags adds no edge, and only takes a place in a sample.
        self.joining = [tweet for tweet in messages if len(tweet.hashtags) > 1]
        self.joining.sort(key=_fixed_order)

    def bands_by_size(self, sizes: Iterable[int]) -> dict[int, Band]:
        """Return the band for each number of messages."""
        ascending = sorted(set(sizes))
        if not ascending:
            return {}
        # Degrees have two decimals, so counting them takes less memory than listing them.
        degrees = {size: Counter[float]() for size in ascending}
        shared = {size: Counter[float]() for size in ascending}
        for seed in range(self.samples):
            shuffled = self.shuffled(ascending[-1], seed)
            samples = _degrees_of_starts(shuffled, ascending)
            for size, sample in zip(ascending, samples, strict=True):
                degrees[size][sample.degree] += 1
                shared[size][sample.shared] += 1
        bands = {}
        for size in ascending:
            degree_low, degree_high = _range_of(degrees[size])
            shared_low, shared_high = _range_of(shared[size])
            bands[size] = Band(degree_low, degree_high, shared_low, shared_high)
        return bands

    def shuffled(self, length: int, seed: int) -> list[Tweet | None]:
        """Return so many messages in random order. None stands for one that has no edge."""
        joining = self.joining
        places = _start_of_shuffle(self.total, length, seed)
        return [joining[place] if place < len(joining) else None for place in places]


def _number_messages(tweets: list[Tweet]) -> list[Tweet]:
    """Give one number to the retweets and the originals of each message that was retweeted.

    Return one tweet for each message: every original, and the first retweet of any other.
    """
    numbers: dict[tuple[Voice, frozenset[str]], int] = {}  # By voice and hashtags.
    first_retweets: dict[int, Tweet] = {}  # By number, until the original is found.
    originals = []
    for tweet in tweets:
        if tweet.is_retweet:
            message = tweet.voice, frozenset(tweet.hashtags)
            tweet.message_number = numbers.setdefault(message, len(numbers) + 1)
            first_retweets.setdefault(tweet.message_number, tweet)
        else:
            originals.append(tweet)
    retweeted_voices = {voice for voice, _ in numbers}
    for tweet in originals:
        if tweet.voice in retweeted_voices:
            tweet.message_number = numbers.get((tweet.voice, frozenset(tweet.hashtags)), 0)
            first_retweets.pop(tweet.message_number, None)
    return originals + list(first_retweets.values())


def _fixed_order(tweet: Tweet) -> tuple[object, ...]:
    """Return a sort key that does not depend on the order of the input, so no sample does either.

    Unknown authors are numbered in the order of the input, so a tweet's id replaces that number.
    The spelling of a hashtag can depend on that order too, so case-folded hashtags come first.
    They also come before the voice, which one format gives as an id and another as a handle.
    """
    voice = tweet.voice
    if isinstance(voice, int):
        voice = tweet.original_id or tweet.id or ""
    folded = sorted(map(str.casefold, tweet.hashtags))
    return tweet.time, folded, voice, tweet.is_long_list, sorted(tweet.hashtags)


def _start_of_shuffle(total: int, length: int, seed: int) -> list[int]:
    """Return the first `length` numbers of a Fisher-Yates shuffle of `range(total)`.

    `Random.shuffle` and `Random.sample` may change between versions of Python; `random` may not.
    """
    random = Random(seed).random
    moved: dict[int, int] = {}  # By place, the numbers that are no longer at their own.
    start = []
    for place in range(length):
        other = place + int(random() * (total - place))
        start.append(moved.get(other, other))
        moved[other] = moved.pop(place, place)
    return start


def _degrees_of_starts(shuffled: list[Tweet | None], sizes: list[int]) -> Iterator[SampleDegrees]:
    """Yield the degrees of the first so many messages, for each of some ascending sizes."""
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


def _range_of(degrees: Counter[float]) -> tuple[float, float]:
    """Return the low and the high end of a band, given how many samples had each degree.

    By chance, 5% of windows lie beyond each end. Of 999 samples, the ends are the 50th lowest and
    the 50th highest.

    >>> _range_of(Counter(range(1, 20))), _range_of(Counter(range(1, 1000)))
    ((1, 19), (50, 950))
    """
    ascending = sorted(degrees.elements())
    rank = (len(ascending) + 1) // ONE_IN
    return ascending[rank - 1], ascending[-rank]
