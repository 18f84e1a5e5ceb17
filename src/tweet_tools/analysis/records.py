"""Tweets and rows as plain dicts, for a data frame.

All their text is `storable`, because pandas refuses half an emoji.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from average_degree import Json
from tweet_reader.api_records import TEXT_KEYS, full_text
from tweet_tools.analysis.accounts import (
    NAMING_PARSER,
    Accounts,
    named_rows,
    named_tweet,
    source_of,
)
from tweet_tools.analysis.filters import language_codes
from tweet_tools.analysis.voices import Packed, Tweet
from tweet_tools.analysis.zone import Zone
from tweet_tools.export.escaping import storable

if TYPE_CHECKING:
    from tweet_reader.tables.to_tweets import TweetColumns


def tweet_with_text(tweet: Json) -> Packed:
    return *named_tweet(tweet), full_text(tweet)


def rows_with_text(table: TweetColumns) -> Iterator[Packed]:
    for fields, text in zip(named_rows(table), table.texts, strict=True):
        yield *fields, text or ""


TEXT_PARSER = replace(
    NAMING_PARSER,
    schema=(*NAMING_PARSER.schema, *TEXT_KEYS),
    extract=tweet_with_text,
    extract_all=rows_with_text,
)


def record_of(columns: Iterable[str], row: Iterable[object]) -> Json:
    cells = [storable(cell) if type(cell) is str else cell for cell in row]
    return dict(zip(columns, cells, strict=True))


def records_of(batches: Iterable[list[Tweet]], zone: Zone) -> Iterator[Json]:
    accounts = Accounts()
    for tweet in chain.from_iterable(batches):
        accounts.learn_from(tweet)
        voice = source_of(tweet) or original_of(tweet)
        yield {
            "id": text_or_none(tweet.id),
            "time": zone.date_of(tweet.time),
            "author": name_or_none(tweet.author, accounts),
            "voice": name_or_none(voice, accounts),
            "retweet": tweet.is_retweet,
            "language": text_or_none(" ".join(language_codes(tweet))),
            "hashtags": list(map(storable, tweet.tags)),
            "text": text_or_none(tweet.text),
        }


def text_or_none(text: str | None) -> str | None:
    return storable(text) if text else None


def name_or_none(account: str | None, accounts: Accounts) -> str | None:
    return storable(accounts.name(account)) if account else None


def original_of(tweet: Tweet) -> str | None:
    """Return "#" and the id of a retweet's original, if that is all that is known of it."""
    return tweet.voice if isinstance(tweet.voice, str) else None
