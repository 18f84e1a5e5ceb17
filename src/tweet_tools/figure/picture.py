"""The whole picture: its panels, titles and file."""

from __future__ import annotations

import logging
import warnings
from heapq import nlargest
from typing import Any, BinaryIO

import matplotlib
import networkx
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from tweet_tools.export.escaping import escape
from tweet_tools.figure.contents import CURVES_SIZE, FULL_SIZE, Contents, Inches, Point, Shown, thin
from tweet_tools.figure.layout import MAX_NODES, Box
from tweet_tools.figure.network import draw_network
from tweet_tools.figure.rising import highest_risers
from tweet_tools.figure.style import DARK, STYLE, Lettering, label_of, spell_duration, spell_time
from tweet_tools.figure.timeline import Timeline

UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
KEY = "A larger dot or a wider line is in more tweets. A faint line has only one voice."


def save(
    contents: Contents,
    out: BinaryIO,
    *,
    form: str,
    title: str | None,
    size: Inches | None,
    dpi: int,
) -> str:
    """Write the picture. Return any remark about fonts."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    has_graph = bool(contents.graph)
    if size is None:
        size = FULL_SIZE if has_graph else CURVES_SIZE
    if title is None:
        title = default_title(contents.seconds)
    style = STYLE | {"font.size": font_size(size, has_graph)}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # One per missing glyph; we say it once.
        figure = Figure(figsize=size, dpi=dpi)
        FigureCanvasAgg(figure)
        lettering = draw(figure, contents, escape(title))
        figure.savefig(out, format=form, metadata=UNDATED.get(form))
    return lettering.remark


def default_title(seconds: int | None) -> str:
    title = "Average degree of the hashtag graph"
    return f"{title}, over a {spell_duration(seconds)} window" if seconds else title


def font_size(size: Inches, has_graph: bool) -> float:
    """Return 9 points, or down to 5 in a small picture."""
    points_per_inch_of_height = 1.3 if has_graph else 2.5
    fitting = min(size.width * 1.3, size.height * points_per_inch_of_height)
    return min(9, max(5, fitting))


def draw(figure: Figure, contents: Contents, title: str) -> Lettering:
    """Places are shares of the figure, from its lower left corner."""
    points = thin(contents.points)
    graph = contents.graph or networkx.Graph()
    lettering = lettering_for(title, graph, points)
    em = matplotlib.rcParams["font.size"] / 72
    left = 6.2 * em / figure.get_figwidth()
    line = em / figure.get_figheight()
    figure.text(left, 1 - line, title, size="large", va="top", family=lettering.families, wrap=True)
    if not points:
        figure.text(0.5, 0.5, "There were no tweets.", ha="center")
        return lettering

    top = 1 - (5 if title else 2.5) * line
    if graph:
        bottom = 0.56
    else:
        bottom = (6.5 if contents.shown else 4) * line
    curves = Box(left, bottom, width=1 - 1.35 * left, height=top - bottom)
    degrees, volume = curves, None
    if points[0].tweets is not None:
        height = curves.height - 2.6 * line
        degrees = curves._replace(y=top - 0.53 * height, height=0.53 * height)
        volume = curves._replace(height=0.47 * height)
    Timeline(figure, points, contents.shown, lettering).draw(degrees, volume)
    if not contents.shown:
        return lettering

    key = ""
    if graph:
        axes = figure.add_axes((left / 3, line, 1 - 2 * left / 3, bottom - 10.5 * line))
        axes.set_axis_off()
        drawn = draw_network(axes, graph, lettering)
        key = f"{spell_size(graph, drawn)}\n{KEY}"
    figure.text(left, bottom - 4.6 * line, heading(contents.shown, graph), va="top")
    figure.text(left, bottom - 6.2 * line, key, va="top", size="small", color=DARK, linespacing=1.4)
    return lettering


def lettering_for(title: str, graph: networkx.Graph[str], points: list[Point]) -> Lettering:
    tags = nlargest(4 * MAX_NODES, graph, key=lambda tag: graph.nodes[tag]["uses"])
    tags += [riser.tag for riser in highest_risers(points)]
    lettering = Lettering([title, *map(label_of, tags)])
    lettering.drawn(title)
    return lettering


def heading(shown: Shown, graph: networkx.Graph[str]) -> str:
    start_day, start_clock = spell_time(max(shown.start, 0))
    end_day, end_clock = spell_time(shown.end)
    end = end_clock if end_day == start_day else f"{end_day} {end_clock}"
    when = f"{start_day} {start_clock} to {end} UTC"
    if not graph:
        return f"No two hashtags shared a tweet from {when}"
    return f"{shown.why.capitalize()}: {when}"


def spell_size(graph: networkx.Graph[str], drawn: int) -> str:
    shared = sum(edge["voices"] > 1 for _, _, edge in graph.edges(data=True))
    edges = graph.number_of_edges()
    links = "1 link" if edges == 1 else f"{edges:,} links"
    text = f"{len(graph):,} hashtags and {links}, {shared:,} shared."
    if drawn < len(graph):
        text += f" The {drawn} most used hashtags are drawn."
    return text
