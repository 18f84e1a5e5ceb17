"""`Reader`: from paths to rows in order, with a tally."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice

from average_degree import NAMED_FAULTS, Failure
from tweet_reader import plan, relay, workers
from tweet_reader.batch import Batch, Row, tags_of
from tweet_reader.errors import OnlyDamage
from tweet_reader.files import is_pipe, list_files, redirected_file
from tweet_reader.order import arrange
from tweet_reader.parser import Parser
from tweet_reader.progress import progress_bar
from tweet_reader.raw.lines import to_text
from tweet_reader.tally import Tally, name_files_without_tweets

Place = str | os.PathLike[str]
APIS = "Twitter v1.1, X API v2 or Bluesky Jetstream JSON"
MAX_JOBS = 8  # By default. More would only wait for the one process that keeps the graph.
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
    ) -> None:
        self.parser = parser
        self.order = order
        self.strict = strict
        self.jobs = jobs
        self.quiet = quiet
        self.tally = Tally()
        self.files: list[str] = []
        self.places: set[str] = set()  # The real paths of those files, and of their folders.
        self.live = False  # Whether any is a pipe, which cannot be read again.
        self._cleanup = ExitStack()
        self._batches: Iterator[tuple[str, Batch]] = iter(())
        self._rows: Iterator[list[Row]] | None = None
        for place in source if isinstance(source, list) else [source]:
            self._add_source(str(place))

    def __enter__(self) -> Reader:
        sizes = {path: self._size_of(path) for path in self.files}
        total = sum(sizes.values())
        jobs = self._jobs_for(total)
        order = self.order
        if not order and self.live and len(self.files) > 1:
            order = "time"  # A pipe cannot show in advance where it belongs.
        planned = plan.make_plan(sizes, self.parser, order, jobs)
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
            name = redirected_file() or name
        if name == "-":
            self.live |= not os.path.isfile(0)
            self.files.append(name)
        elif is_pipe(name):
            self.live = True
            self.files.append(name)
        else:
            os.stat(name)  # A wrong path fails now, before anything is written.
            self.files += list_files(name, self.places)

    def _size_of(self, path: str) -> int:
        """Beside a pipe no size counts, because all is then read here, as it comes."""
        return 0 if self.live or path == "-" else os.path.getsize(path)

    def _jobs_for(self, size: int) -> int:
        if size <= plan.SHARE:
            return 1
        return self.jobs or min(relay.CORES, MAX_JOBS, size // plan.SHARE)

    def _counted(
        self, batches: Iterable[tuple[str, Batch]], size: int
    ) -> Iterator[tuple[str, Batch]]:
        """Pass batches on, and add them to the tally."""
        lines_before = Counter[str]()  # By file: the lines of the spans that are done.
        with_tweets = set()
        input_start = b""
        with progress_bar(quiet=self.quiet, unit="B", total=size or None) as advance:
            for path, batch in batches:
                advance(batch.size)
                stops_here = self.strict and bool(batch.damage)
                if stops_here:
                    del batch.rows[batch.damage[0].rows_before :]
                found = tally_of(batch, path, lines_before[path])
                self.tally.add(found)
                lines_before[path] += batch.span_lines
                if batch.tweets:
                    with_tweets.add(path)
                input_start = input_start or batch.file_start
                yield path, batch
                if stops_here:
                    raise Failure(f"{found.faults[0]}; without --strict it is passed over")
        if self.tally.damaged and not self.tally.tweets:
            cure = f"the input starts {to_text(input_start)!a}; give {APIS}, or a table of tweets"
            raise OnlyDamage(f"no tweets ({self.tally.faults[0]}); {cure}")
        empty = [path for path in self.files if path not in with_tweets]
        if empty and len(self.files) > 1:
            self.tally.note(name_files_without_tweets(empty))


def tally_of(batch: Batch, path: str, lines_before: int) -> Tally:
    faults = batch.damage[:NAMED_FAULTS]
    return Tally(
        tweets=batch.tweets,
        notices=batch.notices,
        damaged=len(batch.damage),
        faults=[f"{path}:{lines_before + fault.line}: {fault.cause}" for fault in faults],
        tagged=any(map(tags_of, batch.rows)),
        remarks=batch.remarks,
    )
