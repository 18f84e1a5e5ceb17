"""`Tweet`, the one record that the analysis sees, and the parser that makes it from any format.

A format only says what its fields hold. The rules that all formats share are in `complete`.
`average-degree` and `Reader` do not import this module, because msgspec is slow to load.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar

from average_degree import Json, Tags
from tweet_reader.files.json_values import Numbered, dotted_keys, objects_in_lists
from tweet_reader.formats.api.api_records import TEXT_KEYS, full_text, hashtag_source_of
from tweet_reader.model.batch import Batch
from tweet_reader.model.duplicates import fingerprint_of
from tweet_reader.model.hashtags import FROM_ORIGINAL, FROM_TEXT, find_hashtags, retweeted_handle
from tweet_reader.model.ids import (
    COPIED_TEXT,
    NEGATIVE_KEY,
    as_id,
    has_api_fields,
    id_of,
    is_real_id,
)
from tweet_reader.model.parser import Parser
from tweet_reader.model.times import Times
from tweet_reader.system import optional_library

if TYPE_CHECKING:
    from tweet_reader.columns.convert.tweet_columns import TweetColumns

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


IDENTITY_KEYS = (  # The JSON keys that tell whether two records are the same tweet.
    *("id", "id_str", "archive_key", "author_id", "entities.from_text", *TEXT_KEYS),
    *dotted_keys("user author", "id", "id_str", "screen_name", "username"),
    *dotted_keys("includes.users", "id", "username"),
)
# `archive_key`, `is_retweet` and `topics` are what `tweet-archive tweets` adds to the API's keys.
JSON_KEYS = (*IDENTITY_KEYS, "lang", "is_retweet", "topics")


@dataclass(frozen=True)
class TweetParser(Parser):
    """Makes a `Reader` yield lists of `Tweet` in place of rows."""

    schema: tuple[str, ...] = JSON_KEYS
    keeps_text: bool = False
    keeps_language: bool = True

    time_of: ClassVar[Any] = attrgetter("time")
    hashtags_of: ClassVar[Any] = attrgetter("hashtags")
    links_accounts: ClassVar[bool] = True
    takes_reposts: ClassVar[bool] = True

    @property
    def needs_all_fields(self) -> bool:
        return True

    def take(self, records: Iterable[Numbered]) -> Batch:
        batch = super().take(records)
        batch.rows = TweetList(batch.rows)
        return batch

    def row_of(self, time: int, tags: Tags, record: Json) -> Tweet:
        tweet = tweet_of_json(time, tags, record)
        complete(tweet, keeps_text=self.keeps_text)
        if not self.keeps_language:
            tweet.language = None
        return tweet

    def rows_of_table(self, table: TweetColumns, times: Times, tags: list[Tags]) -> list[Tweet]:
        tweets = _tweets_of_table(table, times, tags, with_language=self.keeps_language)
        for tweet in tweets:
            complete(tweet, keeps_text=self.keeps_text)
        if table.is_own_tweet_table:
            _complete_own_tweets(tweets, table)
        return TweetList(tweets)


# For a parser that needs both a tweet and its JSON. A table's row brings its `Tweet` along, because
# its columns tell more than the JSON that is made of them.

PARSED = "as a Tweet"  # The key under which a record has that.


def attach_tweets(records: list[Json], table: TweetColumns, times: Times, tags: list[Tags]) -> None:
    tweets = TweetParser(keeps_text=True).rows_of_table(table, times, tags)
    for record, tweet in zip(records, tweets, strict=True):
        record[PARSED] = tweet


def tweet_in(time: int, tags: Tags, record: Json) -> Tweet:
    """Return the complete tweet of a record, with its text."""
    tweet = record.get(PARSED)
    if type(tweet) is not Tweet:
        tweet = tweet_of_json(time, tags, record)
        complete(tweet, keeps_text=True)
    return tweet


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


# From JSON in the shape of the APIs.

HANDLES_BY_ID = "handles by id"  # The key under which a v2 page's `includes` cache them.


def tweet_of_json(time: int, tags: Tags, record: Json) -> Tweet:
    source = hashtag_source_of(record)
    author_id, handle = _author_of(record)
    language = _as_language(record.get("lang"))
    text: str | None = full_text(record)
    if not text and record.get("text") != "":
        text = None
    tweet = Tweet(time, tags, source, id_of(record), author_id, handle, language, text)
    if tweet.id:
        tweet.has_real_id = has_api_fields(record)
    original = record.get("retweeted_status")
    if type(original) is dict:
        tweet.is_retweet = True
        tweet.original_id = id_of(original)
        tweet.original_author_id, tweet.original_author_handle = _author_of(original)
    elif original is not None:
        tweet.is_retweet = False
    elif record.get("is_retweet") is False:
        tweet.is_retweet = False
    if "includes" in record:
        _add_handles_from_page(tweet, record)
    if "archive_key" in record and NEGATIVE_KEY.fullmatch(str(record["archive_key"])):
        tweet.key = int(record["archive_key"])
        tweet.has_real_id = False  # Unless `complete` finds that the id looks real by itself.
    return tweet


def _author_of(record: Json) -> tuple[str | None, str | None]:
    """Return the id and the handle of a tweet's author."""
    author_id = as_id(record["author_id"]) if "author_id" in record else None
    user = record.get("user") or record.get("author")
    if not user and "user" not in record:
        user = record.get("username")
    if type(user) is not dict:
        return author_id, _as_handle(user)
    return author_id or id_of(user), _as_handle(user.get("screen_name") or user.get("username"))


def _as_handle(value: Any) -> str | None:
    if type(value) is not str:
        return None
    return value.removeprefix("@") or None


def _as_language(value: Any) -> str | None:
    """Bluesky gives a list of languages."""
    if type(value) is list:
        value = " ".join(code for code in value if type(code) is str)
    return value if value and type(value) is str else None


def _add_handles_from_page(tweet: Tweet, record: Json) -> None:
    """A v2 tweet has only the ids of accounts. Their handles are in the `includes` of its page."""
    includes = record["includes"]
    if type(includes) is not dict:
        return
    if type(includes.get(HANDLES_BY_ID)) is not dict:
        users = objects_in_lists(includes, "users")
        includes[HANDLES_BY_ID] = {id_of(user) or "": user.get("username") for user in users}
    handles = includes[HANDLES_BY_ID]
    if not tweet.author_handle:
        tweet.author_handle = _as_handle(handles.get(tweet.author_id))
    if not tweet.original_author_handle:
        tweet.original_author_handle = _as_handle(handles.get(tweet.original_author_id))


# From the columns of a table.


def _tweets_of_table(
    table: TweetColumns, times: Times, tags: list[Tags], *, with_language: bool
) -> list[Tweet]:
    authors = table.authors()
    columns: list[Iterable[Any]] = [  # In the order of the fields of `Tweet`.
        times,
        tags,
        table.hashtag_sources(),
        table.ids("id"),
        authors.ids,
        authors.handles,
        map(_as_language, table.languages()) if with_language else repeat(None),
        table.texts,
    ]
    tweets = list(map(Tweet, *columns))
    if table.tells_of_retweets:
        for tweet in tweets:
            tweet.is_retweet = False
    _add_originals(tweets, table)
    if table.has_reposters:
        _add_reposters(tweets, table)
    if "archive_key" in table.roles:
        _add_what_an_archive_knows(tweets, table)
    elif any(table.records):
        for tweet, record in zip(tweets, table.records, strict=True):
            tweet.has_real_id = bool(tweet.id) and has_api_fields(record)
            if "includes" in record:
                _add_handles_from_page(tweet, record)
    return tweets


def _add_what_an_archive_knows(tweets: list[Tweet], table: TweetColumns) -> None:
    columns = map(table.cells, ("archive_key", "retweet", "hashtag_source"))
    for tweet, key, is_retweet, source in zip(tweets, *columns, strict=True):
        tweet.hashtag_source = source
        tweet.is_retweet = tweet.is_retweet or is_retweet  # None, if its source did not tell.
        tweet.has_real_id = key >= 0
        if key < 0:
            tweet.key = key


def _complete_own_tweets(tweets: list[Tweet], table: TweetColumns) -> None:
    """Let the rows of `hashtag-trends --by tweet` count as they did in their source."""
    for tweet, voice, text in zip(tweets, table.cells("voice"), table.texts, strict=True):
        if type(voice) is str and voice.startswith(COPIED_TEXT):
            tweet.voice = voice
        if text and not tweet.id:
            tweet.fingerprint = _fingerprint_in_source(tweet, text)


def _fingerprint_in_source(tweet: Tweet, text: str) -> int:
    """Return the fingerprint of the row that one of our own rows was made from. That row had the
    hashtags of its text, before they were completed, excluded or given one spelling."""
    source = copy(tweet)
    source.text = text
    written = find_hashtags(text)
    if written or tweet.is_retweet:
        source.hashtags = written
    return fingerprint_of(source)


def _add_originals(tweets: list[Tweet], table: TweetColumns) -> None:
    rows, originals = table.originals
    authors = originals.authors()
    columns = zip(rows, originals.ids("id"), authors.ids, authors.handles, strict=True)
    for row, original_id, author_id, handle in columns:
        tweet = tweets[row]
        tweet.is_retweet = True
        tweet.original_id = original_id
        tweet.original_author_id = author_id
        tweet.original_author_handle = handle


def _add_reposters(tweets: list[Tweet], table: TweetColumns) -> None:
    """Some tables give a repost the id and the author of its original, and add who reposted it."""
    for tweet, reposter in zip(tweets, table.reposters(), strict=True):
        if reposter:
            tweet.is_retweet = True
            tweet.original_id = tweet.id
            tweet.original_author_id = tweet.author_id
            tweet.original_author_handle = tweet.author_handle
            tweet.hashtag_source += FROM_ORIGINAL
            tweet.id = None
            tweet.author_id = reposter["id"]
            tweet.author_handle = reposter["screen_name"]
