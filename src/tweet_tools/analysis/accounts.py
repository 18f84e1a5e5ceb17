"""Accounts and their handles. Only the runs that show or exclude accounts read those."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from average_degree import Json
from tweet_reader.batch import Byline
from tweet_reader.json_values import objects
from tweet_tools.analysis.voices import (
    KEYS,
    PARSER,
    Original,
    Packed,
    Tweet,
    as_handle,
    packed,
    parts_in,
    parts_of,
    retweeted_in,
)

if TYPE_CHECKING:
    from tweet_reader.tables.to_tweets import TweetColumns

PAGE_KEYS = ("includes.users.id", "includes.users.username")
NAMES_BY_ID = "names by id"  # The key under which a v2 page's `includes` keep them, once found.


def names_on_page(tweet: Json) -> dict[str | None, Any]:
    """A v2 tweet has only its author's id, and its page has the names."""
    includes = tweet.get("includes")
    if type(includes) is not dict:
        return {}
    if type(includes.get(NAMES_BY_ID)) is not dict:
        users = objects(includes, "users")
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
