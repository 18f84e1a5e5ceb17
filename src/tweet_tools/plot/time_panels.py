"""The upper panels: the volume of tweets, the degrees over time, and the leading topics.

Where a long silence is cut out, each stretch of time has panels of its own, side by side.
Times are drawn as days since 1970, the unit of matplotlib's time axis.
"""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby, product
from math import ceil
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import numpy
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import CARETDOWN
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from tweet_reader.times import DAY
from tweet_tools.analysis.calendar import Zone, duration_in_words
from tweet_tools.analysis.gaps import Gap
from tweet_tools.export.text import letters_in
from tweet_tools.plot import labels
from tweet_tools.plot.data import (
    Bin,
    LeadingTopic,
    PlotData,
    Point,
    ShownWindow,
    Stretch,
    Volume,
    span_of,
)
from tweet_tools.plot.graph_panel import Box
from tweet_tools.plot.style import (
    BLACK,
    DARK,
    GREY,
    OTHER_TOPICS,
    Fonts,
    TopicStyle,
    label_of,
    looks_of,
    zoom,
)

BREAK = 0.04  # The share of the figure's width that stands for a silence that is cut out.
ROOM_FOR_TICK = 0.25  # Inches.
INTO_GAP = 0.002  # Of the time axis. Curves reach so far into a gap, so a short piece still shows.
SHADE: Any = {"facecolor": "#f3f3f3", "linewidth": 0, "zorder": 0}
BAND: Any = {"color": "#d4d4d4", "linewidth": 1.5, "zorder": 0.4}  # Visible even if low = high.
HATCH: Any = {"facecolor": "none", "edgecolor": "#b4b4b4", "hatch": "////", "linewidth": 0.3}
MARK: Any = {"color": DARK, "linewidth": 1.5, "zorder": 0.5}  # A strip, to hide no shade.
TWEETS: Any = {"color": "#b4b4b4", "linewidth": 0.5}  # The outline shows a bar under a pixel wide.
RETWEETS: Any = {"color": "#666666", "linewidth": 0.5}
AVERAGE: Any = {"color": "#8c8c8c"}
SHARED: Any = {"color": BLACK}
LABEL: Any = {"size": "small", "bbox": {"facecolor": "white", "linewidth": 0, "pad": 0.5}}
STEM: Any = {"color": BLACK, "linewidth": 0.6, "linestyle": "dotted", "zorder": 4}


class Panels(NamedTuple):
    """Where each panel lies, from the top down."""

    volume: Box | None
    degrees: Box
    topics: Box | None


class Steps:
    """Turns a value for each point of a stretch into a line of steps, which breaks at gaps."""

    def __init__(self, stretch: Stretch, gaps: Sequence[Gap]) -> None:
        self.stretch = stretch
        first, last = stretch[0].time, stretch[-1].time
        self.gaps = [gap for gap in gaps if first < gap.end and gap.start < last]
        times = [point.time for point in stretch]
        breaks = []  # Where the line stops and where it starts again, for each gap in turn.
        for gap in self.gaps:
            overlap = min(INTO_GAP * (last - first), gap.seconds / 3)
            breaks += [gap.start + overlap, gap.end - overlap]
        ends_of_gaps = numpy.clip(breaks, first, last)
        corners = numpy.union1d(times, ends_of_gaps)  # A step lies between two of these.
        self.point_of_step = numpy.searchsorted(times, corners[1:])
        # A step is in a gap if an odd number of the breaks' starts and ends come before its end.
        self.is_in_gap = numpy.searchsorted(ends_of_gaps, corners[1:]) % 2 == 1
        self.days = numpy.repeat(corners, 2)[1:-1] / DAY  # Both ends of each step.

    def heights(self, values: Sequence[float]) -> Any:
        """Return the height at each of `days`. matplotlib draws nothing where that is NaN."""
        heights = numpy.array(values, dtype=float)[self.point_of_step]
        heights[self.is_in_gap] = numpy.nan
        return numpy.repeat(heights, 2)


class Timeline:
    """Draws the panels that share the time axis."""

    def __init__(self, figure: Figure, contents: PlotData, lettering: Fonts) -> None:
        self.figure = figure
        self.contents = contents
        self.points = contents.points
        self.lettering = lettering
        self.risers = highest_risers(self.points)
        self.stretches = contents.stretches
        self.steps = [Steps(stretch, contents.gaps) for stretch in self.stretches]

    def draw(self, panels: Panels) -> None:
        left = panels.degrees.x
        previous = None
        volume = self.contents.volume
        for steps, width in zip(self.steps, self.widths(panels.degrees.width), strict=True):
            stretch = steps.stretch
            column = []
            if panels.volume and volume:
                box = panels.volume._replace(x=left, width=width)
                column.append(self.draw_volume(box, steps, volume))
            degrees_box = panels.degrees._replace(x=left, width=width)
            column.append(self.draw_degrees(degrees_box, steps))
            if panels.topics:
                box = panels.topics._replace(x=left, width=width)
                column.append(self.draw_topics(box, steps))
            for axes in column[:-1]:
                axes.tick_params(labelbottom=False)
                axes.set_xlabel("")
            if previous:
                self.name_cut(degrees_box, stretch[0].time - previous[-1].time)
            previous = stretch
            left += width + BREAK

    def widths(self, whole: float) -> Any:
        spans = numpy.array(list(map(span_of, self.stretches)))
        shares = numpy.maximum(spans / spans.sum(), 0.3)
        return shares / shares.sum() * (whole - BREAK * (len(self.stretches) - 1))

    def draw_volume(self, box: Box, steps: Steps, volume: Volume) -> Axes:
        busiest = volume.busiest
        axes = self.new_panel(box, steps, top=max(1, busiest.tweets) * 1.25)
        _draw_bars(axes, volume.bins, "tweets", TWEETS)
        _draw_bars(axes, volume.bins, "retweets", RETWEETS)
        _set_count_axis(axes)
        if steps.stretch[0].time < busiest.end and busiest.start < steps.stretch[-1].time:
            _name_busiest(axes, busiest, self.contents.zone)
        keys = [Patch(label=labels.volume_key(volume), **TWEETS)]
        if any(each.retweets for each in volume.bins):
            keys.append(Patch(label="of which retweets", **RETWEETS))
        if any(each.gaps for each in self.steps):
            keys.append(Patch(label="possible gap in collecting", **HATCH))
        self.label_panel(axes, steps, "tweets", keys, columns=len(keys))
        return axes

    def draw_degrees(self, box: Box, steps: Steps) -> Axes:
        stretch = steps.stretch
        highest = max(map(_highest_degree, self.points))
        headroom = 1.45 if self.risers else 1.1
        axes = self.new_panel(box, steps, top=max(1, highest) * headroom)
        axes.set_ylim(bottom=-0.03 * max(1, highest))  # The axis would hide a degree of 0.
        _shade_partial_windows(axes, stretch)
        degrees = steps.heights([point.degree for point in stretch])
        axes.plot(steps.days, degrees, gid="degree", **AVERAGE)
        if stretch[0].shared is not None:
            shared = steps.heights([point.shared or 0 for point in stretch])
            axes.plot(steps.days, shared, gid="shared", **SHARED)
        bands = [point.band for point in stretch if point.band]
        if len(bands) == len(stretch):
            low = steps.heights([band.shared_low for band in bands])
            high = steps.heights([band.shared_high for band in bands])
            axes.fill_between(steps.days, low, high, gid="baseline", **BAND)
        axes.yaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
        shown = self.marked_window()
        if shown:
            axes.axvspan(shown.start / DAY, shown.end / DAY, ymin=0.98, **MARK)
        self.label_panel(axes, steps, "degree", self.degree_keys(), columns=3)
        risers = [riser for riser in self.risers if riser.point in stretch]
        _name_risers(axes, risers, self.contents, self.lettering)
        return axes

    def marked_window(self) -> ShownWindow | None:
        shown = self.contents.shown
        return shown if shown and shown.tweets and not shown.is_whole_period else None

    def degree_keys(self) -> list[Any]:
        keys: list[Any] = []
        if self.points[0].shared is not None:
            keys.append(Line2D([], [], label=labels.SHARED_KEY, **SHARED))
        if self.points[0].band:
            keys.append(Patch(label=labels.BAND_KEY, **BAND))
        keys.append(Line2D([], [], label="average degree", **AVERAGE))
        if self.risers:
            keys.append(Line2D([], [], label="rising hashtag", **STEM))
        if any(point.partial for point in self.points):
            keys.append(Patch(label="partial window", **SHADE))
        if self.marked_window():
            keys.append(Patch(label="drawn below", **MARK))
        return keys

    def draw_topics(self, box: Box, steps: Steps) -> Axes:
        topics = self.contents.topics
        highest = max(max(point.topic_voices) for point in self.points)
        axes = self.new_panel(box, steps, top=max(1, highest) * 1.08)
        _shade_partial_windows(axes, steps.stretch)
        _draw_topic_curves(axes, topics, steps)
        _set_count_axis(axes)
        keys = _topic_keys(topics, self.lettering)
        title = " ".join(labels.coverage_in_words(self.contents))
        self.label_panel(axes, steps, "voices by topic", keys, columns=KEY_COLUMNS, title=title)
        return axes

    def new_panel(self, box: Box, steps: Steps, *, top: float) -> Axes:
        start, end = steps.stretch[0].time, steps.stretch[-1].time
        axes = self.figure.add_axes(box, xlim=(start / DAY, end / DAY), ylim=(0, top))
        axes.set_facecolor("none")  # A label may reach into it from the panel beside it.
        inches = box.width * self.figure.get_figwidth() / zoom()
        _set_time_axis(axes, inches, start, end, self.contents.zone)
        if steps.stretch is not self.stretches[-1]:  # The next stretch's first label is close by.
            last_day = (end - (end - start) * ROOM_FOR_TICK / inches) / DAY
            axes.set_xticks([day for day in axes.get_xticks() if start / DAY <= day <= last_day])
        day, _ = labels.day_and_clock(max(start, 0), self.contents.zone)
        label = f"from {day} ({self.contents.zone})"
        if inches > 3 and not self.contents.windows_are_consecutive:
            label += "; each window is drawn at its end"
        axes.set_xlabel(label, color=DARK, labelpad=2)
        if steps.gaps:
            spans = [(gap.start / DAY, gap.seconds / DAY) for gap in steps.gaps]
            axes.broken_barh(spans, (0, top), gid="gaps", zorder=0.2, **HATCH)
        axes.grid(axis="y", alpha=0.25)
        return axes

    def label_panel(
        self,
        axes: Axes,
        steps: Steps,
        label: str,
        keys: list[Any],
        *,
        columns: int,
        title: str | None = None,
    ) -> None:
        """Show the scale and the legend on the leftmost panel of a row, and on no other."""
        if steps.stretch is self.stretches[0]:
            axes.set_ylabel(label)
            _add_legend(axes, keys, columns, title, self.lettering)
        else:
            axes.tick_params(left=False, labelleft=False)
            axes.spines["left"].set_visible(False)

    def name_cut(self, box: Box, seconds: int) -> None:
        x = box.x - BREAK / 2
        y = box.y + box.height / 2
        words = f"{duration_in_words(seconds)} not shown"
        self.figure.text(
            x, y, words, rotation=90, ha="center", va="center", color=GREY, size="small"
        )


def _highest_degree(point: Point) -> float:
    top_of_band = point.band.shared_high if point.band else 0
    return max(point.degree, point.shared or 0, top_of_band)


def _draw_bars(axes: Axes, bins: list[Bin], count: str, look: Any) -> None:
    """Draw one of the bins' counts as a single shape, which is far quicker than one for each."""
    times = []
    heights = []
    for each in bins:
        height = getattr(each, count)
        times += [each.start, each.start, each.end, each.end]
        heights += [0, height, height, 0]
    axes.fill_between(numpy.array(times) / DAY, heights, gid=count, **look)


def _name_busiest(axes: Axes, busiest: Bin, zone: Zone) -> None:
    """Write above the highest bar, towards the side of the picture that has more room."""
    first_day, last_day = axes.get_xlim()
    middle = (max(busiest.start / DAY, first_day) + min(busiest.end / DAY, last_day)) / 2
    x, _ = axes.transData.transform((middle, 0))
    if x < axes.figure.bbox.width / 2:
        shift, alignment = 5, "left"
    else:
        shift, alignment = -5, "right"
    axes.plot(middle, 1.09 * busiest.tweets, marker=CARETDOWN, color=BLACK, clip_on=False)
    axes.annotate(
        labels.busiest_in_words(busiest, zone),
        (middle, 1.14 * busiest.tweets),
        xytext=(shift, 0),
        textcoords="offset points",
        ha=alignment,
        va="center",
        **LABEL,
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


def _shade_partial_windows(axes: Axes, stretch: Stretch) -> None:
    start = stretch[0].time
    for is_partial, run in groupby(stretch[1:], lambda point: point.partial):
        *_, last = run
        if is_partial:
            axes.axvspan(start / DAY, last.time / DAY, gid="partial", **SHADE)
        start = last.time


def _add_legend(
    axes: Axes, keys: list[Any], columns: int, title: str | None, lettering: Fonts
) -> None:
    """Put the keys above the panel, where they can hide nothing."""
    axes.legend(
        handles=keys,
        ncols=columns,
        title=title,
        title_fontsize="small",
        alignment="left",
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


# The names of rising hashtags, above the degrees.


MAX_RISING = 10
HEIGHTS = (0.96, 0.87, 0.78)  # Of the rows of names, as shares of the panel's.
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


def _name_risers(axes: Axes, risers: list[Riser], contents: PlotData, lettering: Fonts) -> None:
    """Write each hashtag beside a stem from its window, in the highest place that is free."""
    names: list[Bbox] = []
    stems: dict[Point, Bbox] = {}
    frame = axes.get_window_extent()
    _, top = axes.get_ylim()
    for tag, _, point in risers:
        middle = (contents.beginning_of(point) + point.time) / 2
        day = middle / DAY
        foot = max(point.degree, point.shared or 0)
        label = label_of(tag)
        text = axes.text(day, 0, f" {label} ", family=lettering.families, va="top", **LABEL)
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
                axes.plot((day, day), (foot, height), **STEM)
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
    """Return the rows of the legend, with its title and its key for other hashtags."""
    return 1 + ceil((len(topics) + 1) / KEY_COLUMNS)


def _topic_label(topic: LeadingTopic) -> str:
    tags = list(map(label_of, topic.leading_tags))
    while len(tags) > 1 and letters_in(" ".join(tags)) > LONGEST_KEY:
        tags.pop()
    return " ".join(tags)


def _topic_keys(topics: Sequence[LeadingTopic], lettering: Fonts) -> list[Line2D]:
    def key(label: str, look: TopicStyle, line: Literal["solid", "none"]) -> Line2D:
        lettering.drawn(label)
        return Line2D([], [], label=label, color=look.colour, marker=look.marker, linestyle=line)

    looks = looks_of(topics)
    keys = [key(_topic_label(topic), looks[topic.name], "solid") for topic in topics]
    return [*keys, key("any other hashtag, in the graph", OTHER_TOPICS, "none")]


def _draw_topic_curves(axes: Axes, topics: Sequence[LeadingTopic], steps: Steps) -> None:
    days = steps.days
    looks = looks_of(topics)
    for rank, topic in enumerate(topics):
        look = looks[topic.name]
        voices = steps.heights([point.topic_voices[rank] for point in steps.stretch])
        layer = 3 - rank / 10  # The leading topic lies on top.
        axes.plot(days, voices, color=look.colour, zorder=layer, gid=f"topic-{rank + 1}")
        shares = (numpy.arange(MARKS) + (rank + 0.5) / len(topics)) / MARKS  # Each has its own.
        at = days[0] + shares * (days[-1] - days[0])
        heights = voices[numpy.searchsorted(days, at)]
        used = heights > 0
        axes.plot(at[used], heights[used], look.marker, color=look.colour, zorder=3)
