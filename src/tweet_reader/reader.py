"""`Reader`: from paths to rows in order, with a tally."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, groupby, islice

from tweet_reader import files, plan, relay, workers
from tweet_reader.batch import Batch, Row
from tweet_reader.counting import FileCount, require_tweets
from tweet_reader.order import arrange
from tweet_reader.parser import Parser
from tweet_reader.progress import progress_bar
from tweet_reader.raw.zips import size_of
from tweet_reader.repeats import Overlap
from tweet_reader.tally import Tally, name_files_without_tweets

Place = str | os.PathLike[str]
MAX_JOBS = 8  # By default. More would only wait for the one process that keeps the graph.
WORK_PER_FILE = 64 << 10  # Opening and examining a file takes as long as reading so many bytes.
PLAIN_PARSER = Parser()


class Reader:
    """The tweets of files, folders or "-". Inside a `with` block, it yields lists of rows, once."""

    def __init__(
        self,
        source: Place | list[str] | list[Place],
        parser: Parser = PLAIN_PARSER,
        order: str | None = None,  # "file" or "time"; None leaves it to what the files are.
        strict: bool = False,
        jobs: int | None = None,
        quiet: bool = True,
        *,
        may_be_live: bool = True,  # If not, a pipe is examined as patiently as a file.
    ) -> None:
        self.parser = parser
        self.order = order
        self.strict = strict
        self.jobs = jobs
        self.quiet = quiet
        self.may_be_live = may_be_live
        self.tally = Tally()
        self.files: list[str] = []
        self.places: set[str] = set()  # The real paths of those files, and of their folders.
        self.live = False  # Whether any is a pipe, which cannot be read again.
        self._cleanup = ExitStack()
        self._batches: Iterator[tuple[str, Batch]] = iter(())
        self._rows: Iterator[list[Row]] | None = None
        names = list(map(str, source)) if isinstance(source, list) else [str(source)]
        if len(names) > 1:
            names = files.with_whole_archives(names, allow_parts=True)
        for name in names:
            self._add_source(name)

    def __enter__(self) -> Reader:
        sizes = {path: self._size_of(path) for path in self.files}
        total = sum(sizes.values())
        jobs = self._jobs_for(total)
        order = self.order
        if not order and self.live and len(self.files) > 1:
            order = "time"  # A pipe cannot show in advance where it belongs.
        may_be_live = self.may_be_live and order != "time"
        planned = plan.make_plan(sizes, self.parser, order, jobs, may_be_live=may_be_live)
        batches = self._cleanup.enter_context(workers.reading(planned.parts, self.parser, jobs))
        self._batches = self._counted(batches, total)
        self._rows = filter(None, arrange(self._batches, planned, self.tally))
        return self

    def __exit__(self, *_: object) -> None:
        self._rows = None
        self._cleanup.close()

    def __iter__(self) -> Iterator[list[Row]]:
        rows = self._rows
        if rows is None:
            raise RuntimeError("a Reader is read once, inside `with Reader(…) as reader:`")
        self._rows = None
        return rows

    def batches(self) -> Iterator[Batch]:
        """In place of rows in order, yield the parser's own batches as they are read."""
        for _, batch in self._batches:
            yield batch

    def wait_for_tweet(self) -> bool:
        """Read up to the first rows, and keep them. Return whether there has been a tweet."""
        if self._rows is not None:
            first = list(islice(self._rows, 1))
            self._rows = chain(first, self._rows)
        return self.tally.tweets > 0

    def _add_source(self, name: str) -> None:
        if name == "-":
            name = files.redirected_file() or name
        if name == "-":
            self.live |= not os.path.isfile(0)
            self.files.append(name)
        elif files.is_pipe(name):
            self.live = True
            self.files.append(name)
        else:
            os.stat(name)  # A wrong path fails now, before anything is written.
            self.files += files.with_zips_as_folders(files.list_files(name, self.places))

    def _size_of(self, path: str) -> int:
        """Beside a pipe no size counts, because all is then read here, as it comes."""
        return 0 if self.live or path == "-" else size_of(path)

    def _jobs_for(self, size: int) -> int:
        work = size + WORK_PER_FILE * (len(self.files) - 1)
        if size == 0 or work <= plan.SHARE:
            return 1
        return self.jobs or min(relay.CORES, MAX_JOBS, work // plan.SHARE)

    def _counted(
        self, batches: Iterable[tuple[str, Batch]], size: int
    ) -> Iterator[tuple[str, Batch]]:
        """Pass batches on, and add them to the tally."""
        empty = []
        silent = dict.fromkeys(self.files)  # An empty file gives no batch.
        others = []
        overlap = Overlap(self.parser.sameness)
        has_several = len(self.files) > 1
        with progress_bar(quiet=self.quiet, unit="B", total=size or None) as advance:
            for name, of_file in groupby(batches, key=name_of_file):
                file = FileCount(name, self.tally, strict=self.strict)
                for path, batch in of_file:
                    silent.pop(path, None)
                    advance(batch.size)
                    file.take(batch)
                    has_several |= bool(batch.sheet)
                    if has_several:
                        self.tally.repeats += overlap.drop_from(batch)
                    yield path, batch
                    file.stop_if_strict()
                file.finish()
                overlap.end_file()
                if not file.tweets:
                    empty.append(name)
                if file.seems_other:
                    others.append(file.seems_other)
        require_tweets(self.tally, others)
        empty += silent
        if empty and has_several:
            self.tally.note(name_files_without_tweets(sorted(empty)))


def name_of_file(path_and_batch: tuple[str, Batch]) -> str:
    path, batch = path_and_batch
    return f"{path}/{batch.sheet}" if batch.sheet else path
