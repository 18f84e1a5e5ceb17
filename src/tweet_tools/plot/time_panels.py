"""The upper panels: the degrees over time, the volume of tweets, and the leading topics.

Where a long gap is cut out, each stretch of time has panels of its own, side by side.
"""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby, pairwise, product
from math import ceil
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import numpy
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from tweet_reader.times import DAY
from tweet_tools.analysis.calendar import Zone
from tweet_tools.plot.data import CUT_SHARE, MOST_CUTS, LeadingTopic, PlotData, Point
from tweet_tools.plot.graph_panel import Box
from tweet_tools.plot.labels import day_and_clock, gap_in_words
from tweet_tools.plot.style import (
    BLACK,
    CURVE,
    DARK,
    GREY,
    OTHER_TOPICS,
    Fonts,
    TopicStyle,
    days_of,
    label_of,
    letters_in,
    looks_of,
    zoom,
)

BREAK = 0.04  # The share of the figure's width that stands for a gap in time.
SHADE: Any = {"facecolor": "#f0f0f0", "linewidth": 0, "zorder": 0}
MARK: Any = {"color": DARK, "linewidth": 1.5, "zorder": 0.5}  # A strip, to hide no shade.
AREA: Any = {"step": "pre", "linewidth": 0.5}  # The outline shows what is under a pixel wide.
Stretch = Sequence[Point]


class Panels(NamedTuple):
    """Where each panel lies, from the top down."""

    degrees: Box
    volume: Box | None = None
    topics: Box | None = None


def _span_of(points: Stretch) -> int:
    return points[-1].time - points[0].time


def _steps_in(points: Stretch) -> list[int]:
    return [after.time - point.time for point, after in pairwise(points)]


def stretches(points: Stretch, marked: int) -> list[Stretch]:
    """Cut the points at up to two gaps without tweets that would flatten all the rest."""
    gaps = []
    for place, (point, after) in enumerate(pairwise(points), 1):
        if point.is_idle and not point.time < marked < after.time:
            gaps.append((after.time - point.time, place))
    least = max(_span_of(points) * CUT_SHARE, 600, 5 * min(_steps_in(points), default=0))
    cuts = sorted(place for length, place in nlargest(MOST_CUTS, gaps) if length > least)
    return [points[start:end] for start, end in pairwise([0, *cuts, len(points)])]


def _with_beginnings(points: Stretch, step: int) -> list[Point]:
    """Add a point at the start of each run, because a point is drawn over the step before it."""
    first = points[0]
    drawn = [first._replace(time=first.time - step, rising=()), first]
    for before, point in pairwise(points):
        if before.is_idle and before.time < point.time - step:
            drawn.append(before._replace(time=point.time - step, rising=()))
        drawn.append(point)
    return drawn


class Timeline:
    """Draws the panels that share the time axis."""

    def __init__(self, figure: Figure, contents: PlotData, lettering: Fonts) -> None:
        self.figure = figure
        self.points = contents.points
        self.shown = contents.shown
        self.topics = contents.topics
        self.zone = contents.zone
        self.lettering = lettering
        self.risers = highest_risers(self.points)
        step = min(filter(None, _steps_in(self.points)), default=1)
        cut = stretches(self.points, marked=self.shown.end if self.shown else 0)
        self.stretches = [_with_beginnings(stretch, step) for stretch in cut]

    def draw(self, panels: Panels) -> None:
        left = panels.degrees.x
        previous = None
        for stretch, width in zip(self.stretches, self.widths(panels.degrees.width), strict=True):
            box = panels.degrees._replace(x=left, width=width)
            column = [self.draw_degrees(box, stretch)]
            if panels.volume:
                column.append(
                    self.draw_volume(panels.volume._replace(x=left, width=width), stretch)
                )
            if panels.topics:
                column.append(
                    self.draw_topics(panels.topics._replace(x=left, width=width), stretch)
                )
            for axes in column[:-1]:
                axes.tick_params(labelbottom=False)
                axes.set_xlabel("")
            if previous:
                self.name_gap(box, stretch[0].time - previous[-1].time)
            previous = stretch
            left += width + BREAK

    def widths(self, whole: float) -> Any:
        spans = numpy.array(list(map(_span_of, self.stretches)))
        shares = numpy.maximum(spans / spans.sum(), 0.3)
        return shares / shares.sum() * (whole - BREAK * (len(self.stretches) - 1))

    def draw_degrees(self, box: Box, stretch: Stretch) -> Axes:
        highest = max(max(point.degree, point.shared or 0) for point in self.points)
        axes = self.new_panel(box, stretch, top=max(1, highest) * 1.1)
        days = days_of(stretch)
        degrees = [point.degree for point in stretch]
        axes.plot(days, degrees, color=GREY, label="average degree", gid="degree", **CURVE)
        if stretch[0].shared is not None:
            shared = [point.shared or 0 for point in stretch]
            label = "shared degree (links of two or more voices)"
            axes.plot(days, shared, color=BLACK, label=label, gid="shared", **CURVE)
        axes.yaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
        self.label_panel(axes, stretch, "degree", self.mark_shown_window(axes))
        return axes

    def draw_volume(self, box: Box, stretch: Stretch) -> Axes:
        highest = max(point.tweets or 0 for point in self.points)
        headroom = 1.65 if self.risers else 1.08
        axes = self.new_panel(box, stretch, top=max(1, highest) * headroom)
        for name, colour in (("tweets", "#c6c6c6"), ("retweets", "#787878")):
            counts = [getattr(point, name) or 0 for point in stretch]
            axes.fill_between(days_of(stretch), counts, color=colour, label=name, gid=name, **AREA)
        _set_count_axis(axes)
        if self.risers and stretch is self.stretches[0]:  # Only for its key.
            axes.plot([], [], color=BLACK, linewidth=0.8, label="rising")
        self.label_panel(axes, stretch, "tweets", self.partial_key())
        risers = [riser for riser in self.risers if riser.point in stretch]
        _name_risers(axes, risers, self.lettering)
        return axes

    def draw_topics(self, box: Box, stretch: Stretch) -> Axes:
        highest = max(max(point.topic_voices) for point in self.points)
        axes = self.new_panel(box, stretch, top=max(1, highest) * 1.08)
        _draw_topic_curves(axes, self.topics, stretch)
        _set_count_axis(axes)
        keys = _topic_keys(self.topics, self.lettering)
        self.label_panel(axes, stretch, "voices by topic", keys, columns=KEY_COLUMNS)
        return axes

    def new_panel(self, box: Box, stretch: Stretch, *, top: float) -> Axes:
        start, end = stretch[0].time, stretch[-1].time
        axes = self.figure.add_axes(box, xlim=(start / DAY, end / DAY), ylim=(0, top))
        inches = box.width * self.figure.get_figwidth() / zoom()
        _set_time_axis(axes, inches, start, end, self.zone)
        _shade_partial_windows(axes, stretch)
        axes.grid(axis="y", alpha=0.25)
        return axes

    def label_panel(
        self,
        axes: Axes,
        stretch: Stretch,
        label: str,
        more_keys: Sequence[Any],
        columns: int | None = None,
    ) -> None:
        """Show the scale and the legend on the leftmost panel of a row, and on no other."""
        if stretch is self.stretches[0]:
            axes.set_ylabel(label)
            keys, _ = axes.get_legend_handles_labels()
            _add_legend(axes, [*keys, *more_keys], columns, self.lettering)
        else:
            axes.tick_params(left=False, labelleft=False)
            axes.spines["left"].set_visible(False)

    def partial_key(self) -> list[Patch]:
        if any(point.partial for point in self.points):
            return [Patch(label="partial windows", **SHADE)]
        return []

    def mark_shown_window(self, axes: Axes) -> list[Patch]:
        """Return the mark's key, if there is a window to mark."""
        shown = self.shown
        if not shown or not shown.tweets or shown.is_whole_period:
            return []
        axes.axvspan(shown.start / DAY, shown.end / DAY, ymin=0.975, **MARK)
        return [Patch(label="drawn below", **MARK)]

    def name_gap(self, box: Box, seconds: int) -> None:
        x = box.x - BREAK / 2
        y = box.y + box.height / 2
        words = f"{gap_in_words(seconds)} not shown"
        self.figure.text(
            x, y, words, rotation=90, ha="center", va="center", color=GREY, size="small"
        )


def _set_count_axis(axes: Axes) -> None:
    axes.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))


def _set_time_axis(axes: Axes, inches: float, start: int, end: int, zone: Zone) -> None:
    calendar: Any = dates  # Its classes have no type annotations.
    ticks = max(4, int(1.2 * inches))
    if end - start > 3:
        locator = calendar.AutoDateLocator(zone.clocks, minticks=min(ticks // 2, 3), maxticks=ticks)
    else:
        locator = calendar.SecondLocator(tz=zone.clocks)
    formatter = calendar.ConciseDateFormatter(locator, zone.clocks, show_offset=False)
    days_level = 2
    formatter.formats[days_level] = "%d %b"
    formatter.zero_formats[days_level] = "%d %b"
    seconds_level = 5
    formatter.formats[seconds_level] = "%H:%M:%S"
    formatter.zero_formats[seconds_level] = "%H:%M:%S"
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    day, _ = day_and_clock(max(start, 0), zone)
    label = f"from {day} ({zone})"
    if inches > 3:
        label = f"end of the window, {label}"
    axes.set_xlabel(label, color=DARK, labelpad=2)


def _shade_partial_windows(axes: Axes, stretch: Stretch) -> None:
    start = stretch[0].time
    for is_partial, run in groupby(stretch[1:], lambda point: point.partial):
        *_, last = run
        if is_partial:
            axes.axvspan(start / DAY, last.time / DAY, gid="partial", **SHADE)
        start = last.time


def _add_legend(axes: Axes, keys: list[Any], columns: int | None, lettering: Fonts) -> None:
    """Put the keys above the panel, where they can hide nothing."""
    axes.legend(
        handles=keys,
        ncols=columns or len(keys),
        prop={"family": lettering.families, "size": "small"},
        labelspacing=0.35,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        borderpad=0,
        borderaxespad=0.3,
        columnspacing=1.2,
        handlelength=1.3,
    )


# The names of rising hashtags, above the volume.


MAX_RISING = 10
HEIGHTS = (1, 0.87, 0.74)  # Of the rows of names, as shares of the panel's.
OVERHANG = 9  # Pixels by which a name may pass the panel's right edge.


class Riser(NamedTuple):
    """A rising hashtag, at the point where it rose most."""

    tag: str
    score: float
    point: Point


def highest_risers(points: Sequence[Point]) -> list[Riser]:
    """Return the hashtags that rose most, each at the point where it rose most."""
    best: dict[str, Riser] = {}
    for point in points:
        for tag, score in point.rising:
            if tag not in best or score > best[tag].score:
                best[tag] = Riser(tag, score, point)
    return nlargest(MAX_RISING, best.values(), key=attrgetter("score"))


def _name_risers(axes: Axes, risers: list[Riser], lettering: Fonts) -> None:
    """Write each hashtag beside a stem from its point, in the highest place that is free."""
    names: list[Bbox] = []
    stems: dict[Point, Bbox] = {}
    frame = axes.get_window_extent()
    _, top = axes.get_ylim()
    for tag, _, point in risers:
        day = point.time / DAY
        foot = point.tweets or 0
        label = label_of(tag)
        text = axes.text(
            day, 0, f" {label} ", color=BLACK, family=lettering.families, size="small", va="top"
        )
        other_stems = [stem for other, stem in stems.items() if other != point]
        for side, share in product(("left", "right"), HEIGHTS):
            height = share * top
            text.set(y=height, ha=side)
            box = text.get_window_extent()
            stem = Bbox(axes.transData.transform([(day, foot), (day, height)])).padded(0.5)
            is_hidden = box.count_overlaps(names + other_stems)
            hides_a_name = point not in stems and stem.count_overlaps(names)
            is_inside = frame.x0 <= box.x0 and box.x1 <= frame.x1 + OVERHANG
            if is_inside and not is_hidden and not hides_a_name:
                axes.plot((day, day), (foot, height), color=BLACK, linewidth=0.6)
                stems.setdefault(point, stem)
                names.append(box.padded(-0.12 * box.height))
                lettering.drawn(label)
                break
        else:
            text.remove()


# The panel of topics. Its legend also explains the dots of the graph.


KEY_COLUMNS = 2
LONGEST_KEY = 46  # Letters.
MARKS = 6  # On each curve. With them it can be told without its colour.


def rows_of_keys(topics: Sequence[LeadingTopic]) -> int:
    return ceil((len(topics) + 1) / KEY_COLUMNS)


def _topic_label(topic: LeadingTopic) -> str:
    labels = list(map(label_of, topic.leading_tags))
    while len(labels) > 1 and letters_in(" ".join(labels)) > LONGEST_KEY:
        labels.pop()
    return " ".join(labels)


def _topic_keys(topics: Sequence[LeadingTopic], lettering: Fonts) -> list[Line2D]:
    def key(label: str, look: TopicStyle, line: Literal["solid", "none"]) -> Line2D:
        lettering.drawn(label)
        return Line2D([], [], label=label, color=look.colour, marker=look.marker, linestyle=line)

    looks = looks_of(topics)
    keys = [key(_topic_label(topic), looks[topic.name], "solid") for topic in topics]
    return [*keys, key("any other hashtag, in the graph", OTHER_TOPICS, "none")]


def _draw_topic_curves(
    axes: Axes, topics: Sequence[LeadingTopic], stretch: Sequence[Point]
) -> None:
    days = days_of(stretch)
    looks = looks_of(topics)
    for rank, topic in enumerate(topics):
        look = looks[topic.name]
        voices = numpy.array([point.topic_voices[rank] for point in stretch])
        layer = 3 - rank / 10  # The leading topic lies on top.
        axes.plot(days, voices, color=look.colour, zorder=layer, gid=f"topic-{rank + 1}", **CURVE)
        shares = (numpy.arange(MARKS) + (rank + 0.5) / len(topics)) / MARKS  # Each has its own.
        at = days[0] + shares * (days[-1] - days[0])
        heights = voices[numpy.searchsorted(days, at)]
        used = heights > 0
        axes.plot(at[used], heights[used], look.marker, color=look.colour, zorder=3)
