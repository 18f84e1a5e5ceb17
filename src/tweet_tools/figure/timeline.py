"""The upper panels: the degrees over time, and beneath them the volume of tweets.

Where a long gap is cut out, each stretch of time has panels of its own, side by side.
"""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby, pairwise
from typing import Any

import numpy
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tweet_tools.figure.contents import Point, Shown
from tweet_tools.figure.layout import Box
from tweet_tools.figure.rising import highest_risers, name_risers
from tweet_tools.figure.style import (
    BLUE,
    DARK,
    DAY,
    GREEN,
    GREY,
    ORANGE,
    Lettering,
    spell_gap,
    spell_time,
)

BREAK = 0.04  # The share of the figure's width that stands for a gap in time.
SHADE: Any = {"facecolor": "#e8e8e8", "linewidth": 0, "zorder": 0}
MARK: Any = {"color": "#e3ad12", "linewidth": 2.5, "zorder": 0.5}  # A strip, to hide no shade.
CURVE: Any = {"drawstyle": "steps-pre", "linewidth": 1.2}
AREA: Any = {"step": "pre", "linewidth": 0.5}  # The outline shows what is under a pixel wide.
Stretch = Sequence[Point]


def span_of(points: Stretch) -> int:
    return points[-1].time - points[0].time


def steps_in(points: Stretch) -> list[int]:
    return [after.time - point.time for point, after in pairwise(points)]


def days_of(points: Stretch) -> Any:
    return numpy.array([point.time for point in points]) / DAY


def stretches(points: Stretch, marked: int) -> list[Stretch]:
    """Cut the points at up to two gaps without tweets that would flatten all the rest."""
    gaps = []
    for place, (point, after) in enumerate(pairwise(points), 1):
        if point.is_idle and not point.time < marked < after.time:
            gaps.append((after.time - point.time, place))
    least = max(span_of(points) * 0.4, 600, 5 * min(steps_in(points), default=0))
    cuts = sorted(place for length, place in nlargest(2, gaps) if length > least)
    return [points[start:end] for start, end in pairwise([0, *cuts, len(points)])]


def with_beginnings(points: Stretch, step: int) -> list[Point]:
    """Each point is drawn over the step that leads up to it. Add where each such run begins."""
    first = points[0]
    drawn = [first._replace(time=first.time - step, rising=()), first]
    for before, point in pairwise(points):
        if before.is_idle and before.time < point.time - step:
            drawn.append(before._replace(time=point.time - step, rising=()))
        drawn.append(point)
    return drawn


class Timeline:
    def __init__(
        self, figure: Figure, points: list[Point], shown: Shown | None, lettering: Lettering
    ) -> None:
        self.figure = figure
        self.points = points
        self.shown = shown
        self.lettering = lettering
        self.risers = highest_risers(points)
        step = min(filter(None, steps_in(points)), default=1)
        cut = stretches(points, marked=shown.end if shown else 0)
        self.stretches = [with_beginnings(stretch, step) for stretch in cut]

    def draw(self, degrees: Box, volume: Box | None) -> None:
        left = degrees.x
        previous = None
        for stretch, width in zip(self.stretches, self.widths(degrees.width), strict=True):
            box = degrees._replace(x=left, width=width)
            self.draw_degrees(box, stretch, is_lowest=volume is None)
            if volume:
                self.draw_volume(volume._replace(x=left, width=width), stretch)
            if previous:
                self.name_gap(box, stretch[0].time - previous[-1].time)
            previous = stretch
            left += width + BREAK

    def widths(self, whole: float) -> Any:
        spans = numpy.array(list(map(span_of, self.stretches)))
        shares = numpy.maximum(spans / spans.sum(), 0.3)
        return shares / shares.sum() * (whole - BREAK * (len(self.stretches) - 1))

    def draw_degrees(self, box: Box, stretch: Stretch, *, is_lowest: bool) -> None:
        highest = max(max(point.degree, point.shared or 0) for point in self.points)
        axes = self.new_panel(box, stretch, top=max(1, highest) * 1.1)
        days = days_of(stretch)
        degrees = [point.degree for point in stretch]
        axes.plot(days, degrees, color=BLUE, label="average degree", gid="degree", **CURVE)
        if stretch[0].shared is not None:
            shared = [point.shared or 0 for point in stretch]
            label = "shared degree (links of two or more voices)"
            axes.plot(days, shared, color=ORANGE, label=label, gid="shared", **CURVE)
        shade_partial_windows(axes, stretch)
        keys = self.partial_key() if is_lowest else []
        keys += self.mark_shown_window(axes)
        if not is_lowest:
            axes.tick_params(labelbottom=False)
            axes.set_xlabel("")
        self.label_panel(axes, stretch, "degree", keys)

    def draw_volume(self, box: Box, stretch: Stretch) -> None:
        highest = max(point.tweets or 0 for point in self.points)
        headroom = 1.5 if self.risers else 1.08
        axes = self.new_panel(box, stretch, top=max(1, highest) * headroom)
        for name, colour in (("tweets", "#b9cddd"), ("retweets", "#6d7f8f")):
            counts = [getattr(point, name) or 0 for point in stretch]
            axes.fill_between(days_of(stretch), counts, color=colour, label=name, gid=name, **AREA)
        axes.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
        shade_partial_windows(axes, stretch)
        if self.risers and stretch is self.stretches[0]:  # Only for its key.
            axes.plot([], [], color=GREEN, linewidth=0.8, label="rising")
        self.label_panel(axes, stretch, "in the window", self.partial_key())
        risers = [riser for riser in self.risers if riser.point in stretch]
        name_risers(axes, risers, self.lettering)

    def new_panel(self, box: Box, stretch: Stretch, *, top: float) -> Axes:
        start, end = stretch[0].time, stretch[-1].time
        axes = self.figure.add_axes(box, xlim=(start / DAY, end / DAY), ylim=(0, top))
        set_time_axis(axes, box.width * self.figure.get_figwidth(), start, end)
        axes.grid(axis="y", alpha=0.25)
        return axes

    def label_panel(self, axes: Axes, stretch: Stretch, label: str, more_keys: list[Patch]) -> None:
        """The leftmost panel has the scale and the keys for its whole row."""
        if stretch is self.stretches[0]:
            axes.set_ylabel(label)
            keys, _ = axes.get_legend_handles_labels()
            add_legend(axes, [*keys, *more_keys])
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
        words = f"{spell_gap(seconds)} not shown"
        self.figure.text(x, y, words, rotation=90, ha="center", va="center", color=GREY)


def set_time_axis(axes: Axes, inches: float, start: int, end: int) -> None:
    calendar: Any = dates  # Its classes have no type annotations.
    ticks = max(3, int(1.2 * inches))
    if end - start > 3:
        locator = calendar.AutoDateLocator(minticks=min(ticks // 2, 3), maxticks=ticks)
    else:
        locator = calendar.SecondLocator()
    formatter = calendar.ConciseDateFormatter(locator, show_offset=False)
    seconds_level = 5
    formatter.formats[seconds_level] = "%H:%M:%S"
    formatter.zero_formats[seconds_level] = "%H:%M:%S"
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    day, _ = spell_time(max(start, 0))
    label = f"from {day} (UTC)"
    if inches > 3:
        label = f"end of the window, {label}"
    axes.set_xlabel(label, color=DARK, labelpad=2)


def shade_partial_windows(axes: Axes, stretch: Stretch) -> None:
    start = stretch[0].time
    for is_partial, run in groupby(stretch[1:], lambda point: point.partial):
        *_, last = run
        if is_partial:
            axes.axvspan(start / DAY, last.time / DAY, gid="partial", **SHADE)
        start = last.time


def add_legend(axes: Axes, keys: list[Any]) -> None:
    """Put the keys in a row above the panel, where they can hide nothing."""
    axes.legend(
        handles=keys,
        ncols=len(keys),
        fontsize="small",
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        borderpad=0,
        borderaxespad=0.3,
        columnspacing=1.2,
        handlelength=1.3,
    )
