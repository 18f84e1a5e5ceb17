"""The picture: a curve of the average degree, and beneath it one window's graph."""

from __future__ import annotations

import logging
import math
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from heapq import nlargest
from itertools import pairwise
from typing import Any, BinaryIO

import matplotlib
import networkx
import numpy
from matplotlib import dates, font_manager, ft2font
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from average_degree import UNITS, HashtagWindow, format_time, hundredths
from graph_export import escape

MAX_NODES, MAX_EDGES, MAX_LABELS, MAX_LABEL_LENGTH = 100, 700, 70, 26
WIDTH, HEIGHT = 9.9, 5.7  # Of the graph's panel, in inches, which are also its coordinates.
BREAK = 0.04  # The share of the figure's width that stands for a gap in time.
BLUE, ORANGE, GREY, DARK = "#2f6690", "#d1600f", "#9aa5b1", "#555555"
FONT = "DejaVu Sans"
NEAR: Any = "offset points"
HALO = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.6}
STYLE: Any = {
    "text.usetex": False,
    "text.parse_math": False,  # A "$" in a hashtag is a dollar sign.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "timezone": "UTC",
}
Point = tuple[int, int]  # A time, and the average degree in hundredths.
Curve = Sequence[Point]
Places = dict[str, tuple[float, float]]


def spell_time(time: int) -> str:
    return format_time(time).replace("T", " ").replace("Z", " UTC")


def spell_duration(seconds: int) -> str:
    for unit, name in (("d", "day"), ("h", "hour"), ("m", "minute")):
        if seconds > 60 and seconds % UNITS[unit] == 0:
            return f"{seconds // UNITS[unit]}-{name}"
    return f"{seconds}-second"


def spell_gap(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours // 24:,} days" if hours >= 48 else f"{hours} h {minutes} min"


def stretches(curve: Curve, marked: int) -> list[Curve]:
    """Cut the curve at up to two gaps with an empty graph that would flatten all the rest."""
    gaps = [
        (b[0] - a[0], at)
        for at, (a, b) in enumerate(pairwise(curve), 1)
        if a[1] == 0 and not a[0] < marked < b[0]
    ]
    span = curve[-1][0] - curve[0][0]
    cuts = sorted(at for length, at in nlargest(2, gaps) if length > max(span * 0.4, 600))
    return [curve[start:end] for start, end in pairwise([0, *cuts, len(curve)])]


def draw_stretch(axes: Axes, curve: Curve, ticks: int) -> None:
    days = [time / 86400 for time, _ in curve]
    degrees = [degree / 100 for _, degree in curve]
    axes.plot(days, degrees, drawstyle="steps-post", color=BLUE, linewidth=1.3)
    axes.fill_between(days, degrees, step="post", color=BLUE, alpha=0.1, linewidth=0)
    span = curve[-1][0] - curve[0][0]
    margin = (max(span / 100, 1) if span else 5) / 86400
    axes.set_xlim(days[0] - margin, days[-1] + margin)
    calendar: Any = dates  # Its classes have no type annotations.
    locator = calendar.AutoDateLocator(minticks=min(ticks // 2, 3), maxticks=ticks)
    formatter = calendar.ConciseDateFormatter(locator, show_offset=False)
    formatter.formats[5] = formatter.zero_formats[5] = "%H:%M:%S"
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    axes.set_xlabel(f"from {format_time(curve[0][0])[:10]} (UTC)")
    axes.grid(axis="y", alpha=0.25)


def draw_curve(
    figure: Figure, band: tuple[float, float], curve: Curve, mark: Point, name: str
) -> None:
    """Draw the curve across a band (bottom, height) of the figure, with one point marked."""
    if mark[0] > curve[-1][0]:
        curve = [*curve, mark]
    pieces = stretches(curve, mark[0])
    spans = numpy.array([piece[-1][0] - piece[0][0] + 1 for piece in pieces])
    shares = numpy.maximum(spans / spans.sum(), 0.3)
    widths = shares / shares.sum() * (0.9 - BREAK * (len(pieces) - 1))
    left, top = 0.07, max(100, mark[1], *(degree for _, degree in curve)) / 100 * 1.2
    for index, (piece, width) in enumerate(zip(pieces, widths, strict=True)):
        axes = figure.add_axes((left, band[0], width, band[1]), ylim=(0, top), zorder=-index)
        draw_stretch(axes, piece, ticks=max(3, int(width * 10)))
        if index:
            axes.tick_params(left=False, labelleft=False)
            axes.spines["left"].set_visible(False)
            gap = f"{spell_gap(piece[0][0] - pieces[index - 1][-1][0])} empty, not shown"
            middle = left - BREAK / 2, band[0] + band[1] / 2
            figure.text(*middle, gap, rotation=90, ha="center", va="center", size=9, color=DARK)
        else:
            axes.set_ylabel("average degree")
        if piece[0][0] <= mark[0] <= piece[-1][0]:
            point = mark[0] / 86400, mark[1] / 100
            axes.plot(*point, "o", color=ORANGE, clip_on=False)
            across = left + width * (mark[0] - piece[0][0]) / spans[index]
            text = f"{name}{point[1]:.2f} at {spell_time(mark[0])}"
            side, align = (-5, "right") if across > 0.55 else (5, "left")
            axes.annotate(
                text, point, (side, 8), textcoords=NEAR, ha=align, color=ORANGE, bbox=HALO
            )
        left += width + BREAK


def best_connected(graph: networkx.Graph[str]) -> networkx.Graph[str]:
    """Return the part to draw: the tags of highest degree, each with a neighbour."""
    degree = dict(graph.degree)
    part: networkx.Graph[str] = networkx.Graph()

    def include(tag: str) -> None:
        part.add_node(tag)
        part.add_edges_from([(tag, other) for other in part if graph.has_edge(tag, other)])

    for tag in sorted(graph, key=lambda tag: -degree[tag]):
        if len(part) >= MAX_NODES or part.number_of_edges() >= MAX_EDGES:
            break
        include(tag)
        if not part.degree[tag]:
            include(max(graph[tag], key=degree.__getitem__))
    return part


def lay_out_cluster(graph: networkx.Graph[str], tags: list[str]) -> Any:
    """Return a point in [-1, 1]² for each tag of a connected cluster."""
    cluster: networkx.Graph[str] = networkx.Graph()
    cluster.add_nodes_from(tags)
    for a, b in graph.edges(tags):  # Weak springs between hubs keep them from clumping.
        cluster.add_edge(a, b, weight=min(graph.degree[a], graph.degree[b]) ** -1.0)
    if networkx.density(cluster) == 1:
        places = networkx.circular_layout(cluster)
        return numpy.array([places[tag][::-1] for tag in tags])
    places = networkx.spring_layout(cluster, k=1.5 / math.sqrt(len(tags)), iterations=200, seed=1)
    points = numpy.array([places[tag] for tag in tags])
    points = points @ numpy.linalg.svd(points, full_matrices=False)[2].T  # The long side across.
    low, high = points.min(axis=0), points.max(axis=0)
    return (2 * points - low - high) / numpy.maximum(high - low, 0.5)


def tiles(weights: list[float], x: float, y: float, width: float, height: float) -> list[Any]:
    """Divide a rectangle into one tile per weight, each with a matching share of the area."""
    if len(weights) == 1:
        return [(x, y, width, height)]
    sums = numpy.cumsum(weights[:-1]) / sum(weights)
    cut = int(numpy.argmin(abs(sums - 0.5)))
    head, tail, share = weights[: cut + 1], weights[cut + 1 :], float(sums[cut])
    if width > 1.3 * height:  # Labels are wide, so tiles should be.
        left = width * share
        return tiles(head, x, y, left, height) + tiles(tail, x + left, y, width - left, height)
    rest = height * (1 - share)
    return tiles(head, x, y + rest, width, height - rest) + tiles(tail, x, y, width, rest)


def lay_out(graph: networkx.Graph[str]) -> Places:
    """Give each connected cluster a tile of the panel, the largest at the top left."""
    groups = sorted(networkx.connected_components(graph), key=len, reverse=True)
    areas = tiles([len(group) ** 1.25 for group in groups], 0, 0, WIDTH, HEIGHT)
    places = {}
    for group, (x, y, width, height) in zip(groups, areas, strict=True):
        tags = [tag for tag in graph if tag in group]
        reach = 0.55 * math.sqrt(len(tags))
        across = min(max(width / 2 - 0.55, width * 0.3), 1.7 * reach)
        up = min(max(height / 2 - 0.3, height * 0.25), reach)
        for tag, (u, v) in zip(tags, lay_out_cluster(graph, tags), strict=True):
            places[tag] = (x + width / 2 + u * across, y + height / 2 + v * up)
    return places


def fonts_for(labels: Iterable[str]) -> tuple[list[str], set[str]]:
    """Return installed font families that cover the labels, and the characters that none has."""

    def plainest(path: str) -> tuple[bool, bool, str]:
        name = path.lower()
        return "sans" not in name, "regular" not in name, name

    families: list[str] = []
    missing = set("".join(labels))
    paths = [str(font_manager.findfont(FONT))]
    for path in paths:
        with suppress(RuntimeError, OSError, NotImplementedError):  # Not a font that can be drawn.
            font = ft2font.FT2Font(path)
            if font.scalable and (held := {c for c in missing if font.get_char_index(ord(c))}):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= held
        if not missing:
            break
        if len(paths) == 1:  # Most labels need no search.
            paths += sorted(font_manager.findSystemFonts(), key=plainest)
    return families or [FONT], missing


def label_of(tag: str) -> str:
    text = "#" + escape(tag)
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…"


def draw_labels(axes: Axes, tags: list[str], places: Places, sizes: list[float]) -> str:
    """Label the tags in order, wherever there is still room. Return any remark about fonts."""
    labels = [label_of(tag) for tag in tags]
    families, missing = fonts_for(labels)
    taken: list[Any] = []
    lacking = False
    for tag, label, size in zip(tags, labels, sizes, strict=True):
        gap = math.sqrt(size) / 2 + 2
        text = axes.annotate(
            label,
            places[tag],
            (0, 0),
            textcoords=NEAR,
            family=families,
            size=8 + 2.5 * size / sizes[0],
            bbox=HALO,
        )
        sides = [("center", "bottom", 0, gap), ("center", "top", 0, -gap)]
        for ha, va, dx, dy in [*sides, ("left", "center", gap, 0), ("right", "center", -gap, 0)]:
            text.set(ha=ha, va=va, position=(dx, dy))
            box = text.get_window_extent().padded(2)
            if not box.count_overlaps(taken) and 0 < box.x0 < box.x1 < axes.figure.bbox.x1:
                taken.append(box)
                lacking |= not missing.isdisjoint(label)
                break
        else:
            text.remove()
        if len(taken) == MAX_LABELS:
            break
    return "No installed font has all the labels' letters; install the Noto fonts." * lacking


def draw_graph(axes: Axes, window: HashtagWindow, when: str) -> str:
    graph = window.graph
    axes.set(xlim=(0, WIDTH), ylim=(0, HEIGHT))
    axes.set_axis_off()
    if not graph:
        axes.set_title(f"No two hashtags shared a tweet in the window {when}")
        return ""
    part = best_connected(graph)
    links = f"{window.edges:,} link{'s' * (window.edges > 1)}"
    axes.set_title(f"The window {when}: {len(graph):,} hashtags, {links}", pad=20)
    key = "A line joins hashtags that shared a tweet. A larger dot has more links."
    if len(part) < len(graph):
        key = f"Only the {len(part)} best-connected hashtags are drawn. {key}"
    axes.text(0, 1.012, key, transform=axes.transAxes, size=9, color=DARK)
    places, tags = lay_out(part), sorted(part, key=lambda tag: -graph.degree[tag])
    lines = [(places[a], places[b]) for a, b in part.edges]
    faint = min(0.9, max(0.12, 12 / math.sqrt(len(lines)) * 0.7))
    axes.add_collection(LineCollection(lines, colors=GREY, linewidths=0.8, alpha=faint, zorder=1))
    sizes = [20 + 130 * graph.degree[tag] / graph.degree[tags[0]] for tag in tags]
    across, up = zip(*(places[tag] for tag in tags), strict=True)
    axes.scatter(across, up, sizes, BLUE, edgecolors="white", linewidths=0.7, zorder=2)
    return draw_labels(axes, tags, places, sizes)


def draw(
    out: BinaryIO,
    form: str,
    curve: Curve,
    window: HashtagWindow | None,
    at_peak: bool,
) -> str:
    """Save the picture; without a window, the curve alone. Return any remark about fonts."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    window, remark = window if curve else None, ""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # One per missing glyph; the remark says it.
        figure = Figure(figsize=(11, 10 if window else 4.5), dpi=130)
        FigureCanvasAgg(figure)
        span = f", over a {spell_duration(window.seconds)} window" if window else ""
        title = f"Average degree of the hashtag graph{span}"
        figure.text(0.07, 0.965 if window else 0.925, title, size=12)
        if window:
            mark = window.clock, hundredths(len(window.graph), window.edges)
            draw_curve(figure, (0.715, 0.24), curve, mark, "peak: " if at_peak else "")
            when = "at the peak" if at_peak else f"at {spell_time(window.clock)}"
            remark = draw_graph(figure.add_axes((0.07, 0.02, 0.9, HEIGHT / 10)), window, when)
        elif curve:
            draw_curve(figure, (0.14, 0.76), curve, max(curve, key=lambda p: p[1]), "peak: ")
        else:
            figure.text(0.5, 0.5, "There were no tweets.", ha="center")
        figure.savefig(out, format=form)
    return remark
