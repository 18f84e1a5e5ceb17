"""The whole picture: its panels, titles and file."""

from __future__ import annotations

import logging
import warnings
from dataclasses import dataclass
from heapq import nlargest
from typing import Any, BinaryIO

import matplotlib
import networkx
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tweet_tools.escaping import escape
from tweet_tools.figure.layout import MAX_NODES
from tweet_tools.figure.network import draw_network
from tweet_tools.figure.recording import Point, Shown, thin
from tweet_tools.figure.style import DARK, STYLE, Lettering, label_of, spell_duration, spell_time
from tweet_tools.figure.timeline import Box, draw_timeline, rising_points

UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass
class Picture:
    points: list[Point]
    shown: Shown | None = None  # Without it, the curves alone.
    graph: networkx.Graph[str] | None = None
    seconds: int | None = None  # The window, which a series does not tell.

    def save(
        self,
        out: BinaryIO,
        form: str,
        title: str | None,
        size: tuple[float, float] | None,
        dpi: int,
    ) -> str:
        """Write the picture. Return any remark about fonts."""
        logging.getLogger("matplotlib").setLevel(logging.ERROR)
        size = size or (8, 9.5 if self.graph else 4.6)
        letters = {
            "font.size": min(
                9, max(5, size[0] * 1.3), max(5, size[1] * (1.3 if self.graph else 2.5))
            )
        }
        with matplotlib.rc_context(STYLE | letters), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # One per missing glyph; we say it once.
            FigureCanvasAgg(figure := Figure(figsize=size, dpi=dpi))
            lettering = self.draw(figure, title)
            figure.savefig(out, format=form, metadata=UNDATED.get(form))
        return lettering.remark

    def draw(self, figure: Figure, title: str | None) -> Lettering:
        if title is None:
            span = f", over a {spell_duration(self.seconds)} window" if self.seconds else ""
            title = f"Average degree of the hashtag graph{span}"
        points, graph = thin(self.points), self.graph or networkx.Graph()
        tags = nlargest(4 * MAX_NODES, graph, key=lambda tag: graph.nodes[tag]["uses"])
        tags += [tag for tag, _ in rising_points(points)]
        lettering = Lettering([title := escape(title), *map(label_of, tags)])
        lettering.drawn(title)
        em = matplotlib.rcParams["font.size"] / 72
        left, line = 6.2 * em / figure.get_figwidth(), em / figure.get_figheight()
        figure.text(
            left, 1 - line, title, size="large", va="top", family=lettering.families, wrap=True
        )
        if not points:
            figure.text(0.5, 0.5, "There were no tweets.", ha="center")
            return lettering
        top, width = 1 - (5 if title else 2.5) * line, 1 - 1.35 * left
        bottom = 0.56 if graph else (6.5 if self.shown else 4) * line
        boxes: list[Box] = [(left, bottom, width, top - bottom)]
        if points[0].tweets is not None:
            height = top - bottom - 2.6 * line
            boxes = [
                (left, top - 0.53 * height, width, 0.53 * height),
                (left, bottom, width, 0.47 * height),
            ]
        draw_timeline(figure, boxes, points, self.shown, lettering)
        if self.shown:
            box = (left / 3, line, 1 - 2 * left / 3, bottom - 10.5 * line)
            drawn = 0
            if graph:
                (axes := figure.add_axes(box)).set_axis_off()
                drawn = draw_network(axes, graph, lettering)
            heading, key = captions(self.shown, graph, drawn)
            figure.text(left, bottom - 4.6 * line, heading, va="top")
            figure.text(
                left, bottom - 6.2 * line, key, va="top", size="small", color=DARK, linespacing=1.4
            )
        return lettering


def captions(shown: Shown, graph: networkx.Graph[str], drawn: int) -> tuple[str, str]:
    start, end = spell_time(max(shown.start, 0)), spell_time(shown.end)
    when = f"{start[:-4]} to {end[11:] if start[:10] == end[:10] else end}"
    if not graph:
        return f"No two hashtags shared a tweet from {when}", ""
    shared = sum(edge["voices"] > 1 for _, _, edge in graph.edges(data=True))
    edges = graph.number_of_edges()
    counts = f"{len(graph):,} hashtags and {edges:,} link{'s' * (edges > 1)}, {shared:,} shared."
    part = f" The {drawn} most used hashtags are drawn." * (drawn < len(graph))
    key = "A larger dot or a wider line is in more tweets. A faint line has only one voice."
    return f"{shown.why.capitalize()}: {when}", f"{counts}{part}\n{key}"
