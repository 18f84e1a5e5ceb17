"""Read a table's pages, each once the file has shown what its cells mean."""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from tweet_reader.batch import Batch
from tweet_reader.fields.conventions import Conventions
from tweet_reader.fields.evidence import Evidence
from tweet_reader.fields.page import Page
from tweet_reader.fields.time_column import TimeColumn
from tweet_reader.pages import batch_of
from tweet_reader.parser import Parser
from tweet_reader.raw.spill import spill

WAITING_IN_MEMORY = 16 << 20  # Bytes.


class Settler:
    """Gathers a file's evidence from its start on, no further than the pages to be read need."""

    def __init__(self, conventions: Conventions, parser: Parser) -> None:
        self.conventions = conventions
        self.parser = parser
        self.evidence = Evidence()

    def read_whole(self, pages: Iterable[Page]) -> Iterator[Batch]:
        """Read all of a file, in one pass. Pages that are looked at early wait on disk."""
        with tempfile.SpooledTemporaryFile(WAITING_IN_MEMORY) as file:
            queue = PageQueue(iter(pages), file)
            for page in queue:
                times = self.conventions.timing.times_in(page)
                self.learn(page, times)
                yield self.read_page(page, times, further=queue.ahead())

    def read_part(
        self, pages: Iterable[Page], whole_file: Callable[[], Iterable[Page]]
    ) -> Iterator[Batch]:
        """Read some of a file. Its own pages prove nothing, since earlier ones come first."""
        for page in pages:
            yield self.read_page(page, self.conventions.timing.times_in(page), further=whole_file())

    def read_page(self, page: Page, times: TimeColumn, further: Iterable[Page]) -> Batch:
        if not self.settles(page, times):
            for other in further:
                self.learn(other, self.conventions.timing.times_in(other))
                if self.settles(page, times):
                    break
            else:
                self.evidence = self.evidence.at_end()
        return batch_of(page, times, self.conventions, self.evidence, self.parser)

    def learn(self, page: Page, times: TimeColumn) -> None:
        self.evidence = self.evidence.after_times(times)
        if self.parser.needs_tweets:
            self.evidence = self.evidence.after_cells(page)

    def settles(self, page: Page, times: TimeColumn) -> bool:
        if not self.evidence.settles_times(times):
            return False
        return not self.parser.needs_tweets or self.evidence.settles_cells(page)


class PageQueue:
    """Pages that come only once, and that can be looked at before their turn."""

    def __init__(self, pages: Iterator[Page], file: IO[bytes]) -> None:
        self.pages = pages
        self.file = file
        self.waiting = 0  # Pages in the file,
        self.position = 0  # the next of which starts here.

    def __iter__(self) -> Iterator[Page]:
        for page in self.pages:
            yield page
            while self.waiting:
                self.file.seek(self.position)
                waited = pickle.load(self.file)
                self.position = self.file.tell()
                self.waiting -= 1
                yield waited

    def ahead(self) -> Iterator[Page]:
        """Yield the pages that nobody has seen yet, and keep them for their turn."""
        for page in self.pages:
            self.file.seek(0, os.SEEK_END)
            spill(self.file, pickle.dumps(page), cure="give --time-format, or a plain file")
            self.waiting += 1
            yield page
