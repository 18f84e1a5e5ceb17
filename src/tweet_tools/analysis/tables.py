"""The tables that need the whole input, which are those of --by and --baseline."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from tweet_tools.analysis.baseline import Band, Baseline
from tweet_tools.analysis.breakdowns import BREAKDOWNS, Breakdown, Cells
from tweet_tools.analysis.calendar import Schedule, WindowOptions, WindowSpan
from tweet_tools.analysis.counts import time_of
from tweet_tools.analysis.pipeline import Corpus, TrendsRun
from tweet_tools.analysis.window_table import TableRow
from tweet_tools.cli.errors import WrongCall

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

SPAN_COLUMNS = ("start", "time")
OWN_HEADERS = [
    TableRow._fields,
    TableRow._fields[:-1],  # Tables were saved without `start`.
    TableRow._fields + Band._fields,
    *(breakdown.columns for breakdown in BREAKDOWNS.values()),
    *(SPAN_COLUMNS + breakdown.columns for breakdown in BREAKDOWNS.values()),
]


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The user's --by, --top, --baseline and --samples."""

    by: str | None = None
    top: int | None = None
    baseline: bool = False
    samples: int | None = None

    def __post_init__(self) -> None:
        if self.by is not None and self.by not in BREAKDOWNS:
            raise WrongCall(
                f"there is no table by {self.by!r}; give one of {', '.join(BREAKDOWNS)}"
            )
        if self.by and self.baseline:
            raise WrongCall(
                "--baseline works only for the table by window; leave out --by or --baseline"
            )
        if self.top and not self.by:
            raise WrongCall("--top keeps the first rows of a --by table; add one, as in --by text")
        if self.samples and not self.baseline:
            raise WrongCall("--samples is the number of samples for --baseline; add --baseline")

    @property
    def needs_whole_input(self) -> bool:
        return bool(self.by or self.baseline)

    def columns(self, window_options: WindowOptions) -> tuple[str, ...]:
        """Return the table's columns, or refuse windows that it cannot have."""
        if not self.by:
            return TableRow._fields + Band._fields if self.baseline else TableRow._fields
        if self.by == "ring" and (window_options.every or window_options.window):
            raise WrongCall(
                "--by ring takes no --every or --window; choose the period with --since and --until"
            )
        if window_options.every:
            return SPAN_COLUMNS + BREAKDOWNS[self.by].columns
        if window_options.window:
            raise WrongCall(
                "with --by, a --window needs a step; add --every, or leave out --window to cover "
                "the whole input"
            )
        return BREAKDOWNS[self.by].columns

    def rows(self, corpus: Corpus) -> Iterator[Cells]:
        """Return the rows of a table that needs the whole input."""
        if self.by:
            return _rows_by(BREAKDOWNS[self.by](corpus), corpus.run, self.top)
        return _rows_with_baseline(corpus, self.samples)


def _rows_with_baseline(corpus: Corpus, samples: int | None) -> Iterator[Cells]:
    baseline = Baseline(corpus.tweets, samples)
    rows = []
    sizes = []
    for window in corpus.run.windows([corpus.as_read]):
        rows.append(window.row())
        sizes.append(window.now.messages)
    bands = baseline.bands_by_size(sizes)
    for row, size in zip(rows, sizes, strict=True):
        yield row + bands[size]


def _rows_by(breakdown: Breakdown, run: TrendsRun, top: int | None) -> Iterator[Cells]:
    window_options = run.window_options
    if not window_options.every:
        yield from islice(breakdown.rows(breakdown.tweets), top)
        return
    schedule = window_options.schedule(window_options.every)
    run.reader.tally.window_seconds = schedule.longest
    for span, tweets in _used_windows(breakdown.tweets, schedule, run.newest):
        start = schedule.zone.spell(span.start)
        end = schedule.zone.spell(span.end)
        for row in islice(breakdown.rows(tweets), top):
            yield start, end, *row


def _used_windows(
    tweets: list[Tweet], schedule: Schedule, newest: int
) -> Iterator[tuple[WindowSpan, list[Tweet]]]:
    """Yield each window that has some of the tweets, up to the first that ends after `newest`."""
    if not tweets:
        return
    time = tweets[0].time
    while time <= newest:
        span = schedule.span_after(time)
        first = bisect_left(tweets, span.start, key=time_of)
        beyond = bisect_left(tweets, span.end, key=time_of)
        if first < beyond:
            yield span, tweets[first:beyond]
            time = span.end
        elif beyond < len(tweets):
            time = tweets[beyond].time  # So a long gap costs nothing.
        else:
            return
