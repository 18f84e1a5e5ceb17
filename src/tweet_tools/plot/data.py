"""The data that a picture shows. This module does not need matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from tweet_tools.analysis.calendar import Length, WindowOptions, Zone
from tweet_tools.analysis.filters import Filters
from tweet_tools.analysis.window_table import Rising

if TYPE_CHECKING:
    import networkx

    from tweet_reader.tweet import Tweet

COLUMNS = 1500  # A curve needs no finer steps than a picture has pixels.
LEADING_TOPICS = 5  # More colours could not be told apart.


class Inches(NamedTuple):
    width: float
    height: float


FULL_SIZE = Inches(8, 11)
CURVES_SIZE = Inches(8, 4.6)


class Point(NamedTuple):
    """The values at one tick. A series from `average-degree` has only a time and a degree."""

    time: int
    degree: float
    shared: float | None = None
    tweets: int | None = None
    retweets: int = 0
    partial: bool = False
    rising: tuple[Rising, ...] = ()  # The highest score first.
    start: int = 0  # Of the window; 0 if a series does not tell.
    topic_voices: tuple[int, ...] = ()  # Of each leading topic.

    @property
    def is_idle(self) -> bool:
        return not self.degree and not self.tweets

    @property
    def rise(self) -> float:
        return self.rising[0].score if self.rising else 0


class ShownWindow(NamedTuple):
    """The stretch of time whose graph is drawn or written."""

    start: int
    end: int
    why: str
    tweets: list[Tweet]
    is_whole_period: bool = False


class PlotSettings(NamedTuple):
    """How the numbers were made. The picture and the graph files record it."""

    window: Length
    window_options: WindowOptions
    filters: Filters

    @property
    def zone(self) -> Zone:
        return self.window_options.zone


class LeadingTopic(NamedTuple):
    """One of the topics with the most voices, which get a colour each."""

    name: str
    leading_tags: list[str]


class PlotData(NamedTuple):
    """All that a picture shows. A saved table gives only the points, the zone and the window."""

    points: list[Point]
    zone: Zone
    window: Length | None
    settings: PlotSettings | None = None
    shown: ShownWindow | None = None
    graph: networkx.Graph[str] | None = None
    topics: Sequence[LeadingTopic] = ()


def thin(points: list[Point]) -> list[Point]:
    """Keep the first, last and extreme points of each column of pixels."""
    if len(points) <= 4 * COLUMNS:
        return points
    busy = sum(after.time - point.time for point, after in pairwise(points) if not point.is_idle)
    span = points[-1].time - points[0].time
    width = max(busy, span // 10) // COLUMNS + 1  # Long gaps are cut out of the picture.
    kept: list[Point] = []
    for _, column in groupby(points, lambda point: point.time // width):
        kept += sorted(_extremes_of(list(column)), key=attrgetter("time"))
    return kept


def _extremes_of(points: list[Point]) -> set[Point]:
    extremes = {points[0], points[-1]}
    extremes.add(min(points, key=attrgetter("degree")))
    extremes.add(max(points, key=attrgetter("degree")))
    extremes.add(max(points, key=lambda point: point.shared or 0))
    extremes.add(max(points, key=lambda point: point.tweets or 0))
    extremes.add(max(points, key=attrgetter("rise")))
    return extremes


MOST_CUTS = 2
CUT_SHARE = 0.4  # Of the time axis. A longer gap would flatten all the rest.
