"""Who wrote a tweet, and whose words it carries: its voice.

A retweet has the voice of its original, so that spam and storms have one voice each, and a
conversation has many.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any
from zlib import crc32

from average_degree import Json, Tags
from tweet_reader.batch import Byline, Parser, Row
from tweet_reader.duplicates import Sameness
from tweet_reader.hashtags import retweeted_name
from tweet_reader.json_values import objects_in_lists

if TYPE_CHECKING:
    from tweet_reader.tables.to_tweets import TweetColumns

AUTHOR_KEYS = ("user.id", "user.id_str", "user.screen_name", "author.id", "author.username")
KEYS = ("id", "id_str", "author_id", "lang", "text", "full_text", *AUTHOR_KEYS)
# An author's id; "@" and a name; "#" and an original's id; or a number, for a voice of its own.
Voice = str | int
# A retweet's original; or False, for a tweet that is surely none; or None, where nothing tells.
Original = Byline | bool | None
# Some fields of a `Tweet`. A bare tuple leaves a worker several times as fast as any record.
Packed = tuple[Any, ...]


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


def byline_of(tweet: Json) -> Byline:
    author_id = tweet.get("author_id")
    name = None
    user = tweet.get("user") or tweet.get("author")
    if type(user) is dict:
        author_id = author_id or id_of(user)
        name = user.get("screen_name") or user.get("username")
    return id_of(tweet), str(author_id) if author_id else None, name


def parts_of(tweet: Json) -> tuple[Byline, Original, Any, Any]:
    """Return the arguments of `packed`."""
    original = tweet.get("retweeted_status")
    if type(original) is dict:
        original = byline_of(original)
    elif original is not None:
        original = False
    text = tweet.get("text")
    if not text and tweet.get("full_text"):
        text = tweet["full_text"]
    return byline_of(tweet), original, text, tweet.get("lang")


def parts_in(table: TweetColumns) -> tuple[Iterable[Any], ...]:
    """Return the same for the rows of a table, as columns."""
    originals = table.at_retweets(table.originals.tweets.bylines())
    return table.bylines(), originals, table.texts, table.languages()


def voice_of_original(byline: Byline) -> str | None:
    number, author_id, name = byline
    if author_id or name:
        return author_id or as_handle(name)
    return f"#{number}" if number else None


def retweeted_in(text: Any) -> str | None:
    if type(text) is str and text.startswith("RT @"):
        return retweeted_name(text)
    return None


def packed(byline: Byline, original: Original, text: Any, language: Any) -> Packed:
    """Return the fields of a `Tweet` that follow its time and hashtags."""
    number, author_id, name = byline
    handle = as_handle(name)
    author = author_id or handle
    checksum = None if number else crc32(str(text or "").encode(errors="replace"))
    if type(original) is tuple:
        voice = voice_of_original(original) or as_handle(retweeted_in(text))
        return number, author, None, voice, True, language, checksum
    retweeted = retweeted_in(text)
    if retweeted:
        return number, author, None, as_handle(retweeted), True, language, checksum
    nothing_tells = original is None and text is None
    is_retweet = None if nothing_tells else False
    return number, author, handle, author, is_retweet, language, checksum


def packed_tweet(tweet: Json) -> Packed:
    return packed(*parts_of(tweet))


def packed_rows(table: TweetColumns) -> Iterable[Packed]:
    return map(packed, *parts_in(table))


def likeness(row: Row) -> Hashable:
    """A tweet without an id is known by its second, its author, its text and its hashtags."""
    time, tags, (number, author, _, _, _, _, checksum, *_) = row
    return None if number else (time, author, checksum, *sorted(tags))


PARSER = Parser(KEYS, packed_tweet, extract_all=packed_rows, sameness=Sameness(likeness))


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


PAGE_KEYS = ("includes.users.id", "includes.users.username")
NAMES_BY_ID = "names by id"  # The key under which a v2 page's `includes` keep them, once found.


def names_on_page(tweet: Json) -> dict[str | None, Any]:
    """A v2 tweet has only its author's id, and its page has the names."""
    includes = tweet.get("includes")
    if type(includes) is not dict:
        return {}
    if type(includes.get(NAMES_BY_ID)) is not dict:
        users = objects_in_lists(includes, "users")
        includes[NAMES_BY_ID] = {str(user.get("id")): user.get("username") for user in users}
    names: dict[str | None, Any] = includes[NAMES_BY_ID]
    return names


def authors_name(byline: Byline, record: Json) -> str | None:
    _, author_id, name = byline
    if not name and record:
        name = names_on_page(record).get(author_id)
    return str(name) if name else None


def named(record: Json, byline: Byline, original: Original, text: Any, language: Any) -> Packed:
    """Return the fields of `packed`, and then a `Tweet`'s two names."""
    author_name = authors_name(byline, record)
    if type(original) is tuple:
        voice_name = authors_name(original, record) or retweeted_in(text)
    else:
        voice_name = retweeted_in(text) or author_name
    return packed(byline, original, text, language) + (author_name, voice_name)


def named_tweet(tweet: Json) -> Packed:
    return named(tweet, *parts_of(tweet))


def named_rows(table: TweetColumns) -> Iterable[Packed]:
    return map(named, table.records, *parts_in(table))


NAMING_PARSER = replace(
    PARSER, schema=(*KEYS, *PAGE_KEYS), extract=named_tweet, extract_all=named_rows
)


def source_of(tweet: Tweet) -> str | None:
    """Return the account whose words a tweet carries: its id, or else its handle."""
    voice = tweet.voice
    if isinstance(voice, str) and not voice.startswith("#"):
        return voice
    return as_handle(tweet.voice_name)


class Accounts:
    """Knows each account's handle, and the id that goes with a handle."""

    def __init__(self) -> None:
        self.ids: dict[str, str] = {}  # By handle.
        self.names: dict[str, str] = {}  # By account, as first spelt.

    def learn_from(self, tweet: Tweet) -> None:
        self.learn(tweet.author, tweet.author_name)
        if tweet.is_retweet:
            self.learn(source_of(tweet), tweet.voice_name)

    def learn(self, account: str | None, name: str | None) -> None:
        if account and name and account not in self.names:
            handle = as_handle(name)
            if handle and handle != account and handle not in self.ids:
                self.ids[handle] = account
                name = self.names.get(handle, name)  # A retweet may have spelt it first.
            self.names[account] = name

    def identify(self, account: str) -> str:
        """Return the same for an account's handle as for its id."""
        return self.ids.get(account, account)

    def name(self, account: str) -> str:
        """Return an account's handle without its @, or else its id; and ever after, the same."""
        return self.names.setdefault(self.identify(account), account)
