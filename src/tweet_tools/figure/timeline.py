"""The upper panels: the degrees over time, and beneath them the volume of tweets."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby, pairwise, product
from typing import Any

import numpy
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from average_degree import format_time
from tweet_tools.figure.recording import Point, Shown
from tweet_tools.figure.style import (
    BLUE,
    DARK,
    GREEN,
    GREY,
    ORANGE,
    Lettering,
    label_of,
    spell_gap,
)

Box = tuple[float, float, float, float]  # Left, bottom, width and height, as shares of the figure.
BREAK = 0.04  # The share of the figure's width that stands for a gap in time.
DAY = 86400
MAX_RISING = 10
SHADE: Any = {"facecolor": "#e8e8e8", "linewidth": 0, "zorder": 0}
MARK: Any = {"color": "#e3ad12", "linewidth": 2.5, "zorder": 0.5}  # A strip, to hide no shade.


def stretches(points: Sequence[Point], marked: int) -> list[Sequence[Point]]:
    """Cut the points at up to two gaps without tweets that would flatten all the rest."""
    gaps = [
        (b.time - a.time, at)
        for at, (a, b) in enumerate(pairwise(points), 1)
        if not (a.degree or a.tweets or a.time < marked < b.time)
    ]
    span = points[-1].time - points[0].time
    least = max(span * 0.4, 600, 5 * min((b.time - a.time for a, b in pairwise(points)), default=0))
    cuts = sorted(at for length, at in nlargest(2, gaps) if length > least)
    return [points[start:end] for start, end in pairwise([0, *cuts, len(points)])]


def with_edges(points: Sequence[Point], step: int) -> list[Point]:
    """Each point is drawn over the step that leads up to it. Add where each such run begins."""
    edged: list[Point] = []
    for point in points:
        idle = not edged or not (edged[-1].degree or edged[-1].tweets)
        if idle and not (edged and edged[-1].time >= point.time - step):
            edged.append(
                (edged[-1] if edged else point)._replace(time=point.time - step, rising=())
            )
        edged.append(point)
    return edged


def rising_points(points: Sequence[Point]) -> list[tuple[str, Point]]:
    """Return the hashtags that rose most, each at the point where it rose most."""
    best: dict[str, tuple[float, Point]] = {}
    for point in points:
        for tag, score in point.rising:
            if tag not in best or score > best[tag][0]:
                best[tag] = score, point
    return [(tag, best[tag][1]) for tag in nlargest(MAX_RISING, best, lambda tag: best[tag][0])]


def draw_degrees(axes: Axes, days: Any, points: Sequence[Point]) -> None:
    line: Any = {"drawstyle": "steps-pre", "linewidth": 1.2}
    axes.plot(
        days, [p.degree for p in points], color=BLUE, label="average degree", gid="degree", **line
    )
    if points[0].shared is not None:
        label = "shared degree (links of two or more voices)"
        axes.plot(
            days, [p.shared or 0 for p in points], color=ORANGE, label=label, gid="shared", **line
        )


def draw_volume(axes: Axes, days: Any, points: Sequence[Point]) -> None:
    area: Any = {"step": "pre", "linewidth": 0.5}  # The outline shows what is under a pixel wide.
    for name, colour in (("tweets", "#b9cddd"), ("retweets", "#6d7f8f")):
        counts = [getattr(point, name) or 0 for point in points]
        axes.fill_between(days, counts, color=colour, label=name, gid=name, **area)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))


def name_rising(axes: Axes, named: list[tuple[str, Point]], lettering: Lettering) -> None:
    """Write each hashtag beside a stem from its point, in the highest place that is free."""
    taken: list[Any] = []
    stems: dict[Point, Any] = {}
    frame, top = axes.get_window_extent(), axes.get_ylim()[1]
    look: Any = {"color": GREEN, "family": lettering.families, "size": "small", "va": "top"}
    for tag, point in named:
        day, label = point.time / DAY, label_of(tag)
        text = axes.text(day, 0, f" {label} ", **look)
        others = [stem for other, stem in stems.items() if other != point]
        for side, height in product(("left", "right"), (top, 0.89 * top, 0.78 * top)):
            text.set(y=height, ha=side)
            box, ends = text.get_window_extent(), [(day, point.tweets or 0), (day, height)]
            stem = Bbox(axes.transData.transform(ends)).padded(0.5)
            crossed = box.count_overlaps(taken + others)
            crossed += point not in stems and stem.count_overlaps(taken)
            if not crossed and frame.x0 <= box.x0 and box.x1 <= frame.x1 + 9:
                axes.plot(*zip(*ends, strict=True), color=GREEN, linewidth=0.6)
                stems.setdefault(point, stem)
                taken.append(box.padded(-0.12 * box.height))
                lettering.drawn(label)
                break
        else:
            text.remove()


def set_time_axis(axes: Axes, inches: float, start: int, end: int) -> None:
    calendar: Any = dates  # Its classes have no type annotations.
    ticks = max(3, int(1.2 * inches))
    locator = calendar.AutoDateLocator(minticks=min(ticks // 2, 3), maxticks=ticks)
    locator = locator if end - start > 3 else calendar.SecondLocator()
    formatter = calendar.ConciseDateFormatter(locator, show_offset=False)
    formatter.formats[5] = formatter.zero_formats[5] = "%H:%M:%S"
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    label = (
        "end of the window, " * bool(inches > 3) + f"from {format_time(max(start, 0))[:10]} (UTC)"
    )
    axes.set_xlabel(label, color=DARK, labelpad=2)


def draw_timeline(
    figure: Figure, boxes: list[Box], points: list[Point], shown: Shown | None, lettering: Lettering
) -> None:
    """Draw the degrees in the first box and, if there is a second, the volume in that."""
    step = min((b.time - a.time for a, b in pairwise(points) if b.time > a.time), default=1)
    pieces = [with_edges(piece, step) for piece in stretches(points, shown.end if shown else 0)]
    spans = numpy.array([piece[-1].time - piece[0].time for piece in pieces])
    shares = numpy.maximum(spans / spans.sum(), 0.3)
    left, widths = boxes[0][0], shares / shares.sum() * (boxes[0][2] - BREAK * (len(pieces) - 1))
    named = rising_points(points)
    tops = [
        max(1, *(max(point.degree, point.shared or 0) for point in points)) * 1.1,
        max(1, *(point.tweets or 0 for point in points)) * (1.5 if named else 1.08),
    ]
    for index, (piece, width) in enumerate(zip(pieces, widths, strict=True)):
        days = numpy.array([point.time for point in piece]) / DAY
        for box, top, draw in zip(boxes, tops, (draw_degrees, draw_volume), strict=False):
            axes = figure.add_axes((left, box[1], width, box[3]), xlim=days[[0, -1]], ylim=(0, top))
            draw(axes, days, piece)
            set_time_axis(axes, width * figure.get_figwidth(), piece[0].time, piece[-1].time)
            axes.grid(axis="y", alpha=0.25)
            marked = shown if box is boxes[0] else None
            keys = shade(axes, piece, marked, box is boxes[-1] and any(p.partial for p in points))
            if box is not boxes[-1]:
                axes.tick_params(labelbottom=False)
                axes.set_xlabel("")
            if index:
                axes.tick_params(left=False, labelleft=False)
                axes.spines["left"].set_visible(False)
            else:
                axes.set_ylabel("degree" if draw is draw_degrees else "in the window")
                own = axes.get_legend_handles_labels()[0]
                if named and draw is draw_volume:
                    own += axes.plot([], [], color=GREEN, linewidth=0.8, label="rising")
                add_legend(axes, own + keys)
        if len(boxes) > 1:
            name_rising(axes, [each for each in named if each[1] in piece], lettering)
        if index:
            gap = f"{spell_gap(piece[0].time - pieces[index - 1][-1].time)} not shown"
            middle = left - BREAK / 2, boxes[0][1] + boxes[0][3] / 2
            figure.text(*middle, gap, rotation=90, ha="center", va="center", color=GREY)
        left += width + BREAK


def shade(axes: Axes, piece: list[Point], shown: Shown | None, any_partial: bool) -> list[Any]:
    """Shade the partial windows, and mark the one that is shown. Return their keys."""
    for partial, run in groupby(pairwise(piece), lambda pair: pair[1].partial):
        if partial:
            steps = list(run)
            axes.axvspan(steps[0][0].time / DAY, steps[-1][1].time / DAY, gid="partial", **SHADE)
    keys = [Patch(label="partial windows", **SHADE)] * any_partial
    if shown and shown.tweets and "whole" not in shown.why:
        axes.axvspan(shown.start / DAY, shown.end / DAY, ymin=0.975, **MARK)
        keys.append(Patch(label="drawn below", **MARK))
    return keys


def add_legend(axes: Axes, keys: list[Any]) -> None:
    """Put the keys in a row above the panel, where they can hide nothing."""
    tight: Any = {"borderpad": 0, "borderaxespad": 0.3, "columnspacing": 1.2, "handlelength": 1.3}
    place: Any = {"loc": "lower left", "bbox_to_anchor": (0, 1), "frameon": False}
    axes.legend(handles=keys, ncols=len(keys), fontsize="small", **place, **tight)
