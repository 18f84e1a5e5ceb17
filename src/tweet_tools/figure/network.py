"""The lower panel: one window's graph."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any, NamedTuple

import matplotlib
import networkx
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import Bbox

from tweet_tools.figure.contents import Inches
from tweet_tools.figure.layout import Places, lay_out
from tweet_tools.figure.style import (
    FONT_SIZE,
    GREY,
    OTHER_TOPICS,
    Lettering,
    Look,
    label_of,
    letters_in,
    zoom,
)

HALO = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4}
DOTS: Any = {"edgecolors": "white", "linewidths": 0.6, "zorder": 2, "clip_on": False}


class Side(NamedTuple):
    """Where a label may stand, seen from its dot."""

    horizontal_alignment: str
    vertical_alignment: str
    right: int
    up: int


SIDES = [
    Side("center", "bottom", right=0, up=1),
    Side("center", "top", right=0, up=-1),
    Side("left", "center", right=1, up=0),
    Side("right", "center", right=-1, up=0),
]


class Link(NamedTuple):
    ends: list[tuple[float, float]]
    weight: int
    voices: int


def draw_network(
    axes: Axes, graph: networkx.Graph[str], looks: dict[str, Look], lettering: Lettering
) -> set[str]:
    """Draw the most used hashtags, each with the look of its topic. Return those."""
    pixels = axes.get_window_extent()
    width = pixels.width / axes.figure.dpi / zoom()
    height = pixels.height / axes.figure.dpi / zoom()
    axes.set(xlim=(0, width), ylim=(-0.05, height - 0.05))
    part, places = lay_out(graph, Inches(width, height - 0.15), label_width)
    if part:
        draw_edges(axes, part, places)
        uses = {tag: part.nodes[tag]["uses"] for tag in part}
        most = max(10, *uses.values())
        sizes = {tag: (22 + 180 * count / most) * zoom() ** 2 for tag, count in uses.items()}
        draw_dots(axes, part, places, sizes, looks)
        draw_labels(axes, places, sizes, lettering)
    return set(part)


def label_width(tag: str) -> float:
    """Return an estimate in inches."""
    letter = FONT_SIZE / 72 * 0.58
    return letter * letters_in(label_of(tag))


def draw_dots(
    axes: Axes,
    part: networkx.Graph[str],
    places: Places,
    sizes: dict[str, float],
    looks: dict[str, Look],
) -> None:
    by_look = defaultdict(list)
    for tag in part:
        by_look[looks.get(part.nodes[tag]["topic"], OTHER_TOPICS)].append(tag)
    for number, (look, tags) in enumerate(by_look.items(), 1):
        across, up = zip(*map(places.__getitem__, tags), strict=True)
        areas = [sizes[tag] * look.scale for tag in tags]
        axes.scatter(
            across, up, areas, look.colour, marker=look.marker, gid=f"dots-{number}", **DOTS
        )


def draw_edges(axes: Axes, part: networkx.Graph[str], places: Places) -> None:
    links = [
        Link([places[a], places[b]], edge["weight"], edge["voices"])
        for a, b, edge in part.edges(data=True)
    ]
    links.sort(key=lambda link: link.weight)
    heaviest = max([8, *(link.weight for link in links)])

    def draw(some: list[Link], *, name: str, colour: str, alpha: float) -> None:
        crowding = min(1, max(0.5, 12 / math.sqrt(len(some) + 1)))
        lines = LineCollection(
            [link.ends for link in some],
            linewidths=[(0.3 + 2.7 * math.sqrt(link.weight / heaviest)) * zoom() for link in some],
            colors=colour,
            alpha=alpha * crowding,
            zorder=1,
            gid=name,
        )
        axes.add_collection(lines)

    of_one_voice = [link for link in links if link.voices <= 1]
    shared = [link for link in links if link.voices > 1]
    draw(of_one_voice, name="one-voice", colour=GREY, alpha=0.3)
    draw(shared, name="shared-links", colour="#555555", alpha=0.65)


def draw_labels(axes: Axes, places: Places, sizes: dict[str, float], lettering: Lettering) -> None:
    """Label the hashtags, the most used first, wherever there is still room."""
    taken: list[Bbox] = []
    largest = max(sizes.values())
    for tag in sorted(sizes, key=sizes.__getitem__, reverse=True):
        label = label_of(tag)
        text = axes.annotate(
            label,
            places[tag],
            xytext=(0, 0),
            textcoords="offset points",
            bbox=HALO,
            family=lettering.families,
            size=matplotlib.rcParams["font.size"] * (0.82 + 0.25 * sizes[tag] / largest),
        )
        gap = math.sqrt(sizes[tag]) / 2 + 1  # The dot's radius, and a point.
        for side in SIDES:
            position = (side.right * gap, side.up * gap)
            text.set(ha=side.horizontal_alignment, va=side.vertical_alignment, position=position)
            box = text.get_window_extent()
            if not box.count_overlaps(taken) and 0 < box.x0 < box.x1 < axes.figure.bbox.x1:
                taken.append(box)
                lettering.drawn(label)
                break
        else:
            text.remove()
