"""The options of `hashtag-trends`, as keywords in Python."""

from __future__ import annotations

import argparse
import gc
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, tzinfo
from typing import TypeVar

from tweet_reader.batch import Parser
from tweet_reader.reader import Place, Reader
from tweet_tools.analysis.filters import LONG_LIST, Filters, not_negative
from tweet_tools.analysis.lengths import Length, length, step_length
from tweet_tools.analysis.schedule import Spacing
from tweet_tools.analysis.selection import Selection
from tweet_tools.analysis.study import Study
from tweet_tools.analysis.zone import UTC, Zone, zone_named
from tweet_tools.command.terminal import harmless

Sources = Place | Sequence[Place]
Item = TypeVar("Item")


def study_of(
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
) -> Study:
    """Refuse wrong arguments now. Nothing is read yet."""
    try:
        zone = as_zone(timezone)
        spacing = Spacing(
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
    return Study(reader, selection, spacing)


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


def with_warnings(study: Study, items: Iterable[Item]) -> Iterator[Item]:
    """Read while the items are taken. Then warn of what must not go unnoticed."""
    with study.reader:
        yield from items if study.reader.live else with_collector_paused(iter(items))
    tally = study.reader.tally
    if tally.damaged or study.window.late:
        warnings.warn(f"not all counted:\n{harmless(tally.summary(study.window))}", stacklevel=2)
    for doubt in study.doubts:
        warnings.warn(harmless(doubt), stacklevel=2)
