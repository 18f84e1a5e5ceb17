"""The whole picture: which panels fit, where each part goes, and the file.

A page is a stack of rows. Texts and legends are measured first, and the panels share the height
that is left. No text is made smaller than 7 points, so a small picture gets brief labels instead.
"""

import io
import logging
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from heapq import nlargest
from itertools import combinations
from typing import Any, NamedTuple

import matplotlib
import networkx
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from average_degree import RELEASE, Failure
from tweet_tools.export.text import escape
from tweet_tools.plot import labels
from tweet_tools.plot.data import (
    CURVES_SIZE,
    FULL_SIZE,
    GRAPH_SIZE,
    PANELS,
    Inches,
    PictureOptions,
    PlotData,
    ShownWindow,
)
from tweet_tools.plot.graph_panel import MAX_NODES, Box, draw_network
from tweet_tools.plot.legends import Legends
from tweet_tools.plot.style import (
    DARK,
    FONT_SIZE,
    SMALLEST_FONT,
    Fonts,
    font_size,
    label_of,
    looks_of,
    sized_style,
    small_font,
)
from tweet_tools.plot.time_panels import Timeline, highest_risers

METADATA: dict[str, Any] = {  # Without a date, so that the same tweets give the same bytes.
    "png": {"Description": RELEASE},
    "svg": {"Description": RELEASE, "Date": None},
    "pdf": {"Subject": RELEASE, "CreationDate": None},
}


class Picture(Figure):
    """A matplotlib figure that is saved with our settings, and that a notebook can show."""

    lettering: Fonts
    omissions: list[str]  # A line on each panel that was asked for and is not there.

    def savefig(self, *args: Any, **keywords: Any) -> None:
        with _style_of(FONT_SIZE):
            super().savefig(*args, **keywords)

    def _repr_png_(self) -> bytes:
        return self.saved_as("png")

    def saved_as(self, form: str) -> bytes:
        out = io.BytesIO()
        self.savefig(out, format=form, metadata=METADATA[form])
        return out.getvalue()

    def faults_in(self, form: str) -> str:
        """Return a line for each way in which the picture is not what the user asked for."""
        return "\n".join(filter(None, [*self.omissions, self.lettering.remark(form)]))


@contextmanager
def _style_of(points: float) -> Iterator[None]:
    with matplotlib.rc_context(sized_style(points)), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # One per missing glyph; we say it once.
        yield


def draw(contents: PlotData, options: PictureOptions) -> Picture:
    """Return the picture; or fail, and say which panels would fit into its size."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    panels = list(filter(options.wants, contents.panels))
    lacking = [panel for panel in options.panels if panel not in panels and contents.points]
    if lacking and not panels:
        raise Failure(
            f"the input has nothing to draw for --panels {','.join(lacking)}; choose from "
            f"{','.join(contents.panels)}"
        )
    size = options.size or _usual_size(panels, has_graph=bool(contents.graph))
    picture = Picture(figsize=size, dpi=options.dpi)
    FigureCanvasAgg(picture)
    picture.omissions = [f"The input has nothing to draw in the {each} panel." for each in lacking]
    picture.lettering = Fonts(_texts_of_users(contents, escape(options.title or "")))
    new_page = partial(FigurePage, picture, contents, options.title)
    if _draw_if_it_fits(new_page, panels, _usual_font(size, panels)):
        return picture
    choices = _panels_that_fit(new_page, panels)
    no_room = (
        f"{size.width:g}x{size.height:g} inches are too small for --panels {','.join(panels)} with "
        f"text of {SMALLEST_FONT} points"
    )
    if not choices:
        raise Failure(f"{no_room}, and for any one panel; give a larger --size")
    if not options.may_drop_panels:
        cures = " or ".join(f"--panels {','.join(choice)}" for choice in choices)
        raise Failure(f"{no_room}; give {cures}, or a larger --size")
    picture.omissions.append(f"{no_room}, so the picture has only {','.join(choices[0])}.")
    _draw_if_it_fits(new_page, choices[0], SMALLEST_FONT)
    return picture


def _usual_size(panels: Sequence[str], *, has_graph: bool) -> Inches:
    if "graph" not in panels or not has_graph:
        return CURVES_SIZE
    return GRAPH_SIZE if len(panels) == 1 else FULL_SIZE


def _usual_font(size: Inches, panels: Sequence[str]) -> float:
    points_per_inch_of_height = 1.1 if len(panels) == len(PANELS) else 1.8
    fitting = min(size.width * 1.3, size.height * points_per_inch_of_height)
    return max(SMALLEST_FONT, min(FONT_SIZE, fitting))


def _texts_of_users(contents: PlotData, title: str) -> list[str]:
    graph = contents.graph or networkx.Graph()
    tags = nlargest(4 * MAX_NODES, graph, key=lambda tag: graph.nodes[tag]["uses"])
    tags += [riser.tag for riser in highest_risers(contents.points)]
    tags += [tag for topic in contents.topics for tag in topic.leading_tags]
    return [title, escape(labels.footnote(contents.settings)), *map(label_of, tags)]


NewPage = Callable[..., "FigurePage"]


def _draw_if_it_fits(new_page: NewPage, panels: Sequence[str], points: float) -> bool:
    """Draw with full labels; or else with brief ones, in the smallest font."""
    for is_brief in (False, True):
        with _style_of(SMALLEST_FONT if is_brief else points):
            page = new_page(panels, is_brief=is_brief)
            if page.fits:
                page.draw()
                return True
    return False


def _panels_that_fit(new_page: NewPage, panels: Sequence[str]) -> list[Sequence[str]]:
    """Return the largest choice of panels that fits, and others for the panels that it lacks."""
    counts = range(len(panels) - 1, 0, -1)
    candidates = [some for count in counts for some in combinations(panels, count)]
    candidates.sort(key=lambda some: "degree" not in some)  # The degree is the picture's subject.
    choices: list[Sequence[str]] = []
    offered: set[str] = set()
    with _style_of(SMALLEST_FONT):
        for candidate in candidates:
            if not offered.issuperset(candidate) and new_page(candidate, is_brief=True).fits:
                choices.append(candidate)
                offered.update(candidate)
    return choices


# Placing the parts. Heights are in points, and a `Box` is in fractions of the figure.


SHARES = {"volume": 1, "degree": 1.4, "topics": 1, "graph": 2.6}  # Of the panels' heights.
LEAST_SHARE = 6.5  # The least height of a share of 1, in ems,
LEAST_BRIEF_SHARE = 3.6  # and the same with brief labels.
LEAST_WIDTH_IN_FULL = 45  # Ems. A narrower picture has brief labels.
TIME_AXIS = 3.4  # The height of its ticks and labels, in ems.


class PageRow(NamedTuple):
    """A text, a legend or a space of a fixed height; or a panel, which has a share instead."""

    height: float = 0
    artist: Text | Legend | None = None
    panel: str | None = None


class FigurePage:
    """One way to fill the figure. Making a page clears the figure and measures the texts."""

    def __init__(
        self,
        picture: Picture,
        contents: PlotData,
        title: str | None,
        panels: Sequence[str],
        *,
        is_brief: bool,
    ) -> None:
        picture.clear()
        picture.lettering.letters.clear()
        self.picture = picture
        self.contents = contents
        self.panels = panels
        self.is_brief = is_brief
        self.graph = contents.graph or networkx.Graph()
        self.width, self.height = picture.get_size_inches() * 72
        self.em = font_size()
        self.panel_left = (5.4 if is_brief else 6.2) * self.em
        self.panel_width = self.width - 1.45 * self.panel_left
        self.text_left = 0.6 * self.em if is_brief else self.panel_left
        self.text_width = self.width - self.text_left - 0.6 * self.em
        self.legends = Legends(contents, panels, picture.lettering, is_brief=is_brief)
        self.graph_key: Text | None = None
        self.rows = list(self.all_rows(title))

    def all_rows(self, title: str | None) -> Iterator[PageRow]:
        if title is None:
            footnote_has_window = self.is_brief and self.contents.settings
            title = labels.default_title(None if footnote_has_window else self.contents.window)
        yield self.space(1)
        if title:
            yield self.paragraph(escape(title), size=font_size(1.1 if self.is_brief else 1.2))
            yield self.space(1.2)
        time_panels = [panel for panel in self.panels if panel != "graph"]
        for panel in time_panels:
            yield from self.legend_of(panel)
            yield PageRow(panel=panel)
            if panel == time_panels[-1]:
                yield PageRow(TIME_AXIS * self.em)
                yield self.space(1)
            else:
                yield PageRow(1.1 * self.em)
        if "graph" in self.panels and self.contents.shown:
            yield from self.rows_of_graph(self.contents.shown)
        if not self.contents.points:
            yield self.paragraph("There were no tweets.", size=self.em)
            yield self.space(1)
        most_listed = labels.MOST_LISTED_BRIEFLY if self.is_brief else labels.MOST_LISTED
        yield self.small_print(escape(labels.footnote(self.contents.settings, most_listed)))
        yield self.space(0.7)

    def rows_of_graph(self, shown: ShownWindow) -> Iterator[PageRow]:
        yield self.paragraph(labels.heading(shown, self.graph, self.contents.zone), size=self.em)
        yield self.space(0.6)
        if not self.graph:
            return
        key = self.small_print(self.key_of_graph(labels.LONGEST_DRAWN))
        assert isinstance(key.artist, Text)
        self.graph_key = key.artist
        yield key
        yield self.space(0.8)
        yield from self.legend_of("graph")
        yield PageRow(panel="graph")
        yield self.space(1)

    def key_of_graph(self, which_are_drawn: str) -> str:
        size = labels.size_of_graph(self.graph)
        if self.is_brief:
            return which_are_drawn or size
        counts = f"{size} {which_are_drawn}".strip()
        return f"{counts}\n{labels.KEY}".strip()

    def space(self, ems: float) -> PageRow:
        return PageRow(ems * self.em * (0.6 if self.is_brief else 1))

    def legend_of(self, panel: str) -> Iterator[PageRow]:
        legend = self.legends.add(self.picture, panel, self.text_width)
        if legend:
            yield PageRow(self.size_of(legend).height * 72, legend)
            yield PageRow(0.45 * self.em)

    def small_print(self, words: str) -> PageRow:
        return self.paragraph(words, size=small_font(), color=DARK)

    def paragraph(self, words: str, **how: Any) -> PageRow:
        families = self.picture.lettering.families
        spacing = 1.2 if self.is_brief else 1.4
        text = self.picture.text(0, 0, "", family=families, va="top", linespacing=spacing, **how)
        self.set_wrapped(text, words)
        self.picture.lettering.drawn(words)
        return PageRow(self.size_of(text).height * 72, text)

    def set_wrapped(self, text: Text, words: str) -> None:
        """Break some words into the longest lines that fit between the margins."""
        letters = len(words)
        while letters > 0:
            wrap = partial(textwrap.fill, width=letters, break_on_hyphens=False)
            text.set_text("\n".join(map(wrap, words.split("\n"))))
            width = self.size_of(text).width * 72
            if width <= self.text_width:
                return
            longest = max(map(len, text.get_text().split("\n")))
            letters = min(longest - 1, int(longest * self.text_width / width) + 2)

    def size_of(self, artist: Artist) -> Inches:
        pixels = artist.get_window_extent()
        return Inches(pixels.width / self.picture.dpi, pixels.height / self.picture.dpi)

    @property
    def spare_height(self) -> float:
        """The height that the texts leave for the panels."""
        return float(self.height - sum(row.height for row in self.rows))

    @property
    def shares(self) -> float:
        return sum(SHARES[row.panel] for row in self.rows if row.panel)

    @property
    def fits(self) -> bool:
        if not self.is_brief and self.width < LEAST_WIDTH_IN_FULL * self.em:
            return False
        least = (LEAST_BRIEF_SHARE if self.is_brief else LEAST_SHARE) * self.em
        return self.spare_height >= self.shares * least

    def draw(self) -> None:
        boxes = {}
        left = self.text_left / self.width
        top = self.height
        for row in self.rows:
            height = row.height
            if row.panel:
                height = self.spare_height * SHARES[row.panel] / self.shares
                boxes[row.panel] = self.box_of(row.panel, top, height)
            elif isinstance(row.artist, Text):
                row.artist.set_position((left, top / self.height))
            elif row.artist:
                row.artist.set_bbox_to_anchor((left, (top - height) / self.height))
            top -= height
        graph_box = boxes.pop("graph", None)
        if boxes:
            lettering = self.picture.lettering
            timeline = Timeline(
                self.picture, self.contents, lettering, marks_window=bool(graph_box)
            )
            timeline.draw(boxes)
        if graph_box:
            self.draw_graph(graph_box)

    def box_of(self, panel: str, top: float, height: float) -> Box:
        left = self.panel_left / 3 if panel == "graph" else self.panel_left
        width = self.width - 2 * left if panel == "graph" else self.panel_width
        bottom = top - height
        return Box(
            left / self.width, bottom / self.height, width / self.width, height / self.height
        )

    def draw_graph(self, box: Box) -> None:
        assert self.contents.shown and self.graph_key
        axes = self.picture.add_axes(box, gid="graph-panel")
        axes.set_axis_off()
        looks = looks_of(self.contents.topics)
        drawn = draw_network(axes, self.graph, looks, self.picture.lettering)
        which_are_drawn = labels.drawn_in_words(self.contents.shown, drawn)
        self.set_wrapped(self.graph_key, self.key_of_graph(which_are_drawn))
