"""The average degree after each tweet, or at regular ticks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from average_degree import HashtagWindow, format_degree
from tweet_reader.batch import Row
from tweet_reader.times import format_time
from tweet_tools.analysis.calendar import tick_after

SERIES_HEADER = "time,nodes,edges,average_degree"
DEGREES_HEADER = SERIES_HEADER.encode() + rb"\r?\n"  # A pattern. A line per tweet is plain text.


class GraphSize(NamedTuple):
    """The size of the graph at a tick."""

    tick: int
    nodes: int
    edges: int


def degree_lines(window: HashtagWindow, rows: Iterable[Row]) -> str:
    """Feed the window, and return the average degree after each row, a line each."""
    lines = []
    line = window.average_degree + "\n"
    for time, tags, _ in rows:
        if time != window.clock or len(tags) > 1:  # Most tweets can change nothing.
            window.add(time, tags)
            line = window.average_degree + "\n"
        lines.append(line)
    return "".join(lines)


def sample_every(step: int, window: HashtagWindow, rows: Iterable[Row]) -> Iterator[GraphSize]:
    """Feed the window, and describe it at each multiple of `step` as the clock gets there."""
    tick = None  # The next one due.
    for time, tags, _ in rows:
        if tick is None:
            tick = tick_after(time, step)
        while tick <= time:
            sample = sample_at(tick, window)
            yield sample
            tick = tick_after(tick if sample.edges else time, step)  # An empty graph stays empty.
            if window.seconds <= step:  # None of its tweets will last until the next tick.
                window.clear()
        if time != window.clock or len(tags) > 1:
            window.add(time, tags)
    if tick is not None:
        yield sample_at(tick, window)


def sample_at(tick: int, window: HashtagWindow) -> GraphSize:
    window.advance(tick)
    return GraphSize(tick, len(window.graph), window.edges)


def series_lines(samples: Iterable[GraphSize]) -> Iterator[str]:
    """Yield the CSV of a series. Of a run of empty graphs, only the first gets a row."""
    yield SERIES_HEADER + "\n"
    was_empty = False
    for tick, nodes, edges in samples:
        if edges or not was_empty:
            yield f"{format_time(tick)},{nodes},{edges},{format_degree(nodes, edges)}\n"
        was_empty = edges == 0
