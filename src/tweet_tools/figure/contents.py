"""What a picture shows. Nothing here needs matplotlib."""

from __future__ import annotations

from itertools import groupby, pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from tweet_tools.analysis.trends import Rising
from tweet_tools.analysis.voices import Tweet

if TYPE_CHECKING:
    import networkx

COLUMNS = 1500  # A curve needs no finer steps than a picture has pixels.


class Inches(NamedTuple):
    width: float
    height: float


FULL_SIZE = Inches(8, 9.5)
CURVES_SIZE = Inches(8, 4.6)


class Point(NamedTuple):
    """The window that ends at a tick. A series of `average-degree` has only the first two."""

    time: int
    degree: float
    shared: float | None = None
    tweets: int | None = None
    retweets: int = 0
    partial: bool = False
    rising: tuple[Rising, ...] = ()  # The highest score first.

    @property
    def is_idle(self) -> bool:
        return not self.degree and not self.tweets

    @property
    def rise(self) -> float:
        return self.rising[0].score if self.rising else 0


class Shown(NamedTuple):
    """The stretch of time whose graph is drawn or written."""

    start: int
    end: int
    why: str
    tweets: list[Tweet]
    is_whole_period: bool = False


class Contents(NamedTuple):
    points: list[Point]
    shown: Shown | None = None  # Without it, the curves alone.
    graph: networkx.Graph[str] | None = None
    seconds: int | None = None  # The window, which a series does not tell.


def thin(points: list[Point]) -> list[Point]:
    """Keep the first, last and extreme points of each column of pixels."""
    if len(points) <= 4 * COLUMNS:
        return points
    busy = sum(after.time - point.time for point, after in pairwise(points) if not point.is_idle)
    span = points[-1].time - points[0].time
    width = max(busy, span // 10) // COLUMNS + 1  # Long gaps are cut out of the picture.
    kept: list[Point] = []
    for _, column in groupby(points, lambda point: point.time // width):
        kept += sorted(extremes_of(list(column)), key=attrgetter("time"))
    return kept


def extremes_of(points: list[Point]) -> set[Point]:
    extremes = {points[0], points[-1]}
    extremes.add(min(points, key=attrgetter("degree")))
    extremes.add(max(points, key=attrgetter("degree")))
    extremes.add(max(points, key=lambda point: point.shared or 0))
    extremes.add(max(points, key=lambda point: point.tweets or 0))
    extremes.add(max(points, key=attrgetter("rise")))
    return extremes
