"""When two records are the same tweet, and which copy counts.

| the records have | they are one tweet if they have the same |
|---|---|
| real ids; see `is_real_id` | id and second |
| other ids, such as row numbers | id, second, author and text |
| no ids | second, author, text and hashtags; but only if their files differ |

The analysis of a whole input also finds the copies that a spreadsheet has saved with coarser times
or without their ids; see `copies_by_id` and `copies_by_text`. A stream and the stores do not.

A row that has no real id, no text and no seconds, such as `2016-03-24,rain flood`, says too little:
many different tweets look like that. It is a copy only if one whole file repeats the other.

A tweet without a real id gets a *key*, a negative number that all its copies share. The stores keep
these keys, so the way in which they are computed must never change.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from tweet_reader.model.batch import Batch
from tweet_reader.model.hashtags import HASHTAG_SOURCES, with_plain_spaces
from tweet_reader.model.times import DAY

if TYPE_CHECKING:
    from tweet_reader.model.tweet import Tweet

KEY_BITS = 61  # That leaves room in 64 bits for ranks, and for the archive's keys of handles.


def key_of_bytes(data: bytes) -> int:
    """Return a negative number that stands for some bytes, and is the same on every machine."""
    digest = int.from_bytes(blake2b(data, digest_size=8).digest(), "big")
    return -1 - (digest >> (64 - KEY_BITS))


def fingerprint_of(tweet: Tweet) -> int:
    """Return a hash of all that must agree, if a tweet has no real id."""
    author = tweet.author_handle.lower() if tweet.author_handle else tweet.author_id
    parts = f"{tweet.time}\0{tweet.id or ''}\0{author or ''}\0{tweet.text or ''}"
    if not tweet.id or not tweet.text:
        parts = "\0".join([parts, *sorted(tweet.hashtags)])
    return key_of_bytes(parts.encode(errors="surrogatepass"))


# Tweets with an id, one after another.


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
        """Drop the tweets of some seconds, to limit memory."""
        for second in seconds:
            del self.keys_by_second[second]


# The copies in a whole input. Two times *agree* if they are equal, or if one is the other cut to
# the minute or to the day. So 17:51:10 agrees with 17:51:00 and with 00:00:00 of the same date.


Copies = list[int]  # The places of one tweet's records in a list.


def _coarser_times(time: int) -> list[int]:
    """Return a time cut to the minute and to the day, where that changes it.

    >>> _coarser_times(DAY + 70), _coarser_times(DAY + 60), _coarser_times(DAY)
    ([86460, 86400], [86400], [])
    """
    return [time - time % unit for unit in (60, DAY) if time % unit]


def copies_by_id(records: list[Tweet]) -> list[Copies]:
    """Find the records that share an id. Those with a real id need only times that agree."""
    ids = [record.id for record in records if record.id]
    if len(set(ids)) == len(ids):
        return []
    repeated_ids = {tweet_id for tweet_id, count in Counter(ids).items() if count > 1}
    places = [place for place, record in enumerate(records) if record.id in repeated_ids]
    # Real ids go first, because only they can have two keys, and so connect other copies. Later
    # times go first, so that a time comes before the coarser ones that agree with it.
    places.sort(key=lambda place: (not records[place].has_real_id, -records[place].time))
    groups = []
    by_key: dict[tuple[int, Hashable], Copies] = {}
    for place in places:
        record = records[place]
        keys = [(record.time, key) for key in _duplicate_keys(record)]
        group = by_key.get(keys[0], [])
        group.append(place)
        if len(group) == 2:
            groups.append(group)
        if record.has_real_id:
            keys += [(time, record.id) for time in _coarser_times(record.time)]
        for key in keys:
            by_key[key] = group
    return groups


def copies_by_text(records: list[Tweet]) -> list[Copies]:
    """Find the records without a real id that are copies of a record with one.

    The two need the same author and text, and times that agree. If either has no author, they need
    the same second and text. The authors must have been linked, so that an account has one name.
    """
    without_ids = [record for record in records if not record.has_real_id]
    if len(without_ids) in (0, len(records)):
        return []
    authors = {record.author for record in without_ids}
    seconds = {record.time for record in without_ids}
    by_contents = defaultdict(list)
    for place, record in enumerate(records):
        if record.author in authors or record.time in seconds:  # Or else it has no copy.
            by_contents[_contents_of(record)].append(place)
    groups = []
    for contents, places in by_contents.items():
        if contents and len(places) > 1:
            groups += _copies_with_one_text(records, places)
    return groups


def _contents_of(record: Tweet) -> Hashable:
    """Return what a record's copies have in common with it, which is its text.

    Without a text, the exact time, the author and the hashtags stand in. A record that also lacks
    its author or its time of day says too little, and gives None.
    """
    if record.text:
        return with_plain_spaces(record.text)
    if record.author and record.time % DAY:
        return record.time, record.author, frozenset(record.hashtags)
    return None


ANY_AUTHOR = ""  # No account has this name.


def _copies_with_one_text(records: list[Tweet], places: list[int]) -> list[Copies]:
    """Match some records that have the same text, by their authors and times."""
    groups = []
    # The tweets with real ids, by author and time: their own time, and then the coarser ones.
    by_time: dict[tuple[str | None, int], deque[Copies]] = defaultdict(deque)
    by_coarser_time: dict[tuple[str | None, int], deque[Copies]] = defaultdict(deque)
    without_ids = []
    for place in sorted(places, key=lambda place: order_of_posting(records[place])):
        record = records[place]
        if not record.has_real_id:
            without_ids.append(place)
            continue
        group = [place]
        groups.append(group)
        by_time[record.author, record.time].append(group)
        by_time[ANY_AUTHOR, record.time].append(group)
        for time in _coarser_times(record.time):
            by_coarser_time[record.author, time].append(group)

    def tweets_that_fit(author: str | None, time: int) -> deque[Copies] | None:
        if not author:
            return by_time.get((ANY_AUTHOR, time))
        found = by_time.get((author, time)) or by_coarser_time.get((author, time))
        for coarser in _coarser_times(time):
            found = found or by_time.get((author, coarser))
        return found or by_time.get((None, time))

    for place in without_ids:
        fitting = tweets_that_fit(records[place].author, records[place].time)
        if fitting:
            fitting[0].append(place)
            fitting.rotate(-1)  # If several tweets fit, they take the copies in turn.
    return [group for group in groups if len(group) > 1]


def order_of_posting(tweet: Tweet) -> tuple[int, int, str, str, str]:
    """Return a sort key that does not depend on the order of the input. Within one second, the
    lower id is the earlier."""
    tweet_id = tweet.id or ""
    return tweet.time, len(tweet_id), tweet_id, tweet.text or "", tweet.author or ""


class DistinctTweets(NamedTuple):
    """Some records, after their copies have been merged."""

    tweets: list[Tweet]
    merged: list[Tweet]  # The tweets that had several copies, and may have gained fields from them.


def merge_copies(records: list[Tweet], groups: list[Copies]) -> DistinctTweets:
    """Replace each group by its best copy, with the group's finest time. The best copy goes where
    that time first appears, so records that were in time order stay so."""
    if not groups:
        return DistinctTweets(records, merged=[])
    kept: list[Tweet | None] = list(records)
    merged = []
    for group in groups:
        finest = max(sorted(group), key=lambda place: records[place].time)
        best = _best_of([records[place] for place in group])
        best.time = records[finest].time
        for place in group:
            kept[place] = None
        kept[finest] = best
        merged.append(best)
    return DistinctTweets([tweet for tweet in kept if tweet is not None], merged)


def _best_of(copies: list[Tweet]) -> Tweet:
    """Return the best copy of a tweet, with the fields that it lacks taken from the others."""
    if copies.count(copies[0]) == len(copies):
        return copies[0]
    if len(set(map(_quality_of, copies))) < len(copies):
        copies = sorted(copies, key=repr, reverse=True)  # So that the order of files never decides.
    best, *others = sorted(copies, key=_quality_of, reverse=True)
    for other in others:
        if other.has_real_id and not best.has_real_id:  # A real id replaces a row number.
            best.has_real_id = True
            best.id = other.id
            best.original_id = other.original_id or best.original_id
        for name in best.__struct_fields__:
            if getattr(best, name) is None:
                setattr(best, name, getattr(other, name))
        if other.is_retweet:  # A cleaned text may have lost its `RT @name`.
            best.is_retweet = True
    best.text_length = len(best.text or "")  # The text may have come from another copy.
    return best


def _quality_of(tweet: Tweet) -> tuple[int, int, bool, int]:
    """Rank a copy by its hashtags, then by whether its id is real, then by its text's length."""
    source_rank = HASHTAG_SOURCES.index(tweet.hashtag_source)
    return source_rank, len(tweet.hashtags), tweet.has_real_id, tweet.text_length


# Tweets without a real id, in files that may overlap.


@dataclass(kw_only=True)
class VagueFile:
    """The rows of one file that have no real id, no text and no seconds, in the file's order."""

    rows: array[int]  # Their fingerprints.
    keys: array[int]
    first: int  # The oldest time,
    last: int  # and the newest.

    def repeats(self, other: VagueFile) -> bool:
        """Return whether two files have the same rows, or one is an unbroken part of the other."""
        if self.last < other.first or other.last < self.first:
            return False
        shorter, longer = sorted((self.rows, other.rows), key=len)
        if len(shorter) == len(longer):
            return sorted(shorter) == sorted(longer)
        could_be_chance = len(set(shorter)) == 1
        return not could_be_chance and shorter.tobytes() in longer.tobytes()

    def take_keys_from(self, repeated: Iterable[VagueFile]) -> dict[int, int]:
        """Give each row the key of its copy in some other files. Return the changes, old to new."""
        offered: defaultdict[int, dict[int, None]] = defaultdict(dict)  # Each row's keys, in order.
        for other in repeated:
            for row, key in zip(other.rows, other.keys, strict=True):
                offered[row][key] = None
        unused = {row: iter(keys) for row, keys in offered.items()}
        changes: dict[int, int] = {}
        for row, key in zip(self.rows, self.keys, strict=True):
            if row in unused and key not in changes:
                changes[key] = next(unused[row], key)
        self.keys = array("q", [changes.get(key, key) for key in self.keys])
        return {old: new for old, new in changes.items() if old != new}


class TweetKeys:
    """Gives a key to each tweet that has no real id, one file after another.

    The key is the tweet's fingerprint. Identical rows without ids are counted down from that, so
    two of them in one file get two keys, and in two files the same one.
    """

    def __init__(self) -> None:
        self.vague_files: list[VagueFile] = []

    def assign(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass on the batches of one file. Vague rows are held back until some time has seconds."""
        ranks: dict[int, int] = {}
        held: list[Batch] = []
        has_seconds = False
        for batch in batches:
            if not has_seconds:
                is_stream = bool(batch.rows) and not batch.is_collection
                has_seconds = is_stream or any(tweet.time % 60 for tweet in batch.rows)
            if not has_seconds and (held or any(map(_is_vague, batch.rows))):
                held.append(batch)
                continue
            for ready in (*held, batch):
                _give_keys(ready.rows, ranks)
                yield ready
            held = []
        if held:
            tweets = [tweet for batch in held for tweet in batch.rows]
            self.give_vague_keys(list(filter(_is_vague, tweets)))
            _give_keys(tweets, ranks)
            yield from held

    def give_vague_keys(self, tweets: list[Tweet]) -> None:
        """Give keys that no other file has, unless one of the two repeats the other."""
        rows = array("q", [tweet.fingerprint or 0 for tweet in tweets])
        of_file = key_of_bytes(repr(sorted(rows)).encode())
        for tweet, row in zip(tweets, rows, strict=True):
            tweet.fingerprint = -1 - (row + of_file) % 2**KEY_BITS
        _give_keys(tweets, ranks={})
        times = [tweet.time for tweet in tweets]
        keys = array("q", [tweet.key or 0 for tweet in tweets])
        file = VagueFile(rows=rows, keys=keys, first=min(times), last=max(times))
        file.take_keys_from(filter(file.repeats, self.vague_files))
        self.vague_files.append(file)
        for tweet, key in zip(tweets, file.keys, strict=True):
            tweet.key = tweet.fingerprint = key


def _is_vague(tweet: Tweet) -> bool:
    return not tweet.has_real_id and not tweet.text_length and tweet.key is None


def _give_keys(tweets: list[Tweet], ranks: dict[int, int]) -> None:
    """`ranks` counts the rows without ids that the file has had so far, by their fingerprints."""
    for tweet in tweets:
        fingerprint = tweet.fingerprint
        if fingerprint is None or tweet.key or tweet.has_real_id:
            continue
        if tweet.id:
            tweet.key = fingerprint
        else:
            rank = ranks.get(fingerprint, 0)
            ranks[fingerprint] = rank + 1
            tweet.key = fingerprint - rank


class FileOverlap:
    """Drops the tweets without an id that an earlier file had. The others are left to their ids."""

    def __init__(self) -> None:
        self.dropped = 0
        self.keys = TweetKeys()
        self.seen: set[int | None] = set()

    def without_repeats(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass on the batches of one file."""
        for batch in self.keys.assign(batches):
            kept = [tweet for tweet in batch.rows if tweet.id or self.is_new(tweet)]
            self.dropped += len(batch.rows) - len(kept)
            batch.rows = kept
            yield batch

    def is_new(self, tweet: Tweet) -> bool:
        is_new = tweet.key not in self.seen
        self.seen.add(tweet.key)
        return is_new
