"""What the notebook functions of `hashtag_trends` are made of: keywords in, and dicts out."""

from __future__ import annotations

import argparse
import gc
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, tzinfo
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from average_degree import Json
from tweet_reader.api_records import TEXT_KEYS, full_text
from tweet_reader.batch import Parser
from tweet_reader.reader import Place, Reader
from tweet_tools.analysis.accounts import (
    NAMING_PARSER,
    Accounts,
    Packed,
    Tweet,
    named_rows,
    named_tweet,
    source_of,
)
from tweet_tools.analysis.calendar import (
    UTC,
    Length,
    WindowOptions,
    Zone,
    length,
    step_length,
    zone_named,
)
from tweet_tools.analysis.filters import LONG_LIST, Filters, language_codes, not_negative
from tweet_tools.analysis.pipeline import Selection, TrendsRun
from tweet_tools.cli.errors import escape_controls
from tweet_tools.export.text import storable

if TYPE_CHECKING:
    from tweet_reader.tables.to_tweets import TweetColumns


# The options of `hashtag-trends`, as keywords.


Sources = Place | Sequence[Place]
Item = TypeVar("Item")


def run_from_keywords(
    sources: Sources,
    parser: Parser | None,  # None for the least that the filters need.
    every: str | int | None,
    window: str | int | None,
    *,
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
    timezone: str | tzinfo | None = None,
    columns: dict[str, str] | None = None,
    time_format: str | None = None,
    order: str | None = None,
    strict: bool = False,
    jobs: int | None = None,
    quiet: bool = True,
) -> TrendsRun:
    """Refuse wrong arguments now. Nothing is read yet."""
    try:
        zone = as_zone(timezone)
        window_options = WindowOptions(
            every=as_length(every, step_length), window=as_length(window, length), zone=zone
        )
        filters = Filters(
            exclude=as_texts(exclude),
            exclude_author=as_texts(exclude_author),
            max_hashtags=max_hashtags,
            no_retweets=no_retweets,
            lang=as_texts(lang),
            since=as_time(since, zone),
            until=as_time(until, zone),
            match_case=match_case,
            ignore_case=ignore_case,
            long_list=not_negative(str(long_list)),
        )
    except argparse.ArgumentTypeError as error:
        raise ValueError(str(error)) from None
    selection = Selection(filters)
    named = [f"{role}={name}" for role, name in (columns or {}).items()]
    parser = replace(parser or selection.parser, columns=named, time_format=time_format)
    reader = Reader(as_texts(sources), parser, order=order, strict=strict, jobs=jobs, quiet=quiet)
    return TrendsRun(reader, selection, window_options)


def as_texts(one_or_more: object) -> list[str]:
    if one_or_more is None:
        return []
    if isinstance(one_or_more, str | os.PathLike) or not isinstance(one_or_more, Iterable):
        return [str(one_or_more)]
    return list(map(str, one_or_more))


def as_length(value: str | int | None, read: Callable[[str], Length]) -> Length | None:
    return None if value is None else read(str(value))


def as_zone(value: str | tzinfo | None) -> Zone:
    return UTC if value is None else zone_named(str(value))


def as_time(value: str | int | date | None, zone: Zone) -> int | None:
    if value is None or isinstance(value, int):
        return value
    return zone.read(str(value))


def with_collector_paused(items: Iterator[Item]) -> Iterator[Item]:
    """Making an item makes no cycles, and looking for them takes a quarter of the time. Whenever
    the caller's code runs, the garbage collector is as the caller left it."""
    while True:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            item = next(items)
        except StopIteration:
            return
        finally:
            if was_enabled:
                gc.enable()
        yield item


def with_warnings(study: TrendsRun, items: Iterable[Item]) -> Iterator[Item]:
    """Read while the items are taken. Then warn of what must not go unnoticed."""
    with study.reader:
        yield from items if study.reader.live else with_collector_paused(iter(items))
    tally = study.reader.tally
    if tally.damaged or study.window.late:
        warnings.warn(
            f"not all counted:\n{escape_controls(tally.summary(study.window))}", stacklevel=2
        )
    for doubt in study.doubts:
        warnings.warn(escape_controls(doubt), stacklevel=2)


# Tweets and rows as dicts. pandas refuses half an emoji, so all text is made `storable`.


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
