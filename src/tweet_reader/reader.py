"""`Reader`: read files, folders or pipes, count what they hold, and put the rows in order."""

from __future__ import annotations

import os
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from heapq import heappop, heappush
from itertools import chain, count, groupby
from numbers import Integral
from operator import itemgetter
from typing import Any, NamedTuple

from average_degree import END_OF_TIME, NAMED_FAULTS, Failure
from tweet_reader import parallel, system
from tweet_reader.files import paths
from tweet_reader.files.file_kinds import describe_start
from tweet_reader.files.zips import size_of
from tweet_reader.model.batch import Batch, FileFindings, Remark
from tweet_reader.model.errors import NoTweets, OtherFile, errors_naming
from tweet_reader.model.parser import Parser
from tweet_reader.model.summary import (
    Tally,
    list_of_paths,
    name_deleted_tweets,
    name_files_without_tweets,
)
from tweet_reader.parallel import PathsAndBatches, Plan
from tweet_reader.system import Advance, Interruption, progress_bar

MAX_JOBS = 8  # By default. More would only wait for the one process that keeps the graph.
WORK_PER_FILE = 64 << 10  # Opening and examining a file takes as long as reading so many bytes.
ORDERS = ("file", "time")
PLAIN_PARSER = Parser()


class FileBatches(NamedTuple):
    """The batches of one file, DataFrame or sheet, as they are read."""

    path: str
    name: str  # The path, and the sheet if a workbook has several.
    batches: Iterator[Batch]


def is_data_frame(source: object) -> bool:
    """Return whether a source is a DataFrame, without importing pandas or polars."""
    libraries = filter(None, [sys.modules.get("pandas"), sys.modules.get("polars")])
    return any(isinstance(source, library.DataFrame) for library in libraries)


class Reader:
    """The tweets of files, folders, DataFrames or "-". Inside a `with` block, it yields lists of
    rows, once. To work on each file before the rows are put in order, call `by_file` and
    `in_order` instead."""

    def __init__(
        self,
        source: Any,  # A path or a DataFrame, or a list of those.
        parser: Parser = PLAIN_PARSER,
        order: str | None = None,  # "file" or "time"; None leaves it to what the files are.
        strict: bool = False,
        jobs: int | None = None,
        quiet: bool = True,
        *,
        may_be_live: bool = True,  # If not, the reader waits for enough of a pipe to examine it.
        interruption: Interruption | None = None,  # Lets Ctrl-C end a collection on a pipe.
    ) -> None:
        if order not in (None, *ORDERS):
            raise ValueError(f'order must be "file", "time" or None, not {order!r}')
        if jobs is not None and not (isinstance(jobs, Integral) and int(jobs) > 0):
            raise ValueError(f"jobs must be a whole number above 0, or None, not {jobs!r}")
        self.parser = parser
        self.order = order
        self.strict = strict
        self.jobs = jobs
        self.quiet = quiet
        self.may_be_live = may_be_live
        self.interruption = interruption
        self.tally = Tally()
        self.files: list[str] = []
        self.places: set[str] = set()  # The real paths of those files, and of their folders.
        self.live = False  # Whether any is a pipe, which cannot be read again.
        self.is_sorted = False  # Known once the first rows have come.
        self._cleanup = ExitStack()
        self._plan = Plan(parts=[], order=order, next_starts={})
        self._batches: PathsAndBatches | None = None  # Until a caller has taken them.
        sources = source if isinstance(source, list) else [source]
        self.frames = list(filter(is_data_frame, sources))
        names = [str(each) for each in sources if not is_data_frame(each)]
        if len(names) > 1:
            names = paths.with_whole_archives(names, allow_parts=True)
        for name in names:
            self._add_source(name)
        deleted = paths.deleted_tweets_among(self.files, given=names)
        if deleted:
            self.files = [file for file in self.files if file not in deleted]
            self.tally.add_remark(Remark(name_deleted_tweets(deleted), is_about_fields=True))
        # The sheets of a workbook count as files too, once it is read.
        self.has_several_files = len(self.files) + len(self.frames) > 1

    def __enter__(self) -> Reader:
        sizes = {path: self._size_of(path) for path in self.files}
        total = sum(sizes.values())
        jobs = self._jobs_for(total)
        order = self.order
        if not order and self.live and len(self.files) > 1:
            order = "time"  # A pipe cannot show in advance where it belongs.
        if not order and self.frames:
            order = "time"
        may_be_live = self.may_be_live and order != "time"
        self._plan = parallel.make_plan(
            sizes,
            self.parser,
            order,
            jobs,
            may_be_live=may_be_live,
            jobs_for_copy=self._jobs_for_copy(),
        )
        reading = parallel.read_parts(self._plan.parts, self.parser, jobs, self.interruption)
        batches = self._cleanup.enter_context(reading)
        self._batches = self._counted(chain(self._batches_of_frames(), batches), total)
        return self

    def __exit__(self, *_: object) -> None:
        self._batches = None
        self._cleanup.close()

    def __iter__(self) -> Iterator[list[Any]]:
        return self.in_order(self.by_file())

    def by_file(self) -> Iterator[FileBatches]:
        """Return the batches of each file in turn. Take all of a file's before the next file."""
        batches = self._batches
        if batches is None:
            raise RuntimeError("a Reader is read once, inside `with Reader(…) as reader:`")
        self._batches = None
        return _by_file(batches)

    def in_order(self, files: Iterable[FileBatches]) -> Iterator[list[Any]]:
        """Return the rows of `by_file` in lists. From the first collection on, they are sorted."""
        return filter(None, self._in_order(files))

    def wait_for_tweet(self) -> bool:
        """Read until there are rows to yield, and keep them. Return whether any tweet has come.

        A collection is read to its end, because its rows must be sorted first.
        """
        if self._batches is not None:
            held = []
            must_sort = False
            for path, batch in self._batches:
                held.append((path, batch))
                must_sort = must_sort or self._must_sort(batch)
                if batch.rows and not must_sort:
                    break
            self._batches = chain(held, self._batches)
        return self.tally.tweets > 0

    def _must_sort(self, batch: Batch) -> bool:
        if self._plan.order:
            return self._plan.order == "time"
        return batch.is_collection and bool(batch.rows)

    def _batches_of_frames(self) -> Iterator[tuple[str, Batch]]:
        for number, frame in enumerate(self.frames, 1):
            # Here, because a run on files does not need this format.
            from tweet_reader.formats.tables.data_frame import read_frame

            name = f"DataFrame {number}" if len(self.frames) > 1 else "DataFrame"
            for batch in read_frame(frame, name, self.parser):
                yield name, batch

    def _add_source(self, name: str) -> None:
        if name == "-":
            name = paths.redirected_file() or name
        if name == "-":
            self.live |= not os.path.isfile(0)
            self.files.append(name)
        elif paths.is_pipe(name):
            self.live = True
            self.files.append(name)
        else:
            os.stat(name)  # A wrong path fails now, before anything is written.
            self.files += paths.with_zips_as_folders(paths.list_files(name, self.places))

    def _size_of(self, path: str) -> int:
        """Return a file's size. If any input is a pipe, all sizes are 0, and no workers start."""
        return 0 if self.live or path == "-" else size_of(path)

    def _jobs_for(self, size: int) -> int:
        work = size + WORK_PER_FILE * (len(self.files) - 1)
        if size == 0 or work <= parallel.SHARE or not parallel.can_open_in_workers(self.files):
            return 1
        return self.jobs or min(system.CORES, MAX_JOBS, work // parallel.SHARE)

    def _jobs_for_copy(self) -> int:
        """Return how many workers may parse a temporary copy of a table. 1 means to make no copy.

        A copy is parsed only after the input has ended. On a pipe, `--order file` and `--strict`
        must act on each row as it arrives, so they allow no copy.
        """
        if self.live and (self.order == "file" or self.strict):
            return 1
        return self.jobs or min(system.CORES, MAX_JOBS)

    def _counted(self, batches: PathsAndBatches, size: int) -> PathsAndBatches:
        """Pass batches on with their paths, and add them to the tally."""
        without_tweets = []
        sheets_read = []
        without_batches = dict.fromkeys(self.files)  # As an empty file is.
        passed_over = []  # Why, for each file that plainly holds no tweets.
        with progress_bar(quiet=self.quiet, unit="B", total=size or None) as advance:
            for path, name, its_batches in _by_file(batches):
                without_batches.pop(path, None)
                is_sheet = name != path
                self.has_several_files |= is_sheet
                file = FileCount(name, self.tally, self.parser, strict=self.strict)
                for batch in file.counted(its_batches, advance):
                    yield path, batch
                if not file.tweets:
                    without_tweets.append(name)
                elif is_sheet:
                    sheets_read.append(name)
                if file.why_not_tweets:
                    passed_over.append(file.why_not_tweets)
        _require_tweets(self.tally, passed_over)
        without_tweets += without_batches
        lines = [list_of_paths("sheets read", sheets_read)] if sheets_read else []
        if without_tweets and self.has_several_files:
            lines.append(name_files_without_tweets(sorted(without_tweets)))
        for line in lines:
            self.tally.add_remark(Remark(line, is_about_fields=bool(sheets_read)))

    def _in_order(self, files: Iterable[FileBatches]) -> Iterator[list[Any]]:
        """Yield lists of rows, some of them empty."""
        self.is_sorted = self._plan.order == "time"
        merger = StreamMerger(self._plan.next_starts, self.parser.time_of)
        collected: list[Any] = []
        for file in files:
            for batch in file.batches:
                self.is_sorted = self.is_sorted or self._must_sort(batch)
                if self.is_sorted:
                    collected += batch.rows
                    continue
                if self.interruption and batch.rows:  # No row waits, so Ctrl-C can stop the run.
                    self.interruption.stop_watching()
                yield merger.take(file.path, batch.rows)
        if collected:
            self.tally.note("The tweets were taken in time order; --order file keeps the file's.")
        collected.sort(key=self.parser.time_of)
        waiting = deque([*_in_lists(merger.rest()), *_in_lists(collected)])
        collected.clear()  # So that each list's memory is free once the caller is done with it.
        while waiting:
            yield waiting.popleft()


def _by_file(batches: PathsAndBatches) -> Iterator[FileBatches]:
    for (path, sheet), of_file in groupby(batches, key=_path_and_sheet):
        name = f"{path}/{sheet}" if sheet else path
        yield FileBatches(path, name, map(itemgetter(1), of_file))


def _path_and_sheet(path_and_batch: tuple[str, Batch]) -> tuple[str, str]:
    path, batch = path_and_batch
    return path, batch.sheet


# Counting each file, and failing if it could not be read.


CURE = "give a table of tweets, or JSON from Twitter v1.1, X API v2, Bluesky Jetstream or Mastodon"


class FileCount:
    """Adds one file's tweets and damage to the tally."""

    def __init__(self, path: str, total: Tally, parser: Parser, *, strict: bool) -> None:
        self.path = path
        self.parser = parser
        self.total = total  # Of all files.
        self.strict = strict
        self.tweets = 0  # With those that the caller rejected.
        self.bad_rows = 0
        self.first_fault = ""
        self.start = b""
        # While the file seems to hold no tweets, its bad lines are counted in `held`, as no damage.
        self.why_not_tweets = ""
        self.held = Tally()
        self.lines_before = 0  # The lines of the spans that are done.
        self.findings: FileFindings | None = None  # If it is a table.

    def counted(self, batches: Iterable[Batch], advance: Advance) -> Iterator[Batch]:
        """Count the file's batches as they pass. Fail at its end if it could not be read."""
        for batch in batches:
            advance(batch.size)
            self.take(batch)
            yield batch
            self.stop_if_strict()
        self.finish()

    def take(self, batch: Batch) -> None:
        """Count a batch. Under --strict, also drop its rows from the first damage on."""
        self.tweets += batch.tweets + batch.rejected
        if self.tweets:
            self.why_not_tweets = ""
        elif batch.why_not_tweets:
            self.why_not_tweets = batch.why_not_tweets
        self.start = self.start or batch.file_start
        if self.strict and self.first_fault:
            batch.rows.clear()
        elif self.strict and batch.damage:
            del batch.rows[batch.damage[0].rows_before :]
        found = self.tally_of(batch)
        if found.faults and not self.first_fault:
            self.first_fault = found.faults[0]
        if self.findings and batch.findings:
            self.findings.add(batch.findings)
        self.findings = self.findings or batch.findings
        self.bad_rows += batch.bad_rows
        self.lines_before += batch.span_lines
        self.held.add(found)
        if not self.why_not_tweets:
            self.total.add(self.held)
            self.held = Tally()

    def tally_of(self, batch: Batch) -> Tally:
        faults = []
        for fault in batch.damage[:NAMED_FAULTS]:
            faults.append(f"{self.path}:{self.lines_before + fault.line}: {fault.cause}")
        return Tally(
            tweets=batch.tweets,
            notices=batch.notices,
            damaged=len(batch.damage),
            faults=faults,
            tagged=any(map(self.parser.hashtags_of, batch.rows)),
            remarks=batch.remarks,
        )

    def stop_if_strict(self) -> None:
        """Fail under --strict if the file has had a damaged record."""
        if self.strict and self.first_fault and not self.why_not_tweets:
            raise Failure(f"{self.first_fault}; without --strict this record is skipped")

    def finish(self) -> None:
        """Refuse a file that was not read, or that was surely read wrongly."""
        if self.bad_rows > self.tweets:
            share = f"{self.bad_rows} of {self.bad_rows + self.tweets}"
            raise NoTweets(f"most rows are damaged ({share}); the first is {self.first_fault}")
        if self.first_fault and not self.tweets and not self.why_not_tweets:
            cure = f"{describe_start(self.start)}; {CURE}" if self.start else "fetch it again"
            raise NoTweets(f"no tweets ({self.first_fault}); {cure}")
        if self.findings and self.tweets:
            with errors_naming(self.path):
                self.findings.check()
            for remark in self.findings.remarks():
                self.total.add_remark(remark)


def _require_tweets(total: Tally, others: list[str]) -> None:
    """Refuse a whole input that had no tweet, but had damage or files that were passed over."""
    if total.tweets:
        return
    if total.damaged:
        raise NoTweets(f"no tweets ({total.faults[0]})")
    if others:
        raise OtherFile(f"no tweets ({others[0]}); {CURE}")


# Order: a collection is sorted by time, and streams keep the order in which they came.


AT_ONCE = 4096  # Rows in one list, of those that had to wait for the end.


def _in_lists(rows: list[Any]) -> Iterator[list[Any]]:
    for start in range(0, len(rows), AT_ONCE):
        yield rows[start : start + AT_ONCE]


class StreamMerger:
    """Merges streams that are read one after another, and that may overlap in time.

    Each file keeps its own order, and so its late tweets: a row is due at the newest time that its
    file has reached. Only rows that are due after the start of the next file have to wait.
    """

    def __init__(self, next_starts: dict[str, int], time_of: Callable[[Any], int]) -> None:
        self.next_starts = next_starts
        self.time_of = time_of
        self.clocks = Counter[str]()  # By file.
        self.waiting: list[tuple[int, int, Any]] = []  # A heap of (when due, arrival, row).
        self.arrivals = count()

    def take(self, path: str, rows: list[Any]) -> list[Any]:
        """Take a file's next rows, and return all that are now due."""
        if not self.waiting and not self.overlaps_next(path, rows):
            return rows
        clock = self.clocks[path]
        for row in rows:
            clock = max(clock, self.time_of(row))
            heappush(self.waiting, (clock, next(self.arrivals), row))
        self.clocks[path] = clock
        return self.due_by(min(clock, self.next_starts.get(path, END_OF_TIME)))

    def overlaps_next(self, path: str, rows: list[Any]) -> bool:
        """Return whether some rows of a file are newer than the start of the next file."""
        if path not in self.next_starts:
            return False
        return max(map(self.time_of, rows), default=0) > self.next_starts[path]

    def due_by(self, time: int) -> list[Any]:
        """Remove and return the waiting rows that are due by a time."""
        rows = []
        while self.waiting:
            due, _, row = self.waiting[0]
            if due > time:
                break
            heappop(self.waiting)
            rows.append(row)
        return rows

    def rest(self) -> list[Any]:
        """Return the rows that still wait when the last file has ended."""
        return self.due_by(END_OF_TIME)
