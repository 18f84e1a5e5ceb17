"""What the notebook functions of `hashtag_trends` are made of: keywords in, and dicts out."""

from __future__ import annotations

import argparse
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, tzinfo
from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING, TypeVar

from average_degree import END_OF_TIME, Json, not_empty
from tweet_reader.reader import Place, Reader
from tweet_tools.analysis.accounts import Accounts, account_of, tweet_key
from tweet_tools.analysis.baseline import sample_count
from tweet_tools.analysis.calendar import (
    UTC,
    Length,
    WindowOptions,
    Zone,
    length,
    step_length,
    zone_named,
)
from tweet_tools.analysis.filters import LONG_LIST, Filters, not_negative
from tweet_tools.analysis.pipeline import TrendsRun, tweet_parser
from tweet_tools.analysis.tables import TableOptions
from tweet_tools.cli.errors import escape_controls
from tweet_tools.cli.options import positive
from tweet_tools.export.text import storable

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet


# The options of `hashtag-trends`, as keywords.


Sources = Place | Sequence[Place]
Item = TypeVar("Item")
EARLIEST_SECONDS = 10**9  # In 2001. A smaller number is more likely a year, or a date: 20220131.


def run_from_keywords(
    sources: Sources,
    every: str | int | None,
    window: str | int | None,
    yields_tweets: bool,  # Whether the caller gets each tweet, and so needs its language.
    table_options: TableOptions | None = None,
    *,
    hashtag: str | Iterable[str] = (),
    author: str | int | Iterable[str | int] = (),
    exclude: str | Iterable[str] = (),
    exclude_author: str | int | Iterable[str | int] = (),
    max_hashtags: int | None = None,
    no_retweets: bool = False,
    lang: str | Iterable[str] = (),
    since: str | int | date | None = None,
    until: str | int | date | None = None,
    match_case: bool = False,
    ignore_case: bool = False,
    long_list: int = LONG_LIST,
    no_infer_retweets: bool = False,
    timezone: str | tzinfo | None = None,
    columns: dict[str, str] | None = None,
    time_format: str | None = None,
    input_timezone: str | tzinfo | None = None,
    encoding: str | None = None,
    order: str | None = None,
    strict: bool = False,
    jobs: int | None = None,
    quiet: bool = True,
) -> TrendsRun:
    """Return the run that some keywords ask for, or raise ValueError. Nothing is read yet."""
    _check_flags(
        no_retweets=no_retweets,
        match_case=match_case,
        ignore_case=ignore_case,
        no_infer_retweets=no_infer_retweets,
        strict=strict,
        quiet=quiet,
    )
    try:
        paths = list(map(not_empty, _as_texts(sources)))
        zone = _as_zone(timezone)
        window_options = WindowOptions(
            every=_as_length(every, step_length), window=_as_length(window, length), zone=zone
        )
        filters = Filters(
            hashtag=list(map(not_empty, _as_texts(hashtag))),
            author=list(map(not_empty, _as_texts(author))),
            exclude=_as_texts(exclude),
            exclude_author=list(map(not_empty, _as_texts(exclude_author))),
            max_hashtags=None if max_hashtags is None else positive(str(max_hashtags)),
            no_retweets=no_retweets,
            lang=_as_texts(lang),
            since=_as_time(since, zone),
            until=_as_time(until, zone),
            match_case=match_case,
            ignore_case=ignore_case,
            long_list=not_negative(str(long_list)),
            no_infer_retweets=no_infer_retweets,
        )
    except argparse.ArgumentTypeError as error:
        raise ValueError(str(error)) from None
    named = [f"{role}={name}" for role, name in (columns or {}).items()]
    by = table_options.by if table_options else None
    parser = tweet_parser(keeps_language=yields_tweets or bool(filters.lang), by=by)
    input_zone = None if input_timezone is None else str(input_timezone)
    parser = replace(
        parser, columns=named, time_format=time_format, input_timezone=input_zone, encoding=encoding
    )
    reader = Reader(paths, parser, order=order, strict=strict, jobs=jobs, quiet=quiet)
    return TrendsRun(reader, filters, window_options)


def table_options_from_keywords(
    by: str | None, top: int | None, baseline: bool, samples: int | None
) -> TableOptions:
    """Return the table that some keywords ask for, or raise ValueError."""
    _check_flags(baseline=baseline)
    return TableOptions(
        by=by,
        top=_as_number("top", top, positive),
        baseline=baseline,
        samples=_as_number("samples", samples, sample_count),
    )


def _as_number(keyword: str, value: int | None, read: Callable[[str], int]) -> int | None:
    try:
        return None if value is None else read(str(value))
    except argparse.ArgumentTypeError as error:
        raise ValueError(f"{keyword}: {error}") from None


def _check_flags(**flags: object) -> None:
    """Refuse a value such as "no", which Python would take as true."""
    for name, value in flags.items():
        if value not in (True, False, None):
            raise ValueError(f"{name} must be True or False, not {value!r}")


def _as_texts(one_or_more: object) -> list[str]:
    if one_or_more is None:
        return []
    if isinstance(one_or_more, str | os.PathLike) or not isinstance(one_or_more, Iterable):
        return [str(one_or_more)]
    return list(map(str, one_or_more))


def _as_length(value: str | int | None, read: Callable[[str], Length]) -> Length | None:
    return None if value is None else read(str(value))


def _as_zone(value: str | tzinfo | None) -> Zone:
    return UTC if value is None else zone_named(str(value))


def _as_time(value: str | int | date | None, zone: Zone) -> int | None:
    if value is None:
        return None
    if isinstance(value, Integral) and EARLIEST_SECONDS <= int(value) < END_OF_TIME:
        return int(value)  # Such as `Window.time`, or one of numpy's integers.
    return zone.read(str(value))


def with_warnings(run: TrendsRun, items: Iterable[Item]) -> Iterator[Item]:
    """Read while the items are taken. Then warn of what must not go unnoticed."""
    try:
        with run.reader:
            yield from items
    finally:
        run.records = []  # Free the tweets, because the calling program keeps running.
    tally = run.reader.tally
    if tally.damaged or tally.late.count:
        warnings.warn(f"not all counted:\n{escape_controls(tally.summary())}", stacklevel=2)
    for warning in run.warnings:
        warnings.warn(escape_controls(warning), stacklevel=2)


# Tweets and rows as dicts. pandas refuses half an emoji, so all text is made `storable`.


def record_of(columns: Iterable[str], row: Iterable[object]) -> Json:
    cells = [storable(cell) if type(cell) is str else cell for cell in row]
    return dict(zip(columns, cells, strict=True))


def records_of(run: TrendsRun) -> Iterator[Json]:
    """Yield a dict for each tweet of a run."""
    date_of = lru_cache(maxsize=64)(run.window_options.zone.date_of)  # Many tweets share a second.
    accounts = run.accounts
    for tweet in _linked_tweets(run):
        author = storable(accounts.name(tweet.author)) if tweet.author else None
        has_own_words = tweet.voice == tweet.author
        yield {
            "id": _text_or_none(tweet.id),
            "time": date_of(tweet.time),
            "author": author,
            "voice": author if has_own_words else _text_or_none(_voice_name(tweet, accounts)),
            "retweet": tweet.is_retweet,
            "language": _text_or_none(tweet.language),
            "hashtags": list(map(storable, tweet.hashtags)),
            "text": _text_or_none(tweet.text),
        }


def _linked_tweets(run: TrendsRun) -> Iterator[Tweet]:
    """Yield each tweet with its accounts linked. On a stream, only earlier tweets can link them."""
    for tweets in run.tweets():
        if run.is_collection:
            run.accounts.learn_spellings(tweets)
            yield from tweets
            continue
        for tweet in tweets:
            run.accounts.link_next([tweet])
            run.accounts.learn_spellings([tweet])
            yield tweet


def _voice_name(tweet: Tweet, accounts: Accounts) -> str | None:
    """Return whose words a tweet carries. If no account is known, the name starts with "#"."""
    account = account_of(tweet.voice)
    if account:
        return accounts.name(account)
    if isinstance(tweet.voice, str):
        return tweet.voice
    return tweet_key(tweet.original_id) if tweet.original_id else None


def _text_or_none(text: str | None) -> str | None:
    return storable(text) if text else None
