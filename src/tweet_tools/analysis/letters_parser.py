"""The parser for `--by text`. It is not in `texts.py`, because importing it loads msgspec."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from tweet_reader.model.batch import Batch
from tweet_reader.model.tweet import TweetParser
from tweet_tools.analysis.texts import first_letters

_cached_first_letters = lru_cache(maxsize=1000)(first_letters)  # Retweets repeat their text.


@dataclass(frozen=True)
class LettersParser(TweetParser):
    """Also finds each tweet's `first_letters`, so that the worker processes share that work."""

    def finish(self, batch: Batch) -> Batch:
        for tweet in batch.rows:
            if tweet.text is not None:
                tweet.first_letters = _cached_first_letters(tweet.text)
        return super().finish(batch)
