"""The lower panel: one window's graph."""

from __future__ import annotations

import math
from typing import Any
from unicodedata import east_asian_width

import matplotlib
import networkx
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from tweet_tools.figure.layout import Places, lay_out
from tweet_tools.figure.style import BLUE, GREY, HALO, NEAR, Lettering, label_of


def draw_labels(axes: Axes, places: Places, sizes: dict[str, float], lettering: Lettering) -> None:
    """Label the hashtags, the most used first, wherever there is still room."""
    taken: list[Any] = []
    largest, base = max(sizes.values()), matplotlib.rcParams["font.size"]
    for tag, size in sorted(sizes.items(), key=lambda item: -item[1]):
        gap, label = math.sqrt(size) / 2 + 1, label_of(tag)
        look: Any = {"family": lettering.families, "size": base * (0.82 + 0.25 * size / largest)}
        text = axes.annotate(label, places[tag], (0, 0), textcoords=NEAR, bbox=HALO, **look)
        sides = [("center", "bottom", 0, gap), ("center", "top", 0, -gap)]
        for ha, va, dx, dy in [*sides, ("left", "center", gap, 0), ("right", "center", -gap, 0)]:
            text.set(ha=ha, va=va, position=(dx, dy))
            box = text.get_window_extent()
            if not box.count_overlaps(taken) and 0 < box.x0 < box.x1 < axes.figure.bbox.x1:
                taken.append(box)
                lettering.drawn(label)
                break
        else:
            text.remove()


def draw_edges(axes: Axes, part: networkx.Graph[str], places: Places) -> None:
    edges = sorted(part.edges(data=True), key=lambda edge: edge[2]["weight"])
    heaviest = max(edges[-1][2]["weight"], 8)
    for name, colour, alpha in (("one-voice", GREY, 0.3), ("shared-links", "#46586a", 0.65)):
        some = [edge for edge in edges if (edge[2]["voices"] > 1) == (name == "shared-links")]
        widths = [0.3 + 2.7 * math.sqrt(data["weight"] / heaviest) for _, _, data in some]
        lines = [(places[a], places[b]) for a, b, _ in some]
        look: Any = {"alpha": alpha * min(1, max(0.5, 12 / math.sqrt(len(some) + 1))), "zorder": 1}
        axes.add_collection(
            LineCollection(lines, linewidths=widths, colors=colour, gid=name, **look)
        )


def draw_network(axes: Axes, graph: networkx.Graph[str], lettering: Lettering) -> int:
    """Draw the most used hashtags. Return how many that was."""
    letter = matplotlib.rcParams["font.size"] / 72 * 0.58

    def width_of(tag: str) -> float:
        return float(letter * sum(1 + (east_asian_width(c) in "WF") for c in label_of(tag)))

    width, height = (side / axes.figure.dpi for side in axes.get_window_extent().size)
    axes.set(xlim=(0, width), ylim=(-0.05, height - 0.05))
    part, places = lay_out(graph, (width, height - 0.15), width_of)
    if part:
        draw_edges(axes, part, places)
        most = max(10, *(part.nodes[tag]["uses"] for tag in part))
        sizes = {tag: 14 + 190 * part.nodes[tag]["uses"] / most for tag in part}
        across, up = zip(*map(places.__getitem__, part), strict=True)
        dots: Any = {"edgecolors": "white", "linewidths": 0.6, "zorder": 2, "clip_on": False}
        axes.scatter(across, up, list(sizes.values()), BLUE, gid="hashtags", **dots)
        draw_labels(axes, places, sizes, lettering)
    return len(part)
