"""The filters that the table, the picture and the notebook functions share."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import NamedTuple

from average_degree import not_empty
from tweet_tools.analysis.accounts import Tweet, Voice, as_handle, source_of, tags_of
from tweet_tools.analysis.calendar import Zone, time_text
from tweet_tools.cli.errors import WrongCall
from tweet_tools.cli.options import Once, add_period, positive

# --exclude-author drops an account's tweets, and the retweets of them.


LIKE_AN_ID = re.compile(r"\d+|did:.*")


def handle_meant_by(name: str) -> str:
    return "@" + name.removeprefix("@").lower()


def could_match(name: str, tweet: Tweet) -> bool:
    """Return whether a tweet tells its author in the way that a name does: by id, or by handle."""
    if tweet.author in (name, handle_meant_by(name)):
        return True
    if LIKE_AN_ID.fullmatch(name):
        return bool(tweet.author and not tweet.author.startswith("@"))
    return bool(tweet.author_name)


class ExcludedAuthors:
    """A retweet may know its original only by a handle, an author's id or the original's id. So
    each tweet that is dropped teaches the others of those."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.asked_ids = set(names)
        self.asked_handles = set(map(handle_meant_by, names))
        self.known: set[Voice | None] = set()  # All by which the tweets so far knew those accounts.

    def keeps(self, tweet: Tweet) -> bool:
        is_theirs = self.is_excluded(tweet.author, tweet.author_name)
        if not tweet.is_retweet:
            if is_theirs and tweet.id:
                self.known.add(f"#{tweet.id}")
            return not is_theirs
        retweets_them = self.is_excluded(source_of(tweet), tweet.voice_name)
        return not (is_theirs or retweets_them or tweet.voice in self.known)

    def is_excluded(self, account: str | None, name: str | None) -> bool:
        handle = as_handle(name)
        is_asked = account in self.asked_ids or handle in self.asked_handles
        if is_asked or account in self.known:
            self.known.update(filter(None, (account, handle)))
            return True
        return False

    def unmet(self) -> list[str]:
        """Return the names that matched no tweet."""
        return [name for name in self.names if self.known.isdisjoint((name, handle_meant_by(name)))]


# The other filters.


LONG_LIST = 6  # Hashtags.


class RequiredField(NamedTuple):
    """A field without which a filter would quietly do the wrong thing."""

    is_met_by: Callable[[Tweet], bool]
    complaint: str


def lack_of(role: str, option: str) -> str:
    cure = f"leave it out, or name the field with --column {role}=NAME"
    return f"{option} needs a {role} field, which no tweet has; {cure}"


LANGUAGE = RequiredField(lambda tweet: tweet.language is not None, lack_of("language", "--lang"))
RETWEET = RequiredField(
    lambda tweet: tweet.is_retweet is not None, lack_of("retweet", "--no-retweets")
)


def author_like(name: str) -> RequiredField:
    complaint = (
        f"--exclude-author {name} needs an author field of that kind, which no tweet has; give an "
        "id for a handle or a handle for an id, or name the field with --column author=NAME"
    )
    return RequiredField(partial(could_match, name), complaint)


def not_negative(text: str) -> int:
    number = int(text)
    if number < 0:
        raise argparse.ArgumentTypeError(f"{text!r} must be 0 or more")
    return number


def add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--exclude", metavar="TAG", action="append", default=[], help="leave this hashtag out")
    add(
        "--exclude-author",
        metavar="NAME",
        type=not_empty,
        action="append",
        default=[],
        help="leave out this account's tweets, and the retweets of them",
    )
    add(
        "--max-hashtags", metavar="N", type=positive, action=Once, help="leave out tweets with more"
    )
    add("--no-retweets", action="store_true", help="leave out retweets")
    add("--lang", metavar="CODE", action="append", default=[], help="only this language")
    add_period(parser, read=time_text, zone="in --timezone")
    add("--match-case", action="store_true", help="count #Rain and #rain apart")
    add("--ignore-case", action="store_true", help="show hashtags case-folded")
    add(
        "--long-list",
        metavar="N",
        type=not_negative,
        default=LONG_LIST,
        help=f"tweets with N hashtags or more share one voice; 0 for none (default: {LONG_LIST})",
    )


@dataclass(frozen=True, kw_only=True)
class Filters:
    exclude: Sequence[str] = ()
    exclude_author: Sequence[str] = ()  # `Selection` applies this one, which needs a memory.
    max_hashtags: int | None = None
    no_retweets: bool = False
    lang: Sequence[str] = ()
    since: int | None = None
    until: int | None = None
    match_case: bool = False
    ignore_case: bool = False
    long_list: int = LONG_LIST

    def __post_init__(self) -> None:
        if self.match_case and self.ignore_case:
            raise WrongCall("give --match-case or --ignore-case, not both")

    @classmethod
    def of(cls, args: argparse.Namespace, zone: Zone) -> Filters:
        values = {each.name: getattr(args, each.name) for each in fields(cls)}
        for name in ("since", "until"):
            if values[name] is not None:
                values[name] = zone.read(values[name])
        return cls(**values)

    @property
    def are_unused(self) -> bool:
        return self == Filters(exclude=[], exclude_author=[], lang=[])

    @property
    def shows_first_spelling(self) -> bool:
        return not self.match_case and not self.ignore_case

    @cached_property
    def excluded(self) -> set[str]:
        return {tag.lstrip("#＃").casefold() for tag in self.exclude}

    @cached_property
    def languages(self) -> set[str]:
        return {code.lower() for codes in self.lang for code in codes.split(",")}

    def needs(self) -> list[RequiredField]:
        needs = list(map(author_like, self.exclude_author))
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
            tweets = [tweet for tweet in tweets if not self.has_over(self.max_hashtags, tweet)]
        if self.long_list:
            for tweet in tweets:
                if len(tweet.tags) >= self.long_list:  # Few are, and this test is quicker.
                    tweet.is_long_list = self.has_over(self.long_list - 1, tweet)
        if self.exclude:
            for tweet in filter(tags_of, tweets):
                tweet.tags = tuple(tag for tag in tweet.tags if tag.casefold() not in self.excluded)
        return tweets

    def has_over(self, hashtags: int, tweet: Tweet) -> bool:
        if len(tweet.tags) <= hashtags:
            return False
        return self.match_case or len(set(map(str.casefold, tweet.tags))) > hashtags


def language_codes(tweet: Tweet) -> list[str]:
    codes = tweet.language if type(tweet.language) is list else [tweet.language]
    return [code for code in codes if type(code) is str]


def languages_of(tweet: Tweet) -> set[str]:
    """Return a tweet's languages in lower case, each also without its region."""
    found = set()
    for code in language_codes(tweet):
        language, _, _ = code.partition("-")
        found |= {code.lower(), language.lower()}
    return found
