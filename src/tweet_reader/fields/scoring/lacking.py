"""A table without a time or a text. It is refused if it may hold tweets, and else passed over."""

from __future__ import annotations

import re

from tweet_reader.errors import NotTweets, Refusal
from tweet_reader.fields.cells import NUMBER
from tweet_reader.fields.roles import what_is_lacking
from tweet_reader.fields.scoring.column import Column, names_of
from tweet_reader.raw.kinds import shows_tweets

HASHTAG = re.compile(r"\s#\w")
PROFILES_OWN = re.compile("descr|bio|about|summary|name|location|tooltip")  # With hashtags too.


def lack_of(role: str, columns: list[Column]) -> Refusal:
    why = what_is_lacking(names_of(columns), role)
    return Refusal(why) if may_hold_tweets(columns) else NotTweets(why)


def may_hold_tweets(columns: list[Column]) -> bool:
    for column in columns:
        is_tweets_own = column.is_known_as("text") or column.is_known_as("hashtags")
        if is_tweets_own and not all(map(NUMBER.fullmatch, column.filled)):  # It may count them.
            return True
    if any("follower" in column.words for column in columns):  # It may be a table of users.
        columns = [column for column in columns if not column.says(PROFILES_OWN)]
    rows = zip(*(column.texts for column in columns), strict=True)
    lines = list(map(",".join, rows))
    tagged = list(filter(HASHTAG.search, lines))
    is_mostly_tagged = len(tagged) >= max(2, len(lines) / 2)  # Notes name the query only once.
    return is_mostly_tagged or shows_tweets("\n".join(lines).encode(errors="replace"))
