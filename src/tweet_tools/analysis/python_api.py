"""What the notebook functions are made of: keywords in, and dicts out."""

from __future__ import annotations

import argparse
import gc
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, tzinfo
from functools import lru_cache
from itertools import chain, islice
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

from average_degree import END_OF_TIME, Json, Tags, not_empty
from tweet_reader.batch import TAKEN_AS_UTC, Parser
from tweet_reader.reader import Reader, is_data_frame
from tweet_tools.analysis.baseline import sample_count
from tweet_tools.analysis.breakdowns import Cells
from tweet_tools.analysis.calendar import (
    UTC,
    Length,
    WindowOptions,
    Zone,
    date_in,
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
from tweet_tools.analysis.tables import TEXT_COLUMNS, TIME_COLUMNS, TableOptions
from tweet_tools.analysis.tweet_fields import TweetFields, fields_as_read
from tweet_tools.analysis.window_table import TableRow
from tweet_tools.cli.errors import escape_controls
from tweet_tools.cli.options import comma_list, positive
from tweet_tools.export.text import are_storable, storable

if TYPE_CHECKING:
    import pandas


# The options of `hashtag-trends`, as keywords.


Sources = Any  # A path or a DataFrame, or a list of those.
Item = TypeVar("Item")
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


def with_warnings(
    run: TrendsRun, items: Iterable[Item], stacklevel: int
) -> Generator[Item, None, None]:
    """Read while the items are taken. Then warn of what must not go unnoticed. `stacklevel` counts
    the calls from here up to the user's code."""
    try:
        with run.reader:
            yield from items
    finally:
        run.records = []  # Free the tweets, because the calling program keeps running.
    warn_of(_warnings_of(run), stacklevel)


def warn_of(faults: Iterable[str], stacklevel: int) -> None:
    for fault in faults:
        warnings.warn(escape_controls(fault), stacklevel=stacklevel + 1)


def _warnings_of(run: TrendsRun) -> Iterator[str]:
    tally = run.reader.tally
    if tally.damaged or tally.late.count:
        yield f"not all counted:\n{tally.summary()}"
    zone = run.window_options.zone
    if not zone.is_utc and any(remark.text == TAKEN_AS_UTC for remark in tally.remarks):
        yield (
            f"Times had no offset, so they were taken as UTC and then converted to {zone}. If they "
            "are local times, also give input_timezone."
        )
    yield from run.warnings


# Tweets and rows as dicts. pandas refuses half an emoji, so all text is made `storable`.


Block = Sequence[Sequence[Any]]  # Some rows, as a sequence of cells for each column.


class Records(Iterator[Json]):
    """An iterator of dicts, which can also make a DataFrame of the dicts that it has left."""

    def __init__(self, run: TrendsRun, columns: Sequence[str], blocks: Iterable[Block]) -> None:
        self._columns = columns
        self._zone = run.window_options.zone
        self._blocks = with_warnings(run, blocks, stacklevel=3)
        self._rows: Iterator[Sequence[Any]] = iter(())  # Those left of the latest block.

    def __next__(self) -> Json:
        row = next(self._rows, None)
        while row is None:
            self._rows = zip(*next(self._blocks), strict=True)
            row = next(self._rows, None)
        return self._record_of(row)

    def _record_of(self, row: Sequence[Any]) -> Json:
        return dict(zip(self._columns, row, strict=True))

    def close(self) -> None:
        """Stop reading, as a generator's `close` does."""
        self._rows = iter(())
        self._blocks.close()

    def to_pandas(self) -> pandas.DataFrame:
        """Return a DataFrame whose times are datetimes in the chosen zone."""
        import pandas

        columns: dict[str, Any] = {name: [] for name in self._columns}
        begun = list(zip(*self._rows, strict=True))  # Empty, unless some dicts have been taken.
        with without_cycle_checks():
            for block in chain([begun], self._blocks):
                for column, cells in zip(columns.values(), block, strict=False):
                    column += cells
            for name in TIME_COLUMNS.intersection(columns):
                times = pandas.to_datetime(self._seconds_of(columns[name]), unit="s", utc=True)
                columns[name] = times.tz_convert(self._zone.clocks)
            for name in list(columns):  # One at a time, so that each list's memory is freed soon.
                columns[name] = pandas.Series(columns[name])
            return pandas.DataFrame(columns, copy=False)

    def _seconds_of(self, times: list[Any]) -> Any:
        return [int(date_in(spelt).timestamp()) for spelt in times]


class TweetRecords(Records):
    """The dicts of `tweets()`. Its blocks have times in seconds, which pandas converts quickly."""

    def __init__(self, run: TrendsRun) -> None:
        super().__init__(run, TweetFields._fields, map(_block_of_tweets, fields_as_read(run)))
        self._date_of = lru_cache(maxsize=64)(self._zone.date_of)  # Many tweets share a second.

    def _record_of(self, row: Sequence[Any]) -> Json:
        record = super()._record_of(row)
        record["time"] = self._date_of(record["time"])
        return record

    def _seconds_of(self, times: list[Any]) -> Any:
        import numpy

        return numpy.array(times, dtype="int64")


@contextmanager
def without_cycle_checks() -> Iterator[None]:
    """Pause Python's search for cycles. It would visit each of a million tweets again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def blocks_of_rows(columns: Sequence[str], rows: Iterator[Cells], at_once: int) -> Iterator[Block]:
    while some := list(islice(rows, at_once)):
        yield list(map(_storable_column, columns, zip(*some, strict=True)))


def _storable_column(name: str, cells: Any) -> Any:
    return _storable_texts(cells) if name in TEXT_COLUMNS else cells


def record_of_window(row: TableRow) -> Json:
    return row._replace(top=storable(row.top), rising=storable(row.rising))._asdict()


def _block_of_tweets(fields: TweetFields) -> TweetFields:
    return fields._replace(
        id=_storable_texts(fields.id),
        author=_storable_texts(fields.author),
        voice=_storable_texts(fields.voice),
        language=_storable_texts(fields.language),
        hashtags=_storable_lists(fields.hashtags),
        text=_storable_texts(fields.text),
    )


def _storable_texts(texts: list[str | None]) -> list[str | None]:
    if are_storable(filter(None, texts)):
        return texts
    return [text and storable(text) for text in texts]


def _storable_lists(lists: list[Tags]) -> list[list[str]]:
    if are_storable(chain.from_iterable(lists)):
        return list(map(list, lists))
    return [list(map(storable, tags)) for tags in lists]
