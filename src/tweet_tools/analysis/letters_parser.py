"""The parser for `--by text`. It is not in `texts.py`, because importing it loads msgspec."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from average_degree import Json, Tags
from tweet_reader.model.times import Times
from tweet_reader.model.tweet import Tweet, TweetParser
from tweet_tools.analysis.texts import first_letters

if TYPE_CHECKING:
    from tweet_reader.columns.convert.tweet_columns import TweetColumns

_cached_first_letters = lru_cache(maxsize=1000)(first_letters)  # Retweets repeat their text.


@dataclass(frozen=True)
class LettersParser(TweetParser):
    """Also finds each tweet's `first_letters`, so that the worker processes share that work."""

    def row_of(self, time: int, tags: Tags, record: Json) -> Tweet:
        tweet = super().row_of(time, tags, record)
        _add_letters(tweet)
        return tweet

    def rows_of_table(self, table: TweetColumns, times: Times, tags: list[Tags]) -> list[Tweet]:
        tweets = super().rows_of_table(table, times, tags)
        for tweet in tweets:
            _add_letters(tweet)
        return tweets


def _add_letters(tweet: Tweet) -> None:
    if tweet.text is not None:
        tweet.first_letters = _cached_first_letters(tweet.text)
