"""Who wrote a tweet, and whose words it carries: its voice.

A retweet has the voice of its original, so that spam and storms have one voice each, and a
conversation has many. A voice is an author's id, "@" and a name, or "#" and an original's id.
"""

from __future__ import annotations

from typing import Any

from average_degree import Json, Tags
from tweet_formats.text import retweeted_name

AUTHOR = ("user.id", "user.id_str", "user.screen_name", "author.id", "author.username")
SCHEMA = ("id", "id_str", "author_id", "lang", "text", "full_text", *AUTHOR)
# Time, hashtags, author, voice (a number, if it is one of its own), and whether it is a retweet.
Tweet = tuple[int, Tags, str | None, str | int, bool]
IS_RETWEET, LANGUAGE = 4, 5  # Places in what `describe` returns.


def id_of(record: Json) -> str | None:
    number = record.get("id_str") or record.get("id")
    return str(number) if type(number) in (str, int) else None  # A float has lost digits.


def author_of(tweet: Json) -> tuple[str | None, str | None]:
    """Return the author's id and @name, as far as they are known."""
    number, user = tweet.get("author_id"), tweet.get("user") or tweet.get("author")
    if type(user) is not dict:
        return str(number) if number else None, None
    name = user.get("screen_name") or user.get("username")
    return str(number) if number else id_of(user), f"@{name}".lower() if name else None


def voice_of_retweet(original: Any, text: Any) -> str | None:
    if type(original) is dict:
        number, name = author_of(original)
        if voice := number or name or ((number := id_of(original)) and f"#{number}"):
            return voice
    name = retweeted_name(text) if type(text) is str else None
    return name and f"@{name}".lower()


def describe(tweet: Json) -> tuple[Any, ...]:
    """Return a tweet's id, author, author's name, voice, whether it is a retweet, and language.
    Each is None where it is not known."""
    number, name = author_of(tweet)
    author = number or name
    original, text = tweet.get("retweeted_status"), tweet.get("text") or tweet.get("full_text")
    if type(original) is dict or (type(text) is str and retweeted_name(text)):
        return id_of(tweet), author, None, voice_of_retweet(original, text), True, tweet.get("lang")
    unknown = text is None and original is None and tweet.get("text") is None
    return id_of(tweet), author, name, author, None if unknown else False, tweet.get("lang")
