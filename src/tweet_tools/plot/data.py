"""The data that a picture shows. This module does not need matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import groupby, pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.baseline import Band
from tweet_tools.analysis.calendar import Length, WindowOptions, Zone
from tweet_tools.analysis.filters import Filters
from tweet_tools.analysis.gaps import Gap
from tweet_tools.analysis.window_table import Rising

if TYPE_CHECKING:
    import networkx

COLUMNS = 1500  # A curve needs no finer steps than a picture has pixels.
LEADING_TOPICS = 5  # More colours could not be told apart.
MOST_CUTS = 2
CUT_SHARE = 0.4  # Of the time axis. A longer time without tweets would flatten all the rest.


class Inches(NamedTuple):
    width: float
    height: float


FULL_SIZE = Inches(8, 11)
CURVES_SIZE = Inches(8, 5)
GRAPH_SIZE = Inches(8, 6)
PANELS = ("volume", "degree", "topics", "graph")  # From the top down.


class PictureOptions(NamedTuple):
    """The user's --title, --size, --dpi and --panels."""

    title: str | None = None
    size: Inches | None = None
    dpi: int = 150
    panels: Sequence[str] = ()  # Without any, all that the data allows are drawn.
    may_drop_panels: bool = False  # If they do not all fit. Otherwise the picture is refused.

    def wants(self, panel: str) -> bool:
        return panel in self.panels or not self.panels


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
    messages: int = 0  # The size of the samples that give the band.
    band: Band | None = None

    @property
    def is_idle(self) -> bool:
        return not self.degree and not self.tweets

    @property
    def rise(self) -> float:
        return self.rising[0].score if self.rising else 0


Stretch = Sequence[Point]  # An unbroken part of the time axis.


class Bin(NamedTuple):
    """One bar of the volume."""

    start: int
    end: int
    tweets: int
    retweets: int


class Volume(NamedTuple):
    """The bars of the volume, in time order. A bin without tweets may be missing."""

    bins: list[Bin]
    length: Length | None  # Of each bin, if that is known.

    @property
    def busiest(self) -> Bin:
        return max(self.bins, key=attrgetter("tweets"))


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
    has_inferred_retweets: bool
    samples: int | None  # Of the baseline, if it is drawn.

    @property
    def zone(self) -> Zone:
        return self.window_options.zone


class LeadingTopic(NamedTuple):
    """One of the topics with the most voices, which get a colour each."""

    name: str
    leading_tags: list[str]


class TopicCoverage(NamedTuple):
    """How much of the input the topics describe."""

    tweets: int  # In the input, with or without hashtags.
    topics: int  # In the input, drawn or not.
    in_any_topic: int  # Tweets.
    in_leading_topics: int  # Tweets.


@dataclass(kw_only=True)
class PlotData:
    """All that a picture shows. A saved table has no settings, gaps, graph or topics."""

    points: list[Point]
    zone: Zone
    window: Length | None
    step: int  # Seconds from one tick to the next.
    windows_are_consecutive: bool  # Whether each window starts where the one before it ends.
    volume: Volume | None = None
    settings: PlotSettings | None = None
    gaps: Sequence[Gap] = ()
    shown: ShownWindow | None = None
    graph: networkx.Graph[str] | None = None
    topics: Sequence[LeadingTopic] = ()
    coverage: TopicCoverage | None = None

    @property
    def panels(self) -> list[str]:
        """The panels for which there is something to draw."""
        has_data = {
            "volume": self.volume,
            "degree": self.points,
            "topics": self.topics,
            "graph": self.shown,
        }
        return [panel for panel in PANELS if has_data[panel]]

    @property
    def marked_window(self) -> ShownWindow | None:
        """The window whose graph is drawn, if the time axis can show which it is."""
        shown = self.shown
        return shown if shown and shown.tweets and not shown.is_whole_period else None

    def gaps_in(self, panel: str, stretch: Stretch) -> list[Gap]:
        """Return the gaps that a panel marks. Only the volume has those shorter than a window,
        because a collector that ran briefly each day would otherwise bury the curves."""
        if panel == "graph" or not self.window:
            return []
        shortest = 0 if panel == "volume" else self.window.seconds
        return [gap for gap in self.gaps if gap.seconds >= shortest and _overlaps(gap, stretch)]

    def beginning_of(self, point: Point) -> int:
        """Return the time from which a point is drawn. Windows that overlap cannot each be drawn
        across their own time, so they are drawn across their last step."""
        return point.start if self.windows_are_consecutive else point.time - self.step

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The parts of the time axis. A point is drawn from the time of the point before it."""
        parts = cut_at_long_silences(self.points, marked=self.shown.end if self.shown else 0)
        return list(map(self._with_beginnings, parts))

    def _with_beginnings(self, points: Stretch) -> Stretch:
        """Add a point where the first window begins, and where each run of empty windows ends."""
        first = points[0]
        drawn = [first._replace(time=self.beginning_of(first), rising=()), first]
        for before, point in pairwise(points):
            beginning = self.beginning_of(point)
            if before.is_idle and before.time < beginning:
                drawn.append(before._replace(time=beginning, rising=()))
            drawn.append(point)
        return drawn


def _overlaps(gap: Gap, points: Stretch) -> bool:
    return points[0].time < gap.end and gap.start < points[-1].time


def span_of(points: Stretch) -> int:
    return points[-1].time - points[0].time


def steps_in(points: Stretch) -> list[int]:
    return [after.time - point.time for point, after in pairwise(points)]


def cut_at_long_silences(points: Stretch, marked: int) -> list[Stretch]:
    """Cut the points at up to two times without tweets that would flatten all the rest."""
    silences = []
    for place, (point, after) in enumerate(pairwise(points), 1):
        if point.is_idle and not point.time < marked < after.time:
            silences.append((after.time - point.time, place))
    least = max(span_of(points) * CUT_SHARE, 600, 5 * min(steps_in(points), default=0))
    cuts = sorted(place for length, place in nlargest(MOST_CUTS, silences) if length > least)
    return [points[start:end] for start, end in pairwise([0, *cuts, len(points)])]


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
