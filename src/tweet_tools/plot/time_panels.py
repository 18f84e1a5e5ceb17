"""The upper panels: the volume of tweets, the degrees over time, and the leading topics.

Where a long silence is cut out, each stretch of time has panels of its own, side by side.
Times are drawn as days since 1970, the unit of matplotlib's time axis.
"""

from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby, pairwise, product
from operator import attrgetter
from typing import Any, NamedTuple

import numpy
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import CARETDOWN
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from tweet_reader.model.times import DAY
from tweet_tools.analysis.calendar import Zone, duration_in_words
from tweet_tools.analysis.gaps import Gap
from tweet_tools.plot import labels
from tweet_tools.plot.data import Bin, LeadingTopic, PlotData, Point, Stretch, span_of
from tweet_tools.plot.graph_panel import Box
from tweet_tools.plot.style import (
    AVERAGE,
    BAND,
    BLACK,
    DARK,
    GREY,
    HATCH,
    MARK,
    RETWEETS,
    SHADE,
    SHARED,
    STEM,
    TWEETS,
    Fonts,
    font_size,
    label_of,
    looks_of,
    small_font,
    zoom,
)

BREAK = 0.04  # The share of the figure's width that stands for a silence that is cut out.
ROOM_FOR_TICK = 0.25  # Inches.
INTO_GAP = 0.002  # Of the time axis. Curves reach so far into a gap, so a short piece still shows.
LABEL: Any = {"bbox": {"facecolor": "white", "linewidth": 0, "pad": 0.5}}
LINE_OF_LABELS = 1.35  # The height of a line of labels, in ems.
BELOW_ZERO = 0.03  # Of the highest degree. The time axis would hide a degree of 0.
Y_LABELS = {  # The possible labels of each panel's y-axis, the longest first.
    "volume": ["tweets"],
    "degree": ["degree"],
    "topics": ["voices by topic", "voices"],
}


class Steps:
    """Turns a value for each point of a stretch into a line of steps, which breaks at gaps."""

    def __init__(self, stretch: Stretch, gaps: Sequence[Gap]) -> None:
        self.stretch = stretch
        first, last = stretch[0].time, stretch[-1].time
        times = [point.time for point in stretch]
        breaks = []  # Where the line stops and where it starts again, for each gap in turn.
        for gap in gaps:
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

    def __init__(
        self, figure: Figure, contents: PlotData, lettering: Fonts, *, marks_window: bool
    ) -> None:
        self.figure = figure
        self.contents = contents
        self.points = contents.points
        self.lettering = lettering
        self.marked_window = contents.marked_window if marks_window else None
        self.risers = highest_risers(self.points)
        self.stretches = contents.stretches
        self.cut_width = max(BREAK, 1.5 * small_font() / 72 / figure.get_figwidth())

    def draw(self, boxes: dict[str, Box]) -> None:
        """Draw some panels, given the place of each from the top down."""
        painters = {
            "volume": self.draw_volume,
            "degree": self.draw_degrees,
            "topics": self.draw_topics,
        }
        tallest = max(boxes.values(), key=attrgetter("height"))
        *_, lowest = boxes.values()
        left = lowest.x
        previous = None
        for stretch, width in zip(self.stretches, self.widths(lowest.width), strict=True):
            column = []
            for panel, box in boxes.items():
                axes = self.new_panel(panel, box._replace(x=left, width=width), stretch)
                painters[panel](axes, stretch)
                column.append(axes)
            self.label_times(column, stretch)
            if previous:
                self.name_cut(tallest._replace(x=left), stretch[0].time - previous[-1].time)
            previous = stretch
            left += width + self.cut_width

    def widths(self, whole: float) -> Any:
        spans = numpy.array(list(map(span_of, self.stretches)))
        shares = numpy.maximum(spans / spans.sum(), 0.3)
        return shares / shares.sum() * (whole - self.cut_width * (len(self.stretches) - 1))

    def steps_of(self, panel: str, stretch: Stretch) -> Steps:
        return Steps(stretch, self.contents.gaps_in(panel, stretch))

    def draw_volume(self, axes: Axes, stretch: Stretch) -> None:
        volume = self.contents.volume
        assert volume
        busiest = volume.busiest
        axes.set_ylim(0, _top_above(max(1, busiest.tweets), axes, lines_of_labels=1.2))
        _draw_bars(axes, volume.bins, "tweets", TWEETS)
        _draw_bars(axes, volume.bins, "retweets", RETWEETS)
        _set_count_axis(axes)
        if stretch[0].time < busiest.end and busiest.start < stretch[-1].time:
            _name_busiest(axes, busiest, self.contents.zone)

    def draw_degrees(self, axes: Axes, stretch: Stretch) -> None:
        steps = self.steps_of("degree", stretch)
        highest = max(1, *map(_highest_degree, self.points))
        rows = _rows_of_names(axes) if self.risers else 0
        top = _top_above(highest, axes, lines_of_labels=rows)
        axes.set_ylim(-BELOW_ZERO * highest, top)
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
        axes.yaxis.set_major_locator(ticker.MaxNLocator(_most_steps(axes), steps=[1, 2, 5, 10]))
        if shown := self.marked_window:
            axes.axvspan(shown.start / DAY, shown.end / DAY, ymin=0.98, **MARK)
        risers = [riser for riser in self.risers if riser.point in stretch]
        _name_risers(axes, risers, self.contents, self.lettering)

    def draw_topics(self, axes: Axes, stretch: Stretch) -> None:
        highest = max(max(point.topic_voices) for point in self.points)
        axes.set_ylim(0, max(1, highest) * 1.08)
        _shade_partial_windows(axes, stretch)
        _draw_topic_curves(axes, self.contents.topics, self.steps_of("topics", stretch))
        _set_count_axis(axes)

    def new_panel(self, panel: str, box: Box, stretch: Stretch) -> Axes:
        """Return empty axes with their gaps. Only the leftmost of a row shows its scale."""
        axes = self.figure.add_axes(box, xlim=(stretch[0].time / DAY, stretch[-1].time / DAY))
        axes.set_gid(f"{panel}-panel-{self.stretches.index(stretch) + 1}")
        axes.set_facecolor("none")  # A label may reach into it from the panel beside it.
        axes.tick_params(labelsize=font_size(), length=3.5 * zoom(), pad=3.5 * zoom())
        axes.grid(axis="y", alpha=0.25)
        if gaps := self.contents.gaps_in(panel, stretch):
            spans = [(gap.start / DAY, gap.seconds / DAY) for gap in gaps]
            whole_height = axes.get_xaxis_transform()
            axes.broken_barh(spans, (0, 1), transform=whole_height, gid="gaps", zorder=0.2, **HATCH)
        if stretch is self.stretches[0]:
            label = axes.set_ylabel("", labelpad=4 * zoom())
            _set_longest_that_fits(label, Y_LABELS[panel], axes.bbox.height)
        else:
            axes.tick_params(left=False, labelleft=False)
            axes.spines["left"].set_visible(False)
        return axes

    def label_times(self, column: list[Axes], stretch: Stretch) -> None:
        """Give the panels of one stretch the same ticks, and label those of the lowest."""
        *upper, axes = column
        zone = self.contents.zone
        start, end = stretch[0].time, stretch[-1].time
        inches = axes.bbox.width / self.figure.dpi / zoom()
        _set_time_axis(axes, inches, start, end, zone)
        if stretch is not self.stretches[-1]:  # The next stretch's first label is close by.
            last_day = (end - (end - start) * ROOM_FOR_TICK / inches) / DAY
            axes.set_xticks([day for day in axes.get_xticks() if start / DAY <= day <= last_day])
        while _has_crowded_ticks(axes):
            axes.set_xticks(_visible_ticks(axes)[::2])
        for other in upper:
            other.set_xticks(_visible_ticks(axes))
            other.tick_params(labelbottom=False)
        day, _ = labels.day_and_clock(max(start, 0), zone)
        choices = [f"from {day} ({zone})", f"from {day}", day, ""]
        if not self.contents.windows_are_consecutive:
            choices.insert(0, f"from {day} ({zone}); each window is drawn at its end")
            choices.insert(1, f"from {day}; windows drawn at their ends")
        label = axes.set_xlabel("", color=DARK, labelpad=2)
        _set_longest_that_fits(label, choices, axes.bbox.width)

    def name_cut(self, box: Box, seconds: int) -> None:
        """Say to the left of a panel how long a silence was cut out there."""
        x = box.x - self.cut_width / 2
        y = box.y + box.height / 2
        label = self.figure.text(
            x, y, "", rotation=90, ha="center", va="center", color=GREY, size=small_font()
        )
        duration = duration_in_words(seconds)
        choices = [f"{duration} not shown", f"{duration} cut", "cut"]
        _set_longest_that_fits(label, choices, box.height * self.figure.bbox.height)


def _set_longest_that_fits(label: Text, choices: list[str], pixels: float) -> None:
    """Give a label the first of some wordings that fits into so many pixels, or else the last."""
    for words in choices:
        label.set_text(words)
        if max(label.get_window_extent().size) <= pixels:
            return


def _height_of(axes: Axes) -> float:
    """Return a panel's height in points."""
    return float(axes.bbox.height * 72 / axes.figure.dpi)


def _top_above(highest: float, axes: Axes, *, lines_of_labels: float) -> float:
    """Return the top of a scale that leaves room for labels above its highest value."""
    room = lines_of_labels * LINE_OF_LABELS * small_font() / _height_of(axes)
    return highest * 1.1 / (1 - room)


def _most_steps(axes: Axes) -> int:
    """Return into how many steps a panel's scale can be divided, so that its labels stay apart."""
    return min(4, max(2, int(_height_of(axes) / (1.6 * font_size()))))


def _visible_ticks(axes: Axes) -> list[float]:
    first_day, last_day = axes.get_xlim()
    return [day for day in axes.get_xticks() if first_day <= day <= last_day]


def _has_crowded_ticks(axes: Axes) -> bool:
    space = 0.4 * font_size() * axes.figure.dpi / 72
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    return any(box.x1 + space > following.x0 for box, following in pairwise(boxes))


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
    tip = busiest.tweets * 1.04
    axes.plot(middle, tip, marker=CARETDOWN, color=BLACK, clip_on=False)
    label = axes.annotate(
        "",
        (middle, tip),
        xytext=(shift, 1),
        textcoords="offset points",
        ha=alignment,
        va="bottom",
        size=small_font(),
        **LABEL,
    )
    axes.set_zorder(1)  # The label may reach over the next stretch.
    leftmost = axes.figure.axes[0].bbox.x0
    room = axes.figure.bbox.x1 - x if alignment == "left" else x - leftmost
    margin = 2 * abs(shift) * axes.figure.dpi / 72
    _set_longest_that_fits(label, labels.names_of_busiest(busiest, zone), room - margin)


def _set_count_axis(axes: Axes) -> None:
    axes.yaxis.set_major_locator(ticker.MaxNLocator(_most_steps(axes), integer=True))
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))


def _set_time_axis(axes: Axes, inches: float, start: int, end: int, zone: Zone) -> None:
    calendar: Any = dates  # `matplotlib.dates` has no type annotations.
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


# The names of rising hashtags, above the degrees.


MAX_RISING = 10
MOST_ROWS = 3  # Of names.
ROWS_SHARE = 0.35  # The rows of names may take this share of the panel's height.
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


def _rows_of_names(axes: Axes) -> int:
    fitting = int(ROWS_SHARE * _height_of(axes) / (LINE_OF_LABELS * small_font()))
    return min(max(fitting, 1), MOST_ROWS)


def _name_risers(axes: Axes, risers: list[Riser], contents: PlotData, lettering: Fonts) -> None:
    """Write each hashtag beside a stem from its window, in the highest place that is free."""
    names: list[Bbox] = []
    stems: dict[Point, Bbox] = {}
    frame = axes.get_window_extent()
    bottom, top = axes.get_ylim()
    row_height = (top - bottom) * LINE_OF_LABELS * small_font() / _height_of(axes)
    below_mark = top - 0.04 * (top - bottom)
    heights = [below_mark - row * row_height for row in range(_rows_of_names(axes))]
    for tag, _, point in risers:
        middle = (contents.beginning_of(point) + point.time) / 2
        day = middle / DAY
        foot = max(point.degree, point.shared or 0)
        label = label_of(tag)
        text = axes.text(day, 0, f" {label} ", family=lettering.families, va="top", **LABEL)
        text.set_fontsize(small_font())
        other_stems = [stem for other, stem in stems.items() if other != point]
        for side, height in product(("left", "right"), heights):
            text.set(y=height, ha=side)
            box = text.get_window_extent()
            stem = Bbox(axes.transData.transform([(day, foot), (day, height)])).padded(0.5)
            is_hidden = box.count_overlaps(names + other_stems)
            hides_a_name = point not in stems and stem.count_overlaps(names)
            is_inside = frame.x0 <= box.x0 and box.x1 <= frame.x1 + OVERHANG
            if is_inside and not is_hidden and not hides_a_name:
                axes.plot((day, day), (foot, height), **STEM)
                stems.setdefault(point, stem)
                names.append(box)
                lettering.drawn(label)
                break
        else:
            text.remove()


# The panel of topics.


MARKS = 6  # On each curve. With them it can be told without its colour.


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
