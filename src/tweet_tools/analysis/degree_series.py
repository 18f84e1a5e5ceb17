"""Feed the script's window from a reader: for a degree after each tweet, or at regular ticks."""

from collections.abc import Collection, Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from average_degree import HashtagWindow, average_degrees, format_degree
from tweet_reader.model.batch import Row
from tweet_reader.model.summary import LateTweets
from tweet_reader.model.times import format_time
from tweet_tools.analysis.calendar import Schedule

SERIES_HEADER = "time,nodes,edges,average_degree"


class GraphSize(NamedTuple):
    """The size of the graph at a tick."""

    tick: int
    nodes: int
    edges: int


class ReportingWindow(HashtagWindow):
    """The script's window, which also tells the summary of each late tweet."""

    def __init__(self, seconds: int, ignore_case: bool, late_tweets: LateTweets) -> None:
        super().__init__(seconds, ignore_case)
        self.late_tweets = late_tweets

    def add(self, time: int, tags: Collection[str]) -> None:
        super().add(time, tags)
        if self.late > self.late_tweets.count:
            self.late_tweets.add(time, self.clock)


def degrees_after(rows: Iterable[Row], window: HashtagWindow) -> str:
    """Run the script's loop on some rows of a reader, and return its lines as one text."""
    times_and_tags = map(itemgetter(0, 1), rows)
    return "".join(average_degrees(times_and_tags, window))


def sizes_at_ticks(
    schedule: Schedule, window: HashtagWindow, rows: Iterable[Row]
) -> Iterator[GraphSize]:
    """Feed the window, and yield the size of its graph at each tick as the clock gets there."""
    tick = 0  # The next one due, from the first tweet on.
    for time, tags, _ in rows:
        while tick <= time:
            if tick:
                yield _size_at(tick, window)
            skip_to = tick if window.edges else time  # An empty graph stays empty.
            span = schedule.span_after(skip_to)
            if span.start >= tick:  # None of the graph's tweets will be in that window.
                window.clear()
            window.seconds = span.end - span.start  # Months differ in length.
            tick = span.end
        if time != window.clock or len(tags) > 1:
            window.add(time, tags)
    if tick:
        yield _size_at(tick, window)


def _size_at(tick: int, window: HashtagWindow) -> GraphSize:
    window.advance(tick)
    return GraphSize(tick, len(window.graph), window.edges)


def series_lines(sizes: Iterable[GraphSize]) -> Iterator[str]:
    """Yield the CSV of a series. Of a run of empty graphs, only the first gets a row."""
    yield SERIES_HEADER + "\n"
    was_empty = False
    for tick, nodes, edges in sizes:
        if edges or not was_empty:
            yield f"{format_time(tick)},{nodes},{edges},{format_degree(nodes, edges)}\n"
        was_empty = edges == 0
