"""What the notebook functions give back: dicts, DataFrames and warnings."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from average_degree import Json, Tags
from tweet_reader.model.batch import TAKEN_AS_UTC
from tweet_tools.analysis.breakdowns import Cells
from tweet_tools.analysis.calendar import parse_table_time
from tweet_tools.analysis.pipeline import TrendsRun
from tweet_tools.analysis.tables import TEXT_COLUMNS, TIME_COLUMNS
from tweet_tools.analysis.tweet_fields import TweetFields, fields_as_read
from tweet_tools.analysis.window_table import TableRow
from tweet_tools.cli.errors import escape_controls
from tweet_tools.export.text import storable

if TYPE_CHECKING:
    import pandas


Item = TypeVar("Item")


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
        self._rows: Iterator[Sequence[Any]] = iter(())  # The rest of the latest block.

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
        import numpy
        import pandas

        columns: dict[str, Any] = {name: [] for name in self._columns}
        begun = list(zip(*self._rows, strict=True))  # Empty, unless some dicts have been taken.
        with without_garbage_collection():
            for block in chain([begun], self._blocks):
                for column, cells in zip(columns.values(), block, strict=False):
                    column += cells
            for name in TIME_COLUMNS.intersection(columns):
                seconds = numpy.fromiter(self._seconds_of(columns[name]), dtype="int64")
                times = pandas.to_datetime(seconds, unit="s", utc=True)
                columns[name] = times.tz_convert(self._zone.clocks)
            for name in TEXT_COLUMNS.intersection(columns):  # pandas is slower to take a list.
                columns[name] = numpy.fromiter(columns[name], dtype=object)
            return pandas.DataFrame(columns, copy=False)

    def _seconds_of(self, times: list[Any]) -> list[int]:
        return [int(parse_table_time(spelt).timestamp()) for spelt in times]


class TweetRecords(Records):
    """The dicts of `tweets()`. Its blocks have times in seconds, which pandas converts quickly."""

    def __init__(self, run: TrendsRun) -> None:
        super().__init__(run, TweetFields._fields, map(_block_of_tweets, fields_as_read(run)))
        self._date_of = lru_cache(maxsize=64)(self._zone.date_of)  # Many tweets share a second.

    def _record_of(self, row: Sequence[Any]) -> Json:
        record = super()._record_of(row)
        record["time"] = self._date_of(record["time"])
        return record

    def _seconds_of(self, times: list[Any]) -> list[int]:
        return times


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector, which would visit each of a million tweets again and again."""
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
    return [text and storable(text) for text in texts]


def _storable_lists(lists: list[Tags]) -> list[list[str]]:
    return [list(map(storable, tags)) for tags in lists]
