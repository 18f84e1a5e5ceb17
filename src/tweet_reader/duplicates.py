"""When two records are the same tweet, and which copy counts.

| the records have | they are one tweet if they agree in |
|---|---|
| real ids; see `is_real_id` | the id and the second |
| other ids, such as row numbers | the id, the second, the author and the text |
| no ids | the second, the author, the text and the hashtags; but only if their files differ |

A row that has no real id, no text and no seconds, such as `2016-03-24,rain flood`, says too little:
many different tweets look like that. It is a copy only if one whole file repeats the other.

Spark's executors import this module, so it may not import `tweet`, which needs msgspec.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from tweet_reader.batch import Batch
from tweet_reader.hashtags import HASHTAG_SOURCES

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet


def fingerprint_of(tweet: Tweet) -> int:
    """Return a hash of what must agree, besides the second, if a tweet has no real id."""
    author = (tweet.author_handle or "").lower() or tweet.author_id
    parts = [tweet.id or "", author or "", tweet.text or ""]
    if not tweet.id or not tweet.text:
        parts += sorted(tweet.hashtags)
    data = "\0".join(parts).encode(errors="surrogatepass")
    return int.from_bytes(blake2b(data, digest_size=7).digest(), "big")


# Tweets with an id.


def _duplicate_keys(tweet: Tweet) -> tuple[Hashable, ...]:
    """Return the keys of a tweet that has an id. Two tweets of one second that share a key are one.

    A short real id has two keys, so that it also matches its copy in a table.
    """
    if tweet.fingerprint is None:
        return (tweet.id,)
    if tweet.has_real_id:
        return tweet.id, tweet.fingerprint
    return (tweet.fingerprint,)


class SeenTweets:
    """The tweets that a stream has brought so far."""

    def __init__(self) -> None:
        self.keys_by_second: defaultdict[int, set[Hashable]] = defaultdict(set)

    def first_copies(self, tweets: list[Tweet]) -> list[Tweet]:
        """Return the tweets that have not come before, and remember them."""
        new = []
        for tweet in tweets:
            if tweet.id:
                seen = self.keys_by_second[tweet.time]
                keys = _duplicate_keys(tweet)
                if not seen.isdisjoint(keys):
                    continue
                seen.update(keys)
            new.append(tweet)
        return new

    def forget(self, seconds: Iterable[int]) -> None:
        for second in seconds:
            del self.keys_by_second[second]


def best_copies(tweets: list[Tweet]) -> list[Tweet]:
    """Return each tweet of a whole collection once: its best copy, in the place of its first."""
    ids = [tweet.id for tweet in tweets if tweet.id]
    if len(set(ids)) == len(ids):
        return tweets
    repeated_ids = {tweet_id for tweet_id, count in Counter(ids).items() if count > 1}
    places = [place for place, tweet in enumerate(tweets) if tweet.id in repeated_ids]
    kept: list[Tweet | None] = list(tweets)
    for group in _groups_of_copies(tweets, places):
        for place in group:
            kept[place] = None
        kept[min(group)] = _best_of([tweets[place] for place in group])
    return [tweet for tweet in kept if tweet is not None]


def _groups_of_copies(tweets: list[Tweet], places: list[int]) -> list[list[int]]:
    """Return the places of the copies of each tweet that has several."""
    groups = []
    by_key: dict[tuple[int, Hashable], list[int]] = {}
    # Real ids go first, because only they can have two keys, and so connect other copies.
    for place in sorted(places, key=lambda place: not tweets[place].has_real_id):
        tweet = tweets[place]
        keys = [(tweet.time, key) for key in _duplicate_keys(tweet)]
        group = by_key.get(keys[0], [])
        group.append(place)
        if len(group) == 2:
            groups.append(group)
        for key in keys:
            by_key[key] = group
    return groups


def _best_of(copies: list[Tweet]) -> Tweet:
    """Return the best copy of a tweet, with the fields that it lacks taken from the others."""
    if copies.count(copies[0]) == len(copies):
        return copies[0]
    best, *others = sorted(copies, key=_quality_of, reverse=True)
    for other in others:
        for name in best.__struct_fields__:
            if getattr(best, name) is None:
                setattr(best, name, getattr(other, name))
        if other.is_retweet:  # A cleaned text may have lost its `RT @name`.
            best.is_retweet = True
    return best


def _quality_of(tweet: Tweet) -> tuple[int, int, int, str]:
    """As in the archive, the best hashtags come first, and then the longest text. The rest only
    breaks ties, so that the order of the files never decides."""
    source_rank = HASHTAG_SOURCES.index(tweet.hashtag_source)
    return source_rank, len(tweet.hashtags), tweet.text_length, repr(tweet)


# Tweets without a real id, in files that overlap.


class IdenticalRows:
    """Counts identical rows by file. Two in one file are two tweets, and in two files one."""

    def __init__(self) -> None:
        # Both count by hash, which takes a fraction of the memory.
        self.in_earlier_files: dict[int, int] = {}  # The most that any one of those had.
        self.in_this_file = Counter[int]()

    def is_repeat(self, row: Hashable) -> bool:
        """Count a row of the current file, and return whether an earlier file had it as often."""
        key = hash(row)
        self.in_this_file[key] += 1
        return self.in_this_file[key] <= self.in_earlier_files.get(key, 0)

    def end_file(self) -> None:
        for key, count in self.in_this_file.items():
            self.in_earlier_files[key] = max(count, self.in_earlier_files.get(key, 0))
        self.in_this_file.clear()


class VagueFile(NamedTuple):
    """The rows of one file that have no real id, no text and no seconds. Each is a hash."""

    rows: array[int]  # In the file's order.
    kept: Counter[int]  # Those that were not dropped as copies.


class FileOverlap:
    """Drops the tweets without a real id that an earlier file had."""

    def __init__(self) -> None:
        self.dropped = 0
        self.identical_rows = IdenticalRows()
        self.vague_files: list[VagueFile] = []
        self.files_by_time: defaultdict[int, set[int]] = defaultdict(set)  # Places in that list.

    def without_repeats(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass on the batches of one file. They are held back until some time has seconds."""
        held: list[Batch] = []
        has_seconds = False
        for batch in batches:
            held.append(batch)
            if not has_seconds:
                is_stream = bool(batch.rows) and not batch.is_collection
                has_seconds = is_stream or any(tweet.time % 60 for tweet in batch.rows)
            if has_seconds:
                yield from self.filtered(held, vague_copies=None)
                held = []
        tweets = [tweet for batch in held for tweet in batch.rows]
        yield from self.filtered(held, self.copies_among(list(filter(_is_vague, tweets))))
        self.identical_rows.end_file()

    def filtered(self, batches: list[Batch], vague_copies: Counter[int] | None) -> Iterator[Batch]:
        for batch in batches:
            kept = [tweet for tweet in batch.rows if not self.is_repeat(tweet, vague_copies)]
            self.dropped += len(batch.rows) - len(kept)
            batch.rows = kept
            yield batch

    def is_repeat(self, tweet: Tweet, vague_copies: Counter[int] | None) -> bool:
        """`vague_copies` are the vague rows to drop, or None if the file's times have seconds."""
        if vague_copies is None or not _is_vague(tweet):
            return not tweet.id and self.identical_rows.is_repeat(_row_hash(tweet))
        row = _row_hash(tweet)
        if vague_copies[row]:
            vague_copies[row] -= 1
            return True
        # From now on, its row number must match only within this file.
        tweet.fingerprint = hash((row, len(self.vague_files)))
        return False

    def copies_among(self, tweets: list[Tweet]) -> Counter[int]:
        """Remember the vague rows of a file, and return those that earlier files have brought."""
        rows = array("q", map(_row_hash, tweets))
        times = {tweet.time for tweet in tweets}
        copies = Counter[int]()
        for place in set().union(*map(self.files_by_time.__getitem__, times)):
            earlier = self.vague_files[place]
            if _one_repeats_the_other(rows, earlier.rows):
                copies += earlier.kept
        for time in times:
            self.files_by_time[time].add(len(self.vague_files))
        self.vague_files.append(VagueFile(rows, kept=Counter(rows) - copies))
        return copies


def _is_vague(tweet: Tweet) -> bool:
    return not tweet.has_real_id and not tweet.text_length


def _row_hash(tweet: Tweet) -> int:
    return hash((tweet.time, tweet.fingerprint))


def _one_repeats_the_other(one: array[int], other: array[int]) -> bool:
    """Return whether two files have the same rows, or one is an unbroken part of the other."""
    shorter, longer = sorted((one, other), key=len)
    if len(shorter) == len(longer):
        return sorted(shorter) == sorted(longer)
    could_be_chance = len(set(shorter)) == 1
    return not could_be_chance and shorter.tobytes() in longer.tobytes()
