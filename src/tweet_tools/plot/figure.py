"""The whole picture: its panels, titles and file."""

from __future__ import annotations

import logging
import textwrap
import warnings
from heapq import nlargest
from typing import Any, BinaryIO

import matplotlib
import networkx
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from average_degree import RELEASE
from tweet_tools.export.text import escape
from tweet_tools.plot import labels
from tweet_tools.plot.data import CURVES_SIZE, FULL_SIZE, Inches, PlotData, ShownWindow
from tweet_tools.plot.graph_panel import MAX_NODES, Box, draw_network
from tweet_tools.plot.style import DARK, FONT_SIZE, Fonts, label_of, looks_of, sized_style
from tweet_tools.plot.time_panels import Panels, Timeline, highest_risers, rows_of_keys

METADATA: dict[str, Any] = {  # Without a date, so that the same tweets give the same bytes.
    "png": {"Description": RELEASE},
    "svg": {"Description": RELEASE, "Date": None},
    "pdf": {"Subject": RELEASE, "CreationDate": None},
}
DEGREES_HEIGHT = 1.4  # As a multiple of the height of another panel.
SMALL_PRINT: Any = {"size": "small", "color": DARK, "linespacing": 1.4}
SMALLEST_FONT = 5  # In points, unless the picture is too flat for that.
SMALL_LETTER = 0.46  # Its usual width, in ems of the usual size.


def save(
    contents: PlotData,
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
        title = labels.default_title(contents.window)
    style = sized_style(_font_size(size, has_graph))
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # One per missing glyph; we say it once.
        figure = Figure(figsize=size, dpi=dpi)
        FigureCanvasAgg(figure)
        page = FigurePage(figure, contents, escape(title))
        page.draw()
        figure.savefig(out, format=form, metadata=METADATA[form])
    return page.lettering.remark(form)


def _font_size(size: Inches, has_graph: bool) -> float:
    points_per_inch_of_height = 1.1 if has_graph else 2.2
    by_width = max(SMALLEST_FONT, size.width * 1.3)
    return min(FONT_SIZE, by_width, size.height * points_per_inch_of_height)


class FigurePage:
    """Places the panels and texts. Positions are fractions of the figure, from its lower left."""

    def __init__(self, figure: Figure, contents: PlotData, title: str) -> None:
        self.figure = figure
        self.contents = contents
        self.title = title
        self.graph = contents.graph or networkx.Graph()
        em: float = matplotlib.rcParams["font.size"] / 72
        self.em = em / figure.get_figwidth()
        self.line = em / figure.get_figheight()
        self.left = 6.2 * self.em
        self.width = 1 - 1.45 * self.left
        self.footnote = escape(labels.footnote(contents.settings))
        self.lettering = Fonts([title, self.footnote, *map(label_of, self.tags_to_letter())])

    def tags_to_letter(self) -> list[str]:
        graph = self.graph
        tags = nlargest(4 * MAX_NODES, graph, key=lambda tag: graph.nodes[tag]["uses"])
        tags += [riser.tag for riser in highest_risers(self.contents.points)]
        tags += [tag for topic in self.contents.topics for tag in topic.leading_tags]
        return tags

    def write(self, y: float, text: str, **how: Any) -> None:
        self.figure.text(self.left, y, text, family=self.lettering.families, **how)
        self.lettering.drawn(text)

    def draw(self) -> None:
        contents = self.contents
        self.write(1 - self.line, self.title, size="large", va="top", wrap=True)
        foot = self.draw_footnote()
        if not contents.points:
            self.figure.text(0.5, 0.5, "There were no tweets.", ha="center")
            return
        top = 1 - (5 if self.title else 2.5) * self.line
        if self.graph:
            bottom = 0.46 if contents.topics else 0.57
        else:
            bottom = foot + (7.5 if contents.shown else 4) * self.line
        Timeline(self.figure, contents, self.lettering).draw(self.panels(bottom, top))
        if contents.shown:
            self.draw_graph(contents.shown, foot + self.line, bottom - 4.6 * self.line)

    def draw_footnote(self) -> float:
        """Return the height that it takes."""
        letters = int(self.width / self.em / SMALL_LETTER)
        lines = textwrap.wrap(self.footnote, letters, break_on_hyphens=False)
        self.write(0.7 * self.line, "\n".join(lines), va="bottom", **SMALL_PRINT)
        return 1.3 * len(lines) * self.line

    def panels(self, bottom: float, top: float) -> Panels:
        """Stack the panels, each with room above it for its keys."""
        whole = Box(self.left, bottom, self.width, top - bottom)
        if not self.contents.volume:
            return Panels(volume=None, degrees=whole, topics=None)
        has_topics = bool(self.contents.topics)
        degrees_keys = self.room_for_keys(2)
        topics_keys = self.room_for_keys(rows_of_keys(self.contents.topics)) if has_topics else 0
        other_panels = 2 if has_topics else 1
        height = (whole.height - degrees_keys - topics_keys) / (DEGREES_HEIGHT + other_panels)
        volume = whole._replace(y=top - height, height=height)
        degrees_height = DEGREES_HEIGHT * height
        degrees = whole._replace(y=volume.y - degrees_keys - degrees_height, height=degrees_height)
        topics = whole._replace(height=height) if has_topics else None
        return Panels(volume=volume, degrees=degrees, topics=topics)

    def room_for_keys(self, rows: int) -> float:
        return (1.4 + 1.25 * rows) * self.line

    def draw_graph(self, shown: ShownWindow, bottom: float, top: float) -> None:
        self.write(top, labels.heading(shown, self.graph, self.contents.zone), va="top")
        if not self.graph:
            return
        height = max(top - 5.4 * self.line - bottom, 4 * self.line)
        axes = self.figure.add_axes((self.left / 3, bottom, 1 - 2 * self.left / 3, height))
        axes.set_axis_off()
        drawn = draw_network(axes, self.graph, looks_of(self.contents.topics), self.lettering)
        key = labels.graph_key(shown, self.graph, drawn)
        self.write(top - 1.6 * self.line, key, va="top", **SMALL_PRINT)
