"""The options of the filters, which the table, the picture and the notebook functions share."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, fields

from average_degree import not_empty
from tweet_tools.analysis.calendar import Zone, time_text
from tweet_tools.cli.errors import WrongCall
from tweet_tools.cli.options import Once, add_period, comma_list, positive

LONG_LIST = 6  # Hashtags.


def not_negative(text: str) -> int:
    number = int(text)
    if number < 0:
        raise argparse.ArgumentTypeError(f"{text!r} must be 0 or more")
    return number


def searched_text(text: str) -> str:
    """Read a value of --contains. Spaces around it count, but spaces alone are refused."""
    not_empty(text.strip())
    return text


def excluded_hashtags(text: str) -> list[str]:
    """Read a value of --exclude. An empty one excludes nothing, as a script may need."""
    return comma_list(text) if text else []


def add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--hashtag",
        metavar="TAG",
        type=comma_list,
        action="extend",
        default=[],
        help="keep only the tweets that have this hashtag; may be repeated, or be a list: a,b",
    )
    add(
        "--contains",
        metavar="TEXT",
        type=searched_text,
        action="append",
        default=[],
        help="keep only the tweets whose text contains this, in any case; may be repeated",
    )
    add(
        "--author",
        metavar="NAME",
        type=not_empty,
        action="append",
        default=[],
        help="keep only this account's tweets, and the retweets of them; may be repeated",
    )
    add(
        "--exclude",
        metavar="TAG",
        type=excluded_hashtags,
        action="extend",
        default=[],
        help=(
            "remove this hashtag from all tweets, such as the one that you searched for; may be "
            "repeated, or be a list: a,b"
        ),
    )
    add(
        "--exclude-author",
        metavar="NAME",
        type=not_empty,
        action="append",
        default=[],
        help="leave out this account's tweets, and the retweets of them",
    )
    add(
        "--max-hashtags",
        metavar="N",
        type=positive,
        action=Once,
        help="leave out tweets with more than N hashtags",
    )
    add("--no-retweets", action="store_true", help="leave out retweets")
    add(
        "--lang",
        metavar="CODE",
        action="append",
        default=[],
        help="keep only this language, such as en; may be repeated",
    )
    add_period(parser, read=time_text, zone="in --timezone")
    add("--match-case", action="store_true", help="count #Rain and #rain separately")
    add("--ignore-case", action="store_true", help="show hashtags in lower case")
    add(
        "--long-list",
        metavar="N",
        type=not_negative,
        default=LONG_LIST,
        help=(
            "count all tweets with N or more hashtags as one voice, as if one account had "
            f"written them; 0 turns this off (default: {LONG_LIST})"
        ),
    )
    add(
        "--no-infer-retweets",
        action="store_true",
        help=(
            "count copies of another account's text as original tweets, even if they are most of "
            "the input and hardly any tweet is marked as a retweet"
        ),
    )


def without_sign(tag: str) -> str:
    """Return a hashtag that the user gave, without its `#`."""
    return tag.lstrip("#＃")


@dataclass(frozen=True, kw_only=True)
class Filters:
    """The user's filters, which `Selection` applies. docs/trends.md says what each does."""

    hashtag: Sequence[str] = ()
    contains: Sequence[str] = ()
    author: Sequence[str] = ()
    exclude_author: Sequence[str] = ()
    exclude: Sequence[str] = ()
    max_hashtags: int | None = None
    no_retweets: bool = False
    lang: Sequence[str] = ()
    since: int | None = None
    until: int | None = None
    match_case: bool = False
    ignore_case: bool = False
    long_list: int = LONG_LIST
    no_infer_retweets: bool = False  # `TrendsRun` applies this one.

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
        return self == Filters(
            hashtag=[], contains=[], author=[], exclude_author=[], exclude=[], lang=[]
        )

    @property
    def unifies_spellings(self) -> bool:
        return not self.match_case and not self.ignore_case

    @property
    def languages(self) -> list[str]:
        return sorted({code.strip().lower() for codes in self.lang for code in codes.split(",")})
