"""Which table the user asks for: its kind, its columns, and the order of its rows."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from math import inf
from typing import Any

from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.baseline import Band, Baseline
from tweet_tools.analysis.breakdowns import BREAKDOWNS, Breakdown, Cells
from tweet_tools.analysis.calendar import Schedule, WindowOptions, WindowSpan, parse_table_time
from tweet_tools.analysis.counts import time_of
from tweet_tools.analysis.pipeline import Corpus, TrendsRun
from tweet_tools.analysis.window_table import TableRow
from tweet_tools.cli.errors import WrongCall
from tweet_tools.cli.mistakes import did_you_mean
from tweet_tools.export.text import LINES_AT_ONCE

SPAN_COLUMNS = ("start", "time")
# The kinds of column, in all tables. Any other column has numbers.
TIME_COLUMNS = {"start", "time", "first", "last"}
LIST_COLUMNS = {"top", "rising", "hashtags", "members"}
NAME_COLUMNS = {"hashtag", "topic", "account", "top_account", "author", "voice", "id", "language"}
TEXT_COLUMNS = {"text", *LIST_COLUMNS, *NAME_COLUMNS}


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The user's --by, --sort, --top, --show, --baseline and --samples, and the windows."""

    window_options: WindowOptions
    by: str | None = None
    sort: str | None = None
    top: int | None = None
    show: Sequence[str] = ()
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
        if self.top and not self.by and not self.sort:
            raise WrongCall(
                "--top keeps the first rows of a --by table or a sorted one; add --by text, or "
                "--sort tweets"
            )
        if self.samples and not self.baseline:
            raise WrongCall("--samples is the number of samples for --baseline; add --baseline")
        self.check_windows()
        self.check_columns()

    def check_windows(self) -> None:
        every = self.window_options.every
        window = self.window_options.window
        if self.by in ("ring", "tweet") and (every or window):
            raise WrongCall(
                f"--by {self.by} takes no --every or --window; choose the period with --since and "
                "--until"
            )
        if self.by and window and not every:
            raise WrongCall(
                "with --by, a --window needs a step; add --every, or leave out --window to cover "
                "the whole input"
            )

    def check_columns(self) -> None:
        for name in self.show:
            _require_among(self.all_columns, name, f"--show: this table has no column {name!r}")
            if self.show.count(name) > 1:
                raise WrongCall(f"--show names {name!r} twice; give each column once")
        if self.sort is not None:
            sortable = [name for name in self.counted_columns if name not in TEXT_COLUMNS]
            complaint = f"--sort: this table has no column of numbers or times named {self.sort!r}"
            _require_among(sortable, self.sort, complaint)

    @property
    def needs_whole_input(self) -> bool:
        return bool(self.by or self.baseline)

    @property
    def can_be_live(self) -> bool:
        """Whether each row is ready as soon as its window has ended."""
        return not self.needs_whole_input and not self.sort

    @property
    def rows_at_once(self) -> int:
        """How many rows a writer may collect, which is quicker than taking them one by one."""
        return 1 if self.can_be_live else LINES_AT_ONCE

    @property
    def counted_columns(self) -> tuple[str, ...]:
        """The columns, without the two that --every puts in front of a --by table."""
        if self.by:
            return BREAKDOWNS[self.by].columns
        return TableRow._fields + Band._fields if self.baseline else TableRow._fields

    @property
    def all_columns(self) -> tuple[str, ...]:
        if self.by and self.window_options.every:
            return SPAN_COLUMNS + self.counted_columns
        return self.counted_columns

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that are written."""
        return tuple(self.show) or self.all_columns

    def rows(self, corpus: Corpus) -> Iterator[Cells]:
        """Return the rows of a table that needs the whole input. A missing field fails at once,
        before a header has been written."""
        if self.by:
            return self.with_shown_cells(self.rows_by(BREAKDOWNS[self.by](corpus), corpus.run))
        return self.arranged(_rows_with_baseline(corpus, self.samples))

    def arranged(self, rows: Iterable[Cells]) -> Iterator[Cells]:
        """Apply --sort, --top and --show to the rows of a table by window."""
        yield from self.with_shown_cells(self.leading(rows))

    def leading(self, rows: Iterable[Cells]) -> Iterator[Cells]:
        """Apply --sort and then --top."""
        if self.sort:
            rows = _largest_first(rows, self.sort, self.counted_columns.index(self.sort))
        return islice(rows, self.top)

    def with_shown_cells(self, rows: Iterator[Cells]) -> Iterator[Cells]:
        if not self.show:
            return rows
        places = list(map(self.all_columns.index, self.show))
        return (tuple([row[place] for place in places]) for row in rows)

    def rows_by(self, breakdown: Breakdown, run: TrendsRun) -> Iterator[Cells]:
        every = self.window_options.every
        if not every:
            yield from self.leading(breakdown.rows(breakdown.tweets))
            return
        schedule = self.window_options.schedule(every)
        run.reader.tally.window_seconds = schedule.longest
        for span, tweets in _used_windows(breakdown.tweets, schedule, run.newest):
            start = schedule.zone.spell(span.start)
            end = schedule.zone.spell(span.end)
            for row in self.leading(breakdown.rows(tweets)):
                yield start, end, *row


def _require_among(columns: Sequence[str], name: str, complaint: str) -> None:
    if name in columns:
        return
    if name in Band._fields:
        raise WrongCall(f"{complaint}; it comes with --baseline")
    cure = did_you_mean(name, columns) or f"choose from {', '.join(columns)}"
    raise WrongCall(f"{complaint}; {cure}")


def _largest_first(rows: Iterable[Cells], column: str, place: int) -> list[Cells]:
    """Sort by one column. Equal rows keep their order, and empty cells come last."""

    @cache
    def size_of(cell: Any) -> float:
        if cell is None:
            return -inf
        return parse_table_time(cell).timestamp() if column in TIME_COLUMNS else float(cell)

    return sorted(rows, key=lambda row: size_of(row[place]), reverse=True)


def rows_by_window(run: TrendsRun) -> Iterator[Cells]:
    """Yield the rows of the plain table by window, each as soon as its window has ended."""
    for window in run.windows(run.tweets()):
        yield window.row()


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
