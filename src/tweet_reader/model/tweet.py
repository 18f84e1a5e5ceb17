"""`Tweet`, the one record that the analysis sees, and the parser that asks for it.

A format only says what its fields hold. The rules that all formats share are in `complete`.
`average-degree` and `Reader` do not import this module, because msgspec is slow to load.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar

from average_degree import Tags
from tweet_reader.model.batch import Batch
from tweet_reader.model.duplicates import fingerprint_of
from tweet_reader.model.hashtags import FROM_TEXT, retweeted_handle
from tweet_reader.model.ids import is_real_id
from tweet_reader.model.parser import Parser
from tweet_reader.system import optional_library

if TYPE_CHECKING or optional_library("msgspec"):
    import msgspec

    class Record(msgspec.Struct, gc=False, array_like=True, omit_defaults=True):
        """The base of a class of named fields that is quick to make and to send."""
else:

    class Record:
        """Spark's executors may have only the standard library."""

        def __init_subclass__(cls) -> None:
            dataclass(cls)


class Tweet(Record):
    """One tweet. A field is None where the input does not tell. Handles have no `@`."""

    time: int  # Whole seconds since 1970.
    hashtags: Tags  # Each once. A retweet has its original's, if the input has those.
    hashtag_source: int = FROM_TEXT  # One of `HASHTAG_SOURCES`.
    id: str | None = None
    author_id: str | None = None
    author_handle: str | None = None
    language: str | None = None  # A code, or several with spaces between them.
    text: str | None = None  # Kept only on request.
    is_retweet: bool | None = None
    original_id: str | None = None
    original_author_id: str | None = None
    original_author_handle: str | None = None
    # What `duplicates` needs, besides the time and the id.
    has_real_id: bool = False  # If not, the id may be a row number that other files use too.
    text_length: int = 0
    fingerprint: int | None = None  # A hash of time and contents, unless the id is surely real.
    key: int | None = None  # Stands in for a real id; see `TweetKeys`. An archive gives it too.
    # The analysis fills in the rest.
    first_letters: str | None = None  # For `--by text`, if the tweet has a text.
    author: str | None = None  # The same for all of an account's tweets; see `Accounts`.
    voice: str | int = 0
    original: Tweet | None = None  # Of a retweet, if the input has it.
    is_long_list: bool = False
    excluded_hashtags: Tags = ()  # Case-folded. Kept only if the tweet could be in a ring.
    text_number: int = 0  # For `--by text`. Tweets with the same text have the same number.
    message_number: int = 0  # For the baseline, if the tweet is a retweet or was retweeted.


def complete(tweet: Tweet, *, keeps_text: bool) -> None:
    """Apply the rules that all formats share, once a format has filled in what it has.

    A tweet is a retweet if a field says so, or if its text starts with `RT @name`.
    """
    text = tweet.text
    if text is not None:
        tweet.text_length = len(text)
        handle = retweeted_handle(text)
        if handle:
            tweet.is_retweet = True
            tweet.original_author_handle = tweet.original_author_handle or handle
        elif tweet.is_retweet is None:
            tweet.is_retweet = False
    if tweet.id and is_real_id(tweet.id):
        tweet.has_real_id = True
    else:
        tweet.fingerprint = tweet.key or fingerprint_of(tweet)
    if not keeps_text:
        tweet.text = None


def as_handle(value: Any) -> str | None:
    """Return a handle without its `@`, or None for a value that is no text."""
    if type(value) is not str:
        return None
    return value.removeprefix("@") or None


def as_language(value: Any) -> str | None:
    """Return a language's code. Bluesky gives a list of codes, which is joined with spaces."""
    if type(value) is list:
        value = " ".join(code for code in value if type(code) is str)
    return value if value and type(value) is str else None


@dataclass(frozen=True)
class TweetParser(Parser):
    """Makes a `Reader` yield lists of `Tweet` in place of rows."""

    keeps_text: bool = False
    keeps_language: bool = True
    # Whether the APIs' tweets with fewer than two hashtags may be left out.
    needs_only_pairs: bool = False

    time_of: ClassVar[Any] = attrgetter("time")
    hashtags_of: ClassVar[Any] = attrgetter("hashtags")
    needs_tweets: ClassVar[bool] = True
    # Whether a tweet's time, hashtags and id or fingerprint are enough.
    needs_only_identity: ClassVar[bool] = False
    links_accounts: ClassVar[bool] = True
    takes_reposts: ClassVar[bool] = True

    def finish(self, batch: Batch) -> Batch:
        batch.rows = TweetList(batch.rows)
        return batch


class TweetList(list[Tweet]):
    """A list that a worker sends as msgpack, which loads twice as fast as a pickle."""

    def __reduce__(self) -> tuple[Any, ...]:
        tweets = list(self)
        if not optional_library("msgspec"):
            return list, (tweets,)
        try:
            return _decode_tweets, (msgspec.msgpack.encode(tweets),)
        except UnicodeEncodeError:  # msgpack cannot hold half an emoji.
            return list, (tweets,)


def _decode_tweets(data: bytes) -> list[Tweet]:
    tweets = msgspec.msgpack.decode(data, type=list[Tweet])
    for tweet in tweets:
        if tweet.language:  # A copy of "en" for each tweet would take a tenth of the memory.
            tweet.language = sys.intern(tweet.language)
    return tweets
