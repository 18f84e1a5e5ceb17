"""Turn the keywords of the notebook functions into the commands' options."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, tzinfo
from numbers import Integral
from typing import Any

from average_degree import END_OF_TIME, not_empty
from tweet_reader.model.parser import Parser
from tweet_reader.reader import Reader, is_data_frame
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
from tweet_tools.analysis.filters import (
    LONG_LIST,
    Filters,
    excluded_hashtags,
    not_negative,
    searched_text,
)
from tweet_tools.analysis.pipeline import TrendsRun
from tweet_tools.analysis.tables import TableOptions
from tweet_tools.cli.options import comma_list, positive

Sources = Any  # A path or a DataFrame, or a list of those.
EARLIEST_SECONDS = 10**9  # In 2001. A smaller number is more likely a year, or a date: 20220131.


def run_from_keywords(
    sources: Sources,
    every: str | int | None,
    window: str | int | None,
    parser: Parser,
    *,
    hashtag: str | Iterable[str] = (),
    contains: str | Iterable[str] = (),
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
    check_flags(
        no_retweets=no_retweets,
        match_case=match_case,
        ignore_case=ignore_case,
        no_infer_retweets=no_infer_retweets,
        strict=strict,
        quiet=quiet,
    )
    with as_value_errors():
        inputs = as_inputs(sources)
        zone = _as_zone(timezone)
        window_options = WindowOptions(
            every=_as_length(every, step_length), window=_as_length(window, length), zone=zone
        )
        filters = Filters(
            hashtag=as_list(hashtag),
            contains=list(map(searched_text, _as_texts(contains))),
            author=list(map(not_empty, _as_texts(author))),
            exclude=as_list(exclude, excluded_hashtags),
            exclude_author=list(map(not_empty, _as_texts(exclude_author))),
            max_hashtags=None if max_hashtags is None else positive(str(max_hashtags)),
            no_retweets=no_retweets,
            lang=_as_texts(lang),
            since=as_time(since, zone),
            until=as_time(until, zone),
            match_case=match_case,
            ignore_case=ignore_case,
            long_list=not_negative(str(long_list)),
            no_infer_retweets=no_infer_retweets,
        )
    named = [f"{role}={name}" for role, name in (columns or {}).items()]
    input_zone = None if input_timezone is None else str(input_timezone)
    parser = replace(
        parser, columns=named, time_format=time_format, input_timezone=input_zone, encoding=encoding
    )
    reader = Reader(inputs, parser, order=order, strict=strict, jobs=jobs, quiet=quiet)
    return TrendsRun(reader, filters, window_options)


def table_options_from_keywords(
    window_options: WindowOptions,
    *,
    by: str | None,
    sort: str | None,
    top: int | None,
    show: str | Iterable[str],
    baseline: bool,
    samples: int | None,
) -> TableOptions:
    """Return the table that some keywords ask for, or raise ValueError."""
    check_flags(baseline=baseline)
    with as_value_errors("show: "):
        shown = as_list(show)
    return TableOptions(
        window_options=window_options,
        by=by,
        sort=sort,
        top=as_number("top", top, positive),
        show=shown,
        baseline=baseline,
        samples=as_number("samples", samples, sample_count),
    )


@contextmanager
def as_value_errors(prefix: str = "") -> Iterator[None]:
    """Turn the complaints about a command's options into those about a function's arguments."""
    try:
        yield
    except argparse.ArgumentTypeError as error:
        raise ValueError(f"{prefix}{error}") from None


def as_number(keyword: str, value: int | None, read: Callable[[str], int]) -> int | None:
    with as_value_errors(f"{keyword}: "):
        return None if value is None else read(str(value))


def check_flags(**flags: object) -> None:
    """Refuse a value such as "no", which Python would take as true."""
    for name, value in flags.items():
        if value not in (True, False, None):
            raise ValueError(f"{name} must be True or False, not {value!r}")


def as_inputs(sources: Sources) -> list[Any]:
    """Return a list of paths and DataFrames."""
    if is_data_frame(sources):
        return [sources]
    return [each if is_data_frame(each) else not_empty(str(each)) for each in _as_items(sources)]


def as_list(one_or_more: object, split: Callable[[str], list[str]] = comma_list) -> list[str]:
    """Return the items of "a,b", or of ["a", "b"]."""
    return [item for text in _as_texts(one_or_more) for item in split(text)]


def _as_items(one_or_more: object) -> list[object]:
    if one_or_more is None:
        return []
    if isinstance(one_or_more, str | os.PathLike) or not isinstance(one_or_more, Iterable):
        return [one_or_more]
    return list(one_or_more)


def _as_texts(one_or_more: object) -> list[str]:
    return list(map(str, _as_items(one_or_more)))


def _as_length(value: str | int | None, read: Callable[[str], Length]) -> Length | None:
    return None if value is None else read(str(value))


def _as_zone(value: str | tzinfo | None) -> Zone:
    return UTC if value is None else zone_named(str(value))


def as_time(value: str | int | date | None, zone: Zone) -> int | None:
    if value is None:
        return None
    if isinstance(value, Integral) and EARLIEST_SECONDS <= int(value) < END_OF_TIME:
        return int(value)  # Such as `Window.time`, or one of numpy's integers.
    return zone.read(str(value))
