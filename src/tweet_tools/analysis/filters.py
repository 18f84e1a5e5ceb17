"""The filters of the table and the picture."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from tweet_tools.analysis.voices import Tweet, tags_of
from tweet_tools.command.options import Once, add_period, positive


class Need(NamedTuple):
    """A field without which a filter would quietly do the wrong thing."""

    option: str
    role: str
    value_of: Callable[[Tweet], Any]

    def is_met_by(self, tweets: list[Tweet]) -> bool:
        return any(self.value_of(tweet) is not None for tweet in tweets)


LANGUAGE = Need("--lang", "language", attrgetter("language"))
RETWEET = Need("--no-retweets", "retweet", attrgetter("is_retweet"))


def add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--exclude", metavar="TAG", action="append", default=[], help="leave this hashtag out")
    add(
        "--max-hashtags", metavar="N", type=positive, action=Once, help="leave out tweets with more"
    )
    add("--no-retweets", action="store_true", help="leave out retweets")
    add("--lang", metavar="CODE", action="append", default=[], help="only this language")
    add_period(parser)


@dataclass(frozen=True, kw_only=True)
class Filters:
    exclude: Sequence[str] = ()
    max_hashtags: int | None = None
    no_retweets: bool = False
    lang: Sequence[str] = ()
    since: int | None = None
    until: int | None = None
    ignore_case: bool = False

    @classmethod
    def of(cls, args: argparse.Namespace) -> Filters:
        return cls(**{each.name: getattr(args, each.name) for each in fields(cls)})

    @property
    def are_unused(self) -> bool:
        return self == Filters(exclude=[], lang=[])

    @cached_property
    def excluded(self) -> set[str]:
        return {tag.lstrip("#＃").casefold() for tag in self.exclude}

    @cached_property
    def languages(self) -> set[str]:
        return {code.lower() for codes in self.lang for code in codes.split(",")}

    def needs(self) -> list[Need]:
        needs = []
        if self.lang:
            needs.append(LANGUAGE)
        if self.no_retweets:
            needs.append(RETWEET)
        return needs

    def apply(self, tweets: list[Tweet]) -> list[Tweet]:
        """Return the tweets that pass, with their hashtags changed to those that are to count."""
        if self.since is not None:
            tweets = [tweet for tweet in tweets if tweet.time >= self.since]
        if self.until is not None:
            tweets = [tweet for tweet in tweets if tweet.time < self.until]
        if self.lang:
            tweets = [tweet for tweet in tweets if self.languages & languages_of(tweet)]
        if self.no_retweets:
            tweets = [tweet for tweet in tweets if not tweet.is_retweet]
        if self.ignore_case:
            for tweet in filter(tags_of, tweets):
                tweet.tags = tuple(dict.fromkeys(map(str.casefold, tweet.tags)))
        if self.max_hashtags is not None:
            tweets = [tweet for tweet in tweets if len(tweet.tags) <= self.max_hashtags]
        if self.exclude:
            for tweet in filter(tags_of, tweets):
                tweet.tags = tuple(tag for tag in tweet.tags if tag.casefold() not in self.excluded)
        return tweets


def languages_of(tweet: Tweet) -> set[str]:
    """Return a tweet's languages in lower case, each also without its region."""
    codes = tweet.language if type(tweet.language) is list else [tweet.language]
    found = set()
    for code in codes:
        if type(code) is str:
            language, _, _ = code.partition("-")
            found |= {code.lower(), language.lower()}
    return found
