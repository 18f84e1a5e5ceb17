"""The average degree after each tweet, or at regular ticks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from average_degree import HashtagWindow, format_degree
from tweet_reader.times import format_time

if TYPE_CHECKING:
    from tweet_reader.batch import Row
    from tweet_reader.summary import LateTweets
    from tweet_tools.analysis.calendar import Schedule

SERIES_HEADER = "time,nodes,edges,average_degree"


class GraphSize(NamedTuple):
    """The size of the graph at a tick."""

    tick: int
    nodes: int
    edges: int


def degree_lines(window: HashtagWindow, rows: Iterable[Row], late: LateTweets) -> str:
    """Feed the window, and return the average degree after each row, a line each."""
    lines = []
    line = window.average_degree + "\n"
    for time, tags, _ in rows:
        if time != window.clock or len(tags) > 1:  # Most tweets can change nothing.
            window.add(time, tags)
            if window.late > late.count:
                late.add(time, window.clock)
            line = window.average_degree + "\n"
        lines.append(line)
    return "".join(lines)


def sizes_at_ticks(
    schedule: Schedule, window: HashtagWindow, rows: Iterable[Row], late: LateTweets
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
            if window.late > late.count:
                late.add(time, window.clock)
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
