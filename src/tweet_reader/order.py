"""Put rows in order: a collection's by time, and those of streams as they came."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import count

from average_degree import END_OF_TIME
from tweet_reader.batch import Batch, Row, time_of
from tweet_reader.plan import Plan
from tweet_reader.tally import Tally

AT_ONCE = 4096  # Rows in one list, of those that had to wait for the end.


def arrange(batches: Iterable[tuple[str, Batch]], plan: Plan, tally: Tally) -> Iterator[list[Row]]:
    """Yield lists of rows, some of them empty. From the first collection on, all is sorted."""
    order = plan.order
    merger = Merger(plan.next_starts)
    collected: list[Row] = []
    for path, batch in batches:
        if not order and batch.is_collection and batch.rows:
            order = "time"
        if order == "time":
            collected += batch.rows
        else:
            yield merger.take(path, batch.rows)
    if collected:
        tally.note("The tweets were taken in time order; --order file keeps the file's.")
    collected.sort(key=time_of)
    waiting = deque([*in_lists(merger.rest()), *in_lists(collected)])
    collected.clear()  # So that each list's memory is free once the caller is done with it.
    while waiting:
        yield waiting.popleft()


def in_lists(rows: list[Row]) -> Iterator[list[Row]]:
    for start in range(0, len(rows), AT_ONCE):
        yield rows[start : start + AT_ONCE]


class Merger:
    """Merges streams that are read one after another, and that may overlap in time.

    A row is due when its own file's clock is, so each file keeps its order and its late tweets.
    Only rows that are due after the start of the next file have to wait.
    """

    def __init__(self, next_starts: dict[str, int]) -> None:
        self.next_starts = next_starts
        self.clocks = Counter[str]()  # By file.
        self.waiting: list[tuple[int, int, Row]] = []  # A heap of (when due, arrival, row).
        self.arrivals = count()

    def take(self, path: str, rows: list[Row]) -> list[Row]:
        """Take a file's next rows, and return all that are now due."""
        if not self.waiting and not self.overlaps_next(path, rows):
            return rows
        clock = self.clocks[path]
        for row in rows:
            clock = max(clock, time_of(row))
            heappush(self.waiting, (clock, next(self.arrivals), row))
        self.clocks[path] = clock
        return self.due_by(min(clock, self.next_starts.get(path, END_OF_TIME)))

    def overlaps_next(self, path: str, rows: list[Row]) -> bool:
        if path not in self.next_starts:
            return False
        return max(map(time_of, rows), default=0) > self.next_starts[path]

    def due_by(self, time: int) -> list[Row]:
        rows = []
        while self.waiting:
            due, _, row = self.waiting[0]
            if due > time:
                break
            heappop(self.waiting)
            rows.append(row)
        return rows

    def rest(self) -> list[Row]:
        return self.due_by(END_OF_TIME)
