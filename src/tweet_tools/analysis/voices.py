"""Who wrote a tweet, and whose words it carries: its voice.

A retweet has the voice of its original, so that spam and storms have one voice each, and a
conversation has many.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any
from zlib import crc32

from average_degree import Json, Tags
from tweet_reader.batch import Row
from tweet_reader.fields.text import retweeted_name
from tweet_reader.parser import Parser
from tweet_reader.repeats import Sameness

AUTHOR_KEYS = ("user.id", "user.id_str", "user.screen_name", "author.id", "author.username")
KEYS = ("id", "id_str", "author_id", "lang", "text", "full_text", *AUTHOR_KEYS)
# An author's id; "@" and a name; "#" and an original's id; or a number, for a voice of its own.
Voice = str | int


@dataclass(slots=True)
class Tweet:
    """A field is None where it is not known."""

    time: int
    tags: Tags
    id: str | None = None
    author: str | None = None  # An id, or else the handle.
    handle: str | None = None  # "@" and the author's name in lower case, unless it is a retweet.
    voice: Voice | None = None
    is_retweet: bool | None = None
    language: Any = None  # A code, or a list of them.
    checksum: int | None = None  # Of its text, if it has no id.
    # Only the parsers of `accounts` and `records` fill in these three.
    author_name: str | None = None  # The handle as it is spelt, without its "@".
    voice_name: str | None = None  # That of the account whose words it carries.
    text: str | None = None
    is_long_list: bool = False  # The filters tell that.


time_of = attrgetter("time")
tags_of = attrgetter("tags")


def id_of(record: Json) -> str | None:
    number = record.get("id_str") or record.get("id")
    return str(number) if type(number) in (str, int) else None  # A float has lost digits.


def as_handle(name: object) -> str | None:
    return f"@{name}".lower() if name else None


def name_of(tweet: Json) -> Any:
    user = tweet.get("user") or tweet.get("author")
    if type(user) is not dict:
        return None
    return user.get("screen_name") or user.get("username")


def author_of(tweet: Json) -> str | None:
    number = tweet.get("author_id")
    if number:
        return str(number)
    user = tweet.get("user") or tweet.get("author")
    if type(user) is not dict:
        return None
    return id_of(user) or as_handle(name_of(tweet))


def voice_of_original(original: Json) -> str | None:
    author = author_of(original)
    if author:
        return author
    number = id_of(original)
    return f"#{number}" if number else None


def retweeted_in(text: Any) -> str | None:
    if type(text) is str and text.startswith("RT @"):
        return retweeted_name(text)
    return None


def packed_fields(tweet: Json) -> tuple[Any, ...]:
    """Return the fields of a `Tweet` that follow its time and hashtags. This runs in the workers,
    and a bare tuple gets from there to `tweets_of` several times as fast as any record."""
    author = author_of(tweet)
    original = tweet.get("retweeted_status")
    text = tweet.get("text") or tweet.get("full_text")
    handle = None
    is_retweet: bool | None = True
    if type(original) is dict:
        voice = voice_of_original(original) or as_handle(retweeted_in(text))
    else:
        retweeted = retweeted_in(text)
        if retweeted:
            voice = as_handle(retweeted)
        else:
            voice = author
            handle = as_handle(name_of(tweet))
            nothing_tells = original is None and text is None and tweet.get("text") is None
            is_retweet = None if nothing_tells else False
    number = id_of(tweet)
    checksum = None if number else crc32(str(text).encode(errors="replace"))
    return number, author, handle, voice, is_retweet, tweet.get("lang"), checksum


def likeness(row: Row) -> Hashable:
    """A tweet without an id is known by its second, its author, its text and its hashtags."""
    time, tags, (number, author, _, _, _, _, checksum, *_) = row
    return None if number else (time, author, checksum, *sorted(tags))


PARSER = Parser(KEYS, packed_fields, sameness=Sameness(likeness))


def tweets_of(rows: Iterable[Row]) -> list[Tweet]:
    """Return the rows that `PARSER` made as records."""
    return [Tweet(time, tags, *fields) for time, tags, fields in rows]


class Voices:
    """Settles the voices that depend on other tweets."""

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds  # The window's length.
        # For each handle, its last own tweet with a hashtag; and each such tweet by its id.
        self.latest: dict[Voice | None, Tweet] = {}
        self.unknown = 0  # Tweets so far that have a voice of their own.

    def settle(self, tweet: Tweet) -> None:
        if not tweet.voice:
            self.unknown += 1
            tweet.voice = self.unknown
        elif tweet.is_retweet:
            tweet.voice = self.of_retweet(tweet)
        else:
            self.remember(tweet)

    def of_retweet(self, tweet: Tweet) -> Voice | None:
        own = self.latest.get(tweet.voice)
        if own and own.time >= tweet.time - self.seconds:
            return own.voice  # `RT @name` is the voice of that name's id.
        return tweet.voice

    def remember(self, own: Tweet) -> None:
        if own.handle:
            self.latest[own.handle] = own
        if own.id:
            self.latest[f"#{own.id}"] = own

    def forget(self, clock: int) -> None:
        """Forget what no tweet that is still on time can ask for."""
        oldest = clock - 2 * self.seconds
        self.latest = {handle: own for handle, own in self.latest.items() if own.time >= oldest}
